"""Telling the user what was merged, dropped or ignored on the way in or out."""

import inspect
import os
import warnings

from sbmkit._text import counted

_PACKAGE = os.path.dirname(__file__) + os.sep


class DataWarning(UserWarning):
    """Part of a network or of its labels was merged, dropped or ignored."""


class Change(str):
    """A remark on what was done to a network, such as "dropped 3 self-loops"."""

    record: str
    """The same for `Graph.notes`: "3 self-loops were dropped"."""


def change(verb: str, count: int, noun: str, rest: str = "", *, which: str = "") -> str:
    """`which` follows the noun, and `rest` says how."""
    things = counted(count, noun) + which
    remark = Change(f"{verb} {things}{rest}")
    done = "taken" if verb == "took" else verb
    remark.record = f"{things} {'was' if count == 1 else 'were'} {done}{rest}"
    return remark


def records(remarks: list[str]) -> tuple[str, ...]:
    """Of the changes, without the remarks on how a file was parsed."""
    return tuple(remark.record for remark in remarks if isinstance(remark, Change))


def note(origin: str, remarks: list[str]) -> None:
    """Warns in one line, if there is anything to say, at the place that called the package."""
    if not remarks:
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{origin}: {'; '.join(remarks)}", DataWarning, stacklevel=level)
