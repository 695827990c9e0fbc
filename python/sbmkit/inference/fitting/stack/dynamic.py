"""What `fit` returns for snapshots in time."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers, one_number, whole_number
from sbmkit._text import counted, shortened
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.fitting.result import Pairs
from sbmkit.inference.fitting.stack import turning
from sbmkit.inference.fitting.stack.result import StackFit
from sbmkit.inference.summary import Summary
from sbmkit.model import SBM, block_edges, pair_counts
from sbmkit.stack_models import DynamicSBM

if TYPE_CHECKING:
    import pandas

    from sbmkit.files.output import PathLike

_MOST_LISTED = 5
_MOST_VOTERS = 8


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DynamicFit(StackFit):
    """Blocks that keep their numbers through time.

    `graph` has a node for each node at each of its times, named (node, time) and in that order, and
    `labels` and `certainty` follow it. `at` gives one time.
    """

    @property
    def times(self) -> list[Any]:
        """Those with edges, in order."""
        return list(self.stack)

    def changes(self, *, least: float = 0.5) -> pandas.DataFrame:
        """Who changed block and when: node, time, source, target and probability, by time.

        `time` is the node's first in its new block. `probability` is the share of samples that have
        it in the one block and then in the other, each at the time when it is surest, so doubt
        about the exact time does not count. Changes of a probability under `least` are left out.
        """
        import pandas

        sites, chances = self._changes
        sure = chances >= one_number(least, "least", most=1)
        order = np.argsort(self._problem.sites.snapshots[sites[sure]], kind="stable")
        sites, chances = sites[sure][order], chances[sure][order]
        columns = {"source": self.labels[sites - 1], "target": self.labels[sites]}
        return pandas.DataFrame(self._named(sites) | columns | {"probability": chances})

    @cached_property
    def _changes(self) -> tuple[Integers, Floats]:
        """The first site of each stay in a new block, and the probability of that change."""
        follows, labels = self._problem.sites.follows, self.labels
        starts = np.flatnonzero(~follows | np.append(True, labels[1:] != labels[:-1]))
        if not len(later := np.flatnonzero(follows[starts])):
            return later, np.empty(0)
        stays = np.arange(len(starts)).repeat(np.diff(starts, append=len(labels)))
        surest = np.lexsort((-self.certainty, stays))[starts]
        ends = np.array([surest[later - 1], surest[later]])
        count = int(np.clip(1e6 / len(labels), 10, 200))
        samples = self._posterior.draw(count, self.seed, brief=True)
        held = [(sample[ends] == labels[ends]).all(axis=0) for sample in samples]
        return starts[later], np.mean(held, axis=0)

    def _named(self, sites: Integers | slice) -> dict[str, Any]:
        import pandas

        where = self._problem.sites
        names, times = (
            pandas.Index(x, tupleize_cols=False) for x in (list(self.stack.names), self.times)
        )
        return {"node": names[where.nodes[sites]], "time": times[where.snapshots[sites]]}

    def flows(self) -> pandas.DataFrame:
        """How many `nodes` go to a `target` block at `time`, from a `source` one snapshot before.

        Block -1 stands for a node that is absent.
        """
        import pandas

        snapshots, labels = self._problem.sites.snapshots.astype(np.int64), self.labels
        adjacent = self._problem.sites.follows & (np.diff(snapshots, prepend=0) == 1)
        leaves = ~np.append(adjacent[1:], False) & (snapshots + 1 < len(self.stack))
        shape = len(self.stack), self.n_blocks + 1, self.n_blocks + 1
        arrivals = snapshots, np.where(adjacent, np.roll(labels, 1) + 1, 0), labels + 1
        departures = snapshots[leaves] + 1, labels[leaves] + 1, 0
        keys = np.concatenate([np.ravel_multi_index(x, shape) for x in (arrivals, departures)])
        cells, nodes = np.unique(keys[keys >= shape[1] * shape[2]], return_counts=True)
        steps, sources, targets = np.unravel_index(cells, shape)
        times = pandas.Index(self.times, tupleize_cols=False)[steps]
        return pandas.DataFrame(
            {"time": times, "source": sources - 1, "target": targets - 1, "nodes": nodes}
        )

    @cached_property
    def persistence(self) -> float:
        """The chance that a node keeps its block until its next appearance, and does not draw anew.

        It is the mean over all steps. A new draw may give the same block.
        """
        sites = self._problem.sites
        if self.n_blocks == self._problem.fewest_blocks or not sites.follows.any():
            return 1
        if self._hazard is not None:
            return 1 - self._hazard
        hazards = [self._problem.core.hazards(labels)[0] for labels in self._samples_of_model[:4]]
        return float(1 - np.mean(hazards, axis=0)[sites.snapshots[sites.follows]].mean())

    @cached_property
    def change_points(self) -> list[Any]:
        """The times from which the structure as a whole is another.

        Either far more nodes change block than at other steps, or the rates between blocks shift.
        At least half of the sampled partitions show it.
        """
        if self.n_blocks == self._problem.fewest_blocks:
            return []
        samples = self._samples_of_model[:_MOST_VOTERS]
        votes = Counter(step for each in samples for step in turning.steps(self._problem, each))
        return [self.times[step] for step in sorted(votes) if 2 * votes[step] >= len(samples)]

    @cached_property
    def model(self) -> Any:
        """A `DynamicSBM` with the mean sizes and densities of the blocks, and the `persistence`."""
        edges, pairs, sizes = (np.zeros((self.n_blocks,) * n) for n in (2, 2, 1))
        samples, directed = self._samples_of_model[:4], self.graph.directed
        for labels in samples:
            edges += block_edges(self.graph, labels, self.n_blocks)
            for sites in self._problem.sites.of_slices:
                sizes += (own := np.bincount(labels[sites], minlength=self.n_blocks))
                pairs += pair_counts(own, directed)
        sizes = np.maximum(np.round(sizes / len(samples) / len(self.stack)), 1)
        model = SBM(sizes, np.minimum(edges / np.maximum(pairs, 1), 1), directed=directed)
        return DynamicSBM(model, steps=len(self.stack), persistence=self.persistence)

    def predict(self, pairs: Pairs, *, time: Any = None, shared_neighbours: bool = True) -> Floats:
        """The probability of an edge at a time, by default the last, for pairs of node names.

        The blocks' figure is corrected by the pair's other times and by the short paths between
        the two, unless `shared_neighbours` is False. A node that is absent has its last block.
        """
        return self._predict(pairs, self.times[-1] if time is None else time, shared_neighbours)

    def missing_links(self, top: int = 20, *, time: Any = None) -> pandas.DataFrame:
        """The likeliest absent edges at a time, by default the last, as for a `Fit`."""
        top = whole_number(top, "top", least=1, most=10**7)
        key = self.times[-1 if time is None else self._index(time)]
        return self._stack_links.missing(top, [key], "time")

    @property
    def isolated(self) -> list[Hashable]:
        """The names of the nodes that have no edge at any time."""
        degrees = self._problem.sites.flattened.degrees
        return [self.stack.names[node] for node in np.flatnonzero(degrees == 0).tolist()]

    def block_table(self) -> pandas.DataFrame:
        """A row for each block: its mean size while it lives, its certainty, degree and edges.

        `first` and `last` are the times between which it has members.
        """
        table = super().block_table().drop(columns=["density_inside", "density_out"])
        present = self._sizes > 0
        first, last = present.argmax(axis=0), -1 - present[::-1].argmax(axis=0)
        times = {"first": [self.times[x] for x in first], "last": [self.times[x] for x in last]}
        return table.assign(nodes=self._mean_sizes, **times)

    @property
    def _sizes(self) -> Integers:
        """Of each block at each time."""
        cells = self._problem.sites.snapshots * np.int64(self.n_blocks) + self.labels
        return np.bincount(cells, minlength=len(self.stack) * self.n_blocks).reshape(
            len(self.stack), -1
        )

    @property
    def _mean_sizes(self) -> Floats:
        return np.asarray(self._sizes.sum(axis=0) / np.maximum((self._sizes > 0).sum(axis=0), 1))

    def _row_names(self) -> pandas.Index:
        import pandas

        return pandas.MultiIndex.from_frame(pandas.DataFrame(self._named(slice(None))))

    def _save_table(self, path: PathLike, columns: dict[str, NDArray[Any]]) -> None:
        from sbmkit.files import save_labels

        sites = self._problem.sites
        times = np.fromiter(self.times, object)[sites.snapshots]
        save_labels(path, self.stack.names, {"time": times} | columns, rows=sites.nodes)

    @property
    def _nodes(self) -> Nodes:
        """A node counts once, in the block where it appears most often."""
        sites, by_site = self._problem.sites, Nodes.of_graph(self)
        cells = sites.nodes * np.int64(self.n_blocks) + self.labels
        places = np.unique(cells, return_inverse=True)[1]
        stays = np.bincount(places, by_site.labels >= 0)[places] * (by_site.labels >= 0)
        firsts = np.flatnonzero(~sites.follows)
        longest = np.lexsort((-stays, sites.nodes))[firsts]
        return replace(
            by_site.among(firsts),
            names=self.stack.names,
            labels=by_site.labels[longest],
            own=self.stack.attributes,
        )

    def _summary(self) -> Summary:
        """The table counts and names nodes, where `graph` has each node at each time."""
        summary, leading = super()._summary(), self._leading
        members = []
        for row in summary.rows:
            own = (leading.labels == row) * self.graph.degrees
            ends = np.bincount(self._problem.sites.nodes, own)
            best = np.argsort(-ends, kind="stable")[: min(_MOST_LISTED, np.count_nonzero(ends))]
            members.append([shortened(self.stack.names[node]) for node in best.tolist()])
        sizes = [f"{size:,.0f}" for size in leading._mean_sizes[summary.rows]]
        columns = summary.columns | {"nodes": sizes} if summary.rows else {}
        facts = {title: text for title, text in summary.facts.items() if title != "No edges"}
        omitted = summary.omitted.partition(" with ")[0]
        return replace(summary, columns=columns, members=members, facts=facts, omitted=omitted)

    def _facts(self) -> dict[str, str]:
        if not self._account.has_blocks or len(self.stack) == 1:
            return {}
        shown = self._leading
        sites, chances = shown._changes
        nodes = self._problem.sites.nodes[sites[chances >= 0.5]]
        text = f"No node is likely to have changed its {shown._noun}."
        if len(nodes):
            movers = counted(len(np.unique(nodes)), "node")
            text = f"{movers} changed {shown._noun}, {counted(len(nodes), 'time')} in all."
        text += f" The persistence from one snapshot to the next is {shown.persistence:.3g}."
        if times := shown.change_points:
            listed = ", ".join(map(shortened, times[:_MOST_LISTED]))
            more = f" and {len(times) - _MOST_LISTED:,} more times" * (len(times) > _MOST_LISTED)
            text += f" The structure as a whole changed at {listed}{more}."
        return {"Time": text}


def change_columns(changes: Any) -> dict[str, Any]:
    """Those of `changes()` after the node's. As objects, times keep all their digits."""
    numbers = {title: changes[title] for title in ("source", "target", "probability")}
    return {"time": changes["time"].to_numpy(object)} | numbers
