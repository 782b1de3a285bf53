"""A hash table that numbers distinct strings in the order that it first meets them."""

from typing import Any

import numpy as np

from indexer.strings.spans import Spans
from store.compiled import I64, U64, compiled, inlined
from store.layout import Array

MULTIPLIER = U64(0x9E3779B97F4A7C15)
LOW_HALF = U64(0xFFFFFFFF)


class StringTable:
    """A string has a tag, a small number: the same bytes with another tag are another string."""

    def __init__(self, room: int = 1 << 10) -> None:
        self.count = 0
        self._slots = np.zeros(2 * room, U64)  # the hash's high half, then the number plus one
        self._edges = np.zeros(room + 1, np.int64)
        self._tags = np.zeros(room, np.uint16)
        self._data = np.zeros(16 * room, np.uint8)

    @property
    def strings(self) -> Spans:
        return Spans.cut(self._data, self._edges[: self.count + 1])

    @property
    def tags(self) -> Array:
        return self._tags[: self.count]

    def add(self, strings: Spans, tags: Array | None = None) -> Array:
        """Each string's number."""
        return self._number(strings, tags, grow=True)

    def find(self, strings: Spans) -> Array:
        """Each string's number, or -1. Many threads may call this at once."""
        return self._number(strings, None, grow=False)

    def _number(self, strings: Spans, tags: Array | None, grow: bool) -> Array:
        tags = np.zeros(len(strings), np.uint16) if tags is None else tags
        numbers, hashed, done = np.empty(len(strings), np.int32), hashes(strings, tags), 0
        while True:
            done, self.count = _probe(
                strings.data, strings.starts, strings.ends, tags, hashed, numbers, done, grow,
                self._slots, self._edges, self._tags, self._data, self.count,
            )  # fmt: skip
            if done == len(strings):
                return numbers
            self._grow(int(strings.ends[done] - strings.starts[done]))

    def _grow(self, needed: int) -> None:
        room = len(self._tags)
        if self.count < room:
            self._data = _extended(self._data, len(self._data) + needed)
            return
        self._edges, self._tags = _extended(self._edges, room), _extended(self._tags, room)
        old, self._slots = self._slots, np.zeros(4 * room, U64)
        _rehash(old, self._slots)


def hashes(strings: Spans, salts: Array | None = None) -> Array:
    """A 64-bit hash of each string with its salt."""
    result = np.zeros(len(strings), U64) if salts is None else salts.astype(U64)
    _hash(strings.data, strings.starts, strings.ends, result)
    return result


def _extended(array: Array, more: int) -> Array:
    longer = np.zeros(len(array) + more, array.dtype)
    longer[: len(array)] = array
    return longer


@inlined
def _eight(data: Any, at: Any, end: Any) -> Any:
    """Up to eight bytes as one number."""
    value = U64(0)
    if at + 8 <= len(data):
        for step in range(8):  # LLVM makes this a single load
            value |= U64(data[U64(at) + U64(step)]) << U64(8 * step)
        return value & (~U64(0) >> U64(8 * max(8 - (end - at), 0)))
    for step in range(min(end - at, 8)):
        value |= U64(data[at + step]) << U64(8 * step)
    return value


@compiled
def _hash(data: Any, starts: Any, ends: Any, salts: Any) -> None:
    for string in range(len(starts)):
        at, end = starts[string], ends[string]
        value = (salts[string] + U64(end - at << 20)) * MULTIPLIER
        while at < end:
            value = (value ^ (value >> U64(29)) ^ _eight(data, at, end)) * MULTIPLIER
            at += 8
        salts[string] = (value ^ (value >> U64(32))) * MULTIPLIER


@compiled
def _probe(
    data: Any, starts: Any, ends: Any, tags: Any, hashed: Any, numbers: Any, first: int, grow: bool,
    slots: Any, edges: Any, kept_tags: Any, kept: Any, count: int,
) -> tuple[int, int]:  # fmt: skip
    """Number strings from `first` until the table is full; return how far, and the new count."""
    mask = U64(len(slots) - 1)
    for string in range(first, len(starts)):
        start, end, high = starts[string], ends[string], hashed[string] >> U64(32)
        slot, number = high & mask, -1
        while slots[slot]:
            if slots[slot] >> U64(32) == high:
                other = (slots[slot] & LOW_HALF) - U64(1)
                at, there, there_end = start, edges[other], edges[other + U64(1)]
                if there_end - there == end - start and kept_tags[other] == tags[string]:
                    while at < end and _eight(data, at, end) == _eight(kept, there, there_end):
                        at, there = at + 8, there + 8
                    if at >= end:
                        number = I64(other)
                        break
            slot = (slot + U64(1)) & mask
        if number < 0 and grow:
            there = edges[count]
            if count == len(kept_tags) or there + end - start > len(kept):
                return string, count
            for step in range(end - start):
                kept[there + step] = data[start + step]
            edges[count + 1], kept_tags[count] = there + end - start, tags[string]
            number, count = count, count + 1
            slots[slot] = high << U64(32) | U64(count)
        numbers[string] = number
    return len(starts), count


@compiled
def _rehash(old: Any, slots: Any) -> None:
    mask = U64(len(slots) - 1)
    for entry in old:
        if entry:
            slot = (entry >> U64(32)) & mask
            while slots[slot]:
                slot = (slot + U64(1)) & mask
            slots[slot] = entry
