"""The arrays of a generation, format 3. Changing what any of them means raises FORMAT, and needs a
step in `migrations`. A new array or manifest entry that readers can do without does not.

Pages are numbered in the order of their ids. An `*_offsets` array has one more entry than it has
items: item i runs from entry i to entry i + 1.

By page
  ids, id_offsets          each page's id, in UTF-8
  urls, url_offsets        its URL, or else its id; left out where no page has a URL of its own
  page_hashes              a 64-bit hash of its document less `last_modified`, to compare builds by
  sites                    its origin, as an index into the manifest's "sites"; "" if it has none
  web_pages                whether it has blocks, as HTML does
  filetypes                its metadata's, as an index into the manifest's "filetypes"; "" if it has
                           none. Left out where no page has one
  text_offsets             its packed Document, less the links, in the stream of stored text
  languages                its language, as an index into the manifest's "languages"
  groups                   the first of its copies, versions and translations, or -1; empty if all
                           are -1
  FIELD_lengths            the positions that a field takes, such as `title_lengths`
  FIELD_scales             the field's weight over its norm, roughly: only explanations use it.
                           Both are left out for `aside` in a generation that is older than it
  pagerank, boost          its PageRank, and what that multiplies its cosine by
  inlinks                  the weights of the links to it, summed
  prose                    the share of its content that is not rows of links, in 255ths
  section_offsets, sections     its SECTIONs, in order
  landmark_offsets, landmarks   its LANDMARKs, in order; left out in an older generation
  name_offsets, names      its NAMEs, whose words are in `name_terms`
  link_offsets, link_targets, link_weights      the link graph, as compressed sparse rows
  vectors, vector_offsets  its embeddings, a byte for each dimension, where a semantic model is set

Metadata, left out where no page has any
  days, times              by page, its date: the day as it is written, such as 20250331, or 0; and
                           its Unix time, or NO_TIME
  values, value_offsets    each field's distinct values, in the order of their `value_key`. The
                           manifest's "fields" gives each field's first value, and its last plus one
  value_pages, value_page_offsets      the pages that have each value, ascending

Stored text
  frames, frame_offsets    Zstandard frames of the stream
  frame_starts             where each frame starts in the stream, then the stream's length

By term (`indexer.analysis.terms` says how a term is spelt, and which bucket it is in)
  bucket_terms             offsets of each bucket's terms
  terms, term_offsets      the term, then the words that gave it, commonest first, each ended by NUL
  term_counts              how often it occurs in all titles, texts and asides
  term_runs, term_postings offsets of its term blocks and of its postings
  champions                by ascending term, the best-known pages that have it in a name
  peak_units               what a block max of 1 stands for in its term blocks

Postings. Pages are cut into blocks of at most 255, and a term block is one term's postings in one
block. On disk a block is named "range", a term block "run", and a block max "peak".
  range_offsets            the pages of each block
  runs                     the term blocks: the block, ascending within a term; how many postings;
                           and the block max, a bound on their weights times their pages' boosts
  postings                 page within the block; a bit for each of the term's words that the page
                           has (the eighth stands for all later ones); and the page's weight for
                           the term, in the manifest's "weight_unit"
  positions                for each posting, the gaps between its positions. A page's fields follow
                           one another in one sequence, which starts at 1 and skips one between
                           text blocks. A gap is bytes of MORE and seven bits, lowest first, then
                           one of six bits, with NEXT set unless it ends the posting.
  position_marks           where every MARK_EVERY-th posting's positions start, then their length
"""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

FORMAT = 3
LAST_FORM = 7
MORE, NEXT = 0x80, 0x40
MARK_EVERY = 32
LANDMARK_EVERY = 4096
NO_TIME = -(1 << 62)
INT8_SCALE = 254  # the length of a stored vector; no part of a useful one is over half of it

Array = NDArray[Any]


class Field(IntEnum):
    TITLE = 0
    HEADINGS = 1
    BODY = 2
    FRAGMENTS = 3
    ANCHORS = 4
    URL = 5
    ASIDE = 6  # text that is on the page but is not its content

    def array(self, kind: str) -> str:
        return f"{self.name.lower()}_{kind}"


SECTION = np.dtype(
    [
        ("start", "<u4"),  # the byte of the page's text at which its heading starts
        ("block", "<u4"),  # that heading's number among the page's blocks
        ("heading", "<u4"),  # the position of its heading's first word
        ("body", "<u4"),  # and of its text's
        ("fragment", "<u4"),  # the first of the page's fragments that point at its heading
        ("fragments", "u1"),  # how many do
        ("level", "u1"),  # its heading's Role
        ("length", "u1"),  # the positions that its heading takes
        ("words", "u1"),  # those of them that are neither stop words nor numbers
    ]
)
# The first block to start in each LANDMARK_EVERY bytes of a page, but for the first of those: its
# byte, its number, and the positions that the page's headings and its text have reached there.
# With these, a snippet is cut from a very long section without unpacking all of it.
LANDMARK = np.dtype([("start", "<u4"), ("block", "<u4"), ("heading", "<u4"), ("body", "<u4")])
# A title, a URL's last part or an anchor text: where its entries in `name_terms` start, how many
# links use it, how many entries it has, and its Field.
NAME = np.dtype([("first", "<u4"), ("uses", "<u2"), ("size", "u1"), ("field", "u1")])
# A word of a name, or a part of the word before. Its share of the name is in 255ths.
NAME_TERM = np.dtype([("term", "<u4"), ("share", "u1"), ("is_word", "u1")])
CHAMPION = np.dtype([("term", "<u4"), ("page", "<u4")])


def posting_type(exact: bool) -> np.dtype[np.void]:
    return np.dtype([("page", "u1"), ("forms", "u1"), ("weight", "<f4" if exact else "<u2")])


def term_block_type(last_block: int) -> np.dtype[np.void]:
    wide = last_block > 0xFFFF
    return np.dtype([("range", "<u4" if wide else "<u2"), ("postings", "u1"), ("peak", "u1")])


def offsets(lengths: Array) -> Array:
    """The offsets of items of these lengths, laid end to end."""
    result = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=result[1:])
    return result


def spread(starts: Array, ends: Array) -> Array:
    """All the numbers of these intervals."""
    lengths = ends.astype(np.int64) - starts
    edges = offsets(lengths)
    return np.arange(edges[-1]) + np.repeat(starts - edges[:-1], lengths)  # type: ignore[no-any-return]


def order_of(keys: Array) -> Array:
    """A stable `argsort` of keys that fit 32 bits, several times faster."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def narrowed(numbers: Array) -> Array:
    return numbers.astype(np.min_scalar_type(numbers.max()))


def compact(ascending: Array) -> Array:
    """Offsets in 32 bits, where they fit."""
    return ascending.astype(np.uint32 if ascending[-1] < 1 << 32 else np.int64)
