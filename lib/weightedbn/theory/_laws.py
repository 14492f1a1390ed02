"""Continuous laws, all behind the interface of a frozen `scipy.stats` law."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import interpolate, special, stats

from .._checks import Array
from ._quadrature import panel_sums, refine, rule

_LARGEST_FLOAT = float(np.finfo(float).max)
_STEP = 0.2  # of a trapezoid rule in ln |z|, whose error is exp(-π² / 2 step)
_FOLLOWED = (1e-300, 1e100)  # the values of d² over which a bare density is integrated
_PIECES = 16  # Cubics on so many pieces of each panel give its integral to about 1e-8.


class Horseshoe(stats.rv_continuous):
    """The law of |Cauchy| × normal. Its density is eˣ E₁(x) / √(2π³), with x = d²/2."""

    def _pdf(self, d: Array) -> Array:
        return special.hyperu(1, 1, d**2 / 2) / np.sqrt(2 * np.pi**3)  # U(1, 1, x) = eˣ E₁(x)

    def _cdf(self, d: Array) -> Array:
        # Given the normal factor z, the law is Cauchy with scale |z|.
        sizes = np.exp(np.arange(-28, 2.5, _STEP))
        masses = 2 * stats.norm.pdf(sizes) * sizes * _STEP
        return np.arctan2(sizes, -d[..., None]) @ masses / (np.pi * masses.sum())

    def _rvs(self, size: tuple[int, ...], random_state: np.random.Generator) -> Array:
        return random_state.standard_cauchy(size) * random_state.standard_normal(size)


LAWS = {name: law for name, law in vars(stats).items() if isinstance(law, stats.rv_continuous)}
EFFECT_LAWS = {"horseshoe": Horseshoe(name="horseshoe")} | LAWS


def shapes(law: stats.rv_continuous) -> list[str]:
    """The names of the parameters that `law` takes beside `loc` and `scale`."""
    return (law.shapes or "").replace(",", " ").split()


def spec_of(law: Any) -> dict[str, Any] | None:
    """The specification of a frozen SciPy law, if it has one."""
    kind = getattr(getattr(law, "dist", None), "name", "")
    if kind not in EFFECT_LAWS or type(law.dist) is not type(EFFECT_LAWS[kind]):
        return None
    values = dict(zip([*shapes(law.dist), "loc", "scale"], law.args, strict=False)) | law.kwds
    return {"kind": kind, **{key: float(value) for key, value in values.items()}}


def frozen(law: Any) -> Any:
    """`law` with the methods of a frozen SciPy law, if it is continuous and of one variable."""
    if isinstance(law, stats.rv_continuous) and not law.numargs:
        law = law()
    if isinstance(law, stats.rv_continuous | type) or not hasattr(law, "logpdf"):
        raise TypeError(
            "expected a continuous SciPy law with its parameters, such as "
            f"stats.gamma(2, scale=4), not {type(law).__name__}"
        )
    with np.errstate(invalid="ignore"):
        if not hasattr(law, "support") or np.shape(law.support()) != (2,):
            raise ValueError("the law must be of one variable, with scalar parameters")
        low, high = law.support()
    if not low < high:
        raise ValueError("the law's parameters are outside their allowed range")
    return law if hasattr(law, "ppf") else NewStyle(law)


def least_reaching(cdf: Callable[[Array], Array], q: Array, highest: float) -> Array:
    """The least x from 0 to `highest` with cdf(x) ≥ q, to the last bit."""
    # Floats of one sign sort like their 63 bits, so 63 halvings end on a jump of `cdf` exactly.
    low = np.full(np.shape(q), -1)
    high = np.full(np.shape(q), np.float64(highest).view(np.int64))
    for _ in range(63):
        middle = np.asarray(high - (high - low) // 2)
        reached = cdf(middle.view(np.float64)) >= q
        low = np.where(reached, low, middle)
        high = np.where(reached, middle, high)
    return high.view(np.float64)


class NewStyle:
    """A random variable of SciPy 1.15 or later, such as `stats.Uniform(a=0, b=3)`."""

    def __init__(self, variable: Any) -> None:
        self.variable = variable

    def __getattr__(self, name: str) -> Any:
        renamed = {"sf": "ccdf", "ppf": "icdf"}.get(name, name)
        return getattr(vars(self).get("variable"), renamed)  # While unpickling, there is none.

    def rvs(self, size: int, random_state: np.random.Generator) -> Array:
        return self.variable.sample(size, rng=random_state)


class Squared:
    """The law of d², where d follows a frozen law and may have either sign."""

    def __init__(self, law: Any) -> None:
        self.law = law

    def support(self) -> tuple[float, float]:
        low, high = self.law.support()
        return max(low, -high, 0) ** 2, max(-low, high) ** 2

    def mean(self) -> float:
        return np.nan  # `Density` then finds it by quadrature.

    def logpdf(self, x: Array) -> Array:
        d = np.sqrt(x)
        # Where SciPy's formula overflows to NaN on one side, the other side still counts.
        sides = np.fmax([self.law.logpdf(d), self.law.logpdf(-d)], -np.inf)
        return np.logaddexp(*sides) - np.log(2 * d)

    def cdf(self, x: Array) -> Array:
        return self.law.cdf(np.sqrt(x)) - self.law.cdf(-np.sqrt(x))

    def sf(self, x: Array) -> Array:
        return self.law.sf(np.sqrt(x)) + self.law.cdf(-np.sqrt(x))

    def ppf(self, q: Array) -> Array:
        # |d| stays within the ends of any interval that holds d with probability max(q).
        outside = (1 - np.max(q)) / 2
        farthest = np.max(abs(self.law.ppf(np.array([outside, 1 - outside]))))
        return least_reaching(self.cdf, q, np.fmin(farthest**2, _LARGEST_FLOAT))

    def rvs(self, size: int, random_state: np.random.Generator) -> Array:
        return self.law.rvs(size=size, random_state=random_state) ** 2


class SquaredByDensity(Squared):
    """The same for a law that gives only its density. SciPy's integrals would miss a pole at 0."""

    def __init__(self, law: Any) -> None:
        super().__init__(law)
        low, high = np.log(np.clip(self.support(), *_FOLLOWED))
        edges, _ = refine(lambda y: self._log_scale_pdf(y)[None], np.r_[np.arange(low, high), high])
        places = np.arange(0, edges.size - 1, 1 / _PIECES)
        y = np.unique(np.r_[np.interp(places, np.arange(edges.size), edges), high])
        nodes, width = rule(y)
        self._levels = np.r_[0, panel_sums(self._log_scale_pdf(nodes) * width).cumsum()]
        self._spline = interpolate.CubicHermiteSpline(y, self._levels, self._log_scale_pdf(y))

    def _log_scale_pdf(self, y: Array) -> Array:
        """The density of y = ln d²."""
        with warnings.catch_warnings(action="ignore"):
            return np.nan_to_num(np.exp(self.logpdf(np.exp(y)) + y), posinf=0)

    def cdf(self, x: Array) -> Array:
        return self._spline(np.log(np.clip(x, *np.exp(self._spline.x[[0, -1]]))))

    def sf(self, x: Array) -> Array:
        return self._levels[-1] - self.cdf(x)

    def ppf(self, q: Array) -> Array:
        return np.exp(np.interp(q * self._levels[-1], self._levels, self._spline.x))

    def rvs(self, size: int, random_state: np.random.Generator) -> Array:
        return self.ppf(random_state.random(size))


def square(law: Any) -> Squared:
    """The law of d², where d follows a frozen law."""
    kind = type(getattr(law, "dist", None))
    inherited = getattr(kind, "_cdf", None) is vars(stats.rv_continuous)["_cdf"]
    return SquaredByDensity(law) if inherited else Squared(law)
