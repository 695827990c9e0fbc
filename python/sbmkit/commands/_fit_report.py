"""What `sbmkit fit --json` prints."""

from dataclasses import asdict
from json.encoder import encode_basestring_ascii
from typing import Any

import sbmkit as sk
from sbmkit.files.rows import Part, Rows
from sbmkit.inference.fit_result import Fit
from sbmkit.inference.infer_result import Inference


def report(result: Fit | Inference, threads: int | None) -> dict[str, Any]:
    return {
        "n_nodes": result.graph.n_nodes,
        "n_edges": result.graph.n_edges,
        "n_blocks": result.n_blocks,
        **(_of_fit(result) if isinstance(result, Fit) else _of_known_model(result, threads)),
        "method": result.method,
        "seed": result.seed,
        "sizes": result.model.sizes,
        "probabilities": result.model.probabilities,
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
    posterior = fit.block_count_posterior
    return {
        "structured": fit.structured,
        "log_joint": fit.log_joint,
        "evidence": asdict(fit.evidence),
        "snr": fit.snr,
        "unseen_contrast": fit.unseen_contrast,
        "degree_corrected": fit.degree_corrected,
        "scores": fit.scores,
        "block_count_posterior": posterior and asdict(posterior),
    }


def _of_known_model(result: Inference, threads: int | None) -> dict[str, Any]:
    # The verdict is about the graph, so it may not lean on a model that could be wrong.
    free = sk.fit(result.graph, effort=0.1, sweeps=16, seed=result.seed, threads=threads)
    return {
        "structured": free.structured,
        "log_joint": sk.log_joint(result.graph, result.labels),
        "snr": sk.theory.snr(result.model),
        "converged": result.converged,
        "r_hat": result.r_hat,
        "effective_samples": result.effective_samples,
    }
