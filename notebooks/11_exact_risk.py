# %% [markdown]
# # The exact risk at finite n
#
# The paper's formulas are limits. How far can they be trusted at a given $n$? For Gaussian blocks
# of known covariance, with strengths drawn independently from $H$, the errors can be found exactly.
#
# 1. Given its estimated difference $z \sim N(\gamma, I_m)$, a block's weighted vote at a point of
#    class 1 is normal. Its mean is $w\ z\cdot\gamma/n$, and its variance is
#    $v = 2w^2u/n + w^2u/n^2$. The second term comes from estimating the classes' midpoint.
# 2. The score $u = |z|^2$ is a central $\chi^2$ with $m + 2K$ degrees of freedom, where $K$ is
#    Poisson with mean $\gamma^2/2$. Averaging over the direction of $z$ gives the vote's
#    characteristic function, $\varphi(t) = \mathrm E[(1 + itw/n)^{2K} \exp(-t^2v/2)]$.
# 3. The sum of $\kappa$ independent votes has the characteristic function $\varphi^\kappa$, which
#    the library's `exact_risk` inverts numerically.
#
# We compare the result with the paper's limit, and with a simulation that shares no code with
# either. It draws strengths and training sets, and fits the classifier.

# %% tags=["parameters"]
prior = {"kind": "point", "gamma2": 1.8}  # H, the law of the strengths
m = 3  # parameters in a block
rho = 0.222  # blocks per sample
n = 36  # samples per class; an eighth and a half of it are tried too
class_prior = [0.5, 0.5]  # class probabilities
effort = 1  # multiplies the replicates
seed = 1  # of the simulations
output = None  # a folder for SVG copies of the figures

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, describe, design

plt.style.use("weightedbn.bundle.paper")
show = Figures("11_exact_risk", output)

# %%
H = wbn.Prior.from_spec(prior)  # or any other Prior

# %% tags=["weights"]
weights = {"unit": wbn.unit_weight, "optimal": wbn.optimal_weight(H, m)}


# %%
def risks_at(size):
    kappa = design.blocks_for(rho, size)
    rng = np.random.default_rng([seed, size])
    run, resolution = design.simulate_from_prior(
        weights, H, m, size, kappa, rng, effort, class_prior
    )
    rows = {
        name: {
            "limit": wbn.limit(w, H, m, kappa / size, class_prior).risk,
            "exact": wbn.exact_risk(w, H, m, size, kappa, class_prior),
            "simulated": run.risk[name].value,
            "se": run.risk[name].se,
            # The resolution allows for training sets too rare to have been drawn.
            "tolerance": SIGMAS * (run.risk[name].se + resolution),
        }
        for name, w in weights.items()
    }
    return pd.DataFrame(rows).T


sizes = sorted({max(2, n // 8), max(2, n // 2), n})
risks = pd.concat({size: risks_at(size) for size in sizes}, names=["n", "weight"])
gaps = 100 * risks[["exact", "simulated"]].sub(risks["limit"], axis=0).assign(se=risks["se"])

fig, ax = plt.subplots(figsize=(5.5, 2.4))
for name in weights:
    gap = gaps.xs(name, level="weight")
    (line,) = ax.plot(sizes, gap["exact"], label=f"{name} weight")
    ax.errorbar(sizes, gap["simulated"], 2 * gap["se"], fmt="o", color=line.get_color())
ax.axhline(0, color="C6", linewidth=0.7)
ax.set(xscale="log", xlabel="samples per class, $n$", ylabel="risk minus its limit (points)")
ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
ax.minorticks_off()
ax.legend()
show(
    fig,
    "gap",
    rf"""At $n={n:,}$ the paper's limit is within {abs(gaps.loc[n, "exact"]).max():.2f} percentage
    points of the exact risk. Lines join exact values, and points are simulations with two standard
    errors. Here $m={m}$, $\rho \approx {rho:g}$, and $H$ is {describe(H)}.""",
    alt="The gap between the exact risk and its limit against the sample size, for each weight.",
)

# %%
check(
    "exact-risk",
    f"The exact risk matches simulation for every weight, from $n={sizes[0]:,}$ to {n:,}.",
    predicted=risks["exact"],
    measured=risks["simulated"],
    tolerance=risks["tolerance"],
    control=Control("The paper's limit is exact at every $n$.", predicted=risks["limit"]),
    remedy=f"{design.REMEDY} A smaller `n` widens the gap too.",
)

# %% [markdown]
# The gap is wider when strong blocks are rare, because their number then varies from one draw of
# the strengths to the next. Families other than the Gaussian add a gap of their own.
#
# ## Try it
#
# - Make the strong blocks rare: `H = wbn.Prior.discrete([0, 18], [0.9, 0.1])`.
# - Add a weight with a jump: `weights["threshold"] = lambda u: u > 4`.
