# %% [markdown]
# # How noisy is an estimated score? (Theorem 2.1)
#
# In practice $\theta^1$ and $\theta^2$ are estimated from $n$ samples each, and the score becomes
# $u = n\hat J/2$. Theorem 2.1 says that, for asymptotically efficient estimates,
#
# $$ u \to \chi^2_m(\gamma^2) \quad\text{in distribution}, $$
#
# the noncentral $\chi^2$ law with $m = \dim\theta$ degrees of freedom.
#
# Its mean is $\gamma^2 + m$, so even a useless block scores $m$ on average. Over $\kappa$ blocks
# the estimated distance $\hat J$ is too large by $2m\kappa/n$, which does not vanish when
# $\kappa$ grows with $n$. This is the curse of dimensionality that weighting sets out to soften.

# %% tags=["parameters"]
gamma2 = 1.8
n = 400
replicates = 20_000
small_sizes = [10, 20, 40, 80]
bias_replicates = 2_000_000
block_counts = [50, 200, 400, 800]
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.design import kolmogorov_tolerance, log_log_slope
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED

page = Page("02_score_distribution", output)
rng = np.random.default_rng(seed)


def draw_scores(family, size, count, blocks=1):
    strengths = np.full(blocks, gamma2)
    return wbn.simulate_scores(strengths, family=family, n=size, replicates=count, seed=rng)


# %% [markdown]
# ## By hand
#
# For one Gaussian mean of variance 1, $u = (n/2)(\bar x_1 - \bar x_2)^2 = (\gamma + Z)^2$ with
# $Z$ standard normal: the theorem is exact. For exponential blocks, $\bar x_1/\bar x_2$ is a
# scaled $F$ ratio. With $S = nJ/2$ this gives $\mathrm E\,u = S + 1 + (1+S)/(n-1)$.
#
# ## The law of the score
#
# We fit each family by maximum likelihood and compare its scores with SciPy's noncentral
# $\chi^2$ law. We allow $(\gamma^2+m)/n$ for finite $n$ in a probability, and five times that in
# a mean: the exponential's exact remainder, with a margin for the other families.

# %%
families = {
    "Gaussian mean": wbn.GaussianMean(3, [[2, 1, 0.5], [1, 2, 1], [0.5, 1, 2]]),
    "exponential": wbn.Exponential(),
    "Poisson": wbn.Poisson(),
    "Gamma(shape, rate)": wbn.Gamma(),
    "N(μ, σ²)": wbn.Normal(),
}
m = np.array([family.m for family in families.values()])
scores = np.array([draw_scores(family, n, replicates)[:, 0] for family in families.values()])
true_score = [n / 2 * f.divergence(*f.parameters(gamma2, n)) for f in families.values()]
bias, bias_se = scores.mean(axis=1) - true_score, stats.sem(scores, axis=1)


def distances(degrees):
    laws = [stats.ncx2(k, gamma2).cdf for k in degrees]
    return [stats.ks_1samp(u, law).statistic for u, law in zip(scores, laws, strict=True)]


page.table(
    ["Family", "$m$", "Kolmogorov distance", "With $m+1$ degrees", "Bias"],
    [
        [name, k, f"{right:.4f}", f"{wrong:.3f}", f"{b:.2f} ± {se:.2f}"]
        for name, k, right, wrong, b, se in zip(
            families, m, distances(m), distances(m + 1), bias, bias_se, strict=True
        )
    ],
)
page.check(
    "theorem-2-1",
    "The estimated score is noncentral $\\chi^2$ with $m$ degrees of freedom, in five families.",
    predicted=0,
    measured=distances(m),
    tolerance=kolmogorov_tolerance(replicates) + (gamma2 + m) / n,
    control=Control("It has $m+1$ degrees of freedom.", measured=distances(m + 1)),
)
page.check(
    "score-bias",
    "The estimated score exceeds the true one by $m$ on average.",
    predicted=m,
    measured=bias,
    tolerance=SIGMAS * bias_se + 5 * (gamma2 + m) / n,
    control=Control("Each class adds a bias of $m$.", 2 * m),
)

