"""The graphs of the fitting benchmarks, all with shuffled nodes, and the peers that fit them."""

import json
import tempfile
import warnings
from pathlib import Path

import numpy as np

import sbmkit as sk
from harness import best_time, run_process

REAL = ["soc-dolphins.mtx", "football.gml", "polbooks.gml", "polblogs.gml", "email-Eu-core.txt"]
REAL += ["out.moreno_train_train", "Network_0.graphml", "sp_data_school_day_1_g.gexf"]
REAL += ["cora.cites", "CA-GrQc.txt"]
KARATE = Path(__file__).parents[1] / "examples" / "karate.txt"


def planted(sizes, degree, inside=0.7):
    return sk.SBM.by_degree(sizes, mean_degree=degree, within=inside)


def by_degrees(n, n_blocks, c_in, c_out):
    return sk.SBM.planted([n // n_blocks] * n_blocks, p_in=c_in / n, p_out=c_out / n)


def draw(model, seed=101):
    place = np.random.default_rng(seed).permutation(model.n_nodes)
    graph = sk.Graph(place[model.sample(seed=seed).edges], model.n_nodes)
    return graph, model.labels[np.argsort(place)]


def heavy_tailed(n, n_blocks, degree, seed=101):
    """Pareto propensities, with about 70% of the edges inside blocks."""
    random = np.random.default_rng(seed)
    weights, truth = random.pareto(2, n) + 1, random.integers(n_blocks, size=n)
    ends = random.choice(n, (int(0.35 * n * degree * n_blocks), 2), p=weights / weights.sum())
    crossing = random.random(len(ends)) < 0.3 / 0.7 / (n_blocks - 1)
    return sk.Graph(ends[(truth[ends[:, 0]] == truth[ends[:, 1]]) | crossing], n), truth


def real_networks(folder):
    paths = [KARATE, *(folder / name for name in REAL if folder and (folder / name).exists())]
    with warnings.catch_warnings(action="ignore", category=sk.DataWarning):
        return {path.name: sk.read_graph(path) for path in paths}


def timed(function, graph, **options):
    """The best time of `function` on fresh copies of the graph, and its result."""
    results = []
    copies = [sk.Graph(graph.edges, graph.n_nodes) for _ in range(3)]
    options = {"seed": 1, "threads": 1} | options
    seconds = best_time(lambda: results.append(function(copies.pop(), **options)), repeats=3)
    return seconds, results[0]


def graph_tool(peers, job, graph, **settings):
    """Its time without start-up and loading, and its partitions; None and [] if it is missing."""
    if peers.graph_tool is None:
        return None, []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.npz")
        settings = {"runs": 1, "degree_corrected": False} | settings
        np.savez(path, edges=graph.edges, n_nodes=graph.n_nodes, **settings)
        script = Path(__file__).with_name("graph_tool_peer.py")
        return json.loads(run_process([peers.graph_tool, script, job, path]).output)


def leiden(graph):
    peer, found = graph.to_igraph(), []
    seconds = best_time(lambda: found.append(peer.community_leiden("modularity")), repeats=3)
    return seconds, found[0].membership


def quality(labels, truth):
    return f"K = {len(np.unique(labels))}, AMI {sk.metrics.ami(labels, truth):z.3f}"
