"""The Graph class, and graphs going to and from other libraries."""

import itertools
import multiprocessing
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import sbmkit as sk
from sbmkit.files import DataWarning
from systems import needs_unix

PATH = sk.Graph([[0, 1], [1, 2]], 4)
NAMED = sk.Graph(PATH.edges, names=["c", "a", ("x", 1), 7], attributes={"age": [1, None, 3, 4]})


def test_edges_are_simple_sorted_and_read_only():
    graph = sk.Graph([[2, 1], [0, 1], [1, 0], [3, 3]])
    assert graph == PATH
    assert hash(graph) == hash(PATH)
    assert (graph.degrees.tolist(), graph.density) == ([1, 2, 1, 0], 1 / 3)
    with pytest.raises(ValueError, match="read-only"):
        graph.edges[0, 0] = 3


def test_equality_compares_names_and_edges():
    assert sk.Graph(PATH.edges, names=np.arange(4)) == PATH
    assert PATH not in (NAMED, sk.Graph(PATH.edges), sk.Graph([[0, 1], [1, 3]]), "graph")


@pytest.mark.parametrize(
    "edges",
    [
        *(None, 5, "0 1", range(10**12), itertools.count(), {"a": 1}, [1, 2], [[0, 1], [2]]),
        *([[0, 1, 2]], [[0, -1]], [[0, 0.5]], [[0, np.nan]], [[0, None]], [[0, 2**31]]),
        *([[0, 10**30]], [["a", "b"]], np.array([[0, 2**64 - 1]], dtype=np.uint64), np.array(3)),
        *(np.array([[0, 1j]]), np.broadcast_to(1, (10**13, 2)), [range(10**12)]),
        scipy.sparse.eye_array(2),
    ],
    ids=lambda edges: type(edges).__name__,
)
def test_anything_else_is_refused_at_once(edges):
    with pytest.raises((ValueError, TypeError)):
        sk.Graph(edges)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_nodes": 2}, "outside a graph of 2"),
        ({"n_nodes": 10**10}, "at most"),
        ({"weights": [1]}, r"shape \(2,\)"),
        ({"weights": [1, np.nan]}, "from 1 to 2 .* not a finite number"),
        ({"sides": [0, 1, 2]}, "0 or 1"),
        ({"sides": [0, 1, 1]}, "from 1 to 2 joins two nodes of one side"),
        ({"names": "aba"}, "two nodes are named 'a'"),
        ({"names": "abc", "n_nodes": 4}, "3 values for 4 nodes"),
        ({"attributes": {"age": [1]}}, "'age' has 1 value for 3 nodes"),
    ],
)
def test_nodes_must_fit(options, message):
    with pytest.raises(ValueError, match=message):
        sk.Graph(PATH.edges, **options)


def test_arcs_keep_their_order_and_repeats_add_their_weights():
    edges, weights = [[2, 1], [0, 1], [1, 0], [2, 1], [3, 3], [0, 3]], [1, 2, 4, 8, 16, 0]
    graph = sk.Graph(edges, directed=True, weights=weights, sides=[0, 1, 0, 1])
    assert (graph.edges.tolist(), graph.weights.tolist()) == ([[0, 1], [1, 0], [2, 1]], [2, 4, 9])
    assert (graph.degrees.tolist(), graph.density) == ([2, 3, 1, 0], 3 / 8)
    assert repr(graph) == "<Graph: 4 nodes, 3 edges, directed, weighted, bipartite>"
    assert pickle.loads(pickle.dumps(graph)) == graph != PATH
    undirected = sk.Graph(edges, weights=weights)
    assert (undirected.edges.tolist(), undirected.weights.tolist()) == ([[0, 1], [1, 2]], [6, 9])
    for each in (graph, undirected):
        assert np.array_equal(each.to_numpy(), nx.to_numpy_array(each.to_networkx()))
        assert np.array_equal(each.to_numpy(), each.to_scipy().toarray())


def test_methods_simplify_with_a_note():
    graph = sk.Graph([[1, 0], [0, 1], [2, 1]], directed=True, weights=[1, 2, 3], sides=[0, 1, 0, 0])
    with pytest.warns(DataWarning, match="directions are ignored; weights are not used; sides"):
        assert sk.log_joint(graph, [0, 0, 1, 1]) == sk.log_joint(PATH, [0, 0, 1, 1])
    with pytest.raises(ValueError, match=r"from 0 to 1 .* signed networks"):
        sk.log_joint(sk.Graph([[0, 1]], weights=[-1]), [0, 1])


