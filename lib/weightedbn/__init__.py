"""Optimally weighted Bayesian network classifiers, after Pavlenko and von Rosen (2003)."""

from .simulation import (
    Estimate,
    Exponential,
    Family,
    Gamma,
    GaussianMean,
    Normal,
    Poisson,
    Simulation,
    simulate,
    simulate_scores,
)
from .theory import (
    Prior,
    best_threshold,
    exact_errors,
    exact_risk,
    limit,
    optimal_weight,
    unit_weight,
)

__all__ = [
    "Estimate",
    "Exponential",
    "Family",
    "Gamma",
    "GaussianMean",
    "Normal",
    "Poisson",
    "Simulation",
    "simulate",
    "simulate_scores",
    "Prior",
    "best_threshold",
    "exact_errors",
    "exact_risk",
    "limit",
    "optimal_weight",
    "unit_weight",
]
