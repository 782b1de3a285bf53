"""A shard: consecutive packed documents, whose fields are read in columns."""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import NamedTuple

import numpy as np
import zstandard

from indexer.strings.spans import Spans
from orbcore.store.documents import HEADER, Declaration, Document
from orbcore.store.layout import Array, offsets
from orbcore.store.pages import RAW, are_raw, unsqueeze_all

MAX_PAGES = 1 << 20  # inversion packs a page's number in its shard into 20 bits


class Links(NamedTuple):
    pages: Array  # within the shard
    targets: Array  # among that page's own
    anchors: Spans
    flags: Array


class Shard(NamedTuple):
    first: int  # the number of its first page
    data: Array
    edges: Array  # [field, page]: where the field starts, and in a last row, where the page ends

    @property
    def pages(self) -> int:
        return int(self.edges.shape[1])

    @property
    def span(self) -> slice:
        """The numbers of its pages in the whole corpus."""
        return slice(self.first, self.first + self.pages)

    def column(self, name: str) -> Spans:
        field = Document._fields.index(name)
        return Spans(self.data, self.edges[field], self.edges[field + 1])

    def declared(self, which: Declaration) -> Spans:
        return self.column("declarations").line(which)

    def web_pages(self) -> Array:
        """The pages that came as HTML, and so have blocks."""
        return np.flatnonzero(self.column("roles").lengths)

    def urls(self) -> Spans:
        """Each page's URL, or else its id."""
        ids, urls = self.column("id"), self.column("url")
        own = urls.lengths > 0
        return Spans(
            self.data, np.where(own, urls.starts, ids.starts), np.where(own, urls.ends, ids.ends)
        )

    def fragment_places(self) -> Array:
        """Where in `data` each of its pages' fragments points."""
        places, pages = self.column("fragment_offsets").numbers(np.uint32)
        return self.column("text").starts[pages] + places[:, 0]

    def links(self) -> Links:
        rows, pages = self.column("links").numbers(np.uint32, 4)
        text = self.column("text").starts[pages]
        return Links(
            pages, rows[:, 0], Spans(self.data, text + rows[:, 1], text + rows[:, 2]), rows[:, 3]
        )

    def without_links(self) -> Spans:
        """Each packed document, cut off before its links, which then unpack as empty."""
        return Spans(self.data, self.edges[0] - HEADER.size, self.column("targets").starts)


def batches(stored: Iterable[bytes], size: int) -> Iterator[list[bytes]]:
    """Stored documents, in batches that unsqueeze to about this many bytes."""
    batch: list[bytes] = []
    room, raw = size, RAW[0]
    for some in batched(stored, 64, strict=False):
        total = sum(map(len, some))
        if total < room and len(batch) + len(some) < MAX_PAGES and are_raw(some):
            batch += some  # short documents come in millions
            room -= total
            continue
        for value in some:
            batch.append(value)
            room -= len(value) if value[0] == raw else zstandard.frame_content_size(value[1:20])
            if room <= 0 or len(batch) == MAX_PAGES:
                yield batch
                batch, room = [], size
    if batch:
        yield batch


def shard_of(stored: list[bytes]) -> Shard:
    """A shard of documents as the page store holds them. The caller sets `first`."""
    buffer, lengths, compressed = unsqueeze_all(stored)
    data, starts = np.frombuffer(buffer, np.uint8), offsets(np.fromiter(lengths, int))[:-1] + 1
    starts[compressed] -= 1
    sizes, _ = Spans(data, starts, starts + HEADER.size).numbers(np.uint32, len(Document._fields))
    edges = np.empty((len(Document._fields) + 1, len(starts)), np.int64)
    edges[0] = starts + HEADER.size
    for field, size in enumerate(sizes.T):
        np.add(edges[field], size, out=edges[field + 1])
    return Shard(0, data, edges)
