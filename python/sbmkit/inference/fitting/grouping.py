"""Grouping one partition's blocks by a modularity that serves roles as well as communities."""

from dataclasses import dataclass

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting.kinds import has_sides, has_weights, joined_pairs
from sbmkit.inference.fitting.masks import Hidden
from sbmkit.inference.ties import ordered_pairs

_RESTARTS = 4
_DEVIATIONS_APART = 1.5
_FITTING_ROUNDS = 20
# In edges. Blocks that rounding alone would join stay apart.
_LEAST_GAIN = 1e-3


def strengths(graph: Graph) -> Floats | None:
    """What each edge counts for: its weight's rank, scaled to a mean of 1. None if all are 1."""
    if graph.weights is None or not has_weights(graph):
        return None
    _, which, times = np.unique(graph.weights, return_inverse=True, return_counts=True)
    return (2 * np.cumsum(times) - times)[which] / graph.n_edges


def flows(graph: Graph, labels: Integers, strengths: Floats | None) -> Floats:
    """The edges from each block to each, in the direction in which `graph.edges` has them.

    Unobserved pairs add what they would have at their cell's density, or else at the graph's.
    """
    count = int(labels.max()) + 1
    cells = labels[graph.edges] @ np.array([count, 1])
    found = np.bincount(cells, strengths, count * count).reshape(count, count).astype(float)
    if not graph._unobserved:
        return found
    possible, observed = ordered_pairs(graph, labels, *np.indices(found.shape, sparse=True))
    usual = graph.density * (1 if graph.directed else 0.5)
    return np.asarray(found + (possible - observed) * (found + usual) / (observed + 1))


def has_kinship(graph: Graph, labels: Integers) -> bool:
    """Whether some blocks are closer than others, beyond each block's one main partner.

    The other cells are held against products of their rows, columns and observed shares, by
    Pearson's chi-square. It must be over twice its degrees of freedom, and by a margin where
    those are few.
    """
    count, ends = int(labels.max()) + 1, labels[graph.edges]
    if graph.sides is not None and has_sides(graph):
        ends = np.where(graph.sides[graph.edges[:, :1]] > 0, ends[:, ::-1], ends)
    elif not graph.directed:
        ends = np.vstack([ends, ends[:, ::-1]])
    cells, edges = np.unique(ends @ np.array([count, 1]), return_counts=True)
    ways = rows, columns = np.divmod(cells, count)
    excess = edges / np.sqrt(np.bincount(rows, edges)[rows] * np.bincount(columns, edges)[columns])
    main = np.zeros(len(cells), dtype=bool)
    for way in ways:
        order = np.lexsort((-excess, way))
        main[order[np.unique(way[order], return_index=True)[1]]] = True
    totals = [np.bincount(way, edges * ~main, count) for way in ways]
    factors = [np.ones(count), (totals[1] > 0).astype(float)]
    # With two sides, arcs of both directions share a cell, and so do their unobserved pairs.
    pairs = joined_pairs(graph) if has_sides(graph) else graph
    hidden = Hidden.of(pairs, labels, count) if pairs._unobserved else None
    shares = hidden.shares(rows, columns) if hidden else np.ones(len(cells))
    for _ in range(_FITTING_ROUNDS):
        for own, other in (0, 1), (1, 0):
            left_out = np.bincount(
                ways[own][main], (factors[other][ways[other]] * shares)[main], count
            )
            if hidden:
                left_out = left_out + hidden.missed(factors[other], transposed=own == 1)
            factors[own] = totals[own] / (factors[other].sum() - left_out + 1e-12)
    expected = (factors[0][rows] * factors[1][columns] * shares)[~main]
    chi_square = np.sum(edges[~main] ** 2 / expected) - totals[0].sum()
    n_rows, n_columns = (int(np.count_nonzero(total)) for total in totals)
    freedom = max(0, (n_rows - 1) * (n_columns - 1) - max(n_rows, n_columns))
    return bool(chi_square > 2 * freedom + 20)


@dataclass(frozen=True, eq=False)
class Likeness:
    """How alike each two blocks are in their partners, and how alike chance would make them.

    With flows M and their sums D, N = D^(-1/2) M D^(-1/2) has positive eigenvalues for communities
    and negative ones for blocks that avoid each other. The likeness is M with the signs of those
    eigenvalues dropped. So for communities it is M, and its modularity is Newman's; and for roles
    it joins the blocks that have the same partners. With directions or sides, singular values
    give a likeness in the edges sent and one in those received, which are added.
    """

    observed: Floats
    expected: Floats
    sides: Integers

    @classmethod
    def of(cls, graph: Graph, flows: Floats, sides: Integers) -> Likeness:
        """`sides` has the side of each block."""
        if has_sides(graph) and not graph.directed:
            flows = (flows + flows.T) * (sides[:, None] < sides)
        elif not graph.directed:
            flows = flows + flows.T
        sent, received = np.sqrt(flows.sum(axis=1)), np.sqrt(flows.sum(axis=0))
        symmetric = not (graph.directed or has_sides(graph))
        scaled = flows / (np.outer(sent, received) + 1e-12)
        if symmetric:
            values, axes = np.linalg.eigh(scaled)
            ways = [(sent, axes)]
        else:
            left, values, right = np.linalg.svd(scaled)
            ways = [(sent, left), (received, right.T)]
        # A matrix times its own transpose takes half the work of any other product.
        halves = [roots[:, None] * axes * np.sqrt(np.abs(values)) for roots, axes in ways]
        observed = sum(half @ half.T for half in halves)
        expected = sum(np.outer(roots**2, roots**2) for roots, _ in ways) / flows.sum()
        return cls(np.asarray(observed), np.asarray(expected), sides)

    def groups(self, resolution: float, seed: int) -> Integers:
        """The group of each block, by the highest modularity. No group has blocks of both sides."""
        gains = self.observed - resolution * self.expected - _LEAST_GAIN
        gains[self.sides[:, None] != self.sides] = -self.observed.sum()
        return _core.fit.group(gains, _RESTARTS, seed)

    def without_doubtful_borders(self, groups: Integers, resolution: float) -> Integers:
        """Two groups that touch stay apart only if their likeness is clearly too low to join them.

        Otherwise any knot of a few nodes would be a group. Each side keeps at least two.
        """
        members = np.eye(groups.max() + 1)[groups]
        observed, bar = (
            members.T @ x @ members for x in (self.observed, resolution * self.expected)
        )
        for _ in range(len(observed) - 2 * len(np.unique(self.sides))):
            shortfall = np.where(observed > 0.5, (bar - observed) / np.sqrt(bar + 1e-12), np.inf)
            np.fill_diagonal(shortfall, np.inf)
            kept, gone = np.unravel_index(shortfall.argmin(), shortfall.shape)
            if shortfall[kept, gone] >= _DEVIATIONS_APART:
                break
            groups = np.where(groups == gone, kept, groups)
            for table in observed, bar:
                table[kept] += table[gone]
                table[:, kept] += table[:, gone]
                table[gone] = table[:, gone] = 0
        return np.unique(groups, return_inverse=True)[1]
