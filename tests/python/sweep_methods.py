"""Users' functions for the tests of sweeps."""

import numpy as np


def by_node_order(graph, model, seed):
    return model.labels


def by_guessing_the_shuffle(graph, model, seed):
    return model.labels[np.argsort(np.argsort(np.random.PCG64(seed).random_raw(graph.n_nodes)))]


def by_names(graph, model, seed):
    return [name < graph.n_nodes // 2 for name in graph.names]


def by_first_edges(graph, model, seed):
    return np.isin(np.arange(graph.n_nodes), graph.edges[: graph.n_edges // 8])


def by_eigenvector(graph, model, seed):
    return np.linalg.eigh(graph.to_numpy())[1][:, -2] > 0


def unreliable(graph, model, seed):
    if seed % 3 == 0:
        raise ZeroDivisionError("no luck")
    return by_eigenvector(graph, model, seed)
