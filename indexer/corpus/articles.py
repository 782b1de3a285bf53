"""The article of a page whose site has no template to learn: the element that has the most prose
for the least clutter. What surrounds it is set aside."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.shard import Shard
from indexer.strings.spans import Spans
from orbcore.store.documents import (
    ASIDE,
    CONTENT,
    NAVIGATION,
    ROLE_BITS,
    TEMPLATE,
    Declaration,
    Role,
)
from orbcore.store.layout import Array, offsets, spread
from orbcore.store.metadata import FILETYPE, MODIFIED, PUBLISHED

LABEL_BYTES = 30  # a block earns its bytes past these; a shorter one is no sign of an article
MAX_COST = 150  # a block of clutter or of links costs its bytes, up to these
# What an article earns, at least. With no date it may be a product's description, beside its price.
MIN_DATED, MIN_UNDATED = 300, 1200
MIN_SHARE = 0.5  # of the page's text, clutter apart, that is in its article
MIN_BOX, MAX_TEASER = 250, 600  # bytes
MIN_TEASERS = 3
MAX_LINK_SHARE = 0.15  # of an article; with more, its rows of links are what it is for
WRAPPER_SHARE = 0.6  # an element with this much of the prose is no clutter, whatever its name

_FILE = re.compile(f'("{FILETYPE}":)'.encode())
_DATED = re.compile(f'("(?:{PUBLISHED}|{MODIFIED})":)'.encode())


class Pages(NamedTuple):
    """The blocks that some pages show, page after page. All are judged at once."""

    edges: Array  # of each page's blocks
    headlines: Array  # by page: a block, or -1
    are_dated: Array
    owners: Array  # this and the rest are by block
    sizes: Array
    roles: Array
    links_only: Array
    shared: Array  # the two depths of `Declaration.NESTING`; this one is -1 where a page starts
    clutter: Array

    def totals(self, values: Array) -> Array:
        return np.bincount(self.owners, values)


def flag_asides(shard: Shard, blocks: Blocks, alone: Array) -> Blocks:
    """The same blocks, with the ASIDE flags on what surrounds the articles of the `alone` pages."""
    if not alone.any():
        return blocks
    nestings, metadata = map(shard.declared, (Declaration.NESTING, Declaration.METADATA))
    pages = np.flatnonzero(alone & (nestings.lengths > 0) & (metadata.search(_FILE).lengths == 0))
    if not len(pages):
        return blocks
    depths, owners = nestings[pages].numbers(np.uint8, 2)
    shared, clutter = depths.T.astype(int) - ord(" ")
    edges, firsts = offsets(np.bincount(owners)), np.searchsorted(blocks.pages, pages)
    shared[edges[:-1]] = -1
    shown = spread(firsts, firsts + np.diff(edges))
    own = Blocks._make(column[shown] for column in blocks)
    judged = Pages(
        edges, _headlines(shard, own, owners), metadata[pages].search(_DATED).lengths > 0,
        owners, own.ends - own.starts, own.roles, own.links_only, shared, clutter,
    )  # fmt: skip
    is_chosen = judged.totals(own.roles & ASIDE == CONTENT) > 0  # by the operator's selectors
    is_bare = judged.totals((clutter > 0) | own.links_only | (own.roles & NAVIGATION > 0)) == 0
    aside = _surroundings(judged) & ~(is_chosen | is_bare)[owners] & (own.roles & TEMPLATE == 0)
    roles = blocks.roles.copy()
    roles[shown[aside]] |= ASIDE
    return blocks._replace(roles=roles)


def _headlines(shard: Shard, blocks: Blocks, owners: Array) -> Array:
    """Each page's heading that says most of the title, or else its first `<h1>`."""
    levels = np.where(blocks.roles & TEMPLATE, Role.BODY, blocks.roles & ROLE_BITS)
    headings = np.flatnonzero((levels >= Role.H1) & (levels <= Role.H3))
    texts = Spans(shard.data, blocks.starts, blocks.ends)[headings].tolist()
    titles = shard.column("title")[blocks.pages[headings]].tolist()
    claims = ((levels == Role.H1) & (blocks.roles & NAVIGATION == 0)).astype(int)
    claims[headings] += 2 * np.fromiter(map(_bytes_of_title, texts, titles, strict=True), int)
    best = _first_largest(claims, owners)
    return np.where(claims[best] > 0, best, -1)


def _bytes_of_title(heading: bytes, title: bytes) -> int:
    is_in_title = 3 * len(heading) >= len(title) and heading[:LABEL_BYTES].lower() in title.lower()
    return len(heading) if is_in_title else 0


