"""The laws of effect sizes that a set of t-statistics leaves plausible, and the worst of them.

A feature with effect d has a noncentral t-statistic, of noncentrality δ = d√h. With |t| in bins
and δ on a grid, the log-likelihood ℓ of the grid's probabilities p is concave, so the plausible
set {p : 2(ℓ̂ - ℓ(p)) ≤ c} is convex. So is the separation that w₀ achieves at any planned size,
and the least favourable p is therefore the solution of a convex problem.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from .._checks import Array

# The grids are even up to about `_KNEE`, and geometric past it. A t-statistic's spread is about 1.
_KNEE = 4.0
_BIN_WIDTH = 0.1
_ATOM_SPACING = 0.15
_SD_NODES = 120  # for the law of the estimated standard deviation
_NORMAL_DOF = 1e6  # from here on, t is z to six digits
_Z_STEP = 0.25  # the trapezoid rule on a normal density is exact to rounding at this step
_Z_REACH = 7.0

_LIKELIHOOD_GAP = 1e-3  # how far below its maximum ℓ may stop
_SEPARATION_GAP = 1e-4  # relative
# An atom that holds fewer features than this, on average, is a trace of the barrier.
_TRACE_IN_ESTIMATE = 0.05
_TRACE_IN_BOUND = 1e-3
_NEWTON_STEPS = 200
_CENTRED = 1e-4  # the squared Newton decrement at which a barrier problem counts as solved


class Local(NamedTuple):
    """A function's value, gradient and Hessian at one point."""

    value: float
    gradient: Array
    hessian: Array


class EffectLikelihood:
    """ℓ(p), for t-statistics with `dof` degrees of freedom and effects up to `largest` in δ.

    Attributes
    ----------
    noncentralities : (atoms,) array
        The grid of δ, which starts at 0.
    evidence : float
        2(ℓ̂ - ℓ), for the law under which no feature has an effect.
    misfit : float
        Kolmogorov's distance between the law of |t| and the likeliest that effects can give.
    """

    def __init__(self, t: Array, dof: float, largest: float) -> None:
        sizes = np.minimum(abs(t), largest)
        self.noncentralities = _grid(sizes.max(), _ATOM_SPACING)
        edges = _grid(sizes.max(), _BIN_WIDTH)
        # Only capped statistics get an open bin, which would overstate any other outlier.
        if sizes.max() == largest:
            edges[-1] = np.inf
        counts = np.histogram(sizes, edges)[0]
        self._counts = counts[counts > 0]
        chances = _bin_chances(edges, self.noncentralities, dof)
        self._chances = chances[counts > 0]
        self._best = self._maximise()
        self._peak = self._log_likelihood(self._best).value
        self.evidence = 2 * (self._peak - self._counts @ np.log(self._chances[:, 0]))
        self.misfit = abs(np.cumsum(counts / t.size - chances @ self._best)).max()

    def likeliest(self) -> Array:
        """The nonparametric maximum-likelihood estimate of p."""
        return self._tidied(self._best, _TRACE_IN_ESTIMATE)

    def least_favourable(self, growth: float, critical: float) -> Array:
        """The p in the plausible set that separates least with `growth` times the samples.

        `critical` is c, and must be below `evidence`.
        """
        separation = _separation(self.noncentralities * np.sqrt(growth))
        least = self._peak - critical / 2
        atoms = self.noncentralities.size

        def barrier(p: Array, sharpness: float) -> Local | None:
            fit = self._log_likelihood(p)
            slack = fit.value - least
            if slack <= 0:
                return None
            # The constraint weighs as much as all the atoms' barriers, or the path would hug it.
            push = fit.gradient / slack
            goal = separation(p)
            return Local(
                sharpness * goal.value - atoms * np.log(slack),
                sharpness * goal.gradient - atoms * push,
                sharpness * goal.hessian + atoms * (np.outer(push, push) - fit.hessian / slack),
            )

        p = self._best
        # On the barrier's path, the separation is within 2 atoms / sharpness of its minimum.
        for gap in np.geomspace(1, _SEPARATION_GAP, 5):
            p = _centre(barrier, p, sharpness=2 * atoms / (gap * separation(p).value))
        return self._tidied(p, _TRACE_IN_BOUND)

    def _log_likelihood(self, p: Array) -> Local:
        """ℓ(p) - κΣp. The constant changes no comparison, and keeps the gradient small."""
        fitted = self._chances @ p
        shares = self._chances / fitted[:, None]
        total = self._counts.sum()
        return Local(
            self._counts @ np.log(fitted) - total * (p.sum() - 1),
            self._counts @ shares - total,
            -(shares.T * self._counts) @ shares,
        )

    def _maximise(self) -> Array:
        def loss(p: Array, sharpness: float) -> Local:
            fit = self._log_likelihood(p)
            return Local(
                -sharpness * fit.value, -sharpness * fit.gradient, -sharpness * fit.hessian
            )

        atoms = self.noncentralities.size
        p = np.full(atoms, 1 / atoms)
        for gap in np.geomspace(self._counts.sum(), _LIKELIHOOD_GAP, 8):
            p = _centre(loss, p, sharpness=atoms / gap)
        return p

    def _tidied(self, p: Array, least_features: float) -> Array:
        """`p` without the barrier's traces: each goes to the nearest atom that holds more."""
        kept = np.flatnonzero(p >= min(least_features / self._counts.sum(), p.max()))
        nearest = abs(np.arange(p.size)[:, None] - kept).argmin(axis=1)
        return np.bincount(kept[nearest], p, minlength=p.size) / p.sum()