# %% [markdown]
# ## The bias, closely and in bulk
#
# The paper puts the remainder of the bias at $O(n^{-3/2})$; the hand calculation says $1/n$.
# Small samples of exponential blocks can tell the two apart. Then we add up many blocks.

# %%
sizes = np.array(small_sizes)
S = gamma2 + gamma2**2 / (2 * sizes - gamma2)
draws = (draw_scores(wbn.Exponential(), size, bias_replicates) for size in sizes)
means, errors = np.array([[u.mean(), u.std() / np.sqrt(u.size)] for u in draws]).T
remainder, by_hand = means - S - 1, (1 + S) / (sizes - 1)
leverage = np.log(sizes) - np.log(sizes).mean()
slope_se = np.linalg.norm(leverage * errors / by_hand) / (leverage @ leverage)

kappa = np.array(block_counts)
J = 2 * kappa * true_score[-1] / n
totals = np.array([2 / n * draw_scores(wbn.Normal(), n, 200, k).sum(axis=1) for k in kappa])
excess, excess_se = totals.mean(axis=1) - J, stats.sem(totals, axis=1)

fig, (left, middle, right) = plt.subplots(1, 3, figsize=(7, 2.5))
grid = np.linspace(0.01, 14, 200)
heights, edges = np.histogram(scores[-1], np.linspace(0, 14, 29))
left.stairs(heights / replicates / np.diff(edges), edges, fill=True, color=BLUE, alpha=0.4)
left.plot(grid, stats.ncx2.pdf(grid, 2, gamma2), color=BLUE)
left.set(title="(a) N(μ, σ²) scores", xlabel="score $u$", ylabel="density")
middle.errorbar(sizes, remainder, 2 * errors, fmt="o", color=BLUE)
middle.loglog(sizes, by_hand, color=BLUE, label="by hand")
middle.plot(sizes, by_hand[0] * (sizes / sizes[0]) ** -1.5, "--", color=RED, label="$n^{-3/2}$")
middle.set(title="(b) exponential blocks", xlabel="$n$", ylabel="bias less $m$")
middle.set_xticks(sizes, sizes)
middle.set_yticks([0.02, 0.05, 0.1, 0.2], [0.02, 0.05, 0.1, 0.2])
middle.minorticks_off()
middle.legend()
right.errorbar(kappa, totals.mean(axis=1), 2 * excess_se, fmt="o", color=BLUE)
right.plot(kappa, J + 4 * kappa / n, color=BLUE, label=r"$J+2m\kappa/n$")
right.plot(kappa, J, "--", color=GREY, label="true $J$")
right.set(title="(c) N(μ, σ²) blocks", xlabel=r"blocks, $\kappa$", ylabel=r"estimated $\hat J$")
right.legend()
page.figure(
    fig,
    "scores",
    f"""Simulation (histogram, and points with two standard errors) against prediction (solid).
    (a) {replicates:,} scores at $n={n}$. (b) The bias remainder falls from {remainder[0]:.3f} to
    {remainder[-1]:.3f}. (c) With {kappa[-1]} blocks, a true distance of {J[-1]:.1f} is estimated
    as {totals[-1].mean():.1f}.""",
)

# %%
page.check(
    "bias-accumulates",
    "Over $\\kappa$ blocks the estimated distance is too large by $2m\\kappa/n$.",
    predicted=4 * kappa / n,
    measured=excess,
    tolerance=SIGMAS * excess_se + 2 * kappa / n * 5 * (gamma2 + 2) / n,
    control=Control("The blocks' errors average out.", 0),
)
page.refute(
    "bias-order",
    Control("The remainder of the bias is $O(n^{-3/2})$.", -1.5),
    "It is of order $1/n$.",
    right=-1,
    measured=log_log_slope(sizes, remainder),
    tolerance=SIGMAS * slope_se + abs(log_log_slope(sizes, by_hand) + 1),
)

# %% [markdown]
# The slower remainder changes no result, since it still vanishes. For Poisson blocks the bias
# is a statement about the limiting law only: a sample of zeros makes $\hat J$ infinite, so its
# expectation does not exist. Here that event is far too rare to occur.
#
# The theorem's uniformity over blocks is not tested. Lower `n` to see where the law fails.
