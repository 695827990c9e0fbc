"""What a fit that finds no blocks could have missed, by the Kesten-Stigum threshold."""

import math

import numpy as np

from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds, masks
from sbmkit.theory.thresholds import kesten_stigum_contrast


def _ratio_needed(n_nodes: float) -> float:
    """The threshold is at 1, blurred by a share of order n^(−1/3). The 12 is from simulations."""
    return 1 + 12 / math.cbrt(n_nodes)


def _size(graph: Graph) -> int:
    """The nodes of a one-sided graph that has the same threshold at the same density."""
    sizes = np.bincount(kinds.sides_of(graph))
    return max(2, round(float(sizes.prod(dtype=float)) ** (1 / len(sizes))))


def _observed(graph: Graph) -> float:
    """The Kesten-Stigum ratio is in proportion to this share, if pairs are missed at random."""
    return max(masks.observed_share(kinds.joined_pairs(graph)), 1e-12)


def contrast(graph: Graph) -> float:
    """The p_in − p_out of the joined pairs at which a fit finds two equal blocks 9 times in 10."""
    size, density = _size(graph), kinds.joined_pairs(graph).density
    threshold = kesten_stigum_contrast(density=density, n_nodes=size)
    return float(threshold * math.sqrt(_ratio_needed(size) / _observed(graph)))


def weight_shift(graph: Graph) -> float:
    """The same for the mean weight inside less that between, in standard deviations."""
    degree = _size(graph) * kinds.joined_pairs(graph).density * _observed(graph)
    # A small shift δ acts on each edge as the eigenvalue δ / 2 does.
    return 2 * math.sqrt(_ratio_needed(_size(graph)) / degree)


def describe(graph: Graph, degree_corrected: bool) -> str:
    density, half = kinds.joined_pairs(graph).density, contrast(graph) / 2
    blocks = "two equal blocks" + " on each side" * kinds.has_sides(graph)
    if 0 < half < min(density, 1 - density):
        text = (
            f"Weak blocks could go unseen at this size: {blocks}, with pairs joined at up to "
            f"{density + half:.3g} inside against {density - half:.3g} between."
        )
    else:
        text = f"At this size and density, {blocks} of any contrast could go unseen."
    if kinds.has_weights(graph):
        text += (
            f" So could ones whose weights differ by up to about {weight_shift(graph):.2g} "
            "standard deviations."
        )
    if graph.directed:
        text += " So could ones that lean only a little in the directions of their edges."
    if degree_corrected:
        text += (
            " Tiers of well and poorly connected nodes do not count as blocks; "
            "degree_corrected=False (--no-degree-corrected) looks for those."
        )
    return text
