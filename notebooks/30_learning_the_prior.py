# %% [markdown]
# # Can the prior be learned from the scores? (beyond Theorem 3.1)
#
# The optimal weight (3.9) needs $H$, the law of the block strengths, and the paper takes it as
# known. But the data hold $\kappa$ scores, and by Theorem 2.1 each is a draw from the mixture
#
# $$ f(u) = \int g(u; m, \gamma^2) \, dH(\gamma^2) . $$
#
# The more blocks there are, the better they reveal $H$. `estimate_prior` returns the $\hat H$ under
# which the scores are likeliest, with no assumption about its shape (Kiefer and Wolfowitz 1956).
# We ask whether it finds that maximum, what using it costs, and whether a classifier that
# estimates everything still reaches the paper's limit. The blocks here are independent
# and Gaussian.

# %% tags=["parameters"]
true_prior = {"kind": "discrete", "atoms": [0, 4, 20], "probs": [0.8, 0.15, 0.05]}
block_size = 3
blocks_per_sample = 2
block_counts = [30, 100, 300, 1000, 3000, 10000]
features = 5000
class_sizes = [[60, 60], [25, 100]]
fits = 20
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import special, stats

import weightedbn as wbn
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.design import even_strengths, law_of
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED

page = Page("30_learning_the_prior", output)
rng = np.random.default_rng(seed)
H, m, rho = wbn.Prior.from_spec(true_prior), block_size, blocks_per_sample

# %% [markdown]
# ## Is it the maximum?
#
# Take four scores of 0 and one of 100, with $m = 1$. No strength explains both kinds, so $\hat H$
# should put four fifths of its mass at 0 and a fifth at 100.
#
# In general, moving a little mass to $\gamma^2$ raises the likelihood exactly when the average of
# $g(u_i; m, \gamma^2) / \hat f(u_i)$ exceeds 1. The logarithm of the largest such average bounds
# what any other prior could gain per score (Lindsay 1983). We compute this gap with SciPy's density
# on the unbinned scores, and allow 0.005 for the estimator's grid.

# %%
by_hand = wbn.estimate_prior([0, 0, 0, 0, 100], m=1).to_spec()
page.table(["strength", "mass"], zip(by_hand["atoms"], by_hand["probs"], strict=True))


def gap(u, atoms, probs):
    fitted = stats.ncx2.pdf(u[:, None], m, atoms) @ probs
    everywhere = np.linspace(0, np.sqrt(u.max()), 200) ** 2
    return np.log(np.mean(stats.ncx2.pdf(u[:, None], m, everywhere) / fitted[:, None], 0).max())


u = rng.noncentral_chisquare(m, H.sample(1000, rng))
found = wbn.estimate_prior(u, m).to_spec()
page.check(
    "learned-prior-is-likeliest",
    "No prior makes the scores likelier than the estimated one does.",
    predicted=0,
    measured=gap(u, found["atoms"], found["probs"]),
    tolerance=0.005,
    control=Control(
        "The bias-corrected scores $u - m$ can stand in for the strengths.",
        measured=gap(u, np.maximum(u - m, 0), np.full(u.size, 1 / u.size)),
    ),
)

# %% [markdown]
# ## What does not knowing it cost?
#
# We learn $\hat H$ from $\kappa$ scores, build its weight, and judge that weight by (3.8) under the
# true $H$. Holding $\rho$ fixed isolates the cost of learning, which should fall to 0 as $\kappa$
# grows.


# %%
def risk(weight):
    return wbn.limit(weight, H, m=m, rho=rho).risk


learned = [
    [wbn.estimate_prior(rng.noncentral_chisquare(m, H.sample(k, rng)), m) for _ in range(fits)]
    for k in block_counts
]
w0 = wbn.optimal_weight(H, m)
cost = np.array([[risk(wbn.optimal_weight(h, m)) for h in row] for row in learned]) - risk(w0)
cost_se, unweighted = stats.sem(cost, axis=1), risk(wbn.unit_weight) - risk(w0)

fig, (left, middle, right) = plt.subplots(1, 3, figsize=(7, 2.6))
x, shown = np.linspace(0, 1.5 * (H.quantile(0.99) + m), 300), len(block_counts) * 2 // 3
for ax, curve in (left, lambda h: h.cdf(x)), (middle, lambda h: wbn.optimal_weight(h, m)(x)):
    low, mid, high = np.quantile([curve(h) for h in learned[shown]], [0.1, 0.5, 0.9], axis=0)
    ax.fill_between(x, low, high, color=BLUE, alpha=0.25, linewidth=0)
    ax.plot(x, mid, color=BLUE, label="learned")
    ax.plot(x, curve(H), "k--", linewidth=1, label="true")
