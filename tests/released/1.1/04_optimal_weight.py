# %% [markdown]
# # Theorem 3.1: the best weight
#
# The classifier picks class 1 when $D_w > \pi_0 = \ln(\pi_2/\pi_1)$. Theorem 3.1 says that, as
# $D_w$ becomes normal with the moments of Lemma 3.1, its two error rates tend to
#
# $$ \mathcal E_1 = \Phi\left(-\frac{E(w)-\pi_0}{\sqrt{V(w)}}\right), $$
#
# $$ \mathcal E_2 = \Phi\left(-\frac{E(w)+\pi_0}{\sqrt{V(w)}}\right), \tag{3.8} $$
#
# and that, for equally likely classes, the risk $\pi_1\mathcal E_1 + \pi_2\mathcal E_2$ is least
# for
#
# $$ w_0(u) = \frac{\int \gamma^2 g(u; m+2, \gamma^2) \ dH}
#    {u \int g(u; m, \gamma^2) \ dH} . \tag{3.9} $$
#
# If so, no rule for selecting or shrinking blocks by their scores can beat $w_0$ in the limit. We
# set it against the usual ones.

# %% tags=["parameters"]
prior = {"kind": "discrete", "atoms": [0, 12], "probs": [0.9, 0.1]}  # H, the law of the strengths
family = None  # such as {"kind": "poisson", "mean": 5}; None means Gaussian means
m = 1  # parameters in a Gaussian block; a given family has its own number
rho = 1  # blocks per sample
class_prior = [0.8, 0.2]  # class probabilities, tried beside equal ones
largest_n = 800  # samples per class in the largest simulation
effort = 1  # multiplies the replicates
seed = 1  # of every simulation
output = None  # a folder for SVG copies of the figures

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, describe, design, literal, say

plt.style.use("weightedbn.bundle.paper")
show = Figures("04_optimal_weight", output)

# %% [markdown]
# ## By hand
#
# For $m=1$ and a single strength, (3.9) is $w_0(u) = \gamma \tanh(\gamma\sqrt u)/\sqrt u$. It
# replaces the size $\sqrt u$ of the observed difference by the known size $\gamma$, and
# discounts that by the doubt about its sign.
#
# ## The prior, the family and the rivals
#
# To use your own, put any `Prior` in `H`, and any `Family` in `block`.

# %%
H = wbn.Prior.from_spec(prior)
block = wbn.GaussianMean(m) if family is None else wbn.Family.from_spec(family)

# %%
w0 = wbn.optimal_weight(H, block.m)
best_threshold = wbn.best_threshold(H, block.m)
say(
    f"""$H$ is {describe(H)}. Each block is {literal(block)}, so
    $m={block.m}${"" if block.m == m else f" and the parameter `m = {m}` does not apply"}. The best
    hard threshold for equal classes keeps scores from {best_threshold.threshold:.1f} up."""
)

# %% [markdown]
# These are the rivals of $w_0$: no weighting, feature selection, and James–Stein shrinkage. Add,
# remove or rename them here, and the cells below will follow.

# %% tags=["weights"]
shrinkage = max(block.m - 2, 1)
weights = {
    "unit": wbn.unit_weight,
    "best threshold": best_threshold,
    "James–Stein": lambda u: 1 - shrinkage / np.maximum(u, shrinkage),
}

# %% [markdown]
# Here they are beside $w_0$, over the scores that the prior makes likely.

# %%
OPTIMAL = "optimal (3.9)"
contenders = {OPTIMAL: w0} | {name: w for name, w in weights.items() if name != OPTIMAL}
styles = {name: ["-", "--", "-.", ":"][place % 4] for place, name in enumerate(contenders)}

lowest = max(0.01, np.sqrt(block.m + H.quantile(0.001)) - 3)
highest = np.sqrt(block.m + max(H.quantile(0.999), H.mean)) + 3
root = np.linspace(lowest, highest, 400)

fig, ax = plt.subplots(figsize=(6, 2.8))
for name, w in contenders.items():
    ax.plot(root, np.broadcast_to(w(root**2), root.shape), styles[name])
ax.set(xlabel=r"root of the score, $\sqrt{u}$", ylabel="weight $w(u)$")
ax.legend(ax.lines, list(contenders), loc="center left", bbox_to_anchor=(1, 0.5))
show(
    fig,
    "weights",
    "The optimal weight and its rivals.",
    alt="Each weight as a function of the square root of the score.",
)

# %% [markdown]
# ## The limiting risks
#
# We put each weight through (3.8), with equal class probabilities and with the given ones. The
# paper proves optimality for the first only. Under the second the scale of a weight matters too,
# and (3.9) has the right one because $V(w_0) = 2E(w_0)$. The training sets stay equal in size.

