"""What a pilot study can promise."""

from functools import cached_property
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from .._checks import Array, class_sizes, positive
from .confidence import EffectLikelihood
from .search import Samples, class_ratio, in_ratio, least_size, target_error
from .study import Study, class_shares, effective_size
from .summary import Correlation, Summary, shuffled_statistics, summarise
from .validation import CrossValidation, Folds, Forecast, forecast

MAX_FEATURES = 10_000_000
_LEAST_SAMPLES = 3  # in a class
_LARGEST_EFFECT = 12.0  # Cohen's d; one such feature errs once in a billion, so larger are capped
# Pure noise passes for signal in fewer than one simulated pilot of a hundred.
_SIGNAL_EVIDENCE = 10.0
_DISAGREEMENT_CONFIDENCE = 0.95
_HARMLESS_INFLATION = 1.25  # as when neighbouring features have a correlation of 1/3
_INFLATION_SIGMAS = 4
_SHUFFLES = 20
_SPURIOUS_EVIDENCE = 1.0  # in a shuffled table; with more, noise passes for signal too often
_HARMLESS_MISFIT = 0.1  # Public sets stayed below this; F statistics of noise give 0.2.
_MISFIT_CHANCE = 0.01
_REACH = 3  # times the pilot's size, as far as the forecast has been tested


