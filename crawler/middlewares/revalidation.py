"""Asks for a stored page only if it has changed."""

from scrapy import Request
from scrapy.http import Response

from crawler.middlewares.base import Middleware
from crawler.responses import NOT_MODIFIED, kept_headers


class RevalidationMiddleware(Middleware):
    def is_needed(self) -> bool:
        return not self.spider.crawl_state or self.spider.crawl_state.is_recrawl

    def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        known = exchange.wanted.known
        if known and known.login == exchange.login and exchange.may_revalidate:
            if known.etag:
                exchange.headers["If-None-Match"] = known.etag
            if known.modified:
                exchange.headers["If-Modified-Since"] = known.modified

    def process_response(self, request: Request, response: Response) -> Request | Response:
        """A page is read again if only its robots header has changed."""
        if response.status != NOT_MODIFIED:
            return response
        exchange = self.spider.exchange(request)
        known = exchange.wanted.known
        if known and kept_headers(response).get("X-Robots-Tag", "") != known.robots:
            exchange.wanted = exchange.wanted._replace(known=None)
            return request.replace(dont_filter=True)
        return response
