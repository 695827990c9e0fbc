"""Whether predicted edges have the probabilities that they claim, and how well they are ranked."""

import time
from functools import partial
from itertools import pairwise

import networkx
import numpy as np
import scipy.sparse
from sklearn.metrics import roc_auc_score

import sbmkit as sk
from beside_graph_tool import ask
from networks import FIRST_SEED, MIDSIZE, OF_OTHER_KINDS, REAL, lfr, read, real_networks
from planted import with_hubs
from sbmkit.inference.fitting.problem import Problem, Score

BESIDE_GRAPH_TOOL = ("pbmc", "email-Eu-core", "eurosis", "polblogs", "cora", "CA-GrQc")
WITH_KINDS = {
    "polblogs, directed": (REAL["polblogs"], {}),
    "email-Eu-core, directed": (REAL["email-Eu-core"], {"directed": True}),
    "school, weighted": (REAL["school"], {"weight": "count"}),
    **{
        f"{name}, directed and weighted": (OF_OTHER_KINDS[name], {"directed": True})
        for name in ("drosophila", "C. elegans", "baywet", "world trade", "hiring")
    },
    **{
        f"{name}, bipartite": (OF_OTHER_KINDS[name], {})
        for name in ("crime", "pollinators", "fungi")
    },
    "words, bipartite": ("doc_word_count.txt", {"bipartite": True}),
}
# Nodes, blocks, and the probabilities inside and between them.
PLANTED = (
    (30, 1, 0.5, 0.5),
    (30, 1, 0.95, 0.95),
    (30, 2, 0.95, 0.1),
    (60, 6, 0.95, 0.05),
    (100, 2, 0.95, 0.7),
    (100, 2, 0.2, 0.9),
    (400, 4, 0.95, 0.5),
    (400, 20, 0.6, 0.01),
    (1000, 2, 0.02, 0.002),
)
KINDS = ("simple", "directed", "bipartite", "weighted", "unequal degrees", "no degree correction")


def networks(folder):
    yield from real_networks(folder, REAL | MIDSIZE).items()
    for name, (file, options) in WITH_KINDS.items() if folder else ():
        yield name, subgraph(read(folder / file, **options), slice(None))


def subgraph(graph, kept):
    """Some edges, between nodes that are named by their indices."""
    weights = None if graph.weights is None else graph.weights[kept]
    kinds = {"directed": graph.directed, "weights": weights, "sides": graph.sides}
    return sk.Graph(graph.edges[kept], graph.n_nodes, **kinds)


