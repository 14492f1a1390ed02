from itertools import combinations, pairwise, product

import numpy as np
import pytest
from scipy import stats

import weightedbn as wbn
from weightedbn.families.consistency import require_consistent

UNIT = {"unit": wbn.unit_weight}


def random_edges(nodes, rng):
    """A DAG whose order is not that of the list of nodes."""
    return [edge for edge in combinations(rng.permutation(nodes).tolist(), 2) if rng.random() < 0.6]


def parents(network, node):
    return [parent for parent, child in network.edges if child == node]


def random_discrete(seed):
    rng = np.random.default_rng(seed)
    states = {node: rng.integers(2, 4) for node in "ABCD"[: rng.integers(1, 5)]}
    graph = wbn.DiscreteNetwork(states, random_edges(list(states), rng))
    tables = {
        node: rng.dirichlet(np.full(size, 5), [states[parent] for parent in parents(graph, node)])
        for node, size in states.items()
    }
    return wbn.DiscreteNetwork(states, graph.edges, tables=tables), tables


def random_gaussian(seed):
    rng = np.random.default_rng(seed)
    nodes = list("ABCD"[: rng.integers(1, 5)])
    edges = random_edges(nodes, rng)
    given = {
        "intercepts": {node: rng.normal(0, 3) for node in nodes},
        "slopes": rng.normal(size=len(edges)),
        "variances": {node: rng.lognormal() for node in nodes},
    }
    return wbn.GaussianNetwork(nodes, edges, **given), given


@pytest.mark.parametrize("seed", range(8))
def test_a_discrete_network_is_the_product_of_its_tables(seed):
    network, tables = random_discrete(seed)
    expected = []
    for joint in product(*map(range, network.states.values())):
        state = dict(zip(network.nodes, joint, strict=True))
        cells = {node: (*(state[p] for p in parents(network, node)), state[node]) for node in state}
        expected.append(np.prod([tables[node][cell] for node, cell in cells.items()]))
    np.testing.assert_allclose(network.moments(network.centre)[0], expected)
    assert network.m == sum(table[..., 1:].size for table in tables.values())


@pytest.mark.parametrize("seed", range(8))
def test_a_gaussian_network_has_the_density_of_its_regressions(seed):
    network, given = random_gaussian(seed)
    x = np.random.default_rng(seed).normal(size=len(network.nodes))
    value = dict(zip(network.nodes, x, strict=True))
    mean = dict(given["intercepts"])
    for (parent, child), slope in zip(network.edges, given["slopes"], strict=True):
        mean[child] += slope * value[parent]
    expected = sum(
        stats.norm.logpdf(value[node], mean[node], np.sqrt(given["variances"][node]))
        for node in network.nodes
    )
    eta, offset = network.natural(network.centre)
    z = np.r_[1, x]
    constant = x.size * np.log(2 * np.pi) / 2
    assert eta @ np.outer(z, z).ravel() - offset - constant == pytest.approx(expected)
    law = stats.multivariate_normal(*network.mean_and_covariance(network.centre))
    assert law.logpdf(x) == pytest.approx(expected)
    assert network.m == 2 * len(network.nodes) + len(network.edges)


@pytest.mark.parametrize("make", [random_discrete, random_gaussian])
@pytest.mark.parametrize("seed", range(8))
def test_the_methods_of_any_network_agree(make, seed):
    network, _ = make(seed)
    require_consistent(network, n=2 + seed)
    theta, _ = network.parameters([1, 5], 30)
    slope = np.random.default_rng(seed).normal(size=network.natural(theta)[0].shape)
    np.testing.assert_allclose(
        network.linear_moments(theta, slope), wbn.Family.linear_moments(network, theta, slope)
    )


@pytest.mark.parametrize("make", [random_discrete, random_gaussian])
def test_scores_of_unequal_classes_are_noncentral_chi_square(make):
    network, _ = make(1)
    u = wbn.simulate_scores([6.0], family=network, n=(10**5, 10**6), replicates=5000, seed=0)
    assert stats.ks_1samp(u[:, 0], stats.ncx2(network.m, 6).cdf).pvalue > 1e-6


def test_sparse_tables_run_at_any_sample_size():
    states = {"A": 4, "B": 4, "C": 3}
    rare = {"A": [0.97, 0.01, 0.01, 0.01]}
    network = wbn.DiscreteNetwork(states, [("A", "C"), ("B", "C")], tables=rare)
    for n in (2, 30):
        run = wbn.simulate(UNIT, [0, 3, 40], family=network, n=n, replicates=200, seed=0)
        assert 0 < run.risk["unit"].value < 0.5


