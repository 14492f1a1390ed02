# %% [markdown]
# # On awkward data
#
# Ordinary tables have columns that are mostly zero, missing values, and several rows for one
# subject. We show that `WeightedBlockClassifierCV`, our extension of the rule (3.1), copes with
# each. The data are simulated, so that the right answer is known.

# %% tags=["parameters"]
shift = 1.2  # of each useful feature, in standard deviations of its own noise
fits = 8  # training sets in each experiment
seed = 1  # of every random draw
output = None  # a folder for SVG copies of the figures

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check

plt.style.use("weightedbn.bundle.paper")
show = Figures("32_awkward_data", output)

# %% [markdown]
# Each class is shifted in five features of its own, out of 200, and three common factors move them
# all. We train on 100 rows and test on 1,000.

# %%
loadings = np.random.default_rng([seed, 2]).normal(size=(3, 200))


def simulate(class_sizes, rng):
    y = np.repeat(np.arange(len(class_sizes)), class_sizes)
    signal = shift * (np.arange(200) // 5 == y[:, None])
    common = rng.normal(size=(len(y), len(loadings))) @ loadings
    return signal + common + rng.normal(size=signal.shape), y


def repeat(experiment, number):
    """The mean and the standard error of each result, over `fits` runs."""
    rng = np.random.default_rng([seed, number])
    return pd.DataFrame([experiment(rng) for _ in range(fits)]).agg(["mean", "sem"]).T


# %% [markdown]
# ## 1. Mostly-zero columns
#
# We add 600 useless counts that are 0 in 97% of the rows. If the factors were removed and the ten
# useful features known, the error would be $\Phi(-d\sqrt{10}/2)$ for the shift $d$, or 2.9% at
# $d = 1.2$. The classifier must find those features, and we allow it three more points of error.


# %%
def with_rare_counts(rng):
    X, y = simulate([50, 50], rng)
    new, truth = simulate([500, 500], rng)
    rows = np.c_[np.r_[X, new], rng.poisson(0.03, size=(1100, 600))]
    models = {
        "weighted": wbn.WeightedBlockClassifierCV(),
        "unweighted": wbn.WeightedBlockClassifierCV(weighted=False),
    }
    return {k: 1 - model.fit(rows[:100], y).score(rows[100:], truth) for k, model in models.items()}


rare = repeat(with_rare_counts, 3)
check(
    "weights-find-a-sparse-signal",
    "Among common factors and mostly-zero columns, the error is within three points of the least.",
    predicted=stats.norm.cdf(-shift * np.sqrt(10) / 2),
    measured=rare.loc["weighted", "mean"],
    tolerance=0.03 + SIGMAS * rare.loc["weighted", "sem"],
    control=Control("So it is without the weights.", measured=rare.loc["unweighted", "mean"]),
    doubt="A smaller shift is harder to find." if shift < 1.2 else "",
)

# %% [markdown]
# ## 2. Missing values
#
# Half of the values in the new rows are missing. The rule should then err more often, and its
# probabilities should say so, to within two points. Filling the gaps with means is not enough. The
# rule cancels the factors by setting features against each other, and a mean cancels nothing.


# %%
def surprise(model, X, y):
    """The real error less the stated one."""
    p = model.predict_proba(X)
    return np.mean(p.argmax(axis=1) != y) - np.mean(1 - p.max(axis=1))


def with_gaps(rng):
    model = wbn.WeightedBlockClassifierCV().fit(*simulate([70, 30], rng))
    new, truth = simulate([700, 300], rng)
    gaps = rng.random(new.shape) < 0.5
    fills = {"left missing": np.nan, "means": model.mean_}
    return {k: surprise(model, np.where(gaps, fill, new), truth) for k, fill in fills.items()}


gappy = repeat(with_gaps, 5)
check(
    "missing-values-add-no-evidence",
    "With half of the values missing, the rule is wrong as often as its probabilities say.",
    predicted=0,
    measured=gappy.loc["left missing", "mean"],
    tolerance=0.02 + SIGMAS * gappy.loc["left missing", "sem"],
    control=Control("So it is with the means filled in.", measured=gappy.loc["means", "mean"]),
)

# %% [markdown]
# ## 3. Repeated subjects
#
# Thirty subjects are measured three times each, and their labels mean nothing, so the rule should
# state an error of one half. But if a subject's rows fall into different inner folds, one of them
# gives away the label of another. The argument `groups` keeps them together.


# %%
def with_replicates(rng):
    subject = np.repeat(np.arange(30), 3)
    X = rng.normal(size=(30, 200))[subject] + 0.3 * rng.normal(size=(90, 200))
    new = rng.normal(size=(1000, 200))
    model = wbn.WeightedBlockClassifierCV(weighted=False)
    told = {"groups": subject, "no groups": None}
    return {
        k: 0.5 - model.fit(X, subject % 2, groups).predict_proba(new).min(axis=1).mean()
        for k, groups in told.items()
    }


replicated = repeat(with_replicates, 6)
check(
    "groups-hold-subjects-out",
    "Given `groups`, replicates with meaningless labels leave the stated error within 0.03 of ½.",
    predicted=0,
    measured=replicated.loc["groups", "mean"],
    tolerance=0.03 + SIGMAS * replicated.loc["groups", "sem"],
    control=Control("So they do without `groups`.", measured=replicated.loc["no groups", "mean"]),
)

# %%
overconfidence = {
    "gaps, left missing": gappy.loc["left missing"],
    "gaps, filled with means": gappy.loc["means"],
    "replicates, with groups": replicated.loc["groups"],
    "replicates, without": replicated.loc["no groups"],
}
fig, ax = plt.subplots(figsize=(7, 2))
for case, result in overconfidence.items():
    ax.errorbar(100 * result["mean"], case, xerr=200 * result["sem"], fmt="oC0")
ax.axvline(0, color="C6", linewidth=0.8)
ax.invert_yaxis()
ax.set(xlabel="real error less stated error (points)")
show(
    fig,
    "overconfidence",
    f"How much more often the rule errs than it says, with two standard errors over {fits} fits.",
    alt="With gaps left missing, and with groups, the rule is not overconfident. Otherwise it is.",
)

# %% [markdown]
# ## What this leaves open
#
# - The values here are missing at random. If the gaps themselves differ between the classes, the
#   rule makes no use of that.
# - The factors are few and strong. With weaker correlation, gaps may leave the rule overconfident.
#
# ## Try it
#
# - Set `shift = 0.8`. The useful features no longer stand out, and the weights gain less.
