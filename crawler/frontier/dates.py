"""The dates that feeds and sitemaps give pages. A page's own come first. They are kept in `meta`,
as a page may be stored before or after it is listed, and a feed soon forgets it:

    b"dated " + url -> a JSON object of metadata
"""

import msgspec

from orbcore.store.crawldb import CrawlDb, unpack_document
from orbcore.store.documents import Document
from orbcore.store.metadata import Metadata
from orbcore.store.pages import squeeze

_PREFIX = b"dated "


def note_dates(crawldb: CrawlDb, url: str, dates: Metadata) -> None:
    before = _listed(crawldb, url)
    if before | dates == before:
        return
    crawldb.put("meta", _PREFIX + url.encode(), msgspec.json.encode(before | dates))
    if crawldb.fetch_record(url) and (document := crawldb.document(url)):
        crawldb.put_document(url, _dated(document, dates, before))


def with_listed_dates(crawldb: CrawlDb, url: str, stored: bytes) -> bytes:
    """A packed and squeezed document, with the dates that it lacks."""
    dates = _listed(crawldb, url)
    return _dated(unpack_document(stored), dates, {}) if dates else stored


def forget_dates(crawldb: CrawlDb, url: str) -> None:
    crawldb.delete("meta", _PREFIX + url.encode())


def _listed(crawldb: CrawlDb, url: str) -> Metadata:
    packed = crawldb.get("meta", _PREFIX + url.encode())
    return msgspec.json.decode(packed) if packed else {}


def _dated(document: Document, dates: Metadata, replaced: Metadata) -> bytes:
    own = document.metadata
    added = {
        name: date for name, date in dates.items() if own.get(name) in (None, replaced.get(name))
    }
    return squeeze(document.with_metadata(added).pack())
