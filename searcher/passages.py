"""The passage of a page that best answers a query, and the section that it is in."""

import re
import struct
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import islice
from os.path import commonprefix
from typing import NamedTuple

from searcher.query.plan import Plan
from store.documents import ROLE_BITS, TEMPLATE, Document, Role
from store.text import printable

LENGTH, LEAD = 240, 60  # bytes in a passage, and how many may come before its first match
TRIED_WORDS, TRIED_PLACES = 2, 40  # passages are tried around the weightiest words on the page
_ROLES = bytes(byte & ROLE_BITS for byte in range(256))
_IS_TEMPLATE = bytes(byte & TEMPLATE > 0 for byte in range(256))
_HEADING_BELOW = [re.compile(b"(?s).*([\x01-%c])" % max(level - 1, 1)) for level in range(9)]


class Passage(NamedTuple):
    text: str
    highlights: list[tuple[int, int]]  # character offsets of the query's words
    fragment: str
    trail: list[str]  # the headings above it, outermost first


class Needle(NamedTuple):
    weight: float
    start: bytes  # what all the spellings begin with
    spellings: tuple[bytes, ...]  # longest first, with ASCII in lower case


def needles_of(plan: Plan) -> list[Needle]:
    needles = []
    for clause in plan.clauses:
        by_start: dict[bytes, set[bytes]] = {}
        for word in clause.term.words:
            spelling = word.encode().lower()
            by_start.setdefault(spelling[:3], set()).add(spelling)
        weight = clause.weight * (1 if clause.needs else 0.1) + 1e-9
        for spellings in by_start.values():
            ordered = sorted(spellings, key=len, reverse=True)
            start = commonprefix(ordered) or b""  # noqa: RUF071
            needles.append(Needle(weight, start, tuple(ordered)))
    return sorted(needles, reverse=True)


