# %% [markdown]
# # Studies compared
#
# Each parameter file is answered under its own design: its own features, samples, class
# probabilities and target. `make run` writes this page for a folder, and more for a single file.

# %% tags=["parameters"]
files = ["priors/study.yml", "priors/spike_and_slab.yml", "priors/pilot_t.yml"]  # of any kind
output = None  # a folder for SVG copies of the figures
results = None  # a folder for results.json

# %%
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from weightedbn.bundle import SIGMAS, Control, Figures, check, literal, say
from weightedbn.bundle.markup import describe_prior, markdown_table
from weightedbn.planning import words
from weightedbn.planning.files import read_files
from weightedbn.planning.floor import ACCURACY
from weightedbn.planning.plan import Plan, write_results
from weightedbn.planning.simulated import known_risk, rarity_doubt

plt.style.use("weightedbn.bundle.paper")
show = Figures("17_studies_compared", output)

with warnings.catch_warnings(action="ignore"):  # The answer prints any doubt about draws.
    stated = read_files(files)
    plans = {name: Plan.from_parameters(**parameters) for name, parameters in stated.items()}
if results:
    write_results(results, {name: plan.results() for name, plan in plans.items()})

# %% tags=["paper-only"]
BASES = {
    "learned": "the simulated error of `WeightedBlockClassifier`",
    "bound": "a confidence bound from the pilot, for a classifier that knows the law of effects",
    "forecast": "the projected error of `WeightedBlockClassifierCV`, with its range",
    "best case": "the formula's error, or a pilot's bound, if all their assumptions hold",
}


def design_in_words(name, plan):
    if pilot := plan.pilot:
        belief = f"a pilot of {words.sizes(pilot.samples)} samples and {pilot.t.size:,} features"
        notes = [*map(literal, pilot.doubts), "It shows no signal." * (not pilot.has_signal)]
    else:
        belief = words.study(plan.study, plan.samples, describe_prior)
        notes = [f"**Warning:** {doubt}" for doubt in plan.study.prior(plan.samples).doubts]
        notes += ["The errors are for Gaussian blocks, not its family."] * (
            "family" in stated[name]
        )
    shares = "{:.3g} and {:.3g}".format(*plan.class_prior)
    design = f"It plans {words.sizes(plan.samples)} samples, with class probabilities {shares}."
    return " ".join([f"- **{literal(name)}**: {belief}.", design, *notes])


def reach(plan):
    return plan.pilot.within_reach(plan.samples)


def answer_in_words(name, plan):
    samples, risk, basis = plan.answer
    none = "none needed" if plan.guessing_suffices else "no size"
    size = f"**{words.sizes(samples)}**" if samples else none
    target = words.target(plan) + words.default(plan.stated_target is None)
    error = words.percent(risk)
    if basis == "forecast":
        found = plan.pilot.forecast(reach(plan), class_prior=plan.class_prior)
        error += f" ({found.lower:.0%} to {found.upper:.0%}) with {words.sizes(reach(plan))}"
    return [literal(name), target, size, error, basis]


designs = "\n".join(design_in_words(*item) for item in plans.items())
answers = markdown_table(
    ["File", "Target", "Samples to take", "Error", "Basis"],
    [answer_in_words(*item) for item in plans.items()],
)
bases = dict.fromkeys(plan.answer.basis for plan in plans.values())
key = "Where no size is given, the error is for the planned samples."
key += "".join(f" *{basis.capitalize()}* is {BASES[basis]}." for basis in bases)
caveat = "All but a forecast assume independent features. Correlation raises errors, often by far."
text = "\n\n".join([designs, answers, key, caveat])
say(text, answer=text)

# %% tags=["paper-only"]
fig, ax = plt.subplots(figsize=(6.5, max(3, 0.22 * len(plans))))
lines = []
for i, plan in enumerate(plans.values()):
    forecast = plan.answer.basis == "forecast"  # The formula's curve does not apply to it.
    size = reach(plan) if forecast else plan.answer.samples or plan.samples
    curve = plan.curve_sizes(size)
    errors = [np.nan if forecast else 100 * plan.promised(sizes) for sizes in curve]
    lines += ax.semilogx(np.sum(curve, axis=1), errors, ["-", "--", "-.", ":"][i % 4])
    ax.plot(sum(size), 100 * plan.answer.risk, "o", color=lines[-1].get_color())
ax.set(xlabel="samples in both classes together", ylabel="error (%)", ylim=(0, None))
words.plain_ticks(ax.xaxis)
# A file's name is not mathematics, and the font has few alphabets.
labels = [name.encode("latin-1", "replace").decode("latin-1")[:30] for name in plans]
for label in fig.legend(lines, labels, loc="outside right center").get_texts():
    label.set_parse_math(False)
show(
    fig,
    "answer",
    """Each dot is an answer in the table. Each curve is the error when the law of the effects and
    the variances are known or, for a pilot, the bound on that error. A forecast has no curve.""",
    alt="One curve of error against sample size for each file.",
)

# %% [markdown]
# ## Does simulation agree?
#
# To check the curves, the optimal weight is fitted to simulated training sets of each planned size.
# For a pilot, the effects follow the cautious law that gives its bound. The tolerance is five
# standard errors, plus 0.01%.


# %%
def compare(plan):
    study = plan.basis(plan.samples)
    run = known_risk(study, plan.samples, "optimal", **plan.options)
    return run | {"unweighted": study.risk(plan.samples, "unit", class_prior=plan.class_prior)}


risks = pd.DataFrame({name: compare(plan) for name, plan in plans.items()}).T
tolerance = SIGMAS * risks["se"] + ACCURACY
check(
    "studies-compared",
    "Simulation confirms the optimal weight's exact error under each file's design.",
    predicted=risks["exact"],
    measured=risks["simulated"],
    tolerance=tolerance,
    doubt=rarity_doubt(risks["exact"], risks["simulated"], tolerance, risks["draws"]),
    control=Control("Weighting changes nothing.", predicted=risks["unweighted"]),
    remedy="Weighting gains too little here to show. A larger `effort` in a file resolves more.",
)

# %% [markdown]
# ## What this leaves open
#
# Files with different class probabilities start from different errors of guessing, so the lower
# curve need not be the more informative study.
#
# ## Try it
#
# - Compare two priors: `files = ["priors/point.yml", "priors/sparse.yml"]`.
