"""A continuous law of strengths, checked, and reduced to quadrature rules."""

import warnings
from typing import Any

import numpy as np
from scipy import stats

from .._checks import Array
from ._quadrature import log_sum, refine, rule

_FARTHEST = 1e18


class Density:
    """A SciPy law on [0, ∞) with a finite mean."""

    def __init__(self, law: Any) -> None:
        if isinstance(law, stats.rv_continuous) and not law.numargs:
            law = law()
        if isinstance(law, stats.rv_continuous) or not hasattr(law, "logpdf"):
            raise TypeError(
                "expected a continuous SciPy law with its parameters, such as "
                f"stats.gamma(2, scale=4), not {type(law).__name__}"
            )
        self.law = law
        with warnings.catch_warnings(action="ignore"):
            if not hasattr(law, "support") or np.shape(ends := law.support()) != (2,):
                raise ValueError("the law must be of one variable, with scalar parameters")
            self.low, self.high = map(float, ends)
            if not self.low < self.high:
                raise ValueError("the law's parameters are outside their allowed range")
            if self.low < 0:
                raise ValueError(f"the law has mass below 0: its support starts at {self.low:g}")
            self.mean = float(law.mean())
            self._landmarks = self.quantile(np.array([1e-4, 0.05, 0.5, 0.99]))
        self.bulk = float(self._landmarks[-1])
        if not 0 < self.mean < np.inf:
            raise ValueError("the law has an infinite mean; the limits need a finite one")
        far = np.geomspace(min(self.bulk, _FARTHEST), _FARTHEST, 200)
        self._floor = -np.inf
        log_mass = self._log_density(far) + np.log(far)
        if not (np.isfinite(log_mass) & (log_mass < -750)).any():
            self._floor = -690.0  # SciPy took the log of a density here, which turns to noise.
        beyond = np.flatnonzero(log_mass < -70)
        self.reach = min(self.high, float(far[beyond[0]] if beyond.size else _FARTHEST))
        self._mean_beyond_reach = 0.0
        if not beyond.size:
            # A power tail. SciPy's own mean can be finite when it should not be.
            index = (log_mass[-2] - log_mass[-1]) / np.log(far[-1] / far[-2])
            if not index > 1 + 1e-6:
                raise ValueError("the law has an infinite mean; the limits need a finite one")
            self._mean_beyond_reach = _FARTHEST * np.exp(log_mass[-1]) / (index - 1)

    def quantile(self, q: Array) -> Array:
        """The inverse distribution function."""
        return self.law.ppf(q) if hasattr(self.law, "ppf") else self.law.icdf(q)

    def sample(self, size: int, rng: np.random.Generator) -> Array:
        """Independent draws."""
        if hasattr(self.law, "rvs"):
            return self.law.rvs(size=size, random_state=rng)
        return self.law.sample(size, rng=rng)

    def body(self, top: float, k: Array) -> tuple[Array, Array]:
        """Strengths up to `top` and log masses that give ∫ Poisson(k; γ²/2) dH for each k.

        The accuracy is relative, however small the integral: w₀ far out depends on such ratios.
        """
        edges, ends, end_mass = self._first_edges(min(top, self.high))
        for _ in range(20):
            strengths, width = rule(edges)
            log_mass = np.r_[end_mass[0], self._log_density(strengths) + np.log(width), end_mass[1]]
            strengths = np.r_[ends[0], strengths, ends[1]]
            finer = self._finer_edges(edges, strengths, log_mass, k)
            if finer.size == edges.size:
                break
            edges = finer
        if abs(np.exp(log_mass).sum() + self.tail(top)[1].sum() - 1) > 1e-6:
            raise ValueError("the prior's density does not integrate to 1")
        return strengths, log_mass

    def tail(self, top: float) -> tuple[Array, Array]:
        """Strengths above `top` and their masses, the last carrying what remains of the mean."""
        if self.reach <= top:
            return np.empty(0), np.empty(0)
        edges = np.linspace(np.log(top), np.log(self.reach), 30)
        edges, _ = refine(
            lambda y: np.exp(self._log_density(np.exp(y)) + 2 * y)[None], edges, scale=self.mean
        )
        y, width = rule(edges)
        mass = np.exp(self._log_density(np.exp(y)) + y) * width
        return np.r_[np.exp(y), self.reach], np.r_[mass, self._mean_beyond_reach / self.reach]

    def _log_density(self, strengths: Array) -> Array:
        with warnings.catch_warnings(action="ignore"):
            values = self.law.logpdf(strengths)
        # Far in a tail, SciPy's formulas can overflow where the density is in fact nil.
        return np.where((self._floor < values) & (values < np.inf), values, -np.inf)

    def _first_edges(self, top: float) -> tuple[Array, Array, Array]:
        """Panels, with the slivers cut from both ends, where the density may be infinite."""
        span = min(top - self.low, self.bulk - self.low, 1.0)
        start = self.low + max(1e-14 * span, 1e-11 * self.low)
        stop = top * (1 - 1e-11) if top == self.high else top
        graded = self.low + (start - self.low) * 4.0 ** np.arange(26)
        even = np.arange(2.0, np.sqrt(top), 2.0) ** 2  # The Poisson kernel is this wide in γ.
        edges = np.unique(np.clip(np.r_[graded, even, self._landmarks, stop], start, stop))
        with warnings.catch_warnings(action="ignore"):
            above = self.law.sf if hasattr(self.law, "sf") else self.law.ccdf
            end_mass = np.log([self.law.cdf(start), max(above(stop), 0) if stop < top else 0])
        return edges, np.array([start, stop]), end_mass

    def _finer_edges(self, edges: Array, strengths: Array, log_mass: Array, k: Array) -> Array:
        log_total, centre = log_sum(log_mass - strengths / 2, np.log(strengths / 2), k)

        def shares(x: Array) -> Array:
            # Try each panel on the two k whose integrals lean on its ends most.
            log_rate = np.log(x / 2)
            probe = np.searchsorted(centre, log_rate[:, [0, -1]].T).clip(max=k.size - 1)[..., None]
            share = self._log_density(x) - x / 2 + k[probe] * log_rate - log_total[probe]
            return np.exp(share.clip(-200, 200))

        # Rounding in k ln(γ²/2), and in γ² beside a singular end, limits what can be asked.
        return refine(shares, edges, noise=1e-10 + 2e-14 * k[-1], scale=1.0)[0]
