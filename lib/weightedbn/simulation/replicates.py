"""Replicates of training and testing at finite n, in seeded batches of bounded size."""

import math
from collections.abc import Iterator, Mapping
from numbers import Integral

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .._checks import Array, Weight, class_probabilities, count, non_negative
from ._blocks import any_family, fitted_blocks, gaussian_means, true_parameters
from .families import Family, GaussianMean
from .results import Simulation

_BATCH_CELLS = 2**17  # Numbers in each array of a batch.
_MAX_SCORES = 1e8


def simulate(
    weights: Mapping[str, Weight],
    strengths: ArrayLike,
    *,
    family: Family,
    n: int,
    replicates: int,
    seed: int | Generator,
    class_prior: ArrayLike = (0.5, 0.5),
    plain: bool = False,
    test_points: int | None = None,
    n_jobs: int | None = None,
) -> Simulation:
    """The errors (3.7) and moments of the classifier (3.1), fitted on `n` samples per class.

    All `weights`, a mapping from names to functions, see the same draws. `strengths` holds γ²
    for each of κ blocks, or one such row for each replicate.

    By default sufficient statistics are drawn, and the moments are integrated over the test
    point. So are the errors for `GaussianMean`; other families count them on `test_points`
    points per class (default 4). With `plain=True` every observation is drawn and everything
    is counted. `n_jobs` is joblib's, and never changes the result.
    """
    if not isinstance(weights, Mapping) or not weights:
        raise TypeError('weights must map names to functions, such as {"unit": unit_weight}')
    n, replicates = count("n", n, 1e12, 2), count("replicates", replicates, 1e12, 2)
    strengths = _checked_design(strengths, family, replicates)
    first, second = class_probabilities(class_prior)
    points = 4 if test_points is None else count("test_points", test_points, 10_000)
    if type(family) is GaussianMean and not plain:
        if test_points is not None:
            raise ValueError("GaussianMean integrates the test point out; test_points needs plain")
        points = 0
    width = family.m if points else 1
    tasks = (
        delayed(_batch)(
            list(weights.values()), family, part, n, size, points, plain, second / first, rng
        )
        for part, size, rng in _batches(strengths, replicates, width, seed, least=points + 8)
    )
    batches = Parallel(n_jobs=n_jobs, return_as="generator")(tasks)
    return Simulation(list(weights), batches, (first, second))


def simulate_scores(
    strengths: ArrayLike, *, family: Family, n: int, replicates: int, seed: int | Generator
) -> Array:
    """The estimated scores nĴ/2 of section 2.2, with a row for each replicate."""
    n, replicates = count("n", n, 1e12, 2), count("replicates", replicates, _MAX_SCORES)
    strengths = _checked_design(strengths, family, replicates)
    count("replicates × blocks", replicates * strengths.shape[-1], _MAX_SCORES)
    rows = [
        [
            fitted_blocks(family, true_parameters(family, chunk, n, size), n, rng)[0]
            for chunk in _chunks(part, family.m)
        ]
        for part, size, rng in _batches(strengths, replicates, family.m, seed)
    ]
    return np.block(rows)


def _checked_design(strengths: ArrayLike, family: Family, replicates: int) -> Array:
    if not isinstance(family, Family):
        raise TypeError(f"family must be a Family such as GaussianMean(3), not {family!r}")
    strengths = non_negative("the strengths", strengths)
    if not strengths.size or strengths.shape[:-1] not in ((), (replicates,)) or not strengths.ndim:
        raise ValueError(
            f"strengths must have shape (κ,) or ({replicates}, κ), not {strengths.shape}"
        )
    return strengths


def _batches(
    strengths: Array, replicates: int, width: int, seed: int | Generator, least: int = 1
) -> Iterator[tuple[Array, int, Generator]]:
    """Strengths, a number of replicates and a generator. None depends on the number of workers."""
    if not isinstance(seed, Integral | Generator):
        raise TypeError(f"seed must be a whole number or a numpy Generator, not {seed!r}")
    rng = np.random.default_rng(seed)
    size = max(1, _BATCH_CELLS // max(strengths.shape[-1] * width, least))
    for start in range(0, replicates, size):
        part = strengths[start : start + size] if strengths.ndim > 1 else strengths
        yield (
            part,
            min(size, replicates - start),
            np.random.default_rng(rng.integers(2**63, size=2)),
        )


def _chunks(strengths: Array, width: int) -> list[Array]:
    """The blocks in groups, for when even one replicate exceeds a batch."""
    return np.array_split(strengths, math.ceil(strengths.shape[-1] * width / _BATCH_CELLS), axis=-1)


def _batch(
    weights: list[Weight],
    family: Family,
    strengths: Array,
    n: int,
    size: int,
    points: int,
    plain: bool,
    class_odds: float,
    rng: Generator,
) -> Array:
    """𝓔₁, 𝓔₂, the class-1 mean and mean square, and one draw, by weight and replicate."""
    sums = np.zeros(1)
    for chunk in _chunks(strengths, family.m if points else 1):
        if points:
            sums = sums + any_family(weights, family, chunk, n, size, points, plain, rng)
        else:
            sums = sums + gaussian_means(weights, family.m, chunk, n, size, rng)
    mean, variance, values = sums[:, 0], sums[:, 1], sums[:, 2:]
    cut = math.log(class_odds)
    if points:
        errors = (values[0] <= cut).mean(axis=0), (values[1] > cut).mean(axis=0)
    else:
        # With every weight 0 the discriminant is 0, and (2.1) sends a tie to class 2.
        tie = np.full(mean.shape, math.inf if cut >= 0 else -math.inf)
        margin = np.divide(cut - mean, np.sqrt(variance), out=tie, where=variance > 0)
        errors = ndtr(margin[0]), ndtr(-margin[1])
    if plain:
        moments = values[0].mean(axis=0), (values[0] ** 2).mean(axis=0)
    else:
        moments = mean[0], variance[0] + mean[0] ** 2
    return np.array([*errors, *moments, values[0, 0]])
