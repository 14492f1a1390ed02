"""Check that the methods of a user's family describe one and the same law.

Along a direction in θ the score is s = η′·T - A′. In any exponential family E s = 0, and the
variance of s, η′ Cov(T) η′, equals both η′·μ′ and the information, where μ is the mean of T.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from .._checks import Array
from .base import KINDS, Family

# Lengths in θ are in standard deviations of an estimate from one observation.
_TOLERANCE = 1e-3  # Far above the error of a derivative, and below what a simulation resolves.
_STEPS = (1e-4, 1e-3, 1e-5, 1e-2, 1e-6, 1e-1, 1e-7, 1, 1e-8, 1e-9)  # One suits any right family.
_DIRECTIONS = 6  # They span a small family. In a large one, almost any fault shows along them.
_OFF_CENTRE = 0.25  # A second point, since θ = 0 or 1 can hide a wrong formula.
_DRAWS = 2**14  # Enough to expose a mean wrong by 0.07 deviations, or a variance by a tenth.
_DRAWN_CELLS = 2**22  # Fewer draws of a long statistic keep them to 32 MB.
_SIGMAS = 6  # Chance exceeds this less than once in 10⁷ times.
_NEARBY = 0.1  # If the variance at this distance has changed by less than the next constant,
_TAME_CHANGE = 0.25  # the score's kurtosis is under about 50, and draws can measure its variance.
_VARIANCE_SLACK = 0.02  # The square of a symmetric two-valued score has no standard error.


class _Disagreement(Exception):
    pass


class _Law(NamedTuple):
    """What a family states at one θ."""

    eta: Array
    offset: Array
    mean: Array
    covariance: Array


class _Scores(NamedTuple):
    """The scores at one θ: a row of `slopes` is the η′ of a row of `directions`."""

    directions: Array
    slopes: Array
    covariance: Array


def require_family(family: Family, n: int) -> None:
    """Refuse what is no family, and a user's own if it is inconsistent. Ours are tested."""
    if not isinstance(family, Family):
        raise TypeError(f"family must be a Family such as GaussianMean(3), not {family!r}")
    if type(family) not in KINDS.values():
        require_consistent(family, n)


def require_consistent(family: Family, n: int) -> None:
    """Raise a ValueError that names the methods that disagree, if any do."""
    rng = np.random.default_rng(0)  # Its own, so the verdict repeats and the user's is untouched.
    try:
        with np.errstate(all="ignore"):
            _check_shapes(family, rng)
            directions = _standard_directions(family, rng)
            _check_information(family, _checked_scores(family, family.centre, directions))
            # At n = 2 a strength is the squared distance between the classes.
            strength = min((2 * _OFF_CENTRE) ** 2, family.max_strength(2) / 4)
            (off_centre,), _ = family.parameters(np.array([strength]), 2)
            for theta in (family.centre, off_centre):
                scores = _checked_scores(family, theta, directions)
                _check_fit(family, theta)
                _check_shortcuts(family, theta, scores)
                _check_draws(family, theta, scores, 1, rng)
                if type(family).draw_average is not Family.draw_average:
                    _check_draws(family, theta, scores, n, rng)
    except _Disagreement as fault:
        raise ValueError(f"the {type(family).__name__} family is inconsistent: {fault}") from None


def _check_shapes(family: Family, rng: Generator) -> None:
    centre = getattr(family, "centre", None)
    if not isinstance(centre, np.ndarray) or centre.ndim != 1 or not centre.size:
        raise _Disagreement("`centre` must be a NumPy array of shape (m,)")
    stack = (2, 3)
    theta = np.broadcast_to(centre, (*stack, family.m))
    eta, offset = family.natural(theta)
    mean, covariance = family.moments(theta)
    d = np.atleast_1d(eta).shape[-1]
    _require_shape("η from `natural`", eta, (*stack, d))
    _require_shape("A from `natural`", offset, stack, may_broadcast=True)
    _require_shape("the mean from `moments`", mean, (*stack, d))
    _require_shape("the covariance from `moments`", covariance, (*stack, d, d), may_broadcast=True)
    _require_shape("`information`", family.information(), (family.m, family.m))
    _require_shape("`draw`", family.draw(theta, rng), (*stack, d))
    _require_shape("`fit`", family.fit(mean), (*stack, family.m))


def _require_shape(
    what: str, value: Array, shape: tuple[int, ...], may_broadcast: bool = False
) -> None:
    found = np.shape(value)
    axes = zip(found[::-1], shape[::-1], strict=False)
    broadcasts = len(found) <= len(shape) and all(size in (1, wanted) for size, wanted in axes)
    if found != shape and not (may_broadcast and broadcasts):
        raise _Disagreement(f"for a 2 × 3 stack of θ, {what} has shape {found}, not {shape}")
    if not np.isfinite(value).all():
        raise _Disagreement(f"{what} is not finite at the centre")


def _standard_directions(family: Family, rng: Generator) -> Array:
    """Directions in θ, as rows, that are orthonormal under the stated information."""
    try:
        root = np.linalg.cholesky(family.information())
    except np.linalg.LinAlgError:
        raise _Disagreement("`information` must be positive definite") from None
    basis, _ = np.linalg.qr(rng.standard_normal((family.m, min(family.m, _DIRECTIONS))))
    return np.linalg.solve(root.T, basis).T


def _law(family: Family, theta: Array) -> _Law:
    stack = theta[None, None]  # As a simulation would call it.
    eta, offset = family.natural(stack)
    mean, covariance = family.moments(stack)
    d = eta.shape[-1]
    covariance = np.broadcast_to(covariance, (1, 1, d, d))
    return _Law(eta[0, 0], np.reshape(offset, ()), mean[0, 0], covariance[0, 0])


