"""What sitemaps and feeds said of each URL when it was last fetched.

A listing is a sitemap, a sitemap index or a feed. A stamp is the date that it gives a URL, as it
was written. Stamps are compared as text, so that no clock has to be right. They are kept in `meta`:

    b"listed " + url -> a `Stamped`, as MessagePack
"""

import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat
from typing import NamedTuple

import msgspec

from crawler.frontier.passes import Passes
from crawler.urls import origin
from orbcore.dates import iso_date, parse_date
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord, pack
from orbcore.store.crawldb import CrawlDb

MAX_LISTINGS = 8  # whose stamps are kept for one URL
FEW_SITEMAPS = 10  # so few are all asked for, as an index's dates often lag behind theirs
DATE_SLACK = 2 * 86400  # seconds: a date with no time may mean any hour, in any zone

_PREFIX = b"listed "


class Entry(NamedTuple):
    url: str
    stamp: str  # empty if it has no date
    listing: FetchRecord


class Stamped(msgspec.Struct, array_like=True, gc=False):
    url: str
    stamps: dict[str, str]  # by the listing's URL
    in_sitemap: bool  # unlike a feed, a sitemap drops a page only when it has gone

    def differs_from(self, entry: Entry) -> bool:
        """Any listing's stamp will do, as a page may move from one sitemap to another."""
        return bool(entry.stamp) and entry.stamp not in self.stamps.values()


_unpack = msgspec.msgpack.Decoder(Stamped).decode


class Stamps:
    def __init__(self, crawldb: CrawlDb, passes: Passes) -> None:
        self._crawldb, self._passes = crawldb, passes
        self._index = lru_cache(1)(self._read_index)
        self._awaited: defaultdict[str, list[Entry]] = defaultdict(list)  # by page

    def get(self, url: str) -> Stamped | None:
        packed = self._crawldb.get("meta", _PREFIX + url.encode())
        return _unpack(packed) if packed else None

    def note(self, entry: Entry) -> None:
        """The store is up to date with this entry."""
        before = self.get(entry.url) or Stamped(entry.url, {}, False)
        stamps = before.stamps | {entry.listing.url: entry.stamp}
        if len(stamps) > MAX_LISTINGS:
            del stamps[next(iter(stamps))]
        after = Stamped(entry.url, stamps, before.in_sitemap or not entry.listing.is_feed)
        if after != before:
            self._crawldb.put("meta", _PREFIX + entry.url.encode(), pack(after))

    def note_later(self, entry: Entry, page: str) -> None:
        """Note it with the page's response, so that a run that is stopped keeps its progress."""
        self._awaited[page].append(entry)

    def page_came(self, page: str) -> None:
        for entry in self._awaited.pop(page, ()):
            self.note(entry)

    def listings(self) -> Iterator[FetchRecord]:
        """The listings of this run. One that failed is as it last came."""
        every = (one for one in self._crawldb.scan_fetch_records() if one.outcome is Outcome.LISTED)
        urls = [one.url for one in every if self._passes.have_reached(one)]
        return filter(None, map(self._crawldb.fetch_record, urls))

    def page_of(self, url: str) -> FetchRecord | None:
        """A listed URL's last good response, or that of the URL that it redirects to."""
        crawldb = self._crawldb
        return crawldb.fetch_record(url) or crawldb.fetch_record(crawldb.destination(url))

    def dropped(self) -> Iterator[tuple[str, FetchRecord]]:
        """The URLs that a sitemap had and none of this run has, each with its stored page. An
        origin for which no sitemap was read has dropped nothing."""
        listed: set[int] = set()  # hashes take less memory than URLs
        origins: set[str] = set()
        for sitemap in (listing for listing in self.listings() if not listing.is_feed):
            urls = [entry.url for entry in entries(sitemap)]
            listed.update(map(hash, urls))
            origins.update(map(origin, [sitemap.url, *urls]))
        for _, packed in self._crawldb.rows("meta", _PREFIX):
            stamped = _unpack(packed)
            url = stamped.url
            if stamped.in_sitemap and hash(url) not in listed and origin(url) in origins:
                page = self.page_of(url)
                if page and page.outcome is Outcome.STORED and hash(page.url) not in listed:
                    yield url, page

    def vouch_for(self, record: UrlRecord, known: FetchRecord) -> bool:
        """Whether a sitemap's date in its index shows that it has not changed."""
        if not record.sitemap or known.failure:
            return False
        index, before = self._index(record.referrer), self.get(record.url)
        entry = index.get(record.url) if len(index) > FEW_SITEMAPS else None
        if not (entry and entry.stamp and before) or before.differs_from(entry):
            return False
        has_time = "T" in iso_date(entry.stamp)
        return has_time or not may_be_after(entry.stamp, time.time())

    def _read_index(self, url: str) -> dict[str, Entry]:
        index = self._crawldb.fetch_record(url) if url else None
        if not (index and index.outcome is Outcome.LISTED):
            return {}
        return {entry.url: entry for entry in entries(index)}


def entries(listing: FetchRecord) -> Iterator[Entry]:
    urls = (listing.leads or listing.sitemaps).decode().split()
    stamps = chain(listing.stamps.decode().split("\n"), repeat(""))
    return (Entry(url, stamp, listing) for url, stamp in zip(urls, stamps, strict=False))


def may_be_after(stamp: str, unix_time: float) -> bool:
    date = parse_date(stamp)
    return not date or date.timestamp() > unix_time - DATE_SLACK


def forget_stamps(crawldb: CrawlDb, url: str) -> None:
    crawldb.delete("meta", _PREFIX + url.encode())
