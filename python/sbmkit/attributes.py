"""What is known of each node, sorted into categories, numbers and words."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sbmkit._arguments import Floats, Integers
from sbmkit._text import quoted
from sbmkit._values import missing, objects, plain_numbers
from sbmkit.partition import number_labels

# Whole numbers with so few values are mostly codes. If they are not, little is lost.
_MOST_CODES = 12
# A matrix without negative entries is one of words if at most this share of it is filled.
_DENSEST_WORDS = 0.25
_DAYS_A_YEAR = 365.2425


@dataclass(frozen=True, eq=False)
class Categories:
    name: str
    codes: Integers
    """Each node's place among the `values`, or -1 if it has none."""
    values: tuple[Hashable, ...]

    @classmethod
    def of(cls, name: str, column: Sequence[Any]) -> Categories:
        cells = objects(column)
        known, codes = ~missing(cells), np.full(len(cells), -1)
        try:
            codes[known] = number_labels(cells[known])
        except TypeError:
            raise TypeError(f"{quoted(name)} must have one number or text for each node") from None
        firsts = np.unique(codes[known], return_index=True)[1]
        return cls(name, codes, tuple(cells[known][firsts]))

    @property
    def known(self) -> NDArray[np.bool_]:
        return self.codes >= 0

    def of_nodes(self, nodes: NDArray[np.integer]) -> Self:
        """A node of -1 has no value."""
        return replace(self, codes=np.where(nodes >= 0, self.codes[nodes], -1))


@dataclass(frozen=True, eq=False)
class Numbers:
    name: str
    values: Floats
    """One for each node, or a row for each if they came as a matrix. NaN is missing."""

    @property
    def n_columns(self) -> int:
        return math.prod(self.values.shape[1:])

    @cached_property
    def known(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values).reshape(len(self.values), -1).all(axis=1)

    @cached_property
    def normal_scores(self) -> NDArray[np.float32]:
        """For each column, the mean of a standard normal over the ranks that each value takes."""
        from scipy.special import ndtri

        @lru_cache(maxsize=1)
        def heights(count: int) -> Floats:
            return np.exp(-(ndtri(np.arange(count + 1) / count) ** 2) / 2) / math.sqrt(math.tau)

        columns = self.values.reshape(len(self.values), -1).T
        scores = np.full(columns.shape, np.nan, dtype=np.float32)
        for column, own in zip(columns, scores, strict=True):
            if count := np.count_nonzero(known := ~np.isnan(column)):
                _, which, times = np.unique(column[known], return_inverse=True, return_counts=True)
                at_cuts = heights(count)[np.append(0, np.cumsum(times))]
                own[known] = (-np.diff(at_cuts) * count / times)[which]
        return np.ascontiguousarray(scores.T)

    def of_nodes(self, nodes: NDArray[np.integer]) -> Self:
        values = self.values[nodes]
        values[nodes < 0] = np.nan
        return replace(self, values=values)


@dataclass(frozen=True, eq=False)
class Words:
    """Which words each node has. How often it has them is not kept."""

    name: str
    starts: Integers
    """Where each node's `words` begin, and last their number."""
    words: NDArray[np.int32]
    vocabulary: Sequence[Hashable]

    @property
    def known(self) -> NDArray[np.bool_]:
        return np.diff(self.starts) > 0

    def of_nodes(self, nodes: NDArray[np.integer]) -> Self:
        lengths = np.where(nodes >= 0, np.diff(self.starts)[nodes], 0)
        starts = np.append(0, np.cumsum(lengths))
        places = np.arange(starts[-1]) + np.repeat(self.starts[nodes] - starts[:-1], lengths)
        return replace(self, starts=starts, words=self.words[places])

    def with_only(self, is_kept: NDArray[np.bool_]) -> Self:
        """`is_kept` has a mark for each word of the vocabulary."""
        kept = is_kept[self.words]
        return replace(
            self, starts=np.append(0, np.cumsum(kept))[self.starts], words=self.words[kept]
        )


type Attribute = Categories | Numbers | Words


def of_column(name: str, column: Sequence[Any]) -> Categories | Numbers:
    """Numbers, unless some values are none, or they look like codes. Dates count in years."""
    cells = objects(column)
    known = ~missing(cells)
    kinds: set[type] = set(map(type, cells[known]))
    values = np.full(len(cells), np.nan)
    if kinds and all(issubclass(kind, date) for kind in kinds):
        values[known] = [1 + day.toordinal() / _DAYS_A_YEAR for day in cells[known]]
        return Numbers(name, values)
    if bool in kinds or not all(issubclass(kind, Real) for kind in kinds):
        return Categories.of(name, column)
    try:
        values[known] = cells[known]
    except OverflowError:
        return Categories.of(name, column)
    distinct, codes = np.unique(values[known], return_inverse=True)
    if not _are_codes(distinct, len(codes)):
        return Numbers(name, values)
    all_codes = np.full(len(cells), -1)
    all_codes[known] = codes
    return Categories(name, all_codes, tuple(plain_numbers(distinct)))


def _are_codes(distinct: Floats, n_nodes: int) -> bool:
    """A few whole numbers, or repeated ones that run from 0 or 1 without a gap."""
    if (distinct != np.rint(distinct)).any():
        return False
    if len(distinct) <= _MOST_CODES:
        return True
    is_gapless = distinct[0] in (0, 1) and distinct[-1] - distinct[0] < len(distinct)
    return bool(is_gapless and 2 * len(distinct) <= n_nodes)


def of_matrix(matrix: Any, titles: Sequence[Hashable] | None = None) -> Numbers | Words:
    """Words if it is mostly zeros and nowhere negative, however it is stored."""
    entries = matrix.tocsr().data if hasattr(matrix, "tocsr") else matrix
    size = matrix.shape[0] * matrix.shape[1]
    if (entries < 0).any() or np.sum(entries > 0) > _DENSEST_WORDS * size:
        return as_numbers(matrix)
    return as_words(matrix, titles)


def as_numbers(matrix: Any) -> Numbers:
    dense = matrix.toarray() if hasattr(matrix, "toarray") else matrix
    return Numbers("numbers", np.array(dense, dtype=np.float64))


def as_words(matrix: Any, titles: Sequence[Hashable] | None = None) -> Words:
    from scipy import sparse

    rows = sparse.csr_array(matrix, dtype=np.float64) > 0
    rows.sort_indices()
    vocabulary = range(matrix.shape[1]) if titles is None else tuple(titles)
    return Words("words", rows.indptr.astype(np.int64), rows.indices.astype(np.int32), vocabulary)
