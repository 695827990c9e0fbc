"""Unobserved pairs in a graph, and on their way in and out."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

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


def read(tmp_path, text, **options):
    (path := tmp_path / "network.csv").write_text(text)
    return sk.read_graph(path, **options)


def survey(n=9):
    """Nodes 0 and 4 did not respond, and one other cell is unknown."""
    matrix = (np.random.default_rng(1).random((n, n)) < 0.4) * (1 - np.eye(n))
    matrix[[0, 4]] = matrix[2, 1] = np.nan
    return matrix


@pytest.mark.parametrize("n", [5, 9, 30])
def test_na_means_the_same_in_every_kind_of_matrix(tmp_path, n):
    matrix = survey(n)
    expected = sk.Graph(
        np.argwhere(matrix == 1), n, directed=True, unobserved=[(2, 1)], nonrespondents=[0, 4]
    )
    frame = pd.DataFrame(matrix)
    for given in (
        matrix,
        np.ma.masked_equal(np.nan_to_num(matrix, nan=9).astype(int), 9),
        scipy.sparse.csr_array(matrix),
        frame,
        frame.astype("Int64"),
        frame.astype(object),
    ):
        assert sk.as_graph(given) == expected
    for labelled in (False, True):
        text = frame.astype("Int64").to_csv(na_rep="NA", header=labelled, index=labelled)
        graph = read(tmp_path, text)
        assert graph == expected
        assert (graph.nonrespondents.tolist(), graph.weights) == ([0, 4], None)
    np.fill_diagonal(matrix, 0)
    np.testing.assert_array_equal(expected.to_numpy(), matrix)


def test_na_in_an_incidence_matrix_and_blank_cells(tmp_path):
    text = ",w,x,y,z\na,NA,1,,1\nb,1,0,NA,0\nc,0,1,1,\n"
    graph = read(tmp_path, text)
    assert (graph.n_edges, graph.unobserved.tolist()) == (5, [[0, 3], [0, 5], [1, 5], [2, 6]])
    assert sk.as_graph(pd.read_csv(tmp_path / "network.csv", index_col=0)) == graph


def test_a_triangle_of_na_is_an_undirected_matrix(tmp_path):
    full = np.random.default_rng(0).random((8, 8)).round(2) + 1
    upper = np.where(np.tri(8, dtype=bool), np.nan, full)
    upper[0, 1] = np.nan
    frame = pd.DataFrame(upper, list("abcdefgh"), list("abcdefgh"))
    (path := tmp_path / "upper.csv").write_text(frame.to_csv(na_rep="NA"))
    for given in (upper, upper.T, frame, path):
        with pytest.warns(sk.DataWarning, match="half-filled"):
            graph = sk.as_graph(given)
        assert (graph.directed, graph.unobserved.tolist()) == (False, [[0, 1]])
        assert graph.weights.tolist() == full[np.triu_indices(8, 1)][1:].tolist()


def test_na_in_a_list_is_unobserved_unless_another_row_observes_the_pair(tmp_path):
    text = "source,target,weight\na,b,1\nb,c,NA\nc,d,1\na,d,NA\n"
    graph = read(tmp_path, text)
    assert (graph.n_edges, graph.weights, graph.unobserved.tolist()) == (2, None, [[0, 3], [1, 2]])
    assert sk.as_graph(pd.read_csv(tmp_path / "network.csv")) == graph
    assert read(tmp_path, text, weight=False) == graph
    with pytest.warns(sk.DataWarning, match="ignored 1 NA weight"):
        assert read(tmp_path, text + "d,a,0\n").unobserved.tolist() == [[1, 2]]
    assert read(tmp_path, text + "d,a,1\n", directed=True).n_unobserved == 2


def test_dropping_directions_keeps_what_was_seen_either_way():
    matrix = np.array([[0, 2, 3, 0], [2, 0, 0, 5], [3, 0, 0, 0], [0, 5, 0, 0.0]])
    matrix[[2, 3]] = np.nan
    for given in (matrix, sk.as_graph(matrix)):
        with pytest.warns(sk.DataWarning, match="4 pairs seen one way only"):
            graph = sk.as_graph(given, directed=False)
        assert (graph.weights.tolist(), graph.unobserved.tolist()) == ([2, 3, 5], [[2, 3]])
    with pytest.warns(sk.DataWarning, match="an arc each way"):
        assert sk.as_graph(graph, directed=True).unobserved.tolist() == [[2, 3], [3, 2]]
    with pytest.warns(sk.DataWarning, match="unobserved pairs count as absent"):
        assert graph._simplified().n_unobserved == 0


def test_nonrespondents_by_name(tmp_path):
    text = "source,target\n1,2\n2,4\n4,5\n"
    (path := tmp_path / "silent.txt").write_text("name\n5\n3\n")
    for given in ([3, 5], np.array([5, 3]), "3, 5", path, str(path)):
        with pytest.warns(sk.DataWarning, match="added the nonrespondent"):
            graph = read(tmp_path, text, directed=True, nonrespondents=given)
        assert (graph.names, graph.nonrespondents.tolist()) == (range(1, 6), [2, 4])
        assert graph.edges.tolist() == [[0, 1], [1, 3], [3, 4]]
    with pytest.raises(ValueError, match="from 2 to 4 comes from a nonrespondent"):
        read(tmp_path, text, directed=True, nonrespondents=[2])
    with pytest.warns(sk.DataWarning, match="leave no pair unobserved"):
        read(tmp_path, text, nonrespondents=[2])
    with pytest.raises(ValueError, match="no node for the nonrespondent 20"):
        sk.as_graph(survey(), nonrespondents=[20])
    with pytest.raises(TypeError, match="not of flags"):
        sk.as_graph(survey(), nonrespondents=np.ones(9, dtype=bool))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("bipartite", [False, True])
@pytest.mark.filterwarnings("ignore:.*every pair that is not NA")
def test_saving_keeps_unobserved_pairs_or_warns(tmp_path, directed, bipartite):
    rng = np.random.default_rng(2)
    for index in range(12):
        graph = random_case(rng, directed, bipartite)[0]
        if index % 2:
            graph = graph._with_edges(graph.edges, rng.random(graph.n_edges))
        for suffix in (".csv", ".txt", ".mtx"):
            graph.save(path := tmp_path / f"graph{suffix}")
            assert sk.read_graph(path) == graph
        if graph.n_unobserved:
            with pytest.warns(sk.DataWarning, match="will look absent"):
                graph.save(tmp_path / "graph.graphml")
    graph = sk.as_graph(survey())
    assert sk.as_graph(graph.to_pandas()) == graph
    for convert in (graph.to_scipy, graph.to_networkx):
        with pytest.warns(sk.DataWarning, match="17 unobserved pairs will look absent"):
            convert()
