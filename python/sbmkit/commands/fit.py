"""`sbmkit fit`: blocks, certainty and verdict for a network."""

import re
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
    file: Annotated[str, typer.Argument(help="A network file, or - for standard input.")],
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
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="Write blocks and certainties: .csv, or .graphml."),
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
        str | None, _option("--init", "Start from a label file or node attribute.", "LABELS")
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
    """
    import sbmkit as sk
    from sbmkit._notes import note
    from sbmkit._options import Unsettled
    from sbmkit._text import counted
    from sbmkit.files.output import check_outputs
    from sbmkit.files.writing import ATTRIBUTE_SUFFIXES, check_suffix
    from sbmkit.node_data import resolve_truth

    options = _given(method=method, operator=operator, sweeps=sweeps, seed=seed, threads=threads)
    unknown_only = _given(
        blocks=blocks,
        degree_corrected=degree_corrected,
        nested=nested,
        weight_model=weight_model,
        runs=runs,
        objective=objective,
        effort=effort,
        alpha=alpha,
        beta1=beta1,
        beta2=beta2,
    )
    model = None
    numbers = _given(
        p_in=p_in, p_out=p_out, density=density, contrast=contrast, degree=degree, within=within
    )
    if numbers or _given(sizes=sizes, probabilities=probabilities, prior=prior):
        model = shared.parse_model(sizes, probabilities, **numbers)
        of_fits = _given(fixed=fixed, scheduler=scheduler, check=check or None)
        if unused := unknown_only | of_fits | _given(missing_links=missing_links, coarsen=coarsen):
            name = next(iter(unused)).replace("_", "-")
            raise ValueError(f"--{name} has no meaning when --sizes gives the model")
    n_blocks = _parse_blocks(unknown_only.pop("blocks", None))
    if marginals and output is None:
        raise ValueError("--marginals needs --output")
    if weight is not None and no_weight:
        raise ValueError("give either --weight or --no-weight")
    if truth is None and {label_column, truth_header, truth_delimiter, truth_encoding} != {None}:
        raise ValueError("--label-column and the other options for --truth need --truth")
    check_outputs(
        [output, changes, plot, report], inputs=[file, truth, nodes, init, fixed, nonrespondents]
    )
    if output is not None:
        check_suffix(output, ATTRIBUTE_SUFFIXES)
    if changes is not None:
        check_suffix(changes, ())
    if report is not None and report.suffix.lower() not in ("", ".html", ".htm"):
        raise ValueError(f"--report writes HTML, so {report} should end in .html")
    if plot is not None:
        from sbmkit.plot._style import check_figure_path

        check_figure_path(plot)

    graph = sk.read_graph(
        file,
        directed=directed,
        bipartite=bipartite,
        weight=False if no_weight else weight,
        layer=layer,
        time=time,
        window=window,
        nodes=nodes,
        nonrespondents=nonrespondents,
        format=format,
        header=header,
        delimiter=delimiter,
        columns=columns,
        comments=comments,
        text_names=text_names,
        decimal=decimal,
        sheet=sheet,
        encoding=encoding,
    )
    graphs = [graph] if isinstance(graph, sk.Graph) else graph.values()
    if changes is not None and not isinstance(graph, sk.Snapshots):
        raise ValueError("--changes needs a network over time; --time names the column of times")
    if model is not None and not isinstance(graph, sk.Graph):
        raise ValueError(
            f"--sizes gives the model of one graph, and this has {counted(len(graph), graph.noun)}"
        )
    if isinstance(n_blocks, tuple) and any(each.sides is None for each in graphs):
        raise ValueError(f"--blocks {blocks} needs a bipartite network; --bipartite reads one")
    known = None
    if truth is not None:
        try:
            known = resolve_truth(
                graph,
                truth,
                column=label_column,
                header=truth_header,
                delimiter=truth_delimiter,
                comments=comments,
                encoding=truth_encoding or encoding,
            )
        except Unsettled as error:
            raise ValueError(error.message("truth-")) from None
    for name, source in _given(init=init, fixed=fixed).items():
        options[name] = resolve_truth(graph, source, comments=comments, encoding=encoding)
    result: sk.Fit | sk.Inference
    if model is not None:
        result = sk.infer(graph, model, **options, **_given(prior=prior))
    elif scheduler is None:
        result = sk.fit(graph, n_blocks=n_blocks, **options, **unknown_only)
    else:
        from sbmkit.experiments.executors import connected

        with connected(scheduler) as client:
            result = sk.fit(graph, n_blocks=n_blocks, client=client, **options, **unknown_only)

    if coarsen is not None and isinstance(result, sk.Fit):
        if coarsen > result.n_blocks:
            note(
                "--coarsen",
                [f"the fit has only {counted(result.n_blocks, 'block')}, so none is merged"],
            )
        result = result.coarsen(min(coarsen, result.n_blocks))
    if output is not None:
        result.save(output, marginals=marginals)
    from sbmkit.commands import _fit_report

    if changes is not None:
        _fit_report.save_changes(result, changes)
    findings = _fit_report.Findings.of(result, known, check, missing_links)
    if as_json:
        facts = _fit_report.report(result, threads) | findings.as_json()
        shared.print_json(facts, **_fit_report.by_node(result))
    else:
        several = isinstance(n_blocks, range | list) and len(set(n_blocks)) > 1
        scanned = [_fit_report.scores_table(result)] if several else []
        print("\n\n".join([result.summary(), *scanned, *findings.as_text()]))
    groups = truth if truth in graph.attributes else known
    if plot is not None:
        from matplotlib.figure import Figure

        from sbmkit.plot._style import save_figure

        save_figure(sk.plot.overview(result, colour_by=groups, figure=Figure()), plot)
    if report is not None:
        title = f"Blocks of {'a network' if file == '-' else Path(file).name}"
        sk.save_report(result, report, title=title, groups=groups, check=findings.check)


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _parse_blocks(text: str | None) -> range | list[int] | tuple[int, int] | None:
    if text is None:
        return None
    if sides := re.fullmatch(r"\s*(\d+)\s*\+\s*(\d+)\s*", text):
        return int(sides[1]), int(sides[2])
    if ends := re.fullmatch(r"\s*(\d+)\s*(?:\.\.|-|:)\s*(\d+)\s*", text):
        if int(ends[1]) <= int(ends[2]):
            return range(int(ends[1]), int(ends[2]) + 1)
    elif re.fullmatch(r"\s*\d+(\s*,\s*\d+)*\s*", text):
        return [int(word) for word in text.split(",")]
    raise ValueError(
        f"--blocks takes a number, a list, a range such as 3..5, or 4+3 for two sides, not {text!r}"
    )


def register(app: typer.Typer) -> None:
    app.command()(fit)
