"""Measurements: the classifier fitted at finite n. Nothing here knows the theory."""

from .. import families
from ..families import *  # noqa: F403  # Released programs may import the families from here.
from .replicates import simulate, simulate_scores
from .results import Estimate, Simulation

__all__ = ["Estimate", "Simulation", "simulate", "simulate_scores", *families.__all__]
