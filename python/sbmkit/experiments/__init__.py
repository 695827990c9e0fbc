"""Experiments: draw a graph, infer its blocks, score them; many times at each point of a grid."""

from sbmkit.experiments.run import sweep
from sbmkit.experiments.store import open_store
from sbmkit.experiments.streams import instance_seeds

__all__ = ["instance_seeds", "open_store", "sweep"]
