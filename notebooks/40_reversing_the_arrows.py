# %% [markdown]
# # What does reversing the arrows save, and what does it cost?
#
# A class $Y$ with many parents needs a table that doubles with each binary input. An *embedded
# Bayesian network classifier* (Heckerman and Meek, 1997) replaces that table by the conditional
# $p(y \mid x)$ of a small inner network, in which arrows may point from $Y$ to the inputs. We have
# only Anderson's review slides of that report. The formulas here are derived afresh, and we do not
# claim to reproduce Heckerman and Meek's algorithm.
#
# Let $Y$ have states $0, \dots, K-1$, and let $s_c$ be the other parents of a child $c$ of $Y$. In
# Bayes' rule every table $\theta$ that does not mention $Y$ cancels, which leaves the log-odds
#
# $$ \lambda_k(x) = \ln \frac{\theta(k \mid \mathrm{pa}_Y)}{\theta(0 \mid \mathrm{pa}_Y)}
#    + \sum_c \ln \frac{\theta(x_c \mid s_c, k)}{\theta(x_c \mid s_c, 0)} . $$
#
# Each summand depends on one *family* of inputs: the parents of $Y$, or a child with its other
# parents. So the posterior is a softmax regression on indicators of subsets $A$ of the families:
#
# $$ p(k \mid x) = \frac{e^{\lambda_k}}{1 + \sum_{j=1}^{K-1} e^{\lambda_j}}, \qquad
#    \lambda_k(x) = \sum_{A} \sum_{a} \phi_{k,A,a} \, 1[x_A = a] , $$
#
# where no entry of $a$ is the reference state 0. There are $D$ coefficients $\phi$. The number that
# the tables can move independently is the *dimension* $d \le D$.

# %% tags=["parameters"]
draws = 20  # random sets of tables for each check
starts = 8  # of each non-linear fit
seed = 1
output = "../figures"

# %%
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import rel_entr

from weightedbn.bundle.claims import Control
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED, SKY
from weightedbn.embedded import EmbeddedNetwork, fit_embedded

page = Page("40_reversing_the_arrows", output)
rng = np.random.default_rng(seed)
ROUNDING = 1e-12

# %% [markdown]
# ## The slides' example: three binary inputs
#
# The slides count one parameter for each input and eight for $Y$, then reverse the arrows. Our copy
# lacks their drawings, so we show the reversal both without and with links among the inputs.

# %%
binary, reverse = dict.fromkeys("YABC", 2), ["YA", "YB", "YC"]
arrows = {
    "Full table": ["AY", "BY", "CY"],
    "Reversed": reverse,
    "Reversed, all linked": [*reverse, *combinations("ABC", 2)],
    "Parent, child, spouse": ["AY", "YB", "CB"],
}
nets = {name: EmbeddedNetwork(binary, map(tuple, e), "Y") for name, e in arrows.items()}
place = {"Y": (0, 1.5), "A": (-1, 0.4), "B": (0, -0.2), "C": (1, 0.4)}
fig, axes = plt.subplots(1, 4, figsize=(7, 1.9))
for ax, (name, net) in zip(axes, nets.items(), strict=True):
    for v, xy in place.items():
        ax.plot(*xy, "o", ms=19, mec="black", mew=0.7, mfc=SKY if v == "Y" else "white")
        ax.text(*xy, f"${v}$", ha="center", va="center_baseline")
    for u, v in net.edges:
        style = {"arrowstyle": "-|>", "shrinkA": 10, "shrinkB": 10, "color": "black"}
        ax.annotate("", place[v], place[u], arrowprops=style)
    ax.set(xlim=(-1.4, 1.4), ylim=(-0.5, 1.8), xticks=[], yticks=[], frame_on=False)
    ax.set_title(name, loc="center")
page.figure(fig, "networks", "Four inner networks for a class $Y$ and inputs $A$, $B$ and $C$.")


