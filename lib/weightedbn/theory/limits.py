"""The limiting moments and errors of the weighted classifier: Lemma 3.1 and Theorem 3.1."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import ndtr

from .._checks import MAX_BLOCK_SIZE, Array, Weight, class_probabilities, count, positive
from ._mixture import ScoreRule, score_rule
from .prior import Prior, require_prior
from .weights import unit_weight


@dataclass(frozen=True)
class Limit:
    """The limits as n and κ grow with κ / n → ρ."""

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
    """E(w) (3.5), V(w) (3.6), the class errors (3.8) and the risk of `weight` under `prior`."""
    require_prior(prior)
    m, rho = count("m", m, MAX_BLOCK_SIZE), positive("rho", rho)
    first, second = class_probabilities(class_prior)
    integrals = score_rule(weight, prior, m)
    mean, variance = rho * integrals.signal, 2 * rho * integrals.noise
    cut = math.log(second / first)
    if variance > 0:
        errors = ndtr(-(mean + np.array([-cut, cut])) / math.sqrt(variance)).tolist()
    else:  # The discriminant is 0, and (2.1) sends a tie to class 2.
        errors = [float(cut >= 0), float(cut < 0)]
    return Limit(mean, variance, (errors[0], errors[1]), first * errors[0] + second * errors[1])


@dataclass(frozen=True)
class HardThreshold:
    """The weight that keeps blocks whose score reaches `threshold`, and drops the rest."""

    threshold: float

    def __call__(self, u: ArrayLike) -> Array:
        return (np.asarray(u) >= self.threshold).astype(float)


def best_threshold(prior: Prior, m: int) -> HardThreshold:
    """The hard threshold that maximises (3.10): the best feature selection for equal classes.

    The result is a weight, with the cut-off in its attribute `threshold`.
    """
    require_prior(prior)
    everything = score_rule(unit_weight, prior, count("m", m, MAX_BLOCK_SIZE))
    u, width = everything.nodes()
    log_density, log_count = everything.law.at(u)
    mass = np.exp(log_density) * width
    tail = everything.tail_mass @ everything.tail_strengths
    signal = tail + (2 * np.exp(log_count) * mass)[::-1].cumsum()[::-1]
    noise = tail + (u * mass)[::-1].cumsum()[::-1]
    best = int(np.argmax(signal / np.sqrt(noise + 1e-300)))

    def loss(kept: ScoreRule) -> float:
        return -kept.signal / math.sqrt(kept.noise + 1e-300)

    # The running sums locate the best cut-off to within a few nodes.
    low, high = u[max(best - 3, 0)], u[min(best + 3, u.size - 1)]
    found = minimize_scalar(
        lambda cut: loss(score_rule(HardThreshold(cut), prior, m)),
        bounds=(low, high),
        options={"xatol": (high - low) / 300},
    )
    return HardThreshold(float(found.x) if found.fun < loss(everything) * (1 + 1e-9) else 0.0)
