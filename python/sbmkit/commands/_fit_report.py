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

if TYPE_CHECKING:
    import pandas

    from sbmkit.inference.fitting.checking import ModelCheck

_MOST_BLOCKS_IN_JSON = 2000
_MOST_BLOCKS_LISTED = 12
_MOST_GROUPS_LISTED = 3


@dataclass(frozen=True)
class Findings:
    """What the options asked of a result."""

    against_truth: dict[str, Any] | None
    groups: "pandas.DataFrame | None"
    check: "ModelCheck | None"
    links: "pandas.DataFrame | None"

    @classmethod
    def of(
        cls,
        result: Fit | Inference,
        known: dict[Hashable, Hashable] | None,
        check: bool,
        missing_links: int | None,
    ) -> "Findings":
        fit = result if isinstance(result, Fit) else None
        return cls(
            sk.metrics.compare(result.to_dict(), known, shared=True) if known else None,
            result.crosstab(known) if known else None,
            fit.check(seed=fit.seed) if fit and check else None,
            fit.missing_links(missing_links) if fit and missing_links else None,
        )

    def as_json(self) -> dict[str, Any]:
        found: dict[str, Any] = {}
        if self.against_truth:
            found["truth"] = self.against_truth
        if self.check:
            statistics = self.check.table.to_dict("index")
            found["check"] = {"statistics": statistics, "misses": self.check.misses}
        if self.links is not None:
            named = self.links.astype({"source": str, "target": str})
            found["missing_links"] = named.to_dict("records")
        return found

    def as_text(self) -> list[str]:
        parts = []
        if (scores := self.against_truth) and self.groups is not None:
            parts.append(
                f"Against the truth, on {scores['n_nodes']:,} nodes: AMI {scores['ami']:z.3f}, "
                f"NMI {scores['nmi']:.3f}, overlap {scores['overlap']:z.3f}"
            )
            parts.append(_groups_of_blocks(self.groups))
        if self.check:
            parts.append(repr(self.check))
        if self.links is not None:
            rows = self.links.itertuples(index=False)
            lines = [f"  {chance:.3f}   {printable(a)} - {printable(b)}" for a, b, chance in rows]
            parts.append("\n".join(["Likeliest missing links", *lines]))
        return parts


def _groups_of_blocks(table: "pandas.DataFrame") -> str:
    sizes = table.sum(axis=1)
    lines = ["  block   known groups that it holds"]
    for block in sorted(sizes[sizes > 0].nlargest(_MOST_BLOCKS_LISTED).index):
        counts = table.loc[block]
        leading = counts[counts > 0].nlargest(_MOST_GROUPS_LISTED)
        held = [f"{printable(group)[:24]} ({count:,})" for group, count in leading.items()]
        if others := sizes[block] - leading.sum():
            held.append(f"others ({others:,})")
        lines.append(f"  {block:5}   {', '.join(held)}")
    return "\n".join(lines)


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
    for title, values in (("labels", result.labels), ("certainty", result.certainty.round(4))):
        text = Rows(len(names), [*keys, ": ", values, ", "]).spelled(slice(None)).decode()
        members[title] = "{" + text.removesuffix(", ") + "}"
    return members


def _of_fit(fit: Fit) -> dict[str, Any]:
    posterior, simple = fit.block_count_posterior, not fit.graph._kinds()
    return {
        "structured": fit.structured,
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
