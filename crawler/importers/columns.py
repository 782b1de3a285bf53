"""The fast way to read JSON Lines: a chunk of like rows, column by column.

It gives what `items` would, and gives up on a chunk that needs more than an id, a title, one plain
text, links and short metadata. Values of metadata repeat, so each distinct one is read once.
"""

from functools import lru_cache
from itertools import chain, repeat
from operator import attrgetter
from typing import Any

import msgspec

from crawler.importers.dates import order_shown
from crawler.importers.fields import PLAIN_TEXTS, Layout, layout_of
from crawler.importers.items import MAX_VALUE_LENGTH, WRAPPERS, ItemReader
from crawler.importers.metadata import dates_in, flattened, metadata_of, names_of
from crawler.importers.records import Record, Texts, id_fault
from orbcore.store.documents import Document
from orbcore.store.links import with_links
from orbcore.store.metadata import DESCRIPTION, Metadata

_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_encode = msgspec.json.Encoder(order="sorted").encode


def read_chunk(chunk: bytes, reader: ItemReader) -> list[Record] | None:
    try:
        names = tuple(_decode_names(chunk.partition(b"\n")[0]))
        layout = layout_of(names, reader.choices)
        # The first rows are read singly if there is anything to say of their fields.
        if not _is_simple(layout) or (layout.others and not reader.count):
            return None
        others = (*layout.others, "") if "metadata" in names else layout.others
        rows = _decoder(layout, others, "links" in names).decode_lines(chunk)
        texts = _texts(rows, layout, _declarations(rows, others, reader.date_order))
        return _linked(texts, rows) if "links" in names else [texts]
    except ValueError, RecursionError:
        return None


def _is_simple(layout: Layout) -> bool:
    if not layout.id or layout.url or layout.html or layout.language or layout.missing:
        return False
    is_special = (name in WRAPPERS or names_of(name)[1] == DESCRIPTION for name in layout.others)
    return len(layout.texts) == 1 and layout.texts[0] in PLAIN_TEXTS and not any(is_special)


@lru_cache(maxsize=64)
def _decoder(layout: Layout, others: tuple[str, ...], has_links: bool) -> msgspec.json.Decoder[Any]:
    """It refuses a row that has any other field."""
    raw = {f"other{at}": name or "metadata" for at, name in enumerate(others)}
    fields: list[Any] = [("links", list[str | int])] if has_links else []
    fields += ("id", str | int), ("text", str), ("title", str, "")
    fields += [(name, msgspec.Raw, msgspec.Raw(b"null")) for name in raw]
    names = {
        "id": layout.id or "",
        "title": layout.title or "title",
        "text": layout.texts[0],
        **raw,
    }
    row = msgspec.defstruct("Row", fields, rename=names, gc=False, forbid_unknown_fields=True)
    return msgspec.json.Decoder(row)


def _texts(rows: list[Any], layout: Layout, declarations: list[bytes]) -> Texts:
    ids, titles, texts = (map(attrgetter(name), rows) for name in ("id", "title", "text"))
    ids = map(str, ids)
    if not layout.is_exact:
        ids, titles = map(str.strip, ids), map(" ".join, map(str.split, titles))
    encoded = [list(map(str.encode, column)) for column in (ids, titles, texts)]
    if id_fault(*encoded[0]) or (layout.others and not all(encoded[2])):
        raise ValueError
    return Texts(encoded[0], encoded[1], encoded[2], declarations)


def _declarations(rows: list[Any], others: tuple[str, ...], date_order: str) -> list[bytes]:
    columns = []
    for at, name in enumerate(others):
        written = list(map(bytes, map(attrgetter(f"other{at}"), rows)))
        if not {b"null", b"{}"}.issuperset(written):
            columns.append(map(_metadata, repeat(name), written, repeat(date_order)))
    return list(map(_declared, *columns, strict=True)) if columns else [b""] * len(rows)


@lru_cache(maxsize=1 << 14)
def _metadata(name: str, written: bytes, date_order: str) -> Metadata:
    """Of one field. That with no name is the row's own `metadata`."""
    value = msgspec.json.decode(written)
    if (name and len(written) > MAX_VALUE_LENGTH) or not (name or isinstance(value, dict | None)):
        raise ValueError
    metadata, doubts = metadata_of(flattened([(name, value)]), date_order)
    if doubts or (not date_order and order_shown(dates_in([{name: value}]))):
        raise ValueError
    return {key: value for key, value in metadata.items() if value not in ("", [])}


def _declared(*parts: Metadata) -> bytes:
    metadata: Metadata = {}
    for part in parts:
        metadata |= part
    if len(metadata) < sum(map(len, parts)):  # two fields stand for one name
        raise ValueError
    return b"\n\n" + _encode(metadata) if metadata else b""


def _linked(texts: Texts, rows: list[Any]) -> list[Record]:
    links = [[str(link).encode() for link in row.links] for row in rows]
    if id_fault(*chain.from_iterable(links)):
        raise ValueError
    return [
        with_links(Document(id, b"", title, declared, text), targets)
        for id, title, text, declared, targets in zip(*texts, links, strict=True)
    ]
