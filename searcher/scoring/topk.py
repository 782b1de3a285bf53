"""Top-k by ranges of pages.

The peaks of a range's runs add up to a bound on its scores. Ranges are scored about best bound
first, skipping those under the k-th score so far, and each is given up once its remaining runs
cannot lift a page to that score. Positions are read only for a page that would enter the top k.
"""

from typing import Any

import numpy as np

from searcher.reading.terms import CASE_SHIFT, KIND_SHIFT, WORD_SHIFT
from searcher.scoring.phrases import has_phrases
from store.compiled import I64, U32, U64, compiled, inlined, prefetch

COUNT, FINDING, WEIGHT, WORD_WEIGHT, CASE_WEIGHT, HEADER = range(6)  # a clause's row
# What a page or a range has. Each required word has a bit of its own.
FINDS, FORBIDDEN, FIRST_REQUIRED, MOST_REQUIRED = 1, 2, 4, 30
LEVELS = 64  # bounds are sorted only this finely
AHEAD = 2  # ranges whose postings are on their way from memory
SLACK = 1.002  # for summing bounds in single precision
NEWLINE = 10

TERM = np.dtype(
    [
        *[(name, "i8") for name in ("match", "row", "clause", "first_posting")],
        *[(name, "u4") for name in ("bits", "due", "alone")],
        ("unit", "f4"),
    ]
)
LINK = np.dtype([("term", "u4"), ("start", "u4"), ("next", "u4"), ("size", "u2"), ("peak", "u2")])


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
    terms, clauses, needed = _terms(whole, real, bits, term_postings, peak_units)
    steps = bits[clauses:].reshape((len(bits) - min(clauses, len(bits))) // 3, 3)
    bounds, heads, chain, order = _ranges(terms, needed, open_ranges, term_runs, runs)

    sums, have, cursors = np.zeros(256), np.zeros(256, np.uint32), np.empty((len(steps), 2), I64)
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
        highest, alive = 0.0, True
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

        first, size = (
            U64(range_offsets[current]),
            range_offsets[current + 1] - range_offsets[current],
        )
        for place in range(U64(size if not link and alive and highest * most >= threshold else 0)):
            if not (sums[place] * most >= threshold) & (have[place] == needed):
                continue
            page = first + place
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
        for place in range(U64(size)):
            sums[place], have[place] = 0, 0

    for parent in range(found // 2 - 1, -1, -1):
        _sink(scores, pages, parent, found)
    for last in range(found - 1, -1, -1):
        prefetch(id_offsets, pages[0])
        scores[0], scores[last] = scores[last], scores[0] * scale
        pages[0], pages[last] = pages[last], pages[0]
        _sink(scores, pages, 0, last)
    return pages[:found], _lines(pages[:found], ids, id_offsets), scores[:found]


@compiled
def _terms(
    whole: Any, real: Any, bits: Any, term_postings: Any, peak_units: Any
) -> tuple[Any, int, int]:
    """The terms of the clauses, how many clauses there are, and the bits that a hit has."""
    terms, count, row, clause = np.empty(len(whole), TERM), 0, 0, 0
    needed, shared = FINDS, 0
    while row < len(whole):
        own = bits[clause] if len(bits) else 0
        needed, shared = needed | own & ~FORBIDDEN, shared | needed & own
        for at in range(row + HEADER, row + HEADER + whole[row + COUNT]):
            term, match = terms[count], whole[at]
            most = real[row + WORD_WEIGHT] if match >> WORD_SHIFT & 255 else real[row + WEIGHT]
            most = real[row + CASE_WEIGHT] if match >> CASE_SHIFT & 255 else most
            term.match, term.row, term.clause = match, row, clause
            term.first_posting = term_postings[U32(match)]
            term.unit = max(most, 0) * peak_units[U32(match)] * SLACK
            term.bits = own | FINDS * (match >> KIND_SHIFT & whole[row + FINDING] > 0)
            count += 1
        row, clause = row + HEADER + whole[row + COUNT], clause + 1
    later = FINDS
    for index in range(count - 1, -1, -1):  # a bit is due once no later term can bring it
        term = terms[index]
        term.alone = term.bits & needed & ~(shared | FINDS)
        later |= term.bits
        term.due = needed & ~later
    return terms[:count], clause, needed


@compiled
def _ranges(
    terms: Any, needed: int, open_ranges: Any, term_runs: Any, runs: Any
) -> tuple[Any, Any, Any, Any]:
    """Each range's bound and its list of runs, and the ranges that can hold a hit, in order."""
    count, links = len(open_ranges), 1
    for term in terms:
        links += I64(term_runs[U32(term.match) + 1]) - I64(term_runs[U32(term.match)])
        prefetch(runs, term_runs[U32(term.match)])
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
            run.term, run.start, run.next, run.size, run.peak = (
                index,
                start,
                heads[current],
                size,
                peak,
            )
            heads[current] = link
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
