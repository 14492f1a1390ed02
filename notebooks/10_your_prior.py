# %% [markdown]
# # Your study: error, weight and sample size
#
# A study has many features, or blocks of them, and a belief about how much each one differs
# between the classes. That belief is a law of effect sizes $d$ or, in the paper's terms, a prior
# $H$ on the strengths $\gamma^2 = h d^2$, where $h = n_1 n_2/(n_1 + n_2)$. To find the error at
# another sample size, we keep the effects as they are, so that every strength grows with $h$.

# %% [markdown] tags=["paper-only"]
# Here is the answer for an example. For a study of your own, run `make run PARAMS=my_study.yml`.

# %% tags=["parameters"]
prior = {  # H, the law of the strengths at n samples per class
    "kind": "mixture",
    "probs": [0.9, 0.1],
    "parts": [{"kind": "point", "gamma2": 0}, {"kind": "gamma", "a": 2, "scale": 4}],
}
rho = 2  # blocks for each sample in a class
n = 100  # samples per class
family = None  # the blocks' family, of which only the size m matters here
effects = None  # a law of Cohen's d; with features and samples, it replaces the four above
features = None  # how many there are, useful or not
samples = None  # the two class sizes, or one for both
m = None  # parameters in a block; None means 3 with a prior, and 1 with effects
class_prior = None  # the class probabilities; None takes the proportions of the samples
target_error = 0.2  # None aims halfway to the least error possible
effort = 1  # multiplies the simulated replicates
seed = 1  # of the simulations
output = None  # a folder for SVG copies of the figures
results = None  # a folder for results.json and weight.csv

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, Figures, check, say, table
from weightedbn.bundle.markup import describe_prior
from weightedbn.planning import simulated, words
from weightedbn.planning.floor import ACCURACY
from weightedbn.planning.plan import Plan
from weightedbn.planning.study import effective_size
from weightedbn.planning.words import RULE_NAMES, percent, with_margin

plt.style.use("weightedbn.bundle.paper")
show = Figures("10_your_prior", output)

belief = {"effects": effects} if effects else {"prior": prior, "rho": rho, "n": n, "family": family}
goals = {"class_prior": class_prior, "target_error": target_error, "seed": seed, "effort": effort}
with warnings.catch_warnings(action="ignore"):  # The answer prints any doubt about draws.
    plan = Plan.from_parameters(**belief, **goals, m=m, features=features, samples=samples)
study, answer, learned = plan.study, plan.answer, plan.learned
H = study.prior(plan.samples)
planned, target = words.sizes(plan.samples), words.target(plan)
if results:
    plan.save(results)

# %% tags=["paper-only"]
design = [
    f"- **Study:** {words.study(study, plan.samples, describe_prior)}.",
    f"- **Planned samples:** {planned}{words.default(bool(effects) and samples is None)}.",
    *words.goals(plan),
]
if answer.samples:
    verdict = f"For that target, take **{words.sizes(answer.samples)} samples**."
elif plan.guessing_suffices:
    verdict = "**That target needs no samples:** always guessing the likelier class meets it."
else:
    tried = "any number of" if plan.target < plan.least_risk else words.sizes(plan.largest)
    verdict = f"**That target is not reached** with {tried} samples."

places = {plan.samples: "the planned samples"}
if answer.samples:
    places = {answer.samples: "that many", **places}
if answer.basis == "learned":
    errors = [
        f"{with_margin(learned[size])} with {places[size]}" for size in places if size in learned
    ]
    whose = "`WeightedBlockClassifier`, which learns from the samples alone, has a simulated"
else:
    errors = [f"{percent(plan.risk(size))} with {place}" for size, place in places.items()]
    reason = plan.obstacle(plan.samples)
    verdict += f" This is a best case. The classifier that must learn was not simulated: {reason}."
    whose = "A classifier that knows the law of the effects and the variances has an"
verdict += f" {whose} error of {', and '.join(errors)}."
verdict += " Each ± is two standard errors." * (answer.basis == "learned")

caveat = "This assumes independent Gaussian features. Correlation raises the error, often by far."
if family:
    caveat += " **These errors are for Gaussian blocks of the same size, not for your family.**"
doubts = [f"**Warning:** {doubt}" for doubt in H.doubts]
text = "\n\n".join(["\n".join(design), verdict, caveat, *doubts])
say(text, answer=text)

# %% tags=["paper-only"]
curve = plan.curve_sizes(*learned)
totals = np.sum(curve, axis=1)
fig, ax = plt.subplots(figsize=(6.5, 3))
if learned:
    values, ses = 100 * np.transpose(list(learned.values()))
    ax.errorbar(np.sum(list(learned), axis=1), values, 2 * ses, fmt="oC2", label="learned weight")
for rule, style in [("optimal", "-C0"), ("unit", "--C1")]:
    exact = [100 * plan.risk(size, rule) for size in curve]
    ax.semilogx(totals, exact, style, label=RULE_NAMES[rule])
