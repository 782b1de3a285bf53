"""The fast way to read JSON Lines: a chunk of like rows, column by column.

It gives what `items` would, and gives up on a chunk that needs more than an id, a public URL, a
title, one plain text, links and short metadata. Values of metadata repeat, so each distinct one is
read once.
"""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

import msgspec

from crawler.importers.dates import order_shown
from crawler.importers.fields import PLAIN_TEXTS, Layout, layout_of
from crawler.importers.items import MAX_VALUE_LENGTH, WRAPPERS, ItemReader, url_of
from crawler.importers.metadata import dates_in, flattened, metadata_of, names_of
from crawler.importers.records import Record, Texts, id_fault, own_url
from crawler.urls import is_private, origin
from orbcore.store.documents import Document
from orbcore.store.links import with_links
from orbcore.store.metadata import DATES, DESCRIPTION

MAX_REMEMBERED = 1 << 18  # values, of all fields together

_decode_names = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_decode, _encode = msgspec.json.Decoder().decode, msgspec.json.Encoder().encode

type Known = dict[tuple[str, str], _Field]  # what a file has shown, by field and date order


class _NotSimple(ValueError):
    """The chunk must be read row by row."""


def read_chunk(chunk: bytes, reader: ItemReader, known: Known) -> list[Record] | None:
    """None if it gives up, as it also does on bad JSON."""
    try:
        names = tuple(_decode_names(chunk.partition(b"\n")[0]))
        layout = layout_of(names, reader.choices)
        # The first rows are read singly if there is anything to say of their fields.
        if not _is_simple(layout) or (layout.others and not reader.count):
            return None
        if layout.url and "links" in names:
            return None
        others = (*layout.others, "") if "metadata" in names else layout.others
        rows = _decoder(layout, others, "links" in names).decode_lines(chunk)
        texts = _texts(rows, layout, _declarations(rows, others, reader.date_order, known))
        return _linked(texts, rows) if "links" in names else [texts]
    except ValueError, RecursionError:
        return None


def _is_simple(layout: Layout) -> bool:
    if (
        not (layout.id or layout.url)
        or layout.id == layout.url
        or layout.html
        or layout.language
        or layout.missing
    ):
        return False
    is_special = (name in WRAPPERS or names_of(name)[1] == DESCRIPTION for name in layout.others)
    return len(layout.texts) == 1 and layout.texts[0] in PLAIN_TEXTS and not any(is_special)


@lru_cache(maxsize=64)
def _decoder(layout: Layout, others: tuple[str, ...], has_links: bool) -> msgspec.json.Decoder[Any]:
    """It refuses a row that has any other field."""
    raw = {f"other{at}": name or "metadata" for at, name in enumerate(others)}
    fields: list[Any] = [("links", list[str | int])] if has_links else []
    fields += [("id", str | int)] if layout.id else []
    fields += [("url", str)] if layout.url else []
    fields += ("text", str), ("title", str, "")
    fields += [(name, msgspec.Raw, msgspec.Raw(b"null")) for name in raw]
    names = {
        "id": layout.id or "",
        "url": layout.url or "",
        "title": layout.title or "title",
        "text": layout.texts[0],
        **raw,
    }
    row = msgspec.defstruct("Row", fields, rename=names, gc=False, forbid_unknown_fields=True)
    return msgspec.json.Decoder(row)


def _texts(rows: list[Any], layout: Layout, declarations: list[bytes]) -> Texts:
    written_titles: Iterable[str] = map(attrgetter("title"), rows)
    urls = _urls(rows, layout) if layout.url else []
    names: Iterable[str] = map(str, map(attrgetter("id"), rows)) if layout.id else urls
    if not layout.is_exact:
        names, written_titles = map(str.strip, names), map(" ".join, map(str.split, written_titles))
    columns = names, urls, written_titles, map(attrgetter("text"), rows)
    ids, own_urls, titles, texts = (list(map(str.encode, column)) for column in columns)
    # A row with no text is found by its other fields, which `items` arranges.
    if id_fault(*ids, *own_urls) or (layout.others and not all(texts)):
        raise _NotSimple
    own_urls = list(map(own_url, ids, own_urls, strict=True)) if urls else [b""] * len(ids)
    return Texts(ids, own_urls, titles, declarations, texts)


def _urls(rows: list[Any], layout: Layout) -> list[str]:
    urls = [url_of(row.url, layout) for row in rows]
    if not all(urls) or any(map(is_private, set(map(origin, urls)))):
        raise _NotSimple
    return urls


def _declarations(
    rows: list[Any], others: tuple[str, ...], date_order: str, known: Known
) -> list[bytes]:
    if sum(map(len, known.values())) > MAX_REMEMBERED:
        known.clear()
    fields, columns = [], []
    for at, name in enumerate(others):
        written = list(map(bytes, map(attrgetter(f"other{at}"), rows)))
        if not {b"null", b"{}"}.issuperset(written):
            fields.append(field := known.setdefault((name, date_order), _Field(name, date_order)))
            columns.append(list(map(field.__getitem__, written)))
    if not columns:
        return [b""] * len(rows)
    names = [name for field in fields for name in field.names]
    if len(set(names)) < len(names):
        raise _NotSimple  # two fields stand for one name
    members = map(sorted, map(chain, *columns, strict=True))
    return [line and b"\n\n{%b}" % line for line in map(b",".join, members)]


class _Field(dict[bytes, tuple[bytes, ...]]):
    """From a field's value, as a row writes it, to the members of the metadata's JSON that it
    gives. The field with no name is the row's own `metadata`."""

    def __init__(self, name: str, date_order: str) -> None:
        self.names: set[str] = set()  # of all the members that it has given
        self._name, self._date_order = name, date_order
        self._may_show_order = not date_order and names_of(name)[1] in DATES

    def __missing__(self, written: bytes) -> tuple[bytes, ...]:
        name, value = self._name, _decode(written)
        is_plain = len(written) <= MAX_VALUE_LENGTH if name else isinstance(value, dict | None)
        if not is_plain:
            raise _NotSimple
        metadata, doubts = metadata_of(flattened([(name, value)]), self._date_order)
        if doubts or (self._may_show_order and order_shown(dates_in([{name: value}]))):
            raise _NotSimple
        self.names.update(metadata)
        members = tuple(
            [_encode({key: one})[1:-1] for key, one in metadata.items() if one not in ("", [])]
        )
        if len(written) <= MAX_VALUE_LENGTH:
            self[written] = members
        return members


def _linked(texts: Texts, rows: list[Any]) -> list[Record]:
    links = [[str(link).encode() for link in row.links] for row in rows]
    if id_fault(*chain.from_iterable(links)):
        raise _NotSimple
    return list(map(with_links, starmap(Document, zip(*texts, strict=True)), links, strict=True))
