"""Documents that come as named fields: rows of JSON or of a table, and items of anyone's spider."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from itertools import batched
from pathlib import Path
from typing import Any
from urllib.parse import quote

from crawler.importers.dates import order_shown
from crawler.importers.fields import PLAIN_TEXTS, Choices, Layout, layout_of
from crawler.importers.markup import marked_up
from crawler.importers.metadata import Fields, as_text, dates_in, flattened, metadata_of, names_of
from crawler.importers.records import (
    TOO_LONG,
    Bad,
    Notice,
    Private,
    Record,
    Skipped,
    Unlinked,
    Unparsed,
    id_fault,
    own_url,
)
from crawler.media import kind_of
from crawler.privacy import LOGIN, PRIVATE_ADDRESS
from crawler.records import Download
from crawler.urls import is_private, resolve
from orbcore.store.display import DisplayRules
from orbcore.store.documents import Document
from orbcore.store.links import with_links
from orbcore.store.metadata import DESCRIPTION
from orbcore.textfiles import MAX_RECORD_LENGTH

LOOK_AHEAD = 1000  # rows, for a date that shows whether days or months come first
MAX_VALUE_LENGTH = 200  # characters; a longer one is text, and not metadata

_NOWHERE = "http://item.invalid/"  # what links are resolved against, where there is no URL
WRAPPERS = ("_source", "fields")  # of Elasticsearch's hits and Django's fixtures
_HTML = re.compile(r"\s*<(?:!doctype html|html|body|article|div|p|h[1-6]|ul)[\s>]", re.IGNORECASE)
_RECORDS = (Bad, Notice, Skipped)
_FALSE = ("", "0", "false", "no", "n")

type Row = Mapping[str, Any]


class ItemReader:
    """Reads the rows of one source. Given a `name`, it numbers rows if the first has no id."""

    def __init__(self, choices: Choices, name: str = "") -> None:
        self.choices, self._name, self.date_order = choices, name, choices.date_order
        self.count, self._is_numbered = 0, False

    def read_all(self, rows: Iterable[tuple[int, Any]]) -> Iterator[Record | Unparsed]:
        """Each row comes with its line. It may be a record already, such as a `Bad`."""
        for batch in batched(rows, LOOK_AHEAD, strict=False):
            if not self.date_order:
                dates = dates_in([row for _, row in batch if isinstance(row, dict)])
                self.date_order = order_shown(dates)
            for line, row in batch:
                yield from [row] if isinstance(row, _RECORDS) else self.read(line, row)

    def read(self, line: int, row: object) -> list[Record | Unparsed]:
        if not isinstance(row, Mapping):
            return [Bad(line, f"it is a {type(row).__name__}, and has no named fields")]
        try:
            return list(self._records(line, row))
        except UnicodeError:
            return [Bad(line, "it is not valid Unicode text")]
        except RecursionError:
            return [Bad(line, "its fields are nested too deeply")]
        except (ValueError, OSError) as error:
            return [Bad(line, str(error))]

    def _records(self, line: int, row: Row) -> Iterator[Record | Unparsed]:
        for wrapper in WRAPPERS:
            if isinstance(row.get(wrapper), dict):
                row = {**row, wrapper: None, **row[wrapper]}
        layout = layout_of(tuple([name for name in row if row[name] is not None]), self.choices)
        self.count += 1
        if self.count == 1 and self._name:
            self._is_numbered = not (layout.id or layout.url or self.choices.id)
            yield from _explained(layout, self._name if self._is_numbered else "")
        if layout.missing:
            lack = f"it has no {layout.missing[0]!r}, only: {', '.join(map(str, row))[:200]}"
            if (self.choices.id and not layout.id) or (self.choices.text and not layout.texts):
                raise ValueError(lack)
            yield Notice(line, lack, layout.missing[0])

        id, url = self._id_and_url(row, layout)
        title = as_text(row[layout.title]) if layout.title else ""
        if not layout.is_exact:
            title = " ".join(title.split())
        fields = flattened([(name, row[name]) for name in layout.others])
        download = _download(row, layout, url, id)
        text, fields = ("", fields) if download else _text(row, layout, fields, self.choices)
        if not (download or text or layout.texts or layout.title or "links" in row):
            raise ValueError(f'{id} has no "title", "text" or "html"')
        if len(title) + len(download.body if download else text) > MAX_RECORD_LENGTH:
            raise ValueError(TOO_LONG)

        if layout.url and not url:  # such as a path
            fields += flattened([(layout.url, row[layout.url])])
        if nested := row.get("metadata"):
            fields += flattened([("" if isinstance(nested, Mapping) else "metadata", nested)])
        metadata, doubts = metadata_of(fields, self.date_order)
        for date, reason in doubts:
            yield Notice(line, f"{date[:40]!r} is kept as text: as a date, it {reason}", reason)
        # The private mark comes first, so that its document is never committed without it.
        if reason := _privacy(row.get("private"), url):
            yield Private(id.encode(), reason)
        if download:
            yield Unparsed(download, id=id, url=url, title=title, metadata=metadata, line=line)
        else:
            own = own_url(id.encode(), url.encode())
            language = as_text(row[layout.language]) if layout.language else ""
            declared = language.replace("\n", " ").encode()
            document = Document(id.encode(), own, title.encode(), declared, text.encode())
            yield _completed(document.with_metadata(metadata), row, _links(row, layout, url))

    def _id_and_url(self, row: Row, layout: Layout) -> tuple[str, str]:
        written = as_text(row[layout.url]).strip() if layout.url else ""
        id = as_text(row[layout.id]) if layout.id else ""
        url = url_of(written, layout)
        if not layout.is_exact:
            id = id.strip() if layout.id != layout.url else ""
        id = id or url or written
        if not id and self._is_numbered:
            id = f"{self._name}:{self.count}"
        if not id:
            raise ValueError('it has no "id" or "url"')
        if fault := id_fault(id.encode(), (url or id).encode()):
            raise ValueError(fault)
        return id, url


def url_of(written: str, layout: Layout) -> str:
    """Nothing, where what is written is no URL."""
    written = as_text(written).strip()
    if layout.is_exact:
        return written if written.startswith(("http://", "https://")) else ""
    return resolve(written, "") if written else ""


def _explained(layout: Layout, numbered_as: str) -> Iterator[Notice]:
    """How the fields were understood, unless that is plain."""
    id = f"{numbered_as}:1 and so on" if numbered_as else layout.id or layout.url
    text = layout.html or ", ".join(layout.texts) or "the other fields"
    others = ", ".join(layout.others[:12])
    if numbered_as or others or not (layout.html or layout.texts):
        said = f"id: {id}; title: {layout.title or 'none'}; text: {text}"
        yield Notice(0, said + (f"; metadata: {others}" if others else ""))


def _text(row: Row, layout: Layout, fields: Fields, choices: Choices) -> tuple[str, Fields]:
    """The text, and the fields that are left for metadata. Unless the text was chosen, no prose
    is left out of it, and a row with no text of its own is found by any of its values."""
    parts = [part for name in layout.texts if (part := as_text(row[name]))]
    has_text, kept = bool(parts), []
    for name, value in fields:
        shared = names_of(name)[1]
        if has_text and (not isinstance(value, str | list) or shared not in ("", DESCRIPTION)):
            kept.append((name, value))
            continue
        words = as_text(value)
        is_prose = not shared and len(words) > MAX_VALUE_LENGTH and not words.startswith("http")
        is_value = not (has_text or shared or isinstance(value, bool) or words.startswith("http"))
        if not choices.text and (is_prose or is_value or shared == DESCRIPTION):
            if not (has_text and words in parts[0]):
                parts.append(words)
            if is_prose:
                continue
        kept.append((name, value))
    return "\n".join(dict.fromkeys(parts)), kept


def _download(row: Row, layout: Layout, url: str, id: str) -> Download | None:
    """What a reader must parse: HTML, a file's bytes, or a file that a `Path` names."""
    for name in (layout.html, *layout.texts):
        if not name or name in PLAIN_TEXTS or not (value := row[name]):
            continue
        url = url or _NOWHERE + quote(id)
        if isinstance(value, os.PathLike):
            with Path(value).open("rb") as file:
                headers = {"Content-Disposition": f"inline; filename={quote(Path(value).name)}"}
                return _file(row, url, file.read(MAX_RECORD_LENGTH + 1), headers)
        if isinstance(value, bytes) and name == layout.html:
            return Download(url, {"Content-Type": "text/html"}, value)  # it names its encoding
        if isinstance(value, bytes):
            return _file(row, url, value, {})
        has_plain_text = not set(layout.texts).isdisjoint(PLAIN_TEXTS)
        if name == layout.html or (not has_plain_text and _HTML.match(as_text(value))):
            # Beside HTML, a plain text is what some program made of it.
            rest = (one for one in layout.texts if one not in (name, *PLAIN_TEXTS))
            parts = [as_text(value), *(escape(as_text(row[one])) for one in rest)]
            body = "<p>".join(parts).encode(errors="replace")
            return Download(url, {"Content-Type": "text/html; charset=utf-8"}, body)
    return None


