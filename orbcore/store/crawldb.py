"""What the page store remembers of crawls: the seeds, and each URL's fate.

A pass is one crawl of one seed, from its start until its queue is empty or its budget is spent,
over however many runs that takes. Passes are numbered across all seeds.
"""

import struct
import time
from collections.abc import Iterator
from enum import StrEnum
from typing import Any

import msgspec

from orbcore.store.documents import Document
from orbcore.store.pages import MAX_KEY_LENGTH, PageStore, key, unsqueeze
from orbcore.store.removals import Removals

PASS_NUMBER = struct.Struct(">I")
MAX_STORED_REDIRECTS = 10
DEPARTURE_SECONDS = 90 * 86400  # for which it is remembered why a page left


class Outcome(StrEnum):
    QUEUED = "queued"
    STORED = "stored"
    REDIRECTED = "redirected"
    IGNORED = "ignored"  # never queued: no seed wants it
    SKIPPED = "skipped"  # queued, but not allowed or not a page
    FAILED = "failed"  # it may work another time
    GONE = "gone"
    LISTED = "listed"  # wanted only as a sitemap or feed


class Departure(StrEnum):
    """Why a document left the store."""

    BANNED = "banned"
    WITHDRAWN = "withdrawn"  # by 410, noindex or robots.txt, or by a refusal that lasted
    EXPIRED = "expired"  # it kept failing, or nothing led to it any more
    MISSING = "missing"  # one 404, which may also be an accident
    MOVED = "moved"  # it redirects


class UrlRecord(msgspec.Struct, array_like=True, gc=False):
    """One URL in the pass that last met it. New fields go at the end, with defaults."""

    url: str
    crawl_pass: int
    depth: int
    referrer: str  # the page or redirect that first led here; empty for a seed
    redirects: int = 0  # how many in a row led here
    outcome: Outcome = Outcome.QUEUED
    reason: str = ""  # one of a few phrases, by which reports count
    detail: str = ""  # the rule, the error, or the redirect's target
    trusted: bool = False  # no public site led here, so its address may be private
    sitemap: bool = False  # it is wanted as a sitemap or feed
    streak: int = 0  # how many pages in a row, on the way here, had nothing new
    again: bool = False  # it is being asked for a second time in this pass
    recheck: bool = False  # nothing led to it, and it is only asked whether it is still there
    may_be_view: bool = False  # its URL follows from another page's
    is_unendorsed: bool = False  # the link to it says nofollow


class FetchRecord(msgspec.Struct, array_like=True, gc=False):
    """A URL's last good response. Only one that is STORED has a document and a body."""

    url: str
    outcome: Outcome = Outcome.STORED
    reason: str = ""
    detail: str = ""  # for a duplicate or a refresh, the URL that stands for it
    etag: str = ""
    modified: str = ""
    robots: str = ""  # its X-Robots-Tag, which can change while the ETag does not
    digest: bytes = b""  # of the response
    fingerprint: bytes = b""  # of what was read from it; duplicates share one
    selectors: bytes = b""  # a digest of those that it was read with
    canonical: str = ""
    follow: bool = True  # whether its document's links may be followed
    leads: bytes = b""  # further URLs to follow, each ended by \n
    sitemaps: bytes = b""  # the same for sitemaps and feeds
    private: bool = False  # it came from an address that is not public
    login: bool = False  # it was asked for with credentials
    seed: str = ""  # the seed that last reached it
    first_pass: int = 0
    crawl_pass: int = 0
    depth: int = 0
    failure: str = ""  # why that pass could not confirm it
    misses: int = 0  # finished passes in a row that did not confirm it
    missed_in: int = 0  # the last of them
    linked: bool = True  # false if its last pass only rechecked it
    maybe_private: bool = False  # only a proxy knew its address. Its links are not trusted
    reader: bytes = b""  # a digest of the version and settings that it was read with
    unendorsed: bytes = b""  # those of its site's URLs that it only links to with nofollow
    leads_on: bool = False  # it is only a view, but a page was found through it
    title: bytes = b""  # a digest of it
    stamps: bytes = b""  # of a sitemap or feed: a line for each URL, with its date as written
    is_feed: bool = False  # it lists only the latest pages


class QuarantineRecord(msgspec.Struct, array_like=True, gc=False):
    """A response that would remove or replace a stored page. If many URLs give the same one,
    it is the site that has failed."""

    signature: str  # what such responses have in common
    fetched: FetchRecord  # as it would be
    document: bytes = b""
    body: bytes = b""


class Heartbeat(msgspec.Struct):
    """A crawl under way, as of its last commit. Times are Unix times."""

    process: int
    started: float
    updated: float
    stored: int
    queued: int


class Rules(msgspec.Struct, frozen=True):
    """Which URLs a pass takes. A pass is only resumed under the rules that it began with."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    max_depth: int = 0
    scope: str = "folder"
    hosts: tuple[str, ...] = ()


class SeedOptions(msgspec.Struct, frozen=True):
    """The command line's choices for a seed. Where one is None, the config decides."""

    include: tuple[str, ...] | None = None
    exclude: tuple[str, ...] | None = None
    max_pages: int | None = None
    max_depth: int | None = None
    scope: str | None = None
    hosts: tuple[str, ...] | None = None
    max_pages_per_host: int | None = None


class Seed(msgspec.Struct):
    """Stored as JSON, so a field that is renamed must keep its stored `name`."""

    url: str
    named: bool = False  # given as an argument, so it runs whatever the config lists
    guessed: bool = False  # given with no scheme
    worked: bool = False  # it has given a page, in this pass or before
    options: SeedOptions = SeedOptions()
    stem: str | None = None  # for a sitemap or feed: the folder of the pages that it lists
    last_success: float | None = None  # Unix time
    error: str = ""  # why its last run failed
    lasting: Rules | None = None  # `rules`, less the flags that narrowed one run
    is_refresh: bool = False  # this is a copy for a pass of `--changed`, and is never stored
    refresh_pass: int = 0  # the latest of those
    undated_changes: int = 0  # pages that its last pass found changed, though not their dates
    # Its latest pass.
    trial: bool = False  # its limits are tighter than usual, so it rechecks nothing
    crawl_pass: int = msgspec.field(default=0, name="lap")
    rules: Rules = Rules()
    budget: int = 0
    origins: list[str] = []  # its own, then those that it redirected to
    stored: int = 0
    queued: int = 0
    host_budget: int = 0
    tried: int = 0  # URLs taken from the queue, whatever came of them
    sitemaps: int = msgspec.field(default=0, name="listings")
    finalized: bool = msgspec.field(default=True, name="reviewed")  # false until the pass ends
    # URLs by outcome, then by reason.
    outcomes: dict[str, dict[str, int]] = msgspec.field(default_factory=dict, name="fates")
    examples: dict[str, list[str]] = {}  # the first few URLs that failed, or are gone, or traps

    @property
    def tried_enough(self) -> bool:
        """Redirects, errors and duplicates store nothing, and can be endless too."""
        return self.tried >= 10 * self.budget + 1000

    @property
    def unfinished(self) -> bool:
        return self.queued > 0 and self.stored < self.budget and not self.tried_enough


pack = msgspec.msgpack.Encoder().encode
unpack_url_record = msgspec.msgpack.Decoder(UrlRecord).decode
unpack_fetch_record = msgspec.msgpack.Decoder(FetchRecord).decode
unpack_quarantined = msgspec.msgpack.Decoder(QuarantineRecord).decode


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