left.set(xlabel=r"strength $\gamma^2$", ylabel=r"$H(\gamma^2)$")
left.legend(loc="lower right")
middle.set(xlabel="score $u$", ylabel="$w_0(u)$")
right.errorbar(block_counts, cost.mean(1), 2 * cost_se, fmt="o-", label="learned")
right.axhline(unweighted, color=RED, linestyle=":", label="unweighted")
right.set(xscale="log", yscale="log", xlabel=r"blocks $\kappa$", ylabel="risk above $R(w_0)$")
right.legend(loc="lower left", handlelength=1.2, borderaxespad=0.1)
right.set_ylim(bottom=cost.mean(1).min() / 5)
page.figure(
    fig,
    "recovery",
    f"""Left and middle: the prior and the weight learned from {block_counts[shown]:,} scores
    (median and central 80% of {fits} runs). The heights and places of the steps of $H$ are
    uncertain, but the weight depends only on the smooth density $f$. Right: the cost of learning,
    with two standard errors; $R(w_0)$ is {risk(w0):.4f}.""",
)
means = np.array([[h.mean for h in row] for row in learned])
page.table(
    ["blocks", f"mean of the estimate (true {H.mean:.2f})", "cost", "standard error"],
    [
        [f"{k:,}", f"{mean:.2f}", f"{c:.5f}", f"{se:.5f}"]
        for k, mean, c, se in zip(block_counts, means.mean(1), cost.mean(1), cost_se, strict=True)
    ],
)
many = np.array(block_counts) >= 1000
page.check(
    "learning-the-prior-is-cheap",
    "With a thousand blocks or more, learning the prior adds at most half a point to the risk.",
    predicted=0.005,
    measured=cost.mean(1)[many],
    tolerance=SIGMAS * cost_se[many],
    relation="<=",
    control=Control("Leaving the blocks unweighted costs as little.", measured=unweighted),
)

# %% [markdown]
# ## Does it survive estimated covariances?
#
# With a covariance estimated on $\nu$ degrees of freedom, a block's score is Hotelling's $T^2$,
# whose tail is heavier than that of $\chi^2$. The estimate of $H$ would read the excess as signal.
# `WeightedBlockClassifier` therefore uses a multiple of $\log(1 + T^2/\nu)$. We try it on useless
# blocks with correlated features and very few rows, where the difference is largest.

# %%
labels, blocks = np.arange(m + 12) % 3 == 0, 20_000
noise = rng.normal(size=(len(labels), blocks, m)).cumsum(2).reshape(len(labels), -1)
null = wbn.WeightedBlockClassifier(m).fit(noise, labels).scores_
levels, dof = np.array([0.5, 0.05, 0.005]), len(labels) - 2
cuts = stats.chi2.isf(levels, m)
page.check(
    "estimated-scores-are-chi-square",
    r"Useless blocks pass the 50%, 5% and 0.5% points of $\chi^2_m$ as often as they should.",
    predicted=levels,
    measured=(null[:, None] > cuts).mean(0),
    tolerance=SIGMAS * np.sqrt(levels * (1 - levels) / blocks) + (m / dof) ** 2 * levels,
    control=Control(
        "They pass as often as $T^2$ itself would.",
        predicted=stats.f.sf(cuts * (dof - m + 1) / (m * dof), m, dof - m + 1),
    ),
)

# %% [markdown]
# Now the whole classifier, with single features as blocks. It estimates the means, the variances
# and $H$; the limit (3.8) knows all but the means. With classes of $n_1$ and $n_2$ rows, $n$ is
# their harmonic mean. The strengths sit at the quantiles of each prior, and the limit is that of
# those very strengths. The fitted rule is linear, so its error on new Gaussian rows is known
# exactly.

# %%
priors = {
    "sparse": wbn.Prior.discrete([0, 12], [0.99, 0.01]),
    "dense": wbn.Prior.point(0.25),
    "heavy-tailed": wbn.Prior.from_scipy(stats.lognorm(1.5, scale=0.07)),
}
rules = {"learned weight": None, "unweighted": wbn.unit_weight}
edges = np.linspace(0, 1, 11)
settings, limits, errors, tallies = [], [], [], []
for name, prior in priors.items():
    strengths = even_strengths(prior, features)
    known = law_of(strengths)
    known_weight = wbn.optimal_weight(known, 1)
    for sizes in class_sizes:
        y, n, shares = np.repeat([0, 1], sizes), stats.hmean(sizes), np.divide(sizes, sum(sizes))
        delta = np.sqrt(2 * strengths / n)
        settings.append([name, "{} + {}".format(*sizes)])
        limits.append(wbn.limit(known_weight, known, 1, features / n, shares).risk)
        for _ in range(fits):
            X = rng.normal(size=(len(y), features)) + np.outer(y, delta)
            new = rng.choice(2, 5000, p=shares)
            for weight in rules.values():
                model = wbn.WeightedBlockClassifier(weight=weight).fit(X, y)
                centres = model.decision_function([0 * delta, delta])
                spread = np.linalg.norm(model.coef_)
                errors.append(shares @ special.ndtr(centres * [1, -1] / spread))
                p = special.expit(rng.normal(centres[new], spread))
                tallies.append([np.histogram(p, edges, weights=w)[0] for w in (p**0, p, 1.0 * new)])
