"""From columns of labels to state numbers."""

import math
from collections import Counter
from typing import Any

import numpy as np


def tally(column: np.ndarray, what: str) -> dict[Any, int]:
    """The count of each category, the commonest first and ties in the order of their text."""
    try:
        counts = Counter(column.tolist())
    except TypeError as error:
        raise TypeError(
            f"each value of the argument must be a string or a number; {what} has an {error}"
        ) from None
    if any(map(_is_missing, counts)):
        raise ValueError(
            f"{what} has a missing value (None, NaN or inf). Impute it, or make it a category"
        )
    return dict(sorted(counts.items(), key=lambda item: (-item[1], str(item[0]))))


def encode(column: np.ndarray, categories: np.ndarray) -> np.ndarray:
    """The position of each value in `categories`, or their number for a value not among them."""
    position = {category: i for i, category in enumerate(categories)}
    return np.array([position.get(value, len(position)) for value in column.tolist()], int)


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value) or value in (math.inf, -math.inf)
    except TypeError:  # The NA of pandas has no truth value.
        return True
