"""Commits records in large sorted batches, and counts what became of them."""

import struct
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice, repeat
from operator import lt
from typing import Any, Self

from crawler.importers.records import Link, Private, Redirect, Texts, Unlinked
from crawler.privacy import mark_private
from orbcore.store.crawldb import CrawlDb
from orbcore.store.documents import HEADER, Document
from orbcore.store.links import targets_of, with_links
from orbcore.store.pages import MAX_KEY_LENGTH, RAW, PageStore, key, squeeze, squeeze_all, unsqueeze

BATCH = 96 << 20  # bytes; unsorted ids make each batch rewrite most of the table
BATCH_SECONDS = 20  # so that a kill loses little of a slow source, such as a spider
_ROW_COST = 150  # what Python spends on holding a record
# How the store begins a document that has only the fields of `Texts`.
_PLAIN_HEADER = struct.Struct(f"<c5I{HEADER.size - 20}x")

CRAWLED = "already crawled, and left as crawled"
BANNED = "removed by the operator"
REPEATED = "followed by another record with its id"


@dataclass
class ImportReport:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    links: int = 0  # new ones, from edge lists
    skipped: Counter[str] = field(default_factory=Counter)  # by reason
    bad: int = 0
    problems: list[str] = field(default_factory=list)  # the first bad records: file, line, reason
    notices: list[str] = field(default_factory=list)  # about what was kept: file, line, text
    seconds: float = 0.0

    @property
    def documents(self) -> int:
        return self.added + self.replaced + self.unchanged


class Batches:
    """A thread waits for the disk to take each batch, while the caller reads the next."""

    def __init__(
        self, store: PageStore, report: ImportReport, is_banned: Callable[[str], bool] | None
    ) -> None:
        self._store, self._report, self._is_banned = store, report, is_banned
        self._table = store.tables["documents"]
        self._writer = ThreadPoolExecutor(1)
        self._written: Future[None] | None = None
        self._begin()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *exception: object) -> None:
        with self._writer:
            if kind is None:
                self._commit().result()

    @property
    def records(self) -> int:
        """The documents that wait to be committed."""
        return len(self._keys)

    def _begin(self) -> None:
        self._keys: list[bytes] = []
        self._values: list[bytes] = []  # as stored, before compression
        self._linked: set[bytes] = set()  # the keys of those whose record gave their links
        self._links: dict[bytes, list[bytes]] = {}
        self._redirects: dict[bytes, bytes] = {}
        self._private: list[Private] = []
        self._size, self._due = 0, time.monotonic() + BATCH_SECONDS

    def add(self, record: Document | Unlinked | Texts | Link | Redirect | Private) -> None:
        match record:
            case Texts():
                self._add_texts(record)
            case Link(source, target):
                self._links.setdefault(source, []).append(target)
                self._links.setdefault(target, [])
                self._size += len(source) + len(target) + _ROW_COST
            case Redirect(source, target):
                self._redirects[source] = target
                self._size += len(source) + len(target) + _ROW_COST
            case Private(id):
                if not (self._is_banned and self._is_banned(id.decode())):
                    self._private.append(record)
                    self._size += len(id) + _ROW_COST
            case Unlinked(document):
                self._add_document(document)
            case _:
                self._add_document(record)
                self._linked.add(key(record.id))
        if self._size >= BATCH or time.monotonic() > self._due:
            self._commit()

    def _add_document(self, document: Document) -> None:
        if not self._refuses(document.id):
            self._keys.append(key(document.id))
            self._values.append(RAW + document.pack())
            self._size += len(self._values[-1]) + _ROW_COST

    def _add_texts(self, texts: Texts) -> None:
        if self._is_banned or max(map(len, texts.ids), default=0) >= MAX_KEY_LENGTH:
            for fields in zip(*texts, strict=True):
                self._add_document(Document(*fields))
            return
        lengths = (map(len, column) for column in texts)
        headers = map(_PLAIN_HEADER.pack, repeat(RAW), *lengths)
        values = list(map(b"".join, zip(headers, *texts, strict=True)))
        self._keys += texts.ids
        self._values += values
        self._size += sum(map(len, values)) + _ROW_COST * len(values)

    def _refuses(self, id: bytes) -> bool:
        banned = bool(self._is_banned and self._is_banned(id.decode()))
        if banned:
            self._report.skipped[BANNED] += 1
        return banned

    def _commit(self) -> Future[None]:
        squeeze_all(self._values)
        if self._written:
            self._written.result()
        filled = threading.Event()
        self._written = self._writer.submit(self._write, filled)
        self._written.add_done_callback(lambda _: filled.set())
        filled.wait()  # reading meanwhile would make every put wait its turn for the GIL
        self._begin()
        return self._written

    def _write(self, filled: threading.Event) -> None:
        with self._store.transaction(write=True) as txn:
            for source, target in self._redirects.items():
                self._store.change(txn, "redirects", source, source + b"\n" + target)
            for id, reason in self._private:
                mark_private(CrawlDb(self._store, txn), id, reason)
            self._put_documents(txn)
            self._put_links(txn)
            filled.set()

    def _put_documents(self, txn: Any) -> None:
        keys, values, cursor = self._keys, self._values, txn.cursor(self._table)
        if not all(map(lt, keys, islice(keys, 1, None), strict=False)):
            latest = dict(zip(keys, values, strict=True))
            keys = sorted(latest)
            values = list(map(latest.__getitem__, keys))
        if repeats := self.records - len(keys):
            self._report.skipped[REPEATED] += repeats
        at_end = bool(keys) and (not cursor.last() or cursor.key() < keys[0])
        _, added = cursor.putmulti(zip(keys, values, strict=True), overwrite=False, append=at_end)
        if added:
            self._report.added += added
            self._store.touch(txn)
        if added < len(keys):
            differed = sum(map(self._replace, repeat(txn), keys, values))
            self._report.unchanged += len(keys) - added - differed

    def _replace(self, txn: Any, key: bytes, value: bytes) -> bool:
        """Replace a stored document. Returns whether the two differed."""
        stored = txn.get(key, db=self._table)
        if stored == value:
            return False
        old, new = Document.unpack(unsqueeze(stored)), Document.unpack(unsqueeze(value))
        if key not in self._linked:
            new = with_links(new, targets_of(old))
        if new == old:
            return False
        if txn.get(key, db=self._store.tables["bodies"]) is not None:
            self._report.skipped[CRAWLED] += 1
        else:
            self._store.put_document(txn, new)
            self._report.replaced += 1
        return True

    def _put_links(self, txn: Any) -> None:
        """An id that only links name becomes an empty document. A crawled page stays crawled."""
        for id, targets in sorted(self._links.items()):
            stored = txn.get(key(id), db=self._table)
            leads_on = txn.get(key(id), db=self._store.tables["redirects"])
            if self._refuses(id) or (not targets and (stored or leads_on)):
                continue
            old = Document.unpack(unsqueeze(stored)) if stored else Document(id)
            new = with_links(old, targets)
            self._store.change(txn, "documents", id, squeeze(new.pack()))
            self._report.added += not stored
            self._report.links += new.targets.count(b"\n") - old.targets.count(b"\n")
