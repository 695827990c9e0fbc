"""Planted graphs with shuffled nodes, and the karate club, for the tests and the benchmarks."""

from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

import sbmkit as sk

KARATE = Path(__file__).parents[1] / "examples" / "karate.txt"


def by_share(sizes, degree, inside):
    return sk.SBM.by_degree(sizes, mean_degree=degree, within=inside)


def by_ratio(n, n_blocks, ratio, sign=1, degree=10):
    """Equal blocks at this Kesten-Stigum ratio."""
    eigenvalue = sign * np.sqrt(ratio / degree)
    return sk.SBM.planted(
        [n // n_blocks] * n_blocks,
        p_in=degree * (1 + (n_blocks - 1) * eigenvalue) / n,
        p_out=degree * (1 - eigenvalue) / n,
    )


def two_levels(n_groups, n_blocks, size, degrees):
    """A node expects so many edges in its block, in the rest of its group, and in other groups."""
    group = np.arange(n_groups * n_blocks) // n_blocks
    own, kin, others = np.divide(degrees, [1, n_blocks - 1, n_blocks * (n_groups - 1)]) / size
    probabilities = np.where(group[:, None] == group, kin, others)
    np.fill_diagonal(probabilities, own)
    return sk.SBM([size] * len(group), probabilities)


def shuffled(edges, truth, seed):
    place = np.random.default_rng(seed).permutation(len(truth))
    return sk.Graph(place[edges], len(truth)), np.asarray(truth)[np.argsort(place)]


def draw(model, seed=101):
    return shuffled(model.sample(seed=seed).edges, model.labels, seed)


def cliques(*sizes):
    return sk.SBM.planted(sizes, p_in=1, p_out=0).sample(seed=0)


def accuracy(labels, truth):
    n_blocks = max(len(set(labels)), len(set(truth)))
    return 1 / n_blocks + (1 - 1 / n_blocks) * sk.metrics.overlap(labels, truth)


def heavy_tailed(n, degree, exponent, seed, crossing=1.0):
    """Chung-Lu, with two blocks between which only the share `crossing` of the edges is kept."""
    random = np.random.default_rng(seed)
    weights, truth = random.pareto(exponent - 1, n) + 1, np.arange(n) % 2
    ends = random.choice(n, (int(n * degree / (1 + crossing)), 2), p=weights / weights.sum())
    kept = np.equal(*truth[ends].T) | (random.random(len(ends)) < crossing)
    return sk.Graph(ends[kept], n), truth


LINKS = {
    "logistic": lambda rates: rates / (1 + rates),
    "erased": lambda rates: -np.expm1(-rates),
    "clipped": lambda rates: np.minimum(rates, 1),
}


def with_hubs(n, n_blocks, degree, within, exponent, link, seed):
    """Communities with Pareto propensities. The link turns each pair's rate into a probability."""
    random = np.random.default_rng(seed)
    weights, truth = random.pareto(exponent - 1, n) + 1, random.integers(n_blocks, size=n)
    weights *= np.sqrt(degree * n_blocks / n) / weights.mean()
    edges = []
    for node in range(n):
        shares = np.where(truth[:node] == truth[node], within, (1 - within) / (n_blocks - 1))
        chances = LINKS[link](weights[node] * weights[:node] * shares)
        edges += [(other, node) for other in np.flatnonzero(random.random(node) < chances)]
    return sk.Graph(np.array(edges), n), truth


def same_block(labels, other):
    """For each node, whether it is in matching blocks under the best matching."""
    shared = np.zeros((max(labels.max(), other.max()) + 1,) * 2)
    np.add.at(shared, (labels, other), 1)
    return linear_sum_assignment(-shared)[1][labels] == other