def free_entries(net):
    return sum((r - 1) * 2 ** len(net.parents[v]) for v, r in net.states.items())


page.table(
    ["Inner network", "Free entries of all tables", "$d$"],
    [[name, free_entries(net), net.dimension] for name, net in nets.items()],
)

# %% [markdown]
# **By hand.** In the reversed network, let the classes be equally likely and let each input agree
# with $Y$ with probability 0.8. At $x = (1, 1, 0)$ the odds are $4 \cdot 4 \cdot \frac14 = 4$.
#
# In the slides a child's term is the logarithm of
# $\theta(X_c = k \mid s_c, k) / \theta(X_c = 0 \mid s_c, k)$, which varies the child's state where
# it should vary the class. That gives odds of $4^3$ at every $x$.

# %%
agree = {"Y": [0.5, 0.5]} | dict.fromkeys("ABC", [[0.8, 0.2], [0.2, 0.8]])
odds = np.exp(nets["Reversed"].log_odds(agree, {"A": 1, "B": 1, "C": 0})[0])
page.say(f"The library gives odds of {odds:.3f}.")

# %% [markdown]
# ## The posterior is a softmax regression
#
# The independent measurement multiplies all the tables into the joint distribution and normalises
# it, at every input and for random tables.


# %%
def every_input(net):
    inputs = [v for v in net.states if v != "Y"]
    grid = np.indices([net.states[v] for v in inputs]).reshape(len(inputs), -1)
    return dict(zip(inputs, grid, strict=True))


def from_joint(net, tables):
    """p(y | x) with axes (x, y)."""
    at = {v: x[:, None] for v, x in every_input(net).items()} | {"Y": np.arange(net.states["Y"])}
    joint = 1.0
    for v in net.states:
        joint = joint * tables[v][tuple(at[u] for u in (*net.parents[v], v))]
    return joint / joint.sum(axis=1, keepdims=True)


def log_ratio(p):
    return np.log(p[..., 1:] / p[..., :1])


net = nets["Parent, child, spouse"]
x, thetas = every_input(net), [net.random_tables(rng) for _ in range(draws)]
page.refute(
    "embedded-printed-log-odds",
    Control(
        "A child's term in the log-odds compares its states $k$ and 0 within class $k$.",
        predicted=[log_ratio(t["Y"][x["A"]]) + log_ratio(t["B"][1, x["C"]]) for t in thetas],
    ),
    "It compares the child's observed state under classes $k$ and 0.",
    right=[net.log_odds(t, x) for t in thetas],
    measured=[log_ratio(from_joint(net, t)) for t in thetas],
    tolerance=ROUNDING,
)

# %%
states = {"Y": 3, "A": 3, "B": 2, "C": 4}
net = EmbeddedNetwork(states, map(tuple, ["AY", "YB", "YC", "AB", "BC"]), "Y")
x, thetas = every_input(net), [net.random_tables(rng) for _ in range(draws)]
points = [dict(zip(x, point, strict=True)) for point in zip(*x.values(), strict=True)]
design = np.array([[term.items() <= point.items() for point in points] for term in net.terms])
exp_lambda = np.exp([(net.coefficients(t) @ design).T for t in thetas])
total, truth = (
    exp_lambda.sum(axis=-1, keepdims=True),
    np.array([from_joint(net, t) for t in thetas]),
)
page.check(
    "embedded-posterior-is-softmax",
    "The posterior is the softmax regression with coefficients $\\phi$, summed over $K-1$ classes.",
    predicted=exp_lambda / (1 + total),
    measured=truth[..., 1:],
    tolerance=ROUNDING,
    control=Control("The sum runs over all $K$ classes.", predicted=exp_lambda / (2 + total)),
)

# %% [markdown]
# In this network the map also runs backwards. Normalising each child's table leaves a constant that
# depends on the class, and a parent's table absorbs it.

