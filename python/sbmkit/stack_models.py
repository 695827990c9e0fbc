"""Block models of several graphs on the same nodes: layers, or snapshots in time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle, islice
from types import MappingProxyType
from typing import Any, ClassVar, Self, cast

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Integers, Seed, one_number, resolve_seed, whole_number
from sbmkit._progress import Progress
from sbmkit._text import counted, quoted
from sbmkit.graph import Graph
from sbmkit.model import SBM, require_sbm
from sbmkit.stacks import Layers, Snapshots, Stack

_LAYERS_SHOWN = 6
_BYTES_A_GRAPH = 1000


class StackModel(ABC):
    """What the two models share. They are immutable."""

    _noun: ClassVar[str]
    _most_graphs: ClassVar[int]
    """That `_repeated` makes."""
    _what_works: ClassVar[str]
    """For the error of a function that takes one graph's model."""

    @property
    @abstractmethod
    def models(self) -> tuple[SBM, ...]:
        """That of each layer, or the one that all steps share."""

    @property
    @abstractmethod
    def n_graphs(self) -> int: ...

    @property
    @abstractmethod
    def expected_edges(self) -> float:
        """Of all graphs together."""

    @abstractmethod
    def sample(self, *, seed: Seed = None) -> Stack: ...

    @abstractmethod
    def _with_models(self, models: Sequence[SBM]) -> Self: ...

    @abstractmethod
    def _repeated(self, n_graphs: int) -> Self:
        """With more or fewer graphs. Layers are taken in turn, and again after the last."""

    @abstractmethod
    def _arguments(self) -> tuple[Any, ...]: ...

    @property
    def sizes(self) -> Integers:
        return self.models[0].sizes

    @property
    def n_nodes(self) -> int:
        return self.models[0].n_nodes

    @property
    def n_blocks(self) -> int:
        return self.models[0].n_blocks

    @property
    def mean_degree(self) -> float:
        """In all layers together, or at one step."""
        return sum(model.mean_degree for model in self.models)

    @property
    def directed(self) -> bool:
        """Whether any of the graphs is."""
        return any(model.directed for model in self.models)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StackModel):
            return NotImplemented
        return self._arguments() == other._arguments()

    def __hash__(self) -> int:
        return hash(self._arguments())

    def _graph_seeds(self, seed: int, bytes_a_node: int) -> list[int]:
        """One for each graph, once it is known that all will fit in memory."""
        each = _BYTES_A_GRAPH + bytes_a_node * self.n_nodes
        needed = float(each * self.n_graphs) + 16 * self.expected_edges
        _core.graphs.require_memory(needed, "the graphs drawn from this model")
        seeds = np.random.SeedSequence(seed).generate_state(self.n_graphs, np.uint64)
        return list(seeds.tolist())


class LayeredSBM(StackModel):
    """Relations that share one partition, and are independent given it.

    `layers` is a list of models with the same block sizes, or a mapping from names to them.
    """

    _noun, _most_graphs = "layer", 10_000
    _what_works = (
        "It can be drawn, and goes to power, design_study, plot.power_curve, and "
        "theory's assess, snr, llr, mean_llr and eta. One layer's SBM is model.layers[name]"
    )

    def __init__(self, layers: Mapping[Any, SBM] | Sequence[SBM]) -> None:
        if not isinstance(layers, Mapping | Sequence) or isinstance(layers, str):
            raise TypeError(
                "layers must be a list of models, or a mapping from names to them, not a "
                f"{type(layers).__name__}"
            )
        self._layers = dict(layers.items() if isinstance(layers, Mapping) else enumerate(layers))
        if not self._layers:
            raise ValueError("there must be at least one layer")
        first = next(iter(self._layers))
        for name, model in self._layers.items():
            _require_one_graph(model, f"layer {quoted(name)}")
            if not np.array_equal(model.sizes, self._layers[first].sizes):
                raise ValueError(
                    f"layers share one partition, but layer {quoted(name)} has the block sizes "
                    f"{model.sizes} and layer {quoted(first)} has {self._layers[first].sizes}"
                )
        self._models = tuple(self._layers.values())

    @property
    def layers(self) -> Mapping[Any, SBM]:
        """By name; a list is numbered from 0."""
        return MappingProxyType(self._layers)

    @property
    def models(self) -> tuple[SBM, ...]:
        return self._models

    @property
    def n_graphs(self) -> int:
        return len(self._models)

    @property
    def expected_edges(self) -> float:
        return sum(model.expected_edges for model in self._models)

    @property
    def labels(self) -> Integers:
        """The planted partition: nodes fill the blocks in order."""
        return self._models[0].labels

    def sample(self, *, seed: Seed = None) -> Layers:
        """Draw a graph for each layer, in which node i belongs to block labels[i]."""
        graphs, seeds = {}, self._graph_seeds(resolve_seed(seed), 8)
        with Progress("Drawing") as progress:
            for (name, model), own in zip(self._layers.items(), seeds, strict=True):
                graphs[name] = model.sample(seed=own)
                progress(len(graphs) / len(seeds))
        return Layers(graphs)

    def _with_models(self, models: Sequence[SBM]) -> Self:
        return type(self)(dict(zip(self._layers, models, strict=True)))

    def _repeated(self, n_graphs: int) -> Self:
        n_graphs = whole_number(n_graphs, "layers", least=1, most=self._most_graphs)
        if n_graphs <= self.n_graphs:
            return type(self)(dict(islice(self._layers.items(), n_graphs)))
        return type(self)(list(islice(cycle(self._models), n_graphs)))

    def _arguments(self) -> tuple[Any, ...]:
        return tuple(self._layers.items())

    def __repr__(self) -> str:
        if self.n_graphs > _LAYERS_SHOWN:
            sizes = (self.n_nodes, "node"), (self.n_blocks, "block"), (self.n_graphs, "layer")
            return f"<LayeredSBM: {', '.join(counted(*size) for size in sizes)}>"
        numbered = list(self._layers) == list(range(self.n_graphs))
        return f"LayeredSBM({list(self._models) if numbered else self._layers!r})"


