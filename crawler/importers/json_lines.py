"""JSON Lines in BEIR's layout, both ways: `_id`, `title`, `text`, and optionally `links`.

A page that came as HTML also has `markup`, so that an export can be searched as its source was.
A private page has `private`, and one with rules on what may be shown of it has `robots`.
"""

import codecs
import struct
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import msgspec

from crawler.importers.records import TOO_LONG, Bad, Private, Record, Texts, Unlinked, id_fault
from crawler.privacy import LOGIN, PRIVATE_ADDRESS
from orbcore.store.display import DisplayRules
from orbcore.store.documents import Document
from orbcore.store.links import LINK, retargeted, with_links
from orbcore.textfiles import MAX_RECORD_LENGTH

CHUNK = 1 << 17  # bytes; its rows stay in the processor's cache from decoding to packing
_AN_ARRAY = "it is a JSON array; write one object to a line, as with: jq -c '.[]'"

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]


class Markup(msgspec.Struct):
    """The fields of a `Document` that point into its text."""

    blocks: list[Annotated[int, msgspec.Meta(ge=0, le=255)]]
    fragments: dict[str, Count]
    anchors: list[tuple[Count, Count, Count, Count]]


class Row(msgspec.Struct, omit_defaults=True):
    _id: str | int | None = None
    title: str | None = None
    text: str | None = None
    links: list[str | int] | None = None
    url: str | None = None
    language: str | None = None
    markup: Markup | None = None
    # Other programs use these two names for values of any type.
    private: Any = None
    robots: Any = None
    # What Anserini and ir_datasets call the id and the text.
    id: str | int | None = None
    doc_id: str | int | None = None
    contents: str | None = None


class PlainRow(msgspec.Struct, gc=False):
    """The common kind of row. A chunk of only these needs no Python step for each."""

    _id: str | int
    text: str
    title: str = ""
    links: None = None
    url: None = None
    language: None = None
    markup: None = None
    private: None = None
    robots: None = None


_decode_row = msgspec.json.Decoder(Row).decode
_decode_plain_rows = msgspec.json.Decoder(PlainRow).decode_lines


def read(file: BufferedReader) -> Iterator[Record]:
    if file.peek(3).startswith(codecs.BOM_UTF8):
        file.read(3)
    first, unread = 1, bytearray()
    while more := file.read1(CHUNK):
        lines, newline, rest = more.rpartition(b"\n")
        if newline:
            chunk = b"".join((unread, lines))
            yield from [texts] if (texts := _all_plain(chunk)) else _each_line(first, chunk)
            first += chunk.count(b"\n") + 1
            unread.clear()
        unread += rest
        if len(unread) > MAX_RECORD_LENGTH:
            yield Bad(first, _AN_ARRAY if unread.startswith(b"[") else TOO_LONG)
            while unread and not unread.endswith(b"\n"):
                unread[:] = file.readline(CHUNK)
            unread.clear()
            first += 1
    yield from _each_line(first, bytes(unread))


def _all_plain(chunk: bytes) -> Texts | None:
    try:
        rows = _decode_plain_rows(chunk)
    except ValueError, RecursionError:
        return None
    ids = list(map(str.encode, map(str, map(attrgetter("_id"), rows))))
    if id_fault(*ids):
        return None
    titles, texts = (map(attrgetter(name), rows) for name in ("title", "text"))
    return Texts(ids, list(map(str.encode, titles)), list(map(str.encode, texts)))


def _each_line(first: int, chunk: bytes) -> Iterator[Record]:
    for number, line in enumerate(chunk.splitlines(), first):
        if line := line.removeprefix(codecs.BOM_UTF8).strip():
            try:
                yield from _records(_decode_row(line))
            except UnicodeError:
                yield Bad(number, "it is not UTF-8 text, as JSON must be")
            except (ValueError, RecursionError) as error:
                yield Bad(number, _AN_ARRAY if line.startswith(b"[") else str(error))


def _records(row: Row) -> Iterator[Record]:
    """The private mark comes first, so that its document is never committed without it."""
    id = str(next((id for id in (row._id, row.id, row.doc_id) if id is not None), "")).encode()
    links = [str(link).encode() for link in row.links or ()]
    text = row.contents if row.text is None else row.text
    if fault := id_fault(id, *links):
        raise ValueError(fault)
    if text is None and row.title is None and row.links is None:
        raise ValueError('it has no "text", "title" or "links"')
    url = (row.url or "").encode()
    is_web = url.startswith((b"http://", b"https://")) and url != id and not id_fault(url)
    title, language, body = ((part or "").encode() for part in (row.title, row.language, text))
    document = Document(id, url if is_web else b"", title, language.replace(b"\n", b" "), body)
    if row.robots:
        document = document.with_display_rules(DisplayRules.parse(str(row.robots)))
    if row.private:
        yield Private(id, PRIVATE_ADDRESS if row.private == PRIVATE_ADDRESS else LOGIN)
    if row.markup:
        yield _marked_up(document, row.markup, links)
    else:
        yield Unlinked(document) if row.links is None else with_links(document, links)


def _marked_up(document: Document, markup: Markup, links: list[bytes]) -> Document:
    """Compiled code trusts these offsets, so each is checked."""
    text, offsets = document.text, list(markup.fragments.values())
    names = [name.encode() for name in markup.fragments]
    edges = chain(offsets, *(anchor[1:3] for anchor in markup.anchors))
    if not (
        len(markup.blocks) in (0, text.count(b"\n") if text.endswith(b"\n") else 0)
        and offsets == sorted(offsets)
        and all(name and b"\n" not in name for name in names)
        and all(index < len(links) and start <= end for index, start, end, _ in markup.anchors)
        and all(at == len(text) or (at < len(text) and text[at] >> 6 != 2) for at in edges)
    ):
        raise ValueError('its "markup" does not fit its text and links; if you edit those, drop it')
    document = document._replace(
        roles=bytes(markup.blocks),
        fragments=b"\n".join([*names, b""]),
        fragment_offsets=struct.pack(f"<{len(offsets)}I", *offsets),
        links=b"".join(LINK.pack(*anchor) for anchor in markup.anchors),
    )
    return retargeted(document, links)


def line_of(document: Document, private: str | None) -> bytes:
    row = Row(
        document.id.decode(),
        document.title.decode(),
        document.text.decode(),
        [*document.targets.decode().split("\n")[:-1]] or None,
        document.url.decode() or None,
        document.language.decode() or None,
        private=private,
        robots=str(document.display_rules) or None,
    )
    anchors = list(LINK.iter_unpack(document.links)) if document.links else []
    if document.roles or document.fragments or (anchors and any(any(one[1:]) for one in anchors)):
        names = document.fragments.decode().split("\n")[:-1]
        offsets = [offset for (offset,) in struct.iter_unpack("<I", document.fragment_offsets)]
        row.markup = Markup(list(document.roles), dict(zip(names, offsets, strict=True)), anchors)
    return msgspec.json.encode(row) + b"\n"
