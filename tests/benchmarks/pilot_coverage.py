"""The coverage and sharpness of a pilot's 90% bound, for the manual's table. About two minutes.

Run `python -m tests.benchmarks.pilot_coverage [pilots for each design]`. It fails if the bound
covers in under 90% of all pilots, or if over 2% of those of pure noise show signal.
"""

import sys

import numpy as np
from scipy import stats

import weightedbn as wbn

DESIGNS = {
    "noise": wbn.Study(8000, effects=0),
    "sparse": wbn.Study(500, effects=0.8, useful=0.02),
    "sparse, wide": wbn.Study(8000, effects=stats.norm(0, 0.5), useful=0.02),
    "few, strong": wbn.Study(2000, effects=1.5, useful=0.003),
    "dense": wbn.Study(2000, effects=stats.norm(0, 0.1)),
    "dense, equal": wbn.Study(200, effects=0.3),
}
PILOT_SIZES = (10, 20, 50)
PLANNED = 60


def draw_pilot(study, size, rng):
    """A pilot of `size` samples in each class, from the exact law of its t-statistics."""
    noncentralities = np.sqrt(study.prior(size).sample(study.features, rng))
    dof = 2 * size - 2
    t = rng.normal(noncentralities) / np.sqrt(rng.chisquare(dof, study.features) / dof)
    return wbn.Pilot.from_t(t, size)


def main(pilots=100):
    rng = np.random.default_rng(1)
    print("| Design | Pilot | Truth | Median bound | Covers | Shows signal |")
    covered, fooled = [], []
    for name, study in DESIGNS.items():
        truth = study.risk(PLANNED)
        for size in PILOT_SIZES:
            drawn = [draw_pilot(study, size, rng) for _ in range(pilots)]
            bounds = np.array([pilot.risk_bound(PLANNED) for pilot in drawn])
            signal = np.mean([pilot.has_signal for pilot in drawn])
            shares = f"{np.median(bounds):.1%} | {np.mean(bounds >= truth):.0%} | {signal:.0%}"
            print(f"| {name} | {size} | {truth:.1%} | {shares} |", flush=True)
            covered.append(np.mean(bounds >= truth))
            fooled += [signal] * (name == "noise")
    if np.mean(covered) < 0.9 or np.mean(fooled) > 0.02:
        sys.exit(f"{np.mean(covered):.1%} covered, and {np.mean(fooled):.1%} of noise had signal")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
