"""A network as its source holds it, and the one place where its edges are settled."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, whole_number
from sbmkit._columns import weight_columns
from sbmkit._notes import Count, change, note
from sbmkit._options import Options
from sbmkit._text import counted, listing, quoted
from sbmkit._values import as_numbers, objects
from sbmkit.unobserved import Unobserved, pair_keys

SIGNED = "has a negative weight, and signed networks cannot be taken as unweighted ones"

# As networkx and igraph call them.
_SIDES_TITLES = ("bipartite", "type")


@dataclass
class Split:
    """How the rows of a network fall into layers or snapshots."""

    keys: list[Any]
    rows: NDArray[np.integer]
    """For each row of `ends`, the place of its key."""
    is_time: bool = False
    members: Sequence[NDArray[np.integer]] = ()
    """For each key, the nodes that are there even without an edge, if the source says."""
    has_all_nodes: bool = False


@dataclass
class Network:
    names: Sequence[Hashable]
    ends: NDArray[np.integer]
    """(m, 2) indices into `names`, perhaps with repeats and loops."""
    attributes: dict[str, Sequence[Any]] = field(default_factory=dict)
    edge_attributes: dict[str, NDArray[Any]] = field(default_factory=dict)
    weights: Floats | None = None
    """NaN where one is missing."""
    directed: bool | NDArray[np.bool_] | None = None
    """For all edges or for each; None if the source does not say."""
    sides: NDArray[Any] | None = None
    is_matrix: bool = False
    """Whether an undirected edge is expected once in each direction."""
    remarks: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For `Graph.notes`, beside the changes among the remarks. They raise no warning."""
    not_available: NDArray[np.bool_] | None = None
    """Which rows of `ends` are NA, and so no edges. `settle` moves them to `unobserved`."""
    unobserved: Unobserved | None = None
    split: Split | None = None
    split_by: Any = None
    """An array of each row's layer or time, until it is made a `split`."""
    nonrespondents: list[int] = field(default_factory=list)
    has_its_weights: bool = False
    """Whether its edge attributes are known to hold neither its weights nor its relations."""
    is_table: bool = False
    """Whether it is an edge list, which has only the nodes that its rows mention."""
    counts_repeats: bool = True
    may_be_mirrored: bool = True
    """Whether rows in both orders can mean that each edge is listed twice."""

    def node_columns(self, sides_title: str = _SIDES_TITLES[0]) -> Mapping[str, Sequence[Any]]:
        if self.sides is None:
            return self.attributes
        return {**self.attributes, sides_title: self.sides.tolist()}

    def edge_columns(self) -> Mapping[str, NDArray[Any]]:
        if self.weights is None:
            return self.edge_attributes
        return {**self.edge_attributes, "weight": self.weights}

    def edge_column(self, title: str | int) -> NDArray[Any]:
        if title not in (titles := list(self.edge_attributes)):
            known = f", but the {listing(titles, 'attribute', most=12)}" if titles else ""
            raise ValueError(f"the edges have no attribute {quoted(title)}{known}")
        return self.edge_attributes[str(title)]

    def edge_numbers(self, title: str | int) -> Floats:
        if (numbers := as_numbers(self.edge_column(title))) is None:
            raise ValueError(f"the edge attribute {quoted(title)} holds more than numbers")
        return numbers

    def spread(self, weights: Mapping[Any, Floats]) -> None:
        """Repeats the rows in a layer for each column of weights. NaN is unobserved."""
        n_rows, n_layers = len(self.ends), len(weights)
        self._take(np.tile(np.arange(n_rows), n_layers))
        self.weights = np.concatenate(list(weights.values()))
        self.not_available = np.isnan(self.weights)
        self.split = Split(list(weights), np.arange(n_layers).repeat(n_rows), has_all_nodes=True)

    def split_columns(self, titles: Sequence[str]) -> None:
        """Makes the sources one side and the targets the other, even where they share names."""
        (firsts, sources), (seconds, targets) = (
            np.unique(column, return_inverse=True) for column in self.ends.T
        )
        self.ends = np.column_stack([sources, targets + len(firsts)])
        sides = ([self.names[node] for node in nodes.tolist()] for nodes in (firsts, seconds))
        self.name_sides(*sides, titles=titles)

    def name_sides(self, *sides: Sequence[Hashable], titles: Sequence[str]) -> None:
        """Names the nodes of one side and then the other, with their titles if a name is shared."""
        if not set(map(str, sides[0])).isdisjoint(map(str, sides[1])):
            sides = tuple([f"{titles[s]}:{name}" for name in sides[s]] for s in (0, 1))
            examples = " and ".join(quoted(side[0]) for side in sides)
            self.remarks.append(f"the two sides share names, so nodes are named as {examples}")
        self.names = list(chain(*sides))
        self.sides = np.repeat([0, 1], list(map(len, sides)))

    @cached_property
    def repeats_pairs(self) -> bool:
        """Whether over a fifth of the rows repeat a pair, as in a log or in layers that overlap."""
        # Of a long list, some pairs with all their rows are enough to tell.
        step = 1 + len(self.ends) // 100_000
        ends = self.ends[np.add(*self.ends.T, dtype=np.int64) % step == 0]
        merged = _core.graphs.MergedEdges(len(self.names), ends, None, True)
        return 5 * merged.repeats > len(ends)

    def lists_all_pairs(self) -> bool:
        """Whether it is a matrix in the shape of a list, with a row for each cell."""
        n_nodes = len(self.names)
        if not self.is_table or self.directed is not None or self.weights is None:
            return False
        if n_nodes <= 2 or len(self.ends) < n_nodes * (n_nodes - 1):
            return False
        return _core.graphs.MergedEdges(n_nodes, self.ends, None, True).repeats == 0

    def settle(self, options: Options) -> _core.graphs.MergedEdges:
        """Applies the options, and adds a remark for all that is merged or left out.

        Afterwards `weights` are those of the merged edges, and `directed` is True or False.
        """
        n_nodes = whole_number(len(self.names), "the number of nodes", most=_core.graphs.max_nodes)
        if self.is_matrix and self.directed is None and not options.directed:
            self._take_triangle()
        unseen = self._take_not_available(options)
        self._settle_weights(options, has_gaps=bool(unseen))
        self.settle_sides(options.bipartite)
        if isinstance(self.directed, np.ndarray) and not self.directed.any():
            self.directed = False
        declared = self.directed is not None and self.directed is not False
        directed = declared if options.directed is None else options.directed
        if directed and self.directed is not None:
            self._add_reverse_arcs()
        guessing = self.directed is None and options.directed is None
        directed = directed or (guessing and self.is_matrix and unseen.n_one_way > 0)
        n_copied = 0 if directed else self._copy_arcs_seen_one_way(unseen)
        merged = _core.graphs.MergedEdges(n_nodes, self.ends, self.weights, directed)
        is_mirrored = merged.mirrored and self.may_be_mirrored
        if guessing and not directed and not is_mirrored:
            if self.is_matrix:
                directed = True
                merged = _core.graphs.MergedEdges(n_nodes, self.ends, self.weights, directed)
            elif merged.two_way:
                wording = "read as undirected, with", "pair", " in both orders", " (see --directed)"
                self.remarks.append(Count(merged.two_way, *wording))
        repeats = 0 if self.is_matrix else merged.repeats - n_copied
        may_count = self.counts_repeats and self.weights is None and options.weight is None
        # Fewer repeats in the same order are stray duplicates.
        if may_count and repeats - merged.two_way > 1 + len(self.ends) / 10:
            counts = _core.graphs.MergedEdges(n_nodes, self.ends, np.ones(len(self.ends)), directed)
            if np.ptp(counts.weights()):  # A list that was given twice counts nothing.
                self.remarks.append(change("took", repeats, "repeated edge", " as counts"))
                merged, repeats, self.weights = counts, 0, counts.weights()
        once = is_mirrored and not directed and self.directed is not False
        if not directed and (
            declared
            or (self.directed is None and merged.two_way and not once)
            or (self.is_matrix and not is_mirrored)
        ):
            self.notes.append(dropped("directions"))
        self.remarks += merges(repeats, merged.loops, summed=self.weights is not None and not once)
        if self.weights is not None:
            n_lost = len(self.ends) - merged.loops - merged.repeats - len(merged.weights())
            self.remarks += [change("left out", n_lost, "pair", which=" whose weights cancel")] * (
                n_lost > 0
            )
            self.weights = merged.weights() / 2 if once else merged.weights()
        self.directed = directed
        self._settle_unobserved(unseen)
        return merged

    def _take_triangle(self) -> None:
        """A matrix is undirected if one half is all zero or all NA, and the other is not."""
        rows, columns = self.ends.T
        spans_both = len(rows) and rows[0] < columns[0] and rows[-1] > columns[-1]
        if spans_both and self.not_available is None:  # As most matrices show at once.
            return
        gaps = np.zeros(len(rows), dtype=bool) if self.not_available is None else self.not_available
        n_cells = len(self.names) * (len(self.names) - 1) // 2
        halves = rows > columns, rows < columns
        if gaps.sum() == 2 * n_cells > 0:
            raise ValueError("every cell off the diagonal is NA")
        for half, other in (halves, halves[::-1]):
            if gaps[half].all() and half.sum() in (0, n_cells) and (other & ~gaps).any():
                self._take(~half)
                self.directed, self.is_matrix = False, False
                self.remarks.append("read a half-filled matrix as undirected (see --directed)")
                return

    def _take_not_available(self, options: Options) -> Unobserved:
        """Takes the NA out of `ends`. Returns all unobserved pairs, ordered if the source's are."""
        n_nodes, flags = len(self.names), self.not_available
        known = self.unobserved or Unobserved(n_nodes)
        if flags is None or not flags.any():
            return known
        pairs = self.ends[flags]
        if isinstance(self.directed, np.ndarray):
            pairs = np.vstack([pairs, pairs[~self.directed[flags], ::-1]])
        self.not_available = None
        self._take(~flags)
        ordered = bool(np.any(options.directed if self.directed is None else self.directed))
        ordered = ordered or self.is_matrix
        seen = np.isin(pair_keys(pairs, n_nodes, ordered), pair_keys(self.ends, n_nodes, ordered))
        if seen.any():
            which = " of a pair that another row observes"
            self.remarks.append(change("ignored", int(seen.sum()), "NA weight", which=which))
        pairs = np.vstack([pairs[~seen], known.pairs])
        return Unobserved(n_nodes, ordered, None, pairs, known.nonrespondents)

    def _copy_arcs_seen_one_way(self, unseen: Unobserved) -> int:
        """The two ways' weights add up, so the one that was observed stands in for the other."""
        if not unseen.n_one_way or self.weights is None:
            return 0
        rows = np.flatnonzero(unseen.contains(self.ends[:, ::-1]))
        self._copy_reversed(rows)
        return len(rows)

    def _settle_unobserved(self, unseen: Unobserved) -> None:
        directed, nonrespondents = bool(self.directed), self.nonrespondents
        if unseen.n_one_way and not directed:
            which = " seen one way only"
            self.remarks.append(
                change("took", unseen.n_one_way, "pair", " as observed", which=which)
            )
        self.unobserved = None
        if not unseen and not nonrespondents:
            return
        unseen = unseen.both_ways() if directed else unseen.joined()
        silent = [*unseen.nonrespondents.tolist(), *nonrespondents]
        sides = None if self.sides is None else checked_sides(self.sides, len(self.names))
        self.unobserved = Unobserved(len(self.names), directed, sides, unseen.pairs, silent)
        if nonrespondents and not self.unobserved:
            self.remarks.append(
                "the nonrespondents leave no pair unobserved, as without directions only a pair "
                "of two of them is (see --directed)"
            )

    def _copy_reversed(self, rows: NDArray[np.integer]) -> None:
        self._take(np.concatenate([rows, np.arange(len(self.ends))]))
        self.ends[: len(rows)] = self.ends[: len(rows), ::-1]

    def _take(self, rows: NDArray[Any]) -> None:
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        self.ends = self.ends.take(rows, axis=0)
        if self.not_available is not None:
            self.not_available = self.not_available[rows]
        self.edge_attributes = {key: values[rows] for key, values in self.edge_attributes.items()}
        if self.weights is not None:
            self.weights = self.weights[rows]
        if isinstance(self.directed, np.ndarray):
            self.directed = self.directed[rows]
        if self.split is not None:
            self.split = replace(self.split, rows=self.split.rows[rows])

    def _add_reverse_arcs(self) -> None:
        """An edge that the source calls undirected is an arc each way."""
        if self.directed is True:
            return
        both_ways = np.flatnonzero(~np.asarray(self.directed) & np.not_equal(*self.ends.T))
        if n_added := len(both_ways):
            self._copy_reversed(both_ways)
            self.remarks.append(change("took", n_added, "undirected edge", " as an arc each way"))

    def _settle_weights(self, options: Options, *, has_gaps: bool) -> None:
        titles = list(self.edge_attributes)
        if (title := options.weight_column) is not None:
            self.weights = self.edge_numbers(title)
            if title != "weight" and "weight" in titles:
                self.edge_attributes["input_weight"] = self.edge_attributes.pop("weight")
        elif self.weights is None and not self.has_its_weights and weight_columns(titles):
            title = titles[weight_columns(titles)[0]]
            self.weights = as_numbers(self.edge_attributes[title])
            if self.weights is None and options.weight is None:
                self.remarks.append(f"{quoted(title)} holds more than numbers")
        if self.weights is None:
            return
        if zeros := zero_weights(self.weights):
            self.remarks += zeros
            self._take(self.weights != 0)
        absent = np.isnan(self.weights)
        if options.weight is False:
            refuse_edges(self.names, self.ends, self.weights < 0, SIGNED)
            # A Graph that lost its weights earlier may still have them as an edge attribute.
            if (self.weights[~absent] != 1).any() and dropped("weights") not in self.notes:
                self.notes.append(dropped("weights"))
        # Ones beside zeros or NA only say which pairs are edges.
        is_binary = (zeros or has_gaps) and (self.weights == 1).all()
        if options.weight is False or is_binary or (absent.all() and len(absent)):
            self.weights = None
        elif absent.any():
            self.remarks.append(change("took", int(absent.sum()), "missing weight", " as 1"))
            self.weights = np.where(absent, 1, self.weights)

    def settle_sides(self, bipartite: bool | None) -> None:
        if bipartite is False:
            self.notes += [dropped("sides")] * (self.sides is not None)
            self.sides = None
            return
        for title in _SIDES_TITLES:
            if self.sides is None and title in self.attributes:
                values = as_numbers(objects(self.attributes[title]))
                if values is not None and np.isin(values, (0, 1)).all():
                    self.sides = None if np.equal(*values[self.ends].T).any() else values
                if self.sides is None and title == "bipartite":
                    self.remarks.append("the attribute 'bipartite' does not split the edges' ends")
        if bipartite and self.sides is None:
            raise ValueError(
                "bipartite needs a node attribute 'bipartite' or 'type' that is 0 at one end of "
                "each edge and 1 at the other"
            )


