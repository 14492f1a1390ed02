from pathlib import Path

import pytest

from .mutants import MUTANTS, judge_of, planted


@pytest.mark.parametrize("name", MUTANTS)
def test_every_planted_error_still_fits_the_library(name):
    mutant = MUTANTS[name]
    file, _, test = judge_of(mutant).partition("::")
    assert (f"def {test}(" if test else "check(") in Path(file).read_text(encoding="utf-8")
    if "old" in mutant:
        file, code = planted("lib/weightedbn", mutant["old"], mutant["new"])
        assert code != file.read_text(encoding="utf-8")
    compile(mutant.get("patch") or code, name, "exec")
