"""The nodes of a result, each once, with their blocks and attributes."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Integers
from sbmkit._attribute_sources import Column, Matrix, parts_of
from sbmkit._values import Subset, is_missing
from sbmkit.attributes import Attribute, Categories
from sbmkit.inference.outline import Blocks, placed


@dataclass(frozen=True, eq=False)
class Nodes:
    names: Sequence[Hashable]
    labels: Integers
    """Each node's block, or -1 if nothing bears one out."""
    sides: Integers
    own: Mapping[str, Sequence[Any]]
    """The attributes that the network came with."""
    used: tuple[Attribute, ...]
    """Those that the fit took as evidence."""
    given: tuple[Integers, ...]
    """Each node's label or -1, in `fixed=` and in `init=`, if the fit had those."""

    @classmethod
    def of(cls, result: Blocks) -> Nodes:
        """A fit over time, or a part of a stack's fit, knows its nodes better than its graph."""
        return getattr(result, "_nodes", None) or cls.of_graph(result)

    @classmethod
    def of_graph(cls, result: Blocks) -> Nodes:
        graph, posterior = result.graph, getattr(result, "_posterior", None)
        given = posterior.problem.held if posterior else None, getattr(result, "_start", None)
        return cls(
            graph.names,
            np.where(placed(result), result.labels, -1),
            np.zeros(graph.n_nodes, np.int64) if graph.sides is None else graph.sides.astype(int),
            graph.attributes,
            result._used_attributes,
            tuple(labels for labels in given if labels is not None and len(labels)),
        )

    def among(self, nodes: NDArray[np.integer] | None) -> Nodes:
        """None stands for all."""
        if nodes is None:
            return self
        return Nodes(
            Subset(self.names, nodes),
            self.labels[nodes],
            self.sides[nodes],
            {title: Subset(values, nodes) for title, values in self.own.items()},
            tuple(each.of_nodes(nodes) for each in self.used),
            tuple(labels[nodes] for labels in self.given),
        )

    def attributes(self, source: Any) -> list[Attribute]:
        """`source` is as for `fit`."""
        return list(map(_typed, parts_of(source, self.names, self.own)))


def _typed(part: Column | Matrix) -> Attribute:
    """Values that are neither numbers nor categories, such as lists, count by their text."""
    try:
        return part.typed()
    except TypeError, ValueError, OverflowError:
        if isinstance(part, Matrix):
            raise
        return Categories.of(part.title, [None if is_missing(x) else str(x) for x in part.values])
