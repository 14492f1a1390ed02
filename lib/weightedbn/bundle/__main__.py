"""The commands behind the Makefile's targets, to be run from the project's root."""

import argparse
import sys
from pathlib import Path

# JupyterLab installs this URL checker, and nbformat would spend two seconds importing it.
sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]

from .runner import BuildError, publish  # noqa: E402


def main() -> None:
    """Run one notebook, build the paper's report, or build a report for a parameter file."""
    parser = argparse.ArgumentParser(prog="python -m weightedbn.bundle", description=main.__doc__)
    parser.add_argument("command", choices=["notebook", "report", "run"])
    parser.add_argument("file", type=Path, nargs="?", default=Path())
    arguments = parser.parse_args()
    try:
        if arguments.command == "notebook":
            source = arguments.file
            print(*publish(source, source.with_suffix(".ipynb"), Path("figures")))
            return
        from . import report  # Only these commands need Sphinx.

        print(report.paper() if arguments.command == "report" else report.own(arguments.file))
    except BuildError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit("interrupted")


if __name__ == "__main__":
    main()
