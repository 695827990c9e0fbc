"""A result beside known groups, in the words that the command prints and the report shows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._text import counted, shortened
from sbmkit._values import missing
from sbmkit.attributes import Numbers, of_column
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.outline import Level, placed
from sbmkit.inference.result import Result
from sbmkit.inference.tables import group_values
from sbmkit.metrics import compare
from sbmkit.partition import LabelsLike
from sbmkit.plot._groups import Groups, leading_levels
from sbmkit.plot._time import at_every_time

HOLDS = "known groups that it holds"
_MOST_ROWS = 12
_MOST_HELD = 3


@dataclass(frozen=True, eq=False)
class Comparison:
    leading: Level
    """The groups of the consensus if they lead, and otherwise the blocks."""
    scores: dict[str, dict[str, float]]
    """Those of `metrics.compare` by noun: "group" if the consensus leads, and "block".

    Nodes that nothing places are in no group, and so count only for the blocks.
    """
    holdings: dict[int, str]
    """The commonest known groups in each of the largest groups of `leading`.

    Of a measurement, such as age, they are its median and quartiles.
    """
    omitted: str

    @classmethod
    def of(cls, result: Result, known: str | LabelsLike) -> Comparison:
        """`known` names a node attribute, or gives labels. Nodes without one are left out."""
        values = group_values(result.graph, at_every_time(result, known))[1]
        labelled = ~missing(values.tolist())
        leading, scores = leading_levels(result)[0], {}
        if isinstance(leading, Groups) and (grouped := labelled & placed(result)).any():
            scores["group"] = compare(leading.labels[grouped], values[grouped])
        values, labels = values[labelled], leading.labels[labelled]
        scores["block"] = compare(result.labels[labelled], values)
        groups, sizes = np.unique(labels, return_counts=True)
        listed = np.sort(groups[np.argsort(-sizes, kind="stable")[:_MOST_ROWS]]).tolist()
        hidden = len(groups) - len(listed)
        held = _middle if _is_measurement(values, labels) else _commonest
        return cls(
            leading,
            scores,
            {group: held(values[labels == group]) for group in listed},
            f"and {counted(hidden, f'smaller {leading.noun}')}" * bool(hidden),
        )

    @property
    def sentences(self) -> list[str]:
        unit = "appearance" if isinstance(self.leading.result, DynamicFit) else "node"
        return [
            f"The {noun}s against the truth, on {counted(int(scores['n_nodes']), unit)}: "
            f"AMI {scores['ami']:z.3f}, NMI {scores['nmi']:.3f}, overlap {scores['overlap']:z.3f}"
            for noun, scores in self.scores.items()
        ]


def _is_measurement(values: NDArray[Any], labels: NDArray[Any]) -> bool:
    """Numbers, so spread out that each group's commonest would leave out most nodes."""
    if not isinstance(of_column("", values.tolist()), Numbers):
        return False
    cells = Counter(zip(labels.tolist(), values.tolist(), strict=True))
    ranks, n_listed = Counter[int](), 0
    for (group, _), count in cells.most_common():
        ranks[group] += 1
        n_listed += count * (ranks[group] <= _MOST_HELD and count > 1)
    return 2 * n_listed < len(values)


def _middle(values: NDArray[Any]) -> str:
    low, median, high = (sorted(values)[x * len(values) // 4] for x in (1, 2, 3))
    return f"median {median:.6g}, and half from {low:.6g} to {high:.6g}"


def _commonest(values: NDArray[Any]) -> str:
    commonest = Counter(values.tolist()).most_common(_MOST_HELD)
    held = [f"{shortened(name)} ({count:,})" for name, count in commonest]
    if others := len(values) - sum(count for _, count in commonest):
        held.append(f"others ({others:,})")
    return ", ".join(held)