def checked_sides(sides: NDArray[Any], n_nodes: int) -> NDArray[np.int8]:
    if sides.shape != (n_nodes,) or not np.isin(sides, (0, 1)).all():
        raise ValueError(f"sides must be 0 or 1 for each of the {n_nodes:,} nodes")
    return sides.astype(np.int8)


def dropped(kind: str) -> str:
    return f"the {kind} were dropped"


def note_lost_pairs(holder: str, unobserved: Unobserved | None) -> None:
    if unobserved:
        pairs = counted(unobserved.count, "unobserved pair")
        note(holder, [f"{pairs} will look absent; a .csv or .mtx file keeps such pairs"])


def merges(repeats: int, loops: int, *, summed: bool) -> list[str]:
    merged = change("merged", repeats, "repeated edge", ", adding the weights" * summed)
    return [merged] * bool(repeats) + [change("dropped", loops, "self-loop")] * bool(loops)


def zero_weights(weights: Floats | None) -> list[str]:
    count = 0 if weights is None else int(np.sum(weights == 0))
    return [change("left out", count, "edge", which=" of weight 0")] * bool(count)


def refuse_edges(
    names: Sequence[Hashable], ends: NDArray[np.integer], wrong: NDArray[np.bool_], complaint: str
) -> None:
    if wrong.any():
        source, target = (quoted(names[end]) for end in ends[wrong.argmax()])
        raise ValueError(f"the edge from {source} to {target} {complaint}")