# %%
EQUAL = "equal classes"
class_priors = {EQUAL: (0.5, 0.5)}
if class_prior[0] != class_prior[1]:
    class_priors[f"{class_prior[0]:g} : {class_prior[1]:g}"] = tuple(class_prior)


def limiting_risks(w):
    return {label: wbn.limit(w, H, block.m, rho, p).risk for label, p in class_priors.items()}


risks = pd.DataFrame({name: limiting_risks(w) for name, w in contenders.items()}).T
risks.round(5)

# %% [markdown]
# Both sides of the next check come from (3.8), so it tests the algebra that leads to (3.9). The
# simulations below test (3.8) itself.

# %%
ACCURACY = 1e-8  # of a limiting risk
TIE = "The risks all but tie. Try a sparser prior, or a `rho` that gives a middling risk."
check(
    "w0-is-optimal",
    "No rival has a lower limiting risk than $w_0$, under either class prior.",
    predicted=risks.loc[OPTIMAL],
    measured=risks,
    relation=">=",
    tolerance=ACCURACY,
    control=Control("None beats the best threshold.", predicted=limiting_risks(best_threshold)),
    remedy=TIE,
    identity=True,
)

# %% [markdown]
# ## Simulation
#
# We fit the classifier many times, at sizes that grow with $\kappa \approx \rho n$. Each time the
# strengths are drawn afresh from $H$, and every weight sees the same data. Under a skewed family,
# half the blocks have their classes' parameters exchanged, to cancel a bias of order $n^{-1/2}$.

# %%
experiments = design.experiments(block, rho, largest_n, 2 * effort)
largest = experiments[-1]
pd.DataFrame([{"n": e.n, "κ": e.kappa, "replicates": e.replicates} for e in experiments])


# %%
def simulate(experiment, label):
    rng = np.random.default_rng([seed, experiment.n, list(class_priors).index(label)])
    return experiment.simulate_errors(contenders, H, rng, class_priors[label])


runs = {label: simulate(largest, label) for label in class_priors}
by_size = {e.n: simulate(e, EQUAL) for e in experiments[:-1]} | {largest.n: runs[EQUAL]}

# %% [markdown]
# As $n$ grows, each simulated risk should settle on its limit.

# %%
sizes = np.array(list(by_size))

fig, ax = plt.subplots(figsize=(6, 2.8))
for place, (name, w) in enumerate(contenders.items()):
    path = pd.DataFrame([run.risk[name] for run in by_size.values()])
    marker = "os^Dv"[place % 5]
    ax.errorbar(sizes * 1.05**place, path["value"], 2 * path["se"], fmt=marker, color=f"C{place}")
    limiting = wbn.limit(w, H, block.m, largest.rho).risk
    ax.axhline(limiting, color=f"C{place}", linestyle=styles[name], linewidth=1)
ax.set(xscale="log", xlabel="samples per class, $n$", ylabel="risk, equal classes")
ax.set_xticks(sizes, sizes)
ax.minorticks_off()
ax.legend(ax.containers, list(contenders), loc="center left", bbox_to_anchor=(1, 0.5))
show(
    fig,
    "rivals",
    "Simulated risks with two standard errors (points), and their limits (lines).",
    alt="For each weight, the simulated risk against n, and a level line at its limit.",
)

# %% [markdown]
# ## Verdict
#
# We compare each class's error with (3.8), at the largest size. A tolerance is five standard
# errors plus an allowance for finite $n$. That comes from the exact errors of Gaussian blocks, and
# is wider for a family that is skewed or coarse.


# %%
def compare_errors(label, name):
    w = contenders[name]
    simulated = pd.DataFrame(runs[label].errors[name], index=["class 1", "class 2"])
    return pd.DataFrame(
        {
            "limit": wbn.limit(w, H, block.m, largest.rho, class_priors[label]).errors,
            "simulated": simulated["value"],
            "se": simulated["se"],
            "allowance": largest.error_allowance(w, H, class_priors[label]),
        }
    )


errors = pd.concat(
    {(label, name): compare_errors(label, name) for label in class_priors for name in contenders}
)
errors.loc[EQUAL].xs("class 1", level=1).round(4)

# %% [markdown]
# The table shows class 1 under equal classes; the check covers every case. Its control is (3.8)
# for a classifier that knows the parameters, and so has $E = \rho\mu$ and $V = 2\rho\mu$, where
# $\mu$ is the mean of $H$.


# %%
def error_if_known(label, true_class):
    first, second = class_priors[label]
    cut = np.log(second / first) if true_class == "class 1" else np.log(first / second)
    signal = largest.rho * H.mean
    return stats.norm.cdf(cut, signal, np.sqrt(2 * signal)) if signal else float(cut >= 0)


