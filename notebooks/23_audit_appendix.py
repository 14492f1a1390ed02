# %% [markdown]
# # Does the proof of Lemma 3.1 go through? (The Appendix)
#
# The lemma holds with one more hypothesis, and each gap in its proof can be repaired. The
# central step is
#
# $$ \frac1n \sum_i \mathrm E\left[w(u_i)\left(\gamma_i^2
#    + \sqrt2\,\langle\gamma_i, T_i^2\rangle\right)\right], \tag{A.1} $$
#
# where $u = |\gamma + (T^2 - T^1)/\sqrt2|^2$. We check each step with $m=1$ and
# $w(u) = e^{-u/4}$, by Gauss–Hermite quadrature over $T^1$ and $T^2$.

# %% tags=["parameters"]
gamma2 = 1.8
sizes = [50, 200, 800]
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, RED

page = Page("23_audit_appendix", output)
rng = np.random.default_rng(seed)
gamma, H = np.sqrt(gamma2), wbn.Prior.point(gamma2)
nodes, mass = np.polynomial.hermite_e.hermegauss(80)
T1, T2 = np.meshgrid(nodes, nodes)
u = (gamma + (T2 - T1) / np.sqrt(2)) ** 2


def w(score):
    return np.exp(-score / 4)


def mean(values):
    return mass @ values @ mass / (2 * np.pi)


def derivative(function):
    return (function(gamma + 1e-5) - function(gamma - 1e-5)) / 2e-5


# %% [markdown]
# ## (A.1) needs symmetry
#
# It drops $\mathrm E[w\,(|T^2|^2 - |T^1|^2)]$ because $T^1$ and $T^2$ are identically distributed.
# But $w$ depends on both, and is unchanged only by $(T^1, T^2) \to (-T^2, -T^1)$. The term vanishes
# for the symmetric normal limit, so the result stands.
#
# By hand: let $T$ be 2 with probability 0.2 and $-1/2$ otherwise, which has mean 0 and variance 1.
# Let $w$ keep only the largest possible score. The term is $0.2 \times 0.8 \times (4 - 1/4) = 0.6$.

# %%
t1, t2 = rng.choice([2, -0.5], (2, 100_000), p=[0.2, 0.8])
scores = (gamma + (t2 - t1) / np.sqrt(2)) ** 2
dropped = (scores == scores.max()) * (t2**2 - t1**2)
page.refute(
    "appendix-symmetry",
    Control(
        "The term dropped in (A.1) is 0 whenever $T^1$ and $T^2$ are identically distributed.", 0
    ),
    "It is 0.6 for the skewed law, and 0 for the normal one.",
    right=[0.6, 0],
    measured=[dropped.mean(), mean(w(u) * (T2**2 - T1**2))],
    tolerance=[SIGMAS * stats.sem(dropped), 1e-8],
)

# %% [markdown]
# ## (A.2) needs uniform integrability
#
# It applies the Helly–Bray theorem to an integrand that grows with $\gamma^2$. One block of
# strength $n$ among $\kappa = n$ leaves $H$ unchanged, yet adds 1 to the unweighted mean. So the
# lemma needs one more hypothesis: the strengths must be uniformly integrable.

# %%
runs = [
    wbn.simulate(
        {"unit": wbn.unit_weight},
        np.r_[n, np.full(n - 1, gamma2)],
        family=wbn.GaussianMean(),
        n=n,
        replicates=1000,
        seed=rng,
    )
    for n in sizes
]
value, se = np.transpose([run.mean["unit"] for run in runs])
lemma = wbn.limit(wbn.unit_weight, H, 1, 1).mean
fig, ax = plt.subplots(figsize=(5.5, 2.2))
ax.errorbar(sizes, value, 2 * se, fmt="o", color=BLUE, label="simulated")
ax.axhline(lemma + 1, color=BLUE, label="$E(1) + 1$")
ax.axhline(lemma, color=RED, linestyle="--", label="$E(1)$ of (3.5)")
ax.set(xlabel=r"$n=\kappa$", ylabel="mean discriminant", ylim=(lemma - 0.3, lemma + 1.3))
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
page.figure(
    fig,
    "one_block",
    f"""With one block of strength $n$, the mean approaches {lemma + 1:g} and not {lemma:g}. Two
    standard errors are smaller than the markers.""",
)
page.refute(
    "appendix-integrability",
    Control("Convergence of $H_\\kappa$ to $H$ is enough for (A.2).", lemma),
    "One block of strength $n$ moves the mean by 1.",
    right=lemma + 1,
    measured=value[-1],
    tolerance=SIGMAS * se[-1] + gamma2 / sizes[-1],
)

