"""The event loop's work: URLs flow from the frontier to their hosts, the workers, and back."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Coroutine
from typing import Any

from crawler.fetch import REFUSED, Fetcher
from crawler.frontier import Frontier, Queue, Ticket
from crawler.hosts import Host
from crawler.records import Download
from crawler.settings import CrawlSettings
from crawler.workers import Workers
from store.progress import Progress, Step

MOST_SOCKETS = 100  # over all hosts; macOS allows a process 256 files
# A batch is big enough to make its trip to a worker cheap, or as much as arrives in a moment.
BATCH_BYTES = 1 << 20
BATCH_SECONDS = 0.03
PAGE_BYTES = 8192  # what a page is taken to weigh beyond its body, so that tiny ones count
BACKLOG_BYTES = 32 << 20  # fetching pauses while the workers are this far behind
COMMIT_SECONDS = 0.5  # the most work that a kill can lose
TICK_SECONDS = 0.1
GRACE_SECONDS = 2.0  # how long a stop waits for pages that are already fetched


class Run:
    def __init__(
        self,
        frontier: Frontier,
        fetcher: Fetcher,
        workers: Workers,
        settings: CrawlSettings,
        progress: Progress,
    ) -> None:
        self._progress = progress
        self._frontier = frontier
        self._fetcher = fetcher
        self._workers = workers
        self._settings = settings
        self._sockets = asyncio.Semaphore(MOST_SOCKETS)
        self._hosts: dict[str, Host] = {}
        self._lanes: Counter[Queue] = Counter()  # a lane fetches one URL after another
        self._fetching: set[asyncio.Task[None]] = set()
        self._extracting: set[asyncio.Task[None]] = set()
        self._batch: list[tuple[Ticket, Download]] = []
        self._batch_bytes = self._backlog_bytes = 0
        self._batch_timer: asyncio.TimerHandle | None = None
        self._stopping = False
        self._ended: asyncio.Future[None] = asyncio.Future()

    async def crawl(self, stop: threading.Event) -> None:
        """Go on until nothing is left, or `stop` is set. The caller makes the last commit."""
        committed = time.monotonic()
        try:
            self._advance()
            while not (self._ended.done() or stop.is_set()):
                await asyncio.wait([self._ended], timeout=TICK_SECONDS)
                if not self._ended.done() and time.monotonic() - committed > COMMIT_SECONDS:
                    self._frontier.commit()
                    committed = time.monotonic()
                self._progress(self._step())
            self._stopping = True
            await _cancel(self._fetching)
            self._send_batch()
            if not self._ended.done():
                await asyncio.wait([self._ended], timeout=GRACE_SECONDS)
            if self._ended.done():
                self._ended.result()
            self._progress(self._step())
        finally:
            self._stopping = True
            self._batch.clear()
            await _cancel(self._fetching | self._extracting)

    def _step(self) -> Step:
        seeds = [lap.seed for lap in self._frontier.laps]
        waiting = sum(min(seed.queued, seed.budget - seed.stored) for seed in seeds)
        return Step("Crawling", self._frontier.stored, waiting)

    def _advance(self) -> None:
        """Open lanes wherever there is work, and notice when there is none."""
        stirred = self._frontier.stirred
        while stirred and not self._stopping and self._backlog_bytes < BACKLOG_BYTES:
            queue, _ = stirred.popitem()
            host = self._host(queue.origin)
            while self._lanes[queue] < host.connections and not (host.closed and queue.lap.halted):
                if not (ticket := self._frontier.take(queue)):
                    break
                self._lanes[queue] += 1
                self._spawn(self._lane(host, ticket), self._fetching)
        if not self._fetching:
            self._send_batch()
            if not self._extracting and not self._ended.done():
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

    def _host(self, origin: str) -> Host:
        if origin not in self._hosts:
            self._hosts[origin] = Host(
                origin, self._fetcher, self._settings, self._sockets, self._progress
            )
        return self._hosts[origin]

    async def _lane(self, host: Host, first: Ticket) -> None:
        queue = first.queue
        ticket: Ticket | None = first
        while ticket:
            result = await host.fetch(ticket.visit.url)
            if result is None:
                self._halt(host, ticket)
                break
            if isinstance(result, Download):
                self._add_to_batch(ticket, result)
            else:
                self._frontier.settle(ticket, result)
                self._advance()
                await asyncio.sleep(0)  # a refusal by robots.txt gives the loop no other turn
            if self._backlog_bytes >= BACKLOG_BYTES:
                self._frontier.stirred[queue] = None
                break
            ticket = self._frontier.take(queue)
        self._lanes[queue] -= 1

    def _halt(self, host: Host, ticket: Ticket) -> None:
        assert host.closed
        lap, url = ticket.queue.lap, ticket.visit.url
        only_a_guess = lap.seed.guessed and url == lap.seed.url and url.startswith("https:")
        if only_a_guess and host.closed.reason == REFUSED:
            self._frontier.move_seed(ticket, url.replace("https", "http", 1), host.closed)
        else:
            lap.halted = host.closed
            self._frontier.give_back(ticket)

    def _add_to_batch(self, ticket: Ticket, download: Download) -> None:
        size = len(download.body) + PAGE_BYTES
        self._batch.append((ticket, download))
        self._batch_bytes += size
        self._backlog_bytes += size
        if self._batch_bytes >= BATCH_BYTES:
            self._send_batch()
        elif not self._batch_timer:
            loop = asyncio.get_running_loop()
            self._batch_timer = loop.call_later(BATCH_SECONDS, self._send_batch)

    def _send_batch(self) -> None:
        if self._batch_timer:
            self._batch_timer.cancel()
            self._batch_timer = None
        if self._batch:
            self._spawn(self._extract(self._batch, self._batch_bytes), self._extracting)
            self._batch, self._batch_bytes = [], 0

    async def _extract(self, batch: list[tuple[Ticket, Download]], size: int) -> None:
        results = await self._workers.prepare([download for _, download in batch])
        for (ticket, _), result in zip(batch, results, strict=True):
            self._frontier.settle(ticket, result)
        self._backlog_bytes -= size


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    cancelled = [task for task in tasks if task.cancel()]
    await asyncio.gather(*cancelled, return_exceptions=True)
