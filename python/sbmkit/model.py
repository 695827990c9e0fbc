"""The canonical stochastic block model."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sbmkit import _core
from sbmkit._arguments import Floats, Integers, Seed, real_numbers, resolve_seed, whole_numbers
from sbmkit._progress import Progress
from sbmkit.convert import GraphLike, as_graph
from sbmkit.graph import Graph
from sbmkit.partition import LabelsLike, block_indices


def pair_counts(sizes: Integers) -> Integers:
    """The number of node pairs between each two blocks, as a symmetric matrix."""
    pairs = np.outer(sizes, sizes)
    np.fill_diagonal(pairs, sizes * (sizes - 1) // 2)
    return pairs


class SBM:
    """Blocks of given sizes; nodes of blocks r and s are joined with probabilities[r, s]."""

    def __init__(self, sizes: ArrayLike, probabilities: ArrayLike) -> None:
        self._sizes = whole_numbers(sizes, "sizes").copy()
        self._probabilities = real_numbers(probabilities, "probabilities").copy()
        self._core = _core.graphs.Model(self._sizes, self._probabilities)

    @classmethod
    def planted(cls, sizes: ArrayLike, *, p_in: float, p_out: float) -> Self:
        """One probability inside blocks and another between them."""
        return cls(sizes, np.where(np.eye(np.size(sizes), dtype=bool), p_in, p_out))

    @classmethod
    def estimate(cls, graph: GraphLike, labels: LabelsLike) -> Self:
        """The maximum-likelihood model of a partition."""
        graph = as_graph(graph)
        blocks = block_indices(graph, labels)
        sizes = np.bincount(blocks)
        edges = graph._core.block_edges(blocks, len(sizes))
        return cls(sizes, edges / np.maximum(pair_counts(sizes), 1))

    @property
    def sizes(self) -> Integers:
        return self._sizes

    @property
    def probabilities(self) -> Floats:
        return self._probabilities

    @property
    def n_nodes(self) -> int:
        return int(self._sizes.sum())

    @property
    def n_blocks(self) -> int:
        return len(self._sizes)

    @property
    def labels(self) -> Integers:
        """The planted partition: nodes fill the blocks in order."""
        return np.repeat(np.arange(self.n_blocks), self._sizes)

    def sample(self, *, seed: Seed = None) -> Graph:
        """Draw a graph, in which node i belongs to block labels[i]."""
        with Progress("Drawing") as progress:
            return Graph._wrap(self._core.sample(resolve_seed(seed), progress))
