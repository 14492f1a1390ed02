# %% [markdown]
# # Your study: error, weight and sample size
#
# A study has many features, or blocks of them, and a belief about how much each one differs
# between the classes. That belief is a law of effect sizes $d$ or, in the paper's terms, a prior
# $H$ on the strengths $\gamma^2 = h d^2$, where $h = n_1 n_2/(n_1 + n_2)$. This notebook turns
# either into the error to expect, the samples that a target needs, and the weight to use.
#
# To answer for a study of your own, run `make run PARAMS=my_study.yml`.

# %% tags=["parameters"]
prior = {  # H, the law of the strengths at n samples per class
    "kind": "mixture",
    "probs": [0.9, 0.1],
    "parts": [{"kind": "point", "gamma2": 0}, {"kind": "gamma", "a": 2, "scale": 4}],
}
m = 3  # parameters in a block
rho = 2  # blocks for each sample in a class
n = 100  # samples per class
family = None  # the blocks' family, of which only the size m matters here
effects = None  # a law of Cohen's d; with features and samples, it replaces the five above
features = None  # how many there are, useful or not
samples = None  # the two class sizes, or one for both
class_prior = None  # the class probabilities; None takes the proportions of the samples
target_error = 0.2  # None aims halfway to the least error possible
effort = 1  # multiplies the simulated replicates
seed = 1  # of the simulations
output = None  # a folder for SVG copies of the figures
results = None  # a folder for results.json and weight.csv

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, describe, say
from weightedbn.planning import simulated, words
from weightedbn.planning.floor import ACCURACY
from weightedbn.planning.plan import DESIGN, Plan
from weightedbn.planning.search import in_ratio
from weightedbn.planning.study import effective_size
from weightedbn.planning.words import RULE_NAMES, percent

plt.style.use("weightedbn.bundle.paper")
show = Figures("10_your_prior", output)

# %% [markdown]
# ## The answer
#
# A `Plan` holds the `Study` and its design. Its errors are exact for independent Gaussian blocks,
# when $H$ and the variances are known.

# %%
if effects is None:
    belief = {"prior": prior, "m": m, "rho": rho, "n": n, "family": family}
else:
    belief = {"effects": effects}
plan = Plan.from_parameters(
    **belief, features=features, samples=samples, class_prior=class_prior, target_error=target_error
)
study = plan.study
H = study.prior(plan.samples)

# %% [markdown]
# In practice $H$ and the variances must be learned from the same samples.
# `WeightedBlockClassifier` does that, so we simulate it too: at the planned size, and at the size
# that the target needs.

# %%
learned = {
    sizes: simulated.learned_risk(
        study,
        sizes,
        class_prior=plan.class_prior,
        effort=effort,
        seed=np.random.default_rng([seed, 1]),
    )
    for sizes in dict.fromkeys([plan.samples, plan.recommended])
    if not simulated.obstacle(study, sizes)
}

# %% [markdown]
# For the error at other sizes we keep the blocks and their true effects. Every strength then grows
# in proportion to the samples, and the optimal weight is made afresh for each size.

# %%
curve = pd.DataFrame(
    {
        "total": sum(sizes),
        "unit": plan.risk(sizes, "unit"),
        "optimal": plan.risk(sizes, "optimal"),
    }
    for sizes in plan.curve_sizes()
)

# %% [markdown]
# In words: the design as it was understood, the errors, and the sample size.

# %%
if effects is None:
    blocks = [
        f"- **Prior:** {describe(H)}.",
        f"- **Samples:** $n$ = {n:,} per class{words.default(n == DESIGN['n'])}.",
        f"- **Blocks:** {study.features:,}, from $\\rho$ = {rho:g}"
        f"{words.default(rho == DESIGN['rho'])}, each of size $m$ = {m}"
        f"{words.default(m == DESIGN['m'] and family is None)}.",
    ]
