"""The compiled matcher: what `conditions.Matcher` finds, without decoding every position."""

from array import array
from functools import cached_property
from typing import Any

import numpy as np

from orbcore.jit import I64, U64, prepared
from orbcore.store.generations import Generation
from orbcore.store.layout import Array, Field
from searcher import deadline
from searcher.query.analysis import Analyser, Token
from searcher.query.clauses import Clause
from searcher.readers.columns import Columns
from searcher.readers.terms import MATCH
from searcher.readers.wordlist import WordList
from searcher.scoring.blocks import (
    FINDS,
    IndexArrays,
    bound_blocks,
    kernel_view,
    read_clauses,
)
from searcher.scoring.clock import CHECK_EVERY, is_past
from searcher.scoring.conditions import Matcher
from searcher.scoring.phrases import PhraseQuery, has_phrases, phrase_steps

TERMS_BETWEEN_CHECKS = 1000


class CompiledMatcher(Matcher):
    def __init__(
        self,
        generation: Generation,
        analyser: Analyser,
        words: WordList,
        columns: Columns,
        present: Array,
    ) -> None:
        super().__init__(generation, analyser, words, columns, present)
        self.arrays = IndexArrays.of(generation)
        self._title_lengths = kernel_view(generation[Field.TITLE.array("lengths")].astype(np.int32))
        self._no_limits = self._title_lengths[:0]

    def warm_up(self) -> None:
        super().warm_up()
        _ = self._mark_pages, self._mark_few, self._mark_phrase

    def which_have(self, matches: bytes, pages: Array) -> Array:
        found = np.zeros(len(pages), bool)
        self._mark_few(matches, pages, found, self.arrays)
        return found

    def _having(self, numbers: Array) -> Array:
        found = np.zeros(len(self.present), bool)
        for start in range(0, len(numbers), TERMS_BETWEEN_CHECKS):
            deadline.check()
            terms = numbers[start : start + TERMS_BETWEEN_CHECKS].astype(np.int64)
            self._mark_pages(terms, found, self.arrays)
        return found

    def _with_positions(self, words: list[Token], among: Array, in_title: bool) -> Array:
        if len(words) == 1:  # a page may have several of a prefix's terms, so each is tried alone
            phrases = [[MATCH.pack(*match)] for match in MATCH.iter_unpack(words[0].matches)]
        else:
            phrases = [[word.matches for word in words]]
        limits = self._title_lengths if in_title else self._no_limits
        order, found = phrase_steps(words), np.zeros_like(among)
        for phrase in phrases:
            clauses = {matches: number for number, matches in enumerate(dict.fromkeys(phrase))}
            rows = b"".join(Clause(matches, 0, 0, 0, 0).row for matches in clauses)
            steps = array("q", [n for place in order for n in (clauses[phrase[place]], place, 0)])
            self._mark_phrase(
                rows, steps.tobytes(), limits, deadline.current(), among, found, self.arrays
            )
            deadline.check()
        return found

    # These are loaded on first use, as most queries need none.

    @cached_property
    def _mark_pages(self) -> Any:
        return prepared(mark_pages, np.zeros(0, np.int64), self.present, self.arrays)

    @cached_property
    def _mark_few(self) -> Any:
        return prepared(mark_few, b"", np.zeros(0, np.int64), self.present, self.arrays)

    @cached_property
    def _mark_phrase(self) -> Any:
        masks = self.present, self.present
        return prepared(mark_phrase, b"", b"", self._no_limits, 0.0, *masks, self.arrays)


def mark_pages(terms: Any, found: Any, index: IndexArrays) -> None:
    """Set `found` for the pages that have any of the terms."""
    offsets, postings = index.term_block_offsets, index.postings
    for term in terms:
        start = U64(index.term_postings[term])
        for at in range(U64(offsets[term]), U64(offsets[term + 1])):
            first_page = U64(index.block_offsets[index.term_blocks[at].range])
            end = start + U64(index.term_blocks[at].postings)
            for posting in range(start, end):
                found[first_page + U64(postings[posting].page)] = True
            start = end


def mark_few(matches: Any, pages: Any, found: Any, index: IndexArrays) -> None:
    """Set `found` for those of some ascending pages that have any of the matches' terms."""
    for match in np.frombuffer(matches, np.int64):
        term, row = match & 0xFFFFFFFF, 0
        start = I64(index.term_postings[term])
        for at in range(
            U64(index.term_block_offsets[term]), U64(index.term_block_offsets[term + 1])
        ):
            block, size = index.term_blocks[at].range, I64(index.term_blocks[at].postings)
            posting, start = start, start + size
            while row < len(pages) and pages[row] < I64(index.block_offsets[block + 1]):
                slot = pages[row] - I64(index.block_offsets[block])
                while posting < start - 1 and index.postings[U64(posting)].page < slot:
                    posting += 1
                found[row] |= index.postings[U64(posting)].page == slot
                row += 1


def mark_phrase(
    rows: Any, packed_steps: Any, limits: Any, until: float, among: Any, found: Any,
    index: IndexArrays,
) -> None:  # fmt: skip
    """Set `found` for the pages of `among` that have a phrase. If there are `limits`, it must end
    by the page's limit. Stops early once the deadline `until` has passed."""
    numbers = np.frombuffer(packed_steps, np.int64)
    steps = numbers.reshape(len(numbers) // 3, 3)
    terms, _, _ = read_clauses(rows, numbers[:0], index.term_postings, index.max_units)
    open_blocks = np.ones(len(index.block_boosts), np.bool_)
    _, heads, links, order = bound_blocks(
        terms, FINDS, open_blocks, index.term_block_offsets, index.term_blocks
    )
    query = PhraseQuery(steps, terms, links, np.empty((len(steps), 2), I64))
    for turn, block in enumerate(order):
        if turn % CHECK_EVERY == 0 and is_past(until):
            return
        first_page = I64(index.block_offsets[block])
        for slot in range(I64(index.block_offsets[block + 1]) - first_page):
            page = U64(first_page + slot)
            if among[page] and not found[page] and has_phrases(query, slot, heads[block], index):
                found[page] = not len(limits) or query.cursors[:, 1].max() <= limits[page]
