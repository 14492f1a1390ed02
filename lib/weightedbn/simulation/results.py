"""Averages over replicates, with their standard errors."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from .._checks import Array

_KEPT_DISCRIMINANTS = 100_000


class Estimate(NamedTuple):
    """A Monte Carlo estimate `value`, and its standard error `se`."""

    value: float
    se: float


class Simulation:
    """What `simulate` measured. Each attribute maps a weight's name to its result."""

    risk: dict[str, Estimate]
    """The error rate under the class prior."""
    errors: dict[str, tuple[Estimate, Estimate]]
    """The two class errors (3.7)."""
    mean: dict[str, Estimate]
    """The mean of the discriminant (3.1) at a point of class 1."""
    variance: dict[str, Estimate]
    """Its variance, over training samples and test points."""
    discriminants: dict[str, Array]
    """Independent draws of it: one from each of the first 100,000 replicates."""

    def __init__(
        self, _names: Sequence[str], _batches: Iterable[Array], _class_prior: tuple[float, float]
    ) -> None:
        # A batch's rows: 𝓔₁, 𝓔₂, the mean, the mean square and one draw, for each weight.
        self._names, self._class_prior = list(_names), _class_prior
        self._count, size = 0, 4 * len(_names)
        self._average, self._scatter, draws = np.zeros(size), np.zeros((size, size)), []
        for batch in _batches:
            if self._count < _KEPT_DISCRIMINANTS:
                draws.append(batch[4, :, : _KEPT_DISCRIMINANTS - self._count])
            self._add(batch[:4].reshape(size, -1))
        self.discriminants = dict(zip(_names, np.concatenate(draws, axis=1), strict=True))
        self.risk = {name: self._estimate(self._pick(name, *_class_prior)) for name in _names}
        self.errors = {
            name: (self._estimate(self._pick(name, 1)), self._estimate(self._pick(name, 0, 1)))
            for name in _names
        }
        self.mean = {name: self._estimate(self._pick(name, 0, 0, 1)) for name in _names}
        self.variance = {}
        for name, (mean, _) in self.mean.items():
            # The delta method for E[D²] - E[D]².
            value, se = self._estimate(self._pick(name, 0, 0, -2 * mean, 1))
            self.variance[name] = Estimate(value + mean**2, se)

    def gain(self, name: str, over: str) -> Estimate:
        """The risk of `over` less that of `name`, paired on the same draws."""
        risks = [self._pick(weight, *self._class_prior) for weight in (over, name)]
        return self._estimate(risks[0] - risks[1])

    def __repr__(self) -> str:
        risks = ", ".join(f"{name}: {r.value:.4g} ± {r.se:.1g}" for name, r in self.risk.items())
        return f"<Simulation of {self._count} replicates; risks {risks}>"

    def _add(self, rows: Array) -> None:
        """Chan's update of the running average and scatter matrix."""
        size, average = rows.shape[1], rows.mean(axis=1)
        centred, step = rows - average[:, None], average - self._average
        share = size / (self._count + size)
        self._scatter += centred @ centred.T + np.outer(step, step) * self._count * share
        self._average += step * share
        self._count += size

    def _pick(self, name: str, *coefficients: float) -> Array:
        if name not in self._names:
            raise ValueError(f"no weight is named {name!r}; the names are {self._names}")
        contrast = np.zeros((4, len(self._names)))
        contrast[: len(coefficients), self._names.index(name)] = coefficients
        return contrast.ravel()

    def _estimate(self, contrast: Array) -> Estimate:
        variance = max(float(contrast @ self._scatter @ contrast), 0.0) / (self._count - 1)
        return Estimate(float(contrast @ self._average), float(np.sqrt(variance / self._count)))
