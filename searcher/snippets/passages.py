"""The passage of a section that best answers a query, with the query's words marked."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from stringzilla import contains, count, find  # on long text, many times faster than bytes'

from orbcore.store.documents import NAVIGATION, ROLE_BITS, TEMPLATE, Role
from orbcore.text import is_prose, printable
from searcher.snippets.highlights import HighlightTerm, byte_ranges, word_end

LENGTH, LEAD = 240, 60  # bytes in a passage, and how many may come before its first match
SENTENCE_LEAD = 90  # or this many, to start where a sentence does
# Passages are tried around the weightiest words, at their first places.
TRIED_WORDS, TRIED_PLACES, MAX_FALSE_STARTS = 2, 10, 20_000
PROSE = 80  # bytes; a shorter block is more likely a label
MAX_TRAILERS = 4
MAX_BLOCKS = 40  # that a passage looks through for more to say
_STOPS = tuple(stop.encode() for stop in ".!?。？！")
_SENTENCE_START = re.compile(rb"[a-z)]{2}[.!?] (?=[A-Z])")
_IS_HEADING = bytes(Role.H1 <= byte & ROLE_BITS <= Role.TERM for byte in range(256))


class Excerpt(NamedTuple):
    """Some whole blocks of a page, or any of a plain text."""

    text: bytes
    roles: bytes
    own: int  # the bytes that are the section's; a passage may run on into the rest
    title: bytes
    clutter: str = ""  # for each block, how deep it is in clutter: see `Declaration.NESTING`


class Passage(NamedTuple):
    start: int  # in its excerpt
    text: str
    highlights: list[tuple[int, int]]  # character offsets of the query's words
    is_label: bool  # all that it found is a few words that are no heading, code or sentence


def _ends_sentence(text: bytes) -> bool:
    return text.rstrip().endswith(_STOPS)


def followed_by(opening: Passage, label: Passage) -> Passage:
    room = LENGTH - len(label.text)
    text = opening.text.removesuffix(" …")
    text = (text if len(text) <= room else text[:room].rsplit(" ", 1)[0]) + " … "
    highlights = [(len(text) + left, len(text) + right) for left, right in label.highlights]
    return Passage(opening.start, text + label.text, highlights, label.is_label)


class PassageFinder:
    def __init__(self, excerpt: Excerpt, highlights: list[HighlightTerm]) -> None:
        self._text, self._roles, self._own, title, self._clutter = excerpt
        self._lower, self._title = self._text.lower(), title.lower()
        self._highlights = [one for one in highlights if contains(self._lower, one.start)]

    def best(self) -> Passage:
        start, block = self._best_place() or self._opening()
        text, highlights = "" if not start or self._text[start - 1] == 10 else "… ", []
        end = start
        for first, end in self._stretches(start, block):
            shown, marks = self._highlighted(first, end)
            highlights += [(len(text) + left, len(text) + right) for left, right in marks]
            text += shown + " "
        is_cut = end < len(self._text) and b"\n" not in self._text[end - 1 : end + 1]
        is_body = bool(self._roles) and self._roles[block] & ROLE_BITS == Role.BODY
        is_label = is_body and len(text.encode()) <= LEAD and not _ends_sentence(text.encode())
        return Passage(start, text + "…" if is_cut else text.rstrip(), highlights, is_label)

    def _best_place(self) -> tuple[int, int] | None:
        """Where the best passage starts, and in which block. Of two with as much of the query,
        prose wins over a heading or a label, and then the earlier."""
        lower, best, best_score, tried = self._lower, None, 0.0, 0
        enough = sum(one.weight for one in self._highlights) * 1.2
        for highlight in self._highlights:
            for at, block in islice(self._places(highlight), TRIED_PLACES):
                first = lower.rfind(b"\n", 0, at) + 1
                start = self._lead(first, at)
                window = lower[start : start + LENGTH]
                size, role = PROSE, 0
                if self._roles:
                    window, role = window.partition(b"\n")[0], self._roles[block]
                    is_label = start == first and not is_prose(window)
                    size = 0 if is_label else start - first + len(window)
                score = sum([one.weight for one in self._highlights if one.start in window])
                if _IS_HEADING[role]:  # it runs on into its text
                    score *= 1.1 if not self._is_new(window) else 1.15 if block else 1.2
                elif role & NAVIGATION:
                    score *= 0.5
                else:
                    score *= 1 + 0.2 * min(size / PROSE, 1) - 0.1 * (role & ROLE_BITS == Role.CODE)
                if score > best_score:
                    best, best_score = (start, block), score
                    if score >= enough * 0.999:
                        return best
            tried += best is not None
            if tried == TRIED_WORDS:
                break
        return best

    def _places(self, highlight: HighlightTerm) -> Iterator[tuple[int, int]]:
        """Where a word stands outside the template, and in which block."""
        at, block, counted = -1, 0, 0
        for _ in range(MAX_FALSE_STARTS):
            if (at := find(self._lower, highlight.start, at + 1, self._own)) < 0:
                return
            if word_end(highlight, self._text, self._lower, at):
                if self._roles:
                    block, counted = block + count(self._lower, b"\n", counted, at), at
                if not (self._roles and self._roles[block] & TEMPLATE):
                    yield at, block

    def _is_new(self, block: bytes) -> bool:
        """Whether it says more than the title."""
        return block.rstrip("¶ ".encode()) not in self._title

    def _lead(self, first: int, at: int) -> int:
        """The start of its block or sentence, if that is near. Otherwise that of a word a little
        before, or of a character where words have no spaces."""
        if at - first <= SENTENCE_LEAD:
            return first
        if sentence := _SENTENCE_START.search(self._text, at - SENTENCE_LEAD, at + 1):
            return sentence.end()
        lead = self._text[at - LEAD : at]
        kept = lead.partition(b" ")[2] if b" " in lead else lead.decode(errors="ignore").encode()
        return at - len(kept)

    def _opening(self) -> tuple[int, int]:
        """Where the first prose begins, or else anything that is new."""
        own = [
            (start, block, is_prose(self._text[start:end]), self._is_new(self._lower[start:end]))
            for start, end, block in self._blocks(0, 0, len(self._roles))
        ]
        start, block, *_ = max(own, key=lambda one: one[2:], default=(0, 0))
        return start, block

    def _blocks(self, start: int, first: int, most: int) -> Iterator[tuple[int, int, int]]:
        """The start, end and number of the blocks from here on, less the template."""
        for block, role in enumerate(self._roles[first : first + most], first):
            if (end := self._text.find(b"\n", start)) < 0:
                end = len(self._text)
            if not role & TEMPLATE and end > start:
                yield start, end, block
            start = end + 1

    def _stretches(self, start: int, block: int) -> Iterator[tuple[int, int]]:
        """A passage runs on into later blocks, up to a heading once it has said something."""
        if not self._roles:
            yield start, self._cut(start, len(self._text), LENGTH)
            return
        room, said, has_ended = LENGTH, 0, False
        blocks = self._blocks(start, block, MAX_BLOCKS)
        if self._roles[block] & ROLE_BITS == Role.H1:  # labels and lists often follow it
            heading, *rest = blocks
            texts = (self._text[first:end] for first, end, _ in rest)
            prose = next((n for n, text in enumerate(texts) if is_prose(text)), 0)
            blocks = iter([heading, *rest[prose:]])
        for first, end, number in blocks:
            is_heading = Role.H1 <= self._roles[number] & ROLE_BITS <= Role.H6
            if number > block and (room < LEAD // 2 or (is_heading and said > LEAD // 2)):
                return
            if said > LEAD // 2 and self._strays(block, number):
                return
            if said and has_ended and self._is_trailer(first, number):
                return
            is_new = self._is_new(self._lower[first:end])
            if number == block or is_new:
                cut = self._cut(first, end, room if number > block or not is_heading else room // 2)
                yield first, cut
                has_ended = _ends_sentence(self._text[first:cut])
                if cut < end and not is_heading:
                    return
                room, said = (
                    room - (cut - first),
                    said + (cut - first) * (is_new and not is_heading),
                )

    def _strays(self, block: int, later: int) -> bool:
        """Whether running on would enter a menu, or the likes of a post's footer."""
        is_menu = self._roles[later] & ~self._roles[block] & NAVIGATION
        return bool(is_menu) or self._clutter[later : later + 1] > self._clutter[block : block + 1]

    def _is_trailer(self, start: int, block: int) -> bool:
        """Whether only a few labels are left, such as the tags that end a page."""
        for seen, (first, end, number) in enumerate(self._blocks(start, block, MAX_BLOCKS)):
            is_label = self._roles[number] & ROLE_BITS == Role.BODY and seen < MAX_TRAILERS
            text = self._text[first:end]
            if not is_label or len(text) > PROSE or _ends_sentence(text):
                return False
        return True

    def _cut(self, start: int, end: int, room: int) -> int:
        if end - start <= room:
            return end
        space = self._text.rfind(b" ", start + room // 2, start + room + 1)
        return space if space > 0 else start + room

    def _highlighted(self, start: int, end: int) -> tuple[str, list[tuple[int, int]]]:
        text, highlights, at = "", [], start
        for first, last in byte_ranges(self._highlights, self._text, self._lower, start, end):
            text += self._shown(at, first)
            opened, text, at = len(text), text + self._shown(first, last), last
            highlights.append((opened, len(text)))
        # A pilcrow that ends a block is a heading's link to itself.
        return (text + self._shown(at, end)).rstrip().rstrip("¶§ "), highlights

    def _shown(self, start: int, end: int) -> str:
        return printable(self._text[start:end].decode(errors="ignore"))
