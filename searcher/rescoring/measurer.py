"""Fills in the signals of some pages."""

from array import array
from functools import partial
from typing import Any

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array, Field
from searcher import deadline
from searcher.readers.postings import postings_of
from searcher.rescoring.links import measure_citations
from searcher.rescoring.names import champions_of, measure_names
from searcher.rescoring.occurrences import MAX_POSITION, find_occurrences
from searcher.rescoring.sections import measure_sections
from searcher.rescoring.signals import INLINKS, LENGTH, PAGERANK, PROSE, SIGNALS
from searcher.rescoring.text import measure_text
from searcher.rescoring.words import QueryWords
from searcher.scoring.conditions import Matcher

MAX_CHAMPIONS = 64


def describe(
    pages: Any, titles: Any, headings: Any, bodies: Any, ranks: Any, inlinks: Any, prose: Any,
    ends: Any, signals: Any,
) -> None:  # fmt: skip
    """The signals that hold for any query, and where each page's title, headings and text end."""
    for row in range(len(pages)):
        page, own = pages[row], signals[row]
        ends[row, 0] = min(titles[page], MAX_POSITION)
        ends[row, 1] = min(ends[row, 0] + headings[page], MAX_POSITION)
        ends[row, 2] = min(ends[row, 1] + bodies[page], MAX_POSITION)
        own[PAGERANK] = np.log1p(ranks[page] * len(ranks)) / 5
        own[INLINKS] = np.log1p(inlinks[page]) / 8
        own[PROSE] = (prose[page] / 255) ** 3
        own[LENGTH] = np.log1p(ends[row, 2]) / 10


class Measurer:
    def __init__(
        self, generation: Generation, pool: list[Generation], matcher: Matcher, compiled: bool
    ) -> None:
        arrays = [field.array("lengths") for field in Field if field <= Field.BODY]
        lengths = [generation[name] for name in arrays]
        self.all_words = sum(int(one[name].sum()) for one in pool for name in arrays)
        self.mean_length = max(self.all_words / sum(one.documents for one in pool), 1.0)
        self._by_page = [*lengths, *map(generation.__getitem__, ("pagerank", "inlinks", "prose"))]
        self._sections = [generation["section_offsets"], generation["sections"]]
        self._names = [generation[name] for name in ("name_offsets", "names", "name_terms")]
        self._generation, self._champions = generation, generation["champions"]
        self._links = [generation[f"link_{name}"] for name in ("offsets", "targets", "weights")]
        self._find: Any = partial(find_occurrences, generation)
        kernels: list[Any] = [
            describe,
            measure_text,
            measure_sections,
            measure_names,
            champions_of,
            measure_citations,
        ]
        if compiled:
            kernels = self._compile(kernels, matcher)
        self._describe, self._text, self._of_sections, self._of_names, self._named, self._cited = (
            kernels
        )

    def champions(self, words: QueryWords) -> list[int]:
        """The best-known pages that the words name, and all that have a very rare one."""
        found = np.empty(MAX_CHAMPIONS, np.int64)
        pages: list[int] = found[: self._named(words.terms, self._champions, found)].tolist()
        for term in words.rare_terms:
            pages += postings_of(self._generation, term)[0].tolist()
        return pages

    def measure(
        self, words: QueryWords, pages: Array, best_title: float = 0.0
    ) -> tuple[Array, Array]:
        """A row of signals for each of some ascending pages, and the section that answers."""
        signals, ends = np.zeros((len(pages), len(SIGNALS))), np.empty((len(pages), 3), np.int64)
        self._describe(pages, *self._by_page, ends, signals)
        edges, found = self._find(words, pages, ends)
        deadline.check()
        weights, densities, answers = words.weights, np.empty(len(found)), np.empty_like(pages)
        self._text(
            weights, words.burst_weights, words.gaps,
            edges, found, ends, self.mean_length, signals, densities,
        )  # fmt: skip
        self._of_names(
            weights,
            words.naming,
            words.terms,
            words.masks,
            pages,
            *self._names,
            best_title,
            signals,
        )
        self._of_sections(
            weights, words.read, words.typed, edges, found, densities, ends, pages,
            *self._sections, signals, answers,
        )  # fmt: skip
        return signals, answers

    def cite(self, pages: Array, citers: Array, votes: Array, signals: Array) -> None:
        self._cited(pages, citers, votes, *self._links, signals)

    def _compile(self, kernels: list[Any], matcher: Any) -> list[Any]:
        from orbcore.jit import prepared
        from searcher.rescoring.gather import gather
        from searcher.scoring.blocks import kernel_view

        # Always of one type, so that one compiled version serves every index.
        kinds = "u4", "u4", "u4", "f8", "f4", "u1"
        self._by_page = [
            kernel_view(one.astype(kind, copy=False))
            for one, kind in zip(self._by_page, kinds, strict=True)
        ]
        self._sections, self._names, self._links = (
            [kernel_view(offsets.astype("u4", copy=False)), *map(kernel_view, tables)]
            for offsets, *tables in (self._sections, self._names, self._links)
        )
        self._champions = kernel_view(self._champions)
        floats, ints, pages = array("d"), array("q"), np.zeros(0, np.int64)
        found, ends, signals = np.zeros(0, np.int32), np.zeros((0, 3), np.int64), np.zeros((0, 1))
        find, index = prepared(gather, ints, ints, 0, pages, ends, matcher.arrays), matcher.arrays
        self._find = lambda words, pages, ends: find(
            words.terms, words.masks, words.read, pages, ends, index
        )
        examples = [
            (pages, *self._by_page, ends, signals),
            (floats, floats, ints, pages, found, ends, 0.0, signals, np.zeros(0)),
            (floats, 0, 0, pages, found, np.zeros(0), ends, pages, *self._sections, signals, pages),
            (floats, 0, ints, ints, pages, *self._names, 0.0, signals),
            (ints, self._champions, pages),
            (pages, pages, np.zeros(0), *self._links, signals),
        ]
        return [prepared(kernel, *like) for kernel, like in zip(kernels, examples, strict=True)]
