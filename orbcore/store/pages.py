"""The page store, format 2: one LMDB environment with these tables.

meta        b"format" -> the format number, in decimal
documents   key(id) -> a packed Document (see `documents`), through `squeeze`
redirects   key(url) -> the URL, a newline, and the URL that it leads to
bodies      key(url) -> the response's header lines, an empty line and the body, through `squeeze`
seeds       key(url) -> a Seed, as JSON (see `crawl_records`)
urls        key(url) -> a UrlRecord, as MessagePack: every URL seen, and what became of it
frontier    pass (u32), origin, a zero byte, depth (u32), sequence (u64), all big-endian -> a
            UrlRecord; so each pass has a queue for each origin, which sorts breadth first
copies      key(url) -> a FetchRecord, as MessagePack: what a recrawl needs to know of a good
            response. A document with no FetchRecord was imported
originals   a fingerprint -> the URL that is stored, of those that gave this same page
doubts      key(pass (u32), url) -> a QuarantineRecord, as MessagePack: a response that would
            delete or replace a page, held back until its pass ends
hosts       pass (u32), origin -> the pages stored from it, in decimal, where they have a budget
left        key(id) -> why the document left (a Departure), a space and the Unix time; empty
            if the operator took it out

`meta` also holds b"laps" and b"turns", the last pass and sequence numbers given out, and
b"revision", all in decimal; b"running", the Heartbeat of a crawl under way; and the private marks
of imported documents (see `crawler.privacy`).
Keys sort as ids do, so a build meets documents in an order that no crawl's timing can change.
"""

import hashlib
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import lmdb
import zstandard

from orbcore.errors import DataError
from orbcore.store import environment
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.zstd import LEVEL, zstd

FORMAT = 2
TABLES = (
    *("meta", "documents", "redirects", "bodies", "seeds", "urls", "frontier"),
    *("copies", "originals", "doubts", "hosts", "left"),
)
MAX_KEY_LENGTH = 511
# A smaller value shares an LMDB page with others, and would barely shrink.
MIN_COMPRESSED_BYTES = 2000

RAW, _ZSTD = b"r", b"z"


def key(id: bytes) -> bytes:
    """An id as an LMDB key. A long one keeps its start, and ends in its hash."""
    if len(id) < MAX_KEY_LENGTH:
        return id
    digest = hashlib.sha256(id).digest()
    return id[: MAX_KEY_LENGTH - len(digest)] + digest


def squeeze(value: bytes) -> bytes:
    """b"r" and the value, or b"z" and a Zstandard frame of it."""
    return RAW + value if len(value) < MIN_COMPRESSED_BYTES else _ZSTD + zstd.compress(value)


def squeeze_all(values: list[bytes]) -> None:
    """Squeeze values that begin with RAW, in place and on all cores."""
    if max(map(len, values), default=0) > MIN_COMPRESSED_BYTES:
        places = [place for place, value in enumerate(values) if len(value) > MIN_COMPRESSED_BYTES]
        long: Any = [memoryview(values[place])[1:] for place in places]
        frames: Any = zstandard.ZstdCompressor(LEVEL).multi_compress_to_buffer(long, threads=-1)
        for number, place in enumerate(places):
            values[place] = _ZSTD + frames[number]


def unsqueeze(stored: bytes) -> bytes:
    return stored[1:] if stored[:1] == RAW else zstd.decompress(stored[1:])


def are_raw(stored: Sequence[bytes]) -> bool:
    return max(stored) < _ZSTD


def unsqueeze_all(stored: list[bytes]) -> tuple[bytearray, list[int], list[int]]:
    """Many values in one buffer, the length of each one's part, and which fill their parts; the
    others begin a byte in. Other threads run meanwhile."""
    parts: list[Any] = stored.copy()
    places = []
    if not are_raw(stored):
        places = [place for place, value in enumerate(stored) if value[0] == _ZSTD[0]]
        frames: Any = [memoryview(stored[place])[1:] for place in places]
        values: Any = zstandard.ZstdDecompressor().multi_decompress_to_buffer(frames)
        for number, place in enumerate(places):
            parts[place] = values[number]
    return bytearray().join(parts), list(map(len, parts)), places


