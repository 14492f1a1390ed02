"""Families written as plain mappings. Nothing in one is evaluated."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

import numpy as np

from .._mappings import Keys, blaming, number, read_spec

Built = TypeVar("Built")

_HOLD_NAMES = {"nodes", "edges", "differ_in"}  # Every other key holds numbers.
_MAX_ENTRIES = 1_100_000  # A covariance matrix of 1,000 × 1,000 fits.
_MAX_DEPTH = 16  # Deeper than the largest table.


def build(spec: Any, kinds: Mapping[str, Callable[..., Built]]) -> Built:
    """The family that `spec` describes. Errors start with the path to the key at fault."""
    kind, fields = read_spec(spec, {name: _keys(kind) for name, kind in kinds.items()}, "family")
    for key in fields:
        if key not in _HOLD_NAMES:
            fields[key] = _numbers(fields[key], f"family.{key}", count(1))
    if isinstance(fields.get("covariance"), list):
        fields.setdefault("m", len(fields["covariance"]))
    with blaming(f"family (kind: {kind})"):
        return kinds[kind](**fields)


def _keys(family: Callable[..., Any]) -> Keys:
    """The family's arguments, of which those with a default are optional."""
    arguments = inspect.signature(family).parameters
    required = [key for key, argument in arguments.items() if argument.default is argument.empty]
    return Keys(required, [key for key in arguments if key not in required])


def _numbers(value: Any, where: str, seen: Iterator[int], depth: int = 0) -> Any:
    """`value`, with each entry of its nested lists and mappings read as a number."""
    if depth > _MAX_DEPTH or next(seen) > _MAX_ENTRIES:
        raise ValueError(f"{where:.60}: too many entries, or nested too deep")
    if isinstance(value, Mapping):
        return {
            key: _numbers(item, f"{where}.{key}", seen, depth + 1) for key, item in value.items()
        }
    if isinstance(value, list | tuple | np.ndarray):
        return [_numbers(item, where, seen, depth + 1) for item in value]
    return number(value, where)
