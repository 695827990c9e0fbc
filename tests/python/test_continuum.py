"""Blocks that tile a continuum, told from blocks that are groups."""

import networkx as nx
import numpy as np
import pytest
from scipy.spatial import Delaunay, KDTree

import sbmkit as sk
from planted import KARATE
from sbmkit.inference.fitting.continuum import WARNING, tiles_a_continuum

UNIFORM = np.random.default_rng(1).random((500, 2))
CLUSTERED = np.random.default_rng(1).normal(size=(450, 2)) + 9 * np.repeat(np.eye(3, 2), 150, 0)


def nearest_neighbours(points):
    nearest = KDTree(points).query(points, 9)[1]
    return sk.Graph([(row[0], other) for row in nearest for other in row[1:]])


def triangulation(points):
    corners = Delaunay(points).simplices
    return sk.Graph(np.vstack([corners[:, :2], corners[:, 1:], corners[:, ::2]]))


def planted(sizes, degree, within):
    return sk.SBM.by_degree(sizes, mean_degree=degree, within=within).sample(seed=1)


def bipartite_groups():
    probabilities = np.kron([[0, 1], [1, 0]], 0.004 + 0.3 * np.eye(10))
    edges = sk.SBM([30] * 20, probabilities).sample(seed=1).edges
    return sk.Graph(edges, sides=np.repeat([0, 1], 300))


CONTINUA = {
    "grid": lambda: nx.grid_2d_graph(20, 20),
    "honeycomb": lambda: nx.hexagonal_lattice_graph(18, 18),
    "cubic torus": lambda: nx.grid_graph([9, 9, 9], periodic=True),
    "small world": lambda: nx.watts_strogatz_graph(400, 6, 0.03, seed=1),
    "triangulation": lambda: triangulation(UNIFORM),
    "nearest neighbours": lambda: nearest_neighbours(UNIFORM),
    "geometric": lambda: nx.random_geometric_graph(500, 0.1, seed=1),
}
GROUPS = {
    "sparse": lambda: planted([400] * 2, 4, 0.92),
    "dense and weak": lambda: planted([100] * 2, 60, 0.6),
    "disassortative": lambda: planted([100] * 3, 20, 0.1),
    "bipartite": bipartite_groups,
    "ring of cliques": lambda: nx.ring_of_cliques(20, 6),
    "clusters of points": lambda: nearest_neighbours(CLUSTERED),
    "karate": lambda: KARATE,
    "no edges": lambda: sk.Graph([], 5),
}


@pytest.mark.parametrize("name", [*CONTINUA, *GROUPS])
def test_a_continuum_is_told_from_groups(name):
    fit = sk.fit((CONTINUA | GROUPS)[name](), seed=1, threads=1, runs=2, sweeps=8)
    assert fit.n_blocks > 1 or not fit.graph.n_edges
    answers = {tiles_a_continuum(fit.graph, fit.labels, seed) for seed in range(5)}
    assert answers == {name in CONTINUA}


def test_chance_meetings_in_a_large_sparse_graph_are_no_continuum():
    model = sk.SBM.by_degree([100_000] * 3, mean_degree=4, within=0.7)
    graph = model.sample(seed=1)
    assert not any(tiles_a_continuum(graph, model.labels, seed) for seed in range(5))


def test_the_check_warns_of_a_grid():
    check = sk.fit(nx.grid_2d_graph(20, 20), seed=1, threads=1).check(seed=2)
    assert check.continuum
    assert WARNING in check.misses
