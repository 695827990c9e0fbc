"""What `n_blocks=` and `fixed=` ask of a fit."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from sbmkit._arguments import Integers, whole_number
from sbmkit._text import counted
from sbmkit.graph import Graph
from sbmkit.inference.fitting import kinds
from sbmkit.inference.fitting.problem import ANY_COUNT, NO_LABELS, Problem, Span
from sbmkit.partition import label_array, node_indices, number_labels

type _Counts = int | Iterable[int] | None
type BlockCounts = _Counts | tuple[_Counts, _Counts]


def is_for_each_side(n_blocks: BlockCounts, graph: Graph) -> bool:
    return kinds.has_sides(graph) and isinstance(n_blocks, tuple) and len(n_blocks) == 2


def applied(
    problem: Problem, n_blocks: BlockCounts, fixed: Mapping[Any, Hashable] | None
) -> tuple[Problem, Sequence[int] | None]:
    """The problem with its constraints, and the numbers of blocks to try; None leaves that open."""
    graph = problem.graph
    problem = problem.changed(held=NO_LABELS if fixed is None else _held_groups(graph, fixed))
    rooms = [_room(problem, side) for side in range(problem.fewest_blocks)]
    if isinstance(n_blocks, tuple) and is_for_each_side(n_blocks, graph):
        first, second = (_span_of_side(n_blocks[side], side, rooms[side]) for side in range(2))
        return problem.changed(on_sides=(first, second)), None
    if n_blocks is None:
        return problem, None
    counts, (least, most) = _counts(n_blocks, graph.n_nodes), np.sum(rooms, axis=0).tolist()
    if allowed := [count for count in counts if least <= count <= most]:
        return problem, allowed
    if len(problem.held) and problem.held.max() >= 0:
        raise ValueError(
            f"fixed has {problem.held.max() + 1:,} groups, so n_blocks must be between {least:,} "
            f"and {most:,}"
        )
    if counts[0] > most:
        raise ValueError(f"n_blocks is {counts[0]:,}, but the graph has only {most:,} nodes")
    raise ValueError("n_blocks counts the blocks of both sides, so it must be at least 2")


def in_words(problem: Problem, counts: Sequence[int] | None) -> list[str]:
    """For a paragraph on methods."""

    def between(least: int, most: int) -> str:
        return f"{least:,}" + f" to {most:,}" * (least < most)

    sentences = []
    if counts:
        gapless = counts[-1] - counts[0] < len(counts)
        allowed = between(counts[0], counts[-1]) if gapless else " or ".join(map(str, counts))
        sentences.append(f"We set the number of blocks to {allowed}.")
    elif problem.on_sides != (ANY_COUNT, ANY_COUNT):
        first, second = (between(*span) for span in problem.on_sides)
        sentences.append(f"We set the numbers of blocks of the two sides to {first} and {second}.")
    if n_held := int(np.sum(problem.held >= 0)):
        groups = counted(int(problem.held.max()) + 1, "given group")
        sentences.append(f"We held {counted(n_held, 'node')} in {groups}.")
    return sentences


def _counts(n_blocks: Any, n_nodes: int) -> list[int]:
    """In increasing order."""
    several = isinstance(n_blocks, Iterable) and not isinstance(n_blocks, str)
    wanted = n_blocks if several and getattr(n_blocks, "shape", None) != () else [n_blocks]
    if isinstance(wanted, range):
        wanted = wanted[:: 1 if wanted.step > 0 else -1][:n_nodes]
    counts = sorted(whole_number(count, "n_blocks", least=1) for count in wanted)
    if not counts:
        raise ValueError(f"n_blocks holds no number: {n_blocks!r}")
    if len(set(counts)) < len(counts):
        raise ValueError(
            f"n_blocks lists the numbers of blocks to try, and {n_blocks!r} has one twice. For a "
            "number on each side of a bipartite network, give a tuple, such as (4, 4), or "
            "--blocks 4+4"
        )
    return counts


def _room(problem: Problem, side: int) -> Span:
    """Each held group takes one block, and each free node one at most."""
    on_side = problem.one_block == side
    held = problem.held[on_side] if len(problem.held) else NO_LABELS
    n_groups = len(np.unique(held[held >= 0]))
    return max(1, n_groups), n_groups + int(on_side.sum() - np.sum(held >= 0))


def _span_of_side(n_blocks: Any, side: int, room: Span) -> Span:
    if n_blocks is None:
        return room
    counts = _counts(n_blocks, room[1])
    if counts[-1] - counts[0] >= len(counts):
        raise ValueError(f"n_blocks for side {side} must have no gaps, such as range(2, 6)")
    least, most = max(counts[0], room[0]), min(counts[-1], room[1])
    if least > most:
        raise ValueError(
            f"n_blocks for side {side} is {n_blocks!r}, but its nodes and fixed groups allow only "
            f"{room[0]:,} to {room[1]:,}"
        )
    return least, most


def _held_groups(graph: Graph, fixed: Mapping[Any, Hashable]) -> Integers:
    """Each node's group, or -1."""
    if not hasattr(fixed, "items"):
        raise TypeError(f"fixed must map node names to groups, not be a {type(fixed).__name__}")
    by_name = dict(fixed.items())
    held = np.full(graph.n_nodes, -1)
    held[node_indices(graph, list(by_name), "fixed")] = number_labels(
        label_array(list(by_name.values()))
    )
    if len(np.unique((2 * held + kinds.sides_of(graph))[held >= 0])) > held.max() + 1:
        raise ValueError("a group in fixed has nodes of both sides, which no block may have")
    return held
