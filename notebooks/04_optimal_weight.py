# %% [markdown]
# # Theorem 3.1: the best weight
#
# The classifier picks class 1 when $D_w > \pi_0 = \ln(\pi_2/\pi_1)$. Theorem 3.1 says that its two
# error rates tend to
#
# $$ \mathcal E_{1,2} = \Phi\left(-\frac{E(w) \mp \pi_0}{\sqrt{V(w)}}\right), \tag{3.8} $$
#
# and that, for equally likely classes, the risk $\pi_1\mathcal E_1 + \pi_2\mathcal E_2$ is least
# for
#
# $$ w_0(u) = \frac{\int \gamma^2 g(u; m+2, \gamma^2) \ dH}
#    {u \int g(u; m, \gamma^2) \ dH} . \tag{3.9} $$
#
# So in the limit, no rule that selects or shrinks blocks by their scores can beat $w_0$. What is
# special about this ratio?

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
import sympy
from scipy import integrate, stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, describe, design, literal, say, table

plt.style.use("weightedbn.bundle.paper")
show = Figures("04_optimal_weight", output)

# %% [markdown]
# ## Why it is true
#
# Step 1 and the use of Cauchy–Schwarz are the authors' proof; the rest is our reading of it. As in
# Lemma 3.1, a block's observed difference is $z \sim N(\gamma, I_m)$, and its score is $u = |z|^2$.
#
# **1. Only a ratio matters.** $D_w$ is a sum of many small independent terms, so it becomes normal;
# the paper appeals to Lyapunov's condition, and we take that as given. Its mean is $E(w)$ in class
# 1 and $-E(w)$ in class 2, which gives (3.8). For equally likely classes the risk is
# $\Phi(-E/\sqrt V)$, so the best weight makes $E^2/V$ as large as possible. Up to a constant, that
# ratio is the paper's (3.10).
#
# **2. The weight $w_0$ is a block's signal over its noise.** Up to constants, a block adds
# $w\ z \cdot \gamma$ to the mean and $w^2 u$ to the variance. So its signal is $z \cdot \gamma$,
# and its noise is $u$. By Lemma 3.1, the numerator of (3.9) is the expected signal at a given score
# times the density of the scores. The denominator is $u$ times that density. So
# $w_0(u) = \mathrm E[z \cdot \gamma \mid u]/u$, which is also the factor by which to multiply $z$
# to best predict the true $\gamma$. The two moments become
#
# $$ E(w) = \rho\ \mathrm E[u\ w w_0], \qquad V(w) = 2\rho\ \mathrm E[u\ w^2] . $$
#
# **3. Cauchy–Schwarz.** Since $\mathrm E[u w w_0]^2 \le \mathrm E[u w^2]\ \mathrm E[u w_0^2]$, the
# ratio $E^2/V$ is largest when $w$ is a multiple of $w_0$. Completing the square also says what any
# other shape costs. With $t = 2E(w)/V(w)$, which is the best scale for $w$,
#
# $$ \frac{2E(w)^2}{V(w)} = E(w_0) - \rho\ \mathrm E[u\ (t w - w_0)^2] . $$
#
# SymPy checks this from (3.5), (3.6) and (3.9). It treats the two integrals over $H$ as unknown
# functions, so the check covers every $m$ and $H$. The factor $\rho$ is common to all terms.

# %% tags=["show"]
u, w, t, top, density = sympy.symbols("u w t top density")  # w0 = top / (u density)
best = top / (u * density)
dE, dV, dE0 = w * top, 2 * u * w**2 * density, best * top  # under the integral in u
dcost = u * (t * w - best) ** 2 * density
assert sympy.expand(dE0 - dcost) == 2 * t * dE - t**2 * dV / 2

E, V = sympy.symbols("E V")  # the integrals of dE and dV
assert (2 * t * E - t**2 * V / 2).subs(t, 2 * E / V) == 2 * E**2 / V

# %% [markdown]
# Step 2 also gives $V(w_0) = 2E(w_0)$. That makes $D_{w_0}$ a log-likelihood ratio in the limit, so
# $w_0$, at exactly this scale, is best for any class probabilities. The paper does not claim this.
#
# ## See it happen
#
# Let one block in ten have strength 12 and the rest be useless, with $m = 1$ and $\rho = 1$.


# %% tags=["show"]
def g(u, dof, strength):
    return stats.ncx2.pdf(u, dof, strength)


def plain_w0(u):  # (3.9)
    return 0.1 * 12 * g(u, 3, 12) / (u * (0.9 * g(u, 1, 0) + 0.1 * g(u, 1, 12)))


mean, _ = integrate.quad(lambda u: plain_w0(u) * 0.1 * 12 * g(u, 3, 12), 0, 200)
plain_risk = stats.norm.cdf(-mean / np.sqrt(2 * mean))  # (3.8), with V = 2E

