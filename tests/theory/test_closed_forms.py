"""Priors, quadrature and Fourier inversion, held to cases that have a closed form."""

import numpy as np
import pytest
from scipy import integrate, stats

import weightedbn as wbn
from weightedbn.bundle.tolerances import kolmogorov_tolerance

ACCURACY = 1e-8  # The library aims at 1e-9.
SHARE, MEAN = 0.3, 4  # This share of the strengths is exponential with this mean; the rest are 0.
DRAWS = 100_000
GRID = np.linspace(0, 20, 101)
WAYS = ["mixture", "nested", "scaled", "scaled and saved", "unnamed"]


def spike_and(slab):
    return wbn.Prior.mixture([wbn.Prior.point(0), slab], [1 - SHARE, SHARE])


def built(way):
    """The law H(x) = 1 − SHARE exp(−x / MEAN), built in one of the `WAYS`."""
    exponential = wbn.Prior.from_scipy(stats.expon(scale=MEAN))
    if way == "mixture":
        return spike_and(exponential)
    if way == "nested":
        zeros = wbn.Prior.discrete([0, 0], [0.4, 0.6])
        parts = [
            wbn.Prior.mixture([exponential, zeros], [0.5, 0.5]),
            exponential,
            wbn.Prior.point(0),
        ]
        return wbn.Prior.mixture(parts, [SHARE / 2, 3 * SHARE / 4, 1 - 5 * SHARE / 4])
    if way == "unnamed":
        return spike_and(wbn.Prior.from_scipy(-stats.log(stats.Uniform(a=0, b=1))).scaled(MEAN))
    scaled = spike_and(wbn.Prior.from_scipy(stats.expon())).scaled(MEAN)
    return scaled if way == "scaled" else wbn.Prior.from_spec(scaled.to_spec())


def doubled_atoms():
    """Strengths of 1, 3 and 8, with probabilities 0.5, 0.3 and 0.2."""
    return wbn.Prior.discrete([4, 0.5, 1.5], [0.2, 0.5, 0.3]).scaled(2)


def mean_by_quadrature(prior):
    return wbn.limit(wbn.unit_weight, prior, m=1, rho=1).mean


def distance_of_draws(prior, cdf):
    draws = prior.sample(DRAWS, np.random.default_rng(1))
    return abs(stats.ecdf(draws).cdf.evaluate(GRID) - cdf).max()


@pytest.mark.parametrize("way", WAYS)
def test_a_prior_has_the_distribution_function_quantiles_and_mean_of_its_law(way):
    prior = built(way)
    close = {"abs": ACCURACY, "rel": ACCURACY}
    assert prior.cdf(0) == pytest.approx(1 - SHARE, **close)
    assert prior.cdf(2) == pytest.approx(1 - SHARE * np.exp(-2 / MEAN), **close)
    assert prior.quantile((1 - SHARE) / 2) == pytest.approx(0, **close)
    assert prior.quantile(1 - SHARE / 3) == pytest.approx(MEAN * np.log(3), **close)
    assert prior.mean == pytest.approx(SHARE * MEAN, **close)
    assert mean_by_quadrature(prior) == pytest.approx(SHARE * MEAN, **close)


def test_a_scaled_discrete_prior_has_the_steps_quantiles_and_mean_of_its_atoms():
    prior = doubled_atoms()
    assert prior.cdf([0.9, 1, 7.9, 8]) == pytest.approx([0, 0.5, 0.8, 1], abs=ACCURACY)
    assert prior.quantile([0.5, 0.51, 0.79, 0.81]) == pytest.approx([1, 3, 3, 8], abs=ACCURACY)
    assert prior.mean == pytest.approx(3, abs=ACCURACY)


@pytest.mark.parametrize("way", WAYS)
def test_draws_follow_the_priors_law(way):
    cdf = 1 - SHARE * np.exp(-GRID / MEAN)
    assert distance_of_draws(built(way), cdf) <= kolmogorov_tolerance(DRAWS)


