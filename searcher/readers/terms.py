"""The vocabulary of a generation."""

import re
import struct
from array import array
from collections.abc import Iterator
from typing import Any

import msgspec
from stringzilla import find as find_bytes

from indexer.analysis.characters import fold
from indexer.analysis.terms import (
    IDENTIFIER,
    IDENTIFIER_BYTE,
    IS_SEPARATOR,
    SEPARATORS,
    STOP_BYTE,
    hash_terms,
    is_stem,
)
from orbcore.store.generations import Generation
from orbcore.store.layout import LAST_FORM
from searcher.caching import cached_method

# A match is a term that a typed word may mean. It holds the term's number; a bit for each of the
# term's words that is the typed one; the same bits, counting case; and one of the two kinds below.
# A word's matches, one for each language, are kept as bytes, which compiled loops can read.
MATCH = struct.Struct("<IBBH")
STEM_MATCH, STOP_MATCH = 1, 2
WORD_SHIFT, CASE_SHIFT, KIND_SHIFT = 32, 40, 48  # where those are, with a match read as one number
_WIDE = 1 << 56  # while looking up: the term has a word beyond ASCII that may fold to the typed one
MIN_PART, MIN_REST, MAX_FOUND = 4, 3, 1000  # of compounds: letters, and how many are looked at
_E, _N = b"en"
_ROOM = array("q", [0])  # for one term's bucket, and then its match


class Term(msgspec.Struct, gc=False):
    number: int
    spelling: str
    words: list[str]  # as pages write it, commonest first
    pages: int
    occurrences: float

    @property
    def is_identifier(self) -> bool:
        return self.spelling[0] == IDENTIFIER

    @property
    def language(self) -> str:
        return "" if self.is_identifier else self.spelling[:2]

    @property
    def name(self) -> str:
        """Its spelling, without the prefix that gives its kind."""
        return self.spelling[1:] if self.is_identifier else self.spelling[3:]


class Found(msgspec.Struct, gc=False):
    """What the index has of one typed word."""

    matches: bytes
    commonest: int  # of their terms
    pages: int  # these are of all the terms together
    occurrences: float
    stopped: int  # the pages on which it is an English stop word


def match_of(term: int) -> bytes:
    return MATCH.pack(term, 0, 0, STEM_MATCH)


def numbers_of(matches: bytes) -> list[int]:
    return memoryview(matches).cast("I")[::2].tolist()


