"""What the fits of layers and of snapshots share."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NoReturn, cast

import numpy as np

from sbmkit._arguments import Floats, Integers, Seed, resolve_seed
from sbmkit._text import counted, quoted
from sbmkit.attributes import Attribute
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.fitting import prediction, probabilities
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.fitting.result import Fit, Pairs
from sbmkit.inference.fitting.stack.links import StackLinks
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.result import Result
from sbmkit.inference.summary import Summary, summarise
from sbmkit.model import SBM
from sbmkit.stacks import Stack

_MOST_SAMPLES_OF_A_MODEL = 16


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SliceResult(Result):
    """A fit's blocks, under the same numbers, on the nodes of one layer or snapshot."""

    _fit: StackFit
    _key: Any

    @cached_property
    def model(self) -> SBM:
        """The sizes of `labels`, and the posterior mean of each edge probability."""
        sizes = np.bincount(self.labels, minlength=self.n_blocks)
        return SBM(sizes, self._moments[0], directed=self.graph.directed)

    def probability_intervals(self, *, level: float = 0.95) -> tuple[Floats, Floats]:
        """As for a `Fit`, from the edges of this graph alone."""
        return Fit.probability_intervals(cast(Fit, self), level=level)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        fit = self._fit
        samples = [labels[self._sites] for labels in fit._samples_of_model]
        return probabilities.moments(
            Problem(self.graph, fit._problem.score), samples, self.n_blocks
        )

    @cached_property
    def _sites(self) -> Integers:
        return self._fit._problem.sites.of_slices[self._fit._index(self._key)].astype(np.int64)

    @cached_property
    def _used_attributes(self) -> tuple[Attribute, ...]:
        """The fit has them at each node's first site."""
        nodes = self._fit._problem.sites.nodes
        firsts = nodes.searchsorted(nodes[self._sites])
        return tuple(each.of_nodes(firsts) for each in self._fit._used_attributes)

    @property
    def _idle_attributes(self) -> set[str]:
        return self._fit._idle_attributes

    @property
    def _nodes(self) -> Nodes:
        given = tuple(labels[self._sites] for labels in Nodes.of_graph(self._fit).given)
        return replace(Nodes.of_graph(self), given=given)

    @property
    def _noun(self) -> str:
        return self._fit._noun

    @property
    def _certainty_meaning(self) -> str:
        return self._fit._certainty_meaning

    def _summary(self) -> Summary:
        stack = self._fit.stack
        part = f"{stack.noun.capitalize()} {quoted(self._key)} of a fit of {len(stack):,}."
        return summarise(self, "", {"Part": part}, {})


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StackFit(Fit):
    @property
    def _problem(self) -> StackProblem:
        return cast(StackProblem, self._posterior.problem)

    @property
    def stack(self) -> Stack:
        """The layers or snapshots that were fitted."""
        return self._problem.stack

    def _index(self, key: Any) -> int:
        return list(self.stack).index(self.stack._key(key))

    def at(self, key: Any) -> SliceResult:
        """The blocks and certainties of the nodes in one layer, or present at one time."""
        sites = self._problem.sites.of_slices[self._index(key)]
        return SliceResult(
            graph=self.stack[key],
            method=self.method,
            seed=self.seed,
            beliefs=self.beliefs.of_nodes(sites),
            _fit=self,
            _key=self.stack._key(key),
        )

    @cached_property
    def _samples_of_model(self) -> list[Any]:
        drawn = self._drawn(_MOST_SAMPLES_OF_A_MODEL) if self._propagated else self._kept
        return [self._with_own_blocks(each) for each in drawn] or [self.labels]

    @property
    def _moments(self) -> NoReturn:
        raise ValueError(
            f"each {self.stack.noun} has its own edge probabilities: ask for those of one, as in "
            f"result.at({next(iter(self.stack))!r}).probability_intervals()"
        )

    @cached_property
    def _stack_links(self) -> StackLinks:
        return StackLinks.learn(self._problem, self._posterior, self._draws_to_predict)

    def _predict(self, pairs: Pairs, key: Hashable, shared_neighbours: bool) -> Floats:
        ends = prediction.pair_indices(self._problem.sites.flattened, pairs)
        slices = np.full(len(ends), self._index(key))
        if shared_neighbours:
            return self._stack_links.probabilities(ends, slices)[0]
        return self._problem.chances.of(self._draws_to_predict, ends, slices)

    def simulate(self, *, seed: Seed = None) -> Any:
        """Layers or snapshots on the same nodes, drawn for a partition from the posterior.

        Each keeps its degrees, and its edges between each two blocks.
        """
        (labels,) = self._posterior.draw(1, seed := resolve_seed(seed))
        return self._problem.redrawn(labels.astype(np.int64), seed).stack

    def _summary(self) -> Summary:
        """Its headline and limit are of the stack, and not of the graph of its sites."""
        summary, stack = super()._summary(), self.stack
        sizes = counted(stack.n_nodes, "node"), counted(len(stack), stack.noun)
        blocks = summary.headline.partition(" in a ")[0]
        headline = (
            f"{blocks} in a network of {', '.join(sizes)} and {counted(stack.n_edges, 'edge')}"
        )
        facts = self._facts() | summary.facts
        if "Limit" in facts:
            facts["Limit"] = (
                f"Weak blocks could go unseen with so few {stack.noun}s, nodes and edges. "
                "sbmkit.power gives the chance of finding those of a LayeredSBM or a DynamicSBM."
            )
        return replace(summary, headline=headline, facts=facts)

    def _facts(self) -> dict[str, str]:
        raise NotImplementedError
