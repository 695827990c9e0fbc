"""The graphs of the fitting benchmarks, all with shuffled nodes, and the peers that fit them."""

import time
import warnings
from functools import partial
from random import Random

import igraph
import numpy as np
import pandas

import sbmkit as sk
from harness import clocked, quickest
from planted import KARATE, shuffled
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem, Score
from sbmkit.node_data import resolve_truth

# No test, and no fault that was mended, has used a seed from here on.
FIRST_SEED = 29000
# Networks with fewer nodes are of ordinary size.
LARGE_FROM = 5000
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


def timed_once(function, graph, *, seed=1, threads=1, **options):
    """The seconds of `function` on a fresh copy of the graph, and its result.

    On one thread that is processor time, which other work on the machine disturbs least.
    """
    kinds = {"directed": graph.directed, "weights": graph.weights, "sides": graph.sides}
    copy = sk.Graph(graph.edges, graph.n_nodes, **kinds)
    clock = time.process_time if threads == 1 else time.perf_counter
    return clocked(partial(function, copy, seed=seed, threads=threads, **options), clock)


def timed(function, graph, **options):
    """The quickest of up to three runs under one seed, as for each peer."""
    return quickest(partial(timed_once, function, graph, **options))


def infomap(graph):
    """Its makers' package, with two levels; the time leaves out handing it the graph."""
    from infomap import Infomap

    def run():
        peer = Infomap(two_level=True, silent=True, seed=1)
        peer.add_links(graph.edges.tolist())
        return clocked(peer.run)[0], peer.get_modules()

    seconds, modules = quickest(run)
    return seconds, [modules.get(node, 0) for node in range(graph.n_nodes)]


def leiden(graph, resolution=1):
    """With the graph's weights, summed over both ways if it is directed."""
    peer = graph.to_igraph().as_undirected(combine_edges={"weight": "sum"})
    weights = None if graph.weights is None else "weight"
    search = partial(peer.community_leiden, "modularity", weights, resolution=resolution)

    def run():
        igraph.set_random_number_generator(Random(1))
        return clocked(search)

    seconds, found = quickest(run)
    return seconds, found.membership


def plm(graph):
    """networkit's Louvain method, with its refinement."""
    import networkit

    networkit.setNumberOfThreads(1)
    peer = networkit.Graph(graph.n_nodes)
    peer.addEdges(tuple(np.ascontiguousarray(graph.edges.T, dtype=np.uint64)))
    seconds, method = quickest(lambda: clocked(networkit.community.PLM(peer, refine=True).run))
    return seconds, method.getPartition().getVector()


def quality(labels, truth):
    return f"K = {len(np.unique(labels))}, AMI {sk.metrics.ami(labels, truth):z.3f}"
