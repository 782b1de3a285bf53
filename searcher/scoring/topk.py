"""Top-k by ranges of pages.

The peaks of a range's runs add up to a bound on its scores. Ranges are scored about best bound
first, skipping those under the k-th score so far, and each is given up once its remaining runs
cannot lift a page to that score. Positions are read only for a page that would enter the top k.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from searcher.reading.terms import CASE_SHIFT, WORD_SHIFT
from searcher.scoring.phrases import has_phrases
from searcher.scoring.ranges import SLACK, WEIGHT, ranges_of, terms_of
from store.compiled import I64, U64, compiled, inlined, prefetch

AHEAD = 2  # ranges whose postings are on their way from memory
PLACES = 256  # for the pages of a range
NEWLINE = 10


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
    terms, clauses, needed = terms_of(whole, real, bits, term_postings, peak_units)
    steps = bits[clauses:].reshape((len(bits) - min(clauses, len(bits))) // 3, 3)
    bounds, heads, chain, order = ranges_of(terms, needed, open_ranges, term_runs, runs)

    sums, have, places = np.zeros(PLACES), np.zeros(PLACES, np.uint32), np.empty(PLACES, np.uint8)
    cursors = np.empty((len(steps), 2), I64)
    scores, pages, found, threshold = np.empty(k), np.empty(k, np.int64), 0, -np.inf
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
        for part in range(0, PLACES * (not link and alive and highest * most >= threshold), 64):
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
            if score < threshold or (score == threshold and page > pages[0]) or not allowed[page]:
                continue
            if len(steps) and not has_phrases(
                steps, place, heads[current], chain, terms, cursors,
                postings, position_marks, positions,
            ):  # fmt: skip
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
        for index in range(PLACES):
            sums[index], have[index] = 0, 0

    for parent in range(found // 2 - 1, -1, -1):
        _sink(scores, pages, parent, found)
    for last in range(found - 1, -1, -1):
        prefetch(id_offsets, pages[0])
        scores[0], scores[last] = scores[last], scores[0] * scale
        pages[0], pages[last] = pages[last], pages[0]
        _sink(scores, pages, 0, last)
    return pages[:found], _lines(pages[:found], ids, id_offsets), scores[:found]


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
        lines[end + length] = NEWLINE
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
