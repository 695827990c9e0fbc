"""Other tools on layers or snapshots. Each gives its seconds and a dict like `Case.groups`."""

import time

import igraph
import numpy as np

import sbmkit as sk
from beside_graph_tool import run_on_arrays
from harness import clocked


def _rows(stack):
    """Each edge's graph and ends, as places in the stack, and its weight."""
    index = {name: place for place, name in enumerate(stack.names)}
    rows, weights = [], []
    for number, graph in enumerate(stack.values()):
        ends = np.array([index[name] for name in graph.names])[graph.edges]
        rows.append(np.column_stack([np.full(graph.n_edges, number), ends]))
        weights.append(np.ones(graph.n_edges) if graph.weights is None else graph.weights)
    return np.vstack(rows), np.concatenate(weights)


def _directed(stack):
    return any(graph.directed for graph in stack.values())


def _one_partition(stack, labels):
    found = dict(zip(stack.names, labels, strict=True))
    if isinstance(stack, sk.Layers):
        return found
    return {(node, key): found[node] for key, graph in stack.items() for node in graph.names}


def graph_tool(peers, stack, seed, *, nested=True):
    """One fit with independent layers, which keeps one partition."""
    rows = _rows(stack)[0]
    arrays = {"edges": rows[:, 1:], "layers": rows[:, 0], "n_nodes": stack.n_nodes}
    arrays |= {"directed": _directed(stack), "nested": nested, "seed": seed}
    seconds, labels = run_on_arrays(peers, "layered", arrays)
    return seconds, _one_partition(stack, labels)


def infomap(stack, seed):
    """Layers are coupled where a node's neighbours are alike (Aslak et al., 2018).

    In layers, a node gets the module that has most of its flow. The time is that of `run`.
    """
    from infomap import Infomap

    coupling = {"multilayer_relax_by_jsd": True, "multilayer_relax_rate": 0.25}
    peer = Infomap(two_level=True, silent=True, seed=seed, directed=_directed(stack), **coupling)
    rows, weights = _rows(stack)
    peer.add_multilayer_intra_links(np.column_stack([rows, weights]))
    (seconds, result), keys = clocked(peer.run), list(stack)
    states = list(result.nodes(states=True))
    if isinstance(stack, sk.Snapshots):
        return seconds, {(stack.names[s.node_id], keys[s.layer_id]): s.module_id for s in states}
    flow = np.zeros((stack.n_nodes, result.num_top_modules + 1))
    for state in states:
        flow[state.node_id, state.module_id] += state.flow
    return seconds, _one_partition(stack, flow.argmax(axis=1))


def leiden(stack, seed):
    """Modularity summed over layers, or over snapshots with each node tied to its next self."""
    import leidenalg

    (rows, weights), graphs = _rows(stack), []
    for number in range(len(stack)):
        own = rows[:, 0] == number
        graph = igraph.Graph(stack.n_nodes, rows[own, 1:], directed=_directed(stack))
        graph.vs["id"], graph.es["weight"] = range(stack.n_nodes), weights[own]
        graphs.append(graph)
    kind, start = leidenalg.ModularityVertexPartition, time.perf_counter()
    if isinstance(stack, sk.Layers):
        labels = leidenalg.find_partition_multiplex(graphs, kind, seed=seed, weights="weight")[0]
        return time.perf_counter() - start, _one_partition(stack, labels)
    labels = leidenalg.find_partition_temporal(graphs, kind, seed=seed)[0]
    return time.perf_counter() - start, {
        (node, key): label
        for key, row in zip(stack, labels, strict=True)
        for node, label in zip(stack.names, row, strict=True)
    }
