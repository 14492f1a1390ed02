# %% [markdown]
# # How good is the limit for a finite sample?
#
# The paper's formulas are limits. For Gaussian blocks of known covariance, with strengths drawn
# independently from $H$, the risk can be had exactly.
#
# In whitened units the difference of the sample means is $\sqrt{2/n}\,z$ with
# $z \sim N(\gamma, I_m)$, and the score is $u = |z|^2$. Given $z$, a block's weighted
# discriminant at a class-1 point is normal, with mean $w\,z\cdot\gamma/n$ and variance
# $2w^2u(1 + 1/2n)/n$. Write $u$ as a central $\chi^2$ with $m + 2K$ degrees of freedom, where
# $K$ is Poisson with mean $\gamma^2/2$. Averaging over the direction of $z$ gives the
# characteristic function
#
# $$ \varphi(t) = \mathrm E\left[\left(1 + \frac{itw(u)}{n}\right)^{2K}
#    \exp\left(-\frac{t^2 w(u)^2 u}{n}\left(1 + \frac{1}{2n}\right)\right)\right]. $$
#
# The sum over blocks has $\varphi^\kappa$, and `exact_risk` inverts that numerically.

# %% tags=["parameters"]
prior = {"kind": "point", "gamma2": 1.8}
m = 3
rho = 0.222
n = 36
class_prior = [0.5, 0.5]
effort = 1
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize, stats

import weightedbn as wbn
from weightedbn.bundle import design
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.markup import describe_prior
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED

page = Page("11_exact_risk", output)
rng = np.random.default_rng(seed)
H = wbn.Prior.from_spec(prior)
w0 = wbn.optimal_weight(H, m)
weights = {"unit": wbn.unit_weight, "optimal": w0}

# %% [markdown]
# ## By hand
#
# With one block of one feature and equal classes, the rule errs when exactly one of two
# independent signs is wrong: that of $z$, and that of the test point about the midpoint. With
# $p = \Phi(-\gamma)$ and $q = \Phi(-\gamma/\sqrt{2n+1})$, the risk is $p + q - 2pq$.

# %%
gammas = np.array([0.5, 1.5, 4])
p, q = stats.norm.sf(gammas), stats.norm.sf(gammas / np.sqrt(2 * 5 + 1))
page.check(
    "exact-one-block",
    "For one feature and $n=5$, the inversion gives $p+q-2pq$ at three strengths.",
    predicted=p + q - 2 * p * q,
    measured=[wbn.exact_risk(wbn.unit_weight, wbn.Prior.point(g**2), 1, 5, 1) for g in gammas],
    tolerance=1e-8,
    control=Control(
        "The midpoint is known, so $2n$ replaces $2n+1$.",
        p + (1 - 2 * p) * stats.norm.sf(gammas / np.sqrt(2 * 5)),
    ),
)

# %% [markdown]
# ## Against simulation, and against the limit

