"""The nodes of a table: numbering them, and settling their names."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._options import Options, Reading, Unsettled
from sbmkit._text import listing, quoted
from sbmkit.files.columns import AS_NOMINATIONS
from sbmkit.files.names import Declaration, merge_spellings, typed, unguarded, whole_values
from sbmkit.files.table import EMPTY, SAMPLE, Cells, is_number

_AS_NAMES: Reading = ("if they are real names", {"text_names": True})
_SPREADSHEET_ERROR = re.compile(r"#(N/A|(REF|VALUE|NUM|NULL|DIV/0|SPILL)!|NAME\?)")


def number_nodes(cells: Cells, source: int, target: int) -> Network:
    """The names come sorted, and are texts unless all are small whole numbers."""
    codes = cells.codes
    # Two columns of numbers are needed no more, and so are ranked in place.
    is_spare = (source, target, codes.shape[1]) == (0, 1, 2) and codes.min(initial=0) >= 0
    if not is_spare:
        codes = np.column_stack([codes[:, source], codes[:, target]])
    distinct = _core.files.rank_codes(codes, cells.words)
    if len(distinct) and distinct[0] == EMPTY:
        row = int((codes == 0).any(axis=1).argmax())
        cell = quoted(next(filter(None, cells.texts(cells.codes[row])), ""))
        cause = f"line {cells.line(row)}: the row with {cell} lacks a node; fill that in"
        if cells.table.is_typed:
            raise ValueError(f"{cause} or, if pandas lost the name NA, read the file itself")
        # It could list a node without ties, if other rows have some.
        raise Unsettled(cause, *[AS_NOMINATIONS] * bool(codes[row, 0] and codes[:, 1].any()))
    if not len(distinct) or distinct[0] < 0:
        texts = cells.texts(distinct)
        network = Network(texts if cells.table.blank_separated else unguarded(texts), codes)
        if len(distinct) and (distinct[-1] >= 0 or network.names is not texts):
            _rename(network, network.names, sorted(set(map(str, network.names))))
        return network
    if distinct[-1] - distinct[0] == len(distinct) - 1:
        return Network(range(int(distinct[0]), int(distinct[-1]) + 1), codes)
    return Network(distinct.tolist(), codes)


def settle_names(network: Network, cells: Cells, options: Options) -> None:
    """Reads numbers as integers, and merges the spellings of a name that look the same."""
    if isinstance(network.names[0], str):
        texts: Any = network.names
        renamed: Sequence[Any] | None = None if options.text_names else whole_values(texts)
        if renamed is None:
            if not options.text_names:
                _refuse_other_values(texts, options)
                network.remarks += ["took NA as the name of a node"] * ("NA" in texts)
            renamed = merge_spellings(texts, "name", network.remarks)
        if renamed != texts:
            _rename(network, renamed, sorted(set(renamed)))
    if options.text_names:
        network.names = list(map(str, network.names))
    elif cells.table.is_typed:
        restore_names(network, cells.given_names if cells.top < 2 else [0, *cells.given_names])


def restore_names(network: Network, given: list[Any]) -> None:
    """Gives back names that text cannot tell from others: tuples, dates, and ids held as text."""
    if set(map(type, given)) <= {str}:
        originals = dict(zip(map(str, whole_values(given) or ()), given, strict=False))
    else:
        kinds = (str, bytes, int, float, np.number, list, set, dict, np.ndarray)
        originals = {str(name): name for name in given if not isinstance(name, kinds)}
    if originals:
        network.names = [originals.get(str(name), name) for name in network.names]


def _refuse_other_values(texts: list[str], options: Options) -> None:
    """Error values, halves of a pair, fractions and a few words among numbers are seldom nodes."""
    if errors := list(filter(_SPREADSHEET_ERROR.fullmatch, texts[: bisect_left(texts, "$")])):
        raise Unsettled(f"a spreadsheet's {listing(errors, 'error')} stands for a node", _AS_NAMES)
    if re.fullmatch(r"[(\[][^)\]]*", texts[0]) and texts[-1].endswith((")", "]", ",")):
        raise Unsettled("the pairs stand in brackets, which would join their names", _AS_NAMES)
    if 3 * sum(text.endswith(":") for text in texts[:SAMPLE]) > len(texts[:SAMPLE]):
        raise Unsettled("a colon may start a list of neighbours", AS_NOMINATIONS, _AS_NAMES)
    if is_number(middle := texts[len(texts) // 2]):
        if 2 * sum("." in text and is_number(text) for text in texts) > len(texts):
            raise Unsettled(f"the nodes would be fractions, such as {quoted(middle)}", _AS_NAMES)
        strays = [text for text in texts if not text.lstrip("-").removesuffix(".0").isdecimal()]
        if 0 < len(strays) <= 4 and len(texts) > 6 + 6 * len(strays) and not options.has_new_nodes:
            raise Unsettled(f"all nodes are numbers except {listing(strays, 'node')}", _AS_NAMES)


def _rename(network: Network, new_names: Sequence[Hashable], order: Sequence[Hashable]) -> None:
    index = {name: node for node, name in enumerate(order)}
    network.ends = np.array([index[name] for name in new_names], dtype=np.int32)[network.ends]
    network.names = order


def adopt_declared(network: Network, declared: Declaration) -> None:
    """Orders the nodes as declared. Any that were added to the file since then come last."""
    used, names = network.names, declared.names
    ids: Any = whole_values(list(map(str, used))) if used and isinstance(used[0], str) else used
    bounds = (min(ids), max(ids)) if ids else ()
    if isinstance(names, range) and ids is not None and all(end in names for end in bounds):
        if used != names:
            network.ends = (np.asarray(ids) - names.start).astype(np.int32)[network.ends]
        network.names = names
    else:
        _core.graphs.require_memory(200.0 * len(names), "the list of nodes")
        texts = list(map(str, used))
        order = list(dict.fromkeys([*map(str, names), *texts]))
        _rename(network, texts, order)
        network.names = typed(order)
    network.sides = declared.sides
    if not declared.split:
        network.directed = declared.directed or None
    network.unobserved = declared.unobserved(len(network.names))
