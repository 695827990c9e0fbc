"""Planted graphs with shuffled nodes, and the karate club, for the tests of fitting."""

from pathlib import Path

import numpy as np

import sbmkit as sk

KARATE = Path(__file__).parents[2] / "examples" / "karate.txt"


def by_share(sizes, degree, inside):
    return sk.SBM.by_degree(sizes, mean_degree=degree, within=inside)


def by_ratio(n, n_blocks, ratio, sign=1, degree=10):
    """Equal blocks at this Kesten-Stigum ratio."""
    eigenvalue = sign * np.sqrt(ratio / degree)
    return sk.SBM.planted(
        [n // n_blocks] * n_blocks,
        p_in=degree * (1 + (n_blocks - 1) * eigenvalue) / n,
        p_out=degree * (1 - eigenvalue) / n,
    )


def draw(model, seed):
    graph = model.sample(seed=seed)
    place = np.random.default_rng(seed).permutation(graph.n_nodes)
    return sk.Graph(place[graph.edges], graph.n_nodes), model.labels[np.argsort(place)]


def cliques(*sizes):
    return sk.SBM.planted(sizes, p_in=1, p_out=0).sample(seed=0)


def accuracy(labels, truth):
    n_blocks = max(len(set(labels)), len(set(truth)))
    return 1 / n_blocks + (1 - 1 / n_blocks) * sk.metrics.overlap(labels, truth)
