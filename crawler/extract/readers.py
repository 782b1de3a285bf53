"""Which reader a download needs."""

import re
from urllib.parse import unquote

from crawler.extract import files
from crawler.extract.html import Parsed, parse
from crawler.media import Kind, kind_of
from crawler.records import Download, Reading

_MARKUP = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|head|body|title|!--|p>)", re.I)
_XHTML_ROOT = re.compile(rb"""<html\s[^<>]*xmlns=["']http://www.w3.org/1999/xhtml""")


def sniff(download: Download, declared: str) -> Kind | None:
    """As browsers do, the first bytes decide where the server has not said."""
    kind = kind_of(download.url, declared)
    if download.body.startswith(b"%PDF-"):
        return Kind.PDF
    if kind is Kind.XML and _XHTML_ROOT.search(download.body, 0, 2000):
        return Kind.HTML
    return Kind.HTML if not (kind or declared) and _MARKUP.match(download.body) else kind


def read_as(download: Download, kind: Kind | None, reading: Reading, requested: str) -> Parsed:
    url, headers, body = download[:3]
    declared, language = headers.get("Content-Type", ""), headers.get("Content-Language", "")
    logged_in_at = requested if download.login else ""
    if kind is Kind.HTML:
        return parse(url, body, declared, language, reading, logged_in_at)
    if kind is Kind.MARKDOWN:
        markup = files.markdown_as_html(body, declared)
        parsed = parse(url, markup, "text/html;charset=utf-8", language, None, logged_in_at)
    elif kind is Kind.PDF:
        parsed = Parsed(files.read_pdf(url, body))
    else:
        parsed = Parsed(files.read_text(url, body, declared))
    document = parsed.document
    path = url.partition("?")[0]
    title = document.title or unquote(path.rstrip("/").rpartition("/")[2]).encode()
    # `filetype:` goes by the URL's ending, so one that has none is given it as a fragment.
    named = b"" if path.lower().endswith(f".{kind}") else f"{url}#.{kind}".encode()
    return parsed._replace(document=document._replace(title=title, url=named))
