"""`fit` on large real networks, beside graph-tool's nested model. Each side runs once."""

from beside_graph_tool import nested_row
from networks import LARGE_FROM, real_networks


def run(peers):
    for name, graph in real_networks(peers.data).items():
        if graph.n_nodes >= LARGE_FROM:
            yield nested_row(peers, name, graph, n_seeds=1, target=25)
