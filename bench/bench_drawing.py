"""Drawing graphs beside networkit, igraph and rustworkx; each row names the fastest."""

import sys
import tempfile
from pathlib import Path

import numpy as np

import sbmkit as sk
from harness import Row, best_time, installed, run_process

MOST_BYTES_AN_EDGE = 24
# rustworkx visits every pair of nodes, which would take minutes past this size.
RUSTWORKX_MOST_NODES = 20_000


def with_networkit(model):
    import networkit

    networkit.setNumberOfThreads(1)
    generator = networkit.generators.ClusteredRandomGraphGenerator
    return generator(model.n_nodes, model.n_blocks, *model.probabilities[0, :2]).generate


def with_igraph(model):
    import igraph

    matrix, sizes = model.probabilities.tolist(), model.sizes.tolist()
    return lambda: igraph.Graph.SBM(matrix, sizes)


def with_rustworkx(model):
    import rustworkx

    sizes, matrix = model.sizes.tolist(), model.probabilities.copy()
    return lambda: rustworkx.undirected_sbm_random_graph(sizes, matrix, False)


def sparse_model(n_nodes):
    """Ten blocks and mean degree 20, with 40% of the edges inside blocks."""
    return sk.SBM.planted([n_nodes // 10] * 10, p_in=80 / n_nodes, p_out=40 / 3 / n_nodes)


def general_model(n_blocks, largest, mean_degree):
    random = np.random.default_rng(1)
    sizes = random.integers(1, largest, n_blocks)
    upper = np.triu(random.exponential(mean_degree / sizes.sum(), (n_blocks, n_blocks)))
    return sk.SBM(sizes, upper + np.triu(upper, 1).T)


def draw_row(case, model, target, *, graphs=1, peak_mb=None, note=""):
    def seconds(draw):
        def work():
            for _ in range(graphs):
                draw()

        return best_time(work, budget=2)

    makers = {"igraph": with_igraph}
    if np.ptp(model.sizes) == 0:  # networkit takes p_in and p_out alone, for blocks of one size.
        makers["networkit"] = with_networkit
    if model.n_nodes <= RUSTWORKX_MOST_NODES:
        makers["rustworkx"] = with_rustworkx
    times = {name: seconds(make(model)) for name, make in makers.items() if installed(name)}
    fastest = min(times, key=times.get)
    notes = [note, *(f"{name} missing" for name in makers if name not in times)]
    note = "; ".join(filter(None, notes))
    ours = seconds(model.sample)
    return Row(case, "Python", ours, fastest, times[fastest], target, peak_mb, note)


def peak_memory(model):
    code = f"from sbmkit import SBM; print({model!r}.sample(seed=1).n_edges)"
    done = run_process([sys.executable, "-c", code])
    per_edge = done.peak_mb * 2**20 / int(done.output)
    verdict = "under" if per_edge < MOST_BYTES_AN_EDGE else "OVER"
    note = f"{per_edge:.1f} bytes an edge with Python's own, {verdict} {MOST_BYTES_AN_EDGE}"
    return {"peak_mb": done.peak_mb, "note": note}


def command_row(model):
    """Whole processes that draw a graph and write its edges."""
    p_in, p_out = model.probabilities[0, :2]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.txt")
        sizes = ",".join(map(str, model.sizes))
        options = ["--sizes", sizes, "--p-in", p_in, "--p-out", p_out, "--output", path]
        ours = run_process([sys.executable, "-m", "sbmkit", "sample", *options], repeats=2)
        code = (
            f"import igraph; igraph.Graph.SBM({model.probabilities.tolist()}, "
            f"{model.sizes.tolist()}).write_edgelist({str(path)!r})"
        )
        peer = run_process([sys.executable, "-c", code], repeats=2)
    case = f"n = {model.n_nodes:,}, q = 10, to a file"
    return Row(case, "sbmkit sample", ours.seconds, "igraph", peer.seconds, 2, ours.peak_mb)


def run(peers):
    large = sparse_model(10**6)
    yield draw_row("n = 1e5, q = 10, mean degree 20", sparse_model(10**5), 4)
    yield draw_row("n = 1e6, q = 10, mean degree 20", large, 4, **peak_memory(large))
    yield draw_row("n = 5,000, p = 0.3 / 0.2", sk.SBM.planted([2500] * 2, p_in=0.3, p_out=0.2), 4)
    small = sk.SBM.planted([50, 50], p_in=0.3, p_out=0.2)
    yield draw_row("1,000 graphs of n = 100", small, 2, graphs=1000)
    yield draw_row("200 unequal blocks, general P, mean degree 20", general_model(200, 1000, 20), 2)
    yield draw_row("1,000 small blocks, general P, mean degree 5", general_model(1000, 20, 5), 2)
    dense = sk.SBM([1000, 2000], [[0.95, 0.6], [0.6, 0.9]])
    yield draw_row("n = 3,000, p from 0.6 to 0.95", dense, 2)
    yield command_row(large)
