"""Greedy search for the linear embedded classifier of highest marginal likelihood.

A quadratic approximation about the current fit ranks the moves and drops the hopeless ones. A move
is taken only when its exact fit scores higher.
"""

import heapq
import math
import warnings
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.linalg import cho_solve, solve_triangular

from .basis import Basis, Name
from .chordal import Graph, cliques, with_clique, without_clique
from .regression import (
    FLAT_SIGMA,
    MAX_COEFFICIENTS,
    MAX_DESIGN_CELLS,
    bic,
    grouped,
    information,
    log_probabilities,
    newton,
)

MAX_TOTAL_STATES = 4_000
SHORTLIST = 60  # Pairs of each kind that get the full approximation.
OPTIMISM = 2  # The factor by which the approximation may misjudge a change in likelihood.
Inputs = tuple[int, ...]
Edit = Callable[[Graph, Inputs], Graph | None]


def select(
    x: np.ndarray, y: np.ndarray, states: list[int], n_classes: int, sigma: float | None
) -> tuple[Graph, list[tuple[str, Inputs, float]]]:
    """A chordal graph on the inputs (the rows of `x`), and each step to it with its gain in score.

    The score is Laplace's with prior scale `sigma`, or the BIC if that is None.
    """
    if sum(states) > MAX_TOTAL_STATES:
        raise ValueError(
            f"the inputs have {sum(states):,} categories in all; selection takes at most "
            f"{MAX_TOTAL_STATES:,}. Screen the columns first, or give a structure"
        )
    search, taken = _Search(x, y, states, n_classes, sigma), -1
    while taken < len(search.steps):
        taken = len(search.steps)
        for edit, candidates in search.moves():
            search.climb(edit, candidates)
    if search.cramped:
        warnings.warn(
            f"selection passed over models with more than {MAX_COEFFICIENTS:,} coefficients or "
            f"{MAX_DESIGN_CELLS:,} rows times terms",
            stacklevel=3,
        )
    return search.graph, search.steps