def kinds_of(matches: bytes) -> bytes:
    return matches[KIND_SHIFT // 8 :: MATCH.size]


class Terms:
    def __init__(self, generation: Generation, compiled: bool) -> None:
        # Single items come out of a memoryview several times faster than out of an array.
        self._buckets, self._text, self._offsets, self._postings, self._counts = self._arrays = [
            generation[name].data
            for name in ("bucket_terms", "terms", "term_offsets", "term_postings", "term_counts")
        ]
        self._hash, self._find = hash_terms, find
        self._stems = cached_method(self._stems_of_language, None)
        self._skipped = IS_SEPARATOR if generation.manifest["format"] > 2 else bytes(256)
        if compiled:
            from orbcore.jit import prepared

            self._hash = prepared(hash_terms, b"", b"", 0, _ROOM)
            self._find = prepared(find, b"", b"", _ROOM, *self._arrays)

    def __len__(self) -> int:
        return len(self._counts)

    def __getitem__(self, number: int) -> Term:
        entry = self._text[self._offsets[number] : self._offsets[number + 1] - 1]
        spelling, *words = str(entry, "utf-8", "ignore").split("\0")
        return Term(number, spelling, words, self.pages(number), self._counts[number])

    def pages(self, number: int) -> int:
        return self._postings[number + 1] - self._postings[number]

    def of(self, matches: bytes) -> Iterator[Term]:
        return map(self.__getitem__, numbers_of(matches))

    def language(self, number: int) -> str:
        """The term must not be an identifier."""
        start = self._offsets[number]
        return str(self._text[start : start + 2], "ascii")

    def is_of(self, number: int, language: str) -> bool:
        """Whether a page in this language can have the term."""
        mark = self._text[self._offsets[number] : self._offsets[number] + 2]
        return mark[0] == IDENTIFIER_BYTE or mark == language.encode()

    def with_separators(self, closed: str) -> list[str]:
        """The identifiers that are this folded word, but for separators: `=wi-fi` for `wifi`."""
        wanted, bucket = closed.encode(errors="ignore"), _ROOM[:]
        self._hash(_ended([IDENTIFIER + closed]), self._skipped, len(self._buckets) - 1, bucket)
        found = []
        for number in range(self._buckets[bucket[0]], self._buckets[bucket[0] + 1]):
            if self._text[start := self._offsets[number]] == IDENTIFIER_BYTE:
                term = self._text[start : self._offsets[number + 1]].tobytes().partition(b"\0")[0]
                if term.translate(None, SEPARATORS) == wanted != term[1:].strip(SEPARATORS):
                    found.append(term[1:].decode())
        return found

    def containing(self, stem: str) -> list[Term]:
        """The stems of its language that start or end with this one, and have more to them."""
        mark, part = stem[:3].encode(), stem[3:].encode(errors="ignore")
        if len(stem) < len(mark) + MIN_PART or not is_stem(stem):
            return []
        stems, found = self._stems(mark), set[str]()
        for needle in b"\0" + mark + part, part + b"\0":
            at = -1
            while len(found) < MAX_FOUND and (at := find_bytes(stems, needle, at + 1)) >= 0:
                start = stems.rfind(b"\0", 0, at + 1) + 1
                found.add(stems[start : stems.find(b"\0", start)].decode(errors="ignore"))
        longer = sorted(one for one in found if len(one) >= len(stem) + MIN_REST)
        return list(self.of(self.find(longer, "").matches)) if longer else []

    def _stems_of_language(self, mark: bytes) -> bytes:
        """All the stems of one language, between NULs."""
        return b"\0".join([b"", *re.findall(re.escape(mark) + rb"[^\0]+", self._text), b""])

    def find(self, spellings: list[str], typed: str) -> Found:
        """Those of these terms that the index has, as matches of the typed word."""
        room, (count, wide, commonest, pages, occurrences, stopped) = self._look_up(
            spellings, typed
        )
        if wide or not typed.isascii():  # `find` knows only the cases of ASCII
            folded = fold(typed)
            for place, match in enumerate(room[:count].tolist()):
                if match & _WIDE or not typed.isascii():
                    for form, word in enumerate(self[match & 0xFFFFFFFF].words):
                        match |= (fold(word) == folded) << WORD_SHIFT + min(form, LAST_FORM)
                    room[place] = match & ~_WIDE
        return Found(room[:count].tobytes(), commonest, pages, occurrences, stopped)

    def has_any(self, spellings: list[str]) -> bool:
        return bool(self._look_up(spellings, "")[1][0])

    def _look_up(self, spellings: list[str], typed: str) -> tuple[array[int], tuple[Any, ...]]:
        terms, room = _ended(spellings), _ROOM * len(spellings)
        self._hash(terms, self._skipped, len(self._buckets) - 1, room)
        return room, self._find(terms, typed.encode(errors="ignore") + b"\0", room, *self._arrays)


def _ended(strings: list[str]) -> bytes:
    return ("\0".join(strings) + "\0").encode(errors="ignore")


def find(
    wanted: Any, typed: Any, room: Any,
    bucket_terms: Any, text: Any, offsets: Any, postings: Any, counts: Any,
) -> tuple[int, bool, int, int, float, int]:  # fmt: skip
    """Turn the buckets of the wanted terms, in `room`, into matches. Return how many, whether any
    is _WIDE, and the rest of a `Found`. It runs both compiled and interpreted."""

    def lower(byte: int) -> int:
        return byte | 32 if 65 <= byte <= 90 else byte

    count = commonest = most = pages = stopped = start = 0
    occurrences, wide = 0.0, False
    for place in range(len(room)):
        for term in range(bucket_terms[room[place]], bucket_terms[room[place] + 1]):
            at, step = offsets[term], 0
            while wanted[start + step] and wanted[start + step] == text[at + step]:
                step += 1
            if wanted[start + step] != text[at + step]:
                continue
            stop = text[at] != IDENTIFIER_BYTE and text[at + 2] == STOP_BYTE
            own = postings[term + 1] - postings[term]
            pages, occurrences = pages + own, occurrences + counts[term]
            if stop and text[at] == _E and text[at + 1] == _N:
                stopped += own
            if own > most:
                commonest, most = term, own

            match, form = term | (STOP_MATCH if stop else STEM_MATCH) << KIND_SHIFT, 0
            at += step + 1
            while at < offsets[term + 1]:
                step, exact = 0, True
                while text[at + step] and lower(text[at + step]) == lower(typed[step]):
                    step, exact = step + 1, exact and text[at + step] == typed[step]
                if text[at + step] == typed[step]:
                    match |= (1 << WORD_SHIFT | int(exact) << CASE_SHIFT) << form
                elif text[at + step] > 127 and typed[0]:
                    match, wide = match | _WIDE, True
                while text[at + step]:
                    step += 1
                at, form = at + step + 1, min(form + 1, LAST_FORM)
            room[count], count = match, count + 1
            break
        while wanted[start]:
            start += 1
        start += 1
    return count, wide, commonest, pages, occurrences, stopped
