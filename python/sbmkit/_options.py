"""The options of reading, and the error that asks for one."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

from sbmkit._arguments import one_of

type Columns = Sequence[str | int]

FORMATS = ("edgelist", "matrix", "sif", "gml", "graphml", "gexf", "pajek", "mtx", "dl")
TABLE_OPTIONS = ("header", "delimiter", "columns", "comments", "text_names", "decimal", "sheet")

_NAME_THE_COLUMNS = "name source, target and any weight with --columns (columns=)"
_ADVICE = {
    "bipartite": "say which with --bipartite or --no-bipartite (bipartite=)",
    "columns": f"{_NAME_THE_COLUMNS}, by title or by number from 1",
    "comments": "if names start with that mark, turn comments off with --comments '' (comments='')",
    "decimal": "name the decimal mark with --decimal . or --decimal , (decimal=)",
    "delimiter": "use --{0}delimiter space if they do, and --{0}delimiter tab if each line is one "
    "label (delimiter=)",
    "encoding": "save it as UTF-8, or name its --{0}encoding (encoding=)",
    "format": f"for a matrix use --format matrix (format=), and for a list {_NAME_THE_COLUMNS}",
    "header": "settle it with --{0}header or --no-{0}header (header=)",
    "label_column": "choose the labels with --label-column (column=)",
    "sheet": "choose one with --sheet (sheet=)",
    "text_names": "if they are real names, use --text-names (text_names=True)",
}


class Unsettled(ValueError):
    """The input could mean two things, and an option would say which."""

    def __init__(self, cause: str, option: str) -> None:
        super().__init__(cause, option)
        self.cause, self.option = cause, option

    def message(self, flag_prefix: str = "") -> str:
        """For a command whose flags for this file start so, as --truth-header does."""
        return f"{self.cause}; {_ADVICE[self.option].format(flag_prefix)}"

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
