"""A crawl and then a build, under one lock and as one entry of the history."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from crawler.report import CrawlReport
from orbcore.cluster import connect
from orbcore.interrupts import ReliableInterrupts
from orbcore.progress import Progress, Step, silent
from orbcore.store import history
from orbcore.store.documents import Document
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore
from orbseek.api.crawl import crawl
from orbseek.config import Config, Location, Several, load

if TYPE_CHECKING:  # the build is imported late, so that the crawl starts sooner
    from orbseek.api.build import BuildReport

# A crawl with this many URLs queued, or that has taken this long, leaves the build time to load.
LONG_QUEUE, LONG_SECONDS = 100, 1.0


@dataclass(frozen=True)
class RunReport:
    outcome: str  # the build's, unless it is "failed" for a seed, or "interrupted"
    summary: str
    crawl: CrawlReport
    build: BuildReport


def run(
    urls: Several = (),
    data: Location = None,
    *,
    config: Location = None,
    force: bool = False,
    semantic: bool | None = None,
    cluster: str | None = None,
    progress: Progress = silent,
    on_crawled: Callable[[CrawlReport], None] = lambda report: None,
    **options: Any,
) -> RunReport:
    """Crawl with the options of `crawl`, then build. One seed's failure does not hold back the
    others' changes, so that, like the gate's refusal, is reported and not raised."""
    settings = load(data, config)
    with history.recording(settings.folder, "run") as entry:
        with _rehearsing(settings, progress) as watch:
            crawled = crawl(urls, data, config=config, cluster=cluster, progress=watch, **options)
            on_crawled(crawled)
        # It connects anew, as leaving the cluster ended the crawl's last tasks.
        with ReliableInterrupts(), connect(cluster) as workers:
            from orbseek.api.build import rebuild

            built = rebuild(settings, force, progress, workers, semantic)
        entry.outcome = mishap(crawled) or built.outcome
        entry.detail = summary = "\n".join([*_failures(crawled), built.summary])
    return RunReport(entry.outcome, summary, crawled, built)


def recorded_crawl(data: Location = None, config: Location = None, **options: Any) -> CrawlReport:
    """A crawl alone, noted in the history."""
    with history.recording(load(data, config).folder, "crawl") as entry:
        crawled = crawl(data=data, config=config, **options)
        entry.outcome, entry.detail = mishap(crawled) or "done", "\n".join(_failures(crawled))
    return crawled


def mishap(crawled: CrawlReport) -> str:
    return "interrupted" if crawled.interrupted else "failed" if _failures(crawled) else ""


def _failures(crawled: CrawlReport) -> list[str]:
    return list(dict.fromkeys(seed.error for seed in crawled.seeds if seed.error))


@contextmanager
def _rehearsing(settings: Config, progress: Progress) -> Iterator[Progress]:
    """A progress callback that, once a crawl looks long, loads the build beside it."""
    rehearsal, late = None, time.monotonic() + LONG_SECONDS

    def watch(event: Step | str) -> None:
        nonlocal rehearsal
        waiting = event.waiting if isinstance(event, Step) else 0
        if not rehearsal and (waiting >= LONG_QUEUE or (waiting and time.monotonic() > late)):
            rehearsal = thread.submit(_rehearse, settings)  # if it fails, the build will say why
        progress(event)

    with ThreadPoolExecutor(1) as thread:
        yield watch


def _rehearse(settings: Config) -> None:
    """Build an index of one page, which loads Numba and every compiled loop, or compiles it."""
    from orbseek.api.build import rebuild

    with (
        TemporaryDirectory(prefix="orbseek-") as scratch,
        (folder := DataFolder(scratch)).writing(),
    ):
        with PageStore(folder, write=True) as pages, pages.transaction(write=True) as txn:
            pages.put_document(txn, Document(b"http://localhost/", text=b"Only a rehearsal"))
        rebuild(Config(folder, index=replace(settings.index, semantic_model="")), True, silent)
