"""Layers and time on real networks: known groups, held-out edges, and who changed."""

from functools import partial

import numpy as np
import pandas
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import sbmkit as sk
import stack_peers
from harness import installed
from networks import FIRST_SEED
from stacks import LAYERED, TIMED, cases, school_swapped

SEEDS = range(FIRST_SEED, FIRST_SEED + 3)
RIVALS = "graph-tool, nested", "graph-tool, flat", "Infomap", "Leiden"


def by_name(result):
    return dict(zip(result.graph.names, result.labels, strict=True))


def our_scores(case, seed):
    """The AMI of the blocks and of the consensus."""
    result = sk.fit(case.stack, seed=seed, threads=1)
    return [case.ami(by_name(each)) for each in (result, result.consensus())]


def rival_scores(case, peers):
    """Means in the order of RIVALS, with NaN for one that is missing.

    Infomap and Leiden get the better of their means with and without counts as weights.
    """

    def mean(fit, stack):
        return np.mean([case.ami(fit(stack, seed)[1]) for seed in SEEDS])

    for nested in True, False:
        fit = partial(stack_peers.graph_tool, peers, nested=nested)
        yield mean(fit, case.stack) if peers.graph_tool else np.nan
    for module, fit in ("infomap", stack_peers.infomap), ("leidenalg", stack_peers.leiden):
        yield max(mean(fit, x) for x in (case.stack, case.counted)) if installed(module) else np.nan


def _figures(values, digits=3):
    return ["" if np.isnan(value) else f"{value:z.{digits}f}" for value in values]


def group_rows(peers):
    means = []
    for name, case in cases(peers.data):
        if case.groups:
            ours = np.mean([our_scores(case, seed) for seed in SEEDS], axis=0)
            means.append([*ours, *rival_scores(case, peers)])
            yield name, *_figures(means[-1])
    if means:
        yield "Mean", *_figures(np.mean(means, axis=0))


def _absent_pairs(graph, count, random):
    free = (graph.to_scipy().toarray() == 0) & ~np.eye(graph.n_nodes, dtype=bool)
    return random.choice(np.argwhere(free), count)


def held_out(stack, random):
    """The layers less a fifth of their edges; and for each, those edges, then as many absences."""
    seen, asked = {}, {}
    for key, graph in stack.items():
        hidden = random.permutation(graph.n_edges) < graph.n_edges // 5
        seen[key] = sk.Graph(graph.edges[~hidden], names=graph.names, directed=graph.directed)
        asked[key] = np.vstack([graph.edges[hidden], _absent_pairs(graph, hidden.sum(), random)])
    return sk.layers(seen), asked


def _joined_first(pairs_by_layer):
    return np.concatenate([np.arange(len(x)) < len(x) / 2 for x in pairs_by_layer.values()])


def regression(seen, asked, random):
    """Logistic, on the pair's other layers, its shared neighbours and its degrees.

    It learns from the seen edges and as many absences. No feature counts the pair's own edge.
    """
    index = {name: place for place, name in enumerate(seen.names)}
    places = {key: np.array([index[name] for name in graph.names]) for key, graph in seen.items()}
    matrices = {key: np.zeros((seen.n_nodes,) * 2) for key in seen}
    for key, graph in seen.items():
        matrices[key][np.ix_(places[key], places[key])] = graph.to_scipy().toarray()
    total = sum(matrices.values())

    def features(key, pairs):
        own, (i, j) = matrices[key], places[key][pairs].T
        columns = [(total - own)[i, j]] + ([total[j, i]] if seen[key].directed else [])
        for matrix in own, total:
            linked = (matrix + matrix.T) > 0
            columns.append((linked[i] & linked[j]).sum(axis=1))
            degrees = np.array([matrix[i].sum(axis=1), matrix[:, j].sum(axis=0)]) - own[i, j]
            columns.extend(degrees if seen[key].directed else np.sort(degrees, axis=0))
        return np.log1p(np.column_stack(columns))

    known = {k: np.vstack([g.edges, _absent_pairs(g, g.n_edges, random)]) for k, g in seen.items()}
    train, test = (np.vstack([features(*item) for item in x.items()]) for x in (known, asked))
    return (
        LogisticRegression(max_iter=1000).fit(train, _joined_first(known)).decision_function(test)
    )


def link_scores(stack, seed):
    """The AUC with shared neighbours, of the blocks alone, and of the regression."""
    random = np.random.default_rng(seed)
    seen, asked = held_out(stack, random)
    result = sk.fit(seen, seed=seed, threads=1)
    named = {k: [[seen[k].names[end] for end in pair] for pair in x] for k, x in asked.items()}
    chances = [
        np.concatenate([result.predict(x, layer=k, shared_neighbours=s) for k, x in named.items()])
        for s in (True, False)
    ]
    chances.append(regression(seen, asked, random))
    return [roc_auc_score(_joined_first(asked), each) for each in chances]


def link_rows(peers):
    for name, case in cases(peers.data, LAYERED):
        yield name, *_figures(np.mean([link_scores(case.stack, seed) for seed in SEEDS], axis=0))


def changes_of(labels):
    """Each (node, time) at which a node's label is not that of its last appearance."""
    table = pandas.DataFrame(sorted(labels), columns=["node", "time"])
    table["label"] = [labels[key] for key in sorted(labels)]
    before = table.groupby("node")["label"].shift()
    return table[before.notna() & (before != table["label"])]


def change_shares(case, reported):
    """The share of true changes reported within a snapshot, and of other nodes ever reported."""
    step = {time: place for place, time in enumerate(case.stack)}
    true, said = (
        set(zip(table["node"], table["time"].map(step), strict=True))
        for table in (changes_of(case.groups), reported)
    )
    found = [any((node, at + lag) in said for lag in (-1, 0, 1)) for node, at in true]
    steady = {node for node, _ in case.groups} - {node for node, _ in true}
    return np.mean(found or np.nan), len(steady & {node for node, _ in said}) / len(steady)


def change_rows(peers):
    for name, load in TIMED.items() if peers.data else ():
        shares = []
        for seed in SEEDS:
            case = load(peers.data, seed) if load is school_swapped else load(peers.data)
            ours = sk.fit(case.stack, seed=seed, threads=1).changes()
            theirs = changes_of(stack_peers.infomap(case.stack, seed)[1])
            shares.append([*change_shares(case, ours), *change_shares(case, theirs)])
        yield name, *_figures(np.mean(shares, axis=0))


TABLES = {
    "stacks": (" | ".join(["AMI, 3 seeds", "Blocks", "Consensus", *RIVALS]), group_rows),
    "layer-links": ("Held-out AUC | With shared neighbours | Blocks | Regression", link_rows),
    "changes": (
        "Reported | Changes | Other people | Infomap's changes | Infomap's other people",
        change_rows,
    ),
}
