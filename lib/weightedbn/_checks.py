"""Argument checks and type names shared by the numerical packages. It holds no formula."""

import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Weight = Callable[[Array], ArrayLike]

MAX_BLOCK_SIZE = 100_000


def positive(name: str, value: Any) -> float:
    """`value`, if it is a finite number above 0."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive, finite number, not {value!r}")
    return float(value)


def count(name: str, value: Any, most: float, least: int = 1) -> int:
    """`value`, if it is a whole number from `least` to `most`."""
    if positive(name, value) % 1 or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least} to {most:,.0f}, not {value}")
    return int(value)


def non_negative(name: str, values: ArrayLike) -> Array:
    """`values` as an array, if all are finite and at least 0."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers, not {values!r:.60}") from None
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but one value is NaN or infinite")
    if (array < 0).any():
        raise ValueError(f"{name} must not be negative, but one value is {array.min():g}")
    return array


def probabilities(name: str, values: ArrayLike, size: int) -> Array:
    """`values` as an array, if they are `size` probabilities that sum to 1."""
    array = non_negative(name, values)
    if array.shape != (size,):
        raise ValueError(f"{name} must be a list of {size} probabilities, not {array.size}")
    if abs(array.sum() - 1) > 1e-8:
        raise ValueError(f"{name} must sum to 1, not {array.sum():.10g}")
    return array


def class_probabilities(class_prior: ArrayLike) -> tuple[float, float]:
    """(π₁, π₂), if both are positive and they sum to 1."""
    first, second = probabilities("class_prior", class_prior, 2).tolist()
    if not first or not second:
        raise ValueError("class_prior must give both classes a positive probability")
    return first, second


def weigh(weight: Weight, u: Array) -> Array:
    """w(u), if it is one finite number for each score."""
    if not callable(weight):
        raise TypeError(f"a weight must be a function of the score u, not {weight!r:.60}")
    try:
        with np.errstate(all="ignore"):  # What matters is reported below.
            values = np.asarray(weight(u.ravel()), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"the weight failed on an array of scores ({error}); "
            "wrap a function of one number in numpy.vectorize(..., otypes=[float])"
        ) from error
    if values.shape not in ((), (u.size,)):
        raise ValueError(f"the weight returned shape {values.shape} for {u.size} scores")
    values = np.broadcast_to(values, u.size).reshape(u.shape)
    if (bad := ~np.isfinite(values)).any():
        found = "NaN" if np.isnan(values[bad][0]) else "an infinite value"
        raise ValueError(f"the weight returned {found} at u = {u[bad][0]:.6g}")
    return values
