"""What `sbmkit fit` is asked to do with a result, whether that is new or was saved.

The fields of these classes are the command's arguments of the same names.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import sbmkit as sk
from sbmkit._notes import note
from sbmkit._options import Unsettled
from sbmkit._text import counted
from sbmkit.commands import _fit_report
from sbmkit.commands._fit_source import network_of
from sbmkit.commands._shared import print_json
from sbmkit.files.output import check_outputs
from sbmkit.files.source import describe
from sbmkit.files.writing import check_result_suffix, check_suffix
from sbmkit.graph import Graph
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.result import Result
from sbmkit.node_data import resolve_truth
from sbmkit.stacks import Snapshots, Stack

type Labels = dict[Hashable, Hashable]


class Known(NamedTuple):
    labels: Labels | None = None
    groups: str | Labels | None = None
    """For pictures: the title of their attribute, or else the labels."""


@dataclass(frozen=True)
class Truth:
    truth: str | None
    label_column: str | None
    truth_header: bool | None
    truth_delimiter: str | None
    truth_encoding: str | None
    comments: str
    encoding: str | None

    def __post_init__(self) -> None:
        own = {self.label_column, self.truth_header, self.truth_delimiter, self.truth_encoding}
        if self.truth is None and own != {None}:
            raise ValueError("--label-column and the other options for --truth need --truth")

    @property
    def options(self) -> list[str]:
        """Those that are in use."""
        return [] if self.truth is None else list(vars(self))

    def read(self, network: Graph | Stack) -> Known:
        if self.truth is None:
            return Known()
        try:
            labels = resolve_truth(
                network,
                self.truth,
                column=self.label_column,
                header=self.truth_header,
                delimiter=self.truth_delimiter,
                comments=self.comments,
                encoding=self.truth_encoding or self.encoding,
            )
        except Unsettled as error:
            raise ValueError(error.message("truth-")) from None
        return Known(labels, self.truth if self.truth in network.attributes else labels)


@dataclass(frozen=True)
class Requests:
    coarsen: int | None
    output: Path | None
    marginals: bool
    changes: Path | None
    plot: Path | None
    report: Path | None
    check: bool
    explain: bool
    missing_links: int | None
    as_json: bool

    def check_files(self, inputs: Iterable[str | None]) -> None:
        """Before any long work."""
        if self.marginals and self.output is None:
            raise ValueError("--marginals needs --output")
        check_outputs([self.output, self.changes, self.plot, self.report], inputs=inputs)
        if self.output is not None:
            check_result_suffix(self.output)
        if self.changes is not None:
            check_suffix(self.changes, ())
        if self.report is not None and self.report.suffix.lower() not in ("", ".html", ".htm"):
            raise ValueError(f"--report writes HTML, so {self.report} should end in .html")
        if self.plot is not None:
            from sbmkit.plot._style import check_figure_path

            check_figure_path(self.plot)

    def check_network(self, network: Graph | Stack) -> None:
        if self.changes is not None and not isinstance(network, Snapshots):
            raise ValueError(
                "--changes needs a network over time; --time names the column of times"
            )

    def check_result(self, result: Result, file: str) -> None:
        self.check_network(network_of(result))
        if not isinstance(result, Fit):
            self.refuse_those_of_fits(
                f"for {describe(file)}, which is of a known model, or one part of a fit"
            )

    def refuse_those_of_fits(self, reason: str) -> None:
        for name in ("check", "missing_links", "coarsen"):
            if getattr(self, name):
                raise ValueError(f"--{name.replace('_', '-')} has no meaning {reason}")

    def fulfil(
        self,
        result: Result,
        known: Known,
        file: str,
        threads: int | None,
        with_scores: bool = False,
    ) -> None:
        result = self._coarsened(result)
        if self.output is not None:
            result.save(self.output, marginals=self.marginals)
        if self.changes is not None:
            _fit_report.save_changes(result, self.changes)
        findings = _fit_report.Findings.of(
            result, known.labels, self.check, self.explain, self.missing_links
        )
        if self.as_json:
            facts = _fit_report.report(result, threads) | findings.as_json()
            print_json(facts, **_fit_report.by_node(result))
        else:
            scores = [_fit_report.scores_table(result)] if with_scores else []
            print("\n\n".join([result.summary(), *scores, *findings.as_text()]))
        if self.plot is not None:
            from matplotlib.figure import Figure

            from sbmkit.plot._style import save_figure

            save_figure(
                sk.plot.overview(result, colour_by=known.groups, figure=Figure()), self.plot
            )
        if self.report is not None:
            title = f"Blocks of {'a network' if file == '-' else Path(file).name}"
            sk.save_report(
                result, self.report, title=title, groups=known.groups, check=findings.check
            )

    def _coarsened(self, result: Result) -> Result:
        if self.coarsen is None or not isinstance(result, Fit):
            return result
        if self.coarsen > result.n_blocks:
            blocks = counted(result.n_blocks, "block")
            note("--coarsen", [f"the fit has only {blocks}, so none is merged"])
        return result.coarsen(min(self.coarsen, result.n_blocks))
