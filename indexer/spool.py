"""Where a build keeps its arrays between passes, so that its memory stays bounded."""

import mmap
import os
import threading
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np

from indexer.strings.spans import Spans
from orbcore.store.layout import Array

MEMORY_BYTES = 1000 << 20
BYTES_PER_PAGE, BYTES_PER_WEB_PAGE = 150, 1000  # in the arrays that cannot be spooled
FILE_SIZE = 1 << 30


class Spool:
    """The first arrays stay in memory. Later ones go to files with no name, which are mapped, and
    which vanish with the last array in them, or with the process, however it ends."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._lock = folder, threading.Lock()
        self._budget, self._held, self._used = MEMORY_BYTES, 0, 0
        self._file: IO[bytes] | None = None
        self._map: Any = b""

    def keep[T](self, value: T) -> T:
        """An equal array, Spans or named tuple of them, that is cheap to hold on to."""
        kept: Any = value
        if isinstance(value, np.ndarray):
            kept = self._keep_array(value)
        elif isinstance(value, Spans):
            kept = Spans(*map(self._keep_array, (value.data, value.starts, value.ends)))
        elif isinstance(value, tuple):
            kept = type(value)(*map(self.keep, value))
        return kept  # type: ignore[no-any-return]

    def expect(self, pages: int, web_pages: int) -> None:
        """Reserve memory for the arrays that cannot be spooled. Web pages add links and names."""
        reserved = BYTES_PER_PAGE * (pages - web_pages) + BYTES_PER_WEB_PAGE * web_pages
        self._budget = max(MEMORY_BYTES - reserved, 0)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _keep_array(self, array: Array) -> Array:
        with self._lock:
            if array.nbytes <= max(self._budget - self._held, 0):
                self._held += array.nbytes
                return array
            if self._file is None or self._used + array.nbytes > len(self._map):
                self.close()
                self._file, self._used = TemporaryFile(dir=self._folder), 0  # noqa: SIM115
                os.ftruncate(self._file.fileno(), max(FILE_SIZE, array.nbytes))
                self._map = mmap.mmap(self._file.fileno(), 0)
            # Written through the file, a full disk is an error; through the map it is a SIGBUS.
            self._file.seek(self._used)
            self._file.write(np.ascontiguousarray(array).reshape(-1).view(np.uint8).data)
            self._file.flush()
            kept = np.ndarray(array.shape, array.dtype, self._map, self._used)
            self._used += -(-array.nbytes // 64) * 64
            return kept
