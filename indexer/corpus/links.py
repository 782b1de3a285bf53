"""Links between stored pages: the graph for the ranker, and anchor text for the index."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from indexer.corpus.blocks import Blocks, block_at
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import StringTable, hashes
from orbcore.store.documents import ASIDE, NOFOLLOW, TEMPLATE
from orbcore.store.layout import Array

MAX_REDIRECTS = 32  # in a row
MAX_ANCHOR_LENGTH = 300  # bytes; a longer one is a linked teaser, not a name for its target


class Graph(NamedTuple):
    """Compressed sparse rows: each page's distinct targets, itself left out."""

    offsets: Array
    targets: Array
    weights: Array

    def inlinks(self) -> Array:
        """The weights of the links to each page, summed."""
        return np.bincount(self.targets, self.weights, len(self.offsets) - 1)


class Anchors(NamedTuple):
    targets: Array  # ascending
    texts: Spans


class Outlinks(NamedTuple):
    counts: Array
    targets: Array
    weights: Array
    anchors: Anchors


class Directory:
    """Finds the page that an id names, or that it redirects to."""

    def __init__(self, shards: list[Shard], redirects: Iterable[tuple[bytes, bytes]]) -> None:
        self._table = StringTable()
        if any(shard.column("links").lengths.any() for shard in shards):
            for shard in shards:
                self._table.add(shard.column("id"))
        pages, pairs = self._table.count, list(redirects)
        sources = self._table.add(Spans.of([source for source, _ in pairs]))
        targets = self._table.find(Spans.of([target for _, target in pairs]))
        self._pages_by_id = np.append(np.arange(self._table.count, dtype=np.int32), np.int32(-1))
        self._pages_by_id[sources[sources >= pages]] = targets[sources >= pages]
        # Pointer jumping: each round doubles the length of the chains that are resolved.
        for _ in range(MAX_REDIRECTS.bit_length()):
            self._pages_by_id[pages:] = self._pages_by_id[self._pages_by_id[pages:]]
        self._pages_by_id[self._pages_by_id >= pages] = -1  # a loop

    def find(self, ids: Spans) -> Array:
        """Each id's page, or -1."""
        return self._pages_by_id[self._table.find(ids)]


def targets_of(shard: Shard, directory: Directory) -> Array:
    """The page that each of a shard's links leads to, or -1."""
    links = shard.links()
    named, owners = shard.column("targets").lines()
    return directory.find(named)[np.searchsorted(owners, links.pages) + links.targets]


def links_of(shard: Shard, blocks: Blocks, targets: Array, template_weight: float) -> Outlinks:
    links = shard.links()
    passes = (targets >= 0) & (targets != shard.first + links.pages) & (links.flags & NOFOLLOW == 0)
    sources, targets, texts = links.pages[passes], targets[passes], links.anchors[passes]

    block = block_at(blocks.starts, texts.starts)
    own_block = np.append(-1, blocks.pages)[block] == sources
    template = own_block & (np.append(0, blocks.roles)[block] & ASIDE == TEMPLATE)

    # Sorted so that, of a page's links to one target, one outside the template comes first.
    pairs = sources.astype(np.int64) << 32 | targets
    edges = np.sort(pairs << 1 | template)
    edges = edges[np.diff(edges >> 1, prepend=-1) > 0]

    with_anchor = np.flatnonzero(
        ~template & (texts.lengths > 0) & (texts.lengths <= MAX_ANCHOR_LENGTH)
    )
    once = np.unique(hashes(texts[with_anchor], pairs[with_anchor]), return_index=True)[1]
    with_anchor = with_anchor[np.sort(once)]
    with_anchor = with_anchor[np.argsort(targets[with_anchor], kind="stable")]
    return Outlinks(
        np.bincount(edges >> 33, minlength=shard.pages),
        (edges >> 1 & 0xFFFFFFFF).astype(np.int32),
        np.where(edges & 1, template_weight, 1).astype(np.float32),
        Anchors(targets[with_anchor], texts[with_anchor].joined()),
    )


def anchors_to(shard: Shard, all_anchors: list[Anchors]) -> Anchors:
    """The anchors of the links into a shard, with its pages numbered from 0."""
    wanted = np.array([shard.span.start, shard.span.stop], np.int32)
    targets, texts = [], []
    for anchors in all_anchors:
        start, end = np.searchsorted(anchors.targets, wanted).tolist()
        targets.append(anchors.targets[start:end] - shard.first)
        texts.append(anchors.texts[start:end])
    return Anchors(np.concatenate(targets), Spans.concatenate(texts))
