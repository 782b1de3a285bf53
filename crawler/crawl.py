"""The way in. A crawl runs on a thread of its own, so the caller may have an event loop, and
Ctrl-C never lands in the middle of a write."""

import asyncio
import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from queue import SimpleQueue

import uvloop

from crawler import seed_files, seeds
from crawler.credentials import Credentials
from crawler.extract.batches import Extractor
from crawler.extract.workers import Workers
from crawler.frontier.finalize import Finalizer
from crawler.frontier.state import CrawlState
from crawler.hints import Command
from crawler.records import Reading
from crawler.report import CrawlReport, crawl_report, scope_notices
from crawler.settings import CrawlSettings
from orbcore.cluster import Cluster
from orbcore.errors import CrawlError, SettingsError
from orbcore.progress import Progress, Step
from orbcore.store.crawl_records import SeedOptions
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore

COMMIT_SECONDS = 0.5  # the most work that a kill can lose
TICK_SECONDS = 0.1


def crawl(
    folder: DataFolder,
    urls: Sequence[str],
    settings: CrawlSettings,
    options: SeedOptions,
    progress: Progress,
    cluster: Cluster | None = None,
    changed: bool = False,
) -> CrawlReport:
    """Crawl from `urls`, or with none from the remembered seeds and the config's. With `changed`,
    fetch only what their sitemaps and feeds say is new, changed or gone.

    The caller holds `folder.writing()`, and `progress` is called on the caller's thread.
    A KeyboardInterrupt ends the crawl early, with what it has committed; a second propagates.
    """
    seeds.check(urls, settings, options)
    credentials = Credentials(settings, (*urls, *seed_files.configured(settings)))
    reading = Reading.of(settings)
    if settings.render and cluster:  # a page's requests go to hosts that other tasks have leased
        raise SettingsError(
            "crawl.render does not work on a cluster. Crawl without --cluster; a build can use it."
        )
    if settings.render:
        from crawler.downloader.browser import find_browser

        find_browser(settings)
    if settings.scrapy:
        from crawler import scrapy_settings

        on_workers = {"DOWNLOADER_MIDDLEWARES"} if cluster else set()
        scrapy_settings.check(settings.scrapy, only={*scrapy_settings.COMPONENTS} - on_workers)
        scrapy_settings.start_logging(settings.scrapy)
    command = Command(folder, options, bool(urls), set(credentials.secret_urls))
    stop = threading.Event()
    events: SimpleQueue[Step | str | None] = SimpleQueue()
    outcome: Future[CrawlReport] = Future()

    def work() -> None:
        try:
            with PageStore(folder, write=True) as pages, ExitStack() as transaction:
                chosen = seeds.choose(pages, urls, settings, options, changed)
                crawl_state = CrawlState(
                    pages, transaction, chosen, credentials, reading, settings.skip_views
                )
                crawling = _crawl(
                    crawl_state, command, settings, credentials, reading, events.put, stop, cluster
                )
                report = uvloop.run(crawling)
            outcome.set_result(report)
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
    if not report.interrupted and all(seed.forgotten for seed in report.seeds):
        raise CrawlError("No page was reached. " + "\n".join(s.error for s in report.seeds))
    return report


async def _crawl(
    crawl_state: CrawlState,
    command: Command,
    settings: CrawlSettings,
    credentials: Credentials,
    reading: Reading,
    progress: Progress,
    stop: threading.Event,
    cluster: Cluster | None,
) -> CrawlReport:
    started = time.monotonic()
    for notice in scope_notices(list(crawl_state.passes)):
        progress(notice)
    crawl_state.commit()
    finalizer = Finalizer(crawl_state, settings)

    with ExitStack() as stack:
        # The workers load their libraries while this process loads Scrapy.
        workers = None if cluster else Workers(settings.workers, reading)
        if workers:
            stack.callback(workers.close)
        from crawler.cluster.coordinator import coordinator_settings
        from crawler.engine import engine_settings, running

        scrapy = engine_settings(settings)
        async with running(
            coordinator_settings(scrapy) if cluster else scrapy,
            config=settings,
            credentials=credentials,
            extractor=workers and Extractor(workers),
            crawl_state=crawl_state,
            finalizer=finalizer,
            cluster=cluster,
            progress=progress,
        ) as (spider, crawling):
            committed = time.monotonic()
            deadline = committed + (settings.max_seconds or math.inf)
            while not (crawling.done() or spider.error or stop.is_set()):
                if time.monotonic() > deadline:
                    break
                if time.monotonic() - committed > COMMIT_SECONDS:
                    crawl_state.commit()
                    committed = time.monotonic()
                progress(_step(crawl_state))
                await asyncio.wait([crawling], timeout=TICK_SECONDS)
    progress(_step(crawl_state))

    if not stop.is_set():
        if not spider.scheduler.is_finished:  # some seeds may have ended in time
            finalizer.judge()
        finalizer.close()
    report = crawl_report(crawl_state, command, out_of_time=not stop.is_set())
    crawl_state.commit(running=False)
    report.seconds = time.monotonic() - started
    return report


def _step(crawl_state: CrawlState) -> Step:
    seeds = [crawl_pass.seed for crawl_pass in crawl_state.passes]
    waiting = sum(max(min(seed.queued, seed.budget - seed.stored), 0) for seed in seeds)
    return Step("Crawling", crawl_state.stored(), waiting)
