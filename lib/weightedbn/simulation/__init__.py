"""Measurements: the classifier fitted at finite n. Nothing here knows the theory."""

from ..families import (
    DiscreteNetwork,
    Exponential,
    Family,
    Gamma,
    GaussianMean,
    GaussianNetwork,
    Normal,
    Poisson,
)
from .replicates import simulate, simulate_scores
from .results import Estimate, Simulation

__all__ = [
    "DiscreteNetwork",
    "Estimate",
    "Exponential",
    "Family",
    "Gamma",
    "GaussianMean",
    "GaussianNetwork",
    "Normal",
    "Poisson",
    "Simulation",
    "simulate",
    "simulate_scores",
]
