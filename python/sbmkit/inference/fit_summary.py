"""A fit in plain words."""

import textwrap
from typing import TYPE_CHECKING

import numpy as np

from sbmkit._text import counted, printable
from sbmkit.inference.result import Result
from sbmkit.model import pair_counts

if TYPE_CHECKING:
    from sbmkit.inference.fit_result import Fit

_WIDTH = 96
_MOST_ROWS = 12
_MOST_MATRIX_COLUMNS = 6
_WITHOUT_CERTAINTY = ("spectral", "largest-gaps")


def describe(fit: "Fit") -> str:
    graph = fit.graph
    model = "degree-corrected " if fit.degree_corrected else ""
    parts = [
        f"{counted(fit.n_blocks, model + 'block')} in a network of "
        f"{counted(graph.n_nodes, 'node')} and {counted(graph.n_edges, 'edge')}"
    ]
    facts = {"Verdict": _verdict(fit), "Limit": _limit(fit)}
    if fit.n_blocks > 1:
        sampled = fit.method not in _WITHOUT_CERTAINTY
        parts.append(block_table(fit, with_certainty=sampled))
        facts["Least certain"] = (
            least_certain(fit) if sampled else "This method gives one partition and no certainties."
        )
    if fit.block_count_posterior:
        chances = fit.block_count_posterior.occupied
        shown = (f"{count}: {chance:.2f}" for count, chance in chances.items() if chance >= 0.005)
        facts["Blocks"] = "Probability of each number occupied, " + ", ".join(shown)
    facts["Best partition"] = (
        f"log p(A, e | K) = {fit.log_joint:.3f}, with {counted(int(fit.mode.max()) + 1, 'block')}"
    )
    facts["Run"] = f"method {fit.method}, seed {fit.seed}"
    return "\n\n".join([*parts, labelled_lines(facts)])


def labelled_lines(facts: dict[str, str]) -> str:
    indent = max(map(len, facts)) + 2
    return "\n".join(
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=label.ljust(indent),
            subsequent_indent=" " * indent,
            break_on_hyphens=False,
        )
        for label, text in facts.items()
    )


def block_table(result: Result, *, with_certainty: bool) -> str:
    """A row for each of the largest blocks, with the model's edge probabilities."""
    n_blocks, densities = result.n_blocks, result.model.probabilities
    sizes = np.bincount(result.labels, minlength=n_blocks)
    pairs = pair_counts(sizes)
    shown = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_ROWS])

    def column(values: np.ndarray, present: np.ndarray, form: str = ".3g") -> list[str]:
        return [format(values[block], form) if present[block] else "-" for block in shown]

    columns = {"block": [str(block) for block in shown], "nodes": [f"{sizes[r]:,}" for r in shown]}
    if with_certainty:
        certainty = np.bincount(result.labels, result.certainty, n_blocks) / np.maximum(sizes, 1)
        columns["certainty"] = column(certainty, sizes, ".2f")
    if n_blocks <= _MOST_MATRIX_COLUMNS:
        for other in shown:
            title = f"density to {other}" if other == 0 else f"to {other}"
            columns[title] = column(densities[other], pairs[other])
    else:
        outside = result.graph.n_nodes - sizes
        between = (densities @ sizes - densities.diagonal() * sizes) / np.maximum(outside, 1)
        columns["density inside"] = column(densities.diagonal(), pairs.diagonal())
        columns["to the rest"] = column(between, sizes * outside)
    cells = [[title, *values] for title, values in columns.items()]
    padded = [[cell.rjust(max(map(len, texts))) for cell in texts] for texts in cells]
    lines = ["  " + "   ".join(row) for row in zip(*padded, strict=True)]
    if hidden := n_blocks - len(shown):
        nodes = counted(int(sizes.sum() - sizes[shown].sum()), "node")
        lines.append(f"  and {counted(hidden, 'smaller block')} with {nodes}")
    return "\n".join(lines)


def least_certain(result: Result) -> str:
    certainty = result.certainty
    lowest = np.argpartition(certainty, min(5, len(certainty) - 1))[:5]
    nodes = [node for node in sorted(lowest, key=certainty.__getitem__) if certainty[node] < 0.995]
    if not nodes:
        return "Every node is at least 0.995 certain."
    names = result.graph.names
    listed = ", ".join(f"{printable(names[node])[:30]} ({certainty[node]:.2f})" for node in nodes)
    return f"{listed}. The mean certainty is {certainty.mean():.2f}."


def _verdict(fit: "Fit") -> str:
    evidence = fit.evidence
    chance = "a random graph" + (" with these degrees" if fit.degree_corrected else "")
    if not fit.structured:
        forced = " These blocks fit noise." if fit.n_blocks > 1 else ""
        return (
            f"No structure: {chance} explains this network. Neither the best partition nor the "
            f"sum over partitions does clearly better.{forced}"
        )
    blocks = counted(evidence.n_blocks, "block")
    if evidence.basis == "partition":
        witness = f"One partition into {blocks} beats"
    else:
        witness = f"Summed over all partitions by belief propagation, {blocks} beat"
    return f"Structured. {witness} {chance} by {evidence.log_odds:,.1f} nats (log odds)."


def _limit(fit: "Fit") -> str:
    if not fit.structured or fit.n_blocks == 1:
        density, contrast = fit.graph.density, fit.unseen_contrast
        if not 0 < contrast / 2 < min(density, 1 - density):
            return "At this size and density, two equal blocks of any contrast could go unseen."
        return (
            f"Two equal blocks with p_in - p_out up to {contrast:.3g} ({density + contrast / 2:.3g}"
            f" against {density - contrast / 2:.3g}) could go unseen at this size."
        )
    side = "above" if fit.snr > 1 else "below"
    text = (
        f"The fitted model is {side} the detectability threshold: its Kesten-Stigum ratio is "
        f"{fit.snr:.3g}, against 1."
    )
    degrees = fit.model.mean_degrees[fit.model.sizes > 0]
    if np.ptp(degrees) > 0.1 * degrees.mean():
        text += " Its blocks differ in mean degree, which reveals them in part at any ratio."
    return text
