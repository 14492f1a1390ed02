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


@pytest.mark.parametrize(
    ("family", "reach"),
    [(wbn.Exponential(), 100), (wbn.Poisson(1e6), 1e8), (wbn.GaussianMean(2), np.inf)],
)
def test_the_greatest_strength_is_at_the_edge_of_the_family(family, reach):
    assert family.max_strength(50) == pytest.approx(reach)
    assert family.max_strength((30, 150)) == pytest.approx(reach)


@pytest.mark.parametrize(
    ("spec", "text"),
    [
        ({"Kind": " Gaussian", "M": "3"}, "GaussianMean(m=3)"),
        (
            {"kind": "gaussian", "covariance": [["2e0", 1], [1, 2]]},
            "GaussianMean(m=2, covariance=array([[2., 1.], [1., 2.]]))",
        ),
        ({"kind": "EXPONENTIAL"}, "Exponential()"),
        ({"kind": "poisson", "mean": "1e-1"}, "Poisson(mean=0.1)"),
        ({"kind": "gamma", "Shape": 2}, "Gamma(shape=2.0)"),
        ({"kind": "normal"}, "Normal()"),
        (
            {"kind": "Discrete_Network", "states": {1: "2", "b": 3}, "edges": [[1, "b"]]},
            "DiscreteNetwork(states={'1': 2, 'b': 3}, edges=[('1', 'b')])",
        ),
        (
            {"kind": "gaussian_network", "nodes": ["A"], "variances": {"A": "1e2"}},
            "GaussianNetwork(nodes=['A'], edges=[], variances={'A': 100.0})",
        ),
    ],
)
def test_a_specification_gives_its_family(spec, text):
    assert repr(wbn.Family.from_spec(spec)) == text


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("poisson", "expected a mapping"),
        ({"mean": 5}, "expected a mapping whose key 'kind' is one of"),
        ({"kind": "poison"}, "did you mean 'poisson'"),
        ({"kind": "poisson", "rate": 5}, "unknown key 'rate'"),
        ({"kind": "normal", "m": 2}, "unknown key 'm'"),
        ({"kind": "poisson", "mean": "many"}, "family.mean: expected a number"),
        ({"kind": "poisson", "mean": [1, 2]}, "mean must be a positive"),
        ({"kind": "gaussian", "m": 2.5}, "whole number"),
        ({"kind": "gaussian", "covariance": [[1, 0], [0]]}, "2 rows of 2"),
        ({"kind": "discrete_network"}, "needs the key 'states'"),
        ({"kind": "discrete_network", "states": ["A"]}, "family.states"),
        ({"kind": "gaussian_network", "nodes": "A, B"}, "nodes must be a list"),
    ],
)
def test_a_bad_specification_gets_one_line(spec, cause):
    with pytest.raises(ValueError, match=f"^family.*{cause}|^{cause}") as caught:
        wbn.Family.from_spec(spec)
    assert "\n" not in str(caught.value)
