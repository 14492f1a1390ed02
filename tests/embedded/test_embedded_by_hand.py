"""Embedded networks in cases small enough to work out by hand, or to integrate on a grid."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special

from weightedbn.embedded import EmbeddedNetwork, EmbeddedNetworkClassifier, log_marginal_likelihood

CELLS = np.array([[88, 72], [32, 64]])  # rows by a weak input's state, then by class


def rows_of(counts, names):
    """A table in which configuration i occurs counts[i] times."""
    rows = np.repeat(list(np.ndindex(counts.shape)), counts.ravel(), axis=0)
    return pd.DataFrame(rows, columns=list(names))


def network(arrows, **states):
    return EmbeddedNetwork(states, map(tuple, arrows.split()), "Y")


def test_three_inputs_that_each_agree_with_the_class():
    agree = [[0.8, 0.2], [0.2, 0.8]]
    tables = {"Y": [0.5, 0.5], "A": agree, "B": agree, "C": agree}
    net = network("YA YB YC", Y=2, A=2, B=2, C=2)
    assert net.log_odds(tables, {"A": 1, "B": 1, "C": 0}) == pytest.approx([np.log(4)])


def test_tables_made_from_coefficients_have_their_log_odds():
    net = network("AY YB YC AB BC", Y=3, A=3, B=2, C=4)
    rows = rows_of(np.ones((3, 2, 4), int), "ABC").to_dict("records")
    design = np.array([[term.items() <= row.items() for term in net.terms] for row in rows])
    for phi in np.random.default_rng(0).normal(size=(20, 2, len(net.terms))):
        tables = net.tables(phi)
        joint = np.einsum("ay,yab,ybc->abcy", tables["Y"], tables["B"], tables["C"]).reshape(-1, 3)
        assert np.log(joint[:, 1:] / joint[:, :1]) == pytest.approx(design @ phi.T, abs=1e-12)


@pytest.mark.parametrize(
    ("net", "linear", "coefficients", "rank"),
    [
        (network("YC AC AY", Y=2, A=2, C=2), True, 4, 4),
        (network("YC AC", Y=2, A=2, C=2), False, 4, 4),
        (network("YC AC", Y=3, A=3, C=2), False, 12, 11),
        (network("YB YC AB AC", Y=5, A=3, B=2, C=2), False, 36, 34),
    ],
    ids=["linear", "solid", "curved", "two curved children"],
)
def test_dimension_is_the_rank_of_the_map_to_log_odds(net, linear, coefficients, rank):
    grid = dict(zip(net.states, np.indices(net.states.values()), strict=True))
    tables = {v: (t + 1 / net.states[v]) / 2 for v, t in net.random_tables(0).items()}
    slopes = []
    for v, table in tables.items():
        for nudge in np.eye(table.size):  # A complex step gives a derivative to full precision.
            moved = table * (1 + 1e-20j * nudge.reshape(table.shape))
            theta = tables | {v: moved / moved.sum(axis=-1, keepdims=True)}
            joint = np.prod([theta[u][*map(grid.get, (*net.parents[u], u))] for u in theta], axis=0)
            slopes.append(np.log(joint[1:] / joint[0]).imag.ravel() * 1e20)
    assert net.dimension == np.linalg.matrix_rank(slopes, tol=1e-10) == rank
    assert (net.is_linear, net.linear_dimension) == (linear, coefficients)


def test_bic_of_a_whole_network_charges_each_node_its_dimension():
    # The best fit is uniform on 18 configurations. Y has 12 coefficients but dimension 11.
    inner_edges = {"A": [], "C": [], "Y": [("Y", "C"), ("A", "C")]}
    states = {"A": 3, "C": 2, "Y": 3}
    nodes = [EmbeddedNetwork(states, edges, target) for target, edges in inner_edges.items()]
    score = log_marginal_likelihood(nodes, rows_of(np.full((3, 2, 3), 10), "ACY"), "bic")
    assert score == pytest.approx(-180 * np.log(18) - (2 + 1 + 11) / 2 * np.log(180), abs=1e-3)


def test_sigma_and_the_standard_errors_are_those_of_the_posterior_on_a_grid():
    design = np.array([[1, 0, 0], [1, 0, 1], [1, 1, 0], [1, 1, 1]])
    truth = np.array([-0.5, 1, 1.5])
    ones = np.round(1_000 * special.expit(design @ truth)).astype(int)
    counts = np.c_[1_000 - ones, ones]
    phi = truth + np.indices([31] * 3).reshape(3, -1).T / 30 - 0.5  # 7 standard deviations each way
    log_likelihood = phi @ design.T @ ones - 1_000 * np.logaddexp(0, phi @ design.T).sum(axis=1)

    def log_masses(sigma):
        return log_likelihood - (phi**2).sum(axis=1) / (2 * sigma**2) - 3 * np.log(sigma)

    rows = rows_of(counts.reshape(2, 2, 2), "ABY")
    model = EmbeddedNetworkClassifier([("Y", "A"), ("Y", "B")]).fit(rows[["A", "B"]], rows["Y"])
    best = optimize.minimize_scalar(lambda s: -special.logsumexp(log_masses(s)), bounds=(0.1, 100))
    assert model.sigma_ == pytest.approx(best.x, rel=0.02)
    covariance = np.cov(phi.T, aweights=special.softmax(log_masses(model.sigma_)), ddof=0)
    expected = pytest.approx(np.sqrt(np.diag(covariance)), rel=np.sum(1 / counts))
    assert model.coefficient_table_["standard_error"] == expected


@pytest.mark.parametrize(("criterion", "method"), [("bic", "bic"), ("auto", "laplace")])
def test_an_input_is_kept_while_its_gain_pays_the_charge(criterion, method):
    rows = rows_of(CELLS, "AY")
    with_it, without = (
        log_marginal_likelihood(network(arrows, Y=2, A=2), rows, method) for arrows in ("YA", "")
    )
    widest = int(np.exp(with_it - without) - 1)  # One input among p is charged ln(1 + p).
    for columns in range(widest - 2, widest + 3):
        X = np.column_stack([rows["A"], *[np.arange(len(rows)) % 2] * (columns - 1)])
        model = EmbeddedNetworkClassifier(criterion=criterion).fit(X, rows["Y"])
        assert model.inputs_ == ([0] if columns <= widest else [])


def test_log_odds_are_those_observed_and_for_a_new_category_their_average():
    rows = rows_of(CELLS, "AY")
    model = EmbeddedNetworkClassifier(sigma=None).fit(rows[["A"]], rows["Y"])
    observed = np.log(CELLS[:, 1] / CELLS[:, 0])
    average = np.average(observed, weights=CELLS.sum(axis=1))
    found = special.logit(model.predict_proba(pd.DataFrame({"A": [0, 1, 2]}))[:, 1])
    assert found == pytest.approx([*observed, average], abs=1e-5)
