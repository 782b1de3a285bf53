"""The one spider. It has each response extracted, and yields the pages among them as items.

It follows no link itself: the frontier queues a page's links as the page is stored. It also holds
what the crawl's other components share.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.credentials import Credentials
from crawler.exchange import META_KEY, Exchange, FetchError
from crawler.extract.batches import Extractor
from crawler.frontier.finalize import Finalizer
from crawler.frontier.state import CrawlState
from crawler.hosts import Host, Hosts
from crawler.items import Item, item_of
from crawler.records import Download, Fetched, FetchFailure, FetchRequest, Page, Result
from crawler.responses import result_of
from crawler.settings import CrawlSettings
from crawler.urls import origin, resolve
from orbcore.cluster import Cluster
from orbcore.errors import OrbseekError
from orbcore.progress import Progress, silent
from orbcore.store.crawl_records import Outcome
from orbcore.text import printable

if TYPE_CHECKING:
    from crawler.scheduler import FrontierScheduler

MAX_DELAYS_TOLD = 5  # a broad crawl meets thousands


class OrbseekSpider(Spider):
    name = "orbseek"
    scheduler: FrontierScheduler

    def __init__(
        self,
        config: CrawlSettings,
        credentials: Credentials,
        extractor: Extractor | None = None,
        crawl_state: CrawlState | None = None,
        finalizer: Finalizer | None = None,
        cluster: Cluster | None = None,
        progress: Progress = silent,
    ) -> None:
        """A cluster's coordinator has no `extractor`, and its workers have only the first two."""
        super().__init__()
        self.config, self.credentials, self.extractor = config, credentials, extractor
        self.crawl_state, self.cluster, self.progress = crawl_state, cluster, progress
        self.finalizer, self.crawl_id = finalizer, uuid.uuid4().hex
        self.hosts = Hosts(config, credentials)
        self.pages: dict[str, tuple[Exchange, Page]] = {}  # by URL, while they are items
        self.error: Exception | None = None  # that ends the crawl
        self.is_stopping = False
        self._delays_told: set[str] = set()

    async def start(self) -> AsyncIterator[Request]:
        """The seeds are in the frontier already. A worker waits for leases until it is stopped."""
        if not self.crawl_state:
            await asyncio.Future()
        return
        yield

    async def parse(self, response: Response) -> Item | None:
        assert response.request
        exchange = self.exchange(response.request)
        with self.fatal_errors():
            result = exchange.result if self.cluster else self._result(exchange, response)
            return await self._conclude(exchange, result)
        return None

    async def parse_failure(self, failure: Failure) -> None:
        exchange = self.exchange(failure.request)  # type: ignore[attr-defined]
        with self.fatal_errors():
            if not self.is_stopping:
                await self._conclude(exchange, self._failure(exchange, failure.value))

    async def download(
        self, wanted: FetchRequest, host: Host, about_host: bool = False, **meta: Any
    ) -> Fetched | None:
        """Fetch a URL outside the frontier. None if its host is closed."""
        request = Exchange(wanted, host, about_host).request()
        request.meta.update(meta)
        return await self.send(request)

    async def send(self, request: Request) -> Fetched | None:
        exchange = self.exchange(request)
        try:
            return self._result(exchange, await self.crawler.engine.download_async(request))
        except Exception as error:
            return self._failure(exchange, error)

    def exchange(self, request: Request) -> Exchange:
        """A request that a user's component has made gets one here."""
        exchange: Exchange | None = request.meta.get(META_KEY)
        if not exchange:
            url, trusted = normal_url(request), request.meta.get("allow_private", False)
            exchange = Exchange(FetchRequest(url, trusted, any_type=True), self.hosts[origin(url)])
            exchange.shown_url, request.meta[META_KEY] = request.url, exchange
        return exchange

    def is_banned(self, url: str) -> bool:
        return bool(self.crawl_state and self.crawl_state.bans.covers(url))

    def tell_delay(self, host: Host) -> None:
        told = self._delays_told
        if (
            host.delay > host.least_delay
            and len(told) < MAX_DELAYS_TOLD
            and host.origin not in told
        ):
            told.add(host.origin)
            self.progress(f"{host.origin} asks for {host.delay:g} s between requests.")

    @contextmanager
    def fatal_errors(self) -> Iterator[None]:
        """Scrapy would log an error and go on, which is wrong if the disk or the workers fail."""
        try:
            yield
        except Exception as error:
            self.error, self.is_stopping = self.error or error, True

    def component_failure(self, error: BaseException) -> FetchFailure:
        """A user's middleware or pipeline has raised an exception, which costs one page."""
        text = self.credentials.scrub_text(printable(f"{type(error).__name__}: {error}"))
        if isinstance(error, IgnoreRequest):
            return FetchFailure(Outcome.IGNORED, "ignored by a middleware", text[:200])
        return FetchFailure(Outcome.FAILED, "Scrapy component failed", text[:200])

    async def _conclude(self, exchange: Exchange, result: Result | Download | None) -> Item | None:
        if not self.scheduler.is_open(exchange):
            return None
        self.scheduler.release(exchange)
        if isinstance(result, Download):
            assert self.extractor
            extracted = self.extractor.read(result)
            if not self.scheduler.downloads:  # nothing else could add to its batch
                self.extractor.flush()
            if not (result := await extracted):
                return None
        is_page = isinstance(result, Page) and result.fetched.outcome is Outcome.STORED
        if isinstance(result, Page) and is_page and not exchange.wanted.anonymous:
            self.pages[result.fetched.url] = exchange, result
            return item_of(result, whole=bool(self.config.scrapy))
        self.scheduler.settle(exchange, result)
        return None

    def _result(self, exchange: Exchange, response: Response) -> Fetched | None:
        result = result_of(exchange, response, self.credentials)
        if isinstance(result, FetchFailure):
            return self._reported(exchange, result)
        return exchange.wanted.compare(result)

    def _failure(self, exchange: Exchange, error: Any) -> FetchFailure | None:
        if isinstance(error, OrbseekError):
            raise error
        known = error.failure if isinstance(error, FetchError) else self.component_failure(error)
        return self._reported(exchange, known)

    def _reported(self, exchange: Exchange, failure: FetchFailure) -> FetchFailure | None:
        if self.hosts[origin(exchange.wanted.url)].closed and not exchange.about_host:
            return None
        return failure._replace(detail=self.credentials.scrub_text(failure.detail))


def spider_of(crawler: Crawler) -> OrbseekSpider:
    assert isinstance(crawler.spider, OrbseekSpider)
    return crawler.spider


def normal_url(request: Request) -> str:
    if url := resolve(request.url, ""):
        return url
    raise FetchError(FetchFailure(Outcome.FAILED, "unusable URL", "it is not http or https"))
