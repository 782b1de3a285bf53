"""Imported HTML is read as crawled HTML is: by the same workers, under the same limits."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, closing

from crawler.importers.pages import Markup
from crawler.importers.records import Bad, Record, Redirect, Skipped
from crawler.records import FetchFailure, Page, Reading
from crawler.settings import CrawlSettings
from crawler.urls import resolve
from orbcore.store.crawldb import Outcome, unpack_document
from orbcore.store.links import retargeted, targets_of

AHEAD = 2  # records for each worker
_INDEXES = ("index.html", "index.htm")


def extracted[S](
    found: Iterable[tuple[S, Record | Markup]], settings: CrawlSettings
) -> Iterator[tuple[S, Record]]:
    """The records in the same order, with each `Markup` read."""
    waiting: deque[tuple[S, Iterable[Record]]] = deque()
    workers = None

    def release(keep: int) -> Iterator[tuple[S, Record]]:
        while len(waiting) > keep:
            source, records = waiting.popleft()
            yield from ((source, record) for record in records)

    with ExitStack() as stack:
        for source, record in found:
            if isinstance(record, Markup):
                if not workers:
                    from crawler.extract.workers import Workers

                    workers = Workers(settings.workers, Reading.of(settings))
                    stack.enter_context(closing(workers))
                waiting.append((source, _records(record, workers.submit([record.download]))))
            else:
                waiting.append((source, [record]))
            yield from release(AHEAD * workers.count if workers else 0)
        yield from release(0)


def _records(markup: Markup, reading: Future[list[Page | FetchFailure]]) -> Iterator[Record]:
    (page,), url, place = reading.result(), markup.download.url, markup.place

    def id_of(link: str) -> bytes:
        if markup.id and link == url:
            return markup.id.encode(errors="replace")
        return (place.id_of(link) if place else link).encode()

    if isinstance(page, FetchFailure):
        yield Bad(0, f"{'it' if place else url} is {page.reason}: {page.detail}")
        return
    if page.fetched.outcome is Outcome.REDIRECTED:
        yield Redirect(id_of(url), id_of(page.fetched.detail))
    elif page.fetched.outcome is Outcome.STORED:
        document = unpack_document(page.document)
        if markup.title:
            document = document._replace(title=markup.title.encode(errors="replace"))
        if markup.url and markup.url != markup.id:
            document = document._replace(url=markup.url.encode())
        targets = [id_of(target.decode()) for target in targets_of(document)]
        yield retargeted(document._replace(id=id_of(url)), targets)
    else:
        yield Skipped(page.fetched.reason or "a sitemap or feed")
        return
    if place and place.path.rpartition("/")[2] in _INDEXES:
        folder = id_of(resolve(url, "."))
        for alias in filter(None, {folder, folder.removesuffix(b"/")}):
            yield Redirect(alias, id_of(url))
