"""All the words of a build and their terms. Each distinct word is analysed once."""

from itertools import islice
from typing import NamedTuple

import numpy as np

from indexer.analysis.terms import (
    IDENTIFIER_BYTE,
    IS_SEPARATOR,
    STEM,
    Language,
    analysed_as,
    hash_terms,
    terms_of,
)
from indexer.analysis.tokens import GAP, PART, TAIL, UNACCENTED, WHOLE, WORD
from indexer.invert.words import Words
from indexer.strings.spans import Spans
from indexer.strings.table import StringTable
from orbcore.jit import compiled
from orbcore.store.generations import GenerationWriter
from orbcore.store.layout import LAST_FORM, Array, compact, offsets, order_of

# A tag says how a word is analysed. From FIRST_LANGUAGE on, each language has two: one for its
# words, and one for those words without accents.
NO_TERM, IDENTIFIERS, FIRST_LANGUAGE = range(3)
TERMS_PER_BUCKET = 2

_hash_terms = compiled(hash_terms)


class Lexicon(NamedTuple):
    """The part of the vocabulary that one shard uses."""

    terms: Array  # ascending
    stems: Array  # by term: whether it counts in a page's norm
    word_terms: Array  # by word: its index into `terms`, or -1
    word_forms: Array  # by word: which of its term's words it is
    occurrences: Array  # by term


class Vocabulary:
    def __init__(self, languages: list[str], stemmer: str) -> None:
        codes = sorted(set(map(analysed_as, languages)))
        self._languages = [Language.of(code, stemmer) for code in codes]
        self.tags = np.zeros((len(languages), TAIL + 1), np.uint16)
        for row, language in zip(self.tags, languages, strict=True):
            tag = FIRST_LANGUAGE + 2 * codes.index(analysed_as(language))
            row[[WORD, PART, UNACCENTED, GAP, WHOLE, TAIL]] = (
                tag, tag, tag + 1, NO_TERM, IDENTIFIERS, IDENTIFIERS,
            )  # fmt: skip
        self._words, self._terms = StringTable(1 << 16), StringTable(1 << 16)
        self._counts = np.zeros(0, np.int64)
        self._new_terms: list[Array] = []

    @property
    def count(self) -> int:
        return self._terms.count

    def add(self, words: Words) -> Array:
        """Add a shard's words, and return their numbers."""
        known = self._words.count
        numbers = self._words.add(words.strings, words.tags)
        if self._words.count > len(self._counts):
            self._counts = np.append(self._counts, np.zeros(self._words.count, np.int64))
        self._counts[numbers] += words.counts

        fresh, tags = self._words.strings[known:], self._words.tags[known:]
        # Words in ASCII are grouped apart, as folding has nothing to do for them.
        groups = 2 * tags.astype(int) + ~fresh.are_ascii()
        order = order_of(groups)[np.count_nonzero(tags == NO_TERM) :]
        texts = iter(fresh[order].joined(0).data.tobytes().decode(errors="ignore").split("\0"))
        spelt: list[str] = []
        for group, count in zip(*np.unique(groups[order], return_counts=True), strict=True):
            spelt += self._analyse(list(islice(texts, count)), int(group) // 2)
        data = np.frombuffer(bytearray("\0".join([*spelt, ""]), "utf-8"), np.uint8)
        ends = np.flatnonzero(data == 0)
        terms = Spans(data, np.append(0, ends + 1)[:-1], ends)
        # Back in the order of the text, so that numbers do not depend on where shards end.
        chosen = order_of(order)
        chosen = chosen[terms.lengths[chosen] > 0]
        self._new_terms.append(np.full(len(fresh), -1, np.int32))
        self._new_terms[-1][order[chosen]] = self._terms.add(terms[chosen])
        return numbers

    def finish(self) -> None:
        """Number the terms by bucket, and rank each one's words, now that all are counted."""
        self._words.close()
        self._terms.close()
        buckets, count = np.empty(self.count, np.int64), self.count // TERMS_PER_BUCKET + 1
        _hash_terms(self._terms.strings.joined(0).data, IS_SEPARATOR, count, buckets)
        self._bucket_terms = offsets(np.bincount(buckets, minlength=count))
        by_bucket = order_of(buckets)
        self._spellings = spelt = self._terms.strings[by_bucket]
        numbers = np.full(self.count + 1, -1, np.int32)
        numbers[by_bucket] = np.arange(self.count)
        self._word_terms = terms = numbers[np.concatenate(self._new_terms)]
        by_count = order_of(-np.minimum(self._counts[: len(terms)], 1 << 30))
        order = by_count[order_of(terms[by_count])]
        self._by_term = order[np.count_nonzero(terms < 0) :]
        self._term_words = offsets(np.bincount(terms[self._by_term], minlength=self.count))
        rank = np.arange(len(self._by_term)) - self._term_words[terms[self._by_term]]
        self._word_forms = np.zeros(len(terms), np.uint8)
        self._word_forms[self._by_term] = np.minimum(rank, LAST_FORM)
        marks = spelt.data[np.minimum(spelt.starts + 2, spelt.ends - 1)]
        self._stems = (spelt.data[spelt.starts] != IDENTIFIER_BYTE) & (marks == ord(STEM))

    def lexicon(self, numbers: Array, counts: Array) -> Lexicon:
        """Of the words with these numbers, each of which occurs so often."""
        own = self._word_terms[numbers]
        order = order_of(own)
        is_new = np.diff(own[order], prepend=-1) > 0
        terms, local = own[order[is_new]], np.empty(len(own), np.int32)
        local[order] = np.cumsum(is_new) - 1
        occurrences = np.bincount(local + 1, counts)[1:].astype(np.uint32)
        return Lexicon(terms, self._stems[terms], local, self._word_forms[numbers], occurrences)

    def terms_of(self, numbers: Array) -> Array:
        return self._word_terms[numbers]  # type: ignore[no-any-return]

    def stems_of(self, numbers: Array) -> Array:
        """Each word's term if that is a stem, or else -1."""
        terms = self._word_terms[numbers]
        return np.where(np.append(self._stems, False)[terms], terms, -1)

    def write(self, writer: GenerationWriter) -> None:
        terms, words = self._spellings, self._words.strings[self._by_term]
        word_edges, term_edges = offsets(words.lengths + 1), offsets(terms.lengths + 1)
        edges = term_edges + word_edges[self._term_words]
        data = np.zeros(edges[-1], np.uint8)
        terms.copy_to(data, edges)
        words.copy_to(data, word_edges[:-1] + term_edges[self._word_terms[self._by_term] + 1])
        writer.append("terms", data)
        writer.append("term_offsets", compact(edges))
        writer.append("bucket_terms", self._bucket_terms.astype(np.int32))

    def _analyse(self, words: list[str], tag: int) -> list[str]:
        language, unaccented = divmod(max(tag - FIRST_LANGUAGE, 0), 2)
        kind = WHOLE if tag == IDENTIFIERS else UNACCENTED if unaccented else WORD
        return terms_of(words, kind, [self._languages[language]])
