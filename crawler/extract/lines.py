"""Compiled work on a page's links and fragments, which are lines of one string, each ended by \\n.
A sidebar can repeat thousands of them on every page."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.extract.lexing import Bytes, find
from crawler.extract.loops import run
from crawler.extract.vectors import PADDING, copy_bytes, word_at
from crawler.urls import MAX_URL_LENGTH
from orbcore.jit import I64, compiled

Numbers = NDArray[np.int64]

LF, SLASH, COLON, QUERY, BACKSLASH = b"\n/:?\\"
UP, HERE = (int.from_bytes(step, "little") for step in (b"../", b"./"))
MULTIPLIER = 0x2545F4914F6CDD1D
# What each byte can be in a path that a URL parser would leave as it is.
OTHER, SEPARATOR, LETTER = range(3)
_KINDS = np.array(
    [
        LETTER if byte.isalnum() or byte == b"_" else SEPARATOR if byte in b"./-" else OTHER
        for byte in map(int.to_bytes, range(256))
    ]
)


class Distinct(NamedTuple):
    lines: bytes  # each once, in the order in which they first stand
    numbers: Numbers  # for each line that was given, its place among those
    firsts: Numbers  # for each of those, its first place among the given


def distinct(lines: bytes, count: int) -> Distinct:
    source = np.frombuffer(lines + PADDING, np.uint8)
    out, slots = np.empty(len(source), np.uint8), np.zeros(2 << count.bit_length(), np.int64)
    numbers, firsts = np.empty(count, np.int64), np.empty(count, np.int64)
    starts = np.zeros(count + 1, np.int64)
    found, used = run(_distinct, source, slots, out, starts, numbers, firsts)
    return Distinct(out[:used].tobytes(), numbers, firsts[:found])


def joined(folder: bytes, links: bytes, count: int) -> tuple[bytes, list[int]]:
    """The links, with the folder's URL put before those that are paths, and the places of those
    that still need a URL parser. One that only goes up, or to the root, and names folders does not.
    """
    source = np.frombuffer(b"".join((folder, links, PADDING)), np.uint8)
    out, unusual = np.empty(len(source) + count * len(folder), np.uint8), np.empty(count, np.int64)
    root = folder.index(SLASH, len("https://")) + 1
    used, found = run(_join, source, root, len(folder), out, unusual)
    return out[:used].tobytes(), unusual[:found].tolist()


@compiled
def _distinct(
    source: Bytes, slots: Numbers, out: Bytes, starts: Numbers, numbers: Numbers, firsts: Numbers
) -> tuple[int, int]:
    """A slot holds a distinct line's number plus one. `starts` are their places in `out`."""
    at = found = I64(0)
    for line in range(len(numbers)):
        length = find(source, at, I64(LF)) + 1 - at
        code = I64(0)
        for step in range(0, length, 8):
            code = I64((code ^ word_at(source, at + step, length - step)) * MULTIPLIER)
            code ^= code >> 32
        slot = code & (len(slots) - 1)
        while slots[slot] and not _is_same(source, at, out, starts[slots[slot] - 1], length):
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            starts[found + 1] = copy_bytes(source, at, at + length, out, starts[found])
            firsts[found] = line
            slots[slot] = found = found + 1
        numbers[line] = slots[slot] - 1
        at += length
    return found, starts[found]


@compiled
def _is_same(source: Bytes, at: int, other: Bytes, other_at: int, length: int) -> bool:
    """A shorter line differs at its end, so nothing past that is compared."""
    for step in range(0, length, 8):
        left = length - step
        if word_at(source, at + step, left) != word_at(other, other_at + step, left):
            return False
    return True


@compiled
def _join(source: Bytes, root: int, folder: int, out: Bytes, unusual: Numbers) -> tuple[int, int]:
    """The source starts with the folder's URL, which is `folder` bytes long. Its first `root`
    bytes are the URL of the root."""
    at = folder
    used = found = I64(0)
    for line in range(len(unusual)):
        start, kept = at, folder
        if source[at] == SLASH and source[at + 1] != SLASH and source[at + 1] != BACKSLASH:
            at, kept = at + 1, root
        elif word_at(source, at, 2) == HERE:
            at += 2
        while word_at(source, at, 3) == UP:
            at, kept = at + 3, max(kept - 1, root)
            while source[kept - 1] != SLASH:
                kept -= 1

        end, least = at, LETTER
        while _KINDS[source[end]] >= least:
            least = LETTER if source[end] == SLASH else SEPARATOR
            end += 1
        is_path = at > start or end > at or source[at] >= 0x80
        if source[end] != LF or not is_path or kept + end - at > MAX_URL_LENGTH:
            unusual[found] = line
            found += 1
            end, stop = find(source, end, I64(LF)), start
            while source[stop] not in (COLON, SLASH, QUERY, LF):
                stop += 1
            is_path &= source[stop] != COLON  # which would end a scheme
        if is_path:
            used = copy_bytes(source, I64(0), kept, out, used)
        used = copy_bytes(source, at, end + 1, out, used)
        at = end + 1
    return used, found
