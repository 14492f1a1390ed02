"""`make mutants`: plant one error at a time in a copy of the library, and run a notebook on it."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from joblib import Parallel, delayed

from weightedbn.bundle.markup import markdown_table

MUTANTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PAGE = """# Can the checks fail?

`make mutants` plants plausible mathematical errors in a temporary copy of the library, one at a
time, and runs a notebook on each. An error counts as caught only if one of the notebook's claims
gets an unexpected verdict; all pass without the error. A crash does not count, and no
stored output is consulted. The errors are listed in `tests/robustness/mutants.toml`.

The claims caught {caught} of {total}.

{table}
"""


def failing_claims(notebook, file=None, old="", new=""):
    (source,) = Path("notebooks").glob(f"{notebook}_*.py")
    with TemporaryDirectory() as copy:
        shutil.copytree("lib/weightedbn", Path(copy, "weightedbn"))
        if file:
            target = Path(copy, "weightedbn", file)
            text = target.read_text(encoding="utf-8")
            assert text.count(old) == 1, f"{file} does not hold {old!r} exactly once"
            target.write_text(text.replace(old, new), encoding="utf-8")
        run = subprocess.run(
            [sys.executable, "-m", "tests.robustness.harness", source],
            env=os.environ | {"PYTHONPATH": copy},
            capture_output=True,
            text=True,
        )
    if run.returncode:
        print(f"{source} crashed: {run.stderr.splitlines()[-1]}", flush=True)
        return None
    return [
        claim["id"] for claim in json.loads(run.stdout) if claim["verdict"] != claim["expected"]
    ]


def main():
    parallel = Parallel(2, prefer="threads", return_as="generator")
    notebooks = sorted({mutant["notebook"] for mutant in MUTANTS.values()})
    if any(found != [] for found in parallel(map(delayed(failing_claims), notebooks))):
        sys.exit("a notebook fails without any planted error")
    rows, caught = [], 0
    results = parallel(delayed(failing_claims)(**mutant) for mutant in MUTANTS.values())
    for name, found in zip(MUTANTS, results, strict=True):
        caught += bool(found)
        more = f" and {len(found) - 1} more" if found and found[1:] else ""
        rows.append([name, f"[[{found[0]}]]{more}" if found else "**not caught**"])
        print(*rows[-1], sep=": ", flush=True)
    table = markdown_table(["Planted error", "Caught by"], rows)
    text = PAGE.format(caught=caught, total=len(rows), table=table)
    Path("report/checks/mutants.md").write_text(text, encoding="utf-8")
    sys.exit(0 if caught == len(rows) else f"{len(rows) - caught} errors were not caught")


if __name__ == "__main__":
    main()
