"""A listing's excerpts: text that stands by a link to a page that has the same text.

They become asides, so that tag, archive and index pages rank below the pages that they quote.
Only the openings of blocks are compared, as excerpts are often cut short.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.executor import ShardExecutor
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import MULTIPLIER, hashes
from orbcore.jit import U64, compiled
from orbcore.store.documents import ASIDE, CONTENT, NAVIGATION, ROLE_BITS, TEMPLATE, Role
from orbcore.store.layout import Array, spread

OPENING_BYTES = 32
# Where no heading is the link, a page is a listing if it quotes this many pages, and excerpts,
# links and headings are this much of it.
MIN_QUOTED_PAGES, MIN_LISTED_SHARE = 3, 0.6
H1, TERM = int(Role.H1), int(Role.TERM)


class Passages(NamedTuple):
    """The blocks of a shard that may quote or be quoted."""

    first_page: int  # of the shard
    blocks: Array
    openings: Array  # hashed
    keys: Array  # of the opening and the page together
    is_template: Array
    heads: Array  # the block of the heading whose entry it is in, or -1
    linked: (
        Array  # [0, 1 or 2, passage]: the page that its heading, the last or the next link names
    )


def passages_of(shard: Shard, blocks: Blocks, targets: Array) -> Passages:
    """`targets` has the page that each of the shard's links leads to, or -1."""
    levels = blocks.roles & ROLE_BITS
    is_heading = (levels >= H1) & (levels <= TERM)
    is_prose = ~(is_heading | blocks.links_only) & (blocks.roles & (CONTENT | NAVIGATION) == 0)
    chosen = np.flatnonzero(is_prose & (blocks.ends - blocks.starts >= OPENING_BYTES))
    starts, pages = blocks.starts[chosen], shard.first + blocks.pages[chosen]
    openings = hashes(Spans(shard.data, starts, starts + OPENING_BYTES))

    links = shard.links()
    outward = np.flatnonzero((targets >= 0) & (targets != shard.first + links.pages))
    outward = outward[np.argsort(links.anchors.starts[outward], kind="stable")]
    places, sources = links.anchors.starts[outward], np.append(links.pages[outward], -1)
    targets, following = np.append(targets[outward], -1), np.searchsorted(places, blocks.starts)
    last, after = (
        np.where(sources[link] == blocks.pages, targets[link], -1)
        for link in (following - 1, following)
    )
    heads = np.empty(len(after), np.int32)
    _find_heads(blocks.links_only & (after >= 0), blocks.pages, blocks.roles, heads)
    heads = heads[chosen]
    linked = np.array([np.append(after, -1)[heads], last[chosen], after[chosen]], np.int32)
    is_template = blocks.roles[chosen] & TEMPLATE > 0
    return Passages(
        shard.first, chosen, openings, _keys(openings, pages), is_template, heads, linked
    )


def flag_excerpts(
    all_blocks: list[Blocks], all_passages: list[Passages], executor: ShardExecutor
) -> list[Blocks]:
    """The same blocks, with the ASIDE flags on excerpts."""
    originals = np.sort(np.concatenate([one.keys[~one.is_template] for one in all_passages]))
    restored = _mistaken_for_template(all_passages)
    own = np.sort(np.append(originals, restored))
    articles = np.unique(np.concatenate([_quoted_by_headings(one, own) for one in all_passages]))
    quotes_of = partial(_quotes, originals=originals, restored=restored, articles=articles)
    quotes = list(executor.map(quotes_of, all_blocks, all_passages))
    quoting = np.concatenate(
        [one.keys[found] for one, (found, _) in zip(all_passages, quotes, strict=True)]
    )
    quoted = np.concatenate([keys for _, keys in quotes])
    # A listing may seem to quote another. Of two pages that only quote each other, neither is one.
    unsettled = np.sort(quoting[_among(quoted, np.sort(quoting))])
    flagged = []
    for blocks, passages, (found, keys) in zip(all_blocks, all_passages, quotes, strict=True):
        roles = blocks.roles.copy()
        roles[passages.blocks[_among(passages.keys, restored)]] &= ~np.uint8(TEMPLATE)
        settled = ~_among(keys, unsettled)
        excerpts, heads = passages.blocks[found[settled]], passages.heads[found[settled]]
        roles[excerpts] |= ASIDE
        # So are the bylines and subheadings between an entry's heading and its last excerpt.
        is_last = (heads >= 0) & (np.diff(heads, append=-1) != 0)
        is_last &= keys[settled] == _keys(passages.openings, passages.linked[0])[found[settled]]
        between = spread(heads[is_last] + 1, excerpts[is_last])
        roles[between[roles[between] & (TEMPLATE | CONTENT) == 0]] |= ASIDE
        flagged.append(blocks._replace(roles=roles))
    return flagged


