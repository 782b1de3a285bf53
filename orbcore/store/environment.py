"""Opens LMDB environments, shares them among threads, and explains their failures.

LMDB allows a process to open an environment only once, so threads share one. Readers open it
read-only, as opening a table for writing would wait for another process's crawl. A writer that
finds it open read-only waits for those readers to finish, and then opens it again.
"""

import errno
import os
import resource
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import lmdb

from orbcore.errors import DataError

MAP_SIZE = 1 << 40  # room to grow in. It takes address space, not disk
MIN_MAP_SIZE = 1 << 20
FULL_DISK_BYTES = 1 << 20  # a write that was cut short may leave a few blocks free

DAMAGE = lmdb.CorruptedError, lmdb.InvalidError, lmdb.PageNotFoundError, lmdb.VersionMismatchError


@dataclass
class Environment:
    env: Any
    tables: dict[str, Any]
    writable: bool
    users: list[int] = field(default_factory=list)  # a thread's id for each use
    awaited: bool = False  # by a writer


_open: dict[object, Environment] = {}
_changed = threading.Condition()
# Closing these in a forked child would end its parent's transactions, or wait for them for ever.
_inherited: list[Environment] = []


@contextmanager
def shared(
    path: Path, write: bool, max_tables: int, open_tables: Callable[[Any], dict[str, Any]]
) -> Iterator[Environment]:
    """This process's one environment in a folder. It is closed when its last user leaves."""
    process, thread = os.getpid(), threading.get_ident()
    with _changed:
        while (found := _open.get(_identity(path))) and not _can_join(found, write):
            if thread in found.users:
                raise DataError(f"This thread is reading {path}. Finish that before writing to it.")
            found.awaited = True
            _changed.wait()
        if not found:
            env = open_environment(path, write, max_tables)
            try:
                found = _open[_identity(path)] = Environment(env, open_tables(env), write)
            except BaseException:
                env.close()
                raise
        identity = _identity(path)
        found.users.append(thread)
    try:
        yield found
    finally:
        if os.getpid() == process:
            with _changed:
                found.users.remove(thread)
                if not found.users:
                    _open.pop(identity).env.close()
                    _changed.notify_all()


def open_environment(path: Path, write: bool, max_tables: int = 0) -> Any:
    """Maps the file with as much room to grow as the address space allows."""
    file, lock = path / "data.mdb", path / "lock.mdb"
    used = file.stat().st_size if file.exists() else 0
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    room = MAP_SIZE if limit == resource.RLIM_INFINITY else min(MAP_SIZE, limit // 4)
    while True:
        try:
            return lmdb.open(
                str(path),
                map_size=(used + room) // resource.getpagesize() * resource.getpagesize(),
                max_dbs=max_tables,
                readonly=not write,
                lock=write or os.access(lock if lock.exists() else path, os.W_OK),
                metasync=False,  # a power cut may undo the last commit, but breaks nothing
                mode=0o700,
                lib_version=0,
            )
        except lmdb.MemoryError:
            if room <= MIN_MAP_SIZE:
                raise
            room //= 4


def explain(error: lmdb.Error, path: Path) -> str:
    """The cause of a failure, and the way out."""
    said = str(error).removeprefix(f"{path}: ")
    if isinstance(error, lmdb.MapFullError | lmdb.MapResizedError):
        return (
            "it has outgrown the address space that this process gave it. "
            "Run the same command again, with a higher `ulimit -v` if one is set."
        )
    if isinstance(error, lmdb.MemoryError):
        return "this process has too little memory or address space for it. Raise `ulimit -v`."
    if isinstance(error, lmdb.LockError):
        return (
            f"another container or PID namespace has it open under the same process id, "
            f"{os.getpid()}, and LMDB cannot tell the two apart. Run the command in that "
            "container, as `docker exec` does, or give both the same PID namespace."
        )
    if isinstance(error, lmdb.ReadersFullError):
        return "too many threads and processes are reading it at once. Try again with fewer."
    if os.strerror(errno.EFBIG) in said:
        return "it has reached the largest file size that is allowed. Raise `ulimit -f`."
    if isinstance(error, lmdb.ReadonlyError) or os.strerror(errno.EROFS) in said:
        return f"{said}. Check the folder's owner and permissions, and how it is mounted."
    if _is_disk_full(error, path):
        return "the disk is full. Free some space, and run the same command again."
    return f"{said}."


def _is_disk_full(error: lmdb.Error, path: Path) -> bool:
    if isinstance(error, lmdb.DiskError) or os.strerror(errno.EDQUOT) in str(error):
        return True
    # LMDB reports a write that was cut short as an I/O error.
    return os.strerror(errno.EIO) in str(error) and shutil.disk_usage(path).free < FULL_DISK_BYTES


def _can_join(environment: Environment, write: bool) -> bool:
    if environment.writable:
        return True
    # New readers queue behind a waiting writer, or they could keep it out for ever.
    return not write and (not environment.awaited or threading.get_ident() in environment.users)


def _identity(path: Path) -> object:
    """The same for every path to one file."""
    try:
        found = (path / "data.mdb").stat()
    except FileNotFoundError:
        return None
    return found.st_dev, found.st_ino


def _start_afresh_in_child() -> None:
    """LMDB requires a forked child to open its environments again."""
    global _changed
    _changed = threading.Condition()
    if _open:
        _inherited.extend(_open.values())
        _open.clear()
        # py-lmdb would refuse the files as "already open", and has no public way to forget them.
        ids: Any = getattr(lmdb, "_envid", None)
        if file_key := getattr(ids, "_file_key", None):
            ids._file_key = lambda path: (key := file_key(path)) and (os.getpid(), key)


os.register_at_fork(after_in_child=_start_afresh_in_child)
