"""From the columns of a table to a family's sufficient statistic T(x), block by block."""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from sklearn.utils import gen_batches

from ..families import Family, GaussianMean, GaussianNetwork, Normal
from .moments import CACHE, summarise

_RIDGE = 1e-10  # of a column's variance: enough to regress on a constant or a repeated column


class Statistics:
    """Reads T(x) for the blocks `columns`, of shape (blocks, columns of a block), from tables.

    Gaussian columns are first standardised on the training `rows`, where the family allows it. That
    changes no likelihood ratio, but far from 0 a square would lose its digits.
    """

    def __init__(
        self, family: Family, columns: np.ndarray, rows: np.ndarray, names: Sequence[Hashable]
    ) -> None:
        self.family = family
        self.columns = columns
        self.length = family.natural(family.centre[None, None])[0].shape[-1]
        self._names = names
        summary = summarise(rows, np.zeros(len(rows), int), np.arange(len(names)), names)
        spread = summary.spread[columns]
        self.varies = spread.any(axis=1)
        self._origin = np.zeros(columns.shape)
        self._unit = np.ones(columns.shape)
        self._ridge = np.zeros(self.length)
        if isinstance(family, GaussianMean | Normal | GaussianNetwork):
            self._origin = summary.mean[columns]
        if isinstance(family, Normal | GaussianNetwork):
            self._unit = np.where(spread > 0, spread, np.inf)
            axes = np.eye(family.n_columns)
            self._ridge = _RIDGE * family.statistic(np.r_[axes, -axes]).mean(axis=0)

    def averages(self, rows: np.ndarray, groups: np.ndarray, every: int = 1) -> np.ndarray:
        """The average T of each group in one block of `every`: (groups, blocks, d).

        `groups` has shape (groups, rows), and says which rows belong to each.
        """
        shares = groups / groups.sum(axis=1, keepdims=True)
        parts = (np.tensordot(shares[:, some], T, axes=1) for some, T in self.of(rows, every))
        return sum(parts) + self._ridge

    def of(self, X: np.ndarray, every: int = 1) -> Iterator[tuple[slice, np.ndarray]]:
        """A few rows of X at a time, and their T, of shape (rows, blocks, d)."""
        columns, origin, unit = self.columns[::every], self._origin[::every], self._unit[::every]
        for some in gen_batches(len(X), CACHE // (len(columns) * self.length) + 1):
            values = X[some][:, columns]
            with np.errstate(all="ignore"):
                x = (values - origin) / unit
                T = self.family.statistic(x).reshape(*x.shape[:2], self.length)
                if not np.isfinite(T).all():
                    raise self._fault(values, x, columns)
            yield some, T

    def _fault(self, values: np.ndarray, x: np.ndarray, columns: np.ndarray) -> ValueError:
        """The error for the first of `values` that has no statistic."""
        if np.isnan(values).any():
            name = self._names[columns[np.isnan(values).any(axis=0)][0]]
            return ValueError(f"column {name!r} has a missing value (NaN); drop or fill the gaps")
        bad = np.logical_not(self.family.admits(x))
        row, block, _ = np.argwhere(bad)[0]
        found = ", ".join(
            f"column {self._names[columns[block, j]]!r} holds {values[row, block, j]:g}"
            for j in np.flatnonzero(bad[row, block])
        )
        return ValueError(f"{found}, which is outside the family {self.family!r:.200}")
