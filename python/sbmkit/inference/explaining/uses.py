"""Whether a fit used an attribute, under whatever title or coding."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Integers
from sbmkit.attributes import Attribute, Categories, Words
from sbmkit.inference.explaining.nodes import Nodes
from sbmkit.inference.explaining.variables import columns_of

# A few labelled nodes agree with some attribute by luck. A match must be less likely than this.
_COINCIDENCE = 0.01


@dataclass(frozen=True, eq=False)
class Uses:
    nodes: Nodes

    def __contains__(self, attribute: Attribute) -> bool:
        return self.is_evidence(attribute) or any(_gave(attribute, x) for x in self.nodes.given)

    def is_evidence(self, attribute: Attribute) -> bool:
        """Whether it is among `attributes=`, or is a column or some of the rows of one that is."""
        if not (used := self.nodes.used):
            return False
        return (
            attribute in used
            or attribute.name in self._vocabulary
            or not self._fingerprints.isdisjoint(_fingerprints(attribute))
            or any(each.name == attribute.name and are_alike(each, attribute) for each in used)
        )

    @cached_property
    def _fingerprints(self) -> set[bytes]:
        return {each for attribute in self.nodes.used for each in _fingerprints(attribute)}

    @cached_property
    def _vocabulary(self) -> set[Any]:
        return {word for x in self.nodes.used if isinstance(x, Words) for word in x.vocabulary}


def _gave(attribute: Attribute, labels: Integers) -> bool:
    """Whether its values are these labels under other names, at the nodes that have one."""
    labelled = np.flatnonzero(labels >= 0)
    if isinstance(attribute, Words) or not len(labelled):
        return False
    _, firsts, places = np.unique(labels[labelled], return_index=True, return_inverse=True)
    for column in _columns(attribute):
        values = column[labelled][firsts]
        if len(set(values.tolist())) == len(values) and (column[labelled] == values[places]).all():
            known = np.sort(column[~np.isnan(column)])
            counts = known.searchsorted(values, "right") - known.searchsorted(values)
            # The chance that each group's other nodes would have the value of its first.
            if np.log(counts / len(known)) @ (np.bincount(places) - 1) < math.log(_COINCIDENCE):
                return True
    return False


def are_alike(first: Attribute, second: Attribute) -> bool:
    """Whether they tell the same of the nodes that have both."""
    both = np.flatnonzero(first.known & second.known)
    return len(both) > 0 and not set(_fingerprints(first.of_nodes(both))).isdisjoint(
        _fingerprints(second.of_nodes(both))
    )


def _columns(attribute: Any) -> NDArray[np.float64]:
    if isinstance(attribute, Categories):
        return np.where(attribute.known, attribute.codes, np.nan)[None]
    return columns_of(attribute)


def _fingerprints(attribute: Attribute) -> Iterator[bytes]:
    """One for each column, which stays if categories are renamed or numbers are rescaled."""
    if isinstance(attribute, Words):
        yield _digest(attribute.starts, attribute.words)
        return
    for column in _columns(attribute):
        known = np.flatnonzero(~np.isnan(column))
        _, firsts, ranks = np.unique(column[known], return_index=True, return_inverse=True)
        if len(firsts) < 2:
            continue
        if 2 * len(firsts) <= len(known):
            yield _digest(known, firsts[ranks])
        else:  # Any two columns of distinct values split the nodes alike, but not in one order.
            yield _digest(known, ranks if firsts[0] < firsts[-1] else len(firsts) - 1 - ranks)


def _digest(*arrays: NDArray[np.integer]) -> bytes:
    return blake2b(np.concatenate(arrays, dtype=np.int64).tobytes()).digest()
