"""A study or a pilot together with its design: what one parameter file asks, and the answers."""

import json
import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, class_sizes, positive
from ..simulation import Family
from ..theory import Prior
from .files import DESIGN, size_of
from .floor import ACCURACY
from .pilot import Pilot
from .search import LEAST_SIZE, Samples, in_ratio
from .study import RULES, SLOW_STRENGTH, Study, UnreachableTarget, class_shares

_LEAST_DEFAULT_TARGET = 0.001  # no simulation here could confirm a smaller one
_CURVE_POINTS = 6
_CURVE_MARGIN = 3  # the factor by which a curve runs past the sizes of interest
_TABLE_ROWS = 401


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

    @classmethod
    def from_parameters(cls, **parameters: Any) -> Self:
        """The plan that a file's parameters describe. A value of None counts as not given."""
        given = {key: value for key, value in parameters.items() if value is not None}
        design = {key: given.get(key) for key in ("samples", "class_prior", "target_error")}
        if "pilot" not in given:
            if "effects" not in given:
                if isinstance(given.get("prior"), Mapping):
                    given["prior"] = Prior.from_spec(given["prior"])
                    given["n"] = size_of(given["prior"].to_spec(), given.get("n")) or DESIGN["n"]
                design["samples"] = given.get("n")
            return cls(load_study(given), **design)
        pilot, left_out = _load_pilot(given["pilot"], given.get("seed", 1))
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
        """`sample_size` as a pair if the plan is `sized`; otherwise the planned sizes."""
        return class_sizes(self.sample_size if self.sized else self.samples)

    @cached_property
    def sample_sizes(self) -> dict[str, Samples | None]:
        """`sample_size` for every rule. A pilot's other rules are sized in its cautious study."""
        sizes: dict[str, Samples | None] = dict.fromkeys(RULES)
        if self.sample_size is None:  # No rule does better than w₀.
            return sizes
        study = self.basis(self.recommended)
        with warnings.catch_warnings(action="ignore", category=UnreachableTarget):
            for rule in ("unit", "threshold"):
                sizes[rule] = study.sample_size(
                    self.target, rule, ratio=self.ratio, class_prior=self.class_prior
                )
        return sizes | {"optimal": self.sample_size}

    def curve_sizes(self) -> list[tuple[int, int]]:
        """Class sizes in the planned ratio, spread round the planned and the recommended ones."""
        marked = {min(self.samples), min(self.recommended)}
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
        }
        if self.pilot:
            found["risk_bound"] = self.promised(self.samples)
            found["confidence"] = self.pilot.confidence
            found["has_signal"] = self.pilot.has_signal
            found["doubts"] = self.pilot.doubts
            found["cross_validation"] = [
                {"samples": point.samples, "risk": point.risk(self.class_prior)}
                for point in self.pilot.learning_curve
            ]
        return found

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


def load_study(given: Mapping[str, Any]) -> Study:
    """The study that `effects` and `features` describe; without them, that of `prior`."""
    if "effects" in given:
        return Study.from_spec(given["effects"], given.get("features", 0), given.get("m", 1))
    if "features" in given or "samples" in given:
        raise ValueError("features and samples go with effects; a prior's design is m, rho and n")
    design = DESIGN | dict(given)
    if "family" in given and (size := Family.from_spec(given["family"]).m) != design["m"]:
        raise ValueError(f"this family's blocks have {size} parameters, so set m = {size}")
    kappa = max(1, round(positive("rho", design["rho"]) * design["n"]))
    prior = given["prior"] if isinstance(given["prior"], Prior) else Prior.from_spec(given["prior"])
    return Study.from_prior(prior, m=design["m"], n=design["n"], kappa=kappa)


def _load_pilot(spec: Mapping[str, Any], seed: int) -> tuple[Pilot, list[str]]:
    """The pilot that the mapping `pilot` describes, and what was left out of its table."""
    from .tables import read_samples, read_statistics  # Only a file needs pandas.

    options = {key: spec[key] for key in ("confidence", "df") if key in spec}
    if "t" in spec:
        t, missing = read_statistics(spec["file"], spec["t"])
        left_out = [f"rows with no statistic: {missing:,}"] if missing else []
        return Pilot.from_t(t, spec["samples"], **options), left_out

    table = read_samples(spec["file"], spec["label"], spec.get("ignore", []))
    pilot = Pilot.from_data(table.X, table.y, seed=seed, **options)
    counted = {
        "columns that name or number the rows": ", ".join(table.identifiers),
        "columns that you listed": ", ".join(spec.get("ignore", [])),
        "constant columns": table.X.shape[1] - pilot.t.size,
        "missing values, each replaced by its column's mean": np.isnan(table.X).sum(),
    }
    return pilot, [f"{what}: {which}" for what, which in counted.items() if which]
