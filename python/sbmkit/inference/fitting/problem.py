"""One graph, one model and one seed: what every step of a fit works on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, reduce
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers, one_number
from sbmkit._progress import Progress
from sbmkit.attributes import Attribute
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds, masks
from sbmkit.inference.fitting.attributes import directions
from sbmkit.inference.fitting.attributes.sources import Source
from sbmkit.inference.fitting.weights.choice import WeightModel, model_of
from sbmkit.inference.fitting.weights.correlations import Correlations

NO_LABELS: Integers = np.empty(0, dtype=np.int64)
type Span = tuple[int, int]
"""The least and the most blocks."""
ANY_COUNT: Span = 0, 2**31 - 1
# Odds of 20 to 1, which Kass and Raftery (1995) call strong.
STRONG_EVIDENCE = math.log(20)


@dataclass(frozen=True)
class Score:
    """Which model a fit uses, and so what it maximises.

    "learnt" is the default: degree-corrected, for simple graphs, with priors that are learnt.
    "multigraph" also spends probability on loops and repeated edges, as graph-tool's code does.
    "bayesian" is the paper's model, with Dirichlet(alpha) on the proportions and Beta(beta1, beta2)
    on each probability; "likelihood" has no priors.
    """

    kind: Literal["learnt", "multigraph", "bayesian", "likelihood"] = "bayesian"
    alpha: float = 0.5
    beta1: float = 0.5
    beta2: float = 0.5

    @property
    def degree_corrected(self) -> bool:
        return self.kind in ("learnt", "multigraph")

    @classmethod
    def stated(cls, degree_corrected: bool, **priors: float | None) -> Score:
        """From a caller's arguments, in which a prior of None is not given."""
        given = {
            name: one_number(value, name, least=1e-6, most=1e6)
            for name, value in priors.items()
            if value is not None
        }
        if degree_corrected and given:
            raise ValueError(
                f"{next(iter(given))} is a prior of the model without degree correction; "
                "with it, the priors are learnt"
            )
        return cls("learnt") if degree_corrected else cls("bayesian", **given)


