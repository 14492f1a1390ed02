"""How far to trust each rule: a logistic regression on its held-out scores."""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from .folds import NEVER
from .moments import NEGLIGIBLE
from .rules import Candidates

_INTERCEPT_SD = 3.0  # in log-odds: vague, but finite when the classes separate
# The share of a held-out gain to believe. Two rows in different folds each help to predict the
# other, so a chance likeness counts twice.
FRESH = 0.5
# The rules are nearly collinear, so their slopes settle long after the loss does.
_TO_THE_LAST_DIGIT = {"ftol": 1e-15, "gtol": 1e-9, "maxcor": 30}
# Even so the search can stall, and is started afresh until the gradient is this small.
_LEVEL = 1e-6
_MAX_STARTS = 10


class Blend(NamedTuple):
    """The logits Z @ coef.T + intercepts, to which the log class prior is still to be added."""

    coef: np.ndarray  # (contrasts, features)
    intercepts: np.ndarray  # (classes,)
    spreads: np.ndarray  # (weights, ridges) the spread of the logits that is due to each rule
    support: float  # the log-odds that it beats guessing, on the first deal


def average_blend(candidates: Candidates, deals: list[np.ndarray], groups: np.ndarray) -> Blend:
    """The average of each deal's blend, refitted on all the rows."""
    blends = [_calibrate(candidates, folds, groups) for folds in deals]
    sizes, intercepts, spreads, supports = map(np.array, zip(*blends, strict=True))
    coef = candidates.refit(sizes.mean(axis=0))
    return Blend(coef, intercepts.mean(axis=0), spreads.mean(axis=0), supports[0])


def _calibrate(
    candidates: Candidates, folds: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """One deal's `Blend`, but with the length that each rule should have in place of `coef`."""
    scores, lengths = candidates.cross_validate(folds)
    codes, scored = candidates.codes, folds != NEVER
    n_classes = codes.max() + 1
    n_contrasts = len(candidates.contrasts)
    logits = np.zeros((lengths.size, n_classes, scored.sum()))
    logits[:, -n_contrasts:] = scores[..., scored].reshape(len(logits), n_contrasts, -1)
    logits -= logits.mean(axis=1, keepdims=True)

    cells = groups * n_classes + codes
    repeats = np.bincount(cells)[cells]
    correlation = _correlation_of_repeats(logits, codes[scored], cells[scored])
    worth = 1 / (1 + (repeats - 1) * correlation)  # Kish's design effect, inverted
    frequencies = np.bincount(codes, worth) / worth.sum()

    centres = np.average(logits, axis=2, weights=worth[scored])
    logits -= centres[:, :, None]
    scales = np.sqrt(np.square(logits).mean(axis=(1, 2)))
    scales[scales < NEGLIGIBLE] = np.inf
    standardised = logits / scales[:, None, None]
    mode, gain = _regression(standardised, codes[scored], worth[scored], frequencies)

    # Akaike's weight against having no rule at all, with a charge for choosing among the rules.
    support = FRESH * gain - 1 - np.log(len(logits))
    spreads, shifts = np.split(mode * special.expit(support), [len(logits)])
    slopes = spreads / scales
    # A slope suits rules as long as those it was fitted to, and w₀ can change a length a lot.
    sizes = slopes.reshape(lengths.shape) * lengths
    return sizes, shifts - slopes @ centres, spreads.reshape(lengths.shape), support


def _correlation_of_repeats(logits: np.ndarray, codes: np.ndarray, cells: np.ndarray) -> float:
    """How alike two rows of one group and class score, under the rule that finds them most so.

    Near 1 for replicates of a subject, which then count as one row; less for a batch or a site.
    """
    sizes = np.bincount(cells)
    n_pairs = sizes @ (sizes - 1)
    if not n_pairs:
        return 0.0
    residuals = logits.copy()
    for code in np.unique(codes):
        residuals[..., codes == code] -= logits[..., codes == code].mean(axis=2, keepdims=True)
    totals = np.zeros((len(sizes), *logits.shape[:2]))
    np.add.at(totals, cells, np.moveaxis(residuals, 2, 0))
    squares = np.square(residuals).sum(axis=(1, 2))
    covariances = (np.square(totals).sum(axis=(0, 2)) - squares) / n_pairs
    variances = np.where(squares > NEGLIGIBLE, squares / len(codes), np.inf)
    return float(np.clip((covariances / variances).max(), 0, 1))


def _regression(
    logits: np.ndarray, codes: np.ndarray, worth: np.ndarray, frequencies: np.ndarray
) -> tuple[np.ndarray, float]:
    """The posterior mode of the rules' slopes and the classes' shifts, and its gain over zeros.

    A unit exponential prior on each slope drops the rules that merely fit noise, and keeps the
    slopes finite.
    """
    n_rules, n_classes, _ = logits.shape
    truth = codes == np.arange(n_classes)[:, None]

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, shifts = theta[:n_rules], theta[n_rules:]
        fitted = np.tensordot(slopes, logits, axes=1) + (shifts + np.log(frequencies))[:, None]
        log_p = special.log_softmax(fitted, axis=0)
        residuals = worth * (np.exp(log_p) - truth)
        pull = shifts / _INTERCEPT_SD**2
        value = -(worth * log_p)[truth].sum() + slopes.sum() + shifts @ pull / 2
        by_slope = np.tensordot(logits, residuals, axes=2) + 1
        return value, np.concatenate([by_slope, residuals.sum(axis=1) + pull])

    no_rule = np.zeros(n_rules + n_classes)
    bounds = [(0, None)] * n_rules + [(None, None)] * n_classes
    theta = no_rule
    for _ in range(_MAX_STARTS):
        best = optimize.minimize(
            loss, theta, jac=True, method="L-BFGS-B", bounds=bounds, options=_TO_THE_LAST_DIGIT
        )
        theta = best.x
        held_at_zero = (theta == 0) & (best.jac > 0)
        if (abs(best.jac[~held_at_zero]) < _LEVEL).all():
            break
    return theta, loss(no_rule)[0] - best.fun
