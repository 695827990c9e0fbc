"""Run by a Python that has graph-tool: times one job on a saved graph and prints JSON."""

import itertools
import json
import sys
import time

import graph_tool.all as gt
import numpy as np


def fit(graph, saved):
    options = {"state_args": {"deg_corr": bool(saved["degree_corrected"])}}
    start = time.perf_counter()
    states = [gt.minimize_blockmodel_dl(graph, **options) for _ in range(saved["runs"])]
    return time.perf_counter() - start, [state.get_blocks().a.tolist() for state in states]


def nested(graph, saved):
    """With its defaults, counts less 1 as geometric covariates, and sides as constraints.

    Gives the description length after the finest partition.
    """
    options = {}
    if "weights" in saved:
        counts = graph.new_edge_property("int", vals=saved["weights"] - 1)
        options |= {"recs": [counts], "rec_types": ["discrete-geometric"]}
    if "sides" in saved:
        sides = graph.new_vertex_property("int", vals=saved["sides"])
        options |= {"clabel": sides, "pclabel": sides}
    start = time.perf_counter()
    state = gt.minimize_nested_blockmodel_dl(graph, state_args=options)
    seconds = time.perf_counter() - start
    return seconds, [state.levels[0].get_blocks().a.tolist(), state.entropy()]


def layered(graph, saved):
    """Each layer has its own edges between blocks and its own degrees."""
    gt.seed_rng(int(saved["seed"]))
    options = {"ec": graph.new_edge_property("int", vals=saved["layers"]), "layers": True}
    start = time.perf_counter()
    if saved["nested"]:
        options["base_type"] = gt.LayeredBlockState
        state = gt.minimize_nested_blockmodel_dl(graph, state_args=options).levels[0]
    else:
        state = gt.minimize_blockmodel_dl(graph, state=gt.LayeredBlockState, state_args=options)
    return time.perf_counter() - start, state.get_blocks().a.tolist()


def propagate(graph, saved):
    """Stops as soon as it is as accurate as sbmkit, whether or not it has converged."""
    n_blocks = len(saved["probabilities"])
    state = gt.EMBlockState(graph, n_blocks)
    state.wr[:] = 1 / n_blocks
    state.prs[:] = saved["probabilities"] * graph.num_vertices()
    seconds = 0
    for _ in range(200):
        start = time.perf_counter()
        state.e_iter(max_iter=3)
        seconds += time.perf_counter() - start
        labels = state.get_MAP().a
        renamings = map(np.array, itertools.permutations(range(n_blocks)))
        if max(np.mean(names[labels] == saved["truth"]) for names in renamings) >= saved["goal"]:
            break
    return seconds, [labels.tolist()]


def main(job, path):
    saved = np.load(path)
    gt.openmp_set_num_threads(1)
    gt.seed_rng(1)
    graph = gt.Graph(int(saved["n_nodes"]), directed=bool(saved["directed"]))
    graph.add_edge_list(saved["edges"])
    jobs = {"fit": fit, "nested": nested, "layered": layered, "propagate": propagate}
    print(json.dumps(jobs[job](graph, saved)))


if __name__ == "__main__":
    main(*sys.argv[1:])
