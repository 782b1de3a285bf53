"""Which stored pages are private: behind a login, or at a private address.

A crawled page's mark is in its `FetchRecord`. An imported page's is a row of `meta`:

    b"private " + id -> the reason, a newline and the id

Those rows only restrict who may search. No crawl reads them, so they make no address trusted.
"""

from collections.abc import Container, Iterator
from functools import lru_cache

from ada_url import URL, check_url

from orbcore.store.crawl_records import Outcome
from orbcore.store.crawldb import CrawlDb
from orbcore.store.pages import PageStore

LOGIN, PRIVATE_ADDRESS = "login", "private address"
NO_ORIGIN = "imported"  # stands for the origin of documents that have no URL

_PREFIX = b"private "


def mark_private(crawldb: CrawlDb, id: bytes, reason: str) -> None:
    """Mark an imported document, which may come later. A mark is never weakened."""
    if not crawldb.get("meta", _PREFIX + id).startswith(LOGIN.encode()):
        crawldb.put("meta", _PREFIX + id, reason.encode() + b"\n" + id)


def private_pages(crawldb: CrawlDb) -> Iterator[tuple[str, str]]:
    """The id of each private page in the store, and the reason."""
    for record in crawldb.scan_fetch_records():
        if record.outcome is Outcome.STORED and (
            record.login or record.private or record.maybe_private
        ):
            yield record.url, LOGIN if record.login else PRIVATE_ADDRESS
    for _, row in crawldb.rows("meta", _PREFIX):
        reason, _, id = row.decode().partition("\n")
        crawled = crawldb.fetch_record(id)  # then the text is the crawl's, and so is the mark
        is_imported = not (crawled and crawled.outcome is Outcome.STORED)
        if is_imported and crawldb.get("documents", id.encode()):
            yield id, reason


def restricted_origins(store: PageStore, left_out: Container[str] = ()) -> dict[str, str]:
    """The origins of the private pages that are not left out, each with its stronger reason."""
    found: dict[str, str] = {}
    with store.transaction() as txn:
        crawldb = CrawlDb(store, txn)
        for id, reason in private_pages(crawldb):
            if id in left_out:
                continue
            origin = web_origin(id)
            if not origin and (document := crawldb.document(id)):
                origin = web_origin(document.url.decode()) or NO_ORIGIN
            if found.get(origin) != LOGIN:
                found[origin] = reason
    return found


def web_origin(id: str) -> str:
    """The origin of an id that is an http(s) URL, however it is spelt; else ""."""
    return _normal_origin("/".join(id.split("/", 3)[:3]))


@lru_cache(maxsize=4096)
def _normal_origin(start: str) -> str:
    origin = URL(start).origin if check_url(start) else ""
    return origin if origin.startswith(("http://", "https://")) else ""
