"""The event loop's work: URLs flow from the frontier to their hosts, the workers, and back."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Coroutine
from typing import Any

from crawler.extraction.workers import Workers
from crawler.fetching.hosts import Host, Hosts
from crawler.fetching.render import Renderer
from crawler.keeping.frontier import Queue, Ticket
from crawler.keeping.keeper import Keeper
from crawler.media import Kind, kind_of
from crawler.records import REFUSED, Download, Fetched, NoPage, Order, Result
from store.progress import Step

MOST_LANES = 4096  # most are waiting out their host's delay
# A batch is big enough to make its trip to a worker cheap, or as much as arrives in a moment.
BATCH_BYTES = 1 << 20
BATCH_SECONDS = 0.03
PAGE_BYTES = 8192  # what a page is taken to weigh beyond its body, so that tiny ones count
BATCHES_AHEAD = 3  # for each worker; fetching pauses while they are further behind
COMMIT_URLS = 20_000  # a transaction is held in memory
COMMIT_SECONDS = 0.5  # the most work that a kill can lose
TICK_SECONDS = 0.1
GRACE_SECONDS = 2.0  # how long a stop waits for pages that are already fetched


class Run:
    def __init__(
        self, keeper: Keeper, hosts: Hosts, renderer: Renderer, workers: Workers | None
    ) -> None:
        self._keeper = keeper
        self._frontier = keeper.frontier
        self._hosts = hosts
        self._progress = hosts.progress
        self._renderer = renderer
        self._workers = workers  # a cluster has its own
        self._lanes: Counter[Queue] = Counter()  # a lane fetches one URL after another
        self._fetching: set[asyncio.Task[None]] = set()
        self._extracting: set[asyncio.Task[None]] = set()
        self._batch: list[tuple[Ticket, Download]] = []
        self._batch_bytes = self._backlog_bytes = 0
        self._batch_timer: asyncio.TimerHandle | None = None
        self._most_backlog = (BATCHES_AHEAD * (workers.count if workers else 0) + 2) * BATCH_BYTES
        self._committed_turn = self._frontier.turn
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
                    self._keeper.commit()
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
        seeds = [lap.seed for lap in self._keeper.laps]
        waiting = sum(max(min(seed.queued, seed.budget - seed.stored), 0) for seed in seeds)
        return Step("Crawling", self._keeper.stored(), waiting)

    def _advance(self) -> None:
        """Open lanes wherever there is work, and notice when there is none."""
        stirred = self._frontier.stirred
        while stirred and not self._stopping and self._backlog_bytes < self._most_backlog:
            if len(self._fetching) >= MOST_LANES:
                break
            queue, _ = stirred.popitem(last=False)
            host = self._hosts[queue.origin]
            while self._lanes[queue] < self._most_lanes(host) and not queue.halted:
                if not (ticket := self._frontier.take(queue)):
                    break
                self._lanes[queue] += 1
                self._spawn(self._lane(host, ticket), self._fetching)
        if not self._fetching:
            self._send_batch()
            if not self._extracting and not self._ended.done():
                self._ended.set_result(None)

    def _most_lanes(self, host: Host) -> int:
        return host.connections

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

    async def _lane(self, host: Host, first: Ticket) -> None:
        queue = first.queue
        ticket: Ticket | None = first
        while ticket:
            order = self._keeper.order(ticket)
            result = await self._fetch(host, order) if isinstance(order, Order) else order
            self._conclude(host, ticket, result)
            if queue.halted:
                break
            if result is None or isinstance(result, NoPage):
                await asyncio.sleep(0)  # with no request, the loop has had no other turn
            if self._backlog_bytes >= self._most_backlog:
                self._frontier.stirred[queue] = None
                break
            ticket = self._frontier.take(queue)
        self._lanes[queue] -= 1

    def _conclude(self, host: Host, ticket: Ticket, result: Download | Result | None) -> None:
        queue = ticket.queue
        if host.robots and not queue.sitemaps_sought:
            self._keeper.follower.sitemaps(queue, host.robots, ticket.visit.trusted)
        if result is None and queue.origin in queue.lap.seed.origins:
            self._halt(host, ticket)
        elif isinstance(result, Download):
            self._add_to_batch(ticket, result)
        else:  # another host that is down must not keep the lap from ever ending
            result = result or host.closed
            assert result
            self._settle(ticket, result)
            self._advance()

    def _settle(self, ticket: Ticket, result: Result) -> None:
        self._keeper.settle(ticket, result)
        if self._frontier.turn - self._committed_turn > COMMIT_URLS:
            self._keeper.commit()
            self._committed_turn = self._frontier.turn

    async def _fetch(self, host: Host, order: Order) -> Fetched | None:
        rendered = self._renderer.wants(order.url) and not order.listing
        result = await host.fetch(order._replace(known=None) if rendered else order)
        if rendered and isinstance(result, Download) and _is_html(result):
            result = await self._renderer.render(result)
        return order.compare(result)

    def _halt(self, host: Host, ticket: Ticket) -> None:
        assert host.closed
        lap, url = ticket.queue.lap, ticket.visit.url
        only_a_guess = lap.seed.guessed and url == lap.seed.url and url.startswith("https:")
        if only_a_guess and host.closed.reason == REFUSED:
            self._keeper.move_seed(ticket, url.replace("https", "http", 1), host.closed)
        else:
            lap.halted, ticket.queue.halted = host.closed, True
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
        assert self._workers
        results = await self._workers.prepare([download for _, download in batch])
        for (ticket, _), result in zip(batch, results, strict=True):
            self._settle(ticket, result)
        self._backlog_bytes -= size


def _is_html(download: Download) -> bool:
    return kind_of(download.url, download.headers.get("Content-Type", "")) is Kind.HTML


async def _cancel(tasks: set[asyncio.Task[None]]) -> None:
    cancelled = [task for task in tasks if task.cancel()]
    await asyncio.gather(*cancelled, return_exceptions=True)
