"""One URL in, one record out, by Scrapy's download handler and downloader middlewares.

Scrapy's engine is left out: the frontier and `hosts` do its scheduling, and it would cost
two thirds as much again as the download itself. So there is no listener, extension or reactor.
"""

import logging
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from email.utils import parsedate_to_datetime
from typing import Any

from scrapy import Request, Spider, exceptions
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.statscollectors import DummyStatsCollector

from crawler.records import Download, NoPage
from crawler.settings import CrawlSettings
from crawler.urls import resolve
from store.crawls import Outcome

REFUSED = "connection refused"

_HTML = ("text/html", "application/xhtml+xml")
_REDIRECTS = (301, 302, 303, 307, 308)
_TRANSIENT = (408, 429, 500, 502, 503, 504)
# Only what says how to read, index or revalidate a page is kept, so no cookie is ever stored.
_KEPT_HEADERS = {
    name.lower(): name
    for name in b"Content-Encoding Content-Language Content-Length Content-Type ETag "
    b"Last-Modified Link Refresh X-Robots-Tag".split()
}


class _Unwanted(Exception):
    """Ends a download at its headers."""

    def __init__(self, result: NoPage) -> None:
        self.result = result


class _Get(Request):
    __slots__ = ()
    body = None  # type: ignore[assignment]  # with b"", aiohttp would send "Content-Length: 0"


class _Handler(AiohttpDownloadHandler):
    """Scrapy's handler, but it reads no unwanted body and handles few headers, each of which
    Scrapy would copy and search several times."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self._session.headers["User-Agent"] = crawler.settings["USER_AGENT"]
        self._session.headers["Accept"] = "text/html,application/xhtml+xml,*/*;q=0.8"

    @staticmethod
    def _extract_headers(response: Any) -> Headers:
        headers = Headers()
        for name, value in response.raw_headers:
            if kept := _KEPT_HEADERS.get(name.lower()):
                dict.setdefault(headers, kept, []).append(value)
        return headers

    async def _read_response(self, response: Any, request: Request) -> Response:
        if refusal := _refusal(request, response.status, response.headers):
            raise _Unwanted(refusal)
        return await super()._read_response(response, request)


class Fetcher:
    def __init__(self, settings: CrawlSettings) -> None:
        self._settings = settings
        crawler = Crawler(
            Spider,
            {
                "DOWNLOADER_MIDDLEWARES_BASE": {HttpCompressionMiddleware: 590},
                "USER_AGENT": settings.user_agent,
                "DOWNLOAD_VERIFY_CERTIFICATES": True,
                "DOWNLOAD_MAXSIZE": settings.max_body_bytes,
                "CONCURRENT_REQUESTS_PER_DOMAIN": 0,  # no limit here: `hosts` sets one
            },
        )
        crawler.stats = DummyStatsCollector(crawler)
        self.handler = _Handler(crawler)
        self._middlewares = DownloaderMiddlewareManager.from_crawler(crawler)

    async def fetch(self, url: str, *, any_type: bool = False) -> Download | NoPage:
        """One request, with no retry and no redirect followed. It never raises."""
        meta = {
            "verbatim_url": True,
            "download_timeout": self._settings.timeout,
            "any_type": any_type,
        }
        try:
            request = _Get(url, meta=meta)
            response = await self._middlewares.download_async(
                self.handler.download_request, request
            )
        except Exception as error:
            return self._failure(error)
        assert isinstance(response, Response)
        download = _download(url, response.headers, response.body)
        if not (any_type or download.content_type or isinstance(response, HtmlResponse)):
            return NoPage(Outcome.SKIPPED, "not HTML", "it has no Content-Type")
        return download

    def _failure(self, error: Exception) -> NoPage:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        match error:
            case _Unwanted():
                return error.result
            case exceptions.DownloadCancelledError() | exceptions.IgnoreRequest():
                limit = f"max_body_bytes is {self._settings.max_body_bytes}"
                return NoPage(Outcome.SKIPPED, "too large", limit)
            case exceptions.DownloadTimeoutError():
                limit = f"timeout is {self._settings.timeout:g} s"
                return NoPage(Outcome.FAILED, "timed out", limit, retry_after=0)
            case exceptions.CannotResolveHostError():
                return NoPage(Outcome.FAILED, "DNS lookup failed", str(cause), retry_after=0)
            case _ if isinstance(cause, ssl.SSLError):
                detail = getattr(cause, "verify_message", None) or cause.reason or str(cause)
                return NoPage(Outcome.FAILED, "TLS failed", detail)
            case _ if isinstance(cause, ConnectionRefusedError):
                return NoPage(Outcome.FAILED, REFUSED, retry_after=0)
            case exceptions.DownloadConnectionRefusedError():
                return NoPage(Outcome.FAILED, "cannot connect", str(cause), retry_after=0)
        return NoPage(Outcome.FAILED, "broken response", str(cause)[:200], retry_after=0)


@asynccontextmanager
async def fetching(settings: CrawlSettings) -> AsyncIterator[Fetcher]:
    """A fetcher, with Scrapy's log silenced: whatever it would warn of is in the records."""
    log = logging.getLogger("scrapy")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        fetcher = Fetcher(settings)
        try:
            yield fetcher
        finally:
            await fetcher.handler.close()
    finally:
        log.setLevel(level)


def _refusal(request: Request, status: int, headers: Any) -> NoPage | None:
    """Why this response's body is not worth reading."""
    if status in (200, 203):
        media = headers.get("Content-Type", "").partition(";")[0].strip().lower()
        if not media or media in _HTML or request.meta["any_type"]:
            return None
        return NoPage(Outcome.SKIPPED, "not HTML", f"it is {ascii(media)[1:-1]}", status)
    if status in _REDIRECTS and "Location" in headers:
        location = headers["Location"].encode(errors="surrogateescape").decode(errors="replace")
        if target := resolve(request.url, location):
            return NoPage(Outcome.REDIRECTED, "redirected", target, status)
        return NoPage(Outcome.SKIPPED, "bad redirect", "it leads to no http(s) URL", status)
    outcome = Outcome.GONE if status in (404, 410) else Outcome.FAILED
    wait = _seconds(headers.get("Retry-After", "")) if status in _TRANSIENT else None
    return NoPage(outcome, f"HTTP {status}", "", status, wait)


def _seconds(retry_after: str) -> float:
    with suppress(ValueError, OverflowError):
        if retry_after.isdecimal():
            return float(retry_after)
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    return 0


def _download(url: str, headers: Headers, body: bytes) -> Download:
    fields = {name: b", ".join(values) for name, values in dict.items(headers)}
    return Download(
        url,
        b"".join([b"%s: %s\r\n" % field for field in fields.items()]),
        body,
        fields.get(b"Content-Type", b"").decode("latin-1"),
        fields.get(b"Content-Language", b"").decode("latin-1"),
    )
