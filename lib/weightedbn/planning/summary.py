"""A pilot's rows, checked and reduced to t-statistics and to what could discredit them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._checks import Array
from .._tables import MAX_CELLS
from ..families import effective_size

LEAST_ROWS = 5  # in a class: one for each fold
_ROUNDING = 1e-12  # a spread below this share of a column's size is no variation
_SEPARATION_CHANCE = 0.01  # that any useless column of a table is said to separate the classes


class Correlation(NamedTuple):
    """How many times correlation multiplies the variance that noise adds to the discriminant."""

    inflation: float
    se: float


class Summary(NamedTuple):
    """What `Pilot` needs of a table."""

    X: Array  # complete, and without constant columns
    second: np.ndarray  # whether each row is of class 2
    classes: list
    samples: tuple[int, int]
    t: Array
    correlation: Correlation
    residuals: Array  # within the classes, each column of length 1
    separating: np.ndarray  # the columns of the given table that separate the classes alone


def summarise(X: ArrayLike, y: ArrayLike) -> Summary:
    """Pooled two-sample t-statistics, and the correlation that is left within the classes."""
    table = _checked_table(X)
    classes, second = two_classes(y, len(table))
    separating = _separating(table, second)
    rows = _varying_columns(table)
    samples = (int((~second).sum()), int(second.sum()))
    dof = len(rows) - 2

    means = np.array([rows[~second].mean(axis=0), rows[second].mean(axis=0)])
    residuals = rows - means[second.astype(int)]
    # The floor keeps t finite for a column that equals the label.
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->j", residuals, residuals)), _ROUNDING**0.5)
    t = np.sqrt(effective_size(samples) * dof) * (means[0] - means[1]) / lengths
    residuals /= lengths
    found = correlation(residuals, dof)
    return Summary(rows, second, classes, samples, t, found, residuals, separating)


def shuffled_statistics(summary: Summary, shuffles: int, rng: np.random.Generator) -> Array:
    """The t-statistics of the residuals under shuffled labels: what noise gives in this table."""
    labels = np.array([rng.permutation(summary.second) for _ in range(shuffles)])
    r = labels @ summary.residuals / np.sqrt(effective_size(summary.samples))
    return (r * np.sqrt((len(summary.second) - 2) / np.maximum(1 - r**2, _ROUNDING))).ravel()


def correlation(residuals: Array, dof: int) -> Correlation:
    """1 + (p - 1) × the mean squared correlation of p features, less what chance gives.

    `residuals` are within classes, with `dof` degrees of freedom, and each column has length 1.
    Between independent features r² has the mean 1/dof, and a variance below 2/dof².
    """
    rows, p = residuals.shape
    gram = residuals @ residuals.T if rows < p else residuals.T @ residuals
    excess = np.sum(gram**2) - p - p * (p - 1) / dof
    return Correlation(float(1 + excess / (p * (1 - 1 / dof))), 2 / (dof - 1))


def _separating(table: Array, second: np.ndarray) -> np.ndarray:
    """The columns in which the classes do not overlap, if chance would seldom give one."""
    one, two = table[~second], table[second]
    apart = np.fmax.reduce(one) < np.fmin.reduce(two)
    apart |= np.fmax.reduce(two) < np.fmin.reduce(one)
    n1, n2 = np.isfinite(one).sum(axis=0), np.isfinite(two).sum(axis=0)
    chance = 2 / special.comb(n1 + n2, n1)  # Two of the orders of a column's values separate them.
    return np.flatnonzero(apart & (chance * table.shape[1] < _SEPARATION_CHANCE))


def two_classes(y: ArrayLike, rows: int) -> tuple[list, np.ndarray]:
    """The two labels in sorted order, and whether each row has the second."""
    from .._estimators import read_classes  # scikit-learn loads only when there are data

    classes, codes = read_classes(y, rows)
    if len(classes) != 2:
        shown = ", ".join(f"{label!r:.30}" for label in classes[:5].tolist())
        raise ValueError(f"a pilot has two classes, but there are {len(classes)}: {shown}")
    for label, size in zip(classes.tolist(), np.bincount(codes), strict=True):
        if size < LEAST_ROWS:
            raise ValueError(
                f"class {label!r:.40} has {size} rows; cross-validation needs {LEAST_ROWS}"
            )
    return classes.tolist(), codes == 1


def _checked_table(X: ArrayLike) -> Array:
    if len(np.shape(X)) != 2 or not 0 < np.prod(np.shape(X)) <= MAX_CELLS:
        raise ValueError(
            f"X must have a row for each sample and 1 to {MAX_CELLS:,} cells, "
            f"but its shape is {np.shape(X)}"
        )
    from sklearn.utils import check_array

    return check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")


def _varying_columns(table: Array) -> Array:
    """The columns that vary, each centred and scaled to a range of 1, with 0 where missing."""
    low, high = np.fmin.reduce(table), np.fmax.reduce(table)
    varying = high - low > _ROUNDING * np.fmax(abs(low), abs(high))
    if not varying.any():
        raise ValueError("no feature varies between the samples")
    rows = np.compress(varying, table, axis=1)
    rows -= rows.mean(axis=0, where=~np.isnan(rows))
    rows /= (high - low)[varying]
    return np.nan_to_num(rows, copy=False)
