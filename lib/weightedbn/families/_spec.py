"""Families written as plain mappings. Nothing in one is evaluated."""

import inspect
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

import numpy as np

from .._mappings import known_keys, nearest, number

Built = TypeVar("Built")

_HOLD_NAMES = {"nodes", "edges", "differ_in"}  # Every other key holds numbers.
_MAX_ENTRIES = 1_100_000  # A covariance matrix of 1,000 × 1,000 fits.
_MAX_DEPTH = 16  # Deeper than the largest table.


def build(spec: Any, kinds: Mapping[str, Callable[..., Built]]) -> Built:
    """The family that `spec` describes. Errors start with the path to the key at fault."""
    kind = _kind(spec, kinds)
    arguments = inspect.signature(kinds[kind]).parameters
    fields = known_keys(spec, ["kind", *arguments], "family")
    del fields["kind"]
    for key, argument in arguments.items():
        if key not in fields and argument.default is argument.empty:
            raise ValueError(f"family: kind {kind} needs the key {key!r}")
        if key in fields and key not in _HOLD_NAMES:
            fields[key] = _numbers(fields[key], f"family.{key}", count(1))
    if isinstance(fields.get("covariance"), list):
        fields.setdefault("m", len(fields["covariance"]))
    try:
        return kinds[kind](**fields)
    except ValueError as error:
        raise ValueError(f"family (kind: {kind}): {error}") from None


def _kind(spec: Any, kinds: Collection[str]) -> str:
    if not isinstance(spec, Mapping):
        raise ValueError("family: expected a mapping such as {kind: poisson, mean: 5}")
    given = [value for key, value in spec.items() if str(key).lower() == "kind"]
    if not given or not isinstance(given[0], str):
        raise ValueError(f"family: the key 'kind' must be one of {', '.join(kinds)}")
    kind = given[0].strip().lower()
    if kind not in kinds:
        advice = nearest(kind, kinds) or f"; the kinds are {', '.join(kinds)}"
        raise ValueError(f"family.kind: unknown kind {given[0]!r:.60}{advice}")
    return kind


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
