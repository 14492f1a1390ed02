"""What the two classifiers share: checking input, and turning linear scores into predictions."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_MAX_CLASSES = 100
# Values are checked later, where the error can name the column and costs no pass of its own.
_ARRAY = {"dtype": [np.float64, np.float32], "ensure_all_finite": False}


class BlockClassifier(ClassifierMixin, BaseEstimator):
    """A rule built on the scores `(X − mean_) @ coef_.T + intercept_`."""

    class_prior: ArrayLike | None
    coef_: np.ndarray
    feature_blocks_: np.ndarray
    intercept_: np.ndarray
    mean_: np.ndarray

    @property
    def blocks_(self) -> list[list[str] | list[int]]:
        """Each block's columns: names after fitting on a DataFrame, otherwise positions."""
        check_is_fitted(self, "coef_")
        names = column_names(self)
        blocks: list[list] = [[] for _ in range(self.feature_blocks_.max() + 1)]
        for name, block in zip(names, self.feature_blocks_, strict=True):
            blocks[block].append(name)
        return blocks

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The log-odds of `classes_[1]`; with more than two classes, each log-probability."""
        log_p = self.predict_log_proba(X)
        return log_p[:, 1] - log_p[:, 0] if log_p.shape[1] == 2 else log_p

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """The logarithm of each class's probability, in the order of `classes_`."""
        check_is_fitted(self, "coef_")
        rows = validate_data(self, X, reset=False, **_ARRAY)
        scores = np.tile(self.intercept_, (len(rows), 1))
        with np.errstate(invalid="ignore", over="ignore"):
            for part in gen_batches(rows.shape[1], max(2**20 // len(rows), 1)):
                require_finite(rows[:, part], column_names(self)[part])
                scores += (rows[:, part] - self.mean_[part]) @ self.coef_[:, part].T
        if (bad := np.flatnonzero(~np.isfinite(scores).all(1))).size:
            raise ValueError(f"row {bad[0]} is so far from the training data that it overflows")
        if len(self.classes_) == 2:
            return special.log_expit(scores * [-1, 1])
        return special.log_softmax(self._couple(scores), axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Each class's probability, in the order of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class, (1.1)."""
        likeliest = self.predict_proba(X).argmax(1)
        return self.classes_[likeliest]

    def _couple(self, scores: np.ndarray) -> np.ndarray:
        """The log-probabilities of three or more classes, up to a constant in each row."""
        return scores

    def _read(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """The rows and their class numbers. Sets `classes_` and `class_prior_`."""
        rows, labels = validate_data(self, X, y, **_ARRAY)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        count = len(self.classes_)
        if count == 1:
            raise ValueError(f"y has only one class, {self.classes_.tolist()[0]!r}; two are needed")
        if count > _MAX_CLASSES:
            raise ValueError(f"y has {count} classes; the limit is {_MAX_CLASSES}")
        if count == len(codes):
            raise ValueError("every class has 1 sample; a variance needs a class with two")
        given = np.bincount(codes) / len(codes) if self.class_prior is None else self.class_prior
        self.class_prior_ = prior = np.array(given, float)
        if prior.shape != (count,) or not (prior > 0).all() or not np.isclose(prior.sum(), 1):
            raise ValueError(
                f"class_prior must be {count} positive numbers that sum to 1, one for each of "
                f"{self.classes_.tolist()}, not {self.class_prior!r}"
            )
        return rows, codes


def column_names(model: BaseEstimator) -> list[str] | range:
    """What errors call each column: its name in a DataFrame, or else its position."""
    names = getattr(model, "feature_names_in_", None)
    return range(model.n_features_in_) if names is None else list(names)


def require_finite(X: np.ndarray, names: list[str] | range) -> None:
    """Raise an error that names the first column with a missing or infinite value."""
    if (bad := np.flatnonzero(~np.isfinite(X).all(0))).size:
        kind = "NaN" if np.isnan(X[:, bad[0]]).any() else "infinity"
        raise ValueError(f"column {names[bad[0]]!r} contains {kind}; impute or drop it first")
