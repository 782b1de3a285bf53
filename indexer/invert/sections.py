"""A shard's table of sections, with the positions at which their words lie."""

from typing import NamedTuple

import numpy as np

from indexer.corpus.blocks import Blocks
from indexer.invert.pieces import Pieces
from indexer.shard import Shard
from orbcore.store.layout import LANDMARK, LANDMARK_EVERY, Array, Field, offsets, spread
from orbcore.store.sections import find_sections


class Sections(NamedTuple):
    counts: Array  # by page
    table: Array
    heading_words: Array  # the shard's numbers of the words in the headings, one after another
    owners: Array  # the section of each of those
    landmark_counts: Array  # by page
    landmarks: Array


def sections_of(
    shard: Shard, blocks: Blocks, pieces: Pieces, tokens: Array, piece_edges: Array
) -> Sections:
    """`piece_edges` has the offsets of each piece's tokens, and in a second row, of positions."""
    table = find_sections(*blocks[:4], shard.fragment_places())
    token_edges, position_edges = piece_edges
    block = table["block"].astype(int)
    pages, piece = blocks.pages[block], pieces.of_blocks[block]
    before_page = position_edges[np.searchsorted(pieces.places, pages * len(Field))]
    table["heading"] = position_edges[piece] - before_page + 1
    table["length"] = np.minimum(position_edges[piece + 1] - position_edges[piece] - 1, 255)

    table["body"] = _positions_at(block, Field.BODY, blocks, pieces, position_edges)

    first_block = np.searchsorted(blocks.pages, pages)
    table["start"] = blocks.starts[block] - shard.column("text").starts[pages]
    table["block"] = block - first_block
    fragments_before = offsets(shard.column("fragment_offsets").lengths // 4)[pages]
    table["fragment"] = table["fragment"] - fragments_before
    found = tokens[spread(token_edges[piece], token_edges[piece + 1])]
    owners = np.repeat(np.arange(len(table)), token_edges[piece + 1] - token_edges[piece])
    words = found & 1 > 0
    return Sections(
        np.bincount(pages, minlength=shard.pages), table, found[words] >> 1, owners[words],
        *_landmarks(shard, blocks, pieces, position_edges),
    )  # fmt: skip


def _landmarks(
    shard: Shard, blocks: Blocks, pieces: Pieces, position_edges: Array
) -> tuple[Array, Array]:
    """How many each page has, and their table."""
    starts = blocks.starts - shard.column("text").starts[blocks.pages]
    stretches = starts // LANDMARK_EVERY
    chosen = np.flatnonzero(np.diff(stretches, prepend=0) > 0)
    pages = blocks.pages[chosen]
    table = np.zeros(len(chosen), LANDMARK)
    table["start"], table["block"] = starts[chosen], chosen - np.searchsorted(blocks.pages, pages)
    for name, field in ("heading", Field.HEADINGS), ("body", Field.BODY):
        table[name] = _positions_at(chosen, field, blocks, pieces, position_edges)
    return np.bincount(pages, minlength=shard.pages), table


def _positions_at(
    chosen: Array, field: Field, blocks: Blocks, pieces: Pieces, position_edges: Array
) -> Array:
    """The position that a page's field has reached at each chosen block."""
    pages = blocks.pages[chosen]
    in_field = (pieces.of_blocks >= 0) & (pieces.places[pieces.of_blocks] % len(Field) == field)
    earlier = offsets(in_field)
    first_piece = np.searchsorted(pieces.places, pages * len(Field) + field)
    piece = first_piece + earlier[chosen] - earlier[np.searchsorted(blocks.pages, pages)]
    before_page = position_edges[np.searchsorted(pieces.places, pages * len(Field))]
    return np.asarray(position_edges[piece] - before_page + 1)


def with_word_counts(sections: Sections, is_telling: Array) -> Array:
    """The finished table. `is_telling` says which of the shard's words are stems with letters."""
    table = sections.table.copy()
    counts = np.bincount(sections.owners, is_telling[sections.heading_words], len(table))
    table["words"] = np.minimum(counts, 255)
    return table
