"""The options of reading, and the error that asks for one."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import starmap

from sbmkit._arguments import one_of
from sbmkit._text import printable

type Columns = Sequence[str | int]
type Reading = tuple[str, Mapping[str, object]]
"""Such as ("for a matrix", {"format": "matrix"})."""

TABLE_FORMATS = ("edgelist", "matrix", "nominations")
FORMATS = (*TABLE_FORMATS, "sif", "gml", "graphml", "gexf", "pajek", "mtx", "dl")
TABLE_OPTIONS = ("header", "delimiter", "columns", "comments", "text_names", "decimal", "sheet")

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
    weight: str | int | None = None
    format: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    columns: Columns | None = None
    comments: str = "#%"
    text_names: bool = False
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name in ("directed", "bipartite", "header"):
            if (value := getattr(self, name)) not in (None, True, False):
                raise TypeError(f"{name} must be True, False or None, not {value!r}")
            setattr(self, name, None if value is None else bool(value))
        if self.weight is True or not isinstance(self.weight, str | int | None):
            raise TypeError(f"weight must be a column, an attribute or False, not {self.weight!r}")
        if self.format is not None:
            one_of(self.format, "format", FORMATS)
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if isinstance(self.columns, str):
            words = map(str.strip, self.columns.split(","))
            self.columns = [int(word) if word.isdecimal() else word for word in words]

    @property
    def weight_column(self) -> str | int | None:
        return None if self.weight is False else self.weight

    def refuse(self, what: str, names: Sequence[str] = TABLE_OPTIONS) -> None:
        """Raises if one of these options is set, since reading `what` would ignore it."""
        for option in fields(self):
            if option.name in names and getattr(self, option.name) != option.default:
                raise ValueError(f"the option {option.name} has no meaning for {what}")