def test_pickling_keeps_everything():
    network = nx.Graph([("b", "a", {"since": 3})])
    network.add_node("c", age=2)
    graph = pickle.loads(pickle.dumps(sk.as_graph(network)))
    assert nx.utils.graphs_equal(graph.to_networkx(), network)


def test_names_stay_text_in_a_notebook():
    graph = sk.Graph([[0, 1]], names=["<b>[red]", "\x1b[2J"], attributes={"<i>": [1, 2]})
    assert repr(graph) == "<Graph: 2 nodes, 1 edge>"
    inside = graph._repr_html_().removeprefix("<pre>").removesuffix("</pre>")
    assert "&lt;b&gt;[red]" in inside
    assert not set("<\x1b") & set(inside)


@pytest.mark.parametrize("library", ["networkx", "igraph"])
@pytest.mark.parametrize("graph", [PATH, NAMED])
def test_round_trip_through_a_library(graph, library):
    back = sk.as_graph(getattr(graph, f"to_{library}")())
    assert (back, back.attributes) == (graph, graph.attributes)


def test_directed_multigraphs_are_merged_aloud():
    edges = [(0, 1), (1, 0), (1, 2), (1, 2), (3, 3)]
    for network in (nx.MultiDiGraph(edges), igraph.Graph(edges, directed=True)):
        with pytest.warns(DataWarning, match="merged 1 .*dropped 1") as caught:
            assert sk.as_graph(network) == sk.Graph(edges, directed=True)
        assert [warning.filename for warning in caught] == [__file__]
        with pytest.warns(DataWarning, match="merged 2 .*dropped 1"):
            assert sk.as_graph(network, directed=False) == PATH


def test_an_undirected_edge_becomes_an_arc_each_way():
    with pytest.warns(DataWarning, match="2 undirected edges as an arc each way"):
        graph = sk.as_graph(sk.Graph(PATH.edges, weights=[2, 3]), directed=True)
    assert graph == sk.Graph([[0, 1], [1, 0], [1, 2], [2, 1]], directed=True, weights=[2, 2, 3, 3])


def test_sides_of_objects():
    expected = sk.Graph([[0, 2], [1, 2]], sides=[0, 0, 1])
    for network in (nx.complete_bipartite_graph(2, 1), igraph.Graph.Full_Bipartite(2, 1)):
        assert sk.as_graph(network) == expected
        assert sk.as_graph(network, bipartite=False).sides is None
    with pytest.raises(ValueError, match="needs a node attribute"):
        sk.as_graph(nx.path_graph(3), bipartite=True)
    cells = np.array([[0, 2, 0, 0, 1], [0, 0, 0, 3, 0], [0, 0, 1, 0, 0]])
    for matrix in (cells, cells.tolist(), scipy.sparse.csr_array(cells)):
        with pytest.warns(DataWarning, match="'row:0' and 'column:0'"):
            graph = sk.as_graph(matrix)
        assert graph.sides.tolist() == [0] * 3 + [1] * 5
        assert np.array_equal(graph.to_numpy()[:3, 3:], cells)


def test_a_correlation_matrix_is_undirected_despite_rounding():
    matrix = np.corrcoef(np.random.default_rng(1).normal(size=(30, 8)))
    with pytest.warns(DataWarning, match="30 self-loops"):
        graph = sk.as_graph(matrix)
    assert not graph.directed
    assert np.allclose(graph.to_numpy(), matrix - np.eye(30))


def test_ids_are_not_taken_for_indices():
    ring = np.column_stack([np.arange(200), np.roll(np.arange(200), 1)])
    for pairs in (ring + 1001, ring + 101, 3 * ring, (ring + 1001).tolist()):
        with pytest.raises(ValueError, match=r"DataFrame\(pairs\).*Graph\(pairs\)"):
            sk.as_graph(pairs)
        assert sk.as_graph(pd.DataFrame(pairs)).n_nodes == 200
    with pytest.warns(DataWarning, match="1 number .* as isolated nodes"):
        assert sk.as_graph(ring + 1).n_nodes == 201


def test_views_and_undirected_multigraphs():
    network = nx.MultiGraph([(0, 1), (1, 0), (1, 2), (3, 3), (3, 4)])
    with pytest.warns(DataWarning, match=": merged 1 repeated edge; dropped 1 self-loop$"):
        assert sk.as_graph(network.subgraph(range(4))) == PATH
    assert sk.as_graph(nx.MultiGraph()) == sk.Graph([])


