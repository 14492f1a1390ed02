"""The pilot's bound, against simulated pilots and against formulas written out by hand."""

import numpy as np
import pytest
from scipy import stats

import weightedbn as wbn

FEATURES = 1000
SIZE = 20  # of each class in a pilot
PLANNED = (20, 60)
DESIGNS = [{"useful": 0.015, "effects": 1.0}, {"useful": 0.5, "effects": 0.22}]


def draw_effects(rng, useful, effects):
    return effects * (rng.random(FEATURES) < useful)


def draw_pilot(rng, useful, effects):
    cases = rng.normal(draw_effects(rng, useful, effects), size=(SIZE, FEATURES))
    controls = rng.normal(size=(SIZE, FEATURES))
    return wbn.Pilot.from_t(stats.ttest_ind(cases, controls).statistic, samples=SIZE)


@pytest.mark.parametrize("design", DESIGNS)
def test_a_studys_risk_is_that_of_the_rule_written_out_by_hand(design):
    study = wbn.Study(FEATURES, **design)
    n1, n2 = PLANNED
    shares = np.array(PLANNED) / (n1 + n2)
    rng = np.random.default_rng([1, 1])

    def by_hand():
        d = draw_effects(rng, **design)
        first = rng.normal(d, 1 / np.sqrt(n1))
        second = rng.normal(0, 1 / np.sqrt(n2), FEATURES)
        u = (first - second) ** 2 / (1 / n1 + 1 / n2)
        slope = study.weight(PLANNED)(u) * (first - second)
        centre = shares @ [first, second] + (shares[1] - shares[0]) / 2 * slope
        means = np.array([d - centre, -centre]) @ slope + np.log(n1 / n2)
        return shares @ stats.norm.sf(means * [1, -1] / np.linalg.norm(slope))

    drawn = [by_hand() for _ in range(150)]
    assert study.risk(PLANNED) == pytest.approx(np.mean(drawn), abs=5 * stats.sem(drawn))


@pytest.mark.parametrize("design", DESIGNS)
def test_the_cautious_law_lies_on_the_edge_of_the_plausible_set(design):
    rng = np.random.default_rng([1, 2])
    drawn = [draw_pilot(rng, **design) for _ in range(5)]
    pilot = min(drawn, key=lambda one: one.risk_bound(PLANNED))

    def log_likelihood(study):
        d, probs = np.transpose(list(study.effects.items()))
        noncentrality = np.maximum(SIZE / 2 * d**2, 1e-12)
        return np.log(stats.ncf.pdf(pilot.t[:, None] ** 2, 1, 2 * SIZE - 2, noncentrality) @ probs)

    drop = 2 * np.sum(log_likelihood(pilot.study) - log_likelihood(pilot.cautious_study(PLANNED)))
    # The library's bins move this with a standard deviation of 0.17.
    assert drop == pytest.approx(3.84, abs=5 * 0.17)


def test_the_bound_covers_in_nine_pilots_of_ten():
    rng = np.random.default_rng([1, 3])
    covered = []
    for design in DESIGNS:
        truth = wbn.Study(FEATURES, **design).risk(PLANNED)
        covered += [draw_pilot(rng, **design).risk_bound(PLANNED) >= truth for _ in range(40)]
    assert np.mean(covered) >= 0.9


def test_at_most_two_pilots_of_noise_in_a_hundred_show_signal():
    noise = np.random.default_rng([1, 4]).standard_t(2 * SIZE - 2, (200, FEATURES))
    assert np.mean([wbn.Pilot.from_t(t, SIZE).has_signal for t in noise]) <= 0.02
