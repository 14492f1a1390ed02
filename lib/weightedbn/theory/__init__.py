"""Predictions: priors, the optimal weight, its limiting errors and the exact finite-n risk."""

from .exact import exact_errors, exact_risk
from .limits import Limit, best_threshold, limit
from .prior import Prior
from .weights import optimal_weight, unit_weight

__all__ = [
    "Limit",
    "Prior",
    "best_threshold",
    "exact_errors",
    "exact_risk",
    "limit",
    "optimal_weight",
    "unit_weight",
]
