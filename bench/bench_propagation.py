"""Belief propagation beside graph-tool's, and the spectral methods beside scikit-learn's."""

import warnings

import sbmkit as sk
from beside_graph_tool import graph_tool
from harness import Row, best_time, installed
from networks import by_degrees, planted, quality, timed
from planted import draw
from sbmkit.inference.spectral import OPERATORS


def symmetric(n_blocks, degree, ratio):
    c_in = n_blocks * degree / (1 + (n_blocks - 1) * ratio)
    return by_degrees(100_000, n_blocks, c_in, ratio * c_in)


def spectral_clustering(graph, n_blocks):
    from sklearn.cluster import spectral_clustering

    matrix, found = graph.to_scipy(), []
    options = {"n_clusters": n_blocks, "eigen_solver": "lobpcg", "random_state": 1}
    with warnings.catch_warnings(action="ignore"):
        seconds = best_time(lambda: found.append(spectral_clustering(matrix, **options)), repeats=2)
    return seconds, found[:1]


def run(peers):
    for n_blocks, degree, ratio in [(2, 3, 0.15), (4, 16, 0.35)]:
        model = symmetric(n_blocks, degree, ratio)
        graph, truth = draw(model)
        seconds, result = timed(sk.infer, graph, model=model, method="bp")
        overlap = sk.metrics.overlap(result.labels, truth)
        goal = 1 / n_blocks + (1 - 1 / n_blocks) * (overlap - 0.002)
        settings = {"probabilities": model.probabilities, "truth": truth, "goal": goal}
        theirs, found = graph_tool(peers, "propagate", graph, **settings)
        overlaps = [
            f"{sk.metrics.overlap(labels, truth):.3f}" for labels in [result.labels, *found]
        ]
        case = f"belief propagation, n = 1e5, q = {n_blocks}, degree {degree}"
        note = "overlap " + "; theirs ".join(overlaps)
        yield Row(case, "Python", seconds, "graph-tool", theirs, 25, note=note)

    graph, truth = draw(planted([6000, 8000, 10_000, 12_000, 14_000], 18))
    theirs, found = spectral_clustering(graph, 5) if installed("sklearn") else (None, [])
    for operator in OPERATORS:
        seconds, result = timed(sk.fit, graph, n_blocks=5, method="spectral", operator=operator)
        note = "; theirs ".join(quality(labels, truth) for labels in [result.labels, *found])
        case = f"spectral ({operator}), n = 50,000"
        yield Row(case, "Python", seconds, "scikit-learn", theirs, 2, note=note)
