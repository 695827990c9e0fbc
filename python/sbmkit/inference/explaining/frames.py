"""The findings as DataFrames."""

from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmkit.inference.explaining.findings import DRAWS, Budget, Finding, findings_of, ranked
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.outline import Run

if TYPE_CHECKING:
    import pandas

_MOST_VALUES_VISITED = 10**9
_MOST_MARKS_LISTED = 5


def table(result: Run, attributes: Any = None) -> pandas.DataFrame:
    """A row for each attribute, best first."""
    import pandas

    found = _findings(result, attributes)
    # A narrow terminal leaves out the middle columns, so the wide one goes there.
    types = {"effect": float, "p_value": float, "kind": str, "marks": object}
    types |= {"missing": int, "used": bool}
    rows = [
        (x.effect, x.p_value, x.kind, _by_block(x), np.sum(~x.attribute.known), x.used)
        for x in found.values()
    ]
    index = pandas.Index(list(found), name="attribute", dtype=str)
    return pandas.DataFrame(rows, index, list(types)).astype(types)


def marks(result: Run, attributes: Any = None) -> pandas.DataFrame:
    """A row for each value that marks a block, by block and then strongest first."""
    import pandas

    rows = [
        (mark.block, name, finding.kind, *mark[1:])
        for name, finding in _findings(result, attributes).items()
        for mark in finding.marks
    ]
    rows.sort(key=lambda row: (row[0], -row[-1]))
    types = {"block": int, "attribute": str, "kind": str, "value": object}
    types |= dict.fromkeys(["inside", "overall", "contrast"], float)
    return pandas.DataFrame(rows, columns=list(types), dtype=object).astype(types)


def _findings(result: Run, attributes: Any) -> dict[str, Finding]:
    """By name. One that repeats gets a number."""
    found: dict[str, Finding] = {}
    budget = Budget(_MOST_VALUES_VISITED, DRAWS, result.seed)
    for finding in ranked(findings_of(Nodes.of(result), attributes, budget)):
        name, count = finding.attribute.name, 1
        while name in found:
            name = f"{finding.attribute.name} {(count := count + 1)}"
        found[name] = finding
    return found


def _by_block(finding: Finding) -> dict[int, list[Hashable]]:
    found: dict[int, list[Hashable]] = {}
    for mark in finding.marks:
        found.setdefault(mark.block, []).append(mark.value)
    return {block: found[block][:_MOST_MARKS_LISTED] for block in sorted(found)}
