"""How strongly groups are tied: by edges or by weight, among the pairs that were observed."""

from dataclasses import dataclass

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit.graph import Graph
from sbmkit.unobserved import pair_keys, pairs_between


def is_dense(graph: Graph) -> bool:
    """Whether most pairs have a weight, so that which of them are edges says little."""
    return graph.weights is not None and graph.density > 0.5


def is_signed(graph: Graph) -> bool:
    return graph.weights is not None and bool(graph.weights.min(initial=0) < 0)


def is_by_pair(graph: Graph) -> bool:
    """Whether a tie is a mean weight. A total would follow the groups' sizes, or have no shares."""
    return is_dense(graph) or is_signed(graph)


def ordered_pairs(
    graph: Graph, labels: Integers, first: Integers, second: Integers
) -> tuple[Integers, Integers]:
    """From group `first` to group `second`, which broadcast: the possible and the observed."""
    nodes = np.arange(graph.n_nodes)
    possible = pairs_between(nodes, nodes, graph.sides, labels, first, second)
    return possible, possible - graph._unobserved.between(labels, first, second)


def edge_scale(graph: Graph, labels: Integers) -> Floats:
    """How many edges each stands for, if its two groups' unobserved pairs are like the others."""
    if not graph._unobserved:
        return np.ones(graph.n_edges)
    possible, observed = ordered_pairs(graph, labels, *labels[graph.edges].T)
    return possible / observed


@dataclass(frozen=True, eq=False)
class Links:
    """The ties between groups that any edge joins. Without directions, source ≤ target."""

    sources: Integers
    targets: Integers
    amounts: Floats
    """The edges or their weight, scaled up for unobserved pairs; or see `is_by_pair`."""

    @classmethod
    def between(cls, graph: Graph, labels: Integers) -> Links:
        width = int(labels.max()) + 1
        keys = pair_keys(labels.astype(np.int32)[graph.edges], width, graph.directed)
        if graph.weights is None:
            cells, counts = np.unique(keys, return_counts=True)
            amounts = counts.astype(np.float64)
        else:
            cells, which = np.unique(keys, return_inverse=True)
            amounts = np.bincount(which, graph.weights).astype(np.float64)
        sources, targets = np.divmod(cells, width)
        if is_by_pair(graph):
            orders = 1 + ((sources == targets) & (not graph.directed))
            amounts *= orders / ordered_pairs(graph, labels, sources, targets)[1]
        elif graph._unobserved:
            amounts *= np.divide(*ordered_pairs(graph, labels, sources, targets))
        return cls(sources, targets, amounts)[amounts != 0]

    def __getitem__(self, chosen: np.ndarray) -> Links:
        return Links(self.sources[chosen], self.targets[chosen], self.amounts[chosen])

    def __len__(self) -> int:
        return len(self.amounts)

    def heaviest(self, most: int) -> Integers:
        """The places of the links that are among the `most` heaviest at either of their ends."""
        owners = np.concatenate([self.sources, self.targets])
        order = np.lexsort((-np.tile(np.abs(self.amounts), 2), owners))
        ranks = np.arange(len(order)) - np.searchsorted(owners[order], owners[order])
        return np.unique(order[ranks < most] % max(len(self), 1))


def weight_text(value: float) -> str:
    """Three digits, without an exponent unless the number is huge or tiny."""
    return format(float(f"{value:.3g}"), "z,.10g")
