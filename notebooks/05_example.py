# %% [markdown]
# # How much does weighting gain? (The Example and Figure 1)
#
# The paper's Example gives every block the same strength $\gamma^2$. One might expect equal
# blocks to deserve equal weights, yet it finds $R(w_0) < R(1)$. Here $R(1)$ is the risk of the
# unweighted classifier; in terms of the total distance $J = 2\rho\gamma^2$,
#
# $$ R(1) = \Phi\left(-\frac{\sqrt J}{2}\,\frac{1}{\sqrt{1 + 2m\rho/J}}\right). \tag{2.6} $$
#
# We redraw its Figure 1, ask whether the gain exists at the figure's $n=36$, and then turn to a
# prior for which it is large.

# %% tags=["parameters"]
gamma2 = 1.8
n = 36
settings = [[3, 8], [6, 4]]
replicates = 200_000
sparse = {"kind": "discrete", "atoms": [0, 12], "probs": [0.99, 0.01]}
sparse_n = 100
sparse_rhos = [5, 20, 50, 100]
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import design
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREEN, RED

page = Page("05_example", output)
rng = np.random.default_rng(seed)
H = wbn.Prior.point(gamma2)


def both_weights(law, m):
    return {"unit": wbn.unit_weight, "optimal": wbn.optimal_weight(law, m)}


def fit_many(strength, m, kappa, size=n, count=replicates, **options):
    options = {"family": wbn.GaussianMean(m), "n": size, "replicates": count, **options}
    weights = both_weights(wbn.Prior.point(strength), m)
    return wbn.simulate(weights, np.full(kappa, strength), seed=rng, **options)


def equation_2_6(m, rho):
    J = 2 * rho * gamma2
    return stats.norm.cdf(-np.sqrt(J) / 2 / np.sqrt(1 + 2 * m * rho / J))


# %% [markdown]
# ## By hand
#
# With $\gamma^2 = 1.8$, $m=3$ and $\rho = 8/36$, we have $J = 0.8$ and $2m\rho/J = 5/3$. So
# $R(1) = \Phi(-\sqrt{0.075}) = 0.392$.
#
# ## Figure 1
#
# Our copy of the paper has the caption but not the figure. The caption fixes every parameter, so
# the right panel's horizontal axis is unknown. We vary $\gamma^2$ along it.

# %%
fig, (left, right) = plt.subplots(1, 2)
u, strengths = np.linspace(0, 30, 200), np.linspace(0, 8, 33)
for (m, kappa), style, colour in zip(settings, ["-", "--"], [BLUE, RED], strict=True):
    label = rf"$m={m}$, $\kappa={kappa}$"
    left.plot(u, wbn.optimal_weight(H, m)(u), style, color=colour, label=label)
    laws = [wbn.Prior.point(strength) for strength in strengths]
    curve = [wbn.limit(wbn.optimal_weight(law, m), law, m, kappa / n).risk for law in laws]
    right.plot(strengths, curve, style, color=colour)
    for strength in (gamma2, 4, 7):
        value, se = fit_many(strength, m, kappa, count=2000).risk["optimal"]
        right.errorbar(strength, value, 2 * se, fmt="o", color=colour)
left.set(xlabel="score $u$", ylabel="optimal weight $w_0(u)$", ylim=0)
right.set(xlabel=r"strength $\gamma^2$", ylabel="risk $R(w_0)$")
left.legend()
page.figure(
    fig,
    "figure1",
    f"""The paper's Figure 1, redrawn. Left: $w_0$ at $\\gamma^2={gamma2:g}$. Right: its limiting
    risk (lines), and the risk simulated at $n={n}$ (points; two standard errors are smaller than
    the markers).""",
)

# %% [markdown]
# ## The gain at the figure's sample size
#
# The gain is far too small to find by counting test errors. So we compute each fitted
# classifier's error rate exactly, and compare the two weights on the same training sets. The
# prediction comes from the exact finite-$n$ risk, which uses no sampling.

# %%
runs = [fit_many(gamma2, m, kappa) for m, kappa in settings]
gain, gain_se = np.transpose([run.gain("optimal", "unit") for run in runs])
limits = np.array(
    [[wbn.limit(w, H, m, k / n).risk for w in both_weights(H, m).values()] for m, k in settings]
)
exact = np.array(
    [[wbn.exact_risk(w, H, m, n, k) for w in both_weights(H, m).values()] for m, k in settings]
)
page.table(
    ["$m$, $\\kappa$", "$R(1)$", "$R(w_0)$", "Limiting gain", f"Gain at $n={n}$", "Simulated"],
    [
        [f"{m}, {k}", f"{a:.4f}", f"{b:.4f}", f"{a - b:.5f}", f"{c - d:.5f}", f"{g:.5f} ± {se:.6f}"]
        for (m, k), (a, b), (c, d), g, se in zip(
            settings, limits, exact, gain, gain_se, strict=True
        )
    ],
)
page.say(
    f"""In the first setting, weighting saves one error in about {round(1 / gain[0], -1):,.0f}
    classifications.""",
    example_gain=f"{100 * (exact[0, 0] - exact[0, 1]):.2f}",
)
risk, risk_se = np.moveaxis([list(run.risk.values()) for run in runs], 2, 0)
page.check(
    "figure-1-risks",
    f"At $n={n}$ the risks themselves, with and without weights, are the exact ones.",
    predicted=exact,
    measured=risk,
    tolerance=SIGMAS * risk_se,
    control=Control("They have already reached their limits.", limits),
)
page.check(
    "figure-1-gain",
    f"Weighting lowers the risk at $n={n}$ in both settings of Figure 1, by the predicted amount.",
    predicted=exact[:, 0] - exact[:, 1],
    measured=gain,
    tolerance=SIGMAS * gain_se,
    control=Control("Equal blocks gain nothing from unequal weights.", 0),
)