def test_draws_follow_the_priors_atoms():
    cdf = 0.5 * (GRID >= 1) + 0.3 * (GRID >= 3) + 0.2 * (GRID >= 8)
    assert distance_of_draws(doubled_atoms(), cdf) <= kolmogorov_tolerance(DRAWS)


@pytest.mark.parametrize(
    ("law", "mean"),
    [
        (stats.lognorm(5, scale=0.01), 0.01 * np.exp(5**2 / 2)),
        (stats.pareto(1.05), 1.05 / 0.05),
        (stats.gamma(0.05, scale=20), 1),
        (stats.rv_histogram(([99, 0, 1], [0, 2, 500, 502]), density=False), 0.99 + 5.01),
    ],
    ids=["wide lognormal", "power tail", "infinite peak", "gap"],
)
def test_quadrature_finds_the_mean_of_an_awkward_law(law, mean):
    assert mean_by_quadrature(wbn.Prior.from_scipy(law)) == pytest.approx(mean, rel=ACCURACY)


def test_a_threshold_that_drops_the_only_feature_sends_the_tie_to_class_2():
    gamma, n = 1.5, 5
    wrong_sign = stats.norm.cdf(-1 - gamma)
    right_sign = stats.norm.sf(1 - gamma)
    wrong_side = stats.norm.sf(gamma / np.sqrt(2 * n + 1))
    kept_and_wrong = wrong_sign * (1 - wrong_side) + right_sign * wrong_side
    tie = 1 - wrong_sign - right_sign
    errors = wbn.exact_errors(lambda u: u > 1, wbn.Prior.point(gamma**2), m=1, n=n, kappa=1)
    assert errors == pytest.approx([kept_and_wrong + tie, kept_and_wrong], abs=ACCURACY)


@pytest.mark.parametrize("centre", ["midpoint", "shrunken"])
def test_one_weighted_feature_in_unequal_classes_against_an_integral(centre):
    """The class means differ by δ, and the sample means by d, which is integrated out."""
    n1, n2, delta = 4, 11, 1.2
    total, h = n1 + n2, n1 * n2 / (n1 + n2)
    threshold = np.log(0.4 / 0.6)

    def soft(u):
        return (u + 1) / (u + 4)

    def integrand(d):
        w = soft(h * d**2)
        offset = d * (n2 - n1) / (2 * total) * (w if centre == "shrunken" else 1)
        spread = abs(w * d) * np.sqrt(1 + 1 / total)
        missed_first = stats.norm.cdf(threshold, w * d * (delta * n2 / total - offset), spread)
        missed_second = stats.norm.sf(threshold, w * d * (-delta * n1 / total - offset), spread)
        return np.array([missed_first, missed_second]) * stats.norm.pdf(d, delta, h**-0.5)

    reach = delta + 10 * h**-0.5
    expected, _ = integrate.quad_vec(integrand, -reach, reach, epsrel=1e-10, points=[0])
    prior = wbn.Prior.point(h * delta**2)
    errors = wbn.exact_errors(soft, prior, 1, (n1, n2), 1, (0.6, 0.4), centre)
    assert errors == pytest.approx(expected, abs=ACCURACY)


@pytest.mark.parametrize("first", [0.5, 0.8, 0.1])
def test_the_least_risk_is_the_bayes_error(first):
    """With k useful features of effect d, the log-likelihood ratio is N(±kd²/2, kd²)."""
    features, effect, useful = 6, 0.9, 0.4
    k = np.arange(1, features + 1)
    distance = effect * np.sqrt(k)
    cut = np.log((1 - first) / first)
    missed_first = stats.norm.cdf(cut / distance - distance / 2)
    missed_second = stats.norm.cdf(-cut / distance - distance / 2)
    errors = np.r_[min(first, 1 - first), first * missed_first + (1 - first) * missed_second]
    expected = stats.binom.pmf([0, *k], features, useful) @ errors
    study = wbn.Study(features=features, effects=effect, useful=useful)
    assert study.least_risk((first, 1 - first)) == pytest.approx(expected, abs=1e-4)
