"""Reading UCINET's DL files, which spell one or more matrices in full or as lists."""

import re
from array import array
from collections.abc import Callable, Iterator
from itertools import chain, product

import numpy as np

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._options import ONE_KIND, TWO_KINDS, Unsettled
from sbmkit._text import quoted
from sbmkit.files.names import typed
from sbmkit.files.ties import from_ties, open_lines, weight_of

type Header = dict[str, list[str]]
type Cells = Iterator[tuple[int, int, str, int]]  # Row, column, value and matrix.

_WORD = re.compile(r'"([^"]*)"|([^\s,;=]+)')
_KEY_OR_WORD = re.compile(
    r"(?i)(n[rcm]?(?=\s*=|\s+\d+\b)|format(?=\s*=| \w)|diagonal(?=[\s=]+(?:pre|ab)sent)|data\s*:|"
    rf"(?:(?:row|col|column|matrix|level)\s+)?labels\s*(?:embedded\b\s*:?|:))|{_WORD.pattern}"
)
_VALUES = {  # What may follow each key but those of the labels and the data.
    "dl|.*embedded": "(dl)?",
    "n[rcm]?": r"[1-9]\d{0,17}",
    "format": "fullmatrix|(upper|lower)half|(edge|node)list[12]?|fm|[ul]h|[en]l[12]",
    "diagonal": "present|absent",
}


def read_dl(text: bytes, bipartite: bool | None) -> Network:
    with open_lines(text) as lines:
        header = _read_header(map(bytes.decode, lines))
        rows, columns, matrices = (_Axis(header, kind) for kind in ("row", "col", "matrix"))
        layout, both_named = header["format"][0].lower(), rows.labels and columns.labels
        same_labels = list(rows.places) == list(columns.places)
        if bipartite is None and ("n" not in header or "2" in layout):
            bipartite = not (both_named and same_labels)
        elif bipartite is None and both_named and not same_labels:
            raise Unsettled("the rows and columns have different labels", TWO_KINDS, ONE_KIND)
        if not (bipartite := bipartite or rows.size != columns.size):
            named = rows if rows.labels else columns
            rows.labels, rows.places = columns.labels, columns.places = named.labels, named.places
        rest = (list(map("".join, _WORD.findall(line.decode()))) for line in lines)
        data, ties = filter(None, chain([header["data"]], rest)), array("d")
        read = _read_lists if layout[0] in "en" else _read_cells
        for row, column, value, matrix in read(data, header, rows, columns):
            weight = weight_of("NA" if value == "." else value)
            weight = np.nan if 1e37 <= weight < 1e39 else weight  # UCINET's missing value is 1E38.
            ties.extend((row, column + (rows.size if bipartite else 0), weight, False, matrix))
    network = from_ties(typed(rows.names()), ties, typed(matrices.names()))
    if bipartite:
        network.name_sides(network.names, typed(columns.names()), titles=("row", "column"))
    elif layout[0] in "fen":
        # A list is of arcs, unless it has each of them both ways, once.
        merged = _core.graphs.MergedEdges(rows.size, network.ends, None, False)
        network.is_matrix = layout[0] == "f" or (
            merged.mirrored and merged.repeats == merged.two_way
        )
        network.directed = None if network.is_matrix else True
    return network


def _read_header(lines: Iterator[str]) -> Header:
    """The words after each key, such as "nm" or "rowlabels", as far as the line of DATA:."""
    key = "dl"
    header = {key: [], "nm": ["1"], "format": ["fullmatrix"], "diagonal": ["present"]}
    for line in lines:
        for new_key, *word in _KEY_OR_WORD.findall(line):
            if new_key:
                header[key := re.sub(r"\W|umn", "", new_key.lower())] = []
            else:
                header[key].append("".join(word))
        if "data" in header:
            break
    for (key, words), keys in product(header.items(), _VALUES):
        if re.fullmatch(keys, key) and not re.fullmatch(_VALUES[keys], " ".join(words).lower()):
            raise ValueError(f"{quoted(' '.join(words))} after {key.upper()} is not supported")
    if "data" not in header or not ("n" in header or {"nr", "nc"} <= header.keys()):
        raise ValueError("a DL file needs N, or NR and NC, and then DATA:")
    return header


class _Axis:
    """The rows, the columns or the matrices. Letter case does not tell their labels apart."""

    def __init__(self, header: Header, kind: str) -> None:
        self.size = size = int((header.get(f"n{kind[0]}") or header["n"])[0])
        _core.graphs.require_memory(400.0 * size, "this graph")
        other_key = "levellabels" if kind == "matrix" else "labels"
        self.labels = labels = list(header.get(f"{kind}labels") or header.get(other_key, []))
        self.places = {label.upper(): place for place, label in enumerate(labels)}
        self.is_embedded = "labelsembedded" in header or f"{kind}labelsembedded" in header
        if labels and not len(labels) == len(self.places) == size:
            raise ValueError(f"expected {size:,} different labels from {quoted(labels[0])} on")

    def find(self, word: str) -> int:
        place = int(word) - 1 if word.isdecimal() else -1
        if self.is_embedded:
            place = self.places.setdefault(word.upper(), len(self.labels))
            self.labels += [word] * (place == len(self.labels))
        if not 0 <= place < self.size:
            raise ValueError(f"{quoted(word)} is not among the header's {self.size:,} nodes")
        return place

    def in_order(self, take: Callable[[], str]) -> Iterator[int]:
        """The place of each row or column of a matrix, which its embedded label may give."""
        seen = set()
        for position in range(self.size):
            seen.add(place := self.find(take()) if self.is_embedded else position)
            if len(seen) <= position:
                raise ValueError(f"the label {quoted(self.labels[place])} is given twice")
            yield place

    def names(self) -> list[str]:
        numbers = [name for name in map(str, range(1, self.size + 1)) if name not in self.places]
        return (self.labels + numbers)[: self.size]


def _read_lists(data: Iterator[list[str]], header: Header, rows: _Axis, columns: _Axis) -> Cells:
    matrix, is_node_list = 0, header["format"][0][0] in "nN"
    for first, *rest in data:
        if first in ("!", "|") and not rest:
            matrix += 1
            continue
        if matrix >= int(header["nm"][0]) or not (is_node_list or 1 <= len(rest) <= 2):
            raise ValueError("this row does not fit the header's FORMAT and NM")
        row, value = rows.find(first), "1" if is_node_list or len(rest) < 2 else rest.pop()
        yield from ((row, columns.find(word), value, matrix) for word in rest)


def _read_cells(data: Iterator[list[str]], header: Header, rows: _Axis, columns: _Axis) -> Cells:
    """A row may take any number of lines."""
    words = (word for word in chain.from_iterable(data) if word != "!")
    half, gap = header["format"][0][0].lower(), header["diagonal"][0].lower() == "absent"

    def take() -> str:
        if (word := next(words, None)) is None:
            raise ValueError("the data end before the header's matrices are full")
        return word

    for matrix in range(int(header["nm"][0])):
        places = list(columns.in_order(take))
        for i, row in enumerate(rows.in_order(take)):
            left, right = places[:i] * (half != "u"), places[i + 1 :] * (half != "l")
            for column in left + places[i : i + 1] * (not gap) + right:
                if (word := take()) != "0" and (word == "." or weight_of(word)):
                    yield row, column, word, matrix
    if extra := next(words, None):
        raise ValueError(f"{quoted(extra)} comes after the header's matrices are full")
