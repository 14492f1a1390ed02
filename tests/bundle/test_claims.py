import numpy as np
import pytest

from weightedbn.bundle.claims import Control, judge, judge_misprint, surprises


@pytest.mark.parametrize(
    ("measured", "relation", "control", "verdict"),
    [
        (1.05, "=", Control("", 2), "holds"),
        (1.2, "=", Control("", 2), "refuted"),
        (1.05, "=", Control("", 1.1), "inconclusive"),
        ([1, 1, 0.8], "=", Control("", 2), "refuted"),
        (-5, "<=", Control("", measured=3), "holds"),
        (-5, ">=", Control("", measured=-9), "refuted"),
        (1, "=", Control("", measured=3, tolerance=5), "inconclusive"),
    ],
)
def test_verdicts(measured, relation, control, verdict):
    assert judge(1, measured, 0.1, relation, control)["verdict"] == verdict


def test_the_record_shows_a_failing_entry():
    record = judge([1, 2, 3], [1.0999, 2.1001, 3], 0.1, "=", Control("", 9))
    assert (record["predicted"], record["measured"], record["comparisons"]) == (2, 2.1, 3)


@pytest.mark.parametrize(
    ("measured", "tolerance", "verdict"),
    [(1, 0.1, "refuted"), (2, 0.1, "holds"), (5, 0.1, "inconclusive"), (1.5, 1, "inconclusive")],
)
def test_a_refutation_needs_its_correction_to_pass(measured, tolerance, verdict):
    record = judge_misprint(Control("printed", 2), "right", 1, measured, tolerance)
    assert record["verdict"] == verdict
    assert bool(surprises([{"id": "x", "notebook": "y", **record}])) == (verdict != "refuted")


@pytest.mark.parametrize(("measured", "tolerance"), [(np.nan, 1), (1, np.inf), (1, -1), ([], 1)])
def test_a_check_that_could_not_fail_is_refused(measured, tolerance):
    with pytest.raises(ValueError, match="finite"):
        judge(1, measured, tolerance, "=", Control("", 2))
