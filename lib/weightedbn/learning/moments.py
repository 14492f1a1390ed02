"""Class means and block covariances, from one pass over the data."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from .base import require_finite

_CACHE = 2**16  # values handled at a time
NEGLIGIBLE = 1e-9  # a share of the variance


class Moments(NamedTuple):
    """The summary of b blocks of m columns each, in K classes."""

    blocks: np.ndarray  # (b,) their numbers
    columns: np.ndarray  # (b, m)
    mean: np.ndarray  # (b, m) over all rows
    shifts: np.ndarray  # (b, K, m) class means less `mean`
    whitener: np.ndarray  # (b, m, m) takes the total scatter to I, and redundant directions to 0
    rank: np.ndarray  # (b,)


def block_moments(
    X: np.ndarray, codes: np.ndarray, labels: np.ndarray, names: list[str] | range
) -> Iterator[Moments]:
    """One summary for each size among the blocks that `labels` numbers."""
    counts, sizes = np.bincount(codes), np.bincount(labels)
    by_block, starts = np.argsort(labels, kind="stable"), np.cumsum(sizes) - sizes
    for m in np.flatnonzero(np.bincount(sizes)):
        blocks = np.flatnonzero(sizes == m)
        columns = by_block[starts[blocks, None] + np.arange(m)]
        with np.errstate(invalid="ignore", over="ignore"):
            sums, scatter = _sums(X, codes, columns)
            means, mean = sums / counts[:, None, None], sums.sum(0) / len(X)
            scatter -= len(X) * mean[:, :, None] * mean[:, None, :]
        squares = np.einsum("bii->bi", scatter)
        usable = np.isfinite(squares) & ((squares > 1e-280) | (means == 0).all(0))
        if not usable.all():
            j = columns[~usable].min()
            require_finite(X[:, [j]], names[j : j + 1])
            raise ValueError(f"column {names[j]!r} is too large or too small to square; rescale it")
        # Rank is judged on correlations, so that it cannot depend on units.
        scale = np.where(squares > 0, squares, np.inf)[:, :, None] ** -0.5
        values, vectors = eigh(scale * scatter * scale.mT)
        kept = values > NEGLIGIBLE
        whitener = scale * vectors / np.sqrt(np.where(kept, values, np.inf))[:, None, :]
        shifts = (means - mean).swapaxes(0, 1)
        yield Moments(blocks, columns, mean + X[0][columns], shifts, whitener, kept.sum(1))


def eigh(stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`numpy.linalg.eigh`, without a call to LAPACK for each 1 × 1 matrix."""
    if stack.shape[1] == 1:
        return stack[:, 0], np.ones_like(stack)
    values, vectors = np.linalg.eigh(stack)
    return values, vectors


def _sums(X: np.ndarray, codes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Class sums (K, b, m) and sums of products (b, m, m), both measured from the first row.

    That origin removes any offset before squaring, and makes a constant column exactly 0.
    """
    (b, m), n, count = columns.shape, len(X), codes.max() + 1
    sums, products = np.zeros((count, b, m)), np.zeros((b, m, m))
    consecutive = (np.diff(columns.ravel()) == 1).all()
    # Long rows are quickest one at a time, in the order in which they lie in memory.
    by_row = m == 1 and consecutive and X.flags.c_contiguous and b > 2_000
    for part in gen_batches(b, _CACHE // (4 if by_row else n * m) + 1):
        wanted = columns[part].ravel()
        strip = X[:, wanted[0] : wanted[-1] + 1] if consecutive else X[:, wanted]
        origin = strip[0].astype(float)
        if by_row:
            totals, squares, x = sums[:, part, 0], products[part, 0, 0], np.empty_like(origin)
            for row, code in zip(strip, codes, strict=True):
                totals[code] += np.subtract(row, origin, out=x)
                squares += np.square(x, out=x)
        else:
            stack = (strip - origin).T.reshape(-1, m, n)
            products[part] = stack @ stack.mT
            sums[:, part] = np.tensordot(np.eye(count)[codes], stack, (0, 2))
    return sums, products
