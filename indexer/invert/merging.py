"""Joins the shards' postings term by term. They are already encoded, so this only copies."""

from functools import partial

import numpy as np

from indexer.invert.postings import Postings
from indexer.strings.spans import Spans
from indexer.workshop import Workshop
from store.generations import GenerationWriter
from store.layout import MARK_EVERY, NEXT, Array, compact, offsets

BYTES_AT_ONCE = 16 << 20


def merge(shards: list[Postings], terms: int, writer: GenerationWriter, shop: Workshop) -> None:
    edges = np.zeros((3, terms + 1), np.int64)
    for shard in shards:
        for row, local in zip(edges, shard.offsets, strict=True):
            row[shard.terms + 1] += np.diff(local)
    longest = max(shard.field_ends.max() for shard in shards)
    for shard in shards:
        writer.append("field_ends", shard.field_ends.astype(np.min_scalar_type(longest)))
    np.cumsum(edges, axis=1, out=edges)
    writer.append("term_runs", compact(edges[0]))

    total = np.array([array.itemsize for array in _arrays(shards[0])]) @ edges
    cuts = np.unique(np.searchsorted(total, np.arange(BYTES_AT_ONCE, total[-1], BYTES_AT_ONCE)))
    firsts, lasts = np.append(0, cuts), np.append(cuts, terms)
    peak = max(shard.runs["peak"].max(initial=1e-30) for shard in shards)
    last_range = max(shard.runs["range"].max(initial=0) for shard in shards)
    range_type = np.uint16 if last_range < 1 << 16 else np.uint32
    writer.facts["peak_unit"] = unit = float(peak) / 0xFFFD
    joined = shop.map(partial(_join, shards, edges), firsts, lasts)
    for first, (runs, postings, positions, marks) in zip(firsts, joined, strict=True):
        writer.append("postings", postings)
        writer.append("positions", positions)
        writer.append("position_marks", marks.astype(compact(edges[2][-1:]).dtype))
        writer.append("run_ranges", runs["range"].astype(range_type))
        writer.append("run_peaks", (runs["peak"] / unit + 1.1).astype(np.uint16))  # rounded up
        starts = offsets(runs["postings"])[:-1] + edges[1][first]
        writer.append("run_postings", starts.astype(compact(edges[1][-1:]).dtype))
    writer.append("run_postings", compact(edges[1][-1:]))
    writer.append("position_marks", compact(edges[2][-1:]))


def _arrays(shard: Postings) -> tuple[Array, Array, Array]:
    return shard.runs, shard.postings, shard.positions


def _join(shards: list[Postings], edges: Array, first: int, last: int) -> list[Array]:
    """The runs, postings, positions and marks of the terms from `first` up to `last`."""
    cuts = [np.searchsorted(shard.terms, [first, last]) for shard in shards]
    joined = []
    for kind, edge in enumerate(edges):
        target = np.empty(edge[last] - edge[first], _arrays(shards[0])[kind].dtype)
        cursors = (edge[first:last] - edge[first]) * target.itemsize
        for shard, (start, end) in zip(shards, cuts, strict=True):
            source = _arrays(shard)[kind].view(np.uint8)
            pieces = Spans.cut(source, shard.offsets[kind, start : end + 1] * target.itemsize)
            terms = shard.terms[start:end] - first
            pieces.copy_to(target.view(np.uint8), cursors[terms])
            cursors[terms] += pieces.lengths
        joined.append(target)
    starts = np.append(0, np.flatnonzero(joined[2] < NEXT) + 1)[:-1]
    return [*joined, starts[-edges[1][first] % MARK_EVERY :: MARK_EVERY] + edges[2][first]]
