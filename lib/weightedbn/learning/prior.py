"""The nonparametric maximum-likelihood estimate of H from block scores."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import interpolate, optimize, special

from ..theory import Prior, optimal_weight

_STEP = 0.05  # between atoms on the scale of γ, where a score's standard deviation is about 1
_GAP = 1e-6  # in mean log-likelihood
_MAX_ATOMS, _MAX_CELLS = 600, 1_000_000  # past these, the grid's upper end is thinned
_MAX_SCORE, _MAX_SIZE = 1e8, 10_000


def estimate_prior(scores: ArrayLike, m: ArrayLike = 1) -> Prior:
    """The H that maximises Σ log ∫ g(uᵢ; m, γ²) dH(γ²), with g as in Theorem 2.1.

    `scores` are on the χ² scale, at most 1e8. `m` is their degrees of freedom, at most 10,000:
    one number, or one for each score.

    Atoms lie 0.05 apart in γ and the scores are binned 0.025 apart in √u. On that grid the mean
    log-likelihood is certified to be within 1e-6 of its maximum; otherwise this raises. If that
    takes over 600 atoms, or a million pairs of atom and bin, the largest are spaced more widely.
    """
    u, sizes = np.asarray(scores, float), np.asarray(m)
    if u.ndim != 1 or u.size == 0:
        raise ValueError(f"scores must be a non-empty vector, not an array of shape {u.shape}")
    if (bad := np.flatnonzero(~((u >= 0) & (u <= _MAX_SCORE)))).size:
        raise ValueError(f"scores must lie in [0, {_MAX_SCORE:g}]; score {bad[0]} is {u[bad[0]]}")
    if sizes.shape not in ((), u.shape):
        raise ValueError(f"m must be one number or one per score, not of shape {sizes.shape}")
    if not np.isin(sizes, np.arange(1, _MAX_SIZE + 1)).all():
        raise ValueError(f"m must be an integer from 1 to {_MAX_SIZE:,}, not {m!r}")
    return fit_prior(u, sizes, _STEP)


def fit_prior(u: np.ndarray, m: np.ndarray, step: float) -> Prior:
    """`estimate_prior` for valid input, with atoms `step` apart. Sizes run along u's last axis."""
    groups = [(k, np.sqrt(u[..., where].ravel())) for k, where in _by_size(m)]
    knee = max(np.sqrt(u.max()), 1.0)
    while True:
        bins = [(k, *_bin(r, step / 2, knee)) for k, r in groups]
        gamma = np.unique(np.concatenate([_atoms(r, k, step, knee) for k, r, _ in bins]))
        counts = np.concatenate([count for _, _, count in bins])
        if knee < 2 or (gamma.size <= _MAX_ATOMS and gamma.size * counts.size <= _MAX_CELLS):
            break
        knee = min(knee / 2, 50.0)
    log_g = np.vstack([_log_likelihood(r, k, gamma) for k, r, _ in bins])
    probs = _mixing_weights(np.exp(log_g - log_g.max(1, keepdims=True)), counts / counts.sum())
    return Prior.discrete(np.minimum(gamma[probs > 0] ** 2, _MAX_SCORE), probs[probs > 0])


def optimal_weights(prior: Prior, u: np.ndarray, m: np.ndarray, step: float) -> np.ndarray:
    """w₀ of (3.9), or 0 where m is 0. Many scores are read off a table `step` apart in √u."""
    weights = np.zeros_like(u)
    for size, where in _by_size(m):
        w0, position = optimal_weight(prior, size), np.sqrt(u[..., where]) / step
        nodes = np.arange(int(position.max()) + 2, dtype=np.float64)
        if position.size < nodes.size:
            weights[..., where] = w0(u[..., where])
        else:
            table, left = np.asarray(w0((nodes * step) ** 2)), position.astype(np.intp)
            weights[..., where] = table[left] + np.diff(table)[left] * (position - left)
    return weights


def _by_size(m: np.ndarray) -> list[tuple[int, np.ndarray | slice]]:
    """Each block size above 0, and where it occurs."""
    if m.min() == m.max() > 0:
        return [(int(m.max()), slice(None))]
    return [(int(size), m == size) for size in np.unique(m) if size]


def _warp(r: np.ndarray, knee: float) -> np.ndarray:
    """The scale on which the grids are even: linear up to `knee`, logarithmic past it."""
    return r if r.max() <= knee else np.minimum(r, knee) + knee * np.log(np.maximum(r / knee, 1))


