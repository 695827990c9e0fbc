"""What the formats that list nodes and edges with their attributes have in common."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from sbmkit._network import Network
from sbmkit._text import quoted
from sbmkit._values import can_name_nodes
from sbmkit.files.names import typed


def tidy(values: Iterable[Any]) -> Sequence[Any]:
    """igraph writes integers as reals, and a missing value as NaN or an empty text."""
    values = [None if value == "" or value != value else value for value in values]
    present = (value for value in values if value is not None)
    if all(type(value) is float and value.is_integer() and abs(value) < 2**53 for value in present):
        return [None if value is None else int(value) for value in values]
    return values


def number(text: str) -> int | float:
    """An integer stays exact, however long."""
    try:
        return int(text) if text.lstrip("+-").isdecimal() else float(text)
    except ValueError:
        raise ValueError(f"{quoted(text)} is not a number") from None


def are_counting(ids: Sequence[Hashable]) -> bool:
    """Whether the ids only number the nodes in order."""
    return any(list(ids) == list(range(first, first + len(ids))) for first in (0, 1))


def name_by(network: Network, *titles: str) -> bool:
    """Names the nodes by the first of these attributes that can do so, if one can."""
    for title in titles:
        if can_name_nodes(network.attributes.get(title)):
            texts = list(map(str, network.attributes[title]))
            if len(set(texts)) == len(texts):
                network.names = typed(texts)
                del network.attributes[title]
                return True
    return False
