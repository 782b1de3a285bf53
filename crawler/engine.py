"""Sets up Scrapy's engine with orbseek's components, and starts and stops it.

It runs on the caller's asyncio loop with no Twisted reactor, so a process can crawl twice. Only
the components that are named here are loaded: nothing listens, and only http(s) is fetched.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.logformatter import LogFormatter
from scrapy.settings import default_settings
from scrapy.utils.reactor import is_reactor_installed

from crawler.middlewares.compression import ENCODINGS
from crawler.scrapy_settings import asks_for_logs, with_users_settings
from crawler.settings import CrawlSettings
from crawler.spider import OrbseekSpider, spider_of
from orbcore.errors import OrbseekError, SettingsError

GRACE_SECONDS = 2.0  # how long a stop waits for pages that are already fetched

# A request passes them from the top, and its response from the bottom.
DOWNLOADER_MIDDLEWARES = {
    "crawler.middlewares.scope.ScopeMiddleware": -1,
    "crawler.middlewares.robots.RobotsMiddleware": 100,
    "crawler.middlewares.render.RenderMiddleware": 548,
    "crawler.middlewares.circuit_breaker.CircuitBreakerMiddleware": 549,
    "crawler.middlewares.retry.RetryMiddleware": 550,
    "crawler.middlewares.form_login.FormLoginMiddleware": 560,
    "crawler.middlewares.compression.CompressionMiddleware": 590,
    "crawler.middlewares.credentials.CredentialsMiddleware": 700,
    "crawler.middlewares.cookies.CookiesMiddleware": 701,
    "crawler.middlewares.revalidation.RevalidationMiddleware": 702,
    "crawler.middlewares.politeness.PolitenessMiddleware": 1_000_000,
}
ITEM_PIPELINES = {"crawler.pipelines.FrontierPipeline": 1_000_000}


class QuietFormatter(LogFormatter):
    """Spares each page two log lines that nobody would see."""

    def crawled(self, *_: Any) -> Any:
        return None

    def scraped(self, *_: Any) -> Any:
        return None


def download_handlers(for_http: str) -> dict[str, str | None]:
    others = dict.fromkeys([*default_settings.DOWNLOAD_HANDLERS_BASE, "ftps"])
    return others | {"http": for_http, "https": for_http}


def engine_settings(config: CrawlSettings) -> dict[str, Any]:
    headers = {
        "User-Agent": config.user_agent,
        "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
        "Accept-Encoding": ENCODINGS,
    }
    own = {
        "SCHEDULER": "crawler.scheduler.FrontierScheduler",
        "DOWNLOAD_HANDLERS": download_handlers("crawler.downloader.handler.HttpHandler"),
        "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
        "DOWNLOADER_MIDDLEWARES_BASE": DOWNLOADER_MIDDLEWARES,
        "SPIDER_MIDDLEWARES_BASE": {},
        "ITEM_PIPELINES_BASE": ITEM_PIPELINES,
        "EXTENSIONS_BASE": {},
        "DEFAULT_REQUEST_HEADERS": headers,
        # The scheduler and the politeness middleware set the limits.
        "CONCURRENT_REQUESTS": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 1_000_000,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "DOWNLOAD_DELAY": 0,
        # Scrapy must be told if the host program has a reactor, but uses our loop even so.
        "TWISTED_REACTOR_ENABLED": is_reactor_installed(),
        "LOG_LEVEL": "INFO" if asks_for_logs(config.scrapy) else "ERROR",
        "DEFAULT_DROPITEM_LOG_LEVEL": "DEBUG",
        "LOG_VERSIONS": [],
        "LOG_FORMATTER": LogFormatter if config.scrapy else QuietFormatter,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }
    return with_users_settings(own, config.scrapy)


@asynccontextmanager
async def running(
    settings: dict[str, Any], **spider_arguments: Any
) -> AsyncIterator[tuple[OrbseekSpider, asyncio.Task[None]]]:
    """Gives the spider, and a task that ends when it has nothing left to do."""
    crawler, started = Crawler(OrbseekSpider, settings), asyncio.Future[None]()

    def engine_started() -> None:
        started.set_result(None)

    crawler.signals.connect(engine_started, signals.engine_started)
    crawling = asyncio.create_task(crawler.crawl_async(**spider_arguments))
    await asyncio.wait([crawling, started], return_when=asyncio.FIRST_COMPLETED)
    if crawling.done() and (error := crawling.exception()):
        if isinstance(error, OrbseekError) or not spider_arguments["config"].scrapy:
            raise error
        raise SettingsError(
            f"Scrapy cannot start with the settings in crawl.scrapy: {type(error).__name__}: "
            f"{str(error).rstrip('.')}. Mend the setting, or the component that it names."
        ) from error
    spider = spider_of(crawler)
    try:
        yield spider, crawling
    finally:
        if not crawling.done():
            await _stop(spider, crawling)
        await crawling
    if spider.error:
        raise spider.error


async def _stop(spider: OrbseekSpider, crawling: asyncio.Task[None]) -> None:
    """Scrapy drops its downloads, but would wait for requests that a middleware holds back."""
    spider.is_stopping = True
    stopping = asyncio.create_task(spider.crawler.stop_async(mode="fast"))
    await asyncio.sleep(0)
    for exchange in list(spider.scheduler.downloads if spider.crawl_state else ()):
        if exchange.task:
            exchange.task.cancel()
    await asyncio.wait([crawling], timeout=GRACE_SECONDS)
    if spider.extractor:
        spider.extractor.abandon()
    await stopping
