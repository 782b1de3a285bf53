"""Whether a page has a query's phrases, read from its positions."""

from typing import Any, NamedTuple

import numpy as np

from orbcore.jit import I64, U64, compiled, inlined
from orbcore.store.layout import MARK_EVERY, MORE, NEXT
from searcher.query.analysis import Token
from searcher.scoring.blocks import IndexArrays


class PhraseQuery(NamedTuple):
    # A row for each word of each phrase: its clause, its place in the phrase, and the phrase's
    # first row.
    steps: Any
    terms: Any  # from `read_clauses`
    links: Any  # from `bound_blocks`
    cursors: Any  # for each step: the next byte of its positions, and the last position read


def phrase_steps(words: list[Token]) -> list[int]:
    """The places of a phrase's words, rarest first, so that a common word is seldom read."""
    return sorted(range(len(words)), key=lambda place: words[place].pages)


@compiled
def has_phrases(query: PhraseQuery, slot: int, head: int, index: IndexArrays) -> bool:
    """`head` starts the list of the page's block. A match leaves the cursors on its words."""
    steps, cursors, positions = query.steps, query.cursors, index.positions
    step, opened = 0, -1
    start = 1  # the earliest position that the phrase can still start at
    while step < len(steps):
        clause, offset, first = steps[step, 0], steps[step, 1], steps[step, 2]
        if step > opened:
            posting = _posting(clause, slot, head, query.links, query.terms, index.postings)
            if posting < 0:
                return False
            cursors[step, 0] = first_position(posting, index.position_marks, positions)
            cursors[step, 1], opened = 0, step
            if step == first:
                start = 1
        at, position = cursors[step, 0], cursors[step, 1]
        while position < start + offset:
            if position and positions[U64(at - 1)] < NEXT:
                return False
            shift = 0
            while positions[U64(at)] >= MORE:
                position += I64(positions[U64(at)] - MORE) << shift
                at, shift = at + 1, shift + 7
            position, at = position + (I64(positions[U64(at)] & NEXT - 1) << shift), at + 1
        cursors[step, 0], cursors[step, 1] = at, position
        if position > start + offset and step > first:
            start, step = position - offset, first
        else:
            start, step = position - offset, step + 1
    return True


@inlined
def _posting(clause: int, slot: int, link: Any, links: Any, terms: Any, postings: Any) -> int:
    """A page's posting for a clause, or -1. It has at most one, that of its language."""
    while link:
        entry = links[link]
        if terms[entry.term].clause == clause:
            at, size = terms[entry.term].first_posting + entry.start, I64(entry.size)
            while size > 1:  # binary search without a branch
                at += size // 2 * (postings[U64(at + size // 2)].page <= slot)
                size -= size // 2
            if postings[U64(at)].page == slot:
                return at  # type: ignore[no-any-return]
        link = entry.next
    return -1


@inlined
def first_position(posting: int, marks: Any, positions: Any) -> int:
    """The byte at which a posting's positions start."""
    at, before = I64(marks[posting // MARK_EVERY]), posting % MARK_EVERY
    while before and at + 32 <= len(positions):
        ends: Any = np.uint8(0)
        for step in range(32):  # LLVM vectorises this
            ends = np.uint8(ends + (positions[U64(at + step)] < NEXT))
        if ends >= before:
            break
        at, before = at + 32, before - ends
    while before:
        before -= positions[U64(at)] < NEXT
        at += 1
    return at  # type: ignore[no-any-return]
