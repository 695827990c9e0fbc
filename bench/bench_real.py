"""`fit` on real networks, beside one run of graph-tool's nested model, which has no certainties."""

import sbmkit as sk
from harness import Row
from networks import graph_tool, one_search, real_networks, timed

LARGE = ("lastfm", "as", "facebook")


def run(peers):
    for name, graph in real_networks(peers.data).items():
        seconds, result = timed(sk.fit, graph)
        theirs, found = graph_tool(peers, "nested", graph)
        with_repeats = sk.description_length(graph, result.mode, score="multigraph")
        note = f"K = {result.n_blocks}; {result.description_length:,.0f} nats"
        note += f", or {with_repeats:,.0f} as a multigraph"
        if found:
            note += f"; theirs K = {len(set(found[0]))}, {found[1]:,.0f}"
            note += f", or {sk.description_length(graph, found[0]):,.0f} in our code"
        target = 10 if name in LARGE else 2
        yield Row(name, "Python", seconds, "graph-tool", theirs, target, note=note)
        if name in LARGE:
            yield Row(
                f"{name}, one search", "Python", one_search(graph)[0], "graph-tool", theirs, 50
            )
