"""The graphs of the fitting benchmarks, all with shuffled nodes, and the peers that fit them."""

import json
import tempfile
import warnings
from functools import partial
from pathlib import Path
from random import Random

import igraph
import numpy as np
import pandas

import sbmkit as sk
from harness import best_time, run_process
from planted import KARATE, shuffled
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.node_data import resolve_truth

# No test, and no fault that was mended, has used a seed from here on.
FIRST_SEED = 28000
REAL = {
    "dolphins": "soc-dolphins.mtx",
    "train": "out.moreno_train_train",
    "ants": "Network_0.graphml",
    "football": "football.gml",
    "polbooks": "polbooks.gml",
    "school": "sp_data_school_day_1_g.gexf",
    "pbmc": "pbmc.mtx",
    "polblogs": "polblogs.gml",
    "email-Eu-core": "email-Eu-core.txt",
    "cora": "cora.cites",
    "CA-GrQc": "CA-GrQc.txt",
    "lastfm": "lastfm_edges.csv",
    "as": "as.gml",
    "facebook": "facebook_edges.csv",
}
# Fitted as simple undirected graphs, where a measure is wanted on every network at hand.
OF_OTHER_KINDS = {
    "drosophila": "drosophila_left.csv",
    "C. elegans": "herm_full_edgelist.csv",
    "baywet": "baywet.paj",
    "world trade": "world_trade.paj",
    "hiring": "US_CS_adjacency.dat",
    "crime": "out.moreno_crime_crime",
    "pollinators": "small1976long.csv",
    "fungi": "fungus_tree.csv",
}
MIDSIZE = {
    "news": "midsize/news_3cl1_0.1.gml",
    "asoiaf": "midsize/asoiaf.gml",
    "databases": "midsize/Databases.gml",
    "arenas-email": "midsize/arenas-email.gml",
    "netscience": "midsize/dimacs10-netscience.gml",
    "eurosis": "midsize/eurosis.gml",
}
LABELLED = {
    "football": (REAL["football"], "value"),
    "polbooks": (REAL["polbooks"], "value"),
    "polblogs": (REAL["polblogs"], "value"),
    "ants": (REAL["ants"], "group_period1"),
    "school": (REAL["school"], "classname"),
    "email-Eu-core": (REAL["email-Eu-core"], "email-Eu-core-department-labels.txt"),
    "pbmc": (REAL["pbmc"], "pbmc_types.csv"),
    "lastfm": (REAL["lastfm"], "lastfm_target.csv"),
    "as": (REAL["as"], "gt"),
    "facebook": (REAL["facebook"], "facebook_page_types.csv"),
    "drosophila": (OF_OTHER_KINDS["drosophila"], "drosophila_left_types.csv"),
    "world trade": (OF_OTHER_KINDS["world trade"], "Continent"),
    **{name: (MIDSIZE[name], "gt") for name in ("news", "databases", "eurosis")},
}


def planted(sizes, degree, inside=0.7):
    return sk.SBM.by_degree(sizes, mean_degree=degree, within=inside)


