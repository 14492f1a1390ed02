"""The limiting moments and errors of the weighted classifier: Lemma 3.1 and Theorem 3.1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from .._checks import MAX_BLOCK_SIZE, Array, Weight, class_probabilities, count, positive
from ._mixture import ScoreRule, score_rule
from ._quadrature import panel_sums, rule, split
from .prior import Prior, require_prior
from .weights import HardThreshold, require_weight, unit_weight

_NO_NOISE = 1e-300  # gives a threshold that keeps nothing the separation 0, not 0/0
_PIECES = 8  # Cut-offs are tried at so many places in each panel,
_ZOOMS = 4  # and then, so many times, round the best. That places √u to within 1e-4.
_REAL_GAIN = 1e-9  # A smaller relative gain over keeping every block is quadrature error.


@dataclass(frozen=True)
class Limit:
    """The limits as n and κ grow with κ / n → ρ, as `limit` returns them."""

    mean: float
    """E(w) of (3.5), the mean of the discriminant at a point of class 1."""
    variance: float
    """V(w) of (3.6), its variance."""
    errors: tuple[float, float]
    """The two class errors (3.8)."""
    risk: float
    """Their average under the class prior."""


def limit(
    weight: Weight, prior: Prior, m: int, rho: float, class_prior: ArrayLike = (0.5, 0.5)
) -> Limit:
    """E(w) (3.5), V(w) (3.6), the class errors (3.8) and the risk of `weight` under `prior`.

    With g the noncentral χ² density and π₀ = ln(π₂/π₁)::

        E(w) =  ρ ∬ γ² w(u) g(u; m + 2, γ²) du dH(γ²)
        V(w) = 2ρ ∬ u w(u)² g(u; m, γ²) du dH(γ²)
        𝓔₁ = Φ(-(E - π₀) / √V),    𝓔₂ = Φ(-(E + π₀) / √V)

    Parameters
    ----------
    weight : callable
        w, a vectorised function of each score alone.
    prior : Prior
        H, the law of the block strengths.
    m : int
        The number of parameters in a block.
    rho : float
        ρ, the number of blocks over the number of samples in each class.
    class_prior : array_like of shape (2,), default (0.5, 0.5)
        The class probabilities π₁ and π₂.

    Returns
    -------
    Limit
        With the attributes `mean`, `variance`, `errors` and `risk`.

    Examples
    --------
    Without weights, E = ργ² and V = 2ρ(γ² + m):

    >>> result = limit(unit_weight, Prior.point(1.8), m=3, rho=2)
    >>> round(result.mean, 6), round(result.variance, 6), round(result.risk, 4)
    (3.6, 19.2, 0.2057)
    """
    require_prior(prior)
    m = count("m", m, MAX_BLOCK_SIZE)
    rho = positive("rho", rho)
    pi1, pi2 = class_probabilities(class_prior)
    require_weight(weight, prior, m)
    if prior.mean == math.inf:
        raise ValueError(
            "the limits (3.5) and (3.6) need a finite mean strength, and this prior's tail is too "
            "heavy to have one; exact_risk and Study give the risk for a finite number of blocks"
        )

    integrals = score_rule(weight, prior.measure, m)
    E = rho * integrals.signal  # (3.5)
    V = 2 * rho * integrals.noise  # (3.6)
    if not math.isfinite(V):
        raise ValueError("V(w) overflows: rho or the weight is too large")
    pi0 = math.log(pi2 / pi1)
    if V > 0:  # (3.8)
        error1 = float(ndtr(-(E - pi0) / math.sqrt(V)))
        error2 = float(ndtr(-(E + pi0) / math.sqrt(V)))
    else:  # The discriminant is 0, and (2.1) sends a tie to class 2.
        error1 = float(pi0 >= 0)
        error2 = 1 - error1
    return Limit(E, V, (error1, error2), risk=pi1 * error1 + pi2 * error2)


def best_threshold(prior: Prior, m: int) -> HardThreshold:
    """The hard threshold that maximises (3.10): the best feature selection for equal classes.

    Parameters
    ----------
    prior : Prior
        H, the law of the block strengths.
    m : int
        The number of parameters in a block.

    Returns
    -------
    callable
        A weight that is 1 from its attribute `threshold` on, and 0 below.

    Examples
    --------
    >>> keep = best_threshold(Prior.discrete([0, 12], [0.9, 0.1]), m=1)
    >>> round(keep.threshold, 1), keep([1, 10]).tolist()
    (5.1, [0.0, 1.0])
    """
    require_prior(prior)
    m = count("m", m, MAX_BLOCK_SIZE)
    everything = score_rule(unit_weight, prior.measure, m)
    edges = split(everything.edges, _PIECES)
    for _ in range(_ZOOMS):
        best = int(np.argmax(_separations(everything, edges)))
        edges = np.union1d(edges, split(edges[max(best - 1, 0) : best + 2], _PIECES))
    separations = _separations(everything, edges)
    gains = separations.max() > separations[0] * (1 + _REAL_GAIN)
    return HardThreshold(float(edges[separations.argmax()] ** 2) if gains else 0.0)


def _separations(everything: ScoreRule, edges: Array) -> Array:
    """The square root of (3.10), if √u is cut off at the start of each panel in turn."""
    root, width = rule(edges)
    g_m, gamma2_g_m_plus_2 = everything.law.densities(root**2)
    signal, noise = (
        everything.tail_signal + panel_sums(integrand * width)[::-1].cumsum()[::-1]
        for integrand in (gamma2_g_m_plus_2, root**2 * g_m)
    )
    return signal / np.sqrt(noise + _NO_NOISE)
