"""The NetCDF file in which an experiment is kept, replaced whole each time that it is saved."""

import json
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sbmkit import _core
from sbmkit._text import quoted
from sbmkit.experiments.dataset import FORMAT_VERSION
from sbmkit.experiments.grid import AXES
from sbmkit.experiments.lock import locked
from sbmkit.experiments.method import SCORES
from sbmkit.experiments.results import Results
from sbmkit.files.netcdf import (
    DESCRIPTIONS,
    FIT_FORMAT,
    HDF5_SIGNATURE,
    SWEEP_FORMAT,
    format_of,
    write_netcdf,
)
from sbmkit.files.output import PathLike, atomic_path, check_outputs

if TYPE_CHECKING:
    import xarray

_SUFFIXES = ("", ".nc", ".nc4", ".netcdf", ".cdf", ".h5", ".hdf5")
_LEAST_SECONDS_APART = 1.0
_MOST_TIME_SAVING = 0.03


def open_store(path: PathLike) -> xarray.Dataset:
    """The experiment in a store, finished or not, read into memory."""
    with _opened(path) as data:
        return data.load()


def names_a_store(path: PathLike) -> bool:
    """By its suffix, or else by the content that is there already."""
    if Path(path).suffix.lower() in _SUFFIXES:
        return True
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(len(HDF5_SIGNATURE)) == HDF5_SIGNATURE


@contextmanager
def claimed(path: PathLike | None) -> Iterator[Store | None]:
    """The store at this path, which no other run may use meanwhile."""
    if path is None:
        yield None
        return
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"store must be the path of a file, not a {type(path).__name__}")
    if os.path.exists(path) and not os.path.isfile(path):
        raise ValueError(f"{path} is not a file, as a store must be")
    if not names_a_store(path):
        raise ValueError(f"a store is a NetCDF file, which {path} does not name: end it in .nc")
    with locked(Path(path), os.fspath(path)):
        yield Store(path)


class Store:
    def __init__(self, path: PathLike) -> None:
        # A user's function may change the working directory.
        self.path = Path(path).absolute()
        self.name = os.fspath(path)
        self.settings: dict[str, Any] = {}
        """Empty for a new store."""
        self.version = _core.version
        self._due = 0.0
        self._known_stamp = self._stamp()
        if self._known_stamp is None:
            check_outputs([path])
            return
        with _opened(path) as data:
            if not _is_whole(data):
                raise ValueError(f"{path} is only a part of a store, and cannot be continued")
            self.settings = json.loads(data.attrs["settings"])
            self.settings.pop("fingerprint", None)  # Format 1 allows it, and nothing reads it.
            self.version = data.attrs["sbmkit_version"]

    def require_same(self, wanted: dict[str, Any]) -> None:
        if not self.settings:
            return
        # An instance's numbers do not depend on how many there are, so more can be added.
        stored = self.settings | {"instances": max(self.settings["instances"], wanted["instances"])}
        changes = [
            f"{name} is {quoted(stored.get(name))} there and {quoted(wanted.get(name))} here"
            for name in stored | wanted
            if stored.get(name) != wanted.get(name)
        ]
        if changes:
            raise ValueError(
                f"{self.name} holds another experiment ({'; '.join(changes[:3])}): "
                "repeat its settings, or choose another store"
            )

    def restore(self, results: Results) -> None:
        """Copy in the scores that were saved. Instances that failed have none, and run again."""
        if self.settings:
            with _opened(self.path) as data:
                for scores, name in zip(results.scores, SCORES, strict=True):
                    scores[:, : data.sizes["instance"]] = (
                        data[name].to_numpy().reshape(len(scores), -1)
                    )

    def save_if_due(self, build: Callable[[], xarray.Dataset]) -> None:
        """Large stores are saved less often, so that saving takes a fixed share of the time."""
        if time.monotonic() >= self._due:
            started = time.thread_time()
            data = build()
            seconds = time.thread_time() - started + self.save(data)
            pause = seconds / _MOST_TIME_SAVING if self._due else 0  # The first loads libraries.
            self._due = time.monotonic() + max(_LEAST_SECONDS_APART, pause)

    def save(self, data: xarray.Dataset) -> float:
        """Returns the seconds that it took."""
        started = time.monotonic()
        # On another thread, a save that has begun is finished in spite of Ctrl-C.
        with ThreadPoolExecutor(1) as writer:
            writer.submit(self._write, data).result()
        return time.monotonic() - started

    def _write(self, data: xarray.Dataset) -> None:
        from xarray.backends import H5NetCDFStore

        with atomic_path(self.path) as temporary:
            try:
                # `to_netcdf` would take a lock from the Dask scheduler, if there is one.
                write_netcdf(temporary, lambda netcdf: data.dump_to_store(H5NetCDFStore(netcdf)))
            except OSError as error:
                message = (
                    f"cannot write {self.name}: {error.strerror}. What was saved before is "
                    "intact, and the same call will continue from there"
                )
                raise OSError(error.errno, message) from None
            if self._stamp() not in (None, self._known_stamp):
                raise FileExistsError(
                    f"something else has written to {self.name} during this run, which stops "
                    "rather than replace it"
                )
        self._known_stamp = self._stamp()

    def _stamp(self) -> tuple[int, int] | None:
        """Changes whenever the file is saved; None if there is no file."""
        try:
            # Opening it makes a network file system ask its server, and not its cache.
            with self.path.open("rb") as file:
                status = os.fstat(file.fileno())
        except FileNotFoundError, NotADirectoryError:
            return None
        return status.st_ino, status.st_mtime_ns


@contextmanager
def _opened(path: PathLike) -> Iterator[xarray.Dataset]:
    import xarray

    if not os.path.isfile(path):
        kind = ValueError if os.path.exists(path) else FileNotFoundError
        raise kind(f"{path} is not a file, as a store must be")
    foreign = f"{path} is not a store of sbmkit sweep"
    if format_of(path) == FIT_FORMAT:
        raise ValueError(f"{foreign}, but {DESCRIPTIONS[FIT_FORMAT]}")
    # Through a Python file, HDF5 asks for no lock, which many cluster file systems lack.
    with open(path, "rb") as file:
        try:
            data = xarray.open_dataset(file, engine="h5netcdf", cache=False, phony_dims="sort")
        except OSError, ValueError, KeyError, RuntimeError:
            raise ValueError(f"{foreign}, or it is damaged") from None
        with data:
            if data.attrs.get("format") != SWEEP_FORMAT:
                raise ValueError(foreign)
            if (version := data.attrs.get("format_version")) != FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format version {version}, and this sbmkit reads {FORMAT_VERSION}"
                )
            yield data


def _is_whole(data: xarray.Dataset) -> bool:
    """A selection from a store keeps its attributes, but its scores are no longer in place."""
    if "settings" not in data.attrs or not set(SCORES) <= set(data):
        return False
    settings = json.loads(data.attrs["settings"])
    axes = {name: settings[name] for name in AXES if name in settings}
    dims = (*(name for name, values in axes.items() if isinstance(values, list)), "instance")
    return (
        all(data[name].dims == dims for name in SCORES)
        and all(name in data and data[name].values.tolist() == axes[name] for name in axes)
        and np.array_equal(data["instance"], np.arange(settings["instances"]))
    )
