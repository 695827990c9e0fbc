"""Which family models which attribute, and the data in the form that the family takes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit.attributes import Attribute, Categories, Numbers, Words

# The columns of a wider matrix add up to strong evidence without quantiles.
_MOST_COLUMNS_IN_QUANTILES = 100
_ENTRIES_AT_ONCE = 500_000

type Likeness = Callable[[NDArray[np.integer]], Floats]


@dataclass(frozen=True, eq=False)
class Source:
    """One term of the model. "quantiles" takes a column of numbers as categories."""

    family: Literal["words", "quantiles", "normal"]
    variables: Integers
    """A row for each: the attribute's place, and the column in it. Only "normal" has several."""
    side: int
    worth: float = 1
    """The power to which the likelihood is raised."""

    def core(self, attributes: Sequence[Attribute], sides: Integers) -> _core.attributes.Attribute:
        if self.family == "normal":
            return _core.attributes.numbers(self.scores(attributes, sides), self.worth)
        return _core.attributes.words(*self.words(attributes, sides), self.worth)

    def first(self, attributes: Sequence[Attribute]) -> Attribute:
        """The attribute of its first variable."""
        return attributes[self.variables[0, 0]]

    def size(self, attributes: Sequence[Attribute]) -> int:
        """About how many values it has."""
        first = self.first(attributes)
        if isinstance(first, Words):
            return len(first.words)
        return len(self.variables) * int(first.known.sum())

    def scores(self, attributes: Sequence[Attribute], sides: Integers) -> NDArray[np.float32]:
        """A column for each variable."""
        owners, columns = self.variables.T
        parts = []
        for owner in np.unique(owners).tolist():
            numbers = self._on_side(attributes[owner], sides)
            assert isinstance(numbers, Numbers)
            parts.append(numbers.normal_scores.take(columns[owners == owner], axis=1))
        return np.hstack(parts)

    def words(self, attributes: Sequence[Attribute], sides: Integers) -> tuple[Integers, Integers]:
        """As `starts` and `words` of `Words`, without those that only one node has."""
        attribute = self._on_side(self.first(attributes), sides)
        if not isinstance(attribute, Words):
            if isinstance(attribute, Categories):
                codes = attribute.codes
            else:
                codes = _quantiles(self.scores(attributes, sides)[:, 0])
            starts = np.append(0, np.cumsum(codes >= 0))
            attribute = Words("", starts, codes[codes >= 0].astype(np.int32), ())
        is_shared = np.bincount(attribute.words) > 1
        shared = attribute.with_only(is_shared)
        return shared.starts, (np.cumsum(is_shared) - 1)[shared.words]

    def likeness(self, attributes: Sequence[Attribute], sides: Integers) -> Likeness:
        """A function of pairs: the cosine of their words by tf-idf, or 1 less half the mean square
        of the differences between their scores. Either is about 0 by chance, and if one has none.
        """
        from scipy import sparse

        if self.family != "words":
            return partial(_closeness, self.scores(attributes, sides).T.copy())
        starts, words = self.words(attributes, sides)
        weights = np.log1p(len(sides) / np.bincount(words)[words])
        owners = np.arange(len(sides)).repeat(np.diff(starts))
        weights /= np.sqrt(np.bincount(owners, weights**2))[owners]
        shape = len(sides), words.max(initial=0) + 1
        return partial(_cosines, sparse.csr_array((weights, words, starts), shape))

    def _on_side(self, attribute: Attribute, sides: Integers) -> Attribute:
        if not sides.any():
            return attribute
        return attribute.of_nodes(np.where(sides == self.side, np.arange(len(sides)), -1))


def _cosines(rows: Any, ends: NDArray[np.integer]) -> Floats:
    """Of sparse rows of unit length."""
    entries = int(np.diff(rows.indptr)[ends].sum())
    batches = np.array_split(ends, 1 + entries // _ENTRIES_AT_ONCE)
    return np.concatenate([(rows[x[:, 0]] * rows[x[:, 1]]).sum(axis=1) for x in batches])


def _closeness(columns: NDArray[np.float32], ends: NDArray[np.integer]) -> Floats:
    total = np.zeros(len(ends))
    for column in columns:
        total += np.nan_to_num(1 - np.subtract(*column[ends.T]) ** 2 / 2)
    return total / len(columns)


def _quantiles(scores: NDArray[np.float32]) -> Integers:
    """Bins that hold about as many nodes, and as many bins as the Rice rule gives; -1 for NaN."""
    from scipy.special import ndtr

    known = ~np.isnan(scores)
    return np.where(known, ndtr(scores) * np.ceil(2 * np.cbrt(known.sum())), -1).astype(np.int64)


def candidates(attributes: Sequence[Attribute], sides: Integers) -> list[Source]:
    """For each side, a source for each attribute, but one for all numbers together."""
    found = []
    for side in range(int(sides.max()) + 1):
        numbers = []
        for place, attribute in enumerate(attributes):
            if not attribute.known[sides == side].any():
                continue
            if isinstance(attribute, Numbers):
                numbers += [(place, column) for column in range(attribute.n_columns)]
            else:
                found.append(Source("words", np.array([[place, 0]]), side))
        found += [Source("normal", np.array(numbers), side)] if numbers else []
    return found


def in_quantiles(source: Source) -> list[Source]:
    """The columns of a "normal" source, each on its own, but for those of a wide matrix."""
    widths = np.bincount(owners := source.variables[:, 0])
    narrow = source.variables[widths[owners] <= _MOST_COLUMNS_IN_QUANTILES]
    return [Source("quantiles", variable[None], source.side) for variable in narrow]
