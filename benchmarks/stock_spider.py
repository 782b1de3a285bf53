"""The crawler's baseline: a stock Scrapy CrawlSpider that follows links and stores nothing.

Run it as `python benchmarks/stock_spider.py URL`. It prints how many HTML pages it reached
under the URL's folder.
"""

import re
import sys

from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


def count_pages(url: str) -> int:
    pages = set()
    folder = url.rpartition("/")[0] + "/" if url.count("/") > 2 else url + "/"

    class Stock(CrawlSpider):
        name = "stock"
        start_urls = (url,)
        rules = (Rule(LinkExtractor(allow="^" + re.escape(folder)), "count", follow=True),)

        def count(self, response: Response) -> None:
            if isinstance(response, HtmlResponse):
                pages.add(response.url.partition("#")[0])

        def parse_start_url(self, response: Response) -> tuple[()]:
            self.count(response)
            return ()

    # Scrapy's defaults, less its log and its two listeners, none of which helps it crawl.
    quiet = {"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False}
    process = AsyncCrawlerProcess(quiet)
    process.crawl(Stock)
    process.start()
    return len(pages)


if __name__ == "__main__":
    print(count_pages(sys.argv[1]))
