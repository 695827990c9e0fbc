"""Where chunks run: on threads of this process, or on the workers of a Dask cluster."""

import ctypes
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, Protocol

from sbmkit.experiments.chunk import Chunk, Outcome, run_chunk

_CONNECTION_SECONDS = 10
_RECOUNT_SECONDS = 1.0


class Executor(Protocol):
    chunk_seconds: float
    """Long enough to hide the cost of handing a chunk over, and short enough to lose."""

    def n_workers(self) -> int:
        """How many chunks can run at once; at least 1."""

    def submit(self, chunk: Chunk) -> Future[Outcome]: ...

    def outcome(self, future: Future[Outcome]) -> Outcome: ...

    def close(self) -> None:
        """Abandon whatever has not finished."""


class _Abandoned(BaseException):
    """Not an Exception, so that neither a user's function nor `run_chunk` takes it for a fault."""


class Threads:
    chunk_seconds = 0.25

    def __init__(self, count: int) -> None:
        self._count = count
        self._pool = ThreadPoolExecutor(count, thread_name_prefix="sbmkit")
        self._closed = False
        self._busy: set[int] = set()
        self._lock = threading.Lock()

    def n_workers(self) -> int:
        return self._count

    def submit(self, chunk: Chunk) -> Future[Outcome]:
        return self._pool.submit(self._run, chunk)

    def outcome(self, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        self._closed = True
        # Ctrl-C reaches the main thread alone. This passes it on to an instance that may have
        # hours to go, as soon as that runs Python code; the core does so ten times a second.
        with self._lock:
            for thread in self._busy:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread), ctypes.py_object(_Abandoned)
                )
        self._pool.shutdown(cancel_futures=True)

    def _run(self, chunk: Chunk) -> Outcome:
        with self._lock:
            self._busy.add(threading.get_ident())
        try:
            return run_chunk(chunk, self._stop)
        finally:
            with self._lock:
                self._busy.discard(threading.get_ident())

    def _stop(self, _fraction: float) -> None:
        if self._closed:
            raise _Abandoned


class Cluster:
    """Dask reruns the chunks of a worker that dies, and workers may join at any time."""

    chunk_seconds = 0.75

    def __init__(self, client: Any) -> None:
        if not hasattr(client, "get_executor"):
            raise TypeError(
                f"client must be a dask.distributed.Client, not a {type(client).__name__}"
            )
        self._client = client
        self._counted_at, self._count = -float("inf"), 1
        self.n_workers()
        self._pool = client.get_executor(pure=False)

    def n_workers(self) -> int:
        if self._client.status != "running":
            raise ConnectionError("the Dask client is not connected to a scheduler")
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            self._count = max(sum(self._client.nthreads().values()), 1)
            self._counted_at = time.monotonic()
        return self._count

    def submit(self, chunk: Chunk) -> Future[Outcome]:
        try:
            return self._pool.submit(run_chunk, chunk)
        except TypeError as error:
            raise TypeError(
                f"the method cannot be sent to a cluster: {error.__cause__ or error}"
            ) from error

    def outcome(self, future: Future[Outcome]) -> Outcome:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            raise ChildProcessError(
                "several Dask workers in turn died on the same instances: the method crashes, or "
                "needs more memory than a worker has"
            ) from None
        except CancelledError:
            raise ConnectionError("the Dask scheduler went away or cancelled the work") from None

    def close(self) -> None:
        if self._client.status == "running":
            self._pool.shutdown(wait=False)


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