# %%
sparse = wbn.Prior.discrete([0, 12], [0.9, 0.1])
library_w0 = wbn.optimal_weight(sparse, m=1)
library_risk = wbn.limit(library_w0, sparse, m=1, rho=1).risk
say(
    f"""A score of 1 is probably noise, and gets the weight {plain_w0(1):.4f}. A score of 12 is
    probably signal, and gets {plain_w0(12):.4f}. A score of 40 must owe much to luck, and gets
    {plain_w0(40):.4f}. The risk is {plain_risk:.3%}. The library gives {library_w0(1):.4f},
    {library_w0(12):.4f}, {library_w0(40):.4f} and {library_risk:.3%}."""
)

# %% [markdown]
# ## For a prior and rivals of your choice

# %%
H = wbn.Prior.from_spec(prior)  # or any Prior
block = wbn.GaussianMean(m) if family is None else wbn.Family.from_spec(family)  # or any Family

# %%
if np.isinf(H.mean):
    raise ValueError("This prior has an infinite mean, so the limit (3.5) does not exist.")

w0 = wbn.optimal_weight(H, block.m)
best_threshold = wbn.best_threshold(H, block.m)
say(
    f"""Now $H$ is {describe(H)}, and each block is {literal(block)}, so
    $m={block.m}${"" if block.m == m else f" and the parameter `m = {m}` does not apply"}. We set
    $w_0$ against its rivals. One is feature selection at the best threshold, which keeps the scores
    from {best_threshold.threshold:.1f} up. Another is a James–Stein factor, $1 - c/u$ cut off at 0,
    where $c$ is $m - 2$ but at least 1."""
)

# %% tags=["weights"]
shrinkage = max(block.m - 2, 1)
weights = {
    "unit": wbn.unit_weight,
    "best threshold": best_threshold,
    "James–Stein": lambda u: 1 - shrinkage / np.maximum(u, shrinkage),
}

# %% [markdown]
# Beating a few rivals does not make a weight the best. So we also search among all weights that are
# broken lines in $\sqrt u$ with 40 knots. The search sees only (3.5) and (3.6), and knows nothing
# of (3.9). A wrong formula for $w_0$ would lose to it.

# %%
lowest = max(0.01, np.sqrt(block.m + H.quantile(0.001)) - 3)
highest = np.sqrt(block.m + max(H.quantile(0.999), H.bulk, H.mean)) + 3
knots = np.linspace(lowest, highest, 40)


def broken_line(heights):
    return lambda u: np.interp(np.sqrt(u), knots, heights)


def moments(heights):
    return wbn.limit(broken_line(heights), H, block.m, rho)


# E is linear in the heights and V is quadratic, so the best heights solve a linear system.
peaks = np.eye(knots.size) + 1e-12  # Where no score falls, a bare peak would integrate to noise.
alone = pd.DataFrame([moments(peak) for peak in peaks])
in_pairs = pd.DataFrame([moments(pair) for pair in peaks[:-1] + peaks[1:]])
variances = alone["variance"].to_numpy()
overlaps = (in_pairs["variance"] - variances[:-1] - variances[1:]) / 2  # Only neighbours overlap.
quadratic = np.diag(variances) + np.diag(overlaps, 1) + np.diag(overlaps, -1)
found = np.linalg.lstsq(quadratic, 2 * alone["mean"], rcond=1e-10)[0]

# %%
OPTIMAL, EQUAL = "optimal (3.9)", "equal classes"
contenders = {OPTIMAL: w0} | {name: w for name, w in weights.items() if name != OPTIMAL}
class_priors = {EQUAL: (0.5, 0.5)}
if class_prior[0] != class_prior[1]:
    class_priors[f"classes {class_prior[0]:g} : {class_prior[1]:g}"] = tuple(class_prior)


def limiting_risks(w):
    return {label: wbn.limit(w, H, block.m, rho, p).risk for label, p in class_priors.items()}


challengers = {"the search's weight": broken_line(found)} | weights
say(
    f"""For equal classes, the search reaches a risk of {moments(found).risk:.6%}, and $w_0$ has
    {limiting_risks(w0)[EQUAL]:.6%}."""
)
check(
    "theorem-3-1-optimum",
    "Neither the search nor any rival finds a lower limiting risk than that of $w_0$.",
    predicted=limiting_risks(w0),
    measured={name: limiting_risks(w) for name, w in challengers.items()},
    relation=">=",
    tolerance=1e-8,  # the accuracy of a limiting risk
    control=Control(
        "The best weight is (3.9) with $m$ raised by 2 throughout.",
        predicted=limiting_risks(wbn.optimal_weight(H, block.m + 2)),
    ),
    remedy="The risks all but tie. Try a sparser prior, or a `rho` that gives a middling risk.",
)

