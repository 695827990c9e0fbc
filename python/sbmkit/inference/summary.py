"""The parts of a summary that all results share."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sbmkit._text import counted, shortened
from sbmkit.graph import Graph
from sbmkit.inference.explaining.digest import Digest
from sbmkit.inference.outline import Blocks, Level, Run, doubtful_nodes, levels_of, placed
from sbmkit.inference.tables import block_columns
from sbmkit.inference.ties import is_by_pair, weight_text
from sbmkit.model import SBM

_WIDTH = 96
_MOST_ROWS = 12
_MOST_MEMBERS = 5
EXPLAINED = "Explained by"
MARKS_TITLE = "marked by (share or median: inside vs overall)"
_SCALED = " The table's figures are scaled up from the observed pairs."
_WITHOUT_CERTAINTY = ("anneal", "spectral", "largest-gaps")


@dataclass(frozen=True)
class Summary:
    """What is said of a result, in the terminal, a notebook or a report."""

    headline: str
    verdict: str
    """The finding, in a sentence or two; empty where the model was given."""
    rows: list[int]
    """The blocks that the table lists, of the result that a reader is shown first."""
    columns: dict[str, list[str]]
    members_title: str
    members: list[list[str]]
    omitted: str
    facts: dict[str, str]
    attributes: Digest

    @property
    def marks(self) -> dict[int, list[str]]:
        return self.attributes.marks(self.rows)

    def __str__(self) -> str:
        parts = [
            self.headline,
            textwrap.fill(self.verdict, _WIDTH, break_on_hyphens=False),
            self._table(),
            self._marks(),
            self._lines(),
        ]
        return "\n\n".join(filter(None, parts))

    def _table(self) -> str:
        if not self.rows:
            return ""
        cells = [[title, *values] for title, values in self.columns.items()]
        padded = [[cell.rjust(max(map(len, texts))) for cell in texts] for texts in cells]
        starts = ["  " + "   ".join(row) + "   " for row in zip(*padded, strict=True)]
        lines = [starts[0] + self.members_title]
        for start, names in zip(starts[1:], self.members, strict=True):
            ends = len(start) + np.cumsum([len(name) + 2 for name in names]) - 2
            lines.append((start + ", ".join(names[: max(2, np.sum(ends <= _WIDTH))])).rstrip())
        return "\n".join(lines + [f"  {self.omitted}"] * bool(self.omitted))

    def _marks(self) -> str:
        if not (marks := self.marks):
            return ""
        noun = self.attributes.noun
        lines = [f"  {noun}   {MARKS_TITLE}"]
        for row, (first, *others) in marks.items():
            lines.append(f"  {row:>{len(noun)}}   {first}")
            for mark in others:
                lines[-1] += ","
                if len(lines[-1]) + len(mark) + 2 > _WIDTH:
                    lines.append(" " * (len(noun) + 4))
                lines[-1] += f" {mark}"
        return "\n".join(lines)

    def _lines(self) -> str:
        indent = max(map(len, self.facts)) + 2
        return "\n".join(
            textwrap.fill(
                text,
                _WIDTH,
                initial_indent=label.ljust(indent),
                subsequent_indent=" " * indent,
                break_on_hyphens=False,
            )
            for label, text in self.facts.items()
        )


def summarise(result: Run, verdict: str, leading: dict[str, str], last: dict[str, str]) -> Summary:
    """The levels and the least certain nodes go between the `leading` and the `last` facts."""
    levels, shown, facts = levels_of(result), levels_of(result._leading)[0], dict(leading)
    names, is_placed = result.graph.names, placed(result)
    attributes = Digest.of(result._leading)
    if attributes.sentence:
        facts = {EXPLAINED: attributes.sentence} | facts
    sizes = np.bincount(shown.labels[is_placed], minlength=shown.count)
    listed = np.flatnonzero((sizes > 0) | (shown.sizes == 0))
    rows = []
    if result.n_blocks > 1:
        rows = np.sort(
            listed[np.argsort(-shown.shares[listed], kind="stable")[:_MOST_ROWS]]
        ).tolist()
        if not result.graph.degrees.all():
            facts["No edges"] = _without_edges(result)
    if result.graph._unobserved:
        facts["Unobserved"] = _unobserved(result.graph) + _SCALED * bool(rows)
    if levels[1:]:
        facts["Levels"] = nesting(
            len(np.unique(result.labels)), [level.count for level in levels[1:]]
        )
    omitted = ""
    if result.n_blocks > 1:
        facts["Least certain"] = _least_certain(shown.result, given=has_certainties(result))
        if hidden := len(listed) - len(rows):
            nodes = counted(int(sizes.sum() - sizes[rows].sum()), "node")
            omitted = f"and {counted(hidden, f'more {shown.noun}')} with {nodes}"
    leaders = shown.leaders(_MOST_MEMBERS)
    return Summary(
        headline(levels),
        verdict,
        rows,
        _columns(shown, rows, with_certainty=has_certainties(result)) if rows else {},
        "best-connected members" if result.graph.weights is None else "most telling members",
        [[shortened(names[node]) for node in leaders[row] if is_placed[node]] for row in rows],
        omitted,
        facts | last | {"Run": f"method {result.method}, seed {result.seed}"},
        attributes,
    )


def nesting(n_blocks: int, counts: Sequence[int]) -> str:
    levels = [f"{count:,} at level {height}" for height, count in enumerate(counts, start=1)]
    return f"The {n_blocks:,} blocks nest into {', then '.join(levels)}."


def has_certainties(result: Run) -> bool:
    return result.method not in _WITHOUT_CERTAINTY


def headline(levels: list[Level]) -> str:
    """Such as "2 groups, from 9 blocks, in a directed network of 90 nodes and 700 edges"."""
    result = levels[0].result
    graph = result.graph

    def tally(count: int, sides: np.ndarray | None, noun: str) -> str:
        if sides is None:
            return counted(count, noun)
        return "{:,} + {:,} {}s".format(*np.bincount(sides, minlength=2), noun)

    def found(level: Level) -> str:
        held = np.setdiff1d(level.labels, level.result._groups_without_edges)
        return tally(len(held), None if level.sides is None else level.sides[held], level.noun)

    leading = levels_of(result._leading)[0]
    blocks = found(leading)
    if leading.count - len(leading.result._groups_without_edges) != levels[0].count:
        blocks += f", from {found(levels[0])}," * (leading.result is not result)
    nodes = tally(graph.n_nodes, graph.sides, "node")
    network = f"{', '.join(graph._kinds())} network".lstrip()
    unseen = f", with {counted(graph.n_unobserved, 'pair')} unobserved" * bool(graph._unobserved)
    return f"{blocks} in a {network} of {nodes} and {counted(graph.n_edges, 'edge')}{unseen}"


def against_threshold(model: SBM, snr: float) -> str:
    text = (
        f"{'above' if snr > 1 else 'below'} the detectability threshold: its Kesten-Stigum ratio "
        f"is {snr:.3g}, against 1."
    )
    degrees = model.mean_degrees[model.sizes > 0]
    if snr <= 1 and np.ptp(degrees) > 0.02 * degrees.mean():
        text += " But its blocks differ in mean degree, which reveals them in part at any ratio."
    return text


def ties_title(graph: Graph) -> str:
    """What `Level.partners` measures."""
    if graph.weights is None:
        return "its edges"
    return "mean weight" if is_by_pair(graph) else "its weight"


def _tie(word: str, group: int, amount: str) -> str:
    return f"{amount} {word}" + f" {group}" * (word != "inside")


def _columns(top: Level, rows: list[int], *, with_certainty: bool) -> dict[str, list[str]]:
    """Nodes that nothing places are counted in a last block, which no row shows."""
    graph = top.result.graph
    labels = np.where(placed(top.result), top.labels, top.count)
    observed = block_columns(graph, labels, top.certainty, top.count + 1)

    def column(values: np.ndarray, form: str) -> list[str]:
        return ["-" if np.isnan(values[row]) else format(values[row], form) for row in rows]

    def weights(title: str) -> list[str]:
        return ["-" if np.isnan(value) else weight_text(value) for value in observed[title][rows]]

    columns = {top.noun: list(map(str, rows))}
    if top.sides is not None:
        columns["side"] = column(top.sides, "d")
    columns["nodes"] = column(observed["nodes"], ",")
    if with_certainty:
        columns["certainty"] = column(observed["certainty"], ".2f")
    if graph._unobserved:
        columns["unobserved"] = column(observed["share_unobserved"], ".0%")
    if graph.weights is None:
        columns["degree"] = column(observed["mean_degree"], ".1f")
    else:
        columns["strength"] = weights("mean_strength")
        if top.sides is None:
            means = weights("mean_weight_inside"), weights("mean_weight_out")
            columns["weight in/out"] = list(map("{}/{}".format, *means, strict=False))
    title, partners = ties_title(graph), top.partners(2)
    if is_by_pair(graph):  # The column before has the weight inside.
        title = "heaviest tie"
        partners = [[tie for tie in ties if tie[0] != "inside"] for ties in partners]
    columns[title] = [_tie(*partners[row][0]) if partners[row] else "-" for row in rows]
    return columns


def _some_names(graph: Graph, nodes: NDArray[np.integer]) -> str:
    names = [shortened(graph.names[node]) for node in nodes[:_MOST_MEMBERS].tolist()]
    return ", ".join(names) + f" and {len(nodes) - len(names):,} more" * (len(nodes) > len(names))


def _unobserved(graph: Graph) -> str:
    pairs = counted(graph.n_unobserved, "ordered pair" if graph.directed else "pair")
    text = f"{pairs} {'is' if graph.n_unobserved == 1 else 'are'} neither edge nor absence"
    if len(silent := graph.nonrespondents):
        which = "the arcs out of" if graph.directed else "the pairs among"
        text += ", namely" if not len(graph._unobserved.pairs) else ", including"
        text += f" {which} {counted(len(silent), 'nonrespondent')} ({_some_names(graph, silent)})"
    return f"{text}."


def _without_edges(result: Blocks) -> str:
    graph, is_placed, sentences = result.graph, placed(result), []
    lacks = "no edge" + " and no attribute" * _has_evidence(result)
    for chosen, what, where in (
        (is_placed & (graph.degrees == 0), "no edge", "placed by attributes alone"),
        (~is_placed, lacks, f"in none of these {result._leading._noun}s"),
    ):
        if len(nodes := np.flatnonzero(chosen)):
            has, is_ = ("has", "is") if len(nodes) == 1 else ("have", "are")
            count, names = counted(len(nodes), "node"), _some_names(graph, nodes)
            sentences.append(f"{count} {has} {what}, and {is_} {where}: {names}.")
    return " ".join(sentences)


def placed_by(result: Blocks) -> str:
    return "an edge" + " or an attribute" * _has_evidence(result)


def _least_certain(result: Blocks, *, given: bool) -> str:
    if not given:
        return "This method gives no certainties."
    is_placed = placed(result)
    every = "node" if is_placed.all() else f"node with {placed_by(result)}"
    if not (nodes := doubtful_nodes(result, _MOST_MEMBERS, below=0.995)):
        return f"Every {every} is at least 0.995 certain."
    names, certainty = result.graph.names, result.certainty
    listed = ", ".join(f"{shortened(names[node])} ({certainty[node]:.2f})" for node in nodes)
    return f"{listed}. The mean over every {every} is {certainty[is_placed].mean():.2f}."


def _has_evidence(result: Blocks) -> bool:
    """Whether any attribute bears on the nodes' blocks."""
    return len(result._used_attributes) > len(result._idle_attributes)
