"""Where tasks run: on threads of this process, or on the workers of a Dask cluster."""

import ctypes
import hashlib
import logging
import pickle
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import partial
from typing import Any, Protocol

from sbmkit import _core
from sbmkit._arguments import resolve_threads
from sbmkit._progress import Progress

type Stop = Callable[[float], None]
"""A progress callback that raises once the task's result is no longer wanted."""
type Task[Outcome] = Callable[[Stop], Outcome]

_CONNECTION_SECONDS = 10
_RECOUNT_SECONDS = 1.0
_WATCH_SECONDS = 0.2


class Executor(Protocol):
    task_seconds: float
    """How long a task should take: enough to hide the cost of handing it over, and little to lose
    if it is interrupted."""

    def n_workers(self) -> int:
        """How many tasks can run at once; at least 1."""

    def submit[Outcome](self, task: Task[Outcome]) -> Future[Outcome]: ...

    def outcome[Outcome](self, future: Future[Outcome]) -> Outcome: ...

    def close(self) -> None:
        """Abandon whatever has not finished."""


class _Abandoned(BaseException):
    """Not an Exception, so that a task's `except Exception` does not take it for a fault."""


class _Runner:
    """Runs tasks on the threads that call it, until another thread abandons them."""

    def __init__(self) -> None:
        self._abandoned = False
        self._busy: set[int] = set()
        self._lock = threading.Lock()

    def run[Outcome](self, task: Task[Outcome]) -> Outcome:
        try:
            with self._lock:
                self._busy.add(threading.get_ident())
            return task(self._stop)
        finally:
            with self._lock:
                self._busy.discard(threading.get_ident())

    def abandon(self) -> None:
        self._abandoned = True
        # Ctrl-C reaches the main thread alone. This raises an exception in each busy thread, as
        # soon as that runs Python code; the core does so ten times a second.
        with self._lock:
            for thread in self._busy:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(_Abandoned)
                )

    def _stop(self, _fraction: float) -> None:
        if self._abandoned:
            raise _Abandoned


class Threads:
    task_seconds = 0.25

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="sbmkit")
        self._runner = _Runner()

    def n_workers(self) -> int:
        return self._count

    def submit[Outcome](self, task: Task[Outcome]) -> Future[Outcome]:
        return self._pool.submit(self._runner.run, task)

    def outcome[Outcome](self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        self._runner.abandon()
        self._pool.shutdown(cancel_futures=True)


def _run_until_cancelled[Outcome](task: Task[Outcome]) -> Outcome:
    """On a Dask worker, which marks a task that nobody awaits as cancelled but lets it run on."""
    from distributed import Reschedule, get_worker

    worker = get_worker()
    record = worker.state.tasks[worker.get_current_task()]
    runner, ended = _Runner(), threading.Event()

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):
            if record.state == "cancelled":
                return runner.abandon()

    threading.Thread(target=watch, daemon=True).start()
    try:
        return runner.run(task)
    except _Abandoned:
        raise Reschedule from None  # In case the scheduler has come to want it again.
    finally:
        ended.set()


class _Shared:
    """A pickled value on a worker. Each thread unpickles it once, and so has a copy of its own in
    which to keep what it derives."""

    def __init__(self, parcel: bytes) -> None:
        self._parcel, self._of_thread = parcel, threading.local()

    @property
    def value(self) -> Any:
        if not hasattr(self._of_thread, "value"):
            self._of_thread.value = pickle.loads(self._parcel)
        return self._of_thread.value

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shared, (self._parcel,)

    def __sizeof__(self) -> int:
        return len(self._parcel)  # By this Dask judges the cost of keeping and moving it.


def _run_on_piece(piece: Any, work: _Shared, data: _Shared) -> Any:
    return _run_until_cancelled(lambda _: work.value(data.value, piece))


def _pickled(value: Any) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    try:
        parcel: bytes = cloudpickle.dumps(value)
    except (TypeError, pickle.PicklingError) as error:
        raise TypeError(f"the work cannot be sent to a cluster: {error}") from error
    return parcel


