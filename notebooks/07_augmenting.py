# %% [markdown]
# # What augmenting buys
#
# Naive Bayes treats the features as independent within each class. The paper augments it with
# edges inside blocks. When is an edge worth having?
#
# An edge lets the classifier see a dependence, and it adds parameters to estimate. For the
# unweighted rule with $\kappa = \rho n$ blocks of strength $\gamma^2$, (3.8) gives the error
#
# $$ \Phi\left(-\frac{\rho\gamma^2}{\sqrt{2\rho(\gamma^2 + m)}}\right), $$
#
# where $m$ counts the parameters fitted in a block. So leaving out an edge that matters loses the
# signal $\gamma^2$, while adding one that does not only raises $m$. We test both.

# %% tags=["parameters"]
gamma2 = 4.0  # the strength of every block
n = 200  # samples per class
kappa = 100  # blocks
training_sets = 150  # for each classifier, with 100 test points of each class
seed = 1
output = None  # a folder for SVG copies of the figures

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, table

plt.style.use("weightedbn.bundle.paper")
show = Figures("07_augmenting", output)

# %% [markdown]
# ## Classes that differ only in a dependence
#
# Each block has four fair coins. In class 1 the coin B agrees with A with probability
# $\frac12 + \epsilon$, and in class 2 with probability $\frac12 - \epsilon$. C and D are noise.
# Taken alone, every coin is fair in both classes. The classes are $4\epsilon$ standard deviations
# apart, so $\gamma^2 = 8n\epsilon^2$, and $\gamma^2 = 4$ at $n = 200$ means 55% against 45%.
#
# Our second example has two Gaussian nodes, whose slope is positive in class 1 and negative in
# class 2. In both examples we draw the data from the true network, and then fit several sets of
# edges. With no edge the classifier is naive Bayes. For the coins we also fit fully connected
# blocks, as the paper does, that take in C and then D. They add parameters but no signal.

# %%
edge = ("A", "B")
fair = [0.5, 0.5]
coins = wbn.DiscreteNetwork(
    states={"A": 2, "B": 2, "C": 2, "D": 2},
    edges=[edge],
    tables={"A": fair, "B": [fair, fair], "C": fair, "D": fair},
    differ_in=[edge],
)
pair = wbn.GaussianNetwork(nodes=["A", "B"], edges=[edge], slopes=[0], differ_in=[edge])


# %%
def predicted_error(strength, m):
    return wbn.limit(wbn.unit_weight, wbn.Prior.point(strength), m, rho=kappa / n).risk


def compare(network, candidates, rng):
    """The predicted and the simulated error for each candidate list of edges."""
    strengths = np.full(kappa, gamma2)
    design = {"family": network, "n": n, "replicates": training_sets, "test_points": 100}
    rows = {}
    for name, edges in candidates.items():
        run = wbn.simulate(
            {"unit": wbn.unit_weight}, strengths, fitted_edges=edges, seed=rng, **design
        )
        m = network.with_edges(edges).m
        rows[name] = [m, predicted_error(gamma2 if edge in edges else 0, m), *run.risk["unit"]]
    return pd.DataFrame.from_dict(rows, "index", columns=["m", "predicted", "simulated", "se"])


with_and_without = {"naive Bayes": [], "A → B": [edge]}
larger = {"A, B and C": list(combinations("ABC", 2)), "all four": list(combinations("ABCD", 2))}

# %%
errors = compare(coins, with_and_without | larger, np.random.default_rng([seed, 1]))
results = pd.concat(
    {"coins": errors, "Gaussian": compare(pair, with_and_without, np.random.default_rng([seed, 2]))}
)
table(results.round(3), f"The unweighted error, as (3.8) predicts it and simulated at $n = {n}$.")

counts = np.arange(errors["m"].min(), errors["m"].max() + 2)
fig, ax = plt.subplots(figsize=(6, 2.9))
ax.plot(counts, [predicted_error(gamma2, m) for m in counts], label="(3.8), with the edge A → B")
ax.axhline(0.5, color="C6", linestyle="--", label="chance")
ax.errorbar(errors["m"], errors["simulated"], 2 * errors["se"], fmt="oC1", label="simulated")
for name, row in errors.iterrows():
    ax.annotate(name, (row["m"], row["simulated"]), (4, -13), textcoords="offset points")
ax.set(xlabel="parameters fitted for the four coins, $m$", ylabel="error", xticks=counts)
ax.margins(y=0.12)
ax.legend(loc="upper right", bbox_to_anchor=(1, 0.88))
show(
    fig,
    "edges",
    f"""The error on {kappa} sets of four coins, with two standard errors. The edge that matters
    takes it from chance to {errors.loc["A → B", "simulated"]:.0%}. Each needless parameter gives
    a little of that back.""",
    alt="Naive Bayes lies at one half. The other points lie far below, on a slowly rising curve.",
)

# %% [markdown]
# At finite $n$ we allow the variance of the discriminant a relative error of $2(\gamma^2 + m)/n$.
# That moves an error rate by at most an eighth as much, which we add to the sampling error.

# %%
judged = results.assign(tolerance=SIGMAS * results["se"] + (gamma2 + results["m"]) / (4 * n))
naive = judged.xs("naive Bayes", level=1)
augmented = judged.xs("A → B", level=1)
oversized = judged.loc["coins"].loc[list(larger)]
quarter_seen = {name: predicted_error(gamma2 / 4, m) for name, m in naive["m"].items()}
half_seen = {name: predicted_error(gamma2 / 2, m) for name, m in augmented["m"].items()}

check(
    "naive-bayes-at-chance",
    "When the classes differ only in a dependence, naive Bayes is at chance.",
    predicted=0.5,
    measured=naive["simulated"],
    tolerance=naive["tolerance"],
    control=Control("It sees a quarter of the signal.", predicted=quarter_seen),
)
check(
    "augmenting-finds-dependence",
    "With the right edge, the error on the same problem is that of (3.8).",
    predicted=augmented["predicted"],
    measured=augmented["simulated"],
    tolerance=augmented["tolerance"],
    control=Control("It sees half of the signal.", predicted=half_seen),
)
check(
    "extra-parameters-cost",
    "With blocks larger than needed, the error rises with $m$ as (3.8) predicts.",
    predicted=oversized["predicted"],
    measured=oversized["simulated"],
    tolerance=oversized["tolerance"],
    control=Control("Needless edges cost nothing.", predicted=augmented.loc["coins", "predicted"]),
)

# %% [markdown]
# ## What this leaves open
#
# - This is the worst case for naive Bayes. When the classes differ in the single features too, it
#   sees part of the signal, and may win by having fewer parameters.
# - We knew which edge matters. Searching for it in the same data would cost more.
#
# ## Try it
#
# - Fit the wrong edge, with `larger["A → C"] = [("A", "C")]`. It is back at chance.
# - Give the blocks more signal, with `gamma2 = 8.0`.
