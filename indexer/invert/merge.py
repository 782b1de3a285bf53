"""Joins the shards' postings term by term. They are already encoded, so this only copies."""

from functools import partial

import numpy as np

from indexer.executor import ShardExecutor
from indexer.invert.postings import Postings
from indexer.strings.spans import Spans
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import MARK_EVERY, NEXT, Array, Field, compact, narrowed, term_block_type

BATCH_BYTES = 16 << 20


def merge_shards(
    shards: list[Postings], terms: int, writer: GenerationWriter, executor: ShardExecutor
) -> None:
    edges = np.zeros((3, terms + 1), np.int64)
    for shard in shards:
        for row, local in zip(edges, shard.offsets, strict=True):
            row[shard.terms + 1] += np.diff(local)
    for field in Field:
        lengths = [shard.field_lengths[field :: len(Field)] for shard in shards]
        writer.put(field.array("lengths"), narrowed(np.concatenate(lengths)))
    np.cumsum(edges, axis=1, out=edges)
    writer.append("term_runs", compact(edges[0]))
    writer.append("term_postings", compact(edges[1]))

    total = np.array([array.itemsize for array in _arrays(shards[0])]) @ edges
    cuts = np.unique(np.searchsorted(total, np.arange(BATCH_BYTES, total[-1], BATCH_BYTES)))
    firsts, lasts = np.append(0, cuts), np.append(cuts, terms)
    last_block = max(shard.term_blocks["range"].max(initial=0) for shard in shards)
    for arrays in executor.map(
        partial(_merged, shards, edges, term_block_type(last_block)), firsts, lasts
    ):
        for name, array in arrays.items():
            writer.append(name, array)
    writer.append("position_marks", compact(edges[2][-1:]))


def _merged(
    shards: list[Postings], edges: Array, stored_type: np.dtype[np.void], first: int, last: int
) -> dict[str, Array]:
    """The part of each array that belongs to the terms from `first` up to `last`."""
    term_blocks, postings, positions = _joined(shards, edges, first, last)
    term_edges = edges[0][first : last + 1] - edges[0][first]
    units = np.maximum(np.maximum.reduceat(term_blocks["peak"], term_edges[:-1]) / 254, 1e-30)
    stored = np.empty(len(term_blocks), stored_type)
    stored["range"], stored["postings"] = term_blocks["range"], term_blocks["postings"]
    stored["peak"] = (
        term_blocks["peak"] / np.repeat(units, np.diff(term_edges)) + 1.01
    )  # rounded up
    marked = np.arange(-edges[1][first] % MARK_EVERY, len(postings), MARK_EVERY)
    last_bytes = np.flatnonzero(positions < NEXT)
    marks = np.where(marked, last_bytes[marked - 1] + 1, 0) + edges[2][first]
    return {
        "peak_units": units,
        "runs": stored,
        "postings": postings,
        "positions": positions,
        "position_marks": marks.astype(compact(edges[2][-1:]).dtype),
    }


def _arrays(shard: Postings) -> tuple[Array, Array, Array]:
    return shard.term_blocks, shard.postings, shard.positions


def _joined(shards: list[Postings], edges: Array, first: int, last: int) -> list[Array]:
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
