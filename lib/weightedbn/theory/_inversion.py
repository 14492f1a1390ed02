"""The distribution function of a sum D of κ independent blocks, from one block's transform

    M(s) = E exp(-s D₁) = idle + Σ mass · (1 - s shift)^(2K) exp(s bias + s² spread).

M(s)^κ is inverted on a line Re s = c ≠ 0, which damps the very strong blocks of a heavy tail.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import erfc, log1p

from .._checks import Array
from ._quadrature import refine

Complex = NDArray[np.complex128]

UNSEEN = 32.0  # Probabilities under e^-32 are dropped.
_DECAYED = -27.0  # ln of the integrand where the integral may stop: 2e-12
_MAX_FREQUENCY = 1e140  # Its square is still a float.
_MAX_EXPONENT = 700.0  # Its exponential is still a float.
_NEARLY_MINUS_ONE = math.nextafter(-1, 0)

_FIRST_DAMPING = 0.1  # over the scale of D: safely short of the saddle point
_DAMPING_STEP = 1.5  # The saddle is flat, so coarse steps find it well enough.
_MAX_DAMPING_STEPS = 400  # They span 70 decades.
_MAX_MAGNIFICATION = 6.0  # of c·x, since exp(c x) magnifies rounding errors
# Near c·shift = 1 the factor (1 - s shift)^(2K) is far larger off the real axis than on it, and
# the sum over K cancels beyond repair. That takes a tiny n, and more than a few K.
_MAX_TILT = 0.25
_FEW_COUNTS = 4

# The taper is an erfc that falls from 1 to 0, to 12 digits, between 20% and 100% of its length.
_TAPER_MIDDLE = 0.6
_TAPER_WIDTH = 0.08
# It passes a normal law with a standard deviation of |x| / sharpness if its length is this many
# times sharpness / |x|. With the least sharpness, it blurs nothing from 0 as far as x.
_TAPER_LENGTH = 26
_LEAST_SHARPNESS = 6

_PANEL = 1.5  # in asinh(t / c)
_INTEGRAL_SCALE = 10.0  # Panels are integrated to 1e-11 of this, which leaves 1e-9 in all.
_PAIRS_AT_ONCE = 500  # small enough for the processor's cache


class Terms(NamedTuple):
    """The terms of M: the first three arrays run over scores, and the others over pairs (u, K)."""

    shift: Array
    bias: Array
    spread: Array
    row: NDArray[np.intp]
    k: Array
    log_mass: Array


class BlockSum:
    """The law of D. With probability `idle`, a block adds exactly 0.

    D is a mixture of normal laws, whose means lie within `sharpness` standard deviations of 0.
    """

    def __init__(self, terms: Terms, idle: float, kappa: int, sharpness: float) -> None:
        self._terms = terms
        self._mass = np.exp(terms.log_mass)
        self._log_idle = math.log(idle) if idle else -math.inf
        self._kappa = kappa
        self._sharpness = max(sharpness, _LEAST_SHARPNESS)
        self._means = 2 * terms.k * terms.shift[terms.row] - terms.bias[terms.row]
        self.at_zero = idle**kappa  # the chance that every weight vanishes

    def below(self, x: float) -> float:
        """P(D < x, D ≠ 0)."""
        if self.at_zero == 1:
            return 0.0
        c = self._damping(x, side=1)
        if x > 0 or self._means.min() < 0:  # The other side may then damp more.
            c = max(c, self._damping(x, side=-1), key=abs)
        tail = 0.0 if self._chernoff(c, x) < -UNSEEN else self._invert(c, x)
        return tail if c > 0 else 1 - self.at_zero + tail

    def _invert(self, c: float, x: float) -> float:
        """(1/π) ∫ Re[(M(s)^κ - P(D = 0)) exp(s x) / s] dt over t > 0, with s = c + it.

        That is P(D < x, D ≠ 0) if c > 0, and -P(D > x, D ≠ 0) if c < 0.
        """
        # Away from 0 the law is smooth, so a slowly decaying transform can be tapered off.
        taper = _TAPER_LENGTH * self._sharpness / abs(x) if x else math.inf
        stop = self._decayed_by(c, x)
        tapered = taper < stop

        def integrand(y: Array) -> Array:
            t = abs(c) * np.sinh(y)
            values = self._inverse_integrand(c + 1j * t, x) * abs(c) * np.cosh(y)
            if tapered:
                values *= erfc((t / taper - _TAPER_MIDDLE) / _TAPER_WIDTH) / 2
            return values[None]

        last = math.asinh(min(stop, taper) / abs(c))
        edges = np.linspace(0, last, math.ceil(last / _PANEL) + 1)
        _, (integral,) = refine(integrand, edges, scale=_INTEGRAL_SCALE)
        if not math.isfinite(integral):
            raise ValueError("the weight spans too many orders of magnitude for the exact risk")
        return float(integral / math.pi)

    def _inverse_integrand(self, s: Complex, x: float) -> Array:
        """Re[(M(s)^κ - P(D = 0)) exp(s x) / s], for a row of s in each panel."""
        log_m = log1p(np.array([self._less_one(panel) for panel in s]))
        # Part by part, since M can be 0 and a complex product would make NaN of its logarithm.
        values = np.exp(self._kappa * log_m.real + 1j * self._kappa * log_m.imag + s * x)
        if self.at_zero:
            values -= np.exp(math.log(self.at_zero) + s * x)
        return (values / s).real

    def _less_one(self, s: Complex) -> Complex:
        """M(s) - 1 along a short stretch of the line, accurate when it is as small as 1/κ."""
        shift, bias, spread, row, k, log_mass = self._terms
        base = 2 * log1p(-np.outer(shift, s))
        gaussian = np.outer(bias, s) + np.outer(spread, s**2)
        largest = k * base.real.max(axis=1)[row] + gaussian.real.max(axis=1)[row]
        live = log_mass + largest > -UNSEEN - math.log(self._kappa)
        total = np.full(s.shape, -self._mass[~live].sum(), complex)
        pairs = np.flatnonzero(live)
        for part in np.split(pairs, range(_PAIRS_AT_ONCE, pairs.size, _PAIRS_AT_ONCE)):
            exponent = k[part, None] * base[row[part]] + gaussian[row[part]]
            total += _weighted_expm1(self._mass[part], exponent)
        return total

    def _log_terms(self, c: float) -> Array:
        """The logarithms of the terms of M(c), for a real c."""
        shift, bias, spread, row, k, log_mass = self._terms
        # ln (1 - c shift)², which a heavy tail's K multiplies even where it is far below 1e-16
        base = np.log1p(np.maximum(c * shift * (c * shift - 2), _NEARLY_MINUS_ONE))
        return log_mass + k * base[row] + (c * bias + c**2 * spread)[row]

    def _log_power(self, log_terms: Array) -> float:
        """κ ln M, from the logarithms of its terms."""
        largest = max(log_terms.max(), self._log_idle)
        total = np.exp(log_terms - largest).sum() + math.exp(self._log_idle - largest)
        return self._kappa * float(largest + math.log(total))

    def _chernoff(self, c: float, x: float) -> float:
        """ln of Chernoff's bound on P(D ≤ x) if c > 0, and on P(D ≥ x) if c < 0."""
        return self._log_power(self._log_terms(c)) + c * x

    def _damping(self, x: float, side: int) -> float:
        """A c of the sign of `side` near the saddle point, where the integrand is least."""
        variances = 2 * self._terms.spread[self._terms.row]
        deviation = math.sqrt(max(self._kappa * self._mass @ variances, variances.max()))
        adverse = np.maximum(-side * self._means, 0)  # Means on this side make M(c) grow.
        drift = max(self._kappa * self._mass @ adverse, adverse.max())
        c = side * _FIRST_DAMPING / (deviation + drift + abs(x))
        steepest = abs(self._terms.shift[self._terms.row[self._terms.k > _FEW_COUNTS]]).max(
            initial=0
        )
        height = math.inf
        for _ in range(_MAX_DAMPING_STEPS):
            if c * x > _MAX_MAGNIFICATION or _DAMPING_STEP * abs(c) * steepest > _MAX_TILT:
                break
            bound = self._chernoff(_DAMPING_STEP * c, x)
            if bound - math.log(abs(c)) >= height:
                break
            height = bound - math.log(abs(c))
            c *= _DAMPING_STEP
            if bound < -UNSEEN:
                break
        return c

    def _decayed_by(self, c: float, x: float) -> float:
        """A t past which the integrand is negligible, by the Gaussian factor of each term."""
        log_terms = self._log_terms(c)
        spread = self._terms.spread[self._terms.row]
        t = abs(c)
        while t < _MAX_FREQUENCY:
            bound = self._log_power(log_terms - t**2 * spread)
            excess = math.exp(min(bound, _MAX_EXPONENT)) - self.at_zero
            if excess <= 0 or math.log(excess) + c * x < _DECAYED:
                break
            t *= 2
        return t


def _weighted_expm1(mass: Array, exponent: Complex) -> Complex:
    """mass @ expm1(exponent) by the half-angle formulas, several times faster than NumPy's."""
    less_one = np.expm1(exponent.real.copy())
    tangent = np.tan(exponent.imag / 2)
    imaginary = 2 * (1 + less_one) * tangent / (1 + tangent**2)
    return mass @ (less_one - imaginary * tangent) + 1j * (mass @ imaginary)
