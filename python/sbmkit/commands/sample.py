"""`sbmkit sample`: draw a graph and its planted labels."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbmkit._platform import STANDARD_OUTPUT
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
    from sbmkit.stack_models import Model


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

    Layers or snapshots are written as one table, with a column for the layer or the time. The
    labels of snapshots have a column for each step.
    """
    from sbmkit._arguments import resolve_seed
    from sbmkit._text import counted
    from sbmkit.files import save_labels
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
    output = STANDARD_OUTPUT if output == "-" else output
    if as_json and output == STANDARD_OUTPUT:
        raise ValueError("--json needs --output, as the graph would share standard output with it")
    check_outputs([output, labels])
    holds_blocks = check_suffix(output) in ATTRIBUTE_SUFFIXES
    check_suffix(labels or "", ())
    seed = resolve_seed(seed)
    drawn: Any = model.sample(seed=seed)
    planted = planted_labels(model, drawn)
    moves = planted.ndim > 1
    if holds_blocks and not moves:
        drawn._attributes = {"block": tuple(planted.tolist())}
    drawn.save(output)
    if labels is not None:
        by_step = {f"block_{step}": row for step, row in enumerate(planted)} if moves else None
        save_labels(labels, drawn.names, by_step or {"block": planted})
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


def register(app: typer.Typer) -> None:
    app.command()(sample)
