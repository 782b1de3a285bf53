"""The formats of the classic test collections: TREC's SGML and SMART."""

import re
import warnings
from collections.abc import Iterable, Iterator

from crawler.importers.records import NOT_TEXT, TOO_LONG, Bad, Record, Unlinked, plain
from orbcore.store.links import with_links
from orbcore.textfiles import MAX_RECORD_LENGTH, is_garbled, smart_records

TREC_TAG = re.compile(r"(</?DOC(?:\s[^<>]*)?>)", re.IGNORECASE)
_TITLES = ["title", "headline", "head", "hl", "ti", "doctitle"]
_NOT_TEXT = ["docno", "docid", "docoldno", "dochdr", "fileid", "script", "style"]
_CITATION = "5"  # the kind of cross-reference, in a SMART .X field, that is a direct link


def read_trec(lines: Iterable[str]) -> Iterator[Record]:
    start = size = 0
    is_truncated = False
    parts: list[str] = []
    for number, line in enumerate(lines, 1):
        for place, part in enumerate(TREC_TAG.split(line)):
            is_tag = place % 2
            if is_tag and part[1] != "/":
                if start:
                    yield Bad(start, "its <DOC> is never closed")
                start, size, parts, is_truncated = number, 0, [part], False
            elif is_tag:
                if start and size > MAX_RECORD_LENGTH:
                    yield Bad(start, TOO_LONG)
                elif start:
                    yield _trec(start, "".join(parts))
                elif not is_truncated:
                    yield Bad(number, "it has no <DOC>")
                start = 0
            elif start and (size := size + len(part)) <= MAX_RECORD_LENGTH:
                parts.append(part)
        if len(line) > MAX_RECORD_LENGTH:  # it was truncated, perhaps with its end tag
            yield Bad(start or number, TOO_LONG)
            start, is_truncated = 0, True
    if start:
        yield Bad(start, "its <DOC> is never closed")


def _trec(line: int, markup: str) -> Record:
    from bs4 import BeautifulSoup, ParserRejectedMarkup

    if is_garbled(markup):
        return Bad(line, NOT_TEXT)
    try:
        with warnings.catch_warnings(action="ignore"):  # it remarks on text that looks like XML
            soup = BeautifulSoup(markup, "html.parser")
    except ParserRejectedMarkup:
        return Bad(line, "its markup cannot be parsed")
    number, document = soup.find("docno"), soup.find("doc")
    id = number.get_text() if number else str(document.get("id", "") if document else "")
    if not id.strip():
        return Bad(line, "it has no <DOCNO>")
    for element in soup.find_all(_NOT_TEXT):
        element.extract()
    heading = soup.find(_TITLES)
    title = heading.extract().get_text(" ") if heading else ""
    return plain(line, id.strip(), title, soup.get_text("\n", strip=True))


def read_smart(lines: Iterable[str]) -> Iterator[Record]:
    for line, id, fields in smart_records(lines):
        if len(id) + sum(map(len, fields.values())) >= MAX_RECORD_LENGTH:
            yield Bad(line, TOO_LONG)
            continue
        title, abstract = fields.pop("T", ""), fields.pop("W", "")
        if abstract.startswith(title + "\n"):  # Cranfield repeats it
            abstract = abstract.removeprefix(title).strip()
        rows = map(str.split, fields.pop("X", "").splitlines())
        linked = [row[0] for row in rows if row[1:2] == [_CITATION] and row[0].isdecimal()]
        record = plain(line, id, title, "\n".join(filter(None, [abstract, *fields.values()])))
        if linked and isinstance(record, Unlinked):
            yield with_links(record.document, [one.encode() for one in linked if one != id])
        else:
            yield record
