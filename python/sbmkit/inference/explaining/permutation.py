"""Family-wise p-values, by the step-down min-p method of Westfall and Young (1993)."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sbmkit._arguments import Floats
from sbmkit._progress import Progress
from sbmkit.inference.explaining.variables import Variable

# So many labels are shuffled at once, which stay in the processor's cache.
_BATCH = 100_000


def p_values(variables: Sequence[Variable], draws: int, random: np.random.Generator) -> Floats:
    """`draws` counts the observed labels with their permutations."""
    return step_down(_statistics(variables, draws, random)) if variables else np.empty(0)


def _statistics(variables: Sequence[Variable], draws: int, random: np.random.Generator) -> Floats:
    """A row for each variable, with the observed statistic first.

    Blocks are shuffled among the nodes that have a value, as who has one may depend on the block.
    Variables on the same nodes share their shuffles, and so keep their correlations.
    """
    on_same_nodes = defaultdict(list)
    for row, variable in enumerate(variables):
        on_same_nodes[variable.partition.nodes.tobytes()].append(row)
    found, done = np.empty((len(variables), draws)), 0
    with Progress("Testing attributes") as progress:
        for rows in on_same_nodes.values():
            partition = variables[rows[0]].partition
            step = max(1, _BATCH // max(variables[row].n_entries for row in rows))
            for start in range(0, draws, step):
                labels = np.tile(partition.labels, (min(step, draws - start), 1))
                shuffled = labels[int(start == 0) :]
                random.permuted(shuffled, axis=1, out=shuffled)
                labels = partition.by_row(labels)
                for row in rows:
                    found[row, start : start + step] = variables[row].statistics(labels)
                done += len(rows) * len(labels)
                progress(done / found.size)
    return found


def step_down(statistics: Floats) -> Floats:
    """For each row, the share of draws in which it or any weaker row is as extreme as it was."""
    scores = _extremeness(statistics)
    order = np.argsort(scores[:, 0], kind="stable")
    highest = np.maximum.accumulate(scores[order], axis=0)
    shares = np.mean(highest >= scores[order, :1], axis=1)
    found = np.empty(len(order))
    found[order] = np.maximum.accumulate(shares[::-1])[::-1]
    return found


def _extremeness(statistics: Floats) -> Floats:
    """Each draw's rank in its row, with a fraction that grows with its distance from the rest.

    With more rows than draws, nearly every draw is first in some row, and only the fraction can
    tell them apart. The observed draw is treated as any other, which keeps the test exact.
    """
    rounded = statistics.astype(np.float32)  # So that equal sums are equal in any order.
    ranks = np.array(
        [own.searchsorted(row) for own, row in zip(np.sort(rounded), rounded, strict=True)]
    )
    # Cube roots of sums of squares are nearly normal.
    roots = np.cbrt(rounded - rounded.min(axis=1, keepdims=True), dtype=np.float64)
    spreads = roots.std(axis=1, keepdims=True)
    scores = (roots - roots.mean(axis=1, keepdims=True)) / np.where(spreads > 0, spreads, 1)
    return np.asarray(ranks + np.arctan(scores) / np.pi)
