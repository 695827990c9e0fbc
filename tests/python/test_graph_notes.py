"""The record of what was merged or dropped on the way to a graph."""

import pickle

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sbmkit as sk

pytestmark = pytest.mark.filterwarnings("ignore::sbmkit.DataWarning")

PAIRS = [(0, 1), (0, 1), (1, 2), (2, 2), (3, 3)]
MERGED = ("1 repeated edge was merged", "2 self-loops were dropped")
NO_DIRECTIONS, NO_WEIGHTS = "the directions were dropped", "the weights were dropped"


@pytest.mark.parametrize("make", [list, np.array, sk.Graph, nx.MultiGraph, igraph.Graph])
def test_every_source_leaves_the_same_record(make):
    graph = sk.as_graph(make(PAIRS))
    assert graph.notes == pickle.loads(pickle.dumps(graph)).notes == MERGED
    assert sk.as_graph(graph, weight=False).notes == MERGED
    clean = sk.Graph(graph.edges, 4)
    assert (clean, clean.notes) == (graph, ())


def test_a_file_leaves_its_changes_without_its_path_or_advice(tmp_path):
    path = tmp_path / "edges.csv"
    path.write_text("source,target,weight,day\na,b,2,x\nb,a,3,x\nb,c,0,x\nc,d,2,x\nc,d,1,x\n")
    assert sk.read_graph(path).notes == (
        NO_DIRECTIONS,
        "1 edge of weight 0 was left out",
        "2 repeated edges were merged, adding the weights",
    )


@pytest.mark.parametrize("make", [np.array, pd.DataFrame, lambda x: nx.DiGraph(np.array(x))])
def test_what_the_caller_drops_is_recorded(make):
    network = make((np.eye(12, k=1) + 3 * np.eye(12, k=-2)).tolist() * np.ones((12, 12)))
    assert sk.as_graph(network).notes == ()
    assert sk.as_graph(network, directed=False).notes == (NO_DIRECTIONS,)
    assert sk.as_graph(network, weight=False).notes == (NO_WEIGHTS,)


def test_a_symmetric_matrix_loses_nothing():
    assert sk.as_graph(1 - np.eye(5), directed=False, weight=False).notes == ()


def test_simplifying_adds_to_the_record():
    graph = sk.Graph([(0, 1), (2, 1), (1, 1)], directed=True, weights=[1, 2, 3], sides=[0, 1, 0])
    result = sk.infer(graph, sk.SBM.planted([2, 1], p_in=0.2, p_out=0.8), seed=1)
    assert result.graph.notes == (*graph.notes, NO_DIRECTIONS, NO_WEIGHTS, "the sides were dropped")