def _caller(version: str) -> Callable[..., Any]:
    """A function by which a worker checks its version of sbmkit, and then calls a pickled one.

    A nested function is sent whole, not by name, so it runs under any version, or none.
    """

    def sbmkit_task(parcel: bytes, *arguments: Any) -> Any:
        try:
            from sbmkit import __version__ as found
        except ImportError as error:
            raise ImportError(f"a worker cannot import sbmkit: {error}") from None
        if found != version:
            raise ValueError(f"a worker has sbmkit {found}, and this program {version}")
        return pickle.loads(parcel)(*arguments)

    return sbmkit_task


class Cluster:
    """Dask reruns the tasks of a worker that dies, and workers may join at any time."""

    task_seconds = 0.75

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "get_executor"):
            raise TypeError(
                f"client must be a dask.distributed.Client, not a {type(client).__name__}"
            )
        self._client, self._call = client, _caller(_core.version)
        self._counted_at, self._count = -float("inf"), 1
        self.n_workers()
        self._pool = client.get_executor(pure=False)
        self._shared: dict[bytes, Any] = {}
        """Dask's futures of the values that the last `map` sent, by the digest of their pickle."""

    def n_workers(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("the Dask client is not connected to a scheduler")
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            before, self._count = self._count, sum(self._client.nthreads().values())
            self._counted_at = time.monotonic()
            if before and not self._count:
                logging.getLogger("sbmkit").warning(
                    "Waiting for a worker to join the Dask scheduler at %s, which has none.",
                    self._client.scheduler.address,
                )
        return max(self._count, 1)

    def submit[Outcome](self, task: Task[Outcome]) -> Future[Outcome]:
        return self._send(partial(_run_until_cancelled, task))

    def outcome[Outcome](self, future: Future[Outcome]) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            raise ChildProcessError(
                "several Dask workers in turn died on the same task: it crashes, or needs more "
                "memory than a worker has"
            ) from None
        except CancelledError:
            raise ConnectionError("the Dask scheduler went away or cancelled the work") from None

    def map[Data, Piece, Outcome](
        self, work: Callable[[Data, Piece], Outcome], data: Data, pieces: Iterable[Piece]
    ) -> list[Outcome]:
        """`work(data, piece)` for each piece. `work` and `data` go to each worker once, and not at
        all if the last call had the same."""
        try:
            shared = self._share(work, data)
            futures = [self._send(partial(_run_on_piece, piece), *shared) for piece in pieces]
            running = set(futures)
            with Progress("Running on the cluster") as progress:
                while running:
                    done, running = wait(running, _WATCH_SECONDS, FIRST_EXCEPTION)
                    for future in done:
                        self.outcome(future)  # One failure ends all.
                    self.n_workers()  # Notices if the workers or the scheduler are gone.
                    progress(1 - len(running) / len(futures))
            return [self.outcome(future) for future in futures]
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if self._client.status == "running":
            self._pool.shutdown(wait=False)
            self._client.cancel(list(self._shared.values()))

    def _send(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        future: Future[Any] = self._pool.submit(self._call, _pickled(function), *arguments)
        return future

    def _share(self, *values: Any) -> list[Any]:
        """Makes each value the result of a task, which the scheduler keeps and can run again.

        `Client.scatter` needs a worker at once, and its data are lost when that worker dies.
        """
        parcels = [_pickled(value) for value in values]
        digests = [hashlib.sha256(parcel).digest() for parcel in parcels]
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # It advises `scatter`.
            self._shared = {
                digest: self._shared.get(digest)
                or self._client.submit(self._call, _pickled(_Shared), parcel, pure=False)
                for digest, parcel in zip(digests, parcels, strict=True)
            }
        return [self._shared[digest] for digest in digests]


def choose_executor(threads: int | None, client: Any) -> Executor:
    if client is None:
        return Threads(resolve_threads(threads))
    if threads is not None:
        raise ValueError("threads has no meaning on a cluster, whose workers have their own")
    return Cluster(client)


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """A client of the Dask scheduler at this address, or None if there is no address."""
    if address is None:
        yield None
        return
    if not address.strip():
        raise ValueError("the scheduler's address is empty")
    try:
        from distributed import Client
    except ImportError:
        raise ImportError("a cluster needs Dask: pip install 'dask[distributed]'") from None
    with Client(address, timeout=_CONNECTION_SECONDS, set_as_default=False) as client:
        yield client
