"""`sbmkit limit`: can this model's blocks be detected, and what would it take?"""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sbmkit.commands import _shared, _stack_options
from sbmkit.commands._reading import NodesOption

if TYPE_CHECKING:
    from sbmkit.model import SBM
    from sbmkit.stack_models import Model, StackModel


# In the units of `work_of`, and the graphs that it may buy.
_BUDGET = 2.5
_FEWEST_INSTANCES, _MOST_INSTANCES = 4, 100


def register(app: typer.Typer) -> None:
    app.command()(limit)


def limit(
    *,
    sizes: _shared.SizesOption = None,
    probabilities: _shared.ProbabilitiesOption = None,
    p_in: _shared.PInOption = None,
    p_out: _shared.POutOption = None,
    density: _shared.DensityOption = None,
    contrast: _shared.ContrastOption = None,
    inner: _shared.InnerOption = None,
    degree: _shared.DegreeOption = None,
    within: _shared.WithinOption = None,
    layer: _stack_options.LayerOption = None,
    layers: _stack_options.LayersOption = None,
    steps: _stack_options.StepsOption = None,
    persistence: _stack_options.PersistenceOption = None,
    network: Annotated[Path | None, typer.Option(help="Estimate the model from this file.")] = None,
    labels: Annotated[str | None, typer.Option(help="A label file or node attribute.")] = None,
    nodes: NodesOption = None,
    power: Annotated[
        float | None,
        typer.Option(help="Find what makes fit see structure in this share of graphs."),
    ] = None,
    accuracy: Annotated[
        float | None, typer.Option(help="Find what makes fit label this share of nodes correctly.")
    ] = None,
    vary: Annotated[
        str | None,
        typer.Option(
            help="size, degree, contrast, layers or steps, for those goals and the plot. If unset, "
            "the layers or steps that the model has, or else the first three."
        ),
    ] = None,
    degree_corrected: Annotated[
        bool | None,
        typer.Option(
            "--degree-corrected/--no-degree-corrected", help="As for fit, which chooses if unset."
        ),
    ] = None,
    instances: Annotated[
        int | None,
        typer.Option(help="Graphs to simulate: a few seconds' worth if unset, and 0 for none."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Of the simulations.")] = 1,
    threads: _shared.ThreadsOption = None,
    snr: Annotated[float, typer.Option(help="The Kesten-Stigum ratio to locate.")] = 1,
    eta: Annotated[float, typer.Option(help="The share of graphs with L > 0 to locate.")] = 0.95,
    add: Annotated[float, typer.Option(help="The share of random edits that add an edge.")] = 0.5,
    plot: Annotated[Path | None, typer.Option(help="Draw the answers to this file.")] = None,
    json: _shared.JsonOption = False,
) -> None:
    """Say whether a model's blocks can be detected at this size, and what would do.

    Give --sizes with --degree and --within, --density and --contrast, --p-in and --p-out, or
    --probabilities. With --density or --degree alone, --power finds the contrast needed.
    With --steps and --persistence, --layers or --layer, it finds the steps or layers needed.
    """
    import sbmkit as sk
    from sbmkit.commands import _limit_report

    if plot is not None:
        from sbmkit.plot._style import check_figure_path

        check_figure_path(plot, inputs=[network, labels, nodes])
    parameters: dict[str, Any] = {
        "p_in": p_in,
        "p_out": p_out,
        "density": density,
        "contrast": contrast,
    }
    others = {probabilities, inner, *parameters.values()}
    model: Model
    if layer:
        beside = others | {degree, within, network, labels, nodes}
        model = _stack_options.parse_layers(layer, sizes, beside)
    elif network or labels or nodes:
        if not (network and labels) or others | {sizes, degree, within} != {None}:
            raise ValueError("--network and --labels go together, in place of the model's options")
        model = _estimate(network, labels, nodes)
    elif degree is not None and sizes is not None and others | {within} == {None}:
        model = _flat(_shared.parse_numbers(sizes, "--sizes"), degree)
    else:
        if density is not None and contrast is None:
            parameters["contrast"] = 0.0
        model = _shared.parse_model(
            sizes, probabilities, inner=inner, degree=degree, within=within, **parameters
        )
    model = _stack_options.stacked(model, layers, steps, persistence)
    marks = None if inner is None else _shared.parse_matrix(inner, "--inner", model.n_blocks)
    hold = "probabilities" if density is None else "density"
    bounds = sk.theory.assess(model, snr=snr, eta=eta, add=add, hold=hold, inner=marks)

    flat = bounds.verdict == "flat"
    goals: dict[str, Any] = {"power": power, "accuracy": accuracy}
    has_goal = power is not None or accuracy is not None
    if vary is not None and not has_goal and plot is None:
        raise ValueError("--vary goes with --power, --accuracy or --plot")
    varied = [vary] if vary is not None else ["contrast"] if flat else _usually_varied(model)
    hold = "degree" if degree is not None or layer else hold
    options: dict[str, Any] = {"seed": seed, "threads": threads}
    options["degree_corrected"] = degree_corrected
    along: dict[str, Any] = {"hold": hold, "inner": marks, **options}
    count = _instances(model, instances)
    studies = [sk.design_study(model, vary=name, **goals, **along) for name in varied * has_goal]
    found = sk.power(model, instances=count, **options) if count and not flat else None
    if plot is not None:
        simulates = found is not None or has_goal or vary is not None
        shown = studies[0].model if flat and studies else model
        _draw(shown, add, along | {"vary": varied[0]} if simulates else None, plot)
    if json:
        simulated = {
            "answer": found and _limit_report.answer(found).lower(),
            "power": found and found.to_dict(),
            "studies": [study.to_dict() for study in studies],
        }
        _shared.print_json(simulated | bounds.to_dict())
    else:
        print(_limit_report.describe(bounds, found, studies, goals, hold, degree_corrected))


def _usually_varied(model: Model) -> list[str]:
    from sbmkit.stack_models import StackModel

    return [f"{model._noun}s"] if isinstance(model, StackModel) else ["size", "degree", "contrast"]


def _instances(model: Model, given: int | None) -> int:
    from sbmkit._arguments import whole_number
    from sbmkit.experiments.power import work_of

    if given is not None:
        return given and whole_number(given, "--instances, unless it is 0,", least=2)
    affordable = int(_BUDGET / work_of(model))
    return min(affordable, _MOST_INSTANCES) if affordable >= _FEWEST_INSTANCES else 0


def _flat(sizes: list[float], degree: float) -> SBM:
    from sbmkit._arguments import one_number
    from sbmkit.model import SBM, block_sizes

    others = int(block_sizes(sizes).sum()) - 1
    density = one_number(degree, "--degree", most=others) / max(others, 1)
    return SBM.modular(sizes, density=density, contrast=0)


def _estimate(network: Path, labels: str, nodes: str | None) -> SBM:
    from sbmkit.convert import one_graph
    from sbmkit.model import SBM
    from sbmkit.node_data import resolve_truth

    graph = one_graph(network, nodes=nodes)
    model = SBM.estimate(graph, resolve_truth(graph, labels))
    warnings.warn(
        "these answers take the labels as true. Labels that were fitted to this network look "
        "detectable even if it is random.",
        stacklevel=1,
    )
    return model


def _draw(model: Model, add: float, power_curve: dict[str, Any] | None, path: Path) -> None:
    """Without the options of a power curve, η by size takes its place."""
    from sbmkit import plot
    from sbmkit.plot._style import new_figure, save_figure, title_panels
    from sbmkit.stack_models import StackModel

    if isinstance(model, StackModel):
        _draw_stack(model, power_curve, path)
        return
    figure, axes = new_figure(2, 2, (10, 7.6))
    if power_curve is None:
        plot.eta_by_size(model, ax=axes[0, 0])
    else:
        plot.power_curve(model, ax=axes[0, 0], **power_curve)
    plot.density_matrix(model, ax=axes[0, 1])
    plot.llr_distribution(model, ax=axes[1, 0])
    plot.noise_decay(model, add=add, ax=axes[1, 1])
    first = "A bound at other sizes" if power_curve is None else "Power, by simulation"
    title_panels(axes.flat, (first, "The model", "Evidence in one graph", "Noise"))
    save_figure(figure, path)


def _draw_stack(model: StackModel, power_curve: dict[str, Any] | None, path: Path) -> None:
    from sbmkit.plot import power
    from sbmkit.plot._style import new_figure, save_figure, title_panels

    titles = ["Power, by simulation"] * (power_curve is not None) + ["A bound for large graphs"]
    figure, _ = new_figure(1, len(titles), (5 * len(titles), 4.2))
    if power_curve is not None:
        power.power_curve(model, ax=figure.axes[0], **power_curve)
    power.ratio_curve(model, figure.axes[-1])
    title_panels(figure.axes, titles)
    save_figure(figure, path)
