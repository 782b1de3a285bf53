"""Imported pages and files are read as crawled ones are: by the same workers and limits."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing

from crawler.importers.records import Bad, Notice, Record, Redirect, Skipped, Unlinked, Unparsed
from crawler.media import UNREAD_PAGES
from crawler.records import NOT_A_PAGE, FetchFailure, Page, Reading
from crawler.settings import CrawlSettings
from crawler.urls import resolve
from orbcore.store.crawl_records import Outcome
from orbcore.store.crawldb import unpack_document
from orbcore.store.documents import Document
from orbcore.store.links import retargeted, targets_of
from orbcore.store.metadata import FILETYPE

AHEAD = 2  # records for each worker
_INDEXES = ("index.html", "index.htm")


def extracted[S](
    found: Iterable[tuple[S, Record | Unparsed]], settings: CrawlSettings
) -> Iterator[tuple[S, Record]]:
    """The records in the same order, with each `Unparsed` read."""
    waiting: deque[tuple[S, Iterable[Record]]] = deque()
    workers = None

    def release(keep: int) -> Iterator[tuple[S, Record]]:
        while len(waiting) > keep:
            source, records = waiting.popleft()
            yield from ((source, record) for record in records)

    with ExitStack() as stack:
        for source, record in found:
            if not (waiting or isinstance(record, Unparsed)):
                yield source, record
                continue
            if isinstance(record, Unparsed):
                if not workers:
                    from crawler.extract.workers import Workers

                    workers = Workers(settings.workers, Reading.of(settings))
                    stack.enter_context(closing(workers))
                waiting.append((source, _records(record, workers.submit([record.download]))))
            else:
                waiting.append((source, [record]))
            yield from release(AHEAD * workers.count if workers else 0)
        yield from release(0)


def _records(unparsed: Unparsed, reading: Future[list[Page | FetchFailure]]) -> Iterator[Record]:
    (page,), url, place = reading.result(), unparsed.download.url, unparsed.place

    name = "it" if place else unparsed.id or url

    def id_of(link: str) -> bytes:
        if unparsed.id and link == url:
            return unparsed.id.encode(errors="replace")
        return (place.id_of(link) if place else link).encode()

    if isinstance(page, FetchFailure):
        yield Bad(unparsed.line, f"{name} is {page.reason}: {page.detail}")
        return
    if page.fetched.outcome is Outcome.REDIRECTED:
        yield Redirect(id_of(url), id_of(page.fetched.detail))
    elif page.fetched.outcome is Outcome.STORED:
        document = unpack_document(page.document)
        if unparsed.title:
            document = document._replace(title=unparsed.title.encode(errors="replace"))
        if unparsed.url and unparsed.url != unparsed.id:
            document = document._replace(url=unparsed.url.encode())
        targets = [id_of(target.decode()) for target in targets_of(document)]
        document = retargeted(document._replace(id=id_of(url)), targets)
        if FILETYPE in document.metadata:
            yield from _notices(document, name, unparsed.line)
        document = document.with_metadata(unparsed.metadata or {})
        is_plain = FILETYPE in document.metadata and not document.roles
        yield Unlinked(document) if is_plain else document
    elif page.fetched.reason == NOT_A_PAGE and unparsed.id:
        yield Bad(unparsed.line, f'{name} is no kind of file that is read; give its "media_type"')
        return
    else:
        yield Skipped(page.fetched.reason or "a sitemap or feed")
        return
    if place and place.path.rpartition("/")[2] in _INDEXES:
        folder = id_of(resolve(url, "."))
        for alias in filter(None, {folder, folder.removesuffix(b"/")}):
            yield Redirect(alias, id_of(url))


def _notices(file: Document, name: str, line: int) -> Iterator[Notice]:
    if not file.text.strip():
        yield Notice(line, f"{name} has no text, so only its name finds it; a scan needs OCR")
    if pages := file.metadata.get(UNREAD_PAGES):
        yield Notice(line, f"{name} has damaged pages, which were left out: {pages}")
