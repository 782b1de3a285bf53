"""One HTML page's title, text, fragments and links, read as a browser reads them."""

import html
import re
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
from selectolax.lexbor import LexborHTMLParser
from stringzilla import contains
from w3lib.encoding import html_to_unicode

from crawler.extract import bylines, linked_data, markup
from crawler.extract.metadata import CONTROLS as CONTROLS
from crawler.extract.metadata import metadata_of, one_line
from crawler.extract.scan import Scanned, scan
from crawler.media import media_type
from crawler.policies import logins
from crawler.records import Reading
from crawler.urls import MAX_URL_LENGTH, resolve
from orbcore.store.documents import ASIDE, ROLE_BITS, Document, Role, declarations
from orbcore.store.metadata import DESCRIPTION

MAX_TITLE_LENGTH = 500  # characters; an unclosed <title> swallows the whole page
MAX_TARGETS = 50_000  # distinct URLs that one page links to
MAX_CACHED_LINKS = 2048  # for each folder

# A link that only goes up, or to the root, and names folders needs no URL parser. Most are such.
_PLAIN_LINK = re.compile(rb"(/|(?:\.\./)*+)((?:\w[\w.-]*+/)*+(?:\w[\w.-]*+)?)")
_XML_SYNTAX = re.compile(
    r"<!--.*?-->|<!\[CDATA\[(?P<text>.*?)\]\]>"
    r"""|<(?P<empty>(?!br\b)[\w:-]++)(?P<attributes>(?:[^<>"'/]|"[^"<]*"|'[^'<]*')*+)/>""",
    re.DOTALL,
)
_LINKED_DATA = 'script[type^="application/ld+json"]'
_LANGUAGE = re.compile("[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*")


class Parsed(NamedTuple):
    document: Document
    tree: LexborHTMLParser | None = None
    base: str = ""
    hrefs: bytes = b""  # as they are written
    preamble: bytes = b""  # holds every meta and link element; quicker to search than the tree


def extract(url: str, body: bytes, content_type: str = "", language: str = "") -> Document:
    """`language` is the server's Content-Language, which the page's own declaration overrides."""
    return parse(url, body, content_type, language).document


def parse(
    url: str,
    body: bytes,
    content_type: str,
    language: str,
    reading: Reading | None = None,
    logged_in_at: str = "",
    rendered: bool = False,
) -> Parsed:
    """`logged_in_at` is the URL as it was requested, if that was with credentials. The links of a
    `rendered` page keep fragments that are routes, such as `#/guide`."""
    encoding, source = html_to_unicode(content_type, body, url=url)
    if media_type(content_type).endswith("xml"):
        source = _XML_SYNTAX.sub(_in_html_syntax, source)
    tree = LexborHTMLParser(source)
    scripts = tree.css(_LINKED_DATA) if contains(body, b"ld+json") else []
    linked = [script.text() for script in scripts]
    # A script can hold its own end tag, which the scan would take for its end.
    tree.strip_tags(["script"])
    root = tree.root
    assert root is not None  # the parser makes one even from nothing
    if logged_in_at:
        logins.unlink_buttons(tree, logged_in_at)
    if reading:
        _mark_selected(tree, reading)
    scanned = scan((root.html or "").encode(), rendered)
    declared = _LANGUAGE.match(
        (root.attrs.get("lang") or root.attrs.get("xml:lang") or language).strip()
    )
    base = _base(url, tree) if b"<base " in scanned.preamble else url
    metas = html.unescape(scanned.metas.decode()).split("\n")
    metadata, keywords = metadata_of(
        linked_data.statements(url, linked) if linked else (),
        zip(metas[::2], metas[1::2], strict=False),
        bylines.statements(url, tree) if scanned.traits & markup.METADATA else (),
    )
    title = _title(tree, scanned)
    scanned = _with_asides(scanned, str(metadata.get(DESCRIPTION, "")), keywords)
    document = Document(
        url.encode(),
        b"",
        title,
        declarations(declared[0] if declared else "", metadata, scanned.nesting),
        scanned.text,
        scanned.roles,
        *_fragments(scanned),
        *_links(url, base, scanned, encoding, rendered),
    )
    return Parsed(document, tree, base, scanned.hrefs, scanned.preamble)


def _in_html_syntax(found: re.Match[str]) -> str:
    """An HTML parser takes `<script/>` for a start tag, and CDATA for a comment. It ignores the end
    tag of a void element, except for `</br>`."""
    if tag := found["empty"]:
        return f"<{tag}{found['attributes']}></{tag}>"
    return html.escape(found["text"] or "")


def as_title(text: str) -> bytes:
    return one_line(text)[:MAX_TITLE_LENGTH].encode()


def _mark_selected(tree: LexborHTMLParser, reading: Reading) -> None:
    content = [element for selector in reading.content for element in tree.css(selector)]
    template = [element for selector in reading.template for element in tree.css(selector)]
    if content and tree.root and tree.root not in content:
        template.append(tree.root)
    for elements, mark in (content, markup.CONTENT_MARK), (template, markup.TEMPLATE_MARK):
        for element in elements:
            element.attrs[mark] = ""


def _title(tree: LexborHTMLParser, scanned: Scanned) -> bytes:
    element = tree.css_first("title:not(svg *)")
    title = one_line(element.text() if element else "")
    if not title:
        blocks = zip(scanned.text.split(b"\n"), scanned.roles, strict=False)
        headings = (text for text, role in blocks if Role.H1 <= role & ROLE_BITS <= Role.H6)
        title = next(headings, b"").decode()
    return as_title(title)


def _with_asides(scanned: Scanned, description: str, keywords: str) -> Scanned:
    """Ends the text with a block for each. A link with no text takes its image's as its anchor."""
    if not (scanned.alts or description or keywords):
        return scanned
    starts: dict[bytes, int] = {}
    end, links = len(scanned.text), scanned.links
    alts = zip(_lines(scanned.alts), scanned.alt_links.tolist(), strict=True)
    for written, link in (*alts, (keywords.encode(), -1)):
        if block := one_line(written.decode()).encode():
            if block not in starts:
                starts[block], end = end, end + len(block) + 1
            if link >= 0 and links[link, 1] == links[link, 2]:
                links[link, 1:3] = starts[block], starts[block] + len(block)
    blocks, roles = [*starts], [ASIDE] * len(starts)
    if description:
        blocks.append(description.encode())
        roles.append(ASIDE | Role.DESCRIPTION)
    return scanned._replace(
        text=scanned.text + b"\n".join([*blocks, b""]), roles=scanned.roles + bytes(roles)
    )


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


def _links(
    url: str, base: str, scanned: Scanned, encoding: str, routes: bool
) -> tuple[bytes, bytes]:
    hrefs = _lines(scanned.hrefs)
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