# %% [markdown]
# Two more checks support this. A plain simulation draws every observation from correlated blocks,
# fits, and counts errors; it must agree with the shortcut. And (2.6) must match a simulation with
# 25 times the samples and blocks.

# %%
m, kappa = settings[0]
correlated = wbn.GaussianMean(m, (np.eye(m) + 1) / 2)
plain = fit_many(gamma2, m, kappa, count=4000, family=correlated, plain=True, test_points=20)
slow, fast = (np.array([*r.risk.values(), *r.variance.values()]) for r in (plain, runs[0]))
page.check(
    "shortcut",
    "Drawing, fitting and counting gives the same risks and variances as the shortcut.",
    predicted=fast[:, 0],
    measured=slow[:, 0],
    tolerance=SIGMAS * np.hypot(slow[:, 1], fast[:, 1]),
    control=Control("The weights make no difference.", fast[[0, 0, 2, 2], 0]),
)
large = np.array([fit_many(gamma2, m, 25 * k, 25 * n, 4000).risk["unit"] for m, k in settings])
page.check(
    "equation-2-6",
    "The unweighted risk tends to (2.6).",
    predicted=[equation_2_6(m, k / n) for m, k in settings],
    measured=large[:, 0],
    tolerance=SIGMAS * large[:, 1]
    + [design.finite_n_bias(wbn.unit_weight, H, m, 25 * n, 25 * k)[0] for m, k in settings],
    control=Control(
        "The cost of estimation is $m\\rho/J$.", [equation_2_6(m / 2, k / n) for m, k in settings]
    ),
)

# %% [markdown]
# ## Where weighting pays
#
# When most features are useless, the unweighted classifier collects the estimation noise of all
# of them. The optimal weight mutes them.

# %%
sparse_H = wbn.Prior.from_spec(sparse)
weights = {**both_weights(sparse_H, 1), "threshold": wbn.best_threshold(sparse_H, 1)}
kappas = [design.blocks_for(rho, sparse_n) for rho in sparse_rhos]
runs = [design.simulate_from_prior(weights, sparse_H, 1, sparse_n, k, rng) for k in kappas]
risk = np.array([[run.risk[name] for name in weights] for run, _ in runs])
limit = np.array(
    [[wbn.limit(w, sparse_H, 1, r).risk for w in weights.values()] for r in sparse_rhos]
)

fig, (left, right) = plt.subplots(1, 2)
u, rhos = np.linspace(0, 30, 601), np.linspace(0.01, 1.03, 50) ** 2 * max(sparse_rhos)
looks = [
    ("no weighting", RED, "--"),
    ("optimal weight $w_0$", BLUE, "-"),
    ("best feature selection", GREEN, ":"),
]
for i, (w, (label, colour, style)) in enumerate(zip(weights.values(), looks, strict=True)):
    left.plot(u, w(u), style, color=colour, label=label)
    curve = [100 * wbn.limit(w, sparse_H, 1, rho).risk for rho in rhos]
    right.plot(rhos * sparse_n, curve, style, color=colour)
    right.errorbar(kappas, 100 * risk[:, i, 0], 200 * risk[:, i, 1], fmt="sov"[i], color=colour)
left.set(xlabel="a feature's estimated score $u$", ylabel="its weight")
right.set(xlabel="number of features", ylabel="error rate (%)", ylim=(0, 50))
fig.legend(loc="outside upper center", ncols=3)
shown = len(kappas) - 2
unweighted, optimal, selected = (f"{value:.1%}" for value in limit[shown])
useful = f"{1 - sparse_H.cdf(0):.0%}"
page.figure(
    fig,
    "sparse",
    f"""Weighting when {useful} of the features are useful, with {sparse_n} samples per class.
    Lines are the paper's limits; points are simulations, with two standard errors.""",
)
page.say(
    f"""With {kappas[shown]:,} features the limiting risk falls from {unweighted} to {optimal}. The
    best hard threshold gives {selected}.""",
    sparse_unweighted=unweighted,
    sparse_optimal=optimal,
    sparse_selected=selected,
    sparse_features=f"{kappas[shown]:,}",
    sparse_useful=useful,
    sparse_n=str(sparse_n),
)
bias = [
    [design.finite_n_bias(w, sparse_H, 1, sparse_n, k)[0] for w in weights.values()] for k in kappas
]
page.check(
    "sparse-gain",
    "Under a sparse prior the simulated risks fall as the limits predict.",
    predicted=limit,
    measured=risk[..., 0],
    tolerance=SIGMAS * risk[..., 1] + bias,
    control=Control("Every weight has the risk (2.6).", limit[:, :1]),
)

# %% [markdown]
# So the Example is right, but it understates the method: the gain is real and tiny for equal
# blocks, and large for sparse ones. Well-tuned feature selection captures most of the large
# gain. Change `sparse` to see how the gain shrinks as more features become useful.
