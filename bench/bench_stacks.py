"""`fit` on layers and snapshots: beside graph-tool and Infomap, and how its costs grow."""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import sbmkit as sk
import stack_peers
from harness import Row, clocked, installed, quickest, run_process
from networks import quality
from stacks import cases, drifting

# Nodes, graphs, edges in all, and persistence; 1 stands for layers.
BESIDE_GRAPH_TOOL = (1000, 3, 10_000, 1), (1000, 50, 20_000, 1), (1000, 10, 30_000, 0.9)
BESIDE_INFOMAP = (20_000, 5, 10**6, 1), (20_000, 10, 10**6, 0.9)
# Ten times the nodes and edges, and then five times the snapshots and edges, reach the last.
GROWING = (10**4, 50, 10**6), (30_000, 50, 3 * 10**6), (10**5, 10, 2 * 10**6), (10**5, 50, 10**7)


def drawn(n, steps, n_edges, persistence=0.9):
    """A name, the stack, and the planted blocks by step."""
    graphs, planted = drifting(n, steps, n_edges, persistence=persistence)
    stack = sk.layers(graphs) if persistence == 1 else sk.snapshots(graphs)
    return f"n = {n:,}, {steps} {stack.noun}s, {n_edges:,} edges", stack, planted


def against_known(case, found):
    return quality([found[key] for key in case.groups], list(case.groups.values()))


def against_planted(planted, found):
    keys, labels = np.array(list(found)), np.array(list(found.values()))
    return quality(labels, planted[0, keys] if keys.ndim == 1 else planted[keys[:, 1], keys[:, 0]])


def our_fit(stack):
    seconds, result = quickest(lambda: clocked(partial(sk.fit, stack, seed=1, threads=1)))
    return seconds, dict(zip(result.graph.names, result.labels, strict=True))


def beside(peer, fit_by_peer, target, case, stack, describe):
    (seconds, ours), (theirs, found) = our_fit(stack), fit_by_peer(stack)
    note = "; theirs ".join(describe(each) for each in (ours, found) if each is not None)
    return Row(case, "Python", seconds, peer, theirs, target, note=note)


def run(peers):
    def graph_tool(stack):
        if peers.graph_tool is None:
            return None, None
        return quickest(partial(stack_peers.graph_tool, peers, stack, 1))

    def infomap(stack):
        if not installed("infomap"):
            return None, None
        return quickest(partial(stack_peers.infomap, stack, 1))

    for name, case in cases(peers.data):
        if case.stack.n_edges > 5000:
            yield beside(
                "graph-tool", graph_tool, 3, name, case.stack, partial(against_known, case)
            )
    for *peer, sizes in (
        ("graph-tool", graph_tool, 3, BESIDE_GRAPH_TOOL),
        ("Infomap", infomap, 1, BESIDE_INFOMAP),
    ):
        for size in sizes:
            name, stack, planted = drawn(*size)
            yield beside(*peer, name, stack, partial(against_planted, planted))
    for size in GROWING:
        done = run_process([sys.executable, Path(__file__), *size])
        name, seconds, note = done.output.splitlines()
        yield Row(name, "Python", float(seconds), peak_mb=done.peak_mb, note=note)


def fit_alone(n, steps, n_edges):
    """In a process of its own, whose peak memory includes the snapshots."""
    name, stack, planted = drawn(n, steps, n_edges)
    start = time.perf_counter()
    result = sk.fit(stack, seed=1, threads=1)
    seconds = time.perf_counter() - start
    last = result.at(steps - 1)
    score = quality(last.labels, planted[-1, np.asarray(last.graph.names)])
    print(name, seconds, f"{1e6 * seconds / n_edges:.1f} µs an edge; at the end {score}", sep="\n")


if __name__ == "__main__":
    fit_alone(*map(int, sys.argv[1:]))
