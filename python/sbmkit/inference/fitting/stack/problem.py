"""The model of a stack, for the steps that fit one graph."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds, masks
from sbmkit.inference.fitting.problem import NO_LABELS, Problem
from sbmkit.inference.fitting.stack import dispersion
from sbmkit.inference.fitting.stack.chances import Chances
from sbmkit.inference.fitting.stack.sites import Sites
from sbmkit.inference.fitting.weights.choice import WeightModel
from sbmkit.inference.fitting.weights.correlations import Correlations
from sbmkit.stacks import Stack

type _Relation = tuple[_core.graphs.Graph, list[_core.network.Column]]


@dataclass(frozen=True, eq=False, kw_only=True)
class StackProblem(Problem):
    """Its `graph` is that of the sites. Scores are relative to the `baseline`."""

    sites: Sites

    @property
    def stack(self) -> Stack:
        return self.sites.stack

    def on(self, stack: Stack, **changes: Any) -> Self:
        sites = Sites(stack)
        return replace(self, graph=sites.graph, sites=sites, **changes)

    @cached_property
    def relations(self) -> dict[Hashable, Problem]:
        """A plain problem on the sites for each layer with directions or weights; in time, one."""
        if self.given_blocks is not None:
            unaware = self.judge.relations
            return {key: each.given(self.given_blocks) for key, each in unaware.items()}
        if self.sites.in_time:
            return {None: self._plain(self.graph)}
        return {
            key: self._plain(self.sites.on_all_nodes(key))
            for key, graph in self.stack.items()
            if graph.n_edges and (graph.directed or kinds.has_weights(graph))
        }

    def _plain(self, graph: Graph) -> Problem:
        model = self.weight_model
        if model == "auto" and kinds.has_weights(graph) and Correlations.recognised(graph):
            model = "ranks"  # Their own model would take the place of the other slices' edges.
        return Problem(graph, self.score, self.seed, self.threads, weight_model=model)

    @cached_property
    def weights(self) -> WeightModel | None:
        """Of the first relation that has any."""
        return next(filter(None, (each.weights for each in self.relations.values())), None)

    @cached_property
    def dispersion(self) -> float:
        labels = self.one_block if self.given_blocks is None else self.given_blocks
        return dispersion.of(self.sites, labels, lambda: self.judge.chances_of_pairs)

    @property
    def depends_on_blocks(self) -> bool:
        return super().depends_on_blocks or self.judge.dispersion > 1

    @cached_property
    def chances(self) -> Chances:
        places = {key: place for place, key in enumerate(self.relations, start=1)}
        relations = [0 if self.sites.in_time else places.get(key, -1) for key in self.stack]
        return Chances(self.sites, self.network, self.core, relations)

    @cached_property
    def chances_of_pairs(self) -> Chances:
        """The probability that a pair is joined in either direction, at a dispersion of 1."""
        network = self._stacked([(self.graph._core, [])], 1)
        return Chances(self.sites, network, self.core_on(network), [-1] * len(self.stack))

    @cached_property
    def edge_network(self) -> _core.network.Network:
        relations: list[_Relation] = [] if self.sites.in_time else [(self.graph._core, [])]
        for key, problem in self.relations.items():
            relations.append((problem.graph._core, problem.columns(*self._arcs(key))))
        return self._stacked(relations, self.dispersion)

    def _stacked(self, relations: list[_Relation], dispersion: float) -> _core.network.Network:
        sites, slices = self.sites, []
        for own, graph in zip(sites.of_slices, self.stack.values(), strict=True):
            pairs = kinds.joined_pairs(graph)
            if pairs.density == 1 and kinds.has_weights(graph):  # A full table has only weights.
                pairs = pairs._with_edges(pairs.edges[:0])
            slices.append((pairs._core, own, pairs.nonrespondents, pairs._unobserved.pairs))
        follows, flat = (
            (sites.follows, sites.flattened._core) if sites.in_time else (NO_LABELS, None)
        )
        sides = self.one_block if kinds.has_sides(self.graph) else NO_LABELS
        return _core.network.stacked(relations, slices, follows, flat, sides, dispersion)

    def _arcs(self, key: Hashable) -> tuple[NDArray[np.integer], NDArray[np.bool_]]:
        """A relation's arcs, and whether the reverse of each is unobserved."""
        whole, lone = self.relations[key].graph, [np.empty((0, 2), dtype=np.int32)]
        for own, (name, graph) in zip(self.sites.of_slices, self.stack.items(), strict=True):
            if (self.sites.in_time or name == key) and len(marks := masks.lone_arcs(graph)):
                lone.append(own[graph.edges[marks]])
        if len(lone) == 1:
            return whole.edges, np.empty(0, dtype=bool)
        place = np.array([whole.n_nodes, 1])
        return whole.edges, np.isin(whole.edges @ place, np.concatenate(lone) @ place)

    @cached_property
    def baseline(self) -> float:
        """The sum over slices of the log probability of their joined pairs with one block."""
        pairs = (kinds.joined_pairs(graph) for graph in self.stack.values() if graph.n_nodes)
        return sum(Problem(graph, self.score).without_blocks for graph in pairs)

    @property
    def has_edges(self) -> NDArray[np.bool_]:
        return self.sites.flattened.degrees[self.sites.nodes] > 0

    def among(self, nodes: Integers) -> Problem:
        if len(nodes) == self.graph.n_nodes:
            return self.unconstrained()
        kept, graphs, places = np.unique(self.sites.nodes[nodes]), {}, {}
        for key, graph in self.stack.items():
            own = np.flatnonzero(np.isin(self.stack._places[key], kept))
            graphs[key] = graph._with_edges(graph.edges, graph.weights, own)
            places[key] = kept.searchsorted(self.stack._places[key][own]).astype(np.int32)
        stack = self.stack._wrap(graphs, range(len(kept)), places)
        return self.unconstrained().on(stack, **self._columns_of(nodes))

    def redrawn(self, labels: Integers, seed: int) -> Self:
        graphs = {}
        for index, (key, graph) in enumerate(self.stack.items()):
            own, blocks = self._plain(graph), labels[self.sites.of_slices[index]]
            if own.fewest_blocks > self.fewest_blocks:  # It has sides that the other slices lack.
                blocks = 2 * blocks + own.one_block
            drawn = graph.n_edges and own.redrawn(blocks, seed ^ own.stream("slice", index)).graph
            graphs[key] = drawn or graph
        return self.on(self.stack._with_graphs(graphs), seed=seed)

    def without_weights(self) -> Self:
        graphs = {key: graph._with_edges(graph.edges) for key, graph in self.stack.items()}
        return self.on(self.stack._with_graphs(graphs))

    def with_edges(self, kept: NDArray[np.bool_]) -> Self:
        """`kept` has a mark for each edge of each slice in turn."""
        ends = np.cumsum([graph.n_edges for graph in self.stack.values()])
        graphs = {
            key: graph._with_only(own)
            for (key, graph), own in zip(self.stack.items(), np.split(kept, ends), strict=False)
        }
        return self.on(self.stack._with_graphs(graphs))
