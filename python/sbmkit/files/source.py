"""Getting the text of a file, a gzip file or standard input."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from sbmkit import _core
from sbmkit._text import printable
from sbmkit.files.output import PathLike

_PIECE = 1 << 24
_MEMORY_PER_BYTE = 4.0
_NOT_UTF8 = "this is not UTF-8 text; save it as UTF-8, or name its --encoding (encoding=)"


def describe(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"expected the path of a file, not a {type(path).__name__}")
    return "standard input" if path == "-" else printable(os.fspath(path))


@contextmanager
def errors_naming(path: PathLike) -> Iterator[None]:
    """Puts the file's name before each complaint about it."""
    origin = describe(path)
    try:
        yield
    except UnicodeError:
        raise ValueError(f"{origin}: {_NOT_UTF8}") from None
    except ValueError as error:
        joint = ", " if str(error).startswith("line ") else ": "
        raise ValueError(f"{origin}{joint}{_with_letters(str(error))}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"{origin}: the gzip data is damaged ({error})") from None
    except OSError as error:
        raise type(error)(f"cannot read {origin}: {error.strerror or error}") from None


def _with_letters(message: str) -> str:
    """The C++ readers quote a field in ASCII, which spells an accented letter as its bytes."""

    def letters(escapes: re.Match[str]) -> str:
        data = bytes.fromhex(escapes[0].replace("\\x", ""))
        return printable(data.decode(errors="backslashreplace"))

    return re.sub(r"(\\x[89a-f][0-9a-f])+", letters, message)


def read_text(path: PathLike, encoding: str | None) -> bytes:
    """The content as UTF-8 without a byte order mark. The path "-" is standard input."""
    if path == "-":
        data = _read_all(sys.stdin.buffer)
    else:
        with open(path, "rb", buffering=0) as file:
            if size := os.fstat(file.fileno()).st_size:
                _core.graphs.require_memory(_MEMORY_PER_BYTE * size, "this file")
            data = file.read() if size else _read_all(file)
    if data.startswith(b"\x1f\x8b"):
        data = _read_all(gzip.GzipFile(fileobj=io.BytesIO(data)))
    if data.startswith(b"PK\x03\x04"):
        raise ValueError("this is a zip archive or a workbook; unpack it, or save the sheet as CSV")
    if encoding is not None:
        try:
            data = data.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise ValueError(str(error)) from None
        data = re.sub(rb"\A<\?xml[^>]*>", b"", data)  # It names the old encoding.
    if (place := data.find(b"\0")) >= 0:
        raise ValueError(f"line {len(data[: place + 1].splitlines())}: a NUL byte; {_NOT_UTF8}")
    return data.removeprefix(codecs.BOM_UTF8)


def _read_all(stream: BinaryIO | gzip.GzipFile) -> bytes:
    """Reads a stream of unknown length, giving up when it outgrows the memory."""
    data = io.BytesIO()
    while piece := stream.read(_PIECE):
        data.write(piece)
        _core.graphs.require_memory(_MEMORY_PER_BYTE * data.tell(), "this file")
    return data.getvalue()
