"""Plain text, source text and Markdown."""

import re

from w3lib.encoding import html_to_unicode

from crawler.extract.files.content import Content, metadata_of
from crawler.extract.metadata import CONTROLS
from crawler.records import Download

MAX_HEADLINE_LENGTH = 120  # a longer first line is not a title

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(.*?\n)\1[ \t]*(?:\r?\n|\Z)", re.DOTALL)
# A key of YAML or TOML, with its value on the same line or as a list below.
_ENTRY = re.compile(r"^(\w+)[ \t]*[:=][ \t]*(.*(?:\n[ \t]*- .*)*)", re.MULTILINE)
_PROPERTIES = {
    "date": "created",
    "lastmod": "modified",
    "updated": "modified",
    "author": "creator",
    "authors": "creator",
    "tags": "keywords",
    "summary": "description",
}


def decoded(download: Download) -> str:
    declared = download.headers.get("Content-Type", "")
    return html_to_unicode(declared, download.body, url=download.url)[1]


def read_source(download: Download) -> Content:
    text = CONTROLS.sub("", "\n".join(decoded(download).splitlines())).strip()
    return Content(text=text, has_headline=False)


def read_plain(download: Download) -> Content:
    text = read_source(download).text
    lines = (line for line in text[:2000].split("\n") if any(map(str.isalpha, line)))
    headline = next(lines, "").lstrip("# ")
    title = headline if len(headline) <= MAX_HEADLINE_LENGTH else ""
    return Content(text=text, title=title, has_headline=False)


def read_markdown(download: Download) -> Content:
    from markdown_it import MarkdownIt

    text, properties = decoded(download), {}
    if matter := _FRONT_MATTER.match(text):
        text = text[matter.end() :]
        for key, value in _ENTRY.findall(matter[2]):
            properties[_PROPERTIES.get(key.lower(), key.lower())] = _value(value.strip())
    markup = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)
    return Content(markup, title=properties.get("title", ""), metadata=metadata_of(properties))


def _value(written: str) -> str:
    """A list's items are joined by semicolons."""
    if written.startswith("[") and written.endswith("]"):
        items = written[1:-1].split(",")
    elif written.startswith("- "):
        items = [line.strip().removeprefix("- ") for line in written.splitlines()]
    else:
        items = [written]
    return ";".join(re.sub(r"""^(["'])(.*)\1$""", r"\2", item.strip()) for item in items)