class PageStore:
    """Open it for writing only while holding `DataFolder.writing`. Any number of threads may
    have it open at once."""

    def __init__(self, folder: DataFolder, *, write: bool = False) -> None:
        self.folder, self._write, self._closing = folder, write, ExitStack()
        if not write:
            folder.require()
        with self._explained():
            opened = self._closing.enter_context(
                environment.shared(folder.pages, write, len(TABLES), self._open_tables)
            )
        self.env, self.tables = opened.env, opened.tables
        self._unlocked = not self.env.flags()["lock"]  # the folder is read-only

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Any]:
        if write and not self._write:
            raise DataError(f"The page store {self.folder.pages} is open only for reading.")
        with self._explained(), self.env.begin(write=write) as txn:
            try:
                yield txn
            finally:
                if self._unlocked:
                    self._require_intact(txn)

    def copy_to(self, path: Path) -> None:
        """Write a compact and consistent copy into an empty folder. LMDB's errors pass through,
        as they are about that folder."""
        with self.env.begin() as txn:
            self.env.copy(str(path), compact=True)
            if self._unlocked:
                self._require_intact(txn)

    def count(self, table: str) -> int:
        with self.transaction() as txn:
            return int(txn.stat(self.tables[table])["entries"])

    def revision(self) -> int:
        """A number that changes when a document or a redirect does, and only then."""
        with self.transaction() as txn:
            return int(txn.get(b"revision", b"0", db=self.tables["meta"]))

    def touch(self, txn: Any) -> None:
        """Note that a document or a redirect was added, changed or removed."""
        # Not a count, which a store made afresh could reach again.
        txn.put(b"revision", b"%d" % time.time_ns(), db=self.tables["meta"])

    def change(self, txn: Any, table: str, id: bytes, value: bytes | None) -> bool:
        """Set a row of "documents" or "redirects", or with None delete it. False if unchanged."""
        place, db = key(id), self.tables[table]
        if txn.get(place, db=db) == value:
            return False
        if value is None:
            txn.delete(place, db=db)
        else:
            txn.put(place, value, db=db)
            if table == "documents":
                txn.delete(place, db=self.tables["left"])
        self.touch(txn)
        return True

    def put_document(self, txn: Any, document: Document) -> None:
        """Add an imported document. If a crawl had stored it, it is no longer that crawl's."""
        self.change(txn, "documents", document.id, squeeze(document.pack()))
        if txn.delete(key(document.id), db=self.tables["copies"]):
            txn.delete(key(document.id), db=self.tables["bodies"])

    def document(self, id: bytes) -> Document | None:
        with self.transaction() as txn:
            stored = txn.get(key(id), db=self.tables["documents"])
        return stored and Document.unpack(unsqueeze(stored))

    def packed_documents(self) -> Iterator[bytes]:
        """Every document, in the order of their ids."""
        with self.transaction() as txn:
            yield from map(unsqueeze, txn.cursor(self.tables["documents"]).iternext(keys=False))

    def redirects(self) -> Iterator[tuple[bytes, bytes]]:
        with self.transaction() as txn:
            for value in txn.cursor(self.tables["redirects"]).iternext(keys=False):
                source, _, target = value.partition(b"\n")
                yield source, target

    def _open_tables(self, env: Any) -> dict[str, Any]:
        # The format comes first, as a newer one may have other tables.
        meta = env.open_db(b"meta", create=self._write)
        with env.begin(write=self._write) as txn:
            if self._write:
                txn.put(b"format", b"%d" % FORMAT, db=meta, overwrite=False)
            found = int(txn.get(b"format", b"%d" % FORMAT, db=meta))
        if found != FORMAT:
            advice = "Upgrade orbseek" if found > FORMAT else "Crawl into a new data folder"
            raise DataError(
                f"{self.folder.pages} has format {found}, and this orbseek reads {FORMAT}. "
                f"{advice}."
            )
        if self._write:
            env.reader_check()  # a killed reader would make the file swell
        return {name: env.open_db(name.encode(), create=self._write) for name in TABLES}

    def _require_intact(self, txn: Any) -> None:
        """A writer cannot see a reader that holds no lock, and after two more commits may reuse
        the pages that it reads."""
        if self.env.info()["last_txnid"] > txn.id() + 1:
            raise DataError(
                f"{self.folder.pages} changed while it was being read, and without write access "
                "to its lock.mdb a reader cannot hold it still. Try again when the writer has "
                "finished, or with write access."
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except environment.DAMAGE as error:
            raise self.folder.damaged_pages(str(error)) from error
        except lmdb.Error as error:
            cause = environment.explain(error, self.folder.pages)
            raise DataError(f"The page store {self.folder.pages} failed: {cause}") from error
