"""Turns the pages' metadata into the arrays that filters, facets and sorting by date read."""

import json
import re
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from indexer.shard import Shard
from indexer.strings.flat_json import members_of
from indexer.strings.spans import Spans
from indexer.strings.table import StringTable
from orbcore.dates import parse_date
from orbcore.store.documents import Declaration
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import NO_TIME, Array, compact, offsets, order_of
from orbcore.store.metadata import (
    DATES,
    DESCRIPTION,
    FILETYPE,
    LAST_MODIFIED,
    YEAR,
    day_number,
    value_key,
)

MAX_FIELDS = 64  # those that the most pages have
MAX_VALUES = 1_000_000  # a field with more is left out
MAX_VALUE_LENGTH, MAX_LIST_LENGTH = 200, 100
MIN_DEPLOYED = 10
_HOUR_LENGTH = len('"2000-01-01T00')
_LONGEST_ESCAPE = len(r"\u0000")
_SERVED = re.compile(rb'"%b":("[^"]*")' % LAST_MODIFIED.encode())
# The query language has its own meaning for the last six.
_LEFT_OUT = {*DATES, DESCRIPTION, FILETYPE, "site", "lang", "inurl", "title", "after", "before"}


class _Column(NamedTuple):
    """One field of one shard."""

    holders: int
    pages: Array  # by value
    values: Spans  # as JSON


class _Field:
    def __init__(self) -> None:
        self.holders = 0
        self.table = StringTable(4)  # of its values, as JSON
        self.entries: list[Array] = []  # a value's number << 32 | a page that has it

    def add(self, column: _Column) -> None:
        if self.table.count > MAX_VALUES:
            self.entries.clear()
            return
        self.holders += column.holders
        lengths = column.values.lengths
        fits = lengths <= MAX_VALUE_LENGTH
        doubtful = ~fits & (lengths <= _LONGEST_ESCAPE * MAX_VALUE_LENGTH + 2)
        fits[doubtful] = [len(text) <= MAX_VALUE_LENGTH for text in _texts(column.values[doubtful])]
        numbers = self.table.add(column.values[fits])
        self.entries.append(numbers.astype(np.int64) << 32 | column.pages[fits])


def write_columns(shards: list[Shard], writer: GenerationWriter) -> None:
    if not any(shard.declared(Declaration.METADATA).lengths.any() for shard in shards):
        return
    size = shards[-1].span.stop
    days, times = np.zeros(size, np.uint32), np.full(size, NO_TIME)
    fields, read = defaultdict[str, _Field](_Field), lru_cache(1 << 16)(_day_and_time)
    deployments = _deployments(shards)
    for shard in shards:
        columns = _columns_of(shard)
        if served := columns.get(LAST_MODIFIED):
            hours, numbers = _distinct(_hours(served.values))
            tells = np.array([hour not in deployments for hour in hours.tolist()], bool)[numbers]
            columns[LAST_MODIFIED] = _Column(0, served.pages[tells], served.values[tells])
        for _, pages, values in (columns[name] for name in reversed(DATES) if name in columns):
            dates, numbers = _distinct(values)
            days[pages], times[pages] = np.reshape([*map(read, _texts(dates))], (-1, 2))[numbers].T
        for name, column in columns.items():
            if name not in _LEFT_OUT:
                fields[name].add(column)
        fields[YEAR].add(_years(shard, days, columns.get(YEAR)))
    if days.any():
        writer.put("days", days)
        writer.put("times", times)
    _write_fields(fields, writer)


def _columns_of(shard: Shard) -> dict[str, _Column]:
    members = members_of(shard.declared(Declaration.METADATA))
    names, numbers = _distinct(members.names)
    places = np.arange(len(members.owners)) - offsets(np.bincount(members.owners))[members.owners]
    kept = np.flatnonzero(places < MAX_LIST_LENGTH)
    fields = numbers[members.owners[kept]]
    by_field = np.split(
        kept[order_of(fields)], offsets(np.bincount(fields, minlength=len(names)))[1:]
    )
    pages = shard.first + members.objects[members.owners]
    return {
        name: _Column(int(holders), pages[own], members.values[own])
        for name, holders, own in zip(_texts(names), np.bincount(numbers), by_field, strict=False)
    }


