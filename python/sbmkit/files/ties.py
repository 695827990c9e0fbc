"""What the formats that are read line by line have in common."""

import io
from array import array
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from sbmkit._network import Network, Split
from sbmkit._options import Unsettled
from sbmkit._text import quoted
from sbmkit.files.table import NO_NUMBER


@contextmanager
def open_lines(text: bytes) -> Iterator[io.BytesIO]:
    """A stream of lines. A complaint gets the number of the last one that was read."""
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    try:
        yield (lines := io.BytesIO(text))
    except UnicodeError, Unsettled:
        raise
    except ValueError as error:
        line = 1 + text[: lines.tell()].count(b"\n", 0, -1)
        raise ValueError(f"line {line}: {error}") from None


def weight_of(word: str) -> float:
    """NaN if it says NA."""
    try:
        return np.nan if word.lower() in NO_NUMBER else float(word.replace("_", "?"))
    except ValueError:
        raise ValueError(f"{quoted(word)} is not a number") from None


def from_ties(
    names: Sequence[Hashable], ties: array[float], relations: Sequence[Hashable]
) -> Network:
    """Each tie is five numbers: source, target, weight, whether it is an arc, and its relation."""
    columns = np.asarray(ties).reshape(-1, 5)
    ends, weights = columns[:, :2].astype(np.int32), columns[:, 2].copy()
    network = Network(names, ends, directed=columns[:, 3] > 0, not_available=np.isnan(weights))
    if ((weights != 1) & ~np.isnan(weights) & np.not_equal(*ends.T)).any():
        network.weights = network.edge_attributes["weight"] = weights
    if len(set(relations)) < len(relations):
        raise ValueError("two of its relations have the same name")
    if len(relations) > 1:
        network.split = Split(list(relations), columns[:, 4].astype(np.intp), has_all_nodes=True)
    return network
