"""Plots. Each takes `ax=`, returns the Axes and never calls `show()`."""

from sbmkit.plot.block_counts import scores
from sbmkit.plot.blocks import adjacency, network
from sbmkit.plot.curves import eta_by_size, noise_decay
from sbmkit.plot.distribution import llr_distribution
from sbmkit.plot.experiments import phase_diagram, transition
from sbmkit.plot.maps import eta_map, llr_map
from sbmkit.plot.matrix import density_matrix

__all__ = [
    "adjacency",
    "density_matrix",
    "eta_by_size",
    "eta_map",
    "llr_distribution",
    "llr_map",
    "network",
    "noise_decay",
    "phase_diagram",
    "scores",
    "transition",
]
