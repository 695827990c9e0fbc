"""The arguments of `fit`, for layers and snapshots."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from sbmkit.attributes import Attribute
from sbmkit.inference.fitting.given import Given
from sbmkit.inference.fitting.stack.sites import Sites
from sbmkit.inference.result import Result
from sbmkit.partition import LabelsLike, label_array, named_labels, node_indices
from sbmkit.stacks import Snapshots, Stack


def sites_of(stack: Stack, is_default_model: bool, weight_model: str) -> Sites:
    """Snapshots without edges say nothing, and are left out."""
    if not is_default_model or weight_model == "correlation":
        raise ValueError(
            f"{stack.noun}s need the default model: the method 'auto', or 'greedy' with "
            "degree_corrected=True. The paper's model, its priors, another objective and "
            f"weight_model='correlation' take one {stack.noun}, or all joined by .flatten()"
        )
    if stack.n_edges == 0:
        raise ValueError(f"no {stack.noun} has an edge")
    if isinstance(stack, Snapshots) and not all(graph.n_edges for graph in stack.values()):
        stack = Snapshots({time: graph for time, graph in stack.items() if graph.n_edges})
    return Sites(stack)


def at_first_sites(sites: Sites, attributes: tuple[Attribute, ...]) -> tuple[Attribute, ...]:
    """A node's attributes are one observation, however often it appears."""
    nodes = np.where(sites.follows, -1, sites.nodes)
    return tuple(each.of_nodes(nodes) for each in attributes)


def init_by_site(sites: Sites, init: LabelsLike | Result) -> Given:
    """In time, a label may be a node's, for all its times, or a site's."""
    if sites.in_time and _is_by_site(sites, init):
        return Given.of(sites.graph, init, "init")
    return Given.of(sites.flattened, init, "init").at(sites.nodes)


def _is_by_site(sites: Sites, init: LabelsLike | Result) -> bool:
    by_name = init.to_dict() if isinstance(init, Result) else named_labels(init)
    if by_name is None:
        return len(label_array(init)) == len(sites.nodes)
    return any(name in by_name for name in sites.graph.names)


def fixed_by_site(sites: Sites, fixed: Mapping[Any, Hashable]) -> Mapping[Any, Hashable]:
    """In time, a node's group holds at all its times."""
    if not (sites.in_time and hasattr(fixed, "items")):
        return fixed
    groups = dict(fixed.items())
    nodes = node_indices(sites.flattened, list(groups), "fixed")
    spans = (sites.nodes.searchsorted(nodes, side).tolist() for side in ("left", "right"))
    return {
        sites.graph.names[site]: group
        for first, last, group in zip(*spans, groups.values(), strict=True)
        for site in range(first, last)
    }
