# %% [markdown]
# # Which weight makes the fewest errors? (Theorem 3.1)
#
# The classifier picks class 1 when $D_w > \pi_0 = \ln(\pi_2/\pi_1)$. As $D_w$ becomes normal,
# its two error rates tend to
#
# $$ \mathcal E_1 = \Phi\left(-\frac{E(w)-\pi_0}{\sqrt{V(w)}}\right), \qquad
#    \mathcal E_2 = \Phi\left(-\frac{E(w)+\pi_0}{\sqrt{V(w)}}\right). \tag{3.8} $$
#
# Theorem 3.1 says that, for equally likely classes, the risk is least for
#
# $$ w_0(u) = \frac{\int \gamma^2 g(u; m+2, \gamma^2)\, dH(\gamma^2)}
#    {u \int g(u; m, \gamma^2)\, dH(\gamma^2)} . \tag{3.9} $$
#
# If so, no rule for selecting or shrinking blocks by their scores can beat $w_0$. We set it
# against the usual ones, and against a numerical search that has never heard of it.

# %% tags=["parameters"]
prior = {"kind": "discrete", "atoms": [0, 12], "probs": [0.9, 0.1]}
m = 1
rho = 1
class_prior = [0.8, 0.2]
largest_n = 800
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
from weightedbn.bundle.style import BLUE

page = Page("04_optimal_weight", output)
rng = np.random.default_rng(seed)
H = wbn.Prior.from_spec(prior)
shrinkage = max(m - 2, 1)
weights = {
    "optimal": wbn.optimal_weight(H, m),
    "unit": wbn.unit_weight,
    "best threshold": wbn.best_threshold(H, m),
    "James–Stein": lambda u: 1 - shrinkage / np.maximum(u, shrinkage),
}
class_priors = [(0.5, 0.5), tuple(class_prior)]

# %% [markdown]
# ## By hand
#
# For $m=1$ and a single strength, (3.9) is $w_0(u) = \gamma \tanh(\gamma\sqrt u)/\sqrt u$. It
# replaces the size $\sqrt u$ of the observed difference by the known size $\gamma$, and
# discounts that by the doubt about its sign.
#
# ## A search that knows nothing of (3.9)
#
# We let $w$ be any broken line in $\sqrt u$ with 24 knots. An optimiser starts from $w=1$ and
# chooses the heights that maximise $E/\sqrt V$, then the scale that minimises the risk. It
# should tie with $w_0$, up to the loss from drawing $w_0$ itself through those knots.

# %%
strong = max(H.quantile(0.999), H.mean)
lowest = max(0, np.sqrt(m + H.quantile(0.001)) - 3)
knots = np.linspace(lowest, np.sqrt(m + min(strong, 30 * H.mean + 60)) + 3, 24)


def broken_line(heights):
    return lambda u: np.interp(np.sqrt(u), knots, heights)


# E is linear in the heights and V is quadratic, and only neighbouring knots interact.
hats = np.eye(knots.size)
single = [wbn.limit(broken_line(hat), H, m, rho) for hat in hats]
e, v = np.array([(part.mean, part.variance) for part in single]).T
pairs = [wbn.limit(broken_line(pair), H, m, rho).variance for pair in hats[1:] + hats[:-1]]
cross = (pairs - v[1:] - v[:-1]) / 2
V = np.diag(v) + np.diag(cross, 1) + np.diag(cross, -1)
unit = np.sqrt(v / v.sum()) + 1e-6  # Brings the heights to a common scale for the optimiser.


def negative_separation(x):
    """−E/√V for the heights x / unit, up to a constant factor."""
    return -(e / (e.sum() or 1)) @ (x / unit) / np.sqrt((x / unit) @ V @ (x / unit) / V.sum())


heights = optimize.minimize(negative_separation, unit, jac="3-point", tol=1e-9).x / unit


def risk_at_scale(log_scale):
    cut = np.log(class_prior[1] / class_prior[0]) / np.exp(log_scale)
    z = (e @ heights + np.array([-cut, cut])) / np.sqrt(heights @ V @ heights)
    return stats.norm.sf(z) @ class_prior


