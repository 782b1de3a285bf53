"""One HTML page's title, text, fragments and links, read as a browser reads them."""

import html
import re
from functools import lru_cache

import numpy as np
from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from crawler.extraction.scan import Scanned, scan
from crawler.urls import resolve
from store.documents import ROLE_BITS, Document, Role

LONGEST_TITLE = 500  # characters; an unclosed <title> swallows the whole page

_CONTROLS = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\xad]")
_LANGUAGE = re.compile("[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*")


def extract(url: str, body: bytes, content_type: str = "", language: str = "") -> Document:
    """`language` is the server's Content-Language, which the page's own declaration overrides."""
    tree = LexborHTMLParser(html_to_unicode(content_type, body, url=url)[1])
    # A script can hold its own end tag, which the scan would take for its end.
    tree.strip_tags(["script"])
    root = tree.root
    assert root is not None  # the parser makes one even from nothing
    scanned = scan((root.html or "").encode())
    declared = _LANGUAGE.match(
        (root.attrs.get("lang") or root.attrs.get("xml:lang") or language).strip()
    )
    return Document(
        url.encode(),
        b"",
        _title(tree, scanned),
        declared[0].encode() if declared else b"",
        scanned.text,
        scanned.roles,
        *_fragments(scanned),
        *_links(url, _base(url, tree), scanned),
    )


def _title(tree: LexborHTMLParser, scanned: Scanned) -> bytes:
    element = tree.css_first("title:not(svg *)")
    title = _CONTROLS.sub("", element.text() if element else "").strip()
    if not title:
        blocks = zip(scanned.text.split(b"\n"), scanned.roles, strict=False)
        headings = (text for text, role in blocks if Role.H1 <= role & ROLE_BITS <= Role.H6)
        title = next(headings, b"").decode()
    return " ".join(title.split())[:LONGEST_TITLE].encode()


def _base(url: str, tree: LexborHTMLParser) -> str:
    for element in tree.tags("base"):
        if "href" in element.attrs:
            return resolve(url, element.attrs["href"] or "") or url
    return url


def _lines(escaped: bytes) -> list[bytes]:
    if b"&" in escaped:
        escaped = html.unescape(escaped.decode()).encode()
    return escaped.split(b"\n")[:-1]


def _fragments(scanned: Scanned) -> tuple[bytes, bytes]:
    first: dict[bytes, int] = {}
    for name, offset in zip(_lines(scanned.names), scanned.offsets.tolist(), strict=True):
        first.setdefault(name, offset)
    first.pop(b"", None)
    return b"\n".join([*first, b""]), np.array([*first.values()], "<u4").tobytes()


def _links(url: str, base: str, scanned: Scanned) -> tuple[bytes, bytes]:
    hrefs = _lines(scanned.hrefs)
    folder = base.partition("?")[0].rpartition("/")[0] + "/"
    own = url.encode()
    targets: dict[bytes, int] = {}
    indexes = dict.fromkeys(hrefs, -1)
    for href in indexes:
        # Only an empty link or a bare query depends on more of the base than its folder.
        target = _resolve(base if href.lstrip()[:1] in b"?" else folder, href)
        if target and target != own:
            indexes[href] = targets.setdefault(target, len(targets))
    column = np.fromiter(map(indexes.__getitem__, hrefs), np.int64, len(hrefs))
    scanned.links[:, 0] = column
    return b"\n".join([*targets, b""]), scanned.links[column >= 0].tobytes()


@lru_cache(maxsize=1 << 15)  # pages in one folder share most of their links
def _resolve(base: str, href: bytes) -> bytes:
    return resolve(base, href.decode()).encode()
