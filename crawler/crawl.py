"""The way in. A crawl runs on a thread of its own, so the caller may have an event loop, and
Ctrl-C never lands in the middle of a write."""

import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack, closing
from queue import SimpleQueue

import uvloop

from crawler import seeds
from crawler.frontier import Frontier
from crawler.report import CrawlReport, notices, scope_notice, seed_report
from crawler.settings import CrawlSettings, SeedOptions
from crawler.workers import Workers
from store.crawls import read_seeds
from store.errors import CrawlError
from store.folder import DataFolder
from store.pages import PageStore
from store.progress import Progress, Step

__all__ = ["CrawlReport", "crawl"]


def crawl(
    folder: DataFolder,
    urls: Sequence[str],
    settings: CrawlSettings,
    overrides: SeedOptions,
    progress: Progress,
) -> CrawlReport:
    """Crawl from `urls`, or with none from the remembered seeds and the config's.

    The caller holds `folder.writing()`, and `progress` is called on the caller's thread.
    A KeyboardInterrupt ends the crawl early, with what it has committed; a second propagates.
    """
    seeds.check(urls, settings, overrides)
    stop = threading.Event()
    events: SimpleQueue[Step | str | None] = SimpleQueue()
    outcome: Future[CrawlReport] = Future()

    def work() -> None:
        try:
            crawling = _crawl(folder, urls, settings, overrides, events.put, stop)
            outcome.set_result(uvloop.run(crawling))
        except BaseException as error:
            outcome.set_exception(error)
        events.put(None)

    thread = threading.Thread(target=work, name="crawl", daemon=True)
    thread.start()
    try:
        for event in iter(events.get, None):
            progress(event)
    except KeyboardInterrupt:
        stop.set()
    except BaseException:
        stop.set()
        thread.join()
        raise
    report = outcome.result()
    report.interrupted = stop.is_set()
    if not report.interrupted and all(s.error and not s.stored for s in report.seeds):
        raise CrawlError("No page was reached. " + "\n".join(s.error for s in report.seeds))
    return report


async def _crawl(
    folder: DataFolder,
    urls: Sequence[str],
    settings: CrawlSettings,
    overrides: SeedOptions,
    progress: Progress,
    stop: threading.Event,
) -> CrawlReport:
    started = time.monotonic()
    with PageStore(folder, write=True) as pages, ExitStack() as transaction:
        chosen = seeds.choose(read_seeds(pages), urls, settings, overrides)
        if not chosen:
            raise CrawlError(
                f"There are no seeds in {folder.path} or the config. "
                f"Give one: {folder.command('run URL')}"
            )
        frontier = Frontier(pages, transaction, chosen)
        for lap in frontier.laps:
            progress(scope_notice(lap))

        with closing(Workers(settings.workers)) as workers:
            # Scrapy is imported only now, while the workers start.
            from crawler.fetch import fetching
            from crawler.run import Run

            async with fetching(settings) as fetcher:
                await Run(frontier, fetcher, workers, settings, progress).crawl(stop)

        report = CrawlReport(
            frontier.stored, 0, dict(frontier.skipped.most_common()), [], [], False
        )
        for lap in frontier.laps:
            result = seed_report(lap, frontier.visit, folder)
            report.seeds.append(result)
            report.notices += notices(lap, result, folder)
            lap.seed.error = result.error
            if result.outcome in ("complete", "budget reached"):
                lap.seed.last_success = time.time()
            if result.error and not lap.seed.worked:  # a typing mistake must not fail every run
                frontier.forget(lap)
        frontier.commit()
    report.seconds = time.monotonic() - started
    return report
