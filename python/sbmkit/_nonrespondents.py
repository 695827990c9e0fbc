"""Finding the nonrespondents that a caller names among the nodes of a network."""

import csv
import os
from collections.abc import Collection, Hashable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from sbmkit import _core
from sbmkit._columns import key, names_nodes
from sbmkit._network import Network
from sbmkit._text import listing
from sbmkit._values import missing, objects
from sbmkit.files.source import describe, errors_naming
from sbmkit.partition import look_up

_FILE_SUFFIXES = (".txt", ".csv", ".tsv")


def nonrespondent_names(given: Any, encoding: str | None) -> list[Hashable]:
    """From a collection of names, a text of names between commas, or a file of either kind."""
    if isinstance(given, os.PathLike) or (
        isinstance(given, str) and (os.path.isfile(given) or given.endswith(_FILE_SUFFIXES))
    ):
        with errors_naming(describe(given)):
            names = _fields(Path(given).read_text(encoding or "utf-8-sig"))
        titled = names and (names_nodes(names[0]) or key(names[0]).startswith("nonrespondent"))
        return names[bool(titled) :]
    if isinstance(given, str):
        return _fields(given)
    if not isinstance(given, Collection) or isinstance(given, Mapping | bytes):
        raise TypeError(f"nonrespondents must be a list of names, not a {type(given).__name__}")
    names = given.tolist() if hasattr(given, "tolist") else list(given)
    if any(isinstance(name, bool | np.bool_) or not isinstance(name, Hashable) for name in names):
        raise TypeError("nonrespondents must be a list of names, not of flags or lists")
    if missing(names).any():
        raise ValueError("one of the nonrespondents' names is missing")
    return names


def find_nonrespondents(
    network: Network, wanted: Sequence[Hashable], *, may_lack: bool = False
) -> list[int]:
    """Their indices. One whom no edge names becomes a node, unless the source lists all nodes.

    Then that is an error, but for one of several graphs, which `may_lack` a node.
    """

    def nodes() -> list[Any]:
        return look_up({name: node for node, name in enumerate(network.names)}, wanted)

    _core.graphs.require_memory(200.0 * len(network.names), "the list of nodes")
    if strangers := [name for name, node in zip(wanted, nodes(), strict=True) if node is None]:
        which = listing(strangers, "nonrespondent")
        has_all = network.is_matrix or network.unobserved or network.nonrespondents
        if may_lack and (has_all or network.sides is not None):
            return [node for node in nodes() if node is not None]
        if network.sides is not None:
            raise ValueError(f"it has no node for the {which}, whose side is therefore unknown")
        if has_all:
            raise ValueError(f"it has no node for the {which}")
        _add_nodes(network, strangers)
        network.remarks.append(f"added the {which}, whom no edge names")
    return nodes()


def _fields(text: str) -> list[Hashable]:
    rows = csv.reader(text.splitlines(), skipinitialspace=True)
    try:
        return [name for row in rows for cell in row if (name := cell.strip())]
    except csv.Error as error:
        raise ValueError(f"this is no list of names: {error}") from None


def _add_nodes(network: Network, new: list[Any]) -> None:
    """Without edges or attributes. Names that were sorted stay so."""
    names: list[Any] = list(network.names)
    kinds = set(map(type, names))
    if kinds == {int} and all(str(name).isdecimal() for name in new):
        new = list(map(int, new))
    new = list(dict.fromkeys(new))
    is_sorted = kinds | set(map(type, new)) in ({int}, {str}) and names == sorted(names)
    names += new
    order = sorted(range(len(names)), key=names.__getitem__ if is_sorted else None)
    place = np.argsort(order)
    network.names, network.ends = [names[node] for node in order], place[network.ends]
    if split := network.split:
        split.members = [place[nodes] for nodes in split.members]
    for title, values in network.attributes.items():
        network.attributes[title] = objects([*values, *[None] * len(new)])[order].tolist()
