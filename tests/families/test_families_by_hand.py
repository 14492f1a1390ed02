"""The families' distances, fits and draws, against routes that do not use them."""

import numpy as np
import pytest
from scipy import stats

import weightedbn as wbn

DISCRETE = wbn.DiscreteNetwork({"A": 2, "B": 2, "C": 2}, [("A", "C"), ("B", "C")])
GAUSSIAN = wbn.GaussianNetwork(["A", "B", "C"], [("A", "B"), ("B", "C")])
# Means of 0 and variances of 1 can hide a wrong power.
VARIANCES = np.geomspace(0.5, 3, 3)
UNEVEN = wbn.GaussianNetwork(
    GAUSSIAN.nodes,
    GAUSSIAN.edges,
    intercepts=dict.fromkeys("ABC", 1),
    variances=dict(zip("ABC", VARIANCES, strict=True)),
)
DRAWS = 20_000


def joint_probabilities(theta):
    return np.einsum("a,b,abc->abc", *DISCRETE.tables(theta).values())


def distance_by_definition(network, first, second):
    """(2.8): a sum over the joint states, or the textbook formula for two normal laws."""
    if network is DISCRETE:
        p, q = joint_probabilities(first), joint_probabilities(second)
        return np.sum((p - q) * np.log(p / q))
    mean1, covariance1 = network.mean_and_covariance(first)
    mean2, covariance2 = network.mean_and_covariance(second)
    precision1, precision2 = np.linalg.inv([covariance1, covariance2])
    from_means = (mean1 - mean2) @ (precision1 + precision2) @ (mean1 - mean2)
    from_covariances = np.trace((covariance1 - covariance2) @ (precision2 - precision1))
    return (from_means + from_covariances) / 2


@pytest.mark.parametrize("network", [DISCRETE, GAUSSIAN], ids=["discrete", "Gaussian"])
@pytest.mark.parametrize("n", [30, 100, 1000, 100_000])
def test_a_networks_divergence_is_the_distance_by_definition(network, n):
    pair = network.parameters(4, n)
    expected = n / 2 * distance_by_definition(network, *pair)
    assert n / 2 * network.divergence(*pair) == pytest.approx(expected, abs=1e-7)


def test_an_uneven_network_has_the_strength_asked_for():
    n = 100_000
    score = n / 2 * distance_by_definition(UNEVEN, *UNEVEN.parameters(4, n))
    assert score == pytest.approx(4, abs=4 / np.sqrt(n))


def test_fitted_tables_are_counts_plus_a_half():
    counts = np.random.default_rng(0).multinomial(30, joint_probabilities(DISCRETE.centre).ravel())
    fitted = DISCRETE.tables(DISCRETE.fit_sample(counts / 30, 30))
    for node, members in {"A": "a", "B": "b", "C": "abc"}.items():
        cells = np.einsum(f"abc->{members}", counts.reshape(2, 2, 2)) + 0.5
        assert fitted[node] == pytest.approx(cells / cells.sum(axis=-1, keepdims=True), abs=1e-8)


def test_fitted_regressions_are_least_squares():
    rng = np.random.default_rng(0)
    x = rng.multivariate_normal(*GAUSSIAN.mean_and_covariance(GAUSSIAN.centre), 30)
    z = np.column_stack([np.ones(30), x])
    expected = []
    for response, regressors in {1: [0], 2: [0, 1], 3: [0, 2]}.items():
        coefficients, squares, *_ = np.linalg.lstsq(z[:, regressors], z[:, response])
        expected += [*coefficients, np.log(squares.item() / 30)]
    assert GAUSSIAN.fit_sample((z.T @ z).ravel() / 30, 30) == pytest.approx(expected, abs=1e-8)


def test_drawn_averages_leave_the_right_residual_degrees_of_freedom():
    n = 6
    freedom = n - 1 - np.array([0, 1, 1])  # less each node's number of parents
    centres = np.broadcast_to(UNEVEN.centre, (DRAWS, UNEVEN.m))
    averages = UNEVEN.draw_average(centres, n, np.random.default_rng(0))
    log_variances = UNEVEN.fit_sample(averages, n)[:, [1, 4, 7]]
    residual_squares = n * np.exp(log_variances) / VARIANCES
    assert all(abs(residual_squares.mean(axis=0) - freedom) <= 5 * np.sqrt(2 * freedom / DRAWS))


def test_the_statistic_has_the_moments_of_isserlis_theorem():
    rng = np.random.default_rng(0)
    points = rng.multivariate_normal(*UNEVEN.mean_and_covariance(UNEVEN.centre), DRAWS)
    totals = (1 + points.sum(axis=1)) ** 2  # the sum of the entries of T
    squares = (totals - totals.mean()) ** 2
    mean, covariance = UNEVEN.moments(UNEVEN.centre)
    assert totals.mean() == pytest.approx(mean.sum(), abs=5 * stats.sem(totals))
    assert squares.mean() == pytest.approx(covariance.sum(), abs=5 * stats.sem(squares))


def test_each_fit_is_scipys_maximum_likelihood():
    rng = np.random.default_rng(0)
    x, counts = rng.gamma(1.5, size=20), rng.poisson(5, 20)
    shape, _, scale = stats.gamma.fit(x, floc=0)
    mean, deviation = stats.norm.fit(x)
    for family, statistic, expected in [
        (wbn.Exponential(), [x], [1 / stats.expon.fit(x, floc=0)[1]]),
        (wbn.Poisson(), [counts], [counts.sum() / 20]),
        (wbn.Gamma(), [np.log(x), x], [shape, 1 / scale]),
        (wbn.Normal(), [x, x**2], [mean, deviation**2]),
        (wbn.GaussianMean(), [x], [mean]),
    ]:
        fitted = family.fit_sample(np.mean(statistic, axis=1), 20)
        assert fitted == pytest.approx(expected, abs=1e-8), family
