"""Turns the pages' metadata into the arrays that filters, facets and sorting by date read."""

import json
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from indexer.shard import Shard
from indexer.strings.spans import Spans
from orbcore.dates import parse_date
from orbcore.store.documents import Declaration
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import NO_TIME, compact, offsets
from orbcore.store.metadata import (
    DATES,
    DESCRIPTION,
    FILETYPE,
    LAST_MODIFIED,
    YEAR,
    Metadata,
    Value,
    date_of,
    day_number,
    value_key,
)

MAX_FIELDS = 64  # those that the most pages have
MAX_VALUES = 1_000_000  # a field with more is left out
MAX_VALUE_LENGTH, MAX_LIST_LENGTH = 200, 100
MIN_DEPLOYED = 10
_HOUR_LENGTH = len("2000-01-01T00")
_SERVED_HOUR = re.compile(rb'"%b":"([^"]{1,%d})' % (LAST_MODIFIED.encode(), _HOUR_LENGTH))
# The query language has its own meaning for the last six.
_LEFT_OUT = {*DATES, DESCRIPTION, FILETYPE, "site", "lang", "inurl", "title", "after", "before"}


class _Field:
    def __init__(self) -> None:
        self.holders = 0
        self.numbers: dict[str, int] = {}  # of its values, as they are written
        self.entries = array("q")  # a value's number << 32 | a page that has it

    def add(self, page: int, given: Value | list[Value]) -> None:
        if len(numbers := self.numbers) > MAX_VALUES:
            return
        self.holders += 1
        for value in given[:MAX_LIST_LENGTH] if isinstance(given, list) else (given,):
            text = value if isinstance(value, str) else json.dumps(value)
            if len(text) <= MAX_VALUE_LENGTH and text.strip():
                self.entries.append(numbers.setdefault(text, len(numbers)) << 32 | page)


def write_columns(shards: list[Shard], writer: GenerationWriter) -> None:
    if not any(shard.declared(Declaration.METADATA).lengths.any() for shard in shards):
        return
    size = shards[-1].span.stop
    days, times = np.zeros(size, np.uint32), np.full(size, NO_TIME)
    fields, day_and_time = defaultdict[str, _Field](_Field), lru_cache(1 << 16)(_day_and_time)
    deployments = _deployments(shards)
    for page, metadata in _metadata(shards):
        if _hour(metadata) in deployments:
            del metadata[LAST_MODIFIED]
        if when := day_and_time(date_of(metadata)):
            days[page], times[page] = when
            metadata.setdefault(YEAR, str(when[0] // 10_000))
        for name, value in metadata.items():
            if name not in _LEFT_OUT:
                fields[name].add(page, value)
    if days.any():
        writer.put("days", days)
        writer.put("times", times)
    usable = [name for name, field in fields.items() if 0 < len(field.numbers) <= MAX_VALUES]
    usable.sort(key=lambda name: (name != YEAR, -fields[name].holders, name))
    if usable:
        _write_fields({name: fields[name] for name in sorted(usable[:MAX_FIELDS])}, writer)


def _metadata(shards: list[Shard]) -> Iterator[tuple[int, Metadata]]:
    for shard in shards:
        lines = shard.declared(Declaration.METADATA)
        pages = np.flatnonzero(lines.lengths)
        parsed = json.loads(b"[%b]" % b",".join(lines[pages].tolist()))
        yield from zip((shard.first + pages).tolist(), parsed, strict=True)


def _deployments(shards: list[Shard]) -> set[str]:
    """The hours in which a server says that many pages changed, which tells nothing of any."""
    lines = (shard.declared(Declaration.METADATA).joined().data.tobytes() for shard in shards)
    hours = Counter(hour for text in lines for hour in _SERVED_HOUR.findall(text))
    return {hour.decode() for hour, pages in hours.items() if pages >= MIN_DEPLOYED}


def _hour(metadata: Metadata) -> str | None:
    return str(metadata[LAST_MODIFIED])[:_HOUR_LENGTH] if LAST_MODIFIED in metadata else None


def _day_and_time(date: str) -> tuple[int, int] | None:
    parsed = parse_date(date) if date else None
    return (day_number(parsed), int(parsed.timestamp())) if parsed else None


def _write_fields(fields: dict[str, _Field], writer: GenerationWriter) -> None:
    """Spellings with one `value_key` become one value, written as its first page writes it."""
    lengths, sizes, ranges, first = [], [], {}, 0
    for name, field in fields.items():
        keys = list(map(value_key, field.numbers))
        spellings = dict(zip(reversed(keys), reversed(field.numbers), strict=True))
        places = {key: place for place, key in enumerate(sorted(spellings))}
        entries = np.frombuffer(field.entries, np.int64)
        own = np.array([places[key] for key in keys])[entries >> 32]
        entries = np.sort(own << 32 | entries & 0xFFFFFFFF)
        entries = entries[np.diff(entries, prepend=-1) > 0]
        values = Spans.of([spellings[key].encode(errors="replace") for key in places])
        writer.append("values", values.data)
        writer.append("value_pages", entries.astype(np.uint32))
        lengths.append(values.lengths)
        sizes.append(np.bincount(entries >> 32))
        ranges[name] = [first, first := first + len(places)]
    writer.append("value_offsets", compact(offsets(np.concatenate(lengths))))
    writer.append("value_page_offsets", compact(offsets(np.concatenate(sizes))))
    writer.facts["fields"] = ranges
