"""Getting the text of a file, whether it is plain, compressed, a workbook or Parquet."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from sbmkit import _core
from sbmkit._network import Network
from sbmkit._options import WINDOWS_TEXT, Options, Unsettled
from sbmkit._text import printable
from sbmkit.files.frames import FrameTable, parquet_frame, with_labels
from sbmkit.files.matrix_market import read_npz
from sbmkit.files.netcdf import DESCRIPTIONS, format_of_content
from sbmkit.files.output import PathLike
from sbmkit.files.table import Table
from sbmkit.files.text_table import open_table
from sbmkit.files.workbook import read_workbook

_PIECE = 1 << 22
_MEMORY_PER_BYTE = 4.0
# Networks shrink about tenfold. A file that grows far more may never stop.
_ANY_UNPACKED_SIZE = 1 << 27
_MOST_GROWTH = 100

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[Any], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9](1AY&SY|\x17rE8P)", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
}
_UNREADABLE = {
    rb"RD[ABX][23]\n|X\n\0\0\0[\2\3]": "R data; write it with write.csv or igraph's write_graph",
    rb"\x89HDF": "HDF5; for .h5ad, pass anndata.read_h5ad(path) to sbmkit in Python",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook; save it as .xlsx or CSV",
    rb"\xe2\x9b\xbe gt": "graph-tool's binary format; save it as GraphML, or pass the graph",
    rb"ARROW1": "an Arrow or Feather file; load it with pyarrow and pass the table",
    rb"\x93NUMPY": "a NumPy file; pass numpy.load(path), or one array of a .npz",
    rb"MATLAB \d": "a MATLAB file; pass scipy.io.loadmat(path)[name]",
    rb"\x80[\2-\5]": "a Python pickle; load it and pass the object",
    rb"\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "a Zstandard, 7-Zip or RAR archive; unpack it",
    rb"(?s:.{257})ustar(\0|  \0)": "a tar archive; unpack it",
}
_ANY_UNREADABLE = re.compile(b"|".join(_UNREADABLE))


def describe(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"expected the path of a file, not a {type(path).__name__}")
    return "standard input" if path == "-" else printable(os.fspath(path))


@contextmanager
def errors_naming(origin: str) -> Iterator[None]:
    """Puts the name of a file or an object before each complaint about it."""

    def named(message: str) -> str:
        return f"{origin}{', ' if message.startswith('line ') else ': '}{_with_letters(message)}"

    try:
        yield
    except UnicodeError:
        raise Unsettled(named("this is not UTF-8 text"), WINDOWS_TEXT) from None
    except Unsettled as error:
        raise Unsettled(named(error.cause), *error.readings) from None
    except _core.files.ExtraFields as error:
        raise ValueError(
            named(f"{error}; put names that hold the separator in double quotes")
        ) from None
    except ValueError as error:
        raise ValueError(named(str(error))) from None
    except OSError as error:
        raise type(error)(f"cannot read {origin}: {error.strerror or error}") from None


def _with_letters(message: str) -> str:
    """The C++ readers quote a field in ASCII, which spells an accented letter as its bytes."""

    def letters(escapes: re.Match[str]) -> str:
        data = bytes.fromhex(escapes[0].replace("\\x", ""))
        return printable(data.decode(errors="backslashreplace"))

    return re.sub(r"(\\x[89a-f][0-9a-f])+", letters, message)


def read_source(
    path: PathLike, options: Options, *, of_nodes: bool = False
) -> tuple[Any, PathLike]:
    """Text as UTF-8 without a byte order mark, or else a Table, a DataFrame or a Network.

    Also its name, which in a zip is the member's. The path "-" is standard input.
    """
    if path == "-":
        data = _gather(_pieces(sys.stdin.buffer))
    else:
        with open(path, "rb", buffering=0) as file:
            if size := os.fstat(file.fileno()).st_size:
                _core.graphs.require_memory(_MEMORY_PER_BYTE * size, "this file")
            data = file.read() if size else _gather(_pieces(file))
    for name, (opening, unpack) in _COMPRESSIONS.items():
        if re.match(opening, data):
            with _damage_to(f"{name} data"):
                packed = io.BytesIO(data)
                data = _gather(_pieces(unpack(packed)), packed.tell)
    if data.startswith(b"PK\x03\x04"):
        with _damage_to("zip archive or workbook"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            _check_size(sum(member.file_size for member in archive.infolist()), len(data))
            if "xl/workbook.xml" in archive.namelist():
                return read_workbook(data, options.sheet, of_nodes), path
            if "format.npy" in archive.namelist():
                return read_npz(data, options), path
            path = _only_member(archive)
            data = _gather(_pieces(archive.open(path)))
    options.refuse("a file that is no workbook", ["sheet"])
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        return parquet_frame(data), path
    if own_format := format_of_content(data):
        raise ValueError(f"this is {DESCRIPTIONS[own_format]}")
    if _ANY_UNREADABLE.match(data):
        cause = next(cause for opening, cause in _UNREADABLE.items() if re.match(opening, data))
        raise ValueError(f"this is {cause}")
    if options.encoding is not None:
        try:
            data = data.decode(options.encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise ValueError(str(error)) from None
        data = re.sub(rb"\A<\?xml[^>]*>", b"", data)  # It names the old encoding.
    if (place := data.find(b"\0")) >= 0:
        line = len(data[: place + 1].splitlines())
        cause = f"line {line}: a NUL byte, so this is not UTF-8 text"
        raise Unsettled(cause, ("for Windows' Unicode text", {"encoding": "utf-16"}))
    return data.removeprefix(codecs.BOM_UTF8), path


def read_node_source(path: PathLike, options: Options) -> Table:
    source, _ = read_source(path, options, of_nodes=True)
    if isinstance(source, bytes):
        return open_table(source, options.delimiter, options.comments)
    if isinstance(source, Network):
        raise ValueError("this is a matrix, not a table of nodes")
    return source if isinstance(source, Table) else FrameTable(with_labels(source))


@contextmanager
def _damage_to(what: str) -> Iterator[None]:
    try:
        yield
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        zipfile.BadZipFile,
        RuntimeError,
    ) as error:
        raise ValueError(f"the {what} is damaged or locked ({printable(error)})") from None


def _only_member(archive: zipfile.ZipFile) -> str:
    if "content.xml" in archive.namelist():
        raise ValueError("this is an OpenDocument workbook; save it as .xlsx or CSV")
    # macOS adds hidden files of its own.
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.(_|DS_)", name)]
    if len(names) != 1:
        raise ValueError(f"this zip archive holds {len(names)} files; unpack the one to read")
    return names[0]


def _pieces(stream: Any) -> Iterator[bytes]:
    return iter(partial(stream.read, _PIECE), b"")


def _gather(pieces: Iterable[bytes], packed_size: Callable[[], int] | None = None) -> bytes:
    """Joins a stream of unknown length, giving up when it outgrows the limits."""
    data = io.BytesIO()
    for piece in pieces:
        data.write(piece)
        _check_size(data.tell(), packed_size() if packed_size else data.tell())
    return data.getvalue()


def _check_size(size: int, packed_size: int) -> None:
    if size > max(_ANY_UNPACKED_SIZE, _MOST_GROWTH * packed_size):
        raise ValueError(
            f"it unpacks to over {_ANY_UNPACKED_SIZE >> 20} MiB and {_MOST_GROWTH} times its size; "
            "if that is right, unpack it first"
        )
    _core.graphs.require_memory(_MEMORY_PER_BYTE * size, "this file")
