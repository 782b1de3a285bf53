"""The article of a page whose site has no template to learn: the element that has the most prose
for the least clutter. What surrounds it is set aside."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.shard import Shard
from orbcore.store.documents import (
    ASIDE,
    CONTENT,
    NAVIGATION,
    ROLE_BITS,
    TEMPLATE,
    Declaration,
    Role,
)
from orbcore.store.layout import Array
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

_FILE = f'"{FILETYPE}":'.encode()
_DATED = re.compile(f'"(?:{PUBLISHED}|{MODIFIED})":'.encode())


class Page(NamedTuple):
    """Its arrays are by block."""

    sizes: Array
    roles: Array
    links_only: Array
    shared: Array  # the two depths of `Declaration.NESTING`
    clutter: Array
    headline: int  # a block, or -1
    is_dated: bool


def flag_asides(shard: Shard, blocks: Blocks, alone: Array) -> Blocks:
    """The same blocks, with the ASIDE flags on what surrounds the articles of the `alone` pages."""
    pages = np.flatnonzero(alone & (shard.column("roles").lengths > 0))
    if not len(pages):
        return blocks
    roles, titles = blocks.roles.copy(), shard.column("title")[pages].tolist()
    firsts = np.searchsorted(blocks.pages, pages).tolist()
    nestings = shard.declared(Declaration.NESTING)[pages].tolist()
    metadata = shard.declared(Declaration.METADATA)[pages].tolist()
    for first, title, nesting, said in zip(firsts, titles, nestings, metadata, strict=True):
        own = Blocks._make(column[first : first + len(nesting) // 2] for column in blocks)
        is_chosen = (own.roles & ASIDE == CONTENT).any()  # by the operator's selectors
        if not nesting or is_chosen or _FILE in said:
            continue
        shared, clutter = np.frombuffer(nesting, np.uint8).reshape(-1, 2).T - ord(" ")
        if not (clutter.any() or own.links_only.any() or (own.roles & NAVIGATION).any()):
            continue  # a bare document
        sizes, headline = own.ends - own.starts, _headline(shard.data, own, title)
        page = Page(
            sizes, own.roles, own.links_only, shared, clutter, headline, bool(_DATED.search(said))
        )
        roles[first + np.flatnonzero(_surroundings(page) & (own.roles & TEMPLATE == 0))] |= ASIDE
    return blocks._replace(roles=roles)


def _headline(data: Array, blocks: Blocks, title: bytes) -> int:
    """The heading that says most of the title, or else the first `<h1>`."""
    levels = np.where(blocks.roles & TEMPLATE, Role.BODY, blocks.roles & ROLE_BITS)
    best, best_claim = -1, (0, False)
    for block in np.flatnonzero((levels >= Role.H1) & (levels <= Role.H3)).tolist():
        text = data[blocks.starts[block] : blocks.ends[block]].tobytes()
        is_in_title = 3 * len(text) >= len(title) and text[:LABEL_BYTES].lower() in title.lower()
        is_first_rank = levels[block] == Role.H1 and not blocks.roles[block] & NAVIGATION
        if (claim := (len(text) if is_in_title else 0, is_first_rank)) > best_claim:
            best, best_claim = block, claim
    return best


def _surroundings(page: Page) -> Array:
    sizes = page.sizes * (page.roles & TEMPLATE == 0)
    elements = np.array([*_elements(page.shared)])
    is_clutter = _is_clutter(page, sizes * ~page.links_only)
    is_link = (page.links_only | _is_teaser(page, elements)) & ~is_clutter
    plain, linked = sizes * ~(is_clutter | is_link), sizes * is_link
    earned = _sums(
        np.maximum(plain - LABEL_BYTES, 0) - np.minimum(sizes - plain, MAX_COST), elements
    )
    first, end = elements[earned.argmax()]

    article, least = plain[first:end].sum(), MIN_DATED if page.is_dated else MIN_UNDATED
    # Links between the headline and the prose may be what the page is for.
    content = plain.sum() + linked[max(page.headline, 0) : end].sum()
    if earned.max() < least or article < MIN_SHARE * content:
        # A product, a listing or a thread. Only clutter goes, unless that is most of what it says.
        aside = is_clutter & (sizes[is_clutter & ~page.links_only].sum() < sizes[~is_clutter].sum())
    else:
        aside = np.ones(len(sizes), bool)
        aside[first:end] = is_clutter[first:end] & ~_is_box(page, first, end, plain)
        if linked[first:end].sum() <= MAX_LINK_SHARE * article:
            aside |= page.links_only & (page.roles & ROLE_BITS == Role.BODY)
    if page.headline >= 0:
        aside[page.headline] = False
    return np.asarray(aside)


def _sums(values: Array, elements: Array) -> Array:
    totals = np.append(0, np.cumsum(values))
    return np.asarray(totals[elements[:, 1]] - totals[elements[:, 0]])


def _is_teaser(page: Page, elements: Array) -> Array:
    """Teasers come in rows: small elements, each with another page's linked title."""
    is_title = page.links_only & (page.sizes >= LABEL_BYTES)
    titles = _sums(is_title, elements)
    is_small = _sums(page.sizes, elements) <= MAX_TEASER
    starts, ends = elements[(titles == 1) & is_small & (elements[:, 1] - elements[:, 0] > 1)].T
    edges = np.bincount(starts, minlength=len(page.sizes) + 1)
    is_inside = np.cumsum(edges - np.bincount(ends, minlength=len(edges)))[:-1] > 0
    rows = np.cumsum(~is_inside)
    counts = np.bincount(rows, is_inside & is_title)
    return np.asarray(is_inside & (counts[rows] >= MIN_TEASERS))


def _is_box(page: Page, first: int, end: int, plain: Array) -> Array:
    """Long prose in the midst of an article is part of it, even in a box named "sidebar"."""
    is_long = (page.sizes > MIN_BOX) & ~page.links_only & (page.roles & NAVIGATION == 0)
    is_followed = np.cumsum(plain[first:end][::-1])[::-1] > MIN_BOX
    return np.asarray(is_long[first:end] & is_followed)


def _is_clutter(page: Page, prose: Array) -> Array:
    """Names mislead on wrappers, such as `<div class="with-sidebar">` around everything."""
    is_named = page.clutter > 0
    for depth in np.unique(page.clutter[is_named]):
        elements, at_depth = np.cumsum(page.shared < depth), page.clutter == depth
        is_wrapper = np.bincount(elements, prose * at_depth) > WRAPPER_SHARE * prose.sum()
        if page.headline >= 0:
            is_wrapper[elements[page.headline]] = True
        is_named &= ~(at_depth & is_wrapper[elements])
    return np.asarray(is_named | (page.roles & NAVIGATION > 0))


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
