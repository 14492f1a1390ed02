"""The score as a mixture of central χ² laws: u ~ χ²(m + 2K), with K ~ ∫ Poisson(γ²/2) dH.

Every prior enters through the law of K, in logarithms, so no Bessel function is needed. With g
the noncentral χ² density, the paper's two integrals over H are

    ∫ g(u; m, γ²) dH = f(u),        ∫ γ² g(u; m + 2, γ²) dH = 2 E[K | u] f(u).
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammaln, log_expit

from .._checks import Array, Weight, weigh
from ._density import FARTHEST
from ._measure import Measure
from ._quadrature import log_sum, refine

# Above this strength a block's score is taken to be γ² + m: its spread is under 0.4% of that.
_TAIL_START = 2.0**18
HEAVY_TAIL_START = 2.0**14  # Under a heavy tail this is three times as fast, and costs 1e-6.
_ROOT_MARGIN = 10  # √u has a standard deviation of at most 1, so this leaves out e^-50.
_LEAST_ROOT = 1e-12  # The mass below is no larger, even for m = 1.
_PANEL = 2.0  # in √u, over the prior's bulk
_WIDENING = 1.3 ** np.arange(60)  # and past it, where the density of √u is smooth
_NOISE_PER_SCORE = 1e-14  # The log density is a difference of terms as large as u ln u.
_DIVERGENT_SHARE = 1e-8  # So much of V(w) at an end of the range means that it has not converged.
_LEVEL = 1.01  # A weight that varies by less over a decade has reached its limit.

_WHOLE_COUNTS = 32  # K takes about this many whole values before its lattice thins out,
THINNING = 0.06  # to a spacing of 2√(THINNING · k), which is √k / 2.
_COUNT_MARGIN = 6  # √K has a standard deviation of at most 1/2, so this leaves out e^-72.


class AtScores(NamedTuple):
    """Two functions of the score, in logarithms."""

    log_density: Array  # of √u
    log_count: Array  # E[K | u]


class ScoreLaw:
    """The joint law of K and u over the blocks no stronger than `top`, for u up to `top_score`."""

    def __init__(
        self, prior: Measure, m: int, top: float, top_score: float, thinning: float = THINNING
    ) -> None:
        self.m = m
        # K centres on γ√u / 2 given u, and on γ²/2 before.
        centre = np.sqrt(top * max(top, top_score)) / 2
        self.k, spacing = _lattice((np.sqrt(centre) + _COUNT_MARGIN) ** 2, thinning)
        strengths, log_mass = prior.body(top, self.k)
        rate = strengths / 2
        log_p = log_sum(log_mass - rate, np.log(rate), self.k)[0] - gammaln(self.k + 1)
        # The density of (K, √u) is √2 (u/2)^((m - 1)/2) e^(-u/2) exp(offset + K ln(u/2)).
        self._offset = log_p + np.log(spacing) - gammaln(m / 2 + self.k)

    def at(self, u: Array) -> AtScores:
        """The log density of √u, and ln E[K | u]."""
        # K = 0 is kept apart, so that E[K | u] stays accurate when it is tiny.
        log_rest, mean = log_sum(self._offset[1:], self.k[1:], np.log(u / 2))
        return AtScores(
            log_density=np.logaddexp(self._offset[0], log_rest) + self._log_factor(u),
            log_count=np.log(mean) + log_expit(log_rest - self._offset[0]),
        )

    def densities(self, u: Array) -> tuple[Array, Array]:
        """∫ g(u; m, γ²) dH and ∫ γ² g(u; m + 2, γ²) dH, each times du / d√u."""
        log_density, log_count = self.at(u)
        return np.exp(log_density), 2 * np.exp(log_count + log_density)

    def log_joint(self, u: Array) -> Array:
        """The log density of (√u, K), with a row for each u."""
        return self._offset + self.k * np.log(u / 2)[:, None] + self._log_factor(u)[:, None]

    def _log_factor(self, u: Array) -> Array:
        return (np.log(2) + (self.m - 1) * np.log(u / 2) - u) / 2


_recent_law = lru_cache(maxsize=4)(ScoreLaw)  # Many weights are often tried under one prior.


@dataclass(frozen=True)
class ScoreRule:
    """A quadrature rule for the law of u, refined where a given weight needs it."""

    law: ScoreLaw
    edges: Array  # of panels in √u
    tail_strengths: Array
    tail_mass: Array
    tail_signal: float  # the tail's part of `signal`
    signal: float  # ∬ γ² w(u) g(u; m + 2, γ²) du dH, the integral in (3.5)
    noise: float  # ∬ u w(u)² g(u; m, γ²) du dH, the integral in (3.6)


def largest_score(strength: float, m: int) -> float:
    """A score that blocks up to `strength` all but never exceed."""
    return float(np.sqrt(strength + m) + _ROOT_MARGIN) ** 2


def score_rule(weight: Weight, prior: Measure, m: int, thinning: float = THINNING) -> ScoreRule:
    """The rule for `weight` under `prior`, with the integrals in (3.5) and (3.6)."""
    heavy = prior.mean == np.inf
    tail_start = HEAVY_TAIL_START if heavy else _TAIL_START
    top = min(prior.reach, max(tail_start, 4 * prior.smooth_from))
    top_score = largest_score(top, m)
    law = _recent_law(prior, m, top, top_score, thinning)

    def integrands(root: Array) -> Array:
        u = root**2
        w = weigh(weight, u)
        g_m, gamma2_g_m_plus_2 = law.densities(u)
        signal = w * gamma2_g_m_plus_2  # (3.5)
        noise = u * w**2 * g_m  # (3.6)
        return np.stack([signal, noise, g_m])  # The rule must also suit the law of u itself.

    with np.errstate(over="ignore", invalid="ignore"):
        edges = _first_edges(prior, m, top_score)
        edges, (signal, noise, _) = refine(integrands, edges, noise=_NOISE_PER_SCORE * top_score)
        _, noise_at_zero, _ = _LEAST_ROOT * integrands(edges[:1]).ravel()
    if not np.isfinite(noise) or noise_at_zero > _DIVERGENT_SHARE * noise:
        raise ValueError("V(w) is infinite: the weight is too large, or grows too fast near u = 0")

    strengths, mass = prior.tail(top)
    tail_signal: float | Array = 0.0
    if strengths.size:
        # A heavy tail makes both integrals infinite. Capped, they still rank thresholds.
        counted = strengths.clip(max=top) if heavy else strengths
        w = weigh(weight, (strengths + m).clip(max=FARTHEST))
        tail_noise = mass * (counted + m) * w**2
        tail_signal = (mass * counted) @ w
        noise += tail_noise.sum()
        if not heavy and prior.high > min(prior.reach, FARTHEST):
            _require_convergence(strengths, w, tail_noise, noise)
    signal = float(signal + tail_signal) if top else 0.0
    return ScoreRule(law, edges, strengths, mass, float(tail_signal), signal, float(noise))


def _first_edges(prior: Measure, m: int, top_score: float) -> Array:
    """Panels in √u: even as far as the prior is rough, then widening."""
    even = np.arange(0, np.sqrt(largest_score(prior.smooth_from, m)), _PANEL)
    edges = np.r_[even, even[-1] * _WIDENING]
    return np.unique(edges.clip(_LEAST_ROOT, np.sqrt(top_score)))


def _require_convergence(strengths: Array, w: Array, terms: Array, noise: float) -> None:
    """Refuse a weight that still changes in the last decade of a tail that still counts."""
    far = strengths > min(strengths.max(), FARTHEST) / 10
    counts = terms[far].sum() > _DIVERGENT_SHARE * noise
    if counts and abs(w[far]).max() > _LEVEL * abs(w[far]).min():
        raise ValueError(
            "V(w) is infinite, or out of reach: the weight grows too fast for the prior's tail"
        )


def _lattice(last: float, thinning: float) -> tuple[Array, Array]:
    """Values of K from 0 to `last`, and the stretch of whole numbers that each stands for.

    They start as 0, 1, 2, … and thin out smoothly. Every sum over K is of a bump at least
    √(k/2) wide, for which this trapezoid rule is exact to rounding.
    """
    t = np.arange(_WHOLE_COUNTS + np.sqrt(last / thinning))
    past = (t - _WHOLE_COUNTS) / 2
    bend = 2 * np.logaddexp(0, past)  # a smooth max(0, t - _WHOLE_COUNTS)
    k = np.r_[0, (t + thinning * bend**2)[1:]]
    spacing = 1 + 2 * thinning * bend * expit(past)  # dk / dt
    size = np.searchsorted(k, last) + 1
    return k[:size], spacing[:size]
