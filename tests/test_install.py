"""The wheel works outside the checkout."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import weightedbn

UV = [sys.executable, "-m", "uv"]


def run(folder, *command, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    options = {"env": environment | variables, "stdout": subprocess.PIPE, "text": True}
    return subprocess.run(command, cwd=folder, check=True, **options).stdout


def readme_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", Path("README.md").read_text(), re.DOTALL)


@pytest.fixture
def wheel(tmp_path):
    run(tmp_path, *UV, "build", "--wheel", "--python", sys.executable, "-o", tmp_path, Path.cwd())
    return next(tmp_path.glob("*.whl"))


def test_the_readmes_example_runs_with_the_core_dependencies_alone(wheel, tmp_path):
    python = tmp_path / "env/bin/python"
    lock = Path("requirements.lock").resolve().as_uri()
    run(tmp_path, *UV, "venv", "--python", sys.executable, "env")
    run(tmp_path, *UV, "pip", "install", "--python", python, "--constraints", lock, wheel)
    assert "matplotlib" not in run(tmp_path, *UV, "pip", "freeze", "--python", python)
    code = "\n".join([*readme_blocks("python"), "print(wbn.__file__)"])
    assert str(tmp_path) in run(tmp_path, python, "-c", code)
    assert weightedbn.__version__ in run(tmp_path, "env/bin/weightedbn", "--version")


def test_the_command_reports_on_the_readmes_study_with_no_checkout(wheel, tmp_path):
    site = tmp_path / "site"
    install = ["pip", "install", "--python", sys.executable, "--no-deps", "--target", site, wheel]
    run(tmp_path, *UV, *install)
    (tmp_path / "my_study.yml").write_text(*readme_blocks("yaml"))
    run(tmp_path, site / "bin/weightedbn", "run", "my_study.yml", PYTHONPATH=str(site))

    report = tmp_path / "build/my_study"
    results = json.loads((report / "results.json").read_text())
    assert results["risk"]["optimal"] < results["risk"]["unit"]
    assert f"{results['recommended']['risk']:.1%}" in (report / "html/index.html").read_text()
    assert (report / "report.pdf").exists()
    assert (site / "weightedbn/publish/project/report/notebook.md").exists()
