"""A result as JSON that points into arrays, by the schema; and back."""

import math
from dataclasses import MISSING
from types import SimpleNamespace
from typing import Any

import numpy as np

from sbmkit._text import quoted
from sbmkit.graph import Graph
from sbmkit.inference.fitting.stack.sites import Sites
from sbmkit.model import SBM
from sbmkit.saving.arrays import ArrayReader, Json
from sbmkit.saving.columns import ColumnWriter, Unknown, read_column
from sbmkit.saving.schema import RECORDS
from sbmkit.stacks import Stack

_NAMES = {record.python_type: name for name, record in RECORDS.items()}


def encode(value: Any, columns: ColumnWriter) -> Json:
    """Anything but JSON's own values is an object with one member, whose name says what it is."""
    kind = type(value)
    if value is None or kind in (bool, int, str) or (kind is float and math.isfinite(value)):
        return value
    if kind is np.ndarray:
        return {"array": columns.arrays.add(value)}
    if kind in (tuple, list):
        return {kind.__name__: [encode(item, columns) for item in value]}
    if kind is dict:
        return {"dict": [[encode(each, columns) for each in pair] for pair in value.items()]}
    # The model of a fit may be given to `infer`, which uses only what every model has.
    if name := _NAMES.get(SBM if isinstance(value, SBM) else kind):
        return {"record": {"type": name, "fields": _encode_fields(value, name, columns)}}
    return {"value": columns.exact([value], "the value")}


def _encode_fields(value: Any, name: str, columns: ColumnWriter) -> Json:
    fields = {}
    for attribute, field in RECORDS[name].fields.items():
        content = getattr(value, attribute)
        if field.is_column:
            what = f"attribute {quoted(getattr(value, 'name', field.name))}"
            fields[field.name] = {"column": columns.nearest(content, what)}
        else:
            fields[field.name] = encode(content, columns)
    return fields


class Decoder:
    """It builds only what the schema lists, whatever a file says."""

    def __init__(self, arrays: ArrayReader, network: Graph | Stack, threads: int) -> None:
        sites = Sites(network) if isinstance(network, Stack) else None
        self._arrays = arrays
        self._given = {"network": network, "sites": sites, "threads": threads}

    def decode(self, saved: Json) -> Any:
        if not isinstance(saved, dict):
            return saved
        ((tag, content),) = saved.items()
        match tag:
            case "array":
                return self._arrays.get(content)
            case "tuple":
                return tuple(map(self.decode, content))
            case "list":
                return list(map(self.decode, content))
            case "dict":
                return {self.decode(key): self.decode(value) for key, value in content}
            case "value":
                return read_column(content, self._arrays)[0]
            case "column":
                values = read_column(content, self._arrays)
                return values if isinstance(values, range) else tuple(values)
            case "record":
                return self._record(content["type"], content["fields"])
        raise Unknown(f"a value of the kind {quoted(tag)}")

    def _record(self, name: str, saved: Json) -> Any:
        if (record := RECORDS.get(name)) is None:
            raise Unknown(f"a record of the type {quoted(name)}")
        if strange := saved.keys() - {field.name for field in record.fields.values()}:
            raise Unknown(f"the field {quoted(min(strange))} of a {name}")
        read = {title: self.decode(content) for title, content in saved.items()}
        arguments = {
            attribute: value
            for attribute, field in record.fields.items()
            if (value := read.get(field.name, field.default)) is not MISSING
        }
        known = SimpleNamespace(read | self._given)
        arguments |= {each.attribute: each.rebuild(known) for each in record.rebuilt}
        return record.python_type(**arguments)