scale = np.exp(optimize.brute(lambda x: risk_at_scale(x[0]), [(-20, 10)], Ns=300)[0])
rivals = {**weights, "numerical search": broken_line(scale * heights)}
risks = np.array([[wbn.limit(w, H, m, rho, p).risk for p in class_priors] for w in rivals.values()])
through_knots = broken_line(weights["optimal"](knots**2))
knot_loss = abs([wbn.limit(through_knots, H, m, rho, p).risk for p in class_priors] - risks[0])
page.say(
    f"""Here $H$ is {describe_prior(H.to_spec())}.
    The limiting risks at $m={m}$ and $\\rho={rho:g}$ follow. The best hard threshold for equal
    classes keeps scores from {weights["best threshold"].threshold:.1f} up. James–Stein shrinkage
    is $w = \\max(0, 1 - {shrinkage}/u)$; its constant is $m-2$, or 1 if that is larger."""
)
page.table(
    ["Weight", *(f"Class prior {p[0]:g} : {p[1]:g}" for p in class_priors)],
    [[name, *(f"{risk:.5f}" for risk in row)] for name, row in zip(rivals, risks, strict=True)],
)
no_gain = "The risks all but tie. Try a sparser prior, or a `rho` that gives a middling risk."
page.check(
    "w0-is-optimal",
    "No rival weight has a lower limiting risk than $w_0$, under either class prior.",
    predicted=risks[0],
    measured=risks[1:],
    relation=">=",
    tolerance=1e-8,
    control=Control("None has a lower risk than the unit weight.", risks[1]),
    remedy=no_gain,
)
cuts = np.r_[weights["best threshold"].threshold + 10, knots[::2] ** 2]
cut_risks = [wbn.limit(lambda u, cut=cut: u >= cut, H, m, rho).risk for cut in cuts]
page.check(
    "best-threshold",
    "The rival threshold is a fair one: no other on a grid has a lower risk with equal classes.",
    predicted=risks[2, 0],
    measured=cut_risks,
    relation=">=",
    tolerance=1e-6,
    control=Control("None has a lower risk than a threshold higher by 10.", cut_risks[0]),
    remedy=no_gain,
)
page.check(
    "search-finds-w0",
    "A free numerical search over weights arrives at the risk of $w_0$.",
    predicted=risks[0],
    measured=risks[-1],
    tolerance=knot_loss + 1e-6,
    control=Control("It arrives at the risk of the best hard threshold.", risks[2]),
    remedy=no_gain,
)

# %% [markdown]
# ## Errors at finite $n$
#
# Now we fit the classifier on Gaussian blocks whose strengths are drawn from $H$, with all
# weights on the same draws. The tolerance adds the known finite-$n$ bias, which comes from the
# exact finite-$n$ errors and makes no use of (3.8).

# %%
steps = design.ladder(rho, largest_n)
n, kappa = steps[-1]
runs = [design.simulate_from_prior(weights, H, m, *step, rng, 2 * effort) for step in steps]
runs.append(design.simulate_from_prior(weights, H, m, n, kappa, rng, 2 * effort, class_prior))
(equal, resolution), (second, _) = runs[-2:]
cases = [(w, p) for p in class_priors for w in weights.values()]
limits = [wbn.limit(w, H, m, kappa / n, p) for w, p in cases]
bias = np.array([design.finite_n_bias(w, H, m, n, kappa, p) for w, p in cases])
measured = np.array([run.errors[name] for run in (equal, second) for name in weights])

fig, (left, right) = plt.subplots(1, 2)
u = np.linspace(knots[0], knots[-1], 400) ** 2
for i, (name, w) in enumerate(weights.items()):
    left.plot(np.sqrt(u), w(u), ["-", "--", "-.", ":"][i], label=name)
    value, error = np.transpose([run.risk[name] for run, _ in runs[:-1]])
    right.errorbar([size * 1.06**i for size, _ in steps], value, 2 * error, fmt="os^D"[i])
    right.axhline(risks[i, 0], color=f"C{i}", linestyle=["-", "--", "-.", ":"][i], linewidth=1)
