"""The law of one block. Nothing here knows the theory."""

from .base import Family
from .base import effective_size as effective_size
from .classical import Exponential, Gamma, GaussianMean, Normal, Poisson
from .discrete_network import DiscreteNetwork
from .gaussian_network import GaussianNetwork

__all__ = [
    "DiscreteNetwork",
    "Exponential",
    "Family",
    "Gamma",
    "GaussianMean",
    "GaussianNetwork",
    "Normal",
    "Poisson",
]
