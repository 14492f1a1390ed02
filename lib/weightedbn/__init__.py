"""Optimally weighted Bayesian network classifiers, after Pavlenko and von Rosen (2003)."""

from .embedded import (
    EmbeddedFit,
    EmbeddedNetwork,
    EmbeddedNetworkClassifier,
    fit_embedded,
    log_marginal_likelihood,
)
from .learning import WeightedBlockClassifier, WeightedBlockClassifierCV, estimate_prior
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
    Limit,
    Prior,
    best_threshold,
    exact_errors,
    exact_risk,
    limit,
    optimal_weight,
    unit_weight,
)

__all__ = [
    "WeightedBlockClassifier",
    "WeightedBlockClassifierCV",
    "estimate_prior",
    "EmbeddedFit",
    "EmbeddedNetwork",
    "EmbeddedNetworkClassifier",
    "fit_embedded",
    "log_marginal_likelihood",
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
    "Limit",
    "Prior",
    "best_threshold",
    "exact_errors",
    "exact_risk",
    "limit",
    "optimal_weight",
    "unit_weight",
]
