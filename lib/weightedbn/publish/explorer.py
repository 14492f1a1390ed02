"""The explorer's numbers. The library computes them all, and the page only looks them up."""

import json
from itertools import product

# Each slider's stops. Every combination costs two exact risks, about 20 ms.
STOPS: dict[str, list[float]] = {
    "features": [500, 1_000, 2_000, 5_000, 10_000, 20_000],
    "useful": [0.005, 0.01, 0.05, 0.1],
    "d": [0.3, 0.5, 0.8, 1],
    "samples": [10, 20, 50, 100, 200],
}
# Values of √u at which a weight is drawn. The strongest useful feature scores about 10².
Z = [step / 10 for step in range(121)]


def grid_script() -> bytes:
    """A script that defines `explorerGrid`: a page opened from a file cannot fetch JSON."""
    import numpy as np  # Here, as a build with nothing to do imports this module too.

    from ..planning import Study

    risks = {}
    weights = {}
    for features, useful, d, samples in product(*STOPS.values()):
        study = Study(int(features), effects=d, useful=useful)
        risks[f"{features},{useful},{d},{samples}"] = {
            rule: round(study.risk(int(samples), rule), 6) for rule in ("unit", "optimal")
        }
        # The weight does not depend on the number of features.
        curve = study.weight(int(samples))(np.square(Z))
        weights[f"{useful},{d},{samples}"] = np.asarray(curve).round(4).tolist()
    grid = {"stops": STOPS, "z": Z, "risks": risks, "weights": weights}
    return f"const explorerGrid = {json.dumps(grid)};\n".encode()
