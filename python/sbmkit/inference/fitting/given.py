"""Labels for some or all nodes, as `init=` and `fixed=` give them."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Integers
from sbmkit._notes import note
from sbmkit._text import listing, quoted
from sbmkit._values import missing
from sbmkit.graph import Graph
from sbmkit.inference.result import Result
from sbmkit.partition import (
    LabelsLike,
    find_nodes,
    label_array,
    named_labels,
    number_labels,
    some_labels_in_order,
)

# Numbers that leave more blocks empty are codes, such as years, and were never those of blocks.
_MOST_SKIPPED = 1000


@dataclass(frozen=True, eq=False)
class Given:
    labels: Integers
    """Of each node, or -1."""
    numbers: Integers | None
    """All block numbers that were given, even to nodes that the graph lacks. None if the labels
    are only names, and so were numbered in sorted order."""

    @classmethod
    def of(cls, graph: Graph, source: LabelsLike | Result, argument: str) -> Given:
        if isinstance(source, Result):
            places = find_nodes(source.graph.names, graph.names)
            given = cls(np.append(source.labels, -1)[places], np.unique(source.labels))
        else:
            values = some_labels_in_order(graph, source)
            known, labels = ~missing(values.tolist()), np.full(graph.n_nodes, -1)
            by_name = named_labels(source)
            numbers = _block_numbers(values if by_name is None else by_name, graph, argument)
            labels[known] = number_labels(values[known]) if numbers is None else values[known]
            given = cls(labels, numbers)
        if given.labels.max() < 0:
            raise ValueError(
                f"{argument} has a label for none of the {listing(graph.names, 'node')}"
            )
        return given

    def at(self, nodes: NDArray[np.integer]) -> Given:
        return replace(self, labels=self.labels[nodes])


def _block_numbers(
    labels: NDArray[Any] | Mapping[Any, Hashable], graph: Graph, argument: str
) -> Integers | None:
    """The distinct labels, if they can be the numbers of blocks."""
    values = label_array(list(labels.values())) if isinstance(labels, Mapping) else labels
    items = list(labels.values()) if isinstance(labels, Mapping) else values.tolist()
    known = values[~missing(items)].tolist()
    if any(issubclass(kind, bool) for kind in set(map(type, items))) or not known:
        return None
    if not all(issubclass(kind, Real) for kind in set(map(type, known))):
        return None
    distinct = sorted(set(known))
    if any(number % 1 != 0 for number in distinct):
        return None
    end = min(max(graph.n_nodes, len(items)), len(distinct) + _MOST_SKIPPED)
    if distinct[0] >= 0 and distinct[-1] < end:
        return np.array(distinct, dtype=np.int64)
    wrong = distinct[0] if distinct[0] < 0 else distinct[-1]
    remark = f"{quoted(wrong)} cannot be the number of a block, so took all labels as names"
    note(argument, [remark + "; None stands for no label" * (wrong == -1)])
    return None
