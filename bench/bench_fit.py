"""`fit` with default settings, marginals included, beside graph-tool and community methods."""

import sbmkit as sk
from beside_graph_tool import graph_tool
from harness import Row
from networks import (
    by_degrees,
    heavy_tailed,
    infomap,
    leiden,
    planted,
    plm,
    quality,
    timed,
)
from planted import draw

# Each with its target against graph-tool, which takes many minutes on the larger ones.
PLANTED = [
    ("n = 2,000, 4 blocks", planted([500] * 4, 16), 20),
    ("n = 20,000, 10 blocks", planted([2000] * 10, 20), 100),
    ("n = 10,000, near the threshold", by_degrees(10_000, 2, 14.5, 5.5), 20),
    ("n = 5,000, 10 weak blocks", by_degrees(5000, 10, 45, 6.1), 2),
    ("n = 3,000, disassortative", by_degrees(3000, 3, 1, 20), 2),
    ("n = 2,000, random", by_degrees(2000, 1, 10, 10), 2),
    ("n = 3,100, sizes 100 to 2,000", sk.SBM.planted([100, 1000, 2000], p_in=0.04, p_out=0.002), 2),
]
LARGE = [
    ("n = 100,000, 20 blocks", planted([5000] * 20, 20)),
    ("n = 60,000, 200 blocks", planted([300] * 200, 24)),
    ("n = 150,000, 7 unequal blocks", planted(list(range(12_000, 33_000, 3000)), 14, 0.8)),
]


def against_graph_tool(peers, case, graph, truth, target, *, degree_corrected=False):
    """Our default, against graph-tool's flat model of the kind that drew the graph."""
    seconds, result = timed(sk.fit, graph)
    theirs, partitions = graph_tool(peers, "fit", graph, degree_corrected=degree_corrected)
    note = "; theirs ".join(quality(labels, truth) for labels in [result.labels, *partitions])
    return Row(case, "Python", seconds, "graph-tool", theirs, target, note=note)


def against_community_methods(case, graph, truth, ours):
    """Only a peer that is as accurate sets a target."""
    seconds, result = ours
    for name, peer, target in ("Infomap", infomap, 2), ("Leiden", leiden, 2), ("PLM", plm, 1):
        theirs, labels = peer(graph)
        as_accurate = sk.metrics.ami(labels, truth) > sk.metrics.ami(result.labels, truth) - 0.01
        note = f"{quality(result.labels, truth)}; theirs {quality(labels, truth)}"
        yield Row(case, "Python", seconds, name, theirs, target if as_accurate else None, note=note)


def run(peers):
    for case, model, target in PLANTED:
        yield against_graph_tool(peers, case, *draw(model), target)
    case = "n = 4,000, heavy tails, degree-corrected"
    yield against_graph_tool(peers, case, *heavy_tailed(4000, 5, 20), 2, degree_corrected=True)

    for case, model in LARGE:
        graph, truth = draw(model)
        yield from against_community_methods(case, graph, truth, timed(sk.fit, graph))
