"""The readers of a pilot's tables, which priors share."""

from .._tables import read_samples, read_statistics

__all__ = ["read_samples", "read_statistics"]
