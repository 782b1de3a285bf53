"""The words of a generation as people type them, for prefixes, completion and spelling."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from indexer.analysis.characters import fold, unaccent
from searcher.reading.postings import spread
from searcher.reading.terms import Term, Terms
from store.generations import Generation
from store.layout import Array


class Word(NamedTuple):
    plain: str  # without case or accents
    term: int
    form: int  # its place among the term's words
    pages: int  # the term's


class _Table(NamedTuple):
    text: bytes
    starts: Array
    lengths: Array
    initials: Array  # the first eight bytes, as a number
    terms: Array
    forms: Array
    pages: Array


def plain(text: str) -> str:
    return unaccent(fold(text))


class WordList:
    """It is derived from the terms on first use, so builds and most searches never pay for it."""

    def __init__(self, generation: Generation, terms: Terms) -> None:
        self._generation, self._terms = generation, terms

    def starting(self, prefix: str, most: int) -> list[Word]:
        """The commonest words that start so."""
        table, found = self._table, self._starting(prefix)
        commonness = table.pages[found] / (1 + table.forms[found])
        return self._words(found[np.argsort(-commonness, kind="stable")[:most]])

    def terms_from(self, prefix: str, most: int | None = None) -> list[Term]:
        """The terms of the words that start so, commonest first."""
        table, found = self._table, self._starting(prefix)
        numbers, places = np.unique(table.terms[found], return_index=True)
        order = np.argsort(-table.pages[found[places]], kind="stable")[:most]
        return [self._terms[number] for number in numbers[order].tolist()]

    def resembling(self, word: str, edits: int) -> list[Word]:
        """All words within so many edits, and others that only look it by length and letters."""
        table, wanted = self._table, np.frombuffer(plain(word).encode(), np.uint8)
        slack = edits * (1 if word.isascii() else 2)
        unshared = np.bitwise_count(self._letters ^ np.bitwise_or.reduce(_LETTER_BITS[wanted]))
        found = np.flatnonzero(unshared <= 2 * slack)
        return self._words(found[np.abs(table.lengths[found] - len(wanted)) <= slack])

    def _starting(self, prefix: str) -> Array:
        table, wanted = self._table, plain(prefix).encode(errors="ignore")
        head = wanted[:8]
        mask = np.uint64((1 << 8 * len(head)) - 1)
        found = np.flatnonzero(table.initials & mask == int.from_bytes(head, "little"))
        if len(wanted) > 8:
            found = found[
                [table.text.startswith(wanted, at) for at in table.starts[found].tolist()]
            ]
        return found

    def _words(self, found: Array) -> list[Word]:
        table = self._table
        starts = table.starts[found]
        text = np.frombuffer(table.text, np.uint8)[
            spread(starts, starts + table.lengths[found] + 1)
        ]
        columns = (column[found].tolist() for column in (table.terms, table.forms, table.pages))
        return list(map(Word, text.tobytes().decode(errors="replace").split("\0"), *columns))

    @cached_property
    def _table(self) -> _Table:
        data = self._generation["terms"]
        edges = np.append(0, np.flatnonzero(data == 0) + 1)
        firsts = np.searchsorted(edges, self._generation["term_offsets"])
        terms = np.repeat(np.arange(len(firsts) - 1, dtype=np.int32), np.diff(firsts))
        forms = np.arange(len(terms)) - firsts[terms] - 1  # a term's first string is its spelling

        # Words beyond ASCII need Python to fold them: their folded copies go at the end.
        wide = np.unique(np.searchsorted(edges, np.flatnonzero(data >= 0x80), "right") - 1)
        copies = data[spread(edges[wide], edges[wide + 1])].tobytes().decode(errors="ignore")
        folded = plain(copies).encode()
        more = len(data) + np.append(0, np.flatnonzero(np.frombuffer(folded, np.uint8) == 0) + 1)
        starts, lengths = edges[:-1].copy(), (np.diff(edges) - 1).astype(np.int16)
        starts[wide], lengths[wide] = more[:-1], np.diff(more) - 1

        text, words = data.tobytes().lower() + folded + bytes(8), forms >= 0
        eights = np.ndarray(len(text) - 7, "<u8", text, strides=1)
        pages = self._terms.page_counts().astype(np.int32)[terms[words]]
        starts = starts[words]
        return _Table(
            text, starts, lengths[words], eights[starts], terms[words], forms[words], pages
        )

    @cached_property
    def _letters(self) -> Array:
        """For each word, a bit for each of its distinct bytes."""
        table = self._table
        data = np.frombuffer(table.text, np.uint8)
        edges = np.append(0, np.flatnonzero(data == 0)[:-1] + 1)
        return np.bitwise_or.reduceat(_LETTER_BITS[data], edges)[
            np.searchsorted(edges, table.starts)
        ]


_LETTER_BITS = (np.arange(256) > 0).astype(np.uint32) << np.arange(256, dtype=np.uint32) % 32
