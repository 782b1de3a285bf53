"""JSON Lines, both ways. An export has BEIR's layout: `_id`, `title`, `text` and `metadata`.

A page that has structure also has `markup`, and one with links has `links`. A private page has
`private`, and one with rules on what may be shown of it has `robots`.
"""

import codecs
import json
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

import msgspec
import numpy as np

from crawler.importers import columns
from crawler.importers.items import ItemReader
from crawler.importers.markup import Markup, markup_of
from crawler.importers.records import TOO_LONG, Bad, Record, Unparsed
from orbcore.store.documents import Document
from orbcore.store.metadata import Metadata
from orbcore.textfiles import MAX_RECORD_LENGTH

CHUNK = 1 << 17  # bytes; its rows stay in the processor's cache from decoding to packing
NOT_UTF8 = "it is not UTF-8 text, as JSON must be"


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


def read(file: BufferedReader, reader: ItemReader) -> Iterator[Record | Unparsed]:
    if file.peek(3).startswith(codecs.BOM_UTF8):
        file.read(3)
    first, unread = 1, bytearray()
    known: columns.Known = {}
    while more := file.read1(CHUNK):
        lines, newline, rest = more.rpartition(b"\n")
        if newline:
            chunk = b"".join((unread, lines))
            count = int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n"))) + 1
            if plain := columns.read_chunk(chunk, reader, known):
                reader.count += count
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
    """Python writes NaN and Infinity, though JSON has no such numbers."""
    try:
        return msgspec.json.decode(line)
    except msgspec.DecodeError:
        if b"NaN" in line or b"Infinity" in line:
            return json.loads(line)
        raise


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
