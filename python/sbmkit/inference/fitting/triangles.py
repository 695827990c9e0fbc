"""Triangles in excess, which belief propagation would take for blocks, as it assumes a tree."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Integers
from sbmkit.inference.fitting import kinds
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.fitting.stack.problem import StackProblem

_PATHS_SAMPLED = 50_000


def tree_like(problem: Problem, labels: Integers) -> Problem | None:
    """The problem, less an edge of each triangle if those are in excess; None if they abound."""
    graph = problem.graph
    if not _has_excess_triangles(problem, labels):
        return problem
    if isinstance(problem, StackProblem):
        return None
    triangles = _core.fit.triangles(graph._core)
    if 2 * np.count_nonzero(triangles) > len(triangles):
        return None
    # Of each clique this leaves a star.
    spared = _core.fit.triangles(graph._core, facing_first=True) == 0
    return problem.with_edges(spared[_keys(graph._core.edges()).searchsorted(_keys(graph.edges))])


def _keys(pairs: NDArray[np.integer]) -> Integers:
    return np.minimum(*pairs.T).astype(np.int64) << 32 | np.maximum(*pairs.T)


def _has_excess_triangles(problem: Problem, labels: Integers) -> bool:
    """Whether paths of two edges close clearly more often than these blocks predict."""
    graph = kinds.joined_pairs(problem.graph)
    if graph.n_edges == 0:
        return False
    offsets, neighbours = graph._core.adjacency()
    random = np.random.default_rng(problem.stream("paths"))
    paths = min(_PATHS_SAMPLED, graph.n_edges)
    middles = np.searchsorted(offsets, random.integers(len(neighbours), size=paths), "right") - 1
    ends = neighbours[offsets[middles] + random.integers(graph.degrees[middles], size=(2, paths))]
    pairs = ends[:, ends[0] != ends[1]].T
    pairs = pairs[~graph._unobserved.contains(pairs)]
    keys, wanted = _keys(graph.edges), _keys(pairs)
    closed = (keys[np.searchsorted(keys, wanted) % len(keys)] == wanted).sum()
    if isinstance(problem, StackProblem) and problem.sites.in_time:
        nodes, slices = problem.sites.nodes[pairs], problem.sites.snapshots[pairs[:, 0]]
        joined = replace(problem.chances, relations=[-1] * len(problem.stack))
        expected = joined.of([labels], nodes, slices).sum()
    else:
        is_plain = type(problem) is Problem and graph is problem.graph
        of_pairs = problem if is_plain else Problem(graph, problem.score, nested=problem.nested)
        expected = of_pairs.core.predict(labels, pairs).sum()
    return bool(closed > 1.5 * expected + 6 * np.sqrt(expected + 1))
