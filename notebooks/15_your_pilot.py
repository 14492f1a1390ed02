# %% [markdown]
# # Your pilot: what can it promise?
#
# A pilot can answer in two ways. If its features are independent and normal, the paper's formula
# gives the error at any size. The pilot leaves many laws of effect sizes plausible, so we take the
# worst of them, and the error is a one-sided confidence *bound*.
#
# Given the pilot's rows, we test those assumptions. If they fail, as they do on most real data, the
# answer is a *forecast* instead. It takes the error measured by five-fold cross-validation along a
# learning curve, up to three times the pilot's size.

# %% [markdown] tags=["paper-only"]
# To answer for a pilot of your own, run `make run PARAMS=my_pilot.yml`, as
# [the manual](../report/manual/pilots.md) describes. The example here is simulated.

# %% tags=["parameters"]
pilot = {"file": "priors/simulated_pilot.csv", "label": "diagnosis"}  # or file, t and samples
samples = [60, 60]  # the planned class sizes; None takes the pilot's
class_prior = None  # the class probabilities; None takes the proportions of the samples
target_error = 0.1  # None aims halfway to the least error that can be promised
effort = 1  # multiplies the simulated replicates
seed = 1  # of the folds and the simulations
output = None  # a folder for SVG copies of the figures
results = None  # a folder for results.json and weight.csv

# %%
import logging
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

from weightedbn.bundle import SIGMAS, Control, Figures, check, literal, say, table
from weightedbn.families import effective_size
from weightedbn.planning import simulated, words
from weightedbn.planning.plan import Plan
from weightedbn.planning.words import percent, sizes

plt.style.use("weightedbn.bundle.paper")
show = Figures("15_your_pilot", output)
if results:  # A large table takes a while, so a run reports each stage.
    logging.basicConfig(format="progress: %(message)s")
    logging.getLogger("weightedbn").setLevel(logging.INFO)

# %%
stated = {"samples": samples, "class_prior": class_prior, "target_error": target_error}
plan = Plan.from_parameters(pilot=pilot, seed=seed, effort=effort, **stated)
found, answer, shares = plan.pilot, plan.answer, plan.class_prior
applies = found.has_signal and not found.doubts
reach = found.within_reach(plan.samples)
size = answer.samples or plan.samples
learned = {
    n: simulated.learned_risk(plan.basis(n), n, **plan.options)
    for n in dict.fromkeys([plan.samples, size])
    if applies and not simulated.obstacle(plan.basis(n), n)
}

# %%
if found.classes:
    first, second = map(literal, found.classes)
    content = f"Class 1 is “{first}” and class 2 is “{second}”"
else:
    content = f"The statistics are in the column “{literal(pilot['t'])}”"
design = [
    f"- **Pilot:** {literal(Path(pilot['file']).name)}, with {sizes(found.samples)} samples and "
    f"{found.t.size:,} features. {content}.",
    *(f"- **Not used:** {literal(note)}." for note in plan.left_out),
    f"- **Planned samples:** {sizes(plan.samples)}{words.default(not samples, 'as in the pilot')}.",
    *words.goals(plan)[: 2 if applies or target_error else 1],
]
confidence = f"{100 * found.confidence:g}% confidence"
guess = f"Always guessing the likelier class gives {percent(plan.guessing)}."


# %%
def forecast_in_words():
    now = found.forecast(reach, class_prior=shares)
    # Double the pilot, but stop at the planned size; go further if the forecast would fall short.
    to_plan = effective_size(plan.samples) / effective_size(found.samples)
    growth = max(min(to_plan, 2), to_plan / 3) if to_plan > 1 else 2
    more = tuple(int(np.ceil((growth - 1) * n - 1e-9)) for n in found.samples)
    then = found.forecast(reach, class_prior=shares, growth=growth)
    short = ", which is as far as this pilot can see" * (reach != plan.samples)
    standing = ""
    if target_error:
        side = np.searchsorted([now.lower, now.upper], plan.target)
        chance = ["is unlikely to", "may or may not", "is likely to"][side]
        standing = f" So at that size your target {chance} be met."
    return f"""**Expect an error of about {percent(now.value)}, between {percent(now.lower)} and \
{percent(now.upper)},** from `WeightedBlockClassifierCV` with {sizes(reach)} samples{short}.\
{standing} The range has {200 * found.confidence - 100:g}% confidence. On small pilots from public \
sets, such forecasts missed by 7 points on average. {guess}

**Next, collect {sizes(more)} more samples** and run this report again. With more rows to test \
on, the range should narrow from {100 * (now.upper - now.lower):.0f} points to about \
{100 * (then.upper - then.lower):.0f}."""