def _file(row: Row, url: str, body: bytes, headers: dict[str, str]) -> Download:
    vague = "application/octet-stream"
    declared = as_text(row.get("media_type")) or (vague if kind_of(url, vague) else "")
    return Download(url, {**headers, "Content-Type": declared}, body)


def _privacy(mark: Any, url: str) -> str:
    if mark and as_text(mark).lower() not in _FALSE:
        return PRIVATE_ADDRESS if mark == PRIVATE_ADDRESS else LOGIN
    return PRIVATE_ADDRESS if url and is_private(url) else ""


def _completed(document: Document, row: Row, links: list[bytes] | None) -> Record:
    if robots := row.get("robots"):
        document = document.with_display_rules(DisplayRules.parse(str(robots)))
    if isinstance(markup := row.get("markup"), dict):
        return marked_up(document, markup, links or [])
    return Unlinked(document) if links is None else with_links(document, links)


def _links(row: Row, layout: Layout, url: str) -> list[bytes] | None:
    """Where documents have ids of their own, a link that is not plainly a URL is such an id."""
    if isinstance(written := row.get("links"), str):
        written = re.findall(r"[^\s,;|]+", written)
    if not isinstance(written, list | tuple):
        return None
    links = list(map(as_text, written))
    if url and not layout.is_exact:
        links = [resolve(url, one) if "/" in one or not layout.id else one for one in links]
        return [link for link in map(str.encode, links) if not id_fault(link)]
    encoded = list(map(str.encode, links))
    if fault := id_fault(*encoded):
        raise ValueError(fault)
    return encoded
