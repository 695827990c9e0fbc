"""All that differs between operating systems."""

import io
import os
import sys
import time

# Names that outputs may have on any system, with their descriptors. Only Unix has such files.
STANDARD_OUTPUT = "/dev/stdout"
STANDARD_OUTPUTS = {STANDARD_OUTPUT: 1, "/dev/stderr": 2}

_WINDOWS = sys.platform == "win32"
_SECONDS_TO_WAIT_FOR_READERS = 3.0


def replace(source: os.PathLike[str], target: os.PathLike[str]) -> None:
    """Renames a file over another, in one step.

    Windows refuses while either is open, as it often is for a moment in a virus scanner or a
    reader, so there it is tried for a few seconds.
    """
    deadline = time.monotonic() + _SECONDS_TO_WAIT_FOR_READERS
    while True:
        try:
            return os.replace(source, target)
        except PermissionError:
            if not _WINDOWS:
                raise
            if time.monotonic() > deadline:
                raise PermissionError(
                    f"cannot write {target}: it is open in a program, which must close it first"
                ) from None
            time.sleep(0.02)


def prepare_standard_streams() -> None:
    """Lets a command print any name, though a locale may lack its letters."""
    # Windows would write a redirected stream in a legacy code page.
    encoding = "utf-8" if _WINDOWS and "PYTHONIOENCODING" not in os.environ else None
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


def starting_environment() -> dict[str, str]:
    """The variables that this process was started with; empty but on Linux, which keeps them."""
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = os.fsdecode(file.read()).split("\0")
    except OSError:
        return {}
    return dict(entry.split("=", 1) for entry in entries if "=" in entry)
