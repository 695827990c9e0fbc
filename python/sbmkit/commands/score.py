"""`sbmkit score`: compare two label files."""

from collections.abc import Sequence
from typing import Annotated, Any

import typer

from sbmkit.commands._reading import (
    CommentsOption,
    DelimiterOptions,
    EncodingOptions,
    HeaderOptions,
    LabelColumnOption,
)
from sbmkit.commands._shared import JsonOption, print_json

_MEANINGS = {
    "nmi": ("NMI", "normalised mutual information; chance alone makes it positive"),
    "rnmi": ("rNMI", "NMI less its mean by chance"),
    "ami": ("AMI", "0 by chance, 1 for equal partitions"),
    "overlap": ("overlap", "accuracy under the best matching, with 1/q scaled to 0"),
}


def score(
    first: Annotated[
        str, typer.Argument(help="A label file, a saved fit, or - for standard input.")
    ],
    second: Annotated[str, typer.Argument(help="Another one.")],
    shared: Annotated[
        bool, typer.Option("--shared", help="Score only the nodes that both files label.")
    ] = False,
    as_json: JsonOption = False,
    label_columns: LabelColumnOption = None,
    header: HeaderOptions = None,
    delimiter: DelimiterOptions = None,
    comments: CommentsOption = "#%",
    encoding: EncodingOptions = None,
) -> None:
    """Compare two label files, matching their nodes by name.

    For a different column in each file, give both: --label-column club,block.

    Give --header, --delimiter or --encoding twice to set it for each file.
    """
    from sbmkit._options import Unsettled
    from sbmkit.metrics import compare

    columns = [column.strip() or None for column in (label_columns or "").split(",")]
    options = {"column": columns, "header": header, "delimiter": delimiter, "encoding": encoding}
    given: dict[str, Sequence[Any]] = {name: values for name, values in options.items() if values}
    for name, values in given.items():
        if len(values) > 2:
            raise ValueError(f"give one {name} option for both files, or one for each")
    try:
        a, b = (
            _labels(path, comments=comments, **{name: given[name][end] for name in given})
            for path, end in ((first, 0), (second, -1))
        )
    except Unsettled as error:
        if options.keys().isdisjoint(error.readings[0][1]):
            raise
        raise ValueError(f"{error}; where the files differ, give the option for each") from None
    scores = compare(a, b, shared=shared)
    if as_json:
        print_json(scores)
        return
    print(f"{'nodes':8}{scores['n_nodes']:>8,}")
    for name, (title, meaning) in _MEANINGS.items():
        print(f"{title:8}{scores[name]:z8.4f}  {meaning}")


def _labels(path: str, **options: Any) -> Any:
    """A saved fit has its blocks, and no use for the options."""
    import sbmkit as sk
    from sbmkit.files.netcdf import holds_a_fit

    return sk.load(path).to_dict() if holds_a_fit(path) else sk.read_labels(path, **options)


def register(app: typer.Typer) -> None:
    app.command()(score)
