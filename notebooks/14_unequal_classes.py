# %% [markdown]
# # Unequal classes
#
# The paper gives both classes $n$ samples, and few studies do. With $n_1$ and $n_2$ samples, put
# $h = n_1 n_2/(n_1 + n_2)$ in place of $n/2$. A block with distance $J$ then has the strength
# $\gamma^2 = hJ$ and the score $u = h\hat J$, and Theorem 2.1 holds as before.
#
# But the discriminant gains a bias. The smaller class has the noisier sample mean, which therefore
# tends to lie farther from any new point, so that class is chosen too seldom.
#
# To measure the bias, take a Gaussian block. Its vote is $\hat d \cdot (x - c)$, where $\hat d$ is
# the difference of the two sample means and $c$ is their midpoint. The mean $\bar x$ of all the
# samples is independent of $\hat d$, and
#
# $$ \hat d \cdot (x - c) = \hat d \cdot (x - \bar x) - bu, \qquad
#    b = \frac12\left(\frac1{n_1} - \frac1{n_2}\right). $$
#
# For a useless block the first term has mean 0, so the second is pure bias, and it has the same
# sign in every block. We cannot just drop it: a useful block needs it, to move the boundary from
# $\bar x$ to halfway between the classes. The remedy is to shrink each sample mean towards $\bar x$
# by the block's weight $w$, and to take the midpoint of the *shrunken* means. The weighted vote is
#
# $$ w\left(\hat d \cdot (x - \bar x) - w b u\right). $$

# %% tags=["parameters"]
features = 8000  # each is a block
useful = 0.02  # the share of features that differ between the classes
spread = 0.5  # among those, Cohen's d is normal with mean 0 and this standard deviation
sizes = [40, 120]  # samples of class 1 and of class 2
training_sets = 1000  # simulated
seed = 1  # of the simulation
output = None  # a folder for SVG copies of the figures

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, say

plt.style.use("weightedbn.bundle.paper")
show = Figures("14_unequal_classes", output)

# %% [markdown]
# ## By hand
#
# Let each of $\kappa$ features be a block, and let $J$ be the sum of their squared effects. Without
# weights the discriminant would have the means $\pm J/2$ in the two classes, and a variance of
# about $J + \kappa/h$. But noise adds 1 to every score on average, which lowers both means by
# $b\kappa$.

# %%
n1, n2 = sizes
h = n1 * n2 / (n1 + n2)
b = (1 / n1 - 1 / n2) / 2
J = features * useful * spread**2

say(
    f"""Take {n1} + {n2} samples and {features:,} features, of which {100 * useful:g}% have a normal
    effect with standard deviation {spread:g}. The means would be ±{J / 2:.0f}, with a standard
    deviation of {np.sqrt(J + features / h):.0f}. The bias moves both by ${-b * features:+.0f}$."""
)

# %% [markdown]
# ## Three rules
#
# [The exact risk](11_exact_risk.ipynb) extends to unequal classes and to either centre. We compare
# it with simulation, for the unweighted rule and for $w_0$ at each centre. The classes'
# probabilities are their shares of the sample.


# %%
def prior_at(scale):
    """The law of the strength, which is `scale` times the squared effect."""
    slab = wbn.Prior.from_scipy(stats.chi2(1, scale=scale * spread**2))
    return wbn.Prior.mixture([wbn.Prior.point(0), slab], [1 - useful, useful])


H = prior_at(h)
w0 = wbn.optimal_weight(H, m=1)
shares = np.divide(sizes, sum(sizes))
rules = {
    "midpoint": {"no weighting": wbn.unit_weight, "w₀, midpoint": w0},
    "shrunken": {"w₀, shrunken": w0},
}


