"""Which pages meet a query's conditions, as masks over all pages."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from indexer.analysis.tokens import WHOLE
from searcher.query.analysis import Analyser, form_bits
from searcher.query.syntax import (
    Both,
    Either,
    Filter,
    Node,
    Not,
    Phrase,
    Prefix,
    Text,
    is_loose,
)
from searcher.reading.postings import (
    POSITION_BITS,
    field_counts,
    fields_of,
    occurrences_of,
    pages_with,
    postings_of,
)
from searcher.reading.terms import Term
from searcher.reading.wordlist import WordList
from searcher.scoring.filters import Filters
from store.generations import Generation
from store.layout import Array, Field

MOST_IN_TITLES = 200  # completions of `title:prefix*`, as each one's positions must be read


class Matcher:
    def __init__(
        self, generation: Generation, analyser: Analyser, words: WordList, present: Array
    ) -> None:
        self._generation, self._analyser, self._words = generation, analyser, words
        self._having_any = lru_cache(1)(self._having_any_word)  # asked again for each flag
        self.filters = Filters(generation)
        self.present = present  # the pages that the operator has not removed

    def meeting(self, conditions: Sequence[Node], among: Array) -> Array:
        for condition in conditions:
            among = self._matching(condition, among)
        return among

    def is_literal(self, before: str, operator: str, after: str) -> bool:
        """Whether pages hold what looks like an operator, as in `rm -rf` and `IS NOT NULL`."""
        if operator.startswith("-"):
            flags = [token for token in self._analyser.tokens(operator) if token.kind == WHOLE]
            if not flags or not flags[0].terms or not flags[0].text.startswith("-"):
                return False
            others = self._having_any(before)
            return not others.any() or bool(
                others[pages_with(self._generation, _numbers(flags[0].terms))].any()
            )
        phrase = Phrase(f"{before} {operator} {after}")
        if (before + after).isupper():
            return bool(self._matching(phrase, self.present).any())
        # As operators, AND and OR find the pages that have them as text too. NOT would lose them.
        return operator == "NOT" and bool(self._matching(phrase, self._with_capital_not).any())

    def _having_any_word(self, text: str) -> Array:
        words = self._analyser.words(" ".join(set(text.split())))
        return self.having([term for word in words for term in word.terms])

    @cached_property
    def _with_capital_not(self) -> Array:
        """`cats NOT dogs` is not the prose `cats, not dogs`."""
        mask = np.zeros_like(self.present)
        for term in self._analyser.words("NOT")[0].terms:
            pages, postings = postings_of(self._generation, term.number)
            mask[pages] |= postings["forms"] & form_bits(term, "NOT")[1] > 0
        return mask

    def _matching(self, node: Node, among: Array) -> Array:
        match node:
            case Text(text):
                return self._sequence([word.terms for word in self._analyser.words(text)], among)
            case Phrase(text, in_title):
                return self._sequence(
                    [word.terms for word in self._analyser.words(text)], among, in_title
                )
            case Prefix(text, False):
                return among & self._having(self._words.numbers_from(text))
            case Prefix(text, _):
                return self._sequence([self._words.terms_from(text, MOST_IN_TITLES)], among, True)
            case Filter(name, value):
                return among & self.filters.mask(name, value)
            case Not(item):
                return among & ~self._matching(item, among) if self._has_words(item) else among
            case Both(items):
                return self.meeting(items, among)
        strict = [item for item in node.items if not is_loose(item)]
        if not isinstance(node, Either):
            among = self.meeting(strict, among)
            if not node.items or any(not isinstance(item, Not) for item in strict):
                return among
        choices = [item for item in node.items if isinstance(node, Either) or is_loose(item)]
        found = [self._matching(item, among) for item in choices if self._has_words(item)]
        return np.logical_or.reduce(found) if found else among

    def _has_words(self, node: Node) -> bool:
        """Mere punctuation is no condition: it neither asks for nor rules out anything."""
        if isinstance(node, Text | Phrase):
            return bool(self._analyser.words(node.text))
        return isinstance(node, Prefix | Filter | Not) or any(map(self._has_words, node.items))

    def has_in_text(self, term: Term, page: int) -> bool:
        """Whether a page says it itself, rather than only the links to it."""
        return bool(field_counts(self._generation, term.number, page)[: Field.BODY + 1].any())

    def having(self, terms: list[Term]) -> Array:
        return self._having(_numbers(terms))

    def _having(self, numbers: Array) -> Array:
        mask = np.zeros(self._generation.documents, bool)
        mask[pages_with(self._generation, numbers)] = True
        return mask

    def _sequence(self, slots: list[list[Term]], among: Array, in_title: bool = False) -> Array:
        """The pages where some term of each slot follows some term of the slot before."""
        for terms in sorted(slots, key=_pages):
            among = among & self.having(terms) if among.any() else among
        if len(slots) + in_title < 2:
            return among
        starts = None
        for offset, terms in sorted(enumerate(slots), key=lambda slot: _pages(slot[1])):
            if not among.any():
                break
            found = np.concatenate(
                [occurrences_of(self._generation, term.number, among) for term in terms]
            )
            if in_title:
                found = found[fields_of(self._generation, found) == Field.TITLE]
            starts = found - offset if starts is None else starts[np.isin(starts + offset, found)]
            among = np.zeros_like(among)
            among[starts + offset >> POSITION_BITS] = True
        return among


def _numbers(terms: list[Term]) -> Array:
    return np.array(list({term.number for term in terms}), int)


def _pages(terms: list[Term]) -> int:
    return sum(term.pages for term in terms)
