"""Generations are immutable indexes. This writes and opens one, and `publishing` makes it live.

generations/LIVE             the name of the folder in use; then, after a rollback, the names of
                             those that were rejected, one a line
generations/000007/          one raw little-endian file for each array, and manifest.json
generations/interim-3/       the same, of a first crawl that has not finished. It is kept only while
                             it is live, and takes no number from the others
generations/building/        a build under way, or the remains of one that died

The manifest holds the format, the settings of the build, and each array's type, size and CRC-32;
an array of equal items is stored as one item and a "repeat" count. The manifest's first line holds
the CRC-32 of its other lines. `layout` says what the arrays mean.
"""

import errno
import json
import mmap
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from orbcore.errors import DamagedIndexError, DataError, NewerFormatError
from orbcore.store.folder import DataFolder, flush, now, replace_file
from orbcore.store.layout import FORMAT, Array
from orbcore.store.migrations import OLDEST_FORMAT, migrate

if TYPE_CHECKING:
    from concurrent.futures import Future

MANIFEST = "manifest.json"
INTERIM = "interim-"
FLUSH_EVERY = 16 << 20  # bytes of an array

_NOT_DAMAGE: dict[int | None, str] = {
    errno.EACCES: "Check its owner and permissions.",
    errno.EMFILE: "Raise `ulimit -n`.",
    errno.ENOMEM: "Raise `ulimit -v`.",
}


class GenerationWriter:
    def __init__(self, path: Path) -> None:
        from concurrent.futures import ThreadPoolExecutor  # it loads logging, which slows a search

        self.path = path
        self.facts: dict[str, Any] = {}  # goes into the manifest
        self._arrays: dict[str, dict[str, Any]] = {}
        self._disk = ThreadPoolExecutor(1)  # flushes large arrays while the next are made
        self._flushes: list[Future[None]] = []

    def append(self, name: str, array: Array) -> None:
        """Add to the end of the named array."""
        entry = self._arrays.setdefault(
            name, {"type": dtype_to_descr(array.dtype), "bytes": 0, "crc32": 0}
        )
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
        with (self.path / name).open("ab") as file:
            file.write(data)
        entry["bytes"] += len(data)
        entry["crc32"] = zlib.crc32(data, entry["crc32"])
        if entry["bytes"] // FLUSH_EVERY > (entry["bytes"] - len(data)) // FLUSH_EVERY:
            self._flushes.append(self._disk.submit(flush, self.path / name))

    def put(self, name: str, array: Array) -> None:
        """Write a whole array. If its items are all the same, only one is stored."""
        same = len(array) > 1 and (array == array[0]).all()
        self.append(name, array[:1] if same else array)
        if same:
            self._arrays[name]["repeat"] = len(array)

    def seal(self) -> None:
        """Flush every array to the disk, then write the manifest."""
        for pending in self._flushes:
            pending.result()  # a failed write is reported only once
        self._disk.shutdown()
        self._arrays = dict(sorted(self._arrays.items()))
        for name, entry in self._arrays.items():
            flush(self.path / name)
            entry["modified"] = (self.path / name).stat().st_mtime_ns
        manifest = {"format": FORMAT, "built": now(), **self.facts, "arrays": self._arrays}
        lines = json.dumps(manifest, indent=1).removeprefix("{\n")
        replace_file(self.path / MANIFEST, f'{{"crc32": {zlib.crc32(lines.encode())},\n{lines}')


