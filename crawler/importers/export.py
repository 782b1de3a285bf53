"""The page store as lines that `import` reads back. Headers and bodies never leave it."""

from collections.abc import Callable, Iterator

from crawler.importers import edges, json_lines
from crawler.importers.records import clean_document, clean_id
from crawler.privacy import PRIVATE_ADDRESS, private_pages, web_origin
from crawler.urls import is_private
from orbcore.store.crawldb import CrawlDb, unpack_document
from orbcore.store.documents import NOFOLLOW, Document
from orbcore.store.links import LINK, retargeted, targets_of
from orbcore.store.pages import PageStore, key

MAX_CHAIN = 32  # of redirects


def exported(
    store: PageStore, format: str, is_banned: Callable[[str], bool] | None
) -> Iterator[bytes]:
    """An item for each document, or with "edges" for each link that passes rank between two."""
    redirects = dict(store.redirects())
    with store.transaction() as txn:
        table = store.tables["documents"]
        finder = txn.cursor(table)
        private = dict(private_pages(CrawlDb(store, txn)))

        def is_page(id: bytes) -> bool:
            return finder.set_key(key(id)) and not (is_banned and is_banned(id.decode()))

        def destination(id: bytes) -> bytes:
            for _ in range(MAX_CHAIN):
                if id not in redirects or is_page(id):
                    break
                id = redirects[id]
            return id

        for stored in txn.cursor(table).iternext(keys=False):
            document = unpack_document(stored)
            if is_banned and is_banned(document.id.decode()):
                continue
            if redirects and document.targets:
                document = retargeted(document, list(map(destination, targets_of(document))))
            if format != "edges":
                yield json_lines.line_of(
                    clean_document(document), private.get(document.id.decode())
                )
            elif document.links:
                for target in filter(is_page, _followed(document)):
                    marks = _take_mark(private, document.id) + _take_mark(private, target)
                    yield marks + edges.line_of(clean_id(document.id), clean_id(target))


def _followed(document: Document) -> list[bytes]:
    targets, links = targets_of(document), LINK.iter_unpack(document.links)
    return sorted({targets[at] for at, _, _, flags in links if ~flags & NOFOLLOW} - {document.id})


def _take_mark(private: dict[str, str], id: bytes) -> bytes:
    """A page's mark in an edge list, once. A URL that shows its private address needs none."""
    reason = private.pop(id.decode(), "")
    origin = web_origin(id.decode()) if reason == PRIVATE_ADDRESS else ""
    if not reason or (origin and is_private(origin)):
        return b""
    return edges.mark_of(clean_id(id), reason)
