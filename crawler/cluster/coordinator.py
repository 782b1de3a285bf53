"""The coordinator's download handler: it sends a host's requests to the cluster, one lease after
another, so that only one worker has the host at a time."""

import asyncio
from itertools import islice
from typing import Any

from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import Response

from crawler.cluster import LEASE_URLS
from crawler.cluster.worker import CrawlJob, run_lease
from crawler.engine import download_handlers
from crawler.exchange import Exchange
from crawler.hosts import Host
from crawler.spider import spider_of

GATHER_SECONDS = 0.005  # a lease waits for as long as requests keep coming this fast

type Waiting = dict[Exchange, asyncio.Future[None]]


def coordinator_settings(settings: dict[str, Any]) -> dict[str, Any]:
    return settings | {
        "DOWNLOAD_HANDLERS": download_handlers(f"{__name__}.LeaseHandler"),
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": {},
        "CONCURRENT_REQUESTS": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1_000_000,
        "DOWNLOAD_DELAY": 0,
        "DOWNLOAD_SLOTS": {},
    }


class LeaseHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider_of(crawler)
        self._job = CrawlJob.of(self._spider)
        self._waiting: dict[Host, Waiting] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def download_request(self, request: Request) -> Response:
        """The response is empty: the worker has extracted it, and the exchange has the result."""
        exchange = self._spider.exchange(request)
        if exchange.host not in self._waiting:
            self._waiting[exchange.host] = {}
            self._tasks.add(task := asyncio.create_task(self._serve(exchange.host)))
            task.add_done_callback(self._tasks.discard)
        done = self._waiting[exchange.host][exchange] = asyncio.Future[None]()
        await done
        return Response(request.url, request=request)

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()

    async def _serve(self, host: Host) -> None:
        waiting = self._waiting[host]
        with self._spider.fatal_errors():
            while waiting:
                gathered = 0
                while gathered < min(len(waiting), LEASE_URLS):
                    gathered = len(waiting)
                    await asyncio.sleep(GATHER_SECONDS)
                await self._lease(host, waiting)
        del self._waiting[host]

    async def _lease(self, host: Host, waiting: Waiting) -> None:
        """Answer as many as one task gets through."""
        assert self._spider.cluster
        exchanges = list(islice(waiting, LEASE_URLS))
        requests = [exchange.wanted for exchange in exchanges]
        task = self._spider.cluster.submit(run_lease, self._job, host.state(), requests)
        state, results = await asyncio.wrap_future(task)
        host.resume(state)
        self._spider.tell_delay(host)
        for exchange, result in zip(exchanges, results, strict=False):
            exchange.result = result
            if not (done := waiting.pop(exchange)).done():
                done.set_result(None)
