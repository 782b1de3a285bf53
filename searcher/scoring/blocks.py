"""The first half of top-k: which ranges of pages can hold a hit, and how high it can score."""

from typing import Any

import numpy as np

from orbcore.jit import I64, U32, U64, compiled, prefetch
from searcher.query.clauses import CASE_WEIGHT, COUNT, FINDING, MATCHES, WEIGHT, WORD_WEIGHT
from searcher.readers.terms import CASE_SHIFT, KIND_SHIFT, WORD_SHIFT

# What a page or a range has. Each required word has a bit of its own.
FINDS, FORBIDDEN, FIRST_REQUIRED, MAX_REQUIRED = 1, 2, 4, 30
LEVELS = 64  # bounds are sorted only this finely
SLACK = 1.002  # for summing bounds in single precision

TERM = np.dtype(
    [
        ("match", "i8"),
        ("row", "i8"),  # where its clause starts
        ("clause", "i8"),
        ("first_posting", "i8"),
        ("bits", "u4"),  # that it gives a page
        ("due", "u4"),  # that a hit must have by now
        ("alone", "u4"),  # a hit cannot do without its clause
        ("unit", "f4"),  # the most that a peak of 1 adds to a score
    ]
)
# A run in its range's list. `start` counts from the term's first posting, and link 0 is the end.
LINK = np.dtype([("term", "u4"), ("start", "u4"), ("next", "u4"), ("size", "u2"), ("peak", "u2")])


@compiled
def read_clauses(
    whole: Any, real: Any, bits: Any, term_postings: Any, peak_units: Any
) -> tuple[Any, int, int]:
    """The terms of the clauses, how many clauses there are, and the bits that a hit has."""
    terms, count, row, clause = np.empty(len(whole), TERM), 0, 0, 0
    needed, shared = FINDS, 0
    while row < len(whole):
        own = bits[clause] if len(bits) else 0
        needed, shared = needed | own & ~FORBIDDEN, shared | needed & own
        for at in range(row + MATCHES, row + MATCHES + whole[row + COUNT]):
            term, match = terms[count], whole[at]
            most = real[row + WORD_WEIGHT] if match >> WORD_SHIFT & 255 else real[row + WEIGHT]
            most = real[row + CASE_WEIGHT] if match >> CASE_SHIFT & 255 else most
            term.match, term.row, term.clause = match, row, clause
            term.first_posting = term_postings[U32(match)]
            term.unit = max(most, 0) * peak_units[U32(match)] * SLACK
            term.bits = own | FINDS * (match >> KIND_SHIFT & whole[row + FINDING] > 0)
            count += 1
        row, clause = row + MATCHES + whole[row + COUNT], clause + 1
    later = FINDS
    for index in range(count - 1, -1, -1):  # a bit is due once no later term can bring it
        term = terms[index]
        term.alone = term.bits & needed & ~(shared | FINDS)
        later |= term.bits
        term.due = needed & ~later
    return terms[:count], clause, needed


@compiled
def bound_ranges(
    terms: Any, needed: int, open_ranges: Any, term_runs: Any, runs: Any
) -> tuple[Any, Any, Any, Any]:
    """Each range's bound and its list of runs, and the ranges that can hold a hit, in order."""
    count, links = len(open_ranges), 1
    for term in terms:
        links += I64(term_runs[U32(term.match) + 1]) - I64(term_runs[U32(term.match)])
        prefetch(runs, term_runs[U32(term.match)])
    # One allocation for many: on a small index, allocating is much of the work.
    room = np.zeros(4 * count + LEVELS + 1, np.uint32)
    bounds, heads, seen = room[:count].view(np.float32), room[count:], room[2 * count :]
    chain, link, levels = np.empty(links, LINK), U32(1), room[4 * count :]
    order = room[3 * count :]
    for index in range(len(terms) - 1, -1, -1):
        term, start = terms[index], U32(0)
        own, unit = term.bits & ~U32(FORBIDDEN), term.unit
        for at in range(U64(term_runs[U32(term.match)]), U64(term_runs[U32(term.match) + 1])):
            current, size, peak = runs[at].range, runs[at].postings, runs[at].peak
            bounds[current] += unit * np.float32(peak)
            seen[current] |= own
            run = chain[link]
            run.term, run.start, run.size, run.peak = index, start, size, peak
            run.next, heads[current] = heads[current], link
            link, start = U32(link + 1), U32(start + size)

    highest, waiting = U32(0), U64(0)
    for current in range(count):  # floats order as their bits do, which LLVM compares many at once
        highest = max(highest, room[current])
        order[current] = (seen[current] == needed) & open_ranges[current]
    for current in range(count):
        seen[waiting], waiting = current, waiting + U64(order[current])
    to_level = np.float32(LEVELS - 1) / (U32(highest).view(np.float32) + np.float32(1e-30))
    for at in range(waiting):
        levels[U32(bounds[seen[at]] * to_level)] += 1
    for level in range(LEVELS - 1, -1, -1):
        levels[level] += levels[level + 1]
    for at in range(waiting):
        level = U32(bounds[seen[at]] * to_level)
        levels[level] -= 1
        order[levels[level]] = seen[at]
    return bounds, heads, chain, order[:waiting]
