"""`fit` with directions, weights and sides, beside graph-tool and beside the simple graph's fit."""

import numpy as np

import sbmkit as sk
from harness import Row
from kinds import by_direction, by_side, by_weight
from networks import LABELLED, graph_tool, known_groups, planted, quality, read, timed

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


def run(peers):
    for case, (file, groups, options) in REAL.items() if peers.data else ():
        graph = read(peers.data / file, **options)
        (seconds, result), (theirs, found) = (
            timed(sk.fit, graph),
            graph_tool(peers, "nested", graph),
        )
        notes, with_repeats = [], sk.description_length(graph, result.mode, score="multigraph")
        for labels, length in filter(None, [(result.labels, with_repeats), found]):
            known = known_groups(graph, peers.data, groups) if groups else None
            blocks = f"K = {len(set(labels))}" if known is None else quality(labels, known)
            notes.append(f"{blocks}, {length:,.0f} nats")
        yield Row(case, "Python", seconds, "graph-tool", theirs, 2, note="; theirs ".join(notes))
        yield against_simple(case, graph, seconds)
    for case, graph in decorated():
        yield against_simple(case, graph, timed(sk.fit, graph)[0])
    for draw, degree, contrast in (by_direction, 30, 0.8), (by_weight, 30, 1), (by_side, 8, 0.8):
        graph, truth = draw(100_000, degree, contrast, np.random.default_rng(101))
        seconds, result = timed(sk.fit, graph)
        case = f"n = 100,000, {draw.__name__.replace('_', ' ')}"
        yield against_simple(case, graph, seconds, f"{quality(result.labels, truth)}; ")
