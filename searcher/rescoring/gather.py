"""What `occurrences.find_occurrences` finds, compiled."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from orbcore.jit import I64, U32, U64, compiled, prefetch
from orbcore.store.layout import MARK_EVERY, MORE, NEXT
from searcher.rescoring.occurrences import WORD_BITS
from searcher.rescoring.words import MAX_WORDS, QueryWords
from searcher.scoring.blocks import IndexArrays
from searcher.scoring.phrases import first_position


def gather(index: IndexArrays, words: QueryWords, pages: Any, ends: Any) -> tuple[Any, Any]:
    """A page's words are marked at their positions, and read back in order, so none are sorted."""
    terms, masks, read = words.terms, words.masks, words.read
    starts, positions = _starts(terms, masks, read, pages, index), index.positions
    longest = 0
    for row in range(len(pages)):
        longest = max(longest, ends[row, 2])
    words_at, taken = np.empty(longest + 64, np.uint32), np.zeros(longest // 64 + 1, np.uint64)
    edges, found, count = np.zeros(len(pages) + 1, np.int64), np.empty(1 << 13, np.int32), 0
    for row in range(len(pages)):
        marked = 0
        for number in range(len(terms)):
            at, mask, position = starts[row * len(terms) + number], U32(masks[number] & read), 0
            most_words = MAX_WORDS if mask & (mask - 1) else 1  # that a position stands for
            while at >= 0:
                shift = 0
                while positions[U64(at)] >= MORE:
                    position += I64(positions[U64(at)] - MORE) << shift
                    at, shift = at + 1, shift + 7
                position += I64(positions[U64(at)] & NEXT - 1) << shift
                if position > ends[row, 2]:
                    break
                group, bit = U64(position >> 6), U64(1) << U64(position & 63)
                before = words_at[U64(position)] if taken[group] & bit else U32(0)
                words_at[U64(position)], taken[group] = before | mask, taken[group] | bit
                marked += most_words
                at = at + 1 if positions[U64(at)] >= NEXT else -1
        if count + marked > len(found):
            earlier, found = found, np.empty(2 * (count + marked), np.int32)
            for at in range(count):
                found[at] = earlier[at]
        count = edges[row + 1] = _read_back(words_at, taken[: ends[row, 2] // 64 + 1], found, count)
    return edges, found[:count]


@compiled
def _read_back(words_at: Any, taken: Any, found: Any, count: int) -> int:
    for group in range(len(taken)):
        bits, taken[group] = taken[group], 0
        while bits:
            position = group * 64 + I64(trailing_zeros(bits))
            words = U64(words_at[U64(position)])
            while words:
                found[U64(count)] = position << WORD_BITS | I64(trailing_zeros(words))
                count, words = count + 1, words & words - U64(1)
            bits &= bits - U64(1)
    return count


@compiled
def _starts(terms: Any, masks: Any, read: int, pages: Any, index: IndexArrays) -> Any:
    """For each page and term, the byte at which its positions start, or -1. Plain loops take
    seconds less to compile than NumPy's functions would."""
    starts, postings = np.empty(len(pages) * len(terms), np.int64), index.postings
    for cell in range(len(starts)):
        starts[cell] = -1
    blocks = np.empty(len(pages), np.int64)
    for row in range(len(pages)):
        block, size = 0, len(index.block_boosts)
        while size > 1:
            block += size // 2 * (index.block_offsets[block + size // 2] <= pages[row])
            size -= size // 2
        blocks[row] = block
    for number in range(len(terms)):
        if not masks[number] & read:
            continue
        term = terms[number]
        at, end = I64(index.term_block_offsets[term]), I64(index.term_block_offsets[term + 1])
        first = I64(index.term_postings[term])
        for row in range(len(pages)):
            while at < end and index.term_blocks[U64(at)].range < blocks[row]:
                at, first = at + 1, first + index.term_blocks[U64(at)].postings
            if at == end or index.term_blocks[U64(at)].range > blocks[row]:
                continue
            slot = pages[row] - I64(index.block_offsets[blocks[row]])
            posting, size = first, I64(index.term_blocks[U64(at)].postings)
            while size > 1:  # binary search without a branch
                posting += size // 2 * (postings[U64(posting + size // 2)].page <= slot)
                size -= size // 2
            if postings[U64(posting)].page == slot:
                starts[row * len(terms) + number] = posting
                prefetch(index.position_marks, posting // MARK_EVERY)
    for posting in starts:
        if posting >= 0:
            prefetch(index.positions, index.position_marks[posting // MARK_EVERY])
    for cell in range(len(starts)):
        if starts[cell] >= 0:
            starts[cell] = first_position(starts[cell], index.position_marks, index.positions)
    return starts
