"""What `fit` returns for layers."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmkit._arguments import Floats, whole_number
from sbmkit._text import counted, listing, shortened
from sbmkit.inference import tables
from sbmkit.inference.fitting.problem import NO_LABELS
from sbmkit.inference.fitting.result import Pairs
from sbmkit.inference.fitting.stack.result import StackFit
from sbmkit.model import SBM
from sbmkit.stack_models import LayeredSBM

if TYPE_CHECKING:
    import pandas

_MOST_LISTED = 8


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LayeredFit(StackFit):
    """One partition for all layers. `graph` has the pairs that any of them joins."""

    @cached_property
    def model(self) -> Any:
        """A `LayeredSBM` with the sizes of `labels`, and each layer's densities among all nodes."""
        sizes, layers = np.bincount(self.labels, minlength=self.n_blocks), {}
        for key, graph in self.stack.items():
            own = self.at(key).model
            present = own.sizes / np.maximum(sizes, 1)
            densities = own.probabilities * np.outer(present, present)
            layers[key] = SBM(sizes, densities, directed=graph.directed)
        return LayeredSBM(layers)

    def layer_table(self) -> pandas.DataFrame:
        """A row for each layer: its nodes and edges, and what it tells of the blocks.

        `nats` is by how much the blocks of `mode` shorten that layer's code, or 0 if they do not.
        `inside` is the share of its edges inside blocks, and `by_chance` that share without blocks.
        """
        import pandas

        rows = []
        for (key, graph), nats in zip(self.stack.items(), self._nats, strict=True):
            ends = self.labels[self.stack._places[key][graph.edges]]
            shares = np.bincount(ends.ravel()) / max(ends.size, 1)
            inside = np.sum(ends[:, 0] == ends[:, 1]) / max(len(ends), 1)
            rows.append((graph.n_nodes, graph.n_edges, nats, inside, shares @ shares))
        index = pandas.Index(list(self.stack), name="layer", tupleize_cols=False)
        return pandas.DataFrame(rows, index, ["nodes", "edges", "nats", "inside", "by_chance"])

    @cached_property
    def _nats(self) -> list[float]:
        problem = self._problem.judge.changed(held=NO_LABELS)

        def gain(key: Hashable, edges: slice) -> float:
            alone = self.stack._with_graphs({key: self.stack[key]._with_only(edges)})
            return problem.on(alone).gain(self.mode)

        of_labels = gain(next(iter(self.stack)), slice(0))
        return [max(gain(key, slice(None)) - of_labels, 0) for key in self.stack]

    def block_table(self) -> pandas.DataFrame:
        """A row for each block, by the pairs that any layer joins.

        The columns that end in a layer's name have its mean degree, and its density inside blocks.
        """
        import pandas

        columns: dict[str, Any] = {}
        for key, graph in self.stack.items():
            own = self.at(key)
            found = tables.block_columns(graph, own.labels, own.certainty, self.n_blocks)
            columns |= {
                f"{title}_{key}": found[title] for title in ("mean_degree", "density_inside")
            }
        table = super().block_table()
        return pandas.concat([table, pandas.DataFrame(columns, table.index)], axis=1)

    def predict(
        self, pairs: Pairs, *, layer: Hashable = None, shared_neighbours: bool = True
    ) -> Floats:
        """The probability of an edge in a layer for each pair of nodes, given by name.

        The blocks' figure is corrected by the pair's other layers and by the short paths between
        the two, unless `shared_neighbours` is False.
        """
        if layer is None and len(self.stack) > 1:
            raise ValueError(
                f"say which layer= is meant; there are {listing(list(self.stack), 'layer')}"
            )
        layer = next(iter(self.stack)) if layer is None else layer
        return self._predict(pairs, layer, shared_neighbours)

    def missing_links(self, top: int = 20, *, layer: Hashable = None) -> pandas.DataFrame:
        """The likeliest absent edges of one layer or of all, as for a `Fit`, with their `layer`."""
        top = whole_number(top, "top", least=1, most=10**7)
        keys = list(self.stack) if layer is None else [list(self.stack)[self._index(layer)]]
        return self._stack_links.missing(top, keys, "layer")

    def _facts(self) -> dict[str, str]:
        if not self._account.has_blocks:
            return {}
        ranked = sorted(zip(self._nats, self.stack, strict=True), key=lambda pair: -pair[0])
        told = ", ".join(f"{shortened(key)} ({nats:,.0f})" for nats, key in ranked[:_MOST_LISTED])
        if rest := ranked[_MOST_LISTED:]:
            told += f", and {counted(len(rest), 'other')} ({sum(nats for nats, _ in rest):,.0f})"
        text = (
            f"What each tells of the {self._noun}s, as the nats that they save on it alone: {told}."
        )
        return {"Layers": text}
