"""Titles that many pages share, such as the site's name, give way to each page's own heading."""

import re

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.corpus.sites import Sites
from indexer.shard import Shard, shard_of
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.documents import HEADER, NAVIGATION, ROLE_BITS, TEMPLATE, Document, Role
from orbcore.store.layout import Array
from orbcore.store.pages import RAW

# A title on this share of a site's pages says nothing, and any heading of a page's own is better.
SITE_WIDE = 0.5
# One that this many pages have may be right, as in translations. It only gives way to a page's
# single <h1>, if they have no word in common.
MIN_PAGES = 3
MAX_HEADING_BYTES = 300


def own_titles(shards: list[Shard], blocks: list[Blocks], sites: Sites) -> list[dict[int, bytes]]:
    """For each shard, the pages that need a new title, and that title."""
    groups, sizes, is_site_wide = _namesakes(shards, sites)
    found, keys = [], []
    for shard, own in zip(shards, blocks, strict=True):
        headings = _candidates(own, sizes[shard.span], is_site_wide[shard.span])
        found.append(headings)
        keys.append(own.hashes[headings] + groups[shard.span][own.pages[headings]])
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)

    titles: list[dict[int, bytes]] = []
    for shard, own, headings, key in zip(shards, blocks, found, keys, strict=True):
        # The site's name, or a menu's heading, is on most of the pages too.
        uses = counts[np.searchsorted(distinct, key)]
        headings = headings[2 * uses <= sizes[shard.span][own.pages[headings]]]
        headings = headings[np.argsort(own.roles[headings] & ROLE_BITS, kind="stable")]
        pages, firsts = np.unique(own.pages[headings], return_index=True)
        texts = Spans(shard.data, own.starts, own.ends)[headings[firsts]].tolist()
        rows = zip(pages.tolist(), texts, shard.column("title")[pages].tolist(), strict=True)
        titles.append(
            {
                page: b" ".join(text.split())
                for page, text, title in rows
                if is_site_wide[shard.first + page] or _words(text).isdisjoint(_words(title))
            }
        )
    return titles


def _words(text: bytes) -> set[str]:
    return set(re.findall(r"\w{3,}", text.decode().lower()))


def retitled(shard: Shard, titles: dict[int, bytes]) -> Shard:
    packed = Spans(shard.data, shard.edges[0] - HEADER.size, shard.edges[-1]).tolist()
    for page, title in titles.items():
        packed[page] = Document.unpack(packed[page])._replace(title=title).pack()
    return shard_of([RAW + document for document in packed])._replace(first=shard.first)


def _namesakes(shards: list[Shard], sites: Sites) -> tuple[Array, Array, Array]:
    """By page: a key of its site and title, how many have that key if it is too many, or else 0,
    and whether it is most of the site."""
    web = np.concatenate([shard.first + shard.web_pages() for shard in shards])
    groups = np.zeros(len(sites.numbers), np.uint64)
    for shard in shards:
        pages = shard.web_pages()
        salts = sites.numbers[shard.first + pages].astype(np.int64)
        groups[shard.first + pages] = hashes(shard.column("title")[pages], salts)
    _, numbers, counts = np.unique(groups[web], return_inverse=True, return_counts=True)
    site_sizes = np.bincount(sites.numbers[web])[sites.numbers[web]]
    sizes, is_site_wide = np.zeros(len(groups), np.int32), np.zeros(len(groups), bool)
    is_site_wide[web] = counts[numbers] >= np.maximum(SITE_WIDE * site_sizes, 2)
    sizes[web] = counts[numbers] * (is_site_wide[web] | (counts[numbers] >= MIN_PAGES))
    return groups, sizes, is_site_wide


def _candidates(blocks: Blocks, sizes: Array, is_site_wide: Array) -> Array:
    """The blocks that could be a title. A heading that links elsewhere is another page's."""
    if not sizes.any():
        return np.zeros(0, int)
    found = np.flatnonzero(
        (sizes[blocks.pages] > 0) & (blocks.roles & (NAVIGATION | TEMPLATE) == 0)
    )
    pages, levels = blocks.pages[found], blocks.roles[found] & ROLE_BITS
    is_first_rank = levels == Role.H1
    is_only_one = is_first_rank & (np.bincount(pages, is_first_rank)[pages] == 1)
    is_heading = (levels >= Role.H1) & (levels <= Role.H4)
    is_short = blocks.ends[found] - blocks.starts[found] <= MAX_HEADING_BYTES
    fits = np.where(is_site_wide[pages], is_heading, is_only_one)
    return found[fits & is_short & ~blocks.links_only[found]]
