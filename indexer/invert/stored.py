"""Writes what hits show: ids, and the text that titles and snippets come from."""

import threading
from typing import Any

import numpy as np
import zstandard

from indexer.corpus import Corpus
from indexer.corpus.blocks import Blocks, prose_shares
from indexer.invert.columns import write_columns
from indexer.page_hashes import page_hashes
from indexer.shard import Shard
from indexer.strings.spans import Spans
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import Array, compact, narrowed, offsets
from orbcore.zstd import LEVEL

# Larger frames compress better, but a snippet has to unpack all of each frame that it touches.
FRAME_BYTES = 24 << 10


def write_pages(corpus: Corpus, writer: GenerationWriter, stop: threading.Event) -> None:
    """`stop` is set when the build has failed or was interrupted."""
    _write_strings("id", [shard.column("id") for shard in corpus.shards], writer)
    if any(shard.column("url").lengths.any() for shard in corpus.shards):
        _write_strings("url", [shard.urls() for shard in corpus.shards], writer)
    writer.put("sites", narrowed(corpus.sites.numbers))
    writer.put("web_pages", np.concatenate([s.column("roles").lengths > 0 for s in corpus.shards]))
    sizes = (shard.pages for shard in corpus.shards)
    writer.put("prose", np.concatenate([*map(prose_shares, corpus.blocks, sizes, strict=True)]))
    if any(corpus.sites.filetype_names):
        writer.put("filetypes", narrowed(corpus.sites.filetypes))
        writer.facts["filetypes"] = corpus.sites.filetype_names
    writer.facts["sites"] = corpus.sites.names
    write_columns(corpus.shards, writer)
    for shard in corpus.as_stored:
        writer.append("page_hashes", page_hashes(shard))
    texts, frames, packed = [], [], []
    compressed = map(_compress, corpus.shards, corpus.blocks, strict=True)
    for shard, (data, frame_sizes, packed_sizes) in zip(corpus.shards, compressed, strict=True):
        if stop.is_set():
            return
        writer.append("frames", data)
        texts.append(shard.without_links().lengths)
        frames.append(frame_sizes)
        packed.append(packed_sizes)
    for name, lengths in (
        ("text_offsets", texts),
        ("frame_starts", frames),
        ("frame_offsets", packed),
    ):
        writer.append(name, compact(offsets(np.concatenate(lengths))))


def _write_strings(name: str, parts: list[Spans], writer: GenerationWriter) -> None:
    for part in parts:
        writer.append(f"{name}s", part.joined().data)
    lengths = np.concatenate([part.lengths for part in parts])
    writer.append(f"{name}_offsets", compact(offsets(lengths)))


def _compress(shard: Shard, blocks: Blocks) -> tuple[Array, Array, Array]:
    """A shard's frames, and the size of each before and after."""
    pages, roles = shard.without_links(), shard.column("roles")
    stream = pages.joined()
    flagged = Spans.cut(blocks.roles, offsets(roles.lengths))
    flagged.copy_to(stream.data, stream.starts + roles.starts - pages.starts)

    starts = np.arange(0, len(stream.data), FRAME_BYTES)
    pieces = [stream.data[start : start + FRAME_BYTES].data for start in starts]
    # In one call, so that it does not queue for the GIL after each frame.
    packed: Any = zstandard.ZstdCompressor(LEVEL).multi_compress_to_buffer(pieces)  # type: ignore[arg-type]
    frames = Spans.of([packed[frame].tobytes() for frame in range(len(packed))])
    return frames.data, np.diff(starts, append=len(stream.data)), frames.lengths
