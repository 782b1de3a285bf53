"""JSON Lines, both ways. An export has BEIR's layout: `_id`, `title`, `text` and `metadata`.

A page that has structure also has `markup`, and one with links has `links`. A private page has
`private`, and one with rules on what may be shown of it has `robots`.
"""

import codecs
import json
from collections.abc import Iterator
from functools import lru_cache
from io import BufferedReader
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec

from crawler.importers.fields import PLAIN_TEXTS, Choices, Layout, layout_of
from crawler.importers.items import ItemReader
from crawler.importers.markup import Markup, markup_of
from crawler.importers.records import TOO_LONG, Bad, Record, Texts, Unparsed, id_fault
from orbcore.store.documents import Document
from orbcore.store.links import with_links
from orbcore.store.metadata import Metadata
from orbcore.textfiles import MAX_RECORD_LENGTH

CHUNK = 1 << 17  # bytes; its rows stay in the processor's cache from decoding to packing
NOT_UTF8 = "it is not UTF-8 text, as JSON must be"

_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


class Row(msgspec.Struct, omit_defaults=True):
    _id: str
    title: str
    text: str
    links: list[str] | None = None
    url: str | None = None
    language: str | None = None
    metadata: Metadata | None = None
    markup: Markup | None = None
    private: str | None = None
    robots: str | None = None


class Nothing(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    pass


def read(file: BufferedReader, reader: ItemReader) -> Iterator[Record | Unparsed]:
    if file.peek(3).startswith(codecs.BOM_UTF8):
        file.read(3)
    first, unread = 1, bytearray()
    while more := file.read1(CHUNK):
        lines, newline, rest = more.rpartition(b"\n")
        if newline:
            chunk = b"".join((unread, lines))
            count = chunk.count(b"\n") + 1
            if plain := _all_plain(chunk, reader.choices):
                reader.count(count)
                yield from plain
            else:
                yield from reader.read_all(_rows(first, chunk))
            first += count
            unread.clear()
        unread += rest
        if len(unread) > MAX_RECORD_LENGTH:
            yield Bad(first, TOO_LONG)
            while unread and not unread.endswith(b"\n"):
                unread[:] = file.readline(CHUNK)
            unread.clear()
            first += 1
    yield from reader.read_all(_rows(first, bytes(unread)))


def _all_plain(chunk: bytes, choices: Choices) -> list[Record] | None:
    """Most rows have only an id, a title, a text and perhaps links. A chunk of only those is read
    column by column, with no Python step for each row."""
    try:
        names = tuple(_decode_names(chunk.partition(b"\n")[0]))
        layout = layout_of(names, choices)
        if not (decoder := _plain_decoder(layout, "links" in names)):
            return None
        rows = decoder.decode_lines(chunk)
    except ValueError, RecursionError:
        return None
    ids, titles, texts = (map(attrgetter(name), rows) for name in ("id", "title", "text"))
    ids = map(str, ids)
    if not layout.is_exact:
        ids, titles = map(str.strip, ids), map(" ".join, map(str.split, titles))
    columns = Texts(*(list(map(str.encode, column)) for column in (ids, titles, texts)))
    if id_fault(*columns.ids):
        return None
    return _linked(columns, rows) if "links" in names else [columns]


def _linked(columns: Texts, rows: list[Any]) -> list[Record] | None:
    links = [[str(link).encode() for link in row.links] for row in rows]
    if id_fault(*chain.from_iterable(links)):
        return None
    return [
        with_links(Document(id, title=title, text=text), targets)
        for id, title, text, targets in zip(*columns, links, strict=True)
    ]


@lru_cache(maxsize=64)
def _plain_decoder(layout: Layout, has_links: bool) -> msgspec.json.Decoder[Any] | None:
    """For rows with just the fields of this layout, if it is that simple."""
    is_plain = len(layout.texts) == 1 and layout.texts[0] in PLAIN_TEXTS
    if not (layout.id and is_plain) or layout.url or layout.others or layout.missing:
        return None
    names = {"id": layout.id, "title": layout.title or "title", "text": layout.texts[0]}
    fields: list[Any] = [("links", list[str | int])] if has_links else []
    fields += (
        ("id", str | int),
        ("text", str),
        ("title", str, ""),
        ("metadata", Nothing | None, None),
    )
    row = msgspec.defstruct("PlainRow", fields, rename=names, gc=False, forbid_unknown_fields=True)
    return msgspec.json.Decoder(row)


def _rows(first: int, chunk: bytes) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(chunk.splitlines(), first):
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                yield number, _decoded(line)
            except UnicodeError:
                yield number, Bad(number, NOT_UTF8)
            except (ValueError, RecursionError) as error:
                yield number, Bad(number, str(error))


def _decoded(line: bytes) -> Any:
    """Python writes NaN for a missing number, though JSON has no such thing."""
    return json.loads(line) if b": NaN" in line else msgspec.json.decode(line)


def line_of(document: Document, private: str | None) -> bytes:
    row = Row(
        document.id.decode(),
        document.title.decode(),
        document.text.decode(),
        document.targets.decode().split("\n")[:-1] or None,
        document.url.decode() or None,
        document.language.decode() or None,
        document.metadata or None,
        markup_of(document),
        private,
        str(document.display_rules) or None,
    )
    return msgspec.json.encode(row) + b"\n"
