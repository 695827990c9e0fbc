"""What sbmkit's two kinds of NetCDF file share: safe writing, and telling them apart."""

import hashlib
import io
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sbmkit.files.output import PathLike

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# The values of the attribute `format`.
FIT_FORMAT = "sbmkit fit"
SWEEP_FORMAT = "sbmkit sweep"
DESCRIPTIONS = {
    FIT_FORMAT: "a saved fit, which sbmkit.load opens",
    SWEEP_FORMAT: "a store of sbmkit sweep, which sbmkit.experiments.open_store opens",
}
# The last line of a saved fit, in every version. HDF5 ignores what follows its own data.
_SEAL = b"\nsbmkit fit sha256 %b\n"
_SEAL_SIZE = len(_SEAL % bytes(64))
_ANY_SEAL = re.compile(_SEAL % b"[0-9a-f]{64}")
# A file's own attributes are written first, and lie within so many bytes.
_HEAD = 1 << 16


def format_of_content(content: bytes) -> str | None:
    """Which kind of file this is or was. It is not parsed, as damage can make HDF5 crash."""
    if _ANY_SEAL.fullmatch(content[-_SEAL_SIZE:]):
        return FIT_FORMAT
    head = content[:_HEAD] if content.startswith(HDF5_SIGNATURE) else b""
    return next((name for name in (SWEEP_FORMAT, FIT_FORMAT) if name.encode() in head), None)


def format_of(path: PathLike) -> str | None:
    """`format_of_content` for a file. A pipe is left unread, and has none."""
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return None
    with open(path, "rb") as file:
        head = file.read(_HEAD)
        file.seek(max(len(head), file.seek(0, os.SEEK_END) - _SEAL_SIZE))
        return format_of_content(head + file.read())


def holds_a_fit(path: PathLike) -> bool:
    """Whole or damaged. Standard input, which is "-", is not looked at."""
    return path != "-" and format_of(path) == FIT_FORMAT


def seal(path: Path) -> None:
    """Ends a file with the checksum of all that it holds."""
    with path.open("r+b") as file:
        file.write(_SEAL % hashlib.file_digest(file, "sha256").hexdigest().encode())
        file.flush()
        os.fsync(file.fileno())


def is_intact(content: bytes) -> bool:
    """Whether a sealed file is as it was written."""
    checksum = hashlib.sha256(memoryview(content)[:-_SEAL_SIZE]).hexdigest()
    return content.endswith(_SEAL % checksum.encode())


def require_h5py() -> None:
    """It is not installed with sbmkit where it has no wheel."""
    if find_spec("h5py") is None:
        raise ModuleNotFoundError("a NetCDF file needs h5py: pip install h5py", name="h5py")


def write_netcdf(path: Path, fill: Callable[[Any], None]) -> None:
    """`fill` is given the open `h5netcdf.File`. A failure to write is an OSError."""
    import h5netcdf

    def write() -> None:
        with _PatientFile(path, "w+") as file:
            try:
                with h5netcdf.File(file, "w") as netcdf:
                    fill(netcdf)
            finally:
                if file.error is not None:
                    raise file.error
            os.fsync(file.fileno())

    # On another thread, Ctrl-C cannot strike inside HDF5, which would not recover.
    with ThreadPoolExecutor(1) as writer:
        writer.submit(write).result()


class _PatientFile(io.FileIO):
    """Keeps a failure to write for later: HDF5 cannot close a file after one, and may crash."""

    error: OSError | None = None

    def write(self, content: Any, /) -> int:
        left = whole = memoryview(content).cast("B")
        with self._patiently():
            while left and self.error is None:
                left = left[super().write(left) :]
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        with self._patiently():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _patiently(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self.error = self.error or error
