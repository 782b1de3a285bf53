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
FIRST_TRIES = 2
LONGEST_RANGE = 256


@compiled
def top_k(
    rows: bytes, phrases: Any, allowed: Any, k: int, scale: float, peak_unit: float,
    term_runs: Any, run_ranges: Any, run_peaks: Any, run_postings: Any, marks: Any,
    postings: Any, positions: Any, range_offsets: Any, boost: Any,
) -> tuple[Any, Any]:  # fmt: skip
    """A hit has the BITS of all clauses. `phrases` has rows of (clause, offset in its phrase)."""
    clauses = np.frombuffer(rows, np.float64).reshape(len(rows) // (8 * COLUMNS), COLUMNS)
    count = len(range_offsets) - 1
    # One allocation for all: on a small index, allocating is much of the work.
    floats = np.zeros(2 * (count + LONGEST_RANGE + len(clauses) + len(phrases)))
    bounds, sums, whole = floats[:count], floats[count:], floats[count + LONGEST_RANGE :].view(I64)
    ranges, have, cursors = whole[:count], whole[count:], whole[count + LONGEST_RANGE :]
    needed = 1
    for clause in clauses:
        term, bits = int(clause[TERM]), int(clause[BITS])
        most = max(clause[WEIGHT], clause[WORD_WEIGHT], clause[CASE_WEIGHT], 0.0) * peak_unit
        needed |= bits
        for run in range(U64(term_runs[term]), U64(term_runs[term + 1])):
            bounds[run_ranges[run]] += most * run_peaks[run]
            ranges[run_ranges[run]] |= bits

    # The same arrays become a heap of the ranges that can hold a hit, highest bound on top.
    waiting = 0
    for candidate in range(count):
        bound, complete = bounds[candidate], ranges[candidate] == needed
        bounds[waiting], ranges[waiting] = -bound, candidate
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

        for index, clause in enumerate(clauses):
            term = int(clause[TERM])
            run, last = I64(term_runs[term]), I64(term_runs[term + 1]) - 1
            while run < last:
                middle = (run + last) >> 1
                run, last = (
                    (middle + 1, last) if run_ranges[U64(middle)] < current else (run, middle)
                )
            if run_ranges[run] != current:
                continue
            cursors[index] = run_postings[run]
            bits, same_word, same_case = (
                int(clause[BITS]),
                int(clause[SAME_WORD]),
                int(clause[SAME_CASE]),
            )
            weight, word_weight, case_weight = (
                clause[WEIGHT],
                clause[WORD_WEIGHT],
                clause[CASE_WEIGHT],
            )
            for at in range(U64(run_postings[run]), U64(run_postings[run + 1])):
                posting = postings[at]
                factor = word_weight if posting.forms & same_word else weight
                factor = case_weight if posting.forms & same_case else factor
                sums[posting.page] += factor * posting.weight
                have[posting.page] |= bits

        first = range_offsets[current]
        for place in range(U64(range_offsets[current + 1] - first)):
            page = U64(first) + place
            score, complete = sums[place] * boost[page], have[place] == needed
            sums[place], have[place] = 0, 0
            if not ((score >= threshold) & complete) or not allowed[page]:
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
    """`cursors` holds a posting for each clause, and ends in a byte and a position for each row."""
    state = len(cursors) - 2 * len(phrases)
    for row in range(len(phrases)):
        posting = cursors[phrases[row, 0]]
        while postings[U64(posting)].page != place:
            posting += 1
        cursors[phrases[row, 0]] = posting
        at, before = I64(marks[posting // MARK_EVERY]), posting % MARK_EVERY
        while before:
            before -= positions[U64(at)] < NEXT
            at += 1
        cursors[state + 2 * row], cursors[state + 2 * row + 1] = at, 0

    first = row = 0
    start = 1  # the earliest position that the phrase can still start at
    while row < len(phrases):
        if phrases[row, 1] == 0 and row != first:
            first, start = row, 1
        at, position = cursors[state + 2 * row], cursors[state + 2 * row + 1]
        while position < start + phrases[row, 1]:
            if position and positions[U64(at - 1)] < NEXT:
                return False
            shift = 0
            while positions[U64(at)] >= MORE:
                position += I64(positions[U64(at)] - MORE) << shift
                at, shift = at + 1, shift + 7
            position, at = position + (I64(positions[U64(at)] & NEXT - 1) << shift), at + 1
        cursors[state + 2 * row], cursors[state + 2 * row + 1] = at, position
        if position > start + phrases[row, 1]:
            start, row = position - phrases[row, 1], first
        else:
            row += 1
    return True
