"""Runs the second stage's loops on a generation, compiled or not."""

from array import array
from typing import Any

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline
from searcher.readers.postings import postings_of
from searcher.rescoring.measure import PageArrays, Tables, Weighing, measure
from searcher.rescoring.names import champions_of
from searcher.rescoring.words import NO_WORDS, QueryWords

MAX_CHAMPIONS = 64
_NO_CHAMPIONS = array("q", [0] * MAX_CHAMPIONS)


class Measurer:
    def __init__(self, generation: Generation, pool: list[Generation], postings: Any) -> None:
        """`postings` are the compiled scorer's arrays, or None to run interpreted."""
        lengths = PageArrays._fields[:3]
        self.all_words = sum(int(one[name].sum()) for one in pool for name in lengths)
        self._generation, self._champions = generation, generation["champions"]
        self._measure, self._champions_of = measure, champions_of
        self._tables = Tables(
            generation,
            PageArrays(*(generation[name] for name in PageArrays._fields)),
            (generation["section_offsets"], generation["sections"]),
            (generation["name_offsets"], generation["names"], generation["name_terms"]),
            (generation["link_offsets"], generation["link_targets"], generation["link_weights"]),
            max(self.all_words / sum(one.documents for one in pool), 1.0),
        )
        if postings:
            from orbcore.jit import prepared
            from searcher.rescoring.compiled import compiled_measure
            from searcher.scoring.blocks import kernel_view

            self._measure, self._tables = compiled_measure(self._tables, postings)
            self._champions, terms = kernel_view(self._champions), NO_WORDS.terms
            self._champions_of = prepared(champions_of, terms, self._champions, terms)

    def champions(self, words: QueryWords) -> list[int]:
        """The best-known pages that the words name, and all that have a very rare one."""
        found = _NO_CHAMPIONS[:]
        pages = found[: self._champions_of(words.terms, self._champions, found)].tolist()
        for term in words.rare_terms:
            pages += postings_of(self._generation, term)[0].tolist()
        return pages

    def measure(
        self, words: QueryWords, pages: Array, weighing: Weighing, signals: Array, scores: Array
    ) -> Array:
        """Fill in the signals and add to the scores. Return each page's `Answer`, as a row."""
        answers = np.empty((len(pages), 2), np.int64)
        self._measure(words, pages, weighing, self._tables, signals, answers, scores)
        deadline.check()
        return answers
