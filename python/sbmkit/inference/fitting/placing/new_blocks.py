"""The blocks and certainties of new nodes, under the numbers of the result that places them."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._core.fit import Ties
from sbmkit.graph import Graph
from sbmkit.inference.fitting import edgeless
from sbmkit.inference.fitting.beliefs import propagate
from sbmkit.inference.fitting.communities import may_be_many
from sbmkit.inference.fitting.modes import in_order
from sbmkit.inference.fitting.placing import chains, growing, new_attributes
from sbmkit.inference.fitting.placing.growing import Grown
from sbmkit.inference.fitting.placing.new_edges import NewEdges
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.problem import Problem
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.triangles import tree_like
from sbmkit.inference.result import Beliefs
from sbmkit.stacks import Stack

if TYPE_CHECKING:
    import pandas

# A fitted node that is less certain is redrawn along with the new ones.
_SURE = 0.99


class Fitted(Protocol):
    """What placing reads of a fit."""

    @property
    def beliefs(self) -> Beliefs: ...
    @property
    def mode(self) -> Integers: ...
    @property
    def _posterior(self) -> Posterior: ...
    @property
    def _propagated(self) -> bool: ...


def table(fit: Fitted, edges: Any, attributes: Any) -> pandas.DataFrame:
    """A row for each new node; in time, for each of its times."""
    import pandas

    if edges is None and attributes is None:
        raise TypeError("place needs the new nodes' edges, or their attributes")
    problem = fit._posterior.problem
    old: Graph | Stack = problem.graph
    own = problem.attributes
    if isinstance(problem, StackProblem):
        firsts = np.flatnonzero(~problem.sites.follows)
        old, own = problem.stack, tuple(each.of_nodes(firsts) for each in own)
    named: Sequence[Hashable] = new_attributes.named_in(attributes, own)
    if edges is None and not named:  # The rows of a matrix are then the next nodes.
        named = _next_numbers(old, new_attributes.n_rows(attributes))
    new = NewEdges.of(edges, old, named)
    values = new_attributes.extended(own, attributes, new, named)
    has_values = np.zeros(len(new.new_names), dtype=bool)
    for each in values:
        has_values |= each.known[old.n_nodes :]
    new.refuse_unknown(has_values)

    index = pandas.Index(new.new_names, name="node", tupleize_cols=False)
    blocks, certainty = np.empty(0, dtype=np.int64), np.empty(0)
    if new.new_names:
        grown = growing.grown(problem, new, values)
        blocks, certainty = _placed(fit, grown)
        if isinstance(grown.problem, StackProblem) and (sites := grown.problem.sites).in_time:
            # An old node may have got a site too, at a time when it was absent. Those come first.
            rows = sites.nodes >= old.n_nodes
            blocks, certainty = blocks[-rows.sum() :], certainty[-rows.sum() :]
            times = pandas.Index(list(sites.stack), name="time", tupleize_cols=False)
            index = pandas.MultiIndex.from_arrays(
                [index[sites.nodes[rows] - old.n_nodes], times[sites.snapshots[rows]]]
            )
    return pandas.DataFrame({"block": blocks, "certainty": certainty}, index)


def _next_numbers(old: Graph | Stack, count: int) -> range:
    first = 1 + max((name for name in old.names if type(name) is int), default=-1)
    return range(first, first + count)


def _placed(fit: Fitted, grown: Grown) -> tuple[Integers, Floats]:
    """Of all nodes or sites that the fit lacks."""
    problem, given = grown.problem, fit._posterior.problem.given_blocks
    if given is not None:  # Strengths are fitted given blocks, so the new nodes need some first.
        problem = problem.given(chains.completed(problem, grown.spread(given, -1)))
    is_new = grown.spread(np.zeros(len(fit.mode), dtype=bool), True)
    beliefs = fit.beliefs
    is_own = beliefs._named_blocks == beliefs.likeliest[:, None]
    in_doubt = np.einsum("ij,ij->i", beliefs.probabilities, is_own) < _SURE
    are_weak = fit._propagated and in_doubt.mean() > 1 / 2
    found = _by_propagation(fit, grown, problem) if are_weak else None
    found = found or _by_chains(fit, grown, problem, in_doubt)
    return _among_own_blocks(fit, grown, found, is_new)


def _by_chains(fit: Fitted, grown: Grown, problem: Problem, in_doubt: NDArray[np.bool_]) -> Beliefs:
    """Each of the fit's runs places the nodes among its own blocks, and then they vote."""
    posterior = fit._posterior
    starts, cuts = posterior.starts, posterior.cuts or [fit.mode]
    if all(np.array_equal(start, starts[0]) for start in starts[1:]):
        starts = starts[:1]
    namings = [
        [posterior.homes(start, cut) for cut in cuts[run % len(cuts) :: len(starts)]]
        for run, start in enumerate(starts)
    ]
    partial = [grown.spread(start, -1) for start in starts]
    return chains.beliefs_of_rest(problem, partial, namings, grown.spread(in_doubt, False))


