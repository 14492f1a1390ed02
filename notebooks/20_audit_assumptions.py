# %% [markdown]
# # Do the set-up and assumptions stand as printed? (Section 2)
#
# This notebook and the next three go through the paper's intermediate statements. We work from a
# transcription, so a slip may be the transcription's and not the authors'. None of those in
# section 2 changes a theorem.

# %% tags=["parameters"]
sizes = [100, 400, 1600]
replicates = 100_000
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.design import kolmogorov_tolerance
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, RED

page = Page("20_audit_assumptions", output)
rng = np.random.default_rng(seed)
exponential = wbn.Exponential()

# %% [markdown]
# ## Equal class priors need not give equal errors
#
# After (2.2) the paper says that they do. By hand: the Bayes rule between exponential laws of
# rates 1 and 2 cuts at $x = \ln 2$, and errs with probabilities $1/2$ and $1/4$. The errors become
# equal in the paper's limit, where the discriminant is normal, so no conclusion changes.

# %%
rates = np.array([[1.0], [2.0]])
eta, offset = exponential.natural(rates)
x = exponential.draw(np.tile(rates, (replicates, 1, 1)), rng)
discriminant = x @ (eta[0] - eta[1]) - (offset[0] - offset[1])
page.refute(
    "equal-errors",
    Control("With equal class priors, the two class errors are equal.", 0),
    "For rates 1 and 2 they differ by 1/4.",
    right=0.25,
    measured=(discriminant[:, 0] <= 0).mean() - (discriminant[:, 1] > 0).mean(),
    tolerance=SIGMAS * np.sqrt((0.5 * 0.5 + 0.25 * 0.75) / replicates),
)

# %% [markdown]
# ## The block size $m$ counts parameters
#
# The paper gives $x_i$ and $\theta_i$ the same dimension $m$. That excludes even a single normal
# feature of unknown mean and variance. Its results hold more widely, with $m = \dim\theta_i$.

# %%
u = wbn.simulate_scores([0], family=wbn.Normal(), n=sizes[-1], replicates=replicates, seed=rng)
page.refute(
    "block-size",
    Control("The bias of the score is the number of features: 1 for a scalar N(μ, σ²) block.", 1),
    "It is the number of parameters, 2.",
    right=2,
    measured=u.mean(),
    tolerance=SIGMAS * 2 / np.sqrt(replicates) + 5 * 2 / sizes[-1],
)

# %% [markdown]
# ## The four assumptions on the estimates
#
# They concern $T = \sqrt n\, I^{1/2}(\hat\theta - \theta)$. Assumptions 1, 2 and 4 ask that $T$
# tend to a standard normal, with its mean and variance. Assumption 3 asks that
# $\mathrm E|T|^3 = O(n^{-3/2})$. No estimate can meet both 2 and 3, because Jensen's inequality
# gives $\mathrm E|T|^3 \ge (\mathrm E|T|^2)^{3/2} \to m^{3/2}$. The right form is
# $\mathrm E|T|^3 = O(1)$, which is what the paper's text describes and all that it uses.
#
# We measure $T$ for the exponential rate. Its mean is exactly $\sqrt n/(n-1)$; we allow
# $1/\sqrt n$ for finite $n$ in a probability, and $20/n$ in an even or absolute moment.

# %%
n = np.array(sizes)
estimates = [exponential.fit(exponential.draw_average(np.ones((replicates, 1)), s, rng)) for s in n]
T = np.sqrt(n)[:, None] * (np.array(estimates)[..., 0] - 1)
third, third_se = (abs(T) ** 3).mean(axis=1), stats.sem(abs(T) ** 3, axis=1)


def summary(t):
    return [t.mean(), (t**2).mean(), stats.ks_1samp(t, stats.norm.cdf).statistic]


