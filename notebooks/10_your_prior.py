# %% [markdown]
# # What does your prior imply?
#
# The prior $H$ says how the blocks' strengths $\gamma^2 = nJ_i/2$ are spread, where $J_i$ is a
# block's share of the distance between the classes. This notebook turns one $H$ into four
# answers: the weight to use, what it gains, how many samples a target error needs, and what it
# costs if $H$ is wrong.
#
# The risks are exact for Gaussian blocks of known covariance, with strengths drawn independently
# from $H$. To use a prior of your own, run `make run PARAMS=my_prior.yml`.

# %% tags=["parameters"]
prior = {
    "kind": "mixture",
    "probs": [0.9, 0.1],
    "parts": [{"kind": "point", "gamma2": 0}, {"kind": "gamma", "a": 2, "scale": 4}],
}
m = 3
rho = 2
n = 100
class_prior = [0.5, 0.5]
target_error = 0.2
effort = 1
seed = 1
output = "../figures"

# %%
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import design
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.markup import describe_prior
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREEN, GREY, RED

page = Page("10_your_prior", output)
rng = np.random.default_rng(seed)
H = wbn.Prior.from_spec(prior)
kappa = design.blocks_for(rho, n)
weights = {
    "no weighting": wbn.unit_weight,
    "best hard threshold": wbn.best_threshold(H, m),
    "optimal weight": wbn.optimal_weight(H, m),
}

# %% [markdown]
# ## The prior and its weight

# %%
page.say(
    f"""The prior is {describe_prior(H.to_spec())}. With $n={n}$ samples per class there are
    $\\kappa={kappa}$ blocks of size $m={m}$. By hand: the mean strength is {H.mean:.4g}, so the
    distance between the classes is $J = 2\\kappa\\,\\mathrm E\\gamma^2/n$ =
    {2 * kappa * H.mean / n:.4g}, and estimation adds $2m\\kappa/n$ = {2 * m * kappa / n:.4g} to
    the variance of the unweighted discriminant."""
)
top = 1.1 * max(H.quantile(0.995), min(H.quantile(0.9999), 100 * H.mean)) or 1
lowest = max(0, np.sqrt(H.quantile(0.001) + m) - 4)
strengths, u = np.linspace(0, top, 500), np.linspace(lowest, np.sqrt(top + m) + 2, 500) ** 2
fig, (left, right) = plt.subplots(1, 2)
left.semilogy(strengths, np.maximum(1 - H.cdf(strengths), 1e-6), color=GREY)
left.set(
    xlabel=r"strength $\gamma^2$", ylabel="share of blocks that are stronger", ylim=(5e-5, 1.5)
)
for (name, w), colour, style in zip(
    weights.items(), [RED, GREEN, BLUE], ["--", ":", "-"], strict=True
):
    right.plot(u, w(u), style, color=colour, label=name)
right.set(xlabel="estimated score $u$", ylabel="weight")
fig.legend(loc="outside upper center", ncols=3)
w0 = weights["optimal weight"]
page.figure(
    fig,
    "weight",
    f"""The prior (left) and its weights (right). The optimal weight is {w0(m):.3g} at $u={m}$,
    the mean score of a useless block, and {w0(u[-1]):.3g} at $u={u[-1]:.0f}$. The best hard
    threshold is at $u={weights["best hard threshold"].threshold:.1f}$.""",
)

# %% [markdown]
# ## What it gains

# %%
limits = [wbn.limit(w, H, m, kappa / n, class_prior).risk for w in weights.values()]
exact = np.array([wbn.exact_risk(w, H, m, n, kappa, class_prior) for w in weights.values()])
run, resolution = design.simulate_from_prior(weights, H, m, n, kappa, rng, effort, class_prior)
simulated, se = np.transpose(list(run.risk.values()))
page.table(
    ["Weight", "The paper's limit", f"Exact at $n={n}$", "Simulated"],
    [
        [name, f"{a:.4f}", f"{b:.4f}", f"{c:.4f} ± {d:.4f}"]
        for name, a, b, c, d in zip(weights, limits, exact, simulated, se, strict=True)
    ],
)
gains = [f"{round(100 * (risk - exact[2]), 2) + 0:.2f}" for risk in exact[:2]]
page.say(
    f"""With class probabilities {class_prior[0]:g} and {class_prior[1]:g}, the optimal weight gains
    {gains[0]} percentage points over no weighting, and {gains[1]} over the hard threshold that is
    best for equal classes.""",
    your_prior=describe_prior(H.to_spec()),
    your_risk=f"{exact[2]:.2%}",
    your_risk_unweighted=f"{exact[0]:.2%}",
    your_design=f"$n={n}$ samples per class and $\\kappa={kappa}$ blocks of size $m={m}$",
)
page.check(
    "your-risks",
    "Simulation confirms the exact risks of the three weights.",
    predicted=exact,
    measured=simulated,
    tolerance=SIGMAS * se + resolution,
    control=Control("Every weight has the unweighted risk.", exact[0]),
    remedy=design.REMEDY,
)

