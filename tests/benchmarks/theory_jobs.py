"""Speed jobs for `theory` and `simulation`. Each returns (ours, baseline)."""

import numpy as np
from scipy import integrate, stats

import weightedbn as wbn


def new_prior():
    """R(w₀) for Gamma(2, scale 2), m = 3, against (3.12) by nested `quad` over `ncx2.pdf`."""

    def ours():
        prior = wbn.Prior.from_scipy(stats.gamma(2, scale=2))
        return wbn.limit(wbn.optimal_weight(prior, 3), prior, 3, rho=1).risk

    def nested():
        density = stats.gamma(2, scale=2).pdf

        def integrand(u):
            top = integrate.quad(lambda g: g * stats.ncx2.pdf(u, 5, g) * density(g), 0, 200)[0]
            bottom = integrate.quad(lambda g: stats.ncx2.pdf(u, 3, g) * density(g), 0, 200)[0]
            return top**2 / (u * bottom)

        return stats.norm.sf(np.sqrt(2 * integrate.quad(integrand, 0, 200)[0]) / 2)

    assert abs(ours() - nested()) < 1e-8
    return ours, nested


def figure_1_gain():
    """Figure 1's first gain to a standard error of 1e-4, against drawing, fitting and counting."""
    n, kappa, m, points = 36, 8, 3, 100
    half = np.sqrt(1.8 / (2 * n * m))

    def ours(replicates):
        weights = {"unit": wbn.unit_weight, "w0": wbn.optimal_weight(wbn.Prior.point(1.8), m)}
        options = {"family": wbn.GaussianMean(m), "n": n, "replicates": replicates, "seed": 0}
        return wbn.simulate(weights, np.full(kappa, 1.8), **options).gain("w0", "unit")

    def counted(replicates):
        rng, w0, gains = np.random.default_rng(0), wbn.optimal_weight(wbn.Prior.point(1.8), m), []
        for _ in range(replicates // 500):
            one, two = (rng.normal(mu, 1, (500, n, kappa, m)).mean(1) for mu in (half, -half))
            x = rng.normal(half, 1, (500, points, kappa, m))  # The classes are symmetric.
            blocks = np.einsum("rtkm,rkm->rtk", x - (one + two)[:, None] / 2, one - two)
            weighted = np.einsum("rtk,rk->rt", blocks, w0(n / 2 * ((one - two) ** 2).sum(2)))
            gains.append((blocks.sum(2) <= 0).mean(1) - (weighted <= 0).mean(1))
        return np.mean(gains), stats.sem(gains, axis=None)

    def sized(route):
        replicates = int(np.ceil(20_000 * (route(20_000)[1] / 1e-4) ** 2))
        return lambda: route(replicates)

    return sized(ours), sized(counted)


def _simulation(blocks, replicates):
    weights = {"w0": wbn.optimal_weight(wbn.Prior.point(1.8), 3)}
    options = {"family": wbn.GaussianMean(3), "n": 100, "replicates": replicates, "seed": 0}
    return lambda: wbn.simulate(weights, np.full(blocks, 1.8), **options)


def blocks_scaling():
    return _simulation(5000, 1000), _simulation(500, 1000)


def replicates_scaling():
    return _simulation(500, 10_000), _simulation(500, 1000)


def _exact(kappa):
    prior = wbn.Prior.from_scipy(stats.lognorm(1.5))
    return lambda: wbn.exact_risk(wbn.optimal_weight(prior, 3), prior, 3, 100, kappa)


def exact_scaling():
    return _exact(100_000), _exact(100)


def exact_risk():
    return _exact(100)


def million_scores():
    rng = np.random.default_rng(0)
    scores = rng.noncentral_chisquare(1, 12 * (rng.random(10**6) < 0.1))
    return lambda: wbn.estimate_prior(scores, m=1)