page.check(
    "assumptions-1-2-4",
    "The exponential's estimate meets assumptions 1, 2 and 4: mean 0, variance 1, and normality.",
    predicted=[0, 1, 0],
    measured=summary(T[-1]),
    tolerance=[
        SIGMAS / np.sqrt(replicates) + np.sqrt(n[-1]) / (n[-1] - 1),
        SIGMAS * np.sqrt(2 / replicates) + 20 / n[-1],
        kolmogorov_tolerance(replicates) + 1 / np.sqrt(n[-1]),
    ],
    control=Control(
        "So does the estimate from a quarter of the data.", measured=summary(2 * T[-2])
    ),
)
page.refute(
    "assumption-3",
    Control(
        "The third moment $\\mathrm E|T|^3$ falls as $n^{-3/2}$.", third[0] * (n[0] / n[-1]) ** 1.5
    ),
    "It tends to the normal law's $2\\sqrt{2/\\pi}$.",
    right=2 * np.sqrt(2 / np.pi),
    measured=third[-1],
    tolerance=SIGMAS * third_se[-1] + 20 / n[-1],
)

# %% [markdown]
# ## Estimated scores are tight, not bounded
#
# Lemma 2.1 ends by saying that the estimated scores are uniformly bounded. Each is bounded in
# probability, but the largest of $\kappa$ grows like $2\ln\kappa$. The later proofs need only
# bounded weights, so no conclusion changes.

# %%
kappa, trials = np.array([10, 100, 1000, 10_000]), 200
scores = wbn.simulate_scores(
    np.zeros(kappa[-1]), family=wbn.GaussianMean(), n=100, replicates=trials, seed=rng
)
largest = np.maximum.accumulate(scores, axis=1)[:, kappa - 1]
mean, se = largest.mean(axis=0), stats.sem(largest)
level = np.linspace(0, 80, 80_001)
expected = [np.trapezoid(1 - stats.chi2.cdf(level, 1) ** k, level) for k in kappa]

fig, (left, right) = plt.subplots(1, 2, figsize=(7, 2.5))
left.errorbar(n, third, 2 * third_se, fmt="o", color=BLUE, label="simulated")
left.axhline(2 * np.sqrt(2 / np.pi), color=BLUE, label="right form")
left.loglog(n, third[0] * (n[0] / n) ** 1.5, "--", color=RED, label="as printed")
left.set(xlabel="samples, $n$", ylabel="third absolute moment of $T$")
left.legend()
right.errorbar(kappa, mean, 2 * se, fmt="o", color=BLUE)
right.semilogx(kappa, expected, color=BLUE)
right.set(xlabel=r"useless blocks, $\kappa$", ylabel="largest score", ylim=0)
page.figure(
    fig,
    "orders",
    f"""Points are simulations with two standard errors. Left: the third moment stays near
    {third[-1]:.2f}. Right: the mean of the largest score grows from {mean[0]:.1f} to
    {mean[-1]:.1f}, as that of independent $\\chi^2_1$ variables does (line).""",
)
page.refute(
    "scores-bounded",
    Control(
        "The scores are bounded: the largest of 10,000 is no more than that of 100.", expected[1]
    ),
    "The largest score grows without bound, like the maximum of $\\chi^2$ variables.",
    right=expected[-1],
    measured=mean[-1],
    tolerance=SIGMAS * se[-1],
)

# %% [markdown]
# ## (2.6) is not a minimum
#
# The paper calls (2.6) the minimum misclassification risk. It is the limit $R(1)$ of the
# unweighted plug-in rule, and the paper's own Theorem 3.1 beats it. Only the name changes.

# %%
H, rho = wbn.Prior.discrete([0, 12], [0.9, 0.1]), 1
J, w0 = 2 * rho * H.mean, wbn.optimal_weight(H, 1)
strengths = np.repeat([0, 12], [1800, 200])
run = wbn.simulate(
    {"w0": w0}, strengths, family=wbn.GaussianMean(), n=2000, replicates=500, seed=rng
)
page.refute(
    "equation-2-6-minimum",
    Control(
        "No rule beats (2.6); here a tenth of the features have strength 12, and $\\rho=1$.",
        stats.norm.sf(np.sqrt(J) / 2 / np.sqrt(1 + 2 * rho / J)),
    ),
    "The optimal weight does, and attains (3.12).",
    right=wbn.limit(w0, H, 1, rho).risk,
    measured=run.risk["w0"].value,
    tolerance=SIGMAS * run.risk["w0"].se + 12 / 2000,
)

# %% [markdown]
# The regularity conditions, and uniformity over blocks, are hypotheses about a family. One
# example can show that they are consistent, but it cannot verify them in general.
