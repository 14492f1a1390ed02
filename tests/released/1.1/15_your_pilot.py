# %% [markdown]
# # Your pilot: what can it promise?
#
# A pilot's $t$-statistics leave many laws of effect sizes plausible, and the likeliest of them can
# be far too hopeful about a larger study. So we plan from the worst plausible law, which we call
# the cautious study. Its error is a one-sided confidence bound. Given the pilot's rows, we also
# test the formula against cross-validation.
#
# To answer for a pilot of your own, run `make run PARAMS=my_pilot.yml`. The example table,
# `priors/simulated_pilot.csv`, is simulated.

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
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

from weightedbn.bundle import SIGMAS, Control, Figures, check, literal, say
from weightedbn.planning import simulated, words
from weightedbn.planning.plan import Plan
from weightedbn.planning.study import effective_size
from weightedbn.planning.words import percent

plt.style.use("weightedbn.bundle.paper")
show = Figures("15_your_pilot", output)

# %% [markdown]
# ## The answer
#
# A `Plan` holds the `Pilot` and the planned design. The formula applies if the pilot shows a signal
# and its rows raise no doubt.

# %%
plan = Plan.from_parameters(
    pilot=pilot, samples=samples, class_prior=class_prior, target_error=target_error, seed=seed
)
found = plan.pilot
applies = found.has_signal and not found.doubts
cautious = plan.basis(plan.samples)

# %% [markdown]
# The bound is for a classifier that knows the law of the effects and the variances.
# `WeightedBlockClassifier` must learn both, so we simulate it in the cautious study.

# %%
learned = {
    sizes: simulated.learned_risk(
        plan.basis(sizes),
        sizes,
        class_prior=plan.class_prior,
        effort=effort,
        seed=np.random.default_rng([seed, 1]),
    )
    for sizes in dict.fromkeys([plan.samples, plan.recommended])
    if applies and not simulated.obstacle(cautious, sizes)
}

# %% [markdown]
# Given the rows, five-fold cross-validation measures that same classifier, trained on a quarter, a
# half and all of the rows outside each fold.


# %%
def measure(point):
    lower, upper = point.limits(plan.class_prior, found.confidence)
    error = point.risk(plan.class_prior)
    return {"total": sum(point.samples), "error": error, "lower": lower, "upper": upper}


measured = pd.DataFrame(map(measure, found.learning_curve))
curve_sizes = sorted({*plan.curve_sizes(), plan.samples})
curve = pd.DataFrame(
    {"total": sum(sizes), "bound": plan.promised(sizes), "estimate": plan.risk(sizes)}
    for sizes in curve_sizes
)

# %% [markdown]
# In words: the design as it was understood, the errors, and the sample size.

# %%
if found.classes:
    first, second = (f"“{literal(label)}”" for label in found.classes)
    content = f"class 1 is {first} and class 2 is {second} in the column {literal(pilot['label'])}"
else:
    content = f"their $t$-statistics are in the column {literal(pilot['t'])}"
design = "\n".join(
    [
        f"- **Pilot:** {literal(Path(pilot['file']).name)}, with {words.sizes(found.samples)} "
        f"samples and {found.t.size:,} features; {content}.",
        *(f"- **Not used:** {literal(note)}." for note in plan.left_out),
        f"- **Planned samples:** {words.sizes(plan.samples)}"
        f"{words.default(samples is None, 'those of the pilot')}.",
        *words.goals(plan),
        f"- **Confidence:** {100 * found.confidence:g}%{words.default('confidence' not in pilot)}.",
        words.simulations(effort, seed),
    ]
)

# %%
bound_text = (
    f"At {100 * found.confidence:g}% confidence, the error with {words.sizes(plan.samples)} "
    f"samples is **at most {percent(plan.promised(plan.samples))}**"
)
if not found.has_signal:
    error_text = (
        "**The pilot shows no signal:** its $t$-statistics cannot be told from pure noise. There "
        f"may be effects too small for it to see. {bound_text}, which is no better than guessing."
    )
