"""Inverts one shard, by counting sort, into the pieces that `orbcore.store.layout` describes."""

from typing import Any, NamedTuple

import numpy as np

from indexer.analysis.weights import BODY
from indexer.invert.norms import FIELDS, Formula, compiled_field_weight
from indexer.invert.vocabulary import Lexicon
from indexer.invert.words import Stream
from orbcore.jit import I64, U32, U64, compiled, inlined
from orbcore.store.layout import MORE, NEXT, Array, offsets, posting_type

# Pages in a block, at most 255. Smaller blocks let top-k skip more, but make more term blocks.
BLOCK_SIZE = 255
# The field names are those on disk: "range" is the block, and "peak" the block max.
TERM_BLOCK = np.dtype([("range", "<u4"), ("peak", "<f4"), ("postings", "<u4")])
# An occurrence is one number: page, field, form, then 32 bits of position.
PAGE_SHIFT, FIELD_SHIFT, FORM_SHIFT = 38, 35, 32


class Postings(NamedTuple):
    terms: Array
    offsets: Array  # [0, 1 or 2, term]: offsets of its term blocks, its postings and its positions
    term_blocks: Array
    postings: Array
    positions: Array
    field_lengths: Array


def block_sizes_of(pages: int) -> Array:
    """The sizes of a shard's blocks."""
    return np.diff(np.append(np.arange(0, pages, BLOCK_SIZE), pages))


def invert(
    stream: Stream, lexicon: Lexicon, scales: Array, boost: Array,
    block_sizes: Array, first_block: int, weighting: Formula,
) -> Postings:  # fmt: skip
    count = len(stream.tokens)
    ends, occurrences = offsets(lexicon.occurrences), np.empty(count, np.int64)
    field_lengths = np.empty(len(stream.edges) - 1, np.uint32)
    _sort(*stream, lexicon.word_terms, lexicon.word_forms, ends, occurrences, field_lengths)

    page_blocks = np.repeat(np.arange(len(block_sizes)) + first_block, block_sizes)
    page_places = (np.arange(len(scales)) % block_sizes[0]).astype(np.uint8)
    edges = np.zeros((3, len(lexicon.terms) + 1), np.int64)
    term_blocks, postings = (
        np.empty(count, TERM_BLOCK),
        np.empty(count, posting_type(weighting.exact)),
    )
    positions = np.empty(5 * count, np.uint8)
    _encode(
        occurrences, ends, scales, boost, page_blocks, page_places, *weighting,
        weighting.body_weights(), np.zeros(FIELDS, np.int32),
        edges, term_blocks, postings, positions,
    )  # fmt: skip
    term_blocks, postings, positions = (
        array[:used].view(np.uint8).copy().view(array.dtype)
        for array, used in zip((term_blocks, postings, positions), edges[:, -1], strict=True)
    )
    return Postings(lexicon.terms, edges, term_blocks, postings, positions, field_lengths)


@compiled
def _sort(
    tokens: Any, edges: Any, word_terms: Any, word_forms: Any,
    ends: Any, occurrences: Any, field_lengths: Any,
) -> None:  # fmt: skip
    """Group occurrences by term, in the order of the text. `ends` begins as the terms' starts."""
    position = 0
    for piece in range(len(edges) - 1):
        page, field = divmod(piece, FIELDS)
        if field == 0:
            position = 0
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
    occurrences: Any, ends: Any, scales: Any, boost: Any, page_blocks: Any, page_places: Any,
    title_repeats: float, k: float, field_k: float, unit: float, exact: bool,
    body_weights: Any, tally: Any, offsets: Any, term_blocks: Any, postings: Any, positions: Any,
) -> None:  # fmt: skip
    at = block_count = posting_count = size = 0
    for term in range(len(ends) - 1):
        last_block, end = -1, ends[term]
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
            if fields == 1 << BODY and at - first < len(body_weights):
                weight = scales[page, BODY] * body_weights[U64(at - first)]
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

            if page_blocks[page] != last_block:
                last_block, block = page_blocks[page], term_blocks[block_count]
                block.range, block.peak, block.postings = last_block, 0, 0
                block_count += 1
            block = term_blocks[U64(block_count - 1)]
            block.peak = max(block.peak, posting.weight * boost[page])
            block.postings += 1
        offsets[0, term + 1], offsets[1, term + 1] = block_count, posting_count
        offsets[2, term + 1] = size
