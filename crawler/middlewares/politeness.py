"""Paces each host. Scrapy's own delay counts from when a request is handed over, so a slow
handshake shortens the next gap; this one counts from when it is written."""

import asyncio
import resource
import time

from scrapy import Request
from scrapy.http import Response

from crawler.exchange import raise_if_closed
from crawler.hosts import Host
from crawler.middlewares.base import Middleware
from crawler.spider import OrbseekSpider


class PolitenessMiddleware(Middleware):
    """It is the last before the downloader, so no other middleware can hold a request up."""

    def __init__(self, spider: OrbseekSpider) -> None:
        super().__init__(spider)
        files = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        most = spider.config.connections
        self._sockets = asyncio.Semaphore(min(most, files // 2) if files > 0 else most)
        self._turns: dict[Request, Turn] = {}

    async def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        turn = self._turns[request] = Turn(exchange.host)
        exchange.end_turn = turn.end
        if exchange.task:  # no hook is called for a request that is cancelled
            exchange.task.add_done_callback(lambda _: self._release(request, turn))
        await turn.take(self._sockets)

    def process_response(self, request: Request, response: Response) -> Response:
        self._release(request, self._turns.get(request))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._release(request, self._turns.get(request))

    def _release(self, request: Request, turn: Turn | None) -> None:
        if turn and self._turns.get(request) is turn:
            self._turns.pop(request).release()


class Turn:
    """One request's claim on its host's pace, on one of its slots, and on a socket."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._held: list[asyncio.Semaphore] = []
        self._is_next = False
        self._started = 0.0

    async def take(self, sockets: asyncio.Semaphore) -> None:
        host = self._host
        await host.slots.acquire()
        self._held.append(host.slots)
        self._is_next = await host.turn.acquire()
        await self._wait()
        await sockets.acquire()
        self._held.append(sockets)
        await self._wait()  # it may have asked for a rest meanwhile
        raise_if_closed(host)
        if not host.delay:
            self.end()
        self._started = time.monotonic()

    def end(self) -> None:
        """The request has left, and the next may wait out its gap."""
        if self._is_next:
            self._is_next, self._host.last_start = False, time.monotonic()
            self._host.turn.release()

    def release(self) -> None:
        self.end()
        for held in self._held:
            held.release()
        if self._started:
            self._host.note_latency(time.monotonic() - self._started)

    async def _wait(self) -> None:
        while not self._host.closed and (seconds := self._host.seconds_to_wait()) > 0:
            await asyncio.sleep(seconds)
