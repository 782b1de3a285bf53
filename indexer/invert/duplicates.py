"""Finds the groups of pages that are copies or versions of one another, by MinHash."""

from typing import Any, NamedTuple

import numpy as np

from indexer.corpus.sites import Sites
from indexer.invert.words import Stream
from indexer.strings.table import MULTIPLIER
from orbcore.jit import U32, U64, compiled
from orbcore.store.layout import Array, Field

BINS, BANDS, EMPTY = 64, 8, 0xFFFF
FIELDS, LAST_FIELD = len(Field), int(Field.BODY)
# The share of their three-token sequences that two pages must have in common.
AS_VERSIONS, WITH_ONE_TITLE, OTHERWISE = 0.4, 0.8, 0.92
LONG = 100  # words; shorter pages with different titles are never copies
PAIRS_AT_ONCE = 100_000


class Sketches(NamedTuple):
    bins: Array  # [page, bin]: the least hash of the page's sequences that fall in the bin
    words: Array


def sketch(stream: Stream, word_hashes: Array, pages: Array) -> Sketches:
    sketches = Sketches(
        np.full((len(pages), BINS), EMPTY, np.uint16), np.zeros(len(pages), np.int64)
    )
    _sketch(*stream, word_hashes, pages, *sketches)
    return sketches


def groups_of(parts: list[Sketches], sites: Sites) -> Array:
    """For each page, the first page of its group, or -1 if it stands alone. Empty if all do."""
    bins, words = (np.concatenate(column) for column in zip(*parts, strict=True))
    leaders = np.arange(len(bins))

    def join(keys: Array, needed: float) -> None:
        """Compare each page with the first that has its key."""
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        later = np.flatnonzero((firsts[places] != np.arange(len(keys))) & (words > 0))
        for pages in np.array_split(later, len(later) // PAIRS_AT_ONCE + 1):
            others = firsts[places[pages]]
            used = (bins[pages] != EMPTY) | (bins[others] != EMPTY)
            shared = (used & (bins[pages] == bins[others])).sum(axis=1) / used.sum(axis=1)
            alike = shared >= needed
            if needed == OTHERWISE:
                alike &= words[pages] >= LONG
            _unite(leaders, pages[alike], others[alike])

    join(sites.places, AS_VERSIONS)
    join(sites.titles, WITH_ONE_TITLE)
    for band in np.split(bins.view(U64), BANDS, axis=1):
        key = band[:, 0] * MULTIPLIER + band[:, 1]
        join(key, OTHERWISE)
        join(key + sites.titles, WITH_ONE_TITLE)

    groups = np.full(len(sites.numbers), -1, np.int32)
    company = np.bincount(leaders, minlength=len(leaders))[leaders] > 1
    groups[sites.web_pages[company]] = sites.web_pages[leaders[company]]
    return groups if company.any() else groups[:0]


def _unite(leaders: Array, some: Array, others: Array) -> None:
    while (leaders[some] != leaders[others]).any():
        first, second = leaders[some], leaders[others]
        np.minimum.at(leaders, np.maximum(first, second), np.minimum(first, second))
        while (leaders[leaders] != leaders).any():
            leaders[:] = leaders[leaders]


@compiled
def _sketch(tokens: Any, edges: Any, word_hashes: Any, pages: Any, bins: Any, words: Any) -> None:
    for row, page in enumerate(pages):
        first = second = U64(0)
        for at in range(U64(edges[page * FIELDS]), U64(edges[page * FIELDS + LAST_FIELD + 1])):
            word = word_hashes[U32(tokens[at] >> 1)]
            if word:
                sequence = ((first * MULTIPLIER + second) * MULTIPLIER + word) * MULTIPLIER
                place = sequence >> U64(58)
                bins[row, place] = min(bins[row, place], sequence >> U64(40) & U64(EMPTY))
                first, second = second, word
                words[row] += 1