@dataclass(frozen=True, eq=False)
class Problem:
    graph: Graph
    score: Score
    seed: int = 0
    threads: int = 1
    held: Integers = field(default_factory=NO_LABELS.copy)
    """The group in which each node must stay, or -1; empty if all are free."""
    weight_model: str = "auto"
    nested: bool = True
    on_sides: tuple[Span, Span] = (ANY_COUNT, ANY_COUNT)
    """The least and the most blocks of each side."""
    given_blocks: Integers | None = None
    """The blocks given which strengths, or a stack's dispersion, are fitted; None for one block."""
    attributes: tuple[Attribute, ...] = ()
    """Those of the nodes that the caller offers as evidence."""
    sources: tuple[Source, ...] = ()
    """How the model takes them. One that is worth nothing is in none."""

    @cached_property
    def weights(self) -> WeightModel | None:
        if not kinds.has_weights(self.graph):
            return None
        if self.given_blocks is None:
            return model_of(self.graph, self.weight_model, self.score.degree_corrected)
        assert self.judge.weights is not None
        return self.judge.weights.given(self.given_blocks)

    @property
    def correlations(self) -> Correlations | None:
        return self.weights if isinstance(self.weights, Correlations) else None

    def columns(
        self, arcs: NDArray[np.integer], lone: NDArray[np.bool_]
    ) -> list[_core.network.Column]:
        """One for each thing that the model takes from the edges. `lone` is as in `masks`."""
        columns = []
        if self.graph.directed and len(arcs):
            columns.append(_core.network.directions(self.graph._core, arcs, lone))
        return columns + ([self.weights.column()] if self.weights else [])

    @cached_property
    def network(self) -> _core.network.Network:
        cores = [source.core(self.attributes, self.one_block) for source in self.sources]
        return _core.attributes.added_to(self.edge_network, cores) if cores else self.edge_network

    @cached_property
    def edge_network(self) -> _core.network.Network:
        graph = self.graph
        columns = self.columns(graph.edges, masks.lone_arcs(graph))
        sides = self.one_block if kinds.has_sides(graph) else NO_LABELS
        mask = graph.nonrespondents, graph._unobserved.pairs, graph._arcs
        return _core.network.Network(graph._core, columns, sides, *mask)

    @cached_property
    def core(self) -> _core.fit.Problem:
        return self.core_on(self.network)

    def core_on(self, network: _core.network.Network) -> _core.fit.Problem:
        score = self.score
        priors = score.alpha, score.beta1, score.beta2, self.nested
        constraints = self.held, self.on_sides
        return _core.fit.Problem(network, score.kind, *priors, *constraints, self.threads)

    @cached_property
    def embedding(self) -> _core.fit.Embedding:
        if self.given_blocks is not None:
            return self.judge.embedding
        with Progress("Embedding") as progress:
            return self.core.embed(self.score.degree_corrected, self.stream("embedding"), progress)

    @cached_property
    def directions(self) -> _core.fit.Embedding | directions.Directions:
        """The embedding from which belief propagation starts, which sees the attributes too."""
        if not self.sources:
            return self.embedding
        parts = self.graph, self.one_block, self.attributes, self.sources
        return directions.find(*parts, self.stream("directions"))

    def with_sources(self, sources: Sequence[Source]) -> Self:
        other = self.changed(sources=tuple(sources))
        for name in "network", "directions", "_unaware":
            vars(other).pop(name, None)
        if self.given_blocks is not None:
            vars(other)["_unaware"] = self.judge.with_sources(sources)
        return other

    def changed(self, **changes: Any) -> Self:
        """Another problem on the same graph, which keeps its network and embedding."""
        other = replace(self, **changes)
        kept = vars(self).keys() - vars(other).keys() - {"core", "chances", "without_blocks"}
        vars(other).update({name: vars(self)[name] for name in kept})
        return other

    @property
    def depends_on_blocks(self) -> bool:
        """Whether `given` changes anything."""
        return self.weights is not None and self.weights.depends_on_blocks

    def given(self, labels: Integers) -> Problem:
        """With the strengths fitted beside these blocks, which one block would partly absorb."""
        if not self.depends_on_blocks:
            return self
        other = replace(self, given_blocks=labels)
        vars(other)["_unaware"] = self.judge
        return other

    @property
    def is_constrained(self) -> bool:
        return len(self.held) > 0 or self.on_sides != (ANY_COUNT, ANY_COUNT)

    def unconstrained(self) -> Self:
        if not self.is_constrained:
            return self
        return self.changed(held=NO_LABELS, on_sides=(ANY_COUNT, ANY_COUNT))

    @property
    def linked(self) -> Integers:
        """The nodes that an edge or a source bears on."""
        known = (attribute.known for attribute in self.in_sources)
        return np.flatnonzero(reduce(np.logical_or, known, self.has_edges))

    @property
    def in_sources(self) -> list[Attribute]:
        places = {place for source in self.sources for place in source.variables[:, 0].tolist()}
        return [self.attributes[place] for place in sorted(places)]

    @property
    def has_edges(self) -> NDArray[np.bool_]:
        return self.graph.degrees > 0

    def without_weights(self) -> Self:
        return replace(self, graph=kinds.joined_pairs(self.graph))

    def with_edges(self, kept: NDArray[np.bool_]) -> Self:
        """With only the edges that are marked."""
        return replace(self, graph=self.graph._with_only(kept))

    def among(self, nodes: Integers) -> Problem:
        """Without constraints, and on these nodes, which are in order and have all the edges."""
        if len(nodes) == self.graph.n_nodes:
            return self.unconstrained()
        graph = self.graph._with_edges(self.graph.edges, self.graph.weights, nodes)
        return replace(self.unconstrained(), graph=graph, **self._columns_of(nodes))

    def _columns_of(self, nodes: Integers) -> dict[str, Any]:
        given = None if self.given_blocks is None else self.given_blocks[nodes]
        attributes = tuple(each.of_nodes(nodes) for each in self.attributes)
        return {"given_blocks": given, "attributes": attributes}

    @property
    def judge(self) -> Self:
        """Evidence and lengths take the strengths that know of no blocks."""
        return self if self.given_blocks is None else self._unaware

    @cached_property
    def _unaware(self) -> Self:
        return replace(self, given_blocks=None)

    @cached_property
    def without_blocks(self) -> float:
        """The `log_joint` of `one_block`."""
        return self.log_joint(self.one_block)

    def gain(self, labels: Integers) -> float:
        """The nats by which these blocks describe the graph more briefly than one block does."""
        return self.judge.log_joint(labels) - self.judge.without_blocks

    def redrawn(self, labels: Integers, seed: int) -> Self:
        """On a draw that keeps all degrees, and the edges and weights of each pair of blocks.

        Correlations are drawn anew, for all pairs.
        """
        edges: NDArray[np.integer]
        if self.correlations:
            edges = np.column_stack(np.triu_indices(self.graph.n_nodes, 1))
        elif self.graph.directed:
            edges = self.core.rewire_arcs(self.graph.edges, labels, seed)
        else:
            edges = self.core.rewire(labels, seed).edges()
        return replace(self, graph=self.like_graph(edges, labels, seed), seed=seed)

    def like_graph(self, edges: NDArray[np.integer], labels: Integers, seed: int) -> Graph:
        """These edges, where observed, with the graph's nodes, kind, and weights dealt by block."""
        graph = self.graph
        edges = edges[~graph._unobserved.contains(edges)] if graph._unobserved else edges
        weights = None if graph.weights is None else np.resize(graph.weights, len(edges))
        if self.weights:
            weights = self.weights.dealt(edges, labels, seed)
        drawn = graph._with_edges(edges, weights)
        drawn._names, drawn._attributes = graph._names, graph._attributes
        return drawn

    def stream(self, step: str, index: int = 0) -> int:
        """A seed for each step, so that no two steps share their random numbers."""
        word = int.from_bytes(step.encode()[:8], "little") + index * 0x9E3779B97F4A7C15
        return (self.seed + word * 0x632BE59BD9B4E019) % 2**64

    @property
    def one_block(self) -> Integers:
        """The partition without structure, which has a block for each side."""
        return kinds.sides_of(self.graph)

    @property
    def fewest_blocks(self) -> int:
        return 2 if kinds.has_sides(self.graph) else 1

    def log_joint(self, labels: Integers, n_empty: int = 0) -> float:
        """log p(A, e | K), where K counts the blocks that the labels use and `n_empty` more."""
        return self.core.score(labels, n_empty)

    @cached_property
    def baseline(self) -> float:
        """What `log_joint` leaves out."""
        return 0

    def description_length(self, log_joint: float) -> float:
        """Adds the number of blocks to the code: any up to the number of nodes."""
        return math.log(self.graph.n_nodes) - log_joint

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}
