# %% [markdown]
# # What is the law of the weighted discriminant? (Lemma 3.1)
#
# The weighted classifier multiplies each block's estimated log-likelihood ratio $D_i$ by a
# function of its score, and adds: $D_w = \sum_i w(u_i) D_i$. Let $n$ and $\kappa$ grow with
# $\kappa/n \to \rho$, and let the strengths follow $H$. Lemma 3.1 says that, at a point of
# class 1, the mean and variance of $D_w$ tend to
#
# $$ E(w) = \rho \int \gamma^2 \int w(u)\, g(u; m+2, \gamma^2)\, du\, dH(\gamma^2), \tag{3.5} $$
#
# $$ V(w) = 2\rho \iint u\, w(u)^2\, g(u; m, \gamma^2)\, du\, dH(\gamma^2), \tag{3.6} $$
#
# where $g$ is the noncentral $\chi^2$ density, and that $D_w$ becomes normal.
#
# The surprise is the $m+2$. The weight and the discriminant come from the same data, and the two
# extra degrees of freedom are the whole effect of that dependence.

# %% tags=["parameters"]
prior = {"kind": "gamma", "a": 2, "scale": 2}
m = 3
rho = 0.5
largest_n = 1600
effort = 1
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import design
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.markup import describe_prior
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import GREY

page = Page("03_moments", output)
rng = np.random.default_rng(seed)
H = wbn.Prior.from_spec(prior)


def weights_for(law, size):
    """Four weights, scaled to the scores that the prior produces."""
    typical = size + law.mean
    return {
        "unit": wbn.unit_weight,
        "decaying": lambda u: np.exp(-u / typical),
        "threshold": lambda u: u > typical,
        "optimal": wbn.optimal_weight(law, size),
    }


def compare(weights, strengths, family, n, replicates):
    """For each weight: (3.5) and (3.6), the simulated moments, their errors, and a wrong mean."""
    run = wbn.simulate(weights, strengths, family=family, n=n, replicates=replicates, seed=rng)
    law, ratio, rows = design.law_of(strengths), len(strengths) / n, []
    scores = rng.noncentral_chisquare(family.m, np.resize(strengths, 100 * len(strengths) + 9000))
    for name, w in weights.items():
        limit = wbn.limit(w, law, family.m, ratio)
        independent = ratio * np.mean(np.resize(strengths, scores.size) * w(scores))
        measured, se = np.transpose([run.mean[name], run.variance[name]])
        rows.append([[limit.mean, limit.variance], measured, se, [independent, limit.variance / 2]])
    return np.transpose(rows, (1, 2, 0))  # By quantity, then moment, then weight.


# %% [markdown]
# ## By hand
#
# With $w = 1$ the inner integrals are 1 and $\gamma^2 + m$. So $E(1) = \rho\mu$ and
# $V(1) = 2\rho(\mu + m)$, where $\mu$ is the mean of $H$. Noise adds to the variance only.
#
# ## Gaussian blocks
#
# The weights are 1, a decaying $e^{-u/t}$, a hard threshold at $t$, and the optimal weight (3.9).
# Here $t = \mu + m$ is the mean score.
#
# We take $\kappa$ evenly spaced quantiles of $H$ as the strengths, fit the classifier many
# times, and integrate the test point out. The claims use the law of those $\kappa$ strengths.
# For Gaussian blocks the mean then has no finite-$n$ bias, and the variance has a relative bias
# of at most $(1 + \max\gamma^2)/2n$.

# %%
weights, steps = weights_for(H, m), design.ladder(rho, largest_n)
results = []
for n, kappa in steps:
    strengths = design.even_strengths(H, kappa)
    replicates = design.replicates_for(kappa, effort)
    results.append(compare(weights, strengths, wbn.GaussianMean(m), n, replicates))
predicted, measured, se, wrong = results[-1]
limits = np.array(
    [(r.mean, r.variance) for r in (wbn.limit(w, H, m, rho) for w in weights.values())]
).T
page.say(
    f"""Here $m={m}$, $\\rho={rho:g}$, and $H$ is {describe_prior(H.to_spec())}, with mean
    {H.mean:.4g}. At $n={n}$:"""
)
rounded = np.char.mod("%.1g", se).astype(float)
page.table(
    ["Weight", "(3.5)", "Simulated mean", "(3.6)", "Simulated variance"],
    [
        [name, predicted[0, i], f"{measured[0, i]:.4g} ± {rounded[0, i]:g}"]
        + [predicted[1, i], f"{measured[1, i]:.4g} ± {rounded[1, i]:g}"]
        for i, name in enumerate(weights)
    ],
)
fig, axes = plt.subplots(1, 2)
sizes = np.array(steps)[:, 0]
for moment, (ax, label) in enumerate(
    zip(axes, ["mean / $E(w)$", "variance / $V(w)$"], strict=True)
):
    for i, name in enumerate(weights):
        if limits[moment, i] > 0:
            value, error = np.array(results)[:, 1:3, moment, i].T / limits[moment, i]
            ax.errorbar(sizes * 1.06**i, value, 2 * error, marker="os^D"[i], label=name)
    ax.axhline(1, color=GREY, linewidth=0.7)
    ax.set(xscale="log", xlabel="samples per class, $n$", ylabel=label)
    ax.set_xticks(sizes, sizes)
    ax.minorticks_off()
fig.legend(*axes[1].get_legend_handles_labels(), loc="outside upper center", ncols=4)
page.figure(
    fig,
    "convergence",
    """Simulated moments, with two standard errors, as a share of their limits under $H$ itself.
    A gap is finite-$n$ bias, or the part of $H$ that finitely many quantiles miss.""",
)

