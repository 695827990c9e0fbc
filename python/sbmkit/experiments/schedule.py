"""Cutting the work that is left into chunks, and keeping the workers supplied with them."""

from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial

from sbmkit._executors import Executor
from sbmkit._progress import Progress
from sbmkit.experiments.chunk import Chunk, Outcome, run_chunk
from sbmkit.experiments.grid import Grid
from sbmkit.experiments.method import Method
from sbmkit.experiments.results import Results
from sbmkit.experiments.sampler_instances import LANES

_MOST_CHUNKS_A_SECOND = 100
_QUEUED_PER_WORKER = 3


class Schedule:
    """Chunks are sized by the time that earlier ones took. No result depends on their size."""

    def __init__(self, grid: Grid, method: Method, seed: int, results: Results) -> None:
        self._method, self._seed, self._results = method, seed, results
        self._points = {place: point for place, point in enumerate(grid.points) if point}
        self._total_cost = sum(
            point.cost * len(instances)
            for place, point in self._points.items()
            for instances in results.missing(place)
        )
        self._cost_done = 0.0
        self._cost_a_chunk = 0.0

    @property
    def is_empty(self) -> bool:
        return not self._total_cost

    def run(self, executor: Executor, after_results: Callable[[], None]) -> None:
        chunks = self._chunks(executor)
        running: dict[Future[Outcome], Chunk] = {}
        with Progress("Running instances") as progress:
            while True:
                room = _QUEUED_PER_WORKER * executor.n_workers() - len(running)
                for _, chunk in zip(range(room), chunks, strict=False):
                    running[executor.submit(partial(run_chunk, chunk))] = chunk
                if not running:
                    return
                after_results()
                done = wait(running, timeout=0.1, return_when=FIRST_COMPLETED).done
                for future in [future for future in running if future in done]:
                    self._take(running.pop(future), executor.outcome(future), executor)
                progress(self._cost_done / self._total_cost)

    def _take(self, chunk: Chunk, outcome: Outcome, executor: Executor) -> None:
        self._results.record(chunk, outcome)
        cost = chunk.point.cost * len(chunk.instances)
        self._cost_done += cost
        seconds = max(executor.task_seconds, executor.n_workers() / _MOST_CHUNKS_A_SECOND)
        # One quick chunk may be luck, so sizes grow step by step; they shrink at once.
        ceiling = max(self._cost_a_chunk, 16 * cost)
        self._cost_a_chunk = min(cost * seconds / max(outcome.seconds, 1e-9), ceiling)

    def _chunks(self, executor: Executor) -> Iterator[Chunk]:
        cost_left = self._total_cost
        for place, point in self._points.items():
            batch = LANES if self._method.runs_in_lanes(point.model) else 1
            for instances in self._results.missing(place):
                while len(instances):
                    # Towards the end chunks get smaller, so that all workers finish together.
                    share = max(cost_left / (2 * executor.n_workers()), self._cost_a_chunk / 6)
                    size = batch * max(1, int(min(self._cost_a_chunk, share) / point.cost / batch))
                    size = min(size, max(1, round(self._fair_cost(executor) / point.cost)))
                    taken, instances = instances[:size], instances[size:]
                    cost_left -= point.cost * len(taken)
                    yield Chunk(place, point, taken, self._method, self._seed)

    def _fair_cost(self, executor: Executor) -> float:
        """A few large graphs are better spread over the workers than run as one batch."""
        return self._total_cost / executor.n_workers()
