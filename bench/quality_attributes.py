"""What node attributes add to a fit as evidence, and what idle ones cost."""

import time

import numpy as np
from sklearn.metrics import roc_auc_score

import sbmkit as sk
from attributed import WITH_WORDS, Contextual, idle_table, planted, topics, with_words
from networks import FIRST_SEED, labelled_networks
from planted import accuracy
from quality_links import held_out

SEEDS = range(FIRST_SEED, FIRST_SEED + 3)
# Nodes, columns, each source's multiple of its own threshold, and whether blocks seek themselves.
CONTEXTUAL = [
    (4000, 400, 0.75, 0.75, 1),
    (4000, 40, 0.9, 0.6, -1),
    (4000, 400, 0.95, 0.95, 1),
    (2000, 2000, 0.95, 0.95, -1),
    (4000, 400, 1.25, 1.25, 1),
    (10_000, 2000, 0.75, 0.75, 1),
]


def fit(graph, seed, **options):
    return sk.fit(graph, seed=seed, threads=1, **options)


def means(rows, digits=3):
    return [f"{value:.{digits}f}" for value in np.mean(rows, axis=0)]


def threshold_rows(_peers):
    for n_nodes, n_columns, of_edges, of_numbers, sign in CONTEXTUAL:
        rows, n_found = [], 0
        for seed in SEEDS:
            drawn = Contextual(n_nodes, n_columns, of_edges, of_numbers, seed, sign=sign)
            free = told = fit(drawn.graph, seed, attributes=drawn.numbers)
            n_found += free.n_blocks == 2
            if free.n_blocks != 2:
                told = fit(drawn.graph, seed, attributes=drawn.numbers, n_blocks=2)
            found = drawn.knowing_the_model(), free.labels, told.labels
            rows.append([*(accuracy(x, drawn.labels) for x in found), told.certainty.mean()])
        kind = "assortative" if sign > 0 else "disassortative"
        sizes = f"{n_nodes:,}", f"{n_columns:,}", f"{of_edges} + {of_numbers}, {kind}"
        yield *sizes, f"{n_found} of {len(SEEDS)}", *means(rows)


def _networks(peers, random):
    for contrast in 0.45, 0.7:
        truth = random.integers(4, size=1500)
        yield f"4 planted blocks, contrast {contrast}", planted(truth, 8, contrast, random), truth
    for name, graph, truth in labelled_networks(peers.data):
        if name in ("football", "polbooks", "email-Eu-core"):
            yield name, graph, truth


def harm_rows(peers):
    random = np.random.default_rng(FIRST_SEED)
    for name, graph, truth in _networks(peers, random):
        rows = []
        for seed in SEEDS:
            table = idle_table(graph.n_nodes, random)
            foreign = topics(random.integers(5, size=graph.n_nodes), 2000, 40, 0.5, random)
            fits = [fit(graph, seed, attributes=each) for each in (None, table, foreign)]
            rows.append([sk.metrics.ami(each.labels, truth) for each in fits])
        yield name, *means(rows)


def word_rows(peers):
    for name in WITH_WORDS if peers.data else ():
        graph, words, truth = with_words(peers.data, name)
        count = len(set(truth))
        for attributes in None, words:
            rows = []
            for seed in SEEDS:
                start = time.process_time()
                result = fit(graph, seed, attributes=attributes)
                seconds = time.process_time() - start
                cut = result.coarsen(min(count, result.n_blocks))
                told = fit(graph, seed, attributes=attributes, n_blocks=count)
                scores = [sk.metrics.nmi(each.labels, truth) for each in (result, cut, told)]
                rows.append([*scores, *_areas(graph, attributes, seed), seconds])
            yield name, "no" if attributes is None else "yes", *means(rows)


def _areas(graph, attributes, seed):
    seen, hidden, absent = held_out(graph, seed)
    result, pairs = fit(seen, seed, attributes=attributes), np.vstack([hidden, absent])
    return [
        roc_auc_score(np.arange(len(pairs)) < len(hidden), result.predict(pairs, **options))
        for options in ({}, {"shared_neighbours": True})
    ]


TABLES = {
    "joint-threshold": (
        "Nodes | Columns | Edges + numbers | Two blocks found | Knowing the model | Default | "
        "With n_blocks=2 | Its mean certainty",
        threshold_rows,
    ),
    "idle-evidence": (
        "Network | Edges alone | Twenty idle attributes | Words about something else",
        harm_rows,
    ),
    "words": (
        "Network | Words | NMI of the blocks | Cut to the classes' number | Told that number | "
        "AUC by blocks | With shared_neighbours | Seconds",
        word_rows,
    ),
}
