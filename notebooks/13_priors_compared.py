# %% [markdown]
# # A gallery of priors
#
# Statisticians usually state a prior for the effect $d$ of a feature: the difference of its class
# means, in standard deviations. With $n$ samples in each class the feature has strength
# $\gamma^2 = nd^2/2$, so each such prior implies an optimal weight through (3.9). What do the
# priors in common use imply, what does their weight gain, and what is lost by choosing the wrong
# one?

# %% tags=["parameters"]
folder = "priors"  # where the parameter files are
names = [  # each a .yml file with the key `effects` or `prior`
    "point_effect",
    "laplace",
    "student_t",
    "normal_mixture",
    "rare_and_weak",
    "spike_and_normal_slab",
    "horseshoe",
]
m = 1  # parameters in a block
n = 50  # samples per class
distance = 10.0  # J, the expected sum of d² over the blocks; it cannot size a heavy tail
seed = 1  # of the simulations
output = None  # a folder for SVG copies of the figures

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, describe, literal, say
from weightedbn.planning.files import read_parameters
from weightedbn.planning.plan import Plan

plt.style.use("weightedbn.bundle.paper")
show = Figures("13_priors_compared", output)

# %% [markdown]
# ## The priors
#
# Each prior has an example file in `notebooks/priors`. To compare their shapes fairly, we give each
# as many blocks as make the expected total distance $J = \sum d^2$ the same. The error without
# weights is then nearly the same too, because by (2.6) its limit depends on a prior only through
# the mean of $d^2$. The horseshoe is the exception. That mean is infinite, so it keeps the number
# of blocks in its file, where its scale was chosen to give a similar error without weights.


# %%
def study_of(parameters):
    """A file's law in a study of this notebook's m, n and distance."""
    own = Plan.from_parameters(**parameters).study
    # Effects stay the same at any n. A law of strengths is taken to be stated at this n.
    on_effects = "effects" in parameters or parameters["prior"]["kind"] == "effects"
    H = own.prior(n) if on_effects else wbn.Prior.from_spec(parameters["prior"])
    kappa = max(round(n * distance / (2 * H.mean)), 1) if 0 < H.mean < np.inf else own.features
    return wbn.Study.from_prior(H, m=m, n=n, kappa=kappa)


studies = {
    name.replace("_", " ").capitalize(): study_of(read_parameters(Path(folder, f"{name}.yml")))
    for name in names
}
priors = {name: study.prior(n) for name, study in studies.items()}
for name, H in priors.items():
    law = describe(H).removeprefix(f"the law at $n$ = {n:g} when ")
    say(f"**{literal(name)}**, {studies[name].features:,} blocks: {law}.")

# %% [markdown]
# ## The weight, and what it gains
#
# We compare three rules: no weighting, selection of the blocks whose score passes the threshold
# that maximises $E^2/V$, and the optimal weight $w_0$. For a horseshoe $E$ is infinite, so we cap
# its tail to choose the threshold. The errors are exact for Gaussian blocks of known variance.

# %%
RULES = {"no weighting": "unit", "selection": "threshold", "optimal weight": "optimal"}
risks = {name: [study.risk(n, rule) for rule in RULES.values()] for name, study in studies.items()}
exact = pd.DataFrame(risks, index=list(RULES)).T

# %%
u = np.linspace(0, 25, 300)
markers = {"no weighting": ("s", "none"), "selection": ("v", "none"), "optimal weight": ("o", None)}

fig, (left, right) = plt.subplots(1, 2, figsize=(6.5, 3.5), width_ratios=[3, 2])
for i, (name, study) in enumerate(studies.items()):
    left.plot(u, study.weight(n)(u), linestyle=["-", "--", "-."][i % 3], label=name)
    right.hlines(i, *(100 * exact.loc[name].agg(["min", "max"])), color=f"C{i}", zorder=0)
for label, (marker, face) in markers.items():
    right.plot(100 * exact[label], exact.index, marker + "k", markerfacecolor=face, label=label)
left.set(xlabel="score $u$", ylabel="optimal weight $w_0(u)$")
right.set(xlabel="error (%)")
right.invert_yaxis()
fig.legend(handles=left.lines, loc="outside lower left", ncols=3)
fig.legend(handles=right.lines, loc="outside lower right")
show(
    fig,
    "gallery",
    f"""Left: the weight (3.9) that each prior on the effects implies, at $m$ = {m} and $n$ = {n}.
    Right: the exact error under that prior with no weighting, with selection by the threshold that
    maximises $E^2/V$, and with that weight. All priors of finite variance have the same expected
    total distance between the classes, $J$ = {distance:g}.""",
    alt="Sparse priors give weights that rise like a smooth step, and gain most from weighting.",
)

