"""A partition that is better than several searches found, from what they agree on."""

from collections.abc import Sequence

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting import modes
from sbmkit.inference.fitting.modes import Mode
from sbmkit.inference.fitting.problem import Problem, Span

# More parents leave pieces so small that merging them is little better than a fresh start.
_PARENTS = 4


def with_best_crossed(
    problem: Problem, span: Span, found: Sequence[Mode], effort: float
) -> list[Mode]:
    """The best run is replaced by a full search from the pieces that the leading runs share.

    Each run has found some parts of the graph better than the others have. Merging the pieces
    picks those parts (Ovelgönne and Geyer-Schulz, 2013).
    """
    best, *others = sorted(found, key=lambda mode: -mode.log_joint)
    start = shared_pieces(best.labels, *(mode.labels for mode in others[: _PARENTS - 1]))
    # No independent run has the number -1, and so none has its seed.
    child = modes.search(problem, span, effort=effort, runs=[-1], start=start)
    return [modes.best_of([best, *child]), *others]


def shared_pieces(first: Integers, *others: Integers) -> Integers:
    """The sets of nodes that every partition keeps together.

    A lone node joins the largest piece of its first block, since moves place it more cheaply than
    merges do.
    """
    pieces = first
    for labels in others:
        pieces = np.unique_inverse(pieces * (labels.max() + 1) + labels).inverse_indices
    sizes = np.bincount(pieces)[pieces]
    ranks = sizes * len(first) + pieces
    largest = np.zeros(first.max() + 1, dtype=np.int64)
    np.maximum.at(largest, first, ranks)
    return np.where(sizes > 1, pieces, largest[first] % len(first))
