"""A site's template: the blocks that repeat across its pages."""

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.corpus.sites import Sites
from indexer.shard import Shard
from orbcore.store.documents import ASIDE, CONTENT, MAIN, NAVIGATION, TEMPLATE
from orbcore.store.layout import Array

# A block is template once it is on this share of a site's pages, and on at least this many.
MIN_SHARE, MIN_COUNT = 0.4, 4
MIN_BLOCKS = 1  # of those on an average page, where a site has a template
# Copies of one page repeat their content too. A page counts as a copy, and keeps its repeated
# prose, if it has this many bytes of it and its own prose is at most this share of that.
COPY_LIMITS = 800, 0.02
SAME_TITLE_COPY_LIMITS = 100, 0.1
PAGE_BITS = np.uint64(20)
VOTES_PER_SLICE = 8_000_000


def without_repeats(sites: Sites, shards: list[Shard], blocks: list[Blocks]) -> Sites:
    """Pages with the same blocks in any order, such as one table sorted two ways, vote once."""
    sums = np.zeros(len(sites.distinct), np.uint64)
    for shard, own in zip(shards, blocks, strict=True):
        np.add.at(sums[shard.span], own.pages, own.hashes)
    voters, distinct = np.flatnonzero(sites.distinct), np.zeros_like(sites.distinct)
    distinct[voters[np.unique(sums[voters], return_index=True)[1]]] = True
    return sites._replace(distinct=distinct)


def votes(blocks: Blocks, distinct: Array) -> Array:
    """Sorted block hashes, once for each distinct page that has the block."""
    voting = distinct[blocks.pages]
    pairs = blocks.hashes[voting] >> PAGE_BITS << PAGE_BITS | blocks.pages[voting].astype(np.uint64)
    return np.unique(pairs, return_counts=True)[0] >> PAGE_BITS  # with counts it sorts: faster


class Templates:
    def __init__(self, votes: list[Array], sites: Sites) -> None:
        voters = np.bincount(sites.numbers, sites.distinct)
        self._min_counts = np.maximum(MIN_SHARE * voters, MIN_COUNT)
        # Counted in slices of the hash space, so that memory does not grow with the crawl.
        slices = sum(map(len, votes)) // VOTES_PER_SLICE + 1
        edges = np.linspace(0, 1 << 64 - int(PAGE_BITS), slices + 1).astype(np.uint64)
        cuts = [np.searchsorted(some, edges) for some in votes]
        repeated, counts = [], []
        for part in range(slices):
            in_slice = [
                some[cut[part] : cut[part + 1]] for some, cut in zip(votes, cuts, strict=True)
            ]
            found, count = np.unique(np.concatenate(in_slice), return_counts=True)
            repeated.append(found[count > 1])
            counts.append(count[count > 1])
        self._repeated = np.concatenate([*repeated, edges[-1:]])  # ends in one above any hash
        self._counts = np.concatenate([*counts, [0]])

    def flag(self, blocks: Blocks, sites: Array, same_title: Array) -> tuple[Blocks, Array]:
        """The same blocks, with the TEMPLATE flag set on those that are template, and how many of
        each page's are common on its site."""
        hashes = blocks.hashes >> PAGE_BITS
        places = np.searchsorted(self._repeated, hashes)
        count = np.where(self._repeated[places] == hashes, self._counts[places], 1)
        navigation, main = blocks.roles & NAVIGATION > 0, blocks.roles & MAIN > 0
        aside = blocks.roles & ASIDE == ASIDE
        common = count >= self._min_counts[sites[blocks.pages]]
        prose = (blocks.ends - blocks.starts) * ~(blocks.links_only | navigation | aside)
        shared, own = (np.bincount(blocks.pages, prose * kind) for kind in (common, ~common))
        least, share = np.where(same_title[: len(own), None], SAME_TITLE_COPY_LIMITS, COPY_LIMITS).T
        copy = (shared >= least) & (own <= share * shared)
        learnt = (
            (common & ~(copy[blocks.pages] & (prose > 0)))
            | (navigation & (blocks.links_only | (count > 1)))
            | (blocks.links_only & ~main & (count >= MIN_COUNT))  # the menu of one part of a site
        ) & (blocks.roles & ASIDE != CONTENT)
        as_template = blocks.roles & ~np.uint8(CONTENT) | TEMPLATE
        flagged = blocks._replace(roles=np.where(learnt, as_template, blocks.roles))
        return flagged, np.bincount(blocks.pages[common], minlength=len(sites))


def without_template(sites: Sites, common: Array) -> Array:
    """Whether each page is on a site that has too few pages, or too unlike ones, to show one."""
    blocks, pages = (np.bincount(sites.numbers, one * sites.distinct) for one in (common, 1))
    return np.asarray(blocks < MIN_BLOCKS * pages)[sites.numbers]
