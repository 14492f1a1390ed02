# %% [markdown]
# # For which priors is weighting worth it?
#
# The gain from weighting depends on the shape of $H$. This notebook compares the example files in
# `notebooks/priors`. It gives each the same block size and sample size, and as many blocks as
# make the total distance $J$ the same. What differs is how that distance is spread over blocks.

# %% tags=["parameters"]
folder = "priors"
m = 3
n = 100
distance = 8.0
seed = 1
output = "../figures"

# %%
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import weightedbn as wbn
from weightedbn.bundle import design
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.markup import describe_prior
from weightedbn.bundle.page import Page
from weightedbn.bundle.parameters import read_parameters

page = Page("13_priors_compared", output)
rng = np.random.default_rng(seed)
priors = {
    name.replace("_", " "): wbn.Prior.from_spec(
        read_parameters(Path(folder, f"{name}.yml"))["prior"]
    )
    for name in ["point", "gamma", "heavy_tailed", "spike_and_slab", "sparse"]
}

# %% [markdown]
# ## By hand
#
# A prior of mean $\mu$ needs $\kappa = nJ/2\mu$ blocks. By (2.6) the unweighted risk is then
# $\Phi(-\tfrac12\sqrt{J/(1 + m/\mu)})$, which depends on $H$ through its mean alone. Only a
# weight can make use of the rest of its shape.
#
# ## Exact risks, and simulation

# %%
rows, exact, simulated = [], [], []
for name, H in priors.items():
    kappa = design.blocks_for(distance / (2 * H.mean), n)
    weights = {
        "no weighting": wbn.unit_weight,
        "best hard threshold": wbn.best_threshold(H, m),
        "optimal weight": wbn.optimal_weight(H, m),
    }
    run, _ = design.simulate_from_prior(weights, H, m, n, kappa, rng)
    simulated.append(list(run.risk.values()))
    exact.append([wbn.exact_risk(w, H, m, n, kappa) for w in weights.values()])
    rows.append([name, f"{H.mean:.2f}", f"{kappa:,}", *(f"{risk:.3f}" for risk in exact[-1])])
exact, simulated = np.array(exact), np.array(simulated)
page.say("\n".join(f"- **{name}**: {describe_prior(H.to_spec())}" for name, H in priors.items()))
page.table(["Prior", "Mean", "$\\kappa$", *(name.capitalize() for name in weights)], rows)

fig, (left, right) = plt.subplots(1, 2, figsize=(7, 3.1))
u = np.linspace(0, 40, 300)
styles = ["-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1))]
for (name, H), style in zip(priors.items(), styles, strict=True):
    left.plot(u, wbn.optimal_weight(H, m)(u), linestyle=style, label=name)
left.set(xlabel="score $u$", ylabel="optimal weight $w_0(u)$")
left.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
for i, name in enumerate(weights):
    value, se = simulated[:, i].T
    place = np.arange(len(priors)) + 0.2 * (i - 1)
    right.errorbar(value, place, xerr=2 * se, fmt="svo"[i], color=f"C{[1, 2, 0][i]}", label=name)
right.set_yticks(range(len(priors)), list(priors))
right.invert_yaxis()
right.set(xlabel="simulated risk")
right.legend(loc="lower center", bbox_to_anchor=(0.5, 1))
page.figure(
    fig,
    "comparison",
    f"""Five priors at $m={m}$, $n={n}$ and $J={distance:g}$: their optimal weights, and the
    simulated risks with two standard errors.""",
)
gain = 100 * (exact[:, 0] - exact[:, 2])
page.say(
    f"""Weighting gains between {gain.min():.1f} percentage points
    ({list(priors)[gain.argmin()]}) and {gain.max():.1f} ({list(priors)[gain.argmax()]}). The best
    hard threshold is never more than {100 * (exact[:, 1] - exact[:, 2]).max():.1f} behind."""
)
page.check(
    "priors-compared",
    "Simulation confirms the exact risks of three weights under each of five priors.",
    predicted=exact,
    measured=simulated[..., 0],
    tolerance=SIGMAS * simulated[..., 1],
    control=Control("Only the prior's mean matters, as it does without weighting.", exact[:, :1]),
)

# %% [markdown]
# Weighting pays when many blocks are useless and the useful ones are strong enough to be
# recognised. Copy any of these files, edit it, and pass it to `make run`.
