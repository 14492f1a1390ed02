import numpy as np
import pytest
from scipy import stats

import weightedbn as wbn

FAMILIES = [
    wbn.GaussianMean(2, [[2, 1], [1, 3]]),
    wbn.Exponential(),
    wbn.Poisson(),
    wbn.Gamma(),
    wbn.Normal(),
]


@pytest.mark.parametrize("family", FAMILIES)
def test_draws_have_the_stated_moments(family):
    theta, rng = family.parameters(3.0, 20)[0], np.random.default_rng(0)
    mean, covariance = family.moments(theta)
    many = np.tile(theta, (100_000, 1))
    for draws, n in [(family.draw(many, rng), 1), (family.draw_average(many, 4, rng), 4)]:
        centred = draws - mean
        products = centred[:, :, None] * centred[:, None, :]
        assert (abs(centred.mean(0)) < 5 * stats.sem(centred)).all()
        assert (abs(products.mean(0) - covariance / n) < 5 * stats.sem(products)).all()


@pytest.mark.parametrize("family", FAMILIES)
def test_fitting_the_mean_statistic_returns_the_parameters(family):
    for theta in family.parameters([0, 1, 8], 20):
        np.testing.assert_allclose(family.fit(family.moments(theta)[0]), theta, atol=1e-9)


@pytest.mark.parametrize("family", FAMILIES)
def test_the_log_partition_has_the_mean_statistic_as_its_gradient(family):
    first, second = family.parameters(1.0, 10**8)
    (eta1, a1), (eta2, a2) = family.natural(first), family.natural(second)
    assert a1 - a2 == pytest.approx((eta1 - eta2) @ family.moments(family.centre)[0], abs=1e-10)
    assert 10**8 / 2 * family.divergence(first, second) == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("family", [wbn.Exponential(), wbn.Poisson(), wbn.Gamma(), wbn.Normal()])
def test_a_strength_out_of_reach_is_refused(family):
    with pytest.raises(ValueError, match="outside the"):
        family.parameters([1, 1000], 10)


def test_a_sample_without_an_estimate_is_refused():
    with pytest.raises(ValueError, match="no maximum-likelihood"):
        wbn.simulate_scores([0], family=wbn.Poisson(0.1), n=2, replicates=100, seed=0)


@pytest.mark.parametrize("covariance", [[[1, 2], [2, 1]], [[1, 0.5], [0, 1]], np.eye(3)])
def test_a_bad_covariance_is_refused(covariance):
    with pytest.raises(ValueError, match="covariance must"):
        wbn.GaussianMean(2, covariance)
