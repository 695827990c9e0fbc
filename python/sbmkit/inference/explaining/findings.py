"""What is found of each attribute, within a budget of work."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from sbmkit._arguments import Integers
from sbmkit.attributes import Attribute, Categories, Numbers
from sbmkit.inference.explaining import permutation
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.explaining.uses import Uses, are_alike
from sbmkit.inference.explaining.variables import Mark, Variable, variables_of

LEVEL = 0.05
DRAWS = 1000
_FEWEST_NODES = 100


@dataclass(frozen=True, eq=False)
class Finding:
    attribute: Attribute
    variables: list[Variable]
    """Empty if it could not tell any blocks apart."""
    used: bool
    p_value: float = np.nan
    family: int = 1
    """The number of attributes that were looked at."""

    @property
    def kind(self) -> str:
        if isinstance(self.attribute, Numbers):
            return "number" if self.attribute.values.ndim == 1 else "numbers"
        return "category" if isinstance(self.attribute, Categories) else "words"

    @property
    def is_chance(self) -> bool:
        return self.p_value > LEVEL

    @cached_property
    def effect(self) -> float:
        sizes = [len(each.partition.nodes) for each in self.variables]
        total = np.dot([each.effect for each in self.variables], sizes)
        return float(np.clip(total / max(sum(sizes), 1), 0, 1))

    @cached_property
    def marks(self) -> list[Mark]:
        """Strongest first. Bonferroni's rule allows for the number of blocks and values.

        The p-value has allowed for the number of attributes. Without one, the rule does that too.
        """
        if not self.variables or self.is_chance:
            return []
        level = LEVEL / len(self.variables) / (self.family if self.used else 1)
        found = (mark for each in self.variables for mark in each.marks(level))
        return sorted(found, key=lambda mark: -mark.contrast)


@dataclass(frozen=True)
class Budget:
    """The tests have fewer permutations if they must, and then a random sample of the nodes."""

    values: int
    """How many may be visited, over all permutations."""
    fewest_draws: int
    seed: int

    def draws(self, n_values: int) -> int:
        """A multiple of the fewest, so that the level is a p-value that can occur."""
        multiple = self.values // max(n_values, 1) // self.fewest_draws
        return min(max(multiple, 1) * self.fewest_draws, DRAWS)

    def sample(self, nodes: Nodes, values_per_node: float) -> Integers | None:
        """None if there is room for all. It knows of no attribute, so the test stays exact."""
        room = int(self.values / self.fewest_draws / max(values_per_node, 1))
        return self.at_most(nodes, max(room, _FEWEST_NODES))

    def at_most(self, nodes: Nodes, count: int) -> Integers | None:
        if len(placed := np.flatnonzero(nodes.labels >= 0)) <= count:
            return None
        return np.sort(self.random("sample").choice(placed, count, replace=False))

    def random(self, step: str) -> np.random.Generator:
        """Not `default_rng(seed)`, from which a user may have drawn the attributes."""
        return np.random.default_rng([self.seed, *step.encode()])


def findings_of(nodes: Nodes, source: Any, budget: Budget) -> list[Finding]:
    """A `source` of None stands for the nodes' own attributes, and the used ones."""
    attributes = nodes.attributes(list(nodes.own) if source is None else source)
    if source is None:
        own = {each.name: each for each in attributes}
        attributes += [x for x in nodes.used if not (x.name in own and are_alike(x, own[x.name]))]
    uses = Uses(nodes)
    found = [
        Finding(each, variables_of(each, nodes), each in uses, family=len(attributes))
        for each in attributes
    ]
    p_values = iter(_p_values([each for each in found if not each.used], nodes, budget))
    return [x if x.used else replace(x, p_value=next(p_values)) for x in found]


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    """By effect, but those that may be chance come last: few nodes can give a large one."""
    return sorted(findings, key=lambda x: (x.is_chance, -x.effect, np.nan_to_num(x.p_value)))


def _p_values(findings: Sequence[Finding], nodes: Nodes, budget: Budget) -> list[float]:
    """That of an attribute with several variables is their least, as all are in the family."""
    variables = [each.variables for each in findings]
    n_values = sum(each.n_entries for own in variables for each in own)
    sample = budget.sample(nodes, n_values / max(int(np.sum(nodes.labels >= 0)), 1))
    if sample is not None:
        few = replace(nodes, own={}, used=()).among(sample)
        variables = [variables_of(each.attribute.of_nodes(sample), few) for each in findings]
    family = [each for own in variables for each in own]
    found = permutation.p_values(family, budget.draws(n_values), budget.random("shuffle"))
    ends = np.cumsum([len(own) for own in variables], dtype=np.int64)
    return [float(own.min(initial=1)) for own in np.split(found, ends)[:-1]]