errors = np.reshape(errors, (len(settings), fits, len(rules)))
error, error_se = errors.mean(1), stats.sem(errors, axis=1)
page.table(
    ["prior", "rows", "limit", *rules],
    [
        [*setting, f"{best:.4f}", *(f"{e:.4f} ± {se:.4f}" for e, se in zip(es, ses, strict=True))]
        for setting, best, es, ses in zip(settings, limits, error, error_se, strict=True)
    ],
)
page.check(
    "learned-classifier-reaches-limit",
    "With everything estimated, the error is within one point of the limit for a known prior.",
    predicted=limits,
    measured=error[:, 0],
    tolerance=0.01 + SIGMAS * error_se[:, 0],
    control=Control(
        "So is the error of the unweighted rule.",
        measured=error[:, 1],
        tolerance=0.01 + SIGMAS * error_se[:, 1],
    ),
)

# %% [markdown]
# ## Can its probabilities be believed?
#
# In the limit $V(w_0) = 2E(w_0)$, which makes the weighted score a log-likelihood ratio. So among
# new rows given a probability of 0.8, about 80% should belong to that class. We pool all the fits
# above. At finite $n$ we allow 0.025, about what a slope wrong by a tenth would cause.

# %%
count, stated, happened = np.reshape(tallies, (-1, len(rules), 3, 10)).transpose(2, 0, 1, 3)
said, seen = stated.sum(0) / count.sum(0), happened.sum(0) / count.sum(0)
# Rows that share a fit are not independent, so the standard error is taken over fits.
seen_se = np.linalg.norm(happened - stated - (seen - said) * count, axis=0) / count.sum(0)
fig, ax = plt.subplots(figsize=(7, 3))
ax.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
for i, (rule, marker) in enumerate(zip(rules, "os", strict=True)):
    ax.errorbar(said[i], seen[i], 2 * seen_se[i], fmt=marker, label=rule)
ax.set(xlabel="stated probability of the second class", ylabel="observed frequency")
ax.legend()
page.figure(
    fig,
    "reliability",
    """Reliability in ten bins, with two standard errors. The unweighted rule is overconfident, and
    with unequal classes it leans towards the larger one.""",
)
page.table(
    ["stated, learned", "observed, learned", "stated, unweighted", "observed, unweighted"],
    [[f"{v:.3f}" for v in row] for row in np.c_[said[0], seen[0], said[1], seen[1]]],
)
page.check(
    "learned-classifier-is-calibrated",
    "With a learned prior, the stated probabilities match the observed frequencies.",
    predicted=0,
    measured=(seen - said)[0],
    tolerance=0.025 + SIGMAS * seen_se[0],
    control=Control(
        "So do those of the unweighted rule.",
        measured=(seen - said)[1],
        tolerance=0.025 + SIGMAS * seen_se[1],
    ),
)

# %% [markdown]
# ## Verdict

# %%
excess = 100 * (error[:, 0] - limits).max()
page.say(
    f"""Learning $H$ costs {100 * cost[0].mean():.2f} points of risk with {block_counts[0]:,} blocks
    and {100 * cost[-1].mean():.3f} with {block_counts[-1]:,}; not weighting costs
    {100 * unweighted:.2f}. With {features:,} features and nothing known, the classifier's error is
    at most {excess:.1f} points above the limit, and its stated probabilities are within
    {abs(seen - said)[0].max():.3f} of the observed frequencies.""",
    learned_excess_points=f"{excess:.1f}",
)

# %% [markdown]
# All of this rests on independent blocks. Correlation between blocks spreads the scores out, the
# estimate of $H$ takes the spread for signal, and the probabilities become far too confident: the
# next notebook measures that on real data. Calibration also holds only on average over training
# sets; one fit can lean either way.
#
# Try a continuous `true_prior`, whose estimate will still be a few atoms, or shrink `class_sizes`
# until the limit stops describing the classifier.
