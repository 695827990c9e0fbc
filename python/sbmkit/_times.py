"""Sorting times into snapshots: numbers, dates or labels, each alone or in windows."""

import math
import re
import warnings
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, time, timedelta
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sbmkit import _core
from sbmkit._options import Unsettled
from sbmkit._text import listing, quoted
from sbmkit._values import as_numbers, distinct_values, missing, objects, plain_numbers

type Sorted = tuple[list[Any], NDArray[np.integer]]
"""The times of the snapshots, in order, and the place among them of each value."""

EACH_TIME = object()
"""As a window: none, however many times there are."""

_MOST_WITHOUT_WINDOW = 1000
_SNAPSHOTS_TO_SUGGEST = 50
_DAY = 86400
_SECONDS = {"ms": 1e-3, "s|sec|second": 1, "min|minute": 60, "h|hr|hour": 3600}
_SECONDS |= {"d|day": _DAY, "w|week": 7 * _DAY}
_MONTHS = {"mo|month": 1, "y|yr|year": 12}
_USUAL_WINDOWS = ("1s", "10s", "1min", "5min", "15min", "1h", "6h", "1d", "1w", "1mo", "1y", "10y")
_CLOCK = re.compile(r"(\d+):(\d\d)(?::(\d\d(?:\.\d+)?))?")
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = re.compile(rf"(?i)\d{{4}}-\d\d\b|\d+([-/.])\d+\1\d+|.*\b({_MONTH}).*\b\d{{4}}\b")


@dataclass(frozen=True)
class Window:
    length: float
    """In the units of the times; for dates, in seconds."""
    months: int = 0
    """If it follows the calendar. Then `length` is only its mean."""

    @classmethod
    def of(cls, given: Any) -> Window:
        """From a number, a timedelta, or a text such as "5min"."""
        length, months = math.nan, 0.0
        if isinstance(given, timedelta | np.timedelta64):
            with suppress(TypeError):  # NumPy's months and years have no length.
                length = float(np.timedelta64(given) / np.timedelta64(1, "s"))
        elif isinstance(given, Real) and not isinstance(given, bool):
            length = float(given)
        elif parts := re.fullmatch(r"(\d*\.?\d+(?:e-?\d+)?)? ?([a-z]*)", str(given).lower()):
            count, unit = float(parts[1] or 1), parts[2]
            seconds, months = (
                count
                * sum(size for name, size in units.items() if re.fullmatch(f"({name})s?", unit))
                for units in (_SECONDS, _MONTHS)
            )
            length = (seconds or months * 30.44 * _DAY) if unit else float(parts[1] or 0)
        if not 0 < length < math.inf or months % 1:
            raise ValueError(
                "window must be a positive number, a timedelta, or a text such as '30s', '5min', "
                f"'1h', '1d', '1w', '1mo' or '1y', not {given!r}"
            )
        return cls(length, int(months))


def sort_times(values: Any, window: Any, remarks: list[str]) -> Sorted:
    """`values` is an array of NumPy or pandas, of which none is missing."""
    if values.dtype.kind in "biufmM":
        times, rows = _sort_instants(values, window)
        # Such numbers could as well count days, as a spreadsheet's do, or milliseconds.
        has_unit = isinstance(window, timedelta) or str(window)[-1:].isalpha()
        if window is not None and has_unit and isinstance(times[0], Real):
            remarks += ["took the times as seconds"] * (len(times) == 1 or times[-1] > 1e11)
        return times, rows
    distinct, rows = distinct_values(values)
    if (instants := as_instants(distinct, remarks)) is not None:
        times, places = sort_times(instants, window, remarks)
        return times, places[rows]
    if window is not None and window is not EACH_TIME:
        raise ValueError(f"a window needs numbers or dates, not the {listing(distinct, 'time')}")
    if window is None and len(distinct) > _MOST_WITHOUT_WINDOW:
        raise ValueError(f"the {listing(distinct, 'time')} are neither numbers nor dates")
    pieces = [re.split(r"(\d{1,18})", str(label)) for label in distinct]
    order = list(range(len(distinct)))
    if getattr(values, "ordered", False) or window is EACH_TIME:
        return distinct, rows
    if len({tuple(piece[::2]) for piece in pieces}) == 1:  # As wave2 and wave10.
        order.sort(key=lambda place: list(map(int, pieces[place][1::2])))
    else:
        remarks.append(f"took the {listing(distinct, 'time')} in this order")
    return [distinct[place] for place in order], np.argsort(order)[rows]


