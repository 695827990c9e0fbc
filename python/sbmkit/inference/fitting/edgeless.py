"""Nodes without edges, of which the network says nothing, set apart in groups of their own."""

from dataclasses import replace

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.inference.fitting.consensus import Groups
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.result import Beliefs


def of(problem: Problem) -> Integers:
    is_alone = np.ones(problem.graph.n_nodes, dtype=bool)
    is_alone[problem.linked] = False
    return np.flatnonzero(is_alone)


def left_out(blocks: Groups, linked: Integers) -> Groups:
    """Only the linked nodes, and only the blocks that have any, unless their numbers were given."""
    beliefs, count = blocks.beliefs, blocks.beliefs.n_blocks
    kept = np.unique(beliefs.likeliest[linked]) if blocks.tree.row is None else np.arange(count)
    names = np.full(count, -1)
    names[kept] = np.arange(len(kept))
    columns = names[beliefs._named_blocks[linked]]
    own = Beliefs.with_leftover(
        len(kept),
        beliefs.probabilities[linked] * (columns >= 0),
        np.maximum(columns, 0),
        None if beliefs.sides is None else beliefs.sides[kept],
    )
    own = replace(own, chosen=names[beliefs.likeliest[linked]])
    return Groups(None, own, blocks.tree.among(kept), [run[linked] for run in blocks.runs])


def set_apart(groups: Groups, problem: Problem, linked: Integers) -> Groups:
    """From the groups of the linked nodes. The others get the last group, or one for each side."""
    beliefs, n_nodes = groups.beliefs, problem.graph.n_nodes
    alone = of(problem)
    sides, apart = np.unique(problem.one_block[alone], return_inverse=True)
    count = beliefs.n_blocks + len(sides)

    def of_all(own: np.ndarray, others: np.ndarray | float) -> np.ndarray:
        whole = np.empty((n_nodes, *own.shape[1:]), dtype=own.dtype)
        whole[linked], whole[alone] = own, others
        return whole

    labels = beliefs.n_blocks + apart
    # No leftover may fall on these groups, so each counts as a side of its own.
    own_sides = np.zeros(beliefs.n_blocks, np.int64) if beliefs.sides is None else beliefs.sides
    whole = Beliefs(
        count,
        of_all(beliefs.probabilities, np.eye(1, beliefs.probabilities.shape[1])),
        of_all(beliefs._named_blocks, labels[:, None]),
        None if beliefs.leftover is None else of_all(beliefs.leftover, 0),
        of_all(beliefs.likeliest, labels),
        np.concatenate([own_sides, 2 + sides]),
    )
    runs = [of_all(run, run.max() + 1 + apart) for run in groups.runs]
    return Groups(groups.resolution, whole, groups.tree.beside(len(sides)), runs)
