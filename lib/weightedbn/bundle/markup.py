"""Markdown for the notebooks and the report."""

import re
from collections.abc import Iterable, Sequence


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """A pipe table, with floats to four significant digits."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)


def literal(text: object) -> str:
    """Markdown that shows `text` on one line, whatever characters it holds."""
    return re.sub(r"[^\w ]|_", lambda found: f"&#{ord(found[0])};", " ".join(str(text).split()))


def _cell(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
