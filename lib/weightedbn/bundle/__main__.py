"""The commands behind the Makefile's targets."""

import sys
from pathlib import Path

from .runner import BuildError, publish

if __name__ == "__main__":
    try:
        source = Path(sys.argv[2])
        print(*publish(source, source.with_suffix(".ipynb"), Path("figures")))
    except BuildError as error:
        sys.exit(f"error: {error}")