def _by_propagation(fit: Fitted, grown: Grown, problem: Problem) -> Beliefs | None:
    """Weak blocks leave most nodes in doubt, which a short chain cannot average over. None if the
    messages do not settle."""
    posterior = fit._posterior
    partial = grown.spread(posterior.pivot, -1)
    labels = in_order(chains.completed(problem, partial))
    problem = tree_like(problem, labels) or problem
    found = propagate(problem, labels, -np.inf)
    # Many weak communities may show only if they share one contrast, as two always do.
    if found.n_blocks > 2 and may_be_many(problem, labels, found.log_odds):
        tied = propagate(problem, labels, found.log_odds, Ties.contrast)
        found = max(found, tied, key=lambda each: each.log_odds)
    if found.log_odds == -np.inf:
        return None
    cuts = posterior.cuts or [fit.mode]
    names = np.eye(max(cut.max() for cut in cuts) + 1)
    shares = np.mean([names[posterior.homes(labels[grown.old_sites], x)] for x in cuts], axis=0)
    return Beliefs(len(names), np.einsum("ij,jk->ik", found.marginals[partial < 0], shares))


def _among_own_blocks(
    fit: Fitted, grown: Grown, found: Beliefs, is_new: NDArray[np.bool_]
) -> tuple[Integers, Floats]:
    """Each new node's likeliest block among the fit's, and its certainty.

    As for the fit's nodes, the probability of any other block is spread evenly over those of the
    node's side.
    """
    posterior, labels, count = fit._posterior, fit.beliefs.likeliest, fit.beliefs.n_blocks
    sides = grown.problem.one_block[is_new]
    of_blocks = np.full(max(count, found.n_blocks), -1)
    of_blocks[labels] = posterior.problem.one_block
    apart = np.unique(labels[posterior.apart])
    sides_apart, of_blocks[apart] = of_blocks[apart], -1

    is_open = of_blocks[found._named_blocks] == sides[:, None]
    chances = found.probabilities * is_open
    rows, best = np.arange(len(sides)), chances.argmax(axis=1)
    any_block = np.array([np.argmax(of_blocks == side) for side in (0, 1)])[sides]
    blocks = np.where(chances[rows, best] > 0, found._named_blocks[rows, best], any_block)
    leftover = np.maximum(1 - chances.sum(axis=1, dtype=np.float64), 0)
    n_open = np.bincount(of_blocks + 1, minlength=3)[sides + 1]
    certainty = np.minimum(chances[rows, best] + leftover / np.maximum(n_open, 1), 1)

    for group, side in zip(apart, sides_apart, strict=True):
        alone = np.isin(np.flatnonzero(is_new), edgeless.of(grown.problem)) & (sides == side)
        blocks[alone], certainty[alone] = group, 1
    return blocks.astype(np.int64), certainty
