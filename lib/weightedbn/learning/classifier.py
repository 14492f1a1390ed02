"""The weighted classifier (3.1) for Gaussian blocks, with everything estimated."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._checks import Weight, weigh
from ..theory import Prior
from .base import BlockClassifier, column_names
from .blocks import Blocks, partition
from .moments import NEGLIGIBLE, Moments, block_moments, eigh
from .prior import estimate_prior, optimal_weights

_MAX_COEFFICIENTS = 10**8
_TABLE_STEP = 0.005  # in √u; interpolating w₀ is then good to about 1e-5


class WeightedBlockClassifier(BlockClassifier):
    """The rule (3.1), Σ w(uᵢ) Dᵢ(xᵢ), for independent Gaussian blocks with pooled covariances.

    When features are correlated across blocks, as in most real data, its probabilities are far
    too confident: use `WeightedBlockClassifierCV`.

    Blocks are runs of `block_size` columns; the last may be shorter. `blocks` may instead list
    them, by position or name, in a list or dict; an unlisted column forms a block of its own.
    `blocks="correlated"` merges correlated columns into blocks of at most `block_size`.

    The weight is w₀ of (3.9) for `prior`, or for an H estimated from the scores if that is None;
    each Dᵢ is then deflated a little, to allow for its estimated covariance. `weight` instead gives
    (3.1) for any function of u, and `unit_weight` the unweighted rule (2.5).
    `class_prior` defaults to the training frequencies.

    After fitting, `blocks_` lists each block's columns, `scores_` and `weights_` hold its u and
    w(u), and `prior_` is H (None if `weight` was given). With more than two classes the last three
    have an entry for each pair of classes, in the order of `itertools.combinations(classes_, 2)`.
    A pair's log-odds, later class over earlier, are `(X - mean_) @ coef_.T + intercept_`.

    Limits: 100 classes, 1e8 for pairs × features, and blocks no larger than samples − classes.
    """

    def __init__(
        self,
        block_size: int = 1,
        *,
        blocks: Blocks = None,
        prior: Prior | None = None,
        weight: Weight | None = None,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.block_size = block_size
        self.blocks = blocks
        self.prior = prior
        self.weight = weight
        self.class_prior = class_prior

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the blocks' means, covariances, scores and weights."""
        if not (self.prior is None or isinstance(self.prior, Prior)):
            raise ValueError(
                f"prior must be a Prior, the law H of block strengths, not {self.prior!r}; "
                "class probabilities go in class_prior"
            )
        if not (self.weight is None or callable(self.weight)):
            raise ValueError(f"weight must be a function of the score u, not {self.weight!r}")
        if self.prior is not None and self.weight is not None:
            raise ValueError("give either prior or weight, not both: a prior sets the weight")
        rows, codes = self._read(X, y)
        counts, names = np.bincount(codes), column_names(self)
        first, second = np.triu_indices(len(counts), 1)
        if len(first) * len(names) > _MAX_COEFFICIENTS:
            raise ValueError(
                f"{len(first)} pairs of classes × {len(names):,} features is over the limit of "
                f"{_MAX_COEFFICIENTS:,} coefficients"
            )
        labels = self.feature_blocks_ = partition(rows, codes, self.block_size, self.blocks, names)
        groups = [_pooled(g, counts) for g in block_moments(rows, codes, labels, names)]
        self.mean_, ranks = np.empty(len(names)), np.empty(labels.max() + 1, int)
        for group in groups:
            self.mean_[group.columns], ranks[group.blocks] = group.mean, group.rank

        pairs = [self._fit_pair(groups, ranks, counts, *pair) for pair in np.c_[first, second]]
        coef, intercept, scores, weights, priors = zip(*pairs, strict=True)
        self.coef_ = np.array(coef)
        self.intercept_ = intercept + np.log(self.class_prior_[second] / self.class_prior_[first])
        self.scores_ = scores[0] if len(pairs) == 1 else np.array(scores)
        self.weights_ = weights[0] if len(pairs) == 1 else np.array(weights)
        self.prior_ = priors[0] if len(pairs) == 1 else list(priors)
        return self

    def _fit_pair(
        self, groups: list[Moments], ranks: np.ndarray, counts: np.ndarray, a: int, b: int
    ) -> tuple[np.ndarray, float, np.ndarray, np.ndarray, Prior | None]:
        """Coefficients, intercept, scores, weights and H for class b against class a."""
        total, dof = counts[a] + counts[b], counts.sum() - len(counts)
        differences = [group.shifts[:, b] - group.shifts[:, a] for group in groups]
        t2 = np.empty(len(ranks))
        for group, d in zip(groups, differences, strict=True):
            t2[group.blocks] = counts[a] * counts[b] / total * (d**2).sum(1)
        scores = _chi_square_scale(t2, ranks, dof)
        weights, prior = self._weigh(scores, ranks)
        # The inverse of an estimated covariance is too large: by about ν / (ν − m), and because
        # the part 1 − w₀ of the mean difference is noise that the residuals never saw.
        deflation = (dof - ranks + weights * t2) / (dof + t2)
        factors = weights * deflation if self.weight is None else weights

        coef, intercept = np.empty(self.n_features_in_), 0.0
        for group, d in zip(groups, differences, strict=True):
            shrunk, slope = weights[group.blocks, None] * d, factors[group.blocks, None] * d
            # Midway between the shrunken means. Midway between the sample means, every block
            # would lean towards the larger class, whose mean carries less noise.
            centre = (counts[a] * group.shifts[:, a] + counts[b] * group.shifts[:, b]) / total
            centre += (counts[a] - counts[b]) / (2 * total) * shrunk
            coef[group.columns] = np.einsum("bij,bj->bi", group.whitener, slope)
            intercept -= (slope * centre).sum()
        return coef, intercept, scores, weights, prior

    def _weigh(self, scores: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, Prior | None]:
        """Each block's weight, and the H behind them. A constant block has weight 0."""
        weights, live = np.zeros_like(scores), ranks > 0
        if self.weight is not None:
            weights[live] = weigh(self.weight, scores[live])
            if weights.min() < 0:
                raise ValueError(f"the weight is negative at u = {scores[weights.argmin()]:.6g}")
            return weights, None
        prior = self.prior
        if prior is None:
            prior = estimate_prior(scores[live], ranks[live]) if live.any() else Prior.point(0)
        return optimal_weights(prior, scores, ranks, _TABLE_STEP), prior

    def _couple(self, scores: np.ndarray) -> np.ndarray:
        """Pairwise coupling (Price et al. 1995): 1 / P(a) = Σ_b odds of b against a."""
        count = len(self.classes_)
        first, second = np.triu_indices(count, 1)
        against = [np.c_[scores[:, first == a], -scores[:, second == a]] for a in range(count)]
        return -np.logaddexp(0, np.transpose([special.logsumexp(s, axis=1) for s in against]))


def _pooled(group: Moments, counts: np.ndarray) -> Moments:
    """The same blocks, whitened by the within-class covariance, with `shifts` on that scale."""
    shifts = group.shifts @ group.whitener
    between = np.einsum("k,bki,bkj->bij", counts, shifts, shifts)
    values, vectors = eigh(np.eye(shifts.shape[2]) - between)
    # The floor keeps a direction that separates the classes perfectly finite.
    variances = np.maximum(values, NEGLIGIBLE) / (counts.sum() - len(counts))
    rotation = vectors / np.sqrt(variances)[:, None, :]
    return group._replace(shifts=shifts @ rotation, whitener=group.whitener @ rotation)


def _chi_square_scale(t2: np.ndarray, ranks: np.ndarray, dof: int) -> np.ndarray:
    """Hotelling's T² as a score u: Wilks's log(1 + T²/ν), scaled to mean m in a useless block."""
    m = np.arange(1, max(ranks.max(), 1) + 1)
    null_mean = special.digamma((dof + 1) / 2) - special.digamma((dof + 1 - m) / 2)
    return np.r_[0, m / null_mean][ranks] * np.log1p(t2 / dof)
