"""What sitemaps and feeds said of each URL when it was last fetched. A stamp is a date as it was
written, and is compared as text, so that no clock has to be right. They are kept in `meta`:

    b"stamps " + url -> a `Stamped`
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, repeat

import msgspec

from crawler.frontier.passes import Passes
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord, pack
from orbcore.store.crawldb import CrawlDb

KEPT_STAMPS = 8  # a sitemap and each feed may write its own
FEW_SITEMAPS = 10  # so few are all asked for, as an index's dates often lag behind theirs

_PREFIX = b"stamps "


class Stamped(msgspec.Struct, array_like=True, gc=False):
    url: str
    stamps: list[str]
    in_sitemap: bool  # unlike a feed, a sitemap drops a page only when it has gone


_unpack = msgspec.msgpack.Decoder(Stamped).decode


class Stamps:
    def __init__(self, crawldb: CrawlDb, passes: Passes) -> None:
        self._crawldb, self._passes = crawldb, passes
        self._index = lru_cache(1)(self._read_index)

    def get(self, url: str) -> Stamped | None:
        packed = self._crawldb.get("meta", _PREFIX + url.encode())
        return _unpack(packed) if packed else None

    def note(self, url: str, stamp: str, in_sitemap: bool) -> None:
        before = self.get(url) or Stamped(url, [], False)
        stamps = before.stamps if stamp in before.stamps else [*before.stamps, stamp]
        after = Stamped(url, stamps[-KEPT_STAMPS:], before.in_sitemap or in_sitemap)
        if after != before:
            self._crawldb.put("meta", _PREFIX + url.encode(), pack(after))

    def listings(self) -> Iterator[FetchRecord]:
        """The sitemaps and feeds of this run. One that failed is as it last came."""
        every = (one for one in self._crawldb.scan_fetch_records() if one.outcome is Outcome.LISTED)
        urls = [one.url for one in every if self._passes.have_reached(one)]
        return filter(None, map(self._crawldb.fetch_record, urls))

    def dropped(self) -> Iterator[FetchRecord]:
        """The stored pages that a sitemap had, and that none of this run has."""
        sitemaps = (listing for listing in self.listings() if not listing.is_feed)
        listed = {hash(url) for listing in sitemaps for url, _ in entries(listing)}
        for _, packed in self._crawldb.rows("meta", _PREFIX):
            stamped = _unpack(packed)
            if stamped.in_sitemap and hash(stamped.url) not in listed:
                fetched = self._crawldb.fetch_record(stamped.url)
                if fetched and fetched.outcome is Outcome.STORED:
                    yield fetched

    def vouch_for(self, record: UrlRecord, known: FetchRecord) -> bool:
        """Whether a sitemap has the same date in its index as when it was last fetched."""
        if not record.sitemap or known.failure:
            return False
        index, before = self._index(record.referrer), self.get(record.url)
        stamp = index.get(record.url) if len(index) > FEW_SITEMAPS else None
        return bool(stamp and before and stamp in before.stamps)

    def _read_index(self, url: str) -> dict[str, str]:
        index = self._crawldb.fetch_record(url) if url else None
        return dict(entries(index)) if index and index.outcome is Outcome.LISTED else {}


def entries(listing: FetchRecord) -> Iterator[tuple[str, str]]:
    """The URLs in a sitemap, a sitemap index or a feed, each with its stamp or ""."""
    urls = (listing.leads or listing.sitemaps).decode().split()
    return zip(urls, chain(listing.stamps.decode().split("\n"), repeat("")), strict=False)


def forget_stamps(crawldb: CrawlDb, url: str) -> None:
    crawldb.delete("meta", _PREFIX + url.encode())