def _mistaken_for_template(all_passages: list[Passages]) -> Array:
    """The keys of passages that repeat only because a small site's listings quote them."""
    openings = np.concatenate([one.openings[one.is_template] for one in all_passages])
    entries = np.concatenate([one.linked[0, one.is_template] for one in all_passages])
    in_entry = np.flatnonzero(entries >= 0)
    keys, firsts, quotes = np.unique(
        _keys(openings[in_entry], entries[in_entry]), return_index=True, return_counts=True
    )
    distinct, counts = np.unique(openings, return_counts=True)
    is_mostly_quoted = 2 * quotes > counts[distinct.searchsorted(openings[in_entry[firsts]])]
    present = np.sort(np.concatenate([one.keys[one.is_template] for one in all_passages]))
    return keys[is_mostly_quoted & _among(keys, present)]


def _quoted_by_headings(passages: Passages, originals: Array) -> Array:
    """The pages that some entry quotes. A short one shares all its text with the tags that it links
    to, but is no listing."""
    chosen = np.flatnonzero((passages.heads >= 0) & ~passages.is_template)
    pages = passages.linked[0, chosen]
    return np.unique(pages[_among(_keys(passages.openings[chosen], pages), originals)])


def _quotes(
    blocks: Blocks, passages: Passages, originals: Array, restored: Array, articles: Array
) -> tuple[Array, Array]:
    """The passages that are excerpts, and the key of what each quotes."""
    keys = _keys(passages.openings, passages.linked)
    matches = (passages.linked >= 0) & ~passages.is_template
    matches[matches] = _among(keys[matches], originals)
    matches[0] |= _among(keys[0], restored)
    found = np.flatnonzero(matches.any(axis=0))
    ways, own = matches[:, found].argmax(axis=0), passages.blocks[found]

    pages, levels = blocks.pages[own].astype(np.int64), blocks.roles & ROLE_BITS
    pairs = np.unique(pages << 32 | passages.linked[ways, found])
    is_listed = blocks.links_only | (levels >= H1) & (levels <= TERM)
    is_listed[own] = True
    sizes = (blocks.ends - blocks.starts) * (blocks.roles & TEMPLATE == 0)
    listed, whole = (np.bincount(blocks.pages, one)[pages] for one in (sizes * is_listed, sizes))
    quotes_many = np.bincount(pairs >> 32)[pages] >= MIN_QUOTED_PAGES
    is_article = _among(passages.first_page + pages, articles)
    kept = (ways == 0) | quotes_many & (listed >= MIN_LISTED_SHARE * whole) & ~is_article
    return found[kept], keys[ways, found][kept]


def _keys(openings: Array, pages: Array) -> Array:
    return np.asarray(openings + pages.astype(U64) * MULTIPLIER)


def _among(keys: Array, ascending: Array) -> Array:
    if not len(ascending):
        return np.zeros(len(keys), bool)
    return np.asarray(ascending.take(ascending.searchsorted(keys), mode="clip") == keys)


@compiled
def _find_heads(is_link: Any, pages: Any, roles: Any, heads: Any) -> None:
    """A heading that is a link heads an entry, up to the next heading that is no lower."""
    head, is_first = -1, True
    for block in range(len(heads)):
        if block and pages[block] != pages[block - 1]:
            head, is_first = -1, True
        level = roles[block] & ROLE_BITS
        if H1 <= level <= TERM:
            is_banner = roles[block] & NAVIGATION or (is_first and roles[block] & TEMPLATE)
            if head < 0 or level <= roles[head] & ROLE_BITS:
                head = block if is_link[block] and not is_banner else -1
            is_first = False
        heads[block] = head
