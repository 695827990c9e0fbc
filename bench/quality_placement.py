"""New nodes, placed in a fit of the others: against a fit of all, and against its time."""

import time

import numpy as np
import pandas

import sbmkit as sk
from networks import FIRST_SEED
from planted import by_ratio, by_share, draw, heavy_tailed, same_block

NEW_SHARE = 1 / 11


def split(graph, n_old):
    """The graph of the first nodes, and a table of all other edges."""
    is_old = graph.edges.max(axis=1) < n_old
    old = sk.Graph(
        graph.edges[is_old],
        n_old,
        directed=graph.directed,
        weights=None if graph.weights is None else graph.weights[is_old],
        sides=None if graph.sides is None else graph.sides[:n_old],
    )
    table = pandas.DataFrame(graph.edges[~is_old], columns=["source", "target"])
    return old, table if graph.weights is None else table.assign(weight=graph.weights[~is_old])


def are_right(labels, truth, placed):
    """Under the matching that is best for the fit's own nodes."""
    whole = np.append(labels, placed)
    return same_block(whole, np.append(truth[: len(labels)], truth[placed.index]))[len(labels) :]


def directed(n, seed):
    """Three blocks in a cycle, which only the directions show."""
    random = np.random.default_rng(seed)
    truth, ends = random.integers(3, size=n), random.integers(n, size=(8 * n, 2))
    steps = np.diff(truth[ends])[:, 0] % 3
    kept = random.random(len(ends)) < np.array([0.6, 1, 0.15])[steps]
    return sk.Graph(ends[kept], n, directed=True), truth


def weighted(n, seed):
    """Four blocks, which only the weights show."""
    random = np.random.default_rng(seed)
    truth, edges = random.integers(4, size=n), sk.Graph(random.integers(n, size=(8 * n, 2))).edges
    levels = 2.2 * np.equal(*truth[edges].T) + random.normal(0, 0.5, n)[edges].sum(axis=1)
    return sk.Graph(edges, n, weights=random.lognormal(levels)), truth


def bipartite(n, seed):
    rates = np.kron([[0, 1], [1, 0]], 5 * np.eye(3) + 1) * 6 / n
    graph, truth = draw(sk.SBM([n // 6] * 6, rates), seed)
    return sk.Graph(graph.edges, graph.n_nodes, sides=truth // 3), truth


CASES = {
    "4 communities": lambda n, seed: draw(by_share([n // 4] * 4, 10, 0.7), seed),
    "3 disassortative": lambda n, seed: draw(by_ratio(n, 3, 2.2, -1, degree=12), seed),
    "heavy-tailed": lambda n, seed: heavy_tailed(n, 8, 2.5, seed, crossing=0.2),
    "2 blocks, ratio 1.5": lambda n, seed: draw(by_ratio(n, 2, 1.5), seed),
    "5 blocks, ratio 1.6": lambda n, seed: draw(by_ratio(n, 5, 1.6), seed),
    "50 communities": lambda n, seed: draw(by_share([n // 50] * 50, 12, 0.45), seed),
    "20 blocks, ratio 1.5": lambda n, seed: draw(by_ratio(n, 20, 1.5, degree=12), seed),
    "directed": directed,
    "weighted": weighted,
    "bipartite": bipartite,
}


def accuracy_rows(_peers, cases=CASES, n_seeds=4):
    """The gap is the mean distance of certainty from accuracy, in fifths by certainty."""
    for name, make in cases.items():
        outcomes = []
        for seed in FIRST_SEED + np.arange(n_seeds):
            graph, truth = make(5500, seed)
            old, _ = split(graph, round(graph.n_nodes * (1 - NEW_SHARE)))
            result = sk.fit(old, seed=seed, threads=1)
            placed = result.place(graph._with_only(_joined_to_old(graph, old.n_nodes)))
            refit = same_block(sk.fit(graph, seed=seed, threads=1).labels, truth)[placed.index]
            outcomes.append(
                [are_right(result.labels, truth, placed.block), refit, placed.certainty]
            )
        right, refit, certainty = np.hstack(outcomes)
        fifths = np.array_split(np.argsort(certainty), 5)
        gap = np.mean([abs(np.mean(certainty[each] - right[each])) for each in fifths])
        yield name, *(f"{x:.3f}" for x in (right.mean(), refit.mean(), certainty.mean(), gap))


def _joined_to_old(graph, n_old):
    """All edges but the few that no path joins to the first nodes."""
    from scipy.sparse.csgraph import connected_components

    parts = connected_components(graph.to_scipy(), directed=False)[1]
    return np.isin(parts[graph.edges[:, 0]], parts[:n_old])


TIMED = {
    "10 communities, degree 10": lambda n, seed: draw(by_share([n // 10] * 10, 10, 0.7), seed),
    "10 communities, degree 20": lambda n, seed: draw(by_share([n // 10] * 10, 20, 0.8), seed),
    "100 communities": lambda n, seed: draw(by_share([n // 100] * 100, 20, 0.7), seed),
    "2 blocks, ratio 2": lambda n, seed: draw(by_ratio(n, 2, 2), seed),
} | {name: CASES[name] for name in ("directed", "weighted", "bipartite")}


def time_rows(_peers, cases=TIMED):
    """Processor time on one thread. The new edges are a DataFrame, and reading it counts."""
    for name, make in cases.items():
        graph, _ = make(110_000, FIRST_SEED)
        old, table = split(graph._with_only(_joined_to_old(graph, 100_000)), 100_000)
        start = time.process_time()
        result = sk.fit(old, seed=FIRST_SEED, threads=1)
        middle = time.process_time()
        result.place(table)
        fitting, placing = middle - start, time.process_time() - middle
        yield name, result.n_blocks, f"{fitting:.2f}", f"{placing:.3f}", f"{placing / fitting:.3f}"


TABLES = {
    "placing": (
        "500 nodes in 5,000 | Accuracy | Of a full refit | Mean certainty | Calibration gap",
        accuracy_rows,
    ),
    "placing-time": ("Network | Blocks | Fit of 10^5, s | Placing 10^4, s | Ratio", time_rows),
}
