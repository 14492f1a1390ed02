# %% [markdown]
# # The classifier on a table
#
# In the paper each block is a small Bayesian network, and each class has its own parameters in it.
# So the classifier can use a difference that no single feature shows. Does it work on a raw table,
# where $H$ must be learned, and does (3.8) still predict its error?
#
# The columns of our table come in independent pairs, and each column is standard normal in both
# classes. In a few useful pairs the correlation is $+c$ in one class and $-c$ in the other. In the
# rest it is 0. The classes differ in nothing else.

# %% tags=["parameters"]
correlation = 0.2  # c
pairs = 400  # κ, the number of blocks
useful = 40  # pairs in which the classes differ
n = 200  # training rows in each class
fits = 20  # training sets; the other classifiers, which are slower, get the first three
seed = 1  # of every random draw

# %%
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import weightedbn as wbn
from weightedbn.bundle import SIGMAS, Control, check, say, table


def draw(rows, rng):
    """A table with this many rows of each class, and their classes."""
    y = np.repeat([0, 1], rows)
    c = np.outer(2 * y - 1, correlation * (np.arange(pairs) < useful))
    first, noise = rng.normal(size=(2, len(y), pairs))
    second = c * first + np.sqrt(1 - c**2) * noise
    return np.stack([first, second], axis=-1).reshape(len(y), -1), y


say(f"""Here $c = {correlation}$ in {useful} of {pairs} pairs, and each class has {n} rows.""")

# %% [markdown]
# We model a pair as the network $A \to B$. It has $m = 5$ parameters: two intercepts, two variances
# and a slope. `NetworkClassifier` fits it to each pair in each class, and scores the pair by
# $n \hat J / 2$. It estimates $H$ from those scores by maximum likelihood, which is our addition,
# and then applies (3.1) with the weight (3.9). It is not told which pairs are useful.

# %% tags=["show"]
pair = wbn.GaussianNetwork(nodes=["A", "B"], edges=[("A", "B")])
weighted = wbn.NetworkClassifier(pair, literal=True)
unweighted = wbn.NetworkClassifier(pair, literal=True, weight=wbn.unit_weight)

# %% [markdown]
# The prediction needs no data. By (2.8) a useful pair has $J = 4c^2 / (1 - c^2)$, so $H$ has one
# atom at $nJ/2$ and the rest of its mass at 0.

# %%
strength = n / 2 * 4 * correlation**2 / (1 - correlation**2)
H = wbn.Prior.discrete([0, strength], [1 - useful / pairs, useful / pairs])


def limits(m):
    weights = {"(3.1), weighted": wbn.optimal_weight(H, m), "(3.1), unweighted": wbn.unit_weight}
    return pd.Series({k: wbn.limit(w, H, m=m, rho=pairs / n).risk for k, w in weights.items()})


predicted = limits(pair.m)


# %%
def products(X):
    return X[:, ::2] * X[:, 1::2]


boosting = GradientBoostingClassifier(max_features="sqrt", random_state=seed)
papers = {"(3.1), weighted": weighted, "(3.1), unweighted": unweighted}
others = {
    "naive Bayes (GaussianNB)": GaussianNB(),
    "linear (WeightedBlockClassifierCV)": wbn.WeightedBlockClassifierCV(),
    "gradient boosting": boosting,
    "boosting on each pair's product": make_pipeline(FunctionTransformer(products), boosting),
}


def errors_of_fit(number):
    rng = np.random.default_rng([seed, number])
    train, test = draw(n, rng), draw(1000, rng)
    models = papers | others if number < 3 else papers
    return {name: 1 - model.fit(*train).score(*test) for name, model in models.items()}


errors = pd.DataFrame(map(errors_of_fit, range(fits)))
columns = {"limit (3.8)": predicted, "measured": errors.mean(), "standard error": errors.sem()}
table(
    (100 * pd.DataFrame(columns, index=errors.columns)).round(1).astype(object).fillna("–"),
    f"""Error in per cent when the classes differ only in a dependence. The limit assumes a known
    $H$. The measured errors are on new rows, averaged over {fits} training sets for the paper's
    rule and over three for the others.""",
)

# %% [markdown]
# The limit drops terms of relative size $c^2$ and $m/n$ from the argument of $\Phi$. We allow for
# those and for noise, and add half a point for having to learn $H$.

# %%
margin = stats.norm.isf(predicted)
finite_n = stats.norm.pdf(margin) * margin * (correlation**2 + pair.m / n)
check(
    "network-classifier-reaches-limit",
    "Fitted to raw tables, with and without weights, the classifier errs as (3.8) predicts.",
    predicted=predicted,
    measured=errors[list(papers)].mean(),
    tolerance=SIGMAS * errors[list(papers)].sem() + finite_n + 0.005,
    control=Control("Only the slope differs, so $m = 1$.", predicted=limits(1)),
)

# %% [markdown]
# Naive Bayes and our linear classifier fail here, because each column has the same law in both
# classes. Boosting could find the pairs in principle, but has too few rows to search for them. The
# paper's rule is told which columns belong together, so the last line gives boosting the same help.
#
# The rule as printed assumes classes of equal size, and otherwise leans towards the larger one. So
# by default `NetworkClassifier` uses a refinement of ours, which agrees with it to first order.
# Both trust the family: heavy tails make useless blocks look useful, and the fit then warns.
#
# ## Try it
#
# - Set `useful = 400` and `correlation = 0.06`. With all pairs alike, the weights gain little.
# - Use our refinement, with `weighted = wbn.NetworkClassifier(pair)`.
