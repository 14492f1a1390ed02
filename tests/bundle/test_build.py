"""The Makefile and the runner, on a small project in a folder whose name has a space."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import jupytext
import nbformat
import pytest

from weightedbn.bundle.runner import BuildError, defaults, execute, publish

NOTEBOOK = """# %% [markdown]
# # A question

# %% tags=["parameters"]
value = 1  # a comment with = in it
output = "../figures"

# %%
import matplotlib.pyplot as plt

from weightedbn.bundle.claims import Control
from weightedbn.bundle.page import Page

page = Page("NAME", output)
page.figure(plt.subplots()[0], "axes", "A caption.")
wrong = Control("No.", 2)
page.check("NAME", "It is $|1|$.", predicted=1, measured=value, tolerance=0.1, control=wrong)
"""
INDEX = "# Title\n\n{{ verdicts }}\n\n```{toctree}\n:glob:\n\nnotebooks/*\n```\n"


def write(project, name, text=NOTEBOOK):
    source = project / "notebooks" / f"{name}.py"
    source.write_text(text.replace("NAME", name))
    return source


def make_command(*targets):
    return ["make", f'PY="{sys.executable}"', "ENV=requirements.lock", *targets]


def make(project, *targets):
    return subprocess.run(make_command(*targets), cwd=project, capture_output=True, text=True)


def outputs(project):
    patterns = ["notebooks/*.ipynb", "figures/*", "report/report.pdf", "report/claims.json"]
    return {file.name: file.read_bytes() for pattern in patterns for file in project.glob(pattern)}


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("MAKEFLAGS", "MAKELEVEL", "PARAMS"):
        monkeypatch.delenv(name, raising=False)
    root = tmp_path / "a project"
    for folder in ("lib", "report/theme"):
        shutil.copytree(folder, root / folder)
    for file in ("Makefile", "requirements.lock"):
        shutil.copy(file, root)
    (root / "notebooks").mkdir()
    (root / "report/index.md").write_text(INDEX)
    return root


def test_make_reruns_what_it_should_and_repeats_every_byte(project):
    write(project, "01_a")
    second = write(project, "02_b")
    first_run = make(project, "-j2", "all")
    assert "2 claims: 2 hold" in first_run.stdout, first_run.stderr
    built = outputs(project)
    assert "Running" not in make(project, "all").stdout

    second.touch()
    rerun = make(project, "all").stdout
    assert "Running notebooks/02_b.py" in rerun and "Running notebooks/01_a.py" not in rerun
    assert outputs(project) == built

    pages = "".join(page.read_text() for page in (project / "report/html").rglob("*.html"))
    assert 'src="http' not in pages and "tex-svg-full.js" in pages
    assert 'href="notebooks/01_a.html#claim-01-a"' in pages and 'id="claim-01-a"' in pages

    (project / "report/index.md").write_text(INDEX + "\n$\\notacommand$\n")
    broken = make(project, "all")
    assert broken.returncode and "notacommand" in broken.stderr
    assert outputs(project)["report.pdf"] == built["report.pdf"]

    def planned():
        return make(project, "-n", "built").stdout.count("bundle notebook")

    assert planned() == 0
    (project / "figures/01_a_axes.svg").unlink()
    assert planned() == 1
    (project / "lib/weightedbn/theory/limits.py").touch()
    assert planned() == 2
    shutil.rmtree(project / "build")  # As in a fresh clone.
    assert planned() == 2


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("value = 1", "value = 3", "claim 01_a in 01_a: expected holds, found refuted"),
        ('"No.", 2', '"No.", 1', "control accepted"),
        ("page.check(", "1 / 0\npage.check(", "(?s)failed in this cell.*1 / 0.*ZeroDivisionError"),
    ],
)
def test_a_failure_is_named_and_writes_nothing(project, old, new, message):
    source = write(project, "01_a", NOTEBOOK.replace(old, new))
    with pytest.raises(BuildError, match=message):
        publish(source, source.with_suffix(".ipynb"), project / "figures")
    assert not outputs(project)


def test_an_interrupted_build_writes_nothing(project):
    write(
        project,
        "01_a",
        NOTEBOOK + "\n# %%\nopen('began', 'w').close()\nimport time\ntime.sleep(60)\n",
    )
    build = subprocess.Popen(
        make_command("all"),
        cwd=project,
        start_new_session=True,
        # A test run in the background would otherwise pass on its deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not (project / "notebooks/began").exists() and build.poll() is None:
        time.sleep(0.1)
    os.killpg(build.pid, signal.SIGINT)
    assert build.wait()
    assert not outputs(project)
    assert "bundle notebook" in make(project, "-n", "built").stdout


def test_hand_edits_survive_and_another_kernel_is_ignored(project, monkeypatch):
    kernel = project / "kernels/python3"
    kernel.mkdir(parents=True)
    spec = {"argv": ["false"], "display_name": "Other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(spec))
    monkeypatch.setenv("JUPYTER_PATH", str(project))
    source = write(project, "01_a")
    target = source.with_suffix(".ipynb")
    publish(source, target, project / "figures")
    notebook = nbformat.read(target, as_version=4)
    notebook.cells[0].source = "# My edit"
    nbformat.write(notebook, target)
    with pytest.raises(BuildError, match="holds edits"):
        publish(source, target, project / "figures")
    assert "My edit" in target.read_text()


def test_jupyterlab_saves_both_files_of_a_pair(project):
    source = write(project, "01_a")
    text = source.read_text()
    publish(source, source.with_suffix(".ipynb"), project / "figures")
    os.utime(source, (0, 0))  # The built notebook is always the newer of the two.
    lab = jupytext.TextFileContentsManager(root_dir=str(source.parent))
    opened = lab.get("01_a.ipynb")
    opened["content"].cells[0].source = "# My edit"
    lab.save(opened, "01_a.ipynb")
    assert source.read_text() == text.replace("A question", "My edit")


def test_parameters_cannot_be_silently_ignored(project):
    with pytest.raises(BuildError, match="no parameter named valeu"):
        execute(write(project, "01_a"), project, {"valeu": 2})
    with pytest.raises(BuildError, match="exactly one cell"):
        defaults(write(project, "01_a", NOTEBOOK.replace('tags=["parameters"]', "parameters")))
    with pytest.raises(BuildError, match="not name = literal"):
        defaults(write(project, "01_a", NOTEBOOK.replace("value = 1", "value = 1 / 3")))


def test_a_bad_parameter_file_is_refused_before_anything_runs(project):
    name = "it's $(touch x) `touch x`; y.yml"
    (project / name).write_text("prior: {kind: point, gamma2: -1}")
    result = make(project, "run", f"PARAMS={name}")
    assert result.returncode and f"error: {name}: prior" in result.stderr
    assert "Traceback" not in result.stderr
    assert not (project / "x").exists() and not (project / "build").exists()


def test_make_run_builds_its_own_report_and_touches_nothing_else(project):
    for file in ("report/own.md", "report/primer.md", "notebooks/10_your_prior.py"):
        shutil.copy(file, project / file)
    write(project, "01_a")  # It takes no prior, so it is left out.
    write(project, "02_b", NOTEBOOK.replace("value = 1", "prior = {}\nvalue = 1"))
    name = "my *prior* <b>"
    (project / f"{name}.yml").write_text("prior: {kind: point, gamma2: 5}\nm: 7\nn: 20")
    result = make(project, "run", f"PARAMS={name}.yml")
    assert result.returncode == 0, result.stderr
    report = project / "build" / name
    front = (report / "html/index.html").read_text()
    assert "my *prior* &lt;b&gt;.yml" in front and "point mass at 5" in front and "m=7" in front
    assert {c["notebook"] for c in json.loads((report / "claims.json").read_text())} == {
        "10_your_prior",
        "02_b",
    }
    assert (report / "report.pdf").exists() and not outputs(project)
