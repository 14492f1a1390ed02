"""Fitting and comparing the classes of many blocks at once, from their averages of T(x)."""

import warnings

import numpy as np

from ..families import Family
from .sufficient import Statistics

_EDGE = 1e8  # in J: a fit this far from the pooled one has collapsed, but for rounding
_SHUFFLES = 10
_CHECKED_VALUES = 2_000  # of T, over all the blocks checked: they fix the mean score to about 2%
_FEWEST_ROWS = 5  # in each half
_SLACK = 0.25  # of the mean score; small counts alone can raise it by a fifth
_SIGMAS = 5


def off_the_edge(family: Family, averages: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The classes' averages, moved a little towards the pooled one where no estimate exists.

    That happens if a class's counts are all 0, or its values all equal.
    """
    total = int(sizes.sum())
    pooled = np.average(averages, axis=0, weights=sizes)
    fits = np.stack(list(map(family.fit_sample, averages, sizes.tolist())))
    distance = family.divergence(fits, family.fit_sample(pooled, total))
    inside = abs(distance)[..., None] < _EDGE
    return np.where(inside, averages, averages + (pooled - averages) / total)


def likelihood_ratio(family: Family, averages: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Twice the log-likelihood ratio of two classes against one, with Bartlett's correction."""
    total = int(sizes.sum())

    def log_likelihood(average: np.ndarray) -> np.ndarray:
        eta, offset = family.natural(family.fit_sample(average, total))
        return np.vecdot(eta, average) - offset

    pooled = np.average(averages, axis=0, weights=sizes)
    gain = sizes @ (log_likelihood(averages) - log_likelihood(pooled))
    by_chance = sum(map(family.optimism, sizes.tolist())) - family.optimism(total)
    return 2 * gain * family.m / by_chance


def warn_of_misfit(statistics: Statistics, rows: np.ndarray, in_class: np.ndarray) -> None:
    """Warn if random halves of one class differ by more than the family allows."""
    family = statistics.family
    half = in_class.sum() // 2
    if half < max(_FEWEST_ROWS, family.n_columns + 1):
        return
    rng = np.random.default_rng(0)  # Its own, so that the warning repeats. It changes no result.
    sides = np.zeros((_SHUFFLES, len(rows)))
    sides[:, in_class] = [1 + (rng.permutation(in_class.sum()) < half) for _ in sides]
    every = len(statistics.columns) * statistics.length // _CHECKED_VALUES + 1
    averages = statistics.averages(rows, np.r_[sides == 1, sides == 2], every)
    averages = averages.reshape(2, -1, statistics.length)
    sizes = np.array([half, in_class.sum() - half])
    scores = likelihood_ratio(family, off_the_edge(family, averages, sizes), sizes)
    scores = scores[np.isfinite(scores) & np.tile(statistics.varies[::every], _SHUFFLES)]
    dof = family.m * scores.size
    if scores.sum() > (1 + _SLACK) * dof + _SIGMAS * np.sqrt(2 * dof):
        warnings.warn(
            f"the data do not fit {family!r:.200}: random halves of one class score "
            f"{scores.mean() / family.m:.1f} times what they should, so useless blocks will look "
            "useful. Heavy tails or ties do this. Transform the columns, choose another family, or "
            "use WeightedBlockClassifierCV",
            stacklevel=4,
        )
