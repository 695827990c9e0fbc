"""The term that conditions the default's likelihood on a simple graph, against exact counts."""

import itertools
import math

import networkx
import numpy as np
import pytest
from scipy.special import gammaln

import sbmkit as sk
from planted import KARATE, cliques, with_hubs

PAIRS = np.array(list(itertools.combinations(range(6), 2)))
ALL_GRAPHS = np.arange(2**15)[:, None] >> np.arange(15) & 1


def term(graph, labels):
    with_repeats = sk.description_length(graph, labels, score="multigraph")
    return with_repeats - sk.description_length(graph, labels)


def log_count(graph, labels):
    """Of the simple graphs with these degrees and edges between blocks, by the estimate."""
    cells, edges = np.unique(np.sort(labels[graph.edges]), axis=0, return_counts=True)
    log_pairings = gammaln(np.bincount(labels, graph.degrees) + 1).sum()
    log_pairings -= gammaln(edges + 1).sum() + edges[np.equal(*cells.T)].sum() * math.log(2)
    return log_pairings - gammaln(graph.degrees + 1).sum() - term(graph, labels)


@pytest.mark.parametrize("blocks", ["000000", "000111", "000001", "001122", "012345"])
def test_the_graphs_with_given_totals_are_counted(blocks):
    labels = np.array(list(blocks), dtype=int)
    cells = np.unique(labels[PAIRS], axis=0, return_inverse=True)[1]
    touched = np.hstack([(PAIRS[:, :, None] == np.arange(6)).any(axis=1), np.eye(15)[cells]])
    _, kinds, counts = np.unique(
        ALL_GRAPHS @ touched, axis=0, return_inverse=True, return_counts=True
    )
    errors = [
        log_count(sk.Graph(PAIRS[ALL_GRAPHS[index] == 1], 6), labels) - np.log(counts[kinds[index]])
        for index in range(1, 2**15, 97)
    ]
    assert abs(np.mean(errors)) < 0.4
    # It counts too few where the degrees force edges without filling a cell.
    assert -2 < min(errors) <= max(errors) < 0.7


def test_counts_that_are_known():
    assert log_count(cliques(30), np.zeros(30, dtype=int)) == pytest.approx(0, abs=0.1)
    assert log_count(cliques(*[5] * 9), np.arange(45) // 5) == pytest.approx(0, abs=0.5)
    # There are 297,200 tables of 0 and 1 with six rows and columns that each sum to 3.
    table = sk.Graph([(row, 6 + (row + step) % 6) for row in range(6) for step in range(3)])
    assert log_count(table, np.arange(12) // 6) == pytest.approx(math.log(297_200), abs=0.7)
    # Bender and Canfield: a pairing of k ends a node is simple with probability e^((1 - k²) / 4).
    for degree in 3, 6:
        regular = sk.as_graph(networkx.random_regular_graph(degree, 2000, seed=1))
        assert term(regular, [0] * 2000) == pytest.approx((degree**2 - 1) / 4, abs=0.1)


def saddle_point(graph, labels):
    """The estimate with a parameter for each node, and every pair summed."""
    ones, degrees = np.eye(labels.max() + 1)[labels], graph.degrees
    ends, others = ones.T @ graph.to_numpy() @ ones, 1 - np.eye(len(labels))
    shares, rates = degrees / ends.sum(axis=0)[labels], ends.copy()
    for step in range(300):
        odds = others * np.outer(shares, shares) * (ones @ rates @ ones.T)
        chances, variances = odds / (1 + odds), odds / (1 + odds) ** 2
        if step % 2:
            shares *= np.exp(np.clip((degrees - chances.sum(0)) / variances.sum(0), -1, 1) * 0.7)
        else:
            gaps = (ends - ones.T @ chances @ ones) / (ones.T @ variances @ ones)
            rates *= np.exp(np.clip(gaps, -1, 1))

    def misses(variance, mean):
        return np.log((1 + 2 * np.pi * variance) / (1 + 2 * np.pi * mean)) / 2

    total = degrees @ np.log(shares * ends.sum(axis=0)[labels] / degrees)
    total += ((ends * (np.log(rates / ends) + 1)).sum() - np.log1p(odds).sum()) / 2
    cells, twice = ones.T @ variances @ ones, 1 + np.eye(len(ends))
    total += misses(variances.sum(0), degrees).sum() - misses(cells.sum(0), ends.sum(0)).sum()
    return total + np.triu(misses(cells / twice, ends / twice)).sum()


def test_classes_of_degree_change_the_term_little():
    club = sk.read_graph(KARATE)
    factions = sk.read_labels(KARATE.with_name("karate-factions.csv"))
    dense = sk.SBM.planted([60, 90], p_in=0.9, p_out=0.6)
    hubs, truth = with_hubs(400, 3, 40, 0.7, 2.3, "logistic", 1)
    for graph, labels in [
        (club, np.zeros(34, dtype=int)),
        (club, np.unique([factions[name] for name in club.names], return_inverse=True)[1]),
        (dense.sample(seed=1), dense.labels),
        (hubs, truth),
    ]:
        assert term(graph, labels) == pytest.approx(saddle_point(graph, labels), rel=2e-3, abs=0.6)


def test_the_gain_over_one_block_is_at_most_1_on_average():
    """Over the graphs with given degrees, and summed over partitions: so it bounds false alarms."""
    degrees = ALL_GRAPHS @ (PAIRS[:, :, None] == np.arange(6)).any(axis=1)
    halves = [[0, *rest] for rest in itertools.product(range(2), repeat=5) if any(rest)]
    for wanted in [2] * 6, [3, 3, 2, 2, 2, 2], [4, 3, 3, 2, 1, 1]:
        graphs = [sk.Graph(PAIRS[row == 1], 6) for row in ALL_GRAPHS[(degrees == wanted).all(1)]]
        lengths = np.array(
            [[sk.description_length(g, b) for b in [[0] * 6, *halves]] for g in graphs]
        )
        assert 0.05 < np.exp(lengths[:, :1] - lengths[:, 1:]).sum(axis=1).mean() <= 1
