"""Sitemaps, RSS and Atom, known by their content: servers give them every type there is."""

import re
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from crawler.media import MAX_SITEMAP_BYTES
from crawler.urls import resolve

MAX_ENTRIES = 50_000  # as the sitemap protocol allows

# The first element, after any byte order mark, declaration, style sheet or comment.
_ROOT = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?[^>]*>|<!--.*?-->|<!DOCTYPE[^>]*>)*+"
    rb"(<(?:\w+:)?(urlset|sitemapindex|rss|feed|RDF)[\s>/])",
    re.DOTALL,
)
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?\]\]>)|&(?!(?:amp|lt|gt|quot|apos|#\w+);)", re.S)
_ENTRIES = {b"urlset": "url", b"sitemapindex": "sitemap", b"feed": "entry"}


class Sitemap(NamedTuple):
    pages: bytes  # URLs, each ended by \n
    listings: bytes


def read_sitemap(url: str, body: bytes, plain: bool) -> Sitemap | None:
    """With `plain`, text that is only URLs counts too."""
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_SITEMAP_BYTES)
    if root := _ROOT.match(body[:10_000]):
        found = _resolved(url, _links(body, root[2]))
        return Sitemap(b"", found) if root[2] == b"sitemapindex" else Sitemap(found, b"")
    if plain and re.match(rb"(?:\xef\xbb\xbf)?\s*https?://", body):
        lines = body.decode("utf-8-sig", "replace").split()
        if 2 * sum(line.startswith(("http://", "https://")) for line in lines) > len(lines):
            return Sitemap(_resolved(url, (line for line in lines if "://" in line)), b"")
    return None


def _links(body: bytes, root: bytes) -> Iterable[str]:
    from bs4 import BeautifulSoup  # few crawls need it, and it is slow to import

    mended = _BARE_AMPERSAND.sub(
        lambda found: found[1] or b"&amp;", body.lstrip(b"\xef\xbb\xbf \t\r\n")
    )
    for entry in BeautifulSoup(mended, "xml").find_all(_ENTRIES.get(root, "item")):
        for child in entry.children:  # and no deeper, where images and videos have their own
            name = getattr(child, "name", None)
            if name in ("loc", "link"):
                attributes = getattr(child, "attrs", {})
                if attributes.get("rel", "alternate") == "alternate":
                    yield str(attributes.get("href") or child.get_text())
            elif name == "guid" and not entry.link and child.get_text().startswith("http"):
                yield child.get_text()


def _resolved(base: str, links: Iterable[str]) -> bytes:
    urls = dict.fromkeys(resolve(base, link.strip()) for link in links if link.strip())
    return "".join([f"{url}\n" for url in urls if url][:MAX_ENTRIES]).encode()
