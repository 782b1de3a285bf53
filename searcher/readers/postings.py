"""Decodes postings and positions with NumPy."""

from bisect import bisect_right

import numpy as np

from orbcore.store.generations import Generation
from orbcore.store.layout import MARK_EVERY, MORE, NEXT, Array, Field, spread

POSITION_BITS = 32
OWN_TEXT = [Field.TITLE, Field.HEADINGS, Field.BODY, Field.ASIDE]


def postings_of(generation: Generation, term: int) -> tuple[Array, Array]:
    """The pages that have a term, ascending, and their postings."""
    postings = generation["postings"][slice(*generation["term_postings"][term : term + 2])]
    return _block_starts(generation, _term_blocks(generation, term)) + postings["page"], postings


def posting_of(generation: Generation, term: int, page: int) -> int | None:
    """The number of a page's posting for a term, if it has one."""
    starts, term_blocks = generation["range_offsets"].data, _term_blocks(generation, term)
    block = bisect_right(starts, page) - 1
    at = term_blocks["range"].searchsorted(block)
    if at == len(term_blocks) or term_blocks["range"][at] != block:
        return None
    sizes = term_blocks["postings"]
    first = int(generation["term_postings"][term]) + int(sizes[:at].sum())
    slots = generation["postings"]["page"][first : first + int(sizes[at])].tobytes()
    place = slots.find(page - starts[block])
    return first + place if place >= 0 else None


def pages_with(generation: Generation, terms: Array) -> Array:
    """The pages that have any of these terms, with repeats."""
    term_blocks, postings = (
        spread(generation[name][terms], generation[name][terms + 1])
        for name in ("term_runs", "term_postings")
    )
    starts = _block_starts(generation, generation["runs"].take(term_blocks))
    return starts + generation["postings"]["page"][postings]  # type: ignore[no-any-return]


def occurrences_of(generation: Generation, term: int, among: Array) -> Array:
    """Where a term stands in the pages of a mask: page << POSITION_BITS | position, ascending."""
    pages, _ = postings_of(generation, term)
    wanted = np.flatnonzero(among[pages])
    return decode(generation, int(generation["term_postings"][term]) + wanted, pages[wanted])


def decode(generation: Generation, postings: Array, pages: Array) -> Array:
    """The occurrences of the postings with these numbers, which are those of these pages."""
    used, places = np.unique(postings // MARK_EVERY, return_inverse=True)
    marks = generation["position_marks"]
    data = generation["positions"][spread(marks[used], marks[used + 1])]
    edges = np.append(0, np.flatnonzero(data < NEXT) + 1)
    wanted = places * MARK_EVERY + postings % MARK_EVERY
    data = data[spread(edges[wanted], edges[wanted + 1])]

    last_bytes = np.flatnonzero(data < MORE)
    starts = np.append(0, last_bytes + 1)
    shifts = 7 * (np.arange(len(data)) - np.repeat(starts[:-1], np.diff(starts)))
    bits = data & np.where(data < MORE, NEXT - 1, MORE - 1)
    total = np.cumsum(bits << shifts)[last_bytes]
    ends = np.flatnonzero(data[last_bytes] < NEXT)
    origins = (pages << POSITION_BITS) - np.append(0, total[ends])[:-1]
    return total + np.repeat(origins, np.diff(ends, prepend=-1))  # type: ignore[no-any-return]


def fields_of(generation: Generation, occurrences: Array) -> Array:
    pages, positions = occurrences >> POSITION_BITS, occurrences & (1 << POSITION_BITS) - 1
    ends = np.cumsum([generation[field.array("lengths")][pages] for field in Field], axis=0)
    return (ends < positions).sum(axis=0)


def field_counts(generation: Generation, term: int, page: int) -> Array:
    """How often a page has a term, in each field."""
    if (posting := posting_of(generation, term, page)) is None:
        return np.zeros(len(Field), np.int64)
    fields = fields_of(generation, decode(generation, np.array([posting]), np.array([page])))
    return np.bincount(fields, minlength=len(Field))


def _term_blocks(generation: Generation, term: int) -> Array:
    return generation["runs"][slice(*generation["term_runs"][term : term + 2])]


def _block_starts(generation: Generation, term_blocks: Array) -> Array:
    """For each posting of these term blocks, the first page of its block."""
    return np.repeat(generation["range_offsets"][term_blocks["range"]], term_blocks["postings"])
