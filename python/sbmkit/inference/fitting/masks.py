"""A graph's unobserved pairs, as the steps of a fit need them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.inference.ties import ordered_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def lone_arcs(graph: Graph) -> NDArray[np.bool_]:
    """Whether each arc's reverse is unobserved; empty if none can be."""
    if not (graph.directed and graph._unobserved):
        return np.empty(0, dtype=bool)
    return graph._unobserved.contains(graph.edges[:, ::-1])


def observed_share(graph: Graph) -> float:
    """Of the pairs that could be joined, the share that was observed."""
    if not graph._unobserved:
        return 1
    whole = np.zeros(1, dtype=np.int64)
    possible, observed = ordered_pairs(graph, np.zeros(graph.n_nodes, dtype=np.int64), whole, whole)
    return float(observed[0] / possible[0])


@dataclass(frozen=True, eq=False)
class Hidden:
    """The unobserved ordered pairs from each block to each, as a matrix to multiply by.

    They are the outer product of `senders` and `receivers`, plus `rest`. An undirected pair counts
    both ways. The figures for two blocks of one side mean nothing.
    """

    senders: Integers
    receivers: Integers
    rest: csr_array
    sizes: Integers

    @classmethod
    def of(cls, graph: Graph, labels: NDArray[np.integer], n_blocks: int) -> Hidden:
        from scipy.sparse import csr_array, diags_array

        sizes = np.bincount(labels, minlength=n_blocks)
        silent = np.bincount(labels[graph.nonrespondents], minlength=n_blocks)
        cells = labels[graph._unobserved.pairs]
        listed = csr_array((np.ones(len(cells)), tuple(cells.T)), shape=(n_blocks, n_blocks))
        listed = listed if graph.directed else listed + listed.T
        loops = diags_array(silent.astype(float))
        return cls(silent, sizes if graph.directed else silent, csr_array(listed - loops), sizes)

    def shares(self, rows: Integers, columns: Integers) -> Floats:
        """The observed share of these cells, in which a node counts as observed with itself."""
        hidden = self.senders[rows] * self.receivers[columns] + self.rest[rows, columns]
        return np.asarray(1 - hidden / np.maximum(self.sizes[rows] * self.sizes[columns], 1))

    def missed(self, factors: Floats, transposed: bool) -> Floats:
        """For each row, or each column, the sum of its cells' factors times their hidden shares."""
        sizes = np.maximum(self.sizes, 1)
        own, other = (self.senders, self.receivers)[:: -1 if transposed else 1]
        rest = self.rest.T if transposed else self.rest
        return np.asarray(own * (other @ (factors / sizes)) + rest @ (factors / sizes)) / sizes