def _unwarp(t: np.ndarray, knee: float) -> np.ndarray:
    return np.minimum(t, knee) * np.exp(np.maximum(t / knee - 1, 0))


def _bin(r: np.ndarray, step: float, knee: float) -> tuple[np.ndarray, np.ndarray]:
    """Occupied nodes and their counts. Sharing each value between two nodes keeps the mean."""
    position = _warp(r, knee) / step
    left = position.astype(np.intp)
    counts = np.bincount(left + 1, position - left)
    counts[:-1] += np.bincount(left, left + 1 - position)
    nodes = np.flatnonzero(counts > 1e-9)
    return _unwarp(nodes * step, knee), counts[nodes]


def _atoms(r: np.ndarray, m: int, step: float, knee: float) -> np.ndarray:
    """Candidate values of γ: those near one under which some score r² is likeliest."""
    likeliest = np.sqrt(np.maximum(r**2 - (m - 1), 0))  # an upper bound, and a close one
    centres = np.unique(np.ceil(_warp(likeliest, knee) / step))
    reach = round((1 + (2 * m) ** 0.25) / step)
    near = centres[:, None] + np.arange(-reach, reach + 1)
    return _unwarp(np.unique(np.clip(near, 0, centres[-1])) * step, knee)


def _log_likelihood(r: np.ndarray, m: int, gamma: np.ndarray) -> np.ndarray:
    """log g(r²; m, γ²) up to a term in r alone: log ₀F₁(; m/2; x²/4) − γ²/2, with x = rγ."""
    x, order = np.outer(r, gamma), m / 2 - 1
    if m == 1:
        rest = np.log1p(np.exp(-2 * x))  # ₀F₁ is cosh x
    elif order < 30:
        # `ive` is slow, and underflows near 0, where `rest` is flat.
        nodes = np.geomspace(1, x.max() + 2, 400) - 1 + 1e-7
        table = np.log(special.ive(order, nodes)) - order * np.log(nodes)
        rest = interpolate.CubicSpline(np.log1p(nodes), table)(np.log1p(x))
    else:  # Debye's expansion, where `ive` underflows
        root = np.hypot(order, x)
        t2 = (order / root) ** 2
        series = (3 - 5 * t2) / (24 * root) + (81 - 462 * t2 + 385 * t2**2) / (1152 * root**2)
        rest = order**2 / (root + x) - order * np.log(order + root) - np.log(root) / 2
        rest += np.log1p(series)
    return rest - (r[:, None] - gamma) ** 2 / 2


def _mixing_weights(likelihood: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The probabilities p that maximise Σ share · log(likelihood @ p), by Wang's (2007) method.

    By Jensen's inequality no p does better by more than log max(gradient): that is the gap.
    """
    probs = np.bincount(likelihood.argmax(1), share, likelihood.shape[1])
    root = np.sqrt(share)
    for _ in range(300):
        density = likelihood @ probs
        gradient = (share / density) @ likelihood
        if np.log(gradient.max()) <= _GAP:
            return probs
        padded = np.r_[0, gradient, 0]
        peaks = (gradient >= padded[:-2]) & (gradient >= padded[2:]) & (gradient > 1)
        active = np.flatnonzero(peaks | (probs > 0))
        # With Σp = 1 the Newton step minimises |(likelihood / density − 2) p|, a homogeneous
        # problem: a row of ones sets the scale, and normalising makes the constraint exact.
        design = root[:, None] * (likelihood[:, active] / density[:, None] - 2)
        design = np.vstack([design, np.ones(active.size)])
        lengths = np.linalg.norm(design, axis=0)
        target = np.zeros_like(probs)
        ones_row = np.r_[np.zeros_like(share), 1]
        target[active] = optimize.nnls(design / lengths, ones_row, maxiter=10**5)[0] / lengths
        direction = target / target.sum() - probs
        change = likelihood @ direction / density
        # A density that collapsed would only double at each later step, so none may fall tenfold.
        length = 0.9 / max(-change.min(), 0.9)
        # The slack is for rounding, which hides the last gains at a rare score.
        while share @ np.log1p(length * change) < length * (share @ change) / 4 - 1e-14:
            length /= 2
        probs = np.maximum(probs + length * direction, 0)
    raise RuntimeError(f"the estimate of H stopped {np.log(gradient.max()):.1e} from its maximum")
