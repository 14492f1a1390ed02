"""Adaptive quadrature that hands back its rule, and sums of exponentials that cannot overflow."""

from collections.abc import Callable

import numpy as np
from scipy import special

from .._checks import Array

# Lobatto's rule has nodes at a panel's ends, so a jump cannot hide between two panels.
_ORDER = 16
_NODES = np.r_[-1, special.roots_jacobi(_ORDER - 2, 1, 1)[0], 1]
_WEIGHTS = 1 / (_ORDER * (_ORDER - 1) * special.eval_legendre(_ORDER - 1, _NODES) ** 2)
_NODES = (_NODES + 1) / 2
_WHOLE_AND_HALVES = np.r_[_NODES, _NODES / 2, (_NODES + 1) / 2]
_DISAGREEMENT = np.r_[_WEIGHTS, -_WEIGHTS / 2, -_WEIGHTS / 2]
_TOLERANCE = 1e-11  # for each panel, so that a hundred rough ones still leave nine digits
_MAX_HALVINGS = 48  # A few more would leave no floats between a panel's ends.
_MAX_PANELS = 50_000  # in one round, which bounds the memory

_NEGLIGIBLE = 45.0  # A term e^-45 times the largest is lost to rounding.
_LEAST_EXPONENT = -200.0  # avoids subnormal numbers, which are slow
_TERMS_AT_ONCE = 20_000  # Fewer than this are summed faster than they are pruned.


def rule(edges: Array) -> tuple[Array, Array]:
    """The nodes and weights of a composite rule on the panels between `edges`."""
    width = np.diff(edges)[:, None]
    return (edges[:-1, None] + width * _NODES).ravel(), (width * _WEIGHTS).ravel()


def panel_sums(terms: Array) -> Array:
    """For terms at the nodes of `rule`, their sum over each panel."""
    return terms.reshape(-1, _ORDER).sum(axis=1)


def refine(
    integrand: Callable[[Array], Array], edges: Array, noise: float = 0, scale: float | None = None
) -> tuple[Array, Array]:
    """Halve panels until each is integrated to 1e-11. Returns the edges and the integrals.

    `integrand` maps nodes, a row for each panel, to a stack of such arrays. The tolerance is
    relative to `scale`, which by default is the size of each integral. `noise` is the relative
    rounding error of the integrand, which no halving can remove.
    """
    low = edges[:-1]
    width = np.diff(edges)
    found = [edges]
    total = np.zeros(1)
    size: Array | float | None = scale
    for halvings in range(_MAX_HALVINGS + 1):
        values = integrand(low[:, None] + width[:, None] * _WHOLE_AND_HALVES) * width[:, None]
        panels = values[..., :_ORDER] @ _WEIGHTS
        if size is None:
            size = abs(panels).sum(axis=1, keepdims=True)
        allowed = _TOLERANCE * size + (_TOLERANCE + noise) * abs(panels)
        rough = (abs(values @ _DISAGREEMENT) > allowed).any(axis=0)
        rough &= halvings < _MAX_HALVINGS
        total = total + panels[:, ~rough].sum(axis=1)
        if not rough.any():
            break
        if rough.sum() > _MAX_PANELS:
            raise ValueError("the weight or the prior's density is too rough to integrate")
        half = width[rough] / 2
        middles = low[rough] + half
        found.append(middles)
        low = np.r_[low[rough], middles]
        width = np.r_[half, half]
    return np.unique(np.concatenate(found)), total


def log_sum(offset: Array, slope: Array, x: Array) -> tuple[Array, Array]:
    """ln Σⱼ exp(offsetⱼ + slopeⱼ x) at each x, and the mean slope under those terms.

    Slopes must ascend. The terms that matter then move right as x grows, so each half of the
    sorted x needs only one side of them.
    """
    order = np.argsort(x, axis=None)
    points = x.ravel()[order]
    logs, means = np.empty(x.size), np.empty(x.size)
    pending = [(0, x.size, 0, slope.size)] if x.size else []
    while pending:
        start, stop, first, last = pending.pop()
        offsets, slopes = offset[first:last], slope[first:last]
        if stop - start > 1 and (stop - start) * (last - first) > _TERMS_AT_ONCE:
            middle = (start + stop) // 2
            terms = offsets + slopes * points[middle]
            live = first + np.flatnonzero(terms >= terms.max() - _NEGLIGIBLE)
            pending += [(start, middle, first, live[-1] + 1), (middle, stop, live[0], last)]
            continue
        terms = offsets + slopes * points[start:stop, None]
        largest = terms.max(axis=1)
        terms = np.exp(np.maximum(terms - largest[:, None], _LEAST_EXPONENT))
        total = terms.sum(axis=1)
        logs[order[start:stop]] = largest + np.log(total)
        means[order[start:stop]] = terms @ slopes / total
    return logs.reshape(x.shape), means.reshape(x.shape)
