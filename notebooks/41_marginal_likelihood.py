# %% [markdown]
# # How close are BIC and Laplace's method to the marginal likelihood?
#
# To compare structures we want the *marginal likelihood*: the probability of the data with the
# coefficients integrated out. Let each node $i$ of an outer network have its own embedded
# classifier, with coefficients $\phi_i$ that are independent a priori. The integral then splits by
# node. With $N$ rows and $L_i(\phi_i) = \sum \ln p(x_i \mid \mathrm{pa}_i, \phi_i)$, the review
# slides of Heckerman and Meek (1997) approximate its logarithm as Schwarz (1978) does:
#
# $$ \mathrm{BIC} = \sum_i \left[ L_i(\hat\phi_i) - \frac{d_i}{2} \ln N \right] . $$
#
# The slides write $L_i(\theta_i)$ on one side of its definition and $\phi_i$ on the other, and
# leave $d_i$ undefined. It must be the dimension of $p(y \mid x)$, and not the larger number of
# entries in the inner network's tables.
#
# For a linear network and the prior $\phi \sim N(0, \sigma^2 I)$, Laplace's method keeps the terms
# that BIC drops. With $H_i = -\partial^2 L_i / \partial \phi_i^2$ and everything at the mode,
#
# $$ \mathrm{Laplace} = \sum_i \left[ L_i - \frac{|\phi_i|^2}{2\sigma^2} - d_i \ln \sigma
#    - \frac12 \ln \det \left( H_i + \frac{I}{\sigma^2} \right) \right] . $$

# %% tags=["parameters"]
sizes = [30, 100, 1_000, 10_000, 100_000]
replicates = 12
coefficients = [-0.5, 1.0, 1.5]  # the true intercept, and the effects of two binary inputs
sigma = 2.0
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import optimize, special, stats

from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED
from weightedbn.embedded import EmbeddedNetwork, log_marginal_likelihood

page = Page("41_marginal_likelihood", output)
rng = np.random.default_rng(seed)

# %% [markdown]
# ## By hand: a whole network
#
# Take the outer network $A \to Y \leftarrow C$, where $A$ and $Y$ have three states and $C$ has
# two, and ten rows of each of the 18 configurations. The best fit is uniform, so the $L_i$ add up
# to $-180 \ln 18$. The roots $A$ and $C$ have dimensions 2 and 1. Give $Y$ the inner network
# $Y \to C \leftarrow A$, which has 12 coefficients but dimension 11.

# %%
states = {"A": 3, "C": 2, "Y": 3}
data = dict(zip(states, np.tile(np.indices((3, 2, 3)).reshape(3, -1), 10), strict=True))
inner = {"A": [], "C": [], "Y": [("Y", "C"), ("A", "C")]}
nodes = [EmbeddedNetwork(states, edges, target) for target, edges in inner.items()]
page.check(
    "embedded-bic-whole-network",
    "The BIC of a whole network adds up over its nodes, and charges each its dimension.",
    predicted=-180 * np.log(18) - (2 + 1 + 11) / 2 * np.log(180),
    measured=log_marginal_likelihood(nodes, data, "bic", seed=rng),
    tolerance=1e-3,  # The non-linear fit is iterative.
    control=Control(
        "It charges every coefficient.",
        predicted=-180 * np.log(18) - (2 + 1 + 12) / 2 * np.log(180),
    ),
)

# %% [markdown]
# ## Against the integral
#
# The reversed network $A \leftarrow Y \to B$ on binary variables has five table entries and
# $d = 3$, few enough to integrate on a grid. The grid uses nothing from the library.
#
# Laplace's error should fall as $1/N$. Stirling's series gives its rough size as $\sum 1/(12 m)$,
# summed over the expected counts $m$ of the eight cells.
#
# The error of BIC should not vanish. Since $H \approx N J$, where $J$ is the Fisher information of
# one row, the integral's logarithm exceeds BIC in the limit by
#
# $$ c = -\frac{|\phi|^2}{2\sigma^2} - d \ln \sigma - \frac12 \ln \det J . $$

# %%
net = EmbeddedNetwork(dict.fromkeys("YAB", 2), [("Y", "A"), ("Y", "B")], "Y")
design = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])  # 1, A and B; equally likely rows
p = special.expit(design @ coefficients)
cells = np.c_[1 - p, p] / 4
fisher = design.T * (p * (1 - p) / 4) @ design
limit = -np.sum(np.square(coefficients)) / (2 * sigma**2) - 3 * np.log(sigma)
limit -= np.linalg.slogdet(fisher)[1] / 2


