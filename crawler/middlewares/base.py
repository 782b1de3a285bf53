"""What every middleware starts from."""

from typing import Self

from scrapy.crawler import Crawler

from crawler.spider import OrbseekSpider, spider_of


class Middleware:
    def __init__(self, spider: OrbseekSpider) -> None:
        self.spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(spider_of(crawler))
