"""An inner Bayesian network, and the classifier p(y | x) embedded in it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from itertools import product
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from .basis import Basis, Name, Subset, accumulate, difference, subsets_of
from .dimension import generic_rank

MAX_TABLE_CELLS = 1_000_000
Tables = Mapping[Any, ArrayLike]


class EmbeddedNetwork:
    """The conditionals p(y | x) of a directed acyclic graph on a target Y and its inputs.

    `states` maps each variable to its number of states, `edges` holds (parent, child) pairs, and
    `target` names Y. States are numbered from 0, and state 0 is the reference.

    Values of variables are passed as a dict or a DataFrame of state numbers. Tables θ are a dict of
    arrays: `tables[v]` has one axis for each of `parents[v]`, which follow the order of `states`,
    and a last axis for `v` that sums to 1. Only the tables of the target and of its `children`,
    and the values of its Markov `blanket`, affect p(y | x); the others may be left out.

    A graph in which some table would have more than 1,000,000 cells is refused.
    """

    def __init__(
        self, states: Mapping[Any, int], edges: Iterable[Sequence[Any]], target: Name
    ) -> None:
        if not isinstance(states, Mapping):
            raise TypeError("states must map each variable to its number of states")
        for v, count in states.items():
            least = 2 if v == target else 1
            if not isinstance(count, Integral) or isinstance(count, bool) or count < least:
                raise ValueError(
                    f"{v!r} needs a whole number of states, at least {least}; got {count!r}"
                )
        self.states: dict[Name, int] = {v: int(count) for v, count in states.items()}
        self.target = target
        self.edges = list(dict.fromkeys(as_edges(edges)))
        self._require_known([target], "the target")
        parents: dict[Name, list[Name]] = {v: [] for v in self.states}
        for parent, child in self.edges:
            self._require_known([parent, child], f"the edge {parent!r} -> {child!r}")
            parents[child].append(parent)
        self._position = {v: i for i, v in enumerate(self.states)}
        self.parents = {v: self._sorted(parents[v]) for v in self.states}
        self._order = topological_order(self.parents, "the graph")
        for v in self.states:
            if (cells := math.prod(self._shape(v))) > MAX_TABLE_CELLS:
                raise ValueError(
                    f"the table of {v!r} given its {len(parents[v])} parents would have "
                    f"{cells:,} cells; the limit is {MAX_TABLE_CELLS:,}"
                )
        self.children = tuple(v for v in self._order if target in self.parents[v])
        # F_Y and each F_c, in topological order. A variable with one state says nothing.
        self._families = {
            v: self._sorted(u for u in (*self.parents[v], v) if u != target and self.states[u] > 1)
            for v in (target, *self.children)
            if self.states[v] > 1
        }
        self.blanket = self._sorted({v for family in self._families.values() for v in family})

    def __repr__(self) -> str:
        return f"EmbeddedNetwork(states={self.states}, edges={self.edges}, target={self.target!r})"

    @property
    def linear_dimension(self) -> int:
        """D = (K − 1) Σ_A Π_{v ∈ A} (r_v − 1), over the subsets A of the families."""
        return (self.states[self.target] - 1) * self._basis.size

    @cached_property
    def dimension(self) -> int:
        """d, the generic rank of ∂φ/∂θ: the number of parameters that p(y | x) really has."""
        return generic_rank(self._basis, self._families, self.target, self.states[self.target])

    @property
    def is_linear(self) -> bool:
        """Whether the tables reach every φ, so that the model is a whole softmax regression.

        They do exactly when the other parents of each child all lie in the family of one of its
        parents, the target or another child. This implies d = D, but d = D does not imply this.
        """
        return not self._obstacles()

    @property
    def terms(self) -> list[dict[Name, int]]:
        """The condition x_A = a of each column of φ; the first is the empty one, the intercept."""
        return [
            dict(zip(subset, values, strict=True))
            for subset in self._basis.columns
            for values in product(*(range(1, self.states[v]) for v in subset))
        ]

    def log_odds(self, tables: Tables, x: Any) -> np.ndarray:
        """λ_k(x) = ln p(k | x) / p(0 | x), for k = 1, ..., K − 1 along the last axis."""
        scores = self._log_joint(tables, x)
        if np.isneginf(scores[..., 0]).any():
            raise ValueError(f"the log-odds are undefined: {self.target!r} = 0 has probability 0")
        return scores[..., 1:] - scores[..., :1]

    def posterior(self, tables: Tables, x: Any) -> np.ndarray:
        """p(k | x), for k = 0, ..., K − 1 along the last axis."""
        scores = self._log_joint(tables, x)
        if np.isneginf(scores).all(axis=-1).any():
            raise ValueError("the posterior is undefined: x has probability 0 under every class")
        return softmax(scores, axis=-1)

    def coefficients(self, tables: Tables) -> np.ndarray:
        """φ such that λ_k(x) = Σ_j φ[k − 1, j] 1[x meets terms[j]], from positive tables."""
        phi = np.zeros((self._basis.size, self.states[self.target] - 1))
        for v, log_table in self._log_tables(tables).items():
            if np.isneginf(log_table).any():
                raise ValueError(f"the table of {v!r} holds a 0, so φ is not finite")
            log_ratio = log_table[..., 1:] - log_table[..., :1]
            phi[self._basis.cells(self._families[v])] += difference(log_ratio)
        return phi.T

    def tables(self, coefficients: ArrayLike) -> dict[Name, np.ndarray]:
        """Tables θ of the target and its children that have the given φ, in the linear case.

        Many tables share one φ. In these, every child is uniform under class 0.
        """
        if obstacles := self._obstacles():
            raise ValueError(
                f"φ cannot be inverted: the parents of {obstacles[0]!r} make the network non-linear"
            )
        potentials, log_tables = self._potentials(coefficients), {}
        for v in reversed(self._families):
            log_normaliser = logsumexp(potentials[v], axis=self._axis(v))
            log_tables[v] = potentials[v] - np.expand_dims(log_normaliser, self._axis(v))
            if v != self.target:
                host = self._hosts(v)[0]
                kept = set(self._families[v]) - {v}
                shape = [self.states[u] if u in kept else 1 for u in self._families[host]]
                potentials[host] += log_normaliser.reshape(*shape, -1)
        return self._from_log_tables(log_tables)

    def random_tables(self, seed: int | np.random.Generator) -> dict[Name, np.ndarray]:
        """Tables for every variable, with each row uniform on its simplex."""
        rng = np.random.default_rng(seed)
        return {v: rng.dirichlet(np.ones(r), self._shape(v)[:-1]) for v, r in self.states.items()}

    def sample(
        self, tables: Tables, n_rows: int, seed: int | np.random.Generator
    ) -> dict[Name, np.ndarray]:
        """Independent draws of all the variables, which needs the table of each."""
        if not isinstance(n_rows, Integral) or n_rows < 0:
            raise ValueError(f"n_rows must be a whole number, at least 0; got {n_rows!r}")
        rng, theta = np.random.default_rng(seed), self._checked(tables, self.states)
        data: dict[Name, np.ndarray] = {}
        for v in self._order:
            below = theta[v].cumsum(axis=-1)[tuple(data[u] for u in self.parents[v])]
            data[v] = (rng.random((n_rows, 1)) >= below[..., :-1]).sum(axis=1)
        return {v: data[v] for v in self.states}

    @cached_property
    def _basis(self) -> Basis:
        subsets = {subset for family in self._families.values() for subset in subsets_of(family)}
        ordered = sorted(subsets, key=lambda s: (len(s), [self._position[v] for v in s]))
        return Basis(self.states, ordered)

    def _hosts(self, child: Name) -> list[Name]:
        """The parents of `child` whose family can absorb its normaliser."""
        others = set(self._families[child]) - {child}
        candidates = (j for j in self.parents[child] if j in self._families)
        return [j for j in candidates if others <= set(self._families[j])]

    def _obstacles(self) -> list[Name]:
        return [c for c in self._families if c != self.target and not self._hosts(c)]

    def _potentials(self, coefficients: ArrayLike) -> dict[Name, np.ndarray]:
        """One array with axes (family, class) per family, which add up to (0, λ(x))."""
        phi = np.asarray(coefficients, float)
        shape = (self.states[self.target] - 1, self._basis.size)
        if phi.shape != shape or not np.isfinite(phi).all():
            raise ValueError(f"coefficients must be finite with shape {shape}; got {phi.shape}")
        unassigned, potentials = np.vstack([np.zeros(shape[1]), phi]).T, {}
        for v, family in self._families.items():
            cells = self._basis.cells(family)
            potentials[v] = accumulate(unassigned[cells])
            unassigned[cells] = 0
        return potentials

    def _log_joint(self, tables: Tables, x: Any) -> np.ndarray:
        """The sum of the log factors of p(y, x) in which y appears."""
        self._require_known(column_names(x), "x")
        values = self._values(x, self.blanket)
        scores = np.zeros((*next(iter(values.values()), np.empty(())).shape, 1))
        for v, log_table in self._log_tables(tables).items():
            scores = scores + log_table[tuple(values[u] for u in self._families[v])]
        return scores

    def _log_tables(self, tables: Tables) -> dict[Name, np.ndarray]:
        """ln θ of the target and its children, with axes (family, class)."""
        theta, arranged = self._checked(tables, self._families), {}
        for v, family in self._families.items():
            shape = [self.states[u] for u in (*family, self.target)]
            with np.errstate(divide="ignore"):
                arranged[v] = np.log(theta[v]).transpose(self._permutation(v)).reshape(shape)
        return arranged

    def _from_log_tables(self, log_tables: Mapping[Name, np.ndarray]) -> dict[Name, np.ndarray]:
        """The inverse of `_log_tables`."""
        tables = {}
        for v in self._families:
            permutation = self._permutation(v)
            table = np.exp(log_tables[v]).reshape([self._shape(v)[i] for i in permutation])
            tables[v] = table.transpose(np.argsort(permutation))
        return tables

    def _permutation(self, v: Name) -> list[int]:
        """The axes of the table of `v`, in the order of `states` but with the target last."""
        axes = (*self.parents[v], v)
        order = (*self._sorted(set(axes) - {self.target}), self.target)
        return [axes.index(u) for u in order]

    def _axis(self, v: Name) -> int:
        """The axis of `v` itself among (family, class)."""
        return (*self._families[v], self.target).index(v)

    def _shape(self, v: Name) -> tuple[int, ...]:
        return tuple(self.states[u] for u in (*self.parents[v], v))

    def _sorted(self, variables: Iterable[Name]) -> Subset:
        return tuple(sorted(variables, key=self._position.__getitem__))

    def _require_known(self, variables: Iterable[Name], where: str) -> None:
        for v in variables:
            if v not in self.states:
                raise ValueError(f"unknown variable {v!r} in {where}")

    def _checked(self, tables: Tables, needed: Iterable[Name]) -> dict[Name, np.ndarray]:
        if not isinstance(tables, Mapping):
            raise TypeError("tables must be a dict from variables to arrays")
        self._require_known(tables, "tables")
        if absent := [v for v in needed if v not in tables]:
            raise ValueError(f"the table of {absent[0]!r} is missing")
        theta = {}
        for v in tables:
            try:
                table = theta[v] = np.asarray(tables[v], float)
            except (TypeError, ValueError):
                raise ValueError(f"the table of {v!r} is not an array of numbers") from None
            if table.shape != self._shape(v):
                raise ValueError(
                    f"the table of {v!r} needs axes {(*self.parents[v], v)} and so shape "
                    f"{self._shape(v)}; got {table.shape}"
                )
            if not (table >= 0).all():
                raise ValueError(f"the table of {v!r} holds a negative or missing value")
            sums = np.ravel(table.sum(axis=-1))
            if abs((worst := sums[abs(sums - 1).argmax()]) - 1) > 1e-6:
                raise ValueError(
                    f"the table of {v!r} does not sum to 1 along its last axis: a row has {worst:g}"
                )
        return theta

    def _values(self, data: Any, needed: Iterable[Name]) -> dict[Name, np.ndarray]:
        """The state numbers of the variables of this network in `data`, all of one shape."""
        present = [v for v in column_names(data) if v in self.states]
        if absent := [v for v in needed if v not in present]:
            raise ValueError(f"the values of {absent[0]!r} are missing")
        columns = [_state_numbers(v, data[v], self.states[v]) for v in present]
        shapes = {c.shape: v for v, c in zip(present, columns, strict=True) if c.ndim}
        if len(shapes) > 1:
            found = ", ".join(f"{v!r} has {shape}" for shape, v in shapes.items())
            raise ValueError(f"the columns differ in shape: {found}")
        return dict(zip(present, np.broadcast_arrays(*columns), strict=True))


def as_edges(edges: Iterable[Sequence[Any]]) -> list[tuple[Name, Name]]:
    """The edges as tuples, or an error for one that is not a pair."""
    pairs = []
    for edge in edges:
        if isinstance(edge, str | set | frozenset) or np.shape(np.array(edge, object))[:1] != (2,):
            raise ValueError(f"an edge must be a (parent, child) pair; got {edge!r}")
        pairs.append((edge[0], edge[1]))
    return pairs


def topological_order(parents: Mapping[Name, Subset], what: str) -> list[Name]:
    """The variables, parents first, or an error that spells out a cycle."""
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        raise ValueError(f"{what} has a cycle: {' -> '.join(map(repr, error.args[1]))}") from None


def column_names(data: Any) -> list[Name]:
    """The keys of a dict or the columns of a DataFrame."""
    if not hasattr(data, "keys"):
        raise TypeError(f"values must come as a dict or a DataFrame; got {type(data).__name__}")
    return list(data.keys())


def _state_numbers(v: Name, column: ArrayLike, count: int) -> np.ndarray:
    wanted = f"{v!r} takes the state numbers 0 to {count - 1}"
    try:
        values = np.asarray(column, float)
    except (TypeError, ValueError):
        raise ValueError(f"{wanted}, but has a missing value or one that is no number") from None
    if np.isnan(values).any():
        raise ValueError(f"{v!r} has a missing value")
    if (wrong := (values < 0) | (values >= count) | (values != np.floor(values))).any():
        raise ValueError(f"{wanted}; got {values[wrong][0]:g}")
    return values.astype(int)
