"""The options that make a model of layers or of snapshots."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbmkit.commands._shared import parse_matrix, parse_numbers

if TYPE_CHECKING:
    from sbmkit.stack_models import LayeredSBM, Model


def _option(name: str, text: str, metavar: str) -> Any:
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel="Layers and time")


LayerOption = Annotated[
    list[str] | None,
    _option(
        "--layer",
        'Once for each layer: its mean degree and share within blocks, as "advice=4,0.8", or its '
        'probabilities, as "0.3,0.2;0.2,0.3". The name is optional.',
        "LAYER",
    ),
]
LayersOption = Annotated[
    int | None, _option("--layers", "So many copies of the model, or of --layer in turn.", "N")
]
StepsOption = Annotated[int | None, _option("--steps", "Snapshots of the model; 10 if unset.", "N")]
PersistenceOption = Annotated[
    float | None,
    _option(
        "--persistence",
        "The chance that a node keeps its block at a step, or else draws it anew; 0.8 if unset.",
        "P",
    ),
]


def parse_layers(
    texts: list[str], sizes: str | None, beside: set[Any], directed: bool = False
) -> LayeredSBM:
    """`beside` holds the values of the other options that describe a model."""
    from sbmkit.model import SBM, block_sizes
    from sbmkit.stack_models import LayeredSBM

    if sizes is None or beside != {None}:
        raise ValueError("--layer goes with --sizes, in place of the model's other options")
    blocks, layers = block_sizes(parse_numbers(sizes, "--sizes")), {}
    for place, text in enumerate(texts):
        title, _, values = text.rpartition("=")
        if (name := title.strip() or place) in layers:
            raise ValueError(f"two layers are named {name!r}")
        numbers = parse_numbers(values.replace(";", " "), "--layer")
        if len(numbers) == 2 and not directed:
            layers[name] = SBM.by_degree(blocks, mean_degree=numbers[0], within=numbers[1])
        elif len(numbers) == len(blocks) ** 2:
            layers[name] = SBM(
                blocks, parse_matrix(values, "--layer", len(blocks)), directed=directed
            )
        else:
            raise ValueError(
                f"--layer takes {len(blocks)} rows of probabilities or, if undirected, a mean "
                f"degree and a share within blocks, not {text!r}. A number of layers is --layers"
            )
    return LayeredSBM(layers)


def stacked(
    model: Model, layers: int | None, steps: int | None, persistence: float | None
) -> Model:
    """The model as it is, if none of the options is given."""
    from sbmkit.stack_models import DynamicSBM, LayeredSBM, StackModel

    in_time: dict[str, Any] = {"steps": steps, "persistence": persistence}
    in_time = {name: value for name, value in in_time.items() if value is not None}
    if in_time:
        if layers is not None or isinstance(model, StackModel):
            raise ValueError("a model has layers or steps, not both")
        return DynamicSBM(model, **in_time)
    if layers is None:
        return model
    return (model if isinstance(model, StackModel) else LayeredSBM([model]))._repeated(layers)
