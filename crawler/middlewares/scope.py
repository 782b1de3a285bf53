"""Holds to the crawl's limits the requests that the frontier has not vetted: a browser's, and
those that users' middlewares make or redirect. The frontier applies `policies.scope` to links."""

import asyncio

from scrapy import Request

from crawler.exchange import Exchange, FetchError
from crawler.frontier.follow import BANNED
from crawler.middlewares.base import Middleware
from crawler.records import FetchFailure
from crawler.spider import normal_url
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome


class ScopeMiddleware(Middleware):
    def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        exchange.task, exchange.headers = asyncio.current_task(), {}
        is_redirected = request.url != exchange.shown_url
        if is_redirected:
            self._redirect(exchange, request)
        is_vetted = (exchange.entry or exchange.about_host) and not is_redirected
        if not is_vetted and self.spider.is_banned(exchange.url):
            raise FetchError(FetchFailure(Outcome.IGNORED, *BANNED))

    def _redirect(self, exchange: Exchange, request: Request) -> None:
        exchange.url, exchange.shown_url = normal_url(request), request.url
        if origin(exchange.url) != exchange.host.origin:
            exchange.host = self.spider.hosts[origin(exchange.url)]
        if exchange.is_answered:  # so a site may have chosen where it leads
            exchange.trusted = exchange.private