def bound_in_words():
    best = answer.basis == "best case"
    if answer.samples:
        advice = f"**{'In the best case, you need' if best else 'Take'} {sizes(size)} samples.**"
        advice += " Fewer than the pilot had are never advised." * (size != plan.recommended)
    elif plan.guessing_suffices:
        advice = "**Guessing already meets the target.**"
    else:
        advice = f"**The pilot cannot promise {words.target(plan)}.** A larger one might."
    text = f"""{advice} At {"that" if answer.samples else "the planned"} size, a classifier that \
knows the law of the effects errs at most {percent(answer.risk)}{" in the best case" * best}, with \
{confidence}."""
    if size in learned:
        text += f""" `WeightedBlockClassifier` must learn that law and the variances. Under the \
worst plausible law it errs {words.with_margin(learned[size])} (simulated)."""
    return text


# %%
doubts = literal(" ".join(found.doubts))
if answer.basis == "forecast":
    verdict = forecast_in_words()
    caveat = f"No size is promised, as the paper's formula does not describe these data. {doubts}"
elif found.doubts:
    verdict = f"**No answer can be given.** {doubts} {guess}"
elif not found.has_signal:
    verdict = f"""**The pilot shows no signal:** its statistics cannot be told from pure noise. \
There may be effects too small for it to see. {guess}"""
else:
    verdict = bound_in_words()

if answer.basis == "bound":
    caveat = """This takes the features to be independent and normal. Your rows do not contradict \
that, but a small pilot can miss mild correlation, which raises the error."""
elif answer.basis == "best case":
    law = "$z$-statistics" if np.isinf(found.df) else f"$t$ with {found.df:g} degrees of freedom"
    caveat = f"""This takes the statistics to be unpaired and two-sample ({law}), and the features \
to be independent. With a paired $t$, or correlated features such as genes, the real error can be \
over 20% where the best case is near 0%. Give the table of samples, so that this can be tested."""
summary = "\n\n".join(["\n".join(design), verdict, caveat])

# %% [markdown] tags=["paper-only"]
# ## The answer

# %% tags=["paper-only"]
say(summary, answer=summary)

# %% tags=["paper-only"]
fig, ax = plt.subplots(figsize=(6.5, 3))
curves = {"plain classifier": found.learning_curve, "decorrelating classifier": found.cv_curve}
if found.cv_curve:
    measured = found.cv_curve[-1].samples
    furthest = found.within_reach(tuple(1000 * n for n in plan.samples))
    start = min(1, effective_size(measured) / effective_size(furthest))
    ahead = [tuple(np.ceil(np.multiply(furthest, k)).astype(int)) for k in np.geomspace(start, 1)]
    band = 100 * pd.DataFrame(found.forecast(n, class_prior=shares) for n in ahead)
    totals = np.sum(ahead, axis=1)
    for (name, curve), style in zip(curves.items(), ["^-C5", "s-C1"], strict=True):
        errors = [100 * point.risk(shares) for point in curve]
        ax.plot([sum(point.samples) for point in curve], errors, style, label=name)
    ax.plot(totals, band.value, "--C1", label="its forecast")
    ax.fill_between(totals, band.lower, band.upper, color="C1", alpha=0.15, linewidth=0)
    ax.axvline(sum(measured), color="grey", linestyle=":", label="measurement ends")
if answer.basis != "forecast":
    grid = plan.curve_sizes(size)
    ax.plot(np.sum(grid, axis=1), [100 * plan.promised(n) for n in grid], "C0", label=answer.basis)
if applies or target_error:
    ax.axhline(100 * plan.target, color="black", linewidth=0.8, label="target")
