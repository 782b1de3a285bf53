"""The one table of readers, for a crawl, an import and `add`, and which one a download needs."""

import re
from collections.abc import Callable
from html import escape

from crawler.extract.files import epub, office, opendocument, pdf, sheets, text
from crawler.extract.files.archives import OLE, ZIP, kind_of_archive
from crawler.extract.files.content import Content
from crawler.extract.files.titles import file_name, title_of
from crawler.extract.html import Parsed, as_title, parse
from crawler.extract.metadata import one_line
from crawler.media import MEDIA_TYPES, Kind, ending, is_text, kind_of
from crawler.records import Download, Reading
from orbcore.store.documents import ASIDE, CONTENT, NAVIGATION, Document
from orbcore.store.metadata import DESCRIPTION, FILETYPE, MEDIA_TYPE, TAGS

READERS: dict[Kind, Callable[[Download], Content]] = {
    Kind.PDF: pdf.read,
    Kind.DOCX: office.read_document,
    Kind.PPTX: office.read_slides,
    Kind.ODT: opendocument.read,
    Kind.ODP: opendocument.read,
    Kind.XLSX: sheets.read_workbook,
    Kind.XLS: sheets.read_workbook,
    Kind.ODS: sheets.read_workbook,
    Kind.CSV: sheets.read_delimited,
    Kind.TSV: sheets.read_delimited,
    Kind.EPUB: epub.read,
    Kind.MARKDOWN: text.read_markdown,
    Kind.TEXT: text.read_plain,
    Kind.SOURCE: text.read_source,
}

# What several files share, as versions of one do, is no site's template.
_AS_CONTENT = bytes(role if role & NAVIGATION else role | CONTENT for role in range(256))
_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|!--|p>)", re.I)
_XHTML_ROOT = re.compile(rb"""<html\s[^<>]*xmlns=["']http://www.w3.org/1999/xhtml""")


def sniff(download: Download, declared: str) -> Kind | None:
    """As browsers do, the first bytes decide where the server has not said. They also overrule
    it for the formats that they make sure of."""
    body, kind = download.body, kind_of(download.url, declared)
    if body.startswith(b"%PDF-"):
        return Kind.PDF
    if body.startswith((ZIP, OLE)) and (packed := kind_of_archive(body)):
        return packed
    if kind is Kind.HTML or (kind is Kind.XML and _XHTML_ROOT.search(body, 0, 2000)):
        return Kind.HTML
    if kind in (None, Kind.UNKNOWN, Kind.TEXT) and "Content-Disposition" in download.headers:
        kind = kind_of("/" + file_name(download), declared)
    if kind in (Kind.UNKNOWN, Kind.XLS) or not (kind or declared):
        if _MARKUP.match(body):  # web applications export their tables so, under Excel's name
            return Kind.HTML
        if kind and is_text(body):
            return Kind.CSV if kind is Kind.XLS else Kind.SOURCE
    if kind is Kind.UNKNOWN or (kind is Kind.SOURCE and not is_text(body)):
        return None
    return kind


def read_as(download: Download, kind: Kind, reading: Reading, requested: str) -> Parsed:
    url, headers, body = download.url, download.headers, download.body
    language = headers.get("Content-Language", "")
    logged_in_at = requested if download.login else ""
    if kind is Kind.HTML:
        declared = headers.get("Content-Type", "")
        return parse(url, body, declared, language, reading, logged_in_at, download.rendered)
    content, name = READERS[kind](download), file_name(download)
    if content.markup is None:
        parsed = Parsed(Document(url.encode(), text=content.text.encode(errors="replace")))
    else:
        page = f'<html lang="{escape(content.language)}"><body><main>{content.markup}</main>'
        encoded = page.encode(errors="replace")
        parsed = parse(url, encoded, "text/html;charset=utf-8", language, None, logged_in_at)
    title = as_title(title_of(content, parsed.document, name))
    filetype = (ending(name) or Kind.TEXT.value) if kind is Kind.SOURCE else kind.value
    metadata = {**content.metadata, MEDIA_TYPE: MEDIA_TYPES[kind][0], FILETYPE: filetype}
    roles = parsed.document.roles.translate(_AS_CONTENT)
    document = parsed.document._replace(title=title, roles=roles).with_metadata(metadata)
    # A name that is in the URL is searched there.
    names = [name] if "Content-Disposition" in headers else []
    return parsed._replace(document=_with_asides(document, [*names, *content.asides]))


def _with_asides(document: Document, asides: list[str]) -> Document:
    """These, its tags and its description. Text with no blocks can have none."""
    for value in map(document.metadata.get, (TAGS, DESCRIPTION)):
        asides += map(str, value) if isinstance(value, list) else [str(value or "")]
    block = ", ".join(dict.fromkeys(filter(None, map(one_line, asides))))
    if not (block and document.roles):
        return document
    text = b"%s%s\n" % (document.text, block.encode())
    return document._replace(text=text, roles=document.roles + bytes([ASIDE]))
