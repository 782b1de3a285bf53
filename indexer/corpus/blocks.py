"""The text blocks (paragraphs, headings, list items) of a shard's web pages, as arrays."""

from typing import NamedTuple

import numpy as np

from indexer.shard import Links, Shard
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.documents import ROLE_BITS, TEMPLATE
from orbcore.store.layout import Array

# A block is a row of links, as in a menu, when their anchors are this much of its text.
MOSTLY_LINKS = 0.6


class Blocks(NamedTuple):
    starts: Array
    ends: Array
    pages: Array  # within the shard
    roles: Array
    links_only: Array
    hashes: Array  # equal for blocks of one site with the same text and role


def blocks_of(shard: Shard, sites: Array) -> Blocks:
    web = shard.web_pages()
    lines, owners = shard.column("text")[web].lines()
    pages, roles = web[owners].astype(np.int32), shard.column("roles").joined().data
    links = shard.links()
    anchors = links.anchors
    linked = np.bincount(block_at(lines.starts, anchors.starts), anchors.lengths, len(lines) + 1)
    links_only = linked[1:] >= MOSTLY_LINKS * lines.lengths
    salts = sites[pages].astype(np.int64) << 5 | (roles & ROLE_BITS) << 1 | links_only
    keys = hashes(_before_own_urls(shard, lines, links), salts)
    return Blocks(lines.starts, lines.ends, pages, roles, links_only, keys)


def _before_own_urls(shard: Shard, lines: Spans, links: Links) -> Spans:
    """Blocks such as "Retrieved from" and then the page's address are the same on every page. This
    cuts a block short where a link spells out a URL of its own site, and little follows."""
    anchors = links.anchors
    spelt = np.flatnonzero(
        (anchors.lengths > len("http://a/"))
        & shard.column("roles").lengths[links.pages].astype(bool)
    )
    for place, byte in enumerate(b"http"):
        spelt = spelt[shard.data[anchors.starts[spelt] + place] == byte]
    ids = shard.column("id")[links.pages[spelt]].tolist()
    pairs = zip(anchors[spelt].tolist(), ids, strict=True)
    is_own = [url.split(b"/", 3)[:3] == id.split(b"/", 3)[:3] for url, id in pairs]
    own = anchors[spelt[np.array(is_own, bool)]]
    block, ends = block_at(lines.starts, own.starts) - 1, lines.ends.copy()
    is_labelled = (own.starts > lines.starts[block]) & (abs(ends[block] - own.ends) <= 2)
    ends[block[is_labelled]] = own.starts[is_labelled]
    return Spans(lines.data, lines.starts, ends)


def prose_shares(blocks: Blocks, pages: int) -> Array:
    """The share of each page's content that is not rows of links, in 255ths."""
    sizes = (blocks.ends - blocks.starts) * (blocks.roles & TEMPLATE == 0)
    linked, whole = (
        np.bincount(blocks.pages, one, pages) for one in (sizes * blocks.links_only, sizes)
    )
    return np.asarray(255 - 255 * linked // np.maximum(whole, 1), np.uint8)


def block_at(starts: Array, places: Array) -> Array:
    """The block that each place is in, counted from 1. Before the first block it is 0."""
    return np.searchsorted(starts, places, side="right")
