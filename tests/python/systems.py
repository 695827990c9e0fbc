"""What tests need from the operating system."""

import signal
import sys
import threading
from contextlib import contextmanager

import pytest

needs_unix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such thing")
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this")


@contextmanager
def ctrl_c_stops_it(after=0.05):
    """Presses Ctrl-C after so many seconds, and requires that the block ends by it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(after, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):  # noqa: PT012
            timer.start()
            yield
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, before)


def another_name(path):
    """A symbolic link to the path; or in capitals on Windows, where links need a privilege."""
    if sys.platform == "win32":
        return path.with_name(path.name.upper())
    link = path.with_stem("link")
    link.symlink_to(path)
    return link
