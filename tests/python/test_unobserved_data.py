"""Unobserved pairs in a graph, and on their way in and out."""

import itertools
import pickle

import numpy as np
import pytest

import sbmkit as sk


def as_set(pairs):
    return set(map(tuple, np.asarray(pairs).tolist()))


def random_case(rng, directed, bipartite):
    """A graph, and its possible and unobserved pairs by enumeration."""
    n = int(rng.integers(2, 8))
    sides = rng.integers(0, 2, n) if bipartite else None
    every = (itertools.permutations if directed else itertools.combinations)(range(n), 2)
    possible = [(i, j) for i, j in every if sides is None or sides[i] != sides[j]]
    silent = np.flatnonzero(rng.random(n) < rng.random())
    share = rng.choice([0, 0.2, 0.8])
    listed = [pair for pair in possible if rng.random() < share]
    hidden = {(i, j) for i, j in possible if i in silent and (directed or j in silent)}
    hidden |= set(listed)
    edges = [pair for pair in possible if pair not in hidden and rng.random() < 0.5]
    graph = sk.Graph(
        edges, n, directed=directed, sides=sides, unobserved=listed, nonrespondents=silent
    )
    return graph, possible, hidden


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("bipartite", [False, True])
def test_the_unobserved_pairs_are_those_of_an_enumeration(directed, bipartite):
    rng = np.random.default_rng(0)
    for _ in range(60):
        graph, possible, hidden = random_case(rng, directed, bipartite)
        mask, n = graph._unobserved, graph.n_nodes
        assert graph.unobserved.tolist() == sorted(map(list, hidden))
        assert (graph.n_unobserved, bool(mask)) == (len(hidden), bool(hidden))
        cells = np.array(list(itertools.product(range(n), repeat=2)))
        either = hidden if directed else hidden | {(j, i) for i, j in hidden}
        assert as_set(cells[mask.contains(cells)]) == either
        assert as_set(mask.joined().all_pairs()) == {
            (i, j) for i, j in either if i < j and (j, i) in either
        }
        assert graph.density == graph.n_edges / max(len(possible) - len(hidden), 1)
        kind = {"directed": directed, "sides": graph.sides}
        assert graph == sk.Graph(graph.edges, n, unobserved=sorted(hidden), **kind)
        assert (graph == sk.Graph(graph.edges, n, unobserved=sorted(hidden)[1:], **kind)) == (
            not hidden
        )
        assert graph == pickle.loads(pickle.dumps(graph)) == graph._with_edges(graph.edges)
        nodes = rng.permutation(n)[: n - 1]
        part = graph._with_edges(graph.edges, nodes=nodes)
        assert as_set(nodes[part.unobserved]) <= either
        assert part.n_unobserved == sum(i in nodes and j in nodes for i, j in hidden)
        assert part.n_edges == np.isin(graph.edges, nodes).all(axis=1).sum()


def test_whole_rows_and_squares_become_nonrespondents():
    row = sk.Graph([(0, 1)], 4, directed=True, unobserved=[(2, 0), (2, 1), (2, 3), (0, 3)])
    assert (row.nonrespondents.tolist(), row._unobserved.pairs.tolist()) == ([2], [[0, 3]])
    square = sk.Graph([(0, 1)], 6, unobserved=[(2, 3), (4, 2), (3, 4), (0, 5)])
    assert square.nonrespondents.tolist() == [2, 3, 4]
    assert repr(square) == "<Graph: 6 nodes, 1 edge, 4 unobserved pairs>"
    assert not len(sk.Graph([(0, 1)], 6, unobserved=[(2, 3)]).nonrespondents)


def test_a_nonrespondent_is_not_spelt_out():
    n = 10**6
    graph = sk.Graph([(0, 1)], n, directed=True, nonrespondents=np.arange(1, n))
    assert graph.n_unobserved == (n - 1) ** 2
    with pytest.raises(ValueError, match="unobserved pairs needs"):
        _ = graph.unobserved


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"unobserved": [(1, 0)]}, "from 'a' to 'b' is also given as unobserved"),
        ({"nonrespondents": [0], "directed": True}, "from 'a' to 'b' comes from a nonrespondent"),
        ({"nonrespondents": {0, 1}}, "joins two nonrespondents"),
        ({"nonrespondents": [3]}, "node 3 is among"),
        ({"nonrespondents": [-1]}, "a node in nonrespondents"),
        ({"nonrespondents": ["c"]}, "must be node indices"),
        ({"nonrespondents": [False, False, True]}, "must be node indices"),
        ({"unobserved": [0, 2]}, "unobserved must have shape"),
    ],
)
def test_bad_unobserved_pairs_are_refused(given, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sk.Graph([(0, 1)], names="abc", **given)