def test_weights_of_objects():
    network = nx.Graph()
    network.add_weighted_edges_from([(0, 1, 2.5), (1, 2, 1), (2, 3, 0)])
    with pytest.warns(DataWarning, match="left out 1 edge of weight 0$"):
        assert sk.as_graph(network) == sk.Graph(PATH.edges, 4, weights=[2.5, 1])
    nx.set_edge_attributes(network, 7, "hours")
    graph = sk.as_graph(network, weight="hours")
    assert graph.to_networkx().edges[0, 1] == {"hours": 7, "weight": 7, "input_weight": 2.5}
    with pytest.raises(ValueError, match="no attribute 'days', but the attributes 'weight'"):
        sk.as_graph(network, weight="days")


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
@pytest.mark.parametrize("kind", [scipy.sparse.csr_array, scipy.sparse.csr_matrix])
def test_sparse_matrices(kind, layout):
    assert sk.as_graph(kind(PATH.to_scipy()).asformat(layout)) == PATH


def test_stored_zeros_are_no_edges_and_the_matrix_is_untouched():
    matrix = scipy.sparse.coo_array(([1, 1, 0, 2, -2], ([0, 1, 2, 0, 0], [1, 2, 3, 3, 3])), (4, 4))
    assert sk.as_graph(matrix, directed=True) == sk.Graph(PATH.edges, 4, directed=True)
    assert matrix.nnz == 5


def test_without_igraph_to_igraph_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "igraph", None)
    with pytest.raises(ImportError, match="pip install igraph"):
        sk.Graph([[0, 1]]).to_igraph()


def test_a_huge_empty_matrix_needs_no_memory():
    assert sk.as_graph(scipy.sparse.coo_array((10**9, 10**9))).n_nodes == 10**9


def test_arrays_and_lists():
    dense = PATH.to_numpy()
    assert np.array_equal(dense, nx.to_numpy_array(PATH.to_networkx()))
    for matrix in (dense, dense.astype(bool), dense.astype(object), dense.tolist()):
        assert sk.as_graph(matrix) == PATH
    for pairs in (PATH.edges, PATH.edges.astype(float), [(0, 1), (2, 1)]):
        assert sk.as_graph(pairs) == sk.Graph(PATH.edges)
    assert sk.as_graph(np.array([[0, 1], [1, 0]])) == sk.Graph([[0, 1]])
    assert sk.as_graph([("b", "a"), ("b", "c")]) == sk.Graph(PATH.edges, names="abc")


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (np.zeros(3), "shape"),
        (np.arange(40).reshape(8, 5), "not clear that this is an edge list"),
        (np.full((3, 3), np.nan), "every cell off the diagonal is NA"),
        (np.full((3, 3), "x"), "real numbers"),
        (np.broadcast_to(0, (10**7, 10**7)), "memory"),
        ([("a", "b", 1), ("a", "b")], "pair"),
        ([("a", None)], "two node names"),
        (pd.DataFrame({"source": ["a"], "target": [None]}), "line 2: .* lacks a node.* NA,"),
        (pd.DataFrame({"only": [1, 2]}), "two columns"),
        (object(), "cannot take"),
    ],
)
def test_bad_networks(network, message):
    with pytest.raises((ValueError, TypeError), match=message):
        sk.as_graph(network)


def test_edge_tables():
    table = pd.DataFrame({"kind": ["y", "x"], "Target": [30, 10], "Source": [20.0, 20.0]})
    with pytest.warns(DataWarning, match="ignored column 'kind'"):
        graph = sk.as_graph(table)
    assert graph == sk.Graph(PATH.edges, names=[10, 20, 30])
    columns = {"source": [10, 20], "target": [20, 30], "kind": ["x", "y"]}
    assert graph.to_pandas().to_dict("list") == columns
    assert sk.as_graph(pd.DataFrame([[5, 6], [6, 7]])) == sk.Graph(PATH.edges, names=[5, 6, 7])


def test_adjacency_tables_are_matched_by_name():
    graph = sk.Graph(PATH.edges, names="cabd")
    assert sk.as_graph(nx.to_pandas_adjacency(graph.to_networkx())[list("abcd")]) == graph


def read_and_score(path):
    degrees = sk.read_graph(path).degrees
    return sk.metrics.ami(degrees, degrees // 2)


@needs_unix
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forks_agree(tmp_path):
    sk.SBM([3000], [[0.004]]).sample(seed=1).save(path := tmp_path / "g.txt")
    expected = [read_and_score(path)] * 4
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(read_and_score, [path] * 4)) == expected
    with multiprocessing.get_context("fork").Pool(2) as processes:
        assert processes.map(read_and_score, [path] * 4) == expected