def planted_pairs(n, n_blocks, inside, between, kind, seed):
    """A graph, its possible pairs, and their true probabilities."""
    random, blocks = np.random.default_rng(seed), np.arange(n) % n_blocks
    sides = (np.arange(n) >= n // 2).astype(int) if kind == "bipartite" else None
    possible = ~np.eye(n, dtype=bool) if kind == "directed" else ~np.tri(n, dtype=bool)
    pairs = np.argwhere(possible if sides is None else possible & (sides[:, None] != sides))
    same = np.equal(*blocks[pairs].T)
    odds = np.where(same, inside / (1 - inside), between / (1 - between))
    odds *= random.lognormal(0, kind == "unequal degrees", n)[pairs].prod(axis=1)
    joined = random.random(len(pairs)) < odds / (1 + odds)
    weights = random.lognormal(1.0 * same[joined]) if kind == "weighted" else None
    graph = sk.Graph(pairs[joined], n, directed=kind == "directed", weights=weights, sides=sides)
    return graph, pairs, odds / (1 + odds)


def calibration_error(predicted, true):
    """The mean distance between the two, once pairs are pooled in tenths of their prediction."""
    return np.abs(np.bincount((10 * predicted).astype(int), predicted - true)).sum() / len(true)


def calibration_rows(_peers):
    for case in PLANTED:
        errors = []
        for kind in KINDS:
            pooled = []
            for seed in range(FIRST_SEED, FIRST_SEED + max(1, 300 // case[0])):
                graph, pairs, true = planted_pairs(*case, kind, seed)
                corrected = kind != "no degree correction"
                result = sk.fit(graph, degree_corrected=corrected, seed=seed, threads=1)
                pooled.append([result.predict(pairs), true])
            errors.append(f"{calibration_error(*np.hstack(pooled)):.3f}")
        yield ", ".join(map(str, case)), *errors


def sum_rows(peers):
    """From all pairs of some nodes, taken at even steps through the sorted degrees' sum."""
    for name, graph in networks(peers.data):
        n, result = graph.n_nodes, sk.fit(graph, seed=FIRST_SEED, threads=1)
        nodes, shares = np.arange(n), np.full(n, 1 / n)
        if n > 500:
            order, shares = (
                np.argsort(graph.degrees),
                (graph.degrees + 1) / (graph.degrees + 1).sum(),
            )
            nodes = order[shares[order].cumsum().searchsorted((np.arange(150) + 0.5) / 150)]
        pairs = np.column_stack([nodes.repeat(n), np.tile(np.arange(n), len(nodes))])
        chances = result.predict(pairs) + (result.predict(pairs[:, ::-1]) if graph.directed else 0)
        total = np.mean(chances.reshape(-1, n).sum(axis=1) / shares[nodes]) / 2
        yield name, f"{total / graph.n_edges:.3f}"


def held_out(graph, seed):
    """The graph less a tenth of its edges, those edges, and 20,000 pairs that it never joined."""
    random = np.random.default_rng(seed)
    hidden = random.permutation(graph.n_edges) < graph.n_edges // 10
    drawn = random.integers(graph.n_nodes, size=(10**6, 2))
    drawn = drawn[np.not_equal(*(drawn if graph.sides is None else graph.sides[drawn]).T)]
    absent = drawn[graph.to_scipy()[*drawn.T] == 0][:20_000]
    return subgraph(graph, ~hidden), graph.edges[hidden], absent


def by_resource_allocation(graph, top, seed):
    """The leading absent pairs, with ties in random order."""
    arcs = graph.to_scipy() != 0
    joined = (arcs + arcs.T).astype(float)
    index = joined @ scipy.sparse.diags_array(1 / np.maximum(joined.sum(axis=1), 1)) @ joined
    index = (index - index * arcs).tocoo()
    wanted = index.row != index.col if graph.directed else index.row < index.col
    values = index.data * wanted * (1 + 1e-9 * np.random.default_rng(seed).random(index.nnz))
    return np.column_stack([index.row, index.col])[np.argsort(-values)[:top]]


def are_among(pairs, edges):
    known = {*map(tuple, edges.tolist())}
    return np.array([tuple(pair) in known for pair in pairs.tolist()])


def scores_of_split(graph, seed):
    seen, hidden, absent = held_out(graph, seed)
    result = sk.fit(seen, seed=seed, threads=1)
    start = time.process_time()
    links = result.missing_links(100)
    seconds = time.process_time() - start
    found = are_among(links[["source", "target"]].to_numpy(), hidden)
    by_index = are_among(by_resource_allocation(seen, 100, seed), hidden)
    pairs = np.vstack([hidden, absent])
    areas = [
        roc_auc_score(np.arange(len(pairs)) < len(hidden), result.predict(pairs, **options))
        for options in ({"shared_neighbours": True}, {})
    ]
    return found.mean(), by_index.mean(), *areas, seconds


def rows_of_links(graphs):
    for name, graph in graphs:
        splits = range(FIRST_SEED, FIRST_SEED + (2 if graph.n_edges > 10_000 else 4))
        means = np.mean([scores_of_split(graph, seed) for seed in splits], axis=0)
        digits = 2, 2, 3, 3, 1
        yield name, *(f"{mean:.{places}f}" for mean, places in zip(means, digits, strict=True))


def areas_beside_graph_tool(peers, graph, seed):
    """Both sides' partitions get our block predictor, since graph-tool has none that is as quick.

    Our default averages over the chains of several runs. So graph-tool gets four runs, and eight
    samples from a chain on each.
    """
    seen, hidden, absent = held_out(graph, seed)
    pairs, result = np.vstack([hidden, absent]), sk.fit(seen, seed=seed, threads=1)
    core = Problem(seen, Score("learnt")).core
    area = partial(roc_auc_score, np.arange(len(pairs)) < len(hidden))
    runs = [ask(peers, "samples", seen, seed=4 * seed + run, count=8) for run in range(4)]
    chances = np.array([[core.predict(np.array(each), pairs) for each in run] for run in runs])
    return (
        area(core.predict(result.mode, pairs)),
        np.mean([area(each) for each in chances[:, 0]]),
        area(result.predict(pairs)),
        area(chances[:, 0].mean(axis=0)),
        area(chances.mean(axis=(0, 1))),
        area(result.predict(pairs, shared_neighbours=True)),
    )


def peer_rows(peers):
    graphs = real_networks(peers.data, REAL | MIDSIZE) if peers.graph_tool else {}
    for name in filter(graphs.__contains__, BESIDE_GRAPH_TOOL):
        splits = FIRST_SEED, FIRST_SEED + 1
        areas = [areas_beside_graph_tool(peers, graphs[name], seed) for seed in splits]
        yield name, *(f"{mean:.3f}" for mean in np.mean(areas, axis=0))


def link_calibration_rows(peers):
    """Nine edges are seen for each that is hidden, and a pair at odds o stands for o edges."""
    pooled = []
    for _, graph in networks(peers.data):
        seen, hidden, _ = held_out(graph, FIRST_SEED)
        links = sk.fit(seen, seed=FIRST_SEED, threads=1).missing_links(20_000)
        found = are_among(links[["source", "target"]].to_numpy(), hidden)
        pooled.append([links["probability"], found])
    chances, found = np.hstack(pooled)
    for low, high in pairwise((0, 0.01, 0.03, 0.1, 0.3, 0.5, 0.7, 0.8, 1)):
        within = (low <= chances) & (chances < high)
        edges = np.sum(chances[within] / (1 - chances[within])), 9 * found[within].sum()
        shares = (f"{each / (each + within.sum()):.3f}" for each in edges)
        yield f"{low} to {high}", within.sum(), *shares


def generated():
    """None of these was used to choose the method."""
    seed = FIRST_SEED
    for name, network in {
        "les miserables": networkx.les_miserables_graph(),
        "Holme-Kim": networkx.powerlaw_cluster_graph(1000, 5, 0.6, seed=seed),
        "Barabasi-Albert": networkx.barabasi_albert_graph(1000, 5, seed=seed),
        "Watts-Strogatz": networkx.watts_strogatz_graph(1000, 10, 0.1, seed=seed),
        "geometric": networkx.random_geometric_graph(1000, 0.06, seed=seed),
    }.items():
        yield name, sk.Graph(list(networkx.convert_node_labels_to_integers(network).edges))
    yield "LFR, mixing 0.3", lfr(1000, 0.3, seed)[0]
    yield "planted, with hubs", with_hubs(1000, 5, 16, 0.8, 2.5, "logistic", seed)[0]
    for case in PLANTED[4:]:
        yield "planted " + ", ".join(map(str, case)), planted_pairs(*case, "simple", seed)[0]


LINKS = "Network | Top 100 | Resource allocation | AUC | AUC of blocks | CPU seconds"
BESIDE = (
    "Held-out AUC | One partition | graph-tool's | Our average | graph-tool's, of four runs"
    " | Of those and their chains | Ours with shared neighbours"
)
TABLES = {
    "calibration": (" | ".join(["Nodes, blocks, inside, between", *KINDS]), calibration_rows),
    "sums": ("Network | Sum of predictions over edges", sum_rows),
    "links": (LINKS, lambda peers: rows_of_links(networks(peers.data))),
    "link-peer": (BESIDE, peer_rows),
    "link-calibration": ("Probability | Absent pairs | Claimed | Joined", link_calibration_rows),
    "generated-links": (LINKS, lambda _peers: rows_of_links(generated())),
}
