"""Writing a file from fixed texts and from columns, a few thousand rows at a time."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._progress import Progress
from sbmkit.files.output import PathLike, atomic_path

type Part = str | range | list[str] | NDArray[Any] | Callable[[slice], Any]
"""The same text in every row; a number or text for each; or a function that gives a stretch."""

_PARTS_AT_ONCE = 1 << 15

COMPRESSORS: dict[str, Callable[[Any], Any]] = {
    # With no name or time in the gzip header, one seed gives the same bytes.
    ".gz": lambda file: gzip.GzipFile("", "wb", 4, file, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=1),
}


@dataclass(frozen=True)
class Rows:
    length: int
    parts: Sequence[Part]
    digits: int = 0
    """Of real numbers; with 0 they are exact."""

    def spelled(self, rows: slice) -> bytes:
        parts = [_stretch(part, rows) for part in self.parts]
        return _core.files.format_rows(parts, len(range(self.length)[rows]), self.digits)


type Pieces = Iterator[str | Rows]


def _stretch(part: Part, rows: slice) -> str | list[str] | NDArray[Any]:
    if isinstance(part, str):
        return part
    values = part(rows) if callable(part) else part[rows]
    return np.arange(values.start, values.stop) if isinstance(values, range) else values


def edge_ends(network: Network, nodes: range | list[str]) -> tuple[Part, Part]:
    """The source and the target of each edge, given what stands for each node."""
    texts = np.array([] if isinstance(nodes, range) else nodes, dtype=object)

    def ends(side: int, rows: slice) -> Any:
        indices = network.ends[rows, side].astype(np.int64)
        return indices + nodes.start if isinstance(nodes, range) else texts[indices].tolist()

    return partial(ends, 0), partial(ends, 1)


def write_pieces(path: PathLike, pieces: Iterable[str | Rows]) -> None:
    """Writes atomically, and compresses if the last suffix asks for it."""
    with atomic_path(path) as temporary, temporary.open("wb") as plain:
        compress = COMPRESSORS.get(Path(path).suffix.lower())
        file = compress(plain) if compress else plain
        with file, Progress("Writing") as progress:
            for piece in pieces:
                if isinstance(piece, str):
                    file.write(piece.encode())
                    continue
                step = 1 + _PARTS_AT_ONCE // len(piece.parts)
                for start in range(0, piece.length, step):
                    progress(start / piece.length)
                    file.write(piece.spelled(slice(start, start + step)))
