# %% [markdown]
# # Is a block's separation score a quadratic form? (Lemma 2.1)
#
# The paper scores a block by its share $J$ of the distance between the two classes,
#
# $$ J = \int \ln\frac{f(x;\theta^1)}{f(x;\theta^2)}\,
#    \left(f(x;\theta^1) - f(x;\theta^2)\right) dx . \tag{2.8} $$
#
# Lemma 2.1 says that, for a regular family whose classes differ by order $n^{-1/2}$,
#
# $$ \frac{nJ}{2} = \gamma^2 + O(n^{-1/2}), \qquad
#    \gamma^2 = \frac n2 (\theta^1-\theta^2)' I(\theta)\, (\theta^1-\theta^2), $$
#
# where $I(\theta)$ is the Fisher information midway between the classes. Everything later rests
# on this: it lets one number, the strength $\gamma^2$, stand for a block of any family.

# %% tags=["parameters"]
gamma2 = 4.0
sizes = [100, 200, 400, 800, 1600, 3200]
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import integrate, stats

import weightedbn as wbn
from weightedbn.bundle.claims import Control
from weightedbn.bundle.design import log_log_slope
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import GREY

page = Page("01_separation_score", output)
n = np.array(sizes)

# %% [markdown]
# ## By hand
#
# For Gaussian means with a known covariance, $nJ/2 = \gamma^2$ exactly, so that family alone
# would verify nothing. For exponential laws with rates $1 \pm h$, the information is 1 and
# $\gamma^2 = 2nh^2$. Then $J = 4h^2/(1-h^2)$, and the remainder is $\gamma^4/(2n-\gamma^2)$.
#
# ## Measurement
#
# The library places the two classes at strength $\gamma^2$, using its Fisher information. We
# then integrate (2.8) numerically over SciPy's densities, which know nothing of the lemma.

# %%
families = {
    "exponential": (wbn.Exponential(), lambda rate: stats.expon(scale=1 / rate)),
    "Poisson": (wbn.Poisson(), stats.poisson),
    "Gamma(shape, rate)": (wbn.Gamma(), lambda shape, rate: stats.gamma(shape, scale=1 / rate)),
    "N(μ, σ²)": (wbn.Normal(), lambda mu, variance: stats.norm(mu, np.sqrt(variance))),
}


def distance(first, second):
    """J of (2.8), by summing or integrating over x."""
    discrete = hasattr(first, "pmf")

    def term(x):
        one, two = (law.logpmf(x) if discrete else law.logpdf(x) for law in (first, second))
        return (one - two) * (np.exp(one) - np.exp(two))

    if discrete:
        return term(np.arange(200)).sum()
    return integrate.tanhsinh(term, max(first.support()[0], -40), 80, rtol=1e-12).integral


scores, closed_form = {}, {}
for name, (family, law) in families.items():
    pairs = [family.parameters(gamma2, size) for size in n]
    scores[name] = n / 2 * [distance(law(*one), law(*two)) for one, two in pairs]
    closed_form[name] = n / 2 * [family.divergence(*pair) for pair in pairs]
slopes = {name: log_log_slope(n, score - gamma2) for name, score in scores.items()}
page.table(
    ["Family", f"$nJ/2$ at $n={n[0]}$", f"at $n={n[-1]}$", "Order of the remainder"],
    [[name, f"{s[0]:.5f}", f"{s[-1]:.5f}", f"{slopes[name]:.3f}"] for name, s in scores.items()],
)

# %%
fig, ax = plt.subplots(figsize=(6, 2.9))
for (name, score), marker in zip(scores.items(), "os^D", strict=True):
    ax.loglog(
        n, abs(score - gamma2), marker=marker, mfc="none", ms=8 if marker == "o" else 4, label=name
    )
ax.loglog(n, gamma2**2 / (2 * np.sqrt(n * n[0])), "--", color=GREY, label="order $n^{-1/2}$")
ax.set(xlabel="samples per class, $n$", ylabel=r"remainder, $nJ/2-\gamma^2$")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
page.figure(
    fig,
    "remainder",
    f"""The remainder in Lemma 2.1 at strength {gamma2:g}, against the order that the lemma
    states (dashed). The exponential and N(μ, σ²) curves coincide. Nothing is random here, and the
    integration error is too small to draw.""",
)

# %% [markdown]
# ## Verdict
#
# The lemma's own order sets the first tolerance, $\gamma^2/\sqrt n$. A slope can be off by the
# relative size of the next term, about $\gamma^2/n$ at the smallest $n$.

# %%
page.check(
    "lemma-2-1",
    "The separation score $nJ/2$ tends to $\\gamma^2$ in each of the four families.",
    predicted=gamma2,
    measured=[score[-1] for score in scores.values()],
    tolerance=gamma2 / np.sqrt(n[-1]),
    control=Control(
        "It tends to $\\gamma^2/2$, as a one-sided Kullback–Leibler score would.", gamma2 / 2
    ),
)
page.check(
    "lemma-2-1-order",
    "The remainder in Lemma 2.1 is of order $1/n$, smaller than stated.",
    predicted=-1,
    measured=list(slopes.values()),
    tolerance=gamma2 / n[0],
    control=Control("The stated order $n^{-1/2}$ is attained.", -0.5),
)
page.check(
    "distance-closed-form",
    "The formulas for $J$ that the simulations use agree with the integral (2.8).",
    predicted=[gamma2 + gamma2**2 / (2 * n - gamma2), *closed_form.values()],
    measured=[scores["exponential"], *scores.values()],
    tolerance=1e-7,
    control=Control("The quadratic form is exact.", gamma2),
)

# %% [markdown]
# The order $n^{-1/2}$ is a true bound but not a sharp one. Swapping the classes leaves $J$
# unchanged, so its expansion about the midpoint has no odd terms.
#
# The check covers one direction of $\theta^1-\theta^2$ in each family. Raise `gamma2` towards
# $2n$ to watch the approximation fail as the classes move apart.
