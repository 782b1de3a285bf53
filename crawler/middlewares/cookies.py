"""Sends sites their cookies back. Scrapy's middleware shares them between a host's ports, and
downloads the public suffix list."""

from scrapy import Request
from scrapy.http import Response

from crawler.middlewares.base import Middleware
from crawler.urls import origin


class CookiesMiddleware(Middleware):
    def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        host = self.spider.hosts[origin(exchange.url)]
        kept, exchange.session = host.cookies.header_for(exchange.url), host.session.number
        if (kept or request.cookies) and not exchange.wanted.anonymous:
            parts = exchange.headers.get("Cookie"), *map(_pair, _given(request)), kept
            exchange.headers["Cookie"] = "; ".join(filter(None, parts))

    def process_response(self, request: Request, response: Response) -> Response:
        lines = response.headers.getlist(b"Set-Cookie")
        if lines and not (exchange := self.spider.exchange(request)).wanted.anonymous:
            host = self.spider.hosts[origin(exchange.url)]
            if exchange.session == host.session.number:  # or they could undo a later login
                host.cookies.keep(exchange.url, [line.decode(errors="replace") for line in lines])
        return response


def _given(request: Request) -> list[tuple[object, object]]:
    """Those that a user's middleware has put in `Request.cookies`."""
    if isinstance(request.cookies, dict):
        return list(request.cookies.items())
    return [(cookie["name"], cookie["value"]) for cookie in request.cookies]


def _pair(cookie: tuple[object, object]) -> str:
    return "=".join(part.decode() if isinstance(part, bytes) else str(part) for part in cookie)
