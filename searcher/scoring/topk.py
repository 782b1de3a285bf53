"""Top-k by ranges of pages.

The peaks of a range's runs add up to a bound on its scores. Ranges are scored best bound first,
until the next bound is under the k-th score so far. Positions are read only for a page that would
otherwise enter the top k.
"""

from typing import Any

import numpy as np

from store.compiled import I64, U64, compiled, inlined
from store.layout import MARK_EVERY, MORE, NEXT

TERM, BITS, WEIGHT, SAME_WORD, WORD_WEIGHT, SAME_CASE, CASE_WEIGHT, COLUMNS = range(8)
FINDS, FORBIDDEN = 1, 2  # BITS; each required word has one of those above
FIRST_TRIES = 2
LONGEST_RANGE = 256


@compiled
def top_k(
    rows: bytes, phrases: Any, allowed: Any, k: int, scale: float,
    peak_unit: float, top_boost: float,
    term_runs: Any, run_ranges: Any, run_peaks: Any, run_postings: Any, marks: Any,
    postings: Any, positions: Any, range_offsets: Any, boost: Any,
) -> tuple[Any, Any]:  # fmt: skip
    """A hit has all the BITS of the clauses, but FORBIDDEN.

    `phrases` has rows of (clause, slot, offset in its phrase), by slot. A page has only one
    clause of a slot, that of its language.
    """
    clauses = np.frombuffer(rows, np.float64).reshape(len(rows) // (8 * COLUMNS), COLUMNS)
    count, runs, needed = len(range_offsets) - 1, 1, FINDS
    for clause in clauses:
        runs += I64(term_runs[int(clause[TERM]) + 1]) - I64(term_runs[int(clause[TERM])])
        needed |= int(clause[BITS]) & ~FORBIDDEN
    # One allocation for many: on a small index, allocating is much of the work.
    floats = np.zeros(3 * count + 2 * (LONGEST_RANGE + len(clauses) + 2 * len(phrases)))
    bounds, sums, whole = floats[:count], floats[count:], floats[count + LONGEST_RANGE :].view(I64)
    ranges, heads, have = whole[:count], whole[count:], whole[2 * count :]
    cursors = whole[2 * count + LONGEST_RANGE :]
    chain = np.empty((runs, 3), np.uint32)  # each range's runs, as a list: run, clause, next

    link = U64(0)
    for index in range(len(clauses) - 1, -1, -1):
        clause = clauses[index]
        term, bits = int(clause[TERM]), int(clause[BITS]) & ~FORBIDDEN
        most = max(clause[WEIGHT], clause[WORD_WEIGHT], clause[CASE_WEIGHT], 0.0) * peak_unit
        for run in range(U64(term_runs[term]), U64(term_runs[term + 1])):
            own, link = run_ranges[run], link + U64(1)
            bounds[own] += most * run_peaks[run]
            ranges[own] |= bits
            chain[link, 0], chain[link, 1], chain[link, 2] = run, index, heads[own]
            heads[own] = link

    # The same arrays become a heap of the ranges that can hold a hit, highest bound on top.
    waiting = 0
    for candidate in range(count):
        bound, complete = bounds[candidate], ranges[candidate] == needed
        bounds[U64(waiting)], ranges[U64(waiting)] = -bound, candidate
        waiting += complete
    scores, pages, found = np.empty(k), np.empty(k, np.int64), 0
    threshold, ordered, tried = -np.inf, False, 0
    while waiting:
        if not ordered:
            # A heap of all ranges costs more than scoring a few: get a threshold to thin them.
            ordered, tried = found == k or tried == FIRST_TRIES, tried + 1
            waiting = _order(bounds, ranges, waiting, threshold, ordered)
        if not waiting or -bounds[0] < threshold:
            break
        current, waiting = ranges[0], waiting - 1
        bounds[0], ranges[0] = bounds[waiting], ranges[waiting]
        if ordered:
            _sink(bounds, ranges, 0, waiting)

        for row in range(len(phrases)):
            cursors[2 * phrases[row, 0] + 1] = 0
        link, highest = U64(heads[current]), 0.0
        while link:
            run, index, link = chain[link, 0], chain[link, 1], U64(chain[link, 2])
            start, end = U64(run_postings[run]), U64(run_postings[run + 1])
            cursors[2 * index], cursors[2 * index + 1] = start, end
            bits, weight = int(clauses[index, BITS]), clauses[index, WEIGHT]
            same_word, word_weight = int(clauses[index, SAME_WORD]), clauses[index, WORD_WEIGHT]
            same_case, case_weight = int(clauses[index, SAME_CASE]), clauses[index, CASE_WEIGHT]
            for at in range(start, end):
                posting = postings[at]
                factor = word_weight if posting.forms & same_word else weight
                factor = case_weight if posting.forms & same_case else factor
                total = sums[posting.page] = sums[posting.page] + factor * posting.weight
                have[posting.page] |= bits
                highest = max(highest, total)

        first, size = (
            U64(range_offsets[current]),
            U64(range_offsets[current + 1] - range_offsets[current]),
        )
        for place in range(size if highest * top_boost >= threshold else U64(0)):
            page = first + place
            score = sums[place] * boost[page]
            if not ((score >= threshold) & (have[place] == needed)) or not allowed[page]:
                continue
            if score == threshold and page > pages[0]:
                continue
            if len(phrases) and not _has_phrases(
                phrases, cursors, place, postings, marks, positions
            ):
                continue
            if found < k:
                scores[found], pages[found] = score, page
                found += 1
                for parent in range(k // 2 - 1 if found == k else -1, -1, -1):
                    _sink(scores, pages, parent, k)
            else:
                scores[0], pages[0] = score, page
                _sink(scores, pages, 0, k)
            threshold = scores[0] if found == k else -np.inf
        for place in range(size):
            sums[place], have[place] = 0, 0

    for parent in range(found // 2 - 1, -1, -1):
        _sink(scores, pages, parent, found)
    for last in range(found - 1, -1, -1):
        scores[0], scores[last] = scores[last], scores[0] * scale
        pages[0], pages[last] = pages[last], pages[0]
        _sink(scores, pages, 0, last)
    return pages[:found], scores[:found]


@compiled
def _order(bounds: Any, ranges: Any, waiting: int, threshold: float, fully: bool) -> int:
    """Put the best range first or, fully, heap those over the threshold. Return how many."""
    if not fully:
        best = 0
        for index in range(waiting):
            best = index if bounds[index] < bounds[best] else best
        bounds[0], bounds[best] = bounds[best], bounds[0]
        ranges[0], ranges[best] = ranges[best], ranges[0]
        return waiting
    kept = 0
    for index in range(waiting):
        bounds[kept], ranges[kept] = bounds[index], ranges[index]
        kept += -bounds[kept] >= threshold
    for parent in range(kept // 2 - 1, -1, -1):
        _sink(bounds, ranges, parent, kept)
    return kept


@compiled
def _sink(keys: Any, items: Any, at: int, size: int) -> None:
    """Restore a heap whose top is the lowest key and, of equal keys, the highest item."""
    key, item = keys[at], items[at]
    while 2 * at + 1 < size:
        left, right = 2 * at + 1, min(2 * at + 2, size - 1)
        child = left + _is_lower(keys[right], items[right], keys[left], items[left])
        if not _is_lower(keys[child], items[child], key, item):
            break
        keys[at], items[at] = keys[child], items[child]
        at = child
    keys[at], items[at] = key, item


@inlined
def _is_lower(key: float, item: int, other_key: float, other_item: int) -> bool:
    return (key < other_key) | ((key == other_key) & (item > other_item))


@compiled
def _has_phrases(
    phrases: Any, cursors: Any, place: int, postings: Any, marks: Any, positions: Any
) -> bool:
    """`cursors` holds each clause's postings in this range, and ends in room for each slot."""
    slots = phrases[-1, 1] + 1
    state = len(cursors) - 3 * slots
    for row in range(len(phrases)):
        clause, slot, offset = phrases[row, 0], phrases[row, 1], phrases[row, 2]
        posting, end = cursors[2 * clause], cursors[2 * clause + 1]
        while posting < end and postings[U64(posting)].page < place:
            posting += 1
        cursors[2 * clause] = posting
        if posting < end and postings[U64(posting)].page == place:
            at, before = I64(marks[posting // MARK_EVERY]), posting % MARK_EVERY
            while before:
                before -= positions[U64(at)] < NEXT
                at += 1
            own = state + 3 * slot
            cursors[own], cursors[own + 1], cursors[own + 2] = at, 0, offset

    first = slot = 0
    start = 1  # the earliest position that the phrase can still start at
    while slot < slots:
        own = state + 3 * slot
        at, position, offset = cursors[own], cursors[own + 1], cursors[own + 2]
        if offset == 0 and slot != first:
            first, start = slot, 1
        while position < start + offset:
            if position and positions[U64(at - 1)] < NEXT:
                return False
            shift = 0
            while positions[U64(at)] >= MORE:
                position += I64(positions[U64(at)] - MORE) << shift
                at, shift = at + 1, shift + 7
            position, at = position + (I64(positions[U64(at)] & NEXT - 1) << shift), at + 1
        cursors[own], cursors[own + 1] = at, position
        if position > start + offset:
            start, slot = position - offset, first
        else:
            slot += 1
    return True
