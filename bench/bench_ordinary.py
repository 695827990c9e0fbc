"""`fit` on real networks of ordinary size, beside one fit of graph-tool's nested model."""

from dataclasses import replace

from beside_graph_tool import nested_row
from networks import LARGE_FROM, MIDSIZE, OF_OTHER_KINDS, REAL, real_networks


def run(peers):
    rows = []
    for name, graph in real_networks(peers.data, MIDSIZE | REAL | OF_OTHER_KINDS).items():
        if graph.n_nodes < LARGE_FROM:
            target = 2 if graph.n_edges > 1000 else None
            rows.append(nested_row(peers, name, graph, n_seeds=3, target=target))
            yield rows[-1]
    if peers.graph_tool:
        rows.sort(key=lambda row: row.ratio)
        middle = rows[(len(rows) - 1) // 2]
        yield replace(middle, case=f"Median of {len(rows)}", target=4, note=middle.case)
        for lowest in [row for row in rows if row.target][:1]:
            yield replace(lowest, case="Lowest of over 1,000 edges", note=lowest.case)
