"""Local families: the law of one block, as an exponential family ℓ = η(θ)·T(x) - A(θ).

Parameters, estimates and statistics are arrays whose last axis has length m = dim θ.
"""

from abc import ABC, abstractmethod

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike
from scipy.special import digamma, gammaln, polygamma

from .._checks import MAX_BLOCK_SIZE, Array, count, non_negative, positive


class Family(ABC):
    """A block's law. A subclass sets `centre`, the θ midway between the classes."""

    centre: Array

    @property
    def m(self) -> int:
        """dim θ, the degrees of freedom of the score."""
        return self.centre.size

    @abstractmethod
    def natural(self, theta: Array) -> tuple[Array, Array]:
        """η(θ) and A(θ). They must not be finite where θ is not allowed."""

    @abstractmethod
    def moments(self, theta: Array) -> tuple[Array, Array]:
        """The mean and the covariance matrix of T(x)."""

    @abstractmethod
    def information(self) -> Array:
        """The Fisher information I(θ) at the centre."""

    @abstractmethod
    def draw(self, theta: Array, rng: Generator) -> Array:
        """T(x) for one observation x at each θ."""

    def fit(self, average: Array) -> Array:
        """The maximum-likelihood θ for an average of T; by default, θ is the mean of T."""
        return average

    def draw_average(self, theta: Array, n: int, rng: Generator) -> Array:
        """The average of T over n observations. Override it if its law is known."""
        return sum((self.draw(theta, rng) for _ in range(n)), np.zeros(theta.shape)) / n

    def parameters(self, strengths: ArrayLike, n: int) -> tuple[Array, Array]:
        """θ¹ and θ² with (n/2) (θ¹ - θ²)′ I (θ¹ - θ²) = γ², as in Lemma 2.1."""
        strengths = non_negative("the strengths", strengths)
        information = self.information()
        direction = 1 / np.sqrt(np.diag(information))  # Every coordinate differs between classes.
        direction /= np.sqrt(direction @ information @ direction)
        half = np.sqrt(strengths / (2 * n))[..., None] * direction
        pair = self.centre + half, self.centre - half
        with np.errstate(all="ignore"):
            if not all(np.isfinite(part).all() for theta in pair for part in self.natural(theta)):
                raise ValueError(
                    f"a strength of {strengths.max():g} at n = {n} lies outside the "
                    f"{type(self).__name__} family; raise n"
                )
        return pair

    def divergence(self, first: Array, second: Array) -> Array:
        """The cross-entropy distance J of (2.8) between two members of the family."""
        slope = self.natural(first)[0] - self.natural(second)[0]
        return np.vecdot(slope, self.moments(first)[0] - self.moments(second)[0])


