# %% [markdown]
# # What else is true of the optimal weight?
#
# Three facts follow from (3.9) in a few lines each, and the paper states none of them. They say
# what $w_0$ is, when it is not worth using, and why it should never be rescaled.
#
# Write $f(u) = \int g(u; m, \gamma^2)\, dH$ for the density of a block's score.

# %% tags=["parameters"]
prior = {"kind": "discrete", "atoms": [0, 3, 12], "probs": [0.7, 0.2, 0.1]}
m = 3
rho = 2
seed = 1
output = "../figures"

# %%
import matplotlib.pyplot as plt
import numpy as np
from scipy import special, stats

import weightedbn as wbn
from weightedbn.bundle import design
from weightedbn.bundle.claims import SIGMAS, Control
from weightedbn.bundle.markup import describe_prior
from weightedbn.bundle.page import Page
from weightedbn.bundle.style import BLUE, GREY, RED

page = Page("12_what_the_paper_missed", output)
rng = np.random.default_rng(seed)
H = wbn.Prior.from_spec(prior)
w0 = wbn.optimal_weight(H, m)
page.say(f"The checks use $m={m}$ and $\\rho={rho:g}$, and $H$ is {describe_prior(H.to_spec())}.")

# %% [markdown]
# ## It is a Bayes shrinkage factor
#
# The score is $u = |z|^2$ with $z \sim N(\gamma, I_m)$. If $\gamma$ points in a uniformly random
# direction, the density of $z$ is proportional to $f(u)\,u^{1-m/2}$. Tweedie's formula (Efron,
# 2011) adds the gradient of its logarithm to $z$, and gives $\mathrm E[\gamma \mid z] = w_0(u)\,z$
# with
#
# $$ w_0(u) = 1 - \frac{m-2}{u} + \frac{2f'(u)}{f(u)} . $$
#
# Differentiating the Poisson series for $g$ term by term shows that this is (3.9). So weighting
# replaces each estimated mean difference by its posterior mean, and a flat $f$ gives the
# James–Stein factor. By hand: if every block is useless, $f$ is the $\chi^2_m$ density,
# $2f'/f = (m-2)/u - 1$, and $w_0 = 0$.
#
# To check the formula we put $H$ on 200 quantiles, and differentiate SciPy's density numerically.

# %%
strengths = design.even_strengths(H, 200)
u = stats.ncx2.ppf(np.linspace(0.05, 0.95, 20), m, strengths[9::10])
step = 1e-4 * np.minimum(u, 1)
log_f = [
    special.logsumexp(stats.ncx2.logpdf(x[:, None], m, strengths), axis=1)
    for x in (u + step, u - step)
]
tweedie = 1 - (m - 2) / u + (log_f[0] - log_f[1]) / step
page.check(
    "tweedie",
    "The optimal weight (3.9) equals Tweedie's form, at 20 scores across their range.",
    predicted=tweedie,
    measured=wbn.optimal_weight(design.law_of(strengths), m)(u),
    tolerance=1e-5 * (1 + 1 / u),
    control=Control("The form has $m/u$ for $(m-2)/u$.", tweedie - 2 / u),
    remedy="The two forms differ only at small scores; a weaker prior would settle it.",
)

# %% [markdown]
# ## Sometimes it is useless
#
# If $\gamma \sim N(0, \tfrac s2 I_m)$, the posterior mean is linear in $z$. That is, for
# $H$ = Gamma($m/2$, scale $s$) the weight is the constant $s/(s+2)$, and with equal
# classes $R(w_0) = R(1)$. Conversely, a constant $w_0$ in Tweedie's form forces $f$ to be a scaled
# $\chi^2_m$ density, and $f$ determines $H$. So these priors, and the point mass at 0, are the
# only ones for which weighting gains nothing.

# %%
scales, u = np.array([0.5, 4, 30]), m * np.array([0, 0.5, 1, 3, 20])


def gamma_weights(shape):
    laws = [wbn.Prior.from_scipy(stats.gamma(shape, scale=s)) for s in scales]
    return [wbn.optimal_weight(law, m)(u) for law in laws]


page.check(
    "useless-weighting",
    "For $H$ = Gamma($m/2$, scale $s$) the optimal weight is the constant $s/(s+2)$.",
    predicted=(scales / (scales + 2))[:, None],
    measured=gamma_weights(m / 2),
    tolerance=1e-8,
    control=Control("The same is true of Gamma($m$, scale $s$).", measured=gamma_weights(m)),
)

