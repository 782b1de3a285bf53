"""Being a good guest: each origin's robots.txt, its pace, and retries that back off.

`Hosts` turns orders into records and knows nothing of the page store, so it can run anywhere.
"""

import asyncio
import time
from typing import NamedTuple

from crawler.fetching.failures import NOT_MODIFIED
from crawler.fetching.fetch import Fetcher
from crawler.fetching.robots import Robots, load_robots
from crawler.records import DISALLOWED, PRIVATE, Fetched, FetchFailure, FetchRequest
from crawler.settings import CrawlSettings
from crawler.urls import is_loopback
from orbcore.progress import Progress
from orbcore.store.crawldb import Outcome

# Enough to keep a local server busy, without overflowing a small one's listen queue.
LOOPBACK_CONNECTIONS = 6
BACKOFF = (0.5, 2.0)  # seconds before each retry
LOOPBACK_BACKOFF = (0.05, 0.2)
MAX_WAIT = 300  # a longer Retry-After or Crawl-delay leaves the host to another run
# After so many failures in a row, a URL that has worked shows whether the whole host is down.
MAX_FAILURES = 20
# Requests arrive less evenly than they leave, and it is the host that measures its delay.
# As shares of the delay: a margin on every gap, and the most added after a late answer.
MARGIN, MAX_LATENESS = 0.03, 0.3


class HostState(NamedTuple):
    """What is known of a host, for another process to carry on from."""

    origin: str
    robots: Robots | None
    closed: FetchFailure | None
    latency: float
    rest: float  # the seconds that are left of a pause
    failures: int
    working: FetchRequest | None
    cookies: list[str]


class Hosts:
    def __init__(self, fetcher: Fetcher, settings: CrawlSettings, progress: Progress) -> None:
        self.fetcher = fetcher
        self.settings = settings
        self.progress = progress
        most = min(settings.connections, fetcher.handler.sockets or settings.connections)
        self.sockets = asyncio.Semaphore(most)
        self.delays_told = 0
        self._hosts: dict[str, Host] = {}

    def __getitem__(self, origin: str) -> Host:
        if origin not in self._hosts:
            self._hosts[origin] = Host(origin, self)
        return self._hosts[origin]


