"""Where a page's links lead."""

import re
from functools import lru_cache
from urllib.parse import quote

from crawler.extract.lines import distinct, joined
from crawler.extract.scanned import Scanned, unescaped
from crawler.urls import resolve

MAX_TARGETS = 50_000  # distinct URLs that one page links to
MAX_CACHED_LINKS = 1 << 15


def links_of(
    url: str, base: str, scanned: Scanned, encoding: str, routes: bool
) -> tuple[bytes, bytes]:
    """A document's `targets` and `links`."""
    written = distinct(scanned.hrefs, len(scanned.links))
    hrefs = unescaped(written.lines)
    if not (encoding.startswith("utf") or scanned.hrefs.isascii()):
        hrefs = b"\n".join([_with_query_in(encoding, href) for href in hrefs.decode().split("\n")])

    def from_page(href: bytes) -> bytes:
        if routes and not _leaves_route(href):
            return b""
        return resolve(base, href.decode(), routes).encode() if href or base != url else b""

    folder = _folder(base.partition("#")[0].partition("?")[0].rpartition("/")[0])
    if routes or not folder:
        resolved = [*map(from_page, hrefs.split(b"\n")[:-1]), b""]
    else:
        hrefs, unusual = joined(folder, hrefs, len(written.firsts))
        resolved = hrefs.split(b"\n")
        for place in unusual:
            href = resolved[place]
            is_whole = href.startswith((b"http://", b"https://"))
            resolved[place] = _normal(href) if is_whole else from_page(href)

    left_out = [b"", url.encode()]
    found = distinct(b"\n".join(left_out + resolved), len(left_out) + len(written.firsts))
    *_, targets = found.lines.split(b"\n", len(left_out))
    scanned.links[:, 0] = found.numbers[len(left_out) :].take(written.numbers) - len(left_out)
    if len(found.firsts) > len(left_out) + MAX_TARGETS:
        targets = b"\n".join([*targets.split(b"\n")[:MAX_TARGETS], b""])
    is_kept = scanned.links[:, 0] < MAX_TARGETS  # a negative number has wrapped around
    return targets, scanned.links.compress(is_kept, axis=0).tobytes()


@lru_cache(maxsize=256)
def _folder(url: str) -> bytes:
    return resolve(f"{url}/", "./").encode()


@lru_cache(maxsize=MAX_CACHED_LINKS)
def _normal(url: bytes) -> bytes:
    return resolve(url.decode(), "").encode()


def _leaves_route(href: bytes) -> bool:
    """A link to a place in the page, such as `#top`, would otherwise lead out of its route."""
    return not href.startswith(b"#") or href.startswith((b"#/", b"#!"))


def _with_query_in(encoding: str, href: str) -> bytes:
    """A browser writes a link's query in its page's encoding, and the rest in UTF-8."""
    place, mark, query = href.partition("?")
    escaped = re.sub(
        "[^\0-\x7f]+", lambda run: quote(run[0], "", encoding, "xmlcharrefreplace"), query
    )
    return (place + mark + escaped).encode()
