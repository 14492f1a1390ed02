import json
from pathlib import Path

import numpy as np
import pytest

import weightedbn as wbn
from weightedbn.planning import words
from weightedbn.planning.files import read_parameters
from weightedbn.planning.plan import Plan

EXAMPLES = Path(__file__).parents[2] / "notebooks/priors"


@pytest.mark.parametrize("name", ["study", "point", "pilot_t"])
def test_the_printed_lines_and_the_table_give_the_weight_for_the_recommended_size(name):
    plan = Plan.from_parameters(**read_parameters(EXAMPLES / f"{name}.yml"))
    names = {}
    exec(words.weight_code(plan).removeprefix("```python").removesuffix("```"), names)
    table = plan.weight_table()
    assert names["w0"](table["u"]) == pytest.approx(table["weight"], abs=1e-3)
    assert table["weight"] == pytest.approx(plan.study.weight(plan.sample_size)(table["u"]))
    assert plan.recommended != plan.samples


def test_saved_results(tmp_path):
    plan = Plan(wbn.Study(50, 0.8, useful=0.2), samples=(10, 30), target_error=0.12)
    plan.save(tmp_path)
    saved = json.loads((tmp_path / "results.json").read_text())
    assert saved["class_prior"] == [0.25, 0.75]
    assert saved["risk"]["optimal"] < saved["risk"]["threshold"] < saved["risk"]["unit"]
    for rule, (first, second) in saved["sample_size"].items():
        assert second == 3 * first
        assert plan.risk((first, second), rule) <= 0.12 < plan.risk((first - 1, second - 3), rule)
    assert np.loadtxt(tmp_path / "weight.csv", delimiter=",", skiprows=1).shape[1] == 2


def test_a_target_that_guessing_meets_keeps_the_planned_size():
    plan = Plan(wbn.Study(4, 1), samples=(10, 90), target_error=0.1)
    assert plan.guessing_suffices and plan.recommended == (10, 90)


def test_an_unreachable_target_has_no_size_and_a_floor():
    results = Plan(wbn.Study(4, 1), target_error=0.1).results()
    assert results["sample_size"] == {"unit": None, "threshold": None, "optimal": None}
    assert results["least_risk"] == pytest.approx(0.1587, abs=1e-4)


def test_the_recommended_size_is_that_of_the_classifier_that_must_learn():
    study = wbn.Study(300, 1, useful=0.05)
    results = Plan(study, samples=(10, 30), target_error=0.1, seed=5, effort=0.3).results()
    size = study.sample_size(0.1, "learned", ratio=(1, 3), seed=5, effort=0.3)
    risk = study.risk(size, "learned", seed=5, effort=0.3)
    assert results["recommended"] == {"samples": size, "risk": risk, "basis": "learned"}
    assert {row["samples"]: row["risk"] for row in results["learned"]}[size] == risk < 0.1
    assert results["weight_samples"] == results["sample_size"]["optimal"] < size


@pytest.mark.parametrize("target", [0.1, 0.5])
def test_without_a_size_the_answer_is_the_error_at_the_planned_one(target):
    plan = Plan(wbn.Study(4, 1), samples=20, target_error=target, effort=0.1)
    assert plan.answer == (None, plan.study.risk(20, "learned", effort=0.1), "learned")


def test_a_study_too_large_to_simulate_gets_a_best_case():
    study = wbn.Study(10**6, 0.8, useful=1e-4)
    size = study.sample_size(0.1)
    assert Plan(study, target_error=0.1).answer == ((size, size), study.risk(size), "best case")


def test_a_block_that_the_planned_samples_cannot_estimate_still_gets_a_learned_size():
    samples, _, basis = Plan(wbn.Study(6, 4, m=10), 4, target_error=0.01, effort=0.1).answer
    assert basis == "learned" and sum(samples) >= 12


def test_the_table_reaches_the_strong_blocks_of_a_heavy_tail():
    study = wbn.Study(1000, {"kind": "horseshoe", "scale": 0.002})
    table = Plan(study, samples=50, target_error=0.5).weight_table()
    u = np.geomspace(0.1, 1e4)
    assert np.interp(u, *table.values()) == pytest.approx(study.weight(50)(u), abs=0.01)


def test_only_an_unstated_class_prior_is_called_the_default():
    study = wbn.Study(4, 1)
    assert "default" in words.goals(Plan(study, (10, 30), target_error=0.2))[0]
    assert "default" not in words.goals(Plan(study, (10, 30), (0.25, 0.75), 0.2))[0]


def test_no_samples_are_refused_and_not_taken_for_the_default():
    with pytest.raises(ValueError, match="n must be"):
        Plan.from_parameters(prior={"kind": "point", "gamma2": 1.8}, n=0)
