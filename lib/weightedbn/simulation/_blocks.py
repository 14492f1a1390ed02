"""Fit blocks on fresh training data, and sum their weighted discriminants (3.1).

Each route returns an array indexed by (class, quantity, weight, replicate). The quantities
are the mean and the variance of the discriminant over test points, then its value at each one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from .._checks import Array, Weight, weigh
from .families import Family


def fitted_blocks(
    family: Family, truth: Sequence[Array], n: int, rng: Generator, plain: bool = False
) -> tuple[Array, Array, Array]:
    """Each block's score nĴ/2, and its discriminant slope·T(x) - offset."""
    draw_average = Family.draw_average if plain else type(family).draw_average
    with np.errstate(all="ignore"):
        first, second = (family.fit(draw_average(family, theta, n, rng)) for theta in truth)
        scores = n / 2 * family.divergence(first, second)
    if not np.isfinite(scores).all():
        raise ValueError(
            f"a sample of {n} from the {type(family).__name__} family has no maximum-likelihood "
            "estimate (all counts 0, or all values equal); raise n"
        )
    (eta1, offset1), (eta2, offset2) = family.natural(first), family.natural(second)
    return scores.clip(0), eta1 - eta2, offset1 - offset2


def true_parameters(family: Family, strengths: Array, n: int, replicates: int) -> list[Array]:
    """θ¹ and θ² for each replicate and block."""
    shape = (replicates, strengths.shape[-1], family.m)
    return [np.broadcast_to(theta, shape) for theta in family.parameters(strengths, n)]


def any_family(
    weights: Sequence[Weight],
    family: Family,
    strengths: Array,
    n: int,
    replicates: int,
    test_points: int,
    plain: bool,
    rng: Generator,
) -> Array:
    """The route for every family. If `plain`, it draws each observation and integrates nothing."""
    truth = true_parameters(family, strengths, n, replicates)
    scores, slope, offset = fitted_blocks(family, truth, n, rng, plain)
    w = np.stack([weigh(weight, scores) for weight in weights])
    sums = np.zeros((2, 2 + test_points, len(weights), replicates))
    for label, theta in enumerate(truth):
        if not plain:
            mean, covariance = family.moments(theta if strengths.ndim > 1 else theta[:1])
            spread = np.einsum("...i,...ij,...j->...", slope, covariance, slope)
            sums[label, 0] = np.vecdot(w, _dot(slope, mean) - offset)
            sums[label, 1] = np.vecdot(w**2, spread)
        for point in range(test_points):
            sums[label, 2 + point] = np.vecdot(w, _dot(slope, family.draw(theta, rng)) - offset)
    return sums


def gaussian_means(
    weights: Sequence[Weight], m: int, strengths: Array, n: int, replicates: int, rng: Generator
) -> Array:
    """The route for Gaussian means, which needs two draws for a block of any size.

    Whitened, the difference of the sample means is √(2/n) z with z ~ N(γ, I), and only |z|² and
    z·γ matter. The midpoint of the sample means is independent of z, so it is integrated out
    with the test point: it adds the 1/(2n).
    """
    shape = (replicates, strengths.shape[-1])
    gamma = np.sqrt(strengths)
    along = gamma + rng.standard_normal(shape)
    scores = along**2 + (rng.chisquare(m - 1, shape) if m > 1 else 0)
    w = np.stack([weigh(weight, scores) for weight in weights])
    mean = np.vecdot(w, gamma * along) / n
    variance = np.vecdot(w**2, scores) * 2 / n * (1 + 1 / (2 * n))
    point = mean + np.sqrt(variance) * rng.standard_normal(replicates)
    return np.array([[mean, variance, point], [-mean, variance, -point]])


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i->...", first, second)  # Faster than vecdot on a short last axis.
