"""The words of a generation as people type them, for prefixes, completion and spelling.

It is derived from the terms, in parts, as they are first needed: builds and most searches never
pay for it.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from indexer.analysis.characters import fold, unaccent
from orbcore.store.generations import Generation
from orbcore.store.layout import Array, spread
from searcher import deadline
from searcher.caching import cached_method
from searcher.readers.terms import Term, Terms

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
    """Some words, in lower case, each followed by NUL."""

    def __init__(self, text: bytes, starts: Array, lengths: Array, numbers: Array) -> None:
        self._data = np.frombuffer(text, np.uint8)
        self.starts, self.lengths, self.numbers = starts, lengths.astype(np.int16), numbers
        self._of_length = cached_method(self._letters_of_length, None)

    def starting(self, text: str) -> Array:
        deadline.check()
        prefix = plain(text).encode(errors="ignore").replace(b"\0", b"")
        found = (
            np.flatnonzero(self._initials == prefix[0]) if prefix else np.arange(len(self.starts))
        )
        for step, byte in enumerate(prefix[1:], 1):
            found = found[self._data[self.starts[found] + step] == byte]
        return found

    def resembling(self, word: bytes, slack: int) -> Array:
        letters = np.bitwise_or.reduce(_LETTER_BITS[np.frombuffer(word, np.uint8)])
        found = []
        for length in range(max(len(word) - slack, 1), len(word) + slack + 1):
            deadline.check()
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
        return self._data.take(self.starts)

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
        words = [
            word
            for one in (self._all, self._folded)
            for word in self._words(one, one.starting(prefix), most)
        ]
        return sorted(words, key=commonness, reverse=True)[:most]

    def numbers_from(self, prefix: str) -> Array:
        """The terms of the words that start so, commonest first."""
        found = [one.numbers[one.starting(prefix)] for one in (self._all, self._folded)]
        terms, _, pages = self._describe(np.concatenate(found))
        numbers, firsts = np.unique(terms, return_index=True)
        return numbers[np.argsort(-pages[firsts], kind="stable")]

    def terms_from(self, prefix: str, most: int) -> list[Term]:
        return [self._terms[number] for number in self.numbers_from(prefix)[:most].tolist()]

    def resembling(self, word: str, edits: int) -> list[Word]:
        """The words within so many edits, and others that only look it by length and letters."""
        wanted = plain(word).encode()
        slack = edits * (1 if wanted.isascii() else 2)
        lists = [self._all] if word.isascii() else [self._all, self._folded]
        return [word for one in lists for word in self._words(one, one.resembling(wanted, slack))]

    def _words(self, strings: _Strings, found: Array, most: int | None = None) -> list[Word]:
        terms, forms, pages = self._describe(strings.numbers[found])
        kept = np.argsort(-pages / (1 + forms), kind="stable")[:most]
        columns = (column[kept].tolist() for column in (terms, forms, pages))
        return list(map(Word, strings.spelt(found[kept]), *columns, strict=True))

    def _describe(self, numbers: Array) -> tuple[Array, Array, Array]:
        """The term, form and pages of some strings."""
        postings = self._generation["term_postings"]
        terms = np.searchsorted(self._spellings, numbers) - 1
        pages = postings[terms + 1].astype(int) - postings[terms]
        return terms, numbers - self._spellings[terms] - 1, pages

    @cached_property
    def _edges(self) -> Array:
        """The offsets of the strings in the terms: each term's spelling, and then its words."""
        return _edges_of(self._generation["terms"])

    @cached_property
    def _spellings(self) -> Array:
        return np.searchsorted(self._edges, self._generation["term_offsets"][:-1].astype(int))

    @cached_property
    def _all(self) -> _Strings:
        edges, text = self._edges, self._generation["terms"].tobytes().lower()
        words = np.delete(np.arange(len(edges) - 1), self._spellings)
        return _Strings(text, edges[words], np.diff(edges)[words] - 1, words)

    @cached_property
    def _folded(self) -> _Strings:
        """The words beyond ASCII again, as only Python can fold them."""
        data, strings = self._generation["terms"], self._all
        letters = np.flatnonzero((data >= 0xC0) & (data < FIRST_CJK_BYTE))
        owners = np.searchsorted(strings.starts, letters, "right") - 1
        owners = owners[
            (owners >= 0) & (letters < strings.starts[owners] + strings.lengths[owners])
        ]
        wide = owners[np.diff(owners, prepend=-1) > 0]
        text = plain("\0".join([*strings.spelt(wide), ""])).encode()
        edges = _edges_of(np.frombuffer(text, np.uint8))
        return _Strings(text, edges[:-1], np.diff(edges) - 1, strings.numbers[wide])


def _edges_of(data: Array) -> Array:
    return np.append(0, np.flatnonzero(data == 0) + 1)


def commonness(word: Word) -> float:
    return word.pages / (1 + word.form)
