"""A study's errors by simulation: with H known, and with H and the variances learned."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from .._checks import Array, Weight, class_sizes, positive
from ..simulation import Estimate, GaussianMean, Simulation, simulate
from ..theory import Prior
from .search import Samples
from .study import RULES, Study, class_shares, effective_size

_BLOCKS_IN_ALL = 1e6  # in a simulation with H known, at an effort of 1
_KNOWN_REPLICATES = (100, 20_000)  # the fewest, and the most at an effort of 1
_MAX_BLOCKS_HELD = 1e7  # which overrides the fewest
_FIVE_SIGMAS = special.ndtr(-5)  # the chance that a claim's tolerance is exceeded
_DOUBTED_CHANCE = 0.05**2  # gives twice the rule of three

_MAX_CELLS = 10**8  # in one simulated table, counting a block's covariance too
_CELLS_IN_ALL = 1.2e7  # about half a second
_LEARNED_REPLICATES = (3, 16)  # the fewest, and the most at an effort of 1


class LinearRule(NamedTuple):
    """The discriminant slope · x + intercept, which favours class 1 when it is positive."""

    slope: Array
    intercept: float

    def risk(self, shift: Array, shares: tuple[float, float]) -> float:
        """Its error rate when class 1 is N(shift, I) and class 2 is N(0, I)."""
        spread = np.linalg.norm(self.slope)
        if spread == 0:
            return shares[1] if self.intercept > 0 else shares[0]
        margins = np.array([self.slope @ shift + self.intercept, -self.intercept])
        return float(shares @ special.ndtr(-margins / spread))


def simulate_gaussian(
    weights: Mapping[str, Weight],
    prior: Prior,
    *,
    m: int,
    kappa: int,
    replicates: int,
    seed: int | np.random.Generator,
    **design: Any,
) -> Simulation:
    """`simulate` for Gaussian blocks whose strengths are drawn afresh in each replicate."""
    rng = np.random.default_rng(seed)
    strengths = prior.sample((replicates, kappa), rng)
    family = GaussianMean(m)
    return simulate(weights, strengths, family=family, replicates=replicates, seed=rng, **design)


def unseen(draws: Any, chance: float = _FIVE_SIGMAS) -> Any:
    """The probability of an event that `draws` draws all miss with probability `chance`.

    Such an event escapes the standard error. A `chance` of 0.05 gives the rule of three.
    """
    return -math.log(chance) / draws


def known_risk(
    study: Study,
    samples: Samples,
    rule: str,
    *,
    seed: int | np.random.Generator,
    class_prior: ArrayLike | None = None,
    effort: float = 1,
) -> dict[str, float]:
    """One rule's `exact` risk, and the `simulated` one with its `se` and number of `draws`."""
    sizes = class_sizes(samples)
    shares = class_shares(sizes, class_prior)
    fewest, most = _KNOWN_REPLICATES
    wanted = max(fewest, positive("effort", effort) * min(_BLOCKS_IN_ALL / study.features, most))
    replicates = max(2, round(min(wanted, _MAX_BLOCKS_HELD / study.features)))
    run = simulate_gaussian(
        {rule: study.weight(sizes, rule)},
        study.prior(sizes),
        m=study.m,
        n=sizes,
        kappa=study.features,
        replicates=replicates,
        seed=seed,
        class_prior=shares,
        centre=RULES[rule],
    )
    return {
        "exact": study.risk(sizes, rule, class_prior=shares),
        "simulated": run.risk[rule].value,
        "se": run.risk[rule].se,
        "draws": replicates,
    }


def rarity_doubt(predicted: Any, measured: Any, tolerance: Any, draws: Any) -> str:
    """The `doubt` for a check of risks, if rare draws could explain what the tolerance cannot."""
    rare = np.minimum(unseen(draws, _DOUBTED_CHANCE), predicted)
    explained = np.all(abs(measured - predicted) <= tolerance + rare)
    return "Draws too rare to occur in this run can move the risk that far." if explained else ""


