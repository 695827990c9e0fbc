"""Keeping a second run away from a store."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(store: Path, name: str) -> Iterator[None]:
    """Holds a lock on a hidden file beside the store, or raises if another run does.

    The system drops the lock when its process dies, and forked children do not keep it. Where
    there can be none, as in a read-only folder or on many cluster file systems, the run goes ahead:
    `Store` still refuses to replace what another run has saved.
    """
    import filelock

    target = Path(os.path.realpath(store))
    path = target.with_name(f".{target.name}.lock")
    # A soft lock is a file's mere presence, which would outlive a killed run.
    lock = filelock.FileLock(path, blocking=False, fallback_to_soft=False)
    with ExitStack() as release:
        try:
            if path.parent.is_dir():  # filelock would create a missing folder.
                release.enter_context(lock)
                release.callback(_remove, path)
        except filelock.Timeout:
            raise BlockingIOError(
                f"another run is using {name}: wait for it to end, or choose another store"
            ) from None
        except PermissionError:
            pass  # The file is not ours to remove.
        except OSError:
            release.callback(_remove, path)
        yield


def _remove(path: Path) -> None:
    """While the lock is held. Windows refuses that, and there filelock removes it afterwards."""
    with suppress(OSError):
        path.unlink()
