"""Softmax regression with φ ~ N(0, σ²I), on rows grouped by configuration.

A design has axes (term, group), counts have axes (class, group) and φ has axes (class − 1, term).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy.linalg import cho_solve

from .basis import Basis, Name

MAX_COEFFICIENTS = 2_000
MAX_DESIGN_CELLS = 100_000_000
# Maximum likelihood is the mode under this prior, whose tiny ridge keeps separation finite.
FLAT_SIGMA = 1_000.0
MAX_STEPS = 500


@dataclass(frozen=True, eq=False)
class Mode:
    """A posterior mode φ, with the data and the prior scale that it belongs to."""

    phi: np.ndarray
    design: np.ndarray
    counts: np.ndarray
    sigma: float
    converged: bool

    @cached_property
    def log_likelihood(self) -> float:
        """L = Σ ln p(y | x)."""
        return float((self.counts * log_probabilities(self.phi, self.design)).sum())

    @cached_property
    def precision(self) -> np.ndarray:
        """H + I/σ²."""
        p = np.exp(log_probabilities(self.phi, self.design))
        curvature = information(self.design, self.design, p, self.counts.sum(axis=0))
        return curvature + np.eye(self.phi.size) / self.sigma**2

    def laplace(self) -> float:
        """L − |φ|²/(2σ²) − d ln σ − ½ ln det(H + I/σ²)."""
        log_prior = -(self.phi**2).sum() / (2 * self.sigma**2) - self.phi.size * np.log(self.sigma)
        return float(self.log_likelihood + log_prior - np.linalg.slogdet(self.precision)[1] / 2)


def bic(log_likelihood: float, dimension: int, n_rows: int) -> float:
    """L − (d/2) ln N."""
    return log_likelihood - dimension / 2 * math.log(n_rows)


def grouped(
    basis: Basis, x: Mapping[Name, np.ndarray], y: np.ndarray, n_classes: int
) -> tuple[np.ndarray, np.ndarray]:
    """The design and the class counts of the configurations that occur."""
    if (size := basis.size * (n_classes - 1)) > MAX_COEFFICIENTS:
        raise ValueError(f"the fit has {size:,} coefficients; the limit is {MAX_COEFFICIENTS:,}")
    used = [subset[0] for subset in basis.columns if len(subset) == 1]
    key, bound = np.zeros(len(y), np.int64), 1
    for v in used:
        if bound * basis.states[v] >= 2**63:  # Renumber before the key overflows.
            key, bound = np.unique(key, return_inverse=True)[1], len(y)
        key, bound = key * basis.states[v] + x[v], bound * basis.states[v]
    group = np.unique(key, return_inverse=True)[1]
    n_groups = int(group.max()) + 1
    if basis.size * n_groups > MAX_DESIGN_CELLS:
        raise ValueError(
            f"{n_groups:,} distinct rows by {basis.size:,} terms is past the limit of "
            f"{MAX_DESIGN_CELLS:,} cells"
        )
    example = np.empty(n_groups, int)
    example[group] = np.arange(len(y))
    counts = np.bincount(y * n_groups + group, minlength=n_classes * n_groups)
    design = basis.design({v: x[v][example] for v in used}, n_groups)
    return design, counts.reshape(n_classes, n_groups).astype(float)


def log_probabilities(phi: np.ndarray, design: np.ndarray) -> np.ndarray:
    """ln p(k | x) = λ_k − ln(1 + Σ_j exp λ_j), with λ_0 = 0."""
    scores = np.vstack([np.zeros(design.shape[1]), phi @ design])
    scores -= scores.max(axis=0)
    return scores - np.log(np.exp(scores).sum(axis=0))


def objective(
    phi: np.ndarray, design: np.ndarray, counts: np.ndarray, sigma: float
) -> tuple[float, np.ndarray]:
    """L − |φ|²/(2σ²) and its gradient."""
    log_p = log_probabilities(phi, design)
    value = (counts * log_p).sum() - (phi * phi).sum() / (2 * sigma**2)
    residual = counts[1:] - counts.sum(axis=0) * np.exp(log_p[1:])
    return float(value), residual @ design.T - phi / sigma**2


def information(
    left: np.ndarray, right: np.ndarray, p: np.ndarray, sizes: np.ndarray | float
) -> np.ndarray:
    """The block of H = −∂²L/∂φ² between the terms of two designs, for groups of these sizes."""
    m = len(p) - 1
    blocks = np.empty((m, len(left), m, len(right)))
    for j, k in combinations_with_replacement(range(m), 2):
        weight = sizes * p[j + 1] * ((j == k) - p[k + 1])
        if left is right:  # NumPy halves the work of a product with the array's own transpose.
            root = left * np.sqrt(abs(weight))
            block = (root @ root.T) * (1 if j == k else -1)
        else:
            block = (left * weight) @ right.T
        blocks[j, :, k] = blocks[k, :, j] = block
    return blocks.reshape(m * len(left), m * len(right))


def newton(
    design: np.ndarray,
    counts: np.ndarray,
    sigma: float,
    start: tuple[np.ndarray, np.ndarray] | None = None,
    tolerance: float = 1e-12,
) -> Mode:
    """The maximum of the concave `objective`, by Newton steps that are halved until they climb.

    `start` is a guess at φ and at H + I/σ². H costs far more than a step, so with a guess it is
    renewed only when the steps stop shrinking quickly.
    """
    phi, cholesky = np.zeros((len(counts) - 1, len(design))), None
    at_zero = -counts.sum() * math.log(len(counts))
    if start and (state := objective(start[0], design, counts, sigma))[0] > at_zero:
        phi, cholesky = start[0], np.linalg.cholesky(start[1])
    else:
        state = objective(phi, design, counts, sigma)
    last = math.inf
    for _ in range(MAX_STEPS):
        value, gradient = state
        if cholesky is None:
            cholesky = np.linalg.cholesky(Mode(phi, design, counts, sigma, False).precision)
            last = math.inf
        step = cho_solve((cholesky, True), gradient.ravel(), check_finite=False).reshape(phi.shape)
        promise = float((gradient * step).sum())
        if promise <= tolerance * (1 + abs(value)):
            return Mode(phi + step, design, counts, sigma, True)
        if promise > last / 5:
            cholesky = None
            continue
        for length in 0.5 ** np.arange(50):
            state = objective(phi + length * step, design, counts, sigma)
            if state[0] >= value + 0.1 * length * promise:
                break
        phi, last = phi + length * step, promise
        if start is None:
            cholesky = None
    return Mode(phi, design, counts, sigma, False)