elif found.doubts:
    error_text = (
        f"**The formula does not describe these data.** {' '.join(found.doubts)} So the bound "
        f"rests on cross-validation, and assumes no gain from further samples. {bound_text}."
    )
else:
    error_text = (
        f"{bound_text}, with the optimal weight and known variances. The point estimate is "
        f"{percent(plan.risk(plan.samples))}; do not plan from it."
    )
if plan.samples in learned:
    error_text += (
        " In the cautious study, the classifier that must learn the weight and the variances gets "
        f"**{words.with_margin(learned[plan.samples])}** (simulated, ± 2 s.e.)."
    )
elif applies:
    reason = simulated.obstacle(cautious, plan.samples)
    error_text += f" The classifier that must learn them was not simulated: {reason}."
error_text += f" Always guessing the likelier class gives {percent(plan.guessing)}."

# %%
if not applies:
    size_text = "**No sample size can be promised.**"
elif plan.guessing_suffices:
    size_text = f"Guessing already meets the target of {words.target(plan)}, with no samples."
elif plan.sample_size is None:
    size_text = f"**The pilot cannot promise {words.target(plan)}.** A larger pilot might."
else:
    size_text = (
        f"To promise {words.target(plan)}, take **{words.sizes(plan.sample_size)} samples**."
    )
size_text += f" {words.allowance(plan, learned)}"
if applies:
    size_text += (
        f" With unlimited samples the bound is {percent(plan.least_risk)}. The table's errors are "
        f"those of the cautious study.\n\n{words.rule_table(plan, cautious)}"
    )

# %%
if found.learning_curve:
    largest = found.learning_curve[-1]
    missed = [percent(error) for error in largest.errors(plan.class_prior)]
    evidence = (
        f"Trained on {words.sizes(largest.samples)} of your rows, the classifier that learns has a "
        f"cross-validated error of {percent(largest.risk(plan.class_prior))} under your class "
        f"probabilities: {missed[0]} in class 1 and {missed[1]} in class 2. "
    )
    if not found.doubts:
        evidence += "Neither that nor the features' correlation contradicts the formula. "
    elif found.has_signal:
        evidence += "`WeightedBlockClassifierCV` allows for correlation, and may do better. "
    evidence += "Each row is taken to be a different subject."
else:
    evidence = (
        "**This assumes that the features are independent and Gaussian, and that the table lists "
        "them all,** not only the best. Statistics alone cannot test that. Where features are "
        "correlated, as genes are, the bound can be near 0% while the real error is over 20%. "
        "Give the table of samples instead, and it will be tested."
    )
    if np.mean(abs(found.t) < 0.67) < 0.1:  # Half of all useless features lie there.
        evidence += " **Few of your statistics are near 0: was the table filtered?**"

answer = "\n\n".join([design, error_text, size_text, evidence])
say(answer, answer=answer)

# %%
fig, ax = plt.subplots(figsize=(6.5, 3))
ax.semilogx(curve.total, 100 * curve.bound, color="C0", label="bound")
if found.has_signal:
    label = "point estimate" if applies else "formula (does not apply)"
    ax.semilogx(curve.total, 100 * curve.estimate, "--", color="C5", label=label)
if learned:
    points = 100 * pd.DataFrame(learned.values())
    totals = [sum(sizes) for sizes in learned]
    ax.errorbar(totals, points.value, 2 * points.se, fmt="o", color="C2", label="learned, cautious")
if found.learning_curve:
    bars = [measured.error - measured.lower, measured.upper - measured.error]
    label = "cross-validated"
    ax.errorbar(measured.total, 100 * measured.error, 100 * np.abs(bars), fmt="s-C1", label=label)
ax.axhline(100 * plan.guessing, color="C6", linestyle="-.", linewidth=0.8, label="guessing")
if applies or target_error:
    ax.axhline(100 * plan.target, color="black", linewidth=0.8, label="target")
