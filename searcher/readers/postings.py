"""Decodes postings and positions with NumPy."""

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import MARK_EVERY, MORE, NEXT, Array, Field, offsets

POSITION_BITS = 32


def postings_of(generation: Generation, term: int) -> tuple[Array, Array]:
    """The pages that have a term, ascending, and their postings."""
    runs = generation["runs"][slice(*generation["term_runs"][term : term + 2])]
    postings = generation["postings"][slice(*generation["term_postings"][term : term + 2])]
    return _range_starts(generation, runs) + postings["page"], postings


def pages_with(generation: Generation, terms: Array) -> Array:
    """The pages that have any of these terms, with repeats."""
    runs, postings = (
        spread(generation[name][terms], generation[name][terms + 1])
        for name in ("term_runs", "term_postings")
    )
    starts = _range_starts(generation, generation["runs"].take(runs))
    return starts + generation["postings"]["page"][postings]  # type: ignore[no-any-return]


def occurrences_of(generation: Generation, term: int, among: Array) -> Array:
    """Where a term stands in the pages of a mask: page << POSITION_BITS | position, ascending."""
    pages, _ = postings_of(generation, term)
    wanted = np.flatnonzero(among[pages])
    first = int(generation["term_postings"][term])
    blocks, places = np.unique((first + wanted) // MARK_EVERY, return_inverse=True)
    marks = generation["position_marks"]
    data = generation["positions"][spread(marks[blocks], marks[blocks + 1])]
    edges = np.append(0, np.flatnonzero(data < NEXT) + 1)
    postings = places * MARK_EVERY + (first + wanted) % MARK_EVERY
    data = data[spread(edges[postings], edges[postings + 1])]

    last_bytes = np.flatnonzero(data < MORE)
    starts = np.append(0, last_bytes + 1)
    shifts = 7 * (np.arange(len(data)) - np.repeat(starts[:-1], np.diff(starts)))
    bits = data & np.where(data < MORE, NEXT - 1, MORE - 1)
    total = np.cumsum(bits << shifts)[last_bytes]
    ends = np.flatnonzero(data[last_bytes] < NEXT)
    origins = (pages[wanted] << POSITION_BITS) - np.append(0, total[ends])[:-1]
    return total + np.repeat(origins, np.diff(ends, prepend=-1))  # type: ignore[no-any-return]


def fields_of(generation: Generation, occurrences: Array) -> Array:
    pages, positions = occurrences >> POSITION_BITS, occurrences & (1 << POSITION_BITS) - 1
    ends = np.cumsum([generation[field.array("lengths")][pages] for field in Field], axis=0)
    return (ends < positions).sum(axis=0)  # type: ignore[no-any-return]


def field_counts(generation: Generation, term: int, page: int) -> Array:
    """How often a page has a term, in each field."""
    among = np.zeros(generation.documents, bool)
    among[page] = True
    fields = fields_of(generation, occurrences_of(generation, term, among))
    return np.bincount(fields, minlength=len(Field))


def spread(starts: Array, ends: Array) -> Array:
    """All the numbers of these intervals."""
    lengths = ends.astype(np.int64) - starts
    edges = offsets(lengths)
    return np.arange(edges[-1]) + np.repeat(starts - edges[:-1], lengths)  # type: ignore[no-any-return]


def _range_starts(generation: Generation, runs: Array) -> Array:
    return np.repeat(generation["range_offsets"][runs["range"]], runs["postings"])
