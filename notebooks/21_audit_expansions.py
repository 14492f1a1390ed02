# %% [markdown]
# # (3.2) to (3.4): the expansions
#
# The proofs expand a block's discriminant $D$ in the two classes' standardised estimation errors,
# $T^1$ and $T^2$. Write $\omega = \sqrt2\gamma$, and average over a new point $x$ of class 1:
#
# $$ \mathrm E D \approx \frac{|\omega + T^2|^2 - |T^1|^2}{2n}, \tag{3.2} $$
#
# $$ \mathrm E D^2 \approx \frac{|\omega + T^2 - T^1|^2}{n}, \tag{3.3} $$
#
# and (3.4) has $\mathrm E D^3 \approx 0$. The paper quotes these from Pavlenko (2003), each with a
# remainder $O(n^{-1/2})$. That bound is true, but too weak to be summed over about $n$ blocks. The
# remainders are in fact $O(n^{-3/2})$, which is enough. The Appendix itself uses that order in
# (A.7), so we take the exponent for a misprint.
#
# ## By hand
#
# Take any exponential family with one parameter, whose log density is $\theta x - \psi(\theta)$.
# Choose the origin and the units so that class 1 has $\theta = 0$, mean 0 and variance 1. Then
# $\psi(\theta) = \theta^2/2 + O(\theta^3)$. The two estimates are $a = T^1/\sqrt n$ and
# $b = (\omega + T^2)/\sqrt n$, to first order, and
#
# $$ D = (a - b)x + \psi(b) - \psi(a) . $$
#
# Its mean is $(b^2 - a^2)/2$ and its mean square is $(a - b)^2$, apart from terms of the third
# degree in $a$ and $b$. Those terms are $O(n^{-3/2})$, and so is $\mathrm E|D|^3$. The calculation
# also fixes the sign, $\omega = \sqrt n(\theta^2 - \theta^1)$. After (2.10) the paper has the
# opposite one, a misprint on which no result depends.
#
# ## Numerically
#
# We hold $T^1$ and $T^2$ fixed in an exponential block, and integrate over $x$. We also measure the
# remainder of (2.9), which replaces $\hat J$ by a quadratic form.

# %% tags=["parameters"]
gamma2 = 1.8  # the block's strength
errors = [0.7, -0.4]  # T¹ and T², held fixed, so nothing is random
sizes = [1000, 4000, 16000, 64000]  # samples per class
output = None  # a folder for SVG copies of the figures

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import integrate

import weightedbn as wbn
from weightedbn.bundle import Control, Figures, check
from weightedbn.bundle.tolerances import log_log_slope

plt.style.use("weightedbn.bundle.paper")
show = Figures("21_audit_expansions", output)

# %%
exponential = wbn.Exponential()


def remainders_at(n, T1, T2, sign):
    rate1, rate2 = np.ravel(exponential.parameters(gamma2, n))
    omega = sign * np.sqrt(n) * (rate2 - rate1)
    fit1 = rate1 * (1 + T1 / np.sqrt(n))  # The information of a rate is 1 / rate².
    fit2 = rate2 * (1 + T2 / np.sqrt(n))

    def mean_of(function):
        def integrand(x):
            D = np.log(fit1 / fit2) - (fit1 - fit2) * x
            return function(D) * rate1 * np.exp(-rate1 * x)

        return integrate.quad(integrand, 0, 50 / rate1, epsabs=1e-15, limit=200)[0]

    return {
        "(2.9)": exponential.divergence(np.array([fit1]), np.array([fit2])) - (fit1 - fit2) ** 2,
        "(3.2)": mean_of(lambda D: D) - ((omega + T2) ** 2 - T1**2) / (2 * n),
        "(3.3)": mean_of(lambda D: D**2) - (omega + T2 - T1) ** 2 / n,
        "(3.4), absolute": mean_of(lambda D: abs(D) ** 3),
    }


def remainder_sizes(sign):
    """A remainder can pass through 0 by accident, so we keep the larger of those at T and −T."""
    T1, T2 = errors
    here = pd.DataFrame([remainders_at(n, T1, T2, sign) for n in sizes], index=sizes)
    mirrored = pd.DataFrame([remainders_at(n, -T1, -T2, sign) for n in sizes], index=sizes)
    return np.maximum(here.abs(), mirrored.abs())


remainders = remainder_sizes(sign=1)

fig, ax = plt.subplots(figsize=(5.5, 2.2))
for name, marker in zip(remainders, "os^D", strict=True):
    ax.loglog(sizes, remainders[name], marker=marker, mfc="none", label=name)
ax.loglog(sizes, 1 / np.array(sizes), "--", color="C6", label="$1/n$")
ax.set(xlabel="samples per class, $n$", ylabel="size of the remainder")
ax.legend(loc="center left", bbox_to_anchor=(1, 0.5))
show(
    fig,
    "remainders",
    "Every remainder falls faster than $1/n$, so its sum over the blocks vanishes.",
    alt="On log axes, four parallel lines fall more steeply than the dashed line 1/n.",
)

# %%
orders = remainders.apply(lambda column: log_log_slope(sizes, column))
with_other_sign = remainder_sizes(sign=-1).apply(lambda column: log_log_slope(sizes, column))
# The relative size of an expansion's next term, which tilts a measured slope.
next_term = (np.sqrt(2 * gamma2) + np.abs(errors).sum()) / np.sqrt(min(sizes))
check(
    "expansion-orders",
    r"The remainders of (3.2) and (3.3), and $\mathrm E|D|^3$, have at most the order $-3/2$.",
    predicted=-1.5,
    measured=orders.drop("(2.9)"),
    relation="<=",
    tolerance=next_term,
    control=Control(r"So they have with $-\omega$.", measured=with_other_sign.drop("(2.9)")),
    remedy="Larger `sizes`, with `errors` and `gamma2` away from 0, would settle it.",
    grade="misprint",
)
check(
    "equation-2-9",
    "The remainder of (2.9) has at most the order $-3/2$, as the paper says.",
    predicted=-1.5,
    measured=orders["(2.9)"],
    relation="<=",
    tolerance=next_term,
    control=Control("It has the order $-2$, as for the true distance.", predicted=-2),
    remedy="Larger `sizes`, with `errors` away from 0, would settle it.",
)

# %% [markdown]
# For a bounded weight, then, $\sum_i \mathrm E|w_i D_i|^3 = O(n^{-1/2})$. That is Liapunov's
# condition, so the classifier is asymptotically normal, as the paper says. Since $T$ is unbounded,
# these orders hold in probability. We have not read Pavlenko (2003), which may state them.
#
# ## Try it
#
# - Set `errors = [-2, 1.5]`: the remainders grow, and keep their order.
