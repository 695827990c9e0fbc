"""What every method returns: each node's probability of belonging to each block."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.model import SBM


@dataclass(frozen=True)
class Beliefs:
    """Marginals, stored whole or as the few blocks that each node has any chance of being in."""

    n_blocks: int
    probabilities: NDArray[np.floating]
    blocks: NDArray[np.integer] | None = None
    """The block of each probability, increasing along a row; None when column r is block r."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    graph: Graph
    model: SBM
    method: str
    seed: int
    beliefs: Beliefs

    @property
    def n_blocks(self) -> int:
        return self.beliefs.n_blocks

    @cached_property
    def marginals(self) -> Floats:
        """(n, q) posterior probabilities of each node's block; rows sum to 1."""
        shape = (self.graph.n_nodes, self.n_blocks)
        _core.graphs.require_memory(8.0 * shape[0] * shape[1], "the table of marginals")
        if self.beliefs.blocks is None:
            table = self.beliefs.probabilities.astype(np.float64)
        else:
            table = np.zeros(shape)
            rows = np.arange(shape[0])[:, None]
            np.add.at(table, (rows, self.beliefs.blocks), self.beliefs.probabilities)
        table /= table.sum(axis=1, keepdims=True)
        return table

    @cached_property
    def labels(self) -> Integers:
        """Each node's most probable block."""
        columns = self.beliefs.probabilities.argmax(axis=1)
        if self.beliefs.blocks is None:
            return columns
        return self.beliefs.blocks[np.arange(len(columns)), columns].astype(np.int64)

    @cached_property
    def certainty(self) -> Floats:
        """Each node's probability of being in the block that `labels` gives it."""
        probabilities = self.beliefs.probabilities
        return probabilities.max(axis=1) / probabilities.sum(axis=1, dtype=np.float64)

    def members(self) -> list[list[Hashable]]:
        """The names of the nodes in each block."""
        blocks: list[list[Hashable]] = [[] for _ in range(self.n_blocks)]
        for name, label in zip(self.graph.names, self.labels.tolist(), strict=True):
            blocks[label].append(name)
        return blocks
