from pathlib import Path

from .mutants import MUTANTS


def test_every_mutant_still_fits_the_library():
    assert len(MUTANTS) >= 20
    for name, mutant in MUTANTS.items():
        assert Path("lib/weightedbn", mutant["file"]).read_text().count(mutant["old"]) == 1, name
