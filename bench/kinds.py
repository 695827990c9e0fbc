"""Graphs whose blocks show only in directions, in weights or on one side."""

import numpy as np

import sbmkit as sk


def random_pairs(n, degree, random):
    return sk.SBM([n], [[min(1, degree / (n - 1))]]).sample(seed=random).edges


def by_direction(n, degree, contrast, random):
    """Three blocks in a cycle. The graph without directions is random."""
    truth, edges = random.integers(3, size=n), random_pairs(n, degree, random)
    forward = np.array([0.5, 0.5 + contrast / 2, 0.5 - contrast / 2])
    kept = random.random(len(edges)) < forward[np.diff(truth[edges])[:, 0] % 3]
    return sk.Graph(np.where(kept[:, None], edges, edges[:, ::-1]), n, directed=True), truth


def by_weight(n, degree, contrast, random):
    """Log-normal weights, whose logarithms are higher by `contrast` inside two blocks."""
    truth, edges = random.integers(2, size=n), random_pairs(n, degree, random)
    weights = random.lognormal(contrast * np.equal(*truth[edges].T))
    return sk.Graph(edges, n, weights=weights), truth


def by_counts(n, degree, contrast, random):
    truth, edges = random.integers(2, size=n), random_pairs(n, degree, random)
    weights = 1 + random.poisson(1 + 2 * contrast * np.equal(*truth[edges].T))
    return sk.Graph(edges, n, weights=weights), truth


def by_side(n, degree, contrast, random):
    """Two blocks on each side, of which the second side has four times the nodes."""
    sizes = np.array([1, 1, 4, 4]) * n // 10
    across = degree / (0.2 * n) * (1 + contrast * np.array([[1, -1], [-1, 1]]))
    model = sk.SBM(sizes, np.kron([[0, 1], [1, 0]], np.minimum(across, 1)))
    return sk.Graph(model.sample(seed=random).edges, sides=model.labels // 2), model.labels


def heavy_arcs(n, degree, _contrast, random):
    """Independent Pareto in- and out-propensities, and no blocks."""
    chances = random.pareto(2, (2, n)) + 1
    ends = [random.choice(n, n * degree // 2, p=row / row.sum()) for row in chances]
    return sk.Graph(np.column_stack(ends), n, directed=True), None


def heavy_sides(n, degree, _contrast, random):
    chances = random.pareto(2, (2, n // 2)) + 1
    ends = [random.choice(n // 2, n * degree // 2, p=row / row.sum()) for row in chances]
    return sk.Graph(
        np.column_stack([ends[0], ends[1] + n // 2]), sides=np.arange(n) // (n // 2)
    ), None


def own_leanings(n, degree, contrast, random, n_blocks=3):
    """Holland and Leinhardt's p1 model: propensities to send and to receive, and reciprocity.

    Inside blocks, the odds of a tie are higher by the factor e^contrast.
    """
    truth = random.integers(n_blocks, size=n)
    sends, receives = random.normal(0, 1, (2, n))
    inside = contrast * np.equal.outer(truth, truth)
    forth = np.exp(np.add.outer(sends, receives) + np.log(degree / n / 6))
    odds = np.cumsum([forth, forth.T, 3 * forth * forth.T], axis=0) * np.exp(inside)
    way = (random.random((n, n)) * (1 + odds[-1]) > odds).sum(axis=0)
    arcs = np.triu(np.isin(way, (0, 2)), 1) | np.triu(np.isin(way, (1, 2)), 1).T
    return sk.Graph(np.argwhere(arcs), n, directed=True), truth


def league(n, degree, _contrast, random):
    """Matches that the abler is likelier to win, after Bradley and Terry, and no blocks."""
    abilities, edges = random.normal(0, 1.5, n), random_pairs(n, degree, random)
    lost = random.logistic(size=len(edges)) < np.diff(abilities[edges])[:, 0]
    return sk.Graph(np.where(lost[:, None], edges[:, ::-1], edges), n, directed=True), None
