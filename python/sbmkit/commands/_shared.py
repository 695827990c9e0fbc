"""Option types, parsing and printing that several commands share."""

import inspect
import json
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbmkit._run_options import SchedulerOption as SchedulerOption
from sbmkit._run_options import SeedOption as SeedOption
from sbmkit._run_options import ThreadsOption as ThreadsOption

if TYPE_CHECKING:
    from sbmkit.model import SBM


def _model_option(name: str, text: str, metavar: str) -> Any:
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel="Model")


SizesOption = Annotated[
    str | None, _model_option("--sizes", "Nodes in each block, such as 50,50.", "LIST")
]
ProbabilitiesOption = Annotated[
    str | None,
    _model_option("--probabilities", 'Edge probabilities, such as "0.3,0.2;0.2,0.3".', "MATRIX"),
]
PInOption = Annotated[float | None, _model_option("--p-in", "Probability inside blocks.", "P")]
POutOption = Annotated[float | None, _model_option("--p-out", "Probability between blocks.", "P")]
DensityOption = Annotated[
    float | None, _model_option("--density", "Fraction of all pairs that are joined.", "P")
]
ContrastOption = Annotated[float | None, _model_option("--contrast", "p_in minus p_out.", "X")]
DegreeOption = Annotated[float | None, _model_option("--degree", "Mean number of neighbours.", "X")]
WithinOption = Annotated[
    float | None, _model_option("--within", "Share of edges inside blocks.", "P")
]
InnerOption = Annotated[
    str | None,
    _model_option("--inner", 'Block pairs that take p_in; "1,0;0,1" and so on if unset.', "MATRIX"),
]
DirectedOption = Annotated[
    bool,
    typer.Option(
        "--directed", help="Edges run from a row's block to a column's.", rich_help_panel="Model"
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def given(arguments: Mapping[str, Any], *names: str) -> dict[str, Any]:
    """Those of the named arguments that were given."""
    return {name: arguments[name] for name in names if arguments[name] is not None}


def picked[Kind](kind: type[Kind], arguments: Mapping[str, Any]) -> Kind:
    """A dataclass, from the arguments that have the names of its fields."""
    return kind(**{name: arguments[name] for name in inspect.signature(kind).parameters})


def parse_numbers(text: str, option: str) -> list[float]:
    """Numbers separated by commas or spaces."""
    try:
        numbers = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if not numbers:
        raise ValueError(f"{option} takes numbers separated by commas, not {text!r}")
    return numbers


def parse_matrix(text: str, option: str, n_blocks: int) -> list[list[float]]:
    """Rows separated by semicolons, or all the entries in one row-major list."""
    rows = [parse_numbers(row, option) for row in text.strip().removesuffix(";").split(";")]
    if len(rows) == 1 and len(rows[0]) == n_blocks**2:
        return [rows[0][start : start + n_blocks] for start in range(0, n_blocks**2, n_blocks)]
    if [len(row) for row in rows] != [n_blocks] * n_blocks:
        raise ValueError(
            f"{option} needs {n_blocks} rows of {n_blocks} numbers, one for each block, with "
            f"semicolons between the rows, not {text!r}"
        )
    return rows


def parse_model(
    sizes: str | None,
    probabilities: str | None = None,
    *,
    p_in: float | None = None,
    p_out: float | None = None,
    density: float | None = None,
    contrast: float | None = None,
    inner: str | None = None,
    degree: float | None = None,
    within: float | None = None,
    directed: bool = False,
) -> SBM:
    """The model that --sizes and one of the four ways to give its probabilities describe."""
    import numpy as np

    from sbmkit._arguments import one_number
    from sbmkit.model import SBM, block_sizes, inner_pairs

    if sizes is None:
        raise ValueError("--sizes is needed, such as --sizes 50,50")
    blocks = block_sizes(parse_numbers(sizes, "--sizes"))
    marks = None if inner is None else parse_matrix(inner, "--inner", len(blocks))
    given = sum(value is not None for value in (probabilities, p_in, p_out, density, contrast))
    if degree is not None or within is not None:
        if degree is None or within is None or given or inner is not None or directed:
            raise ValueError("--degree goes with --sizes and --within, and no other model option")
        return SBM.by_degree(blocks, mean_degree=degree, within=within)
    if given == 1 and probabilities is not None:
        if inner is not None:
            raise ValueError("--inner has no meaning beside --probabilities")
        matrix = parse_matrix(probabilities, "--probabilities", len(blocks))
        return SBM(blocks, matrix, directed=directed)
    if given == 2 and p_in is not None and p_out is not None:
        values = one_number(p_in, "--p-in"), one_number(p_out, "--p-out")
        return SBM(blocks, np.where(inner_pairs(len(blocks), marks), *values), directed=directed)
    if given == 2 and density is not None and contrast is not None:
        modular = SBM.modular(blocks, density=density, contrast=contrast, inner=marks)
        return SBM(blocks, modular.probabilities, directed=directed)
    raise ValueError(
        "give exactly one of: --probabilities; --p-in with --p-out; --density with --contrast; "
        "--degree with --within"
    )


def strict_json(value: dict[Any, Any]) -> str:
    """NumPy values become plain ones, NaN and infinities null, and such as dates text."""
    return json.dumps(_plain(value), allow_nan=False, default=str)


def print_json(value: dict[Any, Any], **encoded: str) -> None:
    """`encoded` holds further members that are JSON already."""
    members = "".join(f', "{name}": {text}' for name, text in encoded.items())
    print(strict_json(value).removesuffix("}"), members, "}", sep="")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        if set(map(type, value)) <= {int, float} and math.isfinite(sum(value)):
            return value
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
