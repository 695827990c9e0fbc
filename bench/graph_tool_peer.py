"""Run by a Python that has graph-tool, whose import is slow, so one process does every job.

Each line of its input is [job, path of a saved graph], which it answers with a line of JSON.
Times are processor seconds, and leave out loading the graph.
"""

import itertools
import json
import sys
import time
import warnings

import numpy as np

with warnings.catch_warnings(action="ignore"):  # About drawing, which no job needs.
    import graph_tool.all as gt


def finest(state):
    """Block numbers without gaps."""
    return np.unique(state.get_blocks().a, return_inverse=True)[1].tolist()


def fit(graph, saved):
    options = {"deg_corr": bool(saved.get("degree_corrected", True))}
    start = time.process_time()
    state = gt.minimize_blockmodel_dl(graph, state_args=options)
    return time.process_time() - start, [finest(state)]


def state_arguments(graph, saved):
    """Its defaults, with counts less 1 as geometric covariates, and sides as constraints."""
    options = {}
    if "weights" in saved:
        counts = graph.new_edge_property("int", vals=saved["weights"] - 1)
        options |= {"recs": [counts], "rec_types": ["discrete-geometric"]}
    if "sides" in saved:
        sides = graph.new_vertex_property("int", vals=saved["sides"])
        options |= {"clabel": sides, "pclabel": sides}
    return options


def nested(graph, saved):
    """Gives the description length after the finest partition."""
    options = state_arguments(graph, saved)
    start = time.process_time()
    state = gt.minimize_nested_blockmodel_dl(graph, state_args=options)
    return time.process_time() - start, [finest(state.levels[0]), state.entropy()]


def samples(graph, saved):
    """The partition of one nested fit, and then those of a chain from it, ten sweeps apart."""
    state = gt.minimize_nested_blockmodel_dl(graph)
    found = [finest(state.levels[0])]
    for _ in range(saved["count"]):
        state.multiflip_mcmc_sweep(niter=10)
        found.append(finest(state.levels[0]))
    return found


def length(graph, saved):
    """The nested `entropy()` of a given partition, under the best levels of three searches."""
    return min(with_levels(graph, saved).entropy() for _ in range(3))


def with_levels(graph, saved):
    """The loop of `minimize_nested_blockmodel_dl`, kept off the lowest level."""
    blocks = graph.new_vertex_property("int64_t", vals=saved["labels"])
    above = [None] * int(np.ceil(np.log2(graph.num_vertices())))
    state = gt.NestedBlockState(graph, bs=[blocks, *above], **state_arguments(graph, saved))
    level = 1
    while level >= 1:
        change = state.multilevel_mcmc_sweep(ls=[level], niter=1, beta=np.inf)[0]
        level = level - 1 if abs(change) < 1e-8 else min(level + 1, len(above))
    return state


def rewired(graph, saved):
    """Random arcs with the same in- and out-degrees and the same counts between blocks."""
    blocks = graph.new_vertex_property("int", vals=saved["labels"])
    gt.random_rewire(graph, "constrained-configuration", n_iter=20, block_membership=blocks)
    return graph.get_edges().tolist()


def layered(graph, saved):
    """Each layer has its own edges between blocks and its own degrees."""
    options = {"ec": graph.new_edge_property("int", vals=saved["layers"]), "layers": True}
    start = time.process_time()
    if saved["nested"]:
        options["base_type"] = gt.LayeredBlockState
        state = gt.minimize_nested_blockmodel_dl(graph, state_args=options).levels[0]
    else:
        state = gt.minimize_blockmodel_dl(graph, state=gt.LayeredBlockState, state_args=options)
    return time.process_time() - start, finest(state)


def propagate(graph, saved):
    """Stops as soon as it is as accurate as sbmkit, whether or not it has converged."""
    n_blocks = len(saved["probabilities"])
    state = gt.EMBlockState(graph, n_blocks)
    state.wr[:] = 1 / n_blocks
    state.prs[:] = saved["probabilities"] * graph.num_vertices()
    seconds = 0
    for _ in range(200):
        start = time.process_time()
        state.e_iter(max_iter=3)
        seconds += time.process_time() - start
        labels = state.get_MAP().a
        renamings = map(np.array, itertools.permutations(range(n_blocks)))
        if max(np.mean(names[labels] == saved["truth"]) for names in renamings) >= saved["goal"]:
            break
    return seconds, [labels.tolist()]


JOBS = {job.__name__: job for job in (fit, nested, samples, length, rewired, layered, propagate)}


def main():
    gt.openmp_set_num_threads(1)
    for job, path in map(json.loads, sys.stdin):
        saved = dict(np.load(path))
        seed = int(saved.get("seed", 1))
        gt.seed_rng(seed)
        np.random.seed(seed)  # noqa: NPY002 (graph-tool also draws from NumPy's global stream)
        graph = gt.Graph(int(saved["n_nodes"]), directed=bool(saved["directed"]))
        graph.add_edge_list(saved["edges"])
        print(json.dumps(JOBS[job](graph, saved)), flush=True)


if __name__ == "__main__":
    main()
