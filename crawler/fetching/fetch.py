"""One order in, one record out, by Scrapy's download handler and its decompressing middleware.

Scrapy's engine is left out: the frontier and `hosts` do its scheduling, and it would cost
two thirds as much again as the download itself. So there is no listener, extension or reactor.
"""

import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import lru_cache
from typing import Any, cast
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore

import aiohttp
from scrapy import Request, Spider
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import (
    ACCEPTED_ENCODINGS,
    HttpCompressionMiddleware,
)
from scrapy.http import Headers, Response
from scrapy.statscollectors import DummyStatsCollector
from yarl import URL

from crawler.fetching.connections import Exchange, GuardedConnector, exchange
from crawler.fetching.credentials import Credentials
from crawler.fetching.failures import NOT_MODIFIED, Unwanted, failure, refusal
from crawler.media import LARGEST_LISTING
from crawler.records import (
    Download,
    Fetched,
    NoPage,
    Order,
    Unchanged,
)
from crawler.settings import CrawlSettings
from crawler.urls import origin
from store.crawls import Outcome

# Only what says how to read, index or revalidate a page is kept, so no cookie is ever stored.
_KEPT_HEADERS = {
    name.lower(): name
    for name in b"Content-Encoding Content-Language Content-Length Content-Type "
    b"Date ETag Last-Modified Link Refresh X-Robots-Tag".split()
}


class _Get(Request):
    __slots__ = ()
    body = None  # type: ignore[assignment]  # with b"", aiohttp would send "Content-Length: 0"


class _Handler(AiohttpDownloadHandler):
    """Scrapy's handler, but it guards addresses, reads no unwanted body and handles few headers,
    each of which Scrapy would copy and search several times."""

    def __init__(self, crawler: Crawler, ca_file: str) -> None:
        super().__init__(crawler)
        self._session._connector = GuardedConnector(limit=self._pool_size_total)
        self._session.headers["User-Agent"] = crawler.settings["USER_AGENT"]
        self._session.headers["Accept"] = "text/html,application/xhtml+xml,*/*;q=0.8"
        self._session.headers["Accept-Encoding"] = b", ".join(ACCEPTED_ENCODINGS).decode()
        self.sockets = self._pool_size_total  # half of the files that a process may open
        self.jars: dict[str, aiohttp.CookieJar] = {}  # by origin, so that none crosses a port
        if ca_file:
            self._ssl_context.load_verify_locations(ca_file)

    def trust(self, authorities: str) -> None:
        self._ssl_context.load_verify_locations(cadata=authorities)

    def cookies(self, site: str) -> list[str]:
        """An origin's jar, as `keep_cookies` takes it."""
        return [cookie.OutputString() for cookie in self.jars.get(site, ())]

    def keep_cookies(self, url: str, cookies: list[str]) -> None:
        if (site := origin(url)) not in self.jars:
            self.jars[site] = aiohttp.CookieJar(
                unsafe=True, quote_cookie=False, treat_as_secure_origin=[URL(site)]
            )
        self.jars[site].update_cookies_from_headers(cookies, URL(url, encoded=True))

    @staticmethod
    def _extract_headers(response: Any) -> Headers:
        headers = Headers()
        for name, value in response.raw_headers:
            if kept := _KEPT_HEADERS.get(name.lower()):
                dict.setdefault(headers, kept, []).append(value)
        return headers

    async def _read_response(self, response: Any, request: Request) -> Response:
        order: Order = request.meta["order"]
        if "Set-Cookie" in response.headers and not order.anonymous:
            self.keep_cookies(order.url, response.headers.getall("Set-Cookie"))
        if why := refusal(order, response.status, response.headers):
            raise Unwanted(why)
        return await super()._read_response(response, request)


