"""What a notebook shows: computed prose, tables, figures and verdicts.

Everything the report needs travels in the outputs' metadata, so an executed notebook is its
only record.
"""

import io
from collections.abc import Iterable, Sequence
from inspect import cleandoc
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from IPython.display import display
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .claims import Control, Record, Relation, judge, judge_misprint
from .markup import markdown_table
from .style import use_style


class Page:
    """The outputs of the notebook `name`, whose figures are written to the folder `output`."""

    def __init__(self, name: str, output: str) -> None:
        self._name, self._output = name, Path(output)
        use_style()

    def say(self, text: str, **facts: str) -> None:
        """Show Markdown. The report's pages can quote each of `facts` as `{{ name }}`."""
        _show(cleandoc(text), facts=facts)

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Show a table, with floats to four significant digits."""
        _show(markdown_table(header, rows))

    def figure(self, figure: Figure, name: str, caption: str) -> None:
        """Show a figure above its caption, and save it as `<notebook>_<name>.svg`."""
        file, caption = f"{self._name}_{name}.svg", " ".join(caption.split())
        self._output.mkdir(parents=True, exist_ok=True)
        figure.savefig(self._output / file, metadata={"Date": None, "Creator": None})
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=110, metadata={"Software": None})
        plt.close(figure)
        display({"image/png": png.getvalue(), "text/plain": file}, raw=True)
        _show(caption, figure=file)

    def check(
        self,
        id: str,
        statement: str,
        *,
        predicted: ArrayLike,
        measured: ArrayLike,
        tolerance: ArrayLike,
        control: Control,
        relation: Relation = "=",
        remedy: str = "More replicates would settle it.",
    ) -> None:
        """Judge and show `measured <relation> predicted`; `remedy` is shown if inconclusive."""
        record = judge(predicted, measured, tolerance, relation, control)
        outcome = "rejected" if record["control"]["rejected"] else "not rejected"
        lines = [
            f"**{record['verdict'].capitalize()}.** {statement} {_numbers(record, relation)}",
            f"*Control, {outcome}.* {control.statement} {_numbers(record['control'], relation)}",
        ]
        if record["verdict"] == "inconclusive":
            record["remedy"] = remedy
            lines.append(f"The check cannot tell the claim from its control. {remedy}")
        self._claim(id, statement, record, lines)

    def refute(
        self,
        id: str,
        printed: Control,
        correction: str,
        *,
        right: ArrayLike,
        measured: ArrayLike,
        tolerance: ArrayLike,
    ) -> None:
        """Judge and show a printed form beside its `correction`, which predicts `right`."""
        record = judge_misprint(printed, correction, right, measured, tolerance)
        corrected = record["correction"]
        lines = [
            f"**{record['verdict'].capitalize()} as printed.** {printed.statement} "
            + _numbers(record, "="),
            f"*Correction, {corrected['verdict']}.* {correction} {_numbers(corrected, '=')}",
        ]
        self._claim(id, printed.statement, record, lines)

    def _claim(self, id: str, statement: str, record: Record, lines: list[str]) -> None:
        claim = {"id": id, "notebook": self._name, "statement": statement, **record}
        _show("\n>\n".join(f"> {line}" for line in lines), claim=claim)


def _numbers(record: Record, relation: Relation) -> str:
    bound = {"=": "", "<=": "at most ", ">=": "at least "}[relation]
    count = record["comparisons"]
    return (
        f"Predicted {bound}{record['predicted']:g}, measured {record['measured']:g}, "
        f"tolerance {record['tolerance']:g}" + (f" (worst of {count})." if count > 1 else ".")
    )


def _show(markdown: str, **metadata: Any) -> None:
    display({"text/markdown": markdown}, raw=True, metadata={"weightedbn": metadata})
