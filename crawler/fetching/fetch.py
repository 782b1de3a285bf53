"""One order in, one record out, by Scrapy's download handler and its decompressing middleware.

Scrapy's engine is left out: the frontier and `hosts` do its scheduling, and it would cost
two thirds as much again as the download itself. So there is no listener, extension or reactor.
"""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager

import aiohttp
from scrapy import Request, Spider
from scrapy.core.downloader.handlers._aiohttp import AiohttpDownloadHandler
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpcompression import (
    ACCEPTED_ENCODINGS,
    HttpCompressionMiddleware,
)
from scrapy.exceptions import DownloadCancelledError
from scrapy.http import Response
from scrapy.statscollectors import DummyStatsCollector

from crawler.fetching.connections import Exchange, GuardedConnector, exchange
from crawler.fetching.cookies import Cookies
from crawler.fetching.credentials import Credentials
from crawler.fetching.failures import NOT_MODIFIED, failure, refusal
from crawler.fetching.proxies import Proxies
from crawler.media import MAX_SITEMAP_BYTES
from crawler.records import HOW_TO_READ, Download, Fetched, FetchFailure, FetchRequest, Unchanged
from crawler.settings import CrawlSettings
from crawler.urls import origin
from orbcore.store.crawldb import Outcome

# Only what says how to read, index or revalidate a page is kept, so no cookie is ever stored.
_KEPT_HEADERS = {
    name.lower().encode(): name for name in (*HOW_TO_READ, "Date", "ETag", "Last-Modified")
}


class _Get(Request):
    __slots__ = ()
    body = None  # type: ignore[assignment]  # with b"", aiohttp would send "Content-Length: 0"


class _Handler(AiohttpDownloadHandler):
    """Scrapy's handler, but it guards addresses, and gives a response before its body is read."""

    def __init__(self, crawler: Crawler, authorities: str) -> None:
        super().__init__(crawler)
        self._session._connector = GuardedConnector(limit=self._pool_size_total)
        self._session.headers["User-Agent"] = crawler.settings["USER_AGENT"]
        self._session.headers["Accept"] = "text/html,application/xhtml+xml,*/*;q=0.8"
        self._session.headers["Accept-Encoding"] = b", ".join(ACCEPTED_ENCODINGS).decode()
        self.sockets = self._pool_size_total  # half of the files that a process may open
        self.ask = self._make_request
        if authorities:
            self._ssl_context.load_verify_locations(cadata=authorities)


class Fetcher:
    def __init__(self, settings: CrawlSettings, credentials: Credentials) -> None:
        self._settings = settings
        self._credentials = credentials
        self.scrub = credentials.scrub
        crawler = Crawler(
            Spider, {"USER_AGENT": settings.user_agent, "DOWNLOAD_VERIFY_CERTIFICATES": True}
        )
        crawler.stats = DummyStatsCollector(crawler)
        self.handler = _Handler(crawler, credentials.authorities)
        self._decompressor = HttpCompressionMiddleware.from_crawler(crawler)
        self._proxy = Proxies(credentials.proxy).for_origin
        self.cookies = Cookies()
        for site, keys in credentials.keys.items():
            self.cookies.replace(site, keys.cookies)

    async def fetch(self, wanted: FetchRequest, connected: Callable[[], None]) -> Fetched:
        """One request, with no retry and no redirect followed. It never raises."""
        current = Exchange(wanted.trusted, connected)
        exchange.set(current)
        site = origin(wanted.url)
        login = site in self._credentials.keys and not wanted.anonymous
        limit = max(self._settings.max_body_bytes, MAX_SITEMAP_BYTES * wanted.sitemap)
        meta = {"verbatim_url": True, "download_maxsize": limit, "proxy": self._proxy(site)}
        try:
            request = _Get(wanted.url, headers=self._headers(wanted, site, login), meta=meta)
            async with self.handler.ask(request, self._settings.timeout) as response:
                if "Set-Cookie" in response.headers and not wanted.anonymous:
                    self.cookies.keep(wanted.url, response.headers.getall("Set-Cookie"))
                if why := refusal(wanted, response.status, response.headers):
                    return self._scrubbed(why, current)
                body = await _body(response, limit)
            if body and (encodings := response.headers.getall("Content-Encoding", [])):
                packed = Response(wanted.url, headers={"Content-Encoding": encodings}, body=body)
                body = (await self._decompressor.process_response(request, packed)).body
        except Exception as error:
            return self._scrubbed(failure(error, limit, self._settings.timeout), current)
        scrub = self.scrub if login else bytes
        headers = _fields(response.raw_headers, scrub)
        if (known := wanted.known) and response.status == NOT_MODIFIED:
            if headers.get("X-Robots-Tag", "") != known.robots:
                return FetchFailure(Outcome.FAILED, "HTTP 304", "", NOT_MODIFIED)
            return Unchanged(current.private, current.maybe_private, known.etag, known.modified)
        body = scrub(body)
        return Download(
            wanted.url,
            headers,
            body,
            current.private,
            login,
            wanted.sitemap,
            wanted.seed,
            False,
            current.maybe_private,
        )

    def _scrubbed(self, why: FetchFailure, current: Exchange) -> FetchFailure:
        detail = self.scrub(why.detail.encode(errors="replace")).decode()
        return why._replace(detail=detail, private=current.private)

    def _headers(self, wanted: FetchRequest, site: str, login: bool) -> dict[str, str]:
        headers = dict(self._credentials.keys[site].headers) if login else {}
        if not wanted.anonymous and (cookies := self.cookies.to_send(wanted.url)):
            headers["Cookie"] = "; ".join(filter(None, [headers.get("Cookie"), *cookies]))
        if (known := wanted.known) and known.login == login:
            if known.etag:
                headers["If-None-Match"] = known.etag
            if known.modified:
                headers["If-Modified-Since"] = known.modified
        return headers


@asynccontextmanager
async def fetching(settings: CrawlSettings, credentials: Credentials) -> AsyncIterator[Fetcher]:
    fetcher = Fetcher(settings, credentials)
    try:
        yield fetcher
    finally:
        await fetcher.handler.close()


async def _body(response: aiohttp.ClientResponse, limit: int) -> bytes:
    if (response.content_length or 0) > limit:
        raise DownloadCancelledError
    chunks, size = [], 0
    while chunk := await response.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > limit:
            raise DownloadCancelledError
    return b"".join(chunks)


def _fields(
    headers: Iterable[tuple[bytes, bytes]], scrub: Callable[[bytes], bytes]
) -> dict[str, str]:
    fields: dict[str, str] = {}
    for sent, value in headers:
        if name := _KEPT_HEADERS.get(sent.lower()):
            text = scrub(value).decode("latin-1")
            # A robot's name holds to the end of its own header, so those are kept apart.
            joint = "; " if name == "X-Robots-Tag" else ", "
            fields[name] = fields[name] + joint + text if name in fields else text
    if fields.pop("Date", "") == fields.get("Last-Modified"):  # it may change again in this second
        del fields["Last-Modified"]
    return fields