def obstacle(study: Study, samples: Samples) -> str:
    """Why `learned_risk` cannot be had at this size; empty if it can."""
    rows = sum(class_sizes(samples))
    if study.m > rows - 2:
        return f"{rows:,} samples cannot estimate the covariance of a block of {study.m:,}"
    if _cells(study, rows) > _MAX_CELLS:
        return f"a table of {rows:,} by {study.features * study.m:,} is too large to simulate"
    return ""


def learned_risk(
    study: Study,
    samples: Samples,
    *,
    seed: int | np.random.Generator,
    class_prior: ArrayLike | None = None,
    effort: float = 1,
) -> Estimate:
    """The error rate of `WeightedBlockClassifier`, which is told neither H nor the variances.

    Each replicate draws effects and a training table, and fits that classifier and the rule that
    knows both. Their mean difference is added to the second's exact risk, which removes most of
    the noise.

    Parameters
    ----------
    study, samples, class_prior
        As in `Study.risk`. One table may have 1e8 cells.
    seed : int or Generator
    effort : float
        Multiplies the replicates: 16, or as few as 3 for large tables.

    Examples
    --------
    >>> study = Study(features=500, effects=0.8, useful=0.02)
    >>> bool(learned_risk(study, 20, seed=1).value > study.risk(20))
    True
    """
    from ..learning import WeightedBlockClassifier  # scikit-learn loads only when it is needed

    if reason := obstacle(study, samples):
        raise ValueError(reason)
    sizes = class_sizes(samples)
    shares = class_shares(sizes, class_prior)
    rng = np.random.default_rng(seed)
    prior, weight = study.prior(sizes), study.weight(sizes)
    labels = np.repeat([1, 2], sizes)
    fewest, most = _LEARNED_REPLICATES
    affordable = min(_CELLS_IN_ALL / _cells(study, labels.size), most)

    excess = []
    for _ in range(max(fewest, round(positive("effort", effort) * affordable))):
        # Both rules ignore a rotation of a block, so its whole effect may lie in one feature.
        shift = np.zeros(study.features * study.m)
        shift[:: study.m] = np.sqrt(prior.sample(study.features, rng) / effective_size(sizes))
        X = rng.standard_normal((labels.size, shift.size), dtype=np.float32)
        X[: sizes[0]] += shift
        model = WeightedBlockClassifier(study.m, class_prior=shares).fit(X, labels)
        at_origin = model.decision_function(np.zeros((1, shift.size)))[0]
        learned = LinearRule(-model.coef_[0], -at_origin)
        known = _known_rule(X, sizes, weight, study.m, shares)
        excess.append(learned.risk(shift, shares) - known.risk(shift, shares))
    risk = study.risk(sizes, class_prior=shares) + np.mean(excess)
    return Estimate(float(np.clip(risk, 0, 1)), float(stats.sem(excess)))


def _cells(study: Study, rows: int) -> float:
    """The work of one replicate: its table, and for large blocks their covariances."""
    return study.features * study.m * rows * max(1, study.m / 100)


def _known_rule(
    X: np.ndarray, sizes: tuple[int, int], weight: Weight, m: int, shares: tuple[float, float]
) -> LinearRule:
    """The rule (3.1) for unit variances, centred at the shrunken means."""
    n1, n2 = sizes
    first, second = (part.mean(axis=0, dtype=float) for part in np.split(X, [n1]))
    difference = first - second
    scores = effective_size(sizes) * (difference.reshape(-1, m) ** 2).sum(axis=1)
    shrunken = np.repeat(weight(scores), m) * difference
    centre = (n1 * first + n2 * second + (n2 - n1) / 2 * shrunken) / (n1 + n2)
    return LinearRule(shrunken, math.log(shares[0] / shares[1]) - shrunken @ centre)
