"""Writing files so that a failure loses nothing."""

import os
import secrets
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sbmkit._platform import STANDARD_OUTPUTS, replace

type PathLike = str | os.PathLike[str]


def check_outputs(
    outputs: Iterable[PathLike | None], *, inputs: Iterable[PathLike | None] = ()
) -> None:
    """Raise now if an output cannot be written, is one of the inputs, or is named twice."""
    # `-` is standard input, which the shell may have opened on a file.
    sources = {_identity(0 if str(path) == "-" else path) for path in inputs if path}
    taken = set()
    for output in outputs:
        if output is None or _is_stream(output):
            continue
        if _identity(output) in sources:
            raise ValueError(f"{output} is an input, and will not be written over")
        if _identity(output) in taken:
            raise ValueError(f"{output} is named for two outputs")
        taken.add(_identity(output))
        _create_beside(output).unlink()


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """A temporary path with the same suffix, which replaces `path` if the block succeeds.

    A symbolic link is followed, and a pipe or device is sent the finished content.
    """
    if _is_stream(path):
        with tempfile.TemporaryDirectory() as folder:
            temporary = Path(folder, Path(path).name)
            yield temporary
            # Opening standard output again would start over in a file that it is redirected to.
            descriptor = STANDARD_OUTPUTS.get(str(path))
            with (
                temporary.open("rb") as content,
                open(descriptor or path, "wb", closefd=descriptor is None) as stream,
            ):
                shutil.copyfileobj(content, stream)
        return
    target = Path(os.path.realpath(path))
    temporary = _create_beside(path)
    try:
        if target.exists():
            shutil.copymode(target, temporary)
        yield temporary
        replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)


def _is_stream(path: PathLike) -> bool:
    if str(path) in STANDARD_OUTPUTS:
        return True
    mode = os.stat(path).st_mode if os.path.exists(path) else 0
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode)


def _identity(path: PathLike | int) -> object:
    """The same for every spelling of a file, every link to it and its descriptor."""
    if not os.path.exists(path):
        return path if isinstance(path, int) else os.path.realpath(path)
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _create_beside(path: PathLike) -> Path:
    target = Path(os.path.realpath(path))
    temporary = target.parent / f".{secrets.token_hex(6)}{''.join(Path(path).suffixes[-2:])}"
    try:
        if target.is_dir() or not os.path.basename(path):
            raise IsADirectoryError(0, "it is a folder")
        if not target.parent.exists():
            raise FileNotFoundError(0, "its folder does not exist")
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(0, "it is read-only")
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None
    return temporary
