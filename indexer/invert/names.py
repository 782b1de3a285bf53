"""What each page is called: its title, the last part of its URL, and its commonest anchor texts.

A word's share of a name goes by its IDF among its site's names of that kind, so the words that all
of a site's titles end in count for nothing.
"""

from typing import NamedTuple

import numpy as np

from indexer.invert.pieces import Pieces
from indexer.shard import Shard
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import (
    CHAMPION,
    NAME,
    NAME_TERM,
    Array,
    Field,
    compact,
    offsets,
    spread,
)

MAX_NAME_TOKENS = 60
DOUBT = 0.5  # bits added to each name, so that one of only common words cannot be covered whole
CHAMPIONS = 8  # pages kept for each term
LEAST_CHAMPION_SHARE = 0.25


class Names(NamedTuple):
    pages: Array
    fields: Array
    uses: Array
    sizes: Array  # in tokens
    tokens: Array  # as in a `Stream`


def names_of(shard: Shard, pieces: Pieces, tokens: Array, token_edges: Array) -> Names:
    chosen, uses = pieces.names
    starts = token_edges[chosen]
    ends = np.minimum(token_edges[chosen + 1] - 1, starts + MAX_NAME_TOKENS)
    pages, fields = np.divmod(pieces.places[chosen], len(Field))
    return Names(
        (shard.first + pages).astype(np.int32), fields.astype(np.uint8), uses.astype(np.int32),
        (ends - starts).astype(np.uint8), tokens[spread(starts, ends)],
    )  # fmt: skip


def with_terms(names: Names, stems: Array, all_terms: Array) -> Names:
    """Each token's word becomes its term. `stems` has each word's, or -1 if it is no stem, and such
    a word is dropped with its parts. A stop word that ends a URL stays, as in `/about`."""
    terms, starts_word = stems[names.tokens >> 1], names.tokens & 1
    lasts = offsets(names.sizes)[1:][(names.fields == Field.URL) & (names.sizes > 0)] - 1
    lasts = lasts[starts_word[lasts] > 0]
    terms[lasts] = all_terms[names.tokens[lasts] >> 1]
    is_word_kept = np.append(False, terms[starts_word > 0] >= 0)[np.cumsum(starts_word)]
    kept = is_word_kept & (terms >= 0)
    sizes = np.diff(offsets(kept)[offsets(names.sizes)]).astype(np.uint8)
    return names._replace(sizes=sizes, tokens=(terms << 1 | starts_word)[kept])


def write_names(parts: list[Names], sites: Array, inlinks: Array, writer: GenerationWriter) -> None:
    names = Names(*map(np.concatenate, zip(*parts, strict=True)))
    owners = np.repeat(np.arange(len(names.sizes), dtype=np.int32), names.sizes)
    terms, is_word = names.tokens >> 1, names.tokens & 1 > 0
    shares = np.zeros(len(terms), np.float32)
    shares[is_word] = _word_shares(names, owners[is_word], terms[is_word], sites)
    words = np.cumsum(is_word, dtype=np.int32) - 1
    parts_of_word = np.bincount(words, ~is_word)[words[~is_word]]
    shares[~is_word] = shares[is_word][words[~is_word]] / parts_of_word

    table, entries = np.zeros(len(names.sizes), NAME), np.zeros(len(terms), NAME_TERM)
    table["first"], table["size"] = offsets(names.sizes)[:-1], names.sizes
    table["field"], table["uses"] = names.fields, np.minimum(names.uses, 0xFFFF)
    entries["term"], entries["share"], entries["is_word"] = terms, np.round(shares * 255), is_word
    writer.put("name_offsets", compact(offsets(np.bincount(names.pages, minlength=len(sites)))))
    writer.append("names", table)
    writer.append("name_terms", entries)
    chosen = is_word & (shares >= LEAST_CHAMPION_SHARE)
    pages = names.pages[owners[chosen]]
    writer.append("champions", _champions(terms[chosen], pages, shares[chosen], inlinks))


def _word_shares(names: Names, owners: Array, terms: Array, sites: Array) -> Array:
    kinds = sites[names.pages].astype(np.int64) * len(Field) + names.fields
    pairs = kinds[owners] << 32 | terms
    _, places, counts = np.unique(pairs, return_inverse=True, return_counts=True)
    rarity = (np.bincount(kinds)[kinds[owners]] + 1) / counts[places]
    idf = np.log2(np.maximum(rarity, 1))
    return idf / (np.bincount(owners, idf)[owners] + DOUBT)


def _champions(terms: Array, pages: Array, shares: Array, inlinks: Array) -> Array:
    """For each term, the best-known pages that it names."""
    order = np.lexsort((-shares * np.log2(2 + inlinks[pages]), terms))
    terms, pages = terms[order], pages[order]
    firsts = np.sort(np.unique(terms.astype(np.int64) << 32 | pages, return_index=True)[1])
    terms, pages = terms[firsts], pages[firsts]
    best = np.arange(len(terms)) - np.searchsorted(terms, terms) < CHAMPIONS
    champions = np.zeros(np.count_nonzero(best), CHAMPION)
    champions["term"], champions["page"] = terms[best], pages[best]
    return champions