class _Search:
    """The data, the best graph so far, and its fit."""

    def __init__(
        self, x: np.ndarray, y: np.ndarray, states: list[int], n_classes: int, sigma: float | None
    ) -> None:
        self.x: dict[Name, np.ndarray] = dict(enumerate(x))
        self.states: dict[Name, int] = dict(enumerate(states))
        self.inputs = [v for v, count in enumerate(states) if count > 1]
        self.y, self.n_classes = y, n_classes
        self.use_bic, self.sigma = sigma is None, sigma or FLAT_SIGMA
        self.steps: list[tuple[str, Inputs, float]] = []
        self.cramped, self.score = False, -math.inf
        self.basis = Basis(self.states, [])
        self.tried: set[tuple[Any, ...]] = set()
        self.take_if_better({})

    def moves(self) -> Iterator[tuple[Edit, list[Inputs]]]:
        """Each kind of move in turn, listed only once the one before has stalled."""
        yield with_clique, [(v,) for v in self.inputs]
        yield without_clique, [(v,) for v in sorted(self.graph)]
        yield with_clique, self.inner_pairs()
        yield without_clique, [c for c in cliques(self.graph) if len(c) == 2]
        yield with_clique, self.shortlist(n_new=1)
        yield with_clique, self.shortlist(n_new=2)

    def climb(self, edit: Edit, candidates: list[Inputs]) -> None:
        """Take the best of these moves for as long as one helps, renewing estimates lazily."""
        queue = [(-math.inf, inputs, -1) for inputs in sorted(candidates)]
        while queue:
            _, inputs, estimated_at = heapq.heappop(queue)
            if (graph := edit(self.graph, inputs)) is None:
                continue
            if estimated_at < len(self.steps):
                gain, cost = self.estimate(graph)
                if max(gain * OPTIMISM, gain / OPTIMISM) > cost:
                    heapq.heappush(queue, (cost - gain, inputs, len(self.steps)))
            elif gain := self.take_if_better(graph):
                self.steps.append(("add" if edit is with_clique else "remove", inputs, gain))

    def take_if_better(self, graph: Graph) -> float:
        """Fit `graph` and move to it if it scores higher. Returns the gain, or 0."""
        basis = Basis(self.states, cliques(graph))
        if (key := tuple(basis.columns)) in self.tried:  # The best score only rises.
            return 0.0
        self.tried.add(key)
        design, counts = grouped(basis, self.x, self.y, self.n_classes)
        start = self.warm_start(basis, design, counts) if self.basis.size else None
        mode = newton(design, counts, self.sigma, start, tolerance=1e-9)
        size, n_rows = mode.phi.size, len(self.y)
        score = bic(mode.log_likelihood, size, n_rows) if self.use_bic else mode.laplace()
        if (gain := score - self.score) <= 1e-3:
            return 0.0
        self.graph, self.basis, self.score = graph, basis, score
        self.phi: np.ndarray = mode.phi
        self.precision: np.ndarray = mode.precision
        self.cholesky = np.linalg.cholesky(mode.precision)
        self.design = basis.design(self.x, len(self.y))
        self.p = np.exp(log_probabilities(mode.phi, self.design))
        self.residual = (self.y == np.arange(self.n_classes)[:, None]) - self.p
        self.table: np.ndarray | None = None
        return gain

    def warm_start(
        self, basis: Basis, design: np.ndarray, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The current φ and H + I/σ² in a basis with more or fewer terms."""
        m, kept = self.n_classes - 1, [s for s in basis.columns if s in self.basis.columns]
        here, there = ([j for s in kept for j in b.columns[s]] for b in (basis, self.basis))
        phi, precision = np.zeros((m, basis.size)), np.zeros((m, basis.size, m, basis.size))
        phi[:, here] = self.phi[:, there]
        old = self.precision.reshape(2 * self.phi.shape)[:, there][..., there]
        precision[np.ix_(range(m), here, range(m), here)] = old
        if new := sorted(set(range(basis.size)) - set(here)):
            p = np.exp(log_probabilities(phi, design))
            border = information(design[new], design, p, counts.sum(axis=0))
            precision[:, new] = border.reshape(m, len(new), m, -1)
            precision[..., new] = border.T.reshape(m, -1, m, len(new))
            for k in range(m):
                precision[k, new, k, new] += self.sigma**-2
        return phi, precision.reshape(phi.size, phi.size)

    def estimate(self, graph: Graph) -> tuple[float, float]:
        """The rise in fit and in penalty: by Rao's statistic to add terms, Wald's to drop them."""
        subsets, m, n_rows = cliques(graph), self.n_classes - 1, len(self.y)
        added = Basis(self.states, (s for s in subsets if s not in self.basis.columns))
        if added.size:
            size = self.basis.size + added.size
            if m * size > MAX_COEFFICIENTS or n_rows * size > MAX_DESIGN_CELLS:
                # BIC would refuse the move anyway if even a perfect fit could not pay for it.
                perfect = bic(0, m * size, n_rows) if self.use_bic else 0
                self.cramped |= perfect > self.score
                return 0.0, math.inf
            new = added.design(self.x, n_rows)
            cross = information(new, self.design, self.p, 1.0)
            explained = solve_triangular(self.cholesky, cross.T, lower=True, check_finite=False)
            precision = information(new, new, self.p, 1.0) - explained.T @ explained
            values, vectors = np.linalg.eigh(precision)
            values = np.maximum(values, 0) + self.sigma**-2
            gradient = (self.residual[1:] @ new.T).ravel()
            sign, fit = 1, ((gradient @ vectors) ** 2 / values).sum() / 2
        else:
            gone = np.ones(self.phi.shape, bool)
            gone[:, [j for subset in subsets for j in self.basis.columns[subset]]] = False
            pick = np.eye(gone.size)[:, gone.ravel()]
            variances, vectors = np.linalg.eigh(pick.T @ cho_solve((self.cholesky, True), pick))
            values = 1 / np.maximum(variances, 1e-12)
            sign, fit = -1, ((self.phi[gone] @ vectors) ** 2 * values).sum() / 2
        occam = (
            len(values) * math.log(n_rows) if self.use_bic else np.log(self.sigma**2 * values).sum()
        )
        return sign * float(fit), sign * float(occam) / 2

    def inner_pairs(self) -> list[Inputs]:
        """Pairs of chosen inputs: all if few, else the shortlist and those closing a triangle."""
        pairs: list[Inputs] = list(combinations(sorted(self.graph), 2))
        if len(pairs) <= SHORTLIST:
            return pairs
        closing = {(u, v) for u, v in pairs if self.graph[u] & self.graph[v]}
        return list({*closing, *self.shortlist(n_new=0)})

    def shortlist(self, n_new: int) -> list[Inputs]:
        """The pairs with `n_new` unchosen inputs in whose two-way table most residual is left."""
        if len(self.inputs) < 2:
            return []
        if self.table is None:
            self.table = self.chi_squares()
        free = np.array([self.states[v] - 1 for v in self.inputs])
        new = np.array([v not in self.graph for v in self.inputs], int)
        df = (self.n_classes - 1) * (np.outer(free, free) + np.add.outer(free * new, free * new))
        # Noise alone gives about one unit for each coefficient.
        u, v = np.nonzero(np.triu((np.add.outer(new, new) == n_new) & (self.table > 1.5 * df), 1))
        merit = (self.table - df * math.log(len(self.y)) / OPTIMISM)[u, v]
        best = np.argsort(-merit, kind="stable")[:SHORTLIST]
        return [(self.inputs[u[i]], self.inputs[v[i]]) for i in best]

    def chi_squares(self) -> np.ndarray:
        """Σ (observed − expected)² / variance over the cells of every pair of inputs at once."""
        one_hot = np.vstack([self.x[v] == np.arange(self.states[v])[:, None] for v in self.inputs])
        total = np.zeros((len(one_hot), len(one_hot)))
        classes = range(self.n_classes) if self.n_classes > 2 else [1]  # Two classes are mirrors.
        for k in classes:
            excess, variance = np.zeros_like(total), np.full_like(total, 0.25)
            for start in range(0, len(self.y), 4096):
                rows = slice(start, start + 4096)
                block, p = one_hot[:, rows].astype(float), self.p[k, rows]
                excess += (block * self.residual[k, rows]) @ block.T
                variance += (block * (p * (1 - p))) @ block.T
            total += excess**2 / variance * (self.n_classes - 1) / len(classes)
        starts = np.cumsum([0, *(self.states[v] for v in self.inputs[:-1])])
        return np.add.reduceat(np.add.reduceat(total, starts, axis=0), starts, axis=1)
