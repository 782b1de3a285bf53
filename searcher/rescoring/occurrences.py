"""Where some pages have a query's words, in their titles and texts."""

from typing import Any, NamedTuple

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import Array, Field
from searcher import deadline
from searcher.readers.postings import POSITION_BITS, occurrences_of
from searcher.rescoring.words import QueryWords

WORD_BITS = 5
WORD_MASK = (1 << WORD_BITS) - 1
MAX_POSITION = 1 << 20  # later words of a page are left to the first stage


class Occurrences(NamedTuple):
    edges: Any  # the offsets of each page's
    found: Any  # each is its position, shifted by WORD_BITS, and its word; ascending in a page


def find_occurrences(
    generation: Generation, words: QueryWords, pages: Array, ends: Array
) -> Occurrences:
    """`pages` ascend, and `ends` has the last position of each one's title, headings and text."""
    among = np.zeros(generation.documents, bool)
    among[pages] = True
    parts = [np.zeros(0, np.int64)]
    for term, mask in zip(words.terms, words.masks, strict=True):
        deadline.check()
        if bits := [word for word in range(len(words.weights)) if (mask & words.read) >> word & 1]:
            found = occurrences_of(generation, term, among)
            parts += [found << WORD_BITS | word for word in bits]
    found = np.sort(np.concatenate(parts))
    found = found[np.diff(found, prepend=-1) > 0]  # `np.unique` would import numpy.ma
    rows = np.searchsorted(pages, found >> POSITION_BITS + WORD_BITS)
    found &= (1 << POSITION_BITS + WORD_BITS) - 1
    in_text = found >> WORD_BITS <= ends[rows, Field.BODY]
    edges = np.searchsorted(rows[in_text], np.arange(len(pages) + 1))
    return Occurrences(edges.tolist(), found[in_text].tolist())