ax.set(xscale="log", xlabel="samples in both classes together", ylabel="error (%)", ylim=(0, None))
words.plain_ticks(ax.xaxis)
fig.legend(loc="outside right center")
seen = " Markers are measured on your rows. The band holds the forecast's limits."
show(
    fig,
    "answer",
    "Error against sample size." + seen * bool(found.cv_curve),
    alt="The error that the pilot supports, against sample size.",
)

# %% [markdown]
# ## The evidence

# %%
points = [
    [name, sizes(point.samples), *map(percent, [point.risk(shares), *point.errors(shares)])]
    for name, curve in curves.items()
    for point in curve
]
if points:
    columns = ["", "trained on", "error", "class 1", "class 2"]
    caption = """Cross-validated errors on your rows, of `WeightedBlockClassifier` (plain) and of
    `WeightedBlockClassifierCV` (decorrelating)."""
    table(pd.DataFrame(points, columns=columns).set_index("").rename_axis(None), caption)
if applies:
    say(
        f"""With the planned {sizes(plan.samples)} samples the {answer.basis} is
        {percent(plan.promised(plan.samples))}, and with unlimited samples it is
        {percent(plan.least_risk)}. A run saves the likeliest law's weight as `weight.csv`, for
        the size that `results.json` gives as `weight_samples`. Once the study is done,
        `WeightedBlockClassifier` learns a better weight from it."""
    )
    say(
        f"""The study may do much better than the {answer.basis}. A pilot cannot see many tiny
        effects, and one or two strong markers are treated as a lucky draw."""
    )
else:
    say(
        """Your answer does not rest on the formula. The saved `weight.csv` and the check below do,
        so the first is not to be relied on, and the second says nothing of your answer."""
    )
if results:
    rows = [{"samples": n, "risk": risk, "se": se} for n, (risk, se) in learned.items()]
    plan.save(results, learned=rows)

# %% [markdown]
# Does the likeliest law fit the pilot? A feature of effect $d$ has a noncentral $t$-statistic, with
# noncentrality $d \sqrt{n_1 n_2/(n_1 + n_2)}$. So the law predicts how many features have a small
# p-value. Pure noise would put a share $p$ of them below any p-value $p$.

# %%
effects = pd.Series(plan.study.effects)
noncentrality = np.maximum(effective_size(found.samples) * effects.index**2, 1e-12)
dof = min(found.df, 1e6)  # SciPy's noncentral F needs a finite number.


def counts_below(p_value):
    cut = stats.f.isf(p_value, 1, dof)
    return {
        "pure noise": found.t.size * p_value,
        "likeliest law": found.t.size * stats.ncf.sf(cut, 1, dof, noncentrality) @ effects,
        "your pilot": np.sum(found.t**2 > cut),
    }


counts = pd.DataFrame({f"p < {p:g}": counts_below(p) for p in [0.5, 0.1, 0.01, 0.001]}).T
table(counts.round(1), "The number of features with a small p-value: expected, and found.")

# %% [markdown]
# Each count is binomial if the features are independent. We allow five standard deviations, and two
# more features because a small count is skewed.

# %%
allowance = SIGMAS * np.sqrt(counts) + 2
check(
    "your-pilot-fit",
    "The likeliest law of effects reproduces the pilot's counts of small p-values.",
    predicted=counts["likeliest law"],
    measured=counts["your pilot"],
    tolerance=allowance["likeliest law"],
    control=Control(
        "Pure noise reproduces them.",
        predicted=counts["pure noise"],
        tolerance=allowance["pure noise"],
    ),
    remedy="These counts alone do not tell your pilot from noise.",
    doubt="Your features need not be independent or Gaussian, and the table may be filtered.",
)

# %% [markdown]
# ## What this leaves open
#
# Each row must be a different subject. A batch effect that follows the classes passes for signal.
#
# ## Try it
#
# - Give only the statistics, from a larger simulated pilot:
#   `pilot = {"file": "priors/simulated_top_table.csv", "t": "t", "samples": [20, 20]}`.
# - Plan for three controls to each case, with `samples = [30, 90]`.
