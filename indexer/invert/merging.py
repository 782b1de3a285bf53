"""Joins the shards' postings term by term. They are already encoded, so this only copies."""

from functools import partial

import numpy as np

from indexer.invert.postings import Postings
from indexer.strings.spans import Spans
from indexer.workshop import Workshop
from store.generations import GenerationWriter
from store.layout import Array, compact, offsets

BYTES_AT_ONCE = 16 << 20


def merge(shards: list[Postings], terms: int, writer: GenerationWriter, shop: Workshop) -> None:
    sizes = np.zeros((3, terms), np.int64)
    for shard in shards:
        for row, local in zip(sizes, shard.offsets, strict=True):
            row[shard.terms] += np.diff(local)
        writer.append("field_ends", shard.field_ends)
    edges = [offsets(row) for row in sizes]
    writer.append("term_runs", compact(edges[0]))

    total = np.array([array.itemsize for array in _arrays(shards[0])]) @ edges
    cuts = np.unique(np.searchsorted(total, np.arange(BYTES_AT_ONCE, total[-1], BYTES_AT_ONCE)))
    firsts, lasts = np.append(0, cuts), np.append(cuts, terms)
    joined = shop.map(partial(_join, shards, edges), firsts, lasts)
    for first, (runs, postings, positions) in zip(firsts, joined, strict=True):
        writer.append("postings", postings)
        writer.append("positions", positions)
        writer.append("run_ranges", runs["range"])
        writer.append("run_peaks", runs["peak"])
        for name, field, edge in (
            ("run_postings", "postings", edges[1]),
            ("run_positions", "bytes", edges[2]),
        ):
            starts = offsets(runs[field])[:-1] + edge[first]
            writer.append(name, starts.astype(compact(edge[-1:]).dtype))
    writer.append("run_postings", compact(edges[1][-1:]))
    writer.append("run_positions", compact(edges[2][-1:]))


def _arrays(shard: Postings) -> tuple[Array, Array, Array]:
    return shard.runs, shard.postings, shard.positions


def _join(shards: list[Postings], edges: list[Array], first: int, last: int) -> list[Array]:
    """The runs, postings and positions of the terms from `first` up to `last`."""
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
    return joined
