"""Reads and writes the crawl's tables in the page store. `pages` lists the tables, and
`crawl_records` defines their rows.

Three tables keep the names that they were released with: "copies" holds the `FetchRecord`s,
"doubts" the `QuarantineRecord`s, and "left" the `Departure`s.
"""

import struct
import time
from collections.abc import Iterator
from typing import Any

import msgspec

from orbcore.store.crawl_records import (
    Departure,
    FetchRecord,
    Outcome,
    QuarantineRecord,
    Seed,
    UrlRecord,
    pack,
    unpack_fetch_record,
    unpack_quarantined,
    unpack_url_record,
)
from orbcore.store.documents import Document
from orbcore.store.pages import MAX_KEY_LENGTH, PageStore, key, unsqueeze
from orbcore.store.removals import Removals

PASS_NUMBER = struct.Struct(">I")
MAX_STORED_REDIRECTS = 10
DEPARTURE_SECONDS = 90 * 86400  # for which it is remembered why a page left


def unpack_document(stored: bytes) -> Document:
    return Document.unpack(unsqueeze(stored))


class CrawlDb:
    """The crawl's tables, through one transaction."""

    def __init__(self, pages: PageStore, txn: Any) -> None:
        self.pages = pages
        self.txn = txn
        self.db = pages.tables

    def get(self, table: str, id: bytes) -> bytes:
        return self.txn.get(key(id), b"", db=self.db[table])  # type: ignore[no-any-return]

    def put(self, table: str, id: bytes, value: bytes) -> None:
        self.txn.put(key(id), value, db=self.db[table])

    def delete(self, table: str, id: bytes) -> None:
        self.txn.delete(key(id), db=self.db[table])

    def delete_row(self, table: str, place: bytes) -> None:
        """By its key, as `rows` gives it."""
        self.txn.delete(place, db=self.db[table])

    def rows(self, table: str, prefix: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
        """Keys and values, in order. The table may be changed on the way."""
        cursor = self.txn.cursor(self.db[table])
        start = prefix
        while cursor.set_range(start) and (place := cursor.key()).startswith(prefix):
            yield place, cursor.value()
            start = place + b"\0" if len(place) < MAX_KEY_LENGTH else _after(place)

    def count(self, table: str) -> int:
        return int(self.txn.stat(self.db[table])["entries"])

    def url_record(self, url: str) -> UrlRecord | None:
        packed = self.get("urls", url.encode())
        return unpack_url_record(packed) if packed else None

    def fetch_record(self, url: str) -> FetchRecord | None:
        packed = self.get("copies", url.encode())
        return unpack_fetch_record(packed) if packed else None

    def fetch_records(self, prefix: str = "") -> Iterator[FetchRecord]:
        rows = self.rows("copies", prefix.encode()[: MAX_KEY_LENGTH // 2])
        return (unpack_fetch_record(packed) for _, packed in rows)

    def scan_fetch_records(self) -> Iterator[FetchRecord]:
        """The same, faster, while none is changed."""
        return map(unpack_fetch_record, self.txn.cursor(self.db["copies"]).iternext(keys=False))

    def put_fetch_record(self, fetched: FetchRecord) -> None:
        self.put("copies", fetched.url.encode(), pack(fetched))

    def document(self, url: str) -> Document | None:
        stored = self.get("documents", url.encode())
        return unpack_document(stored) if stored else None

    def document_ids(self) -> Iterator[str]:
        cursor = self.txn.cursor(self.db["documents"])
        for place in cursor.iternext(values=False):
            whole = len(place) < MAX_KEY_LENGTH
            yield (place if whole else unpack_document(cursor.value()).id).decode()

    def banned_documents(self, bans: Removals) -> list[str]:
        return list(filter(bans.covers, self.document_ids())) if bans else []

    def imported_urls(self) -> Iterator[tuple[str, str]]:
        """The id and the URL of each imported document that has both."""
        for place, stored in self.txn.cursor(self.db["documents"]):
            if not self.txn.get(place, db=self.db["copies"]):
                document = unpack_document(stored)
                if document.url:
                    yield document.id.decode(), document.url.decode()

    def put_document(self, url: str, document: bytes | None) -> bool:
        return self.pages.change(self.txn, "documents", url.encode(), document)

    def note_departure(self, id: str, why: Departure) -> None:
        self.put("left", id.encode(), f"{why} {int(time.time())}".encode())

    def departure(self, id: str) -> Departure | None:
        row = self.txn.get(key(id.encode()), db=self.db["left"])
        return None if row is None else Departure(row.decode().partition(" ")[0] or "banned")

    def last_departure(self, id: str) -> Departure | None:
        """A page that has moved, and was then withdrawn, is withdrawn under its old URL too."""
        if self.departure(self.destination(id)) is Departure.WITHDRAWN:
            return Departure.WITHDRAWN
        return self.departure(id)

    def drop_old_departures(self) -> None:
        for place, row in self.rows("left"):
            if int(row.partition(b" ")[2] or 0) < time.time() - DEPARTURE_SECONDS:
                self.delete_row("left", place)

    def redirects(self) -> Iterator[tuple[str, str]]:
        for row in self.txn.cursor(self.db["redirects"]).iternext(keys=False):
            source, _, target = row.decode().partition("\n")
            yield source, target

    def destination(self, url: str) -> str:
        """Where a URL's redirects lead; itself if it has none."""
        for _ in range(MAX_STORED_REDIRECTS):
            if not (row := self.get("redirects", url.encode())):
                break
            url = row.partition(b"\n")[2].decode()
        return url

    def put_redirect(self, url: str, target: str) -> None:
        """With no target, the URL no longer redirects."""
        value = f"{url}\n{target}".encode() if target else None
        self.pages.change(self.txn, "redirects", url.encode(), value)

    def release(self, fetched: FetchRecord) -> None:
        """It no longer stands for its duplicates."""
        if (
            fetched.fingerprint
            and self.get("originals", fetched.fingerprint) == fetched.url.encode()
        ):
            self.delete("originals", fetched.fingerprint)

    def discard(self, url: str) -> bool:
        """Take out all that a crawl stored of a URL. True if that was a document."""
        if not (fetched := self.fetch_record(url)):
            return False
        self.release(fetched)
        self.delete("copies", url.encode())
        self.delete("bodies", url.encode())
        return fetched.outcome is Outcome.STORED and self.put_document(url, None)

    def quarantined(self, crawl_pass: int) -> Iterator[tuple[bytes, QuarantineRecord]]:
        """A pass's held responses, each with its key."""
        for place, packed in self.rows("doubts", PASS_NUMBER.pack(crawl_pass)):
            yield place, unpack_quarantined(packed)

    def put_quarantined(self, crawl_pass: int, url: str, held: QuarantineRecord) -> None:
        self.put("doubts", PASS_NUMBER.pack(crawl_pass) + url.encode(), pack(held))

    def drop_quarantined(self, crawl_pass: int, url: str) -> None:
        self.delete("doubts", PASS_NUMBER.pack(crawl_pass) + url.encode())

    def seeds(self) -> list[Seed]:
        return [msgspec.json.decode(value, type=Seed) for _, value in self.rows("seeds")]

    def put_seed(self, seed: Seed) -> None:
        self.put("seeds", seed.url.encode(), msgspec.json.encode(seed))

    def drop_seed(self, seed: Seed) -> None:
        self.clear_pass(seed.crawl_pass)
        self.clear_pass(seed.refresh_pass)
        self.delete("seeds", seed.url.encode())

    def clear_pass(self, crawl_pass: int) -> None:
        for table in ("frontier", "doubts", "hosts"):
            for place, _ in self.rows(table, PASS_NUMBER.pack(crawl_pass)):
                self.delete_row(table, place)


def _after(place: bytes) -> bytes:
    """The next key, for one that is too long to add to."""
    stem = place.rstrip(b"\xff")
    return stem[:-1] + bytes([stem[-1] + 1])


def read_seeds(pages: PageStore) -> list[Seed]:
    with pages.transaction() as txn:
        return CrawlDb(pages, txn).seeds()
