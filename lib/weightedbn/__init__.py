"""Optimally weighted Bayesian network classifiers, after Pavlenko and von Rosen (2003)."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .embedded import *  # noqa: F403
    from .learning import *  # noqa: F403
    from .planning import Pilot as Pilot
    from .planning import Study as Study
    from .simulation import *  # noqa: F403
    from .theory import *  # noqa: F403

__version__ = "1.1.0"

# A package loads when one of its names is first used. So the theory needs no scikit-learn, and
# the command starts at once.
_PUBLIC_NAMES = {
    "theory": [
        "Limit",
        "Prior",
        "best_threshold",
        "exact_errors",
        "exact_risk",
        "limit",
        "optimal_weight",
        "unit_weight",
    ],
    "families": [
        "DiscreteNetwork",
        "Exponential",
        "Family",
        "Gamma",
        "GaussianMean",
        "GaussianNetwork",
        "Normal",
        "Poisson",
    ],
    "simulation": ["Estimate", "Simulation", "simulate", "simulate_scores"],
    "learning": [
        "NetworkClassifier",
        "WeightedBlockClassifier",
        "WeightedBlockClassifierCV",
        "estimate_prior",
    ],
    "planning": ["Pilot", "Study"],
    "embedded": [
        "EmbeddedFit",
        "EmbeddedNetwork",
        "EmbeddedNetworkClassifier",
        "fit_embedded",
        "log_marginal_likelihood",
    ],
}

if not TYPE_CHECKING:  # A type checker reads the imports above instead.
    __all__ = [name for names in _PUBLIC_NAMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for package, names in _PUBLIC_NAMES.items():
        if name == package or name in names:
            module = import_module(f".{package}", __name__)
            return globals().setdefault(name, getattr(module, name, module))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *globals()["__all__"]})
