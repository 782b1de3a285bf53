"""Inverts one shard, by counting sort, into the pieces that `orbcore.store.layout` describes."""

from typing import Any, NamedTuple

import numpy as np

from indexer.analysis.weights import BODY
from indexer.invert.norms import FIELDS, Formula, compiled_field_weight
from indexer.invert.vocabulary import Lexicon
from indexer.invert.words import Stream
from orbcore.jit import I64, U32, U64, compiled, inlined
from orbcore.store.layout import MORE, NEXT, Array, posting_type

# Pages in a range, at most 255. Shorter ranges let top-k skip more, but make more runs to read.
RANGE = 255
RUN = np.dtype([("range", "<u4"), ("peak", "<f4"), ("postings", "<u4")])
# An occurrence is one number: page, field, form, then 32 bits of position.
PAGE_SHIFT, FIELD_SHIFT, FORM_SHIFT = 38, 35, 32


class Postings(NamedTuple):
    terms: Array
    offsets: Array  # [0, 1 or 2, term]: offsets of its runs, its postings and its positions
    runs: Array
    postings: Array
    positions: Array
    field_lengths: Array


def ranges_of(pages: int) -> Array:
    """The sizes of a shard's ranges."""
    return np.diff(np.append(np.arange(0, pages, RANGE), pages))


def invert(
    stream: Stream, lexicon: Lexicon, scales: Array, boost: Array,
    ranges: Array, first_range: int, weighting: Formula,
) -> Postings:  # fmt: skip
    count = len(stream.tokens)
    ends, occurrences = np.zeros(len(lexicon.terms) + 1, np.int64), np.empty(count, np.int64)
    field_lengths = np.empty(len(stream.edges) - 1, np.uint32)
    _sort(*stream, lexicon.word_terms, lexicon.word_forms, ends, occurrences, field_lengths)

    page_ranges = np.repeat(np.arange(len(ranges)) + first_range, ranges)
    page_places = (np.arange(len(scales)) % ranges[0]).astype(np.uint8)
    offsets = np.zeros((3, len(lexicon.terms) + 1), np.int64)
    runs, postings = np.empty(count, RUN), np.empty(count, posting_type(weighting.exact))
    positions = np.empty(5 * count, np.uint8)
    _encode(
        occurrences, ends, scales, boost, page_ranges, page_places, *weighting,
        weighting.usual(), np.zeros(FIELDS, np.int32), offsets, runs, postings, positions,
    )  # fmt: skip
    runs, postings, positions = (
        array[:used].view(np.uint8).copy().view(array.dtype)
        for array, used in zip((runs, postings, positions), offsets[:, -1], strict=True)
    )
    return Postings(lexicon.terms, offsets, runs, postings, positions, field_lengths)


@compiled
def _sort(
    tokens: Any, edges: Any, word_terms: Any, word_forms: Any,
    ends: Any, occurrences: Any, field_lengths: Any,
) -> None:  # fmt: skip
    """Group occurrences by term, each term's up to `ends[term]`, in the order of the text."""
    for token in tokens:
        ends[U32(word_terms[U32(token >> 1)] + 1)] += 1
    ends[0] = 0
    for term in range(1, len(ends)):
        ends[term] += ends[term - 1]
    position = 0
    for piece in range(len(edges) - 1):
        page, field = divmod(piece, FIELDS)
        position *= field > 0
        start, place = position, page << PAGE_SHIFT | field << FIELD_SHIFT
        for at in range(edges[piece], edges[piece + 1]):
            token = tokens[U64(at)]
            word, position = U32(token >> 1), position + (token & 1)
            if word_terms[word] >= 0:
                term = U32(word_terms[word])
                form = I64(word_forms[word]) << FORM_SHIFT
                occurrences[U64(ends[term])] = place | form | position
                ends[term] += 1
        field_lengths[piece] = position - start


@inlined
def _put_gap(target: Any, at: int, gap: int) -> int:
    while gap >= NEXT:
        target[U64(at)] = gap & MORE - 1 | MORE
        at, gap = at + 1, gap >> 7
    target[U64(at)] = gap | NEXT
    return at + 1


@compiled
def _encode(
    occurrences: Any, ends: Any, scales: Any, boost: Any, page_ranges: Any, page_places: Any,
    title_repeats: float, k: float, field_k: float, unit: float, exact: bool,
    usual: Any, tally: Any, offsets: Any, runs: Any, postings: Any, positions: Any,
) -> None:  # fmt: skip
    at = run_count = posting_count = size = 0
    for term in range(len(ends) - 1):
        last_range, end = -1, ends[term]
        while at < end:
            page = occurrences[U64(at)] >> PAGE_SHIFT
            first, forms, fields, previous = at, 0, 0, 0
            while at < end and occurrences[U64(at)] >> PAGE_SHIFT == page:
                occurrence = occurrences[U64(at)]
                fields |= 1 << (occurrence >> FIELD_SHIFT & 7)
                forms |= 1 << (occurrence >> FORM_SHIFT & 7)
                position = occurrence & 0xFFFFFFFF
                size = _put_gap(positions, size, position - previous)
                at, previous = at + 1, position
            positions[U64(size - 1)] -= NEXT

            page = U64(page)
            if fields == 1 << BODY and at - first < len(usual):
                weight = scales[page, BODY] * usual[U64(at - first)]
            else:
                weight, tally[:] = 0.0, 0
                for own in range(first, at):
                    tally[occurrences[U64(own)] >> FIELD_SHIFT & 7] += 1
                for field in range(FIELDS):
                    if field == BODY or tally[field]:
                        share = compiled_field_weight(tally, field, title_repeats, k, field_k)
                        weight += scales[page, field] * share
            posting = postings[U64(posting_count)]
            posting.page, posting.forms = page_places[page], forms
            posting.weight = weight if exact else max(weight * (1 / unit) + 0.5, 1)
            posting_count += 1

            if page_ranges[page] != last_range:
                last_range, run = page_ranges[page], runs[run_count]
                run.range, run.peak, run.postings = last_range, 0, 0
                run_count += 1
            run = runs[U64(run_count - 1)]
            run.peak = max(run.peak, posting.weight * boost[page])
            run.postings += 1
        offsets[0, term + 1], offsets[1, term + 1] = run_count, posting_count
        offsets[2, term + 1] = size
