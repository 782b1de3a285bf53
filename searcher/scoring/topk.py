"""Block-max top-k.

A block's upper bound is the sum of the block maxes of the query's terms in it. Blocks are scored
in roughly descending order of bound. One is skipped if its bound is under a threshold that k hits
have reached, and abandoned once its remaining terms cannot lift a page to that threshold.
Positions are read only for a page that does reach it.
"""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orbcore.jit import I64, U32, U64, compiled, inlined, prefetch
from searcher.query.clauses import WEIGHT
from searcher.readers.terms import CASE_SHIFT, WORD_SHIFT
from searcher.scoring.blocks import (
    BLOCK_SLOTS,
    FINDS,
    SLACK,
    IndexArrays,
    bound_blocks,
    read_clauses,
)
from searcher.scoring.clock import CHECK_EVERY, is_past
from searcher.scoring.phrases import PhraseQuery, has_phrases

PREFETCH_BLOCKS, POSTINGS_IN_A_LINE = 3, 16
SCORE_BUCKETS = 1024


def top_k(
    rows: Any, conditions: Any, k: int, scale: float, until: float, allowed: Any, open_blocks: Any,
    index: IndexArrays,
) -> tuple[Any, Any]:  # fmt: skip
    """The best pages and their scores. It stops early, with a wrong result,
    once the deadline `until` has passed.

    `conditions` is empty, or has each clause's flags and then the steps of a `PhraseQuery`.
    A hit has all the flags but FORBIDDEN.
    """
    postings, boost = index.postings, index.boost
    floats, flags = np.frombuffer(rows, np.float64), np.frombuffer(conditions, np.int64)
    terms, clauses, needed = read_clauses(rows, flags, index.term_postings, index.max_units)
    steps = flags[clauses:].reshape((len(flags) - min(clauses, len(flags))) // 3, 3)
    bounds, heads, links, order = bound_blocks(
        terms, needed, open_blocks, index.term_block_offsets, index.term_blocks
    )
    phrases = PhraseQuery(steps, terms, links, np.empty((len(steps), 2), I64))
    all_find = needed == FINDS
    for term in terms:
        all_find &= term.flags == FINDS

    sums, page_flags = np.zeros(BLOCK_SLOTS), np.zeros(BLOCK_SLOTS, np.uint32)
    candidates = np.empty(BLOCK_SLOTS, np.uint8)
    scores, pages, found = np.empty(4 * k), np.empty(4 * k, np.int64), 0
    # A histogram of the hits' scores. The threshold is the highest bucket with k at or above it.
    histogram, floor, above = np.zeros(SCORE_BUCKETS + 1, np.int32), 0, 0
    width = (float(bounds[order[0]]) * 1.02 if len(order) else 0.0) / SCORE_BUCKETS + 1e-30
    threshold, last_score, last_page, scored = -np.inf, -np.inf, 0, 0
    for turn in range(len(order)):
        block = order[turn]
        remaining = float(bounds[block])
        if remaining < threshold:
            continue
        scored += 1
        if scored % CHECK_EVERY == 0 and is_past(until):
            break
        link = heads[order[min(turn + PREFETCH_BLOCKS, len(order) - 1)]]
        while link:
            ahead = terms[links[link].term].first_posting + links[link].start
            prefetch(postings, ahead)
            prefetch(postings, ahead + min(links[link].size, POSTINGS_IN_A_LINE))
            link = links[link].next

        # Add up the block's postings, a term at a time.
        link, clause, max_boost = heads[block], -1, index.block_boosts[block]
        highest, alive = 0.0, True  # whether any page has the flags that are due
        # A page that reaches a positive threshold has a term, which is usually all that it needs.
        needs_flags = threshold <= 0 or not all_find
        while link:
            entry = links[link]
            term = terms[entry.term]
            if term.clause != clause:
                if highest * max_boost + remaining < threshold or not alive:
                    break
                clause, alive = term.clause, not term.required
            same_word, same_case = term.match >> WORD_SHIFT & 255, term.match >> CASE_SHIFT & 255
            start, weights = U64(term.first_posting + entry.start), U64(term.row + WEIGHT)
            for at in range(start, start + U64(entry.size)):
                slot, forms, weight = postings[at].page, postings[at].forms, postings[at].weight
                factor = floats[weights + U64(forms & same_word > 0) + U64(forms & same_case > 0)]
                total = sums[slot] = sums[slot] + factor * weight
                highest = total if total > highest else highest  # `max` also tests for NaN
            if needs_flags:
                own, due = term.flags, term.due
                for at in range(start, start + U64(entry.size)):
                    has = page_flags[postings[at].page] = page_flags[postings[at].page] | own
                    alive |= has & due == due
            link, remaining = entry.next, remaining - term.unit * entry.max * (1 / SLACK)

        # List the pages that may reach the threshold.
        count, wanted = U64(0), U32(needed if needs_flags else 0)
        finished = not link and alive and highest * max_boost >= threshold
        for part in range(0, BLOCK_SLOTS if finished else 0, 64):
            bitset = U64(0)
            for bit in range(64):  # LLVM vectorises this
                slot = U64(part + bit)
                fits = (sums[slot] * max_boost >= threshold) & (page_flags[slot] == wanted)
                bitset |= U64(fits) << U64(bit)
            while bitset:
                candidates[count], count = part + I64(trailing_zeros(bitset)), count + U64(1)
                bitset &= bitset - U64(1)

        # Collect those that do, and raise the threshold.
        for number in range(count):
            slot = candidates[number]
            page = index.block_offsets[block] + slot
            score = sums[slot] * boost[page]
            if score < threshold or (score == last_score and page > last_page) or not allowed[page]:
                continue
            if len(steps) and not has_phrases(phrases, I64(slot), heads[block], index):
                continue
            scores[found], pages[found], found = score, page, found + 1
            bucket = int(min(max(score / width, 0), SCORE_BUCKETS))
            histogram[bucket], above = histogram[bucket] + 1, above + (bucket >= floor)
            while above - histogram[floor] >= k:
                above, floor = above - histogram[floor], floor + 1
                threshold = max(threshold, (floor - 0.001) * width)
            if found == len(scores):
                found = _keep_best(scores, pages, found, k, threshold)
                threshold = last_score = scores[k - 1]
                last_page = pages[k - 1]
        for number in range(BLOCK_SLOTS):
            sums[number] = 0
        for number in range(BLOCK_SLOTS if needs_flags else 0):
            page_flags[number] = 0

    found = _keep_best(scores, pages, found, k, threshold)
    for hit in range(found):
        scores[hit] *= scale
    return pages[:found], scores[:found]


@compiled
def _keep_best(scores: Any, pages: Any, found: int, k: int, threshold: float) -> int:
    """Put the best k in order at the start, by heapsort. Return how many there are."""
    kept = 0
    for at in range(found):
        scores[kept], pages[kept] = scores[at], pages[at]
        kept += scores[at] >= threshold
    for parent in range(kept // 2 - 1, -1, -1):
        _sift_down(scores, pages, parent, kept)
    for last in range(kept - 1, 0, -1):
        scores[0], scores[last] = scores[last], scores[0]
        pages[0], pages[last] = pages[last], pages[0]
        _sift_down(scores, pages, 0, last)
    return min(kept, k)


@compiled
def _sift_down(keys: Any, items: Any, at: int, size: int) -> None:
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
