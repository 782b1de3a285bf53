"""Decodes postings and positions with NumPy."""

import numpy as np

from store.generations import Generation
from store.layout import Array, Field, offsets

POSITION_BITS = 32


def postings_of(generation: Generation, term: int) -> tuple[Array, Array]:
    """The pages that have a term, ascending, and their postings."""
    runs = np.arange(*generation["term_runs"][term : term + 2])
    edges = generation["run_postings"][runs[0] : runs[-1] + 2]
    postings = generation["postings"][edges[0] : edges[-1]]
    return _range_starts(generation, runs) + postings["page"], postings


def occurrences_of(generation: Generation, term: int, among: Array) -> Array:
    """Where a term stands in the pages of a mask: page << POSITION_BITS | position, ascending."""
    pages, _ = postings_of(generation, term)
    runs = np.arange(*generation["term_runs"][term : term + 2])
    run_postings, run_positions = generation["run_postings"], generation["run_positions"]
    sizes = (run_postings[runs + 1] - run_postings[runs]).astype(np.int64)
    needed = np.logical_or.reduceat(among[pages], offsets(sizes)[:-1])
    pages, runs = pages[np.repeat(needed, sizes)], runs[needed]
    data = generation["positions"][spread(run_positions[runs], run_positions[runs + 1])]

    ends = np.flatnonzero(data == 0)
    wanted, starts = among[pages], np.append(0, ends + 1)[:-1]
    pages, data = pages[wanted], data[spread(starts[wanted], ends[wanted] + 1)]
    values = _varints(data)
    ends = np.flatnonzero(values == 0)
    total = np.cumsum(values - 1)
    counts = np.diff(ends, prepend=-1)
    origins = (pages << POSITION_BITS) - np.append(0, total[ends])[:-1]
    return (total + np.repeat(origins, counts))[values > 0]  # type: ignore[no-any-return]


def fields_of(generation: Generation, occurrences: Array) -> Array:
    ends = generation["field_ends"].reshape(-1, len(Field))[occurrences >> POSITION_BITS]
    positions = occurrences & (1 << POSITION_BITS) - 1
    return (ends < positions[:, None]).sum(axis=1)  # type: ignore[no-any-return]


def field_counts(generation: Generation, term: int, page: int) -> Array:
    """How often a page has a term, in each field."""
    among = np.zeros(generation.documents, bool)
    among[page] = True
    fields = fields_of(generation, occurrences_of(generation, term, among))
    return np.bincount(fields, minlength=len(Field))


def spread(starts: Array, ends: Array) -> Array:
    """All the numbers of these intervals."""
    lengths = ends.astype(np.int64) - starts
    edges = offsets(lengths)
    return np.arange(edges[-1]) + np.repeat(starts - edges[:-1], lengths)  # type: ignore[no-any-return]


def _range_starts(generation: Generation, runs: Array) -> Array:
    sizes = generation["run_postings"][runs + 1] - generation["run_postings"][runs]
    return np.repeat(generation["range_offsets"][generation["run_ranges"][runs]], sizes)


def _varints(data: Array) -> Array:
    starts = np.append(0, np.flatnonzero(data < 0x80) + 1)
    shifts = 7 * (np.arange(len(data)) - np.repeat(starts[:-1], np.diff(starts)))
    return np.add.reduceat((data & 0x7F).astype(np.int64) << shifts, starts[:-1])
