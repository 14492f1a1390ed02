# %% [markdown]
# # Studies compared
#
# This page compares several parameter files, each under its own design: its own features, samples,
# class probabilities and target. To compare yours, put them in one folder and run
# `make run PARAMS=that_folder`. For one file's full answer, pass that file alone.

# %% tags=["parameters"]
files = ["priors/study.yml", "priors/spike_and_slab.yml", "priors/pilot_t.yml"]  # of any kind
output = None  # a folder for SVG copies of the figures
results = None  # a folder for results.json

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from weightedbn.bundle import SIGMAS, Control, Figures, check, describe, literal, say
from weightedbn.bundle.markup import markdown_table
from weightedbn.planning import words
from weightedbn.planning.files import read_files
from weightedbn.planning.floor import ACCURACY
from weightedbn.planning.plan import Plan, write_results
from weightedbn.planning.simulated import known_risk, rarity_doubt
from weightedbn.planning.words import percent

plt.style.use("weightedbn.bundle.paper")
show = Figures("17_studies_compared", output)

# %% [markdown]
# ## The answer
#
# Each file becomes a `Plan`. The error that it promises is the exact risk of the optimal weight or,
# for a pilot, the confidence bound on that risk.

# %%
stated = read_files(files)
plans = {name: Plan.from_parameters(**parameters) for name, parameters in stated.items()}


# %%
def design_in_words(name):
    plan = plans[name]
    study = plan.study
    if plan.pilot:
        belief = (
            f"a pilot of {words.sizes(plan.pilot.samples)} samples and {study.features:,} "
            f"features, at {100 * plan.pilot.confidence:g}% confidence."
        )
        if not plan.pilot.has_signal:
            belief += " It shows no signal."
        elif plan.pilot.doubts:
            belief += f" {' '.join(plan.pilot.doubts)} Its bound rests on cross-validation."
        elif not plan.pilot.learning_curve:
            belief += " Its $t$-statistics cannot show whether the features are independent."
    elif "effects" in stated[name]:
        belief = (
            f"{study.features:,} features, each useful with probability {study.useful:g}, and then "
            f"$d$ is {words.effects(study.effects)}."
        )
    else:
        belief = (
            f"{study.features:,} Gaussian blocks of size {study.m}, whose strengths follow "
            f"{describe(study.prior(plan.samples))}."
        )
        if "family" in stated[name]:
            belief += " The risks are for those Gaussian blocks, not for the file's family."
    keys = ["m", "rho", "n"] if "prior" in stated[name] else ["samples"]
    unstated = [key for key in [*keys, "class_prior", "target_error"] if not stated[name].get(key)]
    defaults = f" Left at their defaults: {', '.join(f'`{key}`' for key in unstated)}."
    shares = "{:.3g} and {:.3g}".format(*plan.class_prior)
    return (
        f"- **{literal(name)}**: {belief} Class probabilities {shares}.{defaults * bool(unstated)}"
    )


# %%
def errors_in_words(plan):
    promised = percent(plan.promised(plan.samples))
    if plan.pilot:
        return [words.sizes(plan.samples), f"≤ {promised}", "", percent(plan.guessing)]
    unweighted = percent(plan.risk(plan.samples, "unit"))
    return [words.sizes(plan.samples), promised, unweighted, percent(plan.guessing)]


def size_in_words(plan):
    if plan.pilot and (plan.pilot.doubts or not plan.pilot.has_signal):
        return [words.target(plan), "none promised", "unknown"]
    at_most = "≤ " if plan.pilot else ""
    return [words.target(plan), words.sizes(plan.sample_size), at_most + percent(plan.least_risk)]


errors = markdown_table(
    ["File", "Samples", "Error", "Unweighted", "Guessing"],
    [[literal(name), *errors_in_words(plan)] for name, plan in plans.items()],
)
needs = markdown_table(
    ["File", "Target", "Samples needed", "Least error"],
    [[literal(name), *size_in_words(plan)] for name, plan in plans.items()],
)
caveat = (
    "These errors are for independent Gaussian features, with the law of the effects and the "
    "variances known. Learning them costs a little more, and correlation can cost far more."
)
answer = "\n\n".join(["\n".join(map(design_in_words, plans)), errors, needs, caveat])
say(answer, answer=answer)

# %%
dashes = ["-", "--", "-.", ":"]

fig, ax = plt.subplots(figsize=(6.5, max(3, 0.22 * len(plans))))
lines = []
for i, plan in enumerate(plans.values()):
    sizes = plan.curve_sizes()
    lines += ax.semilogx(
        [sum(size) for size in sizes],
        [100 * plan.promised(size) for size in sizes],
        linestyle=dashes[i % len(dashes)],
        marker="o",
        markevery=[sizes.index(plan.samples)],
    )
ax.set(xlabel="samples in both classes together", ylabel="error (%)", ylim=(0, None))
words.plain_ticks(ax.xaxis)
# A file's name is not mathematics, and the font has few alphabets.
labels = [name.encode("latin-1", "replace").decode("latin-1")[:30] for name in plans]
for text in fig.legend(lines, labels, loc="outside right center").get_texts():
    text.set_parse_math(False)
show(
    fig,
    "answer",
    """The error of the optimal weight against sample size; for a pilot, the bound on it. A dot
    marks each file's planned size.""",
    alt="One curve of error against sample size for each file.",
)

# %%
if results:
    write_results(results, {name: plan.results() for name, plan in plans.items()})

# %% [markdown]
# ## Does simulation agree?
#
# The optimal weight is fitted to simulated training sets under each design; for a pilot, in the
# cautious study that gives its bound. The tolerance is five standard errors, plus 0.01%.


# %%
def compare(name):
    plan = plans[name]
    study = plan.basis(plan.samples)
    run = known_risk(
        study,
        plan.samples,
        "optimal",
        class_prior=plan.class_prior,
        effort=stated[name].get("effort", 1),
        seed=np.random.default_rng([stated[name].get("seed", 1), 1]),
    )
    return run | {"unweighted": study.risk(plan.samples, "unit", class_prior=plan.class_prior)}


risks = pd.DataFrame({name: compare(name) for name in plans}).T
risks[["exact", "simulated", "se"]].round(4)

# %%
tolerance = SIGMAS * risks["se"] + ACCURACY
check(
    "studies-compared",
    "Simulation confirms the optimal weight's exact risk under each file's design.",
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