class GaussianMean(Family):
    """N(θ, Σ) in `m` dimensions with Σ known: `covariance`, or else the identity."""

    def __init__(self, m: int = 1, covariance: ArrayLike | None = None) -> None:
        m = count("m", m, MAX_BLOCK_SIZE // 20)
        self._covariance = np.eye(m) if covariance is None else np.asarray(covariance, float)
        if self._covariance.shape != (m, m):
            raise ValueError(f"covariance must be m × m = {m} × {m}, not {self._covariance.shape}")
        symmetric = np.allclose(self._covariance, self._covariance.T)
        if not symmetric or np.linalg.eigvalsh(self._covariance)[0] <= 0:
            raise ValueError("covariance must be symmetric and positive definite")
        self._root = np.linalg.cholesky(self._covariance).T
        self._precision = np.linalg.inv(self._covariance)
        self.centre = np.zeros(m)

    def natural(self, theta: Array) -> tuple[Array, Array]:
        eta = _times(theta, self._precision)
        return eta, np.vecdot(eta, theta) / 2

    def moments(self, theta: Array) -> tuple[Array, Array]:
        return theta, self._covariance

    def information(self) -> Array:
        return self._precision

    def draw(self, theta: Array, rng: Generator) -> Array:
        return self.draw_average(theta, 1, rng)

    def draw_average(self, theta: Array, n: int, rng: Generator) -> Array:
        return theta + _times(rng.standard_normal(theta.shape), self._root / np.sqrt(n))


class Exponential(Family):
    """The exponential law with rate θ, around rate 1."""

    centre = np.ones(1)

    def natural(self, theta: Array) -> tuple[Array, Array]:
        return -theta, -np.log(theta[..., 0])

    def moments(self, theta: Array) -> tuple[Array, Array]:
        return 1 / theta, 1 / theta[..., None] ** 2

    def information(self) -> Array:
        return np.ones((1, 1))

    def draw(self, theta: Array, rng: Generator) -> Array:
        return rng.standard_exponential(theta.shape) / theta

    def fit(self, average: Array) -> Array:
        return 1 / average

    def draw_average(self, theta: Array, n: int, rng: Generator) -> Array:
        return rng.standard_gamma(n, theta.shape) / (n * theta)


class Poisson(Family):
    """The Poisson law with mean θ, around `mean`."""

    def __init__(self, mean: float = 5.0) -> None:
        self.centre = np.array([positive("mean", mean)])

    def natural(self, theta: Array) -> tuple[Array, Array]:
        return np.log(theta), theta[..., 0]

    def moments(self, theta: Array) -> tuple[Array, Array]:
        return theta, theta[..., None]

    def information(self) -> Array:
        return 1 / self.centre[:, None]

    def draw(self, theta: Array, rng: Generator) -> Array:
        return self.draw_average(theta, 1, rng)

    def draw_average(self, theta: Array, n: int, rng: Generator) -> Array:
        return rng.poisson(n * theta) / n


class Gamma(Family):
    """The gamma law with θ = (shape, rate), around (`shape`, 1). T = (ln x, x)."""

    def __init__(self, shape: float = 3.0) -> None:
        self.centre = np.array([positive("shape", shape), 1.0])

    def natural(self, theta: Array) -> tuple[Array, Array]:
        shape, rate = np.moveaxis(theta, -1, 0)
        return _vector(shape, -rate), gammaln(shape.clip(0)) - shape * np.log(rate)

    def moments(self, theta: Array) -> tuple[Array, Array]:
        shape, rate = np.moveaxis(theta, -1, 0)
        mean = _vector(digamma(shape) - np.log(rate), shape / rate)
        return mean, _symmetric(polygamma(1, shape), 1 / rate, shape / rate**2)

    def information(self) -> Array:
        return np.array([[polygamma(1, self.centre[0]), -1], [-1, self.centre[0]]])

    def draw(self, theta: Array, rng: Generator) -> Array:
        x = rng.standard_gamma(theta[..., 0]) / theta[..., 1]
        return _vector(np.log(x), x)

    def fit(self, average: Array) -> Array:
        gap = np.log(average[..., 1]) - average[..., 0]
        # Minka's (2002) start is within 1.5%, and his Newton steps act on 1 / shape.
        shape = (3 - gap + np.sqrt((gap - 3) ** 2 + 24 * gap)) / (12 * gap)
        for _ in range(2):
            slope = shape - shape**2 * polygamma(1, shape)
            shape = 1 / (1 / shape + (np.log(shape) - digamma(shape) - gap) / slope)
        return _vector(shape, shape / average[..., 1])


class Normal(Family):
    """N(μ, σ²) for a scalar x, with θ = (μ, σ²) around (0, 1). T = (x, x²)."""

    centre = np.array([0.0, 1.0])

    def natural(self, theta: Array) -> tuple[Array, Array]:
        mu, variance = np.moveaxis(theta, -1, 0)
        return _vector(mu / variance, -0.5 / variance), (mu**2 / variance + np.log(variance)) / 2

    def moments(self, theta: Array) -> tuple[Array, Array]:
        mu, variance = np.moveaxis(theta, -1, 0)
        covariance = _symmetric(variance, 2 * mu * variance, 2 * variance * (variance + 2 * mu**2))
        return _vector(mu, mu**2 + variance), covariance

    def information(self) -> Array:
        return np.diag([1, 0.5])

    def draw(self, theta: Array, rng: Generator) -> Array:
        x = rng.normal(theta[..., 0], np.sqrt(theta[..., 1]))
        return _vector(x, x**2)

    def fit(self, average: Array) -> Array:
        return _vector(average[..., 0], average[..., 1] - average[..., 0] ** 2)

    def draw_average(self, theta: Array, n: int, rng: Generator) -> Array:
        mu, variance = np.moveaxis(theta, -1, 0)
        mean = rng.normal(mu, np.sqrt(variance / n))
        return _vector(mean, mean**2 + variance * rng.chisquare(n - 1, mu.shape) / n)


def _times(vectors: Array, matrix: Array) -> Array:
    """vectors @ matrix as one product, not a stack of small ones."""
    return (vectors.reshape(-1, len(matrix)) @ matrix).reshape(vectors.shape)


def _vector(first: Array, second: Array) -> Array:
    return np.stack([first, second], axis=-1)


def _symmetric(first: Array, between: Array, second: Array) -> Array:
    return _vector(_vector(first, between), _vector(between, second))
