"""Generations: immutable indexes, built aside and published by one rename.

generations/LIVE             the name of the folder in use
generations/000007/          one raw little-endian file for each array, and manifest.json
generations/building/        a build under way, or the remains of one that died

The manifest holds the format, the settings of the build, and each array's type, size and CRC-32.
`layout` says what the arrays mean.
"""

import json
import mmap
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from store.errors import DataError
from store.folder import DataFolder, flush, now, replace_file
from store.layout import FORMAT, Array

KEPT = 3


class GenerationWriter:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.facts: dict[str, Any] = {}  # goes into the manifest
        self._arrays: dict[str, dict[str, Any]] = {}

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

    def seal(self) -> None:
        """Flush every array to the disk, then write the manifest."""
        for name, entry in self._arrays.items():
            flush(self.path / name)
            entry["modified"] = (self.path / name).stat().st_mtime_ns
        manifest = {"format": FORMAT, "built": now(), **self.facts, "arrays": self._arrays}
        replace_file(self.path / "manifest.json", json.dumps(manifest, indent=1))


class Generation:
    """One generation, memory-mapped. It keeps working after its files are deleted."""

    def __init__(self, folder: DataFolder, place: str | Path) -> None:
        """`place` is a generation's name, or the path of any sealed folder."""
        self.path = place if isinstance(place, Path) else folder.generations / place
        self.folder, self.name = folder, self.path.name
        try:
            self.manifest: dict[str, Any] = json.loads((self.path / "manifest.json").read_bytes())
            if self.manifest["format"] > FORMAT:
                raise DataError(
                    f"{self.path} has format {self.manifest['format']}, "
                    f"and this orbseek reads up to {FORMAT}. Upgrade orbseek."
                )
            self.arrays = {name: self._map(name) for name in self.manifest["arrays"]}
            self.documents: int = self.manifest["documents"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise self.damaged(f"{self.path} cannot be read ({error})") from error

    @classmethod
    def live(cls, folder: DataFolder) -> "Generation":
        while True:
            name = live_name(folder)
            if name is None:
                folder.require()
                raise DataError(
                    f"{folder.path} has no index yet. Make one with: {folder.command('build')}"
                )
            try:
                return cls(folder, name)
            except DataError:
                if live_name(folder) == name:  # else builds have replaced it meanwhile
                    raise

    def __getitem__(self, name: str) -> Array:
        return self.arrays[name]

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in self.arrays.values())

    def damaged(self, cause: str) -> DataError:
        return DataError(
            f"The index is damaged: {cause}. "
            f"Your stored pages are not affected; rebuild with: {self.folder.command('build')}"
        )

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
        if found.st_mtime_ns != entry["modified"] and zlib.crc32(data) != entry["crc32"]:
            raise self.damaged(f"{path} has been altered")
        return np.frombuffer(data, descr_to_dtype(entry["type"]))


def live_name(folder: DataFolder) -> str | None:
    try:
        return folder.live.read_text(errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None


def live_stamp(folder: DataFolder) -> tuple[int, int] | None:
    """Changes with every publish, rollback and removal, as each writes LIVE anew. It is cheap
    enough to ask for before each query."""
    try:
        found = os.stat(getattr(folder, "live", folder))  # noqa: PTH116
    except OSError:
        return None
    return found.st_ino, found.st_mtime_ns


def names(folder: DataFolder) -> list[str]:
    """The finished generations, oldest first."""
    return sorted(path.name for path in folder.generations.glob("[0-9]" * 6))


@contextmanager
def building(folder: DataFolder) -> Iterator[GenerationWriter]:
    """A place to build in. Whatever is not published from it is cleared away."""
    path = folder.generations / "building"
    shutil.rmtree(path, ignore_errors=True)
    try:
        path.mkdir(parents=True)
        yield GenerationWriter(path)
    except OSError as error:
        raise DataError(
            f"The new index could not be written to {path}: {error.strerror}. "
            f"The live index is unchanged. Put that right, then run: {folder.command('build')}"
        ) from error
    finally:
        shutil.rmtree(path, ignore_errors=True)


def publish(folder: DataFolder, writer: GenerationWriter) -> str:
    """Make a finished build the live generation, and return its name."""
    writer.seal()
    earlier = names(folder)
    name = f"{int(earlier[-1]) + 1 if earlier else 1:06d}"
    writer.path.rename(folder.generations / name)
    replace_file(folder.live, name)
    for old in earlier[: 1 - KEPT]:
        shutil.rmtree(folder.generations / old)
    return name
