"""`sbmkit sweep`: run an experiment over a grid."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbmkit.commands._shared import (
    DirectedOption,
    InnerOption,
    JsonOption,
    SchedulerOption,
    SeedOption,
    SizesOption,
    ThreadsOption,
    parse_matrix,
    parse_model,
    parse_numbers,
    print_json,
    strict_json,
)

if TYPE_CHECKING:
    import xarray

_LONGEST_AXIS = 100_000
_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def _option(name: str, text: str, metavar: str | None, panel: str) -> Any:
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel=panel)


def sweep(
    sizes: SizesOption = None,
    density: Annotated[
        str | None, _option("--density", "Fraction of all pairs that are joined.", "AXIS", "Model")
    ] = None,
    contrast: Annotated[
        str | None, _option("--contrast", "p_in minus p_out.", "AXIS", "Model")
    ] = None,
    nodes: Annotated[
        str | None, _option("--nodes", "Nodes in all; --sizes gives proportions.", "AXIS", "Model")
    ] = None,
    inner: InnerOption = None,
    probabilities: Annotated[
        list[str] | None,
        _option("--probabilities", "Any matrix; repeat it for more models.", "MATRIX", "Model"),
    ] = None,
    directed: DirectedOption = False,
    noise: Annotated[str, _option("--noise", "Random edits of each graph.", "AXIS", "Model")] = "0",
    add: Annotated[float, _option("--add", "Share of edits that add an edge.", "P", "Model")] = 0.5,
    method: Annotated[
        str,
        _option(
            "--method", "mcmc, anneal, bp, spectral, fit or FILE.py:FUNCTION.", "NAME", "Method"
        ),
    ] = "mcmc",
    name: Annotated[
        str | None, _option("--name", "Identifies a function in the store.", "TEXT", "Method")
    ] = None,
    start: Annotated[
        str | None, _option("--start", "blind (the default) or planted.", "NAME", "Method")
    ] = None,
    prior: Annotated[
        str | None,
        _option("--prior", "uniform (mcmc's default), proportional or fixed.", "NAME", "Method"),
    ] = None,
    burn_in: Annotated[
        int | None, _option("--burn-in", "Sweeps that mcmc discards; 200 if unset.", "N", "Method")
    ] = None,
    sweeps: Annotated[
        int | None, _option("--sweeps", "Sweeps; for mcmc, 1,000 if unset.", "N", "Method")
    ] = None,
    align: Annotated[
        bool | None,
        _option("--align/--no-align", "Undo mcmc's label switching; on if unset.", None, "Method"),
    ] = None,
    instances: Annotated[int, typer.Option(help="Graphs at each point.", metavar="N")] = 100,
    store: Annotated[
        Path | None,
        typer.Option(
            help="A NetCDF file that is saved as the work goes; the same command continues it.",
            metavar="FILE",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="The means at each point as .csv, .tsv or .json; or a store, as .nc.",
            metavar="FILE",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(help="Draw curves, or a phase diagram for two long axes.", metavar="FILE"),
    ] = None,
    seed: SeedOption = None,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw graphs, infer their blocks and score them, at each point of a grid.

    An AXIS is a number, a list such as 0.06,0.09,0.12, or FIRST:LAST:COUNT such as -0.2:0.2:21.
    """
    from sbmkit import experiments
    from sbmkit._executors import connected
    from sbmkit.experiments.store import names_a_store
    from sbmkit.experiments.table import summary_table
    from sbmkit.files.output import check_outputs

    grid = _parse_grid(sizes, density, contrast, nodes, inner, probabilities, directed)
    grid["noise"] = _parse_axis(noise, "--noise", whole=True)
    source, _, function = method.rpartition(":")
    if output is not None and names_a_store(output):
        if store is not None:
            raise ValueError(f"--output {output} and --store {store} both name a store")
        store, output = output, None
    if output is not None and output.suffix.lower() not in (".json", *_SEPARATORS):
        raise ValueError(f"cannot write {output}: use the suffix .csv, .tsv, .json or .nc")
    if plot is not None:
        _check_plot(plot, grid)
    if plot or output:
        check_outputs([plot, output, store], inputs=[source])
    chosen = _load_function(source, function) if source else method
    with connected(scheduler) as client:
        data = experiments.sweep(
            **grid,
            add=add,
            instances=instances,
            method=chosen,
            name=name,
            start=start,
            prior=prior,
            burn_in=burn_in,
            sweeps=sweeps,
            align=align,
            seed=seed,
            threads=threads,
            store=store,
            client=client,
        )
    if not data["completed"].any():
        raise ValueError("every instance failed")
    if output is not None:
        _save_summaries(data, output)
    if as_json:
        print_json(_report(data))
    else:
        print(summary_table(data))
        said = "{instances:,} instances a point; {method} from a {start} start; seed {seed}."
        print(said.format(**data.attrs), file=sys.stderr)
    if plot is not None:
        _draw(data, plot)


