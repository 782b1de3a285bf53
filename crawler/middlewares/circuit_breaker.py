"""Closes a host for the rest of the run when it has stopped answering, or refuses everything."""

from scrapy import Request
from scrapy.http import Response

from crawler.exchange import Exchange, FetchError
from crawler.middlewares.base import Middleware
from crawler.records import Fetched, FetchFailure
from crawler.responses import NOT_MODIFIED, OK, error_status

# After so many failures in a row, a URL that has worked shows whether the whole host is down.
MAX_FAILURES = 20


class CircuitBreakerMiddleware(Middleware):
    async def process_response(self, request: Request, response: Response) -> Response:
        exchange = self.spider.exchange(request)
        if response.status not in (*OK, NOT_MODIFIED):
            await self._count(exchange, error_status(response))
        elif not (exchange.about_host or exchange.wanted.sitemap):
            exchange.host.failures, exchange.host.working = 0, exchange.wanted
        return response

    async def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, FetchError):
            await self._count(self.spider.exchange(request), exception.failure)

    async def _count(self, exchange: Exchange, failure: FetchFailure) -> None:
        host = exchange.host
        if exchange.about_host or host.closed or not _is_refusal(failure):
            return
        host.failures += 1
        if host.failures == MAX_FAILURES:
            if not host.working or _is_refusal(
                await self.spider.download(host.working, host, about_host=True, dont_retry=True)
            ):
                host.closed = host.closed or failure
            host.failures = 0


def _is_refusal(result: Fetched | None) -> bool:
    """Whether the host would not or could not answer, which may hold for all its pages."""
    return isinstance(result, FetchFailure) and (
        result.retry_after is not None or result.status in (401, 403) or result.status >= 500
    )
