"""What a pilot study can promise."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._checks import Array, class_sizes, positive
from .confidence import EffectLikelihood
from .search import Samples, class_ratio, in_ratio, least_size, target_error
from .study import Study, class_shares, effective_size
from .summary import summarise
from .validation import Correlation, CrossValidation, Forecast, learning_curve

MAX_FEATURES = 10_000_000
_LEAST_SAMPLES = 3  # in a class
_LARGEST_EFFECT = 12.0  # Cohen's d; one such feature errs once in a billion, so larger are capped
# Pure noise passes for signal in fewer than one simulated pilot of a hundred.
_SIGNAL_EVIDENCE = 10.0
_DISAGREEMENT_CONFIDENCE = 0.95
_HARMLESS_INFLATION = 1.25  # as when neighbouring features have a correlation of 1/3
_INFLATION_SIGMAS = 4


class Pilot:
    """An estimate of a study's effects, and a one-sided confidence bound on its error.

    Build one with `from_t` or `from_data`. Plan from `risk_bound` and `sample_size`: scaled to a
    larger size, the point estimate can be far too hopeful.

    The formula is that of `Study`, so it assumes independent Gaussian features. `from_data` tests
    that assumption, and `from_t` cannot. Samples and class priors are given as in `Study`.

    Attributes
    ----------
    study : Study
        The maximum-likelihood estimate, whose `effects` are a mapping {d: probability}. Without
        signal, it is a study in which nothing is useful.
    samples : (int, int)
        The pilot's class sizes.
    t : (features,) array
        Its t-statistics.
    has_signal : bool
        Whether they differ from pure noise. If not, the bound is the error of guessing.
    doubts : list of str
        Why the formula does not describe these data. If there is any, the bound never goes below
        the upper limit from cross-validation, and no sample size is promised.
    learning_curve : list of CrossValidation
        The errors measured at growing training sizes. Empty without data.
    correlation : Correlation or None
        The factor `inflation` by which correlation multiplies the noise, and its `se`.
    classes : list or None
        The labels of classes 1 and 2, in sorted order.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> noise = Pilot.from_t(rng.standard_t(38, size=8000), samples=(20, 20))
    >>> noise.has_signal, noise.risk_bound((60, 60)), noise.sample_size(0.1)
    (False, 0.5, None)
    """

    def __init__(self, t: ArrayLike, samples: Samples, confidence: float = 0.9) -> None:
        if not 0.5 < positive("confidence", confidence) <= 0.995:
            raise ValueError(f"confidence must be above 0.5 and at most 0.995, not {confidence}")
        self.t = _checked_statistics(t)
        self.samples = class_sizes(samples, least=_LEAST_SAMPLES)
        self.confidence = confidence
        self.classes: list | None = None
        self.learning_curve: list[CrossValidation] = []
        self.correlation: Correlation | None = None
        self.doubts: list[str] = []

        self._h = effective_size(self.samples)
        largest = _LARGEST_EFFECT * np.sqrt(self._h)
        self._likelihood = EffectLikelihood(self.t, sum(self.samples) - 2, largest)
        self._cautious: dict[float, Study] = {}
        self.has_signal = bool(self._likelihood.evidence > _SIGNAL_EVIDENCE)
        nothing = Study(self.t.size, effects={0.0: 1.0})
        self.study = self._study(self._likelihood.likeliest()) if self.has_signal else nothing

    @classmethod
    def from_t(cls, t: ArrayLike, samples: Samples, *, confidence: float = 0.9) -> Self:
        """A pilot known only by its two-sample t-statistics.

        This assumes that `t` lists every feature, not only the best, and that the features are
        independent. Where they are correlated, as genes are, the bound is far too hopeful.

        Parameters
        ----------
        t : (features,) array
            Signs are ignored.
        samples : (int, int) or int
            The class sizes behind `t`, at least 3 each.
        confidence : float
            The confidence of the bound.
        """
        return cls(t, samples, confidence)

    @classmethod
    def from_data(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        *,
        confidence: float = 0.9,
        seed: int | np.random.Generator = 0,
    ) -> Self:
        """A pilot from its rows, with the formula checked against cross-validation.

        Parameters
        ----------
        X : (samples, features) array or DataFrame
            One row for each subject, and at most 1e8 cells. Constant columns are left out. A
            missing value is replaced by its column's mean, and so adds no evidence.
        y : (samples,) array
            Two labels, with at least 5 rows each. The first in sorted order is class 1.
        confidence : float
            The confidence of the bound.
        seed : int or Generator
            Deals the rows to the folds.
        """
        summary = summarise(X, y)
        pilot = cls(summary.t, summary.samples, confidence)
        pilot.classes = summary.classes
        pilot.correlation = summary.correlation
        rng = np.random.default_rng(seed)
        pilot.learning_curve = learning_curve(summary.X, summary.second, rng)
        pilot.doubts = pilot._disagreement() + _dependence(summary.correlation)
        return pilot

    def cautious_study(self, samples: Samples) -> Study:
        """Of the studies that the t-statistics leave plausible, the worst for `samples`."""
        growth = effective_size(samples) / self._h
        if not self.has_signal:
            return self.study
        if growth not in self._cautious:
            # 3.84 at 90%. One free parameter would need 1.64, but a nonparametric law can be wrong
            # in more ways. Pure noise passes 2.71 in one pilot of ten, which leaves no margin.
            critical = stats.chi2.ppf((1 + self.confidence) / 2, df=1)
            worst = self._likelihood.least_favourable(growth, critical)
            self._cautious[growth] = self._study(worst)
        return self._cautious[growth]

    def formula_bound(self, samples: Samples, *, class_prior: ArrayLike | None = None) -> float:
        """The risk of w₀ in `cautious_study`: the bound if the features are independent."""
        shares = class_shares(class_sizes(samples), class_prior)
        return min(self.cautious_study(samples).risk(samples, class_prior=shares), *shares)

    def risk_bound(self, samples: Samples, *, class_prior: ArrayLike | None = None) -> float:
        """At the pilot's `confidence`, the error of w₀ with `samples` is at most this."""
        shares = class_shares(class_sizes(samples), class_prior)
        bound = self.formula_bound(samples, class_prior=shares)
        if not self.doubts:
            return bound
        # More samples are taken to do no harm, but no gain is assumed that was not measured.
        h = effective_size(samples)
        reached = [point for point in self.learning_curve if effective_size(point.samples) <= h]
        measured = reached[-1].limits(shares, self.confidence)[1] if reached else 1.0
        return min(max(bound, measured), *shares)

    def sample_size(
        self, target: float, *, ratio: ArrayLike | None = None, class_prior: ArrayLike | None = None
    ) -> Samples | None:
        """The fewest samples whose `risk_bound` is at most `target`, as in `Study.sample_size`.

        None if the pilot cannot promise it: it shows no signal, there are `doubts`, or the
        effects that it proves are too few.
        """
        target = target_error(target)
        shares = class_shares(class_ratio(ratio), class_prior)
        if self.doubts or not self.has_signal:
            return None
        most = self.study.largest_size(ratio)
        floor = self.cautious_study(in_ratio(most, ratio)).least_risk(shares)
        if floor > target:
            return None

        def bound(smaller: int) -> float:
            return self.risk_bound(in_ratio(smaller, ratio), class_prior=shares)

        smaller = least_size(bound, target, floor=floor, start=min(self.samples), most=most)
        return None if smaller is None else in_ratio(smaller, ratio)

    def within_reach(self, samples: Samples) -> tuple[int, int]:
        """`samples`, scaled down if need be to the largest size that `forecast` accepts."""
        first, second = class_sizes(samples)
        share = min(1, 3 * self._h / effective_size(samples))
        return int(share * first), int(share * second)

    def forecast(self, samples: Samples, *, class_prior: ArrayLike | None = None) -> Forecast:
        """The cross-validated error, with its limits."""
        shares = class_shares(class_sizes(samples), class_prior)
        point = self.learning_curve[-1]
        return Forecast(point.risk(shares), *point.limits(shares, self.confidence))

    def __repr__(self) -> str:
        finding = "signal" if self.has_signal else "no signal"
        doubted = "; the formula does not describe it" if self.doubts else ""
        return f"<Pilot of {self.t.size:,} features, {self.samples} samples: {finding}{doubted}>"

    def _study(self, probs: Array) -> Study:
        effects = self._likelihood.noncentralities / np.sqrt(self._h)
        masses = zip(effects.tolist(), probs.tolist(), strict=True)
        return Study(self.t.size, {d: prob for d, prob in masses if prob > 0})

    def _disagreement(self) -> list[str]:
        """A doubt, if cross-validation errs significantly more often than the bound allows."""
        measured = self.learning_curve[-1]
        shares = class_shares(self.samples, None)
        promised = self.formula_bound(measured.samples, class_prior=shares)
        least, _ = measured.limits(shares, _DISAGREEMENT_CONFIDENCE)
        if least <= promised or not self.has_signal:
            return []
        return [
            "At the pilot's own size and proportions the formula promises an error of at most "
            f"{max(promised, 0.001):.1%}, but cross-validation finds {measured.risk(shares):.1%}."
        ]


def _dependence(found: Correlation) -> list[str]:
    """A doubt, if correlation is both beyond chance and large enough to matter."""
    if found.inflation <= max(_HARMLESS_INFLATION, 1 + _INFLATION_SIGMAS * found.se):
        return []
    return [
        "The features are correlated, and the formula takes them to be independent: it counts "
        f"the same evidence about {found.inflation:,.1f} times."
    ]


def _checked_statistics(t: ArrayLike) -> Array:
    try:
        values = np.array(t, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"t must be numbers, one for each feature, not {t!r:.60}") from None
    if values.ndim != 1 or not 0 < values.size <= MAX_FEATURES:
        raise ValueError(
            f"t must list 1 to {MAX_FEATURES:,} statistics, but its shape is {values.shape}"
        )
    if (bad := np.flatnonzero(~np.isfinite(values))).size:
        raise ValueError(f"t[{bad[0]}] is {values[bad[0]]}; leave out features with no statistic")
    return values