# %%
tolerance = SIGMAS * se + [[0], [(1 + strengths.max()) / (2 * n)]] * predicted
tolerance += 1e-5 * (limits + limits[:, :1])  # For scores too rare to have been drawn.
remedy = "A larger `effort` would settle it, unless the blocks are nearly all useless or perfect."
controls = [
    "The weight is independent of the discriminant, so (3.5) has $m$ for $m+2$.",
    "The variance lacks the factor 2.",
]
for i, (moment, equation) in enumerate([("mean", "(3.5)"), ("variance", "(3.6)")]):
    page.check(
        f"lemma-3-1-{moment}",
        f"With Gaussian blocks, the {moment} of the discriminant is {equation} for four weights.",
        predicted=predicted[i],
        measured=measured[i],
        tolerance=tolerance[i],
        control=Control(controls[i], wrong[i]),
        remedy=remedy,
    )

# %% [markdown]
# ## Other families
#
# These have a fixed number of parameters and cannot reach every strength, so this part keeps its
# own design: two priors, and $\rho = 1/16$. The classes' parameters differ by a fraction
# $\delta = \sqrt{2\gamma^2/n}$, and the moments converge only as fast as $\delta$. We cancel that
# term by extrapolating from $n$ and $4n$, and allow a relative $(2\delta)^2$ for the next one.

# %%
families = {  # The family, three values of n, and the number of blocks fitted at each.
    "exponential": (wbn.Exponential(), [256, 1024, 4096], 200_000),
    "Poisson": (wbn.Poisson(), [256, 1024, 4096], 200_000),
    "Gamma(shape, rate)": (wbn.Gamma(), [64, 256, 1024], 6400),  # Every sample must be drawn.
    "N(μ, σ²)": (wbn.Normal(), [256, 1024, 4096], 200_000),
}
laws = [wbn.Prior.point(1.8), wbn.Prior.from_scipy(stats.uniform(0, 4))]


def path(law, family, sizes, blocks):
    strengths = design.even_strengths(law, sizes[0] // 16)  # Repeated, so H_κ stays the same.
    rivals = weights_for(law, family.m)
    return [
        compare(rivals, np.resize(strengths, n // 16), family, n, 16 * blocks // n) for n in sizes
    ]


paths = np.array([[path(law, *setting) for law in laws] for setting in families.values()])
predicted, measured, se, wrong = np.moveaxis(paths, (3, 2), (0, 1))
delta = np.sqrt([2 * 4 / sizes[1] for _, sizes, _ in families.values()]).reshape(-1, 1, 1, 1)
page.check(
    "lemma-3-1-families",
    "Both moments follow (3.5) and (3.6) in four other families, for two priors and four weights.",
    predicted=predicted[2],
    measured=2 * measured[2] - measured[1],
    tolerance=SIGMAS * np.hypot(2 * se[2], se[1]) + (2 * delta) ** 2 * predicted[2],
    control=Control(controls[0], np.where([[True], [False]], wrong[2], predicted[2])),
)

fig, (left, right) = plt.subplots(1, 2)
for i, (name, (_, sizes, _)) in enumerate(families.items()):
    limit, value, error = (part[:, i, 0, 1, 0] for part in (predicted, measured, se))
    x = np.array(sizes) * 1.06**i
    left.errorbar(x, value / limit, 2 * error / limit, marker="os^D"[i], label=name)
left.axhline(1, color=GREY, linewidth=0.7)
left.set(xscale="log", xlabel="samples per class, $n$", ylabel="variance / $V(1)$")
left.set_xticks([64, 256, 1024, 4096], [64, 256, 1024, 4096])
left.minorticks_off()
fig.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=4)
distance, draws = {}, 8000
levels = np.linspace(0.005, 0.995, 100)
for kappa, style in [(1, ":"), (16, "--"), (256, "-")]:
    w0 = {"optimal": wbn.optimal_weight(laws[0], 1)}
    options = {"family": wbn.Exponential(), "n": 256, "replicates": draws, "test_points": 1}
    run = wbn.simulate(w0, np.full(kappa, 1.8), **options, seed=rng)
    z = stats.zscore(run.discriminants["optimal"])
    distance[kappa] = stats.ks_1samp(z, stats.norm.cdf).statistic
    right.plot(stats.norm.ppf(levels), np.quantile(z, levels), style, label=rf"$\kappa={kappa}$")
right.axline((0, 0), slope=1, color=GREY, linewidth=0.7)
right.set(xlabel="normal quantile", ylabel="quantile of standardised $D_w$")
right.legend()
page.figure(
    fig,
    "families",
    f"""Blocks of strength 1.8. Left: the unweighted variance as a share of its limit, with two
    standard errors. Right: {draws:,} discriminants from exponential blocks under $w_0$, at
    $n=256$. Their Kolmogorov distances from the normal law are
    {", ".join(f"{d:.3f}" for d in distance.values())}.""",
)
page.check(
    "asymptotic-normality",
    "The weighted discriminant of 256 exponential blocks is close to normal.",
    predicted=0,
    measured=distance[256],
    # The first Edgeworth term, for blocks of skewness up to 4.
    tolerance=design.kolmogorov_tolerance(draws) + 4 / (6 * np.sqrt(2 * np.pi * 256)),
    control=Control("So is that of a single block.", measured=distance[1]),
)

# %% [markdown]
# The lemma needs $H$ to have a finite mean, and no single block to carry a fixed share of it.
# To test a weight of your own, add it to `weights_for`.