else:
    blocks = [
        f"- **Features:** {study.features:,}, each useful with probability {study.useful:g}"
        f"{words.default(study.useful == 1)}.",
        f"- **Effects:** Cohen's $d$ of a useful feature is {words.effects(study.effects)}.",
        f"- **Samples:** {words.sizes(plan.samples)}{words.default(samples is None)}.",
    ]
design = "\n".join([*blocks, *words.goals(plan), words.simulations(effort, seed)])

caveat = (
    "All this assumes independent Gaussian features. Correlated ones make real errors higher, "
    "often by far, so treat it as a best case; a pilot table can test the assumption."
)
if family is not None:
    caveat += (
        f" **The risks here are exact for Gaussian blocks of size {m}, not for your family,** "
        "which shares only their limits. The chapters on Lemma 3.1 and Theorem 3.1 simulate it."
    )


# %%
def learned_in_words(sizes):
    if sizes not in learned:
        reason = simulated.obstacle(study, sizes)
        return f"The classifier that must learn them was not simulated: {reason}."
    return (
        f"The classifier that must learn them gets **{words.with_margin(learned[sizes])}** "
        "(simulated, ± 2 s.e.), and that is what to expect."
    )


error_text = (
    f"With {words.sizes(plan.samples)} samples, the optimal weight has an error of "
    f"**{percent(plan.risk(plan.samples))}** if the law of the effects and the variances are "
    f"known. {learned_in_words(plan.samples)} Always guessing the likelier class gives "
    f"{percent(plan.guessing)}."
)

# %%
floor_text = f"The least error possible, with unlimited samples, is {percent(plan.least_risk)}."
if plan.guessing_suffices:
    size_text = f"Guessing already meets the target of {words.target(plan)}, with no samples."
elif plan.sample_size is None:
    tried = "any number of" if plan.target < plan.least_risk else words.sizes(plan.largest)
    size_text = f"An error of {words.target(plan)} is **not reached** with {tried} samples."
else:
    size_text = (
        f"An error of {words.target(plan)} needs **{words.sizes(plan.sample_size)} samples**, "
        "with the weight made for that size."
    )
size_text += f" {words.allowance(plan, learned)}"

# %%
table = words.rule_table(plan, study)
answer = "\n\n".join([design, error_text, f"{size_text} {floor_text}", table, caveat])
say(answer, answer=answer)

# %%
fig, ax = plt.subplots(figsize=(6.5, 3))
ax.semilogx(curve.total, 100 * curve.unit, "--", color="C1", label="no weighting")
ax.semilogx(curve.total, 100 * curve.optimal, color="C0", label="optimal weight")
if learned:
    points = 100 * pd.DataFrame(learned.values())
    totals = [sum(sizes) for sizes in learned]
    ax.errorbar(totals, points.value, 2 * points.se, fmt="o", color="C2", label="learned weight")
ax.axhline(100 * plan.guessing, color="C6", linestyle="-.", linewidth=0.8, label="guessing")
ax.axhline(100 * plan.target, color="black", linewidth=0.8, label="target")
ax.axhline(100 * plan.least_risk, color="C6", linestyle=":", label="least possible")
ax.set(xlabel="samples in both classes together", ylabel="error (%)")
if plan.target < 0.02:  # On a linear scale it would lie on the axis.
    ax.set(yscale="log", ylim=(10 * plan.target, 100))
    ax.yaxis.set_major_formatter("{x:g}")
else:
    ax.set_ylim(bottom=0)
words.plain_ticks(ax.xaxis)
fig.legend(loc="outside right center")
show(
    fig,
    "answer",
    """Error against sample size, with the classes in your proportions. The curves are exact; the
    points are simulated, with two standard errors.""",
    alt="Error against sample size, with and without weighting, beside the target and the floor.",
)

# %% [markdown]
# ## The weight to use
#
# A weight suits one sample size: with more samples, a given score is stronger evidence of a real
# effect or of none. This one is made for the size that the target needs or, if there is none, for
# the planned size.

