"""Run a notebook's code in this process and collect its claims, with no kernel and no figures.

As a script, it prints the claims of the notebook named on the command line as JSON.
"""

import contextlib
import json
import sys
from pathlib import Path
from unittest import mock

import jupytext
import matplotlib.pyplot as plt

from weightedbn.bundle import page


def claims_of(source, **parameters):
    claims, names = [], {}

    def keep(markdown, claim=None, **metadata):
        if claim:
            claims.append(claim)

    cells = [cell for cell in jupytext.read(source).cells if cell.cell_type == "code"]
    with (
        contextlib.chdir(Path(source).parent),
        mock.patch.object(page, "_show", keep),
        mock.patch.object(page.Page, "figure", lambda self, figure, *rest: plt.close(figure)),
    ):
        for cell in cells:
            exec(compile(cell.source, str(source), "exec"), names)
            if "parameters" in cell.metadata.get("tags", []):
                names.update(parameters)
    return claims


if __name__ == "__main__":
    print(json.dumps(claims_of(sys.argv[1])))
