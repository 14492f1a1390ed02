"""From data to a classifier: estimating H, forming blocks, and two scikit-learn estimators."""

from .classifier import WeightedBlockClassifier
from .cross_validated import WeightedBlockClassifierCV
from .prior import estimate_prior

__all__ = ["WeightedBlockClassifier", "WeightedBlockClassifierCV", "estimate_prior"]
