"""`sbmkit score`: compare two label files."""

from typing import Annotated

import typer

from sbmkit.commands._reading import (
    CommentsOption,
    DelimiterOption,
    EncodingOption,
    HeaderOption,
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
    first: Annotated[str, typer.Argument(help="A label file, or - for standard input.")],
    second: Annotated[str, typer.Argument(help="Another one.")],
    shared: Annotated[
        bool, typer.Option("--shared", help="Score only the nodes that both files label.")
    ] = False,
    as_json: JsonOption = False,
    label_columns: LabelColumnOption = None,
    header: HeaderOption = None,
    delimiter: DelimiterOption = None,
    comments: CommentsOption = "#%",
    encoding: EncodingOption = None,
) -> None:
    """Compare two label files, matching their nodes by name.

    To choose a different column in each file, give both, as in --label-column club,block.
    """
    from sbmkit.files import read_labels
    from sbmkit.metrics import compare

    columns = (label_columns or "").split(",")
    if len(columns) > 2:
        raise ValueError("--label-column takes one column, or one for each file")
    a, b = (
        read_labels(
            path,
            column=column.strip() or None,
            header=header,
            delimiter=delimiter,
            comments=comments,
            encoding=encoding,
        )
        for path, column in ((first, columns[0]), (second, columns[-1]))
    )
    scores = compare(a, b, shared=shared)
    if as_json:
        print_json(scores)
        return
    print(f"{'nodes':8}{scores['n_nodes']:>8,}")
    for name, (title, meaning) in _MEANINGS.items():
        print(f"{title:8}{scores[name]:z8.4f}  {meaning}")


def register(app: typer.Typer) -> None:
    app.command()(score)