# %%
page.say(f"Here $m={m}$, and $H$ is {describe_prior(H.to_spec())}.")
sizes = sorted({max(2, n // 8), max(2, n // 2), n})
steps = [(size, design.blocks_for(rho, size)) for size in sizes]
runs = [design.simulate_from_prior(weights, H, m, *s, rng, effort, class_prior) for s in steps]
simulated = np.array([list(run.risk.values()) for run, _ in runs])
exact = np.array(
    [[wbn.exact_risk(w, H, m, *s, class_prior) for w in weights.values()] for s in steps]
)
limits = np.array(
    [
        [wbn.limit(w, H, m, k / size, class_prior).risk for w in weights.values()]
        for size, k in steps
    ]
)
page.check(
    "exact-risk",
    f"The exact risk matches simulation, with and without weights, from $n={sizes[0]}$ to {n:,}.",
    predicted=exact,
    measured=simulated[..., 0],
    tolerance=SIGMAS * simulated[..., 1] + [[resolution] for _, resolution in runs],
    control=Control("The paper's limit is exact at every $n$.", limits),
    remedy=f"{design.REMEDY} A smaller `n` widens the gap too.",
)

grid_n, grid_kappa = [10, 40, 160, 640], [2, 8, 32, 128, 512]
gap = 100 * np.array(
    [
        [
            wbn.exact_risk(w0, H, m, size, k, class_prior)
            - wbn.limit(w0, H, m, k / size, class_prior).risk
            for size in grid_n
        ]
        for k in grid_kappa
    ]
)
gap = gap.round(2) + 0
fig, (left, right) = plt.subplots(1, 2)
for i, (name, colour) in enumerate(zip(weights, [RED, BLUE], strict=True)):
    left.plot(sizes, 100 * (exact - limits)[:, i], ["--", "-"][i], color=colour, label=name)
    excess = 100 * (simulated[:, i, 0] - limits[:, i])
    left.errorbar(sizes, excess, 200 * simulated[:, i, 1], fmt="so"[i], color=colour)
left.axhline(0, color=GREY, linewidth=0.7)
left.set(xscale="log", xlabel="samples per class, $n$", ylabel="risk less its limit (points)")
left.set_xticks(sizes, sizes)
left.minorticks_off()
left.legend()
right.imshow(
    abs(gap), cmap="Blues", vmin=0, vmax=1.8 * abs(gap).max() or 1, origin="lower", aspect="auto"
)
for (row, column), value in np.ndenumerate(gap):
    right.text(column, row, f"{value:.2f}".replace("-", "−"), ha="center", va="center")
right.set_xticks(range(len(grid_n)), grid_n)
right.set_yticks(range(len(grid_kappa)), grid_kappa)
right.set(xlabel="samples per class, $n$", ylabel=r"blocks, $\kappa$")
page.figure(
    fig,
    "gap",
    f"""The exact risk less the paper's limit, in percentage points, at $m={m}$. Left: at
    $\\rho\\approx{rho:g}$, with simulations and two standard errors. Right: for $w_0$, with the
    same $H$ in every cell.""",
)
trusted = [size for i, size in enumerate(grid_n) if abs(gap[:, i:]).max() <= 0.5]
page.say(
    f"The largest gap on this map is {abs(gap).max():.2f} points. "
    + (
        f"From $n={trusted[0]}$ on, the limit is within half a point for every $\\kappa$ shown."
        if trusted
        else f"Even at $n={grid_n[-1]}$ it can exceed half a point, so prefer the exact risk."
    )
)

# %% [markdown]
# ## Is $w_0$ still the best weight?
#
# It is optimal in the limit only. We multiply it by the exponential of a cubic in a bounded
# function of $u$, and minimise the exact risk over the four coefficients. What this finds is a
# lower bound on the room for improvement.

# %%
centre = np.sqrt(m + H.mean)


def adjusted(coefficients):
    shape = np.polynomial.Chebyshev(coefficients)
    return lambda u: w0(u) * np.exp(shape(np.tanh((np.sqrt(u) - centre) / 3)))


def best_adjustment(size, kappa):
    def risk(coefficients):
        return 1000 * wbn.exact_risk(adjusted(coefficients), H, m, size, kappa, class_prior)

    options = {"maxiter": 8, "eps": 1e-4, "ftol": 1e-4}
    found = optimize.minimize(
        risk, np.zeros(4), method="SLSQP", bounds=[(-5, 5)] * 4, options=options
    )
    return adjusted(found.x), found.fun / 1000


designs, results = sorted({(4, 8), steps[-1]}), []
for size, kappa in designs:
    weight, risk = best_adjustment(size, kappa)
    unit, optimal = (wbn.exact_risk(w, H, m, size, kappa, class_prior) for w in weights.values())
    pair = {"optimal": w0, "adjusted": weight}
    run, resolution = design.simulate_from_prior(pair, H, m, size, kappa, rng, effort, class_prior)
    results.append([unit - optimal, optimal - risk, *run.gain("adjusted", "optimal"), resolution])
gain, room, value, se, resolution = np.transpose(results)
page.say("The gains, in percentage points, for a very small design and for this one:")
page.table(
    ["$n$", "$\\kappa$", "$w_0$ over $w=1$", "Adjusted over $w_0$", "The same, simulated"],
    [
        [*step, f"{a:.3f}", f"{b:.3f}", f"{c:.3f} ± {d:.3f}"]
        for step, (a, b, c, d, _) in zip(
            designs, (100 * np.array(results)).round(3) + 0, strict=True
        )
    ],
)
if gain[-1] > 1e-6:
    share = gain[-1] / (gain[-1] + room[-1])
    page.say(f"At $n={designs[-1][0]}$, $w_0$ achieves {share:.2%} of the largest gain found.")
page.check(
    "finite-n-optimum",
    "Tuning the weight to finite $n$ gains what the exact risk predicts.",
    predicted=room,
    measured=value,
    tolerance=SIGMAS * se + resolution,
    control=Control("It gains as much again as $w_0$ gains over no weighting.", gain),
    remedy=design.REMEDY,
)

# %% [markdown]
# The exact risk covers Gaussian blocks only; other families converge more slowly. When strengths
# vary, the gap also reflects that the total distance differs from one draw of blocks to the next.
