"""Where a page's links lead."""

import re
from functools import lru_cache
from itertools import repeat
from urllib.parse import quote

import numpy as np

from crawler.extract.scanned import Scanned, unescaped_lines
from crawler.urls import MAX_URL_LENGTH, resolve

MAX_TARGETS = 50_000  # distinct URLs that one page links to
MAX_CACHED_LINKS = 2048  # for each folder

# A link that only goes up, or to the root, and names folders needs no URL parser. Most are such.
_PLAIN_LINK = re.compile(rb"(/|(?:\.\./)*+)((?:\w[\w.-]*+/)*+(?:\w[\w.-]*+)?)")


def links_of(
    url: str, base: str, scanned: Scanned, encoding: str, routes: bool
) -> tuple[bytes, bytes]:
    """A document's `targets` and `links`."""
    hrefs = unescaped_lines(scanned.hrefs)
    if not (encoding.startswith("utf") or scanned.hrefs.isascii()):
        hrefs = [_with_query_in(encoding, href.decode()) for href in hrefs]

    def from_page(href: bytes) -> bytes:
        return resolve(base, href.decode(), routes).encode() if href or base != url else b""

    # Only an empty link or a bare query depends on more of the base than its folder.
    in_folder = _folder(base.partition("#")[0].partition("?")[0].rpartition("/")[0] + "/")
    if routes:
        resolved = [from_page(href) if _leaves_route(href) else b"" for href in hrefs]
    else:
        resolved = [from_page(href) if (to := in_folder[href]) is None else to for href in hrefs]
    found = dict.fromkeys(resolved)
    found.pop(b"", None)
    found.pop(url.encode(), None)
    targets = dict(zip(found, range(MAX_TARGETS), strict=False))
    indexes = map(targets.get, resolved, repeat(-1))
    scanned.links[:, 0] = column = np.fromiter(indexes, np.int64, len(hrefs))
    return b"\n".join([*targets, b""]), scanned.links.compress(column >= 0, axis=0).tobytes()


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


class _Folder(dict[bytes, bytes | None]):
    """A cache of resolved links for one folder, as its pages share most of them."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._parents = [resolve(url, "./").encode()]
        while self._parents[-1].count(b"/") > 3:
            self._parents.append(self._parents[-1][:-1].rpartition(b"/")[0] + b"/")

    def __missing__(self, href: bytes) -> bytes | None:
        if len(self) > MAX_CACHED_LINKS:
            self.clear()
        if href.lstrip()[:1] in b"?":
            target = None
        elif (plain := _PLAIN_LINK.fullmatch(href)) and self._parents[0]:
            up = -1 if plain[1] == b"/" else min(len(plain[1]) // 3, len(self._parents) - 1)
            target = self._parents[up] + plain[2]
            if len(target) > MAX_URL_LENGTH:
                target = b""
        else:
            target = resolve(self._url, href.decode()).encode()
        self[href] = target
        return target


_folder = lru_cache(maxsize=128)(_Folder)
