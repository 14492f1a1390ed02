"""A study or a pilot together with its design: what one parameter file asks, and the answers."""

import json
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, class_sizes, positive
from ..simulation import Estimate, Family
from ..theory import Prior
from .files import DESIGN, size_of
from .floor import ACCURACY
from .learned import why_not
from .pilot import Pilot
from .pilot_plan import load_pilot, pilot_answer, pilot_results
from .search import LEAST_SIZE, Samples, in_ratio
from .study import RULES, SLOW_STRENGTH, Study, UnreachableTarget, class_shares

_LEAST_DEFAULT_TARGET = 0.001  # no simulation here could confirm a smaller one
_CURVE_POINTS = 6
_CURVE_MARGIN = 3  # the factor by which a curve runs past the sizes of interest
_TABLE_ROWS = 401
_RARE = 0.01  # the share of studies that may have a block beyond the table,
_TAIL_REACH = 16  # unless that lengthens it by more than this factor: w₀ is then near 1
_MOST_BLOCKS_SIMULATED = 500_000  # with more, the search for a size would take over five seconds


class Answer(NamedTuple):
    """What a report prints in bold. Without `samples`, `risk` is at the planned size."""

    samples: tuple[int, int] | None
    risk: float
    basis: str  # "learned", "bound", "forecast" or "best case"


