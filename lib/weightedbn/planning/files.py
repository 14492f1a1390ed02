"""Read a user's parameter file, and refuse it before any notebook starts if it is wrong."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._checks import class_probabilities
from .._mappings import blaming, known_keys, number, numbers, text
from .._tables import read_samples, read_statistics
from ..families import Family
from ..theory import Prior
from .documents import load
from .pilot import Pilot
from .study import Study
from .summary import summarise

# What a `prior` file means where it is silent. No one target suits every prior.
DESIGN: dict[str, Any] = {"m": 3, "rho": 2, "n": 100, "target_error": None}

_MAX_FILES = 30  # on one page, whose figure has a curve for each

# The keys that each kind of file takes, beside `_COMMON`.
_KEYS = {
    "prior": ["m", "family", "rho", "n"],
    "effects": ["features", "samples", "m"],
    "pilot": ["samples"],
}
_COMMON = ["class_prior", "target_error", "effort", "seed"]
# A study's own defaults depend on it, so None overrides those of a notebook's example.
_UNSTATED = dict.fromkeys(["samples", "class_prior", "target_error"])

# What the notebooks can simulate in about a minute.
_MAX_STRENGTH = 1e6
_MAX_BLOCKS = 200_000
_WHOLE = {
    "m": (1, 1_000),
    "n": (2, 1_000_000),
    "samples": (2, 1_000_000),
    "features": (1, 1_000_000),
    "seed": (0, 2**53),
}
_REAL = {
    "rho": (0.001, 1_000),
    "target_error": (1e-6, 0.499),
    "effort": (0.1, 100),
    "confidence": (0.6, 0.995),
    "df": (0.1, math.inf),
}


def read_parameters(path: Path | str) -> dict[str, Any]:
    """A file's parameters as plain literals, with exactly one of `prior`, `effects` and `pilot`.

    A `prior` file gives only what it states: `DESIGN` has the rest. A table that it names, under
    a key `file`, is checked too, and its path made absolute. Any mistake raises a ValueError of
    one line.
    """
    with blaming(path):
        document = load(Path(path))
        names = list(dict.fromkeys([*_KEYS, *sum(_KEYS.values(), []), *_COMMON]))
        given = known_keys(document, names, "top level") if isinstance(document, dict) else {}
        kind = _kind(given)
        # The plain values come first, since a mistake in them is the quickest to find.
        design = {key: _value(key, given[key]) for key in given if key not in (kind, "family")}
        if "family" in given:
            design |= _family(given["family"], design.get("m"))
        read = {"prior": _prior_file, "effects": _effects_file, "pilot": _pilot_file}[kind]
        return read(_plain(given[kind], Path(path).parent), design)


def read_files(paths: Sequence[Path | str]) -> dict[str, dict[str, Any]]:
    """The parameters of several files that are to be compared, by file name."""
    if not 0 < len(paths) <= _MAX_FILES:
        raise ValueError(f"one page compares 1 to {_MAX_FILES} files, not {len(paths):,}")
    if len({Path(path).name for path in paths}) < len(paths):
        raise ValueError("the files to compare must have different names")
    return {Path(path).name: read_parameters(path) for path in paths}


def size_of(prior: Mapping[str, Any], n: int | None) -> int | None:
    """The samples per class, if `n` states them or an effect law within `prior` does."""
    for part in prior.get("parts", []):
        n = size_of(part, n)
    if prior["kind"] != "effects":
        return n
    if n not in (None, prior["n"]):
        raise ValueError(f"n: the prior states its effects at n = {prior['n']:g}, not {n}")
    return _value("n", prior["n"], "prior.")


def _kind(given: dict[str, Any]) -> str:
    kinds = [kind for kind in _KEYS if kind in given]
    if not kinds:
        raise ValueError(
            "one of the keys 'effects', 'pilot' and 'prior' is required, "
            "as in  prior: {kind: point, gamma2: 1.8}"
        )
    if len(kinds) > 1:
        raise ValueError(f"give only one of the keys {' and '.join(map(repr, kinds))}")
    kind = kinds[0]
    if strays := [key for key in given if key not in [kind, *_KEYS[kind], *_COMMON]]:
        own = ", ".join(_KEYS[kind])
        raise ValueError(f"the key {strays[0]!r} does not go with {kind!r}, whose design is {own}")
    return kind


def _value(name: str, value: Any, where: str = "") -> Any:
    """One plain value, checked against its range."""
    if name == "class_prior":
        return list(class_probabilities(numbers(value, name)))
    if name == "samples" and isinstance(value, list):
        if len(value) != 2:
            raise ValueError(f"{where}samples: expected one number or two, found {len(value)}")
        return [_in_range(name, size, where) for size in value]
    return _in_range(name, value, where)


def _in_range(name: str, value: Any, where: str) -> float:
    least, most = (_WHOLE | _REAL)[name]
    value = number(value, where + name)
    if not least <= value <= most or (name in _WHOLE and value % 1):
        kind = "a whole number" if name in _WHOLE else "a number"
        raise ValueError(
            f"{where}{name}: expected {kind} from {least:,} to {most:,}, found {value:g}"
        )
    return int(value) if name in _WHOLE else value


def _prior_file(spec: Any, design: dict[str, Any]) -> dict[str, Any]:
    prior = Prior.from_spec(spec)
    if prior.bulk > _MAX_STRENGTH:
        raise ValueError(f"prior: atoms and 99% quantiles must be at most {_MAX_STRENGTH:g}")
    if n := size_of(prior.to_spec(), design.get("n")):
        design["n"] = n
    whole = DESIGN | design
    if whole["rho"] * whole["n"] > _MAX_BLOCKS:
        raise ValueError(f"rho × n, the number of blocks, must be at most {_MAX_BLOCKS:,}")
    return {"prior": prior.to_spec()} | design


def _family(spec: Any, m: int | None) -> dict[str, Any]:
    """The keys `family` and `m`."""
    size = Family.from_spec(spec).m
    if m not in (None, size):
        raise ValueError(f"m: this family's blocks have {size} parameters, not {m}; leave m out")
    return {"family": _plain(spec), "m": _value("m", size, "family: ")}


def _plain(value: Any, folder: Path | None = None) -> Any:
    """`value` as literals that a notebook's cell can hold, with each `file` found in `folder`."""
    if isinstance(value, list | tuple):
        return [_plain(part, folder) for part in value]
    if not isinstance(value, Mapping):
        literal = value is None or (isinstance(value, int | float) and value != math.inf)
        return value if literal else str(value)
    plain = {str(key): _plain(part, folder) for key, part in value.items()}
    for key in plain:
        if folder and key.lower() == "file":
            plain[key] = str((folder / Path(text(plain[key], key)).expanduser()).resolve())
    return plain


