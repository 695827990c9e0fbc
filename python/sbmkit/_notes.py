"""Telling the user what was merged, dropped or ignored on the way in or out."""

import inspect
import os
import warnings

_PACKAGE = os.path.dirname(__file__) + os.sep


class DataWarning(UserWarning):
    """Part of a network or of its labels was merged, dropped or ignored."""


def note(origin: str, remarks: list[str]) -> None:
    """Warns in one line, if there is anything to say, at the place that called the package."""
    if not remarks:
        return
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{origin}: {'; '.join(remarks)}", DataWarning, stacklevel=level)
