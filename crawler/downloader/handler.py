"""Scrapy's download handler for http and https, on aiohttp. Unlike Scrapy's own, it guards
addresses, and leaves unread the bodies that the crawl has no use for."""

import ssl
import time

import aiohttp
from scrapy import Request
from scrapy.core.downloader.handlers.base import BaseDownloadHandler
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response, TextResponse
from yarl import URL

from crawler.downloader.failures import failure_of
from crawler.downloader.guard import GuardedConnector
from crawler.downloader.proxies import Proxies
from crawler.downloader.resolver import SystemResolver
from crawler.exchange import Exchange, FetchError
from crawler.responses import OK, content_type, is_wanted, size_limit, too_large
from crawler.spider import spider_of
from crawler.urls import origin

DNS_CACHE_SECONDS = 60
MAX_HEADER_BYTES, MAX_HEADERS = 256 << 10, 1000  # Chromium allows all of them as many bytes


class HttpHandler(BaseDownloadHandler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._spider = spider_of(crawler)
        self._proxy_for = Proxies(self._spider.credentials.proxy).for_origin
        self._resolver = SystemResolver()
        self._connector = GuardedConnector(self._resolver, limit=0, ttl_dns_cache=DNS_CACHE_SECONDS)
        self._session = aiohttp.ClientSession(
            connector=self._connector,
            headers=crawler.settings.getdict("DEFAULT_REQUEST_HEADERS"),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )
        self._tls: ssl.SSLContext | None = None

    async def download_request(self, request: Request) -> Response:
        exchange = self._spider.exchange(request)
        timeout = request.meta.get("download_timeout", self._spider.config.timeout)
        try:
            return await self._download(request, exchange, timeout)
        except FetchError:
            raise
        except Exception as error:
            raise FetchError(failure_of(error, timeout)) from None

    async def close(self) -> None:
        await self._session.close()
        await self._resolver.close()

    async def _download(self, request: Request, exchange: Exchange, timeout: float) -> Response:
        url, started = exchange.url, time.monotonic()
        proxy = request.meta.get("proxy", self._proxy_for(origin(url)))
        await self._connector.begin(exchange, bool(proxy))
        async with self._session.request(
            request.method,
            URL(url.partition("#")[0], encoded=True),
            headers=_headers(request, exchange),
            data=exchange.body or request.body or None,
            allow_redirects=False,
            proxy=proxy,
            ssl=self._tls_context() if url.startswith("https:") else True,
            timeout=aiohttp.ClientTimeout(timeout),
        ) as answer:
            request.meta["download_latency"] = time.monotonic() - started
            exchange.is_answered = True
            # A user's middleware may have logged in.
            exchange.maybe_private |= bool(request.headers) and "Authorization" in request.headers
            declared = content_type(",".join(answer.headers.getall("Content-Type", ())))
            is_read = answer.status in OK and is_wanted(exchange.wanted, declared)
            limit = size_limit(exchange.wanted, self._spider.config)
            body = await _body(answer, limit) if is_read or request.callback else b""
        kind = HtmlResponse if "html" in declared else TextResponse
        return kind(request.url, answer.status, answer.raw_headers, body, request=request)

    def _tls_context(self) -> ssl.SSLContext:
        """As in browsers, any trusted certificate ends a chain, and small faults of form pass."""
        if not self._tls:
            self._tls = ssl.create_default_context()
            self._tls.verify_flags &= ~ssl.VERIFY_X509_STRICT
            if authorities := self._spider.credentials.authorities:
                self._tls.load_verify_locations(cadata=authorities)
        return self._tls


def _headers(request: Request, exchange: Exchange) -> dict[str, str]:
    """A login's headers win over the request's, except that cookies add up."""
    if not request.headers:
        return exchange.headers
    headers = {
        name.decode().title(): b", ".join(values).decode(errors="replace")
        for name, values in request.headers.items()
        if values
    }
    for name, value in exchange.headers.items():
        given = headers.pop(name.title(), "")
        headers[name] = f"{given}; {value}" if given and name == "Cookie" else value
    return headers


async def _body(answer: aiohttp.ClientResponse, limit: int) -> bytes:
    if (answer.content_length or 0) > limit:
        raise FetchError(too_large(limit))
    chunks, size = [], 0
    while chunk := await answer.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise FetchError(too_large(limit))
    return b"".join(chunks)
