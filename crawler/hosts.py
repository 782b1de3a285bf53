"""Being a good guest: each origin's robots.txt, its pace, and retries that back off."""

import asyncio
import time
from functools import partial

from crawler.fetch import Fetcher
from crawler.records import Download, NoPage
from crawler.robots import Robots, load_robots
from crawler.settings import CrawlSettings
from crawler.urls import is_loopback
from store.crawls import Outcome
from store.progress import Progress

# Enough to keep a local server busy, without overflowing a small one's listen queue.
LOOPBACK_CONNECTIONS = 6
BACKOFF = (0.5, 2.0)  # seconds before each retry
LOOPBACK_BACKOFF = (0.05, 0.2)
LONGEST_WAIT = 300  # a longer Retry-After leaves the host to another run
# So many URLs in a row that get no answer mean that the host is down, not that they are broken.
MOST_UNANSWERED = 20


class Host:
    """One origin, shared by all the seeds on it."""

    def __init__(
        self,
        origin: str,
        fetcher: Fetcher,
        settings: CrawlSettings,
        sockets: asyncio.Semaphore,
        progress: Progress,
    ) -> None:
        self._progress = progress
        self._origin = origin
        self._fetcher = fetcher
        self._sockets = sockets
        self._user_agent = settings.user_agent
        self._remote = not is_loopback(origin)
        self.connections = settings.connections_per_host if self._remote else LOOPBACK_CONNECTIONS
        self._delay = settings.delay if self._remote else 0.0
        self.closed: NoPage | None = None  # why it gets no more requests in this run
        self._slots = asyncio.Semaphore(self.connections)
        self._robots: Robots | None = None
        self._asking = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._latency = 0.0
        self._last_start = self._paused_until = float("-inf")
        self._unanswered = 0

    async def fetch(self, url: str) -> Download | NoPage | None:
        """The URL's fate, or None if the host is `closed` and the URL should stay queued."""
        if not self._robots:
            await self._ask_robots()
        if self.closed or not self._robots:
            return None
        if not self._robots.allows(url):
            return NoPage(Outcome.SKIPPED, "disallowed by robots.txt")
        result = await self._persist(url)
        if isinstance(result, Download) or result.status or result.retry_after is None:
            self._unanswered = 0
        else:
            self._unanswered += 1
            if self._unanswered >= MOST_UNANSWERED:
                self.closed = result
        return None if self.closed and isinstance(result, NoPage) else result

    async def _ask_robots(self) -> None:
        async with self._asking:
            if self._robots or self.closed:
                return
            fetch = partial(self._persist, any_type=True)
            robots = await load_robots(self._origin, self._user_agent, fetch)
            if isinstance(robots, NoPage):
                self.closed = robots
            else:
                self._robots = robots
                if robots.delay > self._delay:
                    self._delay = robots.delay
                    self._progress(f"{self._origin} asks for {self._delay:g} s between requests.")

    async def _persist(self, url: str, any_type: bool = False) -> Download | NoPage:
        for backoff in (*(BACKOFF if self._remote else LOOPBACK_BACKOFF), 0):
            result = await self._request(url, any_type)
            if isinstance(result, Download) or result.retry_after is None:
                break
            if result.retry_after > LONGEST_WAIT:
                self.closed = result._replace(detail=f"it asks for {result.retry_after:.0f} s rest")
                break
            if result.status in (429, 503):  # these speak for the whole host
                pause = max(result.retry_after, backoff)
                self._paused_until = max(self._paused_until, time.monotonic() + pause)
            await asyncio.sleep(backoff)
        return result

    async def _request(self, url: str, any_type: bool) -> Download | NoPage:
        async with self._slots:
            async with self._starting:  # one at a time, so that no two share a turn
                await self._turn()
                await self._sockets.acquire()
                self._last_start = started = time.monotonic()
            try:
                if self.closed:
                    return self.closed._replace(retry_after=None)
                result = await self._fetcher.fetch(url, any_type=any_type)
            finally:
                self._sockets.release()
        if self._remote:
            self._latency += (time.monotonic() - started - self._latency) / 2
        return result

    async def _turn(self) -> None:
        """Wait out the gap between requests, which widens as the server slows."""
        while True:
            gap = max(self._delay, self._latency / self.connections)
            wait = max(self._last_start + gap, self._paused_until) - time.monotonic()
            if wait <= 0:
                return
            await asyncio.sleep(wait)
