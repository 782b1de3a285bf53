"""A hash table that numbers distinct strings in the order that it first meets them."""

from typing import Any

import numpy as np

from indexer.strings.spans import Spans
from orbcore.jit import I64, U32, U64, compiled, inlined, prefetch
from orbcore.store.layout import Array

MULTIPLIER = U64(0x9E3779B97F4A7C15)
SLOTS_PER_STRING = 4
BATCH = 64  # strings whose slots are fetched from memory together


class StringTable:
    """A string has a tag, a small number: the same bytes with another tag are another string."""

    def __init__(self, capacity: int = 1 << 10) -> None:
        self.count = 0
        self._slots = np.zeros(SLOTS_PER_STRING * capacity, np.uint32)  # a string's number plus one
        # Its first and last eight bytes, and its hash, length and tag. So a word is nearly always
        # recognised without reading its text.
        self._keys = np.zeros((capacity, 3), U64)
        self._edges = np.zeros(capacity + 1, np.int64)
        self._tags = np.zeros(capacity, np.uint16)
        self._data = np.zeros(16 * capacity, np.uint8)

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

    def close(self) -> None:
        """Free the hash table. The strings stay, but none can be added or found."""
        del self._slots, self._keys

    def _number(self, strings: Spans, tags: Array | None, grow: bool) -> Array:
        tags = np.zeros(len(strings), np.uint16) if tags is None else tags
        numbers, done = np.empty(len(strings), np.int32), 0
        while True:
            done, self.count = _probe(
                _padded(strings.data), strings.starts, strings.ends, tags, numbers, done, grow,
                self._slots, self._keys, self._edges, self._tags, self._data, self.count,
            )  # fmt: skip
            if done == len(strings):
                return numbers
            self._grow(int(strings.ends[done] - strings.starts[done]))

    def _grow(self, needed: int) -> None:
        capacity = len(self._tags)
        if self.count < capacity:
            self._data = _extended(self._data, len(self._data) + needed)
            return
        self._edges, self._tags = _extended(self._edges, capacity), _extended(self._tags, capacity)
        self._keys = _extended(self._keys, capacity)
        self._slots = np.zeros(2 * len(self._slots), np.uint32)
        _rehash(self._slots, self._keys[:capacity])


def hashes(strings: Spans, salts: Array | None = None) -> Array:
    """A 64-bit hash of each string with its salt."""
    result = np.zeros(len(strings), U64) if salts is None else salts.astype(U64)
    _hash(_padded(strings.data), strings.starts, strings.ends, result)
    return result


def _padded(data: Array) -> Array:
    """Bytes are read eight at a time."""
    return data if len(data) >= 8 else _extended(data, 8)


def _extended(array: Array, more: int) -> Array:
    longer = np.zeros((len(array) + more, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


@inlined
def _load_u64(data: Any, at: Any, end: Any) -> Any:
    """Up to eight bytes as one number. Shifts are made in halves, as they may be by 64."""
    value, place = U64(0), min(at, len(data) - 8)
    for step in range(8):  # LLVM makes this a single load
        value |= U64(data[U64(place) + U64(step)]) << U64(8 * step)
    before, bits = U64(4 * (at - place)), U64(4 * min(end - at, 8))
    return value >> before >> before & ~(~U64(0) << bits << bits)


@inlined
def _mix(data: Any, at: Any, end: Any, salt: Any) -> Any:
    value = (salt ^ _load_u64(data, at, end)) * MULTIPLIER
    for later in range(at + 8, end, 8):
        value = (value ^ (value >> U64(29)) ^ _load_u64(data, later, end)) * MULTIPLIER
    return (value ^ (value >> U64(32))) * MULTIPLIER


@compiled
def _hash(data: Any, starts: Any, ends: Any, salts: Any) -> None:
    for string in range(len(starts)):
        salt = (salts[string] + U64(ends[string] - starts[string] << 20)) * MULTIPLIER
        salts[string] = _mix(data, starts[string], ends[string], salt)


@compiled
def _rehash(slots: Any, keys: Any) -> None:
    mask = U64(len(slots) - 1)
    for number in range(len(keys)):
        prefetch(slots, keys[min(number + 16, len(keys) - 1), 2] >> U64(32) & mask)
        slot = keys[number, 2] >> U64(32) & mask
        while slots[slot]:
            slot = (slot + U64(1)) & mask
        slots[slot] = number + 1


@compiled
def _probe(
    data: Any, starts: Any, ends: Any, tags: Any, numbers: Any, first: int, grow: bool,
    slots: Any, keys: Any, edges: Any, kept_tags: Any, kept: Any, count: int,
) -> tuple[int, int]:  # fmt: skip
    """Number strings from `first` until the table is full; return how far, and the new count."""
    mask, own = U64(len(slots) - 1), np.empty((BATCH, 3), U64)
    for batch in range(U64(first), U64(len(starts)), U64(BATCH)):
        size = min(U64(BATCH), U64(len(starts)) - batch)
        for step in range(size):
            start, end = starts[batch + step], ends[batch + step]
            head, tail = _load_u64(data, start, end), _load_u64(data, max(start, end - 8), end)
            label = U64(min(end - start, 0xFFFF) << 16 | tags[batch + step])
            mixed = (head ^ label << U64(32)) * MULTIPLIER
            if end - start > 16:
                mixed = _mix(data, start + 8, end - 8, mixed)
            mixed = (mixed ^ mixed >> U64(29) ^ tail) * MULTIPLIER
            mixed ^= mixed >> U64(32)
            own[step, 0], own[step, 1], own[step, 2] = head, tail, mixed << U64(32) | label
            prefetch(slots, mixed & mask)
        for step in range(size):
            prefetch(keys, 3 * (I64(slots[own[step, 2] >> U64(32) & mask]) - 1) + 1)
        for step in range(size):
            string, head, tail, label = batch + step, own[step, 0], own[step, 1], own[step, 2]
            slot, start, end = label >> U64(32) & mask, starts[string], ends[string]
            while slots[slot]:
                number = U32(slots[slot] - 1)
                if (
                    not (keys[number, 0] ^ head)
                    | (keys[number, 1] ^ tail)
                    | (keys[number, 2] ^ label)
                ):
                    if end - start <= 16:
                        break
                    at, kept_at, kept_end = start + 8, edges[number] + 8, edges[number + 1]
                    while at < end and _load_u64(data, at, end) == _load_u64(
                        kept, kept_at, kept_end
                    ):
                        at, kept_at = at + 8, kept_at + 8
                    if at >= end and kept_end - kept_at == end - at:
                        break
                slot = (slot + U64(1)) & mask
            if grow and not slots[slot]:
                kept_at = edges[count]
                if count == len(kept_tags) or kept_at + end - start > len(kept):
                    return I64(string), count
                for at in range(end - start):
                    kept[U64(kept_at + at)] = data[U64(start + at)]
                edges[count + 1], kept_tags[count] = kept_at + end - start, tags[string]
                keys[count, 0], keys[count, 1], keys[count, 2] = head, tail, label
                count += 1
                slots[slot] = count
            numbers[string] = I64(slots[slot]) - 1
    return len(starts), count
