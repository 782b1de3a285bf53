"""Has the browser run the scripts of the pages that `crawl.render` names."""

from scrapy import Request, signals
from scrapy.http import HtmlResponse, Response

from crawler.downloader.browser import Browser
from crawler.exchange import Exchange, FetchError
from crawler.media import Kind, kind_of
from crawler.middlewares.base import Middleware
from crawler.policies.scope import compile_patterns, first_match
from crawler.records import Download, FetchFailure
from crawler.responses import result_of
from crawler.spider import OrbseekSpider


class RenderMiddleware(Middleware):
    def __init__(self, spider: OrbseekSpider) -> None:
        super().__init__(spider)
        self._patterns, self._browser = compile_patterns(spider.config.render), Browser(spider)
        spider.crawler.signals.connect(self._browser.close, signals.spider_closed)

    def is_needed(self) -> bool:
        return bool(self._patterns)

    async def process_response(self, request: Request, response: Response) -> Response:
        exchange = self.spider.exchange(request)
        if not self._wants(exchange):
            return response
        page = result_of(exchange, response, self.spider.credentials)
        if not isinstance(page, Download):
            return response
        if kind_of(page.url, page.headers.get("Content-Type", "")) is not Kind.HTML:
            return response
        body = await self._browser.render(page)
        if isinstance(body, FetchFailure):
            raise FetchError(body)
        exchange.rendered = True
        headers = response.headers.copy()
        headers["Content-Type"] = "text/html; charset=utf-8"
        for name in "ETag", "Last-Modified":
            headers.pop(name, None)
        return response.replace(cls=HtmlResponse, headers=headers, body=body, encoding="utf-8")

    def process_request(self, request: Request) -> None:
        """Its text can change while its markup does not, so it is never revalidated."""
        exchange = self.spider.exchange(request)
        if self._wants(exchange):
            exchange.may_revalidate = False

    def _wants(self, exchange: Exchange) -> bool:
        is_page = exchange.entry and not exchange.wanted.sitemap
        return bool(is_page and first_match(self._patterns, exchange.wanted.url))
