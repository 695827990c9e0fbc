"""That the parts of a loaded result fit together, as the core takes for granted.

The checksum finds damage. These find a file that another program has put together wrongly.
"""

from typing import Any

import numpy as np

from sbmkit.attributes import Attribute, Categories, Numbers
from sbmkit.inference.fitting.posterior import Posterior
from sbmkit.inference.fitting.problem import ANY_COUNT, Problem
from sbmkit.inference.fitting.result import Fit
from sbmkit.inference.fitting.stack.dynamic import DynamicFit
from sbmkit.inference.fitting.stack.problem import StackProblem
from sbmkit.inference.fitting.stack.result import SliceResult, StackFit
from sbmkit.inference.known_model.result import Inference
from sbmkit.inference.result import Beliefs, Result, require_result

# Beliefs also count as a side any blocks that share no leftover with the others.
_MOST_SIDES = 128


def check_result(result: Result) -> None:
    _check_beliefs(require_result(result).beliefs, result.graph.n_nodes)
    if isinstance(result, SliceResult):
        check_result(result._fit)
        _require(result.n_blocks == result._fit.n_blocks, "the number of blocks")
    elif isinstance(result, Inference):
        _require(result.n_blocks == result.model.n_blocks, "the model")
    elif isinstance(result, Fit):
        _check_fit(result)


def _check_beliefs(beliefs: Beliefs, n_nodes: int) -> None:
    chances, count = beliefs.probabilities, beliefs.n_blocks
    width = count if beliefs.blocks is None else chances.shape[-1]
    _require(chances.shape == (n_nodes, width) and np.isfinite(chances).all(), "the marginals")
    _require(beliefs.leftover is None or beliefs.leftover.shape == (n_nodes,), "the marginals")
    for values, shape, end in (
        (beliefs.blocks, chances.shape, count),
        (beliefs.chosen, (n_nodes,), count),
        (beliefs.sides, (count,), _MOST_SIDES),
    ):
        _require(values is None or _are_indices(values, shape, end), "the blocks")


def _check_fit(fit: Fit) -> None:
    n_nodes, count, problem = fit.graph.n_nodes, fit.n_blocks, fit._posterior.problem
    in_time = isinstance(problem, StackProblem) and problem.sites.in_time
    _require(isinstance(fit, StackFit) == isinstance(problem, StackProblem), "the kind of fit")
    _require(isinstance(fit, DynamicFit) == in_time, "the kind of fit")
    _require(_are_indices(fit.mode, (n_nodes,), count), "the mode")
    _require(fit._start is None or _are_indices(fit._start, (n_nodes,), 2**31, -1), "the start")
    # Blocks that match none of the fit's are numbered after those.
    for labels in (*fit._kept, *fit._posterior.cuts):
        _require(_are_indices(labels, (n_nodes,), count + 2 * n_nodes), "the samples")
    _require(fit._means is None or fit._means.shape == (count, count), "the probabilities")
    _require(_are_indices(fit._tree.ranks, (count - 1,), count - 1), "the tree")
    _require(all(0 < level <= count for level in fit._tree.counts), "the tree")
    _check_problem(problem)
    _check_posterior(fit._posterior)


def _check_problem(problem: Problem) -> None:
    n_nodes, score, held = problem.graph.n_nodes, problem.score, problem.held
    _require(all(0 < x < np.inf for x in (score.alpha, score.beta1, score.beta2)), "the priors")
    _require(not held.size or _are_indices(held, (n_nodes,), n_nodes, -1), "the fixed nodes")
    _require(all(map(_is_span, problem.on_sides)), "the numbers of blocks")
    given = problem.given_blocks
    _require(given is None or _are_indices(given, (n_nodes,), n_nodes), "the given blocks")
    _require(all(_is_attribute(each, n_nodes) for each in problem.attributes), "the attributes")
    for source in problem.sources:
        owners = source.variables[:, 0]
        _require(_are_indices(owners, owners.shape, len(problem.attributes)), "the attributes")
        _require(0 <= source.worth < np.inf, "the attributes' worth")


def _check_posterior(posterior: Posterior) -> None:
    n_nodes, apart = posterior.problem.graph.n_nodes, posterior.apart
    _require(len(posterior.starts) > 0 and _is_span(posterior.span), "the chains")
    for labels in (posterior.pivot, *posterior.starts):
        _require(_are_indices(labels, (n_nodes,), n_nodes), "the chains")
    _require(_are_indices(apart, (len(apart),), n_nodes), "the nodes without edges")


def _is_attribute(attribute: Attribute, n_nodes: int) -> bool:
    if isinstance(attribute, Categories):
        return _are_indices(attribute.codes, (n_nodes,), len(attribute.values), -1)
    if isinstance(attribute, Numbers):
        return attribute.values.ndim <= 2 and len(attribute.values) == n_nodes
    starts, words = attribute.starts, attribute.words
    return (
        _are_indices(starts, (n_nodes + 1,), len(words) + 1)
        and starts[0] == 0
        and bool((np.diff(starts) >= 0).all())
        and _are_indices(words, (starts[-1],), len(attribute.vocabulary))
    )


def _is_span(span: tuple[int, int]) -> bool:
    return ANY_COUNT[0] <= span[0] <= span[1] <= ANY_COUNT[1]


def _are_indices(values: Any, shape: tuple[int, ...], end: int, least: int = 0) -> bool:
    if values.shape != shape or values.dtype.kind not in "iu":
        return False
    return not values.size or bool(least <= values.min() and values.max() < end)


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(f"{what} and the rest do not fit together")
