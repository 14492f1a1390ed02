"""Optimally weighted Bayesian network classifiers, after Pavlenko and von Rosen (2003)."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .embedded import *  # noqa: F403
    from .families import *  # noqa: F403
    from .learning import *  # noqa: F403
    from .planning import *  # noqa: F403
    from .simulation import *  # noqa: F403
    from .theory import *  # noqa: F403

__version__ = "1.2.0"

# A name is sought in each package's `__all__`, and they load one by one, the lightest first. So the
# theory needs no scikit-learn, and the command starts at once.
_PACKAGES = ("families", "simulation", "theory", "planning", "learning", "embedded")


def _load(package: str) -> ModuleType:
    return import_module(f".{package}", __name__)


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return sorted({public for package in _PACKAGES for public in _load(package).__all__})
    if name in _PACKAGES:
        return _load(name)
    if not name.startswith("_"):  # Tools probe every module for such names.
        for package in map(_load, _PACKAGES):
            if name in package.__all__:
                return globals().setdefault(name, getattr(package, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__getattr__("__all__")})
