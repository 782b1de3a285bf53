"""One interim build, from a page store that a crawl may be writing to."""

import heapq
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from crawler.privacy import restricted_origins
from crawler.selection import Selection
from indexer.corpus import Source
from orbcore.errors import DataError
from orbcore.progress import Progress, silent
from orbcore.store import publishing
from orbcore.store.crawl_records import Outcome
from orbcore.store.crawldb import CrawlDb
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.store.generations import GenerationWriter
from orbcore.store.links import with_links
from orbcore.store.pages import PageStore, key, squeeze, unsqueeze
from orbseek.api.build import BuildReport, assemble, selected
from orbseek.config import Config


class _PinnedStore(PageStore):
    """All its readers see one moment. Otherwise a private page could be stored after the private
    ones were listed, and be indexed as public."""

    def __init__(self, folder: DataFolder) -> None:
        super().__init__(folder)
        self.env.reader_check()  # a killed reader would keep the crawl from reusing space
        self._txn = self._closing.enter_context(super().transaction())

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Any]:
        yield self._txn


def build_interim(
    config: Config,
    max_pages: int | None = None,
    max_bytes: float = math.inf,
    progress: Progress = silent,
) -> BuildReport:
    """Index the stored pages, or with `max_pages` those nearest their seeds, and publish the
    result. The caller holds the folder's lock, and the folder has no complete generation."""
    started, folder = time.perf_counter(), config.folder
    config = _interim_config(config)
    with publishing.building(folder, config.rebuild.keep_generations) as writer:
        with _PinnedStore(folder) as store:
            selection = Selection(store, config.crawl)
            source = selected(selection, store)
            if max_pages and (max_pages < source.pages or max_bytes < math.inf):
                documents = _nearest(store, selection, max_pages, max_bytes)
                if not documents:
                    raise DataError(f"{folder.path} holds no crawled page yet.")
                source = source._replace(pages=len(documents), documents=documents)
            writer.facts["restricted"] = restricted_origins(store, selection.left_out)
            writer.facts["recipe"] = ""  # none, as it is never compared with another build
            assemble(config, writer, lambda _: source, progress)
        writer.seal()
        name = publishing.publish_interim(folder, writer.path)
    documents, terms, links = (writer.facts[fact] for fact in ("documents", "terms", "links"))
    seconds = time.perf_counter() - started
    return BuildReport("published", name, documents, terms, links, documents, seconds=seconds)


def rehearse(config: Config, scratch: str) -> None:
    """Index a few made-up pages, which loads Numba and the build's loops, or compiles them."""
    ids = [b"http://localhost/%d" % number for number in range(8)]
    pages = []
    for id, target in zip(ids, reversed(ids), strict=True):
        page = Document(id, declarations=b"en", text=b"A rehearsal\n", roles=b"\0")
        pages.append(with_links(page, [target, ids[0]]))
    source = Source(len(ids), [squeeze(page.pack()) for page in pages], [])
    assemble(
        _interim_config(config), GenerationWriter(Path(mkdtemp(dir=scratch))), lambda _: source
    )


def _interim_config(config: Config) -> Config:
    """Embedding would take too long, and the trusted pages may not be among them."""
    index, rank = replace(config.index, semantic_model=""), replace(config.rank, trusted=())
    return replace(config, index=index, rank=rank)


def _nearest(store: PageStore, selection: Selection, pages: int, room: float) -> list[bytes]:
    """The crawled documents that are the fewest links from a seed, in the store's order.

    They share `room` bytes. The first is always taken, and each other one only if it needs at most
    a quarter of what is left, so that one long page does not crowd out many short ones."""
    unfit = selection.left_out.union(selection.stale)
    chosen: dict[bytes, bytes] = {}
    with store.transaction() as txn:
        crawldb = CrawlDb(store, txn)
        candidates = (
            (record.depth, record.url)
            for record in crawldb.scan_fetch_records()
            if record.outcome is Outcome.STORED and record.url not in unfit
        )
        for _, url in heapq.nsmallest(pages, candidates):
            stored = crawldb.get("documents", url.encode())
            size = len(unsqueeze(stored)) if room < math.inf else 0
            if stored and (size <= room / 4 or not chosen):
                chosen[key(url.encode())], room = stored, room - size
    return [chosen[place] for place in sorted(chosen)]
