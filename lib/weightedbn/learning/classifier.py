"""The weighted classifier (3.1) for Gaussian blocks, with everything estimated."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._checks import Weight
from .._estimators import all_or_nothing, column_names
from ..theory import Prior
from .base import ClassPrior, LinearClassifier
from .blocks import Blocks, partition
from .missing import BlockMatrices, Covariance, relative_information
from .moments import NEGLIGIBLE, Moments, Summary, summarise
from .prior import Weighting


class _Pooled(NamedTuple):
    """Blocks of one size, with the covariance S that is pooled over the classes."""

    moments: Moments
    dof: np.ndarray  # (b,) ν
    covariance: np.ndarray  # (b, m, m) S
    precision: np.ndarray  # (b, m, m) S⁻¹, or 0 along redundant directions


class _Contrast(NamedTuple):
    """How two classes differ."""

    difference: np.ndarray  # (features,) d, the later class's mean less the earlier one's
    direction: np.ndarray  # (features,) S⁻¹d
    centre: np.ndarray  # (features,) the mean of both classes' rows, less the grand mean
    imbalance: np.ndarray  # (blocks,) (n₁ − n₂) / (n₁ + n₂)
    h: np.ndarray  # (blocks,) n₁n₂ / (n₁ + n₂)
    t2: np.ndarray  # (blocks,) Hotelling's T²
    dof: np.ndarray  # (blocks,)
    ranks: np.ndarray  # (blocks,) 0 where the rows are too few to compare the classes


class WeightedBlockClassifier(LinearClassifier):
    """The rule (3.1), Σ w(uᵢ) Dᵢ(xᵢ), for independent Gaussian blocks with pooled covariances.

    When features are correlated across blocks, as in most real data, its probabilities are far
    too confident: use `WeightedBlockClassifierCV`. A missing value (NaN) adds no evidence.

    Parameters
    ----------
    block_size : int, default 1
        Blocks are runs of this many columns; the last may be shorter.
    blocks : list or dict of lists of columns, or "correlated", optional
        The blocks, by column name, or by position unless the names are whole numbers. An unlisted
        column forms a block of its own. "correlated" merges correlated columns into blocks of at
        most `block_size`.
    prior : Prior, optional
        The law H of block strengths, for the weight w₀ of (3.9). By default it is estimated from
        the scores. Either way each Dᵢ is deflated a little, to allow for its estimated covariance.
    weight : callable, optional
        Any function of u, in place of w₀. `unit_weight` gives the unweighted rule (2.5).
    class_prior : list, dict, Series or "balanced", optional
        The class probabilities: by label, or as a list in the order of `classes_`. By default,
        the training frequencies.

    Attributes
    ----------
    blocks_ : list of lists
        Each block's columns.
    scores_, weights_ : ndarray of shape (blocks,), or (pairs, blocks) with more than two classes
        Each block's u and w(u). Pairs are in the order of `itertools.combinations(classes_, 2)`.
    prior_ : Prior, or a list with one for each pair
        H, or None if `weight` was given.
    coef_, intercept_, mean_ : ndarray of shapes (pairs, features), (pairs,) and (features,)
        A pair's log-odds, later class over earlier, are `(X - mean_) @ coef_.T + intercept_`.
    feature_importances_ : ndarray of shape (features,)
        The change in log-odds per standard deviation of a feature, as a root mean square over the
        pairs. Unlike `coef_`, it does not depend on units.

    Notes
    -----
    Limits: 100 classes, 1e8 for pairs × features, and blocks no larger than samples − classes.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y = np.arange(60) % 2
    >>> X = rng.normal(size=(60, 500))
    >>> X[y == 1, :3] += 2
    >>> model = WeightedBlockClassifier().fit(X, y)
    >>> np.flatnonzero(model.weights_ > 0.5).tolist()
    [0, 1, 2]
    >>> model.predict_proba(np.full((1, 500), np.nan)).round(2).tolist()
    [[0.5, 0.5]]
    """

    def __init__(
        self,
        block_size: int = 1,
        *,
        blocks: Blocks = None,
        prior: Prior | None = None,
        weight: Weight | None = None,
        class_prior: ClassPrior = None,
    ) -> None:
        self.block_size = block_size
        self.blocks = blocks
        self.prior = prior
        self.weight = weight
        self.class_prior = class_prior

    @all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Estimate the blocks' means, covariances, scores and weights.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, features)
        y : array of shape (rows,)
        """
        weighting = Weighting(self.prior, self.weight)
        rows, codes = self._read(X, y)
        names = column_names(self)
        pairs = self._pairs(len(names))
        self.feature_blocks_ = partition(rows, codes, self.block_size, self.blocks, names)
        summary = summarise(rows, codes, self.feature_blocks_, names)
        pooled = [_pool(moments) for moments in summary.by_size]

        self.coef_ = np.empty((len(pairs), len(names)))
        self._neutral = np.empty_like(self.coef_)
        scores = np.empty((len(pairs), len(summary.ranks)))
        weights = np.empty_like(scores)
        priors = []
        for i, (a, b) in enumerate(pairs):
            contrast = _contrast(summary, pooled, a, b)
            scores[i] = chi_square_scale(contrast.t2, contrast.dof, contrast.ranks)
            weights[i], prior = weighting(
                scores[i], contrast.ranks, relative_information(contrast.h)
            )
            priors.append(prior)
            self.coef_[i], self._neutral[i] = self._linear_rule(contrast, weights[i])

        self.mean_ = summary.mean
        self.intercept_ = self._prior_log_odds() - np.vecdot(self.coef_, self._neutral)
        self._show(scores, weights, priors)
        squares = sum(np.square(coef * summary.spread) for coef in self.coef_)
        self.feature_importances_ = np.sqrt(squares / len(pairs))
        own = [BlockMatrices(part.moments.columns, part.covariance) for part in pooled]
        no_factors = np.empty((0, len(names)))
        self._covariance = Covariance(summary.spread, no_factors, own, floor=NEGLIGIBLE)
        return self

    def _linear_rule(
        self, contrast: _Contrast, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A pair's coefficients, and the point where its evidence is 0, less the grand mean."""
        factors = weights
        if self.weight is None:
            factors = deflated(weights, contrast.t2, contrast.dof, contrast.ranks)
        # Midway between the shrunken means. Midway between the sample means, every block would
        # lean towards the larger class, whose mean carries less noise.
        lean = weights * contrast.imbalance / 2
        neutral = contrast.centre + lean[self.feature_blocks_] * contrast.difference
        return factors[self.feature_blocks_] * contrast.direction, neutral

    def _logits(self, scores: np.ndarray) -> np.ndarray:
        """Pairwise coupling (Price et al. 1995): 1 / P(a) = Σ_b odds of b against a.

        The pairs need not agree, so the prior would not pass through this as Bayes' rule says.
        Only the evidence is coupled, and the prior is applied afterwards.
        """
        against = self._against(scores - self._prior_log_odds())
        largest = against.max(axis=2)
        odds = np.exp(against - largest[:, :, None]).sum(axis=2)
        return np.log(self.class_prior_) - largest - np.log(odds)


def _pool(moments: Moments) -> _Pooled:
    """The within-class covariance of each block: its total scatter less that between classes."""
    counts, shifts = moments.counts, moments.shifts
    dof = np.maximum(counts - 1, 0).sum(axis=0)
    divisor = np.maximum(dof, 1)[:, None, None]
    within = moments.scatter - np.einsum("kb,kbi,kbj->bij", counts, shifts, shifts)
    if within.shape[1] == 1:  # The same as below, without a call to LAPACK for each column.
        scale = moments.whitener**2
        precision = scale / np.maximum(within * scale, NEGLIGIBLE) * divisor
        return _Pooled(moments, dof, within / divisor, precision)
    shares, vectors = np.linalg.eigh(moments.whitener.mT @ within @ moments.whitener)
    # The floor keeps a direction that separates the classes perfectly finite.
    root = moments.whitener @ vectors / np.sqrt(np.maximum(shares, NEGLIGIBLE))[:, None, :]
    return _Pooled(moments, dof, within / divisor, root @ root.mT * divisor)


def _contrast(summary: Summary, pooled: list[_Pooled], a: int, b: int) -> _Contrast:
    """Class b against class a, in every block."""
    difference, direction, centre = np.empty((3, len(summary.mean)))
    imbalance, h, t2 = np.empty((3, len(summary.ranks)))
    dof, ranks = np.empty((2, len(summary.ranks)), int)
    for part in pooled:
        blocks, columns = part.moments.blocks, part.moments.columns
        n_a, n_b = part.moments.counts[[a, b]]
        total = np.maximum(n_a + n_b, 1)
        comparable = (n_a > 0) & (n_b > 0) & (part.dof >= part.moments.rank)
        d = part.moments.shifts[b] - part.moments.shifts[a]
        solved = np.einsum("bij,bj->bi", part.precision, d) * comparable[:, None]
        difference[columns] = d
        # A column's mean stands in for its gaps within a block, and hides that part of its noise.
        direction[columns] = solved * relative_information(part.moments.seen)
        centre[columns] = part.moments.shifts[a] + (n_b / total)[:, None] * d
        imbalance[blocks] = (n_a - n_b) / total
        h[blocks] = n_a * n_b / total
        t2[blocks] = h[blocks] * np.einsum("bi,bi->b", d, solved).clip(min=0)
        dof[blocks] = np.maximum(part.dof, 1)
        ranks[blocks] = part.moments.rank * comparable
    return _Contrast(difference, direction, centre, imbalance, h, t2, dof, ranks)


def chi_square_scale(t2: np.ndarray, dof: ArrayLike, ranks: ArrayLike) -> np.ndarray:
    """Hotelling's T² as a score u: Wilks's log(1 + T²/ν), scaled to mean m in a useless block."""
    nu, m = np.asarray(dof), np.maximum(ranks, 1)
    if np.ptp(nu) == np.ptp(m) == 0:  # as in complete data; digamma is slow
        nu, m = nu.max(), m.max()
    null_mean = special.digamma((nu + 1) / 2) - special.digamma((nu - m + 1) / 2)
    return m / null_mean * np.log1p(t2 / nu)


def deflated(weights: np.ndarray, t2: np.ndarray, dof: Any, ranks: Any) -> np.ndarray:
    """w₀, lowered because the inverse of an estimated covariance is too large.

    It is so by about ν / (ν − m), and because the part 1 − w₀ of the mean difference is noise that
    the residuals never saw.
    """
    return weights * (dof - ranks + weights * t2) / (dof + t2)
