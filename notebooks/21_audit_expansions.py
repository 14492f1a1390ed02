# %% [markdown]
# # Are the expansions right? (Equations 2.9, 2.10 and 3.2 to 3.4)
#
# The proofs expand the score and the moments of a block's discriminant in the standardised
# estimation errors $T^1$ and $T^2$. With $\omega = \sqrt2\,\gamma$, the paper has
#
# $$ n(\hat\theta^2-\hat\theta^1)' I (\hat\theta^2-\hat\theta^1) = |\omega + T^2 - T^1|^2,
#    \tag{2.10} $$
#
# $$ \int D_i f^1 \approx \frac{|\omega + T^2|^2 - |T^1|^2}{2n}, \tag{3.2} $$
#
# $$ \int D_i^2 f^1 \approx \frac{|\omega + T^2 - T^1|^2}{n}, \tag{3.3} $$
#
# and (3.4) says that the third moment is negligible. These are statements about functions, so we
# fix $T^1$ and $T^2$, integrate numerically, and let $n$ grow. Nothing is random.

# %% tags=["parameters"]
gamma2 = 1.8
errors = [0.7, -0.4]
sizes = [1000, 4000, 16000, 64000]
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

page = Page("21_audit_expansions", output)
n, (T1, T2) = np.array(sizes), errors
family = wbn.Exponential()
rate1, rate2 = np.array([family.parameters(gamma2, size) for size in n])[..., 0].T
# The information of an exponential rate is 1 / rate².
fit1, fit2 = rate1 * (1 + T1 / np.sqrt(n)), rate2 * (1 + T2 / np.sqrt(n))


def moment(function):
    """∫ function(D) f¹ at each n, for exponential blocks."""

    def integrand(x, true, one, two):
        return function(np.log(one / two) - (one - two) * x) * true * np.exp(-true * x)

    cases = zip(rate1, fit1, fit2, strict=True)
    return np.array([integrate.quad(integrand, 0, 80, case, epsabs=1e-15)[0] for case in cases])


def expansions(omega):
    """n times the right-hand sides of (2.10), (3.2) and (3.3)."""
    square = (omega + T2 - T1) ** 2
    return np.array([square, ((omega + T2) ** 2 - T1**2) / 2, square])


# %% [markdown]
# ## The sign of $\omega$
#
# The paper defines $\omega = \sqrt n\, I^{1/2}(\theta^1 - \theta^2)$. By hand, with $I=1$:
# $\sqrt n(\hat\theta^2 - \hat\theta^1) = \sqrt n(\theta^2 - \theta^1) + T^2 - T^1$. So all three
# expansions need $\omega$ along $\theta^2 - \theta^1$. The limiting law of $T$ is symmetric, so no
# final result changes. The tolerance is the size of the next term, $(|\omega|+1)^3/\sqrt n$.

# %%
omega = np.sqrt(n[-1]) * (rate2[-1] - rate1[-1])
exact = np.array([(fit2 - fit1) ** 2, moment(lambda d: d), moment(lambda d: d**2)])
page.refute(
    "expansion-signs",
    Control(
        "(2.10), (3.2) and (3.3) hold with $\\omega$ along $\\theta^1-\\theta^2$.",
        expansions(-omega),
    ),
    "They hold with $\\omega$ along $\\theta^2-\\theta^1$.",
    right=expansions(omega),
    measured=n[-1] * exact[:, -1],
    tolerance=(abs(omega) + 1) ** 3 / np.sqrt(n[-1]),
)

# %% [markdown]
# ## The remainders
#
# (3.2) to (3.4) print remainders of $O(n^{-1/2})$. That is true but too weak: it exceeds the main
# terms, and its sum over $\kappa \sim n$ blocks would diverge. The true order is $n^{-3/2}$, which
# is what the proof needs. (2.9), which replaces $\hat J$ by the quadratic form, prints that order.
# It is sharp, and holds in probability, since $T$ is not bounded.

# %%
remainders = {
    "(2.9)": family.divergence(fit1[:, None], fit2[:, None]) - exact[0],
    "(3.2)": exact[1] - expansions(omega)[1] / n,
    "(3.3)": exact[2] - expansions(omega)[2] / n,
    "(3.4)": moment(lambda d: d**3),
    "absolute third moment": moment(lambda d: abs(d) ** 3),
}
slopes = [log_log_slope(n, remainder) for remainder in remainders.values()]
fig, ax = plt.subplots(figsize=(6, 2.8))
for (name, remainder), marker in zip(remainders.items(), "os^Dv", strict=True):
    ax.loglog(n, abs(remainder), marker=marker, mfc="none", label=name)
ax.loglog(n, exact[2], "--", color=GREY, label="main term of (3.3)")
ax.set(xlabel="samples per class, $n$", ylabel="size of the remainder")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
page.figure(
    fig,
    "remainders",
    f"""Remainders for exponential blocks, and the absolute third moment. Their slopes are
    {", ".join(f"{slope:.2f}" for slope in slopes)}.""",
)
next_term = (abs(omega) + 1) / np.sqrt(n[0])
page.check(
    "equation-2-9",
    "The remainder of (2.9) is of order $n^{-3/2}$.",
    predicted=-1.5,
    measured=slopes[0],
    tolerance=next_term,
    control=Control("It is of order $n^{-2}$, like that of the true distance.", -2),
)
page.check(
    "expansion-orders",
    "The remainders of (3.2) to (3.4), and the absolute third moment, are of order $n^{-3/2}$.",
    predicted=-1.5,
    measured=slopes[1:],
    tolerance=next_term,
    control=Control("The printed order $n^{-1/2}$ is attained.", -0.5),
)

# %% [markdown]
# ## Liapunov's condition
#
# The paper derives it from the limits (3.5) and (3.6). Two moments are not enough. A sum of
# $\kappa$ independent indicators, each of probability $1/\kappa$, has limiting mean and variance 1
# but tends to a Poisson law. The condition needs $\sum_i \mathrm E|w_i D_i|^3 \to 0$. That follows
# from the order $n^{-3/2}$ above for a bounded weight, so asymptotic normality stands.

# %%
total = stats.binom(n[-1], 1 / n[-1])
page.refute(
    "liapunov",
    Control(
        "Limits for the mean and variance imply normality, so the sum is at most its mean with "
        "probability 1/2.",
        0.5,
    ),
    "For the sum of indicators that probability is $2/e$.",
    right=2 / np.e,
    measured=total.cdf(1),
    tolerance=1 / n[-1],
)

# %% [markdown]
# One family and one pair of errors can refute a sign or show that an order is attained. They
# cannot prove a bound for every family. Change `errors` to try others.
