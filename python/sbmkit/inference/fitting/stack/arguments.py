"""The arguments of `fit`, for layers and snapshots."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from sbmkit.attributes import Attribute
from sbmkit.inference.fitting.stack.sites import Sites
from sbmkit.partition import LabelsLike, block_indices, label_array, named_labels, node_indices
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


def by_site(
    sites: Sites, init: LabelsLike | None, fixed: Mapping[Any, Hashable] | None
) -> tuple[LabelsLike | None, Mapping[Any, Hashable] | None]:
    """In time, what is given for a node holds at all its times. `init` may also be by site."""
    if not sites.in_time:
        return init, fixed
    names = sites.graph.names
    if init is not None:
        by_name = named_labels(init)
        is_by_site = (
            len(label_array(init)) == len(names) if by_name is None else names[0] in by_name
        )
        if not is_by_site:
            init = block_indices(sites.flattened, init)[sites.nodes]
    if fixed is not None and hasattr(fixed, "items"):
        groups = dict(fixed.items())
        nodes = node_indices(sites.flattened, list(groups), "fixed")
        spans = (sites.nodes.searchsorted(nodes, side).tolist() for side in ("left", "right"))
        fixed = {
            names[site]: group
            for first, last, group in zip(*spans, groups.values(), strict=True)
            for site in range(first, last)
        }
    return init, fixed
