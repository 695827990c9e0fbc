"""What `sbmkit fit` prints beside the summary, and with `--json`."""

import json
from collections.abc import Hashable, Sequence
from dataclasses import asdict, dataclass
from json.encoder import encode_basestring_ascii
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import sbmkit as sk
from sbmkit._text import printable
from sbmkit.commands._fit_source import network_of
from sbmkit.files import save_labels
from sbmkit.files.rows import Part, Rows
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.stack.dynamic import DynamicFit, change_columns
from sbmkit.inference.fitting.stack.layered import LayeredFit
from sbmkit.inference.fitting.stack.result import StackFit
from sbmkit.inference.known_model.result import Inference
from sbmkit.inference.result import Result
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
    bearings: pandas.DataFrame | None
    links: pandas.DataFrame | None

    @classmethod
    def of(
        cls,
        result: Result,
        known: dict[Hashable, Hashable] | None,
        check: bool,
        explain: bool,
        missing_links: int | None,
    ) -> Findings:
        fit = result if isinstance(result, Fit) else None
        return cls(
            Comparison.of(result, known) if known else None,
            fit.check(seed=fit.seed) if fit and check else None,
            result._leading.explain().drop(columns="marks") if explain else None,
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
        if self.bearings is not None:
            found["explain"] = json.loads(self.bearings.to_json(orient="index"))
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
        if self.bearings is not None:
            table = self.bearings.rename(printable).reset_index()
            text = table.to_string(index=False, na_rep="-", float_format="{:.3f}".format)
            parts.append(
                text if len(table) else "There are no node attributes; --nodes reads some."
            )
        if self.links is not None:
            lines = list(map(_link_text, self.links.to_dict("records")))
            parts.append("\n".join(["Likeliest missing links", *lines]))
        return parts


def _link_text(link: dict[Any, Any]) -> str:
    ends = " - ".join(printable(link[end]) for end in ("source", "target"))
    places = (f"   ({key} {printable(link[key])})" for key in ("layer", "time") if key in link)
    return f"  {link['probability']:.3f}   {ends}{''.join(places)}"


def save_changes(result: Result, path: Path) -> None:
    """Between the groups that the summary and the figure show."""
    assert isinstance(result, DynamicFit)
    changes = result._leading.changes()
    rows, names = changes["node"].factorize()
    save_labels(path, names.tolist(), change_columns(changes), rows=rows)


def _holdings(comparison: Comparison) -> str:
    names = group_names(comparison.leading)
    rows = [(comparison.leading.noun, HOLDS)]
    rows += [(names[group], held) for group, held in comparison.holdings.items()]
    width = max(len(name) for name, _ in rows)
    lines = [f"  {name:>{width}}   {held}" for name, held in rows]
    return "\n".join(lines + [f"  {comparison.omitted}"] * bool(comparison.omitted))


def scores_table(result: Result) -> str:
    assert isinstance(result, Fit)
    lines = ["  blocks   log probability of the best partition; higher is better"]
    for count, score in result.scores.items():
        lines.append(f"  {count:6,}   {score:15.3f}" + "   chosen" * (count == result.n_blocks))
    return "\n".join(lines)


def report(result: Result, threads: int | None) -> dict[str, Any]:
    network = network_of(result)
    return {
        "n_nodes": network.n_nodes,
        "n_edges": network.n_edges,
        "n_unobserved": sum(graph.n_unobserved for graph in _graphs(result)),
        "n_blocks": result.n_blocks,
        **(_of_fit(result) if isinstance(result, Fit) else {}),
        **(_of_known_model(result, threads) if isinstance(result, Inference) else {}),
        "method": result.method,
        "seed": result.seed,
        **(_of_stack(result) if isinstance(result, StackFit) else _of_blocks(result)),
    }


def _graphs(result: Result) -> list[sk.Graph]:
    return list(result.stack.values()) if isinstance(result, StackFit) else [result.graph]


def _of_blocks(result: Result) -> dict[str, Any]:
    if result.n_blocks > _MOST_BLOCKS_IN_JSON and not isinstance(result, Inference):
        return {"sizes": np.bincount(result.labels), "probabilities": None}
    return {"sizes": result.model.sizes, "probabilities": result.model.probabilities}


def _of_stack(fit: StackFit) -> dict[str, Any]:
    if isinstance(fit, LayeredFit):
        rows = zip(fit.stack, fit.layer_table().to_dict("records"), strict=True)
        return {
            "sizes": np.bincount(fit.labels, minlength=fit.n_blocks),
            "layers": {key: row | _of_blocks(fit.at(key)) for key, row in rows},
        }
    assert isinstance(fit, DynamicFit)
    return {
        "times": fit.times,
        "sizes": dict(zip(fit.times, fit._sizes, strict=True)),
        "persistence": fit.persistence,
        "change_points": fit.change_points,
        **{
            title: each.changes().astype({"node": str}).to_dict("records")
            for title, each in (("changes", fit), ("consensus_changes", fit.consensus()))
        },
    }


def by_node(result: Result) -> dict[str, str]:
    """The members that have a value for each node, as JSON; `json` takes several times as long.

    Over time, each has an object for each time.
    """
    columns = {"labels": result.labels, "certainty": result.certainty.round(4)}
    if isinstance(result, Fit):
        columns["consensus"] = result.consensus().labels
    if not isinstance(result, DynamicFit):
        return _objects(result.graph.names, columns)
    members: dict[str, list[str]] = {title: [] for title in columns}
    for time, sites in zip(result.times, result._problem.sites.of_slices, strict=True):
        then = {title: values[sites] for title, values in columns.items()}
        for title, text in _objects(result.stack[time].names, then).items():
            members[title].append(f"{encode_basestring_ascii(str(time))}: {text}")
    return {title: "{" + ", ".join(texts) + "}" for title, texts in members.items()}


def _objects(names: Sequence[Hashable], columns: dict[str, Any]) -> dict[str, str]:
    """A JSON object by name for each column."""
    keys: list[Part] = (
        ['"', names, '"']
        if isinstance(names, range)
        else [list(map(encode_basestring_ascii, map(str, names)))]
    )
    members = {}
    for title, values in columns.items():
        text = Rows(len(names), [*keys, ": ", values, ", "]).spelled(slice(None)).decode()
        members[title] = "{" + text.removesuffix(", ") + "}"
    return members


def _of_fit(fit: Fit) -> dict[str, Any]:
    posterior, graphs, is_one = (
        fit.block_count_posterior,
        _graphs(fit),
        not isinstance(fit, StackFit),
    )
    simple = is_one and not fit.graph._kinds()
    return {
        "structured": fit.structured,
        "converged": fit.converged,
        "continuum": fit.continuum,
        "log_joint": fit.log_joint,
        "evidence": asdict(fit.evidence),
        "description_length": fit.description_length,
        "agreement": fit.agreement and asdict(fit.agreement),
        "snr": fit.snr if simple and fit.n_blocks <= _MOST_BLOCKS_IN_JSON else None,
        "unseen_contrast": fit.unseen_contrast if is_one else None,
        "directed": any(graph.directed for graph in graphs),
        "weighted": any(graph.weights is not None for graph in graphs),
        "block_sides": fit.block_sides,
        "levels": list(fit._levels.values()),
        "degree_corrected": fit.degree_corrected,
        "scores": fit.scores,
        "block_count_posterior": posterior and asdict(posterior),
        "contributions": fit.contributions().to_dict("index") if fit._contributions else None,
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
