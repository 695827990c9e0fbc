"""Telling the user what was merged, dropped or ignored on the way in or out."""

import inspect
import os
import warnings
from collections.abc import Iterable
from typing import Self

from sbmkit._text import counted

_PACKAGE = os.path.dirname(__file__) + os.sep


class DataWarning(UserWarning):
    """Part of a network or of its labels was merged, dropped or ignored."""


class Count(str):
    """A remark with a number in it, which adds up over layers or snapshots."""

    number: int
    wording: tuple[str, str, str, str]

    def __new__(cls, number: int, verb: str, noun: str, which: str, rest: str) -> Self:
        remark = super().__new__(cls, f"{verb} {counted(number, noun)}{which}{rest}")
        remark.number, remark.wording = number, (verb, noun, which, rest)
        return remark


class Change(Count):
    """A remark on what was done to a network, such as "dropped 3 self-loops"."""

    @property
    def record(self) -> str:
        """The same for `Graph.notes`: "3 self-loops were dropped"."""
        verb, noun, which, rest = self.wording
        done = f"{'was' if self.number == 1 else 'were'} {'taken' if verb == 'took' else verb}"
        return f"{counted(self.number, noun)}{which} {done}{rest}"


def change(verb: str, count: int, noun: str, rest: str = "", *, which: str = "") -> str:
    """`which` follows the noun, and `rest` says how."""
    return Change(count, verb, noun, which, rest)


def totals(remarks: Iterable[str]) -> list[str]:
    """Each remark once, with the sum of its numbers."""
    found: dict[object, str] = {}
    for remark in remarks:
        if not isinstance(remark, Count):
            found[remark] = remark
            continue
        number = remark.number + getattr(found.get(remark.wording), "number", 0)
        found[remark.wording] = type(remark)(number, *remark.wording)
    return list(found.values())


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
