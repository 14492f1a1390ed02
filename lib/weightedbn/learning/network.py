"""The paper's classifier (3.1), in which each class has its own parameters in every block."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Weight
from .._estimators import all_or_nothing, column_names
from ..families import Family, effective_size
from ..families.consistency import require_family
from ..theory import Prior
from .base import BlockClassifier, ClassPrior
from .blocks import Blocks, equal_blocks
from .likelihood import likelihood_ratio, off_the_edge, warn_of_misfit
from .prior import Weighting
from .sufficient import Statistics

_LEAST_LEAD = 1e-9  # in log-odds, of the winner of the vote: just enough to survive rounding


class NetworkClassifier(BlockClassifier):
    """The rule (3.1), Σ w(uᵢ) [ℓᵢ(xᵢ; θ̂¹) − ℓᵢ(xᵢ; θ̂²)], for independent blocks of one family.

    It sees any difference that the family can express, such as one in spread or in a dependence.
    It trusts that family, and warns if the data plainly do not fit. A missing value is refused.

    Parameters
    ----------
    family : Family
        The law of a block. A discrete node's states are coded 0, 1, ...
    blocks : list or dict of lists of columns, optional
        Each block's columns, in the order of the family's nodes. By default, consecutive columns.
    prior, weight, class_prior
        As in `WeightedBlockClassifier`.
    literal : bool, default False
        True gives the paper's rule to the letter, which assumes classes of equal size. The default
        is our refinement, which agrees with it to first order. It scores a block by its likelihood
        ratio, and applies the weight by shrinking each class's average of T(x) to the pooled one.

    Attributes
    ----------
    blocks_, scores_, weights_, prior_
        As in `WeightedBlockClassifier`.

    Notes
    -----
    Of three or more classes, the one that wins the most pairwise comparisons is chosen (section 2).
    A tie goes to the class whose worst defeat is the mildest, and then to the earlier one.

    Limits: 100 classes, and 1e8 for pairs of classes × blocks × the length of T.

    Examples
    --------
    The classes differ only in the spread of the first three columns.

    >>> from weightedbn import Normal
    >>> y = np.arange(200) % 2
    >>> X = np.random.default_rng(0).normal(size=(200, 500))
    >>> X[y == 1, :3] *= 2
    >>> model = NetworkClassifier(Normal()).fit(X, y)
    >>> np.flatnonzero(model.weights_ > 0.5).tolist()
    [0, 1, 2]
    """

    def __init__(
        self,
        family: Family,
        blocks: Blocks = None,
        prior: Prior | None = None,
        weight: Weight | None = None,
        class_prior: ClassPrior = None,
        literal: bool = False,
    ) -> None:
        self.family = family
        self.blocks = blocks
        self.prior = prior
        self.weight = weight
        self.class_prior = class_prior
        self.literal = literal

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit each block in each class, score it, learn H unless it is given, and weight.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, features)
        y : array of shape (rows,)
        """
        if not isinstance(self.literal, bool | np.bool_):
            raise ValueError(f"literal must be True or False, not {self.literal!r}")
        weighting = Weighting(self.prior, self.weight)
        rows, codes = self._read(X, y)
        family, names, sizes = self.family, column_names(self), np.bincount(codes)
        require_family(family, sizes.max())
        columns = equal_blocks(self.blocks, family.n_columns, names)
        self.blocks_ = np.fromiter(names, object)[columns].tolist()
        self._statistics = statistics = Statistics(family, columns, rows, names)
        pairs = self._pairs(len(columns) * statistics.length)

        # 1. All that a block's fit needs of a class is its average of T(x).
        averages = statistics.averages(rows, codes == np.arange(len(sizes))[:, None])
        with np.errstate(all="ignore"):  # A block that has no fit at all gets no weight.
            averages = off_the_edge(family, averages, sizes)
            warn_of_misfit(statistics, rows, in_class=codes == sizes.argmax())

        rules = []
        for pair in map(list, pairs):
            # 2. Score each block (section 2.2).
            u = self._separation(averages[pair], sizes[pair])
            live = statistics.varies & np.isfinite(u)
            u = np.where(live, u.clip(0), 0)
            # 3. Learn H from the scores, and take the weight (3.9).
            w, H = weighting(u, family.m * live)
            # 4. Add up the weighted log-likelihood ratios (3.1).
            slope, offset = self._discriminant(averages[pair], sizes[pair], w)
            rules.append((u, w, H, slope, offset))

        scores, weights, priors, slopes, offsets = zip(*rules, strict=True)
        self._show(np.array(scores), np.array(weights), list(priors))
        self._slopes = np.stack(slopes, axis=-1)
        self._intercepts = self._prior_log_odds() - offsets  # the threshold of (2.1)
        return self

    def _separation(self, averages: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Each block's score for two classes: nĴ/2, or our likelihood ratio in its place."""
        with np.errstate(all="ignore"):
            if not self.literal:
                return likelihood_ratio(self.family, averages, sizes)
            fits = map(self.family.fit_sample, averages, sizes.tolist())
            return effective_size(sizes.tolist()) * self.family.divergence(*fits)

    def _discriminant(
        self, averages: np.ndarray, sizes: np.ndarray, w: np.ndarray
    ) -> tuple[np.ndarray, float]:
        """The slopes and the offset for which (3.1) is Σᵢ slopeᵢ·T(xᵢ) − offset."""
        kept = w > 0
        slopes = np.zeros(averages.shape[1:])
        if not kept.any():
            return slopes, 0.0
        averages, w = averages[:, kept], w[kept]
        if not self.literal:
            # Beyond 1 the averages could leave the family, so the rest of w stays a factor.
            shrinkage = np.minimum(w, 1)
            pooled = np.average(averages, axis=0, weights=sizes)
            averages = pooled + shrinkage[:, None] * (averages - pooled)
            w = w / shrinkage
            sizes = np.full(2, sizes.sum())  # Both are smoothed alike, so that they meet at w = 0.
        fits = map(self.family.fit_sample, averages, sizes.tolist())
        (eta2, offset2), (eta1, offset1) = map(self.family.natural, fits)
        slopes[kept] = w[:, None] * (eta1 - eta2)
        return slopes, np.sum(w * (offset1 - offset2))

    def _scores(self, rows: np.ndarray) -> np.ndarray:
        """Each pair's log-odds. The later of its two classes is the paper's class 1."""
        sums = [np.tensordot(T, self._slopes, axes=2) for _, T in self._statistics.of(rows)]
        return np.vstack(sums) + self._intercepts

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        """Each class's worst log-odds against another, held below those of the vote's winner.

        Where the pairs agree with each other, as they do unweighted, this is Bayes' rule.
        """
        against = self._against(scores)
        votes = (against < 0).sum(axis=2)
        leads = votes == votes.max(axis=1, keepdims=True)
        worst = -against.max(axis=2)
        worst -= np.where(leads, worst, -np.inf).max(axis=1, keepdims=True)
        return np.where(leads, worst, np.minimum(worst, -_LEAST_LEAD))
