"""From data to a classifier: estimating H, forming blocks, and three scikit-learn estimators."""

from .classifier import WeightedBlockClassifier
from .cross_validated import WeightedBlockClassifierCV
from .network import NetworkClassifier
from .prior import estimate_prior

__all__ = [
    "NetworkClassifier",
    "WeightedBlockClassifier",
    "WeightedBlockClassifierCV",
    "estimate_prior",
]
