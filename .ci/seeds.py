"""Whether one seed gives one result on several platforms.

`record FILE` saves this platform's results. `compare FILE ...` sets each against the first, and
fails if whole numbers differ: edges, labels or counts. Reals pass through the platform's log and
exp, so their largest relative difference is only shown.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import sbmkit as sk

CLEAR = sk.SBM.planted([30, 40, 50, 80], p_in=0.25, p_out=0.04)
WEAK = sk.SBM.by_degree([500, 500], mean_degree=5, within=0.8)
MANY = sk.SBM.by_degree([40] * 30, mean_degree=12, within=0.5)
ARCS = sk.SBM(CLEAR.sizes, CLEAR.probabilities, directed=True)


def outputs(result):
    found = {"labels": result.labels, "marginals": result.marginals}
    if isinstance(result, sk.Fit):
        found |= {"mode": result.mode, "log_joint": result.log_joint}
    return found


def cases(seed):
    """Pairs of a name and a function that gives named arrays."""
    random = np.random.default_rng(seed)
    graph, weak = CLEAR.sample(seed=seed), WEAK.sample(seed=seed)
    edges, size = graph.edges, graph.n_nodes
    inner = CLEAR.labels[edges[:, 0]] == CLEAR.labels[edges[:, 1]]
    counts = 1 + random.integers(3, size=len(edges)) + 2 * inner
    numbers = CLEAR.labels + 3 * random.random(size)
    graphs = [CLEAR.sample(seed=seed + step) for step in range(3)]

    def fit(network, **options):
        return outputs(sk.fit(network, seed=seed, threads=2, **options))

    def infer(network, model, **options):
        return outputs(sk.infer(network, model, seed=seed, threads=2, **options))

    yield "drawing", lambda: {"edges": np.vstack([edges, weak.edges])}
    for method in ("mcmc", "anneal", "bp"):
        yield f"infer by {method}", partial(infer, weak, WEAK, method=method, sweeps=100)
    yield "karate", partial(fit, Path(__file__).parents[1] / "examples" / "karate.txt")
    yield "clear blocks", partial(fit, graph)
    yield "weak blocks", partial(fit, weak)
    yield "many blocks", partial(fit, MANY.sample(seed=seed))
    yield "directed", partial(fit, ARCS.sample(seed=seed))
    yield "counts", partial(fit, sk.Graph(edges, size, weights=counts))
    yield "reals", partial(fit, sk.Graph(edges, size, weights=inner + random.random(len(edges))))
    across = edges[edges.sum(axis=1) % 2 == 1]
    yield "two sides", partial(fit, sk.Graph(across, size, sides=np.arange(size) % 2))
    yield "unobserved", partial(fit, sk.Graph(edges[50:], size, unobserved=edges[:50]))
    yield "attributes", partial(fit, graph, attributes=[numbers])
    yield "layers", partial(fit, sk.layers(dict(enumerate(graphs))))
    yield "snapshots", partial(fit, sk.snapshots(graphs))


def record(path):
    warnings.simplefilter("ignore")
    arrays = {
        f"{name}, seed {seed}: {key}": values
        for seed in (1, 2)
        for name, compute in cases(seed)
        for key, values in compute().items()
    }
    np.savez(path, **arrays)


def compare(first, *others):
    expected, n_parted = np.load(first), 0
    for path in others:
        found, n_same = np.load(path), 0
        for name, ours in expected.items():
            theirs = found[name]
            if np.array_equal(ours, theirs):
                n_same += 1
            elif ours.dtype.kind == "f" and ours.shape == theirs.shape:
                print(f"  {name} within {np.abs(ours - theirs).max() / np.abs(ours).max():.0e}")
            else:
                print(f"  {name} DIFFER")
                n_parted += 1
        print(f"{path}: {n_same} of {len(expected)} arrays have the same bits as {first}")
    sys.exit(1 if n_parted else 0)


{"record": record, "compare": compare}[sys.argv[1]](*sys.argv[2:])
