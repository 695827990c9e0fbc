"""Weighted graphs whose nodes differ in strength, with blocks that only the weights show.

Each takes the nodes, the mean degree, the blocks, the ratio of weights inside to those between, and
a generator. Strengths are log-normal. None is drawn by the fit's own code.
"""

import numpy as np

import sbmkit as sk
from kinds import random_pairs


def _levels(n, degree, n_blocks, ratio, random, spread=0.8):
    """The pairs, the product of their strengths and their blocks' effect, and the blocks."""
    truth, edges = random.integers(n_blocks, size=n), random_pairs(n, degree, random)
    strengths = random.lognormal(0, spread, n)
    effects = np.where(np.equal(*truth[edges].T), ratio, 1)
    return edges, strengths[edges].prod(axis=1) * effects, truth


def _on_random_pairs(name, draw):
    def graph(n, degree, n_blocks, ratio, random):
        edges, levels, truth = _levels(n, degree, n_blocks, ratio, random)
        weights = draw(levels, random)
        return sk.Graph(edges[weights != 0], n, weights=weights[weights != 0]), truth

    graph.__name__ = name
    return graph


gravity, quiet_gravity, gamma_gravity, rounded_gravity, sums, poisson, one_more, overdispersed = (
    _on_random_pairs(*case)
    for case in {
        "gravity": lambda levels, random: levels * random.lognormal(0, 0.5, len(levels)),
        "quiet gravity": lambda levels, random: levels * random.lognormal(0, 0.1, len(levels)),
        "gravity, Gamma noise": lambda levels, random: levels * random.gamma(3, size=len(levels)),
        "gravity, rounded up": lambda levels, random: np.ceil(
            random.lognormal(np.log(levels), 0.5)
        ),
        "signed sums": lambda levels, random: random.normal(np.log(levels), 0.5),
        "Poisson": lambda levels, random: random.poisson(3 * levels),
        "1 + Poisson": lambda levels, random: 1 + random.poisson(3 * levels),
        "negative binomial": lambda levels, random: random.poisson(random.gamma(3, 2 * levels)),
    }.items()
)


def trade(n, degree, n_blocks, ratio, random):
    """Flows both ways, with strengths as sender and as receiver, and noise that a pair shares."""
    edges, levels, truth = _levels(n, degree, n_blocks, ratio, random)
    arcs, leanings = np.vstack([edges, edges[:, ::-1]]), random.normal(0, 0.5, n)
    shared = np.tile(random.lognormal(np.log(levels), 0.5), 2)
    weights = shared * random.lognormal(np.diff(leanings[arcs])[:, 0], 0.2)
    return sk.Graph(arcs, n, directed=True, weights=weights), truth


def table(n, degree, n_blocks, ratio, random):
    """A contingency table of uneven rows and columns, with about `degree` counts for each."""
    shape = n // 3, n - n // 3
    rows, columns = (random.lognormal(0, 0.8, size) for size in shape)
    truth = [random.integers(n_blocks, size=size) for size in shape]
    means = np.outer(rows, columns) * np.where(np.equal.outer(*truth), ratio, 1)
    counts = random.poisson(means * n * degree / means.sum())
    edges, sides = np.argwhere(counts) + np.array([0, shape[0]]), np.repeat([0, 1], shape)
    graph = sk.Graph(edges, weights=counts[counts > 0], sides=sides)
    return graph, np.concatenate(truth) + n_blocks * sides


DRAWS = (
    *(gravity, quiet_gravity, gamma_gravity, rounded_gravity, sums, trade),
    *(poisson, one_more, overdispersed, table),
)