check(
    "theorem-3-1-errors",
    "Both class errors follow (3.8), for every weight and class prior.",
    predicted=errors["limit"],
    measured=errors["simulated"],
    tolerance=SIGMAS * errors["se"] + errors["allowance"],
    control=Control(
        "Estimating the parameters costs nothing.",
        predicted=[error_if_known(label, true_class) for label, _, true_class in errors.index],
    ),
    remedy=design.REMEDY,
    doubt=largest.doubt(H),
)

# %% [markdown]
# The gain of $w_0$ over a rival is the difference of their risks. It is measured on the same
# draws, so most of the noise cancels.

# %%
by_weight = errors.loc[EQUAL].groupby(level=0, sort=False).mean()  # over the two classes
paired = pd.DataFrame([runs[EQUAL].gain(OPTIMAL, name) for name in contenders], list(contenders))
gains = pd.DataFrame(
    {
        "limit": by_weight["limit"] - by_weight.loc[OPTIMAL, "limit"],
        "simulated": paired["value"],
        "se": paired["se"],
        "allowance": by_weight["allowance"] + by_weight.loc[OPTIMAL, "allowance"],
    }
)
gains.drop(OPTIMAL).round(4)

# %%
check(
    "theorem-3-1-gains",
    "On the same draws, $w_0$ gains over each rival what (3.8) predicts.",
    predicted=gains["limit"],
    measured=gains["simulated"],
    tolerance=SIGMAS * gains["se"] + gains["allowance"],
    control=Control("Every weight has the same risk.", predicted=0),
    remedy=design.REMEDY,
    doubt=largest.doubt(H),
)

# %% [markdown]
# ## Can a nudge improve on $w_0$?
#
# Beating a few rivals does not make a weight the best. So we raise or lower $w_0$ by 1%, from some
# score up. If its shape were wrong by more than about that much, one of these nudges would lower
# the risk. A nudge from 0 up changes only its scale, which matters only under unequal classes.


# %%
def rise_in_risk(w, label):
    return wbn.limit(w, H, block.m, rho, class_priors[label]).risk - risks.loc[OPTIMAL, label]


def nudged(start, factor):
    return lambda u: w0(u) * np.where(u >= start, factor, 1)


shape_nudges = [(start, EQUAL) for start in np.linspace(lowest, highest, 6)[1:-1] ** 2]
scale_nudge = (0, list(class_priors)[-1])
rises = {
    f"× {factor} from u = {start:.6g}, {label}": rise_in_risk(nudged(start, factor), label)
    for start, label in [*shape_nudges, scale_nudge]
    for factor in (0.99, 1.01)
}
check(
    "w0-survives-nudges",
    "No nudge of $w_0$ lowers its limiting risk.",
    predicted=0,
    measured=rises,
    relation=">=",
    tolerance=ACCURACY,
    control=Control(
        "None beats the weight that is made for blocks of twice the size.",
        predicted=rise_in_risk(wbn.optimal_weight(H, 2 * block.m), EQUAL),
    ),
    remedy=TIE,
    identity=True,
)

# %% [markdown]
# ## Is the threshold a fair rival?
#
# A badly tuned threshold would flatter $w_0$. We try others, near it and far from it.


# %%
def threshold_risk(cut):
    return wbn.limit(lambda u: u >= cut, H, block.m, rho).risk


best_cut = best_threshold.threshold
higher_cut = (max(np.sqrt(best_cut), lowest) + 0.5) ** 2
cuts = [best_cut, 0.95 * best_cut, 1.05 * best_cut, *np.linspace(lowest, highest, 12) ** 2]
check(
    "best-threshold",
    "No other threshold that we try has a lower limiting risk with equal classes.",
    predicted=threshold_risk(best_cut),
    measured={f"u ≥ {cut:.6g}": threshold_risk(cut) for cut in cuts},
    relation=">=",
    tolerance=1e-6,  # the best cut is itself found by a numerical search
    control=Control("None beats a slightly higher one.", predicted=threshold_risk(higher_cut)),
    remedy=TIE,
    identity=True,
)

# %% [markdown]
# ## What this leaves open
#
# - The theorem takes $H$ as known, and the blocks as independent.
# - It is about the limit. At finite $n$ another weight can do slightly better.
# - Under a family other than Gaussian means, errors are counted and the tolerances are wider.
#
# ## Try it
#
# - Add a rival: `weights["soft"] = lambda u: u / (u + 10)`.
# - Use waiting times for blocks: `family = {"kind": "exponential"}`.
# - See what a wrong prior costs: `weights["wrong H"] = wbn.optimal_weight(wbn.Prior.point(4), 1)`.