class Fetcher:
    def __init__(self, settings: CrawlSettings, credentials: Credentials) -> None:
        self._settings = settings
        self._credentials = credentials
        self.scrub = credentials.scrub
        crawler = Crawler(
            Spider,
            {
                "USER_AGENT": settings.user_agent,
                "DOWNLOAD_VERIFY_CERTIFICATES": True,
            },
        )
        crawler.stats = DummyStatsCollector(crawler)
        self.handler = _Handler(crawler, settings.ca_file)
        self._decompressor = HttpCompressionMiddleware.from_crawler(crawler)
        self._proxies = getproxies_environment()
        self._proxy = lru_cache(maxsize=4096)(self._find_proxy)
        for site, keys in credentials.keys.items():
            self.handler.keep_cookies(f"{site}/", keys.cookies)

    async def fetch(self, order: Order, connected: Callable[[], None]) -> Fetched:
        """One request, with no retry and no redirect followed. It never raises."""
        current = Exchange(order.trusted, connected)
        exchange.set(current)
        site = origin(order.url)
        login = site in self._credentials.keys and not order.anonymous
        limit = max(self._settings.max_body_bytes, LARGEST_LISTING * order.listing)
        meta = {
            "verbatim_url": True,
            "download_timeout": self._settings.timeout,
            "download_maxsize": limit,
            "proxy": self._proxy(site),
            "order": order,
        }
        try:
            request = _Get(order.url, headers=self._headers(order, site, login), meta=meta)
            response = await self.handler.download_request(request)
            if b"Content-Encoding" in response.headers and response.body:
                response = cast(
                    Response, await self._decompressor.process_response(request, response)
                )
        except Exception as error:
            why = failure(error, limit, self._settings.timeout)
            detail = self.scrub(why.detail.encode(errors="replace")).decode()
            return why._replace(detail=detail, private=current.private)
        scrub = self.scrub if login else bytes
        headers = _fields(response.headers, scrub)
        if order.known and response.status == NOT_MODIFIED:
            known = order.known
            if headers.get("X-Robots-Tag", "") != known.robots:
                return NoPage(Outcome.FAILED, "HTTP 304", "", NOT_MODIFIED)
            return Unchanged(current.private, known.etag, known.modified)
        body = scrub(response.body)
        return Download(order.url, headers, body, current.private, login, order.listing, order.seed)

    def _headers(self, order: Order, site: str, login: bool) -> dict[str, str]:
        headers = dict(self._credentials.keys[site].headers) if login else {}
        if (jar := self.handler.jars.get(site)) and not order.anonymous:
            cookies = jar.filter_cookies(URL(order.url, encoded=True)).values()
            pairs = [headers.get("Cookie"), *(f"{one.key}={one.coded_value}" for one in cookies)]
            if any(pairs):
                headers["Cookie"] = "; ".join(filter(None, pairs))
        if (known := order.known) and known.login == login:
            if known.etag:
                headers["If-None-Match"] = known.etag
            if known.modified:
                headers["If-Modified-Since"] = known.modified
        return headers

    def _find_proxy(self, site: str) -> str | None:
        scheme, _, host = site.partition("://")
        if self._credentials.proxy:
            return self._credentials.proxy
        return None if proxy_bypass_environment(host, self._proxies) else self._proxies.get(scheme)


@asynccontextmanager
async def fetching(settings: CrawlSettings, credentials: Credentials) -> AsyncIterator[Fetcher]:
    """A fetcher, with its libraries' logs silenced: what they would warn of is in the records."""
    levels = {log: log.level for log in map(logging.getLogger, ("scrapy", "aiohttp"))}
    for log in levels:
        log.setLevel(logging.CRITICAL)
    try:
        fetcher = Fetcher(settings, credentials)
        try:
            yield fetcher
        finally:
            await fetcher.handler.close()
    finally:
        for log, level in levels.items():
            log.setLevel(level)


def _fields(headers: Headers, scrub: Callable[[bytes], bytes]) -> dict[str, str]:
    fields = {}
    for name, values in dict.items(headers):
        # A robot's name holds to the end of its own header, so those are kept apart.
        joint = b"; " if name == b"X-Robots-Tag" else b", "
        fields[name.decode()] = scrub(joint.join(values)).decode("latin-1")
    if fields.pop("Date", "") == fields.get("Last-Modified"):  # it may change again in this second
        del fields["Last-Modified"]
    return fields
