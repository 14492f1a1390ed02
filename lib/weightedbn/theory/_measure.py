"""What a prior is made of, for the modules that integrate against it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._checks import Array, probabilities
from ._density import Density

_LEAST_ATOM = 1e-300  # stands for 0: its logarithm exists, and its effect still rounds to nothing


@dataclass(frozen=True, eq=False)
class Measure:
    """Ascending atoms and continuous laws, whose shares are positive and sum to 1."""

    atoms: Array
    probs: Array
    densities: Sequence[tuple[float, Density]]
    doubts: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, atoms: ArrayLike, probs: ArrayLike, densities: Sequence[tuple[float, Density]] = ()
    ) -> Self:
        """The measure with repeated atoms merged, and parts of share 0 dropped."""
        atoms, probs = np.asarray(atoms, float), np.asarray(probs, float)
        total = probs.sum() + sum(share for share, _ in densities)
        distinct, where = np.unique(atoms[probs > 0], return_inverse=True)
        merged = np.bincount(where, probs[probs > 0], distinct.size) / total
        return cls(distinct, merged, [(share / total, law) for share, law in densities if share])

    @classmethod
    def mixture(cls, parts: Sequence[Self], probs: ArrayLike) -> Self:
        """The measure that is `parts[i]` with probability `probs[i]`."""
        shared = list(zip(probabilities("probs", probs, len(parts)).tolist(), parts, strict=True))
        mixed = cls.of(
            np.concatenate([part.atoms for part in parts]),
            np.concatenate([share * part.probs for share, part in shared]),
            [(share * within, law) for share, part in shared for within, law in part.densities],
        )
        return replace(mixed, doubts=tuple(doubt for part in parts for doubt in part.doubts))

    def scaled(self, factor: float) -> Self:
        """The law of `factor` times this variable."""
        densities = [(share, law.scaled(factor)) for share, law in self.densities]
        return replace(self, atoms=factor * self.atoms, densities=densities)

    @property
    def mean(self) -> float:
        """The mean, which is infinite under a heavy tail."""
        continuous = sum(share * law.mean for share, law in self.densities)
        return float(self.atoms @ self.probs + continuous)

    @property
    def bulk(self) -> float:
        """The largest atom or 99% quantile."""
        return float(max([*self.atoms[-1:], *(law.bulk for _, law in self.densities)]))

    @property
    def reach(self) -> float:
        """A strength past which nothing counts."""
        return max([self.bulk, *(law.reach for _, law in self.densities)])

    @property
    def high(self) -> float:
        """The upper end of the support."""
        return max([self.bulk, *(law.high for _, law in self.densities)])

    @property
    def smooth_from(self) -> float:
        """The bulk, or the last jump or spike of a density. Past it there are only smooth tails."""
        return float(max([self.bulk, *(law.landmarks.max() for _, law in self.densities)]))

    def body(self, top: float, k: Array) -> tuple[Array, Array]:
        """Ascending strengths up to `top`, and their log masses: see `Density.body`."""
        parts = [(np.maximum(self.atoms, _LEAST_ATOM), np.log(self.probs))]
        for share, density in self.densities:
            strengths, log_mass = density.body(top, k)
            parts.append((strengths, log_mass + np.log(share)))
        strengths, log_mass = np.concatenate(parts, axis=1)
        order = np.argsort(strengths)
        return strengths[order], log_mass[order]

    def tail(self, top: float) -> tuple[Array, Array]:
        """Strengths above `top`, which is at least the bulk, and their masses."""
        parts = [(np.empty(0), np.empty(0))]
        for share, density in self.densities:
            strengths, mass = density.tail(top)
            parts.append((strengths, share * mass))
        strengths, mass = np.concatenate(parts, axis=1)
        return strengths, mass
