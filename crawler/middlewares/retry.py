"""Tries again after a failure that may pass. Scrapy's middleware ignores Retry-After, and does
not rest the rest of the host."""

import asyncio

from scrapy import Request
from scrapy.http import Response

from crawler.exchange import FetchError
from crawler.hosts import MAX_WAIT
from crawler.middlewares.base import Middleware
from crawler.records import FetchFailure
from crawler.responses import TRANSIENT, error_status

BACKOFF = (0.5, 2.0)  # seconds before each retry
LOOPBACK_BACKOFF = (0.05, 0.2)


class RetryMiddleware(Middleware):
    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if response.status not in TRANSIENT:
            return response
        return await self._retry(request, error_status(response)) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if isinstance(exception, FetchError):
            return await self._retry(request, exception.failure)
        return None

    async def _retry(self, request: Request, failure: FetchFailure) -> Request | None:
        exchange = self.spider.exchange(request)
        host, asked = exchange.host, failure.retry_after
        if asked is None or request.meta.get("dont_retry"):
            return None
        if asked > MAX_WAIT:
            host.closed = failure._replace(detail=f"it asks for {asked:.0f} s rest")
            return None
        backoffs = (BACKOFF if host.is_remote else LOOPBACK_BACKOFF)[exchange.retries :]
        if asked or failure.status in (429, 503):  # these speak for the whole host
            host.pause(max([asked, *backoffs[:1]]))
        if not backoffs:
            return None
        exchange.retries += 1
        await asyncio.sleep(backoffs[0])
        return request.replace(dont_filter=True)
