"""Many strings, as start and end offsets into one byte array."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from orbcore.jit import U64, compiled
from orbcore.store.layout import Array, offsets

NEWLINE = 10


@dataclass(frozen=True, slots=True)
class Spans:
    data: Array
    starts: Array
    ends: Array

    @classmethod
    def cut(cls, data: Array, edges: Array) -> Self:
        return cls(data, edges[:-1], edges[1:])

    @classmethod
    def of(cls, strings: list[bytes]) -> Self:
        lengths = np.fromiter(map(len, strings), np.int64, len(strings))
        return cls.cut(np.frombuffer(bytearray().join(strings), np.uint8), offsets(lengths))

    @classmethod
    def concatenate(cls, parts: list[Spans]) -> Self:
        edges = offsets(np.concatenate([part.lengths for part in parts]))
        data, first = np.empty(edges[-1], np.uint8), 0
        for part in parts:
            part.copy_to(data, edges[first:])
            first += len(part)
        return cls.cut(data, edges)

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, chosen: Array | slice) -> Spans:
        starts, ends = self.starts[chosen], self.ends[chosen]
        return Spans(self.data, np.ascontiguousarray(starts), np.ascontiguousarray(ends))

    @property
    def lengths(self) -> Array:
        return self.ends - self.starts

    def are_ascii(self) -> Array:
        compact = self.joined(0)
        return np.asarray(np.maximum.reduceat(compact.data, compact.starts) < 0x80)

    def copy_to(self, target: Array, places: Array) -> None:
        _copy(self.data, self.starts, self.ends, target, places)

    def joined(self, terminator: int | None = None) -> Spans:
        """A compact copy: the strings end to end, each followed by the terminator, if any."""
        extra = int(terminator is not None)
        edges = offsets(self.lengths + extra)
        data = np.empty(edges[-1], np.uint8)
        self.copy_to(data, edges[:-1])
        if terminator is not None:
            data[edges[1:] - 1] = terminator
        return Spans(data, edges[:-1], edges[1:] - extra)

    def numbers(self, dtype: type[np.integer], width: int = 1) -> tuple[Array, Array]:
        """The rows of `width` numbers that the spans hold, and the span that each came from."""
        rows = self.joined().data.view(dtype).reshape(-1, width)
        return rows, np.repeat(np.arange(len(self)), self.lengths // (rows.itemsize * width))

    def lines(self) -> tuple[Spans, Array]:
        """The newline-ended lines in the spans, and the span that each came from."""
        starts, ends, owners = np.empty((3, self.lengths.sum()), np.int64)  # mostly never touched
        count = _split(self.data, self.starts, self.ends, starts, ends, owners)
        return Spans(self.data, starts[:count].copy(), ends[:count].copy()), owners[:count].copy()

    def line(self, number: int) -> Spans:
        """That line of each span, counted from 0; empty where there is none."""
        starts, ends = self.starts.copy(), self.ends.copy()
        _narrow_to_line(self.data, starts, ends, number)
        return Spans(self.data, starts, ends)

    def search(self, pattern: re.Pattern[bytes]) -> Spans:
        """What the pattern's group matches in each span, which is one line; or nothing."""
        lines = self.joined(NEWLINE)
        found = [match.span(1) for match in pattern.finditer(lines.data.data)]
        places = np.array(found, np.int64).reshape(-1, 2).T
        owners = np.searchsorted(lines.starts, places[0], "right") - 1
        starts, ends = self.starts.copy(), self.starts.copy()
        starts[owners], ends[owners] = places + (self.starts - lines.starts)[owners]
        return Spans(self.data, starts, ends)

    def tolist(self) -> list[bytes]:
        compact = self.joined()
        data = compact.data.tobytes()
        return [
            data[a:b] for a, b in zip(compact.starts.tolist(), compact.ends.tolist(), strict=True)
        ]


@compiled
def _copy(data: Any, starts: Any, ends: Any, target: Any, places: Any) -> None:
    for span in range(len(starts)):
        start, place = U64(starts[span]), U64(places[span])
        for step in range(U64(ends[span] - starts[span])):
            target[place + step] = data[start + step]


@compiled
def _narrow_to_line(data: Any, starts: Any, ends: Any, number: int) -> None:
    for span in range(len(starts)):
        line, start, end = 0, starts[span], ends[span]
        for at in range(start, end):
            if data[U64(at)] == NEWLINE:
                if line == number:
                    end = at
                    break
                line, start = line + 1, at + 1
        starts[span], ends[span] = start if line == number else end, end


@compiled
def _split(data: Any, starts: Any, ends: Any, firsts: Any, lasts: Any, owners: Any) -> int:
    count = 0
    for span in range(len(starts)):
        first = starts[span]
        for at in range(first, ends[span]):
            if data[U64(at)] == NEWLINE:
                firsts[count], lasts[count], owners[count] = first, at, span
                count, first = count + 1, at + 1
    return count
