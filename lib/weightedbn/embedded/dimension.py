"""The generic rank of ∂φ/∂θ, in exact arithmetic.

The Jacobian is rational in θ, so its rank at a generic point of a large finite field is its generic
rank, except with a chance of about rank / PRIME. No singular value has to be called small.
"""

import math
from collections import Counter
from collections.abc import Mapping

import numpy as np

from .basis import Basis, Name, Subset, difference_matrix, subsets_of

PRIME = 2**31 - 1  # The product of two residues fits in 64 bits.
MAX_FAMILY_CELLS = 2_000
MAX_SHARED = 4_000


def generic_rank(
    basis: Basis, families: Mapping[Name, Subset], target: Name, n_classes: int
) -> int:
    """The dimension d of the model whose families are given, in topological order."""
    # A family reaches all its terms if it is the target's, if K <= r_c, or if the terms of its
    # normaliser are reached already. Only the other families need a Jacobian.
    reached: set[Subset] = set()
    curved = {}
    for v, family in families.items():
        others = tuple(u for u in family if u != v)
        if v == target or n_classes <= basis.states[v] or others in reached:
            reached.update(subsets_of(family))
        else:
            curved[v] = family
    known = {term for subset in reached for term in basis.columns[subset]}
    rank = (n_classes - 1) * len(known)

    terms = {c: basis.cells(family) for c, family in curved.items()}
    owners = Counter(t for cells in terms.values() for t in cells.ravel().tolist())
    shared = [t for t, count in owners.items() if count > 1 and t not in known]
    for c, cells in terms.items():
        if cells.size * n_classes > MAX_FAMILY_CELLS:
            raise ValueError(
                f"the dimension needs the Jacobian of the table of {c!r}, which has "
                f"{cells.size * n_classes:,} cells; the limit is {MAX_FAMILY_CELLS:,}"
            )
    if len(shared) * (n_classes - 1) > MAX_SHARED:
        raise ValueError(
            f"the dimension needs a Jacobian in {len(shared) * (n_classes - 1):,} coefficients "
            f"that several children share; the limit is {MAX_SHARED:,}"
        )

    # Each child first eliminates the terms that are its alone, which keeps the joint problem small.
    point = np.random.default_rng(0)  # A fixed generic point: the answer does not depend on it.
    place = {t: i for i, t in enumerate(shared)}
    joint = [np.zeros((0, len(shared) * (n_classes - 1)), np.int64)]
    for c, cells in terms.items():
        flat = cells.ravel().tolist()
        own = [i for i, t in enumerate(flat) if t not in known and t not in place]
        common = [i for i, t in enumerate(flat) if t in place]
        jacobian = _jacobian(cells.shape, curved[c].index(c), n_classes, point)
        rows = _echelon(jacobian[:, own + common].reshape(len(jacobian), -1))
        rows = rows.reshape(len(rows), len(own) + len(common), n_classes - 1)
        left = rows[~rows[:, : len(own)].any(axis=(1, 2)), len(own) :]
        rank += len(rows) - len(left)
        wide = np.zeros((len(left), len(shared), n_classes - 1), np.int64)
        wide[:, [place[flat[i]] for i in common]] = left
        joint.append(wide.reshape(len(left), joint[0].shape[1]))
    return rank + len(_echelon(np.concatenate(joint)))


def _jacobian(
    shape: tuple[int, ...], axis: int, n_classes: int, point: np.random.Generator
) -> np.ndarray:
    """∂φ/∂θ for one child up to the scale of each row, with axes (parameter, cell, class).

    Moving mass from state 0 to state x changes ln θ in the direction e_x − (θ_x / θ_0) e_0.
    """
    effect = difference_matrix(shape).T.astype(np.int64).reshape(*shape, math.prod(shape))
    effect = np.moveaxis(effect, axis, 0)
    contrasts = np.vstack([np.eye(n_classes - 1, dtype=int), -np.ones(n_classes - 1, int)])
    blocks = []
    for contrast in contrasts:
        odds = point.integers(1, PRIME, (*effect[1:].shape[:-1], 1))
        change = (effect[1:] - odds * effect[0]).reshape(-1, effect.shape[-1])
        blocks.append(change[:, :, None] * contrast % PRIME)
    return np.concatenate(blocks)


def _echelon(matrix: np.ndarray) -> np.ndarray:
    """Independent rows with the same span modulo PRIME, no two starting in the same column."""
    unused = np.ones(len(matrix), bool)
    for j in range(matrix.shape[1]):
        rows = np.flatnonzero(unused & (matrix[:, j] != 0))
        if len(rows):
            pivot, rest = rows[0], rows[1:, None]
            unused[pivot] = False
            support = np.flatnonzero(matrix[pivot])
            factor = matrix[rest, j] * pow(int(matrix[pivot, j]), -1, PRIME) % PRIME
            update = matrix[rest, support] - factor * matrix[pivot, support]
            matrix[rest, support] = update % PRIME
    return matrix[~unused]
