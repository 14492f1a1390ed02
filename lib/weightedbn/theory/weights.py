"""Weight functions: any vectorised function of each score u alone is one."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline

from .._checks import (
    MAX_BLOCK_SIZE,
    Array,
    Weight,
    count,
    non_negative,
    positive,
    require_pointwise,
)
from ._mixture import HEAVY_TAIL_START, ScoreLaw, largest_score
from .prior import Prior, require_prior

# w₀ is prepared for scores up to a power of 4, so that few ranges are ever needed.
_LEAST_RANGE = 4.0**4
_EXACT_UP_TO = 4.0**11  # or 16 times the prior's bulk; past that, w₀ is extrapolated
_STRENGTH_MARGIN = 12  # A block stronger than √u by this much in γ has likelihood e^-72.
_LEAST_SCORE = 1e-30  # stands for 0, where w₀ is continuous
_TENDS_TO_ONE = 0.9  # A w₀ above this, so far out, belongs to a heavy tail.

_RTOL = 1e-10
_MAX_RTOL = 0.01
_MANY_SCORES = 20_000  # From here on, a table of that accuracy costs less than the sums over K.
_FIRST_KNOTS = 65
_MAX_KNOTS = 100_000  # Only rounding noise could call for more.
_NOISE_PER_STRENGTH = 1e-14  # Rounding in ln w₀ grows with the prior's strengths,
_NOISE_PER_SCORE = 1e-15  # and with u.


def unit_weight(u: ArrayLike) -> Array:
    """w = 1: the unweighted classifier (2.5).

    Parameters
    ----------
    u : array_like
        Scores, of any shape. The result has the same shape.

    Examples
    --------
    >>> unit_weight([0.5, 20]).tolist()
    [1.0, 1.0]
    """
    return np.ones(np.shape(u))[()]


def optimal_weight(prior: Prior, m: int, *, rtol: float = _RTOL) -> Weight:
    """w₀ of (3.9), at exactly that scale: ∫ γ² g(u; m + 2, γ²) dH / (u ∫ g(u; m, γ²) dH).

    Parameters
    ----------
    prior : Prior
        H, the law of the block strengths.
    m : int
        The number of parameters in a block, at most 100,000.
    rtol : float, default 1e-10
        Many scores at once are read off a table with this relative error. A larger value, up to
        0.01, makes the table cheaper.

    Returns
    -------
    callable
        A function of scores u ≥ 0, of any shape. It can be pickled.

    Examples
    --------
    >>> w0 = optimal_weight(Prior.discrete([0, 12], [0.9, 0.1]), m=1)
    >>> w0([1, 5, 12]).round(3).tolist()
    [0.015, 0.374, 0.957]
    """
    require_prior(prior)
    if not _RTOL <= positive("rtol", rtol) <= _MAX_RTOL:
        raise ValueError(f"rtol must be from {_RTOL:g} to {_MAX_RTOL:g}, not {rtol:g}")
    return _OptimalWeight(prior, count("m", m, MAX_BLOCK_SIZE), rtol)


@dataclass(frozen=True)
class HardThreshold:
    """The weight that keeps blocks whose score reaches `threshold`, and drops the rest."""

    threshold: float

    def __call__(self, u: ArrayLike) -> Array:
        return (np.asarray(u) >= self.threshold).astype(float)


def require_weight(weight: Weight, prior: Prior, m: int) -> None:
    """Refuse a weight that is not a function of each score alone. Ours need no trial."""
    if weight is not unit_weight and not isinstance(weight, _OptimalWeight | HardThreshold):
        require_pointwise(weight, [0, largest_score(prior.measure.smooth_from, m)])


class _OptimalWeight:
    """w₀(u) = 2 E[K | u] / u, prepared for a range of u when that range is first asked for."""

    def __init__(self, prior: Prior, m: int, rtol: float) -> None:
        self._prior = prior
        self._m = m
        self._rtol = rtol
        self._laws: dict[float, ScoreLaw] = {}
        self._tables: dict[float, CubicSpline] = {}

    def __call__(self, u: ArrayLike) -> Array:
        u = non_negative("the scores u", u)
        if self._prior.measure.reach == 0 or not u.size:
            return np.zeros(u.shape)[()]
        top = self._range_for(u.max())
        within = np.minimum(u, top)
        # A cubic's error falls as the fourth power of the number of pieces.
        if u.size < _MANY_SCORES * (_RTOL / self._rtol) ** 0.25:
            w = np.exp(self._log_weight(within, top))
        else:
            w = np.exp(self._table(top)(np.sqrt(within)))
        if u.max() > top:
            w = np.where(u > top, self._extrapolated(u.clip(top), top), w)
        return w[()]

    def __repr__(self) -> str:
        return f"optimal_weight({self._prior!r}, m={self._m})"

    def _range_for(self, largest: float) -> float:
        """It depends on the scores alone, so earlier calls never change a result."""
        wanted = max(largest, _LEAST_RANGE)
        least = HEAVY_TAIL_START if self._prior.mean == math.inf else _EXACT_UP_TO
        exact_up_to = max(least, 16 * self._prior.measure.smooth_from)
        return min(4.0 ** math.ceil(math.log2(wanted) / 2), exact_up_to)

    def _log_weight(self, u: Array, top: float) -> Array:
        if top not in self._laws:
            prior = self._prior.measure
            strongest = (np.sqrt(max(top, prior.smooth_from)) + _STRENGTH_MARGIN) ** 2
            self._laws[top] = ScoreLaw(prior, self._m, min(strongest, prior.high), top)
        u = np.maximum(u, _LEAST_SCORE)
        return np.log(2 / u) + self._laws[top].at(u).log_count  # (3.9)

    def _extrapolated(self, u: Array, top: float) -> Array:
        """Far beyond the prior's bulk, w₀ approaches 0 or 1 as a power of u."""
        halfway, last = np.exp(self._log_weight(np.array([top / 2, top]), top))
        goal = float(last > _TENDS_TO_ONE)
        per_doubling = min(abs((last - goal) / (halfway - goal)), 1) if halfway != goal else 0
        return goal + (last - goal) * per_doubling ** np.log2(u / top)

    def _table(self, top: float) -> CubicSpline:
        """ln w₀ against √u, with knots added until the spline is within `rtol`."""
        if top in self._tables:
            return self._tables[top]
        noise = _NOISE_PER_STRENGTH * self._prior.measure.smooth_from + _NOISE_PER_SCORE * top
        x = np.linspace(0, np.sqrt(top), _FIRST_KNOTS)
        y = self._log_weight(x**2, top)
        while x.size < _MAX_KNOTS:
            # Every other point is a knot, and those between them test the spline.
            error = CubicSpline(x[::2], y[::2])(x[1::2]) - y[1::2]
            rough = np.flatnonzero(abs(error) > self._rtol + noise)
            if not rough.size:
                break
            before = np.r_[2 * rough, 2 * rough + 1]
            middles = (x[before] + x[before + 1]) / 2
            x = np.insert(x, before + 1, middles)
            y = np.insert(y, before + 1, self._log_weight(middles**2, top))
        return self._tables.setdefault(top, CubicSpline(x, y))
