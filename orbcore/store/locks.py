"""File locks that belong to one process. A plain `flock` is shared with every forked child, and
would be held until the last of them had ended."""

import fcntl
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_descriptors: set[int] = set()
_no_fork = threading.RLock()  # held while a descriptor is open but not yet in the set


@contextmanager
def try_lock(path: Path, exclusive: bool) -> Iterator[int | None]:
    """The descriptor of the locked file, or None if the lock is taken."""
    process = os.getpid()
    with _no_fork:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT if exclusive else os.O_RDONLY, 0o666)
        _descriptors.add(descriptor)
    try:
        yield descriptor if _take(descriptor, exclusive) else None
    finally:
        if os.getpid() == process:
            with _no_fork:
                # A child that was forked by C code, or only just now, may still have a copy.
                fcntl.flock(descriptor, fcntl.LOCK_UN)
                _descriptors.remove(descriptor)
                os.close(descriptor)


def _take(descriptor: int, exclusive: bool) -> bool:
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH) | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _close_in_child() -> None:
    while _descriptors:
        os.close(_descriptors.pop())
    _no_fork.release()


os.register_at_fork(
    before=_no_fork.acquire, after_in_parent=_no_fork.release, after_in_child=_close_in_child
)