def log_integral(counts, points=25):
    """ln ∫ likelihood × prior, on a grid that reaches eight standard deviations each way."""

    def height(phi):
        log_odds = phi @ design.T
        fit = log_odds @ counts[:, 1] - np.logaddexp(0, log_odds) @ counts.sum(axis=1)
        return fit - (phi**2).sum(axis=-1) / (2 * sigma**2) - 3 * np.log(2 * np.pi * sigma**2) / 2

    centre = optimize.minimize(lambda phi: -height(phi) / counts.sum(), coefficients).x
    q = special.expit(design @ centre)
    curvature = design.T * (counts.sum(axis=1) * q * (1 - q)) @ design + np.eye(3) / sigma**2
    axes = np.linalg.inv(np.linalg.cholesky(curvature)) * 16 / (points - 1)
    steps = np.indices([points] * 3).reshape(3, -1).T - points // 2
    return special.logsumexp(height(centre + steps @ axes)) + np.linalg.slogdet(axes)[1]


def errors(n):
    """The integral minus Laplace, minus BIC, and minus itself on a finer grid."""
    counts = rng.multinomial(n, cells.ravel())
    data = dict(zip("ABY", np.repeat(np.indices((2, 2, 2)).reshape(3, 8), counts, 1), strict=True))
    laplace = log_marginal_likelihood(net, data, "laplace", sigma=sigma)
    bic, finer = log_marginal_likelihood(net, data), log_integral(counts.reshape(4, 2), 33)
    return log_integral(counts.reshape(4, 2)) - np.array([laplace, bic, finer])


n = np.array(sizes)
runs = np.array([[errors(size) for _ in range(replicates)] for size in sizes])
laplace, bic, grid = runs.transpose(2, 0, 1)
allowance = (1 / cells).sum() / n  # Σ 1/m over the expected counts m

fig, (left, right) = plt.subplots(1, 2)
left.errorbar(n, abs(laplace).mean(axis=1), 2 * stats.sem(abs(laplace), axis=1), fmt="o", c=BLUE)
left.plot(n, allowance / 12, "--", color=GREY, label=r"$\sum 1/(12m)$, of order $1/N$")
left.set(yscale="log", title="Laplace", ylabel="absolute error (nats)")
right.errorbar(n, bic.mean(axis=1), 2 * stats.sem(bic, axis=1), fmt="o", color=RED)
right.axhline(limit, ls="--", color=GREY, label="predicted limit $c$")
right.axhline(0, color="black", lw=0.5)
right.set(title="BIC", ylabel="log integral minus BIC (nats)")
for ax in (left, right):
    ax.set(xscale="log", xlabel="rows $N$")
    ax.legend(loc="lower left" if ax is left else "center right")
page.figure(
    fig,
    "errors",
    f"""Errors in the log marginal likelihood: means of {replicates} samples, with bars of two
    standard errors where they exceed the dots.""",
)
page.table(
    ["$N$", "Laplace, absolute error", "Integral minus BIC", "Its standard error"],
    [
        [f"{size:,}", f"{abs(a).mean():.5f}", f"{b.mean():.3f}", f"{stats.sem(b):.3f}"]
        for size, a, b in zip(sizes, laplace, bic, strict=True)
    ],
)
page.say(f"""
    The limit is $c = {limit:.3f}$. A finer grid changes no integral by more than
    $10^{{{max(np.ceil(np.log10(abs(grid).max())), -8):.0f}}}$.
""")

# %% [markdown]
# Both statements are asymptotic, so we judge them from $N = 1000$ on. We allow $\sum 1/m$ for all
# terms of order $1/N$, and for BIC add the sampling error.

# %%
large = n >= 1_000
page.check(
    "embedded-laplace-error",
    "Laplace's method matches the integral, in every sample, up to a term of order $1/N$.",
    predicted=0,
    measured=laplace[large],
    tolerance=allowance[large, None],
    control=Control("BIC does so too.", measured=bic[large]),
)
page.check(
    "embedded-bic-error",
    "With $d = 3$, the error of BIC settles at the predicted constant.",
    predicted=limit,
    measured=bic[large].mean(axis=1),
    tolerance=SIGMAS * stats.sem(bic[large], axis=1) + allowance[large],
    control=Control(
        "It does so too when $d$ counts the five table entries.",
        measured=bic[large].mean(axis=1) + (5 - 3) / 2 * np.log(n[large]),
    ),
)

# %% [markdown]
# ## Verdict

# %%
page.say(f"""
    With {sizes[-1]:,} rows Laplace's method is off by {abs(laplace[-1]).mean():.5f} nats and BIC by
    {abs(bic[-1].mean()):.2f}. The slides' formula is right to the order it aims at: its error stays
    bounded, while the penalty for a needless parameter grows with $\\ln N$. Laplace's accuracy is
    accuracy for one prior, which depends on $\\sigma$ and on the choice of reference states.

    Only a linear network was integrated. In a non-linear one the best fit can lie on the edge of
    the model, or where the rank drops, and there $d$ need not be the right charge. The library
    offers only BIC for those. To see the constant $c$ move, change `sigma` or `coefficients`.
""")
