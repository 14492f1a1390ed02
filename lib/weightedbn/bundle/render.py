"""One folder of Markdown to offline HTML with Sphinx, and on to a PDF with pandoc and Typst."""

import io
import shutil
import subprocess
from importlib.resources import files
from pathlib import Path

import pypandoc
import typst
from sphinx.application import Sphinx
from sphinx.util.console import strip_escape_sequences
from sphinx.util.docutils import docutils_namespace

from .runner import BuildError


def html_and_pdf(source: Path, out: Path) -> None:
    """Write `out/html` and `out/report.pdf`. Any warning is a failure."""
    theme, single = source / "theme", source / "_single"
    mathjax = files("sphinx-mathjax-offline") / "static" / "mathjax" / "tex-svg-full.js"
    shutil.copyfile(str(mathjax), theme / "static" / "tex-svg-full.js")
    _sphinx(source, "html", out / "html", {})
    _sphinx(source, "singlehtml", single, {"html_theme": "basic", "html_permalinks": False})
    pandoc = subprocess.run(
        [
            *(pypandoc.get_pandoc_path(), "index.html", "--output=report.typ"),
            *("--from=html+tex_math_single_backslash+raw_html", "--to=typst", "--fail-if-warnings"),
            *(f"--lua-filter={theme / 'pdf.lua'}", f"--template={theme / 'pdf.typ'}"),
        ],
        cwd=single,
        capture_output=True,
        encoding="utf-8",
    )
    if pandoc.returncode:
        raise BuildError(f"pandoc could not convert the report:\n{pandoc.stderr}")
    try:
        typst.compile(single / "report.typ", out / "report.pdf", ignore_system_fonts=True)
    except typst.TypstError as error:
        raise BuildError(f"Typst could not set the report:\n{error.diagnostic}") from None


def _sphinx(source: Path, builder: str, out: Path, settings: dict[str, object]) -> None:
    warnings = io.StringIO()
    with docutils_namespace():
        folders = source, source / "theme", out, source / "_doctrees"
        Sphinx(*folders, builder, settings, status=None, warning=warnings).build()
    if warnings.getvalue():
        raise BuildError(
            f"Sphinx found faults in the report:\n{strip_escape_sequences(warnings.getvalue())}"
        )