# %%
phis = rng.normal(size=(draws, 2, len(net.terms)))
inverted = [thetas[0] | net.tables(phi) for phi in phis]
page.check(
    "embedded-linear-inverse",
    "In this network any coefficients $\\phi$ can be turned back into tables with those log-odds.",
    predicted=[(phi @ design).T for phi in phis],
    measured=[log_ratio(from_joint(net, t)) for t in inverted],
    tolerance=ROUNDING,
    control=Control(
        "The children's tables carry all of $\\phi$, so the table of $Y$ can be uniform.",
        measured=[log_ratio(from_joint(net, t | {"Y": np.full((3, 3), 1 / 3)})) for t in inverted],
    ),
)

# %% [markdown]
# ## The saving is a restriction
#
# The slides equate $p(y \mid x)$ before and after the reversal. That is exact if the inputs are
# then linked to each other, but nothing is saved. Without those links, let $Y$ be the parity of
# the inputs nine times in ten. No input says anything alone, so the best additive fit is $p = 1/2$.
# We measure a fit's loss, the Kullback–Leibler divergence from the true $p(y \mid x)$ in nats per
# row, on data that follow the truth exactly.


# %%
def loss(net, p):
    """The loss of the best fit to p(Y = 1 | x) given in hundredths."""
    data = {v: np.repeat(x, 100) for v, x in every_input(net).items()}
    data["Y"] = (np.arange(100) < np.round(100 * p)[:, None]).ravel()
    fit = fit_embedded(net, data, sigma=None, n_starts=starts, seed=rng)
    return divergence(p, net.posterior(fit.tables, every_input(net))[:, 1])


def divergence(p, q):
    return np.mean(rel_entr(p, q) + rel_entr(1 - p, 1 - q))


parity = 0.1 + 0.8 * (sum(every_input(nets["Reversed"]).values()) % 2)
losses = {name: loss(nets[name], parity) for name in list(nets)[:3]}
page.table(["Inner network", "Loss on parity"], [[k, f"{abs(v):.4f}"] for k, v in losses.items()])
page.refute(
    "embedded-reversal-restricts",
    Control("Reversing the arrows, and adding none, keeps any $p(y \\mid x)$.", predicted=0),
    "It keeps only additive log-odds, and on noisy parity loses all the information.",
    right=divergence(parity, 0.5),
    measured=losses["Reversed"],
    tolerance=1e-6,
)

# %% [markdown]
# ## Three cases of dimension
#
# A network is *linear* when its tables reach every $\phi$. That happens exactly when the other
# parents of each child lie in the family of one of its parents, which can then absorb the child's
# normalising constant. Otherwise the model is part of the softmax family: a *solid* part with
# $d = D$, or a *curved* one with $d < D$, which needs a child with fewer states than $Y$.
#
# The library finds $d$ in exact arithmetic. We measure it as the rank of a numerical Jacobian of
# the joint distribution's log-odds.


# %%
def jacobian_rank(net):
    tables = {v: (t + 1 / t.shape[-1]) / 2 for v, t in net.random_tables(rng).items()}
    slopes = []
    for v, table in tables.items():
        for nudge in np.eye(table.size):  # A complex step gives a derivative to full precision.
            moved = table * (1 + 1e-20j * nudge.reshape(table.shape))
            moved /= moved.sum(axis=-1, keepdims=True)
            slopes.append(log_ratio(from_joint(net, tables | {v: moved})).imag.ravel() * 1e20)
    return np.linalg.matrix_rank(slopes, tol=1e-10)


