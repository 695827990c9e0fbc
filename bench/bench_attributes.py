"""`fit` with node attributes: beside graph-tool and the fit without them, and as it grows."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import sbmkit as sk
from attributed import WITH_WORDS, idle_table, planted, topics, with_words
from beside_graph_tool import graph_tool
from harness import Row, best_time
from networks import FIRST_SEED, timed


def seconds_of(graph, attributes=None):
    return timed(sk.fit, graph, attributes=attributes)[0]


def with_words_as_nodes(graph, words):
    nodes, columns = words.nonzero()
    edges = np.vstack([graph.edges, np.column_stack([nodes, graph.n_nodes + columns])])
    return sk.Graph(edges, graph.n_nodes + words.shape[1])


def run(peers):
    for name in WITH_WORDS if peers.data else ():
        graph, words, truth = with_words(peers.data, name)
        seconds = seconds_of(graph, words)
        theirs, found = graph_tool(peers, "nested", with_words_as_nodes(graph, words))
        target = 20 if name == "cora" else 2
        note = f"their NMI {sk.metrics.nmi(found[0][: len(truth)], truth):.2f}" if found else ""
        yield Row(name, "Python", seconds, "graph-tool, words as nodes", theirs, target, note=note)
        yield Row(name, "Python", seconds, "edges alone", seconds_of(graph))
    random = np.random.default_rng(FIRST_SEED)
    for n_nodes in 10**4, 10**5:
        truth = random.integers(20, size=n_nodes)
        graph = planted(truth, 10, 0.7, random)
        alone = seconds_of(graph)
        for name, attributes in {
            "a category": {"kind": np.where(random.random(n_nodes) < 0.7, truth, 0)},
            "20 numbers": random.normal(size=(20, 20))[truth] / 3
            + random.normal(size=(n_nodes, 20)),
            "20 of 5,000 words": topics(truth, 5000, 20, 0.3, random),
            "20 idle attributes": idle_table(n_nodes, random),
        }.items():
            case = f"n = {n_nodes:,}, {name}"
            yield Row(case, "Python", seconds_of(graph, attributes), "edges alone", alone)
        result = sk.fit(graph, seed=1, threads=1)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "fit.nc")
            yield Row(f"n = {n_nodes:,}, save", "Python", best_time(partial(result.save, path)))
            yield Row(f"n = {n_nodes:,}, load", "Python", best_time(partial(sk.load, path)))
