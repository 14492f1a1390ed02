"""A pilot's rows, checked and reduced to t-statistics."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array
from .._tables import MAX_CELLS
from .study import effective_size
from .validation import Correlation, correlation


LEAST_ROWS = 5  # in a class: one for each fold
_ROUNDING = 1e-12  # a spread below this share of a column's size is no variation


class Summary(NamedTuple):
    """What `Pilot` needs of a table."""

    X: Array  # complete, and without constant columns
    second: np.ndarray  # whether each row is of class 2
    classes: list
    samples: tuple[int, int]
    t: Array
    correlation: Correlation


def summarise(X: ArrayLike, y: ArrayLike) -> Summary:
    """Pooled two-sample t-statistics, and the correlation that is left within the classes."""
    rows = _varying_columns(X)
    classes, second = two_classes(y, len(rows))
    samples = (int((~second).sum()), int(second.sum()))
    dof = len(rows) - 2

    means = np.array([rows[~second].mean(axis=0), rows[second].mean(axis=0)])
    residuals = rows - means[second.astype(int)]
    # The floor keeps t finite for a column that equals the label.
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->j", residuals, residuals)), _ROUNDING**0.5)
    t = np.sqrt(effective_size(samples) * dof) * (means[0] - means[1]) / lengths
    residuals /= lengths
    return Summary(rows, second, classes, samples, t, correlation(residuals, dof))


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


def _varying_columns(X: ArrayLike) -> Array:
    """The columns that vary, each centred and scaled to a range of 1, with 0 where missing."""
    if len(np.shape(X)) != 2 or not 0 < np.prod(np.shape(X)) <= MAX_CELLS:
        raise ValueError(
            f"X must have a row for each sample and 1 to {MAX_CELLS:,} cells, "
            f"but its shape is {np.shape(X)}"
        )
    from sklearn.utils import check_array

    table = check_array(X, dtype=np.float64, ensure_all_finite="allow-nan", input_name="X")
    low, high = np.fmin.reduce(table), np.fmax.reduce(table)
    varying = high - low > _ROUNDING * np.fmax(abs(low), abs(high))
    if not varying.any():
        raise ValueError("no feature varies between the samples")
    rows = np.compress(varying, table, axis=1)
    rows -= rows.mean(axis=0, where=~np.isnan(rows))
    rows /= (high - low)[varying]
    return np.nan_to_num(rows, copy=False)
