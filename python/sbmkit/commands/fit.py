"""`sbmkit fit`: blocks, certainty and verdict for a network."""

from pathlib import Path
from typing import Annotated, Any

import typer

from sbmkit.commands import _reading as reading
from sbmkit.commands import _shared as shared


def _option(name: str, text: str, metavar: str | None = None, panel: str = "Method") -> Any:
    return typer.Option(name, help=text, metavar=metavar, rich_help_panel=panel)


_METHODS = (
    "auto, greedy, tabu, allocation, bp, spectral or largest-gaps; "
    "with --sizes: mcmc, anneal, bp or spectral."
)


def fit(
    context: typer.Context,
    file: Annotated[
        str, typer.Argument(help="A network file, a saved fit, or - for standard input.")
    ],
    blocks: Annotated[
        str | None,
        typer.Option(
            "--blocks",
            "-k",
            help="A number, a range such as 3..5, or 4+3 for two sides.",
            metavar="K",
        ),
    ] = None,
    degree_corrected: Annotated[
        bool | None,
        typer.Option(
            "--degree-corrected/--no-degree-corrected",
            help="Keep blocks from following degree, as by default, or let them.",
        ),
    ] = None,
    coarsen: Annotated[
        int | None,
        typer.Option("--coarsen", help="Merge the blocks found into so many.", metavar="K", min=1),
    ] = None,
    attributes: Annotated[
        list[str] | None,
        typer.Option(
            "--attributes",
            help="Node attributes to use as evidence: a,b,c or a file. It may be repeated.",
            metavar="TITLES",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="Write blocks and certainties: .csv or .graphml; or the whole fit: .nc.",
        ),
    ] = None,
    marginals: Annotated[
        bool, typer.Option("--marginals", help="Add each block's probability to --output.")
    ] = False,
    changes: Annotated[
        Path | None, typer.Option("--changes", help="Over time, write who changed and when: .csv.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", help="Draw the result: .png, .pdf or .svg.")
    ] = None,
    report: Annotated[
        Path | None, typer.Option("--report", help="Write a report to explore: .html.")
    ] = None,
    truth: Annotated[
        str | None, typer.Option("--truth", help="Compare with a label file or node attribute.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Say what the model misses, by simulation.")
    ] = False,
    explain: Annotated[
        bool,
        typer.Option("--explain", help="List how far each node attribute bears on the blocks."),
    ] = False,
    missing_links: Annotated[
        int | None, typer.Option("--missing-links", help="List the likeliest absent edges.", min=1)
    ] = None,
    as_json: shared.JsonOption = False,
    seed: shared.SeedOption = None,
    threads: shared.ThreadsOption = None,
    method: Annotated[str | None, _option("--method", _METHODS, "NAME")] = None,
    objective: Annotated[
        str | None, _option("--objective", "bayesian or likelihood.", "NAME")
    ] = None,
    operator: Annotated[
        str | None, _option("--operator", "bethe-hessian, modularity or adjacency.", "NAME")
    ] = None,
    nested: Annotated[
        bool | None,
        _option("--nested/--no-nested", "Look for levels above the blocks; on if unset."),
    ] = None,
    effort: Annotated[float | None, _option("--effort", "Scales the search; 1 if unset.")] = None,
    sweeps: Annotated[int | None, _option("--sweeps", "The length of each chain.")] = None,
    runs: Annotated[
        int | None, _option("--runs", "Independent searches; as needed if unset.")
    ] = None,
    init: Annotated[
        str | None,
        _option("--init", "Start from a label file, node attribute or saved fit.", "LABELS"),
    ] = None,
    fixed: Annotated[
        str | None, _option("--fixed", "Hold the nodes that have such a label.", "LABELS")
    ] = None,
    scheduler: shared.SchedulerOption = None,
    alpha: Annotated[float | None, _option("--alpha", "Prior on sizes; 0.5 if unset.")] = None,
    beta1: Annotated[float | None, _option("--beta1", "Prior edges; 0.5 if unset.")] = None,
    beta2: Annotated[float | None, _option("--beta2", "Prior non-edges; 0.5 if unset.")] = None,
    sizes: shared.SizesOption = None,
    probabilities: shared.ProbabilitiesOption = None,
    p_in: shared.PInOption = None,
    p_out: shared.POutOption = None,
    density: shared.DensityOption = None,
    contrast: shared.ContrastOption = None,
    degree: shared.DegreeOption = None,
    within: shared.WithinOption = None,
    prior: Annotated[
        str | None, _option("--prior", "proportional, uniform or fixed.", "NAME", "Model")
    ] = None,
    nodes: reading.NodesOption = None,
    directed: reading.DirectedOption = None,
    bipartite: reading.BipartiteOption = None,
    weight: reading.WeightOption = None,
    no_weight: reading.NoWeightOption = False,
    layer: reading.LayerOption = None,
    time: reading.TimeOption = None,
    window: reading.WindowOption = None,
    nonrespondents: reading.NonrespondentsOption = None,
    weight_model: Annotated[
        str | None,
        _option("--weight-model", "auto, counts, lognormal, normal, ranks or correlation.", "NAME"),
    ] = None,
    format: reading.FormatOption = None,
    header: reading.HeaderOption = None,
    delimiter: reading.DelimiterOption = None,
    columns: reading.ColumnsOption = None,
    comments: reading.CommentsOption = "#%",
    text_names: reading.TextNamesOption = False,
    decimal: reading.DecimalOption = None,
    sheet: reading.SheetOption = None,
    encoding: reading.EncodingOption = None,
    label_column: reading.LabelColumnOption = None,
    truth_header: reading.TruthHeaderOption = None,
    truth_delimiter: reading.TruthDelimiterOption = None,
    truth_encoding: reading.TruthEncodingOption = None,
) -> None:
    """Find a network's blocks, each node's certainty, and a verdict.

    With --sizes and --probabilities the model is taken as known.

    A fit that was saved with --output fit.nc is used as it is, without fitting again.
    """
    arguments = dict(locals())
    from sbmkit.commands._fit_method import Method
    from sbmkit.commands._fit_requests import Requests, Truth
    from sbmkit.commands._fit_source import load_fit, network_of, read_network
    from sbmkit.files.netcdf import holds_a_fit

    requests, labels = shared.picked(Requests, arguments), shared.picked(Truth, arguments)
    if holds_a_fit(file):
        requests.check_files(inputs=[file, truth])
        result = load_fit(file, context, threads, still_used=[*vars(requests), *labels.options])
        requests.check_result(result, file)
        requests.fulfil(result, labels.read(network_of(result)), file, threads)
        return
    chosen = Method(arguments)
    if chosen.model is not None:
        requests.refuse_those_of_fits("when --sizes gives the model")
    requests.check_files(inputs=[file, truth, nodes, nonrespondents, *chosen.files])
    network = read_network(file, arguments)
    requests.check_network(network)
    known = labels.read(network)
    requests.fulfil(chosen.run(network), known, file, threads, chosen.compares_counts)


def register(app: typer.Typer) -> None:
    app.command()(fit)
