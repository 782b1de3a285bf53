"""The query log: what was searched for and how many hits it had, but not by whom or exactly when.

It is the folder queries/ in the data folder. Each file there is named START-END.jsonl, in Unix
times: it has the searches of one period from START, and is deleted at END. A line is an `Entry`.
Several processes may write at once, as each line is appended by one call.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from math import inf
from pathlib import Path

import msgspec

from orbcore.store.folder import DataFolder
from orbcore.text import printable

PERIODS = 30  # in the time for which queries are kept; a file expires as a whole
MAX_FILE_BYTES = 8 << 20  # so that no visitor can fill the disk
MAX_QUERY_LENGTH = 200  # characters
_NAME = re.compile(r"(\d+)-(\d+)\.jsonl")


class Entry(msgspec.Struct, array_like=True):
    query: str
    hits: int


class QueryLog:
    def __init__(self, folder: DataFolder) -> None:
        self.path = folder.path / "queries"

    def add(self, query: str, hits: int, keep: float) -> None:
        """Log a search for at most `keep` seconds. Raises OSError if it cannot be written."""
        now = int(time.time())
        start = now - now % max(int(keep // PERIODS), 1)
        line = msgspec.json.encode(Entry(printable(query).strip()[:MAX_QUERY_LENGTH], hits))
        self.path.mkdir(0o700, exist_ok=True)
        with (self.path / f"{start}-{start + int(keep)}.jsonl").open("ab", buffering=0) as file:
            if file.tell() < MAX_FILE_BYTES:
                file.write(line + b"\n")

    def entries(self) -> Iterator[Entry]:
        """Oldest first."""
        decode = msgspec.json.Decoder(Entry).decode
        for _, end, path in self._files():
            with suppress(FileNotFoundError):  # it may have just expired
                for line in path.read_bytes().splitlines() if end > time.time() else ():
                    with suppress(ValueError):  # a full disk may have cut it short
                        yield decode(line)

    def expire(self, keep: float = inf) -> None:
        """Delete what has had its time, or is older than a `keep` that has been shortened."""
        for start, end, path in self._files():
            if min(end, start + keep) <= time.time():
                with suppress(OSError):  # in a read-only folder, `entries` passes over it
                    path.unlink()

    def is_writable(self) -> bool:
        folder = self.path if self.path.exists() else self.path.parent
        return folder.is_dir() and os.access(folder, os.W_OK)

    def _files(self) -> list[tuple[int, int, Path]]:
        named = ((_NAME.fullmatch(path.name), path) for path in self.path.glob("*.jsonl"))
        return sorted((int(name[1]), int(name[2]), path) for name, path in named if name)
