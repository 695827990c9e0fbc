"""The rule for an edge list's columns: each is used, is harmless to leave, or is asked about."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats
from sbmkit._columns import (
    known_ends,
    named_ends,
    names_ids,
    names_layers,
    names_remarks,
    names_rows,
    names_times,
    weight_columns,
)
from sbmkit._network import SIGNED, Network
from sbmkit._options import LAYERS_OR_TIME, Options, Reading, Unsettled
from sbmkit._text import listing, quoted, shortened
from sbmkit._times import sort_times
from sbmkit.files.table import EMPTY, Cells

AS_NOMINATIONS: Reading = ("if each row has a node and its neighbours", {"format": "nominations"})
# Fewer rows could count up, or keep to a range, by chance.
ENOUGH_TO_JUDGE = 8
# Years, dates such as 20240131, and Unix times since 1980 in s, ms, µs and ns.
_CLOCKS = [(1800, 2100), (18e6, 21e6), *((3e8 * 1e3**k, 4e9 * 1e3**k) for k in range(4))]
_OTHER_KEY = re.compile(rb"[{ ]'(?!weight')\w+': ")  # In networkx's dictionaries.
_MEASURE = re.compile(r"[$€£] ?\d|-?\d[\d.,]*( ?[%$€£+]$| [a-z]+\b)")
_DATE = re.compile(r"\d{4}-\d\d|\d\d?[/.]\d\d?[/.]\d\d|\d\d?:\d\d")


class Column:
    def __init__(self, cells: Cells, place: int, titles: Sequence[str]) -> None:
        self.cells, self.place, self.codes = cells, place, cells.codes[:, place]
        self.title = title = titles[place] if titles else ""
        # An option gives it by its title, unless that could be misread.
        is_plain = title and not title.isdecimal() and "," not in title and titles.count(title) == 1
        self.name: str | int = title if is_plain else place + 1
        # Rows from all over the table are enough to tell what it holds.
        self.sample = self.codes[:: 1 + len(self.codes) // 4096]

    def __str__(self) -> str:
        return f"column {quoted(self.name)}"

    def first_of(self, rows: NDArray[np.bool_]) -> str:
        """The first of these cells with its line, to start a message."""
        row = int(rows.argmax())
        return f"line {self.cells.line(row)}: {quoted(self.cells.texts(self.codes[[row]])[0])}"

    def with_values(self) -> str:
        distinct = list(dict.fromkeys(filter(None, self.cells.texts(self.sample))))
        shown = [*map(shortened, distinct[:3]), *["..."] * (len(distinct) > 3)]
        return f"{quoted(self.name)} ({', '.join(shown)})"

    @cached_property
    def _numbers(self) -> tuple[Floats, NDArray[np.bool_]]:
        return self.cells.numbers(self.codes)

    @cached_property
    def sampled_numbers(self) -> Floats:
        """Empty if words prevail. A few words among numbers are slips, which `weights` names."""
        values, is_text = self.cells.numbers(self.sample)
        if (np.isnan(values) & ~is_text).all():
            values, is_text = self._numbers
        values = values[np.isfinite(values)]
        return values if len(values) >= np.count_nonzero(is_text) else values[:0]

    @property
    def is_numeric(self) -> bool:
        return len(self.sampled_numbers) > 0

    @property
    def is_empty(self) -> bool:
        has_words = (self.cells.numbers(codes)[1].any() for codes in (self.sample, self.codes))
        return not self.is_numeric and not any(has_words)

    @cached_property
    def keys(self) -> Floats:
        """Equal where two cells are."""
        if not self.is_numeric:
            return self.codes.astype(np.float64)
        values = self._numbers[0]
        gaps = np.isnan(values)
        return np.where(gaps, self.codes + 0.5, values) if gaps.any() else values

    def _always(self, test: Callable[[Floats], Any]) -> bool:
        """Most columns fail in their first rows."""
        return bool(test(self.keys[:256]).all() and test(self.keys).all())

    @property
    def is_constant(self) -> bool:
        return self._always(lambda keys: keys == keys[0])

    @property
    def numbers_rows(self) -> bool:
        if self.title and names_rows(self.title):
            return len(np.unique(self.keys)) == len(self.keys)
        return len(self.keys) >= ENOUGH_TO_JUDGE and self._always(
            lambda keys: keys[1:] == keys[:-1] + 1
        )

    def holds_times(self, network: Network) -> bool:
        """By its title, by its values, or by rising from row to row as in a log."""
        if names_times(self.title):
            return True
        if not self.is_numeric:
            return any(map(_DATE.match, self.cells.texts(self.sample[:8])))
        low, high = self.sampled_numbers.min(), self.sampled_numbers.max()
        if any(start <= low and high <= end for start, end in _CLOCKS):
            return True
        rises = bool(low < high) and self._always(lambda keys: keys[1:] >= keys[:-1])
        if not rises or len(self.codes) < ENOUGH_TO_JUDGE:
            return False
        # Counts in order take small steps, and the seconds in a log large ones.
        return network.repeats_pairs or (not self.title and bool(high - low > len(self.codes)))

    def is_harmless(self, network: Network) -> bool:
        """Whether it is constant, or follows from one end in rows enough to tell."""
        if self.is_constant:
            return True
        for nodes in network.ends.T:
            of_node = np.full(len(network.names), np.nan)
            for rows in (slice(1 << 14), slice(None)):  # Most columns fail in their first rows.
                of_node[nodes[rows]] = self.keys[rows]
                if (of_node[nodes[rows]] != self.keys[rows]).any():
                    break
            else:
                if 2 * np.count_nonzero(~np.isnan(of_node)) <= len(nodes):
                    return True
        return False

    def resembles(self, end: Column) -> bool:
        """Whether it shares half of its words with that column, or of its range of integers."""
        if not self.is_numeric:
            words = self.sample[self.sample != EMPTY]
            return 2 * int(np.isin(words, end.codes).sum()) >= len(words) > 0
        ours, theirs = self.sampled_numbers, end.sampled_numbers
        if len(theirs) < ENOUGH_TO_JUDGE or (ours != ours.round()).any():
            return False
        lows, highs = (ours.min(), theirs.min()), (ours.max(), theirs.max())
        return bool(2 * (min(highs) - max(lows)) > max(max(highs) - min(lows), ENOUGH_TO_JUDGE))

    def keys_of_rows(self, *, are_times: bool) -> Any:
        """The layer or the time of each row, as an array."""
        table = self.cells.table
        if table.is_typed or not are_times or self.codes.min() >= 0 or not self.is_numeric:
            return table.values(self.cells, self.place)
        values, is_text = self._numbers
        if is_text.any():
            raise ValueError(f"{self.first_of(is_text)} in {self} is not a number")
        self.cells.refuse_doubtful_decimals(self.codes)
        return values

    def splits(self, network: Network, *, is_end: bool) -> Iterator[Reading]:
        """The readings in which it holds each edge's time or layer."""
        if EMPTY in self.codes or self.is_constant or (not is_end and self.is_harmless(network)):
            return
        is_time = self.holds_times(network)
        is_few = len(np.unique(self.keys)) ** 2 <= 4 * len(self.keys)
        if is_time or (is_few and self.is_numeric):
            option: dict[str, object] | None = {"time": self.name}
            try:
                sort_times(self.keys_of_rows(are_times=True), None, [])
            except Unsettled as question:
                option = {"time": self.name, **question.readings[0][1]}
            except ValueError:
                option = None
            if option:
                yield f"for snapshots by {quoted(self.name)}", option
        if is_few:
            yield f"for layers by {quoted(self.name)}", {"layer": self.name}

    def weights(self, *readings: Reading) -> Floats:
        """NaN where a cell is NA or empty."""
        values, is_text = self._numbers
        if is_text.any():
            cause = f"{self.first_of(is_text)} in {self} is not a number"
            raise Unsettled(f"{cause}; mend it, or write NA if it is unobserved", *readings)
        self.cells.refuse_doubtful_decimals(self.codes)
        return values


