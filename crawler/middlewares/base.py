"""What every middleware starts from."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from crawler.spider import OrbseekSpider, spider_of


class Middleware:
    def __init__(self, spider: OrbseekSpider) -> None:
        self.spider = spider

    def is_needed(self) -> bool:
        """Each middleware costs time on every request."""
        return True

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        middleware = cls(spider_of(crawler))
        if not middleware.is_needed():
            raise NotConfigured
        return middleware