class Host:
    """One origin, shared by all the seeds on it."""

    def __init__(self, origin: str, hosts: Hosts) -> None:
        self._origin = origin
        self._hosts = hosts
        self._remote = not is_loopback(origin)
        settings = hosts.settings
        self.connections = settings.connections_per_host if self._remote else LOOPBACK_CONNECTIONS
        self._delay = settings.delay if self._remote else 0.0
        self.closed: FetchFailure | None = None  # why it gets no more requests in this run
        self.robots: Robots | None = None
        self._slots = asyncio.Semaphore(self.connections)
        self._asking = asyncio.Lock()
        self._starting = asyncio.Lock()
        self._latency = self._last_latency = 0.0
        self._last_start = self.paused_until = float("-inf")
        self._failures = 0
        self._working: FetchRequest | None = None

    async def fetch(self, request: FetchRequest) -> Fetched | None:
        """The URL's fate, or None if the host is `closed`."""
        if not self.robots and (refusal := await self.ask_robots(request.trusted)):
            return refusal
        if self.closed or not self.robots:
            return None
        if not self.robots.allows(request.url):
            return FetchFailure(Outcome.SKIPPED, DISALLOWED, self.robots.rule_against(request.url))
        result = await self._persist(request)
        if request.known and isinstance(result, FetchFailure) and result.status == NOT_MODIFIED:
            result = await self._persist(request._replace(known=None))  # only its headers changed
        if isinstance(result, FetchFailure) and _is_refusal(result):
            await self._note_failure(result)
        elif not isinstance(result, FetchFailure) and not request.sitemap:
            self._failures, self._working = 0, request
        return None if self.closed and isinstance(result, FetchFailure) else result

    def host_state(self) -> HostState:
        rest = self.paused_until - time.monotonic()
        cookies = self._hosts.fetcher.cookies.export(self._origin)
        return HostState(
            self._origin, self.robots, self.closed, self._latency, rest,
            self._failures, self._working, cookies,
        )  # fmt: skip

    def resume(self, host_state: HostState) -> None:
        """Take over from another process, whose last request may have left this very moment."""
        _, robots, self.closed, self._latency, rest, self._failures, self._working, _ = host_state
        self._last_start = time.monotonic()
        self.paused_until = self._last_start + rest
        if robots:
            self._obey(robots)
        self._hosts.fetcher.cookies.replace(self._origin, host_state.cookies)

    async def _note_failure(self, failure: FetchFailure) -> None:
        self._failures += 1
        if self._failures == MAX_FAILURES:
            if not self._working or _is_refusal(await self._request(self._working)):
                self.closed = self.closed or failure
            self._failures = 0

    async def ask_robots(self, trusted: bool) -> FetchFailure | None:
        """A refusal of the address is returned, as it holds for this order alone."""
        async with self._asking:
            if self.robots or self.closed:
                return None
            name = self._hosts.settings.robot_name
            robots = await load_robots(self._origin, name, trusted, self._persist)
            if isinstance(robots, FetchFailure):
                if robots.reason == PRIVATE:
                    return robots
                self.closed = robots
            elif robots.delay > max(MAX_WAIT, self._delay):
                asked = f"it asks for {robots.delay:g} s between requests"
                self.closed = FetchFailure(Outcome.FAILED, "Crawl-delay too long", asked)
            else:
                self._obey(robots)
            return None

    def _obey(self, robots: Robots) -> None:
        self.robots = robots
        if robots.delay > self._delay:
            self._delay = robots.delay
            self._last_start += min(self._last_latency, self._delay * MAX_LATENESS)
            self._tell_delay()

    def _tell_delay(self) -> None:
        self._hosts.delays_told += 1
        if self._hosts.delays_told <= 5:  # a broad crawl meets thousands
            self._hosts.progress(f"{self._origin} asks for {self._delay:g} s between requests.")

    async def _persist(self, request: FetchRequest) -> Fetched:
        for backoff in (*(BACKOFF if self._remote else LOOPBACK_BACKOFF), 0):
            result = await self._request(request)
            if not isinstance(result, FetchFailure) or result.retry_after is None:
                break
            if result.retry_after > MAX_WAIT:
                self.closed = result._replace(detail=f"it asks for {result.retry_after:.0f} s rest")
                break
            if result.retry_after or result.status in (429, 503):  # these speak for the whole host
                pause = max(result.retry_after, backoff)
                self.paused_until = max(self.paused_until, time.monotonic() + pause)
            await asyncio.sleep(backoff)
        return result

    async def _request(self, request: FetchRequest) -> Fetched:
        """The turn is held until the request leaves, so that a slow handshake shortens no gap."""
        holding = False

        def pass_turn() -> None:
            nonlocal holding
            if holding:
                holding, self._last_start = False, time.monotonic()
                self._starting.release()

        async with self._slots:
            holding = await self._starting.acquire()
            try:
                await self._turn()
                async with self._hosts.sockets:
                    await self._turn()  # it may have asked for a rest meanwhile
                    if self.closed:
                        return self.closed._replace(retry_after=None)
                    if not self._delay:
                        pass_turn()
                    started = time.monotonic()
                    result = await self._hosts.fetcher.fetch(request, pass_turn)
            finally:
                pass_turn()
        latency = time.monotonic() - started
        # An answer that is later than the last may mean that the request was seen late.
        lateness = min(latency - self._last_latency, self._delay * MAX_LATENESS)
        self._last_start += max(lateness, 0)
        self._last_latency = latency
        if self._remote:
            self._latency += (latency - self._latency) / 2
        return result

    async def _turn(self) -> None:
        """Wait out the gap between requests, which widens as the server slows."""
        while not self.closed:
            gap = max(self._delay * (1 + MARGIN), self._latency / self.connections)
            wait = max(self._last_start + gap, self.paused_until) - time.monotonic()
            if wait <= 0:
                return
            await asyncio.sleep(wait)


def _is_refusal(result: Fetched) -> bool:
    """Whether the host would not or could not answer, which may hold for all its pages."""
    return isinstance(result, FetchFailure) and (
        result.retry_after is not None or result.status in (401, 403) or result.status >= 500
    )
