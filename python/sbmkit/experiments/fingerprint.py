"""Telling whether a user's function is still the one that began a store.

A name is too little: `resolution=1` and `resolution=2` would mix their results. A pickle is too
much: it changes with line numbers and from one process to the next.
"""

import functools
import hashlib
import logging
import numbers
import sys
import sysconfig
from collections.abc import Iterator, Mapping, Set
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from sbmkit.model import SBM

_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
_DEEPEST = 12


def fingerprint(function: Any) -> dict[str, str]:
    """A digest of the function's code, of each value that it is given or reads from outside, and
    likewise of the user's other functions that it calls. Installed libraries count by name."""
    return {
        path: hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
        for path, text in _parts(function, "function", {}, 0)
    }


def _parts(value: Any, path: str, seen: dict[int, Any], depth: int) -> Iterator[tuple[str, str]]:
    """The value's own description, and then those of the values that it refers to by name."""
    if (text := _plain(value, depth)) is not None:
        yield path, text
    elif id(value) not in seen and depth < _DEEPEST:
        seen[id(value)] = value
        yield path, _code(value.__code__) if isinstance(value, FunctionType) else _title(value)
        for name, member in _members(value).items():
            yield from _parts(member, f"{path}.{name}", seen, depth + 1)


def _plain(value: Any, depth: int) -> str | None:
    """The content of a piece of data; None for anything else."""
    if value is None or isinstance(value, numbers.Number | str | bytes | range | PurePath):
        return repr(value)
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        return f"{value.dtype} {value.shape} {hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, CodeType):
        return _code(value)
    if isinstance(value, ModuleType):
        return value.__name__
    if isinstance(value, SBM):
        value = (value.sizes, value.probabilities)
    if not isinstance(value, list | tuple | Set | Mapping) or depth >= _DEEPEST:
        return None
    items = list(value.items() if isinstance(value, Mapping) else value)
    texts = [repr(list(_parts(item, "", {}, depth + 2))) for item in items]
    listing = sorted(texts) if isinstance(value, Set | Mapping) else texts
    return hashlib.sha256(repr(listing).encode(errors="backslashreplace")).hexdigest()


def _members(value: Any) -> dict[str, Any]:
    if isinstance(value, functools.partial):
        return {"func": value.func, "args": value.args, **value.keywords}
    if isinstance(value, MethodType):
        return {"func": value.__func__, "self": value.__self__}
    if isinstance(value, property):
        return {"func": value.fget}
    if isinstance(value, staticmethod | classmethod):
        return {"func": value.__func__}
    if isinstance(value, FunctionType):
        members: dict[str, Any] = {"defaults": (value.__defaults__, value.__kwdefaults__)}
        members |= dict(zip(value.__code__.co_freevars, _contents(value), strict=True))
        if value.__code__.co_filename.startswith(_LIBRARIES):
            return members
        names = sorted(_names(value.__code__) & value.__globals__.keys())
        return members | {name: value.__globals__[name] for name in names}
    members = dict(getattr(value, "__dict__", {}))
    if isinstance(value, type):
        if _is_installed(value):
            return {}
        own = {name: item for name, item in members.items() if _is_setting(name, item)}
        return own | {"bases": value.__bases__}
    if _is_installed(type(value)):
        # A library's private attributes are caches and handles, and a logger's are no settings.
        public = {name: item for name, item in members.items() if _is_setting(name, item)}
        return {} if isinstance(value, logging.Logger) else public
    slots = {name: getattr(value, name, None) for name in getattr(value, "__slots__", ())}
    return members | slots | {"class": type(value)}


def _is_setting(name: str, value: Any) -> bool:
    return not name.startswith("_") or isinstance(value, FunctionType | property | staticmethod)


def _is_installed(kind: type) -> bool:
    file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
    return kind.__module__ in sys.builtin_module_names or file.startswith(_LIBRARIES)


def _contents(function: FunctionType) -> Iterator[Any]:
    for cell in function.__closure__ or ():
        try:
            yield cell.cell_contents
        except ValueError:  # The enclosing function has not set it yet.
            yield None


def _names(code: CodeType) -> set[str]:
    nested = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested)


def _code(code: CodeType) -> str:
    """What the code does, without its comments or its place in a file."""
    return f"{code.co_code.hex()} {code.co_names} {_plain(code.co_consts, 0)}"


def _title(value: Any) -> str:
    return str(getattr(value, "__qualname__", type(value).__qualname__))
