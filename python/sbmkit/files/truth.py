"""The known labels of a graph's nodes, from one of its attributes or from a file."""

import os
from collections.abc import Hashable, Mapping
from itertools import compress
from typing import Any

from sbmkit._notes import note
from sbmkit._text import counted, listing, quoted
from sbmkit.files.labels import read_labels
from sbmkit.files.output import PathLike
from sbmkit.files.source import describe
from sbmkit.graph import Graph
from sbmkit.partition import look_up, missing


def resolve_truth(graph: Graph, truth: PathLike, **options: Any) -> dict[Hashable, Hashable]:
    """Known labels by node name, from a node attribute or else a file; some nodes may have none.

    The keys are the graph's own names, in its order. `options` go to `read_labels`.
    """
    origin = describe(truth)
    remarks = []
    if isinstance(truth, str) and truth in graph.attributes:
        origin, labels = f"attribute {quoted(truth)}", list(graph.attributes[truth])
    elif truth != "-" and not os.path.exists(truth):
        known = listing(list(graph.attributes), "attribute", most=20)
        raise ValueError(
            f"{origin} is neither a file nor a node attribute; the graph has "
            + (f"the {known}" if graph.attributes else "no attributes")
        )
    elif isinstance(given := read_labels(truth, **options), list):
        if len(labels := given) != graph.n_nodes:
            raise ValueError(f"{origin} has {len(given):,} labels for {graph.n_nodes:,} nodes")
    else:
        _refuse_shift(graph, given, origin)
        labels = look_up(given, graph.names)
        if strangers := len(given) - (len(labels) - labels.count(None)):
            remarks.append(f"ignored {counted(strangers, 'node')} that the graph lacks")
    found = dict(compress(zip(graph.names, labels, strict=True), (~missing(labels)).tolist()))
    if not found:
        raise ValueError(f"{origin} labels none of the graph's {listing(graph.names, 'node')}")
    if len(found) < graph.n_nodes:
        remarks.append(f"no label for {counted(graph.n_nodes - len(found), 'node')}")
    note(origin, remarks)
    return found


def _refuse_shift(graph: Graph, labels: Mapping[Hashable, Hashable], origin: str) -> None:
    names = graph.names
    if isinstance(names, range) and names.start in (0, 1) and len(labels) == len(names):
        other = 1 - names.start
        shifted = range(other, other + len(names))
        if shifted[-1] in labels and all(name in labels for name in shifted):
            raise ValueError(
                f"{origin} numbers the nodes from {other}, and the graph from {names.start}"
            )
