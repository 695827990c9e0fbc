"""An attribute beside the blocks: its effect, a statistic to permute, and its marks.

Both kinds are analyses of variance, of ranks or of the indicators of values.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit.attributes import Attribute, Categories, Numbers, Words
from sbmkit.inference.explaining.nodes import Nodes


class Mark(NamedTuple):
    block: int
    value: Hashable
    """A category or a word; for a number, "high" or "low", after its column if it has one."""
    inside: float
    """The value's share of the block's nodes, or their median."""
    overall: float
    contrast: float
    """The share inside less that outside. Of ranks, its equal: the rank-biserial correlation."""


@dataclass(frozen=True, eq=False)
class Partition:
    """Of one side's nodes that have a value. They are exchangeable if the attribute is idle."""

    nodes: Integers
    blocks: Integers
    """Those that hold any of them."""
    labels: Integers
    """Each node's place among the `blocks`."""
    sizes: Integers

    @classmethod
    def of(cls, nodes: Integers, labels: Integers) -> Partition:
        sizes = np.bincount(labels[nodes])
        blocks = np.flatnonzero(sizes)
        return cls(nodes, blocks, blocks.searchsorted(labels[nodes]), sizes[blocks])

    def adjusted(self, between: float, total: float) -> float:
        """Kelley's ε²: the share of a sum of squares that is between blocks, beyond chance."""
        chance = (len(self.sizes) - 1) / (len(self.nodes) - 1)
        return (between / total - chance) / (1 - chance)

    def by_row(self, labels: Integers) -> Integers:
        """Rows of labels, numbered so that no two rows share a block."""
        return labels + len(self.sizes) * np.arange(len(labels))[:, None]


@dataclass(frozen=True, eq=False)
class Ranks:
    partition: Partition
    values: Floats
    prefix: str
    """Names the column, in a matrix."""

    @cached_property
    def _centred(self) -> Floats:
        """Tied values share their mean rank."""
        _, codes, counts = np.unique(self.values, return_inverse=True, return_counts=True)
        return np.asarray(counts.cumsum() - (counts + len(codes)) / 2)[codes]

    @property
    def n_entries(self) -> int:
        return len(self.values)

    @property
    def varies(self) -> bool:
        return bool(self.values.min() < self.values.max())

    @property
    def effect(self) -> float:
        (between,) = self.statistics(self.partition.labels[None])
        return self.partition.adjusted(between, self._centred @ self._centred)

    def statistics(self, labels: Integers) -> Floats:
        """For each row of `by_row` labels, the sum of squares of Kruskal and Wallis's test."""
        sums = np.bincount(labels.ravel(), np.tile(self._centred, len(labels)))
        return (sums.reshape(len(labels), -1) ** 2 / self.partition.sizes).sum(axis=1)

    def marks(self, level: float) -> Iterator[Mark]:
        """By rank-sum tests, with the variance of untied ranks, which ties can only lower."""
        labels, sizes, n = self.partition.labels, self.partition.sizes, len(self.values)
        sums, pairs = np.bincount(labels, self._centred), sizes * (n - sizes)
        scores = np.abs(sums) / np.sqrt(pairs * ((n + 1) / 12))
        chances = np.array([math.erfc(z / math.sqrt(2)) for z in scores.tolist()])
        if not len(found := np.flatnonzero(chances * len(sizes) <= level)):
            return
        members = np.split(self.values[np.argsort(labels, kind="stable")], sizes.cumsum()[:-1])
        overall = _median(self.values)
        for place in found.tolist():
            inside, is_high = _median(members[place]), sums[place] > 0
            if inside > overall if is_high else inside < overall:
                value = self.prefix + ("high" if is_high else "low")
                contrast = float(2 * abs(sums[place]) / pairs[place])
                yield Mark(int(self.partition.blocks[place]), value, inside, overall, contrast)


