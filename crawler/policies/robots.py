"""The rules of a robots.txt, read as RFC 9309 says."""

import re
import time
from bisect import bisect_left
from functools import lru_cache
from urllib.parse import unquote

from protego import Protego

from crawler.urls import resolve

MAX_ROBOTS_BYTES = 512 * 1024  # bytes read; the RFC asks for at least 500 KiB
MAX_AGE = 23 * 3600  # seconds; the RFC allows a day

_AGENT = re.compile(r"user[- ]?agent\s*[:\s]\s*(\*|[\w-]*)", re.IGNORECASE)
# Protego also takes common misspellings, such as "dissallow".
_RULE = re.compile(r"(?:allow|dis?[as]+ll?[oa]w|crawl[- ]delay)\b", re.IGNORECASE)


class Robots:
    def __init__(self, body: bytes, name: str, url: str = "", private: bool = False) -> None:
        text = body[:MAX_ROBOTS_BYTES].decode(errors="replace")
        text = text.lstrip("\ufeff\ufffd")  # any part of a BOM
        self._agent, lines = _group_for(name, text)
        self._rules = _parse(*lines)
        disallows = (line for line in lines if line.lower().startswith("di"))
        self._disallows = sorted(disallows, key=len)[::-1]  # the longest first
        self.private = private
        self.expires = time.time() + MAX_AGE
        self.delay = self._rules.crawl_delay("*") or 0.0
        named = Protego.parse(text).sitemaps
        self.sitemaps = [found for link in named if (found := resolve(url, link))]

    def allows(self, url: str) -> bool:
        return not self._disallows or self._rules.can_fetch(url, "*")

    def rule_against(self, url: str) -> str:
        """The longest line that disallows a URL. Protego does not say, so it is bisected for."""

        def disallowed_by(last: int) -> bool:
            return not _parse(*self._disallows[: last + 1]).can_fetch(url, "*")

        line = self._disallows[
            bisect_left(range(len(self._disallows) - 1), True, key=disallowed_by)
        ]
        pattern = _RULE.sub("", line, count=1).lstrip(": \t")
        return f"User-agent: {self._agent}, Disallow: {unquote(pattern)}"


@lru_cache(maxsize=256)
def _parse(*lines: str) -> Protego:
    return Protego.parse("\n".join(["User-agent: *", *lines]))


def _group_for(name: str, text: str) -> tuple[str, list[str]]:
    """The agent and the lines that apply. Protego would take `orb` to name orbseek, and would
    not take `orbseek/1.0` to."""
    groups: dict[str, list[str]] = {}
    agents: set[str] = set()
    has_rules = False
    for line in (line.partition("#")[0].strip() for line in text.splitlines()):
        if agent := _AGENT.match(line):
            if has_rules:
                agents, has_rules = set(), False
            if agent[1].lower() in (name, "*"):
                agents.add(agent[1].lower())
                groups.setdefault(agent[1].lower(), [])
        elif _RULE.match(line):
            has_rules = True
            for one in agents:
                groups[one].append(line)
    return (name, groups[name]) if name in groups else ("*", groups.get("*", []))
