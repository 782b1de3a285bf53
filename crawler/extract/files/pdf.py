"""PDF: lines become paragraphs by their spacing, and headings by their size or by a bookmark."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from crawler.extract.files.content import (
    DAMAGED,
    ENCRYPTED,
    Content,
    UnreadableError,
    joined,
    link,
    metadata_of,
    page,
    paragraph,
)
from crawler.extract.files.hyphens import BREAK, Hyphens
from crawler.media import UNREAD_PAGES
from crawler.records import Download

if TYPE_CHECKING:
    from crawler.extract.files.pdf_lines import Line

HEADING_SIZE = 1.15  # times the body's, at least
MAX_HEADING_LENGTH = 200
PARAGRAPH_GAP = 1.25  # times the usual distance between lines
FULL_LINE = 0.7  # of the longest in its paragraph; a shorter line was ended on purpose

_DATE = re.compile(r"(?:D:)?(\d{8})(\d{6})?(Z|[-+]\d\d'?\d\d)?")
_UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")  # Chinese and Japanese
_LEADER = re.compile(r"(?<!\.)(?<!\. )(?: ?\.){5,}+ *(\d{1,4})(?:\s|\Z)")  # of a table of contents
_NOT_LETTERS = re.compile(r"[\W\d_]+")


def read(download: Download) -> Content:
    import pypdfium2

    from crawler.extract.files.pdf_lines import lines_of, links_of

    try:
        pdf = pypdfium2.PdfDocument(download.body)
    except pypdfium2.PdfiumError as error:
        locks = pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY
        raise UnreadableError(ENCRYPTED if error.err_code in locks else DAMAGED) from None
    with pdf:
        pages, links, unread = {}, {}, []
        for number in range(1, len(pdf) + 1):
            try:
                with closing(pdf[number - 1]) as one:
                    pages[number] = lines_of(one)
                    links[number] = "".join(map(link, links_of(one)))
            except pypdfium2.PdfiumError:
                unread.append(number)
        if not pages:
            raise UnreadableError(DAMAGED)
        layout = _Layout(pages, _bookmarks(pdf))
        markup = joined(page(number, layout.markup(number) + links[number]) for number in pages)
        metadata = metadata_of(_properties(pdf))
        metadata[UNREAD_PAGES] = [*unread]
        return Content(
            markup, title=_property(pdf, "Title"), metadata=metadata, asides=layout.other_spellings
        )


class _Layout:
    def __init__(self, pages: dict[int, list[Line]], bookmarks: dict[int, dict[str, int]]) -> None:
        self._pages, self._bookmarks = pages, bookmarks
        self.other_spellings: list[str] = []  # of hyphenated words that are in doubt
        sizes: Counter[float] = Counter()
        gaps: Counter[float] = Counter()
        for lines in pages.values():
            for line in lines:
                sizes[line.size] += len(line.text)
            gaps.update(round(_gap(*pair), 1) for pair in pairwise(lines))
        body = max(sizes, key=sizes.__getitem__, default=0)
        self._heading_sizes = sorted(
            (one for one in sizes if one > body * HEADING_SIZE), reverse=True
        )
        self._spacing = max(
            (gap for gap in gaps if 0.9 < gap < 2.5), key=gaps.__getitem__, default=1.2
        )
        texts = [line.text for lines in pages.values() for line in lines]
        is_hyphenated = any(text.endswith(BREAK) for text in texts)
        self._hyphens = Hyphens([_unwrapped(texts)] if is_hyphenated else [])

    def markup(self, number: int) -> str:
        blocks = []
        for lines in self._paragraphs(number):
            text, others = self._hyphens.mend(_unwrapped([line.text for line in lines]))
            self.other_spellings += others
            text, leaders = _LEADER.subn(r" \1\n", text)
            level = self._level(number, lines[0]) if len(text) <= MAX_HEADING_LENGTH else 0
            markup = escape(text).replace("\n", " " if level else "<br>")
            blocks.append(f"<nav>{markup}</nav>" if leaders else paragraph(markup, level))
        return "".join(blocks)

    def _paragraphs(self, number: int) -> Iterator[list[Line]]:
        lines: list[Line] = []
        level = 0
        for line in self._pages[number]:
            previous, level = level, self._level(number, line)
            if lines and not lines[-1].text.endswith(BREAK):
                is_near = -0.5 < _gap(lines[-1], line) <= self._spacing * PARAGRAPH_GAP
                if level != previous or not is_near:
                    yield lines
                    lines = []
            lines.append(line)
        if lines:
            yield lines

    def _level(self, number: int, line: Line) -> int:
        """The largest type is the title's, if it is on the first page."""
        rank = self._heading_sizes.index(line.size) if line.size in self._heading_sizes else None
        if rank == 0 and number == 1:
            return 1
        if number in self._bookmarks and (
            level := self._bookmarks[number].get(_letters(line.text))
        ):
            return level
        return 0 if rank is None or len(_letters(line.text)) < 2 else max(rank + 1, 2)


def _gap(above: Line, below: Line) -> float:
    return (above.baseline - below.baseline) / (max(above.size, below.size) or 1)


def _unwrapped(lines: list[str]) -> str:
    full, parts = FULL_LINE * max(map(len, lines)), []
    for line, following in pairwise(lines):
        if line.endswith(BREAK) or (line.endswith("-") and line[-2:-1].isalnum()):
            parts.append(line)
        elif len(line) < full:
            parts.append(line + "\n")
        else:
            parts.append(line if _UNSPACED.match(line[-1:] + following[:1]) else line + " ")
    return "".join(parts) + lines[-1]


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower())


def _bookmarks(pdf: Any) -> dict[int, dict[str, int]]:
    """By page: the letters of each one's title, and its level as a heading."""
    found: defaultdict[int, dict[str, int]] = defaultdict(dict)
    with suppress(UnicodeError):
        for bookmark in pdf.get_toc():
            place, title = bookmark.get_dest(), _letters(bookmark.get_title())
            if title and place and (index := place.get_index()) is not None:
                found[index + 1][title] = bookmark.level + 2
    return found


def _property(pdf: Any, name: str) -> str:
    try:
        return str(pdf.get_metadata_value(name))
    except UnicodeError:
        return ""


def _properties(pdf: Any) -> dict[str, str]:
    names = {"creator": "Author", "keywords": "Keywords", "subject": "Subject"}
    properties = {name: _property(pdf, key) for name, key in names.items()}
    for name, key in ("created", "CreationDate"), ("modified", "ModDate"):
        if date := _DATE.match(_property(pdf, key)):
            day, time, zone = date.groups("")
            properties[name] = f"{day}T{time}{zone}".replace("'", "") if time else day
    return properties
