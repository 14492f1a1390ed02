"""Simulations that check the exact errors, and what their standard errors can miss."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .._checks import Weight, class_sizes, positive
from ..simulation import Estimate, GaussianMean, Simulation, simulate
from ..theory import Prior
from .learned import why_not
from .search import Samples
from .study import RULES, Study, class_shares

_BLOCKS_IN_ALL = 1e6  # in a simulation with H known, at an effort of 1
_KNOWN_REPLICATES = (100, 20_000)  # the fewest, and the most at an effort of 1
_MAX_BLOCKS_HELD = 1e7  # which overrides the fewest
_FIVE_SIGMAS = special.ndtr(-5)  # the chance that a claim's tolerance is exceeded
_DOUBTED_CHANCE = 0.05**2  # gives twice the rule of three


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
    return why_not(study.m, class_sizes(samples), study.features)


def learned_risk(study: Study, samples: Samples, **options: Any) -> Estimate:
    """The error rate of `WeightedBlockClassifier`: see `Study.simulated_risk`."""
    return study.simulated_risk(samples, **options)