ax.axhline(100 * plan.target, color="black", linewidth=0.8, label="target")
ax.set(xlabel="samples in both classes together", ylabel="error (%)", ylim=(0, None))
if plan.target < 0.02:  # On a linear scale it would lie on the axis.
    ax.set(yscale="log", ylim=(10 * plan.target, 100))
    ax.yaxis.set_major_formatter("{x:g}")
words.plain_ticks(ax.xaxis)
fig.legend(loc="outside right center")
caption = (
    "Error against sample size. The curves are for known variances and a known law of effects."
)
caption += " Points are `WeightedBlockClassifier`, ± 2 standard errors." * bool(learned)
show(fig, "answer", caption, alt="Error against sample size, with and without weighting.")

# %% [markdown]
# ## What learning costs
#
# The paper's rules are told $H$ and the variances, and their errors can be computed exactly. In a
# real study both must be learned from the same samples, so the answer comes from simulating
# `WeightedBlockClassifier`. Its size is about the least at which the simulated error is two
# standard errors below the target.

# %%
needed = plan.sample_sizes | {"learned": answer.samples}
rows = {}
for rule, name in (RULE_NAMES | {"learned": "learned weight"}).items():
    if rule != "learned" or plan.samples in learned:
        by_class = study.errors(plan.samples, rule, **plan.options)
        rates = map(percent, [study.risk(plan.samples, rule, **plan.options), *by_class])
        rows[name] = [*rates, "none" if plan.guessing_suffices else words.sizes(needed[rule])]
columns = ["error", "class 1", "class 2", f"samples for {target}"]
table(
    pd.DataFrame.from_dict(rows, "index", columns=columns),
    f"""Each rule's errors with {planned} samples, and the size that it needs. Only the learned
    weight is not told $H$ and the variances. Guessing errs on {percent(plan.guessing)}, and with
    unlimited samples the error is {percent(plan.least_risk)}.""",
)
if answer.samples in learned:
    first, second = map(percent, study.errors(answer.samples, "learned", **plan.options))
    say(f"At the advised size, the learned weight errs {first} in class 1 and {second} in class 2.")

# %% [markdown]
# ## Classifying new rows with the optimal weight
#
# A run saves the optimal weight as `weight.csv`. A weight suits one sample size. This one is made
# for the size that would meet the target if $H$ were known or, failing that, for the planned size.
# These lines apply it to arrays of rows. Do not leave out the centring: midway between the two
# sample means, the rule would lean towards the larger class.

# %%
if study.m == 1:
    spread = "variances"
    scoring = """
        variances = np.sum(residuals**2, axis=0) / (n1 + n2 - 2)
    direction = difference / variances
    u = h * difference * direction"""
else:
    spread = "covariances"
    scoring = f"""
        blocks = residuals.reshape(n1 + n2, -1, {study.m})  # of adjacent columns
        covariances = np.einsum("rbi,rbj->bij", blocks, blocks) / (n1 + n2 - 2)
    direction = np.linalg.solve(covariances, difference.reshape(-1, {study.m}, 1)).ravel()
    u = h * (difference * direction).reshape(-1, {study.m}).sum(axis=1).repeat({study.m})"""
say(f"""```python
import numpy as np

def classify(new, first, second, {spread}=None):  # first, second: the training rows
    n1, n2 = len(first), len(second)
    h = n1 * n2 / (n1 + n2)
    mean1, mean2 = first.mean(axis=0), second.mean(axis=0)
    difference = mean1 - mean2
    if {spread} is None:
        residuals = np.vstack([first - mean1, second - mean2]){scoring}
    w = np.interp(u, *np.loadtxt("weight.csv", delimiter=",", skiprows=1).T)
    centre = (n1 * mean1 + n2 * mean2 + (n2 - n1) / 2 * w * difference) / (n1 + n2)
    cut = np.log({plan.class_prior[1]:.4g} / {plan.class_prior[0]:.4g})  # the class probabilities
    return np.where((new - centre) @ (w * direction) > cut, 1, 2)
```""")

# %%
trained, w0 = plan.recommended, plan.weight_table()
use = f"Trained on {words.sizes(trained)} samples, they have an error of "
use += f"{percent(plan.risk(trained))} if the {spread} are known"
if trained in learned:
    plain = study.simulated_risk(trained, lambda u: np.interp(u, *w0.values()), **plan.options)
    use += f", and of {with_margin(plain)} if they are estimated. "
    use += f"There `WeightedBlockClassifier` has {with_margin(learned[trained])}"
say(f"""{use}. The lines are worth using if you trust your law of the effects, and above all if you
know the {spread}. If you doubt the law, or train on another number of samples,
`WeightedBlockClassifier` is the better choice: it learns its weight from the data.""")