@pytest.mark.parametrize(
    "network",
    [
        wbn.DiscreteNetwork(
            {"A": 3, "B": 4},
            [("A", "B")],
            tables={"A": np.full(3, 1 / 3), "B": np.full((3, 4), 1 / 4)},
            differ_in=[("A", "B")],
        ),
        wbn.GaussianNetwork(["A", "B"], [("A", "B")], slopes=[0], differ_in=[("A", "B")]),
    ],
)
def test_naive_bayes_sees_no_strength_in_a_dependence(network):
    design = {"family": network, "n": 10**5, "replicates": 4000, "seed": 0}
    for edges, strength in [([], 0), ([("A", "B")], 9), ([("B", "A")], 9)]:
        u = wbn.simulate_scores([9.0], fitted_edges=edges, **design)[:, 0]
        expected = network.with_edges(edges).m + strength
        assert u.mean() == pytest.approx(expected, abs=5 * stats.sem(u))


def test_classes_differ_only_at_the_named_node():
    network = wbn.DiscreteNetwork({"A": 2, "B": 3}, [("A", "B")], differ_in=["A"])
    first, second = map(network.tables, network.parameters(4, 100))
    np.testing.assert_allclose(first["B"], second["B"])
    assert first["A"][1] > second["A"][1]


def test_the_largest_blocks_run():
    names = [f"x{i}" for i in range(30)]
    for network in [
        wbn.DiscreteNetwork(dict.fromkeys(names[:12], 2), pairwise(names[:12])),
        wbn.GaussianNetwork(names, combinations(names, 2)),
    ]:
        u = wbn.simulate_scores([0], family=network, n=10**5, replicates=50, seed=0)[:, 0]
        assert u.mean() == pytest.approx(network.m, abs=5 * np.sqrt(2 * network.m / 50))


@pytest.mark.parametrize("kind", [wbn.GaussianNetwork, wbn.DiscreteNetwork])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"edges": [("A", "B"), ("B", "A")]}, "cycle: . → . → ."),
        ({"edges": [("A", "A")]}, "cycle: A → A"),
        ({"edges": [("A", "Z")]}, "unknown node 'Z'"),
        ({"edges": [("A", "B"), ("A", "B")]}, "repeated"),
        ({"edges": ["A", "B"]}, "pairs"),
        ({"differ_in": [("A", "B")]}, "not one of the edges"),
        ({"differ_in": "A"}, "must be a list"),
        ({"differ_in": []}, "must name"),
    ],
)
def test_a_bad_graph_is_refused(kind, arguments, cause):
    nodes = {"A": 2, "B": 2} if kind is wbn.DiscreteNetwork else ["A", "B"]
    with pytest.raises(ValueError, match=cause):
        kind(nodes, **arguments)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: wbn.DiscreteNetwork(dict.fromkeys(range(40), 2)), "too large"),
        (lambda: wbn.DiscreteNetwork(dict.fromkeys("ABCDEF", 9)), "too large"),
        (lambda: wbn.DiscreteNetwork({"A": 10**9}), "too large"),
        (lambda: wbn.DiscreteNetwork({"A": 40, "B": 40}, [("A", "B")]), "1,599 parameters"),
        (lambda: wbn.DiscreteNetwork({}), "at least one node"),
        (lambda: wbn.DiscreteNetwork({"A": 1}), "states of 'A'"),
        (lambda: wbn.DiscreteNetwork({"A": 2}, tables={"A": [1, 0]}), "positive"),
        (lambda: wbn.DiscreteNetwork({"A": 2}, tables={"A": [0.5, 0.6]}), "sum to 1"),
        (lambda: wbn.DiscreteNetwork({"A": 2}, tables={"A": [[0.5, 0.5]]}), "shape"),
        (lambda: wbn.DiscreteNetwork({"A": 2}, tables={"a": [0.5, 0.5]}), "unknown node"),
        (lambda: wbn.GaussianNetwork(range(31)), "too large"),
        (lambda: wbn.GaussianNetwork(["A", "A"]), "repeated"),
        (lambda: wbn.GaussianNetwork(["A"], slopes=[1]), "slopes"),
        (lambda: wbn.GaussianNetwork(["A"], variances={"A": 0}), "variance of 'A'"),
        (lambda: wbn.GaussianNetwork(["A"], intercepts={"A": 1e8}), "mean square of 'A'"),
        (lambda: wbn.GaussianNetwork(["A"]).parameters(1e5, 30), "outside the"),
    ],
)
def test_bad_sizes_and_parameters_are_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


def test_a_regression_needs_enough_samples():
    network = wbn.GaussianNetwork(["A", "B", "C"], [("A", "C"), ("B", "C")])
    with pytest.raises(ValueError, match="needs 4 samples"):
        wbn.simulate_scores([1], family=network, n=(3, 50), replicates=5, seed=0)
