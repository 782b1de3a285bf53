"""Sitemaps, RSS and Atom, known by their content: servers give them every type there is."""

import re
import zlib
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any, NamedTuple

from crawler.media import MAX_SITEMAP_BYTES
from crawler.urls import resolve
from orbcore.dates import iso_date, parse_date
from orbcore.store.metadata import MODIFIED, PUBLISHED, Metadata

MAX_ENTRIES = 50_000  # as the sitemap protocol allows
MAX_STAMP_LENGTH = 64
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


class Entry(NamedTuple):
    dates: Metadata
    stamp: str  # its latest date as it was written, which changes when the page does


class Sitemap(NamedTuple):
    pages: bytes  # URLs, each ended by \n
    listings: bytes
    dates: dict[str, Metadata]  # by URL
    stamps: bytes  # a line for each URL
    is_feed: bool = False


def read_sitemap(url: str, body: bytes, plain: bool) -> Sitemap | None:
    """With `plain`, text that is only URLs counts too."""
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES)
    if root := _ROOT.match(body[:10_000]):
        entries = _resolved(url, _entries(body, root[2]))
        urls, stamps = _lines(entries), _lines(entry.stamp for entry in entries.values())
        if root[2] == b"sitemapindex":
            return Sitemap(b"", urls, {}, stamps)
        return Sitemap(urls, b"", _believable_dates(entries), stamps, is_feed=root[2] != b"urlset")
    if plain and re.match(rb"(?:\xef\xbb\xbf)?\s*https?://", body):
        lines = body.decode("utf-8-sig", "replace").split()
        if 2 * sum(line.startswith(("http://", "https://")) for line in lines) > len(lines):
            entries = _resolved(url, ((line, Entry({}, "")) for line in lines if "://" in line))
            return Sitemap(_lines(entries), b"", {}, b"")
    return None


def _entries(body: bytes, root: bytes) -> Iterable[tuple[str, Entry]]:
    from lxml import etree  # few crawls need it

    mended = _BARE_AMPERSAND.sub(
        lambda found: found[1] or b"&amp;", body.lstrip(b"\xef\xbb\xbf \t\r\n")
    )
    tree = etree.fromstring(mended, etree.XMLParser(recover=True, resolve_entities=False))
    wanted = _ENTRIES.get(root, "item")
    for element in (one for one in tree.iter("*") if _name(one) == wanted):
        dates: Metadata = {}
        written: dict[str, str] = {}
        for child in element.iterdescendants("*"):
            if (name := _DATES.get(_name(child))) and (
                text := " ".join((child.text or "").split())
            ):
                written.setdefault(name, text)
                if name not in dates and (date := iso_date(child.text)):
                    dates[name] = date
        stamp = written.get(MODIFIED) or written.get(PUBLISHED, "")
        yield from ((link, Entry(dates, stamp[:MAX_STAMP_LENGTH])) for link in _links(element))


def _name(element: Any) -> str:
    """Without its namespace, or a prefix that was never declared."""
    return str(element.tag.rpartition("}")[2].rpartition(":")[2])


def _links(entry: Any) -> list[str]:
    links, guids = [], []
    for child in entry.iterchildren("*"):  # and no deeper, where images and videos have their own
        name, text = _name(child), child.text or ""
        if name in ("loc", "link") and child.get("rel", "alternate") == "alternate":
            links.append(child.get("href") or text)
        elif name == "guid" and text.startswith("http"):
            guids.append(text)
    return links or guids


def _resolved(base: str, entries: Iterable[tuple[str, Entry]]) -> dict[str, Entry]:
    """Entries for parts of one page, as a changelog's are, become one with the latest stamp."""
    found: dict[str, Entry] = {}
    for link, entry in entries:
        if link.strip() and (url := resolve(base, link.strip())):
            if url in found:
                entry = entry._replace(stamp=max(found[url].stamp, entry.stamp, key=_unix_time))
            found[url] = entry
    return dict(islice(found.items(), MAX_ENTRIES))


def _unix_time(stamp: str) -> float:
    return date.timestamp() if (date := parse_date(stamp)) else 0


def _believable_dates(entries: dict[str, Entry]) -> dict[str, Metadata]:
    by_url = {url: entry.dates for url, entry in entries.items()}
    days = Counter(str(dates[MODIFIED])[:10] for dates in by_url.values() if MODIFIED in dates)
    if len(days) == 1 and days.total() >= MIN_ALIKE:
        for dates in by_url.values():
            dates.pop(MODIFIED, None)
    return {url: dates for url, dates in by_url.items() if dates}


def _lines(texts: Iterable[str]) -> bytes:
    return "".join([f"{text}\n" for text in texts]).encode()
