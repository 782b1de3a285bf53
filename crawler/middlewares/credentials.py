"""Sends each origin's login to that origin alone. Scrapy's middlewares let a header such as
X-Api-Key follow a redirect to another."""

from scrapy import Request

from crawler.middlewares.base import Middleware
from crawler.urls import origin


class CredentialsMiddleware(Middleware):
    def is_needed(self) -> bool:
        return bool(self.spider.credentials.by_origin)

    def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        login = self.spider.credentials.by_origin.get(origin(exchange.url))
        exchange.login = bool(login) and not exchange.wanted.anonymous
        if login and exchange.login:
            exchange.headers |= login.headers