# %% [markdown]
# ## (A.4) loses a factor $\sqrt2$
#
# (A.3) is Stein's identity, and is right for the variable $(y_2 - y_1 + \gamma)^2$ that it is
# stated for. But the score divides $T^2 - T^1$ by $\sqrt2$, so for the score
# $\sqrt2\,\mathrm E[T^2 w] = \partial\,\mathrm E[w]/\partial\gamma$. The proof later leaves out
# the $\sqrt2$ of (A.1). The two slips cancel, and no conclusion changes.

# %%
page.check(
    "appendix-a3",
    "(A.3) holds for the variable it is stated for, with the normalising constant $1/2\\pi$.",
    predicted=derivative(lambda g: mean(w((T2 - T1 + g) ** 2))),
    measured=mean(T2 * w((T2 - T1 + gamma) ** 2)),
    tolerance=1e-8,
    control=Control("It holds for the score too.", measured=mean(T2 * w(u))),
)
slope = derivative(lambda g: mean(w((g + (T2 - T1) / np.sqrt(2)) ** 2)))
page.refute(
    "appendix-a4",
    Control(
        "(A.4): $\\mathrm E[T^2 w(u)]$ is the derivative of $\\mathrm E[w(u)]$ in $\\gamma$.", slope
    ),
    "It is that derivative divided by $\\sqrt2$.",
    right=slope / np.sqrt(2),
    measured=mean(T2 * w(u)),
    tolerance=1e-8,
)

# %% [markdown]
# ## (A.5) to (A.7) hold
#
# The display after (A.6) does not: it has $1/2n$ and $m$ where the sum of the two terms gives
# $1/n$ and $m+2$. The next display has them right.

# %%
central, shifted = (stats.ncx2(degrees, gamma2) for degrees in (1, 3))
levels = np.array([0.5, 2, 8])
difference = np.r_[shifted.cdf(levels) - central.cdf(levels), shifted.expect(w) - central.expect(w)]
page.check(
    "appendix-a5-a6",
    "The recurrence (A.5), and its integral (A.6), hold.",
    predicted=gamma * difference,
    measured=np.r_[derivative(lambda g: stats.ncx2.cdf(levels, 1, g**2)), slope],
    tolerance=1e-7,
    control=Control(
        "The derivative is in $\\gamma^2$, which halves the difference.", difference / 2
    ),
)
limit = wbn.limit(w, H, 1, rho=1)
page.refute(
    "appendix-display",
    Control(
        "After (A.6), a block adds $\\gamma^2\\int w\\,dG_m/2n$ to the mean.",
        gamma2 * central.expect(w) / 2,
    ),
    "It adds $\\gamma^2\\int w\\,dG_{m+2}/n$, as in (3.5).",
    right=limit.mean,
    measured=mean(w(u) * (gamma2 + np.sqrt(2) * gamma * T2)),
    tolerance=1e-8,
)
page.check(
    "appendix-a7",
    "The right-hand side of (A.7) gives (3.6).",
    predicted=limit.variance,
    measured=mean(w(u) ** 2 * (np.sqrt(2) * gamma + T2 - T1) ** 2),
    tolerance=1e-8,
    control=Control("It gives (3.6) without its factor 2.", limit.variance / 2),
)

# %% [markdown]
# These checks use one weight and one dimension. The lemma itself is checked more widely, by
# simulation, among the paper's results.
