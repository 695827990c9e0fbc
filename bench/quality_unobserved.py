"""Whether unobserved pairs leave the blocks alone, and how well they are filled in."""

import time

import numpy as np

import sbmkit as sk
from masks import MASKS, network, observed
from networks import read

# Nodes and mean degree, before any pair is hidden.
RANDOM = [(40, 5), (60, 25), (300, 8), (200, 60)]
SURVEYS = 40
FIRST_SEED = 24000


def _timed(graph, seed, **options):
    start = time.process_time()
    result = sk.fit(graph, seed=seed, threads=1, **options)
    return result, time.process_time() - start


def _auc(present, chances):
    from scipy.stats import mannwhitneyu

    return mannwhitneyu(chances[present], chances[~present])[0] / present.sum() / (~present).sum()


def survey_rows(peers):
    if peers.data is None:
        return
    whole = read(peers.data / "football.gml")
    n, truth = whole.n_nodes, whole.attributes["value"]
    joined = np.zeros((n, n), dtype=bool)
    joined[tuple(whole.edges.T)] = True
    for corrected in True, False:
        figures = []
        for seed in range(FIRST_SEED, FIRST_SEED + SURVEYS):
            silent = np.random.default_rng(seed).permutation(n) >= 0.4 * n
            graph = observed(joined, np.outer(silent, silent), directed=False)
            result, seconds = _timed(graph, seed, degree_corrected=corrected)
            present = joined[tuple(graph.unobserved.T)]
            chances = result.predict(graph.unobserved)
            with_paths = result.predict(graph.unobserved, shared_neighbours=True)
            agreements = (sk.metrics.ami(result.labels, groups) for groups in (truth, silent))
            aucs = _auc(present, chances), _auc(present, with_paths)
            figures.append([*agreements, *aucs, chances.sum() / present.sum(), seconds])
        yield corrected, *(f"{mean:z.3f}" for mean in np.mean(figures, axis=0))


def alarm_rows(_peers, count=5):
    for mask in MASKS:
        alarms = np.zeros((2, 2), dtype=int)
        for directed, heavy, case, seed in np.ndindex(2, 2, len(RANDOM), count):
            (n, degree), directed = RANDOM[case], bool(directed)
            random = np.random.default_rng([FIRST_SEED + seed, case, heavy, MASKS.index(mask)])
            joined = network(n, degree, random, directed=directed, heavy=heavy)
            graph = observed(joined, mask(n, random, directed), directed)
            alarms[int(directed), heavy] += _timed(graph, FIRST_SEED + seed)[0].structured
        yield mask.__name__, count * len(RANDOM), *alarms.ravel().tolist()


def cost_rows(_peers):
    n, blocks = 600, np.arange(600) % 4
    for mask in MASKS:
        figures = []
        for seed in range(FIRST_SEED, FIRST_SEED + 3):
            random = np.random.default_rng(seed)
            joined = network(n, 24, random, blocks=blocks, contrast=12)
            graph = observed(joined, mask(n, random, False), directed=False)
            (masked, ours), (plain, theirs) = (
                _timed(each, seed) for each in (graph, sk.Graph(graph.edges, n))
            )
            linked = graph.degrees > 0
            scores = (sk.metrics.ami(fit.labels[linked], blocks[linked]) for fit in (masked, plain))
            figures.append([graph.n_unobserved / graph.n_edges, *scores, ours, theirs])
        yield mask.__name__, *(f"{mean:.2f}" for mean in np.mean(figures, axis=0))


TABLES = {
    "mask-survey": (
        "Football, 40% respond; degree-corrected | AMI | AMI with who responded | AUC "
        "| With shared neighbours | Predicted over true edges | Seconds",
        survey_rows,
    ),
    "mask-alarms": (
        "False alarms | Graphs | Even | Heavy tails | Directed | Directed, heavy tails",
        alarm_rows,
    ),
    "mask-costs": (
        "Four blocks | Unobserved pairs an edge | AMI | If taken as absent | Seconds "
        "| If taken as absent",
        cost_rows,
    ),
}