def compare_rules():
    """Each rule's exact and simulated error in each class."""
    rng = np.random.default_rng([seed, 1])
    strengths = H.sample((training_sets, features), rng)
    options = {"family": wbn.GaussianMean(1), "replicates": training_sets, "seed": rng}
    rows = {}
    for centre, weights in rules.items():
        design = {"n": (n1, n2), "class_prior": shares, "centre": centre}
        run = wbn.simulate(weights, strengths, **design, **options)
        for name, weight in weights.items():
            exact = wbn.exact_errors(weight, H, m=1, kappa=features, **design)
            rows[name, "class 1"] = [exact[0], *run.errors[name][0]]
            rows[name, "class 2"] = [exact[1], *run.errors[name][1]]
    return pd.DataFrame(rows, index=["exact", "simulated", "se"]).T


errors = compare_rules()

# %%
exact_by_class = errors["exact"].unstack()
places = np.arange(len(exact_by_class))

fig, ax = plt.subplots(figsize=(5.5, 2.4))
for label, size, shift in [("class 1", n1, -0.18), ("class 2", n2, 0.18)]:
    percent = 100 * errors.xs(label, level=1).loc[exact_by_class.index]
    ax.bar(places + shift, percent["exact"], 0.34, alpha=0.6, label=f"{label}, {size} samples")
    ax.errorbar(places + shift, percent["simulated"], 2 * percent["se"], fmt="o", color="black")
ax.set_xticks(places, [rule.replace("w₀", "$w_0$") for rule in exact_by_class.index])
ax.set(ylabel="error in the class (%)", ylim=(0, 103))
ax.legend()
show(
    fig,
    "errors",
    "Each class's exact error (bars), and its simulated error (points, with two standard errors).",
    alt="The unweighted rule misses nearly all of the smaller class. The weighted rules do not.",
)

# %%
risks = exact_by_class @ shares
equal_size = round(2 * h)
equal_risk = wbn.exact_risk(
    wbn.unit_weight, prior_at(equal_size / 2), m=1, n=equal_size, kappa=features, class_prior=shares
)

say(
    f"""The unweighted rule misses {exact_by_class.loc["no weighting", "class 1"]:.1%} of class 1.
    Its risk is {risks["no weighting"]:.1%}, beside {shares.min():.1%} for always guessing the
    larger class. With {equal_size} + {equal_size} samples, which give the same strengths and no
    bias, it would be {equal_risk:.1%}. With $w_0$ the risk is {risks["w₀, midpoint"]:.2%} at the
    midpoint of the sample means, and {risks["w₀, shrunken"]:.2%} at that of the shrunken means."""
)

# %%
# The formula is exact. Beside the standard errors, we allow for one training set too rare to have
# been drawn.
tolerance = SIGMAS * errors["se"] + 1 / training_sets
other_centre = errors["exact"].rename(
    {"w₀, midpoint": "w₀, shrunken", "w₀, shrunken": "w₀, midpoint"}
)


def check_centre(id, centre, means):
    cases = errors.loc[list(rules[centre])]
    check(
        id,
        f"With unequal classes and the midpoint of the {means}, the errors are the exact ones.",
        predicted=cases["exact"],
        measured=cases["simulated"],
        tolerance=tolerance[cases.index],
        control=Control("The other centre has the same errors.", other_centre[cases.index]),
        remedy="More `training_sets`, or more unequal `sizes`, would settle it.",
    )


check_centre("unequal-midpoint", "midpoint", "sample means")
check_centre("unequal-shrunken", "shrunken", "shrunken means")

# %% [markdown]
# ## What this leaves open
#
# - The exact errors are for Gaussian blocks of known covariance. In other families the library's
#   simulator imitates the shrunken centre by adding $w(1 - w)bu$ to each weighted vote.
# - Shrinking by $w$ makes sense only for a weight on the scale of a posterior mean, as $w_0$ is.
#   The bias could also be removed by moving the threshold, which we do not try.
#
# ## Try it
#
# - Make the classes nearly equal, with `sizes = [75, 85]`. The unweighted rule is still biased, as
#   there are so many features, but the choice of centre then hardly matters.
# - Use fewer, with `features = 500` and `useful = 0.1`.
