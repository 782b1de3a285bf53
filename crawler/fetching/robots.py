"""An origin's robots.txt, fetched and read as RFC 9309 says."""

import re
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from protego import Protego
from protego._utils import _quote_path

from crawler.records import Download, Fetched, FetchFailure, FetchRequest
from crawler.urls import resolve
from orbcore.store.crawldb import Outcome

MAX_REDIRECTS = 5
MAX_ROBOTS_BYTES = 512 * 1024  # bytes read; the RFC asks for at least 500 KiB

# The RFC takes "orbseek/1.0" to name orbseek, and Protego does not.
_AFTER_NAME = re.compile(r"^([ \t]*user-agent[ \t]*:[ \t]*[\w-]++)[^\r\n]+", re.I | re.M)


class Robots:
    def __init__(self, body: bytes, name: str, url: str = "", private: bool = False) -> None:
        text = (
            body[:MAX_ROBOTS_BYTES].decode(errors="replace").lstrip("\ufeff\ufffd")
        )  # any part of a BOM
        self._rules = Protego.parse(_AFTER_NAME.sub(r"\1", text))
        self._name = name
        self.private = private
        self.delay = self._rules.crawl_delay(name) or 0.0
        self.sitemaps = [found for link in self._rules.sitemaps if (found := resolve(url, link))]

    def allows(self, url: str) -> bool:
        return self._rules.can_fetch(url, self._name)

    def rule_against(self, url: str) -> str:
        """The line that disallows a URL. Protego has no public way to say."""
        group = self._rules._get_matching_rule_set(self._name)
        assert group
        path = _quote_path(url)
        pattern = next(rule.value._pattern for rule in group._rules if rule.value.match(path))
        return f"User-agent: {group.user_agent}, Disallow: {unquote(pattern)}"


async def load_robots(
    origin: str, name: str, trusted: bool, fetch: Callable[[FetchRequest], Awaitable[Fetched]]
) -> Robots | FetchFailure:
    """The rules; or, if they may exist but cannot be had, why nothing may be fetched."""
    url = f"{origin}/robots.txt"
    for hops in range(MAX_REDIRECTS + 1):
        result = await fetch(FetchRequest(url, trusted, sitemap=True))
        if isinstance(result, Download):
            return Robots(result.body, name, url, result.private)
        assert isinstance(result, FetchFailure)
        if result.outcome is not Outcome.REDIRECTED or hops == MAX_REDIRECTS:
            break
        url, trusted = result.detail, result.private
    assert isinstance(result, FetchFailure)
    if 300 <= result.status < 500 and result.status not in (407, 408, 429):
        return Robots(b"", name)
    if result.status or hops:
        return FetchFailure(Outcome.FAILED, "robots.txt unavailable", result.reason)
    return result  # the server itself is out of reach
