"""The phrases that the reports on a study, a pilot and a folder share. None holds a user's text."""

import pprint
import textwrap
from collections.abc import Callable, Mapping
from typing import Any

from .._checks import class_sizes
from ..simulation import Estimate
from .floor import ACCURACY
from .plan import Plan
from .search import Samples
from .study import Study

RULE_NAMES = {"unit": "no weighting", "threshold": "hard threshold", "optimal": "optimal weight"}

_MOST_EFFECTS_LISTED = 6  # more would not read as a sentence
_CODE_WIDTH = 64


def percent(rate: float) -> str:
    """An error rate, to a precision that suits its size.

    Examples
    --------
    >>> percent(0.2491), percent(0.00123), percent(1e-9)
    ('24.9%', '0.12%', 'under 0.01%')
    """
    if rate < ACCURACY:
        return "under 0.01%"
    return f"{rate:.2%}" if rate < 0.01 else f"{rate:.1%}"


def with_margin(estimate: Estimate) -> str:
    """A simulated error rate, with two standard errors."""
    margin = f" ± {percent(2 * estimate.se)}" if 2 * estimate.se >= ACCURACY else ""
    return percent(estimate.value) + margin


def sizes(samples: Samples | None) -> str:
    """Class sizes, such as "40 + 120"."""
    return "not reached" if samples is None else "{:,} + {:,}".format(*class_sizes(samples))


def default(is_default: bool, why: str = "") -> str:
    """The note that marks a value as a default."""
    reason = f": {why}" if why else ""
    return f" (the default{reason})" if is_default else ""


def target(plan: Plan) -> str:
    """The target error: as it was stated, or rounded."""
    return f"{100 * plan.target:.{3 if plan.stated_target is None else 6}g}%"


def goals(plan: Plan) -> list[str]:
    """The class prior and the target, as items of a Markdown list, with defaults named."""
    first, second = plan.class_prior
    halfway = "halfway to the least error possible, and at least 0.1%"
    return [
        f"- **Class probabilities:** {first:.3g} and {second:.3g}"
        f"{default(plan.stated_prior is None, 'the proportions of the samples')}.",
        f"- **Target error:** {target(plan)}{default(plan.stated_target is None, halfway)}.",
    ]


def simulations(effort: float, seed: int) -> str:
    """The settings of the simulations, as an item of a Markdown list."""
    return (
        f"- **Simulations:** effort {effort:g}{default(effort == 1)}, "
        f"seed {seed}{default(seed == 1)}."
    )


def allowance(plan: Plan, learned: Mapping[tuple[int, int], Estimate]) -> str:
    """The learned classifier's error at the recommended size, and what would make up for it."""
    if not plan.sized or plan.recommended not in learned:
        return ""
    there = learned[plan.recommended]
    text = f"There the classifier that must learn gets {with_margin(there)}."
    if there.value - 2 * there.se <= plan.target:
        return text
    # The cost of learning falls as samples are added, so this errs on the safe side.
    aim = plan.target - (there.value - plan.promised(plan.recommended))
    enough = plan.size_for(aim) if aim > 0 else None
    advice = f"about {sizes(enough)}" if enough else "more"
    return f"{text} To make up for that, take {advice}."


def effects(given: Any) -> str:
    """What a parameter file's `effects` became, as Markdown."""
    if not isinstance(given, Mapping):
        return f"drawn from `{_effects_code(given)}`" if hasattr(given, "dist") else f"{given:g}"
    if len(given) > _MOST_EFFECTS_LISTED:
        return f"one of {len(given):,} values, from {min(given):g} to {max(given):g}"
    return ", or ".join(f"{d:g} with probability {prob:g}" for d, prob in given.items())


def study(study: Study, samples: Samples, describe: Callable[[dict], str]) -> str:
    """A study in one line, where `describe` puts the specification of a law into words."""
    spec = study.prior(samples).to_spec()
    units = "features" if study.m == 1 else f"blocks of size {study.m}"
    if study.useful is None:
        return f"{study.features:,} {units}, whose strengths follow {describe(spec)}"
    some = "" if study.useful == 1 else f" of which {100 * study.useful:g}% are useful,"
    law = describe(spec["law"] | {"useful": 1})
    return f"{study.features:,} {units},{some} with effects $d$ that follow {law}"


def rule_table(plan: Plan, study: Study) -> str:
    """Each rule's errors in `study` at the planned size, and the samples that it needs."""
    lines = [
        f"| Rule | Error | Class 1 | Class 2 | Samples for {target(plan)} |",
        "|---|---|---|---|---|",
    ]
    for rule, name in RULE_NAMES.items():
        risk = study.risk(plan.samples, rule, class_prior=plan.class_prior)
        errors = study.errors(plan.samples, rule, class_prior=plan.class_prior)
        cells = [name, *map(percent, [risk, *errors]), sizes(plan.sample_sizes[rule])]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


def weight_code(plan: Plan) -> str:
    """A Markdown block of Python that rebuilds w₀ for the recommended size."""
    study = plan.study
    lines = ["import weightedbn as wbn", ""]
    if plan.pilot:
        counts = {round(d, 5): round(study.features * p, 4) for d, p in study.effects.items()}
        pairs = ", ".join(f"{d}:{count}" for d, count in counts.items())
        lines += [
            "counts = {  # the estimated number of features with each effect size",
            textwrap.indent(textwrap.fill(pairs, _CODE_WIDTH).replace(":", ": "), "    "),
            "}",
            "effects = {d: count / sum(counts.values()) for d, count in counts.items()}",
            f"study = wbn.Study({study.features}, effects)",
        ]
    elif study.effects is None:
        spec = pprint.pformat(study.prior(plan.samples).to_spec(), compact=True, sort_dicts=False)
        design = f"m={study.m}, n={plan.samples[0]}, kappa={study.features}"
        lines += [
            f"H = wbn.Prior.from_spec(\n{textwrap.indent(spec, '    ')}\n)",
            f"study = wbn.Study.from_prior(H, {design})",
        ]
    else:
        lines[:0] = ["from scipy import stats"] if hasattr(study.effects, "dist") else []
        code = _effects_code(study.effects)
        design = f"useful={study.useful}" + f", m={study.m}" * (study.m > 1)
        lines += [f"study = wbn.Study({study.features}, effects={code}, {design})"]
    lines += [f"w0 = study.weight({plan.recommended})  # a function of the score u"]
    return "\n".join(["```python", *lines, "```"])


def plain_ticks(axis: Any) -> None:
    """Label a logarithmic Matplotlib axis of sample sizes with 20, 50, 100 and so on."""
    low, high = axis.get_view_interval()
    steps = (1, 2, 5) if high < 1000 * low else (1,)
    ticks = [step * 10**power for power in range(10) for step in steps]
    ticks = [tick for tick in ticks if low <= tick <= high]
    axis.set_ticks(ticks, [f"{tick:,}" for tick in ticks])
    axis.set_minor_formatter("")


def _effects_code(given: Any) -> str:
    if not hasattr(given, "dist"):
        return repr(given)
    arguments = ", ".join(f"{key}={value!r}" for key, value in given.kwds.items())
    return f"stats.{given.dist.name}({arguments})"
