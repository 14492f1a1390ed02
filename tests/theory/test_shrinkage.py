"""The library's optimal weight has the properties of a posterior mean."""

import numpy as np
import pytest
from scipy import stats

import weightedbn as wbn

ATOMS, PROBS = np.array([0, 3, 12]), np.array([0.7, 0.2, 0.1])
PRIOR = wbn.Prior.discrete(ATOMS, PROBS)


@pytest.mark.parametrize("m", [1, 3, 30])
def test_the_optimal_weight_is_tweedies_form(m):
    def log_f(u):
        return np.log(stats.ncx2.pdf(u[:, None], m, ATOMS) @ PROBS)

    levels = np.linspace(0.05, 0.95, 10)
    u = PRIOR.quantile(levels) + stats.chi2.ppf(levels, m)
    step = 1e-4 * np.minimum(u, np.sqrt(u))
    tweedie = 1 - (m - 2) / u + (log_f(u + step) - log_f(u - step)) / step
    # The difference quotient loses accuracy as u nears 0.
    assert (abs(wbn.optimal_weight(PRIOR, m)(u) - tweedie) <= 1e-5 * (1 + 1 / u)).all()


def test_the_optimal_weight_makes_the_variance_twice_the_mean():
    best = wbn.limit(wbn.optimal_weight(PRIOR, 3), PRIOR, m=3, rho=2)
    assert best.variance == pytest.approx(2 * best.mean, rel=1e-7)


@pytest.mark.parametrize("first", [0.7, 0.9])
def test_every_other_multiple_of_the_optimal_weight_has_a_higher_risk(first):
    w0 = wbn.optimal_weight(PRIOR, 3)

    def risk(factor):
        return wbn.limit(lambda u: factor * w0(u), PRIOR, 3, 2, (first, 1 - first)).risk

    assert risk(1) < min(map(risk, [0.5, 0.9, 1.1, 2]))
