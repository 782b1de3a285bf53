"""An origin's robots.txt, fetched and read as RFC 9309 says."""

import math
from collections.abc import Awaitable, Callable

from protego import Protego

from crawler.records import Download, NoPage
from crawler.urls import is_private
from store.crawls import Outcome

MOST_REDIRECTS = 5
LONGEST = 512 * 1024  # bytes read; the RFC asks for at least 500 KiB


class Robots:
    def __init__(self, text: str, user_agent: str) -> None:
        self._rules = Protego.parse(text)
        self._name = user_agent.split()[0].partition("/")[0]
        delay = self._rules.crawl_delay(self._name) or 0.0
        self.delay = delay if math.isfinite(delay) else 0.0

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._name)


async def load_robots(
    origin: str, user_agent: str, fetch: Callable[[str], Awaitable[Download | NoPage]]
) -> Robots | NoPage:
    """The rules; or, if they may exist but cannot be had, why nothing may be fetched."""
    url = f"{origin}/robots.txt"
    for _ in range(MOST_REDIRECTS + 1):
        result = await fetch(url)
        if isinstance(result, Download):
            return Robots(result.body[:LONGEST].decode("utf-8-sig", "replace"), user_agent)
        if result.outcome is not Outcome.REDIRECTED:
            break
        url = result.detail
        if is_private(url) and not is_private(origin):
            return NoPage(Outcome.FAILED, "robots.txt unavailable", "it leads to a private address")
    assert isinstance(result, NoPage)
    if 200 <= result.status < 500 and result.status != 429:
        return Robots("", user_agent)
    if result.status or result.outcome is Outcome.SKIPPED:
        return NoPage(Outcome.FAILED, "robots.txt unavailable", result.reason)
    return result  # the server itself is out of reach