def by_degrees(n, n_blocks, c_in, c_out):
    return sk.SBM.planted([n // n_blocks] * n_blocks, p_in=c_in / n, p_out=c_out / n)


def lfr(n, mixing, seed=101, degrees=(20, 50, -2), sizes=(20, 100, -1)):
    """The mean, largest and exponent of the degrees; the least, largest and exponent of sizes."""
    import networkit

    networkit.setNumberOfThreads(1)
    networkit.setSeed(seed, False)
    generator = networkit.generators.LFRGenerator(n)
    generator.generatePowerlawDegreeSequence(*degrees)
    generator.generatePowerlawCommunitySizeSequence(*sizes)
    generator.setMu(mixing)
    generator.run()
    edges = np.fromiter(generator.getGraph().iterEdges(), dtype=(np.int32, 2))
    return shuffled(edges, generator.getPartition().getVector(), seed)


def heavy_tailed(n, n_blocks, degree, seed=101, exponent=3):
    """Pareto propensities, with about 70% of the edges inside blocks."""
    random = np.random.default_rng(seed)
    weights, truth = random.pareto(exponent - 1, n) + 1, random.integers(n_blocks, size=n)
    ends = random.choice(n, (int(0.35 * n * degree * n_blocks), 2), p=weights / weights.sum())
    crossing = random.random(len(ends)) < 0.3 / 0.7 / (n_blocks - 1)
    return sk.Graph(ends[(truth[ends[:, 0]] == truth[ends[:, 1]]) | crossing], n), truth


def labelled_networks(folder):
    """Simple graphs with their known groups, which are -1 where a node has none."""
    from sklearn.datasets import load_digits
    from sklearn.neighbors import kneighbors_graph

    for name, (file, source) in LABELLED.items() if folder else ():
        graph = read(folder / file)
        yield name, sk.Graph(graph.edges, graph.n_nodes), known_groups(graph, folder, source)
    images, digits = load_digits(return_X_y=True)
    yield "digits", sk.Graph(np.transpose(kneighbors_graph(images, 10).nonzero())), digits


def read(path, **options):
    with warnings.catch_warnings(action="ignore", category=sk.DataWarning):
        return sk.read_graph(path, **options)


def known_groups(graph, folder, source):
    with warnings.catch_warnings(action="ignore", category=sk.DataWarning):
        known = resolve_truth(graph, source if source in graph.attributes else str(folder / source))
    return pandas.factorize(pandas.Series([known.get(name) for name in graph.names]))[0]


def real_networks(folder, files=REAL):
    paths = {"karate": KARATE} | {name: folder / file for name, file in files.items() if folder}
    graphs = {name: read(path) for name, path in paths.items() if path.exists()}
    return {name: sk.Graph(graph.edges, graph.n_nodes) for name, graph in graphs.items()}


def one_search(graph, **options):
    """The time of a single search and its embedding, and its mode."""

    def search(copy, seed, threads):
        problem = Problem(copy, Score("learnt"), seed, threads)
        return modes.search(problem, modes.any_count(problem), effort=1, **options)[0]

    return timed(search, graph)


def timed(function, graph, **options):
    """The best time of `function` on fresh copies of the graph, and its result."""
    results = []
    kinds = {"directed": graph.directed, "weights": graph.weights, "sides": graph.sides}
    copies = [sk.Graph(graph.edges, graph.n_nodes, **kinds) for _ in range(3)]
    options = {"seed": 1, "threads": 1} | options
    seconds = best_time(lambda: results.append(function(copies.pop(), **options)), repeats=3)
    return seconds, results[0]


def graph_tool(peers, job, graph, **settings):
    """Its time without start-up and loading, and its partitions; None and [] if it is missing."""
    settings = {"runs": 1, "degree_corrected": False} | settings
    return _run_peer(peers.graph_tool, "graph_tool_peer.py", job, graph, settings)


def previous(peers, job, graph, **settings):
    """The same for sbmkit 0.2.0."""
    return _run_peer(peers.previous, "previous_peer.py", job, graph, settings)


def _run_peer(python, script, job, graph, settings):
    if python is None:
        return None, []
    kinds = {name: getattr(graph, name) for name in ("directed", "weights", "sides")}
    given = {name: value for name, value in kinds.items() if value is not None}
    arrays = {"edges": graph.edges, "n_nodes": graph.n_nodes} | given | settings
    return run_on_arrays(python, script, job, arrays)


def run_on_arrays(python, script, job, arrays):
    """What a peer's script prints for a job, in another Python."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.npz")
        np.savez(path, **arrays)
        # -E keeps a PYTHONPATH from putting this checkout in place of the peer.
        return json.loads(
            run_process([python, "-E", Path(__file__).with_name(script), job, path]).output
        )


def infomap(graph):
    """Its makers' package, with two levels; the time leaves out handing it the graph."""
    from infomap import Infomap

    peer = Infomap(two_level=True, silent=True, seed=1)
    peer.add_links(graph.edges.tolist())
    seconds, modules = best_time(peer.run, repeats=1), peer.get_modules()
    return seconds, [modules.get(node, 0) for node in range(graph.n_nodes)]


def leiden(graph, resolution=1):
    peer, found = graph.to_igraph(), []
    search = partial(peer.community_leiden, "modularity", resolution=resolution)
    igraph.set_random_number_generator(Random(1))
    seconds = best_time(lambda: found.append(search()), repeats=3)
    return seconds, found[0].membership


def plm(graph):
    """networkit's Louvain method, with its refinement."""
    import networkit

    networkit.setNumberOfThreads(1)
    peer = networkit.Graph(graph.n_nodes)
    peer.addEdges(tuple(np.ascontiguousarray(graph.edges.T, dtype=np.uint64)))
    method = networkit.community.PLM(peer, refine=True)
    return best_time(method.run, repeats=1), method.getPartition().getVector()


def quality(labels, truth):
    return f"K = {len(np.unique(labels))}, AMI {sk.metrics.ami(labels, truth):z.3f}"
