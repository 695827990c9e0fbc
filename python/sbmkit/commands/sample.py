"""`sbmkit sample`: draw a graph and its planted labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbmkit.commands import _stack_options
from sbmkit.commands._shared import (
    ContrastOption,
    DegreeOption,
    DensityOption,
    DirectedOption,
    InnerOption,
    JsonOption,
    PInOption,
    POutOption,
    ProbabilitiesOption,
    SeedOption,
    SizesOption,
    WithinOption,
    parse_model,
    print_json,
)

if TYPE_CHECKING:
    from sbmkit._arguments import Integers
    from sbmkit.stack_models import Model

_STANDARD_OUTPUT = "/dev/stdout"


def sample(
    sizes: SizesOption = None,
    probabilities: ProbabilitiesOption = None,
    p_in: PInOption = None,
    p_out: POutOption = None,
    density: DensityOption = None,
    contrast: ContrastOption = None,
    inner: InnerOption = None,
    degree: DegreeOption = None,
    within: WithinOption = None,
    directed: DirectedOption = False,
    layer: _stack_options.LayerOption = None,
    layers: _stack_options.LayersOption = None,
    steps: _stack_options.StepsOption = None,
    persistence: _stack_options.PersistenceOption = None,
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help="The graph: an edge list, or .csv, .graphml, .gexf, .gml, .net or .mtx, each also "
            "with .gz. Standard output if unset.",
            show_default=False,
        ),
    ] = "-",
    labels: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Each node's planted block, as CSV.")
    ] = None,
    seed: SeedOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw a graph from a stochastic block model. Nodes fill the blocks in order, from node 0.

    Layers or snapshots are written as one table, with a column for the layer or the time.
    """
    from sbmkit._arguments import resolve_seed
    from sbmkit._text import counted
    from sbmkit.files.output import check_outputs
    from sbmkit.files.writing import ATTRIBUTE_SUFFIXES, check_suffix
    from sbmkit.stack_models import StackModel, planted_labels

    model: Model
    parameters: dict[str, Any] = {"p_in": p_in, "p_out": p_out, "density": density}
    parameters |= {"contrast": contrast, "inner": inner, "degree": degree, "within": within}
    if layer:
        beside = {probabilities, *parameters.values()}
        model = _stack_options.parse_layers(layer, sizes, beside, directed)
    else:
        model = parse_model(sizes, probabilities, directed=directed, **parameters)
    model = _stack_options.stacked(model, layers, steps, persistence)
    output = _STANDARD_OUTPUT if output == "-" else output
    if as_json and output == _STANDARD_OUTPUT:
        raise ValueError("--json needs --output, as the graph would share standard output with it")
    check_outputs([output, labels])
    holds_blocks = check_suffix(output) in ATTRIBUTE_SUFFIXES
    check_suffix(labels or "", ())
    seed = resolve_seed(seed)
    drawn: Any = model.sample(seed=seed)
    planted = planted_labels(model, drawn)
    if holds_blocks and planted.ndim == 1:
        drawn._attributes = {"block": tuple(planted.tolist())}
    drawn.save(output)
    if labels is not None:
        _save_planted(labels, planted)
    graphs = {model._noun: model.n_graphs} if isinstance(model, StackModel) else {}
    if as_json:
        counts = {"n_nodes": drawn.n_nodes, "n_edges": drawn.n_edges, "n_blocks": model.n_blocks}
        print_json(
            counts | {f"n_{noun}s": count for noun, count in graphs.items()} | {"seed": seed}
        )
    else:
        spread = "".join(f" over {counted(count, noun)}" for noun, count in graphs.items())
        print(
            f"Drew {counted(drawn.n_nodes, 'node')} in {counted(model.n_blocks, 'block')} and "
            f"{counted(drawn.n_edges, 'edge')}{spread} with seed {seed}.",
            file=sys.stderr,
        )


def _save_planted(path: Path, planted: Integers) -> None:
    """A row for each node or, if nodes move, for each node at each time."""
    import numpy as np

    from sbmkit.files import save_labels

    if planted.ndim == 1:
        save_labels(path, range(len(planted)), {"block": planted})
    else:
        times, nodes = np.indices(planted.shape).reshape(2, -1)
        save_labels(path, nodes.tolist(), {"time": times, "block": planted.ravel()})


def register(app: typer.Typer) -> None:
    app.command()(sample)