def _grid(top: float, step: float) -> Array:
    """Points from 0 to just past `top`."""
    last = _KNEE * np.arcsinh(top / _KNEE)
    return _KNEE * np.sinh(step * np.arange(int(last / step) + 2) / _KNEE)


def _bin_chances(edges: Array, noncentralities: Array, dof: float) -> Array:
    """P(|t| falls in each bin), with a column for each δ, where t = (δ + Z)/s."""
    dof = min(dof, _NORMAL_DOF)
    law = stats.chi(dof, scale=dof**-0.5)
    sds = np.geomspace(law.ppf(1e-13), law.isf(1e-13), _SD_NODES)
    mass = law.pdf(sds) * sds
    reach = edges[:, None, None] * sds
    delta = noncentralities[:, None]
    beyond = (special.ndtr(delta - reach) + special.ndtr(-delta - reach)) @ (mass / mass.sum())
    return np.maximum(-np.diff(beyond, axis=0), 1e-300)


def _separation(gamma: Array) -> Callable[[Array], Local]:
    """p ↦ E[E(γ | z)²], for z ~ N(±γ, 1): this is E(w₀)/ρ of (3.5) when m = 1."""
    near = gamma[:, None] + np.arange(-_Z_REACH, _Z_REACH, _Z_STEP)
    z = _Z_STEP * (np.unique(np.floor(abs(near) / _Z_STEP))[:, None] + 1 / 2)
    above, below = stats.norm.pdf(z - gamma), stats.norm.pdf(z + gamma)
    density = _Z_STEP * (above + below)
    moment = _Z_STEP * gamma * (above - below)

    def separation(p: Array) -> Local:
        mass = density @ p
        mean = moment @ p / mass
        residual = moment - mean[:, None] * density
        gradient = 2 * mean @ moment - mean**2 @ density
        return Local(mean**2 @ mass, gradient, 2 * (residual.T / mass) @ residual)

    return separation


def _centre(objective: Callable[[Array, float], Local | None], p: Array, sharpness: float) -> Array:
    """The p > 0 with Σp = 1 that minimises objective(p) - Σ ln p, by Newton's method.

    The objective is convex, and None outside its domain.
    """
    here = objective(p, sharpness)
    assert here is not None
    for _ in range(_NEWTON_STEPS):
        # Steps are relative to p, which keeps the equations well scaled as atoms vanish.
        gradient = p * here.gradient - 1
        curvature = p[:, None] * here.hessian * p + np.eye(p.size)
        free, tied = np.linalg.solve(curvature, np.c_[gradient, p]).T
        step = tied * (p @ free) / (p @ tied) - free
        decrement = -gradient @ step
        if decrement < _CENTRED:
            break
        longest = 0.99 / max(-step.min(), 0.99)
        for length in longest * 0.5 ** np.arange(30):
            there = objective(p * (1 + length * step), sharpness)
            enough = here.value + np.log1p(length * step).sum() - length * decrement / 10
            if there is not None and there.value <= enough:
                break
        else:
            break  # Rounding hides any further gain.
        p = p * (1 + length * step)
        here = there
    return p
