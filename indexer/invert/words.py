"""Cuts a shard's fields into one stream of numbered words."""

from typing import NamedTuple

import numpy as np

from indexer.analysis.tokens import GAP, TOKENS_PER_BYTE, prepare, tokenize
from indexer.settings import IndexSettings
from indexer.shard import Shard
from indexer.strings.spans import Spans
from indexer.strings.table import StringTable
from indexer.survey.blocks import Blocks
from indexer.survey.links import Anchors
from store.compiled import compiled
from store.documents import ROLE_BITS, TEMPLATE, Role
from store.layout import Array, Field, offsets

_tokenize = compiled(tokenize)


class Stream(NamedTuple):
    tokens: Array  # the word's number times two, plus one if it takes a position
    edges: Array  # offsets of each page's fields, page after page


class Words(NamedTuple):
    stream: Stream
    strings: Spans  # the shard's distinct words
    tags: Array  # how each is to be analysed
    counts: Array


def cut_words(
    shard: Shard,
    blocks: Blocks,
    anchors: Anchors,
    languages: Array,
    settings: IndexSettings,
    tags: Array,
) -> Words:
    """`tags[language, kind of token]` is how a word is to be analysed."""
    joined, places = _field_texts(shard, blocks, anchors, settings)
    text, classes = prepare(joined, settings.tokenizer)
    starts, ends = np.empty((2, TOKENS_PER_BYTE * len(text)), np.int64)
    kinds = np.empty(len(starts), np.uint8)
    count = _tokenize(np.frombuffer(classes, np.uint8), starts, ends, kinds)
    kinds = kinds[:count]

    pieces = offsets(np.bincount(places, minlength=shard.pages * len(Field)))
    edges = np.append(0, np.flatnonzero(kinds == GAP) + 1)[pieces]
    rows = np.repeat(languages * np.uint16(tags.shape[1]), np.diff(edges[:: len(Field)]))
    table = StringTable(room=1 << 16)
    found = Spans(np.frombuffer(bytearray(text), np.uint8), starts[:count], ends[:count])
    numbers = table.add(found, tags.take(rows + kinds))
    counts = np.bincount(numbers, minlength=table.count)
    numbers <<= 1
    numbers |= kinds <= GAP
    return Words(Stream(numbers, edges), table.strings, table.tags, counts)


def _field_texts(
    shard: Shard, blocks: Blocks, anchors: Anchors, settings: IndexSettings
) -> tuple[bytes, Array]:
    """Every piece of text, ended by NUL, by page and field; and each piece's page and field."""
    content = np.flatnonzero(blocks.roles & TEMPLATE == 0)
    roles = blocks.roles[content] & ROLE_BITS
    heading = (roles != Role.BODY) & (roles != Role.CODE)
    plain = np.flatnonzero(shard.column("roles").lengths == 0)
    pieces: list[tuple[Spans, Array, Array | Field]] = [
        (shard.column("title"), np.arange(shard.pages), Field.TITLE),
        (shard.column("text")[plain], plain, Field.BODY),
        (
            Spans(shard.data, blocks.starts, blocks.ends)[content],
            blocks.pages[content],
            np.where(heading, Field.HEADINGS, Field.BODY),
        ),
    ]
    if settings.fragment_weight:
        pieces.append((*_content_fragments(shard, blocks), Field.FRAGMENTS))
    if settings.anchor_weight:
        pieces.append((anchors.texts, anchors.targets, Field.ANCHORS))

    places = np.concatenate([pages * len(Field) + field for _, pages, field in pieces])
    order = np.argsort(places, kind="stable")
    lengths = np.concatenate([texts.lengths for texts, _, _ in pieces])
    edges = offsets(lengths[order] + 1)
    starts = np.empty(len(order), np.int64)
    starts[order] = edges[:-1]
    joined, first = np.full(edges[-1], ord(" "), np.uint8), 0
    for texts, _, _ in pieces:
        texts.copy_to(joined, starts[first:])
        first += len(texts)
    np.maximum(joined, 1, out=joined)  # a NUL in imported text must not end a piece
    joined[edges[1:] - 1] = 0
    return joined.tobytes(), places


def _content_fragments(shard: Shard, blocks: Blocks) -> tuple[Spans, Array]:
    """The names of the elements outside the template, and their pages."""
    names, pages = shard.column("fragments").lines()
    places = shard.column("fragment_offsets").numbers(np.uint32)[0][:, 0]
    following = np.searchsorted(blocks.ends, shard.column("text").starts[pages] + places)
    own_block = np.append(blocks.pages, -1)[following] == pages
    content = own_block & (np.append(blocks.roles, 0)[following] & TEMPLATE == 0)
    return names[content], pages[content]
