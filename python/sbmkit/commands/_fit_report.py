"""What `sbmkit fit` prints beside the summary, and with `--json`."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass
from json.encoder import encode_basestring_ascii
from typing import TYPE_CHECKING, Any

import numpy as np

import sbmkit as sk
from sbmkit._text import printable
from sbmkit.files.rows import Part, Rows
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.known_model.result import Inference
from sbmkit.plot._groups import group_names
from sbmkit.report.comparison import HOLDS, Comparison

if TYPE_CHECKING:
    import pandas

    from sbmkit.inference.fitting.checking import ModelCheck

_MOST_BLOCKS_IN_JSON = 2000


@dataclass(frozen=True)
class Findings:
    """What the options asked of a result."""

    comparison: Comparison | None
    check: ModelCheck | None
    links: pandas.DataFrame | None

    @classmethod
    def of(
        cls,
        result: Fit | Inference,
        known: dict[Hashable, Hashable] | None,
        check: bool,
        missing_links: int | None,
    ) -> Findings:
        fit = result if isinstance(result, Fit) else None
        return cls(
            Comparison.of(result, known) if known else None,
            fit.check(seed=fit.seed) if fit and check else None,
            fit.missing_links(missing_links) if fit and missing_links else None,
        )

    def as_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if self.comparison:
            found["truth"] = self.comparison.scores["block"]
            if "group" in self.comparison.scores:
                found["truth_consensus"] = self.comparison.scores["group"]
        if self.check:
            statistics = self.check.table.to_dict("index")
            found["check"] = {"statistics": statistics, "misses": self.check.misses}
        if self.links is not None:
            named = self.links.astype({"source": str, "target": str})
            found["missing_links"] = named.to_dict("records")
        return found

    def as_text(self) -> list[str]:
        parts = []
        if self.comparison:
            parts += ["\n".join(self.comparison.sentences), _holdings(self.comparison)]
        if self.check:
            parts.append(repr(self.check))
        if self.links is not None:
            rows = self.links[["source", "target", "probability"]].itertuples(index=False)
            lines = [f"  {chance:.3f}   {printable(a)} - {printable(b)}" for a, b, chance in rows]
            parts.append("\n".join(["Likeliest missing links", *lines]))
        return parts


def _holdings(comparison: Comparison) -> str:
    names = group_names(comparison.leading)
    rows = [(comparison.leading.noun, HOLDS)]
    rows += [(names[group], held) for group, held in comparison.holdings.items()]
    width = max(len(name) for name, _ in rows)
    lines = [f"  {name:>{width}}   {held}" for name, held in rows]
    return "\n".join(lines + [f"  {comparison.omitted}"] * bool(comparison.omitted))


def scores_table(result: Fit | Inference) -> str:
    assert isinstance(result, Fit)
    lines = ["  blocks   log probability of the best partition; higher is better"]
    for count, score in result.scores.items():
        lines.append(f"  {count:6,}   {score:15.3f}" + "   chosen" * (count == result.n_blocks))
    return "\n".join(lines)


def report(result: Fit | Inference, threads: int | None) -> dict[str, Any]:
    listed = result.n_blocks <= _MOST_BLOCKS_IN_JSON or not isinstance(result, Fit)
    return {
        "n_nodes": result.graph.n_nodes,
        "n_edges": result.graph.n_edges,
        "n_unobserved": result.graph.n_unobserved,
        "n_blocks": result.n_blocks,
        **(_of_fit(result) if isinstance(result, Fit) else _of_known_model(result, threads)),
        "method": result.method,
        "seed": result.seed,
        "sizes": result.model.sizes if listed else np.bincount(result.labels),
        "probabilities": result.model.probabilities if listed else None,
    }


def by_node(result: Fit | Inference) -> dict[str, str]:
    """The members that have a value for each node, as JSON; `json` takes several times as long."""
    names = result.graph.names
    keys: list[Part] = (
        ['"', names, '"']
        if isinstance(names, range)
        else [list(map(encode_basestring_ascii, map(str, names)))]
    )
    members = {}
    columns = {"labels": result.labels, "certainty": result.certainty.round(4)}
    if isinstance(result, Fit):
        columns["consensus"] = result.consensus().labels
    for title, values in columns.items():
        text = Rows(len(names), [*keys, ": ", values, ", "]).spelled(slice(None)).decode()
        members[title] = "{" + text.removesuffix(", ") + "}"
    return members


def _of_fit(fit: Fit) -> dict[str, Any]:
    posterior, simple = fit.block_count_posterior, not fit.graph._kinds()
    return {
        "structured": fit.structured,
        "converged": fit.converged,
        "continuum": fit.continuum,
        "log_joint": fit.log_joint,
        "evidence": asdict(fit.evidence),
        "description_length": fit.description_length,
        "agreement": fit.agreement and asdict(fit.agreement),
        "snr": fit.snr if simple and fit.n_blocks <= _MOST_BLOCKS_IN_JSON else None,
        "unseen_contrast": fit.unseen_contrast,
        "directed": fit.graph.directed,
        "weighted": fit.graph.weights is not None,
        "block_sides": fit.block_sides,
        "levels": list(fit._levels.values()),
        "degree_corrected": fit.degree_corrected,
        "scores": fit.scores,
        "block_count_posterior": posterior and asdict(posterior),
    }


def _of_known_model(result: Inference, threads: int | None) -> dict[str, Any]:
    # The verdict is about the graph, so it may not lean on a model that could be wrong.
    free = sk.fit(result.graph, effort=0.1, sweeps=16, runs=1, seed=result.seed, threads=threads)
    return {
        "structured": free.structured,
        "log_joint": sk.log_joint(result.graph, result.labels),
        "snr": sk.theory.snr(result.model),
        "converged": result.converged,
        "r_hat": result.r_hat,
        "effective_samples": result.effective_samples,
    }
