"""How far the words or columns of one source repeat each other, where no edges can judge that.

Given a node's block, two halves of its words should err independently. So the variance of the sum
of their log likelihoods, over that of their difference, is a design effect (Kish, 1965).
"""

from dataclasses import replace

import numpy as np

from sbmkit._arguments import Floats, Integers
from sbmkit.attributes import Words
from sbmkit.inference.fitting.attributes import profiles
from sbmkit.inference.fitting.attributes.sources import Source
from sbmkit.inference.fitting.problem import Problem

_MOST_NODES = 2000
_HALVINGS = 4


def design_effect(problem: Problem, source: Source, labels: Integers) -> float:
    """At least 1, which is that of a source with one value for each node."""
    if len(source.variables) == 1 and not isinstance(source.first(problem.attributes), Words):
        return 1
    random = np.random.default_rng(problem.stream("halves"))
    nodes = random.permutation(len(labels))[:_MOST_NODES]
    shares = np.bincount(labels) / len(labels)
    of_sum = of_difference = 1e-9
    for _ in range(_HALVINGS):
        halved, lengths = _in_halves(problem, source, random)
        fields = profiles.of(halved, labels).fields(nodes)
        first, second = (
            _errors(own, length[nodes], labels[nodes], shares)
            for own, length in zip(fields, lengths, strict=True)
        )
        weights = shares / (1 + np.add(*lengths)[nodes, None])
        of_sum += float(np.sum(weights * (first + second) ** 2))
        of_difference += float(np.sum(weights * (first - second) ** 2))
    return max(1, of_sum / of_difference)


def _in_halves(
    problem: Problem, source: Source, random: np.random.Generator
) -> tuple[Problem, list[Integers]]:
    """With a source for each half, and how many values each node has in it."""
    source, on_side = replace(source, worth=1), problem.one_block == source.side
    if isinstance(words := source.first(problem.attributes), Words):
        is_first = random.random(len(words.vocabulary)) < 0.5
        parts = words.with_only(is_first), words.with_only(~is_first)
        halves = [replace(source, variables=np.array([[place, 0]])) for place in (0, 1)]
        lengths = [np.diff(part.starts) * on_side for part in parts]
        return problem.changed(attributes=parts).with_sources(halves), lengths
    is_first = random.permutation(len(source.variables)) % 2 == 0
    halves = [replace(source, variables=source.variables[x]) for x in (is_first, ~is_first)]
    scores = (half.scores(problem.attributes, problem.one_block) for half in halves)
    return problem.with_sources(halves), [np.sum(~np.isnan(each), axis=1) for each in scores]


def _errors(fields: Floats, lengths: Integers, labels: Integers, shares: Floats) -> Floats:
    """Each node's centred log likelihoods, less their mean for its block and number of values."""
    fields = fields - np.einsum("nb,b->n", fields, shares)[:, None]
    sums = np.zeros((len(shares), len(shares)))
    np.add.at(sums, labels, fields)
    of_a_value = sums / np.maximum(np.bincount(labels, lengths, len(shares)), 1)[:, None]
    return fields - lengths[:, None] * of_a_value[labels]
