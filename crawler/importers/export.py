"""The page store as lines that `import` reads back. Headers and bodies never leave it."""

from collections.abc import Callable, Iterator

from crawler.importers.json_lines import line_of
from crawler.importers.records import LINK, retargeted, targets_of
from orbcore.store.crawldb import unpack_document
from orbcore.store.documents import NOFOLLOW, Document
from orbcore.store.pages import PageStore, key

MAX_CHAIN = 32  # of redirects


def exported(
    store: PageStore, format: str, is_banned: Callable[[str], bool] | None
) -> Iterator[bytes]:
    """A line for each document, or with "edges" for each link that passes rank between two."""
    redirects = dict(store.redirects())
    with store.transaction() as txn:
        table = store.tables["documents"]
        finder = txn.cursor(table)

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
                yield line_of(document)
            elif document.links:
                for target in filter(is_page, _followed(document)):
                    yield b"%s\t%s\n" % (_cell(document.id), _cell(target))


def _followed(document: Document) -> list[bytes]:
    targets, links = targets_of(document), LINK.iter_unpack(document.links)
    return sorted({targets[at] for at, _, _, flags in links if ~flags & NOFOLLOW} - {document.id})


def _cell(id: bytes) -> bytes:
    """Quoted where a reader would take it for a comment, or trim it."""
    return b'"%s"' % id.replace(b'"', b'""') if id[:1] in b'"#%' else id
