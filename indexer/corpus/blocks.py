"""The text blocks (paragraphs, headings, list items) of a shard's web pages, as arrays."""

from typing import NamedTuple

import numpy as np

from indexer.shard import Shard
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
    anchors = shard.links().anchors
    linked = np.bincount(block_at(lines.starts, anchors.starts), anchors.lengths, len(lines) + 1)
    links_only = linked[1:] >= MOSTLY_LINKS * lines.lengths
    salts = sites[pages].astype(np.int64) << 5 | (roles & ROLE_BITS) << 1 | links_only
    return Blocks(lines.starts, lines.ends, pages, roles, links_only, hashes(lines, salts))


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
