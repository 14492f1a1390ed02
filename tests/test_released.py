"""What was written or stored with a released version still works. `released/` holds samples."""

import inspect
import json
import pkgutil
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from weightedbn.planning.files import read_parameters
from weightedbn.planning.plan import Plan
from weightedbn.publish.notebooks import defaults

from .robustness.harness import claims_of, unexpected

RELEASED = Path("tests/released")
INTERFACES = [json.loads(file.read_text()) for file in sorted(RELEASED.glob("*/interface.json"))]


def recorded(part):
    return sorted({item for interface in INTERFACES for item in interface[part].items()})


@pytest.mark.parametrize(("name", "arguments"), recorded("arguments"))
def test_names_and_arguments_remain_in_order(name, arguments):
    found = pkgutil.resolve_name(f"weightedbn.{name}")
    if arguments:
        taken = inspect.signature(found).parameters
        # A function that takes any keyword is tried by the released notebooks instead.
        any_keyword = any(parameter.kind == parameter.VAR_KEYWORD for parameter in taken.values())
        wanted = [word for word in arguments.split() if word in taken or not any_keyword]
        assert [word for word in taken if word in wanted] == wanted


@pytest.mark.parametrize(("name", "parameters"), recorded("parameters"))
def test_notebook_parameters_remain(name, parameters):
    source = Path(f"notebooks/{name}.py")
    assert set(parameters.split()) <= defaults(source).keys()


def test_make_targets_remain():
    targets = re.findall(r"^(\w+):", Path("Makefile").read_text(), re.MULTILINE)
    for interface in INTERFACES:
        assert set(interface["targets"].split()) <= set(targets)


@pytest.mark.parametrize("source", sorted(RELEASED.glob("*/*.py")), ids=lambda file: file.stem)
def test_released_notebooks_run(source, tmp_path):
    shutil.copytree("notebooks/priors", tmp_path / "priors")
    claims = claims_of(shutil.copy(source, tmp_path))
    assert claims and not unexpected(claims)


def test_claims_keep_their_released_keys():
    now = {claim["id"]: claim for claim in json.loads(Path("report/claims.json").read_text())}
    now["w0-is-optimal"] = now["theorem-3-1-optimum"]  # It took that claim's place.
    for old in json.loads((RELEASED / "1.0/claims.json").read_text()):
        assert old.keys() <= now[old["id"]].keys()
        assert old["control"].keys() <= now[old["id"]]["control"].keys()


def leaves(value, path=""):
    """Each number, flag and text in a JSON value, by its path."""
    if not isinstance(value, dict | list):
        return {path: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in leaves(item, f"{path}/{key}").items()}


@pytest.mark.parametrize("name", ["study", "pilot_rows"])
def test_stored_studies_give_their_stored_results(name, tmp_path):
    claims_of(
        "notebooks/" + ("10_your_prior.py" if name == "study" else "15_your_pilot.py"),
        **read_parameters(RELEASED / f"1.1/{name}.yml"),
        results=str(tmp_path),
    )
    stored = json.loads((RELEASED / f"1.1/{name}.results.json").read_text())
    now = json.loads((tmp_path / "results.json").read_text())
    # Simulated entries keep their keys, but their draws may differ.
    assert now["learned"][0].keys() >= stored.pop("learned")[0].keys()
    wanted, found = leaves(stored), leaves(now)
    assert {path: found[path] for path in wanted} == pytest.approx(wanted, abs=1e-5)


def test_a_stored_weight_table_is_written_again(tmp_path):
    Plan.from_parameters(**read_parameters(RELEASED / "1.1/study.yml")).save(tmp_path)
    stored, now = (
        np.genfromtxt(file, delimiter=",", names=True)
        for file in (RELEASED / "1.1/study.weight.csv", tmp_path / "weight.csv")
    )
    for column in ("u", "weight"):
        assert now[column] == pytest.approx(stored[column], rel=1e-5)


def test_a_stored_file_of_statistics_opens():
    plan = Plan.from_parameters(**read_parameters(RELEASED / "1.1/pilot_t.yml"))
    assert (plan.pilot.t.size, plan.pilot.samples, plan.samples) == (60, (15, 15), (40, 40))