# With equal classes any scale is as good, and a knot that no score reaches has no best height.
best = heights * (
    scale if class_prior[0] != class_prior[1] else 2 * e @ heights / (heights @ V @ heights)
)
reached = v > 1e-6 * v.sum()
left.plot(knots[reached], best[reached], "o", mfc="white", color=BLUE, label="search")
left.set(xlabel=r"$\sqrt{u}$", ylabel="weight $w(u)$")
right.set(xscale="log", xlabel="samples per class, $n$", ylabel="risk, equal classes")
right.set_xticks([size for size, _ in steps], [size for size, _ in steps])
right.minorticks_off()
fig.legend(loc="outside upper center", ncols=5)
page.figure(
    fig,
    "rivals",
    f"""Left: the weights, and the heights that the search found. Right: simulated risks, with two
    standard errors, and their limits (lines). At $n={n}$ the simulated risks are
    {", ".join(f"{equal.risk[name].value:.3f} ({name})" for name in weights)}.""",
)

# %%
page.check(
    "theorem-3-1-errors",
    "Both class errors follow (3.8), for four weights and both class priors.",
    predicted=[limit.errors for limit in limits],
    measured=measured[..., 0],
    tolerance=SIGMAS * measured[..., 1] + bias + resolution,
    control=Control(
        "The errors are those of a classifier that knows the parameters.",
        stats.norm.sf(np.sqrt(kappa / n * H.mean / 2)),
    ),
    remedy=design.REMEDY,
)
gain, gain_se = np.transpose([equal.gain("optimal", name) for name in list(weights)[1:]])
page.check(
    "theorem-3-1-gains",
    "On the same draws, $w_0$ gains over each rival what (3.8) predicts.",
    predicted=[limit.risk - limits[0].risk for limit in limits[1:4]],
    measured=gain,
    tolerance=SIGMAS * gain_se + bias[1:4, 0] + bias[0, 0] + resolution,
    control=Control("All four weights have the same risk.", 0),
    remedy=design.REMEDY,
)

# %% [markdown]
# ## Other families
#
# This part keeps its own design: 400 blocks, a tenth of them of strength 12 and the rest useless,
# and $n=400$. Errors are counted on test points. Averaging the two classes cancels the bias of
# order $n^{-1/2}$, and we allow a relative $2\gamma^2/n$ for the next term.

# %%
sparse, rows = wbn.Prior.discrete([0, 12], [0.9, 0.1]), {}
for name, family in {"exponential": wbn.Exponential(), "N(μ, σ²)": wbn.Normal()}.items():
    pair = {"unit": wbn.unit_weight, "optimal": wbn.optimal_weight(sparse, family.m)}
    strengths = design.even_strengths(sparse, 400)
    run = wbn.simulate(pair, strengths, family=family, n=400, replicates=2500, seed=rng)
    unweighted, optimal = (wbn.limit(w, sparse, family.m, 1).risk for w in pair.values())
    rows[f"{name}: risk of $w_0$"] = [optimal, *run.risk["optimal"], unweighted]
    rows[f"{name}: gain over $w=1$"] = [unweighted - optimal, *run.gain("optimal", "unit"), 0]
predicted, value, error, useless = np.transpose(list(rows.values()))
page.table(
    ["Quantity", "Limit", "Simulated"],
    [[name, f"{row[0]:.3f}", f"{row[1]:.3f} ± {row[2]:.3f}"] for name, row in rows.items()],
)
page.check(
    "theorem-3-1-families",
    "The risk of $w_0$ and its gain follow (3.8) for exponential and N(μ, σ²) blocks too.",
    predicted=predicted,
    measured=value,
    tolerance=SIGMAS * error + 2 * 12 / 400 * predicted,
    control=Control("Weighting gains nothing.", useless),
)

# %% [markdown]
# The paper proves optimality for equal classes only. Under any other class prior the scale of the
# weight matters too, and (3.9) has the right one because $V(w_0) = 2E(w_0)$. All of this assumes
# that $H$ is known and that blocks are independent. Swap a rival in `weights` to try your own.
