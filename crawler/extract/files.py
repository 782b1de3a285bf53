"""Pages that are not HTML: PDF, plain text and Markdown."""

import re
from html import escape

from w3lib.encoding import html_to_unicode

from crawler.extract.html import CONTROLS, as_title
from orbcore.store.documents import Document

MAX_HEADLINE_LENGTH = 120  # a longer first line is not a title

_FRONT_MATTER = re.compile(r"---\r?\n(.*?\n)---\r?\n", re.DOTALL)
_TITLE = re.compile(r"""^title:[ \t]*["']?(.*?)["']?\s*$""", re.MULTILINE)


def read_pdf(url: str, body: bytes) -> Document:
    import pypdfium2

    with pypdfium2.PdfDocument(body) as pdf:
        texts = []
        for page in pdf:
            # PDFium marks a word that is hyphenated at a line's end.
            texts.append(page.get_textpage().get_text_range().replace("\ufffe", ""))
            page.close()
        return _plain(url, "\n\n".join(texts), pdf.get_metadata_value("Title"))


def read_text(url: str, body: bytes, content_type: str) -> Document:
    return _plain(url, html_to_unicode(content_type, body, url=url)[1])


def markdown_as_html(body: bytes, content_type: str) -> bytes:
    from markdown_it import MarkdownIt

    text, title = html_to_unicode(content_type, body)[1], ""
    if matter := _FRONT_MATTER.match(text):
        text = text[matter.end() :]
        title = "".join(_TITLE.findall(matter[1])[:1])
    markup = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return f"<title>{escape(title)}</title>{markup}".encode()


def _plain(url: str, text: str, title: str = "") -> Document:
    text = CONTROLS.sub("", "\n".join(text.splitlines())).strip()
    lines = (line for line in text[:2000].split("\n") if any(map(str.isalpha, line)))
    headline = next(lines, "")
    if not title.strip() and len(headline) <= MAX_HEADLINE_LENGTH:
        title = headline
    return Document(url.encode(), title=as_title(title), text=text.encode(errors="replace"))
