"""The pieces of text that a shard's pages are indexed by, in the order of pages and fields."""

from typing import NamedTuple

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.corpus.links import Anchors
from indexer.corpus.paths import path_words
from indexer.settings import IndexSettings
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbcore.store.documents import ASIDE, ROLE_BITS, TEMPLATE, Role
from orbcore.store.layout import Array, Field, offsets

SPACE = 32
ANCHOR_NAMES = 4  # of a page: its commonest anchor texts


class NamePieces(NamedTuple):
    pieces: Array  # ascending
    uses: Array  # how many links have it as their text; 1 for a title or a URL


class Pieces(NamedTuple):
    text: Array  # each piece, followed by a NUL between spaces
    page_starts: Array  # the offsets of each page's in `text`
    places: Array  # of each piece: its page times the number of fields, plus its field
    of_blocks: Array  # each block's piece, or -1
    names: NamePieces


def pieces_of(shard: Shard, blocks: Blocks, anchors: Anchors, settings: IndexSettings) -> Pieces:
    content = np.flatnonzero(blocks.roles & TEMPLATE == 0)
    roles = blocks.roles[content] & ROLE_BITS
    block_fields = np.where((roles != Role.BODY) & (roles != Role.CODE), Field.HEADINGS, Field.BODY)
    block_texts = Spans(shard.data, blocks.starts, blocks.ends)[content]
    plain = np.flatnonzero(shard.column("roles").lengths == 0)
    kinds: dict[str, tuple[Spans, Array, Array | Field]] = {
        "titles": (shard.column("title"), np.arange(shard.pages), Field.TITLE),
        "texts": (shard.column("text")[plain], plain, Field.BODY),
        "blocks": (block_texts, blocks.pages[content], block_fields),
    }
    if settings.aside_weight:
        aside = np.flatnonzero(blocks.roles & ASIDE == ASIDE)
        texts = Spans(shard.data, blocks.starts, blocks.ends)[aside]
        kinds["asides"] = texts, blocks.pages[aside], Field.ASIDE
    if settings.fragment_weight:
        kinds["fragments"] = *_content_fragments(shard, blocks), Field.FRAGMENTS
    if settings.anchor_weight:
        kinds["anchors"] = anchors.texts, anchors.targets, Field.ANCHORS
    if settings.url_weight:
        pages, paths, last_parts = path_words(shard)
        kinds |= {"paths": (paths, pages, Field.URL), "last parts": (last_parts, pages, Field.URL)}

    places = np.concatenate([pages * len(Field) + field for _, pages, field in kinds.values()])
    order = np.argsort(places, kind="stable")
    lengths = np.concatenate([texts.lengths for texts, _, _ in kinds.values()])
    edges, numbers = offsets(lengths[order] + 3), np.empty(len(order), np.int64)
    numbers[order] = np.arange(len(order))
    cuts = np.cumsum([len(texts) for texts, _, _ in kinds.values()])
    by_kind = dict(zip(kinds, np.split(numbers, cuts[:-1]), strict=True))
    text = np.full(edges[-1], SPACE, np.uint8)
    for kind, (texts, _, _) in kinds.items():
        texts.copy_to(text, edges[by_kind[kind]])
    if np.count_nonzero(text) < len(text):  # a NUL in imported text must not end a piece
        text[text == 0] = SPACE
    text[edges[1:] - 2] = 0

    of_blocks, places = np.full(len(blocks.roles), -1), places[order]
    of_blocks[content] = by_kind["blocks"]
    page_starts = edges[np.searchsorted(places, np.arange(shard.pages + 1) * len(Field))]
    return Pieces(text, page_starts, places, of_blocks, _names(shard, anchors, by_kind))


def _names(shard: Shard, anchors: Anchors, by_kind: dict[str, Array]) -> NamePieces:
    titles = by_kind["titles"][shard.column("title").lengths > 0]
    pieces = np.concatenate([titles, by_kind.get("last parts", titles[:0])])
    uses = np.ones(len(pieces), int)
    if "anchors" in by_kind:
        keys = hashes(anchors.texts, anchors.targets)
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        order = np.lexsort((-counts, anchors.targets[firsts]))
        pages = anchors.targets[firsts[order]]
        commonest = order[np.arange(len(pages)) - np.searchsorted(pages, pages) < ANCHOR_NAMES]
        pieces = np.append(pieces, by_kind["anchors"][firsts[commonest]])
        uses = np.append(uses, counts[commonest])
    order = np.argsort(pieces)
    return NamePieces(pieces[order], uses[order])


def _content_fragments(shard: Shard, blocks: Blocks) -> tuple[Spans, Array]:
    """The names of the elements outside the template, and their pages."""
    names, pages = shard.column("fragments").lines()
    following = np.searchsorted(blocks.ends, shard.fragment_places())
    own_block = np.append(blocks.pages, -1)[following] == pages
    content = own_block & (np.append(blocks.roles, 0)[following] & TEMPLATE == 0)
    return names[content], pages[content]
