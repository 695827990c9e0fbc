"""The options of reading, and the error that asks for one."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import starmap
from typing import Any

from sbmkit._arguments import one_of
from sbmkit._text import printable

type Columns = Sequence[str | int]
type Reading = tuple[str, Mapping[str, object]]
"""Such as ("for a matrix", {"format": "matrix"})."""

TABLE_FORMATS = ("edgelist", "matrix", "nominations")
FORMATS = (*TABLE_FORMATS, "sif", "gml", "graphml", "gexf", "pajek", "mtx", "dl", "mpx")
TABLE_OPTIONS = ("header", "delimiter", "columns", "comments", "text_names", "decimal", "sheet")

LAYERS_OR_TIME = "a network can have layers or times, but not both"

TWO_KINDS: Reading = ("if rows and columns are two kinds of node", {"bipartite": True})
ONE_KIND: Reading = ("if they are one", {"bipartite": False})
WINDOWS_TEXT: Reading = ("if Windows wrote it in Western Europe", {"encoding": "cp1252"})
# A command that reads a second file has these flags once more, as --truth-header.
_OF_EACH_FILE = ("header", "delimiter", "encoding")


class Unsettled(ValueError):
    """The input could mean several things. Each reading comes with the options that choose it."""

    def __init__(self, cause: str, *readings: Reading) -> None:
        super().__init__(cause, *readings)
        self.cause, self.readings = cause, readings

    def message(self, flag_prefix: str = "") -> str:
        def flag(name: str, value: object) -> str:
            if isinstance(value, list):
                return " ".join(flag(name, each) for each in value)
            name = flag_prefix * (name in _OF_EACH_FILE) + name.replace("_", "-")
            if isinstance(value, bool):
                return f"--{'' if value else 'no-'}{name}"
            return f"--{'label-' * (name == 'column')}{name} {shlex.quote(printable(value))}"

        parts = [self.cause]
        for meaning, options in self.readings:
            keywords = ", ".join(f"{name}={value!r}" for name, value in options.items())
            parts.append(f"{meaning}, use {' '.join(starmap(flag, options.items()))} ({keywords})")
        return "; ".join(parts)

    def __str__(self) -> str:
        return self.message()


@dataclass
class Options:
    """As `read_graph` describes them. They serve one reading, which fills in what it finds out."""

    directed: bool | None = None
    bipartite: bool | None = None
    weight: str | int | Columns | None = None
    layer: str | int | None = None
    time: str | int | None = None
    window: Any = None
    format: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    columns: Columns | None = None
    comments: str = "#%"
    text_names: bool = False
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    has_new_nodes: bool = False
    """Whether the edges add nodes to a fit, so that a few names among numbers are no slip."""

    def __post_init__(self) -> None:
        for name in ("directed", "bipartite", "header"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise TypeError(f"{name} must be True, False or None, not {value!r}")
            setattr(self, name, None if value is None else bool(value))
        if isinstance(self.weight, list | tuple) and len(self.weight) == 1:
            self.weight = self.weight[0]
        weights: list[object] = [*self.weight_columns] or [self.weight]
        if (
            self.weight is not None
            and self.weight is not False
            and not all(map(_names_column, weights))
        ):
            raise TypeError(f"weight must be a column, an attribute or False, not {self.weight!r}")
        for name in ("layer", "time"):
            if (value := getattr(self, name)) is not None and not _names_column(value):
                raise TypeError(f"{name} must be a column or an attribute, not {value!r}")
        if self.time is not None and (self.layer is not None or self.weight_columns):
            raise ValueError(f"{LAYERS_OR_TIME}; choose one, or fit each layer over time")
        if self.layer is not None and self.weight_columns:
            raise ValueError("several weights make a layer each, so layer cannot be given too")
        if self.format is not None:
            one_of(self.format, "format", FORMATS)
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if isinstance(self.columns, str):
            words = map(str.strip, self.columns.split(","))
            self.columns = [int(word) if word.isdecimal() else word for word in words]

    @property
    def weight_column(self) -> str | int | None:
        weight = self.weight
        return weight if isinstance(weight, str | int) and weight is not False else None

    @property
    def weight_columns(self) -> Columns:
        """If there are several, for a layer each."""
        return self.weight if isinstance(self.weight, list | tuple) else ()

    @property
    def split_column(self) -> str | int | None:
        return self.layer if self.time is None else self.time

    def refuse(self, what: str, names: Sequence[str] = TABLE_OPTIONS) -> None:
        """Raises if one of these options is set, since reading `what` would ignore it."""
        for option in fields(self):
            if option.name in names and getattr(self, option.name) != option.default:
                raise ValueError(f"the option {option.name} has no meaning for {what}")


def _names_column(value: object) -> bool:
    return isinstance(value, str | int) and not isinstance(value, bool)
