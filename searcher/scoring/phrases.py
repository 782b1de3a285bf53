"""Whether a page has a query's phrases, read from its positions. `topk` calls it."""

from typing import Any

import numpy as np

from orbcore.jit import I64, U64, compiled, inlined
from orbcore.store.layout import MARK_EVERY, MORE, NEXT


@compiled
def has_phrases(
    steps: Any, place: int, head: int, chain: Any, terms: Any, cursors: Any,
    postings: Any, marks: Any, positions: Any,
) -> bool:  # fmt: skip
    """A step is a word of a phrase: its clause, its place in the phrase, and the phrase's first
    step. `cursors` has room for where its positions have been read to, and for the last of them."""
    step, opened = 0, -1
    start = 1  # the earliest position that the phrase can still start at
    while step < len(steps):
        clause, offset, first = steps[step, 0], steps[step, 1], steps[step, 2]
        if step > opened:
            posting = _posting(clause, place, head, chain, terms, postings)
            cursors[step, 0], cursors[step, 1] = _first_position(posting, marks, positions), 0
            opened, start = step, 1 if step == first else start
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
def _posting(clause: int, place: int, link: Any, chain: Any, terms: Any, postings: Any) -> int:
    """A page's posting for a clause. It has just one, that of its language."""
    while link:
        run = chain[link]
        if terms[run.term].clause == clause:
            at, size = terms[run.term].first_posting + run.start, I64(run.size)
            while size > 1:
                at += size // 2 * (postings[U64(at + size // 2)].page <= place)
                size -= size // 2
            if postings[U64(at)].page == place:
                break
        link = run.next
    return at  # type: ignore[no-any-return]


@inlined
def _first_position(posting: int, marks: Any, positions: Any) -> int:
    at, before = I64(marks[posting // MARK_EVERY]), posting % MARK_EVERY
    while before and at + 32 <= len(positions):
        ends: Any = np.uint8(0)
        for step in range(32):  # LLVM makes this a few vector steps
            ends = np.uint8(ends + (positions[U64(at + step)] < NEXT))
        if ends >= before:
            break
        at, before = at + 32, before - ends
    while before:
        before -= positions[U64(at)] < NEXT
        at += 1
    return at  # type: ignore[no-any-return]
