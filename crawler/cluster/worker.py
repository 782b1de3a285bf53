"""A Dask worker's side: a task fetches and extracts some URLs of one host.

A task brings all that it needs, so any worker can do it, or do it again. The leases of one crawl
share a `Station`, only because connections and extracting processes are slow to start.
"""

import asyncio
import threading
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import NamedTuple, Self

import uvloop

from crawler.extract.workers import Workers
from crawler.fetching.credentials import Credentials
from crawler.fetching.fetch import fetching
from crawler.fetching.hosts import Host, Hosts, HostState
from crawler.records import Download, Fetched, FetchRequest, Reading, Result
from crawler.settings import CrawlSettings
from orbcore.progress import silent

# A lease starts no request past either of these, which bound what a lost worker costs.
LEASE_SECONDS = 3.0
LEASE_BYTES = 16 << 20
IDLE_SECONDS = 20  # a station, and the secrets in it, outlast the last lease by this long
WATCH_SECONDS = 0.1

Returned = tuple[HostState, list[Result | None]]  # for the first orders; None if the host is closed


class Terms(NamedTuple):
    """What holds for every lease of a crawl."""

    crawl: str
    settings: CrawlSettings
    credentials: Credentials

    @classmethod
    def of(cls, settings: CrawlSettings, credentials: Credentials) -> Self:
        portable = replace(settings, seeds=(), hosts=(), logins={})
        return cls(uuid.uuid4().hex, portable, credentials)


def work_off(terms: Terms, host_state: HostState, requests: list[FetchRequest]) -> Returned:
    """The task."""
    from distributed import get_client, get_worker, secede

    worker, scheduler = get_worker(), get_client()
    task = worker.state.tasks[worker.get_current_task()]
    # A rest that the host asks for is noted on the scheduler, in case this task must be redone.
    note = ["orbseek-rests", host_state.origin]
    noted_by, rest = scheduler.get_metadata(note, ("", 0))  # type: ignore[no-untyped-call]
    if noted_by == task.key:
        host_state = host_state._replace(rest=max(rest, host_state.rest))
    with _station(terms, worker.state.nthreads) as station, station.room:
        # A lease mostly waits. Only a full station keeps Dask's thread, so that it looks elsewhere.
        secede()  # type: ignore[no-untyped-call]
        loop = station.loop.result()
        host = Host(host_state.origin, station.hosts)
        lease = asyncio.run_coroutine_threadsafe(station.work_off(host, host_state, requests), loop)
        noted_until = host.paused_until
        while not wait([lease], WATCH_SECONDS).done:
            # Dask cannot stop a thread, and a new coordinator may be about to lease this host.
            if task.state == "cancelled":
                lease.cancel()
                break
            if host.paused_until > max(noted_until, now := time.monotonic()):
                noted_until = host.paused_until
                scheduler.set_metadata(note, (task.key, noted_until - now))  # type: ignore[no-untyped-call]
        return lease.result()


class Station:
    def __init__(self, terms: Terms, cores: int) -> None:
        self._terms, self._cores = terms, cores
        self.room = threading.Semaphore(terms.settings.connections)
        self.loop: Future[asyncio.AbstractEventLoop] = Future()
        self.leases, self.last_used = 0, time.monotonic()
        threading.Thread(target=self._run, name="station", daemon=True).start()

    async def work_off(
        self, host: Host, host_state: HostState, requests: list[FetchRequest]
    ) -> Returned:
        host.resume(host_state)
        if not (host.robots or host.closed):
            # Nothing more, so that a task that is redone knows the Crawl-delay.
            refusal = await host.ask_robots(requests[0].trusted)
            return host.host_state(), [refusal] if refusal else []
        fetched = await _fetch_some(host, requests)
        host_state = host.host_state()
        downloads = [result for result in fetched if isinstance(result, Download)]
        pages = iter(
            await asyncio.wrap_future(self._workers.submit(downloads)) if downloads else ()
        )
        return host_state, [next(pages) if isinstance(one, Download) else one for one in fetched]

    def _run(self) -> None:
        try:
            uvloop.run(self._serve())
        except Exception as error:
            self.loop.set_exception(error)
            with _lock:
                del _stations[self._terms.crawl]

    async def _serve(self) -> None:
        _, settings, credentials = self._terms
        # A page that hangs the parser must not cost a Dask worker.
        with closing(Workers(settings.workers or self._cores, Reading.of(settings))) as workers:
            async with fetching(settings, credentials) as fetcher:
                self.hosts, self._workers = Hosts(fetcher, settings, silent), workers
                self.loop.set_result(asyncio.get_running_loop())
                while not self._retire():
                    await asyncio.sleep(1)

    def _retire(self) -> bool:
        with _lock:
            if idle := not self.leases and time.monotonic() - self.last_used > IDLE_SECONDS:
                del _stations[self._terms.crawl]
            return idle


_stations: dict[str, Station] = {}
_lock = threading.Lock()


@contextmanager
def _station(terms: Terms, cores: int) -> Iterator[Station]:
    with _lock:
        if terms.crawl not in _stations:
            _stations[terms.crawl] = Station(terms, cores)
        station = _stations[terms.crawl]
        station.leases += 1
    try:
        yield station
    finally:
        with _lock:
            station.leases, station.last_used = station.leases - 1, time.monotonic()


async def _fetch_some(host: Host, requests: list[FetchRequest]) -> list[Fetched | None]:
    results: dict[int, Fetched | None] = {}
    waiting, room = enumerate(requests), LEASE_BYTES
    deadline = float("inf")

    async def slot() -> None:
        nonlocal room, deadline
        for number, request in waiting:
            results[number] = result = request.compare(await host.fetch(request))
            room -= len(result.body) if isinstance(result, Download) else 0
            deadline = min(deadline, time.monotonic() + LEASE_SECONDS)  # from the first answer
            if room < 0 or time.monotonic() > deadline:
                break

    await asyncio.gather(*(slot() for _ in range(host.connections)))
    return [results[number] for number in range(len(results))]
