"""The weighted classifier for correlated features: decorrelated, then calibrated on inner folds."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, sparse, special
from sklearn.utils import gen_batches

from .base import BlockClassifier, column_names
from .blocks import Blocks, partition
from .moments import NEGLIGIBLE, block_moments
from .prior import fit_prior, optimal_weights

_MAX_RANK = 4_000  # the smaller of samples and features; time grows with its cube
_PRIOR_STEP = 0.25  # coarse, because H is estimated for every fold and ridge
_MAX_SCORE = 150.0  # a block this strong has weight near 1 whatever its score
_FACTORS = 24  # principal components whose loadings are followed feature by feature
_INTERCEPT_SD = 3.0  # in log-odds: vague, but finite when the classes separate


class WeightedBlockClassifierCV(BlockClassifier):
    """The rule (3.1) on decorrelated features, with probabilities calibrated on inner folds.

    Each of `ridges` gives a whitening (S + λI)^(−1/2), where S is the within-class covariance of
    the standardised features and λ is the ridge times S's mean non-zero eigenvalue; infinity means
    no whitening. Each whitening gives two rules, with the unit weight and with w₀ of (3.9) for a
    learned H (only the first if `weighted` is False). A logistic regression on their held-out
    scores, over `n_folds` stratified folds, finds a non-negative blend of them, which is then
    refitted on all the rows. Nothing is random: each class's rows are dealt to the folds in turn.

    `block_size`, `blocks` and `class_prior` are as in `WeightedBlockClassifier`.

    After fitting, the logits are `(X - mean_) @ coef_.T + intercept_`, with a single row of `coef_`
    for two classes. `blend_[i, j]` is the spread of held-out logits due to ridge j with the unit
    weight (i = 0) or with w₀ (i = 1). All zeros means that no rule predicted held-out labels.

    Limits: 100 classes, and 4,000 for the smaller of the numbers of samples and features.
    """

    def __init__(
        self,
        block_size: int = 1,
        *,
        blocks: Blocks = None,
        ridges: Sequence[float] = (0.01, 0.1, 1.0, np.inf),
        weighted: bool = True,
        n_folds: int = 5,
        class_prior: ArrayLike | None = None,
    ) -> None:
        self.block_size = block_size
        self.blocks = blocks
        self.ridges = ridges
        self.weighted = weighted
        self.n_folds = n_folds
        self.class_prior = class_prior

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the blend on the inner folds, then refit its rules on all the rows."""
        ridges = np.asarray(self.ridges)
        if (
            ridges.ndim != 1
            or ridges.dtype.kind not in "iuf"
            or not ridges.size
            or not all(ridges > 0)
        ):
            raise ValueError(f"ridges must be a list of positive numbers, not {self.ridges!r}")
        if not isinstance(self.n_folds, Integral) or self.n_folds < 2:
            raise ValueError(f"n_folds must be an integer of at least 2, not {self.n_folds!r}")
        if not isinstance(self.weighted, bool | np.bool_):
            raise ValueError(f"weighted must be True or False, not {self.weighted!r}")
        rows, codes = self._read(X, y)
        if min(rows.shape) > _MAX_RANK:
            raise ValueError(
                f"X has shape {rows.shape}; samples or features must number at most {_MAX_RANK:,}"
            )
        labels, ranks, standardiser = self._standardise(rows)
        Z = np.empty(rows.shape)
        for part in gen_batches(len(rows), 8):  # a sparse product copies its other factor
            Z[part] = (rows[part] - self.mean_) @ standardiser
        coordinates, mix, span = _row_space(Z)

        left = _variance_left(coordinates, mix, span, ridges, labels, ranks)
        # With two classes, one contrast with the grand mean is a multiple of the other.
        contrasts = [1] if len(self.classes_) == 2 else list(range(len(self.classes_)))

        def fit_rules(train: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """w · (whitened mean shifts), their coordinates, and those whitened again: the rules.

            The axes are weight, ridge, contrast, and feature or coordinate.
            """
            shifts, whiten = _whitening(coordinates[train], codes[train], ridges)
            projected = whiten(shifts[contrasts])[None]
            shrunk = np.tensordot(projected @ mix, span, 1)
            if self.weighted:
                variance = 1 / np.bincount(codes[train])[contrasts, None] - 1 / train.sum()
                precise = shrunk[0] / left[:, None]
                squares = shrunk[0] * precise / variance
                weighted = precise * [_weights(z2, labels, ranks) for z2 in squares]
                shrunk = np.stack([shrunk[0], weighted])
                projected = np.stack([projected[0], np.tensordot(shrunk[1], span.T, 1) @ mix.T])
            return shrunk, projected, whiten(projected)

        folds, lengths = _folds(codes, self.n_folds), []
        held_out = np.zeros((1 + self.weighted, len(ridges), len(contrasts), len(rows)))
        for fold in range(folds.max() + 1):
            shrunk, _, rules = fit_rules(folds != fold)
            test = coordinates[folds == fold] - coordinates[folds != fold].mean(0)
            held_out[..., folds == fold] = rules @ test.T
            lengths.append(np.linalg.norm(shrunk, axis=(2, 3)))
        slopes, self.blend_, intercept = _calibrate(held_out, codes, folds >= 0)

        shrunk, projected, rules = fit_rules(np.ones(len(rows), bool))
        # A slope suits rules as long as those it was fitted to, and w₀ can change a length a lot.
        length = np.linalg.norm(shrunk, axis=(2, 3))
        typical = np.sqrt(np.mean(np.square(lengths), 0))
        slopes *= typical / np.where(length > NEGLIGIBLE, length, np.inf)
        # Whitening changes only the part of a vector that the rows span.
        change = np.tensordot(slopes, rules - projected, 2) @ mix @ span
        self.coef_ = (np.tensordot(slopes, shrunk, 2) + change) @ standardiser.T
        intercept += np.log(self.class_prior_)
        self.intercept_ = intercept[1:] - intercept[0] if len(contrasts) == 1 else intercept
        return self

    def _standardise(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
        """Each column's block, each block's rank, and the map to unit covariance in each block.

        None of this looks at the labels, so the inner folds can share it.
        """
        names, one_class = column_names(self), np.zeros(len(rows), int)
        labels = partition(rows, one_class, self.block_size, self.blocks, names)
        self.feature_blocks_, self.mean_ = labels, np.empty(len(labels))
        ranks, entries = np.empty(labels.max() + 1, int), []
        for group in block_moments(rows, one_class, labels, names):
            self.mean_[group.columns], ranks[group.blocks] = group.mean, group.rank
            i, j = np.broadcast_arrays(group.columns[:, :, None], group.columns[:, None, :])
            entries.append([group.whitener.ravel() * np.sqrt(len(rows)), i.ravel(), j.ravel()])
        values, i, j = map(np.concatenate, zip(*entries, strict=True))
        return labels, ranks, sparse.csr_array((values, (i, j)))


def _row_space(Z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Z as coordinates @ mix @ span, from the smaller Gram matrix.

    The rows of mix @ span are an orthonormal basis, which is cheaper to use than to form.
    """
    wide = Z.shape[1] >= len(Z)
    values, vectors = np.linalg.eigh(Z @ Z.T if wide else Z.T @ Z)
    kept = values > NEGLIGIBLE * values[-1]
    lengths, vectors = np.sqrt(values[kept]), vectors[:, kept]
    if wide:
        return vectors * lengths, (vectors / lengths).T, Z
    return Z @ vectors, np.eye(len(lengths)), vectors.T


def _variance_left(
    coordinates: np.ndarray,
    mix: np.ndarray,
    span: np.ndarray,
    ridges: np.ndarray,
    labels: np.ndarray,
    ranks: np.ndarray,
) -> np.ndarray:
    """Roughly the share of each feature's variance that each ridge's whitening leaves.

    A feature that the common factors dominate has little noise once they are gone, so a small
    shift in it counts for more. This ignores the labels, and is the same throughout a block.
    """
    values = np.square(coordinates).sum(0)  # in increasing order
    kept = 1 / (1 + values * len(values) / values.sum() / ridges[:, None])
    loadings = np.square(mix[-_FACTORS:] @ span) * (values[-_FACTORS:, None] / len(coordinates))
    minor = values[:-_FACTORS]
    rest = kept[:, :-_FACTORS] @ minor[:, None] / max(minor.sum(), NEGLIGIBLE)
    change = [np.bincount(labels, row) for row in (kept[:, -_FACTORS:] - rest) @ loadings]
    return np.where(ranks > 0, rest + change / np.maximum(ranks, 1), 1).take(labels, 1)


def _folds(codes: np.ndarray, n_folds: int) -> np.ndarray:
    """Deal each class's rows to the folds in turn. A class's only row is never held out (−1)."""
    order = np.argsort(codes, kind="stable")
    order = order[np.bincount(codes)[codes[order]] > 1]
    folds = np.full(len(codes), -1)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def _whitening(
    rows: np.ndarray, codes: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Class means less the grand mean, and the map v → v (I + S/λ)^(−1/2) for every ridge."""
    means = np.array([rows[codes == code].mean(0) for code in range(codes.max() + 1)])
    residuals = rows - means[codes]
    values, vectors = np.linalg.eigh(residuals.T @ residuals)
    kept = values > NEGLIGIBLE * np.square(rows).sum() / max(rows.shape[1], 1)
    values, vectors = values[kept], vectors[:, kept]
    relative = values * len(values) / values.sum()
    change = (1 + relative / ridges[:, None, None]) ** -0.5 - 1
    return means - rows.mean(0), lambda v: v + (v @ vectors * change) @ vectors.T


def _weights(squares: np.ndarray, labels: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """w₀ for each contrast and feature, from squared z-values known only up to a common scale."""
    scores = np.array([np.bincount(labels, row) for row in squares])
    if not scores.any():
        return np.zeros_like(squares)
    # Whitened training residuals are too small to give that scale, so the median block is taken
    # to be useless. Where it is not, the unit weight is the better rule and wins the blend.
    null_median = np.r_[1, special.chdtri(np.arange(1, ranks.max() + 1), 0.5)][ranks]
    scores = scores / max(
        np.median((scores / null_median).compress(ranks > 0, 1)), NEGLIGIBLE * scores.mean()
    )
    scores = np.minimum(scores, _MAX_SCORE + 2 * ranks)
    prior = fit_prior(scores, ranks, _PRIOR_STEP)
    return optimal_weights(prior, scores, ranks, _PRIOR_STEP / 4).take(labels, 1)


def _calibrate(
    held_out: np.ndarray, codes: np.ndarray, scored: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each rule's slope, raw and standardised, and the intercepts less the log-frequencies.

    They are the posterior mode of a logistic regression. A unit exponential prior on each
    standardised slope drops the rules that merely fit noise, and keeps the slopes finite.
    """
    count, shape = codes.max() + 1, held_out.shape[:2]
    logits = np.zeros((held_out[..., 0, 0].size, count, scored.sum()))
    logits[:, -held_out.shape[2] :] = held_out[..., scored].reshape(len(logits), -1, scored.sum())
    logits -= logits.mean(1, keepdims=True)
    centre = logits.mean(2)
    logits -= centre[:, :, None]
    spread = np.sqrt(np.square(logits).mean((1, 2)))
    spread[spread < NEGLIGIBLE] = np.inf
    logits /= spread[:, None, None]
    truth = codes[scored] == np.arange(count)[:, None]
    log_frequency = np.log(np.bincount(codes) / len(codes))

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, shifts = theta[:-count], theta[-count:]
        fitted = np.tensordot(slopes, logits, 1) + (shifts + log_frequency)[:, None]
        log_p = special.log_softmax(fitted, axis=0)
        residual, pull = np.exp(log_p) - truth, shifts / _INTERCEPT_SD**2
        value = -log_p[truth].sum() + slopes.sum() + shifts @ pull / 2
        return value, np.r_[np.tensordot(logits, residual, 2) + 1, residual.sum(1) + pull]

    nothing = np.zeros(len(logits) + count)
    best = optimize.minimize(
        loss,
        nothing,
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None)] * len(logits) + [(None, None)] * count,
        options={"ftol": 1e-15, "gtol": 1e-9, "maxcor": 30},
    )
    # Akaike's weight against having no rule at all, with a charge for choosing among the rules.
    # The gain is halved because two rows in different folds each help to predict the other, so a
    # chance likeness counts twice.
    gain = loss(nothing)[0] - best.fun
    theta = best.x * special.expit(gain / 2 - 1 - np.log(len(logits)))
    blend, slopes = theta[:-count], theta[:-count] / spread
    return slopes.reshape(shape), blend.reshape(shape), theta[-count:] - slopes @ centre
