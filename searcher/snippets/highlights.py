"""The query's words as they may be spelt in a page's text."""

import re
from array import array
from itertools import accumulate
from os.path import commonprefix
from typing import Any, NamedTuple, Self

import numpy as np

from searcher.caching import cached_method
from searcher.query.plan import Plan
from searcher.query.tree import Phrase
from searcher.readers.terms import MATCH, Terms
from searcher.snippets.scanning import find

REMEMBERED_TERMS = 10_000
MAX_RUN = 150  # bytes of a query that are looked for as they stand; a passage has room for no more
_MARKED = re.compile(b"\1+")
_LETTERS = np.arange(0x2000, dtype=np.uint32).view("U1")  # the alphabets that have two cases
IS_LOWER, IS_UPPER = np.strings.islower(_LETTERS), np.strings.isupper(_LETTERS)

# What some spellings all begin with, and then the spellings, longest first. ASCII is in lower case.
type Spellings = tuple[bytes, ...]


class Highlights(NamedTuple):
    """The words to look for, weightiest first, laid out for the loops that read them."""

    weights: Any
    firsts: Any  # the offsets of each word's `Spellings` among the strings
    edges: Any  # the offsets of the strings
    strings: bytes
    unmarked: int  # so many at the start are whole queries, which only help to choose a passage

    @classmethod
    def of(cls, words: list[tuple[float, Spellings]], unmarked: int = 0) -> Self:
        strings = [string for _, spellings in words for string in spellings]
        return cls(
            array("d", [weight for weight, _ in words]),
            array("q", accumulate([len(spellings) for _, spellings in words], initial=0)),
            array("q", accumulate(map(len, strings), initial=0)),
            b"".join(strings),
            unmarked,
        )


NO_HIGHLIGHTS = Highlights.of([])


class Highlighter:
    def __init__(self, terms: Terms) -> None:
        self._terms, self._spellings = terms, cached_method(self._spellings_of, REMEMBERED_TERMS)

    def of(self, plan: Plan, language: str) -> Highlights:
        """What to look for in a page of this language."""
        found = set()
        for clause in [clause for one in (plan, *plan.alternatives) for clause in one.clauses]:
            for term, _, _, kind in MATCH.iter_unpack(clause.matches):
                if clause.weight >= 0 and self._terms.is_of(term, language):
                    weight = clause.weight * (1 if kind & clause.finding else 0.1) + 1e-9
                    found.update([(weight, spellings) for spellings in self._spellings(term)])
        if not (words := sorted(found, reverse=True)):
            return NO_HIGHLIGHTS
        # Words that stand as they were typed are tried first, and count once more.
        typed = [plan.text, *[node.text for node in plan.conditions if type(node) is Phrase]]
        typed += [other.text for other in plan.alternatives]
        runs = {run for run in map(_opening_words, typed) if b" " in run}
        return Highlights.of(
            [*[(words[0][0], (run, run)) for run in sorted(runs)], *words], len(runs)
        )

    def _spellings_of(self, term: int) -> list[Spellings]:
        by_start: dict[bytes, set[bytes]] = {}
        for spelling in "\0".join(self._terms[term].words).encode().lower().split(b"\0"):
            by_start.setdefault(spelling[:3], set()).add(spelling)
        groups = [sorted(group, key=len, reverse=True) for group in by_start.values()]
        return [(commonprefix(group) or b"", *group) for group in groups]  # noqa: RUF071


def _opening_words(text: str) -> bytes:
    data = text.strip().encode(errors="ignore").lower()
    return data if len(data) <= MAX_RUN else data[:MAX_RUN].rpartition(b" ")[0]


def matches_in(text: str, highlights: Highlights) -> list[tuple[int, int]]:
    """Where the query's words start and end in a text. Those that touch are joined."""
    data, matches, at, length = text.encode(), [], 0, 0
    marks = bytearray(len(data) + 1)
    mark_words(highlights, data, data.lower(), 0, len(data), marks)
    for found in _MARKED.finditer(marks):
        start = length + len(data[at : found.start()].decode(errors="ignore"))
        at, length = found.end(), start + len(data[slice(*found.span())].decode(errors="ignore"))
        matches.append((start, length))
    return matches


def start_of(highlights: Highlights, word: int) -> bytes:
    """What all of a word's spellings begin with."""
    first = highlights.firsts[word]
    return highlights.strings[highlights.edges[first] : highlights.edges[first + 1]]


def weight_in(highlights: Highlights, lower: bytes, start: int, end: int) -> float:
    """That of the words that a stretch seems to have."""
    weight = 0.0
    for word in range(len(highlights.weights)):
        if find(lower, start_of(highlights, word), start, end) >= 0:
            weight += highlights.weights[word]
    return weight


def mark_words(
    highlights: Highlights, text: bytes, lower: bytes, start: int, end: int, marks: Any
) -> None:
    """Set to 1 the marks of the query's words in a stretch of text. They count from its start,
    and the last is never set."""
    for word in range(highlights.unmarked, len(highlights.weights)):
        wanted = start_of(highlights, word)
        at = find(lower, wanted, start, end)
        while at >= 0:
            last = word_end(highlights, word, text, lower, at)
            for place in range(at - start, min(last - start, len(marks) - 1)):
                marks[place] = 1
            at = find(lower, wanted, at + 1, end)


def word_end(highlights: Highlights, word: int, text: bytes, lower: bytes, at: int) -> int:
    """Where one of the spellings ends, if it stands here as a word or a hump of one; else 0."""
    if is_boundary(text, at):
        for number in range(highlights.firsts[word] + 1, highlights.firsts[word + 1]):
            spelling = highlights.strings[highlights.edges[number] : highlights.edges[number + 1]]
            end = at + len(spelling)
            if find(lower, spelling, at, end) >= 0 and is_boundary(text, end):
                return end
    return 0


def is_boundary(text: bytes, at: int) -> bool:
    """Whether a word, or a hump of one, may start or end here."""

    def is_digit(byte: int) -> bool:
        return 0x30 <= byte <= 0x39

    def letter_at(at: int) -> int:
        """Its number among the _LETTERS, or 0."""
        if text[at] < 0x80:
            return text[at]
        if 0xC0 <= text[at] < 0xE0 and at + 1 < len(text):
            return (text[at] & 0x1F) << 6 | text[at + 1] & 0x3F
        if 0xE0 <= text[at] < 0xE2 and at + 2 < len(text):
            return (text[at] & 1) << 12 | (text[at + 1] & 0x3F) << 6 | text[at + 2] & 0x3F
        return 0

    if not 0 < at < len(text):
        return True
    previous = at - 1
    while previous > 0 and text[previous] & 0xC0 == 0x80:
        previous -= 1
    before, after = letter_at(previous), letter_at(at)
    is_cased = IS_LOWER[before] or IS_UPPER[before]
    if text[at - 1] < 0x80 and text[at] < 0x80:
        return not ((is_cased or is_digit(before)) and (IS_LOWER[after] or is_digit(after)))
    return not (is_cased and IS_LOWER[after])
