"""Whether the consensus survives another seed and another order of the nodes, and what it finds."""

import time
from itertools import combinations

import numpy as np

import sbmkit as sk
from networks import (
    FIRST_SEED,
    LABELLED,
    MIDSIZE,
    OF_OTHER_KINDS,
    REAL,
    known_groups,
    leiden,
    read,
)
from planted import same_block


def reordered(graph, seed):
    """The graph with shuffled nodes, and each node's new place."""
    place = np.random.default_rng(seed).permutation(graph.n_nodes)
    sides = None if graph.sides is None else graph.sides[np.argsort(place)]
    kinds = {"directed": graph.directed, "weights": graph.weights, "sides": sides}
    return sk.Graph(place[graph.edges], graph.n_nodes, **kinds), place


def networks(folder):
    """Each as its file declares it and, where that is another, without directions and weights."""
    for name, file in (REAL | MIDSIZE | OF_OTHER_KINDS).items() if folder else ():
        graph = read(folder / file)
        truth = known_groups(graph, folder, LABELLED[name][1]) if name in LABELLED else None
        yield name, graph, truth
        if graph.directed or graph.weights is not None:
            yield f"{name}, simple", sk.Graph(graph.edges, graph.n_nodes, sides=graph.sides), truth


def rows(peers):
    """Of the nodes with edges. The last row has the median share and the mean AMI.

    A fit without blocks agrees with itself trivially, so it counts for the AMI alone.
    """
    shares, scores = [], []
    for name, graph, truth in networks(peers.data):
        linked, found, seconds = graph.degrees > 0, [], np.zeros(2)
        for seed in FIRST_SEED + np.arange(2 if graph.n_edges > 12_000 else 4):
            copy, place = reordered(graph, seed)
            start = time.process_time()
            result = sk.fit(copy, seed=seed, threads=1)
            fitted = time.process_time()
            found.append(result.consensus().labels[place][linked])
            seconds += fitted - start, time.process_time() - fitted
        if not result.structured and truth is None:
            continue
        shared = [same_block(*pair).mean() for pair in combinations(found, 2)]
        shares += [np.mean(shared)] * result.structured
        amis = "", ""
        if truth is not None:
            peer = np.array(leiden(graph)[1])[linked]
            known = truth[linked]
            each = [sk.metrics.ami(x[known >= 0], known[known >= 0]) for x in (*found, peer)]
            scores.append((np.mean(each[:-1]), each[-1]))
            amis = (f"{score:.2f}" for score in scores[-1])
        yield (
            name,
            " ".join(str(len(np.unique(labels))) for labels in found),
            f"{np.bincount(found[0]).max() / linked.sum():.2f}",
            f"{np.mean(shared):.2f}",
            f"{min(shared):.2f}",
            *amis,
            "{:.2f} + {:.2f}".format(*seconds / len(found)),
        )
    if shares:
        means = (f"{score:.3f}" for score in np.mean(scores, axis=0))
        yield f"all {len(shares)}", "", "", f"{np.median(shares):.3f}", "", *means, ""


TABLES = {
    "consensus": (
        "Network | Groups | Largest | Shared | At worst | AMI | Leiden"
        " | Seconds to fit, and to group",
        rows,
    )
}