class Pilot:
    """An estimate of a study's effects, and a one-sided confidence bound on its error.

    Build one with `from_t` or `from_data`. Plan from `risk_bound` and `sample_size`: scaled to a
    larger size, the point estimate can be far too hopeful. If there are `doubts`, use `forecast`.

    The formula is that of `Study`, so it assumes independent Gaussian features. `from_data` tests
    that assumption, and `from_t` cannot, so its bound is only a best case. Samples and class priors
    are given as in `Study`.

    Attributes
    ----------
    study : Study
        The maximum-likelihood estimate, whose `effects` are a mapping {d: probability}. Without
        signal, it is a study in which nothing is useful.
    samples : (int, int)
        The pilot's class sizes.
    t : (features,) array
        Its t-statistics, which have `df` degrees of freedom.
    has_signal : bool
        Whether they differ from pure noise. If not, the bound is the error of guessing.
    doubts : list of str
        Why the formula does not describe these data. If there is any, the bound never goes below
        the upper limit from cross-validation, and no sample size is promised.
    learning_curve : list of CrossValidation
        The errors of `WeightedBlockClassifier` at growing training sizes. Empty without data.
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

    def __init__(
        self, t: ArrayLike, samples: Samples, confidence: float = 0.9, df: float | None = None
    ) -> None:
        if not 0.5 < positive("confidence", confidence) <= 0.995:
            raise ValueError(f"confidence must be above 0.5 and at most 0.995, not {confidence}")
        if not (df is None or (isinstance(df, Real) and df >= 1)):
            raise ValueError(f"df must be at least 1, or infinity for z statistics, not {df!r:.40}")
        self.t = _checked_statistics(t)
        self.samples = class_sizes(samples, least=_LEAST_SAMPLES)
        self.df = sum(self.samples) - 2 if df is None else df
        self.confidence = confidence
        self.classes: list | None = None
        self.learning_curve: list[CrossValidation] = []
        self.correlation: Correlation | None = None
        self._folds: Folds | None = None

        self._h = effective_size(self.samples)
        self._likelihood = self._fit(self.t)
        self._cautious: dict[float, Study] = {}
        self.has_signal = bool(self._likelihood.evidence > _SIGNAL_EVIDENCE)
        nothing = Study(self.t.size, effects={0.0: 1.0})
        self.study = self._study(self._likelihood.likeliest()) if self.has_signal else nothing
        self.doubts = self._misfit()

    @classmethod
    def from_t(
        cls, t: ArrayLike, samples: Samples, *, confidence: float = 0.9, df: float | None = None
    ) -> Self:
        """A pilot known only by its unpaired two-sample t-statistics, one for every feature.

        Its bound is a best case: for correlated features, such as genes, it is far too hopeful.

        Parameters
        ----------
        t : (features,) array
            Signs are ignored.
        samples : (int, int) or int
            The class sizes behind `t`, at least 3 each.
        confidence : float
            The confidence of the bound.
        df : float, optional
            By default n₁ + n₂ − 2. Give limma's `df.total` for a moderated t, and `np.inf` for z.
        """
        return cls(t, samples, confidence, df)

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
            Deals the rows to the folds, and shuffles the labels.
        """
        summary = summarise(X, y)
        pilot = cls(summary.t, summary.samples, confidence)
        pilot.classes = summary.classes
        pilot.correlation = summary.correlation
        rng = np.random.default_rng(seed)
        pilot._folds = Folds(summary.X, summary.second, rng)
        pilot.learning_curve = pilot._folds.plain_curve()
        pilot.doubts = [
            *_leak(summary.separating, getattr(X, "columns", None)),
            *pilot._disagreement(),
            *(_dependence(summary.correlation) or pilot._spurious_signal(summary, rng)),
        ]
        return pilot

    @cached_property
    def cv_curve(self) -> list[CrossValidation]:
        """As `learning_curve`, for `WeightedBlockClassifierCV`. It is measured when first used."""
        return self._folds.cv_curve() if self._folds else []

    def forecast(
        self, samples: Samples, *, class_prior: ArrayLike | None = None, growth: float = 1
    ) -> Forecast:
        """The error to expect of `WeightedBlockClassifierCV`: its `value`, `lower` and `upper`.

        It needs the rows, and reaches three times the pilot's size. Do not turn it into a sample
        size, which only lucky pilots would get. With `growth`, the limits are those to expect from
        a pilot that many times as large.
        """
        sizes = class_sizes(samples)
        if not self._folds:
            raise ValueError("a forecast needs the pilot's rows; use Pilot.from_data")
        if self.within_reach(sizes, positive("growth", growth)) != sizes:
            raise ValueError(
                f"a forecast reaches {_REACH} times the pilot's size, "
                f"here {self.within_reach(sizes, growth)}, and not {sizes}"
            )
        shares = class_shares(sizes, class_prior)
        return forecast(self.cv_curve[-1], sizes, shares, self.confidence, growth)

    def within_reach(self, samples: Samples, growth: float = 1) -> tuple[int, int]:
        """`samples`, scaled down if need be to the largest size that `forecast` accepts."""
        first, second = class_sizes(samples)
        share = min(1, _REACH * growth * self._h / effective_size(samples) + 1e-12)
        return int(share * first), int(share * second)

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

    def __repr__(self) -> str:
        finding = "signal" if self.has_signal else "no signal"
        doubted = "; the formula does not describe it" if self.doubts else ""
        return f"<Pilot of {self.t.size:,} features, {self.samples} samples: {finding}{doubted}>"

    def _fit(self, t: Array) -> EffectLikelihood:
        return EffectLikelihood(t, self.df, largest=_LARGEST_EFFECT * np.sqrt(self._h))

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
        first, second = measured.samples
        return [
            f"With {first} + {second} training samples the formula promises an error of at most "
            f"{max(promised, 0.001):.1%}, but the plain classifier's cross-validated error is "
            f"{measured.risk(shares):.1%}."
        ]

    def _misfit(self) -> list[str]:
        """A doubt, if no law of effects gives such statistics, or if none of them is small."""
        chance = stats.kstwobign.isf(_MISFIT_CHANCE) / np.sqrt(self.t.size)
        all_significant = abs(self.t).min() > stats.norm.isf(0.025)
        if self._likelihood.misfit <= max(_HARMLESS_MISFIT, chance) and not all_significant:
            return []
        return [
            "These do not look like the t-statistics of every feature. They may be another "
            "statistic, such as F, or the table may hold only its most significant rows."
        ]

    def _spurious_signal(self, summary: Summary, rng: np.random.Generator) -> list[str]:
        """A doubt, if the t-statistics show signal even under shuffled labels."""
        shuffled = self._fit(shuffled_statistics(summary, _SHUFFLES, rng))
        if shuffled.evidence / _SHUFFLES <= _SPURIOUS_EVIDENCE:
            return []
        return [
            "The features are far from normal, as counts that are mostly 0 are: "
            "their t-statistics are too large even when the labels are shuffled."
        ]


def _leak(columns: np.ndarray, names: ArrayLike | None) -> list[str]:
    """A doubt that names the first columns that separate the classes alone."""
    if not columns.size:
        return []
    named = columns if names is None else np.asarray(names)[columns]
    shown = ", ".join(f"{name!r:.60}" for name in named[:10].tolist())
    more = f" and {columns.size - 10:,} more" if columns.size > 10 else ""
    return [
        f"The classes are separated perfectly by a single column: {shown}{more}. "
        "If that is no measurement, leave it out, since every error here rests on it."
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