def _report(data: xarray.Dataset) -> dict[str, Any]:
    from sbmkit.experiments.table import summary_rows

    attributes = {key: value for key, value in data.attrs.items() if key != "settings"}
    return attributes | {"points": summary_rows(data)}


def _save_summaries(data: xarray.Dataset, path: Path) -> None:
    import pandas as pd

    from sbmkit.files.output import atomic_path

    report = _report(data)
    with atomic_path(path) as temporary:
        if separator := _SEPARATORS.get(path.suffix.lower()):
            pd.DataFrame(report["points"]).to_csv(temporary, sep=separator, index=False)
        else:
            temporary.write_text(strict_json(report) + "\n")


def _parse_axis(text: str, option: str, *, whole: bool = False) -> float | list[float]:
    if ":" not in text:
        values = parse_numbers(text, option)
        return values if len(values) > 1 else values[0]
    parts = [parse_numbers(part, option) for part in text.split(":")]
    if [len(part) for part in parts] != [1, 1, 1] or not math.isfinite(sum(map(sum, parts))):
        raise ValueError(f"{option} takes a range as FIRST:LAST:COUNT, not {text!r}")
    (first,), (last,), (count,) = parts
    if not (count.is_integer() and 2 <= count <= _LONGEST_AXIS):
        raise ValueError(
            f"in {option} {text}, the last part counts the points: from 2 to {_LONGEST_AXIS:,}"
        )
    # Rounded, so that the points are the numbers that one would type to select them.
    digits = 0 if whole else 13 - math.floor(math.log10(max(abs(first), abs(last)) or 1))
    steps = (first + (last - first) * step / (count - 1) for step in range(int(count)))
    return [round(value, digits) + 0.0 for value in steps]


def _parse_grid(
    sizes: str | None,
    density: str | None,
    contrast: str | None,
    nodes: str | None,
    inner: str | None,
    probabilities: list[str] | None,
    directed: bool,
) -> dict[str, Any]:
    if probabilities and {density, contrast, nodes, inner} == {None}:
        return {
            "models": [parse_model(sizes, matrix, directed=directed) for matrix in probabilities]
        }
    if directed:
        raise ValueError("--directed goes with --sizes and --probabilities")
    if probabilities or sizes is None or density is None or contrast is None:
        raise ValueError("give --sizes, with either --density and --contrast or --probabilities")
    blocks = parse_numbers(sizes, "--sizes")
    return {
        "sizes": blocks,
        "inner": None if inner is None else parse_matrix(inner, "--inner", len(blocks)),
        "n_nodes": None if nodes is None else _parse_axis(nodes, "--nodes", whole=True),
        "density": _parse_axis(density, "--density"),
        "contrast": _parse_axis(contrast, "--contrast"),
    }


def _load_function(source: str, name: str) -> Any:
    import pkgutil
    import runpy

    try:
        if source.endswith(".py"):
            sys.path.append(str(Path(source).absolute().parent))
            function = runpy.run_path(source).get(name)
        else:
            function = pkgutil.resolve_name(f"{source}:{name}")
    except Exception as error:
        raise ValueError(f"cannot load {source}: {type(error).__name__}: {error}") from None
    if not callable(function):
        raise ValueError(f"{source} has no function {name!r}")
    return function


def _check_plot(path: Path, grid: dict[str, Any]) -> None:
    from sbmkit.plot._style import check_figure_path

    check_figure_path(path)
    axes = [values for name, values in grid.items() if name not in ("sizes", "inner")]
    count = sum(isinstance(values, list) and len(values) > 1 for values in axes)
    if count not in (1, 2):
        raise ValueError(f"--plot needs a grid that varies along one or two axes, not {count}")


def _draw(data: xarray.Dataset, path: Path) -> None:
    from sbmkit import plot
    from sbmkit.plot._style import new_figure, save_figure

    lengths = {dim: length for dim, length in data["valid"].sizes.items() if length > 1}
    figure, ax = new_figure(1, 1, (6.4, 4.8))
    if len(lengths) == 2 and min(lengths.values()) > 4:
        plot.phase_diagram(data, ax=ax)
    else:
        plot.transition(data, along=str(max(reversed(lengths), key=lengths.__getitem__)), ax=ax)
    save_figure(figure, path)


def register(app: typer.Typer) -> None:
    app.command()(sweep)
