"""Whether certainties survive another seed, and how well a fit predicts held-out links."""

import numpy as np
from sklearn.metrics import roc_auc_score

import sbmkit as sk
from networks import FIRST_SEED, OF_OTHER_KINDS, REAL, graph_tool, previous, real_networks
from planted import same_block, shuffled
from sbmkit.inference.fitting.problem import Problem, Score

PREDICTED = ("polblogs", "email-Eu-core", "pbmc", "cora", "CA-GrQc", "lastfm")


def repeat_rows(peers):
    """Each of several fits, on shuffled nodes, is held against the next."""
    for name, graph in real_networks(peers.data, REAL | OF_OTHER_KINDS).items():
        fits = []
        for seed in FIRST_SEED + 100 + np.arange(3 if graph.n_edges > 20_000 else 6):
            copy, original = shuffled(graph.edges, np.arange(graph.n_nodes), seed)
            result, place = sk.fit(copy, seed=seed), np.argsort(original)
            fits.append((result.labels[place], result.certainty[place]))
        labels, certainty = np.array([f[0] for f in fits]), np.array([f[1] for f in fits])
        kept = np.array(
            [same_block(*pair) for pair in zip(labels, np.roll(labels, 1, 0), strict=True)]
        )
        sure = certainty >= 0.95
        counts = labels.max(axis=1) + 1
        yield (
            name,
            f"{counts.min()} to {counts.max()}",
            f"{sure.mean():.2f}",
            f"{kept[sure].mean():.3f}" if sure.any() else "",
            f"{certainty.mean():.3f}",
            f"{kept.mean():.3f}",
        )


def held_out(graph, seed):
    """The graph less a tenth of its edges, at most 1,500; those, and as many absent pairs."""
    random = np.random.default_rng(seed)
    count, edges = min(1500, graph.n_edges // 10), random.permutation(graph.edges)
    present = {*map(tuple, graph.edges.tolist())}
    drawn = np.sort(random.integers(graph.n_nodes, size=(4 * count, 2)), axis=1).tolist()
    absent = [pair for pair in drawn if pair[0] != pair[1] and tuple(pair) not in present]
    return sk.Graph(edges[count:], graph.n_nodes), np.vstack([edges[:count], absent[:count]])


def link_rows(peers):
    """graph-tool's partition gets our own predictor, since it has none that is as quick."""
    networks = real_networks(peers.data)
    for name in filter(networks.__contains__, PREDICTED):
        scores = []
        for seed in FIRST_SEED, FIRST_SEED + 1:
            graph, pairs = held_out(networks[name], seed)
            problem = Problem(graph, Score("learnt"))
            nested = [
                problem.core.predict(np.array(b), pairs)
                for b in graph_tool(peers, "nested", graph)[1][:1]
            ]
            before = previous(peers, "predict", graph, pairs=pairs)[1]
            is_edge = np.arange(len(pairs)) < len(pairs) / 2
            chances = [[sk.fit(graph, seed=seed).predict(pairs)], before, nested]
            scores.append([roc_auc_score(is_edge, each[0]) if each else np.nan for each in chances])
        yield name, *(f"{mean:.4f}" for mean in np.mean(scores, axis=0))


TABLES = {
    "repeats": (
        "Network | Blocks | Share at 0.95 or more | Of those, kept | Mean certainty | All kept",
        repeat_rows,
    ),
    "links": ("Held-out AUC, 2 splits | sbmkit | 0.2.0 | graph-tool's nested partition", link_rows),
}
