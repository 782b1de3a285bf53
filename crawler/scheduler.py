"""The frontier as Scrapy's scheduler: it hands out requests host by host, and takes in results."""

from collections import Counter, deque
from typing import Self

from scrapy import Request, signals
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.exceptions import DontCloseSpider

from crawler.cluster import LEASE_URLS
from crawler.exchange import META_KEY, Exchange
from crawler.frontier.queues import FrontierEntry, Queue
from crawler.records import FetchFailure, FetchRequest, Result
from crawler.spider import OrbseekSpider, spider_of
from orbcore.store.crawl_records import Outcome

MAX_DOWNLOADS = 4096  # most are waiting out their host's delay
MAX_LEASED = 32_768  # the same on a cluster, where a host has a lease of them at once

LOST = FetchFailure(
    Outcome.FAILED, "Scrapy component failed", "a request lost its meta, or an item its url"
)


class FrontierScheduler(BaseScheduler):
    def __init__(self, spider: OrbseekSpider) -> None:
        assert spider.crawl_state and spider.finalizer
        self._spider, self._state, self._finalizer = spider, spider.crawl_state, spider.finalizer
        self._frontier = self._state.frontier
        self._returned: deque[Request] = deque()  # retries, and what users' components add
        self._open: set[Exchange] = set()  # handed out, and not yet settled
        self.downloads: set[Exchange] = set()  # of those, the ones with no response yet
        self._slots: Counter[Queue] = Counter()  # the downloads of each queue
        self.is_finished = False

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        spider = spider_of(crawler)
        spider.scheduler = scheduler = cls(spider)
        crawler.signals.connect(scheduler.response_received, signals.response_received)
        crawler.signals.connect(scheduler.spider_idle, signals.spider_idle)
        return scheduler

    def has_pending_requests(self) -> bool:
        """The frontier has the last word, in `spider_idle`."""
        return bool(self._returned)

    def enqueue_request(self, request: Request) -> bool:
        self._returned.append(request)
        return True

    def next_request(self) -> Request | None:
        if self._returned:
            return self._returned.popleft()
        with self._spider.fatal_errors():
            while self._frontier.ready and self._has_room():
                queue, _ = self._frontier.ready.popitem(last=False)
                if request := self._take(queue):
                    return request
        return None

    def response_received(self, request: Request) -> None:
        """This comes before the engine next asks for a request, and the spider's turn after."""
        if META_KEY in request.meta:
            self.release(request.meta[META_KEY])

    def spider_idle(self) -> None:
        """The end of a pass may call for more requests."""
        request = None
        with self._spider.fatal_errors():
            for exchange in list(self._open):
                self.settle(exchange, LOST)
            self._spider.pages.clear()
            while not ((request := self.next_request()) or self._spider.is_stopping):
                if not self._finalizer.judge():
                    self.is_finished = True
                    break
        if request:
            self._spider.crawler.engine.crawl(request)
            raise DontCloseSpider

    def is_open(self, exchange: Exchange) -> bool:
        return exchange in self._open

    def release(self, exchange: Exchange) -> None:
        """Its download is over, and another may take its slot."""
        if exchange in self.downloads and exchange.entry:
            self.downloads.remove(exchange)
            exchange.task = None  # it holds the response, which would wait for the collector
            self._slots[exchange.entry.queue] -= 1
            self._frontier.ready[exchange.entry.queue] = None

    def settle(self, exchange: Exchange, result: Result | None) -> None:
        """There is no result if the host is closed."""
        if exchange in self._open and exchange.entry and not self._spider.error:
            self._open.remove(exchange)
            self.release(exchange)
            with self._spider.fatal_errors():
                self._settle(exchange.entry, result)

    def _has_room(self) -> bool:
        spider = self._spider
        if spider.is_stopping or (spider.extractor and spider.extractor.is_full):
            return False
        return len(self.downloads) < (MAX_LEASED if spider.cluster else MAX_DOWNLOADS)

    def _take(self, queue: Queue) -> Request | None:
        spider, host = self._spider, self._spider.hosts[queue.origin]
        slots = LEASE_URLS if spider.cluster else host.connections
        if self._slots[queue] >= slots or not (entry := self._frontier.take(queue)):
            return None
        self._frontier.ready[queue] = None
        wanted = self._state.request_for(entry)
        if not isinstance(wanted, FetchRequest) or host.closed:
            self._settle(entry, None if isinstance(wanted, FetchRequest) else wanted)
            return None
        exchange = Exchange(wanted, host)
        exchange.entry = entry
        self._open.add(exchange)
        self.downloads.add(exchange)
        self._slots[queue] += 1
        return exchange.request(spider.parse_failure)

    def _settle(self, entry: FrontierEntry, result: Result | None) -> None:
        queue, host = entry.queue, self._spider.hosts[entry.queue.origin]
        if host.robots and not queue.sitemaps_sought:
            self._state.follower.sitemaps(queue, host.robots, entry.record.trusted)
        if result:
            self._state.settle(entry, result)
        else:
            assert host.closed
            self._state.host_closed(entry, host.closed)
