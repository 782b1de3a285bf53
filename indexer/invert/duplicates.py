"""Finds the groups of pages that are copies or versions of one another, by MinHash, or
translations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from indexer.corpus.sites import Sites
from indexer.invert.words import Stream
from indexer.strings.table import MULTIPLIER
from orbcore.jit import U32, U64, compiled
from orbcore.store.layout import Array, Field

BINS, BANDS, EMPTY = 64, 8, 0xFFFF
FIELDS, LAST_FIELD = len(Field), int(Field.BODY)
# The Jaccard similarity, of three-token shingles, from which two pages are grouped.
VERSION_SIMILARITY = 0.4  # where their URLs differ only by a version
FORMAT_SIMILARITY = 0.5  # where they have one file name, and are of two types
SAME_TITLE_SIMILARITY = 0.8
COPY_SIMILARITY = 0.92  # for any other two
MIN_WORDS = 100  # shorter pages with different titles are never copies
BATCH_PAIRS = 100_000

type PairTest = Callable[[Array, Array], Array]


class Sketches(NamedTuple):
    bins: Array  # [page, bin]: the least hash of the page's shingles that fall in the bin
    words: Array
    headings: Array  # a hash of its first heading outside the template, or 0
    texts: Array  # and one of the words of its headings and text, in any order


def sketch(stream: Stream, word_hashes: Array, pages: Array) -> Sketches:
    bins = np.full((len(pages), BINS), EMPTY, np.uint16)
    sketches = Sketches(bins, np.zeros(len(pages), np.int64), *np.zeros((2, len(pages)), U64))
    _sketch(*stream, word_hashes, pages, *sketches)
    return sketches


def groups_of(parts: list[Sketches], sites: Sites, translations: Array | None) -> Array:
    """For each page, the first page of its group, or -1 if it stands alone. Empty if all do."""
    bins, words, headings, texts = (np.concatenate(column) for column in zip(*parts, strict=True))
    roots = np.arange(len(bins))

    def are_of_two_types(pages: Array, others: Array) -> Array:
        return np.asarray(sites.formats[pages] != sites.formats[others])

    def may_be_copies(pages: Array, others: Array) -> Array:
        return np.asarray(are_not_records(pages, others) & (words[pages] >= MIN_WORDS))

    def are_not_records(pages: Array, others: Array) -> Array:
        """Products and the like differ in a few fields, among them the name."""
        has_headings = (headings[pages] > 0) & (headings[others] > 0)
        have_two_names = (sites.titles[pages] != sites.titles[others]) | (
            has_headings & (headings[pages] != headings[others])
        )
        on_one_site = (
            sites.numbers[sites.comparable[pages]] == sites.numbers[sites.comparable[others]]
        )
        return np.asarray(~(have_two_names & on_one_site & (texts[pages] != texts[others])))

    def join(keys: Array, needed: float, condition: PairTest | None = None) -> None:
        """Compare each page with the first that has its key."""
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        later = np.flatnonzero((firsts[places] != np.arange(len(keys))) & (words > 0))
        for pages in np.array_split(later, len(later) // BATCH_PAIRS + 1):
            others = firsts[places[pages]]
            used = (bins[pages] != EMPTY) | (bins[others] != EMPTY)
            shared = (used & (bins[pages] == bins[others])).sum(axis=1) / used.sum(axis=1)
            alike = shared >= needed
            if condition:
                alike &= condition(pages, others)
            _union(roots, pages[alike], others[alike])

    if translations is not None:
        join(translations, 0)
    join(sites.version_keys, VERSION_SIMILARITY)
    join(sites.file_names, FORMAT_SIMILARITY, are_of_two_types)
    join(sites.titles, SAME_TITLE_SIMILARITY, are_not_records)
    join(texts + sites.titles, 0)  # one table, sorted two ways
    join(texts, COPY_SIMILARITY, may_be_copies)
    for band in np.split(bins.view(U64), BANDS, axis=1):
        key = band[:, 0] * MULTIPLIER + band[:, 1]
        join(key, COPY_SIMILARITY, may_be_copies)
        join(key + sites.titles + headings, SAME_TITLE_SIMILARITY, are_not_records)

    groups = np.full(len(sites.numbers), -1, np.int32)
    grouped = np.bincount(roots, minlength=len(roots))[roots] > 1
    groups[sites.comparable[grouped]] = sites.comparable[roots[grouped]]
    return groups if grouped.any() else groups[:0]


def _union(roots: Array, some: Array, others: Array) -> None:
    """Union-find on many pairs at once. A group's root is its lowest page."""
    while (roots[some] != roots[others]).any():
        first, second = roots[some], roots[others]
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while (roots[roots] != roots).any():
            roots[:] = roots[roots]


@compiled
def _sketch(
    tokens: Any, edges: Any, word_hashes: Any, pages: Any,
    bins: Any, words: Any, headings: Any, texts: Any,
) -> None:  # fmt: skip
    for row, page in enumerate(pages):
        title_end, headings_end = edges[page * FIELDS + 1], edges[page * FIELDS + 2]
        for at in range(title_end, headings_end):
            word = word_hashes[U32(tokens[at] >> 1)]
            if not word:  # the gap between two blocks
                break
            headings[row] = (headings[row] + word) * MULTIPLIER
        first = second = U64(0)
        for at in range(U64(edges[page * FIELDS]), U64(edges[page * FIELDS + LAST_FIELD + 1])):
            word = word_hashes[U32(tokens[at] >> 1)]
            if word:
                shingle = ((first * MULTIPLIER + second) * MULTIPLIER + word) * MULTIPLIER
                place = shingle >> U64(58)
                bins[row, place] = min(bins[row, place], shingle >> U64(40) & U64(EMPTY))
                first, second = second, word
                words[row] += 1
                if at >= U64(title_end):
                    texts[row] += word
