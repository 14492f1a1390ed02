"""A pilot's half of a plan: its table, the one answer that it gives, and its results."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._checks import class_sizes
from .._tables import read_samples, read_statistics
from .pilot import Pilot
from .search import Samples, class_ratio, in_ratio
from .study import RULES

Pair = tuple[int, int]
Shares = tuple[float, float]


def load_pilot(spec: Mapping[str, Any], seed: int) -> tuple[Pilot, list[str]]:
    """The pilot that the mapping `pilot` describes, and what was left out of its table."""
    options: dict[str, Any] = {key: float(spec[key]) for key in ("confidence", "df") if key in spec}
    if "t" in spec:
        t, missing = read_statistics(spec["file"], spec["t"])
        left_out = [f"rows with no statistic: {missing:,}"] if missing else []
        return Pilot.from_t(t, spec["samples"], **options), left_out

    from pandas import DataFrame  # It carries the names that a doubt may quote.

    table = read_samples(spec["file"], spec["label"], spec.get("ignore", []))
    X = DataFrame(table.X, columns=table.features, copy=False)
    pilot = Pilot.from_data(X, table.y, seed=seed, **options)
    counted = {
        "columns that name or number the rows": ", ".join(table.identifiers),
        "columns that you listed": ", ".join(spec.get("ignore", [])),
        "constant columns": table.X.shape[1] - pilot.t.size,
        "missing values, each replaced by its column's mean": np.isnan(table.X).sum(),
    }
    return pilot, [f"{what}: {which}" for what, which in counted.items() if which]


def pilot_answer(
    pilot: Pilot, planned: Pair, class_prior: Shares, needed: Samples | None
) -> tuple[Pair | None, float, str]:
    """The samples, risk and basis that a report prints in bold.

    `needed` is the size at which the bound meets the target, if the target calls for one.
    """
    if pilot.learning_curve and pilot.doubts:
        forecast = pilot.forecast(pilot.within_reach(planned), class_prior=class_prior)
        return None, forecast.value, "forecast"
    basis = "bound" if pilot.learning_curve else "best case"
    if needed is None:
        return None, pilot.risk_bound(planned, class_prior=class_prior), basis
    # A pilot says little about a study smaller than itself, so no class may shrink.
    least = math.ceil(max(np.divide(pilot.samples, class_ratio(planned))))
    samples = class_sizes(in_ratio(max(least, min(class_sizes(needed))), planned))
    return samples, pilot.risk_bound(samples, class_prior=class_prior), basis


def pilot_results(pilot: Pilot, planned: Pair, class_prior: Shares) -> dict[str, Any]:
    """The keys that a pilot adds to `results.json`, and those that its doubts blank out."""
    found: dict[str, Any] = {
        "risk_bound": pilot.risk_bound(planned, class_prior=class_prior),
        "confidence": pilot.confidence,
        "has_signal": pilot.has_signal,
        "doubts": pilot.doubts,
        "cross_validation": [
            {"samples": point.samples, "risk": point.risk(class_prior)}
            for point in pilot.learning_curve
        ],
    }
    if pilot.doubts and pilot.learning_curve:
        reach = pilot.within_reach(planned)
        forecast = pilot.forecast(reach, class_prior=class_prior)
        measured = pilot.cv_curve[-1].risk(class_prior)
        found["forecast"] = {"samples": reach, **forecast._asdict(), "measured": measured}
    if pilot.doubts:
        found |= {"risk": dict.fromkeys(RULES), "errors": dict.fromkeys(RULES), "least_risk": None}
    return found
