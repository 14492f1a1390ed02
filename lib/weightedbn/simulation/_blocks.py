"""Fit blocks on fresh training data, and sum their weighted discriminants (3.1)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .._checks import Array
from ..families.base import Family, dot, effective_size, unrepeated

Weigh = Callable[[Array], Array]  # Scores (replicate, block) → weights (weight, replicate, block).


@dataclass(frozen=True)
class Design:
    """How blocks are drawn, fitted and tested."""

    family: Family  # The law of the data.
    model: Family  # The law that is fitted. It has the same statistic T.
    sizes: tuple[int, int]
    centre: str = "midpoint"
    plain: bool = False
    test_points: int = 0  # For each class. With none, the route is `gaussian_means`.


class Discriminant(NamedTuple):
    """The law of (3.1) in one class, given the training data. Groups of blocks add up."""

    mean: Array  # (weight, replicate)
    variance: Array  # (weight, replicate)
    draws: Array  # (test point, weight, replicate)


class FittedBlocks(NamedTuple):
    """Each block's true θ¹ and θ², its score hĴ, and its discriminant slope·T(x) - offset."""

    truth: list[Array]
    scores: Array
    slope: Array
    offset: Array


def fit_blocks(design: Design, strengths: Array, replicates: int, rng: Generator) -> FittedBlocks:
    """Draw a training sample of each class for each block, and fit the model to it."""
    family, model = design.family, design.model
    n1, n2 = design.sizes
    pair = family.parameters(strengths, n1 if n1 == n2 else design.sizes)
    truth = [np.broadcast_to(theta, (replicates, strengths.shape[-1], family.m)) for theta in pair]
    draw_average = Family.draw_average if design.plain else type(family).draw_average
    with np.errstate(all="ignore"):
        first, second = (
            model.fit_sample(draw_average(family, theta, n, rng), n)
            for theta, n in zip(truth, design.sizes, strict=True)
        )
        scores = effective_size(design.sizes) * model.divergence(first, second)
    if not np.isfinite(scores).all():
        raise ValueError(
            f"a sample of {min(design.sizes)} from the {type(family).__name__} family has no "
            "maximum-likelihood estimate (all counts 0, or all values equal); raise n"
        )
    eta1, offset1 = model.natural(first)
    eta2, offset2 = model.natural(second)
    return FittedBlocks(truth, scores.clip(0), slope=eta1 - eta2, offset=offset1 - offset2)


def any_family(
    design: Design, weigh: Weigh, strengths: Array, replicates: int, rng: Generator
) -> list[Discriminant]:
    """Each class's discriminant. If `plain`, each observation is drawn and nothing integrated."""
    blocks = fit_blocks(design, strengths, replicates, rng)
    w = weigh(blocks.scores)
    shift = _shift_from_midpoint(design, w, blocks.scores)

    def weighted_sum(linear_part: Array) -> Array:
        return np.vecdot(w, linear_part - blocks.offset) + shift

    def in_class(theta: Array) -> Discriminant:
        points = (design.family.draw(theta, rng) for _ in range(design.test_points))
        draws = np.stack([weighted_sum(dot(blocks.slope, point)) for point in points])
        if design.plain:
            return Discriminant(np.zeros(draws.shape[1:]), np.zeros(draws.shape[1:]), draws)
        mean, variance = design.family.linear_moments(unrepeated(theta), blocks.slope)
        return Discriminant(weighted_sum(mean), np.vecdot(w**2, variance), draws)

    return [in_class(theta) for theta in blocks.truth]


def gaussian_means(
    design: Design, weigh: Weigh, strengths: Array, replicates: int, rng: Generator
) -> list[Discriminant]:
    """The same for Gaussian means, with two draws for a block of any size.

    Whitened, the difference of the sample means is z/√h with z ~ N(γ, I), and only |z|² and z·γ
    matter. The grand mean is independent of z, so it is integrated out with the test point: it
    adds the 1/(n₁ + n₂) to the variance.
    """
    n1, n2 = design.sizes
    m = design.family.m
    shape = (replicates, strengths.shape[-1])
    gamma = np.sqrt(strengths)
    along = gamma + rng.standard_normal(shape)
    scores = along**2 + (rng.chisquare(m - 1, shape) if m > 1 else 0)
    w = weigh(scores)

    signal = np.vecdot(w, gamma * along)
    midpoint = _imbalance(design) * np.vecdot(w, scores)
    bias = _shift_from_midpoint(design, w, scores) - midpoint
    variance = np.vecdot(w**2, scores) / effective_size(design.sizes) * (1 + 1 / (n1 + n2))
    noise = np.sqrt(variance) * rng.standard_normal((1, 1, replicates))
    means = [bias + signal / n1, bias - signal / n2]
    return [Discriminant(mean, variance, mean + noise) for mean in means]


def _imbalance(design: Design) -> float:
    """b = (1/n₁ - 1/n₂)/2. The noisier estimate of the smaller class lowers a block's D by bu."""
    n1, n2 = design.sizes
    return (1 / n1 - 1 / n2) / 2


def _shift_from_midpoint(design: Design, w: Array, scores: Array) -> Array | float:
    """What centring at the shrunken means adds to (3.1): b Σ w (1 - w) u."""
    if design.centre == "midpoint":
        return 0.0
    return _imbalance(design) * np.vecdot(w * (1 - w), scores)
