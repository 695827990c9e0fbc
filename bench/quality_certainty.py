"""Whether certainties survive another seed, and how they compare with accuracy."""

import itertools

import numpy as np

import sbmkit as sk
from networks import FIRST_SEED, OF_OTHER_KINDS, REAL, lfr, real_networks
from planted import by_ratio, draw, same_block, shuffled


def repeat_rows(peers):
    """Each of several fits, on shuffled nodes, is held against the next."""
    for name, graph in real_networks(peers.data, REAL | OF_OTHER_KINDS).items():
        fits = []
        for seed in FIRST_SEED + 100 + np.arange(3 if graph.n_edges > 20_000 else 6):
            copy, original = shuffled(graph.edges, np.arange(graph.n_nodes), seed)
            result, place = sk.fit(copy, seed=seed), np.argsort(original)
            fits.append((result.labels[place], result.certainty[place]))
        labels, certainty = np.array([f[0] for f in fits]), np.array([f[1] for f in fits])
        kept = np.array(
            [same_block(*pair) for pair in zip(labels, np.roll(labels, 1, 0), strict=True)]
        )
        sure = certainty >= 0.95
        counts = labels.max(axis=1) + 1
        yield (
            name,
            f"{counts.min()} to {counts.max()}",
            f"{sure.mean():.2f}",
            f"{kept[sure].mean():.3f}" if sure.any() else "",
            f"{certainty.mean():.3f}",
            f"{kept.mean():.3f}",
        )


def planted_cases():
    """Many weak blocks, from just above the Kesten-Stigum threshold."""
    seeds = itertools.count(FIRST_SEED)
    for ratio in 1.2, 1.6, 2, 2.5, 3.5:
        shapes = itertools.product(
            ((240, 8), (500, 10), (1000, 10), (1000, 25), (1500, 5)), (9, 18)
        )
        yield (
            f"equal blocks, ratio {ratio}",
            [draw(by_ratio(*shape, ratio, degree=degree), next(seeds)) for shape, degree in shapes],
        )
    for mixing in 0.55, 0.6, 0.65, 0.7:
        sizes = (500, 500, 1000, 1000, 2000)
        yield f"LFR, mixing {mixing}", [lfr(n, mixing, next(seeds)) for n in sizes]


def planted_rows(_peers):
    """Accuracy is under the best one-to-one matching, so a wrong count lowers it."""
    for name, cases in planted_cases():
        outcomes = []
        for seed, (graph, truth) in enumerate(cases, FIRST_SEED):
            if (result := sk.fit(graph, seed=seed)).structured:
                behind = sk.metrics.ami(result.mode, truth) - sk.metrics.ami(result.labels, truth)
                excess = result.certainty.mean() - same_block(result.labels, truth).mean()
                whole = len(np.unique(result.consensus().labels[graph.degrees > 0]))
                count = result.n_blocks
                outcomes.append((behind, excess, count == len(set(truth)), whole == count))
        behind, excess, counted, whole = np.reshape(outcomes, (-1, 4)).T
        near = np.abs(excess) <= 0.05
        yield (
            name,
            f"{len(outcomes)} of {len(cases)}",
            np.sum(behind <= 0.03),
            f"{behind.max(initial=0):.2f}",
            near.sum(),
            f"{np.sum(near * counted):.0f} of {counted.sum():.0f}",
            f"{whole.sum():.0f}",
        )


TABLES = {
    "repeats": (
        "Network | Blocks | Share at 0.95 or more | Of those, kept | Mean certainty | All kept",
        repeat_rows,
    ),
    "certainty": (
        "Planted | Structured | Labels within 0.03 of the mode's AMI | Most behind"
        " | Certainty within 0.05 of accuracy | Where K is right | Consensus is the blocks",
        planted_rows,
    ),
}
