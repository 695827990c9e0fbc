"""The kinds of value that are stored as a few simpler ones, such as a date or a fraction."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from sbmkit._values import objects
from sbmkit.inference.fitting.stack.sites import _NodeAtTime
from sbmkit.saving.arrays import PLAIN_KINDS, plain_dtype


class Compound(NamedTuple):
    python_type: str
    """As `type_name` spells it. It is never written to a file."""
    parts: Callable[[Any], tuple[Any, ...]]
    make: Callable[..., Any]
    """From those parts."""
    by_column: bool = False
    """Whether `make` takes a list of each part, and gives a list."""

    def values(self, parts: list[Sequence[Any]]) -> list[Any]:
        """A kind without parts has one value, such as None."""
        if self.by_column:
            return self.make(*parts)
        return list(starmap(self.make, zip(*parts, strict=True) if parts else [()]))


def type_name(kind: type) -> str:
    """Such as "pandas.Timestamp", by which a type is known without importing its package."""
    return f"{kind.__module__.partition('.')[0]}.{kind.__name__}"


def _pandas() -> Any:
    import pandas

    return pandas


def _zone(moment: datetime | time) -> tzinfo | None:
    """A zone of another library, such as dateutil, becomes its offset at that moment."""
    zone = moment.tzinfo
    if type(zone) is timezone or (type(zone) is ZoneInfo and zone.key):
        return zone
    return None if (offset := moment.utcoffset()) is None else timezone(offset)


def _clock_parts(moment: datetime | time) -> tuple[Any, ...]:
    clock = moment.hour, moment.minute, moment.second, moment.microsecond
    return moment.fold, *clock, _zone(moment)


def _datetime(day: int, fold: int, *clock: Any) -> datetime:
    return datetime.combine(date.fromordinal(day), time(*clock, fold=fold))


def _timestamps(ticks: list[int], units: list[str], zones: list[tzinfo | None]) -> list[Any]:
    """pandas makes those of one unit and zone together ten times as fast as one by one."""
    groups = defaultdict(list)
    for place, key in enumerate(zip(units, map(repr, zones), strict=True)):
        groups[key].append(place)
    all_ticks, stamps = np.array(ticks, np.int64), np.empty(len(ticks), object)
    for (unit, _), places in groups.items():
        index = _pandas().DatetimeIndex(all_ticks[places].view(f"M8[{unit}]"), tz="UTC")
        stamps[places] = index.tz_convert(zones[places[0]]).astype(object)
    return stamps.tolist()


def _array_parts(array: NDArray[Any]) -> tuple[Any, ...]:
    if array.dtype.kind in PLAIN_KINDS:
        return array.dtype.str, array.shape, array.tobytes()
    return None, array.shape, array.ravel().tolist()


def _array(dtype: str | None, shape: tuple[int, ...], content: Any) -> NDArray[Any]:
    flat = objects(content) if dtype is None else np.frombuffer(content, plain_dtype(dtype)).copy()
    return flat.reshape(shape)


def _numpy_time(python_type: str) -> Compound:
    """Each has a unit of its own."""
    return Compound(
        python_type,
        lambda value: (value.dtype.str, int(value.view(np.int64))),
        lambda dtype, ticks: np.int64(ticks).view(plain_dtype(dtype)),
    )


# By their names in a file. Files that exist fix these names and the order of the parts.
COMPOUNDS = {
    "none": Compound("builtins.NoneType", lambda _: (), lambda: None),
    "complex": Compound("builtins.complex", lambda x: (x.real, x.imag), complex),
    "range": Compound("builtins.range", lambda x: (x.start, x.stop, x.step), range),
    "decimal": Compound("decimal.Decimal", lambda x: (str(x),), Decimal),
    "fraction": Compound("fractions.Fraction", Fraction.as_integer_ratio, Fraction),
    "uuid": Compound("uuid.UUID", lambda x: (x.hex,), UUID),
    "path": Compound(type_name(type(Path())), lambda x: (x.as_posix(),), Path),
    "date": Compound("datetime.date", lambda x: (x.toordinal(),), date.fromordinal),
    "time": Compound("datetime.time", _clock_parts, lambda fold, *rest: time(*rest, fold=fold)),
    "datetime": Compound(
        "datetime.datetime", lambda x: (x.toordinal(), *_clock_parts(x)), _datetime
    ),
    "timedelta": Compound(
        "datetime.timedelta", lambda x: (x.days, x.seconds, x.microseconds), timedelta
    ),
    "offset": Compound(
        "datetime.timezone", lambda x: (x.__getinitargs__(),), lambda given: timezone(*given)
    ),
    "zone": Compound("zoneinfo.ZoneInfo", lambda x: (x.key,), ZoneInfo),
    "numpy array": Compound("numpy.ndarray", _array_parts, _array),
    "numpy text": Compound("numpy.str_", lambda x: (str.__str__(x),), np.str_),
    "numpy bytes": Compound("numpy.bytes_", lambda x: (bytes.__bytes__(x),), np.bytes_),
    "numpy datetime": _numpy_time("numpy.datetime64"),
    "numpy timedelta": _numpy_time("numpy.timedelta64"),
    "pandas na": Compound("pandas.NAType", lambda _: (), lambda: _pandas().NA),
    "pandas nat": Compound("pandas.NaTType", lambda _: (), lambda: _pandas().NaT),
    "pandas timestamp": Compound(
        "pandas.Timestamp",
        lambda x: (int(x.asm8.view(np.int64)), x.unit, _zone(x)),
        _timestamps,
        by_column=True,
    ),
    "pandas timedelta": Compound(
        "pandas.Timedelta", lambda x: (x.asm8,), lambda span: _pandas().Timedelta(span)
    ),
    "pandas period": Compound(
        "pandas.Period",
        lambda x: (x.ordinal, x.freqstr),
        lambda ordinal, frequency: _pandas().Period(ordinal=ordinal, freq=frequency),
    ),
    "pandas interval": Compound(
        "pandas.Interval",
        lambda x: (x.left, x.right, x.closed),
        lambda *parts: _pandas().Interval(*parts),
    ),
    "node at time": Compound(type_name(_NodeAtTime), tuple, lambda *parts: _NodeAtTime(parts)),
}