ax.set(xlabel="samples in both classes together", ylabel="error (%)", ylim=(-1, None))
words.plain_ticks(ax.xaxis)
fig.legend(loc="outside right center")
show(
    fig,
    "answer",
    "Error against sample size."
    + " Circles are simulated, with two standard errors." * bool(learned)
    + " Squares are measured on your rows, with one-sided limits." * bool(found.learning_curve),
    alt="The bound on the error against sample size, beside the error of guessing.",
)

# %% [markdown]
# ## The weight to use
#
# The best guess at the optimal weight comes from the point estimate. It is made for the size that
# the target needs or, if there is none, for the planned size. Once the full study is done,
# `WeightedBlockClassifier` learns a better one from it.

# %%
u = np.linspace(0, 40, 400)
fig, ax = plt.subplots(figsize=(6.5, 2.5))
ax.plot(u, plan.study.weight(plan.recommended)(u), color="C0")
ax.set(xlabel="score $u$, the squared $z$-statistic", ylabel="weight", ylim=(-0.02, None))
show(
    fig,
    "weight",
    f"The estimated optimal weight for {words.sizes(plan.recommended)} samples."
    + " With no signal, it is 0 everywhere." * (not found.has_signal)
    + " It takes the features to be independent." * bool(found.doubts),
    alt="The optimal weight for the pilot's estimated effects, drawn against a feature's score.",
)

# %% [markdown]
# A run saves it as `weight.csv`, beside `results.json`. These lines rebuild it.

# %%
say(words.weight_code(plan))
if results:
    rows = [{"samples": sizes, "risk": risk, "se": se} for sizes, (risk, se) in learned.items()]
    plan.save(results, learned=rows)

# %% [markdown]
# ## Does the estimate fit the pilot?
#
# A feature of effect $d$ has $t^2 \sim F(1, n_1 + n_2 - 2)$, with noncentrality $h d^2$ and
# $h = n_1 n_2/(n_1 + n_2)$. The first column can be checked by hand: pure noise puts a share $p$ of
# the features below any p-value $p$. The second mixes SciPy's noncentral $F$ law over the estimate.

# %%
dof = sum(found.samples) - 2
effects = pd.Series(plan.study.effects)
noncentrality = np.maximum(effective_size(found.samples) * effects.index**2, 1e-12)


def counts_below(p_value):
    cut = stats.f.isf(p_value, 1, dof)
    return {
        "pure noise": found.t.size * p_value,
        "estimate": found.t.size * stats.ncf.sf(cut, 1, dof, noncentrality) @ effects,
        "your pilot": np.sum(found.t**2 > cut),
    }


counts = pd.DataFrame({f"p < {p:g}": counts_below(p) for p in [0.5, 0.1, 0.01, 0.001]}).T
counts.round(1)

# %% [markdown]
# Each count is binomial if the features are independent. We allow five standard deviations, and two
# more features for the skewness of a small count.

# %%
allowance = SIGMAS * np.sqrt(counts) + 2
check(
    "your-pilot-fit",
    "The estimated law of effects reproduces the pilot's counts of small p-values.",
    predicted=counts["estimate"],
    measured=counts["your pilot"],
    tolerance=allowance["estimate"],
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
# - There is no bound on the hopeful side: many tiny effects are invisible in a pilot.
# - The features are taken to be a fresh draw from their law. So one or two strong markers count as
#   luck, and the bound stays high even where cross-validation finds no error.
# - A batch effect that follows the classes looks like signal, to the formula and to
#   cross-validation alike.
#
# ## Try it
#
# - Give only the statistics, from a larger simulated pilot:
#   `pilot = {"file": "priors/simulated_top_table.csv", "t": "t", "samples": [20, 20]}`.
# - Plan for three controls to each case, with `samples = [30, 90]`.
