"""Turning whatever holds a network into a Graph."""

from typing import Any, TypeAlias

from sbmkit.graph import Graph

GraphLike: TypeAlias = Any


def as_graph(network: GraphLike) -> Graph:
    if isinstance(network, Graph):
        return network
    raise TypeError(f"cannot take a {type(network).__name__} as a graph")