def _surroundings(pages: Pages) -> Array:
    owners, sizes = pages.owners, pages.sizes * (pages.roles & TEMPLATE == 0)
    elements = np.fromiter(_elements(pages.shared), (int, 2)).T
    is_clutter = _is_clutter(pages, sizes * ~pages.links_only)
    is_link = (pages.links_only | _is_teaser(pages, elements)) & ~is_clutter
    plain, linked = sizes * ~(is_clutter | is_link), sizes * is_link
    earnings = np.maximum(plain - LABEL_BYTES, 0) - np.minimum(sizes - plain, MAX_COST)
    first, end = elements[:, _first_largest(_sums(earnings, *elements), owners[elements[0]])]

    article = _sums(plain, first, end)
    # Links between the headline and the prose may be what the page is for.
    content = pages.totals(plain) + _sums(linked, pages.headlines.clip(pages.edges[:-1], end), end)
    has_article = _sums(earnings, first, end) >= np.where(pages.are_dated, MIN_DATED, MIN_UNDATED)
    has_article &= article >= MIN_SHARE * content

    blocks = np.arange(len(sizes))
    around = (blocks < first[owners]) | (blocks >= end[owners])
    around |= is_clutter & ~_is_box(pages, _sums(plain, blocks, end[owners]))
    has_few_links = _sums(linked, first, end) <= MAX_LINK_SHARE * article
    around |= has_few_links[owners] & pages.links_only & (pages.roles & ROLE_BITS == Role.BODY)
    # Of a product, a listing or a thread only clutter goes, unless that is most of what it says.
    says_more = pages.totals(sizes * (is_clutter & ~pages.links_only)) < pages.totals(
        sizes * ~is_clutter
    )
    aside = np.where(has_article[owners], around, is_clutter & says_more[owners])
    aside[pages.headlines[pages.headlines >= 0]] = False
    return aside


def _sums(values: Array, starts: Array, ends: Array) -> Array:
    totals = offsets(values)
    return np.asarray(totals[ends] - totals[starts])


def _first_largest(values: Array, owners: Array) -> Array:
    """For each page, the place of its largest value. `owners` ascends, and skips no page."""
    pages = np.arange(owners[-1] + 1)
    largest = np.maximum.reduceat(values, owners.searchsorted(pages))
    places = np.flatnonzero(values == largest[owners])
    return places[owners[places].searchsorted(pages)]


def _is_teaser(pages: Pages, elements: Array) -> Array:
    """Teasers come in rows: small elements, each with another page's linked title."""
    is_title = pages.links_only & (pages.sizes >= LABEL_BYTES)
    titles = _sums(is_title, *elements)
    is_small = _sums(pages.sizes, *elements) <= MAX_TEASER
    starts, ends = elements[:, (titles == 1) & is_small & (elements[1] - elements[0] > 1)]
    edges = np.bincount(starts, minlength=len(pages.sizes) + 1)
    is_inside = np.cumsum(edges - np.bincount(ends, minlength=len(edges)))[:-1] > 0
    rows = np.cumsum(~is_inside | (pages.shared < 0))
    counts = np.bincount(rows, is_inside & is_title)
    return np.asarray(is_inside & (counts[rows] >= MIN_TEASERS))


def _is_box(pages: Pages, prose_to_come: Array) -> Array:
    """Long prose in the midst of an article is part of it, even in a box named "sidebar"."""
    is_long = (pages.sizes > MIN_BOX) & ~pages.links_only & (pages.roles & NAVIGATION == 0)
    return np.asarray(is_long & (prose_to_come > MIN_BOX))


def _is_clutter(pages: Pages, prose: Array) -> Array:
    """Names mislead on wrappers, such as `<div class="with-sidebar">` around everything."""
    is_named, most = pages.clutter > 0, WRAPPER_SHARE * pages.totals(prose)[pages.owners]
    for depth in np.flatnonzero(np.bincount(pages.clutter[is_named])):
        elements, at_depth = np.cumsum(pages.shared < depth), pages.clutter == depth
        is_wrapper = np.bincount(elements, prose * at_depth)[elements] > most
        is_wrapper |= np.isin(elements, elements[pages.headlines[pages.headlines >= 0]])
        is_named &= ~(at_depth & is_wrapper)
    return np.asarray(is_named | (pages.roles & NAVIGATION > 0))


def _elements(shared: Array) -> Iterator[tuple[int, int]]:
    """The first block and the end of each element that has text, inner ones first."""
    stack = [(-1, 0)]  # the depth and first block of each open one
    for end, depth in enumerate([*shared[1:].tolist(), -1], 1):
        first = end - 1
        yield first, end
        while stack[-1][0] > depth:
            first = stack.pop()[1]
            yield first, end
        if stack[-1][0] < depth:
            stack.append((depth, first))