def in_time_order(keys: list[Any]) -> list[Any]:
    """Sorted if they are numbers or dates, and otherwise as they come."""
    if missing(keys).any():
        raise ValueError("the time of a snapshot is missing")
    if not all(isinstance(key, Real | date | timedelta | np.datetime64) for key in keys):
        return keys
    try:
        return sorted(keys)
    except TypeError:
        raise ValueError(f"the {listing(keys, 'time')} are of kinds that do not compare") from None


def as_instants(distinct: list[Any], remarks: list[str]) -> Any:
    """As an array of numbers or of dates; None for labels."""
    if all(isinstance(value, Real) for value in distinct):
        exact = np.array(distinct)
        return exact if exact.dtype.kind in "iu" else as_numbers(objects(distinct))
    if all(isinstance(value, timedelta) for value in distinct):
        return np.array([value.total_seconds() for value in distinct])
    if all(isinstance(value, date | np.datetime64) for value in distinct):
        return _dates(distinct, remarks)
    texts = [str(value).strip() for value in distinct]
    if _DATE.match(texts[0]) or _DATE.match(texts[-1]):
        return _parse_dates(texts, remarks)
    numbers = _core.files.numbers_of(texts, ".")
    if isinstance(distinct[0], time) or _CLOCK.fullmatch(texts[0]):
        numbers = np.array(list(map(_seconds_on_clock, texts)))
    if 2 * (strays := np.isnan(numbers)).sum() > len(texts):
        return None
    if strays.any():
        raise ValueError(f"the time {quoted(texts[strays.argmax()])} is unlike the others")
    return numbers


def _seconds_on_clock(text: str) -> float:
    clock = _CLOCK.fullmatch(text)
    return 3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3] or 0) if clock else math.nan


def _dates(values: list[Any], remarks: list[str], format: str | None = None) -> Any:
    """NaT where a text does not have this format."""
    import pandas

    with suppress(ValueError):
        dates = pandas.to_datetime(values, format=format, errors="coerce" if format else "raise")
        return dates.array
    remarks.append("took the times in UTC, as their offsets differ")
    return pandas.to_datetime(values, format=format, errors="coerce", utc=True).array


def _parse_dates(texts: list[str], remarks: list[str]) -> Any:
    """In ISO's format, or in the only other one that fits them all."""
    from pandas.tseries.api import guess_datetime_format

    formats = ["ISO8601"]
    if re.search(_MONTH, texts[0].lower()):
        formats = ["mixed"]
    elif not re.match(r"\d{4}-\d\d(-\d\d|$)", texts[0]):
        with warnings.catch_warnings(action="ignore"):
            guesses = [guess_datetime_format(texts[0], dayfirst=first) for first in (True, False)]
        # Nobody writes the day between the year and the month, or with points after the month.
        formats = [f for f in guesses if f and not re.match(r"%Y.%d|%m\.%d", f)] or formats
    readings = [_dates(texts, remarks, format) for format in dict.fromkeys(formats)]
    best, *others = sorted(readings, key=lambda dates: dates.isna().sum())
    advice = "write dates as 2024-01-31 or 2024-01-31 14:30"
    if best.isna().any():
        raise ValueError(f"cannot read the date {quoted(texts[best.isna().argmax()])}; {advice}")
    if others and not others[0].isna().any() and (differ := best != others[0]).any():
        example = quoted(texts[differ.argmax()])
        raise ValueError(f"in {example}, the day or the month could come first; {advice}")
    return best