def _effects_file(spec: Any, design: dict[str, Any]) -> dict[str, Any]:
    if "features" not in design:
        raise ValueError("the key 'features' is required with 'effects', as in  features: 8000")
    design = _UNSTATED | {"m": 1} | design
    study = Study.from_spec(spec, design["features"])
    with blaming("effects"):
        prior = study.prior(design["samples"] or DESIGN["n"])
        if prior.bulk > _MAX_STRENGTH:
            raise ValueError(f"d² n₁n₂/(n₁ + n₂) must be at most {_MAX_STRENGTH:g}")
    return {"effects": prior.to_spec()["law"]} | design


def _pilot_file(spec: Any, design: dict[str, Any]) -> dict[str, Any]:
    example = "{file: pilot.csv, label: diagnosis} or {file: top.csv, t: t, samples: [20, 20]}"
    names = ["file", "label", "ignore", "t", "samples", "df", "confidence"]
    pilot = known_keys(spec, names, "pilot") if isinstance(spec, dict) else {}
    optional = {"confidence", "df" if "t" in pilot else "ignore"}
    if set(pilot) - optional not in [{"file", "label"}, {"file", "t", "samples"}]:
        raise ValueError(f"pilot: expected {example}; found the keys {list(pilot)}")
    for key, value in pilot.items():
        if key == "ignore":
            columns = value if isinstance(value, list) else [value]
            pilot[key] = [text(column, "pilot.ignore") for column in columns]
        elif key in ("file", "label", "t"):
            pilot[key] = text(value, f"pilot.{key}")
        else:
            pilot[key] = _value(key, value, "pilot.")

    with blaming(Path(pilot["file"]).name):
        if "t" in pilot:
            options = {"df": pilot["df"]} if "df" in pilot else {}
            Pilot.from_t(read_statistics(pilot["file"], pilot["t"]).t, pilot["samples"], **options)
        else:
            table = read_samples(pilot["file"], pilot["label"], pilot.get("ignore", []))
            summarise(table.X, table.y)
    return {"pilot": _plain(pilot)} | _UNSTATED | design
