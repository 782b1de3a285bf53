"""Where the passage of a section that best answers a query starts."""

from typing import NamedTuple

from orbcore.store.documents import NAVIGATION, ROLE_BITS, TEMPLATE, Role
from orbcore.text import is_prose
from searcher.snippets.highlights import Highlights, start_of, weight_in, word_end
from searcher.snippets.scanning import find, find_byte, rfind_byte

LENGTH, LEAD = 240, 60  # bytes in a passage, and how many may come before its first match
SENTENCE_LEAD = 90  # or this many, to start where a sentence does
# Passages are tried around the weightiest words, at their first places.
TRIED_WORDS, TRIED_PLACES, MAX_FALSE_STARTS = 2, 10, 20_000
PROSE = 80  # bytes; a shorter block is more likely a label
BITS = 63
NEWLINE, SPACE = b"\n "
FULL_STOPS = tuple(b".!?")
BODY, H1, H6, TERM, CODE = map(int, (Role.BODY, Role.H1, Role.H6, Role.TERM, Role.CODE))


class Excerpt(NamedTuple):
    """Some whole blocks of a page, or any of a plain text."""

    text: bytes
    lower: bytes  # the same, with ASCII in lower case
    own: int  # the bytes that are the section's; a passage may run on into the rest
    roles: bytes = b""
    title: bytes = b""  # in lower case too
    clutter: bytes = b""  # for each block, how deep it is in clutter: see `Declaration.NESTING`


def best_place(excerpt: Excerpt, highlights: Highlights) -> tuple[int, int]:
    """Where the best passage starts, or -1, and in which block. Of two with as much of the query,
    prose wins over a heading or a label, and then the earlier."""
    text, lower, roles = excerpt.text, excerpt.lower, excerpt.roles
    enough, absent = 0.0, 0  # a bit for each of the first words that the text lacks
    for word in range(len(highlights.weights)):
        if find(lower, start_of(highlights, word), 0, len(lower)) >= 0:
            enough += 1.2 * highlights.weights[word]
        elif word < BITS:
            absent |= 1 << word
    best, best_block, best_score, tried = -1, 0, 0.0, 0
    for word in range(len(highlights.weights)):
        if word < BITS and absent >> word & 1:
            continue
        wanted, at, block, counted, places = start_of(highlights, word), -1, 0, 0, 0
        for _ in range(MAX_FALSE_STARTS):
            at = find(lower, wanted, at + 1, excerpt.own)
            if at < 0:
                break
            if not word_end(highlights, word, text, lower, at):
                continue
            if len(roles):
                block, counted = block + lower[counted:at].count(NEWLINE), at
                if roles[block] & TEMPLATE:
                    continue
            far = max(at - SENTENCE_LEAD - 1, 0)  # a block that starts before this is just long
            first = rfind_byte(lower, NEWLINE, far, at) + 1 or far
            start = lead(text, first, at)
            end = min(start + LENGTH, len(text))
            if len(roles):
                end = block_end(text, start, end)
            score = weight_in(highlights, lower, start, end)
            score *= preference(excerpt, block, first, start, end)
            if score > best_score:
                best, best_block, best_score = start, block, score
                if score >= enough * 0.999:
                    return best, best_block
            places += 1
            if places == TRIED_PLACES:
                break
        tried += best >= 0
        if tried == TRIED_WORDS:
            break
    return best, best_block


def opening(excerpt: Excerpt) -> tuple[int, int]:
    """Where the first prose begins, or else anything that is new, and in which block."""
    text, start = excerpt.text, 0
    best, best_block, best_rank = 0, 0, -1
    for block in range(len(excerpt.roles)):
        end = block_end(text, start, len(text))
        if end > start and not excerpt.roles[block] & TEMPLATE:
            rank = 2 * is_prose(text[start:end]) + is_new(excerpt, start, end)
            if rank > best_rank:
                best, best_block, best_rank = start, block, rank
        start = end + 1
        if best_rank == 3 or start >= len(text):
            break
    return best, best_block


def preference(excerpt: Excerpt, block: int, first: int, start: int, end: int) -> float:
    """Up to 1.2, for a stretch of the block that begins at `first`."""
    if not len(excerpt.roles):
        return 1.2
    role = excerpt.roles[block] & ROLE_BITS
    if H1 <= role <= TERM:  # it runs on into its text
        if not is_new(excerpt, start, end):
            return 1.1
        return 1.15 if block else 1.2
    if excerpt.roles[block] & NAVIGATION:
        return 0.5
    is_label = start == first and not is_prose(excerpt.text[start:end])
    size = 0 if is_label else min(end - first, PROSE)
    return 1 + 0.2 * (size / PROSE) - (0.1 if role == CODE else 0.0)


def lead(text: bytes, first: int, at: int) -> int:
    """The start of a match's block or sentence, if that is near. Otherwise that of a word a little
    before, or of a character where words have no spaces."""

    def may_end_sentence(byte: int) -> bool:
        return ord("a") <= byte <= ord("z") or byte == ord(")")

    if at - first <= SENTENCE_LEAD:
        return first
    for space in range(at - SENTENCE_LEAD + 3, at):
        if (
            text[space] == SPACE
            and text[space - 1] in FULL_STOPS
            and ord("A") <= text[space + 1] <= ord("Z")
            and may_end_sentence(text[space - 2])
            and may_end_sentence(text[space - 3])
        ):
            return space + 1
    start = find_byte(text, SPACE, at - LEAD, at) + 1 or at - LEAD
    while text[start] & 0xC0 == 0x80:
        start += 1
    return start


def block_end(text: bytes, start: int, limit: int) -> int:
    end = find_byte(text, NEWLINE, start, limit)
    return limit if end < 0 else end


def is_new(excerpt: Excerpt, start: int, end: int) -> bool:
    """Whether a block says more than the title."""
    block = excerpt.lower[start : trimmed(excerpt.text, start, end)]
    return find(excerpt.title, block, 0, len(excerpt.title)) < 0


def trimmed(text: bytes, start: int, end: int) -> int:
    """The end of a stretch less white space, and the ¶ or § that is a heading's link to itself."""
    while end > start:
        if text[end - 1] <= SPACE:
            end -= 1
        elif end > start + 1 and text[end - 2] == 0xC2 and text[end - 1] in (0xA0, 0xA7, 0xB6):
            end -= 2
        else:
            break
    return end
