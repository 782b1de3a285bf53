"""The way in. A crawl runs on a thread of its own, so the caller may have an event loop, and
Ctrl-C never lands in the middle of a write."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack, ExitStack, aclosing, closing
from functools import partial
from queue import SimpleQueue

import uvloop

from crawler import seed_files, seeds
from crawler.extract.workers import Workers
from crawler.fetching.credentials import Credentials
from crawler.frontier.finalize import Finalizer
from crawler.frontier.state import CrawlState
from crawler.hints import Command
from crawler.records import Reading
from crawler.report import CrawlReport, crawl_report, scope_notices
from crawler.settings import CrawlSettings
from orbcore.cluster import Cluster
from orbcore.errors import CrawlError, SettingsError
from orbcore.progress import Progress, Step
from orbcore.store.crawldb import SeedOptions
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore


def crawl(
    folder: DataFolder,
    urls: Sequence[str],
    settings: CrawlSettings,
    options: SeedOptions,
    progress: Progress,
    cluster: Cluster | None = None,
) -> CrawlReport:
    """Crawl from `urls`, or with none from the remembered seeds and the config's.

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
        from crawler.fetching.render import find_browser

        find_browser(settings)
    command = Command(folder, options, bool(urls), set(credentials.secret_urls))
    stop = threading.Event()
    events: SimpleQueue[Step | str | None] = SimpleQueue()
    outcome: Future[CrawlReport] = Future()

    def work() -> None:
        try:
            with PageStore(folder, write=True) as pages, ExitStack() as transaction:
                chosen = seeds.choose(pages, urls, settings, options)
                crawl_state = CrawlState(pages, transaction, chosen, credentials, reading)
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

    async with AsyncExitStack() as stack:
        # The workers load their libraries while this process loads Scrapy.
        if not cluster:
            workers = stack.enter_context(closing(Workers(settings.workers, reading)))
        from crawler.cluster.coordinator import ClusterDispatcher
        from crawler.cluster.worker import Terms
        from crawler.dispatch import Dispatcher, LocalDispatcher
        from crawler.fetching.fetch import fetching
        from crawler.fetching.hosts import Hosts
        from crawler.fetching.render import Renderer

        fetcher = await stack.enter_async_context(fetching(settings, credentials))
        hosts = Hosts(fetcher, settings, progress)
        dispatcher: Callable[[], Dispatcher]
        if cluster:
            terms = Terms.of(settings, credentials)
            dispatcher = partial(ClusterDispatcher, crawl_state, hosts, cluster, terms)
        else:
            renderer = await stack.enter_async_context(aclosing(Renderer(hosts, crawl_state.bans)))
            dispatcher = partial(LocalDispatcher, crawl_state, hosts, renderer, workers)
        deadline = time.monotonic() + (settings.max_seconds or math.inf)

        def must_stop() -> bool:
            return stop.is_set() or time.monotonic() > deadline

        while not must_stop():
            await dispatcher().crawl(must_stop)
            if stop.is_set() or not finalizer.judge():
                break

    if not stop.is_set():
        finalizer.close()
    report = crawl_report(crawl_state, command, out_of_time=not stop.is_set())
    crawl_state.commit(running=False)
    report.seconds = time.monotonic() - started
    return report
