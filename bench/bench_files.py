"""Reading, writing and converting networks, beside the quickest other way to do the same."""

import tempfile
import warnings
from pathlib import Path

import igraph
import networkx
import numpy as np
import scipy.sparse

import sbmkit as sk
from harness import Row, best_time, installed
from sbmkit import _core
from sbmkit.files import DataWarning


def compare(case, ours, peers, target=2, note=""):
    """`peers` maps a name to a function; the quickest one makes the row."""
    times = {name: best_time(work, budget=2) for name, work in peers.items()}
    fastest = min(times, key=times.get)
    return Row(case, "Python", best_time(ours), fastest, times[fastest], target, note=note)


def with_networkit(peers, work):
    if not installed("networkit"):
        return peers
    import networkit

    networkit.setNumberOfThreads(1)
    return peers | {"networkit": lambda: work(networkit)}


def edge_lists(folder, n_edges):
    """Lines in random order, which is the slowest for a reader that sorts them."""
    path = folder / "edges.txt"
    text = _core.files.format_pairs(
        np.random.default_rng(1).integers(n_edges // 10, size=(n_edges, 2)), " "
    )
    path.write_bytes(text)
    yield compare(
        f"read {n_edges:,} lines of integers",
        lambda: sk.read_graph(path),
        with_networkit(
            {"igraph": lambda: igraph.Graph.Read_Edgelist(str(path), directed=False)},
            lambda networkit: networkit.graphio.EdgeListReader(" ", 0).read(str(path)),
        ),
    )
    path.write_bytes(b"user" + text.replace(b" ", b" user").replace(b"\n", b"\nuser")[:-4])
    yield compare(
        f"read {n_edges:,} lines of names",
        lambda: sk.read_graph(path),
        {"igraph NCOL": lambda: igraph.Graph.Read_Ncol(str(path), directed=False)},
    )


def conversions(folder):
    graph = sk.SBM([100_000], [[2e-4]]).sample(seed=1)
    matrix, table, other = graph.to_scipy(), graph.to_pandas(), graph.to_igraph()

    def upper_cells():
        """What a user of the peers writes; igraph's own Adjacency takes quadratic time here."""
        cells = scipy.sparse.triu(matrix)
        return cells.row.astype(np.uint64), cells.col.astype(np.uint64)

    yield compare(
        "take a SciPy matrix of 1e6 edges",
        lambda: sk.as_graph(matrix),
        with_networkit(
            {"igraph": lambda: igraph.Graph(graph.n_nodes, np.column_stack(upper_cells()))},
            lambda networkit: networkit.GraphFromCoo(upper_cells(), n=graph.n_nodes),
        ),
    )
    yield compare(
        "take a pandas table of 1e6 edges",
        lambda: sk.as_graph(table),
        {"igraph": lambda: igraph.Graph.DataFrame(table, directed=False)},
    )
    yield compare(
        "write an edge list of 1e6 edges",
        lambda: graph.save(folder / "ours.txt"),
        {"igraph": lambda: other.write_edgelist(str(folder / "theirs.txt"))},
    )
    small = sk.SBM([10_000], [[2e-3]]).sample(seed=1)
    network, other = small.to_networkx(), small.to_igraph()
    yield compare(
        "take a networkx graph of 1e5 edges",
        lambda: sk.as_graph(network),
        {"igraph": lambda: igraph.Graph.from_networkx(network)},
    )
    yield compare(
        "write GraphML of 1e5 edges",
        lambda: small.save(folder / "ours.graphml"),
        {
            "igraph": lambda: other.write_graphml(str(folder / "theirs.graphml")),
            "networkx": lambda: networkx.write_graphml(network, folder / "theirs.graphml"),
        },
        target=None,
    )
    yield compare(
        "read GraphML of 1e5 edges",
        lambda: sk.read_graph(folder / "ours.graphml"),
        {"igraph": lambda: igraph.Graph.Read_GraphML(str(folder / "ours.graphml"))},
        target=None,
        note="igraph parses it for us",
    )


def run(peers):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", DataWarning)
        for n_edges in (1_000, 100_000, 10_000_000):
            yield from edge_lists(Path(folder), n_edges)
        yield from conversions(Path(folder))
