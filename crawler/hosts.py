"""What the middlewares learn of each origin in a run: its rules, pace, cookies and health.

None of it touches the page store, so a Dask worker can carry on from a `HostState`.
"""

import asyncio
import time
from collections import Counter
from dataclasses import dataclass, field
from http.cookiejar import Cookie
from typing import NamedTuple

from crawler.cookies import Cookies
from crawler.credentials import Credentials
from crawler.policies.robots import Robots
from crawler.records import FetchFailure, FetchRequest
from crawler.settings import CrawlSettings
from crawler.urls import is_loopback

# Enough to keep a local server busy, without overflowing a small one's listen queue.
LOOPBACK_CONNECTIONS = 6
MAX_WAIT = 300  # a longer Retry-After or Crawl-delay leaves the host to another run
# Requests arrive less evenly than they leave, and it is the host that measures its delay.
# As shares of the delay: a margin on every gap, and the most added after a late answer.
MARGIN, MAX_LATENESS = 0.03, 0.3


@dataclass
class Session:
    """A login by a form. A sign that it has ended, such as a 403, may also mark a page that this
    user may not see. So each time that logging in again does not help, that sign must be seen four
    times as often before the next login."""

    number: int = 0  # of the latest login
    needless: int = 0  # the latest login that did not help
    mistakes: Counter[str] = field(default_factory=Counter)  # by sign
    sightings: Counter[str] = field(default_factory=Counter)  # since it was last believed

    def believes(self, sign: str) -> bool:
        self.sightings[sign] += 1
        if self.sightings[sign] < 4 ** self.mistakes[sign]:
            return False
        del self.sightings[sign]
        return True

    def helped(self, sign: str) -> None:
        del self.mistakes[sign]

    def did_not_help(self, sign: str) -> None:
        if self.needless != self.number:
            self.needless = self.number
            self.mistakes[sign] += 1


class HostState(NamedTuple):
    origin: str
    robots: Robots | None
    closed: FetchFailure | None
    latency: float
    rest: float  # the seconds that are left of a pause
    failures: int
    working: FetchRequest | None
    cookies: list[Cookie]
    session: Session


class Host:
    """One origin, shared by all the seeds on it."""

    def __init__(self, origin: str, settings: CrawlSettings, cookies: list[Cookie]) -> None:
        self.origin = origin
        self.is_remote = not is_loopback(origin)
        self.connections = settings.connections_per_host if self.is_remote else LOOPBACK_CONNECTIONS
        self.least_delay = self.delay = settings.delay if self.is_remote else 0.0
        self.closed: FetchFailure | None = None  # why it gets no more requests in this run
        self.robots: Robots | None = None
        self.cookies = Cookies(cookies)
        self.failures = 0  # in a row
        self.working: FetchRequest | None = None  # the last that succeeded
        self.slots = asyncio.Semaphore(self.connections)
        self.turn = asyncio.Lock()  # held by the request that leaves next
        self.session, self.logging_in = Session(), asyncio.Lock()
        self.asking_robots = asyncio.Lock()
        self.last_start = self.paused_until = float("-inf")
        self._latency = self._last_latency = 0.0

    def obey(self, robots: Robots) -> None:
        self.robots, self.delay = robots, max(robots.delay, self.least_delay)
        if self.delay > self.least_delay:
            self.last_start += min(self._last_latency, self.delay * MAX_LATENESS)

    def pause(self, seconds: float) -> None:
        self.paused_until = max(self.paused_until, time.monotonic() + seconds)

    def seconds_to_wait(self) -> float:
        """The gap between requests widens as the server slows."""
        gap = max(self.delay * (1 + MARGIN), self._latency / self.connections)
        return max(self.last_start + gap, self.paused_until) - time.monotonic()

    def note_latency(self, seconds: float) -> None:
        # An answer that is later than the last may mean that the request was seen late.
        self.last_start += max(min(seconds - self._last_latency, self.delay * MAX_LATENESS), 0)
        self._last_latency = seconds
        if self.is_remote:
            self._latency += (seconds - self._latency) / 2

    def state(self) -> HostState:
        rest = self.paused_until - time.monotonic()
        return HostState(
            self.origin, self.robots, self.closed, self._latency, rest,
            self.failures, self.working, self.cookies.export(), self.session,
        )  # fmt: skip

    def resume(self, state: HostState) -> None:
        """Take over from another process, whose last request may have left this very moment."""
        self.closed, self.failures, self.working = state.closed, state.failures, state.working
        self.cookies, self.session = Cookies(state.cookies), state.session
        self._latency, self.last_start = state.latency, time.monotonic()
        self.paused_until = self.last_start + state.rest
        if state.robots:
            self.obey(state.robots)


class Hosts(dict[str, Host]):
    """By origin. Each is made when it is first asked for."""

    def __init__(self, settings: CrawlSettings, credentials: Credentials) -> None:
        self._settings, self._credentials = settings, credentials

    def __missing__(self, origin: str) -> Host:
        login = self._credentials.by_origin.get(origin)
        host = self[origin] = Host(origin, self._settings, login.cookies if login else [])
        return host
