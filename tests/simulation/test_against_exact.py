"""The simulator's shortcut agrees with the exact errors, and with drawing every observation."""

import numpy as np
import pytest
from scipy import special, stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS

EXAMPLE = wbn.Prior.point(1.8)
PAIRS = wbn.GaussianMean(2, covariance=[[2, 1], [1, 3]])


def both_weights(m):
    return {"unit": wbn.unit_weight, "optimal": wbn.optimal_weight(EXAMPLE, m)}


def simulate_example(m, kappa, stream, **changes):
    options = {"family": wbn.GaussianMean(m), "n": 36, "replicates": 200_000} | changes
    rng = np.random.default_rng([1, stream, m, kappa])
    return wbn.simulate(both_weights(m), np.full(kappa, 1.8), seed=rng, **options)


@pytest.mark.parametrize(("m", "kappa"), [(3, 8), (6, 4)])
def test_the_examples_simulated_risks_are_the_exact_ones(m, kappa):
    run = simulate_example(m, kappa, stream=2)
    for name, weight in both_weights(m).items():
        value, se = run.risk[name]
        exact = wbn.exact_risk(weight, EXAMPLE, m, 36, kappa)
        assert value == pytest.approx(exact, abs=SIGMAS * se + 1e-8)


def test_drawing_fitting_and_counting_gives_the_shortcuts_risks_and_variances():
    correlated = wbn.GaussianMean(3, covariance=(np.eye(3) + 1) / 2)
    options = {"family": correlated, "replicates": 4000, "plain": True, "test_points": 20}
    plain = simulate_example(3, 8, stream=3, **options)
    shortcut = simulate_example(3, 8, stream=2)
    for counted, integrated in [(plain.risk, shortcut.risk), (plain.variance, shortcut.variance)]:
        for name in ("unit", "optimal"):
            se = np.hypot(counted[name].se, integrated[name].se)
            assert counted[name].value == pytest.approx(integrated[name].value, abs=SIGMAS * se)


@pytest.mark.parametrize(
    ("plain", "replicates", "stream"),
    [(True, 10_000, 2), (False, 40_000, 3)],
    ids=["plain", "short"],
)
def test_small_unequal_classes_have_the_exact_errors_at_each_centre(plain, replicates, stream):
    """The larger class comes first, and the samples are so small that every term matters."""
    rng = np.random.default_rng([1, stream])
    prior = wbn.Prior.discrete([0, 3, 10], [0.6, 0.3, 0.1])
    w0 = wbn.optimal_weight(prior, 2)
    strengths = prior.sample((replicates, 6), rng)
    options = {"family": PAIRS, "replicates": replicates, "seed": rng, "plain": plain}
    rules = {"midpoint": {"unit": wbn.unit_weight, "w0": w0}, "shrunken": {"w0": w0}}
    for centre, weights in rules.items():
        design = {"n": (12, 3), "class_prior": (0.8, 0.2), "centre": centre}
        run = wbn.simulate(weights, strengths, **design, **options)
        for name, weight in weights.items():
            errors = wbn.exact_errors(weight, prior, m=2, kappa=6, **design)
            for exact, (value, se) in zip(errors, run.errors[name], strict=True):
                assert value == pytest.approx(exact, abs=SIGMAS * se + 1 / replicates)


def test_correlated_pairs_are_drawn_with_the_covariance_that_the_rule_assumes():
    draws = PAIRS.draw(np.zeros((20_000, 2)), np.random.default_rng([1, 5]))
    products = draws[:, :, None] * draws[:, None, :]
    error = products.mean(axis=0) - np.linalg.inv(PAIRS.information())
    assert (abs(error) <= SIGMAS * stats.sem(products)).all()


def soft(u):
    return u / (u + 2)


def enumerated_coin(heads, tosses):
    """The mean score, and the mean discriminants in class 1, with a count added to each side."""
    counts = np.ogrid[: tosses[0] + 1, : tosses[1] + 1]
    first, second = map(stats.binom.pmf, counts, tosses, heads)
    p, q = ((k + 1) / (size + 2) for k, size in zip(counts, tosses, strict=True))
    u = (p - q) * (special.logit(p) - special.logit(q)) / (1 / tosses[0] + 1 / tosses[1])
    w = soft(u)
    midpoint = w * (heads[0] * np.log(p / q) + (1 - heads[0]) * np.log((1 - p) / (1 - q)))
    shift = w * (1 - w) * u * (1 / tosses[0] - 1 / tosses[1]) / 2
    values = {"score": u, "midpoint": midpoint, "shrunken": midpoint + shift}
    return {name: np.sum(first * second * value) for name, value in values.items()}


def test_one_coin_in_unequal_classes_has_the_enumerated_means():
    coin = wbn.DiscreteNetwork({"A": 2}, tables={"A": [0.6, 0.4]}, pseudo_count=1)
    strength, tosses = 1.5, (12, 3)
    heads = [coin.tables(theta)["A"][1] for theta in coin.parameters(strength, tosses)]
    expected = enumerated_coin(heads, tosses)

    rng = np.random.default_rng([1, 4])
    design = {"family": coin, "n": tosses, "fitted_edges": [], "replicates": 40_000, "seed": rng}
    u = wbn.simulate_scores([strength], **design).ravel()
    assert u.mean() == pytest.approx(expected["score"], abs=SIGMAS * stats.sem(u))
    for centre in ["midpoint", "shrunken"]:
        run = wbn.simulate({"soft": soft}, [strength], centre=centre, test_points=1, **design)
        value, se = run.mean["soft"]
        assert value == pytest.approx(expected[centre], abs=SIGMAS * se)


def test_a_useless_normal_block_scores_its_two_parameters_on_average():
    n, rng = 1600, np.random.default_rng([1, 3])
    u = wbn.simulate_scores([0], family=wbn.Normal(), n=n, replicates=100_000, seed=rng).ravel()
    assert u.mean() == pytest.approx(2, abs=SIGMAS * stats.sem(u) + 20 / n)