# %%
w0 = pd.DataFrame(plan.weight_table())
cut_off = study.weight(plan.recommended, "threshold").threshold
# The plot ends soon after the weight has stopped rising.
settled = w0.u[w0.weight >= 0.8 * w0.weight.iloc[-1]].iloc[0]
u = np.linspace(0, max(2 * settled, 2 * cut_off, 3 * study.m + 20), 400)

fig, ax = plt.subplots(figsize=(6.5, 2.7))
ax.plot(u, study.weight(plan.recommended)(u), color="C0", label=words.sizes(plan.recommended))
if plan.recommended != plan.samples:
    ax.plot(u, study.weight(plan.samples)(u), "--", color="C5", label=words.sizes(plan.samples))
ax.plot(u, u >= cut_off, ":", color="C2", label="hard threshold")
ax.set(xlabel="score $u$ (for one feature, the squared $z$-statistic)", ylabel="weight")
fig.legend(loc="outside right center")
show(
    fig,
    "weight",
    f"""The optimal weight for {words.sizes(plan.recommended)} samples (solid), and the hard
    threshold for that size, at $u$ = {cut_off:.1f}.""",
    alt="The optimal weight against the score, beside a step at the hard threshold.",
)

# %% [markdown]
# A run saves it as `weight.csv`, beside `results.json`. These lines rebuild it.

# %%
say(words.weight_code(plan))
if results:
    found = [{"samples": sizes, "risk": risk, "se": se} for sizes, (risk, se) in learned.items()]
    plan.save(results, learned=found)

# %% [markdown]
# ## Does simulation agree?
#
# First, by hand. The mean strength fixes the total squared distance between the classes,
# $\Delta^2 = \kappa\,\mathrm E\gamma^2/h$, and estimation adds $\kappa m/h$ to the variance of the
# unweighted discriminant. Weighting has most to gain when the second is the larger.

# %%
h = effective_size(plan.samples)
say(
    f"""Here $h$ = {h:.4g} and $\\mathrm E\\gamma^2$ = {H.mean:.4g}. So $\\Delta^2$ =
    {study.features * H.mean / h:.4g}, and estimation adds {study.features * study.m / h:.4g}."""
)

# %% [markdown]
# Now each rule is fitted to simulated training sets, with strengths drawn afresh from $H$.


# %%
def simulate(sizes, rule, stream):
    rng = np.random.default_rng([seed, stream])
    return simulated.known_risk(
        study, sizes, rule, class_prior=plan.class_prior, effort=effort, seed=rng
    )


risks = pd.DataFrame({name: simulate(plan.samples, rule, 2) for rule, name in RULE_NAMES.items()}).T
risks[["exact", "simulated", "se"]].round(4)

# %% [markdown]
# Each tolerance is five standard errors, plus 0.01%. A miss that very rare draws could explain is
# inconclusive, since a standard error knows nothing of them.


# %%
def comparison(predicted, run, allowance=0):
    """The numbers of a check that `run` has the `predicted` risk."""
    numbers = {
        "predicted": predicted,
        "measured": run["simulated"],
        "tolerance": SIGMAS * run["se"] + ACCURACY + allowance,
    }
    return numbers | {"doubt": simulated.rarity_doubt(**numbers, draws=run["draws"])}


check(
    "your-risks",
    "Simulation confirms the exact risks of the three rules.",
    **comparison(risks["exact"], risks),
    control=Control("Every rule has the unweighted risk.", risks.loc["no weighting", "exact"]),
    remedy="Your rules may differ too little to tell apart. A larger `effort` resolves more.",
)

# %% [markdown]
# At the recommended size the simulated risk should be the target, but for the step that one more
# sample makes. If no size was found, or the smallest already does better, we compare with the
# exact risk there instead.

