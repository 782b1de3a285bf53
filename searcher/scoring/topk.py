"""Top-k by ranges of pages.

The peaks of a range's runs add up to a bound on its scores. Ranges are scored about best bound
first, skipping those under a threshold that k hits have reached, and each is given up once its
remaining runs cannot lift a page to it. Positions are read only for a page that does reach it.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orbcore.jit import I64, U64, compiled, inlined, prefetch
from searcher.query.clauses import WEIGHT
from searcher.readers.terms import CASE_SHIFT, WORD_SHIFT
from searcher.scoring.blocks import SLACK, bound_ranges, read_clauses
from searcher.scoring.phrases import has_phrases

AHEAD = 2  # ranges whose postings are on their way from memory
LEVELS = 1024
PLACES = 256  # for the pages of a range

# The arrays of a generation that `top_k` takes, in order.
ARRAYS = (
    "term_runs", "term_postings", "peak_units", "runs", "postings", "position_marks", "positions",
    "range_offsets", "boost", "ids", "id_offsets",
)  # fmt: skip


def top_k(
    rows: Any, marks: Any, k: int, scale: float, allowed: Any, open_ranges: Any, range_boosts: Any,
    term_runs: Any, term_postings: Any, peak_units: Any, runs: Any, postings: Any,
    position_marks: Any, positions: Any, range_offsets: Any, boost: Any, ids: Any, id_offsets: Any,
) -> tuple[Any, Any, Any]:  # fmt: skip
    """The best pages, their ids in lines, and their scores.

    `marks` is empty, or has each clause's bits and then the steps of `has_phrases`.
    A hit has all the bits but FORBIDDEN.
    """
    whole, real = np.frombuffer(rows, np.int64), np.frombuffer(rows, np.float64)
    bits = np.frombuffer(marks, np.int64)
    terms, clauses, needed = read_clauses(whole, real, bits, term_postings, peak_units)
    steps = bits[clauses:].reshape((len(bits) - min(clauses, len(bits))) // 3, 3)
    bounds, heads, chain, order = bound_ranges(terms, needed, open_ranges, term_runs, runs)

    sums, have, places = np.zeros(PLACES), np.zeros(PLACES, np.uint32), np.empty(PLACES, np.uint8)
    cursors = np.empty((len(steps), 2), I64)
    scores, pages, found = np.empty(4 * k), np.empty(4 * k, np.int64), 0
    # Hits are counted by level of score. The highest level with k at or above it is the threshold.
    levels, floor, above = np.zeros(LEVELS + 1, np.int32), 0, 0
    step = (float(bounds[order[0]]) * 1.02 if len(order) else 0.0) / LEVELS + 1e-30
    threshold, last_score, last_page = -np.inf, -np.inf, 0
    for turn in range(len(order)):
        current = order[turn]
        left = float(bounds[current])
        if left < threshold:
            continue
        link = heads[order[min(turn + AHEAD, len(order) - 1)]]
        while link:
            prefetch(postings, terms[chain[link].term].first_posting + chain[link].start)
            link = chain[link].next

        link, clause, most = heads[current], -1, range_boosts[current]
        highest, alive = 0.0, True  # whether any page has the bits that are due
        while link:
            run = chain[link]
            term = terms[run.term]
            if term.clause != clause:
                if highest * most + left < threshold or not alive:
                    break
                clause, alive = term.clause, not term.alone
            same_word, same_case = term.match >> WORD_SHIFT & 255, term.match >> CASE_SHIFT & 255
            start, own, due = U64(term.first_posting + run.start), term.bits, term.due
            weights = U64(term.row + WEIGHT)
            for at in range(start, start + U64(run.size)):
                place, forms, weight = postings[at].page, postings[at].forms, postings[at].weight
                factor = real[weights + U64(forms & same_word > 0) + U64(forms & same_case > 0)]
                total = sums[place] = sums[place] + factor * weight
                has = have[place] = have[place] | own
                highest, alive = max(highest, total), alive | (has & due == due)
            link, left = run.next, left - term.unit * run.peak / SLACK

        count = U64(0)
        finished = not link and alive and highest * most >= threshold
        for part in range(0, PLACES if finished else 0, 64):
            hopeful = U64(0)
            for bit in range(64):  # LLVM tests many at once
                place = U64(part + bit)
                fit = (sums[place] * most >= threshold) & (have[place] == needed)
                hopeful |= U64(fit) << U64(bit)
            while hopeful:
                places[count], count = part + I64(trailing_zeros(hopeful)), count + U64(1)
                hopeful &= hopeful - U64(1)
        for index in range(count):
            place = places[index]
            page = range_offsets[current] + place
            score = sums[place] * boost[page]
            if score < threshold or (score == last_score and page > last_page) or not allowed[page]:
                continue
            if len(steps) and not has_phrases(
                steps, place, heads[current], chain, terms, cursors,
                postings, position_marks, positions,
            ):  # fmt: skip
                continue
            scores[found], pages[found], found = score, page, found + 1
            level = int(min(max(score / step, 0), LEVELS))
            levels[level], above = levels[level] + 1, above + (level >= floor)
            while above - levels[floor] >= k:
                above, floor = above - levels[floor], floor + 1
                threshold = max(threshold, (floor - 0.001) * step)
            if found == len(scores):
                found = _keep_best(scores, pages, found, k, threshold)
                threshold = last_score = scores[k - 1]
                last_page = pages[k - 1]
        for index in range(PLACES):
            sums[index], have[index] = 0, 0

    found = _keep_best(scores, pages, found, k, threshold)
    for hit in range(found):
        scores[hit] *= scale
    return pages[:found], _lines(pages[:found], ids, id_offsets), scores[:found]


@compiled
def _keep_best(scores: Any, pages: Any, found: int, k: int, threshold: float) -> int:
    """Put the best k in order at the start, by heapsort. Return how many there are."""
    kept = 0
    for at in range(found):
        scores[kept], pages[kept] = scores[at], pages[at]
        kept += scores[at] >= threshold
    for parent in range(kept // 2 - 1, -1, -1):
        _sink(scores, pages, parent, kept)
    for last in range(kept - 1, 0, -1):
        scores[0], scores[last] = scores[last], scores[0]
        pages[0], pages[last] = pages[last], pages[0]
        _sink(scores, pages, 0, last)
    return min(kept, k)


@compiled
def _lines(pages: Any, ids: Any, offsets: Any) -> Any:
    size = len(pages)
    for page in pages:
        size += I64(offsets[page + 1]) - I64(offsets[page])
        prefetch(ids, offsets[page])
    lines, end = np.empty(size, np.uint8), U64(0)
    for page in pages:
        start, length = U64(offsets[page]), U64(offsets[page + 1] - offsets[page])
        for step in range(length):
            lines[end + step] = ids[start + step]
        lines[end + length] = ord("\n")
        end += length + U64(1)
    return lines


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
