"""Which URLs a seed wants. Each policy returns why it refuses a URL, or None."""

import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from crawler.media import NEVER_PAGES, ending
from crawler.records import NOT_A_PAGE
from crawler.urls import is_link_local, origin, seed_url
from orbcore.errors import SettingsError
from orbcore.store.crawl_records import Seed

MAX_REDIRECTS = 10

# "guide.html" names a file, but "3.11" and "v1.2" name folders.
_FILE = re.compile(r"\.[a-z][a-z0-9]{0,4}$", re.IGNORECASE)


class Refusal(NamedTuple):
    reason: str
    detail: str = ""


OUT_OF_SCOPE = "out of scope"
TOO_DEEP = "too deep"


class HostPattern(NamedTuple):
    name: str
    port: int | None  # None is the default of http or https
    subdomains: bool = False

    def covers(self, name: str, port: int | None) -> bool:
        below = self.subdomains and name.endswith(f".{self.name}")
        return port == self.port and (name == self.name or below)


def host_pattern(typed: str) -> HostPattern:
    try:
        parts = urlsplit(seed_url(typed.removeprefix("*.")))
    except SettingsError:
        parts = None
    if not parts or parts.path != "/" or "*" in parts.netloc:
        raise SettingsError(
            f"{typed.rpartition('@')[2]!r} is not a host. Write it like docs.example.org, "
            "localhost:8000 or *.example.org"
        )
    return HostPattern(parts.hostname or "", parts.port, typed.startswith("*."))


@lru_cache(maxsize=4096)
def is_among(site: str, hosts: tuple[str, ...]) -> bool:
    parts = urlsplit(site)
    return any(host_pattern(host).covers(parts.hostname or "", parts.port) for host in hosts)


def compile_patterns(patterns: tuple[str, ...]) -> list[re.Pattern[str]]:
    try:
        return [re.compile(pattern) for pattern in patterns]
    except re.error as error:
        raise SettingsError(
            f"{error.pattern!r} is not a regular expression: {error.msg}. Patterns are searched "
            r"for anywhere in a URL, so write \.pdf$ and not *.pdf"
        ) from None


def first_match(patterns: list[re.Pattern[str]], url: str) -> str:
    """The first pattern that is found in the URL, as it is sent or percent-decoded."""
    if not patterns:
        return ""
    readable = unquote(url)
    return next((one.pattern for one in patterns if one.search(url) or one.search(readable)), "")


def same_site(old: str, new: str) -> bool:
    """Whether `new` is on `old`'s site, give or take "www." and a move to https."""
    before, after = urlsplit(old), urlsplit(new)
    hosts = {(url.hostname or "").removeprefix("www.") for url in (before, after)}
    if before.scheme == after.scheme:
        return len(hosts) == 1 and before.port == after.port
    return len(hosts) == 1 and after.scheme == "https"


class Scope:
    """A seed's folder, host, domain or the web, and its further hosts; within its patterns."""

    def __init__(self, seed: Seed) -> None:
        self._seed = seed
        self._kind = seed.rules.scope
        self._include = compile_patterns(seed.rules.include)
        self._exclude = compile_patterns(seed.rules.exclude)
        self._hosts = [host_pattern(host) for host in seed.rules.hosts]
        url = urlsplit(seed.url)
        if self._kind == "domain":
            self._hosts.append(HostPattern(_domain(seed.url), url.port, subdomains=True))
        elif self._kind == "host":
            self._hosts.append(HostPattern(url.hostname or "", url.port))
        parent, _, last = url.path.rpartition("/")
        self._own_stem = parent if not last or _FILE.search(last) else url.path
        self._takes_whole = lru_cache(maxsize=4096)(self._covers_origin)

    @property
    def stem(self) -> str:
        """The folder on the seed's own origins, with no slash at its end."""
        if self._kind != "folder":
            return ""
        return self._own_stem if self._seed.stem is None else self._seed.stem

    @property
    def folder(self) -> str:
        return f"{(self._seed.origins or [origin(self._seed.url)])[-1]}{self.stem}/"

    def __str__(self) -> str:
        wide = {
            "domain": f"{_domain(self._seed.url)} and its subdomains",
            "web": f"the web, from {self._seed.url}",
        }
        return " and ".join([wide.get(self._kind, self.folder), *self._seed.rules.hosts])

    def refusal(
        self, url: str, depth: int, sitemap: bool = False, vouched: bool = False
    ) -> Refusal | None:
        """A sitemap or feed may stand outside the folder, and need not be included. One that a
        robots.txt in scope has `vouched` for may stand on any web server."""
        site = origin(url)
        path = url[len(site) :].partition("#")[0].partition("?")[0]
        own = site in self._seed.origins and (sitemap or f"{path}/".startswith(f"{self.stem}/"))
        if not (own or self._takes_whole(site) or (vouched and _is_web_server(site))):
            return Refusal(OUT_OF_SCOPE, f"the scope is {self}")
        if depth == 0 and not sitemap:  # the seed, perhaps redirected: there is no other way in
            return None
        if pattern := first_match(self._exclude, url):
            return Refusal("excluded", pattern)
        if sitemap:
            return None
        if self._include and not first_match(self._include, url):
            return Refusal("not included", " or ".join(self._seed.rules.include))
        if ending(path) in NEVER_PAGES:
            return Refusal(NOT_A_PAGE, f"it ends in .{ending(path)}")
        limit = self._seed.rules.max_depth
        return Refusal(TOO_DEEP, f"max_depth is {limit}") if depth > limit else None

    def refusal_at_any_depth(self, url: str, depth: int) -> Refusal | None:
        """A limit on depth stops a crawl, but disowns no page."""
        refusal = self.refusal(url, depth)
        return refusal if refusal and refusal.reason != TOO_DEEP else None

    def widen_to(self, urls: list[str]) -> None:
        """Make the folder hold what a seed that is a sitemap or feed lists on its own origins."""
        stem = self._own_stem
        for url in urls:
            if (site := origin(url)) in self._seed.origins:
                while not url.startswith(f"{site}{stem}/"):
                    stem = stem.rpartition("/")[0]
        if self._seed.stem is None or len(stem) < len(self._seed.stem):
            self._seed.stem = stem

    def _covers_origin(self, site: str) -> bool:
        if not self._hosts and self._kind != "web":
            return False
        try:
            parts = urlsplit(site)
        except ValueError:
            return False
        if any(host.covers(parts.hostname or "", parts.port) for host in self._hosts):
            return True
        return self._kind == "web" and _is_web_server(site)


def _is_web_server(site: str) -> bool:
    """Low ports belong to mail and the like, and link-local addresses to cloud metadata."""
    port = site.rpartition(":")[2]
    return not (port.isdigit() and int(port) < 1024) and not is_link_local(site)


def _domain(url: str) -> str:
    return (urlsplit(url).hostname or "").removeprefix("www.")