class Plan:
    """The answers that a user's report gives, each computed when it is first asked for.

    Parameters
    ----------
    source : Study or Pilot
    samples : (int, int) or int, optional
        The planned class sizes. By default the pilot's, or 100 each.
    class_prior : pair of floats, optional
        By default the proportions of `samples`.
    target_error : float, optional
        By default halfway from the planned error to the least possible, and at least 0.1%.
    seed, effort
        Of the simulations, as in `Study`.

    Attributes
    ----------
    study : Study
        `source`, or the pilot's point estimate.
    pilot : Pilot or None
    left_out : list of str
        In words, what was left out of a pilot's table.

    Examples
    --------
    >>> plan = Plan(Study(500, effects=0.8, useful=0.02), samples=20, target_error=0.2)
    >>> plan.sample_size
    28
    """

    def __init__(
        self,
        source: Study | Pilot,
        samples: Samples | None = None,
        class_prior: ArrayLike | None = None,
        target_error: float | None = None,
        seed: int = 1,
        effort: float = 1,
    ) -> None:
        self.pilot = source if isinstance(source, Pilot) else None
        self.study = source.study if isinstance(source, Pilot) else source
        if samples is None:
            samples = self.pilot.samples if self.pilot else DESIGN["n"]
        self.samples = class_sizes(samples, least=LEAST_SIZE)
        self.ratio = self.samples if self.samples[0] != self.samples[1] else None
        self.class_prior = class_shares(self.samples, class_prior)
        self.guessing = min(self.class_prior)
        self.left_out: list[str] = []
        self.stated_target = target_error
        self.stated_prior = class_prior
        self.options: dict[str, Any] = {
            "class_prior": self.class_prior,
            "seed": seed,
            "effort": effort,
        }

    @classmethod
    def from_parameters(cls, **parameters: Any) -> Self:
        """The plan that a file's parameters describe. A value of None counts as not given."""
        given = {key: value for key, value in parameters.items() if value is not None}
        keys = ("samples", "class_prior", "target_error", "seed", "effort")
        design = {key: given[key] for key in keys if key in given}
        if "pilot" not in given:
            study, design["samples"] = _load_study(given)
            return cls(study, **design)
        pilot, left_out = load_pilot(given["pilot"], given.get("seed", 1))
        plan = cls(pilot, **design)
        plan.left_out = left_out
        return plan

    def errors(self, samples: Samples, rule: str = "optimal") -> tuple[float, float]:
        """The class errors of `study` under this plan's class prior."""
        return self.study.errors(samples, rule, class_prior=self.class_prior)

    def risk(self, samples: Samples, rule: str = "optimal") -> float:
        """The risk of `study` under this plan's class prior."""
        return self.study.risk(samples, rule, class_prior=self.class_prior)

    def promised(self, samples: Samples) -> float:
        """The error to plan from: the risk of w₀, or a pilot's bound on it."""
        if self.pilot:
            return self.pilot.risk_bound(samples, class_prior=self.class_prior)
        return self.risk(samples)

    def basis(self, samples: Samples) -> Study:
        """The study to plan from: for a pilot, the cautious one."""
        return self.pilot.cautious_study(samples) if self.pilot else self.study

    @cached_property
    def largest(self) -> Samples:
        """The largest sizes that are searched."""
        return in_ratio(self.study.largest_size(self.ratio), self.ratio)

    @cached_property
    def least_risk(self) -> float:
        """The least error that any sample size can promise, if the features are independent."""
        return self.basis(self.largest).least_risk(self.class_prior)

    @cached_property
    def target(self) -> float:
        """The error for which sample sizes are found."""
        if self.stated_target is not None:
            return self.stated_target
        halfway = (self.promised(self.samples) + self.least_risk) / 2
        reachable = max(halfway, self.least_risk + 2 * ACCURACY, _LEAST_DEFAULT_TARGET)
        return min(reachable, self.guessing)

    def size_for(self, target: float) -> Samples | None:
        """The class sizes at which the promised error meets `target`, or None."""
        with warnings.catch_warnings(action="ignore", category=UnreachableTarget):
            source = self.pilot or self.study
            return source.sample_size(target, ratio=self.ratio, class_prior=self.class_prior)

    @cached_property
    def sample_size(self) -> Samples | None:
        """`size_for` this plan's own target."""
        return self.size_for(self.target)

    @property
    def guessing_suffices(self) -> bool:
        """Whether the target is met with no samples at all."""
        return self.target >= self.guessing

    @property
    def sized(self) -> bool:
        """Whether the target calls for a sample size, and one was found."""
        return not self.guessing_suffices and self.sample_size is not None

    @property
    def recommended(self) -> tuple[int, int]:
        """The sizes that `weight.csv` is made for: `sample_size` if `sized`, else the planned."""
        return class_sizes(self.sample_size if self.sized else self.samples)

    def obstacle(self, samples: Samples) -> str:
        """Why the classifier that must learn is not simulated at this size; empty if it is."""
        if self.study.features > _MOST_BLOCKS_SIMULATED:
            return f"the limit is {_MOST_BLOCKS_SIMULATED:,} features, or blocks of them"
        return why_not(self.study.m, class_sizes(samples), self.study.features)

    @cached_property
    def answer(self) -> Answer:
        """The one size to ask for, and the error to expect there."""
        needed = self.recommended if self.sized else None
        if self.pilot:
            return Answer(*pilot_answer(self.pilot, self.samples, self.class_prior, needed))
        found = needed and not self.obstacle(self.largest) and self._size(self.study, "learned")
        sizes = class_sizes(found) if found else None
        if self.obstacle(sizes or self.samples):
            return Answer(needed, self.risk(self.recommended), "best case")
        risk = self.study.risk(sizes or self.samples, "learned", **self.options)
        return Answer(sizes, risk, "learned")

    @cached_property
    def learned(self) -> dict[tuple[int, int], Estimate]:
        """The "learned" risk at the planned size, at that for a known H, and at the answer's."""
        sizes = [self.samples, self.recommended, self.answer.samples or self.samples]
        simulated = [size for size in sizes if not self.obstacle(size)]
        return {size: self.study.simulated_risk(size, **self.options) for size in simulated}

    @cached_property
    def sample_sizes(self) -> dict[str, Samples | None]:
        """`sample_size` for every rule. A pilot's other rules are sized in its cautious study."""
        if self.sample_size is None:  # No rule does better than w₀.
            return dict.fromkeys(RULES)
        study = self.basis(self.recommended)
        others = {rule: self._size(study, rule) for rule in ("unit", "threshold")}
        return others | {"optimal": self.sample_size}

    def _size(self, study: Study, rule: str) -> Samples | None:
        with warnings.catch_warnings(action="ignore", category=UnreachableTarget):
            return study.sample_size(self.target, rule, ratio=self.ratio, **self.options)

    def curve_sizes(self, *more: tuple[int, int]) -> list[tuple[int, int]]:
        """Class sizes in the planned ratio, spread round the planned, the known-H and `more`."""
        marked = {min(sizes) for sizes in (self.samples, self.recommended, *more)}
        low = max(min(marked) / _CURVE_MARGIN, LEAST_SIZE)
        high = max(marked)
        if self.study.prior(in_ratio(high, self.ratio)).bulk < SLOW_STRENGTH:
            high *= _CURVE_MARGIN
        spread = np.geomspace(low, high, _CURVE_POINTS).round().astype(int).tolist()
        return [class_sizes(in_ratio(size, self.ratio)) for size in sorted({*marked, *spread})]

    def weight_table(self) -> dict[str, Array]:
        """Scores `u` and their `weight` under w₀, at the recommended size."""
        m = self.study.m
        prior = self.study.prior(self.recommended)
        # The square root of a score is within about 4 of that of its mean.
        top = np.sqrt(prior.bulk + m) + 4
        u = np.linspace(0, top, _TABLE_ROWS) ** 2
        # Under a heavy tail w₀ is still rising there, and stronger blocks do occur.
        if (strongest := prior.quantile(1 - _RARE / self.study.features)) > u[-1]:
            u = np.append(u, np.geomspace(u[-1], min(strongest, _TAIL_REACH * u[-1]))[1:])
        return {"u": u, "weight": np.asarray(self.study.weight(self.recommended)(u))}

    def results(self) -> dict[str, Any]:
        """The contents of `results.json`."""
        found: dict[str, Any] = {
            "features": self.study.features,
            "m": self.study.m,
            "samples": self.samples,
            "class_prior": self.class_prior,
            "target_error": self.target,
            "guessing": self.guessing,
            "least_risk": self.least_risk,
            "errors": {rule: self.errors(self.samples, rule) for rule in RULES},
            "risk": {rule: self.risk(self.samples, rule) for rule in RULES},
            "sample_size": self.sample_sizes,
            "weight_samples": self.recommended,
            "recommended": self.answer._asdict(),
        }
        if self.pilot:
            return found | pilot_results(self.pilot, self.samples, self.class_prior)
        learned = [
            {"samples": sizes, "risk": risk, "se": se} for sizes, (risk, se) in self.learned.items()
        ]
        return found | {"learned": learned, "doubts": self.study.prior(self.samples).doubts}

    def save(self, folder: Path | str, **more: Any) -> None:
        """Write `results.json`, with the entries `more` added, and `weight.csv`."""
        write_results(folder, self.results() | more)
        table = self.weight_table()
        rows = np.column_stack(list(table.values()))
        np.savetxt(Path(folder, "weight.csv"), rows, "%.8g", ",", header="u,weight", comments="")


def write_results(folder: Path | str, results: Mapping[str, Any]) -> None:
    """Write `results.json` in `folder`."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    text = json.dumps(results, indent=2, allow_nan=False)
    Path(folder, "results.json").write_text(text + "\n", encoding="utf-8")


def _load_study(given: dict[str, Any]) -> tuple[Study, Samples | None]:
    """The study and the samples that `effects` describes; without it, those of `prior`."""
    if "effects" in given:
        study = Study.from_spec(given["effects"], given.get("features", 0), given.get("m", 1))
        return study, given.get("samples")
    if "features" in given or "samples" in given:
        raise ValueError("features and samples go with effects; a prior's design is m, rho and n")
    design = DESIGN | given
    if "family" in given and (size := Family.from_spec(given["family"]).m) != design["m"]:
        raise ValueError(f"this family's blocks have {size} parameters, so set m = {size}")
    prior, n = given["prior"], design["n"]
    if not isinstance(prior, Prior):
        prior = Prior.from_spec(prior)
        n = size_of(prior.to_spec(), given.get("n")) or n
    kappa = max(1, round(positive("rho", design["rho"]) * n))
    return Study.from_prior(prior, m=design["m"], n=n, kappa=kappa), n