def _sort_instants(values: Any, window: Any) -> Sorted:
    is_date = values.dtype.kind == "M"
    if is_date:
        import pandas

        values = pandas.DatetimeIndex(values)
    else:
        is_span = values.dtype.kind == "m"
        values = np.asarray(values) / np.timedelta64(1, "s") if is_span else np.asarray(values)
        if not np.isfinite(values).all():
            raise ValueError("a time is infinite")
    if window is not None and window is not EACH_TIME:
        values = (_start_dates if is_date else _start_numbers)(values, Window.of(window))
    ordered = values.sort_values() if is_date else np.sort(values)
    times = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    if window is None and len(times) > _MOST_WITHOUT_WINDOW:
        suggested = _suggest_window(times)
        count = len(_sort_instants(times, suggested)[0])
        raise Unsettled(
            f"it has {len(times):,} different times, and each would be a snapshot",
            (f"for {count} snapshots", {"window": suggested}),
        )
    return list(times) if is_date else plain_numbers(times), times.searchsorted(values)


def _start_numbers(values: NDArray[Any], window: Window) -> NDArray[Any]:
    if window.months:
        raise ValueError("a window of months or years needs dates, and the times are numbers")
    if values.dtype.kind in "iu" and window.length.is_integer() and window.length < 2**62:
        return values.astype(np.int64) // int(window.length) * int(window.length)
    # In floating point, 0.3 / 0.1 is just below 3, and 3 * 0.1 just above 0.3.
    counts = values / window.length
    counts = np.floor(counts + 4 * np.spacing(abs(counts)))
    numerator, denominator = Fraction(str(window.length)).as_integer_ratio()
    starts: NDArray[Any] = counts * float(numerator) / float(denominator)
    return starts


def _start_dates(dates: Any, window: Window) -> Any:
    """By the local clock, so that a day runs from midnight to midnight, and a week from Monday."""
    clock = dates.tz_localize(None).to_numpy()
    if window.months:
        months = clock.astype("datetime64[M]")
        starts = (months.view(np.int64) // window.months * window.months).view(months.dtype)
    else:
        if not 1e-6 <= window.length < 1e12:
            raise ValueError("a window for dates must be between a microsecond and 30,000 years")
        step = np.timedelta64(round(window.length * 1e6), "us")
        origin = np.datetime64("1970-01-01" if window.length % (7 * _DAY) else "1970-01-05")
        clock = clock.astype("datetime64[us]")
        starts = clock - (clock - origin) % step
    starts = type(dates)(starts.astype("datetime64[us]"))
    if dates.tz is None:
        return starts
    # When clocks are put back, an hour comes twice. A day does not.
    first, second = (
        starts.tz_localize(dates.tz, np.full(len(starts), is_summer), "shift_forward")
        for is_summer in (True, False)
    )
    return first if window.length >= _DAY else first.where(dates < second, second)


def _suggest_window(times: Any) -> str | float:
    """The shortest round one that gives a few dozen snapshots at most."""
    span = times[-1] - times[0]
    if isinstance(span, timedelta):
        least = span.total_seconds() / _SNAPSHOTS_TO_SUGGEST
        return next((text for text in _USUAL_WINDOWS if Window.of(text).length >= least), "100y")
    least = float(span) / _SNAPSHOTS_TO_SUGGEST
    power = math.floor(math.log10(least))
    rounded = [float(f"{digit}e{power}") for digit in (1, 2, 5, 10)]
    # Whole numbers that span hours to months are most often seconds.
    if 600 <= least <= 7 * _DAY:
        rounded = [3600, 6 * 3600, _DAY, 7 * _DAY]
    length: float = plain_numbers(np.array([min(x for x in rounded if x >= least)]))[0]
    return length