# %% [markdown]
# ## How many samples?
#
# Keep the blocks and their true distances $J_i$, and change the sample size. Every strength then
# grows in proportion to it, and the optimal weight is recomputed for the stronger prior. The risk
# falls to a floor, that of a classifier which knows the parameters: (3.8) with $E = J/2$ and
# $V = J$, averaged over draws of the blocks. Without a `target_error`, we aim halfway to it,
# but not below 0.1%.

# %%
J = np.array([2 * H.sample(kappa, rng).sum() / n for _ in range(min(2000, 1 + 10**7 // kappa))])
cut, spread = np.log(class_prior[1] / class_prior[0]), np.sqrt(J + 1e-300)
floor = np.mean(class_prior @ stats.norm.sf((J / 2 + [[-cut], [cut]]) / spread))
target = target_error or max((floor + exact[2]) / 2, 0.001)
most = design.largest_size(H, n)


@cache
def risk_with(name, size):
    law = H.scaled(size / n)
    weight = wbn.optimal_weight(law, m) if name == "optimal weight" else wbn.unit_weight
    return wbn.exact_risk(weight, law, m, size, kappa, class_prior)


def samples_needed(name):
    """A sample size that meets the target, within 1% of the least; None if `most` does not."""
    low, high = 1, n
    while risk_with(name, high) > target:
        if high == most:
            return None
        low, high = high, min(most, 4 * high)
    while high > max(low + 1, 1.01 * low):
        middle = max(low + 1, int(np.sqrt(low * high)))
        low, high = (middle, high) if risk_with(name, middle) > target else (low, middle)
    return high


needed = {name: samples_needed(name) for name in ("no weighting", "optimal weight")}
ends = [n, *(size or most for size in needed.values())]
sizes = np.geomspace(max(2, min(ends) / 3), min(most, 3 * max(ends)), 9).round().astype(int)
size = needed["optimal weight"] or most
tuned = {"optimal weight": wbn.optimal_weight(H.scaled(size / n), m)}
run, resolution = design.simulate_from_prior(
    tuned, H, m, size, kappa, rng, effort, class_prior, times=size / n
)
value, error = run.risk["optimal weight"]

fig, ax = plt.subplots(figsize=(6, 2.7))
for name, colour, style in [("no weighting", RED, "--"), ("optimal weight", BLUE, "-")]:
    ax.semilogx(sizes, [risk_with(name, int(s)) for s in sizes], style, color=colour, label=name)
ax.axhline(target, color=GREY, linewidth=0.7, label="target")
ax.axhline(floor, color=GREY, linestyle=":", label="floor")
ax.errorbar(size, value, 2 * error, fmt="o", color=BLUE, label="simulated")
ax.set(xlabel="samples per class", ylabel="exact risk")
ax.xaxis.set_minor_formatter("")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
page.figure(
    fig,
    "samples",
    f"""Risk against sample size for the same {kappa:,} blocks; the point is a simulation with two
    standard errors.""",
)
plain, weighted = (f"{s:,}" if s else f"over {most:,}" for s in needed.values())
sentence = f"An error rate of {100 * target:.4g}% " + (
    f"needs {weighted} samples per class with the optimal weight, and {plain} without weighting."
    if any(needed.values())
    else f"is not reached with {most:,} samples per class."
)
sentence += f" No sample size takes these blocks below about {floor:.1%}."
page.say(sentence, your_samples=sentence)
page.check(
    "your-sample-size",
    f"With {size:,} samples per class, simulation confirms the risk of the optimal weight.",
    predicted=risk_with("optimal weight", size),
    measured=value,
    tolerance=SIGMAS * error + resolution,
    control=Control(
        "A quarter as many give the same risk.", risk_with("optimal weight", max(1, size // 4))
    ),
    remedy=design.REMEDY,
)

# %% [markdown]
# ## If the prior is wrong
#
# Keep your weight, and let the strengths come from another law. The cost is the risk above that
# of the weight made for the true law. These are the paper's limits.

# %%
truths = {
    "your prior": H,
    "4 times weaker": H.scaled(1 / 4),
    "4 times stronger": H.scaled(4),
    "equal blocks, same mean": wbn.Prior.point(min(H.mean, 1e7)),
    "10 times sparser, same mean": wbn.Prior.mixture(
        [wbn.Prior.point(0), H.scaled(10)], [0.9, 0.1]
    ),
}
rows = []
for name, truth in truths.items():
    candidates = [w0, wbn.optimal_weight(truth, m), wbn.unit_weight]
    yours, best, unit = (wbn.limit(w, truth, m, kappa / n, class_prior).risk for w in candidates)
    rows.append([name, *(f"{round(r, 4) + 0:.4f}" for r in (yours, best, yours - best, unit))])
page.table(["The truth", "Your weight", "Its own weight", "Cost", "No weighting"], rows)
worse = [row[0] for row in rows if float(row[1]) > float(row[4])]
page.say(
    f"Your weight does worse than no weighting if the truth is: {'; '.join(worse)}."
    if worse
    else "In none of these cases does your weight do worse than no weighting."
)

# %% [markdown]
# All of this assumes independent blocks. Correlated features make real error rates higher,
# often by far, so treat these figures as a best case. If you have data, `estimate_prior` can
# learn $H$ from their scores.
