import numpy as np
import pytest
from scipy import linalg
from sklearn.metrics import log_loss

from weightedbn.learning import WeightedBlockClassifier, WeightedBlockClassifierCV


def problem(counts, informative, shift, factors, p=1_000, seed=0):
    """Training rows and ten times as many test rows, with `factors` common factors."""
    rng, y = np.random.default_rng(seed), np.tile(np.repeat(np.arange(len(counts)), counts), 11)
    means = shift * (np.arange(p) // informative == np.arange(len(counts))[:, None])
    X = means[y] + rng.normal(size=(len(y), p))
    X += rng.normal(size=(len(y), factors)) @ rng.normal(size=(factors, p))
    n = sum(counts)
    return X[:n], y[:n], X[n:], y[n:]


@pytest.mark.parametrize("p", [8, 200])
def test_one_unweighted_ridge_is_ridge_discriminant_analysis(p):
    X, y, *_ = problem((20, 30), 4, 4, 2, p)
    Z = (X - X.mean(0)) / X.std(0)
    means = np.array([Z[y == k].mean(0) for k in (0, 1)])
    S = (Z - means[y]).T @ (Z - means[y])
    direction = linalg.solve(S + 0.3 * np.trace(S) / min(p, 48) * np.eye(p), means[1] - means[0])
    model = WeightedBlockClassifierCV(ridges=[0.3], weighted=False).fit(X, y)
    found = model.coef_[0] * X.std(0)
    np.testing.assert_allclose(found / linalg.norm(found), direction / linalg.norm(direction))


@pytest.mark.parametrize("counts", [(60, 60), (30, 90), (30, 40, 50)])
def test_a_sparse_signal_under_factors_needs_both_weights_and_whitening(counts):
    X, y, new, truth = problem(counts, 5, 1.8, 3)
    accuracy = WeightedBlockClassifierCV().fit(X, y).score(new, truth)
    assert accuracy > 0.95
    for lesser in (WeightedBlockClassifierCV(weighted=False), WeightedBlockClassifier()):
        assert lesser.fit(X, y).score(new, truth) < accuracy - 0.02


def test_strong_factors_cost_a_sparse_signal_almost_nothing():
    def accuracy(factors, seed):
        X, y, new, truth = problem((50, 50), 5, 1.2, factors, p=2_000, seed=seed)
        return WeightedBlockClassifierCV().fit(X, y).score(new, truth)

    assert np.mean([accuracy(0, seed) - accuracy(3, seed) for seed in range(5)]) < 0.02


@pytest.mark.parametrize("counts", [(60, 60), (30, 90), (30, 40, 50)])
def test_confidence_matches_accuracy_on_a_dense_signal_under_factors(counts):
    excess = []
    for seed in range(5):
        X, y, new, truth = problem(counts, 300, 0.2, 3, seed=seed)
        p = WeightedBlockClassifierCV().fit(X, y).predict_proba(new)
        assert log_loss(truth, p) < 0.8 * log_loss(y, [np.bincount(y) / len(y)] * len(y))
        excess.append(p.max(1).mean() - (p.argmax(1) == truth).mean())
    assert abs(np.mean(excess)) < 0.05


@pytest.mark.parametrize("counts", [(30, 30), (15, 45), (20, 20, 20)])
def test_shuffled_labels_give_chance(counts):
    excess = []
    for seed in range(40):  # the rare fit that is fooled loses about 0.1, so average many
        X, y, new, truth = problem(counts, 5, 1, 3, seed=seed)
        model = WeightedBlockClassifierCV().fit(X, np.random.default_rng(seed).permutation(y))
        chance = log_loss(y, [np.bincount(y) / len(y)] * len(y))
        excess.append(log_loss(truth, model.predict_proba(new)) - chance)
    assert abs(np.mean(excess)) < 0.03


@pytest.mark.parametrize(
    "options",
    [{"ridges": []}, {"ridges": [0]}, {"ridges": 1}, {"n_folds": 1}, {"weighted": "no"}],
)
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must"):
        WeightedBlockClassifierCV(**options).fit(np.eye(6), [0, 1] * 3)


def test_too_large_a_problem():
    X = np.broadcast_to(0.0, (4_001, 4_001))
    with pytest.raises(ValueError, match="at most 4,000"):
        WeightedBlockClassifierCV().fit(X, np.arange(4_001) % 2)
