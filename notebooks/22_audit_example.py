# %% [markdown]
# # Do the Example and its commentary hold? (Section 3.2)
#
# The Example's conclusion, $R(w_0) < R(1)$, is right. Some steps on the way to it are not, and
# two remarks on Figure 1 need care. Unless stated otherwise, every block has the strength
# $\gamma^2$, and $g_m$ is short for $g(u; m, \gamma^2)$.

# %% tags=["parameters"]
gamma2 = 1.8
m = 3
kappa = 8
n = 36
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import integrate, special, stats

import weightedbn as wbn
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.design import log_log_slope
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED

page = Page("22_audit_example", output)
rng = np.random.default_rng(seed)
H, rho, gamma = wbn.Prior.point(gamma2), kappa / n, np.sqrt(gamma2)
w0 = wbn.optimal_weight(H, m)
g, g_plus = stats.ncx2(m, gamma2).pdf, stats.ncx2(m + 2, gamma2).pdf


def integral(function, top=300):
    return integrate.quad(function, 0, top, epsabs=1e-11, limit=200)[0]


# %% [markdown]
# ## The variance lacks a factor 2
#
# By hand, (3.6) with $w=1$ gives $V(1) = 2\rho(\gamma^2+m)$. The Example prints
# $\rho(\gamma^2+m)$. Its next line, $R(1)$, uses the right value, so no conclusion changes.

# %%
options = {"family": wbn.GaussianMean(m), "n": 25 * n, "replicates": 2000, "seed": rng}
run = wbn.simulate({"unit": wbn.unit_weight}, np.full(25 * kappa, gamma2), **options)
printed = rho * (gamma2 + m)
page.refute(
    "example-variance",
    Control("The unweighted variance is $V(1) = \\rho(\\gamma^2+m)$.", printed),
    "It is $2\\rho(\\gamma^2+m)$.",
    right=wbn.limit(wbn.unit_weight, H, m, rho).variance,
    measured=run.variance["unit"].value,
    tolerance=SIGMAS * run.variance["unit"].se + printed * (1 + gamma2) / (25 * n),
)
page.say(
    f"""The printed variance would give a risk of
    {stats.norm.sf(rho * gamma2 / np.sqrt(printed)):.3f}; the simulated risk is
    {run.risk["unit"].value:.3f}."""
)

# %% [markdown]
# ## The chain of inequalities
#
# To reach its conclusion the paper writes
#
# $$ \int \frac{g_{m+2}^2}{u\,g_m}\,du > \int \frac{g_{m+2}}{u\,g_m}\,du
#    > \frac{\int g_{m+2}\,du}{\int u\,g_{m+2}\,du} = \frac{1}{\gamma^2+m} . $$
#
# The middle integrand is $w_0/\gamma^2$, which falls only like $1/\gamma\sqrt u$, so that integral
# diverges and the first inequality fails. The last denominator should hold $g_m$. The
# Cauchy–Schwarz inequality links the two ends directly:
# $1 = (\int g_{m+2})^2 \le \int g_{m+2}^2/(u\,g_m) \cdot \int u\,g_m$. The conclusion stands.

# %%
first = integral(lambda u: g_plus(u) ** 2 / (u * g(u)))
middle = integral(lambda u: g_plus(u) / (u * g(u)))
page.check(
    "example-chain",
    "The first integral exceeds $1/(\\gamma^2+m)$, so $R(w_0) < R(1)$.",
    predicted=1 / (gamma2 + m),
    measured=first,
    relation=">=",
    tolerance=1e-8,
    control=Control("As printed, it exceeds the middle integral, here stopped at $u=300$.", middle),
)
page.refute(
    "example-last-step",
    Control("The mean $\\int u\\,g_{m+2}\\,du$ is $\\gamma^2+m$.", gamma2 + m),
    "It is $\\gamma^2+m+2$.",
    right=gamma2 + m + 2,
    measured=integral(lambda u: u * g_plus(u)),
    tolerance=1e-8,
)
page.check(
    "equation-3-12",
    "The least risk is (3.12), here integrated over SciPy's densities.",
    predicted=stats.norm.sf(np.sqrt(2 * rho * gamma2**2 * first) / 2),
    measured=wbn.limit(w0, H, m, rho).risk,
    tolerance=1e-8,
    control=Control(
        "The inner integral is not squared, so $\\gamma^2$ appears once.",
        stats.norm.sf(np.sqrt(2 * rho * gamma2 * first) / 2),
    ),
)