@dataclass
class Roles:
    """The ends of a list, and the columns that are yet to be accounted for."""

    network: Network
    ends: tuple[Column, Column]
    others: list[Column]
    split: dict[str, str | int] = field(default_factory=dict)
    """The option that names the column of layers or times, once there is one."""

    def split_by(self, column: Column, options: Options) -> None:
        self.split = {"layer" if options.time is None else "time": column.name}
        self.network.split_by = column.keys_of_rows(are_times=options.time is not None)

    def starts_with_layers(self, options: Options) -> bool:
        """True for the usual list of a multiplex: a layer's number, two nodes and a weight."""
        first, second = self.ends
        if self.split or options.weight or first.title or len(self.others) != 2:
            return False
        if not all(column.is_numeric for column in (*self.ends, *self.others)):
            return False
        third = self.others[0]
        if first.resembles(second) or not third.resembles(second):
            return False
        layers = np.unique(first.keys)
        counts_up = len(layers) > 1 and layers[0] in (0, 1) and (np.diff(layers) == 1).all()
        # A column that only shared the range of the nodes would now and then equal one.
        return bool(counts_up and (third.keys != second.keys).all() and self.network.repeats_pairs)

    def take_titled_layers(self, options: Options) -> None:
        for column in [c for c in self.others if names_layers(c.title) and not c.is_constant]:
            if options.time is not None:
                raise self.question(f"{column} holds layers, and {LAYERS_OR_TIME}")
            if self.split or options.weight_columns:
                raise self.question(f"{column} holds layers too")
            self.others.remove(column)
            self.split_by(column, options)

    def weight(self, *, may_ask: bool) -> Column | None:
        """The column that is titled so, or else the only one of numbers that measures the edges."""
        titled = [self.others[c] for c in weight_columns([c.title for c in self.others])]
        numbers = titled or [
            column
            for column in self.others
            if column.is_numeric and (column.sampled_numbers.any() or not column.is_constant)
            if not any(names(column.title) for names in (names_layers, names_ids, names_remarks))
            if not (column.numbers_rows or column.holds_times(self.network))
        ]
        if len(numbers) > 1:
            numbers = [column for column in numbers if not column.is_harmless(self.network)]
        if may_ask and len(numbers) > 1:
            each: Reading = ("for a layer of each", {"weight": [c.name for c in numbers]})
            raise self.question(
                "several columns could hold the weights", *[each] * (not self.split)
            )
        weight = numbers[0] if len(numbers) == 1 else None
        for column in self.others if may_ask else ():
            if column is not weight and (doubt := self._doubt(column, weight is not None)):
                may_be_end = not (column.title or column.is_numeric or self.ends[0].is_numeric)
                rival = (self.ends[0], column) if may_be_end else None
                raise self.question(f"{column} {doubt}", rival=rival)
        return weight

    def _doubt(self, column: Column, has_weights: bool) -> str | None:
        if column.is_harmless(self.network) or names_remarks(column.title):
            return None
        is_ragged = column.cells.table.blank_separated or EMPTY in column.codes
        if is_ragged and not (column.title or column.is_numeric or self.ends[0].is_numeric):
            return "holds words, as it would if a name lacked its double quotes"
        if has_weights and not self.network.repeats_pairs:
            return None  # The rows are edges with their weights, whatever else they say.
        if column.holds_times(self.network):
            return "may hold times"
        if not has_weights and any(map(_MEASURE.match, column.cells.texts(column.sample[:8]))):
            return "holds numbers with units, which only as plain numbers could be weights"
        # Kinds of edge have few values, and remarks many.
        n_values, n_rows = len(np.unique(column.keys)), len(column.keys)
        return "may hold kinds of edge" if n_values < n_rows >= n_values**2 / 4 else None

    def refuse_other_shapes(self, titles: list[str], rivals: Sequence[Reading]) -> None:
        """As in "gene, binds, gene" or "time, node, node", another column may hold nodes."""
        source, target = self.ends
        for column in () if named_ends(titles) else self.others[:6]:
            ends: Sequence[Column] = self.ends
            if column.is_numeric:  # Weights are often like ids, so the ends must be in doubt too.
                are_apart = source.numbers_rows or not source.resembles(target)
                is_next = column.place == target.place + 1 and not known_ends(titles)
                ends = ends[target.is_numeric :] if is_next and are_apart else ()
            if end := next((end for end in ends if column.resembles(end)), None):
                cause = f"{column} could hold nodes too"
                raise self.question(cause, *rivals, AS_NOMINATIONS, rival=(end, column))
        lasts = self.others[1:][-1:]
        if not titles and any(last.is_numeric and EMPTY in last.codes for last in lasts):
            rivals = [*rivals, AS_NOMINATIONS]
        if rivals:
            raise self.question("it is not clear that this is an edge list", *rivals)

    def take(self, weights: list[Column], options: Options) -> None:
        """Gives the network its weights, and the other columns as edge attributes."""
        network, (source, target) = self.network, self.ends
        cells, table = source.cells, source.cells.table
        weight = weights[0] if len(weights) == 1 else None
        if weight is not None:
            if options.weight_column is not None and weight.is_empty:
                raise ValueError(f"{weight} holds no weights")
            alone: Reading = ("to leave it out", {"columns": f"{source.name},{target.name}"})
            network.weights = weight.weights(*[alone] * (options.weight_column is None))
            if options.weight is False and (network.weights < 0).any():
                raise Unsettled(f"{weight} {SIGNED}", alone)
            network.not_available = np.isnan(network.weights)
            if table.blank_separated:  # There a row that ends early is an edge without a weight.
                network.not_available &= weight.codes != EMPTY
        options.weight = False if options.weight is False else None
        left = [column for column in self.others if column not in weights]
        if options.columns is None and left:
            network.remarks.append(f"ignored {listing([c.name for c in left], 'column')}")
        if b"': " in table.text[:4096] and _OTHER_KEY.search(table.text, 0, 4096):
            network.remarks.append("ignored the edge attributes other than 'weight'")
        for column in [*left, weight] if weight and table.is_typed else left:
            if title := column.title:
                title = "input_" * (title == "weight" and column is not weight) + title
                network.edge_attributes[title] = table.values(cells, column.place)
        if len(weights) > 1:
            network.spread({column.name: column.weights() for column in weights})

    def question(
        self, cause: str, *more: Reading, rival: tuple[Column, Column] | None = None
    ) -> Unsettled:
        columns = sorted([*self.ends, *self.others], key=lambda column: column.place)
        shown = ", ".join(column.with_values() for column in columns[:12])
        cause += f"; the columns are {shown}{' and more' * (len(columns) > 12)}"

        def readings(source: Column, target: Column) -> Iterator[Reading]:
            names = f"{source.name},{target.name}"
            pair = f"{quoted(source.name)} and {quoted(target.name)}"
            whole = {"layer": "layers", "time": "snapshots"}.get("".join(self.split), "one network")
            rest = [c for c in columns if c not in (source, target)][:12]
            if not self.split and (source, target) == (rival or self.ends):
                for column in rest:
                    yield from column.splits(self.network, is_end=column in self.ends)
            yield f"for {whole} of {pair}", {"columns": names, **self.split}
            for column in [c for c in rest if c.is_numeric and c in self.others]:
                option = {"columns": f"{names},{column.name}", **self.split}
                yield (
                    f"with weights from {quoted(column.name)}",
                    option if rival else {"weight": column.name},
                )

        return Unsettled(cause, *(readings(*rival) if rival else ()), *readings(*self.ends), *more)
