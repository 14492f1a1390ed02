"""Partitions of the features into blocks (section 2.1)."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, Literal

import numpy as np
from scipy import special
from sklearn.utils import gen_batches

from .base import require_finite

Blocks = Literal["correlated"] | Iterable[Iterable[Any]] | Mapping[Any, Iterable[Any]] | None

_MAX_CORRELATED = 50_000  # features; the search takes time in proportion to n p²
_MAX_BLOCK = 2_000


def partition(
    X: np.ndarray, codes: np.ndarray, block_size: int, blocks: Blocks, names: list[str] | range
) -> np.ndarray:
    """The number of each column's block. Correlations are taken within the classes `codes`."""
    if isinstance(block_size, bool) or not isinstance(block_size, Integral) or block_size < 1:
        raise ValueError(f"block_size must be a positive integer, not {block_size!r}")
    largest = min(len(X) - codes.max() - 1, _MAX_BLOCK)
    if blocks is not None and not isinstance(blocks, str):
        if block_size != 1:
            raise ValueError("give either a list of blocks or block_size, not both")
        return _listed(blocks, names, largest)
    _require_estimable(f"block 0 (block_size={block_size})", min(block_size, len(names)), largest)
    if blocks is None:
        return np.arange(len(names)) // block_size
    if blocks != "correlated":
        raise ValueError(f"blocks must be None, 'correlated' or lists of columns, not {blocks!r}")
    if block_size == 1:
        raise ValueError("blocks='correlated' needs a block_size above 1, the largest to form")
    if len(names) > _MAX_CORRELATED:
        raise ValueError(
            f"blocks='correlated' takes at most {_MAX_CORRELATED:,} features, not {len(names):,}"
        )
    require_finite(X, names)
    return _merged(X, codes, min(block_size, len(names)))


def _require_estimable(block: str, size: int, largest: int) -> None:
    if size > largest:
        raise ValueError(
            f"{block} has {size} features, too many to estimate its covariance: the limit here is "
            f"{largest} (the degrees of freedom, and at most {_MAX_BLOCK:,})"
        )


def _listed(blocks: Iterable[Any], names: list[str] | range, largest: int) -> np.ndarray:
    """The user's blocks in their order, then each unlisted column on its own."""
    if not isinstance(blocks, Iterable) or iter(blocks) is blocks:
        raise ValueError(f"blocks must be a list or dict of lists of columns, not {blocks!r}")
    named = list(blocks.items() if isinstance(blocks, Mapping) else enumerate(blocks))
    positions = {name: j for j, name in enumerate(names) if isinstance(name, str)}
    labels = np.full(len(names), -1)
    for number, (block, members) in enumerate(named):
        columns = list(members) if isinstance(members, Iterable) else []
        if isinstance(members, str) or not columns:
            raise ValueError(f"block {block!r} must be a non-empty list, not {members!r}")
        _require_estimable(f"block {block!r}", len(columns), largest)
        for column in columns:
            j: Any = positions.get(column) if isinstance(column, str) else column
            if type(j) is bool or not isinstance(j, int | np.integer) or not 0 <= j < len(names):
                raise ValueError(f"block {block!r} lists {column!r}, which is not a column of X")
            if labels[j] >= 0:
                raise ValueError(
                    f"blocks must not overlap: column {names[j]!r} is in block "
                    f"{named[labels[j]][0]!r} and again in block {block!r}"
                )
            labels[j] = number
    labels[labels < 0] = len(named) + np.arange((labels < 0).sum())
    return labels


def _merged(X: np.ndarray, codes: np.ndarray, block_size: int) -> np.ndarray:
    """Join correlated pairs, strongest first, whenever the joint block fits in `block_size`."""
    labels = np.arange(X.shape[1])
    members = [[j] for j in labels]
    for i, j in _correlated_pairs(X, codes, min(2 * block_size, X.shape[1])):
        keep, drop = sorted((labels[i], labels[j]))
        if keep != drop and len(members[keep]) + len(members[drop]) <= block_size:
            labels[members[drop]] = keep
            members[keep] += members[drop]
    return np.unique(labels, return_inverse=True)[1]


def _correlated_pairs(X: np.ndarray, codes: np.ndarray, neighbours: int) -> list[list[int]]:
    """Each column with those of its nearest neighbours that chance cannot explain, best first."""
    (n, p), residuals = X.shape, X.astype(float)
    for code in range(codes.max() + 1):
        shifted = residuals[codes == code] - residuals[np.argmax(codes == code)]
        residuals[codes == code] = shifted - shifted.mean(0)
    for order in (np.inf, 2):  # the first keeps the squares in the second from overflowing
        residuals /= np.maximum(np.linalg.norm(residuals, order, axis=0), 1e-300)
    # Under independence r² is Beta(1/2, (ν − 1)/2); Bonferroni's 5% over all pairs.
    chance = special.betainccinv(0.5, (n - codes.max() - 2) / 2, 0.1 / p**2) if p > 1 else 1
    found = []
    for part in gen_batches(p, max(min(2**21 // p, p // 8), 1)):
        r2 = np.square(residuals[:, part].T @ residuals)
        np.fill_diagonal(r2[:, part], 0)
        rows = np.flatnonzero(r2.max(1) > chance)
        nearest = np.argpartition(r2[rows], -neighbours)[:, -neighbours:]
        strength = r2[rows[:, None], nearest]
        row, rank = np.nonzero(strength > chance)
        found.append([rows[row] + part.start, nearest[row, rank], strength[row, rank]])
    i, j, strength = map(np.concatenate, zip(*found, strict=True))
    # Rounded, so that a change of units cannot reorder tied pairs.
    return np.c_[i, j][np.lexsort((j, i, -strength.round(6)))].tolist()
