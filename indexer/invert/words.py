"""Cuts a shard's fields into one stream of numbered words."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from indexer.analysis.tokens import GAP, TOKENS_PER_BYTE, prepare, tokenize
from indexer.corpus.blocks import Blocks
from indexer.corpus.links import Anchors
from indexer.invert.names import Names, names_of
from indexer.invert.pieces import SPACE, pieces_of
from indexer.invert.sections import Sections, sections_of
from indexer.settings import IndexSettings
from indexer.shard import Shard
from indexer.strings.spans import NEWLINE, Spans
from indexer.strings.table import StringTable
from orbcore.jit import I64, U32, U64, compiled
from orbcore.store.layout import Array, Field, offsets

TABLE_CAPACITY = 1 << 17  # about the distinct words of a shard
BATCH_CHUNKS = 1 << 17  # so that their bounds stay in the processor's cache

_tokenize = compiled(tokenize)


class Stream(NamedTuple):
    tokens: Array  # the word's number times two, plus one if it takes a position
    edges: Array  # offsets of each page's fields, page after page


class Words(NamedTuple):
    stream: Stream
    strings: Spans  # the shard's distinct words
    tags: Array  # how each is to be analysed
    counts: Array
    sections: Sections
    names: Names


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
    pieces = pieces_of(shard, blocks, anchors, settings)
    text, page_starts, places = pieces[:3]
    table = StringTable(TABLE_CAPACITY)
    # Consecutive pages mostly share a language, so only the places where it changes are kept.
    switches = np.flatnonzero(np.diff(languages, prepend=-1))
    language_starts = np.append(page_starts[switches], len(text))
    numbers = np.concatenate([*_numbered_chunks(text, language_starts, languages[switches], table)])

    found, kinds, firsts = _tokens(table.strings, settings.tokenizer)
    words = StringTable(TABLE_CAPACITY)
    own = words.add(found, tags[np.repeat(table.tags, np.diff(firsts)), kinds])
    times = np.repeat(_tally(numbers, table.count), np.diff(firsts))
    tokens = np.empty(times.sum() + 2, np.int32)
    piece_edges = np.zeros((2, len(places) + 2), np.int64)  # in tokens, and in positions
    coded = np.append(own << 1 | (kinds <= GAP), np.zeros(2, np.int32))
    steps = np.diff(offsets(kinds <= GAP)[firsts]).astype(np.uint32)
    _expand(numbers, firsts, steps, coded, np.append(kinds == GAP, False), tokens, *piece_edges)
    edges = piece_edges[0, offsets(np.bincount(places, minlength=shard.pages * len(Field)))]
    counts = np.bincount(own, times, words.count).astype(np.uint32)
    sections = sections_of(shard, blocks, pieces, tokens, piece_edges)
    names = names_of(shard, pieces, tokens, piece_edges[0])
    return Words(Stream(tokens[:-2], edges), words.strings, words.tags, counts, sections, names)


def _numbered_chunks(
    text: Array, language_starts: Array, languages: Array, table: StringTable
) -> Iterator[Array]:
    starts, ends = np.empty((2, BATCH_CHUNKS), np.int64)
    done = 0
    while done < len(text):
        count, done = _split(text, done, starts, ends)
        chunks = Spans(text, starts[:count], ends[:count])
        changes = np.searchsorted(chunks.starts, language_starts)
        yield table.add(chunks, np.repeat(languages, np.diff(changes)))


def _tokens(chunks: Spans, tokenizer: str) -> tuple[Spans, Array, Array]:
    """The chunks' tokens, their kinds, and the offsets of each chunk's."""
    text, classes = prepare(chunks.joined(NEWLINE).data.tobytes(), tokenizer)
    starts, ends = np.empty((2, TOKENS_PER_BYTE * len(text)), np.int64)
    kinds, data = np.empty(len(starts), np.uint8), np.frombuffer(bytearray(text), np.uint8)
    count = _tokenize(np.frombuffer(classes, np.uint8), starts, ends, kinds)
    firsts = np.append(0, np.searchsorted(starts[:count], np.flatnonzero(data == NEWLINE)))
    return Spans(data, starts[:count], ends[:count]), kinds[:count], firsts


@compiled
def _split(text: Any, first: int, starts: Any, ends: Any) -> tuple[int, int]:
    """Find chunks until the arrays are full. Return how many, and where to continue."""
    count, start, at = U64(0), U64(first), U64(first)
    while count < len(starts) and at < len(text):
        stop = min(at + U64(len(starts)) - count, U64(len(text)))
        for place in range(at, stop):  # with no branch, as one would be mispredicted at every word
            space = np.uint8(text[place] - 1) < SPACE
            starts[count], ends[count] = start, place
            count += U64(space & (place > start))
            start = place + U64(1) if space else start
        at = stop
    return I64(count), I64(start)


@compiled
def _tally(numbers: Any, count: int) -> Any:
    """Like `np.bincount`, without its copy to 64 bits and its scan for the maximum."""
    times = np.zeros(count, np.int64)
    for number in numbers:
        times[U32(number)] += 1
    return times


@compiled
def _expand(
    chunks: Any, firsts: Any, steps: Any, own: Any, gaps: Any,
    tokens: Any, piece_ends: Any, piece_positions: Any,
) -> None:  # fmt: skip
    count, position, pieces = U64(0), U64(0), U64(1)
    for chunk in chunks:
        first, last = U64(firsts[U32(chunk)]), U64(firsts[U32(chunk + 1)])
        tokens[count], tokens[count + U64(1)] = own[first], own[first + U64(1)]  # seldom more
        for at in range(first + U64(2), last):
            tokens[count + at - first] = own[at]
        count, position = count + last - first, position + steps[U32(chunk)]
        piece_ends[pieces], piece_positions[pieces] = count, position
        pieces += U64(gaps[first] & (last > first))