@dataclass(frozen=True, eq=False)
class Counts:
    """Categories or words, as an entry for each value that each node has."""

    partition: Partition
    owners: Integers
    codes: NDArray[np.integer]
    values: Sequence[Hashable]

    @cached_property
    def _totals(self) -> Integers:
        return np.bincount(self.codes)

    @property
    def n_entries(self) -> int:
        return len(self.codes)

    @property
    def varies(self) -> bool:
        """Values that all nodes have say nothing, and nor do those that only one has."""
        return bool(((self._totals > 1) & (self._totals < len(self.partition.nodes))).any())

    def _cells(self, labels: Integers) -> tuple[Integers, Integers, Integers]:
        """The block, value and count of each cell of the table that has two nodes or more."""
        width = len(self._totals)
        is_one_each = len(self.owners) == labels.shape[1]
        keys = (labels if is_one_each else labels.take(self.owners, axis=1)) * width
        keys += self.codes
        if len(self.partition.sizes) * width <= len(self.codes):
            counts = np.bincount(keys.ravel())
            cells = np.arange(len(counts))
        else:
            cells, counts = np.unique(keys, return_counts=True)
        blocks, codes = np.divmod(cells[counts > 1], width)
        return blocks, codes, counts[counts > 1]

    @property
    def effect(self) -> float:
        """Goodman and Kruskal's τ beyond chance, in whichever direction it is larger.

        So values that subdivide the blocks bear on them as much as values that unite them.
        """
        labels, sizes, totals = self.partition.labels, self.partition.sizes, self._totals
        n, (blocks, codes, counts) = len(labels), self._cells(labels[None])
        pairs, common = counts * (counts - 1.0), totals @ (totals / n)
        squares = np.sum(pairs / sizes[blocks]) + np.sum(1 / sizes[labels[self.owners]])
        of_values = self.partition.adjusted(squares - common, len(self.codes) - common)
        if len(self.owners) > n:  # Words do not partition the nodes.
            return of_values
        n_values, common = int(np.count_nonzero(totals)), sizes @ (sizes / n)
        share = (np.sum(pairs / totals[codes]) + n_values - common) / (n - common)
        # Not scaled up to reach 1, as a few repeats in a column of names would then do so.
        return max(of_values, float(share - (n_values - 1) / (n - 1)))

    def statistics(self, labels: Integers) -> Floats:
        """For each row of `by_row` labels, the pairs that share block and value, by block size."""
        blocks, _, counts = self._cells(labels)
        rows, blocks = np.divmod(blocks, len(self.partition.sizes))
        pairs = counts * (counts - 1) / self.partition.sizes[blocks]
        return np.bincount(rows, pairs, len(labels)).astype(np.float64)

    def marks(self, level: float) -> Iterator[Mark]:
        """By Fisher's exact test of each cell."""
        n, (blocks, codes, counts) = (
            len(self.partition.nodes),
            self._cells(self.partition.labels[None]),
        )
        sizes, totals = self.partition.sizes[blocks], self._totals[codes]
        n_tests = len(self.partition.sizes) * np.sum(self._totals > 1)
        above = np.flatnonzero(counts * n > sizes * totals)
        tails = _log_upper_tail(counts[above], sizes[above], totals[above], n)
        for cell in above[tails <= math.log(level / n_tests)].tolist():
            count, size, total = int(counts[cell]), int(sizes[cell]), int(totals[cell])
            block, value = int(self.partition.blocks[blocks[cell]]), self.values[codes[cell]]
            contrast = count / size - (total - count) / (n - size)
            yield Mark(block, value, count / size, total / n, contrast)


type Variable = Ranks | Counts


def variables_of(attribute: Attribute, nodes: Nodes) -> list[Variable]:
    """One for each side and each column, unless it could not tell any blocks apart."""
    found: list[Variable] = []
    if isinstance(attribute, Numbers):
        parts = cache(lambda known: _parts(np.frombuffer(known, bool), nodes))
        for column, values in enumerate(columns_of(attribute)):
            prefix, known = f"{column} " * (attribute.values.ndim > 1), ~np.isnan(values)
            found += [Ranks(x, values[x.nodes], prefix) for x in parts(known.tobytes())]
    else:
        found += [_counts(attribute, each) for each in _parts(attribute.known, nodes)]
    return [each for each in found if each.varies]


def columns_of(numbers: Numbers) -> Floats:
    return np.atleast_2d(numbers.values.T)


def _parts(known: NDArray[np.bool_], nodes: Nodes) -> list[Partition]:
    sides = np.where(known & (nodes.labels >= 0), nodes.sides, -1)
    parts = (Partition.of(np.flatnonzero(sides == x), nodes.labels) for x in range(sides.max() + 1))
    return [each for each in parts if 1 < len(each.sizes) < len(each.nodes)]


def _counts(attribute: Categories | Words, partition: Partition) -> Counts:
    every = np.arange(len(partition.nodes))
    if isinstance(attribute, Categories):
        return Counts(partition, every, attribute.codes[partition.nodes], attribute.values)
    own = attribute.of_nodes(partition.nodes)
    return Counts(partition, every.repeat(np.diff(own.starts)), own.words, own.vocabulary)


def _median(values: Floats) -> float:
    with np.errstate(invalid="ignore", over="ignore"):  # The values may be infinite.
        return float(np.median(values))


def _log_upper_tail(count: Integers, size: Integers, total: Integers, n: int) -> Floats:
    """A close upper bound on a hypergeometric tail above its mean.

    The ratio of each term to the one before it falls, so a geometric series bounds their sum.
    """
    log_factorials = np.append(0, np.log(np.arange(1, n + 1)).cumsum())
    neither = n - size - total + count
    margins = log_factorials[np.array([size, n - size, total, n - total])].sum(axis=0)
    cells = log_factorials[np.array([count, size - count, total - count, neither])].sum(axis=0)
    ratio = (size - count) * (total - count) / ((count + 1) * (neither + 1))
    return np.asarray(margins - cells - log_factorials[n] - np.log1p(-ratio))
