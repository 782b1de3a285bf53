"""A site's template: the blocks that repeat across its pages."""

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.corpus.sites import Sites
from orbcore.store.documents import CONTENT, MAIN, NAVIGATION, TEMPLATE
from orbcore.store.layout import Array

# Any block is template once it is on this share of a site's pages, and on at least this many.
SHARE, MIN_COUNT = 0.4, 4
# But a page with this many bytes of such prose, and at most this share as much of its own, is a
# copy, and the prose is its content. It takes less where it shares its title too.
COPY, NAMESAKE_COPY = (800, 0.02), (100, 0.1)
PAGE_BITS = np.uint64(20)
VOTES_AT_ONCE = 8_000_000


def votes(blocks: Blocks, distinct: Array) -> Array:
    """Sorted block hashes, once for each distinct page that has the block."""
    voting = distinct[blocks.pages]
    ballots = blocks.hashes[voting] >> PAGE_BITS << PAGE_BITS | blocks.pages[voting].astype(
        np.uint64
    )
    return np.unique(ballots, return_counts=True)[0] >> PAGE_BITS  # with counts it sorts: faster


class Templates:
    def __init__(self, votes: list[Array], sites: Sites) -> None:
        voters = np.bincount(sites.numbers, sites.distinct)
        self._enough = np.maximum(SHARE * voters, MIN_COUNT)
        # Counted in slices of the hash space, so that memory does not grow with the crawl.
        slices = sum(map(len, votes)) // VOTES_AT_ONCE + 1
        edges = np.linspace(0, 1 << 64 - int(PAGE_BITS), slices + 1).astype(np.uint64)
        cuts = [np.searchsorted(some, edges) for some in votes]
        repeated, counts = [], []
        for part in range(slices):
            cast = [some[cut[part] : cut[part + 1]] for some, cut in zip(votes, cuts, strict=True)]
            found, count = np.unique(np.concatenate(cast), return_counts=True)
            repeated.append(found[count > 1])
            counts.append(count[count > 1])
        self._repeated = np.concatenate([*repeated, edges[-1:]])  # ends in one above any hash
        self._counts = np.concatenate([*counts, [0]])

    def flag(self, blocks: Blocks, sites: Array, namesakes: Array) -> Blocks:
        """The same blocks, with TEMPLATE in the roles of those that are."""
        hashes = blocks.hashes >> PAGE_BITS
        places = np.searchsorted(self._repeated, hashes)
        count = np.where(self._repeated[places] == hashes, self._counts[places], 1)
        navigation, main = blocks.roles & NAVIGATION > 0, blocks.roles & MAIN > 0
        common = count >= self._enough[sites[blocks.pages]]
        prose = (blocks.ends - blocks.starts) * ~(blocks.links_only | navigation)
        shared, own = (np.bincount(blocks.pages, prose * kind) for kind in (common, ~common))
        least, share = np.where(namesakes[: len(own), None], NAMESAKE_COPY, COPY).T
        copy = (shared >= least) & (own <= share * shared)
        learnt = (
            (common & ~(copy[blocks.pages] & (prose > 0)))
            | (navigation & (blocks.links_only | (count > 1)))
            | (blocks.links_only & ~main & (count >= MIN_COUNT))  # the menu of one part of a site
        ) & (blocks.roles & CONTENT == 0)
        return blocks._replace(roles=blocks.roles | learnt * np.uint8(TEMPLATE))
