"""The words of a generation as people type them, for prefixes, completion and spelling.

It is derived from the terms, in parts, as they are first needed: builds and most searches never
pay for it.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from indexer.analysis.characters import fold, unaccent
from searcher.reading.postings import spread
from searcher.reading.terms import Term, Terms
from store.generations import Generation
from store.layout import Array

_LETTER_BITS = np.uint32(1) << np.arange(256, dtype=np.uint32) % 32
FIRST_CJK_BYTE = 0xE3  # from here on, folding changes next to nothing


class Word(NamedTuple):
    plain: str  # without case or accents
    term: int
    form: int  # its place among the term's words
    pages: int  # the term's


def plain(text: str) -> str:
    return unaccent(fold(text))


class _Strings:
    """NUL-ended strings in lower case, each standing for a place in the generation's terms."""

    def __init__(self, text: bytes, places: Array | None = None) -> None:
        self._text = text + bytes(8)
        self._data = np.frombuffer(self._text, np.uint8)
        edges = np.append(0, np.flatnonzero(self._data[:-8] == 0) + 1)
        self.starts, self.lengths = edges[:-1], (np.diff(edges) - 1).astype(np.int16)
        self.places = self.starts if places is None else places
        self._of_length = cache(self._letters_of_length)

    def starting(self, prefix: bytes) -> Array:
        mask = np.uint64((1 << 8 * len(prefix[:8])) - 1)
        found = np.flatnonzero(self._initials & mask == int.from_bytes(prefix[:8], "little"))
        if len(prefix) > 8:
            found = found[[self._text.startswith(prefix, at) for at in self.starts[found].tolist()]]
        return found

    def resembling(self, word: bytes, slack: int) -> Array:
        letters = np.bitwise_or.reduce(_LETTER_BITS[np.frombuffer(word, np.uint8)])
        found = []
        for length in range(max(len(word) - slack, 1), len(word) + slack + 1):
            strings, theirs = self._of_length(length)
            # An edit that changes the length adds or drops one letter, not both.
            found.append(
                strings[np.bitwise_count(theirs ^ letters) <= 2 * slack - abs(length - len(word))]
            )
        return np.concatenate(found)

    def spelt(self, found: Array) -> list[str]:
        starts = self.starts[found]
        text = self._data[spread(starts, starts + self.lengths[found] + 1)].tobytes()
        return text.decode(errors="replace").split("\0")[:-1]

    @cached_property
    def _initials(self) -> Array:
        """Each string's first eight bytes, as a number."""
        return np.ndarray(len(self._text) - 7, "<u8", self._text, strides=1)[self.starts]  # type: ignore[no-any-return]

    def _letters_of_length(self, length: int) -> tuple[Array, Array]:
        """The strings of a length, and for each a bit for each of its distinct bytes."""
        strings = np.flatnonzero(self.lengths == length)
        starts, letters = self.starts[strings], np.zeros(len(strings), np.uint32)
        for step in range(length):
            letters |= _LETTER_BITS[self._data[starts + step]]
        return strings, letters


class WordList:
    def __init__(self, generation: Generation, terms: Terms) -> None:
        self._generation, self._terms = generation, terms

    def starting(self, prefix: str, most: int) -> list[Word]:
        """The commonest words that start so."""
        wanted = plain(prefix).encode(errors="ignore")
        words = [
            word
            for one in (self._all, self._folded)
            for word in self._words(one, one.starting(wanted), most)
        ]
        return sorted(words, key=commonness, reverse=True)[:most]

    def terms_from(self, prefix: str, most: int | None = None) -> list[Term]:
        """The terms of the words that start so, commonest first."""
        wanted = plain(prefix).encode(errors="ignore")
        places = np.concatenate(
            [one.places[one.starting(wanted)] for one in (self._all, self._folded)]
        )
        terms, forms, pages = self._describe(places)
        numbers, firsts = np.unique(terms[forms >= 0], return_index=True)
        order = np.argsort(-pages[forms >= 0][firsts], kind="stable")[:most]
        return [self._terms[number] for number in numbers[order].tolist()]

    def resembling(self, word: str, edits: int) -> list[Word]:
        """The words within so many edits, and others that only look it by length and letters."""
        wanted = plain(word).encode()
        slack = edits * (1 if wanted.isascii() else 2)
        lists = [self._all] if word.isascii() else [self._all, self._folded]
        return [word for one in lists for word in self._words(one, one.resembling(wanted, slack))]

    def _words(self, strings: _Strings, found: Array, most: int | None = None) -> list[Word]:
        if most is not None:  # with room for the terms' own spellings and their rarer words
            found = found[
                np.argsort(-self._terms_at(strings.places[found])[1], kind="stable")[: 4 * most]
            ]
        terms, forms, pages = self._describe(strings.places[found])
        kept = np.flatnonzero(forms >= 0)
        columns = (column[kept].tolist() for column in (terms, forms, pages))
        return list(map(Word, strings.spelt(found[kept]), *columns))

    def _describe(self, places: Array) -> tuple[Array, Array, Array]:
        """The term, form and pages at some places. Form -1 is the term's own spelling."""
        (terms, pages), starts = self._terms_at(places), self._all.starts
        firsts = self._generation["term_offsets"][terms].astype(int)
        return terms, np.searchsorted(starts, places) - np.searchsorted(starts, firsts) - 1, pages

    def _terms_at(self, places: Array) -> tuple[Array, Array]:
        edges, runs = self._generation["term_offsets"], self._generation["term_runs"]
        terms, postings = (
            np.searchsorted(edges, places.astype(edges.dtype), "right") - 1,
            self._generation["run_postings"],
        )
        return terms, postings[runs[terms + 1]].astype(int) - postings[runs[terms]]

    @cached_property
    def _all(self) -> _Strings:
        return _Strings(self._generation["terms"].tobytes().lower())

    @cached_property
    def _folded(self) -> _Strings:
        """The words beyond ASCII again, as only Python can fold them."""
        data, strings = self._generation["terms"], self._all
        owners = (
            np.searchsorted(
                strings.starts, np.flatnonzero((data >= 0xC0) & (data < FIRST_CJK_BYTE)), "right"
            )
            - 1
        )
        wide = owners[np.diff(owners, prepend=-1) > 0]
        wide = wide[self._describe(strings.starts[wide])[1] >= 0]
        return _Strings(plain("\0".join([*strings.spelt(wide), ""])).encode(), strings.starts[wide])


def commonness(word: Word) -> float:
    return word.pages / (1 + word.form)
