"""What is done with a fit, each beside the fit itself, which none should outlast.

In Python, times are processor time, and the peak is what the step adds to the memory in use.
"""

import importlib
import multiprocessing
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import sbmkit as sk
from attributed import idle_table, topics
from harness import Row, run_process
from networks import heavy_tailed
from planted import by_share, draw
from stacks import drifting

SIZES = 1000, 30_000
# Loaded beforehand, since the commands' rows count the imports.
LIBRARIES = ["h5netcdf", "pandas", "plotly.offline", "scipy.stats", "xarray"]


def plain(n, random, **kind):
    """Ten blocks with uneven degrees, and five attributes that say nothing."""
    graph, truth = heavy_tailed(n, 10, 12, seed=random)
    table = idle_table(n, random, 5).assign(group=[f"g{block}" for block in truth])
    edges = graph.edges
    if kind.get("directed"):
        edges = random.permuted(edges, axis=1)
    if kind.pop("weighted", False):
        kind["weights"] = random.lognormal(np.equal(*truth[edges].T))
    return sk.Graph(edges, n, attributes=dict(table.items()), **kind), {}


def many_blocks(n, random):
    return draw(by_share([15] * (n // 15), 12, 0.7), random)[0], {}


def two_sides(n, random):
    graph, _ = heavy_tailed(n, 10, 24, seed=random)
    sides = (np.arange(n) % 4 > 0).astype(int)
    return sk.Graph(graph.edges[np.not_equal(*sides[graph.edges].T)], n, sides=sides), {}


def unobserved(n, random):
    """A survey that a tenth of the nodes did not answer."""
    edges, silent = plain(n, random, directed=True)[0].edges, np.arange(0, n, 10)
    edges = edges[~np.isin(edges[:, 0], silent)]
    return sk.Graph(edges, n, directed=True, nonrespondents=silent), {}


def words(n, random):
    graph, truth = heavy_tailed(n, 10, 5, seed=random)
    return graph, {"attributes": topics(truth, 2000, 20, 0.5, random)}


def correlations(n, random):
    variables = 20 * round(n**0.5 / 4)
    factors = random.normal(size=(10, 500)).repeat(variables // 10, axis=0)
    matrix = np.corrcoef(factors + 2 * random.normal(size=factors.shape))
    np.fill_diagonal(matrix, 0)
    return sk.as_graph(matrix), {}


def layers(n, random):
    return sk.layers(drifting(n, 4, 8 * n, persistence=1, seed=random)[0]), {}


def snapshots(n, random):
    return sk.snapshots(drifting(n // 5, 10, 10 * n, n_blocks=5, seed=random)[0]), {}


KINDS = {
    "plain": plain,
    "many blocks": many_blocks,
    "directed": partial(plain, directed=True),
    "weighted": partial(plain, weighted=True),
    "two sides": two_sides,
    "unobserved": unobserved,
    "words": words,
    "correlations": correlations,
    "layers": layers,
    "snapshots": snapshots,
}


def _where(result):
    """The keywords that name one layer or time, if the fit has several."""
    if isinstance(result, sk.DynamicFit):
        return {"time": result.times[0]}
    return {"layer": next(iter(result.stack))} if isinstance(result, sk.LayeredFit) else {}


def _network(result):
    return getattr(result, "stack", result.graph)


def predict(result, **options):
    names = _network(result).names
    ends = np.random.default_rng(1).integers(len(names), size=(10_000, 2))
    pairs = [(names[a], names[b]) for a, b in ends.tolist() if a != b]
    return result.predict(pairs, **_where(result), **options)


def place(result):
    """Copies of a twentieth of the nodes."""
    table = _network(result).to_pandas()
    table = table[table["source"].isin(table["source"].unique()[::20])]
    return result.place(table.assign(source=table["source"] + _network(result).n_nodes))


def draw_and_save(plot, result, path):
    plot(result).figure.savefig(path)
    plt.close("all")


def features(folder):
    """Each takes a fit."""
    return {
        "summary": lambda result: result.summary(),
        "consensus": lambda result: result.consensus(),
        "coarsen": lambda result: result.coarsen(min(4, result.n_blocks)),
        "to_frame": lambda result: result.to_frame(),
        "predict": predict,
        "predict by neighbours": partial(predict, shared_neighbours=True),
        "missing_links": lambda result: result.missing_links(),
        "simulate": lambda result: result.simulate(seed=1),
        "check": lambda result: result.check(seed=1),
        "explain": lambda result: result.explain(
            idle_table(_network(result).n_nodes, np.random.default_rng(1), 5)
        ),
        "place": place,
        "save": lambda result: result.save(folder / "fit.nc"),
        "load": lambda _: sk.load(folder / "fit.nc", threads=1),
        "overview": partial(draw_and_save, sk.plot.overview, path=folder / "fit.png"),
        "report": lambda result: result.save(folder / "fit.html"),
    }


def measured(work):
    """Processor seconds and added peak MB, in a fork, so that no step finds another's caches."""

    def in_child(sender):
        before, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
        work()
        added = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
        sender.send((time.process_time() - start, added / 1024))

    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=in_child, args=(sender,))
    child.start()
    sender.close()
    child.join()
    return receiver.recv()


def fitted(network, **options):
    start = time.process_time()
    return sk.fit(network, seed=1, threads=1, **options), time.process_time() - start


def fit_rows(folder):
    for kind, build in KINDS.items():
        for n in SIZES:
            network, options = build(n, np.random.default_rng(2700))
            result, of_fit = fitted(network, **options)
            for name, feature in features(folder).items():
                seconds, peak = measured(partial(feature, result))
                case = f"{name}: {kind}, n = {network.n_nodes:,}"
                yield Row(case, "Python", seconds, "the fit", of_fit, 1, peak)


def command_rows(folder):
    for n in SIZES:
        graph, _ = plain(n, np.random.default_rng(2700))
        sk.Graph(graph.edges, n).save(edges := folder / "edges.txt")
        _, of_fit = fitted(edges)
        for case, options in {
            "fit": [],
            "fit -o fit.csv": ["-o", folder / "fit.csv"],
            "fit -o fit.nc": ["-o", folder / "fit.nc"],
            "fit --plot": ["--plot", folder / "fit.png"],
            "fit --report": ["--report", folder / "fit.html"],
        }.items():
            ours = run_process(["sbmkit", "fit", edges, "--seed", 1, "--threads", 1, *options])
            case = f"{case}, n = {n:,}"
            yield Row(case, "sbmkit", ours.seconds, "the fit", of_fit, peak_mb=ours.peak_mb)


def study_rows():
    pilot = sk.SBM.planted([20, 20], p_in=0.35, p_out=0.15)
    for kind, model in {
        "one graph": pilot,
        "layers": sk.LayeredSBM([pilot, pilot]),
        "snapshots": sk.DynamicSBM(pilot, steps=4, persistence=0.9),
    }.items():
        for study in partial(sk.power, instances=50), partial(sk.design_study, power=0.8):
            seconds, peak = measured(partial(study, model, seed=1, threads=1))
            yield Row(f"{study.func.__name__}: {kind}, n = 40", "Python", seconds, peak_mb=peak)


def run(_peers):
    for library in LIBRARIES:
        importlib.import_module(library)
    with tempfile.TemporaryDirectory() as folder:
        yield from fit_rows(Path(folder))
        yield from command_rows(Path(folder))
    yield from study_rows()
