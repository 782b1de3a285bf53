"""The item pipeline with which anyone's own Scrapy project fills a data folder."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from queue import Queue, ShutDown
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.utils.asyncio import run_in_thread
from scrapy.utils.defer import deferred_from_coro

import orbseek
from orbcore.errors import OrbseekError

MAX_WAITING = 256  # items; the spider slows down while the store is further behind

logger = logging.getLogger(__name__)


class StorePipeline:
    """Stores items as `orbseek.add` does, and builds the index when the spider closes."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, settings = crawler, crawler.settings
        self._data, self._config = settings.get("ORBSEEK_DATA"), settings.get("ORBSEEK_CONFIG")
        self._date_order = settings.get("ORBSEEK_DATE_ORDER")
        self._builds = settings.getbool("ORBSEEK_BUILD", True)
        self._items: Queue[dict[str, Any]] = Queue(MAX_WAITING)
        self._ready = threading.Event()
        self._report: Future[Any] = Future()
        self._thread = threading.Thread(target=self._store, name="orbseek", daemon=True)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    async def open_spider(self) -> None:
        """A data folder that is locked or unusable stops the spider before its first request."""
        self._thread.start()
        await run_in_thread(self._ready.wait)
        if self._report.done():
            raise CloseSpider("orbseek_failed", error=True)

    async def process_item(self, item: Any) -> Any:
        fields = ItemAdapter(item).asdict()
        try:
            if self._items.full():
                await run_in_thread(self._items.put, fields)
            else:
                self._items.put(fields)
        except ShutDown:
            closing = self._crawler.engine.close_spider_async(reason="orbseek_failed", error=True)
            deferred_from_coro(closing)
        return item

    async def close_spider(self) -> None:
        self._items.shutdown()
        await run_in_thread(self._thread.join)
        if not (report := self._report.result()):
            return
        for notice in report.notices:
            logger.warning("%s", notice)
        for problem in report.problems:
            logger.error("Not stored: %s", problem)
        logger.info("Stored %d items, and refused %d.", report.documents, report.bad)
        if self._builds and report.documents:
            try:
                built = await run_in_thread(orbseek.build, self._data, config=self._config)
                logger.info("%s", built.summary)
            except OrbseekError as error:
                logger.error("%s", error)

    def _store(self) -> None:
        report = None
        try:
            report = orbseek.add(
                self._waiting(), self._data, config=self._config, date_order=self._date_order
            )
        except (OrbseekError, OSError) as error:
            logger.error("%s", error)
        finally:
            self._report.set_result(report)
            self._items.shutdown(immediate=True)
            self._ready.set()

    def _waiting(self) -> Iterator[dict[str, Any]]:
        self._ready.set()
        with suppress(ShutDown):
            while True:
                yield self._items.get()
