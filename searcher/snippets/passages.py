"""The text of a passage, with the query's words marked."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

from msgspec import Struct

from orbcore.store.documents import NAVIGATION, ROLE_BITS, TEMPLATE
from orbcore.text import is_prose, printable
from searcher.snippets.highlights import Highlights, mark_words
from searcher.snippets.places import (
    BODY,
    FULL_STOPS,
    H1,
    H6,
    LEAD,
    LENGTH,
    NEWLINE,
    PROSE,
    SPACE,
    Excerpt,
    best_place,
    block_end,
    is_new,
    opening,
    trimmed,
)
from searcher.snippets.scanning import rfind_byte

MAX_TRAILERS = 4
MAX_BLOCKS = 40  # that a passage looks through for more to say
MARK = 0xFF  # before and after each of the query's words; UTF-8 never has it
MAX_STRETCH = 2 * LENGTH  # bytes, with the rest of a word that it cuts
ROOM = 8 * LENGTH  # for a passage with two such words, its marks, and the spaces between blocks
WIDE_STOPS = tuple(int.from_bytes(stop.encode()) for stop in "。？！")

type Quoter = Callable[[Excerpt, Highlights, bytearray, bytearray], tuple[int, int, int, int]]


class Passage(Struct, gc=False):
    start: int  # in bytes of the page's text
    text: str
    highlights: list[tuple[int, int]]  # character offsets of the query's words
    is_label: bool  # all that it found is a few words that are no heading, code or sentence


def best_passage(excerpt: Excerpt, highlights: Highlights, quoter: Quoter, offset: int) -> Passage:
    """`quoter` is `quote`, compiled or not. The passage's start counts the excerpt's `offset`."""
    quoted, source = bytearray(ROOM), excerpt.text
    start, end, block, size = quoter(excerpt, highlights, quoted, bytearray(MAX_STRETCH))
    parts = [printable(part.decode("utf-8", "ignore")) for part in quoted[:size].split(b"\xff")]
    if start and source[start - 1] != NEWLINE:
        parts[0] = "… " + parts[0]
    edges, text = [*accumulate(map(len, parts))], "".join(parts)
    is_label = False
    if size <= 2 * LEAD and excerpt.roles and excerpt.roles[block] & ROLE_BITS == BODY:
        data = text.encode()
        is_label = len(data) <= LEAD and not ends_sentence(data, 0, len(data))
    is_cut = end < len(source) and NEWLINE not in source[end - 1 : end + 1]
    marked = [*zip(edges[::2], edges[1::2], strict=False)]
    return Passage(offset + start, text + "…" if is_cut else text.rstrip(), marked, is_label)


def followed_by(opening: Passage, label: Passage) -> Passage:
    room = LENGTH - len(label.text)
    text = opening.text.removesuffix(" …")
    text = (text if len(text) <= room else text[:room].rsplit(" ", 1)[0]) + " … "
    highlights = [(len(text) + left, len(text) + right) for left, right in label.highlights]
    return Passage(opening.start, text + label.text, highlights, label.is_label)


def quote(
    excerpt: Excerpt, highlights: Highlights, quoted: Any, marks: Any
) -> tuple[int, int, int, int]:
    """Write the best passage to `quoted`. Return its start, end and first block in the excerpt,
    and the bytes written. It runs on into later blocks, up to a heading once it has said something.
    """
    text, roles = excerpt.text, excerpt.roles
    start, block = best_place(excerpt, highlights)
    if start < 0:
        start, block = opening(excerpt)
    if not len(roles):
        last = cut(text, start, len(text), LENGTH)
        return start, last, block, append(excerpt, highlights, start, last, quoted, 0, marks)

    limit = min(block + MAX_BLOCKS, len(roles))
    # Labels and lists often follow the main heading.
    resumed = next_prose(excerpt, start, block, limit) if roles[block] & ROLE_BITS == H1 else 0
    room, said, has_ended, size, last, end = LENGTH, 0, False, 0, start, start - 1
    for number in range(block, limit):
        first, end = end + 1, block_end(text, end + 1, len(text))
        if end <= first or roles[number] & TEMPLATE or block < number < resumed:
            continue
        is_heading = H1 <= roles[number] & ROLE_BITS <= H6
        if number > block and room < LEAD // 2:
            break
        if said > LEAD // 2 and (is_heading or strays(excerpt, block, number)):
            break
        if said and has_ended and is_trailer(excerpt, first, number):
            break
        says_more = is_new(excerpt, first, end)
        if number == block or says_more:
            last = cut(text, first, end, room // 2 if is_heading and number == block else room)
            size = append(excerpt, highlights, first, last, quoted, size, marks)
            has_ended, room = ends_sentence(text, first, last), room - (last - first)
            if not is_heading:
                if last < end:
                    break
                said += last - first if says_more else 0
    return start, last, block, size


def append(
    excerpt: Excerpt, highlights: Highlights, start: int, end: int,
    quoted: Any, size: int, marks: Any,
) -> int:  # fmt: skip
    """Write a stretch and a space after the `size` bytes that are there, and return the new size.
    A marked word is finished. `marks` is all zeros, before and after."""
    text, at, before = excerpt.text, start, 0
    end = trimmed(text, start, end)
    mark_words(highlights, text, excerpt.lower, start, end, marks)
    while True:
        mark, marks[at - start] = marks[at - start], 0
        if mark != before:
            quoted[size], size, before = MARK, size + 1, mark
        if at >= end and not mark:
            quoted[size] = SPACE
            return size + 1
        quoted[size], size, at = text[at], size + 1, at + 1


def next_prose(excerpt: Excerpt, start: int, block: int, limit: int) -> int:
    """The first block after this one that is prose, or 0."""
    text = excerpt.text
    end = block_end(text, start, len(text))
    for number in range(block + 1, limit):
        first, end = end + 1, block_end(text, end + 1, len(text))
        if not excerpt.roles[number] & TEMPLATE and is_prose(text[first:end]):
            return number
    return 0


def strays(excerpt: Excerpt, block: int, later: int) -> bool:
    """Whether running on would enter a menu, or the likes of a post's footer."""
    roles, clutter = excerpt.roles, excerpt.clutter
    if roles[later] & NAVIGATION and not roles[block] & NAVIGATION:
        return True
    return later < len(clutter) and clutter[later] > clutter[block]


def is_trailer(excerpt: Excerpt, start: int, block: int) -> bool:
    """Whether only a few labels are left, such as the tags that end a page."""
    text, roles, seen, end = excerpt.text, excerpt.roles, 0, start - 1
    for number in range(block, min(block + MAX_BLOCKS, len(roles))):
        first, end = end + 1, block_end(text, end + 1, len(text))
        if end > first and not roles[number] & TEMPLATE:
            is_label = roles[number] & ROLE_BITS == BODY and seen < MAX_TRAILERS
            if not is_label or end - first > PROSE or ends_sentence(text, first, end):
                return False
            seen += 1
    return True


def ends_sentence(text: bytes, start: int, end: int) -> bool:
    end = trimmed(text, start, end)
    if end > start and text[end - 1] in FULL_STOPS:
        return True
    return end >= start + 3 and (
        text[end - 3] << 16 | text[end - 2] << 8 | text[end - 1] in WIDE_STOPS
    )


def cut(text: bytes, start: int, end: int, room: int) -> int:
    if end - start <= room:
        return end
    space = rfind_byte(text, SPACE, start + room // 2, start + room + 1)
    return space if space > 0 else start + room
