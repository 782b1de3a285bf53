"""A Dask worker's side: a task, called a lease, fetches and extracts some URLs of one host.

A lease brings all that it needs, so any worker can run it, or run it again. The leases of one
crawl share a `WorkerEngine`, only because connections and extracting processes are slow to start.
"""

import asyncio
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple, Self

import uvloop

from crawler import scrapy_settings
from crawler.credentials import Credentials
from crawler.engine import engine_settings, running
from crawler.extract.workers import Workers
from crawler.hosts import Host, HostState
from crawler.middlewares.robots import ask_robots, needs_robots
from crawler.records import Download, Fetched, FetchRequest, Reading, Result
from crawler.settings import CrawlSettings
from crawler.spider import OrbseekSpider

# A lease starts no request past either of these, which bound what a lost worker costs.
LEASE_SECONDS = 3.0
LEASE_BYTES = 16 << 20
IDLE_SECONDS = 20  # an engine, and the secrets in it, outlast the last lease by this long
WATCH_SECONDS = 0.1

# The results are for the first of the requests; each is None if the host is closed.
type LeaseResult = tuple[HostState, list[Result | None]]

# These run on the coordinator.
_LEFT_OUT = {
    "SCHEDULER": "scrapy.core.scheduler.Scheduler",
    "SPIDER_MIDDLEWARES": {},
    "ITEM_PIPELINES_BASE": {},
    "ITEM_PIPELINES": {},
    "EXTENSIONS_BASE": {"scrapy.extensions.throttle.AutoThrottle": 0},
    "EXTENSIONS": {},
}


class CrawlJob(NamedTuple):
    """What holds for every lease of a crawl."""

    id: str
    settings: CrawlSettings
    credentials: Credentials

    @classmethod
    def of(cls, spider: OrbseekSpider) -> Self:
        portable = replace(spider.config, seeds=(), hosts=(), logins={})
        return cls(spider.crawl_id, portable, spider.credentials)


def run_lease(job: CrawlJob, state: HostState, requests: list[FetchRequest]) -> LeaseResult:
    from distributed import get_client, get_worker, secede

    worker, scheduler = get_worker(), get_client()
    task = worker.state.tasks[worker.get_current_task()]
    # A rest that the host asks for is noted on the scheduler, in case this task must be redone.
    note = ["orbseek-rests", state.origin]
    noted_by, rest = scheduler.get_metadata(note, ("", 0))  # type: ignore[no-untyped-call]
    if noted_by == task.key:
        state = state._replace(rest=max(rest, state.rest))
    host = Host(state.origin, job.settings, [])
    host.resume(state)
    with _engine(job, worker.state.nthreads) as engine, engine.room:
        # A lease mostly waits. Only a full engine keeps Dask's thread, so that it looks elsewhere.
        secede()  # type: ignore[no-untyped-call]
        noted_until, loop = host.paused_until, engine.loop.result()
        lease = asyncio.run_coroutine_threadsafe(engine.lease(host, requests), loop)
        while not wait([lease], WATCH_SECONDS).done:
            # Dask cannot stop a thread, and a new coordinator may be about to lease this host.
            if task.state == "cancelled":
                lease.cancel()
                break
            if host.paused_until > max(noted_until, now := time.monotonic()):
                noted_until = host.paused_until
                scheduler.set_metadata(note, (task.key, noted_until - now))  # type: ignore[no-untyped-call]
        return lease.result()


class WorkerEngine:
    """Scrapy's engine and the extracting processes, on a thread of their own."""

    def __init__(self, job: CrawlJob, cores: int) -> None:
        self._job, self._cores = job, cores
        self.room = threading.Semaphore(job.settings.connections)
        self.loop: Future[asyncio.AbstractEventLoop] = Future()
        self.leases, self.last_used = 0, time.monotonic()
        threading.Thread(target=self._run, name="engine", daemon=True).start()

    async def lease(self, host: Host, requests: list[FetchRequest]) -> LeaseResult:
        self._spider.hosts[host.origin] = host
        if needs_robots(host):
            # Nothing more, so that a task that is redone knows the Crawl-delay.
            refusal = await ask_robots(self._spider, host, requests[0].trusted)
            return host.state(), [refusal] if refusal else []
        fetched = await self._download_some(host, requests)
        state = host.state()
        downloads = [result for result in fetched if isinstance(result, Download)]
        pages = iter(
            await asyncio.wrap_future(self._workers.submit(downloads)) if downloads else ()
        )
        return state, [next(pages) if isinstance(one, Download) else one for one in fetched]

    async def _download_some(
        self, host: Host, requests: list[FetchRequest]
    ) -> list[Fetched | None]:
        results: dict[int, Fetched | None] = {}
        waiting, room = enumerate(requests), LEASE_BYTES
        deadline = float("inf")

        async def slot() -> None:
            nonlocal room, deadline
            for number, request in waiting:
                results[number] = result = await self._spider.download(request, host)
                room -= len(result.body) if isinstance(result, Download) else 0
                deadline = min(deadline, time.monotonic() + LEASE_SECONDS)  # from the first answer
                if room < 0 or time.monotonic() > deadline:
                    break

        await asyncio.gather(*(slot() for _ in range(host.connections)))
        return [results[number] for number in range(len(results))]

    def _run(self) -> None:
        try:
            uvloop.run(self._serve())
        except Exception as error:
            self.loop.set_exception(error)
            with _lock:
                del _engines[self._job.id]

    async def _serve(self) -> None:
        _, config, credentials = self._job
        scrapy_settings.check(config.scrapy, only=["DOWNLOADER_MIDDLEWARES"])
        settings = engine_settings(config) | _LEFT_OUT
        # A page that hangs the parser must not cost a Dask worker.
        with closing(Workers(config.workers or self._cores, Reading.of(config))) as self._workers:
            async with running(settings, config=config, credentials=credentials) as (spider, _):
                self._spider = spider
                self.loop.set_result(asyncio.get_running_loop())
                while not self._retire():
                    await asyncio.sleep(1)

    def _retire(self) -> bool:
        with _lock:
            if idle := not self.leases and time.monotonic() - self.last_used > IDLE_SECONDS:
                del _engines[self._job.id]
            return idle


_engines: dict[str, WorkerEngine] = {}
_lock = threading.Lock()


@contextmanager
def _engine(job: CrawlJob, cores: int) -> Iterator[WorkerEngine]:
    with _lock:
        if job.id not in _engines:
            _engines[job.id] = WorkerEngine(job, cores)
        engine = _engines[job.id]
        engine.leases += 1
    try:
        yield engine
    finally:
        with _lock:
            engine.leases, engine.last_used = engine.leases - 1, time.monotonic()
