"""The variables at the top of a saved fit, which are there for people and other programs."""

from collections.abc import Sequence
from contextlib import suppress
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbmkit.inference.fitting.stack.result import StackFit
from sbmkit.inference.result import Result

# Every name takes the room of the longest. The record has them whole.
_MOST_LETTERS = 100
# Those that `networks.py` fills, and the only ones that are read again.
EDGE_VARIABLES = {
    "source": "the edge's first node, as an index along node",
    "target": "the edge's second node, as an index along node",
    "weight": "the edge's weight",
}


class Variable(NamedTuple):
    dimension: str
    values: NDArray[Any]
    meaning: str


def overview(result: Result) -> dict[str, Variable]:
    stack = result.stack if isinstance(result, StackFit) else None
    names = result.graph.names if stack is None else stack.names
    found, labelled = {"node": Variable("node", _shown(names), "the node's name")}, "node"
    if isinstance(result, StackFit):
        sites, stack = result._problem.sites, result.stack
        axis = "time" if sites.in_time else "layer"
        slices = np.arange(len(stack), dtype=np.int32).repeat([x.n_edges for x in stack.values()])
        found[axis] = Variable(axis, _shown(list(stack)), f"the {stack.noun}'s key")
        found[f"edge_{axis}"] = Variable("edge", slices, f"an index along {axis}")
        if sites.in_time:
            labelled = "site"
            found["site_node"] = Variable("site", sites.nodes, "an index along node")
            found["site_time"] = Variable("site", sites.snapshots, "an index along time")
    return found | {
        "block": Variable(labelled, result.labels.astype(np.int32), "the likeliest block"),
        "certainty": Variable(labelled, result.certainty, "the certainty of that block"),
    }


def _shown(values: Sequence[Any]) -> NDArray[Any]:
    """As numbers if all are of one such type, and otherwise as their texts in UTF-8."""
    if isinstance(values, range):
        return np.arange(values.start, values.stop, values.step)
    kinds = set(map(type, values))
    for dtype, python_type in ((np.int64, int), (np.float64, float)):
        if kinds <= {dtype, python_type}:
            with suppress(OverflowError):
                return np.array(values, dtype)
    texts = map(itemgetter(slice(_MOST_LETTERS)), map(str, values))
    return np.array(list(map(methodcaller("encode", "utf-8", "backslashreplace"), texts)), "S")