class PlantedSnapshots(Snapshots):
    """Snapshots drawn from a DynamicSBM. Each has its labels as the node attribute "block"."""

    @property
    def labels(self) -> Integers:
        """The planted block of each node at each step, of shape (steps, nodes)."""
        return np.array([graph.attributes["block"] for graph in self.values()])

    def _with_graphs(self, graphs: Mapping[Any, Graph]) -> Any:
        """Other graphs have no planted labels."""
        return Snapshots._wrap(graphs, self.names, {time: self._places[time] for time in graphs})


class DynamicSBM(StackModel):
    """`steps` snapshots, each drawn anew from the model's probabilities, whose nodes move.

    Nodes start in the blocks `model.labels`. From one step to the next, a node keeps its block with
    probability `persistence`. Otherwise it draws one in proportion to the model's sizes, which may
    be the same one (Ghasemian, Zhang, Clauset, Moore and Peel, Phys. Rev. X 6, 031005, 2016).
    """

    _noun, _most_graphs = "step", 10**9
    _what_works = (
        "It can be drawn, and goes to power, design_study, plot.power_curve, and "
        "theory's assess and snr. One step's SBM is model.model"
    )

    def __init__(self, model: SBM, *, steps: int = 10, persistence: float = 0.8) -> None:
        _require_one_graph(model, "model")
        self._model = model
        self._steps = whole_number(steps, "steps", least=1, most=self._most_graphs)
        self._persistence = one_number(persistence, "persistence")

    @property
    def model(self) -> SBM:
        """That of the first step. Later steps have the same block sizes on average."""
        return self._model

    @property
    def steps(self) -> int:
        return self._steps

    @property
    def persistence(self) -> float:
        return self._persistence

    @property
    def models(self) -> tuple[SBM, ...]:
        return (self._model,)

    @property
    def n_graphs(self) -> int:
        return self._steps

    @property
    def expected_edges(self) -> float:
        """Of all steps together, but for terms in 1/n from the drift of the block sizes."""
        return self._steps * self._model.expected_edges

    def sample(self, *, seed: Seed = None) -> PlantedSnapshots:
        """Draw the snapshots, at the times 0, 1, ...; their `labels` are the planted blocks."""
        seed = resolve_seed(seed)
        seeds, random = self._graph_seeds(seed, 16), np.random.default_rng([1, seed])
        graphs, first = {}, self._model.labels
        labels = first.copy()
        with Progress("Drawing") as progress:
            for step, own in enumerate(seeds):
                graphs[step] = self._snapshot(labels, own)
                moving = np.flatnonzero(random.random(len(labels)) >= self._persistence)
                labels[moving] = random.choice(first, len(moving))
                progress(step / self._steps)
        places = dict.fromkeys(graphs, np.arange(self.n_nodes, dtype=np.int32))
        return PlantedSnapshots._wrap(graphs, range(self.n_nodes), places)

    def _snapshot(self, labels: Integers, seed: int) -> Graph:
        """A model draws its nodes in order of block, so they are then put in their places."""
        sizes = np.bincount(labels, minlength=self.n_blocks)
        drawn = SBM(sizes, self._model.probabilities, directed=self.directed).sample(seed=seed)
        # A stable sort of 16 bits is a radix sort, which takes linear time.
        nodes = np.argsort(labels.astype(np.uint16), kind="stable").astype(np.int32)
        blocks = {"block": labels.tolist()}
        return Graph(nodes[drawn.edges], len(labels), directed=self.directed, attributes=blocks)

    def _with_models(self, models: Sequence[SBM]) -> Self:
        return type(self)(models[0], steps=self._steps, persistence=self._persistence)

    def _repeated(self, n_graphs: int) -> Self:
        return type(self)(self._model, steps=n_graphs, persistence=self._persistence)

    def _arguments(self) -> tuple[Any, ...]:
        return self._model, self._steps, self._persistence

    def __repr__(self) -> str:
        return f"DynamicSBM({self._model!r}, steps={self._steps}, persistence={self._persistence})"


type Model = SBM | StackModel


def graph_models(model: Model, *, may_be_directed: bool = False) -> tuple[SBM, ...]:
    """The checked SBMs that a model of any kind is made of, each once."""
    parts = tuple(dict.fromkeys(model.models)) if isinstance(model, StackModel) else (model,)
    for part in parts:
        require_sbm(part, may_be_directed=may_be_directed)
    return parts


def map_models[Kind: Model](change: Callable[[SBM], SBM], model: Kind) -> Kind:
    """The model with this change made to each of its SBMs."""
    changed = {part: change(part) for part in graph_models(model, may_be_directed=True)}
    if isinstance(model, StackModel):
        return cast(Kind, model._with_models([changed[part] for part in model.models]))
    return cast(Kind, changed[model])


def planted_labels(model: Model, drawn: Any) -> Integers:
    """Of what was drawn from this model: by node, or by step and node."""
    return model.labels if isinstance(model, SBM | LayeredSBM) else drawn.labels


def _require_one_graph(model: object, what: str) -> None:
    if not isinstance(model, SBM):
        raise TypeError(f"{what} must be an SBM, not a {type(model).__name__}")
