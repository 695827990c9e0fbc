"""`fit` on about fifty nodes, beside graph-tool's flat fit, as medians over fifteen seeds."""

from beside_graph_tool import fits_in_turn
from harness import Row
from networks import FIRST_SEED, REAL, planted, real_networks
from planted import draw

PLANTED = ([20, 30], 10, 0.85), ([17] * 3, 10, 0.8), ([10] * 5, 9, 0.8)


def run(peers):
    graphs = real_networks(peers.data, {name: REAL[name] for name in ("dolphins", "train")})
    for case in PLANTED:
        graphs[f"{len(case[0])} planted blocks"] = draw(planted(*case), FIRST_SEED)[0]
    for name, graph in graphs.items():
        (seconds, results), (theirs, _) = fits_in_turn(peers, "fit", graph, n_seeds=15)
        # A close verdict takes a rewiring test, for which graph-tool has no counterpart.
        clear = sum(each.structured and each.evidence.basis == "partition" for each in results)
        target = 1 if clear > len(results) / 2 else None
        case, note = f"{name}, {graph.n_nodes} nodes", f"a clear verdict in {clear}"
        yield Row(case, "Python", seconds, "graph-tool, flat", theirs, target, note=note)
