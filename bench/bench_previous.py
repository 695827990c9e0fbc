"""The default `fit`, beside that of sbmkit 0.2.0."""

import sbmkit as sk
from bench_fit import LARGE, PLANTED
from harness import Row
from networks import by_degrees, previous, quality, real_networks, timed
from planted import draw


def run(peers):
    dense = [(f"n = {n:,}, random, density 0.25", by_degrees(n, 1, n / 4, 0)) for n in (2000, 5000)]
    for case, model, *_ in PLANTED + LARGE + dense:
        graph, truth = draw(model)
        (seconds, result), (theirs, found) = timed(sk.fit, graph), previous(peers, "fit", graph)
        note = "; before ".join(quality(labels, truth) for labels in [result.labels, *found])
        yield Row(case, "Python", seconds, "0.2.0", theirs, 1 / 1.3, note=note)
    for name, graph in real_networks(peers.data).items():
        (seconds, result), (theirs, found) = timed(sk.fit, graph), previous(peers, "fit", graph)
        note = "; before ".join(f"K = {len(set(labels))}" for labels in [result.labels, *found])
        yield Row(name, "Python", seconds, "0.2.0", theirs, 1 / 1.3, note=note)
