"""Columns of users' values, of any mixture of types, as arrays.

A column is split by type. Numbers and texts become arrays, a container its lengths and one column
of all items, and a compound a column for each part.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, compress, pairwise, repeat, starmap
from operator import itemgetter
from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._text import quoted
from sbmkit.saving.arrays import ArrayReader, ArrayWriter, Json
from sbmkit.saving.kinds import COMPOUNDS, type_name

_NUMBERS = {"bool": np.bool_, "int": np.int64, "float": np.float64}
_CONTAINERS: dict[str, Any] = {"tuple": tuple, "list": list, "set": set, "frozenset": frozenset}
_KINDS = {f"builtins.{name}": name for name in (*_NUMBERS, *_CONTAINERS, "str", "bytes", "dict")}
_KINDS |= {compound.python_type: name for name, compound in COMPOUNDS.items()}
_KINDS |= {"numpy.number": "numpy number", "numpy.bool": "numpy number"}
# Anything nested deeper is likely to contain itself.
_DEEPEST = 20


class ColumnWriter:
    def __init__(self, arrays: ArrayWriter) -> None:
        self.arrays = arrays
        self.remarks: list[str] = []
        """On the values that will come back as another type."""

    def exact(self, values: Sequence[Any], what: str) -> Json:
        """For names and keys, which must come back as they are."""
        column, changed = self._written(values)
        if changed:
            value = changed[0][0]
            raise TypeError(
                f"cannot save {what} {quoted(value)}, of type {type(value).__name__}; "
                "use texts, numbers, dates or plain tuples of these"
            )
        return column

    def nearest(self, values: Sequence[Any], what: str) -> Json:
        """For attributes, none of which should cost the user a fit."""
        column, changed = self._written(values)
        for value, kind in changed:
            remark = f"values of type {type(value).__name__} in {what} are saved as {kind}"
            self.remarks += [remark] * (remark not in self.remarks)
        return column

    def _written(self, values: Sequence[Any]) -> tuple[Json, list[tuple[Any, str]]]:
        """Also a value of each type that is stored as another kind, with that kind."""
        self._changed: list[tuple[Any, str]] = []
        if isinstance(values, range):
            return {"kind": "count", "range": [values.start, values.stop, values.step]}, []
        return self._column(list(values), 0), self._changed

    def _column(self, values: list[Any], depth: int) -> Json:
        types = list(map(type, values))
        distinct = dict.fromkeys(types)
        if len(distinct) == 1:
            return self._of_one_type(values, depth)
        codes = _codes(types, distinct)
        groups = (list(compress(values, (codes == code).tolist())) for code in range(len(distinct)))
        columns = [self._of_one_type(group, depth) for group in groups]
        return {"kind": "mixed", "codes": self.arrays.add(codes), "columns": columns}

    def _of_one_type(self, values: list[Any], depth: int) -> Json:
        kind, is_exact = _kind_of(type(values[0]))
        if depth > _DEEPEST and kind in (*_CONTAINERS, "dict", "numpy array"):
            kind, is_exact = None, False
        if not is_exact:
            self._changed.append((values[0], kind or "text"))
        if kind is None:
            kind, values = "str", list(map(str, values))
        if kind not in (*_NUMBERS, "numpy number"):
            # A category is one object at many nodes, and is so again when it is loaded.
            distinct = dict(zip(map(id, values), values, strict=True))
            if len(distinct) < len(values):
                codes = self.arrays.add(_codes(map(id, values), distinct))
                column = self._of_kind(kind, list(distinct.values()), depth + 1)
                return {"kind": "repeated", "codes": codes, "values": column}
        return self._of_kind(kind, values, depth + 1)

    def _of_kind(self, kind: str, values: list[Any], depth: int) -> Json:
        add = self.arrays.add
        if kind in COMPOUNDS:
            rows = list(map(COMPOUNDS[kind].parts, values))
            parts = (list(map(itemgetter(place), rows)) for place in range(len(rows[0])))
            return {"kind": kind, "parts": [self._column(part, depth) for part in parts]}
        if kind in (*_NUMBERS, "numpy number"):
            try:
                return {"kind": kind, "values": add(np.array(values, _NUMBERS.get(kind)))}
            except OverflowError:
                return {"kind": "big int", "hex": self._column(list(map(hex, values)), depth)}
        column = {"kind": kind, "lengths": add(np.fromiter(map(len, values), np.int64))}
        if kind in ("str", "bytes"):
            whole = (
                "".join(values).encode("utf-8", "surrogatepass")
                if kind == "str"
                else b"".join(values)
            )
            return column | {"joined": add(np.frombuffer(whole, np.uint8))}
        column["items"] = self._column(list(chain.from_iterable(values)), depth)
        if kind == "dict":
            of_keys = chain.from_iterable(each.values() for each in values)
            column["values"] = self._column(list(of_keys), depth)
        return column


def read_column(column: Json, arrays: ArrayReader) -> Sequence[Any]:
    """A list, or the range that was saved."""

    def inner(name: str) -> Sequence[Any]:
        return read_column(column[name], arrays)

    def pieces(whole: Sequence[Any]) -> Iterator[Any]:
        ends = [0, *np.cumsum(arrays.get(column["lengths"])).tolist()]
        if ends[-1] != len(whole):
            raise ValueError("a column's lengths do not add up")
        return map(whole.__getitem__, starmap(slice, pairwise(ends)))

    match kind := column["kind"]:
        case "count":
            numbers = range(*column["range"])
            if len(numbers) > _core.graphs.max_nodes:
                raise ValueError("a column is too long")
            return numbers
        case "mixed":
            sources = [iter(read_column(each, arrays)) for each in column["columns"]]
            return list(map(next, map(sources.__getitem__, arrays.get(column["codes"]).tolist())))
        case "repeated":
            return list(map(inner("values").__getitem__, arrays.get(column["codes"]).tolist()))
        case "bool" | "int" | "float":
            return arrays.get(column["values"]).tolist()
        case "numpy number":
            return list(arrays.get(column["values"]))
        case "big int":
            return list(map(int, inner("hex"), repeat(16)))
        case "str" | "bytes":
            whole = arrays.get(column["joined"]).tobytes()
            return list(pieces(whole.decode("utf-8", "surrogatepass") if kind == "str" else whole))
        case "dict":
            pairs = list(zip(inner("items"), inner("values"), strict=True))
            return list(map(dict, pieces(pairs)))
        case _ if kind in _CONTAINERS:
            return list(map(_CONTAINERS[kind], pieces(inner("items"))))
        case _ if kind in COMPOUNDS:
            return COMPOUNDS[kind].values([read_column(part, arrays) for part in column["parts"]])
    raise Unknown(f"values of the kind {quoted(kind)}")


class Unknown(Exception):
    """A file holds something that only a later release knows."""


def _kind_of(python_type: type) -> tuple[str | None, bool]:
    """That of the type or else of its nearest base, and whether it gives the same type back."""
    kind = next(filter(None, map(_KINDS.get, map(type_name, python_type.__mro__))), None)
    return kind, type_name(python_type) in _KINDS or kind == "numpy number"


def _codes(keys: Iterable[Any], distinct: Collection[Any]) -> Any:
    """The place of each key among the distinct ones."""
    places = dict(zip(distinct, range(len(distinct)), strict=True))
    return np.fromiter(map(places.__getitem__, keys), np.int64)