spouse, two, three = [("Y", "C"), ("A", "C")], dict.fromkeys("YAC", 2), {"Y": 3, "A": 3, "C": 2}
cases = {
    "Linear: $Y \\to C \\leftarrow A \\to Y$": EmbeddedNetwork(two, [*spouse, ("A", "Y")], "Y"),
    "Solid: $Y \\to C \\leftarrow A$": EmbeddedNetwork(two, spouse, "Y"),
    "Curved: $Y \\to C \\leftarrow A$": EmbeddedNetwork(three, spouse, "Y"),
}
rows = [
    [
        name,
        ", ".join(map(str, n.states.values())),
        n.linear_dimension,
        n.dimension,
        jacobian_rank(n),
    ]
    for name, n in cases.items()
]
page.table(["Case", "States of $Y, A, C$", "$D$", "$d$", "Measured rank"], rows)
_, _, spans, dimensions, ranks = zip(*rows, strict=True)
page.check(
    "embedded-dimension",
    "The dimension $d$ is the rank of the map from tables to log-odds.",
    predicted=dimensions,
    measured=ranks,
    tolerance=0,
    control=Control("The rank is always the number $D$ of coefficients.", predicted=spans),
)

# %% [markdown]
# Rank cannot tell the solid case from the linear one, but a fit can. In $Y \to C \leftarrow A$ the
# class is independent of $A$, so $p(Y = 1)$ lies between the two values of $p(Y = 1 \mid a, c)$ for
# each $a$. Give those the values 0.1 and 0.4 at $a = 0$, and add a shift at $a = 1$. Past a shift
# of 0.3 the two ranges part, and the best the network can do is to average their nearest ends.

# %%
shifts = np.array([0, 0.1, 0.2, 0.35, 0.4, 0.45, 0.5, 0.55])


def shifted(shift):
    return np.array([0.1, 0.4, 0.1 + shift, 0.4 + shift])


def least_loss(shift):
    half_gap = max(shift - 0.3, 0) / 2
    return divergence(shifted(shift), shifted(shift) + [0, half_gap, -half_gap, 0])


linear, solid = (np.array([loss(n, shifted(s)) for s in shifts]) for n in list(cases.values())[:2])
predicted, fine = np.array([least_loss(s) for s in shifts]), np.linspace(0, shifts[-1], 100)
fig, ax = plt.subplots(figsize=(7, 2.5))
ax.plot(fine, [least_loss(s) for s in fine], color=GREY, label="predicted for the solid case")
ax.plot(shifts, solid, "o", color=RED, label="solid case, best start")
ax.plot(shifts, linear, "s", ms=7, mfc="none", color=BLUE, label="linear case")
ax.set(xlabel="shift in $p(Y = 1 \\mid a = 1, c)$", ylabel="loss (nats per row)")
ax.legend()
page.figure(
    fig,
    "solid",
    f"""Two networks with $d = D = {dimensions[0]}$, fitted to exact data, so with no sampling
    error. Only the linear one reaches every posterior.""",
)
numbers = np.c_[predicted, solid, linear]
page.table(
    ["Shift", "Predicted", "Solid case", "Linear case"],
    [[s, *(f"{abs(v):.4f}" for v in row)] for s, row in zip(shifts, numbers, strict=True)],
)
page.check(
    "embedded-solid-subset",
    "With $d = D$ a network can still miss some posteriors, by the predicted loss.",
    predicted=predicted,
    measured=solid,
    tolerance=1e-5,  # The best tables hold a 0, which the optimiser only approaches.
    control=Control("A network with $d = D$ reaches every posterior.", predicted=0 * predicted),
    remedy="Try more starts.",
)

# %% [markdown]
# ## Verdict

# %%
page.say(f"""
    Reversing the arrows cuts the slides' example from {nets["Full table"].dimension} parameters to
    {nets["Reversed"].dimension}, and the result is logistic regression, as the slides observe. The
    price is an assumption, which on noisy parity costs {losses["Reversed"]:.2f} nats per row. The
    printed child term is a slip in the indices that changes none of the slides' conclusions. Their
    softmax sum runs to an undefined $n$, and is right with $n = K - 1$.

    These checks are on small graphs, where the joint distribution can be written out. A non-linear
    fit is the best of {starts} starts and is not certain to be the global maximum. To explore, add
    an arrow to one of `cases`, or give $C$ as many states as $Y$ and watch $d$ rise to $D$.
""")
