"""Cuts a shard's fields into one stream of numbered words."""

from typing import Any, NamedTuple

import numpy as np

from indexer.analysis.tokens import GAP, TOKENS_PER_BYTE, prepare, tokenize
from indexer.settings import IndexSettings
from indexer.shard import Shard
from indexer.strings.spans import NEWLINE, Spans
from indexer.strings.table import StringTable
from indexer.survey.blocks import Blocks
from indexer.survey.links import Anchors
from store.compiled import I64, U32, U64, compiled
from store.documents import ROLE_BITS, TEMPLATE, Role
from store.layout import Array, Field, offsets

SPACE = 32
ROOM = 1 << 16  # about the distinct words of a shard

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
    # Text repeats itself, so only the distinct chunks between spaces go through the tokenizer.
    text, page_starts, places = _field_texts(shard, blocks, anchors, settings)
    bounds = np.empty((2, len(text) // 2 + 1), np.int64)
    count = _split(text, *bounds)
    chunks, table = Spans(text, bounds[0, :count], bounds[1, :count]), StringTable(ROOM)
    per_page = np.diff(np.searchsorted(chunks.starts, page_starts))
    numbers = table.add(chunks, np.repeat(languages, per_page))

    found, kinds, firsts = _tokens(table.strings, settings.tokenizer)
    words = StringTable(ROOM)
    own = words.add(found, tags[np.repeat(table.tags, np.diff(firsts)), kinds])
    times = np.repeat(np.bincount(numbers, minlength=table.count), np.diff(firsts))
    tokens, piece_ends = np.empty(times.sum() + 2, np.int32), np.zeros(len(places) + 2, np.int64)
    coded = np.append(own << 1 | (kinds <= GAP), np.zeros(2, np.int32))
    _expand(numbers, firsts, coded, np.append(kinds == GAP, False), tokens, piece_ends)
    edges = piece_ends[offsets(np.bincount(places, minlength=shard.pages * len(Field)))]
    counts = np.bincount(own, times, words.count).astype(np.int64)
    return Words(Stream(tokens[:-2], edges), words.strings, words.tags, counts)


def _tokens(chunks: Spans, tokenizer: str) -> tuple[Spans, Array, Array]:
    """The chunks' tokens, their kinds, and the offsets of each chunk's."""
    text, classes = prepare(chunks.joined(NEWLINE).data.tobytes(), tokenizer)
    starts, ends = np.empty((2, TOKENS_PER_BYTE * len(text)), np.int64)
    kinds, data = np.empty(len(starts), np.uint8), np.frombuffer(bytearray(text), np.uint8)
    count = _tokenize(np.frombuffer(classes, np.uint8), starts, ends, kinds)
    firsts = np.append(0, np.searchsorted(starts[:count], np.flatnonzero(data == NEWLINE)))
    return Spans(data, starts[:count], ends[:count]), kinds[:count], firsts


@compiled
def _split(text: Any, starts: Any, ends: Any) -> int:
    count, start = U64(0), 0
    for at, byte in enumerate(text):  # with no branch, as one would be mispredicted at every word
        space = (byte <= SPACE) & (byte > 0)
        starts[count], ends[count] = start, at
        count += U64(space & (at > start))
        start = at + 1 if space else start
    return I64(count)  # type: ignore[no-any-return]


@compiled
def _expand(chunks: Any, firsts: Any, own: Any, gaps: Any, tokens: Any, piece_ends: Any) -> None:
    count, pieces = U64(0), U64(1)
    for chunk in chunks:
        first, last = U64(firsts[U32(chunk)]), U64(firsts[U32(chunk + 1)])
        tokens[count], tokens[count + U64(1)] = own[first], own[first + U64(1)]  # seldom more
        for at in range(first + U64(2), last):
            tokens[count + at - first] = own[at]
        count += last - first
        piece_ends[pieces] = count
        pieces += U64(gaps[first] & (last > first))


def _field_texts(
    shard: Shard, blocks: Blocks, anchors: Anchors, settings: IndexSettings
) -> tuple[Array, Array, Array]:
    """Every piece of text, by page and field, each followed by a NUL between spaces; the offsets
    of each page's; and each piece's page and field."""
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
    edges = offsets(lengths[order] + 3)
    starts = np.empty(len(order), np.int64)
    starts[order] = edges[:-1]
    joined, first = np.full(edges[-1], SPACE, np.uint8), 0
    for texts, _, _ in pieces:
        texts.copy_to(joined, starts[first:])
        first += len(texts)
    np.maximum(joined, 1, out=joined)  # a NUL in imported text must not end a piece
    joined[edges[1:] - 2] = 0
    return (
        joined,
        edges[np.searchsorted(places[order], np.arange(shard.pages + 1) * len(Field))],
        places,
    )


def _content_fragments(shard: Shard, blocks: Blocks) -> tuple[Spans, Array]:
    """The names of the elements outside the template, and their pages."""
    names, pages = shard.column("fragments").lines()
    places = shard.column("fragment_offsets").numbers(np.uint32)[0][:, 0]
    following = np.searchsorted(blocks.ends, shard.column("text").starts[pages] + places)
    own_block = np.append(blocks.pages, -1)[following] == pages
    content = own_block & (np.append(blocks.roles, 0)[following] & TEMPLATE == 0)
    return names[content], pages[content]