def _derivative(family: Family, theta: Array, direction: Array, step: float) -> _Law:
    up = _law(family, theta + step * direction)
    down = _law(family, theta - step * direction)
    return _Law(*((high - low) / (2 * step) for high, low in zip(up, down, strict=True)))


def _checked_scores(family: Family, theta: Array, directions: Array) -> _Scores:
    """The scores at θ, if `natural` and `moments` agree there for some step of the derivatives."""
    law = _law(family, theta)
    fault = "the mean of T from `moments` does not solve η′·E T = A′, for the η and A of `natural`"
    for step in _STEPS:
        changes = [_derivative(family, theta, direction, step) for direction in directions]
        slopes = np.array([change.eta for change in changes])
        expected = np.array([change.eta @ law.mean - change.offset for change in changes])
        from_mean = slopes @ np.transpose([change.mean for change in changes])
        if not (abs(expected) < _TOLERANCE * np.sqrt(abs(np.diag(from_mean)))).all():
            continue
        from_covariance = slopes @ law.covariance @ slopes.T
        if _agree(from_mean, from_covariance):
            return _Scores(directions, slopes, from_covariance)
        fault = "the covariance from `moments` is not the derivative of its mean with respect to η"
    raise _Disagreement(f"at θ = {_text(theta)}, {fault}")


def _check_information(family: Family, scores: _Scores) -> None:
    stated = scores.directions @ family.information() @ scores.directions.T
    if not _agree(scores.covariance, stated):
        ratios = 1 / np.linalg.eigvalsh(scores.covariance)
        worst = ratios[np.argmax(abs(np.log(abs(ratios))))]
        raise _Disagreement(
            f"in one direction, `information` is {worst:.4g} times the Fisher information that "
            "`natural` and `moments` imply at the centre"
        )


def _check_fit(family: Family, theta: Array) -> None:
    fitted = family.fit(_law(family, theta).mean[None, None])[0, 0]
    error = fitted - theta
    if not error @ family.information() @ error < _TOLERANCE**2:
        raise _Disagreement(
            f"`fit` gives {_text(fitted)} for the mean of T that `moments` states at θ = "
            f"{_text(theta)}; it must return θ. Define `fit` if θ is not the mean of T, and put "
            "any smoothing in `fit_sample`"
        )


def _check_shortcuts(family: Family, theta: Array, scores: _Scores) -> None:
    """`linear_moments` and `divergence` may be overridden, but not changed."""
    stack = theta[None, None]
    slope = scores.slopes[None, :1]
    mean, variance = family.linear_moments(stack, slope)
    right_mean, right_variance = Family.linear_moments(family, stack, slope)
    same_mean = np.allclose(mean, right_mean, atol=_TOLERANCE)
    if not same_mean or not np.allclose(variance, right_variance, rtol=_TOLERANCE):
        raise _Disagreement(f"at θ = {_text(theta)}, `linear_moments` disagrees with `moments`")
    pair = stack, family.centre[None, None]
    if not np.allclose(family.divergence(*pair), Family.divergence(family, *pair), _TOLERANCE):
        raise _Disagreement("`divergence` is not the J that `natural` and `moments` imply")


def _check_draws(family: Family, theta: Array, scores: _Scores, n: int, rng: Generator) -> None:
    """Standardised scores from `draw`, or from `draw_average` if n > 1, must be standard."""
    law = _law(family, theta)
    size = min(_DRAWS, _DRAWN_CELLS // law.mean.size)
    stack = np.broadcast_to(theta, (size, 1, family.m))
    method = "`draw`" if n == 1 else f"`draw_average` (n = {n})"
    drawn = family.draw(stack, rng) if n == 1 else family.draw_average(stack, n, rng)
    if np.shape(drawn) != (size, 1, law.mean.size):
        raise _Disagreement(f"{method} must give one value of T for each θ, of shape (..., d)")
    z = (drawn[:, 0] - law.mean) @ scores.slopes.T * np.sqrt(n / np.diag(scores.covariance))
    variance = (z**2).mean(axis=0)

    # Adding the observed variance to the stated one keeps a rare, large draw from counting.
    if not (abs(z.mean(axis=0)) < _SIGMAS * np.sqrt((1 + variance) / size)).all():
        raise _Disagreement(f"at θ = {_text(theta)}, {method} lacks the mean that `moments` states")
    allowed = _SIGMAS * (z**2).std(axis=0) / np.sqrt(size) + _VARIANCE_SLACK
    wrong = (abs(variance - 1) > allowed) & _is_tame(family, theta, scores)
    if wrong.any():
        raise _Disagreement(
            f"at θ = {_text(theta)}, {method} has {variance[wrong][0]:.2g} times the variance "
            "that `moments` implies"
        )


def _is_tame(family: Family, theta: Array, scores: _Scores) -> Array:
    """Whether each score's variance is carried by common events. If rare ones do, it is erratic."""
    tame = []
    for direction, slope, variance in zip(
        scores.directions, scores.slopes, np.diag(scores.covariance), strict=True
    ):
        step = _NEARBY * direction / np.sqrt(variance)
        nearby = [slope @ _law(family, theta + side * step).covariance @ slope for side in (-1, 1)]
        tame.append((abs(np.array(nearby) / variance - 1) < _TAME_CHANGE).all())
    return np.array(tame)


def _agree(first: Array, second: Array) -> bool:
    """Whether two covariance matrices are the same, relative to the variances in the first."""
    scale = np.sqrt(abs(np.diag(first)))
    return bool((abs(first - second) < _TOLERANCE * np.outer(scale, scale)).all())


def _text(theta: Array) -> str:
    return np.array2string(theta, precision=4, threshold=6, max_line_width=200)
