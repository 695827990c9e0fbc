"""`fit` with directions, weights and sides, beside graph-tool and beside the simple graph's fit."""

import numpy as np

import sbmkit as sk
from beside_graph_tool import ask, fits_in_turn, under_both_codes
from harness import Row
from kinds import by_direction, by_side, by_weight
from networks import LABELLED, known_groups, planted, quality, read, timed

REAL = {
    "email-Eu-core, directed": (*LABELLED["email-Eu-core"], {"directed": True}),
    "drosophila, directed": (*LABELLED["drosophila"], {"weight": False}),
    "drosophila, directed and weighted": (*LABELLED["drosophila"], {}),
    "school, weighted": (*LABELLED["school"], {"weight": "count"}),
    "C. elegans, directed and weighted": ("herm_full_edgelist.csv", None, {"directed": True}),
    "fungi, bipartite": ("fungus_tree.csv", None, {}),
    "words, bipartite and weighted": ("doc_word_count.txt", None, {"bipartite": True}),
}


def against_simple(case, graph, seconds, note=""):
    simple, result = timed(sk.fit, sk.Graph(graph.edges, graph.n_nodes, sides=graph.sides))
    note += f"simple K = {result.n_blocks}"
    return Row(case, "Python", seconds, "the simple fit", simple, 0.5, note=note)


def decorated():
    """Ten clear blocks, with directions or weights that add little to what the pairs show."""
    for n in 2000, 100_000:
        model, random = planted([n // 10] * 10, 20), np.random.default_rng(n)
        edges = model.sample(seed=n).edges
        levels = random.lognormal(0, 0.8, n)[edges].prod(axis=1)
        levels *= 1 + np.equal(*model.labels[edges].T)
        arcs = np.where(random.random((len(edges), 1)) < 0.5, edges, edges[:, ::-1])
        yield f"n = {n:,}, directed", sk.Graph(arcs, n, directed=True)
        yield f"n = {n:,}, real", sk.Graph(edges, n, weights=random.lognormal(np.log(levels), 0.5))
        yield f"n = {n:,}, counts", sk.Graph(edges, n, weights=1 + random.poisson(levels))


def saved_by_reciprocity(peers, graph, labels):
    """The nats that our code gains from arcs that go both ways, which graph-tool does not code.

    The copy has the same degrees and counts between blocks, so its length there is the same.
    """
    copy = sk.Graph(ask(peers, "rewired", graph, labels=labels), graph.n_nodes, directed=True)
    arcs = sk.Graph(graph.edges, graph.n_nodes, directed=True)
    return sk.description_length(copy, labels) - sk.description_length(arcs, labels)


def against_graph_tool(peers, case, graph, known):
    (seconds, results), (theirs, found) = fits_in_turn(peers, "nested", graph, n_seeds=1)
    notes = [under_both_codes(peers, graph, results, found)] if found else []
    if found and graph.directed:
        saved = saved_by_reciprocity(peers, graph, results[0].mode)
        notes.append(f"reciprocity takes {saved:,.0f} off our code")
    if known is not None:
        partitions = results[0].labels, *(labels for labels, _ in found)
        scores = (f"{sk.metrics.ami(labels, known):.3f}" for labels in partitions)
        notes.append("AMI " + " / ".join(scores))
    return Row(case, "Python", seconds, "graph-tool", theirs, 2, note="; ".join(notes))


def run(peers):
    for case, (file, groups, options) in REAL.items() if peers.data else ():
        graph = read(peers.data / file, **options)
        known = known_groups(graph, peers.data, groups) if groups else None
        yield against_graph_tool(peers, case, graph, known)
        yield against_simple(case, graph, timed(sk.fit, graph)[0])
    for case, graph in decorated():
        yield against_simple(case, graph, timed(sk.fit, graph)[0])
    for draw, degree, contrast in (by_direction, 30, 0.8), (by_weight, 30, 1), (by_side, 8, 0.8):
        graph, truth = draw(100_000, degree, contrast, np.random.default_rng(101))
        seconds, result = timed(sk.fit, graph)
        case = f"n = 100,000, {draw.__name__.replace('_', ' ')}"
        yield against_simple(case, graph, seconds, f"{quality(result.labels, truth)}; ")
