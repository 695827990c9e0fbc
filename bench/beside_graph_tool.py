"""Asking graph-tool for a job, and holding its fits against ours by the same measures."""

import json
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

import sbmkit as sk
from harness import Row, quickest
from networks import FIRST_SEED, timed_once


@cache
def _process(python):
    """It ends with this one, when its input closes."""
    # -E keeps our PYTHONPATH out of it.
    command = [python, "-E", Path(__file__).with_name("graph_tool_peer.py")]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_on_arrays(peers, job, arrays):
    """What a function of graph_tool_peer.py returns."""
    process = _process(peers.graph_tool)
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := str(Path(folder, "graph.npz")), **arrays)
        print(json.dumps([job, path]), file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            raise RuntimeError(f"graph-tool failed at {job!r}")
    return json.loads(answer)


def ask(peers, job, graph, **settings):
    kinds = {name: getattr(graph, name) for name in ("directed", "weights", "sides")}
    given = {name: value for name, value in kinds.items() if value is not None}
    arrays = {"edges": graph.edges, "n_nodes": graph.n_nodes} | given | settings
    return run_on_arrays(peers, job, arrays)


def graph_tool(peers, job, graph, **settings):
    """Its time, by the rule of `timed`, and its partitions; None and [] if it is missing."""
    if peers.graph_tool is None:
        return None, []
    return quickest(lambda: ask(peers, job, graph, **settings))


def fits_in_turn(peers, job, graph, n_seeds):
    """Each side's median seconds and its results. They alternate, as a machine's speed drifts."""
    ours, theirs = [], []
    for seed in range(FIRST_SEED, FIRST_SEED + n_seeds):
        ours.append(timed_once(sk.fit, graph, seed=seed))
        if peers.graph_tool:
            theirs.append(ask(peers, job, graph, seed=seed))
    return [
        (median(run[0] for run in runs) if runs else None, [run[1] for run in runs])
        for runs in (ours, theirs)
    ]


def under_both_codes(peers, graph, results, found):
    """Our and their partitions' median lengths in our code, and then in graph-tool's.

    Each side's search minimises its own code, so neither figure alone says which is better.
    Each code chooses its own levels above the partition that it is given.
    """
    ours, theirs = [result.mode for result in results], [labels for labels, _ in found]
    lengths = (
        [sk.description_length(graph, labels) for labels in ours],
        [sk.description_length(graph, labels) for labels in theirs],
        [ask(peers, "length", graph, labels=labels) for labels in ours],
        [min(own, ask(peers, "length", graph, labels=labels)) for labels, own in found],
    )
    counts = [median(len(set(labels)) for labels in side) for side in (ours, theirs)]
    text = "ours / theirs: K {:g} / {:g}, our code {:,.0f} / {:,.0f}, their code {:,.0f} / {:,.0f}"
    return text.format(*counts, *map(median, lengths))


def nested_row(peers, name, graph, n_seeds, target):
    """The default fit against one nested fit, as medians over the same number of seeds."""
    (seconds, results), (theirs, found) = fits_in_turn(peers, "nested", graph, n_seeds)
    note = under_both_codes(peers, graph, results, found) if found else ""
    case = f"{name}, {graph.n_nodes:,} nodes, {graph.n_edges:,} edges"
    return Row(case, "Python", seconds, "graph-tool", theirs, target, note=note)
