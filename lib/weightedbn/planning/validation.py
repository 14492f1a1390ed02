"""What a pilot's own rows say, with no formula: cross-validated errors, and correlation."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from .._checks import Array

_FOLDS = 5
_TRAINING_SHARES = (0.25, 0.5, 1.0)  # of each fold's training rows: the learning curve
_LEAST_TRAINING = 3  # rows of each class
_REPEAT_UP_TO = 500_000  # cells; a smaller table is quick to split twice, and its curve is noisy


class Correlation(NamedTuple):
    """How many times correlation multiplies the variance that noise adds to the discriminant."""

    inflation: float
    se: float


class Forecast(NamedTuple):
    """An error to expect, and its limits."""

    value: float
    lower: float
    upper: float


@dataclass(frozen=True)
class CrossValidation:
    """The held-out log-likelihood ratios of `WeightedBlockClassifier`, at one training size."""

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
        sizes = [self.first.shape[1], self.second.shape[1]]
        rows = 1 / np.sum(np.square(class_prior) / sizes)
        wrong = rows * self.risk(class_prior)
        right = rows - wrong
        lower = stats.beta.isf(confidence, wrong, right + 1) if wrong > 0 else 0
        upper = stats.beta.ppf(confidence, wrong + 1, right) if right > 0 else 1
        return float(lower), float(upper)


def learning_curve(X: Array, second: np.ndarray, rng: np.random.Generator) -> list[CrossValidation]:
    """Stratified cross-validation at growing training sizes. `second` marks the rows of class 2."""
    from ..learning import WeightedBlockClassifier  # scikit-learn loads only when there are data

    classes = [np.flatnonzero(~second), np.flatnonzero(second)]
    repeats = 2 if X.size <= _REPEAT_UP_TO else 1
    shuffles = [[rng.permutation(rows) for rows in classes] for _ in range(repeats)]
    curve = []
    for share in _TRAINING_SHARES:
        n1, n2 = (round(share * rows.size * (1 - 1 / _FOLDS)) for rows in classes)
        if share < 1 and min(n1, n2) < _LEAST_TRAINING:
            continue
        ratios = np.empty((repeats, len(X)))
        for repeat, shuffled in enumerate(shuffles):
            for fold in range(_FOLDS):
                train, test = _split(shuffled, fold, share)
                model = WeightedBlockClassifier(class_prior=[0.5, 0.5])
                ratios[repeat, test] = model.fit(X[train], second[train]).decision_function(X[test])
        curve.append(CrossValidation((n1, n2), ratios[:, ~second], ratios[:, second]))
    return curve


def _split(classes: list[np.ndarray], fold: int, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The training rows and the test rows of one fold, training on `share` of what is left."""
    train, test = [], []
    for rows in classes:
        parts = np.array_split(rows, _FOLDS)
        rest = np.concatenate(parts[fold + 1 :] + parts[:fold])
        train.append(rest[: round(share * rest.size)])
        test.append(parts[fold])
    return np.concatenate(train), np.concatenate(test)


def correlation(residuals: Array, dof: int) -> Correlation:
    """1 + (p - 1) × the mean squared correlation of p features, less what chance gives.

    `residuals` are within classes, with `dof` degrees of freedom, and each column has length 1.
    Between independent features r² has the mean 1/dof, and a variance below 2/dof².
    """
    rows, p = residuals.shape
    gram = residuals @ residuals.T if rows < p else residuals.T @ residuals
    excess = np.sum(gram**2) - p - p * (p - 1) / dof
    return Correlation(float(1 + excess / (p * (1 - 1 / dof))), 2 / (dof - 1))
