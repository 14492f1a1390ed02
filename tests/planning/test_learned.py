"""The simulation from sufficient statistics, against rules that are fitted to raw rows."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import weightedbn as wbn
from weightedbn.planning import learned

from ..robustness.harness import Notebook

NOTEBOOK = Path(__file__).parents[2] / "notebooks/10_your_prior.py"


def raw_rows(study, sizes, rng):
    """Each class's rows, and the two true means. A block's effect points in a random direction."""
    d = np.sqrt(study.prior(2).sample(study.features, rng))
    directions = rng.normal(size=(study.features, study.m))
    shift = (d[:, None] * directions / np.linalg.norm(directions, axis=1, keepdims=True)).ravel()
    means = np.array([shift, 0 * shift])
    return [
        mean + rng.normal(size=(n, shift.size)) for mean, n in zip(means, sizes, strict=True)
    ], means


@pytest.mark.parametrize(
    ("study", "sizes", "shares"),
    [
        (wbn.Study(400, 1.2, useful=0.05), (4, 12), (0.25, 0.75)),
        (wbn.Study(100, 2.0, useful=0.1, m=4), (8, 4), (0.4, 0.6)),
    ],
)
def test_the_learned_errors_are_those_of_the_classifier(study, sizes, shares):
    rng = np.random.default_rng(0)
    errors = []
    for _ in range(200):
        rows, means = raw_rows(study, sizes, rng)
        model = wbn.WeightedBlockClassifier(study.m, class_prior=shares)
        model.fit(np.vstack(rows), np.repeat([1, 2], sizes))
        spread = np.linalg.norm(model.coef_) + 1e-100
        errors.append(stats.norm.sf(model.decision_function(means) * [-1, 1] / spread))
    found = study.errors(sizes, "learned", class_prior=shares, effort=2)
    # The simulation has more replicates than the rows, and less noise in each.
    tolerance = 4 * np.sqrt(2) * stats.sem(errors)
    assert (abs(np.mean(errors, axis=0) - found) < tolerance).all()
    assert (
        abs(np.mean(errors, axis=0) - study.errors(sizes, class_prior=shares)) > tolerance
    ).any()


@pytest.mark.parametrize("m", [1, 2, 5])
def test_the_drawn_products_have_the_law_that_a_wishart_matrix_gives(m):
    rng = np.random.default_rng(m)
    blocks, dof, gamma = 20_000, 7, 1.5
    _, drawn = learned.draw_blocks(np.full(blocks, gamma), m, dof, rng)
    z = rng.normal(size=(blocks, m)) + gamma * np.eye(m)[0]
    residuals = rng.normal(size=(blocks, dof, m))
    v = np.linalg.solve(residuals.mT @ residuals / dof, z[..., None])[..., 0]
    direct = gamma * v[:, 0], np.vecdot(v, z), np.vecdot(v, v)
    for ours, theirs in zip(drawn, direct, strict=True):
        assert stats.ks_2samp(ours, theirs).pvalue > 1e-4


def test_the_learned_size_meets_the_target_where_that_for_a_known_law_does_not():
    study = wbn.Study(12_000, stats.norm(0, 0.6), useful=0.01)
    known, size = (study.sample_size(0.08, rule, ratio=(35, 90)) for rule in ("optimal", "learned"))
    assert known == (10, 26)
    assert size in [(13, 33), (14, 36)]
    assert study.risk(known, "learned") == pytest.approx(0.12, abs=0.015)
    risk, se = study.simulated_risk(size)
    assert risk == study.risk(size, "learned") and risk + 2 * se <= 0.08
    assert study.risk(size, "learned", seed=2) <= 0.08


def test_the_seed_alone_decides_the_result():
    def risk(seed):
        return wbn.Study(50, 1, useful=0.2).risk(8, "learned", seed=seed, effort=0.1)

    assert risk(3) == risk(3) != risk(4)
    assert risk(np.random.default_rng(3)) == risk(np.random.default_rng(3))


def test_the_search_passes_over_sizes_that_cannot_estimate_a_block():
    study = wbn.Study(5, 6, m=10)
    assert study.sample_size(0.1) == 2
    assert study.sample_size(0.1, "learned", effort=0.1) >= 6


@pytest.mark.parametrize(("m", "d"), [(1, 1.3), (3, 1.8)])
def test_the_printed_lines_have_the_errors_that_the_report_states(
    m, d, tmp_path, monkeypatch, capsys
):
    effects = {"kind": "point", "d": d, "useful": 0.05}
    design = {"features": 300 // m, "m": m, "samples": [10, 30], "target_error": 0.12}
    Notebook(NOTEBOOK, effects=effects, results=str(tmp_path), **design).run(verbose=True)
    report = capsys.readouterr().out
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python(.*?)```", report, re.S)[1], names)
    pattern = r"Trained on (\d+) \+ (\d+) .* of ([\d.]+)% if .* known, and of ([\d.]+)% ± ([\d.]+)%"
    n1, n2, known, estimated, margin = map(float, re.search(pattern, report).groups())

    study = wbn.Study(300 // m, d, useful=0.05, m=m)
    rng = np.random.default_rng(0)
    truth = np.ones(300) if m == 1 else np.eye(m)
    errors = []
    for _ in range(500):
        rows, means = raw_rows(study, (int(n1), int(n2)), rng)
        labels = np.repeat([1, 2], [10, 30])
        new = means[labels - 1] + rng.normal(size=(40, 300))
        # Another origin and other units change nothing.
        tables = [5 + 2 * part for part in (new, *rows)]
        guesses = [names["classify"](*tables, given) for given in (4 * truth, None)]
        errors.append(100 * np.mean(guesses != labels, axis=1))
    tolerance = 4 * np.hypot(stats.sem(errors), [0, margin / 2])
    assert (abs(np.mean(errors, axis=0) - [known, estimated]) < tolerance).all()
    assert estimated - known > tolerance[1]


def test_a_given_weight_need_not_be_hashable_and_is_read_each_time():
    study, line = wbn.Study(50, 1, useful=0.2), np.poly1d([0.1, 0])
    before = study.simulated_risk(8, line, effort=0.1)
    line[1], line[0] = 0, 1
    assert study.simulated_risk(8, line, effort=0.1) == study.simulated_risk(
        8, wbn.unit_weight, effort=0.1
    )
    assert study.simulated_risk(8, line, effort=0.1) != before
