"""Timed jobs for embedded classifiers. Each builds its data and returns the call to time."""

import numpy as np

from weightedbn.embedded import EmbeddedNetwork, EmbeddedNetworkClassifier


def tree_of_200_inputs():
    """Dimensions, θ → φ → θ and 1,000 posteriors, for three classes and a tree of inputs."""
    rng = np.random.default_rng(0)
    states = {"Y": 3} | {i: int(rng.integers(2, 5)) for i in range(200)}
    edges = [("Y", i) for i in range(200)] + [(int(rng.integers(i)), i) for i in range(1, 200)]
    source = EmbeddedNetwork(states, edges, "Y")
    tables = source.random_tables(rng)
    x = source.sample(tables, 1_000, rng)

    def job():
        network = EmbeddedNetwork(states, edges, "Y")  # A new one has nothing cached.
        recovered = network.tables(network.coefficients(tables))
        sizes = network.dimension, network.linear_dimension, network.is_linear
        return sizes, network.posterior(recovered, x)

    return job


def selection():
    """Selection over 36 string columns and 10,000 rows; 12 inputs matter and the rest echo them."""
    rng = np.random.default_rng(0)
    states = {"Y": 3} | {i: int(rng.integers(2, 5)) for i in range(36)}
    edges = [("Y", i) for i in range(12)] + [(int(rng.integers(i)), i) for i in range(1, 36)]
    network = EmbeddedNetwork(states, edges, "Y")
    data = network.sample(network.random_tables(rng), 10_000, rng)
    X = np.array(list("abcd"), object)[np.column_stack([data[i] for i in range(36)])]
    return lambda: EmbeddedNetworkClassifier().fit(X, data["Y"])
