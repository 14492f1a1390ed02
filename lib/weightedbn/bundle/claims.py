"""Verdicts: a prediction, an independent measurement, a tolerance and a negative control."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

Record = dict[str, Any]
Relation = Literal["=", "<=", ">="]

# Standard errors in a tolerance. The report makes hundreds of comparisons; at five, a false
# refutation among them has a chance well under one in a thousand.
SIGMAS = 5


@dataclass(frozen=True)
class Control:
    """A plausible wrong answer that a claim's own check must reject.

    It replaces the claim's prediction (a wrong formula) or its measurement (a wrong method).
    `tolerance` is for a wrong method whose standard error differs from the right one's.
    """

    statement: str
    predicted: ArrayLike | None = None
    measured: ArrayLike | None = None
    tolerance: ArrayLike | None = None


def judge(
    predicted: ArrayLike,
    measured: ArrayLike,
    tolerance: ArrayLike,
    relation: Relation,
    control: Control,
) -> Record:
    """The verdict on `measured <relation> predicted`, at every entry, within `tolerance`.

    Agreement is inconclusive when the same check accepts the control too.
    """
    agrees, numbers = _compare(predicted, measured, tolerance, relation)
    control_agrees, control_numbers = _compare(
        predicted if control.predicted is None else control.predicted,
        measured if control.measured is None else control.measured,
        tolerance if control.tolerance is None else control.tolerance,
        relation,
    )
    verdict = "refuted" if not agrees else "inconclusive" if control_agrees else "holds"
    return {
        **numbers,
        "relation": relation,
        "verdict": verdict,
        "expected": "holds",
        "control": {
            "statement": control.statement,
            **control_numbers,
            "rejected": not control_agrees,
        },
    }


def judge_misprint(
    printed: Control, statement: str, right: ArrayLike, measured: ArrayLike, tolerance: ArrayLike
) -> Record:
    """The verdict on a printed form, which is the negative control of the right one.

    A refutation counts only if the same measurement accepts the right form.
    """
    corrected = judge(right, measured, tolerance, "=", printed)
    control = corrected["control"]
    outcome = (corrected["verdict"], control["rejected"])
    verdicts = {("holds", True): "refuted", ("refuted", False): "holds"}
    numbers = ("predicted", "measured", "tolerance", "comparisons")
    return {
        **{key: control[key] for key in numbers},
        "relation": "=",
        "verdict": verdicts.get(outcome, "inconclusive"),
        "expected": "refuted",
        "control": control,
        "correction": {
            "statement": statement,
            **{key: corrected[key] for key in (*numbers, "verdict")},
        },
    }


def surprises(records: list[Record]) -> list[str]:
    """One line for each claim whose verdict is not the expected one."""
    return [
        f"claim {r['id']} in {r['notebook']}: expected {r['expected']}, found {r['verdict']} "
        f"(predicted {r['predicted']}, measured {r['measured']}, tolerance {r['tolerance']}; "
        f"control {'rejected' if r['control']['rejected'] else 'accepted'})"
        for r in records
        if r["verdict"] != r["expected"] or not r["control"]["rejected"]
    ]


def _compare(
    predicted: ArrayLike, measured: ArrayLike, tolerance: ArrayLike, relation: Relation
) -> tuple[bool, Record]:
    """Whether every entry agrees, and the numbers at the entry that agrees least."""
    table = np.array(np.broadcast_arrays(predicted, measured, tolerance), float).reshape(3, -1)
    if table.size == 0 or not np.isfinite(table).all() or (table[2] < 0).any():
        raise ValueError("a claim needs finite numbers and a tolerance of at least 0")
    difference = table[1] - table[0]
    excess = {"=": abs(difference), "<=": difference, ">=": -difference}[relation]
    fails = excess > table[2]
    # Rounded, so that last-digit noise cannot change which entry is shown.
    strain = np.round(excess / np.where(table[2] > 0, table[2], 1), 1)
    prediction, measurement, allowed = table[:, np.lexsort((-strain, ~fails))[0]].tolist()
    places = 1 - math.floor(math.log10(allowed)) if allowed else 10
    return not fails.any(), {
        "predicted": round(prediction, places) + 0.0,
        "measured": round(measurement, places) + 0.0,
        "tolerance": float(f"{allowed:.2g}"),
        "comparisons": table.shape[1],
    }
