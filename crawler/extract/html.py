"""One HTML page's title, text, fragments and links, read as a browser reads them."""

import html
import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser
from stringzilla import contains
from w3lib.encoding import html_to_unicode

from crawler.extract import bylines, head, linked_data, loops, markup
from crawler.extract.lexing import Table
from crawler.extract.lines import distinct
from crawler.extract.metadata import Fields, fields_of, metadata_of, one_line
from crawler.extract.normalize import normalize
from crawler.extract.scanned import Scanned, scan, unescaped
from crawler.extract.targets import links_of
from crawler.media import media_type
from crawler.policies import logins
from crawler.records import Reading
from crawler.urls import resolve
from orbcore.store.documents import ASIDE, ROLE_BITS, Document, Role, declarations
from orbcore.store.metadata import DESCRIPTION

MAX_TITLE_LENGTH = 500  # characters; an unclosed <title> swallows the whole page

_XML_SYNTAX = re.compile(
    r"<!--.*?-->|<!\[CDATA\[(?P<text>.*?)\]\]>"
    r"""|<(?P<empty>(?!br\b)[\w:-]++)(?P<attributes>(?:[^<>"'/]|"[^"<]*"|'[^'<]*')*+)/>""",
    re.DOTALL,
)
_LINKED_DATA = 'script[type^="application/ld+json"]'
_LANGUAGE = re.compile("[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*")


class Parsed(NamedTuple):
    document: Document
    base: str = ""
    hrefs: bytes = b""  # as they are written
    head: bytes = b""  # see `crawler.extract.head`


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
    encoding, source = decoded(url, body, content_type)
    has_linked_data = contains(body, b"ld+json")
    needs_tree = logged_in_at or (reading and reading.selectors())
    # Interpreted, `normalize` is far slower than the parser.
    if not (needs_tree or loops.interpreting) and (regular := normalize(utf8 := source.encode())):
        linked = _linked_data(_tree_of_parts(utf8, regular.dropped)) if has_linked_data else []
        scanned = scan(regular.html, rendered)
        tree = LexborHTMLParser(regular.html) if scanned.has_bylines else None
    else:
        tree = LexborHTMLParser(source)
        linked = _linked_data(tree) if has_linked_data else []
        scanned = scan(_serialised(tree, reading, logged_in_at), rendered)
    root = next(iter(head.elements(scanned.head, b"html", b"lang=")), {})
    declared = _LANGUAGE.match((root.get("lang") or root.get("xml:lang") or language).strip())
    base = _base(url, scanned)
    metadata, keywords = metadata_of(_fields(url, tree, scanned, linked))
    title = _title(scanned)
    scanned = _with_asides(scanned, str(metadata.get(DESCRIPTION, "")), keywords)
    document = Document(
        url.encode(),
        b"",
        title,
        declarations(declared[0] if declared else "", metadata, scanned.nesting, scanned.structure),
        scanned.text,
        scanned.roles,
        *_fragments(scanned),
        *links_of(url, base, scanned, encoding, rendered),
    )
    return Parsed(document, base, scanned.hrefs, scanned.head)


def decoded(url: str, body: bytes, content_type: str) -> tuple[str, str]:
    """Its encoding, and its source in HTML's syntax."""
    encoding, source = html_to_unicode(content_type, body, url=url)
    is_xml = media_type(content_type).endswith("xml")
    return encoding, _XML_SYNTAX.sub(_in_html_syntax, source) if is_xml else source


def _tree_of_parts(source: bytes, spans: Table) -> LexborHTMLParser:
    return LexborHTMLParser(b"".join([source[start:end] for start, end in spans.tolist() if end]))


def _linked_data(tree: LexborHTMLParser) -> list[str]:
    return [script.text() for script in tree.css(_LINKED_DATA)]


def _serialised(tree: LexborHTMLParser, reading: Reading | None, logged_in_at: str) -> bytes:
    # A script can hold its own end tag, which the scan would take for its end.
    tree.strip_tags(["script"])
    if logged_in_at:
        logins.unlink_buttons(tree, logged_in_at)
    if reading:
        _mark_selected(tree, reading)
    return ((tree.root and tree.root.html) or "").encode()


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


def _fields(url: str, tree: LexborHTMLParser | None, scanned: Scanned, linked: list[str]) -> Fields:
    """JSON-LD is trusted most, and then meta tags."""
    metas = unescaped(scanned.metas).decode().split("\n")
    fields = fields_of(zip(metas[::2], metas[1::2], strict=False))
    if linked:
        fields |= fields_of(linked_data.statements(url, linked))
    if tree and scanned.has_bylines:
        fields = fields_of(bylines.statements(url, tree, fields)) | fields
    return fields


def _title(scanned: Scanned) -> bytes:
    title = one_line(head.title(scanned.head))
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
    alts = zip(unescaped(scanned.alts).split(b"\n"), scanned.alt_links.tolist(), strict=False)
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


def _base(url: str, scanned: Scanned) -> str:
    for attributes in head.elements(scanned.head, b"base", b"<base "):
        if "href" in attributes:
            return resolve(url, attributes["href"]) or url
    return url


def _fragments(scanned: Scanned) -> tuple[bytes, bytes]:
    """The first of each name. The empty line that is put before them takes any with no name."""
    names = distinct(b"\n" + scanned.names, 1 + len(scanned.offsets))
    offsets = scanned.offsets.take(names.firsts[1:] - 1)
    return unescaped(names.lines[1:]), offsets.tobytes()