# %%
gain = 100 * (exact["no weighting"] - exact["optimal weight"])
lead = 100 * (exact["selection"] - exact["optimal weight"])
say(
    f"""Against no weighting, the optimal weight gains from {gain.min():.1f} percentage points of
    error ({literal(gain.idxmin())}) to {gain.max():.1f} ({literal(gain.idxmax())}). Against
    selection it gains from {lead.min():.1f} to {lead.max():.1f} points.""",
    gallery_gain=f"{gain.max():.0f}",
    gallery_lead=f"{lead.max():.0f}",
)

# %% [markdown]
# Weighting pays when most features are useless and the useful ones are strong enough to be
# recognised. Selection then earns most of the gain as well. Under heavy tails the weight rises
# towards 1, so that a very large score is taken at its face value.
#
# ## The wrong prior
#
# Nobody knows the true prior, so we use each prior's weight when each of the others is true. A
# weight that falls with the score is ruinous for sparse effects, and a steep one for equal effects.

# %%
weights = {name: study.weight(n) for name, study in studies.items()}
crossed = {
    truth: [wbn.exact_risk(w, priors[truth], m, n, study.features) for w in weights.values()]
    for truth, study in studies.items()
}
cost = (pd.DataFrame(crossed, index=list(weights)) - exact["optimal weight"]).T

# %%
points = (100 * cost).assign(**{"No weighting": gain})
fig, ax = plt.subplots(figsize=(6.5, 3.3))
ax.imshow(points, cmap="Oranges", vmin=0, vmax=1.5 * points.max(axis=None), aspect="auto")
for (row, column), value in np.ndenumerate(points):
    ax.text(column, row, f"{value:z.1f}", ha="center", va="center")
ax.set_xticks(range(points.shape[1]), points.columns, rotation=30, ha="right")
ax.set_yticks(range(points.shape[0]), points.index)
ax.set(xlabel="the prior whose weight is used", ylabel="the true prior")
show(
    fig,
    "cost",
    f"The exact error added by using the wrong weight, in percentage points, at $n$ = {n}.",
    alt="The costs are largest between the prior of equal effects and the sparse priors.",
)

# %%
worst = points.max()
safest = worst.drop("No weighting").idxmin()
say(
    f"""The wrong prior's weight adds up to {100 * cost.max(axis=None):.1f} points of error. The
    safest weight here ({literal(safest)}) adds at most {worst[safest]:.1f}, whichever of these
    priors is true, where no weighting adds up to {worst["No weighting"]:.1f}.""",
    gallery_cost=f"{100 * cost.max(axis=None):.0f}",
    gallery_safe=f"{worst[safest]:.0f}",
)

# %% [markdown]
# ## Simulation
#
# We fit every rule to simulated training sets, with effects drawn afresh from the true prior for
# each. All the rules see the same draws, so the differences between them are measured precisely.


# %%
def simulate(study, rng):
    """The errors of the three rules, and what each prior's weight adds to the optimal one's."""
    replicates = int(np.clip(300_000 / study.features, 200, 2_000))  # for a quick run
    rules = {label: study.weight(n, rule) for label, rule in RULES.items()}
    strengths = study.prior(n).sample((replicates, study.features), rng)
    design = {"family": wbn.GaussianMean(m), "n": n, "replicates": replicates, "seed": rng}
    run = wbn.simulate(rules | weights, strengths, **design)
    costs = {name: run.gain("optimal weight", over=name) for name in weights}
    return {label: run.risk[label] for label in rules} | costs


rng = np.random.default_rng(seed)
runs = pd.DataFrame({name: simulate(study, rng) for name, study in studies.items()}).T
measured = runs.map(lambda estimate: estimate.value)
se = runs.map(lambda estimate: estimate.se)
doubt = "Such small errors come from draws too rare to meet." if exact.min(axis=None) < 0.01 else ""

# %%
unweighted = pd.DataFrame(dict.fromkeys(RULES, exact["no weighting"]))
check(
    "priors-compared",
    "Under each prior, the three rules have the errors shown.",
    predicted=exact,
    measured=measured[exact.columns],
    tolerance=SIGMAS * se[exact.columns],
    control=Control("Weighting and selection gain nothing.", predicted=unweighted),
    doubt=doubt,
)

# %%
wrong = [(truth, assumed) for truth in studies for assumed in studies if assumed != truth]
if wrong:
    check(
        "priors-mistaken",
        "Using one prior's weight when another is true adds the error shown.",
        predicted=cost.stack()[wrong],
        measured=measured.stack()[wrong],
        tolerance=SIGMAS * se.stack()[wrong],
        control=Control("The choice of prior costs nothing.", predicted=0),
        doubt=doubt,
    )

# %% [markdown]
# [Learning the prior](30_learning_the_prior.ipynb) shows how the scores can replace the choice.
#
# ## Try it
#
# - With `m = 10`, estimation adds more noise, and weighting has more of it to remove.
# - Compare two laws of strengths: `names = ["point", "sparse"]`.
