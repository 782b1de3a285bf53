"""The event loop's work: URLs flow from the frontier to their hosts, the workers, and back."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from crawler.extract.workers import Workers
from crawler.fetching.hosts import Host, Hosts
from crawler.fetching.render import Renderer
from crawler.frontier.queues import FrontierEntry, Queue
from crawler.frontier.state import CrawlState
from crawler.records import Download, Fetched, FetchRequest, Result
from orbcore.progress import Step

MAX_SLOTS = 4096  # most are waiting out their host's delay
# A batch is big enough to make its trip to a worker cheap, or as much as arrives in a moment.
BATCH_BYTES = 1 << 20
BATCH_SECONDS = 0.03
PAGE_BYTES = 8192  # what a page is taken to weigh beyond its body, so that tiny ones count
BATCHES_AHEAD = 3  # for each worker; fetching pauses while they are further behind
COMMIT_SECONDS = 0.5  # the most work that a kill can lose
TICK_SECONDS = 0.1
GRACE_SECONDS = 2.0  # how long a stop waits for pages that are already fetched


class Dispatcher(ABC):
    """Opens lanes wherever there is work. A lane sees to one queue's URLs, one after another."""

    def __init__(self, crawl_state: CrawlState, hosts: Hosts) -> None:
        self._crawl_state, self._frontier, self._hosts = crawl_state, crawl_state.frontier, hosts
        self._slots: Counter[Queue] = Counter()
        self._fetching: set[asyncio.Task[None]] = set()
        self._extracting: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._ended: asyncio.Future[None] = asyncio.Future()

    async def crawl(self, stop: Callable[[], bool]) -> None:
        """Go on until nothing is left, or `stop` says so. The caller makes the last commit."""
        committed = time.monotonic()
        try:
            self._advance()
            while not (self._ended.done() or stop()):
                await asyncio.wait([self._ended], timeout=TICK_SECONDS)
                if not self._ended.done() and time.monotonic() - committed > COMMIT_SECONDS:
                    self._crawl_state.commit()
                    committed = time.monotonic()
                self._tell_progress()
            self._stopping = True
            await _cancel(self._fetching)
            if not self._ended.done():
                await asyncio.wait([self._ended], timeout=GRACE_SECONDS)
            if self._ended.done():
                self._ended.result()
            self._tell_progress()
        finally:
            self._stopping = True
            await _cancel(self._fetching | self._extracting)

    @abstractmethod
    async def _slot(self, host: Host, first: FrontierEntry) -> None: ...

    @abstractmethod
    def _wants_slot(self, host: Host, queue: Queue) -> bool: ...

    def _has_room(self) -> bool:
        return not self._stopping and len(self._fetching) < MAX_SLOTS

    def _advance(self) -> None:
        """Open lanes, and notice when there is no work left."""
        ready = self._frontier.ready
        while ready and self._has_room():
            queue, _ = ready.popitem(last=False)
            host = self._hosts[queue.origin]
            while self._wants_slot(host, queue) and (entry := self._frontier.take(queue)):
                self._slots[queue] += 1
                self._spawn(self._slot(host, entry), self._fetching)
        if not (self._fetching or self._extracting or self._ended.done()):
            self._ended.set_result(None)

    def _spawn(self, work: Coroutine[Any, Any, None], tasks: set[asyncio.Task[None]]) -> None:
        def finished(task: asyncio.Task[None]) -> None:
            tasks.remove(task)
            try:
                if not task.cancelled():
                    task.result()
                self._advance()
            except Exception as error:  # the store or the workers have failed: end the run
                self._stopping = True
                if not self._ended.done():
                    self._ended.set_exception(error)

        task = asyncio.create_task(work)
        task.add_done_callback(finished)
        tasks.add(task)

    def _conclude(self, host: Host, entry: FrontierEntry, result: Result | None) -> None:
        """There is no result if the host is closed."""
        queue = entry.queue
        if host.robots and not queue.sitemaps_sought:
            self._crawl_state.follower.sitemaps(queue, host.robots, entry.record.trusted)
        if result:
            self._crawl_state.settle(entry, result)
        else:
            assert host.closed
            self._crawl_state.host_closed(entry, host.closed)

    def _tell_progress(self) -> None:
        seeds = [crawl_pass.seed for crawl_pass in self._crawl_state.passes]
        waiting = sum(max(min(seed.queued, seed.budget - seed.stored), 0) for seed in seeds)
        self._hosts.progress(Step("Crawling", self._crawl_state.stored(), waiting))


class LocalDispatcher(Dispatcher):
    """Fetches on this event loop, and sends the downloads to the workers in batches."""

    def __init__(
        self, crawl_state: CrawlState, hosts: Hosts, renderer: Renderer, workers: Workers
    ) -> None:
        super().__init__(crawl_state, hosts)
        self._renderer, self._workers = renderer, workers
        self._batch: _Batch | None = None  # the one that is filling
        self._room = (BATCHES_AHEAD * workers.count + 2) * BATCH_BYTES

    def _has_room(self) -> bool:
        return self._room > 0 and super()._has_room()

    def _wants_slot(self, host: Host, queue: Queue) -> bool:
        return self._slots[queue] < host.connections

    async def _slot(self, host: Host, first: FrontierEntry) -> None:
        queue = first.queue
        entry: FrontierEntry | None = first
        while entry:
            request = self._crawl_state.request_for(entry)
            result = (
                await self._fetch(host, request) if isinstance(request, FetchRequest) else request
            )
            if isinstance(result, Download):
                self._add_to_batch(host, entry, result)
            else:
                self._conclude(host, entry, result)
                self._advance()
                await asyncio.sleep(0)  # if no request was made, the loop has had no other turn
            if self._room <= 0:
                self._frontier.ready[queue] = None
                break
            entry = self._frontier.take(queue)
        self._slots[queue] -= 1
        if self._batch and len(self._fetching) == 1:  # no other lane could add to it
            self._batch.full.set()

    async def _fetch(self, host: Host, request: FetchRequest) -> Fetched | None:
        if self._renderer.wants(request):
            return request.compare(await self._renderer.fetch(host, request))
        return request.compare(await host.fetch(request))

    def _add_to_batch(self, host: Host, entry: FrontierEntry, download: Download) -> None:
        if not self._batch or self._batch.full.is_set():
            self._batch = _Batch()
            self._spawn(self._extract(self._batch), self._extracting)
        batch, size = self._batch, len(download.body) + PAGE_BYTES
        batch.places.append((host, entry))
        batch.downloads.append(download)
        batch.size += size
        self._room -= size
        if batch.size >= BATCH_BYTES:
            batch.full.set()

    async def _extract(self, batch: _Batch) -> None:
        asyncio.get_running_loop().call_later(BATCH_SECONDS, batch.full.set)
        await batch.full.wait()
        results = await asyncio.wrap_future(self._workers.submit(batch.downloads))
        for (host, entry), result in zip(batch.places, results, strict=True):
            self._conclude(host, entry, result)
        self._room += batch.size


class _Batch:
    def __init__(self) -> None:
        self.places: list[tuple[Host, FrontierEntry]] = []
        self.downloads: list[Download] = []
        self.size = 0
        self.full = asyncio.Event()


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    cancelled = [task for task in tasks if task.cancel()]
    await asyncio.gather(*cancelled, return_exceptions=True)
