"""Conditional fits of an embedded classifier, and marginal likelihoods."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from .basis import Name, difference_matrix
from .network import EmbeddedNetwork, topological_order
from .regression import FLAT_SIGMA, bic, grouped, log_probabilities, newton, objective

DEFAULT_SIGMA = 2.0
Seed = int | np.random.Generator | np.random.RandomState | None


@dataclass(frozen=True, eq=False)
class EmbeddedFit:
    """The `coefficients` φ and `tables` θ that were fitted, and L = Σ ln p(y | x) at them.

    `optima` holds the penalised log-likelihood reached from each start, best first. A linear
    network has one, the global maximum. Otherwise the best may be only a local one, and optima
    that differ call for more starts. The tables reproduce p(y | x); they do not estimate p(x | y).
    """

    coefficients: np.ndarray
    tables: dict[Name, np.ndarray]
    log_likelihood: float
    optima: tuple[float, ...]
    converged: bool


def fit_embedded(
    network: EmbeddedNetwork,
    data: Any,
    *,
    sigma: float | None = DEFAULT_SIGMA,
    n_starts: int = 5,
    seed: Seed = 0,
) -> EmbeddedFit:
    """The maximum of Σ ln p(y | x) − ‖φ‖²/(2σ²) over the classifiers that `network` allows.

    This is the MAP fit under φ ~ N(0, σ²I). `sigma=None` is maximum likelihood, with σ = 1,000 so
    that separated data give finite coefficients. `data` is a dict or DataFrame of state numbers;
    columns that are not variables of the network are not read.

    A linear network is a concave problem in φ. Any other is fitted in θ, so that it stays inside
    the model, from `n_starts` points drawn with `seed`. At most 2,000 coefficients are fitted.
    """
    check_sigma(sigma)
    if not isinstance(n_starts, Integral) or n_starts < 1:
        raise ValueError(f"n_starts must be a whole number, at least 1; got {n_starts!r}")
    if isinstance(seed, np.random.RandomState):  # As scikit-learn users pass it.
        seed = seed.randint(2**31)
    rng, scale = np.random.default_rng(seed), FLAT_SIGMA if sigma is None else sigma
    design, counts = _grouped(network, data)
    if network.is_linear:
        mode = newton(design, counts, scale)
        optimum = objective(mode.phi, design, counts, scale)[0]
        tables = network.tables(mode.phi)
        fit = EmbeddedFit(mode.phi, tables, mode.log_likelihood, (optimum,), mode.converged)
    else:
        fit = _fit_tables(network, design, counts, scale, n_starts, rng)
    _warn_unless(fit.converged, network)
    return fit


def log_marginal_likelihood(
    networks: EmbeddedNetwork | Iterable[EmbeddedNetwork],
    data: Any,
    method: str = "bic",
    *,
    sigma: float | None = None,
    n_starts: int = 5,
    seed: Seed = 0,
) -> float:
    """Σ_i ln ∫ Π_rows p(x_i | pa_i, φ_i) p(φ_i) dφ_i, approximated by BIC or Laplace's method.

    `networks` is the embedded classifier of one node, or one for each node of an outer network, in
    which a node's parents are its classifier's blanket. A variable with none is conditioned on.

    `"bic"` sums L_i − (d_i/2) ln N at the maximum-likelihood fits, for which `n_starts` and `seed`
    are those of `fit_embedded`. `"laplace"` expands about the mode under φ ~ N(0, σ²I), with σ = 2
    unless `sigma` is given, and needs linear networks.
    """
    if method not in ("bic", "laplace"):
        raise ValueError(f"method must be 'bic' or 'laplace'; got {method!r}")
    if method == "bic" and sigma is not None:
        raise ValueError("BIC has no prior: pass sigma only with method='laplace'")
    check_sigma(sigma)
    total = 0.0
    for network in _nodes(networks):
        if method == "bic":
            dimension = network.dimension
            fit = fit_embedded(network, data, sigma=None, n_starts=n_starts, seed=seed)
            total += bic(fit.log_likelihood, dimension, len(data[network.target]))
        elif network.is_linear:
            mode = newton(*_grouped(network, data), sigma or DEFAULT_SIGMA)
            _warn_unless(mode.converged, network)
            total += mode.laplace()
        else:
            raise ValueError(
                f"Laplace's method needs a linear network, and that of {network.target!r} is not: "
                "its mode can lie on the edge of the model. Use 'bic'"
            )
    return total


def check_sigma(sigma: Any) -> None:
    """Refuse a prior scale that is neither None nor in the range where Newton steps are stable."""
    number = isinstance(sigma, Real) and not isinstance(sigma, bool)
    if sigma is not None and not (number and 1 / FLAT_SIGMA <= sigma <= FLAT_SIGMA):
        raise ValueError(f"sigma must be None or between 0.001 and 1,000; got {sigma!r}")


def _nodes(networks: EmbeddedNetwork | Iterable[EmbeddedNetwork]) -> list[EmbeddedNetwork]:
    """The classifiers, once it is clear that they define one joint distribution."""
    nodes = list(networks) if isinstance(networks, Iterable) else [networks]
    if not nodes or not all(isinstance(node, EmbeddedNetwork) for node in nodes):
        raise TypeError("networks must be an EmbeddedNetwork or a non-empty list of them")
    parents, states = {}, dict[Name, int]()
    for node in nodes:
        if node.target in parents:
            raise ValueError(f"{node.target!r} is the target of two networks")
        parents[node.target] = node.blanket
        for v, count in node.states.items():
            if states.setdefault(v, count) != count:
                raise ValueError(f"{v!r} has {states[v]} states in one network, {count} in another")
    topological_order(parents, "the outer network")
    return nodes


def _grouped(network: EmbeddedNetwork, data: Any) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(network, EmbeddedNetwork):
        raise TypeError(f"network must be an EmbeddedNetwork; got {type(network).__name__}")
    values = network._values(data, (network.target, *network.blanket))
    if np.ndim(data[network.target]) != 1 or not len(y := values[network.target]):
        raise ValueError(f"{network.target!r} must be a column with at least one row")
    return grouped(network._basis, values, y, network.states[network.target])


def _warn_unless(converged: bool, network: EmbeddedNetwork) -> None:
    if not converged:
        message = f"the fit of {network.target!r} reached its limit of steps before a maximum"
        warnings.warn(message, ConvergenceWarning, stacklevel=3)


def _fit_tables(
    network: EmbeddedNetwork,
    design: np.ndarray,
    counts: np.ndarray,
    sigma: float,
    n_starts: int,
    rng: np.random.Generator,
) -> EmbeddedFit:
    """The best of several L-BFGS climbs in the logits of θ, all tables laid end to end."""
    n_classes, n_rows = len(counts), counts.sum()
    contrast = np.hstack([-np.ones((n_classes - 1, 1)), np.eye(n_classes - 1)])
    labels: list[np.ndarray] = []
    blocks, shapes = [], {}
    for v, family in network._families.items():
        cells = network._basis.cells(family)
        scatter = sparse.eye_array(len(design), format="csc")[:, cells.ravel()]
        blocks.append(
            sparse.kron(scatter @ sparse.csc_array(difference_matrix(cells.shape)), contrast)
        )
        shapes[v] = (*cells.shape, n_classes)
        # Cells share a label when they form one distribution, which must sum to 1.
        index = sum(map(len, labels)) + np.arange(cells.size * n_classes).reshape(shapes[v])
        labels.append(np.broadcast_to(index.take([0], network._axis(v)), shapes[v]).ravel())
    to_phi, row = sparse.hstack(blocks, format="csr"), np.concatenate(labels)
    from_phi = to_phi.T.tocsr()

    def unpack(logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        log_theta = logits - np.log(np.bincount(row, np.exp(logits))[row])
        return log_theta, (to_phi @ log_theta).reshape(-1, n_classes - 1).T

    def loss(logits: np.ndarray) -> tuple[float, np.ndarray]:
        log_theta, phi = unpack(logits)
        value, gradient = objective(phi, design, counts, sigma)
        slope = from_phi @ gradient.T.ravel()
        slope -= np.exp(log_theta) * np.bincount(row, slope)[row]
        return -value / n_rows, -slope / n_rows

    # The supremum often lies where a table entry is 0; the bounds stop just short of it.
    bounds, options = [(-20, 20)] * len(row), {"ftol": 1e-11, "gtol": 1e-8, "maxiter": 5_000}
    climbs = [
        minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
        for start in rng.normal(size=(n_starts, len(row)))
    ]
    climbs.sort(key=lambda climb: climb.fun)
    log_theta, phi = unpack(climbs[0].x)
    pieces = np.split(log_theta, np.cumsum([len(label) for label in labels])[:-1])
    log_tables = {v: piece.reshape(shapes[v]) for v, piece in zip(shapes, pieces, strict=True)}
    return EmbeddedFit(
        coefficients=phi,
        tables=network._from_log_tables(log_tables),
        log_likelihood=float((counts * log_probabilities(phi, design)).sum()),
        optima=tuple(float(-climb.fun * n_rows) for climb in climbs),
        converged=climbs[0].status != 1,  # Status 2 is a stop at the limit of rounding.
    )
