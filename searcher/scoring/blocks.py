"""The first half of block-max top-k: which blocks can hold a hit, and how high it can score."""

from typing import Any, NamedTuple, Self

import numpy as np

from orbcore.jit import I64, U32, U64, compiled, prefetch
from orbcore.store.generations import Generation
from searcher.query.clauses import CASE_WEIGHT, COUNT, FINDING, MATCHES, WEIGHT, WORD_WEIGHT
from searcher.readers.terms import CASE_SHIFT, KIND_SHIFT, WORD_SHIFT

# The flags that terms give a page or a block. Each required word has a flag of its own.
FINDS, FORBIDDEN, FIRST_REQUIRED, MAX_REQUIRED = 1, 2, 4, 30
BLOCK_SLOTS = 256  # a page's slot is its number within its block
BOUND_BUCKETS = 64  # blocks are sorted by their bounds only this finely
SLACK = 1.002  # allows for summing bounds in single precision

# A term of the query.
TERM = np.dtype(
    [
        ("match", "i8"),
        ("row", "i8"),  # where its clause starts
        ("clause", "i8"),
        ("first_posting", "i8"),
        ("flags", "u4"),  # that it gives a page
        ("due", "u4"),  # the flags that a hit must have once this term is scored
        ("required", "u4"),  # not 0 if every hit has its clause
        ("unit", "f4"),  # the most that a block max of 1 adds to a score
    ]
)
# A term block, in the linked list of its block. `start` counts from the term's first posting, and
# a `next` of 0 ends the list.
LINK = np.dtype([("term", "u4"), ("start", "u4"), ("next", "u4"), ("size", "u2"), ("max", "u2")])


class IndexArrays(NamedTuple):
    """What the kernels read of a generation. `orbcore.store.layout` describes each."""

    term_block_offsets: Any
    term_blocks: Any
    max_units: Any
    term_postings: Any
    postings: Any
    position_marks: Any
    positions: Any
    block_offsets: Any
    boost: Any
    block_boosts: Any  # the highest boost in each block

    @classmethod
    def of(cls, generation: Generation) -> Self:
        stored = [generation[_STORED_AS.get(name, name)] for name in cls._fields[:-1]]
        block_boosts = np.maximum.reduceat(generation["boost"], generation["range_offsets"][:-1])
        return cls(*map(kernel_view, [*stored, block_boosts]))


_STORED_AS = {
    "term_block_offsets": "term_runs",
    "term_blocks": "runs",
    "max_units": "peak_units",
    "block_offsets": "range_offsets",
}


def kernel_view(array: Any) -> Any:
    """Read-only, as mapped arrays are, so that one compiled version serves every index. A
    memoryview is passed to a kernel much faster than an array, but cannot hold records."""
    array = np.ascontiguousarray(array).view()
    array.flags.writeable = False
    return array if array.dtype.names else array.data


@compiled
def read_clauses(rows: Any, flags: Any, term_postings: Any, max_units: Any) -> tuple[Any, int, int]:
    """The terms of the clauses, how many clauses there are, and the flags that a hit has."""
    ints, floats = np.frombuffer(rows, np.int64), np.frombuffer(rows, np.float64)
    terms, count, row, clause = np.empty(len(ints), TERM), 0, 0, 0
    needed, shared = FINDS, 0
    while row < len(ints):
        own = flags[clause] if len(flags) else 0
        needed, shared = needed | own & ~FORBIDDEN, shared | needed & own
        for at in range(row + MATCHES, row + MATCHES + ints[row + COUNT]):
            term, match, weight = terms[count], ints[at], floats[row + WEIGHT]
            if match >> CASE_SHIFT & 255:
                weight = floats[row + CASE_WEIGHT]
            elif match >> WORD_SHIFT & 255:
                weight = floats[row + WORD_WEIGHT]
            term.match, term.row, term.clause = match, row, clause
            term.first_posting = term_postings[U32(match)]
            term.unit = max(weight, 0) * max_units[U32(match)] * SLACK
            term.flags = own | FINDS if match >> KIND_SHIFT & ints[row + FINDING] else own
            count += 1
        row, clause = row + MATCHES + ints[row + COUNT], clause + 1
    later = FINDS
    for number in range(count - 1, -1, -1):  # a flag is due once no later term can give it
        term = terms[number]
        term.required = term.flags & needed & ~(shared | FINDS)
        later |= term.flags
        term.due = needed & ~later
    return terms[:count], clause, needed


@compiled
def bound_blocks(
    terms: Any, needed: int, open_blocks: Any, offsets: Any, term_blocks: Any
) -> tuple[Any, Any, Any, Any]:
    """Each block's upper bound, the head of its list of term blocks, the links of those lists, and
    the blocks that can hold a hit, by descending bound."""
    count, total = len(open_blocks), 1
    for term in terms:
        total += I64(offsets[U32(term.match) + 1]) - I64(offsets[U32(term.match)])
        prefetch(term_blocks, offsets[U32(term.match)])
    # One allocation for five arrays: on a small index, allocating is much of the work.
    buffer = np.zeros(4 * count + BOUND_BUCKETS + 1, np.uint32)
    bounds, heads, seen = buffer[:count].view(np.float32), buffer[count:], buffer[2 * count :]
    order, buckets = buffer[3 * count :], buffer[4 * count :]
    links, link = np.empty(total, LINK), U32(1)
    for number in range(len(terms) - 1, -1, -1):
        term, start = terms[number], U32(0)
        own, unit = term.flags & ~U32(FORBIDDEN), term.unit
        for at in range(U64(offsets[U32(term.match)]), U64(offsets[U32(term.match) + 1])):
            stored = term_blocks[at]
            block, size, block_max = stored.range, stored.postings, stored.peak
            bounds[block] += unit * np.float32(block_max)
            seen[block] |= own
            entry = links[link]
            entry.term, entry.start, entry.size, entry.max = number, start, size, block_max
            entry.next, heads[block] = heads[block], link
            link, start = U32(link + 1), U32(start + size)

    highest, kept = U32(0), U64(0)
    for block in range(count):  # floats order as their bits do, and LLVM vectorises integer max
        highest = max(highest, buffer[block])
        order[block] = (seen[block] == needed) & open_blocks[block]
    for block in range(count):
        seen[kept], kept = block, kept + U64(order[block])

    # Counting sort of the kept blocks, which are now at the start of `seen`.
    to_bucket = np.float32(BOUND_BUCKETS - 1) / (U32(highest).view(np.float32) + np.float32(1e-30))
    for at in range(kept):
        buckets[U32(bounds[seen[at]] * to_bucket)] += 1
    for bucket in range(BOUND_BUCKETS - 1, -1, -1):
        buckets[bucket] += buckets[bucket + 1]
    for at in range(kept):
        bucket = U32(bounds[seen[at]] * to_bucket)
        buckets[bucket] -= 1
        order[buckets[bucket]] = seen[at]
    return bounds, heads, links, order[:kept]
