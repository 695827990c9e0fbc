"""How the attributes are spread over given blocks, and what they then say of each node."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.inference.fitting.beliefs import WeakBlocks
from sbmkit.inference.fitting.problem import Problem

_CELLS_AT_ONCE = 2_000_000


class Profiles(ABC):
    """`gains` has, for each source, the nats saved on each of its variables."""

    def __init__(
        self, problem: Problem, labels: Integers, sizes: Floats, gains: Sequence[float]
    ) -> None:
        self.problem, self.labels, self._sizes = problem, labels, sizes
        ends = np.cumsum([len(each.variables) for each in problem.sources], dtype=np.int64)
        self.gains: list[Floats] = np.split(np.array(gains), ends)[:-1]

    @abstractmethod
    def fields(self, nodes: Integers) -> Floats:
        """For each source, node and block: the log likelihood, by what the other nodes tell."""

    def log_priors(self, nodes: Integers) -> Floats:
        """For each of the nodes and each block: its share of the node's side."""
        sides = self.problem.one_block
        of_blocks = np.bincount(self.labels, sides, len(self._sizes)) > 0
        shares = self._sizes / np.bincount(sides)[of_blocks.astype(int)]
        return np.log(np.where(sides[nodes, None] == of_blocks, shares, 0) + 1e-300)

    def guidance(self, known: Integers) -> float:
        """The nats saved on the labels, if each is predicted from its node's attributes as well as
        from its `known` block in another partition."""
        from scipy.special import logsumexp

        shares = np.zeros((known.max() + 1, len(self._sizes)))
        np.add.at(shares, (known, self.labels), 1 / np.bincount(known)[known])
        cells, total = len(known) * len(self._sizes) * len(self.gains), 0.0
        for nodes in np.array_split(np.arange(len(known)), 1 + cells // _CELLS_AT_ONCE):
            fields = self.fields(nodes).sum(axis=0)
            blocks: Integers = known[nodes]
            mixed = logsumexp(fields, b=shares[blocks], axis=1)
            total += self._own(fields, nodes) - mixed.sum()
        return total

    def label_cost(self) -> float:
        """The nats that the labels take without the attributes, given the sizes."""
        sides = np.bincount(self.problem.one_block)
        return float(sides @ np.log(sides) - self._sizes @ np.log(self._sizes + 1e-300))

    @abstractmethod
    def _own(self, fields: Floats, nodes: Integers) -> float:
        """The sum of the nodes' fields in their own blocks."""


class _OfPartition(Profiles):
    def __init__(self, problem: Problem, labels: Integers) -> None:
        self._core = _core.attributes.Profiles(problem.network, labels, int(labels.max()) + 1)
        super().__init__(problem, labels, np.bincount(labels).astype(float), self._core.gains())

    def fields(self, nodes: Integers) -> Floats:
        return self._core.fields(nodes)

    def _own(self, fields: Floats, nodes: Integers) -> float:
        return float(fields[np.arange(len(nodes)), self.labels[nodes]].sum())


class _OfMarginals(Profiles):
    """Those of belief propagation, with one field for all sources."""

    def __init__(self, problem: Problem, weak: WeakBlocks) -> None:
        self._weak = weak
        gains, self._fields = _core.attributes.of_marginals(problem.network, weak.marginals)
        super().__init__(problem, weak.labels, weak.marginals.sum(axis=0), gains)

    def fields(self, nodes: Integers) -> Floats:
        return self._fields.reshape(1, len(self.labels), -1)[:, nodes].astype(np.float64)

    def label_cost(self) -> float:
        return super().label_cost() - self._weak.entropy

    def _own(self, fields: Floats, nodes: Integers) -> float:
        return float(np.sum(fields * self._weak.marginals[nodes]))


def of(problem: Problem, labels: Integers, weak: WeakBlocks | None = None) -> Profiles:
    return _OfMarginals(problem, weak) if weak else _OfPartition(problem, labels)