# %% [markdown]
# That tests (3.9), given (3.8). To test (3.8) itself we fit the classifier many times, at sizes
# that grow with $\kappa \approx \rho n$. Each time the strengths are drawn afresh from $H$, and
# every weight sees the same data.

# %%
experiments = design.experiments(block, rho, largest_n, 2 * effort)
largest = experiments[-1]


def simulate(experiment, label):
    rng = np.random.default_rng([seed, experiment.n, list(class_priors).index(label)])
    return experiment.simulate_errors(contenders, H, rng, class_priors[label])


runs = {label: simulate(largest, label) for label in class_priors}
by_size = {e.n: simulate(e, EQUAL) for e in experiments[:-1]} | {largest.n: runs[EQUAL]}
limits = {name: wbn.limit(w, H, block.m, largest.rho).risk for name, w in contenders.items()}

# %%
root = np.linspace(lowest, highest, 400)
sizes = np.array(list(by_size))

fig, (left, right) = plt.subplots(1, 2, figsize=(7, 2.8))
for place, (name, weight) in enumerate(contenders.items()):
    style = {"color": f"C{place}", "linestyle": ["-", "--", "-.", ":"][place % 4]}
    left.plot(root, np.broadcast_to(weight(root**2), root.shape), **style)
    path = pd.DataFrame([run.risk[name] for run in by_size.values()])
    right.errorbar(sizes * 1.05**place, path["value"], 2 * path["se"], fmt=f"oC{place}")
    right.axhline(limits[name], linewidth=1, **style)
left.plot(knots, found, "k.", markersize=3)
left.set(xlabel=r"root of the score, $\sqrt{u}$", ylabel="weight $w(u)$")
right.set(xscale="log", xlabel="samples per class, $n$", ylabel="risk, equal classes")
right.set_xticks(sizes, sizes)
right.minorticks_off()
fig.legend(left.lines, [*contenders, "the search"], loc="outside upper center", ncols=5)
show(
    fig,
    "rivals",
    """Left: $w_0$, its rivals, and the knots that the search found. Right: simulated risks with two
    standard errors (points), and their limits (lines).""",
    alt="The search's points lie on the optimal weight. Each simulated risk falls to its limit.",
)

# %%
gains = pd.DataFrame([runs[EQUAL].gain(OPTIMAL, name) for name in contenders], list(contenders))
summary = {
    "limit": limits,
    "simulated": {name: risk.value for name, risk in runs[EQUAL].risk.items()},
    "limiting excess": {name: risk - limits[OPTIMAL] for name, risk in limits.items()},
    "simulated excess": gains["value"],
}
table(
    (100 * pd.DataFrame(summary)).round(2),
    f"""Each weight's risk, and its excess over that of $w_0$, in per cent, for equal classes. The
    simulation has $n={largest.n}$ and $\\kappa={largest.kappa}$, and no excess has a standard error
    above {100 * gains["se"].max():.2g}.""",
)

# %% [markdown]
# We compare each class's error with (3.8) at that size. The allowance for finite $n$ comes from the
# exact errors of Gaussian blocks, and is wider for a family that is skewed or made of counts.


# %%
def compare_errors(label, name):
    w, probabilities = contenders[name], class_priors[label]
    errors = pd.DataFrame(runs[label].errors[name], index=["class 1", "class 2"])
    errors["limit"] = wbn.limit(w, H, block.m, largest.rho, probabilities).errors
    errors["allowance"] = largest.error_allowance(w, H, probabilities)
    return errors


def error_if_known(label, true_class):
    """(3.8) for a classifier that knows the parameters: E = ρ × the mean of H, and V = 2E."""
    first, second = class_priors[label]
    cut = np.log(second / first) if true_class == "class 1" else np.log(first / second)
    signal = largest.rho * H.mean
    return stats.norm.cdf(cut, signal, np.sqrt(2 * signal)) if signal else float(cut >= 0)


errors = pd.concat(
    {(label, name): compare_errors(label, name) for label in class_priors for name in contenders}
)
check(
    "theorem-3-1-errors",
    "Both class errors follow (3.8), for each weight and each pair of class probabilities.",
    predicted=errors["limit"],
    measured=errors["value"],
    tolerance=SIGMAS * errors["se"] + errors["allowance"],
    control=Control(
        "Estimating the parameters costs nothing.",
        predicted=[error_if_known(label, true_class) for label, _, true_class in errors.index],
    ),
    remedy=design.REMEDY,
    doubt=largest.doubt(H),
)

# %% [markdown]
# The theorem takes $H$ as known and the blocks as independent. It is also about the limit: at
# finite $n$ another weight can do slightly better.
#
# ## Try it
#
# - Add a rival, which is any function of the scores: `weights["soft"] = lambda u: u / (u + 10)`.
# - Use waiting times for blocks: `family = {"kind": "exponential"}`.
# - See what a wrong prior costs: `weights["wrong H"] = wbn.optimal_weight(wbn.Prior.point(4), 1)`.
