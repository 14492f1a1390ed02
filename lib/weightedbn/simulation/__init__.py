"""Measurements: the classifier fitted at finite n. Nothing here knows the theory."""

from .families import Exponential, Family, Gamma, GaussianMean, Normal, Poisson
from .replicates import simulate, simulate_scores
from .results import Estimate, Simulation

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
]
