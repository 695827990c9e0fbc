"""The steps at which the structure of a network in time changes as a whole."""

import math

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting.problem import STRONG_EVIDENCE
from sbmkit.inference.fitting.stack.problem import StackProblem

# Smaller blocks are pooled, which bounds the table of cells by time.
_MOST_BLOCKS = 30
_LEAST_EXPECTED = 1
_SCALING_STEPS = 30


def steps(problem: StackProblem, labels: Integers) -> list[int]:
    """The steps at which far more nodes change block, at odds of 20 to 1, or the rates shift."""
    upheavals = np.array(problem.core.hazards(labels)[1]) > 1 / (1 + math.exp(-STRONG_EVIDENCE))
    # Nodes that were absent at an upheaval show their changes later, when they return. So a step
    # counts only if most of its changes are of nodes that were present just before.
    snapshots = problem.sites.snapshots
    changed = np.flatnonzero(problem.sites.follows[1:] & (np.diff(labels) != 0)) + 1
    votes = np.where(snapshots[changed] - snapshots[changed - 1] == 1, 1, -1)
    upheavals &= np.bincount(snapshots[changed], votes, len(upheavals)) > 0
    return sorted({*np.flatnonzero(upheavals).tolist(), *_shifts(*_cells(problem, labels))})


def _cells(problem: StackProblem, labels: Integers) -> tuple[Floats, Floats]:
    """For each snapshot and pair of blocks, its edges and those that the usual rates give."""
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    count, pairs = min(len(ranks), _MOST_BLOCKS), problem.graph._core.edges()
    first, second = np.minimum(ranks, count - 1)[labels][pairs].T
    cells = (problem.sites.snapshots[pairs[:, 0]] * np.int64(count) + first) * count + second
    ends = np.bincount(cells, minlength=len(problem.stack) * count**2).reshape(-1, count, count)
    ends = ends + ends.transpose(0, 2, 1)
    degrees = ends.sum(axis=2)
    # A block that only grows or shrinks changes no rate. So the matrix of all snapshots is scaled
    # to each one's degree sums, by iterative proportional fitting.
    usual, scales = ends.sum(axis=0) + 0.5, np.sqrt(degrees / ends.sum())
    for _ in range(_SCALING_STEPS):
        scales = np.sqrt(scales * degrees / (scales @ usual))
    expected = scales[:, :, None] * scales[:, None, :] * usual
    rows, columns = np.triu_indices(count)
    once = np.where(rows == columns, 0.5, 1)
    return ends[:, rows, columns] * once, expected[:, rows, columns] * once


def _shifts(edges: Floats, expected: Floats) -> list[int]:
    """Binary segmentation, by Schwarz's criterion on a quasi-Poisson likelihood.

    The dispersion is that between neighbouring snapshots, so rates that always waver do not count.
    """
    zero = np.zeros((1, edges.shape[1]))
    sums = [np.vstack([zero, table.cumsum(axis=0)]) for table in (edges, expected)]

    def fit(first: Integers | int, last: Integers | int) -> Floats:
        own, chance = (table[last] - table[first] for table in sums)
        return np.asarray(own * np.log(own / (chance + 1e-12) + 1e-12))

    def gains(first: Integers | int, cuts: Integers, last: Integers | int) -> tuple[Floats, Floats]:
        """The log likelihood ratio of each cut, and the number of cells with an edge."""
        gain = (fit(first, cuts) + fit(cuts, last) - fit(first, last)).sum(axis=-1)
        return gain, (sums[0][last] - sums[0][first] >= _LEAST_EXPECTED).sum(axis=-1)

    if len(inner := np.arange(1, len(edges))) == 0:
        return []
    near, cells = gains(inner - 1, inner, inner + 1)
    dispersion = max(1, float(np.median(2 * near / np.maximum(cells, 1)))) if len(inner) > 2 else 1
    found, spans = [], [(0, len(edges))]
    while spans:
        first, last = spans.pop()
        if last - first < 2:
            continue
        gain, cells = gains(first, np.arange(first + 1, last), last)
        size = (sums[0][last] - sums[0][first]).sum() / dispersion / max(cells, 1)
        cost = cells * math.log(math.e + size) / 2 + math.log(len(edges)) + STRONG_EVIDENCE
        if gain.max() / dispersion > cost:
            found.append(cut := first + 1 + int(gain.argmax()))
            spans += [(first, cut), (cut, last)]
    return found
