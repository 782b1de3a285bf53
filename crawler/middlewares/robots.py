"""Obeys robots.txt. Scrapy's middleware ignores Crawl-delay, and allows everything when the file
cannot be had, where RFC 9309 allows nothing."""

import time

from scrapy import Request

from crawler.exchange import FetchError, raise_if_closed
from crawler.hosts import MAX_WAIT, Host
from crawler.middlewares.base import Middleware
from crawler.policies.robots import Robots
from crawler.records import DISALLOWED, PRIVATE, Download, FetchFailure, FetchRequest
from crawler.spider import OrbseekSpider
from orbcore.store.crawl_records import Outcome

MAX_REDIRECTS = 5
RETRY_SECONDS = 3600  # how long old rules serve on when new ones cannot be had


class RobotsMiddleware(Middleware):
    async def process_request(self, request: Request) -> None:
        exchange = self.spider.exchange(request)
        host, url = exchange.host, exchange.url.partition("#")[0]
        if exchange.about_host:
            return
        if needs_robots(host) and (
            refusal := await ask_robots(self.spider, host, exchange.trusted)
        ):
            raise FetchError(refusal)
        raise_if_closed(host)
        assert host.robots
        if not host.robots.allows(url):
            rule = host.robots.rule_against(url)
            raise FetchError(FetchFailure(Outcome.SKIPPED, DISALLOWED, rule))


def needs_robots(host: Host) -> bool:
    return not host.closed and (not host.robots or time.time() > host.robots.expires)


async def ask_robots(spider: OrbseekSpider, host: Host, trusted: bool) -> FetchFailure | None:
    """Gives the host its rules, or closes it. A refusal of its address is returned instead, as
    that holds for this request alone."""
    async with host.asking_robots:
        if not needs_robots(host):
            return None
        robots = await _load(spider, host, trusted)
        if isinstance(robots, Robots) and robots.delay > max(MAX_WAIT, host.least_delay):
            asked = f"it asks for {robots.delay:g} s between requests"
            host.closed = FetchFailure(Outcome.FAILED, "Crawl-delay too long", asked)
        elif isinstance(robots, Robots):
            host.obey(robots)
        elif robots.reason == PRIVATE:
            return robots
        elif host.robots:
            host.robots.expires = time.time() + RETRY_SECONDS
        else:
            host.closed = robots
        spider.tell_delay(host)
        return None


async def _load(spider: OrbseekSpider, host: Host, trusted: bool) -> Robots | FetchFailure:
    """The rules; or, if they may exist but cannot be had, why nothing may be fetched."""
    url, name = f"{host.origin}/robots.txt", spider.config.robot_name
    for hops in range(MAX_REDIRECTS + 1):
        wanted = FetchRequest(url, trusted, sitemap=True)
        result = await spider.download(wanted, host, about_host=True)
        if isinstance(result, Download):
            return Robots(result.body, name, url, result.private)
        assert isinstance(result, FetchFailure)
        if result.outcome is not Outcome.REDIRECTED or hops == MAX_REDIRECTS:
            break
        url, trusted = result.detail, result.private
    assert isinstance(result, FetchFailure)
    if 200 < result.status < 500 and result.status not in (407, 408, 429):
        return Robots(b"", name)
    if result.status or hops:
        return FetchFailure(Outcome.FAILED, "robots.txt unavailable", result.reason)
    return result  # the server itself is out of reach
