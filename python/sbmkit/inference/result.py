"""What every method returns: each node's probability of belonging to each block."""

from collections.abc import Hashable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.attributes import Attribute
from sbmkit.graph import Graph
from sbmkit.inference import explaining, tables
from sbmkit.inference.summary import Summary, summarise
from sbmkit.model import SBM
from sbmkit.partition import LabelsLike

if TYPE_CHECKING:
    import pandas

    from sbmkit.files.output import PathLike

_SMALL_TABLE = 1_000_000


@dataclass(frozen=True)
class Beliefs:
    """Marginals, stored whole or as the few blocks that each node has any chance of being in."""

    n_blocks: int
    probabilities: NDArray[np.floating]
    blocks: NDArray[np.integer] | None = None
    """The block of each probability; None when column r is block r."""
    leftover: Floats | None = None
    """Each node's chance of a block that the table does not name. Its side's blocks share it."""
    chosen: Integers | None = None
    """The labels, where they are not all the likeliest."""
    sides: Integers | None = None
    """Of each block, if the network is bipartite."""

    @classmethod
    def certain(cls, labels: Integers, n_blocks: int) -> Beliefs:
        """For a method that gives one partition."""
        return cls(int(n_blocks), np.ones((len(labels), 1)), labels[:, None])

    @classmethod
    def with_leftover(
        cls,
        n_blocks: int,
        probabilities: NDArray[np.floating],
        blocks: NDArray[np.integer] | None,
        sides: Integers | None,
    ) -> Beliefs:
        rest = 1 - probabilities.sum(axis=1, dtype=np.float64)
        return cls(n_blocks, probabilities, blocks, np.where(rest > 1e-4, rest, 0), sides=sides)

    def of_nodes(self, nodes: NDArray[np.integer]) -> Beliefs:
        blocks, rest = (None if x is None else x[nodes] for x in (self.blocks, self.leftover))
        own = self.probabilities[nodes]
        return Beliefs(self.n_blocks, own, blocks, rest, self.likeliest[nodes], self.sides)

    def widened(self, n_blocks: int) -> Beliefs:
        """With empty blocks added."""
        if n_blocks == self.n_blocks:
            return self
        sides = None if self.sides is None else np.pad(self.sides, (0, n_blocks - self.n_blocks))
        return replace(self, n_blocks=n_blocks, blocks=self._named_blocks, sides=sides)

    def with_every_block(self, mode: Integers) -> Beliefs:
        """A block that is no node's likeliest keeps its likeliest member in `mode`."""
        labels = self.likeliest.copy()
        if (sizes := np.bincount(labels, minlength=self.n_blocks)).all():
            return self
        order = np.lexsort((-self.chances_of(mode), mode))
        keepers = order[np.searchsorted(mode[order], np.arange(self.n_blocks))]
        while not sizes.all():
            labels[keepers[sizes == 0]] = np.flatnonzero(sizes == 0)
            sizes = np.bincount(labels, minlength=self.n_blocks)
        return replace(self, chosen=labels)

    @cached_property
    def likeliest(self) -> Integers:
        if self.chosen is not None:
            return self.chosen
        columns = self.probabilities.argmax(axis=1)
        return self._named_blocks[np.arange(len(columns)), columns].astype(np.int64)

    @cached_property
    def certainty(self) -> Floats:
        return self.chances_of(self.likeliest)

    @property
    def variance(self) -> float:
        """Of the indicators of the nodes' blocks, summed. The leftover counts as one block."""
        rest = 0 if self.leftover is None else self.leftover @ (1 - self.leftover)
        return float(np.sum(self.probabilities * (1 - self.probabilities), dtype=np.float64) + rest)

    def chances_of(self, labels: Integers) -> Floats:
        rows, rest = self.probabilities, 0 if self.leftover is None else self.leftover
        own = rows.sum(axis=1, dtype=np.float64, where=self._named_blocks == labels[:, None])
        return (own + rest / self._blocks_on_side[labels]) / (
            rows.sum(axis=1, dtype=np.float64) + rest
        )

    def table(self) -> Floats:
        shape = (len(self.probabilities), self.n_blocks)
        _core.graphs.require_memory(8.0 * shape[0] * shape[1], "the table of marginals")
        if self.blocks is None:
            table = self.probabilities.astype(np.float64)
        else:
            table = np.zeros(shape)
            np.add.at(table, (np.arange(shape[0])[:, None], self.blocks), self.probabilities)
        if self.leftover is not None:
            shares = (self.leftover / self._blocks_on_side[self.likeliest])[:, None]
            own_side = (
                True if self.sides is None else self.sides[self.likeliest, None] == self.sides
            )
            table += shares * own_side
        table /= table.sum(axis=1, keepdims=True)
        return table

    @property
    def _blocks_on_side(self) -> Integers:
        sides = np.zeros(self.n_blocks, dtype=np.int64) if self.sides is None else self.sides
        return np.bincount(sides)[sides]

    @property
    def _named_blocks(self) -> NDArray[np.integer]:
        shape = self.probabilities.shape
        return np.broadcast_to(np.arange(shape[1]), shape) if self.blocks is None else self.blocks


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """Subclasses are dataclasses with `eq=False, repr=False`, and give `model` and `_summary`."""

    graph: Graph
    method: str
    seed: int
    beliefs: Beliefs

    if TYPE_CHECKING:

        @property
        def model(self) -> SBM: ...

    @property
    def n_blocks(self) -> int:
        return self.beliefs.n_blocks

    @cached_property
    def marginals(self) -> Floats:
        """(n, q) posterior probabilities of each node's block; rows sum to 1."""
        return self.beliefs.table()

    @property
    def labels(self) -> Integers:
        """Each node's most probable block."""
        return self.beliefs.likeliest

    @property
    def certainty(self) -> Floats:
        """How sure each node is of the block that `labels` gives it.

        It is a posterior probability if the result has `converged`.
        """
        return self.beliefs.certainty

    @property
    def isolated(self) -> list[Hashable]:
        """The names of the nodes without edges, whose `labels` no edge bears out."""
        return [self.graph.names[node] for node in np.flatnonzero(self.graph.degrees == 0).tolist()]

    def members(self) -> list[list[Hashable]]:
        """The names of the nodes in each block: item r lists block r, and may be empty."""
        blocks: list[list[Hashable]] = [[] for _ in range(self.n_blocks)]
        for name, label in zip(self.graph.names, self.labels.tolist(), strict=True):
            blocks[label].append(name)
        return blocks

    def communities(self) -> list[set[Hashable]]:
        """The occupied blocks as sets of names, as networkx's community functions take them."""
        return [set(names) for names in self.members() if names]

    def to_dict(self) -> dict[Hashable, int]:
        """Each node's block, by node name."""
        return dict(zip(self.graph.names, self.labels.tolist(), strict=True))

    def to_frame(self, *, marginals: bool | None = None) -> pandas.DataFrame:
        """A row for each node, indexed by name, with its block, certainty and attributes.

        The marginals are p_0, p_1, ...; by default only up to a million numbers.
        """
        import pandas

        if marginals is None:
            marginals = self.graph.n_nodes * self.n_blocks <= _SMALL_TABLE
        return pandas.DataFrame(self._with_attributes(self._columns(marginals)), self._row_names())

    def _row_names(self) -> pandas.Index:
        import pandas

        return pandas.Index(self.graph.names, name="node", tupleize_cols=False)

    def block_table(self) -> pandas.DataFrame:
        """A row for each block: its size, certainty, degree, edges, densities and any weights."""
        import pandas

        columns = tables.block_columns(self.graph, self.labels, self.certainty, self.n_blocks)
        return pandas.DataFrame(columns).rename_axis("block")

    def crosstab(self, groups: str | LabelsLike) -> pandas.DataFrame:
        """How many nodes of each group each block holds. Nodes without a group are left out.

        `groups` names a node attribute, or gives labels in node order or by node name.
        """
        return tables.crosstab(self.graph, self.labels, self.n_blocks, groups)

    def explain(self, attributes: Any = None) -> pandas.DataFrame:
        """A row for each node attribute: how far it bears on the blocks, and what marks them.

        `attributes` is as for `fit`; None takes all that the network came with. The p-values allow
        for the number of attributes, and one that the fit used has none.
        """
        return explaining.table(self, attributes)

    def marks(self, attributes: Any = None) -> pandas.DataFrame:
        """A row for each value that marks a block, with its share or median inside and overall."""
        return explaining.marks(self, attributes)

    def save(self, path: PathLike, *, marginals: bool = False) -> None:
        """Write each node's block and certainty, and the marginals if asked, atomically.

        A .graphml, .gexf or .gml file holds the network with these as node attributes, for Gephi.
        Any other is a table that `read_labels` reads: CSV, or tab-separated for .tsv and .txt.
        A .html file is the report of `save_report`. Another format, such as .xlsx, is refused.
        """
        if str(path).lower().endswith((".html", ".htm")):
            from sbmkit.report.page import save_report

            save_report(self, path)
            return
        from sbmkit.files.writing import ATTRIBUTE_SUFFIXES, check_suffix, save_graph

        columns = self._columns(marginals)
        if check_suffix(path, ATTRIBUTE_SUFFIXES) not in ATTRIBUTE_SUFFIXES:
            self._save_table(path, columns)
            return
        attributes = self._with_attributes({title: x.tolist() for title, x in columns.items()})
        save_graph(replace(self.graph._network(), attributes=attributes), path)

    def _save_table(self, path: PathLike, columns: dict[str, NDArray[Any]]) -> None:
        from sbmkit.files import save_labels

        save_labels(path, self.graph.names, columns)

    def _with_attributes(self, columns: dict[str, Any]) -> dict[str, Any]:
        for title, values in self.graph.attributes.items():
            while title in columns:
                title = f"input_{title}"
            columns[title] = list(values)
        return columns

    def _columns(self, marginals: bool) -> dict[str, NDArray[Any]]:
        columns: dict[str, NDArray[Any]] = {"block": self.labels, "certainty": self.certainty}
        if self.graph.sides is not None:
            columns["side"] = self.graph.sides.astype(np.int64)
        if marginals:
            columns |= {f"p_{block}": column for block, column in enumerate(self.marginals.T)}
        return columns

    def summary(self) -> str:
        """A few lines of plain text, which the terminal and notebooks show for this result."""
        return str(self._summary())

    def _summary(self) -> Summary:
        return summarise(self, "", {}, {})

    @property
    def _leading(self) -> Result:
        """What a reader is shown first."""
        return self

    @property
    def _groups_without_edges(self) -> list[int]:
        """The blocks that only set apart the nodes without edges."""
        return []

    @property
    def _used_attributes(self) -> tuple[Attribute, ...]:
        """Those that were offered as evidence for the blocks."""
        return ()

    @property
    def _idle_attributes(self) -> set[str]:
        """The names of those that turned out to be worth nothing."""
        return set()

    @property
    def _noun(self) -> str:
        return "block"

    @property
    def _certainty_meaning(self) -> str:
        return "posterior probability"

    def _certainty_within(self, groups: Integers) -> Floats:
        """Without levels, each block is a group of its own."""
        return self.certainty

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from sbmkit.report.compact import for_notebook

        return for_notebook(self)

    def __getstate__(self) -> dict[str, Any]:
        """The fields alone: cached tables can be large, and are rebuilt on use."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


def require_result(result: object) -> Result:
    if not isinstance(result, Result):
        raise TypeError(f"expected a result of fit or infer, not a {type(result).__name__}")
    return result
