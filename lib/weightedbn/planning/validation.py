"""What a pilot's own rows say, with no formula: cross-validated errors, and their forecast."""

import logging
import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import special, stats

from .._checks import Array
from ..families import effective_size
from .search import Samples

_FOLDS = 5
_LEAST_TRAINING = 3  # rows of each class
_REPEAT_UP_TO = 500_000  # cells; a smaller table is quick to split twice, and its curve is noisy
_MOST_TRAINING = 500  # rows of each class, for the CV classifier, whose time grows with their cube
# The samples per class at which noise doubles the discriminant's variance, b in `forecast`. A
# pilot hardly fixes it. On public sets any value from 10 to 40 did as well; the limits span them.
_NOISE_SIZE = 20
_NOISE_SIZES = (10, 40)

_log = logging.getLogger(__name__)


class Forecast(NamedTuple):
    """An error to expect, and its lower and upper limits, each one-sided."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class CrossValidation:
    """The held-out log-likelihood ratios of a classifier, at one training size."""

    samples: tuple[int, int]
    """The typical number of training rows in each class."""
    first: Array
    """The ratios, class 2 over class 1, of the rows of class 1: (repeats, rows)."""
    second: Array
    """The same for the rows of class 2."""

    def errors(self, class_prior: tuple[float, float]) -> tuple[float, float]:
        """The share of each class that was misclassified."""
        cut = math.log(class_prior[0] / class_prior[1])
        return float(np.mean(self.first >= cut)), float(np.mean(self.second < cut))

    def risk(self, class_prior: tuple[float, float]) -> float:
        """The two errors, averaged under `class_prior`."""
        return float(np.dot(class_prior, self.errors(class_prior)))

    def limits(self, class_prior: tuple[float, float], confidence: float) -> tuple[float, float]:
        """Clopper and Pearson's lower and upper limits on the risk, each one-sided.

        A row counts once however often it was held out, and less if its class is reweighted.
        """
        return _clopper_pearson(self.risk(class_prior), self.rows(class_prior), confidence)

    def rows(self, class_prior: tuple[float, float]) -> float:
        """How many independent trials the risk is worth."""
        sizes = [self.first.shape[1], self.second.shape[1]]
        return float(1 / np.sum(np.square(class_prior) / sizes))


def _clopper_pearson(error: float, rows: float, confidence: float) -> tuple[float, float]:
    wrong = rows * error
    right = rows - wrong
    lower = stats.beta.isf(confidence, wrong, right + 1) if wrong > 0 else 0
    upper = stats.beta.ppf(confidence, wrong + 1, right) if right > 0 else 1
    return float(lower), float(upper)


def forecast(
    point: CrossValidation,
    samples: Samples,
    class_prior: tuple[float, float],
    confidence: float,
    growth: float = 1,
) -> Forecast:
    """The error at `point`, and its limits, projected along Φ(−a/√(1 + b/n)), the shape of (2.6).

    With a `growth`, it is that of a pilot so many times as large, whose error lies on the curve.
    """
    rows = point.rows((0.5, 0.5))
    # Half an error is added, since no number of correct answers shows an error of 0.
    error = (rows * point.risk((0.5, 0.5)) + 0.5) / (rows + 1)
    measured, planned = (2 * effective_size(sizes) for sizes in (point.samples, samples))
    error = _projected(error, measured, growth * measured, _NOISE_SIZE)
    low, high = _clopper_pearson(error, growth * rows, confidence)

    def risk(error: float, b: float) -> float:
        return _under_prior(_projected(error, growth * measured, planned, b), class_prior)

    return Forecast(
        value=risk(min(error, 0.5), _NOISE_SIZE),
        lower=min(risk(min(low, 0.5), b) for b in _NOISE_SIZES),
        upper=max(risk(high, b) for b in _NOISE_SIZES),
    )


def _projected(error: float, start: float, end: float, b: float) -> float:
    """`error` at `start` samples per class, moved to `end`. One above guessing does not move."""
    gain = math.sqrt((1 + b / start) / (1 + b / end))
    return float(special.ndtr(gain * special.ndtri(error))) if error < 0.5 else error


def _under_prior(error: float, class_prior: tuple[float, float]) -> float:
    """The risk of a normal discriminant whose `error` between equally likely classes is given."""
    if error >= 0.5:
        return 2 * error * min(class_prior)
    margin = -special.ndtri(error)
    shift = math.log(class_prior[0] / class_prior[1]) / (2 * margin)
    return float(np.dot(class_prior, special.ndtr([-margin - shift, -margin + shift])))


class Folds:
    """Stratified cross-validation of the rows X, of which `second` marks those of class 2."""

    def __init__(self, X: Array, second: np.ndarray, rng: np.random.Generator) -> None:
        self._X, self._second = X, second
        classes = [np.flatnonzero(~second), np.flatnonzero(second)]
        repeats = 2 if X.size <= _REPEAT_UP_TO else 1
        self._shuffles = [[rng.permutation(rows) for rows in classes] for _ in range(repeats)]

    def plain_curve(self) -> list[CrossValidation]:
        """`WeightedBlockClassifier`, on a quarter, a half and all of the rows outside each fold."""
        from ..learning import WeightedBlockClassifier  # scikit-learn loads only with data

        return self._curve(WeightedBlockClassifier, {0.25: 2, 0.5: 2, 1: 2}, len(self._X))

    def cv_curve(self) -> list[CrossValidation]:
        """`WeightedBlockClassifierCV`, which is slower, on a half and all of those rows."""
        from ..learning import WeightedBlockClassifierCV

        return self._curve(WeightedBlockClassifierCV, {0.5: 1, 1: 2}, _MOST_TRAINING)

    def _curve(self, kind: Any, repeats: dict[float, int], most: int) -> list[CrossValidation]:
        """A point for each share of the rows in `repeats`, which says how often to split for it."""
        X, second = self._X, self._second
        outside = np.bincount(second) * (1 - 1 / _FOLDS)
        curve = []
        for share in repeats:
            n1, n2 = (round(share * min(rows, most)) for rows in outside)
            if share < 1 and min(n1, n2) < _LEAST_TRAINING:
                continue
            _log.info("cross-validating %s on %d + %d rows", kind.__name__, n1, n2)
            shuffles = self._shuffles[: repeats[share]]
            ratios = np.empty((len(shuffles), len(X)))
            for repeat, shuffled in enumerate(shuffles):
                for fold in range(_FOLDS):
                    train, test = _split(shuffled, fold, share, most)
                    model = kind(class_prior=[0.5, 0.5]).fit(X[train], second[train])
                    ratios[repeat, test] = model.decision_function(X[test])
            curve.append(CrossValidation((n1, n2), ratios[:, ~second], ratios[:, second]))
        return curve


def _split(classes: list[np.ndarray], fold: int, share: float, most: int) -> list[np.ndarray]:
    """The training rows and the test rows of one fold, training on `share` of what is left."""
    train, test = [], []
    for rows in classes:
        parts = np.array_split(rows, _FOLDS)
        rest = np.concatenate(parts[fold + 1 :] + parts[:fold])[:most]
        train.append(rest[: round(share * rest.size)])
        test.append(parts[fold])
    return [np.concatenate(train), np.concatenate(test)]
