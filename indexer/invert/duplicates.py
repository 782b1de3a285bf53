"""Finds the groups of pages that are copies or versions of one another, by MinHash, or
translations."""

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


class Sketches(NamedTuple):
    bins: Array  # [page, bin]: the least hash of the page's shingles that fall in the bin
    words: Array


def sketch(stream: Stream, word_hashes: Array, pages: Array) -> Sketches:
    sketches = Sketches(
        np.full((len(pages), BINS), EMPTY, np.uint16), np.zeros(len(pages), np.int64)
    )
    _sketch(*stream, word_hashes, pages, *sketches)
    return sketches


def groups_of(parts: list[Sketches], sites: Sites, translations: Array | None) -> Array:
    """For each page, the first page of its group, or -1 if it stands alone. Empty if all do."""
    bins, words = (np.concatenate(column) for column in zip(*parts, strict=True))
    roots = np.arange(len(bins))

    def join(keys: Array, needed: float) -> None:
        """Compare each page with the first that has its key."""
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        later = np.flatnonzero((firsts[places] != np.arange(len(keys))) & (words > 0))
        for pages in np.array_split(later, len(later) // BATCH_PAIRS + 1):
            others = firsts[places[pages]]
            used = (bins[pages] != EMPTY) | (bins[others] != EMPTY)
            shared = (used & (bins[pages] == bins[others])).sum(axis=1) / used.sum(axis=1)
            alike = shared >= needed
            if needed == COPY_SIMILARITY:
                alike &= words[pages] >= MIN_WORDS
            elif needed == FORMAT_SIMILARITY:
                alike &= sites.formats[pages] != sites.formats[others]
            _union(roots, pages[alike], others[alike])

    if translations is not None:
        join(translations, 0)
    join(sites.version_keys, VERSION_SIMILARITY)
    join(sites.file_names, FORMAT_SIMILARITY)
    join(sites.titles, SAME_TITLE_SIMILARITY)
    for band in np.split(bins.view(U64), BANDS, axis=1):
        key = band[:, 0] * MULTIPLIER + band[:, 1]
        join(key, COPY_SIMILARITY)
        join(key + sites.titles, SAME_TITLE_SIMILARITY)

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
def _sketch(tokens: Any, edges: Any, word_hashes: Any, pages: Any, bins: Any, words: Any) -> None:
    for row, page in enumerate(pages):
        first = second = U64(0)
        for at in range(U64(edges[page * FIELDS]), U64(edges[page * FIELDS + LAST_FIELD + 1])):
            word = word_hashes[U32(tokens[at] >> 1)]
            if word:
                shingle = ((first * MULTIPLIER + second) * MULTIPLIER + word) * MULTIPLIER
                place = shingle >> U64(58)
                bins[row, place] = min(bins[row, place], shingle >> U64(40) & U64(EMPTY))
                first, second = second, word
                words[row] += 1
