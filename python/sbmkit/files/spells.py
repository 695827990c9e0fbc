"""GEXF that changes over time: when its nodes and edges are there, and what they then weigh."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._arguments import Floats, Integers
from sbmkit._network import Network, Split
from sbmkit._times import as_instants, sort_times
from sbmkit._values import objects
from sbmkit.files.tree import Items, real

_KEYS = ("start", "startopen", "end", "endopen", "timestamp", "timestamps", "intervals")
_INTERVAL = re.compile(r"[\[(]([^,;]*),([^,;\])]*)([\])])")


class Spell(NamedTuple):
    """A bound is "" where there is none."""

    owner: int
    start: str
    end: str
    is_open: bool = False
    """Whether it stops just before its end."""


def spells_of(items: Items, owners: NDArray[np.int64] | None = None) -> list[Spell]:
    """What the tags of these elements say. Each is its own owner, unless those are given."""
    records: dict[int, dict[str, str]] = {}
    for key in filter(items.rest.__contains__, _KEYS):
        for row, text in zip(items.rest[key].rows.tolist(), items.rest[key].values(), strict=True):
            if text and not text.lower().endswith(("inf", "infinity")):
                records.setdefault(row, {})[key] = text.strip()
    return [
        Spell(row if owners is None else int(owners[row]), *bounds)
        for row, record in records.items()
        for bounds in _bounds(record)
    ]


def _bounds(record: dict[str, str]) -> Iterator[tuple[str, str, bool]]:
    stamps = record.get("timestamps", "").strip("<[]>").split(",")
    for stamp in filter(None, map(str.strip, [*stamps, record.get("timestamp", "")])):
        yield stamp, stamp, False
    for *bounds, bracket in _INTERVAL.findall(record.get("intervals", "")):
        start, end = ("" if "inf" in bound.lower() else bound.strip() for bound in bounds)
        yield start, end, bracket == ")"
    start, end = (record.get(key) or record.get(f"{key}open", "") for key in ("start", "end"))
    if start or end:
        yield start, end, "endopen" in record


def differ(spells: list[Spell], n_owners: int) -> bool:
    """Whether they give several spans of time, or one to fewer than `n_owners`."""
    n_spans = len({spell[1:] for spell in spells})
    return n_spans > 1 or (n_spans == 1 and len({spell.owner for spell in spells}) < n_owners)


class _Timeline:
    """A snapshot for each time that a spell mentions, or for each window that holds one."""

    def __init__(self, spells: list[Spell], window: Any, remarks: list[str]) -> None:
        texts = list({text: None for spell in spells for text in spell[1:3] if text})
        if (instants := as_instants(texts, remarks)) is None:
            raise ValueError("its times are neither numbers nor dates")
        self.times, places = sort_times(instants, window, remarks)
        self._places = dict(zip(texts, places.tolist(), strict=True))
        at_start = instants == objects(self.times)[places]
        self._opening = {text for text, flag in zip(texts, at_start, strict=True) if flag}

    def expand(self, spells: list[Spell]) -> tuple[Integers, Integers]:
        """A row for each spell in each of its snapshots: which spell, and which snapshot."""
        last = len(self.times) - 1
        firsts = np.array([self._places.get(spell.start, 0) for spell in spells], dtype=np.int64)
        lasts = [
            self._places.get(s.end, last) - (s.is_open and s.end in self._opening) for s in spells
        ]
        lengths = np.maximum(np.array(lasts, dtype=np.int64) + 1 - firsts, 0)
        _core.graphs.require_memory(100.0 * lengths.sum(), "its snapshots")
        rows = np.arange(len(spells)).repeat(lengths)
        return rows, np.arange(len(rows)) - (lengths.cumsum() - lengths - firsts)[rows]

    def presence(self, spells: list[Spell], n_owners: int) -> Integers:
        """Sorted keys, snapshot * n_owners + owner. One without a spell is always there."""
        always = set(range(n_owners)).difference(spell.owner for spell in spells)
        spells = [*spells, *(Spell(owner, "", "") for owner in always)]
        rows, snapshots = self.expand(spells)
        return np.unique(snapshots * n_owners + _owners(spells)[rows])

    def weights(self, spells: list[Spell], values: Items, keys: Integers, n_edges: int) -> Floats:
        """For these keys of edges, from spells that are owned by `values`; NaN outside them.

        Of two that last, the later replaces the other. Those of single moments add up in a window.
        """
        rows, snapshots = self.expand(spells)
        owners = _owners(spells)[rows]
        numbers = np.array(values.values(real), dtype=np.float64)[owners]
        wanted = snapshots * n_edges + values.rows[owners]
        is_moment = np.array([spell.start == spell.end for spell in spells])[rows]
        places, is_there = keys.searchsorted(wanted), np.isin(wanted, keys)
        weights = np.full(len(keys), np.nan)
        weights[places[is_there]] = np.where(is_moment, 0, numbers)[is_there]
        np.add.at(weights, places[is_there & is_moment], numbers[is_there & is_moment])
        return weights


@dataclass
class History:
    of_nodes: list[Spell]
    of_edges: list[Spell]
    of_weights: list[Spell]
    weights: Items
    """The values that own `of_weights`. Their rows are edges."""

    @property
    def spells(self) -> list[Spell]:
        return self.of_nodes + self.of_edges + self.of_weights

    def changes(self, n_nodes: int, n_edges: int) -> bool:
        owners = (self.of_nodes, n_nodes), (self.of_edges, n_edges), (self.of_weights, 0)
        return any(starmap(differ, owners))

    def spread(self, network: Network, weight_title: str, window: Any) -> None:
        """Repeats each edge in its snapshots."""
        timeline = _Timeline(self.spells, window, network.remarks)
        n_nodes, n_edges = len(network.names), len(network.ends)
        keys = timeline.presence(self.of_edges, n_edges)
        members: list[Any] = []
        if self.of_nodes:
            present = timeline.presence(self.of_nodes, n_nodes)
            snapshots, edges = np.divmod(keys, n_edges)
            has_ends = np.isin(snapshots[:, None] * n_nodes + network.ends[edges], present)
            # An edge without times of its own is there as long as both of its ends are.
            keys = keys[has_ends.all(axis=1) | np.isin(edges, _owners(self.of_edges))]
            bounds = present.searchsorted(np.arange(1, len(timeline.times)) * n_nodes)
            members = np.split(present % n_nodes, bounds)
        snapshots, edges = np.divmod(keys, n_edges)
        network._take(edges)
        network.split = Split(timeline.times, snapshots, True, members, not self.of_nodes)
        if self.of_weights:
            weights = timeline.weights(self.of_weights, self.weights, keys, n_edges)
            is_timed = np.isin(edges, self.weights.rows[_owners(self.of_weights)])
            network.edge_attributes[weight_title][is_timed] = weights[is_timed]


def _owners(spells: list[Spell]) -> Integers:
    return np.array([spell.owner for spell in spells], dtype=np.int64)
