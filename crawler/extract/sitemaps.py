"""Sitemaps, RSS and Atom, known by their content: servers give them every type there is."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from crawler.media import MAX_SITEMAP_BYTES
from crawler.urls import resolve
from orbcore.dates import iso_date
from orbcore.store.metadata import MODIFIED, PUBLISHED, Metadata

MAX_ENTRIES = 50_000  # as the sitemap protocol allows
MIN_ALIKE = 10  # entries that were all modified on one day only tell when the list was made

# The first element, after any byte order mark, declaration, style sheet or comment.
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>]*>)*+"
    rb"(<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>/])",
    re.DOTALL,
)
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.S)
_ENTRIES = {b"urlset": "url", b"sitemapindex": "sitemap", b"feed": "entry"}
_DATES = dict.fromkeys(("pubDate", "published", "date", "publication_date"), PUBLISHED)
_DATES |= dict.fromkeys(("lastmod", "updated"), MODIFIED)

type Entry = tuple[str, Metadata]


class Sitemap(NamedTuple):
    pages: bytes  # URLs, each ended by \n
    listings: bytes
    dates: dict[str, Metadata]  # by URL


def read_sitemap(url: str, body: bytes, plain: bool) -> Sitemap | None:
    """With `plain`, text that is only URLs counts too."""
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES)
    if root := _ROOT.match(body[:10_000]):
        entries = _resolved(url, _entries(body, root[2]))
        if root[2] == b"sitemapindex":
            return Sitemap(b"", _lines(entries), {})
        return Sitemap(_lines(entries), b"", _believable(entries))
    if plain and re.match(rb"(?:\xef\xbb\xbf)?\s*https?://", body):
        lines = body.decode("utf-8-sig", "replace").split()
        if 2 * sum(line.startswith(("http://", "https://")) for line in lines) > len(lines):
            entries = _resolved(url, ((line, {}) for line in lines if "://" in line))
            return Sitemap(_lines(entries), b"", {})
    return None


def _entries(body: bytes, root: bytes) -> Iterable[Entry]:
    from bs4 import BeautifulSoup  # few crawls need it, and it is slow to import

    mended = _BARE_AMPERSAND.sub(
        lambda found: found[1] or b"&amp;", body.lstrip(b"\xef\xbb\xbf \t\r\n")
    )
    for entry in BeautifulSoup(mended, "xml").find_all(_ENTRIES.get(root, "item")):
        dates: Metadata = {}
        for child in entry.descendants:
            name = _DATES.get(getattr(child, "name", None) or "")
            if name and (date := iso_date(child.get_text())):
                dates.setdefault(name, date)
        yield from ((link, dates) for link in _links(entry))


def _links(entry: Any) -> Iterable[str]:
    for child in entry.children:  # and no deeper, where images and videos have their own
        if child.name in ("loc", "link"):
            if child.get("rel", "alternate") == "alternate":
                yield child.get("href") or child.get_text()
        elif child.name == "guid" and not entry.link and child.get_text().startswith("http"):
            yield child.get_text()


def _resolved(base: str, entries: Iterable[Entry]) -> dict[str, Metadata]:
    found = {resolve(base, link.strip()): dates for link, dates in entries if link.strip()}
    found.pop("", None)
    return dict(islice(found.items(), MAX_ENTRIES))


def _believable(entries: dict[str, Metadata]) -> dict[str, Metadata]:
    days = Counter(str(dates[MODIFIED])[:10] for dates in entries.values() if MODIFIED in dates)
    if len(days) == 1 and days.total() >= MIN_ALIKE:
        for dates in entries.values():
            dates.pop(MODIFIED, None)
    return {url: dates for url, dates in entries.items() if dates}


def _lines(urls: Iterable[str]) -> bytes:
    return "".join([f"{url}\n" for url in urls]).encode()
