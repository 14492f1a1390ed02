"""Embedded Bayesian network classifiers: p(y | x) from an inner network on Y and its inputs."""

from .classifier import EmbeddedNetworkClassifier
from .fitting import EmbeddedFit, fit_embedded, log_marginal_likelihood
from .network import EmbeddedNetwork

__all__ = [
    "EmbeddedFit",
    "EmbeddedNetwork",
    "EmbeddedNetworkClassifier",
    "fit_embedded",
    "log_marginal_likelihood",
]
