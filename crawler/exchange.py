"""What the crawl knows of a request while Scrapy carries it. It travels in `Request.meta`, so it
survives retries, and the copies that users' middlewares make."""

import asyncio
from collections.abc import Callable

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from twisted.python.failure import Failure

from crawler.frontier.queues import FrontierEntry
from crawler.hosts import Host
from crawler.records import FetchFailure, FetchRequest, Result
from orbcore.secrets import without_secrets

META_KEY = "orbseek"


class FetchError(IgnoreRequest):
    """Ends a request in a known way."""

    def __init__(self, failure: FetchFailure) -> None:
        super().__init__(failure.reason)
        self.failure = failure


def raise_if_closed(host: Host) -> None:
    """A host that is closed gets no request, and no retry."""
    if host.closed:
        raise FetchError(host.closed._replace(retry_after=None))


class Exchange:
    """Secrets stay here and out of the `Request`, which logs, caches and other code can see."""

    entry: FrontierEntry | None = None  # if it came from the frontier
    task: asyncio.Task[object] | None = None  # the one that carries it through the middlewares
    retries = 0
    may_revalidate = True
    login = False  # it goes with credentials
    body = b""  # of a login form
    session = 0  # the number of its host's login, when it took the cookies
    renewals, renewed_for = 0, ""  # how often it found the session ended, and by what sign
    end_turn: Callable[[], None] | None = None  # called once it is written

    # Of the answer.
    is_answered = False  # by a server, and not by a cache or a middleware
    private = False  # it came from an address that is not public
    maybe_private = False
    rendered = False
    result: Result | None = None  # from a Dask worker

    def __init__(self, wanted: FetchRequest, host: Host, about_host: bool = False) -> None:
        """A request that is `about_host` is for robots.txt, a login form or a test of whether the
        host is down. It is exempt from the middlewares that make such requests."""
        self.wanted, self.host, self.about_host = wanted, host, about_host
        self.url, self.trusted = wanted.url, wanted.trusted  # a user's middleware may redirect it
        self.shown_url = without_secrets(wanted.url)
        self.headers: dict[str, str] = {}  # to send, besides the request's

    def request(self, errback: Callable[[Failure], object] | None = None) -> Request:
        return Request(self.shown_url, errback=errback, meta={META_KEY: self, "verbatim_url": True})
