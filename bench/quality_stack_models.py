"""Planted layers and snapshots near their thresholds, and stacks with nothing to find."""

import time
from functools import partial

import numpy as np

import sbmkit as sk
from networks import FIRST_SEED
from quality_verdict import erdos_renyi
from sbmkit.stack_models import planted_labels
from stack_models import (
    DYNAMIC,
    LAYERED,
    accuracy,
    fitted_labels,
    known_model_accuracy,
)

DRAWS = 3


def shuffled_sample(model, seed):
    """The graphs, with nodes in random order and no attributes, and the labels in that order."""
    sample = model.sample(seed=seed)
    place = np.random.default_rng(seed).permutation(model.n_nodes)
    graphs = {key: sk.Graph(place[graph.edges], model.n_nodes) for key, graph in sample.items()}
    join = sk.snapshots if isinstance(model, sk.DynamicSBM) else sk.layers
    return join(graphs), planted_labels(model, sample)[..., np.argsort(place)]


def compare(model, seed):
    """Accuracy with the model known and of `fit`, its blocks, and its processor seconds."""
    stack, truth = shuffled_sample(model, seed)
    start = time.process_time()
    result = sk.fit(stack, seed=seed)
    seconds = time.process_time() - start
    known = known_model_accuracy(model, model.sample(seed=seed), seed)
    return known, accuracy(fitted_labels(model, result), truth), result.n_blocks, seconds


def accuracy_rows(cases, _peers):
    for name, model in cases.items():
        draws = [compare(model, FIRST_SEED + draw) for draw in range(DRAWS)]
        known, ours, _, seconds = np.mean(draws, axis=0)
        blocks = ", ".join(str(draw[2]) for draw in draws)
        sizes = name, f"{model.n_nodes:,}", f"{sk.theory.snr(model):.1f}"
        yield (
            *sizes,
            f"{known:.3f}",
            f"{ours:.3f}",
            f"{ours - known:+.3f}",
            blocks,
            f"{seconds:.1f}",
        )


def plain_graphs(n, degree, count, seed):
    return [erdos_renyi(n, degree, seed * 100 + place) for place in range(count)]


def heavy_graphs(n, degree, count, seed, *, exponent=2.5, shared=True):
    """Chung-Lu with repeats erased. If `shared`, the same nodes are hubs in every graph."""
    random, graphs = np.random.default_rng(seed), []
    weights = random.pareto(exponent - 1, n) + 1
    for _ in range(count):
        weights = weights if shared else random.permutation(weights)
        ends = random.choice(n, (round(n * degree / 2), 2), p=weights / weights.sum())
        graphs.append(sk.Graph(ends, n))
    return graphs


DEGREES = {
    "plain": plain_graphs,
    "heavy-tailed": heavy_graphs,
    "heavy-tailed, other hubs in each": partial(heavy_graphs, shared=False),
}
# Nodes, the mean degree in each graph, graphs in a stack, and stacks.
NULLS = [
    (30, 3, 3, 200),
    (100, 4, 5, 100),
    (100, 0.5, 30, 100),
    (1000, 4, 10, 20),
    (10_000, 4, 4, 5),
]


def false_alarms(join, make, seeds):
    fits = (sk.fit(join(make(seed)), seed=seed) for seed in seeds)
    return sum(fit.structured or fit.n_blocks > 1 for fit in fits)


def alarm_rows(_peers):
    for kind, graphs in DEGREES.items():
        for n, degree, count, stacks in NULLS:
            make, seeds = partial(graphs, n, degree, count), range(FIRST_SEED, FIRST_SEED + stacks)
            alarms = (false_alarms(join, make, seeds) for join in (sk.layers, sk.snapshots))
            yield f"{kind}: {count} graphs, n = {n:,}, mean degree {degree}", stacks, *alarms


_COLUMNS = "Nodes | Ratio | Model known | Fit | Difference | Blocks | Seconds"
TABLES = {
    "planted-layers": (f"Layers | {_COLUMNS}", partial(accuracy_rows, LAYERED)),
    "planted-time": (f"Snapshots | {_COLUMNS}", partial(accuracy_rows, DYNAMIC)),
    "stack-alarms": ("Without structure | Stacks | Alarms as layers | As snapshots", alarm_rows),
}