# %% [markdown]
# ## The shape of the weight
#
# The paper says that Figure 1's weights put much of their mass in the right tail. They decrease,
# like $\gamma/\sqrt u$, which agrees with its next remark that large scores are weighted down.
#
# It also says that $w_0$ is bounded. That holds, but the bound is not 1, so weighting is not always
# down-weighting. Take $m=1$, with half the blocks useless and half of strength 4,000. Then
# $w_0 = P\,\gamma\tanh(\gamma\sqrt u)/\sqrt u$, where $P$ is the posterior probability of a useful
# block. Just past $\sqrt u = \gamma/2$, it is nearly 2.

# %%
far, root, strong = np.array([1e4, 1e5]), np.linspace(25, 80, 1101), np.sqrt(4000)
log_odds = np.logaddexp(strong * root, -strong * root) - np.log(2) - 4000 / 2
by_hand = special.expit(log_odds) * strong * np.tanh(strong * root) / root
two_point = wbn.optimal_weight(wbn.Prior.discrete([0, 4000], [0.5, 0.5]), 1)(root**2)
fig, (left, right) = plt.subplots(1, 2, figsize=(7, 2.5))
u = np.geomspace(0.1, 1e5, 100)
left.loglog(u, w0(u), color=BLUE, label="$w_0$")
left.loglog(u[25:], gamma / np.sqrt(u[25:]), "--", color=RED, label=r"$\gamma/\sqrt{u}$")
left.set(xlabel="score $u$", ylabel="weight")
left.legend()
right.plot(root, two_point, color=BLUE)
right.axhline(1, color=GREY, linewidth=0.7)
right.set(xlabel=r"$\sqrt{u}$", ylabel="$w_0$")
page.figure(
    fig,
    "shape",
    f"""Left: the Example's weight falls from {w0(0):.2f} at $u=0$. Right: the weight for the
    two-point prior peaks at {two_point.max():.2f}.""",
)
page.refute(
    "figure-1-tail",
    Control(
        "The weight lies in the right tail, which we read as a log–log slope of at least 0.", 0
    ),
    "Its slope there is −1/2.",
    right=-0.5,
    measured=log_log_slope(far, w0(far)),
    tolerance=m / (gamma * np.sqrt(far[0])),
)
page.check(
    "w0-bounded",
    "For the two-point prior $w_0$ follows the bounded closed form, which rises above 1.",
    predicted=by_hand,
    measured=two_point,
    tolerance=1e-8,
    control=Control("The optimal weight never exceeds 1.", by_hand.clip(max=1)),
)

# %% [markdown]
# ## Do smaller blocks do better?
#
# The paper credits the lower risk of its first setting to smaller, more numerous blocks. But both
# settings give a block the same strength, so the first has twice the distance $J$. A fair
# comparison doubles the strength of the larger blocks.

# %%
settings = [(m, kappa, gamma2), (2 * m, kappa // 2, gamma2), (2 * m, kappa // 2, 2 * gamma2)]
risks, simulated = [], []
for size, blocks, strength in settings:
    law = wbn.Prior.point(strength)
    weight = {"w0": wbn.optimal_weight(law, size)}
    risks.append(wbn.limit(weight["w0"], law, size, blocks / n).risk)
    options["family"] = wbn.GaussianMean(size)
    simulated.append(wbn.simulate(weight, np.full(25 * blocks, strength), **options).risk["w0"])
page.table(
    ["$m$", "$\\kappa$", "$\\gamma^2$", "$J$", "$R(w_0)$"],
    [[*s, 2 * s[1] * s[2] / n, f"{risk:.4f}"] for s, risk in zip(settings, risks, strict=True)],
)
page.refute(
    "figure-1-blocks",
    Control("The gap between Figure 1's two risks is due to the block size.", risks[1] - risks[0]),
    "At equal distance $J$, little of it remains.",
    right=risks[2] - risks[0],
    measured=simulated[2].value - simulated[0].value,
    tolerance=SIGMAS * np.hypot(simulated[2].se, simulated[0].se) + 1 / (25 * n),
)

# %% [markdown]
# Smaller blocks keep a slight edge, so the remark survives in direction but not in size. We have
# not seen the figure itself, and judge these remarks by its caption and the formulas.
