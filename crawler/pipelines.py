"""The item pipeline that stores a page, as users' pipelines have left it."""

from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from twisted.python.failure import Failure

from crawler.exchange import Exchange
from crawler.items import as_edited
from crawler.records import Page
from crawler.spider import OrbseekSpider, spider_of


class FrontierPipeline:
    """A page, the links that it adds and its leaving the frontier go into one transaction."""

    def __init__(self, spider: OrbseekSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        pipeline = cls(spider_of(crawler))
        crawler.signals.connect(pipeline.item_dropped, signals.item_dropped)
        crawler.signals.connect(pipeline.item_failed, signals.item_error)
        crawler.signals.connect(pipeline.item_failed, signals.spider_error)
        return pipeline

    def process_item(self, item: Any) -> Any:
        spider = self._spider
        url = str((item if isinstance(item, dict) else ItemAdapter(item)).get("url"))
        if found := spider.pages.get(url):
            exchange, page = found
            page = as_edited(page, item) if spider.config.scrapy else page
            del spider.pages[url]
            spider.scheduler.settle(exchange, page)
        return item

    def item_dropped(self, response: Response | None, exception: Exception) -> None:
        exchange, page = self._take(response)
        if exchange and page:
            why = self._spider.component_failure(exception).detail
            self._spider.scheduler.settle(exchange, page._replace(dropped=why))

    def item_failed(self, response: Response | None, failure: Failure) -> None:
        exchange, _ = self._take(response)
        if exchange and failure.value:
            self._spider.scheduler.settle(exchange, self._spider.component_failure(failure.value))

    def _take(self, response: Response | None) -> tuple[Exchange | None, Page | None]:
        if not (isinstance(response, Response) and response.request):
            return None, None
        exchange = self._spider.exchange(response.request)
        if not exchange.entry:
            return None, None
        return self._spider.pages.pop(exchange.entry.record.url, (exchange, None))
