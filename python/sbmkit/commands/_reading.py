"""The options that settle how a file is read. Each is an argument of `read_graph` or `read_labels`.

All default to None, except `comments` to "#%", and `text_names` and `no_weight` to False.
"""

from typing import Annotated, Any

import typer


def _reading_option(name: str, text: str, metavar: str | None = None) -> Any:
    panel = "Reading (needed only when a message asks for one)"
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel=panel)


def _network_option(name: str, text: str, metavar: str | None = None) -> Any:
    panel = "Network (as the file declares if unset)"
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel=panel)


DirectedOption = Annotated[
    bool | None, _network_option("--directed/--no-directed", "Edges go from source to target.")
]
BipartiteOption = Annotated[
    bool | None,
    _network_option("--bipartite/--no-bipartite", "Sources and targets are two kinds of node."),
]
WeightOption = Annotated[
    list[str] | None,
    _network_option(
        "--weight", "The column or attribute of weights; repeat it for layers.", "NAME"
    ),
]
LayerOption = Annotated[
    str | None, _network_option("--layer", "The column or attribute of layers.", "NAME")
]
TimeOption = Annotated[
    str | None, _network_option("--time", "The column or attribute of times.", "NAME")
]
WindowOption = Annotated[
    str | None,
    _network_option(
        "--window", "The length of a snapshot, such as 3600, 5min, 1h or 1d.", "LENGTH"
    ),
]
NoWeightOption = Annotated[bool, _network_option("--no-weight", "Drop the weights.")]
NodesOption = Annotated[
    str | None, typer.Option("--nodes", help="A table of node attributes.", metavar="FILE")
]
NonrespondentsOption = Annotated[
    str | None,
    _network_option(
        "--nonrespondents", "Nodes whose own ties are unobserved: a,b,c or a file.", "NAMES"
    ),
]
DecimalOption = Annotated[str | None, _reading_option("--decimal", "A point or a comma.", "MARK")]
SheetOption = Annotated[str | None, _reading_option("--sheet", "Of a workbook.", "TITLE")]
FormatOption = Annotated[
    str | None,
    _reading_option(
        "--format",
        "edgelist, matrix, nominations, gml, graphml, gexf, pajek, dl, sif, mpx or mtx.",
        "NAME",
    ),
]
_HEADER = _reading_option("--header/--no-header", "Whether the first row names the columns.")
_DELIMITER = _reading_option("--delimiter", "One character, 'tab' or 'space'.", "MARK")
_ENCODING = _reading_option("--encoding", "Of a file that is not UTF-8.", "NAME")
HeaderOption = Annotated[bool | None, _HEADER]
DelimiterOption = Annotated[str | None, _DELIMITER]
EncodingOption = Annotated[str | None, _ENCODING]
# For a command that reads several files, and takes an option once for each.
HeaderOptions = Annotated[list[bool] | None, _HEADER]
DelimiterOptions = Annotated[list[str] | None, _DELIMITER]
EncodingOptions = Annotated[list[str] | None, _ENCODING]
ColumnsOption = Annotated[
    str | None,
    _reading_option("--columns", "Source, target and perhaps weight, by title or from 1.", "LIST"),
]
CommentsOption = Annotated[
    str, _reading_option("--comments", "The marks that start a comment line.", "MARKS")
]
TextNamesOption = Annotated[
    bool, _reading_option("--text-names", "Take node names as text, even those that are numbers.")
]
LabelColumnOption = Annotated[
    str | None,
    _reading_option("--label-column", "The column of labels, by title or from 1.", "COLUMN"),
]
TruthHeaderOption = Annotated[
    bool | None, _reading_option("--truth-header/--no-truth-header", "As --header, for --truth.")
]
TruthDelimiterOption = Annotated[
    str | None, _reading_option("--truth-delimiter", "As --delimiter, for --truth.", "MARK")
]
TruthEncodingOption = Annotated[
    str | None, _reading_option("--truth-encoding", "Of --truth, if it is not --encoding.", "NAME")
]
