"""The embedded classifier as a scikit-learn estimator."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from .basis import Name
from .categories import encode, tally
from .chordal import directed
from .fitting import DEFAULT_SIGMA, Seed, check_sigma, fit_embedded, log_marginal_likelihood
from .network import EmbeddedNetwork, as_edges
from .selection import select


class EmbeddedNetworkClassifier(ClassifierMixin, BaseEstimator):
    """p(y | x) for categorical inputs, from an inner network that is given or selected.

    `structure` lists the inner network's (parent, child) edges. An input is named by its column
    name, or by its position if X has no string names, and the class by `target`. With no
    structure, a greedy search chooses inputs and edges among the linear networks by `criterion`,
    `"bic"` or `"laplace"`. The coefficients are then the mode under φ ~ N(0, σ²I) with σ = `sigma`,
    or the maximum-likelihood ones if that is None. `random_state` starts a non-linear fit.

    Every distinct value is a category, and a column with more than `max_categories` is refused, as
    is a missing value. For a category first seen at prediction, the log-odds are averaged over that
    column's training categories, weighted by their frequencies.

    After fitting, `inputs_` are the inputs used, `edges_` the edges among them, and `steps_` the
    search's moves as ("add" or "remove", an input or a pair, gain in score). `network_` is the
    `EmbeddedNetwork`, `fit_` its `EmbeddedFit` and `log_marginal_likelihood_` its score. State i of
    an input v is `categories_[v][i]`. The commonest category is the reference, so that the prior
    does not depend on spelling, ties apart.
    """

    def __init__(
        self,
        structure: Sequence[Sequence[Any]] | None = None,
        *,
        target: str = "Y",
        criterion: str = "bic",
        sigma: float | None = DEFAULT_SIGMA,
        max_categories: int = 64,
        random_state: Seed = 0,
    ) -> None:
        self.structure = structure
        self.target = target
        self.criterion = criterion
        self.sigma = sigma
        self.max_categories = max_categories
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Select a structure unless one is given, and fit it."""
        self._check_parameters()
        columns = self._columns(X, reset=True)
        labels = self._encode_classes(y)
        check_consistent_length(X, labels)
        self.categories_, self._frequencies, data = {}, {}, {}
        for v, column in columns.items():
            counts = tally(column, f"column {v!r}")
            if len(counts) > self.max_categories:
                raise ValueError(
                    f"column {v!r} has {len(counts):,} distinct values, too many to be categorical"
                    f" (max_categories={self.max_categories}). Bin it, drop it or raise the limit"
                )
            self.categories_[v] = np.fromiter(counts, object)
            self._frequencies[v] = np.fromiter(counts.values(), float) / len(column)
            data[v] = encode(column, self.categories_[v])

        target = self.target
        while self.structure is None and target in data:
            target += "'"
        if target in data:
            raise ValueError(f"target={target!r} is also a column of X; choose another name")
        prior_scale = self.sigma if self.criterion == "laplace" else None
        self.steps_: list[tuple[str, tuple[Name, ...], float]] = []
        if self.structure is None:
            edges = self._select(data, labels, target, prior_scale)
        else:
            edges = as_edges(self.structure)
        named = {v for edge in edges for v in edge}
        if edges and target not in named:
            raise ValueError(f"no edge of the structure touches the class, target={target!r}")
        states = {v: len(self.categories_[v]) for v in data if v in named}
        network = EmbeddedNetwork({target: len(self.classes_), **states}, edges, target)

        data[target] = labels
        self.log_marginal_likelihood_ = log_marginal_likelihood(
            network, data, self.criterion, sigma=prior_scale, seed=self.random_state
        )
        self.fit_ = fit_embedded(network, data, sigma=self.sigma, seed=self.random_state)
        self.network_, self.inputs_ = network, list(network.blanket)
        self.edges_ = [edge for edge in network.edges if set(edge) <= set(network.blanket)]
        return self

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """ln p(k | x), with one column for each of `classes_`."""
        check_is_fitted(self, "network_")
        columns = self._columns(X, reset=False)
        for v, column in columns.items():
            tally(column, f"column {v!r}")
        x = {v: encode(columns[v], self.categories_[v]) for v in self.inputs_}
        scores = np.zeros((len(column), len(self.classes_)))
        for node, table in self.network_._potentials(self.fit_.coefficients).items():
            family = self.network_._families[node]
            for axis, v in enumerate(family):  # One more state, the average, for a new category.
                average = np.average(table, axis, self._frequencies[v], keepdims=True)
                table = np.concatenate([table, average], axis)
            scores += table[tuple(x[v] for v in family)]
        return log_softmax(scores, axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """p(k | x), with one column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The most probable class."""
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        return tags

    def _check_parameters(self) -> None:
        check_sigma(self.sigma)
        if self.criterion not in ("bic", "laplace"):
            raise ValueError(f"criterion must be 'bic' or 'laplace'; got {self.criterion!r}")
        if self.criterion == "laplace" and self.sigma is None:
            raise ValueError("criterion='laplace' needs a prior, so sigma cannot be None")
        if not isinstance(self.max_categories, Integral) or self.max_categories < 2:
            raise ValueError(f"max_categories must be at least 2; got {self.max_categories!r}")
        if not isinstance(self.target, str):
            raise TypeError(f"target must be a string; got {self.target!r}")
        if isinstance(self.structure, str | EmbeddedNetwork):
            raise TypeError("structure must be None or a list of edges, such as network.edges")

    def _columns(self, X: ArrayLike, reset: bool) -> dict[Name, np.ndarray]:
        # As objects, the columns of a mixed table keep their own types.
        dtype = None if isinstance(X, np.ndarray) else object
        table = validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False)
        names = list(getattr(self, "feature_names_in_", range(table.shape[1])))
        if repeated := [v for v, count in Counter(names).items() if count > 1]:
            raise ValueError(f"X has several columns named {repeated[0]!r}")
        return dict(zip(names, table.T, strict=True))

    def _encode_classes(self, y: ArrayLike) -> np.ndarray:
        if y is None:
            raise ValueError("fit requires y to be passed, but the target y is None")
        tally(np.asarray(y, object).ravel(), "y")
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        self.classes_, numbers = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y has only one class; a classifier needs at least two")
        return numbers

    def _select(
        self, data: dict[Name, np.ndarray], y: np.ndarray, target: str, sigma: float | None
    ) -> list[tuple[Name, Name]]:
        names, states = list(data), [len(self.categories_[v]) for v in data]
        graph, steps = select(np.array(list(data.values())), y, states, len(self.classes_), sigma)
        self.steps_ = [(verb, tuple(names[v] for v in on), gain) for verb, on, gain in steps]
        inner = [(names[u], names[v]) for u, v in directed(graph)]
        return [*((target, names[v]) for v in sorted(graph)), *inner]
