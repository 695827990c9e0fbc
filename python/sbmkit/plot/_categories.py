"""A node attribute, or known groups, as a few classes that have colours."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import shortened
from sbmkit._values import missing, objects
from sbmkit.attributes import Numbers, of_column
from sbmkit.graph import Graph
from sbmkit.inference.tables import group_values
from sbmkit.partition import LabelsLike, number_labels
from sbmkit.plot._colours import CATEGORIES, UNKNOWN, from_hex, ordered_colours

_OTHER = "#8E8E8E"
_QUANTILES = 5


@dataclass(frozen=True, eq=False)
class Categories:
    title: str
    codes: Integers
    """The class of each node."""
    names: list[str]
    colours: Floats

    @classmethod
    def of(cls, graph: Graph, source: str | LabelsLike) -> Categories:
        """Rare values share a class, and so do nearby values of a measurement."""
        title, values = group_values(graph, source)
        title = title if isinstance(source, str) else "known group"
        known = ~missing(values.tolist())
        values = values[known]
        if not all(issubclass(kind, Hashable) for kind in set(map(type, values))):
            values = objects(list(map(str, values)))
        found = number_labels(values)
        typed = of_column(title, values.tolist()) if found.max() >= len(CATEGORIES) else None
        if isinstance(typed, Numbers):
            found, names = _quantile_classes(typed.values)
            colours = ordered_colours(len(names))
        else:
            found, names, colours = _commonest_classes(values, found)
        codes = np.full(graph.n_nodes, len(names))
        codes[known] = found
        if not known.all():
            names, colours = [*names, "unknown"], np.vstack([colours, from_hex([UNKNOWN])])
        return cls(shortened(title), codes, names, colours)

    @property
    def is_telling(self) -> bool:
        """False where few nodes share a value, as with identifiers."""
        is_rest = (self.colours == from_hex([_OTHER])).all(axis=1)
        return bool(is_rest[self.codes].mean() < 0.5 and 1 < len(self.names) <= len(self.codes) / 2)

    def counts(self, labels: Integers, n_groups: int) -> Integers:
        """(groups, classes) numbers of nodes."""
        width = len(self.names)
        cells = np.bincount(labels * width + self.codes, minlength=n_groups * width)
        return cells.reshape(n_groups, width)


def _quantile_classes(numbers: Floats) -> tuple[Integers, list[str]]:
    ordered = np.sort(numbers)
    lows = np.unique(ordered[np.arange(_QUANTILES) * len(ordered) // _QUANTILES])
    spans = pairwise([*np.searchsorted(ordered, lows), len(ordered)])
    ends = [dict.fromkeys(f"{x:.4g}" for x in ordered[[start, stop - 1]]) for start, stop in spans]
    return np.searchsorted(lows, numbers, "right") - 1, list(map(" to ".join, ends))


def _commonest_classes(values: NDArray[Any], codes: Integers) -> tuple[Integers, list[str], Floats]:
    _, firsts, counts = np.unique(codes, return_index=True, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: len(CATEGORIES)])
    classes = np.full(len(counts), len(kept))
    classes[kept] = np.arange(len(kept))
    shown = values[firsts[kept]]
    names, colours = list(map(shortened, shown)), CATEGORIES[: len(kept)]
    if rest := len(counts) - len(kept):
        return classes[codes], [*names, f"{rest:,} more"], from_hex([*colours, _OTHER])
    return classes[codes], names, from_hex(colours)