class PassageFinder:
    def __init__(self, document: Document, needles: list[Needle]) -> None:
        self._document, self._text, self._lower = document, document.text, document.text.lower()
        self._needles = [needle for needle in needles if needle.start in self._lower]

    def best(self) -> Passage:
        candidates = [*self._candidates()] or [(0.0, 0, *self._opening())]
        _, _, start, block = max(candidates)
        end = self._end(start, block)
        text, highlights = self._highlighted(start, end)
        return Passage(text, highlights, *self._section(start, block))

    def _candidates(self) -> Iterator[tuple[float, int, int, int]]:
        """(score, earliness, start, block) of the passages worth trying."""
        roles, lower, tried = self._document.roles, self._lower, 0
        for needle in self._needles:
            block = counted = found = 0
            for at, end in islice(self._matches(needle, 0, len(lower)), TRIED_PLACES * 10):
                block, counted = block + lower.count(b"\n", counted, at), at
                role = roles[block] if roles else Role.BODY
                if role & TEMPLATE:
                    continue
                heading = Role.H1 <= role & ROLE_BITS <= Role.TERM
                found += 1
                if found > TRIED_PLACES and not heading:
                    continue
                first = lower.rfind(b"\n", 0, at) + 1 if roles else 0
                start = first if at - first <= LEAD else self._word_start(at - LEAD, at)
                stop = min(start + LENGTH, lower.find(b"\n", at)) if roles else start + LENGTH
                window = lower[start:stop]
                score = sum([other.weight for other in self._needles if other.start in window])
                # A heading that says little else names its subject; so does a defined term.
                score *= (
                    1.3 + (end - at) / (len(window) + 20) if heading else 1 + len(window) / 2000
                )
                yield score, -at, start, block
            tried += found > 0
            if tried == TRIED_WORDS:
                return

    def _matches(self, needle: Needle, start: int, end: int) -> Iterator[tuple[int, int]]:
        at = self._lower.find(needle.start, start, end)
        while at >= 0:
            for spelling in needle.spellings:
                after = at + len(spelling)
                if (
                    self._lower.startswith(spelling, at)
                    and self._breaks(at)
                    and self._breaks(after)
                ):
                    yield at, after
                    break
            at = self._lower.find(needle.start, at + 1, end)

    def _breaks(self, at: int) -> bool:
        """Whether a word, or a hump of one, can start or end here."""
        pair = self._text[at - 1 : at + 1]
        if len(pair) < 2 or pair.isascii():
            return len(pair) < 2 or not pair.isalnum() or pair[1:].isupper() > pair.isupper()
        before = self._text[max(at - 4, 0) : at].decode(errors="ignore")[-1:]
        after = self._text[at : at + 4].decode(errors="ignore")[:1]
        return not (before.lower() != before.upper() and after.islower())

    def _word_start(self, earliest: int, latest: int) -> int:
        space = self._text.find(b" ", earliest, latest)
        return latest if space < 0 else space + 1

    def _opening(self) -> tuple[int, int]:
        """Where the page's own text begins."""
        roles = self._document.roles
        block = max(roles.translate(_IS_TEMPLATE).find(0), 0)
        return len(self._text) - len(self._text.split(b"\n", block)[-1]), block

    def _end(self, start: int, block: int) -> int:
        """A passage runs on into the next blocks, but not into the template or a new section."""
        end, roles = min(start + LENGTH, len(self._text)), self._document.roles
        at = start
        for role in roles[block + 1 : block + 20]:
            at = self._text.find(b"\n", at, end) + 1
            if not at:
                break
            if role & TEMPLATE or Role.H1 <= role & ROLE_BITS <= Role.H6:
                return at
        space = self._text.rfind(b" ", start + LENGTH // 2, end + 1)
        return space if end < len(self._text) and space > 0 else end

    def _highlighted(self, start: int, end: int) -> tuple[str, list[tuple[int, int]]]:
        found = sorted(
            span for needle in self._needles for span in self._matches(needle, start, end)
        )
        text, at = "" if not start or self._text[start - 1] == 10 else "… ", start
        highlights: list[tuple[int, int]] = []
        for first, last in found:
            if last > at:
                text += printable(self._text[at:first].decode(errors="ignore"))
                opened = highlights.pop()[0] if highlights and first <= at else len(text)
                text += self._text[max(first, at) : last].decode(errors="ignore")
                highlights.append((opened, len(text)))
                at = last
        text = (text + printable(self._text[at:end].decode(errors="ignore"))).rstrip()
        more = end < len(self._text) and b"\n" not in self._text[end - 1 : end + 1]
        return text + " …" * more, highlights

    def _section(self, start: int, block: int) -> tuple[str, list[str]]:
        """The nearest fragment of a heading or term above a place, and the headings above it."""
        document, roles = self._document, self._document.roles.translate(_ROLES)
        offsets = struct.unpack(
            f"<{len(document.fragment_offsets) // 4}I", document.fragment_offsets
        )
        lines = self._text[: self._text.find(b"\n", start)].split(b"\n") if roles else []
        trail: list[str] = []
        fragment, level, before = "", Role.TERM + 1, block + 1
        while level > Role.H1 and (above := _HEADING_BELOW[level].match(roles, 0, before)):
            before = above.start(1)
            level = roles[before]
            first = sum(map(len, lines[:before])) + before
            own = slice(
                bisect_left(offsets, first), bisect_right(offsets, first + len(lines[before]))
            )
            if level == Role.TERM and (own.start == own.stop or block - before > 8):
                continue
            if not document.roles[before] & TEMPLATE:
                trail.insert(0, printable(lines[before].decode()).strip(" ¶§#"))
            top = level == Role.H1 and Role.H1 not in roles[:before]
            if not fragment and not top and own.start < own.stop:
                fragment = self._likeliest(document.fragments.split(b"\n", own.stop)[own])
        return fragment, trail

    def _likeliest(self, names: list[bytes]) -> str:
        def weight(name: bytes) -> float:
            return sum(needle.weight for needle in self._needles if needle.start in name.lower())

        return max(names, key=weight).decode()
