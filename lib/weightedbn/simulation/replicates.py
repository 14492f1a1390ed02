"""Replicates of training and testing at finite n, in seeded batches of bounded size."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from numbers import Integral
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .._checks import (
    MAX_COUNT,
    Array,
    Weight,
    centring,
    class_probabilities,
    class_sizes,
    count,
    non_negative,
    require_pointwise,
    weigh,
)
from ..families import DiscreteNetwork, Family, GaussianMean, GaussianNetwork
from ..families.base import Sizes
from ..families.consistency import require_family
from ._blocks import Design, Discriminant, any_family, fit_blocks, gaussian_means
from .results import Outcomes, Simulation

_BATCH_CELLS = 2**17  # Numbers in each array of a batch: a megabyte, which stays in the cache.
_CELLS_PER_REPLICATE = 8  # Its outcomes take room too, however few the blocks.
_MAX_SCORES = 1e8  # 800 MB, since `simulate_scores` returns them all.
_TEST_POINTS = 4  # By default: they then cost about as much as the fit.
_MAX_TEST_POINTS = 10_000  # Past this, the training sets limit the precision.


class _Batch(NamedTuple):
    groups: list[Array]  # The strengths. They are split if even one replicate exceeds a batch.
    replicates: int
    rng: Generator
    is_first: bool


def simulate(
    weights: Mapping[str, Weight],
    strengths: ArrayLike,
    *,
    family: Family,
    n: Sizes,
    replicates: int,
    seed: int | Generator,
    class_prior: ArrayLike = (0.5, 0.5),
    centre: str = "midpoint",
    fitted_edges: Iterable[tuple[str, str]] | None = None,
    plain: bool = False,
    test_points: int | None = None,
    n_jobs: int | None = None,
) -> Simulation:
    """The errors (3.7) and the moments of the classifier (3.1), fitted on fresh training sets.

    Parameters
    ----------
    weights : mapping
        From names to functions of the score. All see the same draws.
    strengths : array_like of shape (κ,) or (replicates, κ)
        γ² for each block. With h = n₁n₂/(n₁ + n₂), which is n/2 for equal classes, a block's
        distance J is about γ²/h.
    family : Family
        The law of a block.
    n : int or (int, int)
        Training samples in each class, at least 2.
    replicates : int
        The number of training sets, at least 2.
    seed : int or numpy.random.Generator
    class_prior : (float, float), default (0.5, 0.5)
        π₁ and π₂. They set the threshold ln(π₂/π₁), and average the errors into the risk.
    centre : {"midpoint", "shrunken"}, default "midpoint"
        "midpoint" is the paper's rule. "shrunken" adds w (1 - w) u (1/n₁ - 1/n₂)/2 for each
        block. For Gaussian means, that centres it between the means shrunk by w.
    fitted_edges : list of (parent, child), optional
        For a network, the edges that the classifier fits in place of the true ones. An empty
        list gives naive Bayes.
    plain : bool, default False
        Draw every observation, and count everything. Otherwise sufficient statistics are drawn,
        and the moments are integrated over the test point, as are the errors of `GaussianMean`.
    test_points : int, default 4
        Points of each class on which errors are counted, in each replicate.
    n_jobs : int, optional
        As in joblib. It never changes the result.

    Returns
    -------
    Simulation

    Examples
    --------
    >>> weights = {"unit": lambda u: 1, "threshold": lambda u: u > 4}
    >>> strengths = [12] * 10 + [0] * 90
    >>> run = simulate(weights, strengths, family=GaussianMean(), n=100, replicates=2000, seed=1)
    >>> {name: round(risk.value, 2) for name, risk in run.risk.items()}
    {'unit': 0.28, 'threshold': 0.25}
    """
    if not isinstance(weights, Mapping) or not weights:
        raise TypeError('weights must map names to functions, such as {"unit": unit_weight}')
    replicates = count("replicates", replicates, MAX_COUNT, least=2)
    strengths = _checked_strengths(strengths, replicates)
    pi1, pi2 = class_probabilities(class_prior)
    design = replace(
        _checked_design(family, n, fitted_edges),
        centre=centring(centre),
        plain=plain,
        test_points=_checked_test_points(test_points, family, plain),
    )
    width = _statistic_size(family) if design.test_points else 1
    outputs = design.test_points + _CELLS_PER_REPLICATE
    threshold = math.log(pi2 / pi1)
    tasks = (
        delayed(_run)(design, list(weights.values()), batch, threshold)
        for batch in _batches(strengths, replicates, seed, width, outputs)
    )
    outcomes = Parallel(n_jobs=n_jobs, return_as="generator")(tasks)
    return Simulation(list(weights), outcomes, (pi1, pi2))


def simulate_scores(
    strengths: ArrayLike,
    *,
    family: Family,
    n: Sizes,
    replicates: int,
    seed: int | Generator,
    fitted_edges: Iterable[tuple[str, str]] | None = None,
) -> Array:
    """The estimated scores nĴ/2 of section 2.2; for unequal classes, Ĵ n₁n₂/(n₁ + n₂).

    Parameters
    ----------
    strengths, family, n, replicates, seed, fitted_edges
        As in `simulate`. One replicate is allowed, and 10⁸ scores in all.

    Returns
    -------
    ndarray of shape (replicates, κ)

    Examples
    --------
    >>> u = simulate_scores([0, 5], family=GaussianMean(3), n=50, replicates=10_000, seed=1)
    >>> u.mean(axis=0).round()
    array([3., 8.])
    """
    replicates = count("replicates", replicates, _MAX_SCORES)
    strengths = _checked_strengths(strengths, replicates)
    count("replicates × blocks", replicates * strengths.shape[-1], _MAX_SCORES)
    design = _checked_design(family, n, fitted_edges)
    scores = [
        [fit_blocks(design, group, batch.replicates, batch.rng).scores for group in batch.groups]
        for batch in _batches(strengths, replicates, seed, _statistic_size(family))
    ]
    return np.block(scores)


def _checked_strengths(strengths: ArrayLike, replicates: int) -> Array:
    strengths = non_negative("the strengths", strengths)
    if not strengths.size or strengths.shape[:-1] not in ((), (replicates,)) or not strengths.ndim:
        raise ValueError(
            f"strengths must have shape (κ,) or ({replicates}, κ), not {strengths.shape}"
        )
    return strengths


def _checked_design(
    family: Family, n: Sizes, fitted_edges: Iterable[tuple[str, str]] | None
) -> Design:
    sizes = class_sizes(n, least=2)
    require_family(family, min(sizes))
    if fitted_edges is None:
        return Design(family, model=family, sizes=sizes)
    if not isinstance(family, DiscreteNetwork | GaussianNetwork):
        raise ValueError(f"fitted_edges needs a family that is a network, not {family!r}")
    return Design(family, model=family.with_edges(fitted_edges), sizes=sizes)


def _checked_test_points(test_points: int | None, family: Family, plain: bool) -> int:
    if type(family) is GaussianMean and not plain:
        if test_points is not None:
            raise ValueError("GaussianMean integrates the test point out; test_points needs plain")
        return 0
    if test_points is None:
        return _TEST_POINTS
    return count("test_points", test_points, _MAX_TEST_POINTS)


def _statistic_size(family: Family) -> int:
    eta, _ = family.natural(family.centre[None, None])
    return eta.shape[-1]


def _batches(
    strengths: Array, replicates: int, seed: int | Generator, width: int, outputs: int = 0
) -> Iterator[_Batch]:
    """The same batches for any number of workers. A block takes `width` numbers."""
    if not isinstance(seed, Integral | Generator):
        raise TypeError(f"seed must be a whole number or a numpy Generator, not {seed!r}")
    rng = np.random.default_rng(seed)
    cells = strengths.shape[-1] * width
    size = max(1, _BATCH_CELLS // max(cells, outputs))
    for start in range(0, replicates, size):
        rows = strengths[start : start + size] if strengths.ndim > 1 else strengths
        yield _Batch(
            groups=np.array_split(rows, math.ceil(cells / _BATCH_CELLS), axis=-1),
            replicates=min(size, replicates - start),
            rng=np.random.default_rng(rng.integers(2**63, size=2)),
            is_first=start == 0,
        )


def _run(design: Design, weights: list[Weight], batch: _Batch, threshold: float) -> Outcomes:
    """Train and test one batch."""

    def weigh_all(scores: Array) -> Array:
        values = np.stack([weigh(weight, scores) for weight in weights])
        if batch.is_first:
            for weight in weights:
                require_pointwise(weight, scores)
        return values

    route = any_family if design.test_points else gaussian_means
    parts = [route(design, weigh_all, group, batch.replicates, batch.rng) for group in batch.groups]
    first, second = map(_total, zip(*parts, strict=True))

    # Rule (2.1): class 1 above the threshold, and class 2 otherwise.
    if design.test_points:
        error1 = (first.draws <= threshold).mean(axis=0)
        error2 = (second.draws > threshold).mean(axis=0)
    else:
        error1 = ndtr(_margin(first, threshold))
        error2 = ndtr(-_margin(second, threshold))
    if design.plain:
        mean = first.draws.mean(axis=0)
        mean_square = (first.draws**2).mean(axis=0)
    else:
        mean = first.mean
        mean_square = first.variance + first.mean**2
    return Outcomes(error1, error2, mean, mean_square, draw=first.draws[0])


def _total(groups: Iterable[Discriminant]) -> Discriminant:
    return Discriminant._make(map(sum, zip(*groups, strict=True)))


def _margin(normal: Discriminant, threshold: float) -> Array:
    """How many standard deviations the threshold lies above a normal discriminant's mean."""
    # With every weight 0 the discriminant is 0, and (2.1) sends a tie to class 2.
    tie = np.full(normal.mean.shape, math.inf if threshold >= 0 else -math.inf)
    spread = np.sqrt(normal.variance)
    return np.divide(threshold - normal.mean, spread, out=tie, where=spread > 0)