# %% [markdown]
# ## It is calibrated, and best for every class prior
#
# By (3.9), the integrand of (3.5) is $u\,w\,w_0 f$, and that of (3.6) is $2u\,w^2 f$. At $w = w_0$
# this gives $V = 2E$. The discriminant is $N(\pm E, V)$ in the two classes, so its own
# log-likelihood ratio is $2ED/V = D$: the weighted score is the log-odds.
#
# Comparing it with $\ln(\pi_2/\pi_1)$ is then the Bayes rule for that score, and no other weight
# separates the two normal laws further. So $w_0$, at exactly the scale of (3.9), is optimal for
# every class prior. Never normalise it.

# %%
limit, unit = (wbn.limit(w, H, m, rho) for w in (w0, wbn.unit_weight))
page.check(
    "variance-twice-mean",
    "The optimal weight has $V = 2E$.",
    predicted=2 * limit.mean,
    measured=limit.variance,
    tolerance=1e-7 * limit.variance,
    control=Control("So has the unit weight.", 2 * unit.mean, unit.variance, 1e-7 * unit.variance),
)
factors = 2.0 ** np.linspace(-2, 2, 9)
class_priors = [(0.7, 0.3), (0.9, 0.1)]
risks = np.array(
    [
        [wbn.limit(lambda u, c=c: c * w0(u), H, m, rho, p).risk for c in factors]
        for p in class_priors
    ]
)
page.check(
    "scale-is-optimal",
    "For class priors of 0.7 and 0.9, no multiple of $w_0$ from 1/4 to 4 has a lower risk.",
    predicted=risks[:, [4]],
    measured=risks,
    relation=">=",
    tolerance=1e-9,
    control=Control("None has a lower risk than $2w_0$.", risks[:, [6]]),
    remedy="The risk is too near 0 or chance for scale to matter; another `rho` would settle it.",
)

# %% [markdown]
# A simulation shows the calibration at finite size. It keeps its own design: 200 Gaussian blocks
# of size 3 and strength 1.8, with $n=200$. We bin the predicted probability of class 1, and count.
# The allowance for finite $n$ is $(\gamma^2+m)/n$.

# %%
pair = {"unit": wbn.unit_weight, "optimal": wbn.optimal_weight(wbn.Prior.point(1.8), 3)}
run = wbn.simulate(
    pair, np.full(200, 1.8), family=wbn.GaussianMean(3), n=200, replicates=10_000, seed=rng
)
is_first = np.arange(10_000) % 2 == 0  # By symmetry, a negated draw is one from class 2.


def reliability(name):
    probability = special.expit(np.where(is_first, 1, -1) * run.discriminants[name])
    bins = np.argsort(probability).reshape(10, -1)
    stated = probability[bins].mean(axis=1)
    return stated, is_first[bins].mean(axis=1), np.full(10, 0.5 / np.sqrt(bins.shape[1]))


(stated, observed, se), unweighted = reliability("optimal"), reliability("unit")
fig, (left, right) = plt.subplots(1, 2)
for p, curve, style in zip(class_priors, risks, ["o-", "s--"], strict=True):
    left.semilogx(factors, curve, style, base=2, color=BLUE, label=rf"$\pi_1={p[0]}$")
left.set(xlabel="multiple of $w_0$", ylabel="limiting risk")
left.set_xticks(factors[::2], ["1/4", "1/2", "1", "2", "4"])
left.legend()
right.axline((0, 0), slope=1, color=GREY, linewidth=0.7)
right.errorbar(*unweighted[:2], 2 * se, fmt="s", color=RED, label="no weighting")
right.errorbar(stated, observed, 2 * se, fmt="o", color=BLUE, label="optimal weight")
right.set(xlabel="predicted probability of class 1", ylabel="observed share")
right.legend()
page.figure(
    fig,
    "calibration",
    f"""Left: the risk of multiples of $w_0$ under the prior $H$; at $w_0$ it is {risks[0, 4]:.3f}
    and {risks[1, 4]:.3f}. Right: reliability by decile, with bars of at least two standard
    errors.
    The largest gap is {abs(stated - observed).max():.2f} with $w_0$, and
    {abs(unweighted[0] - unweighted[1]).max():.2f} without weighting.""",
)
page.check(
    "calibration",
    "The logistic function of the optimally weighted score is a calibrated probability.",
    predicted=stated,
    measured=observed,
    tolerance=SIGMAS * se + (1.8 + 3) / 200,
    control=Control("So is that of the unweighted score.", *unweighted[:2]),
)

# %% [markdown]
# Calibration holds in the limit, for the true $H$ and independent blocks. Correlated blocks make
# the score overconfident, whatever the weight.
