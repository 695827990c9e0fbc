"""`fit` on real networks beside the best of ten runs of graph-tool, scored by log p(A, e | K)."""

import sbmkit as sk
from harness import Row
from networks import graph_tool, real_networks, timed


def run(peers):
    for name, graph in real_networks(peers.data).items():
        seconds, result = timed(sk.fit, graph)
        theirs, partitions = graph_tool(peers, "fit", graph, runs=10)
        note = f"{result.log_joint:.2f}, K = {result.n_blocks}"
        if partitions:
            note += f"; theirs {max(sk.log_joint(graph, labels) for labels in partitions):.2f}"
        quick, hasty = timed(sk.fit, graph, effort=0.1)
        note += f"; effort=0.1 reaches {hasty.log_joint:.2f} in {1000 * quick:.0f} ms"
        yield Row(name, "Python", seconds, "graph-tool, 10 runs", theirs, 2, note=note)
