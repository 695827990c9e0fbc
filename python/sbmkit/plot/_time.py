"""What pictures and reports need to know of a fit over time."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sbmkit._text import shortened
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.outline import Blocks
from sbmkit.inference.result import Result, require_result
from sbmkit.inference.tables import group_values
from sbmkit.partition import LabelsLike, label_array, look_up, named_labels


def require_one_time(result: object) -> Result:
    if isinstance(result, DynamicFit):
        raise ValueError(
            "this picture has one block for each node, and in a fit over time a node may have "
            f"several; draw one time, such as result.at({result.times[0]!r}), or use plot.flows"
        )
    return require_result(result)


def at_every_time(result: Blocks, groups: str | LabelsLike) -> str | LabelsLike:
    """In a fit over time, a group that is given for a node holds at all its times."""
    if not isinstance(result, DynamicFit) or isinstance(groups, str):
        return groups
    sites, by_name = result._problem.sites, named_labels(groups)
    if by_name is None:
        is_by_node = len(label_array(groups)) == result.stack.n_nodes
    else:
        is_by_node = any(group is not None for group in look_up(by_name, result.stack.names))
    return group_values(sites.flattened, groups)[1][sites.nodes] if is_by_node else groups


def time_labels(times: Sequence[Any]) -> list[str]:
    """Dates lose their hours, or their seconds, if those are all zero."""
    if all(isinstance(time, datetime) for time in times):
        plain = [time.replace(tzinfo=None) for time in times]
        for form in "%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S":
            labels = [time.strftime(form) for time in times]
            if list(map(datetime.fromisoformat, labels)) == plain:
                return labels
    return [f"{time:.15g}" if isinstance(time, float) else shortened(time) for time in times]