# %% [markdown]
# ## If the effects are not as you think
#
# Keep the planned samples, and let the effects come from another law.

# %%
truths = {"half as large": H.scaled(1 / 4)}
if H.bulk <= 1e4:  # Past that, stronger blocks are slow to integrate, and certain anyway.
    truths["twice as large"] = H.scaled(4)


def risks_under(truth):
    setting = (truth, study.m, plan.samples, study.features, plan.class_prior, "shrunken")
    weights = {"your law": study.weight(plan.samples), "true law": wbn.optimal_weight(*setting[:2])}
    return {f"weight for {law}": percent(wbn.exact_risk(w, *setting)) for law, w in weights.items()}


table(
    pd.DataFrame({name: risks_under(truth) for name, truth in truths.items()}).T,
    f"Exact errors with {planned} samples and known variances, by the size of the true effects.",
)

# %% [markdown]
# ## Does simulation agree?
#
# The three exact rules are fitted to simulated training sets, with strengths drawn afresh from $H$.
# Each tolerance is five standard errors, plus 0.01%. A miss that very rare draws could explain is
# inconclusive, since a standard error knows nothing of them.


# %%
def comparison(predicted, measured, se, draws):
    numbers = {"predicted": predicted, "measured": measured, "tolerance": SIGMAS * se + ACCURACY}
    return numbers | {"doubt": simulated.rarity_doubt(**numbers, draws=draws)}


rng = np.random.default_rng([seed, 2])
options = plan.options | {"seed": rng}
runs = {RULE_NAMES[r]: simulated.known_risk(study, plan.samples, r, **options) for r in RULE_NAMES}
risks = pd.DataFrame(runs).T
check(
    "your-risks",
    f"With {planned} samples, simulation confirms the exact errors of the three rules.",
    **comparison(risks["exact"], risks["simulated"], risks["se"], risks["draws"]),
    control=Control("Every rule has the unweighted error.", risks.loc["no weighting", "exact"]),
    remedy="Your rules may differ too little to tell apart. A larger `effort` resolves more.",
)

# %% [markdown]
# The answer was simulated from class means and covariances alone. As a check, we draw whole tables
# and fit the classifier itself, unless a table would have over ten million cells. To remove noise,
# we measure only how much more it errs than the optimal weight on the same table, and add that
# weight's exact error.


# %%
def excess_error(n1, n2, rng):
    h, shift = effective_size((n1, n2)), np.zeros((study.features, study.m))
    shift[:, 0] = np.sqrt(study.prior((n1, n2)).sample(study.features, rng) / h)
    means = np.array([shift.ravel(), np.zeros(shift.size)])
    y = np.repeat([0, 1], [n1, n2])
    X = means[y] + rng.standard_normal((n1 + n2, shift.size))
    model = wbn.WeightedBlockClassifier(study.m, class_prior=plan.class_prior).fit(X, y)
    gap = X[n1:].mean(axis=0) - X[:n1].mean(axis=0)
    u = h * np.square(gap).reshape(shift.shape).sum(axis=1)
    slope = study.weight((n1, n2))(u).repeat(study.m) * gap
    centre = X.mean(axis=0) + (n1 - n2) / (n1 + n2) / 2 * slope
    optimal = (means - centre) @ slope + np.log(plan.class_prior[1] / plan.class_prior[0])
    return error_of(model.decision_function(means), model.coef_) - error_of(optimal, slope)


def error_of(log_odds_at_means, slope):
    margins = log_odds_at_means * [-1, 1] / (np.linalg.norm(slope) + 1e-100)
    return stats.norm.sf(margins) @ plan.class_prior


checked = answer.samples or plan.samples
if checked in learned and (cells := sum(checked) * study.features * study.m) <= 1e7:
    tables = max(8, round(effort * min(1e7 / cells, 40)))
    streams = np.random.default_rng([seed, 3]).spawn(tables)
    excess = [excess_error(*checked, stream) for stream in streams]
    se = np.hypot(stats.sem(excess), learned[checked].se)
    half = tuple(max(2, size // 2) for size in checked)
    check(
        "your-sample-size",
        f"With {words.sizes(checked)} samples, the learned error is {percent(answer.risk)}.",
        **comparison(answer.risk, plan.risk(checked) + np.mean(excess), se, tables),
        control=Control("It is that of $w_0$ with half as many samples.", plan.risk(half)),
        remedy="The error changes little with the size here. A larger `effort` resolves more.",
    )

# %% [markdown]
# ## What this leaves open
#
# Every error here is an average over the effects that their law might give. If only a handful of
# features are useful, your own study's error can differ much from it.
#
# ## Try it
#
# - Describe a study in its own words: `effects = {"useful": 0.02, "kind": "norm", "scale": 0.3}`,
#   `features = 8000`, `samples = [40, 120]` and `target_error = 0.05`.
# - Ask for too much, with `target_error = 0.01`: no sample size reaches it.
