"""A claim's record, as the kit makes it and as `claims.json` stores it."""

from typing import Literal, NotRequired, TypedDict

Relation = Literal["=", "<=", ">="]
Grade = Literal["error", "gap", "misprint", "extension"]


class Evidence(TypedDict):
    """A statement, with the numbers of the case that agrees least with it."""

    statement: str
    predicted: float
    measured: float
    tolerance: float
    comparisons: int
    case: NotRequired[str]


class ControlRecord(Evidence):
    rejected: bool


class Correction(Evidence):
    verdict: str


class Record(Evidence):
    id: str
    notebook: NotRequired[str]  # The build adds it.
    relation: Relation
    verdict: str
    expected: str
    control: ControlRecord
    correction: NotRequired[Correction]
    grade: NotRequired[Grade]
    place: NotRequired[str]
    identity: NotRequired[bool]
    remedy: NotRequired[str]
