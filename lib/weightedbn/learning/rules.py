"""The candidate rules for correlated features, worked out in the span of the rows."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special
from sklearn.utils import gen_batches

from .folds import NEVER
from .moments import BATCH, NEGLIGIBLE
from .prior import fit_prior, optimal_weights

# Skewed counts, or the classes themselves, lift an eigenvalue a little past the bound for noise.
# Real factors pass it by more than this ratio.
STRONG_FACTOR = 2.0

_PRIOR_STEP = 0.25  # coarse, because H is estimated for every fold and ridge
_WEIGHT_RTOL = 0.01  # of w₀, to suit that step
_MAX_SCORE = 150.0  # a block this strong has weight near 1 whatever its score
_FACTORS = 24  # principal components whose loadings are followed feature by feature
_NULL_TAIL = 1e-3  # a score that so few useless blocks reach is taken to be signal


@dataclass(frozen=True)
class RowSpace:
    """The standardised rows as `coordinates` in an orthonormal basis, `mix @ span`.

    With p features and rank r, the basis is r × p: cheaper to apply than to form.
    """

    coordinates: np.ndarray  # (rows, r), in increasing order of variance
    mix: np.ndarray
    span: np.ndarray

    def to_features(self, vectors: np.ndarray) -> np.ndarray:
        """(..., r) -> (..., p)."""
        return np.tensordot(vectors @ self.mix, self.span, axes=1)

    def to_coordinates(self, vectors: np.ndarray) -> np.ndarray:
        """(..., p) -> (..., r), dropping whatever the rows do not span."""
        return np.tensordot(vectors, self.span.T, axes=1) @ self.mix.T


def row_space(Z: np.ndarray) -> RowSpace:
    """The span of the rows of Z, from the smaller of its Gram matrices."""
    wide = Z.shape[1] >= len(Z)
    values, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    kept = values > NEGLIGIBLE * values[-1]
    lengths = np.sqrt(values[kept])
    vectors = vectors[:, kept]
    if wide:
        return RowSpace(vectors * lengths, (vectors / lengths).T, Z)
    return RowSpace(Z @ vectors, np.eye(len(lengths)), vectors.T)


class Scatter:
    """The class means of some rows, and the principal axes of their within-class scatter S."""

    def __init__(self, rows: np.ndarray, codes: np.ndarray) -> None:
        means = np.array([rows[codes == code].mean(axis=0) for code in range(codes.max() + 1)])
        self.counts = np.bincount(codes)
        self.mean_shifts = means - rows.mean(axis=0)
        self.residuals = rows - means[codes]
        wide = rows.shape[1] > len(rows)
        factor = self.residuals.T if wide else self.residuals
        values, vectors = np.linalg.eigh(factor.T @ factor)
        kept = values > NEGLIGIBLE * np.square(rows).sum() / max(rows.shape[1], 1)
        self.values = values[kept]
        self.axes = factor @ vectors[:, kept] / np.sqrt(self.values) if wide else vectors[:, kept]

    def whiten(self, vectors: np.ndarray, ridges: np.ndarray) -> np.ndarray:
        """v (I + S/λ)^(−1/2), where λ is a ridge times the mean eigenvalue.

        `vectors` is (contrasts, r) or (..., ridges, contrasts, r); the result is the latter.
        """
        relative = self.values * len(self.values) / self.values.sum()
        change = (1 + relative / ridges[:, None, None]) ** -0.5 - 1
        return vectors + (vectors @ self.axes * change) @ self.axes.T

    def common_factors(self, n_features: int, margin: float = 1.0) -> np.ndarray:
        """The rows' scores on the axes that noise cannot explain: orthonormal, (factors, rows)."""
        # Marchenko and Pastur's bound on the eigenvalues of independent, standardised features.
        noise = (np.sqrt(len(self.residuals)) + np.sqrt(n_features)) ** 2
        strong = np.flatnonzero(self.values > margin * noise)[-_FACTORS:]
        return (self.residuals @ self.axes[:, strong] / np.sqrt(self.values[strong])).T