def _years(shard: Shard, days: Array, given: _Column | None) -> _Column:
    """Of the dated pages that give none themselves."""
    pages = shard.first + np.flatnonzero(days[shard.span])
    pages = pages[~np.isin(pages, given.pages)] if given else pages
    years, numbers = np.unique(days[pages] // 10_000, return_inverse=True)
    return _Column(len(pages), pages, Spans.of([b"%d" % year for year in years.tolist()])[numbers])


def _deployments(shards: list[Shard]) -> set[bytes]:
    """The hours in which a server says that many pages changed, which tells nothing of any."""
    counts = Counter[bytes]()
    for shard in shards:
        hours, numbers = _distinct(_hours(shard.declared(Declaration.METADATA).search(_SERVED)))
        counts.update(dict(zip(hours.tolist(), np.bincount(numbers).tolist(), strict=True)))
    return {hour for hour, pages in counts.items() if pages >= MIN_DEPLOYED}


def _hours(dates: Spans) -> Spans:
    return Spans(dates.data, dates.starts, np.minimum(dates.ends, dates.starts + _HOUR_LENGTH))


def _distinct(strings: Spans) -> tuple[Spans, Array]:
    """The distinct strings, and each one's place among them."""
    table = StringTable()
    numbers = table.add(strings)
    return table.strings, numbers


def _texts(values: Spans) -> list[str]:
    parsed: list[Any] = json.loads(b"[%b]" % values.joined(ord(",")).data[:-1].tobytes())
    return [value if isinstance(value, str) else json.dumps(value) for value in parsed]


def _day_and_time(date: str) -> tuple[int, int]:
    parsed = parse_date(date)
    return (day_number(parsed), int(parsed.timestamp())) if parsed else (0, NO_TIME)


def _write_fields(fields: dict[str, _Field], writer: GenerationWriter) -> None:
    usable = [name for name, field in fields.items() if field.table.count <= MAX_VALUES]
    usable.sort(key=lambda name: (name != YEAR, -fields[name].holders, name))
    filled = (name for name in usable if any(map(str.strip, _texts(fields[name].table.strings))))
    lengths, sizes, ranges, first = [], [], {}, 0
    for name in sorted(islice(filled, MAX_FIELDS)):
        values, entries = _by_key(fields[name])
        writer.append("values", values.data)
        writer.append("value_pages", entries.astype(np.uint32))
        lengths.append(values.lengths)
        sizes.append(np.bincount(entries >> 32))
        ranges[name] = [first, first := first + len(values)]
    if ranges:
        writer.append("value_offsets", compact(offsets(np.concatenate(lengths))))
        writer.append("value_page_offsets", compact(offsets(np.concatenate(sizes))))
        writer.facts["fields"] = ranges


def _by_key(field: _Field) -> tuple[Spans, Array]:
    """Its values and entries in order. Spellings with one `value_key` become one value, written as
    its first page writes it."""
    texts = _texts(field.table.strings)
    keys = list(map(value_key, texts))
    spellings = dict(zip(reversed(keys), reversed(texts), strict=True))
    places = {key: place for place, key in enumerate(filter(None, sorted(spellings)))}
    entries = np.concatenate(field.entries)
    own = np.array([places.get(key, -1) for key in keys])[entries >> 32]
    entries = np.sort((own << 32 | entries & 0xFFFFFFFF)[own >= 0])
    values = Spans.of([spellings[key].encode(errors="replace") for key in places])
    return values, entries[np.diff(entries, prepend=-1) > 0]
