"""Random networks, and ways to leave their pairs unobserved."""

import numpy as np

import sbmkit as sk


def network(n, degree, random, *, directed=False, heavy=False, blocks=None, contrast=0):
    """An adjacency matrix. Inside blocks the odds are 1 + contrast times those between.

    If directed, up to 60% of the edges go both ways, and each of the others goes either way.
    """
    propensities = random.pareto(1.5, n) + 1 if heavy else np.ones(n)
    odds = np.outer(propensities, propensities)
    if blocks is not None:
        odds *= 1 + contrast * (blocks[:, None] == blocks)
    for _ in range(30):
        odds *= degree / (odds / (1 + odds)).sum(axis=1).mean()
    joined = random.random((n, n)) < odds / (1 + odds)
    joined = np.triu(joined, 1)
    one_way, way = directed * random.uniform(0.2, 0.5), random.random((n, n))
    return joined & (way >= one_way) | (joined & (way < 1 - one_way)).T


def nonrespondents(n, random, directed):
    silent = random.random(n) < random.uniform(0.1, 0.7)
    return silent[:, None] & (directed | silent) & np.ones((n, n), dtype=bool)


def at_random(n, random, _directed):
    return random.random((n, n)) < random.uniform(0.1, 0.6)


def uneven_rates(n, random, _directed):
    rates = random.random(n)
    return random.random((n, n)) < np.outer(rates, rates) ** 0.5


def rectangle(n, random, _directed):
    first, second = (random.uniform(0.2, 0.5) * n for _ in range(2))
    return np.outer(np.arange(n) < first, n - np.arange(n) <= second)


def columns(n, random, directed):
    """Nobody is known to name these nodes, and some others did not respond."""
    unnamed = random.random(n) < random.uniform(0.05, 0.3)
    return unnamed | (random.random(n) < 0.1)[:, None] if directed else unnamed | unnamed[:, None]


def band(n, random, _directed):
    """Only nodes that are near on a circle are observed together."""
    gaps = np.abs(np.subtract.outer(np.arange(n), np.arange(n)))
    return np.minimum(gaps, n - gaps) > random.uniform(0.1, 0.3) * n


MASKS = nonrespondents, at_random, uneven_rates, rectangle, columns, band


def observed(joined, hidden, directed):
    """The graph that is seen. If it is undirected, only the upper triangle of `hidden` counts."""
    pairs = ~np.eye(len(joined), dtype=bool)
    pairs = pairs if directed else np.triu(pairs)
    edges, unobserved = np.argwhere(joined & ~hidden & pairs), np.argwhere(hidden & pairs)
    return sk.Graph(edges, len(joined), directed=directed, unobserved=unobserved)