# %%
smaller = min(plan.recommended)
if plan.sized and smaller > 2:
    aim = plan.target
    one_fewer = in_ratio(smaller - max(1, smaller // 1000), plan.ratio)
    step = abs(plan.risk(one_fewer) - plan.risk(plan.recommended))
else:
    aim = plan.risk(plan.recommended)
    step = 0

check(
    "your-sample-size",
    f"With {words.sizes(plan.recommended)} samples, the optimal weight's risk is {percent(aim)}.",
    **comparison(aim, simulate(plan.recommended, "optimal", 3), allowance=step),
    control=Control("Half as many would do.", plan.risk(in_ratio(smaller // 2, plan.ratio))),
    remedy="The risk changes little with the sample size here. A larger `effort` resolves more.",
)

# %% [markdown]
# The least error possible is that of a classifier which knows every parameter: (3.8) with
# $E = \Delta^2/2$ and $V = \Delta^2$. The library averages it over the blocks by a Laplace
# transform; here we draw the blocks.


# %%
def bayes_risk(rng):
    distance = H.sample(study.features, rng).sum() / h + 1e-300
    cut = np.log(plan.class_prior[1] / plan.class_prior[0])
    errors = stats.norm.sf((distance / 2 + np.array([-cut, cut])) / np.sqrt(distance))
    return errors @ plan.class_prior


floor_rng = np.random.default_rng([seed, 4])
floors = [bayes_risk(floor_rng) for _ in range(int(np.clip(2e6 / study.features, 20, 1000)))]
floor = {"simulated": np.mean(floors), "se": stats.sem(floors), "draws": len(floors)}

check(
    "your-floor",
    "Draws of the blocks confirm the least error possible.",
    **comparison(plan.least_risk, floor),
    control=Control("The planned samples already reach it.", plan.risk(plan.samples)),
    remedy="With the planned samples, the risk is already close to the least possible.",
)

# %% [markdown]
# ## If the effects are not as you think
#
# Keep the planned samples and their weight, and let the strengths come from another law. The table
# gives exact errors in per cent, beside those of the weight made for the true law.

# %%
truths = {"as you think": H}
if H.bulk <= 1e4:  # Past that, the strong blocks are certain under any of these laws.
    truths["effects half as large"] = H.scaled(1 / 4)
    truths["effects twice as large"] = H.scaled(4)
    truths["a tenth as many, same Δ²"] = wbn.Prior.mixture(
        [wbn.Prior.point(0), H.scaled(10)], [0.9, 0.1]
    )
if H.bulk <= 300:  # Past that, your weight can round to 0 at the mean strength.
    truths["all equal, same Δ²"] = wbn.Prior.point(H.mean)


def risks_under(truth):
    blocks = {"m": study.m, "n": plan.samples, "kappa": study.features}
    true_study = wbn.Study.from_prior(truth, **blocks)
    yours = study.weight(plan.samples)
    shares = {"class_prior": plan.class_prior}
    return {
        "your weight": wbn.exact_risk(yours, truth, **blocks, **shares, centre="shrunken"),
        "its own weight": true_study.risk(plan.samples, **shares),
        "no weighting": true_study.risk(plan.samples, "unit", **shares),
    }


(100 * pd.DataFrame({name: risks_under(truth) for name, truth in truths.items()}).T).round(1)

# %% [markdown]
# ## What this leaves open
#
# - The effects are taken to be a fresh draw from their law. If only a handful are useful, your own
#   study's error can differ much from this average.
# - The table's sample sizes are for a known $H$. The allowance for learning it is approximate.
# - The hard threshold is the one that is best for equal classes.
#
# ## Try it
#
# - Describe a study in its own words: `effects = {"useful": 0.02, "kind": "norm", "scale": 0.3}`,
#   `features = 8000`, `samples = [40, 120]` and `target_error = 0.05`.
# - Ask for too much, with `target_error = 0.01`: the answer is the least error possible.