class Rules(NamedTuple):
    """One linear rule W·w·W·d for each (weight, ridge, contrast), the arrays' leading axes.

    d is a class mean less the grand mean, W a ridge's whitening, and w either 1 or w₀.
    """

    shifts: np.ndarray  # w·W·d, by feature
    spanned: np.ndarray  # the same, by coordinate
    directions: np.ndarray  # W applied again, by coordinate

    def lengths(self) -> np.ndarray:
        """The size of each (weight, ridge) pair's shifts."""
        return np.sqrt(np.vecdot(self.shifts, self.shifts).sum(axis=2))


class Candidates:
    """The rules that may enter the blend, ready to be fitted on any subset of the rows."""

    def __init__(
        self,
        Z: np.ndarray,
        codes: np.ndarray,
        blocks: np.ndarray,
        ranks: np.ndarray,
        ridges: np.ndarray,
        weighted: bool,
    ) -> None:
        self.space = row_space(Z)
        self.codes = codes
        self.blocks = blocks
        self.ranks = ranks
        self.ridges = ridges
        self.weighted = weighted
        # With two classes, one contrast with the grand mean is a multiple of the other.
        self.contrasts = [1] if codes.max() == 1 else list(range(codes.max() + 1))
        self.variance_left = self._variance_left()
        self.scatter = Scatter(self.space.coordinates, codes)
        self._tails = self._heaviness_of_tails(Z)
        # By rank: the score that useless blocks seldom pass, and their mean score below it.
        m = np.arange(ranks.max() + 1)
        cut = special.chdtri(np.maximum(m, 1), _NULL_TAIL)
        self._null_cut = cut[ranks]
        self._null_mean = (m * special.chdtr(m + 2, cut) / (1 - _NULL_TAIL))[ranks]

    def cross_validate(self, folds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each rule's scores for the rows that it did not see, and its typical length.

        Their shapes are (weights, ridges, contrasts, rows) and (weights, ridges).
        """
        rows = self.space.coordinates
        n_weights = 2 if self.weighted else 1
        scores = np.zeros((n_weights, len(self.ridges), len(self.contrasts), len(rows)))
        lengths = []
        tests = [folds == fold for fold in np.unique(folds[folds != NEVER])]
        # Folds are fitted several at a time, to share each pass over the data.
        per_fold = len(self.ridges) * len(self.contrasts) * len(self.blocks) + rows.size
        for part in gen_batches(len(tests), BATCH // per_fold + 1):
            scatters = [Scatter(rows[~test], self.codes[~test]) for test in tests[part]]
            for test, rules in zip(tests[part], self._fit(scatters), strict=True):
                scores[..., test] = rules.directions @ (rows[test] - rows[~test].mean(axis=0)).T
                lengths.append(rules.lengths())
        return scores, np.sqrt(np.mean(np.square(lengths), axis=0))

    def refit(self, sizes: np.ndarray) -> np.ndarray:
        """The sum of the rules fitted on all rows, at these lengths: (contrasts, features)."""
        (rules,) = self._fit([self.scatter])
        lengths = rules.lengths()
        slopes = sizes / np.where(lengths > NEGLIGIBLE, lengths, np.inf)
        # Whitening changes only the part of a vector that the rows span.
        change = np.tensordot(slopes, rules.directions - rules.spanned, axes=2)
        return np.tensordot(slopes, rules.shifts, axes=2) + self.space.to_features(change)

    def _fit(self, scatters: list[Scatter]) -> list[Rules]:
        """Every rule, from each of several sets of rows."""
        whitened = [s.whiten(s.mean_shifts[self.contrasts], self.ridges) for s in scatters]
        spanned = [np.array(whitened)]
        shifts = [self.space.to_features(spanned[0])]
        if self.weighted:
            shifts.append(np.array(list(map(self._weighted_by_w0, shifts[0], scatters))))
            spanned.append(self.space.to_coordinates(shifts[1]))
        by_scatter = zip(scatters, np.stack(shifts, axis=1), np.stack(spanned, axis=1), strict=True)
        return [Rules(wide, short, s.whiten(short, self.ridges)) for s, wide, short in by_scatter]

    def _weighted_by_w0(self, shifts: np.ndarray, scatter: Scatter) -> np.ndarray:
        """Each shift over the variance that whitening left in it, times w₀ of its z²."""
        contrast_variance = 1 / scatter.counts[self.contrasts, None] - 1 / scatter.counts.sum()
        scaled = shifts / self.variance_left[:, None]
        z_squared = shifts * scaled / contrast_variance
        return scaled * [self._weights(by_ridge) for by_ridge in z_squared]

    def _weights(self, z_squared: np.ndarray) -> np.ndarray:
        """w₀ for each contrast and feature, from squared z-values known only up to a scale."""
        scores = np.array([np.bincount(self.blocks, row) for row in z_squared]) / self._tails
        if not scores.any():
            return np.zeros_like(z_squared)
        scores = np.minimum(scores / self._null_scale(scores), _MAX_SCORE + 2 * self.ranks)
        prior = fit_prior(scores, self.ranks, _PRIOR_STEP)
        return optimal_weights(prior, scores, self.ranks, _WEIGHT_RTOL).take(self.blocks, axis=1)

    def _null_scale(self, scores: np.ndarray) -> float:
        """The scale at which the blocks that do not stand out have a useless block's mean score.

        Whitened training residuals are too small to give that scale. A median would need Gaussian
        columns, but a useless column has the same mean z² whatever its law, even if it is mostly
        zeros. Where most blocks are useful, the unit weight is the better rule and wins the blend.
        """
        expected = self._null_mean / self._tails
        ordinary = scores.copy()
        while True:
            scale = ordinary.sum() / expected.sum()
            stands_out = ordinary > scale * self._null_cut
            if not stands_out.any():
                return max(scale, NEGLIGIBLE * scores.mean())
            ordinary[stands_out] = expected[stands_out] = 0

    def _heaviness_of_tails(self, Z: np.ndarray) -> np.ndarray:
        """The variance of a useless z² over that of χ², or 1 if less: (contrasts, blocks).

        Under shuffled labels it is about 2 + κκ′/n, with κ and κ′ the excess kurtoses of the column
        and of the class's indicator. So a rare count in a small class is no surprise.
        """
        share = self.scatter.counts[self.contrasts, None] / len(Z)
        of_class = np.maximum(1 / (share * (1 - share)) - 6, 0)
        if not of_class.any():
            return np.ones((len(share), len(self.ranks)))
        of_column = np.maximum(sum(np.square(row * row) for row in Z) / len(Z) - 3, 0)
        of_block = np.bincount(self.blocks, of_column) / np.maximum(self.ranks, 1)
        return 1 + of_class * of_block / (2 * len(Z))

    def _variance_left(self) -> np.ndarray:
        """Roughly the share of each feature's variance that each ridge's whitening leaves.

        A feature that the common factors dominate has little noise once they are gone, so a small
        shift in it counts for more. This ignores the labels, and is the same throughout a block.
        """
        space, ranks = self.space, self.ranks
        major, minor = slice(-_FACTORS, None), slice(-_FACTORS)
        values = np.square(space.coordinates).sum(axis=0)
        left = 1 / (1 + values * len(values) / values.sum() / self.ridges[:, None])
        # The minor components are taken to touch all the features alike.
        minor_left = left[:, minor] @ values[minor, None] / max(values[minor].sum(), NEGLIGIBLE)
        variances = values[major, None] / len(space.coordinates)
        major_shares = np.square(space.mix[major] @ space.span) * variances
        by_feature = (left[:, major] - minor_left) @ major_shares
        by_block = np.array([np.bincount(self.blocks, row) for row in by_feature])
        shares = np.where(ranks > 0, minor_left + by_block / np.maximum(ranks, 1), 1)
        return shares.take(self.blocks, axis=1)
