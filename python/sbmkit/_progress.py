"""A progress bar that appears only on a terminal, and only once work has taken a while."""

import sys
import threading
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

_QUIET_SECONDS = 1.0
# Nested and concurrent calls would draw over each other, so one bar holds the terminal.
_terminal = threading.Lock()


class Progress:
    """A context manager; call it with the fraction done."""

    def __init__(self, description: str) -> None:
        self._description = description
        self._started = time.monotonic()
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __call__(self, fraction: float) -> None:
        if self._bar is None and self._may_draw():
            self._bar = self._start_bar()
        if self._bar is not None:
            self._bar.update(self._bar.task_ids[0], completed=fraction)

    def __exit__(self, *exception: object) -> None:
        if self._bar is not None:
            self._bar.stop()
            _terminal.release()

    def _may_draw(self) -> bool:
        return (
            time.monotonic() - self._started > _QUIET_SECONDS
            and sys.stderr is not None
            and sys.stderr.isatty()
            and _terminal.acquire(blocking=False)
        )

    def _start_bar(self) -> "rich.progress.Progress":
        import rich.console
        import rich.progress

        bar = rich.progress.Progress(
            console=rich.console.Console(stderr=True), transient=True, redirect_stdout=False
        )
        bar.add_task(self._description, total=1)
        bar.start()
        return bar