class Generation:
    """One generation, memory-mapped. It keeps working after its files are deleted."""

    def __init__(self, folder: DataFolder, place: str | Path) -> None:
        """`place` is a generation's name, or the path of any sealed folder."""
        self.path = place if isinstance(place, Path) else folder.generations / place
        self.folder, self.name = folder, self.path.name
        self.is_interim = self.name.startswith(INTERIM)
        try:
            self.manifest_text = (self.path / MANIFEST).read_bytes()
            self.manifest: dict[str, Any] = json.loads(self.manifest_text)
            if self.manifest["format"] > FORMAT:
                raise NewerFormatError(
                    f"{self.path} has format {self.manifest['format']}, "
                    f"and this orbseek reads up to {FORMAT}. Upgrade orbseek."
                )
            if self.manifest["format"] < OLDEST_FORMAT:
                raise self.damaged(f"{self.path} is in a format that was never released")
            if zlib.crc32(self.manifest_text.partition(b"\n")[2]) != self.manifest["crc32"]:
                raise self.damaged(f"{self.path / MANIFEST} has been altered")
            self._files = {name: self._map(name) for name in self.manifest["arrays"]}
            self.arrays = {
                name: np.broadcast_to(self._files[name], entry["repeat"])
                if "repeat" in entry
                else self._files[name]
                for name, entry in self.manifest["arrays"].items()
            }
            migrate(self.manifest, self.arrays)
            self.documents: int = self.manifest["documents"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            if isinstance(error, OSError) and error.errno in _NOT_DAMAGE:
                raise DataError(
                    f"{self.path} cannot be opened: {error.strerror}. {_NOT_DAMAGE[error.errno]}"
                ) from error
            raise self.damaged(f"{self.path} cannot be read ({error})") from error

    @classmethod
    def live(cls, folder: DataFolder) -> Generation:
        while True:
            name = live_name(folder)
            if name is None:
                folder.require()
                remedy = f"Make one with: {folder.command('build')}"
                if folder.is_busy():
                    remedy = "A command is at work on it. Try again in a moment."
                raise DataError(f"{folder.path} has no index yet. {remedy}")
            try:
                return cls(folder, name)
            except DataError:
                if live_name(folder) == name:  # else builds have replaced it meanwhile
                    raise

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    @property
    def number(self) -> int:
        return 0 if self.is_interim else int(self.name)

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self._files.values())

    def verify(self) -> None:
        """Check every byte. Opening checks only the files that look touched."""
        for name, array in self._files.items():
            self._verify(name, array.view(np.uint8).data)

    def copy_to(self, path: Path) -> None:
        """Copies from the memory maps, as a build may delete its files meanwhile."""
        path.mkdir(parents=True)
        for name, array in self._files.items():
            (path / name).write_bytes(array.view(np.uint8).data)
            os.utime(path / name, ns=(self.manifest["arrays"][name]["modified"],) * 2)
            flush(path / name)
        replace_file(path / MANIFEST, self.manifest_text.decode())

    def damaged(self, cause: str) -> DamagedIndexError:
        return DamagedIndexError(cause, self.folder.command("build"))

    def _map(self, name: str) -> Array:
        entry, path = self.manifest["arrays"][name], self.path / name
        with path.open("rb") as file:
            found = os.fstat(file.fileno())
            if found.st_size != entry["bytes"]:
                raise self.damaged(
                    f"{path} is {found.st_size} bytes long, but its manifest says {entry['bytes']}"
                )
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if found.st_size else b""
        # Reading every file would make opening slow, so only those touched since the build are.
        if found.st_mtime_ns != entry["modified"]:
            self._verify(name, data)
        return np.frombuffer(data, descr_to_dtype(entry["type"]))

    def _verify(self, name: str, data: Any) -> None:
        if zlib.crc32(data) != self.manifest["arrays"][name]["crc32"]:
            raise self.damaged(f"{self.path / name} has been altered")


def live_and_rejected(folder: DataFolder) -> list[str]:
    """The names in LIVE. An empty file gives one that is reported as damaged when it is opened."""
    try:
        return folder.live.read_text(errors="replace").split() or ["LIVE"]
    except FileNotFoundError, NotADirectoryError:
        return []


def live_name(folder: DataFolder) -> str | None:
    return next(iter(live_and_rejected(folder)), None)


def live_stamp(folder: DataFolder) -> tuple[int, int] | None:
    """Changes with every publish, rollback and removal, as each writes LIVE anew. It is cheap
    enough to ask for before each query."""
    try:
        found = folder.live.stat()
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


def names(folder: DataFolder) -> list[str]:
    """The complete generations that are or have been live, oldest first."""
    finished = [path.name for path in numbered(folder) if (path / MANIFEST).exists()]
    known = live_and_rejected(folder)
    # A build that died while publishing may have left a folder that never became live.
    if known and known[0].startswith(INTERIM):
        return []
    if known and known[0] in finished:
        while finished[-1] not in known:
            finished.pop()
    return finished


def awaits_first(folder: DataFolder) -> bool:
    """Whether the folder has no complete generation, not even a damaged one."""
    return not names(folder) and (live_name(folder) or INTERIM).startswith(INTERIM)


def switch(folder: DataFolder, live: str, *rejected: str) -> None:
    """Make a generation the live one."""
    replace_file(folder.live, "\n".join((live, *rejected)))


def numbered(folder: DataFolder) -> list[Path]:
    """The numbered folders, complete or not, oldest first."""
    paths = (path for path in folder.generations.glob("[0-9]" * 6 + "*") if path.name.isdecimal())
    return sorted(paths, key=lambda path: int(path.name))
