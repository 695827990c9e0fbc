"""A result with known levels, for tests of how results are shown."""

from dataclasses import dataclass, replace

import numpy as np

import sbmkit as sk
from sbmkit.inference.result import Beliefs, Result


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Nested(Result):
    hierarchy: list
    groups: Result | None = None

    @property
    def _leading(self):
        return self.groups or self

    @property
    def model(self):
        return sk.SBM.estimate(self.graph, self.labels, directed=self.graph.directed)

    def _certainty_within(self, groups):
        return self.beliefs.probabilities.sum(
            axis=1, where=groups[self.beliefs.blocks] == groups[self.labels, None]
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Consensus(Result):
    _groups_without_edges = (2,)
    _noun = "group"
    _certainty_meaning = "share of independent runs"


def led_by_groups():
    """Two groups that cut through every block, and a third of the last ten nodes, without edges.

    Node i is in group i % 2. Node 5 is 0.55 certain of it, and the others 1.
    """
    result = nested_result()
    edges = result.graph.edges
    graph = sk.Graph(edges[edges.max(axis=1) < 110], 120, attributes={"parity": ["e", "o"] * 60})
    labels = np.where(np.arange(120) < 110, np.arange(120) % 2, 2)
    certainty = np.where(np.arange(120) == 5, 0.55, 1)
    beliefs = Beliefs(
        3, np.column_stack([certainty, 1 - certainty]), np.column_stack([labels, 0 * labels])
    )
    groups = Consensus(graph=graph, method="x", seed=1, beliefs=beliefs)
    return replace(result, graph=graph, groups=groups)


def nested_result(n_groups=3, n_children=4, size=10, degree=12, weights=None, **options):
    """Node i is in block i // size. Each block's first node is 0.6 certain, and the others 1."""
    random = np.random.default_rng(1)
    n_blocks = n_groups * n_children
    labels = np.repeat(np.arange(n_blocks), size)
    first = np.repeat(np.arange(len(labels)), degree // 2)
    spans = random.choice([size, size * n_children, len(labels)], len(first), p=[0.6, 0.3, 0.1])
    second = first // spans * spans + random.integers(spans)
    cells = np.unique(np.minimum(first, second) * len(labels) + np.maximum(first, second))
    edges = np.column_stack(np.divmod(cells, len(labels)))
    edges = edges[edges[:, 0] != edges[:, 1]]
    weights = weights and weights(len(edges))
    graph = sk.Graph(edges, len(labels), weights=weights, **options)
    certainty = np.where(np.arange(len(labels)) % size, 1, 0.6)
    sibling = labels // n_children * n_children + (labels + 1) % n_children
    chances, blocks = (
        np.column_stack([certainty, 1 - certainty]),
        np.column_stack([labels, sibling]),
    )
    levels = [labels, labels // n_children] if n_groups > 1 else [labels]
    beliefs = Beliefs(n_blocks, chances, blocks)
    return Nested(graph=graph, method="planted", seed=1, beliefs=beliefs, hierarchy=levels)
