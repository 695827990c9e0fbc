"""Whether the search finds the model's best, and whether that is what a user would call right."""

import itertools

import networkx
import numpy as np

import sbmkit as sk
from networks import FIRST_SEED, heavy_tailed, leiden, lfr, planted
from planted import LINKS, draw, shuffled, with_hubs
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.problem import Problem, Score

MIXINGS = (0.55, 0.58, 0.625, 0.66, 0.7)
# The mean, largest and exponent of the degrees; the least, largest and exponent of the sizes.
LFR_SETTINGS = [
    ((20, 50, -2), (20, 100, -1)),
    ((25, 70, -2.5), (25, 80, -1.5)),
    ((16, 40, -2), (15, 60, -1)),
]
# The mean degree, and the share of edges inside blocks.
PLANTED_SETTINGS = [(9, 0.55), (14, 0.45), (18, 0.38), (24, 0.33)]


def _lag_row(name, cases):
    """A descent from the planted partition may itself end at one block."""
    lags, keeps_blocks, ours, theirs = [], [], [], []
    for seed, (graph, truth) in enumerate(cases, FIRST_SEED):
        result, problem = sk.fit(graph, seed=seed), Problem(graph, Score("learnt"), seed)
        start = modes.in_order(truth)
        (descent,) = modes.search(problem, modes.any_count(problem), effort=0, start=start)
        lags.append(descent.log_joint - result.log_joint)
        keeps_blocks.append(descent.n_blocks > 1)
        ours.append(sk.metrics.ami(result.labels, truth))
        theirs.append(sk.metrics.ami(leiden(graph)[1], truth))
    near = np.array(lags) <= 20
    of_those = f"{near[keeps_blocks].sum()} of {sum(keeps_blocks)}"
    return name, len(lags), near.sum(), of_those, f"{np.mean(ours):.2f}", f"{np.mean(theirs):.2f}"


def lag_rows(_peers):
    seeds = itertools.count(FIRST_SEED)
    for n, repeats in (500, 2), (1000, 3), (2000, 2), (5000, 1):
        grid = itertools.product(MIXINGS, LFR_SETTINGS, range(repeats))
        cases = (lfr(n, mixing, next(seeds), *settings) for mixing, settings, _ in grid)
        yield _lag_row(f"LFR, {n:,} nodes", cases)
    for count in 10, 15, 24, 30:
        grid = itertools.product((30, 36, 42, 50), PLANTED_SETTINGS)
        models = (planted([size] * count, *settings) for size, settings in grid)
        yield _lag_row(f"{count} planted blocks", (draw(model, next(seeds)) for model in models))


def hub_rows(_peers):
    seeds = itertools.count(FIRST_SEED)

    def by_link(link):
        return lambda count, exponent: with_hubs(3000, count, 24, 0.75, exponent, link, next(seeds))

    generators = {link: by_link(link) for link in LINKS}
    generators["paired ends"] = lambda count, exponent: heavy_tailed(
        4000, count, 20, next(seeds), exponent
    )
    generators["LFR"] = lambda count, exponent: lfr(
        3000, 0.25, next(seeds), (20, 300, -exponent), (2700 // count, 3300 // count, -1)
    )
    for name, generate in generators.items():
        outcomes = []
        for count, exponent in itertools.product(range(3, 9), (2.1, 2.2, 2.3, 2.4, 2.5)):
            graph, truth = generate(count, exponent)
            result, wanted = sk.fit(graph, seed=FIRST_SEED), len(set(truth))
            large = np.count_nonzero(np.bincount(result.labels) > 5)
            score = sk.metrics.ami(result.labels, truth)
            outcomes.append((result.n_blocks == wanted, large == wanted, score))
        right, but_for_hubs, score = np.sum(outcomes, axis=0)
        yield name, len(outcomes), int(right), int(but_for_hubs), f"{score / len(outcomes):.2f}"


def survey_rows(peers):
    for path in sorted(peers.data.glob("surveys/*_[l1-4]*.*")) if peers.data else ():
        ties = np.genfromtxt(path, delimiter="," if path.suffix == ".csv" else None)
        graph = sk.Graph(np.argwhere(ties > 0), len(ties))
        fits = [sk.fit(graph, seed=seed) for seed in range(FIRST_SEED, FIRST_SEED + 10)]
        counts = ", ".join(map(str, sorted({fit.n_blocks for fit in fits})))
        bases = ", ".join(sorted({fit.evidence.basis for fit in fits}))
        worst = ""
        if (factions := path.with_name(path.name.replace("liking", "factions"))) != path:
            known = factions.read_text().split()
            worst = f"{min(sk.metrics.ami(fit.labels, known) for fit in fits):.2f}"
        yield path.stem, sum(fit.structured for fit in fits), bases, counts, worst


def clique_rows(_peers):
    others = {
        "a grid": networkx.grid_2d_graph(20, 20),
        "a ring lattice": networkx.circulant_graph(500, range(1, 5)),
        "a random graph": networkx.fast_gnp_random_graph(800, 0.01, seed=FIRST_SEED),
        "a dense random graph": networkx.gnp_random_graph(120, 0.6, seed=FIRST_SEED),
        "a scale-free graph": networkx.barabasi_albert_graph(1000, 3, seed=FIRST_SEED),
        "a geometric graph": networkx.random_geometric_graph(500, 0.08, seed=FIRST_SEED),
        "a tree": networkx.random_labeled_tree(300, seed=FIRST_SEED),
        "a ring of cliques": networkx.ring_of_cliques(40, 6),
        "the karate club": networkx.karate_club_graph(),
    }
    sizes = (5, 8, 15, 30, 60, 120)
    for name, other in others.items():
        whole = alone = 0
        for size in sizes:
            both = networkx.disjoint_union(networkx.complete_graph(size), other)
            graph, inside = shuffled(np.array(both.edges), np.arange(len(both)) < size, size)
            labels = sk.fit(graph, seed=FIRST_SEED).labels
            whole += len(set(labels[inside])) == 1
            alone += not set(labels[inside]) & set(labels[~inside])
        yield name, len(sizes), whole, alone


TABLES = {
    "lag": (
        "Weak communities | Graphs | Within 20 nats of a descent from the planted"
        " | Where that keeps blocks | AMI | Leiden",
        lag_rows,
    ),
    "hubs": (
        "Three to eight communities with hubs | Graphs | Right K"
        " | But for blocks of up to five nodes | AMI",
        hub_rows,
    ),
    "surveys": (
        "Undirected, 10 seeds | Structured | Basis | Blocks | Worst AMI with the factions",
        survey_rows,
    ),
    "cliques": ("An isolated clique beside | Sizes | Whole | In a block of its own", clique_rows),
}
