"""Which pages meet a query's conditions, as masks over all pages."""

from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from indexer.analysis.tokens import WHOLE
from orbcore.store.generations import Generation
from orbcore.store.layout import Array, Field
from searcher import deadline
from searcher.caching import cached_method
from searcher.query.analysis import Analyser, Token
from searcher.query.tree import (
    And,
    AnyOf,
    Filter,
    Group,
    Node,
    Not,
    Or,
    Phrase,
    Prefix,
    Text,
    Without,
    is_loose,
)
from searcher.readers.columns import Columns
from searcher.readers.postings import (
    OWN_TEXT,
    POSITION_BITS,
    field_counts,
    fields_of,
    occurrences_of,
    pages_with,
    posting_of,
    postings_of,
)
from searcher.readers.terms import MATCH, numbers_of
from searcher.readers.wordlist import WordList
from searcher.scoring.filters import Filters

MAX_IN_TITLES = 200  # completions of `title:prefix*`, as each one's positions must be read
_PAGES = attrgetter("pages")


class Matcher:
    arrays: Any = None  # what compiled loops read, where they are used

    def __init__(
        self,
        generation: Generation,
        analyser: Analyser,
        words: WordList,
        columns: Columns,
        present: Array,
    ) -> None:
        self._generation, self._analyser, self._words = generation, analyser, words
        self._having_any = cached_method(self._having_any_word, 1)  # the same for each `-flag`
        self.filters = Filters(generation, columns)
        self.present = present  # the pages that the operator has not removed

    def warm_up(self) -> None:
        self.filters.warm_up()

    def meeting(self, conditions: Sequence[Node], among: Array) -> Array:
        for condition in conditions:
            among = self._matching(condition, among)
        return among

    def is_literal(self, before: str, operator: str, after: str) -> bool:
        """Whether pages hold what looks like an operator, as in `rm -rf` and `IS NOT NULL`."""
        if operator.startswith("-"):
            flags = [token for token in self._analyser.tokens(operator) if token.kind == WHOLE]
            if not flags or not flags[0].matches or not flags[0].text.startswith("-"):
                return False
            others = self._having_any(before)
            return not others.any() or bool((others & self.having(flags[0].matches)).any())
        # As operators, AND and OR find the pages that have them as text too. NOT would lose them.
        if not (shouted := (before + after).isupper()) and operator != "NOT":
            return False
        among = self.present if shouted else self._with_capital_not
        return bool(self._matching(Phrase(f"{before} {operator} {after}"), among).any())

    def _having_any_word(self, text: str) -> Array:
        words = self._analyser.words(" ".join(set(text.split())))
        return self.having(b"".join(word.matches for word in words))

    @cached_property
    def _with_capital_not(self) -> Array:
        """`cats NOT dogs` is not the prose `cats, not dogs`."""
        mask = np.zeros_like(self.present)
        for term, _, same_case, _ in MATCH.iter_unpack(self._analyser.words("NOT")[0].matches):
            pages, postings = postings_of(self._generation, term)
            mask[pages] |= postings["forms"] & same_case > 0
        return mask

    def _matching(self, node: Node, among: Array) -> Array:
        deadline.check()
        if not among.any():
            return among
        match node:
            case Text(text):
                return self._sequence(self._analyser.words(text), among)
            case Phrase(text, in_title):
                return self._sequence(self._analyser.words(text), among, in_title)
            case Prefix(text, False):
                return among & self._having(self._words.numbers_from(text))
            case Prefix(text, _):
                return self._sequence(
                    [self._analyser.completions(text, MAX_IN_TITLES)], among, True
                )
            case Filter(name, value):
                passing: Array = self.filters.mask(name, value)
                return among & passing
            case AnyOf(words):
                return among & self.having(b"".join(words))
            case Without(pages):
                return among & ~pages
            case Not(item):
                return among & ~self._matching(item, among) if self._has_words(item) else among
            case And(items):
                return self.meeting(items, among)
        strict = [item for item in node.items if not is_loose(item)]
        if not isinstance(node, Or):
            among = self.meeting(strict, among)
            if not node.items or any(not isinstance(item, Not) for item in strict):
                return among
        choices = [item for item in node.items if isinstance(node, Or) or is_loose(item)]
        if not (choices := list(filter(self._has_words, dict.fromkeys(choices)))):
            return among
        unmatched = among
        for item in choices:
            unmatched = unmatched & ~self._matching(item, unmatched)
        return among & ~unmatched

    def _has_words(self, node: Node) -> bool:
        """Punctuation alone neither requires nor excludes anything."""
        if isinstance(node, Text | Phrase):
            return bool(self._analyser.words(node.text))
        return not isinstance(node, And | Or | Group) or any(map(self._has_words, node.items))

    def has_in_text(self, term: int, page: int) -> bool:
        """Whether the page's own text has the term, and not only the links to it."""
        return bool(field_counts(self._generation, term, page)[OWN_TEXT].any())

    def which_have(self, matches: bytes, pages: Array) -> Array:
        """For each of a few ascending pages, whether it has any of the terms."""
        terms = numbers_of(matches)
        has = (
            any(posting_of(self._generation, term, page) is not None for term in terms)
            for page in pages.tolist()
        )
        return np.fromiter(has, bool, len(pages))

    def having(self, matches: bytes) -> Array:
        return self._having(np.array([*{*numbers_of(matches)}], np.int64))

    def _having(self, numbers: Array) -> Array:
        deadline.check()
        mask = np.zeros(self._generation.documents, bool)
        mask[pages_with(self._generation, numbers)] = True
        return mask

    def _sequence(self, words: list[Token], among: Array, in_title: bool = False) -> Array:
        """The pages where each of these words follows the one before."""
        for matches in dict.fromkeys(word.matches for word in sorted(words, key=_PAGES)):
            among = among & self.having(matches)
            if not among.any():
                return among
        if len(words) > 1 or (words and in_title):
            return self._with_positions(words, among, in_title)
        return among

    def _with_positions(self, words: list[Token], among: Array, in_title: bool) -> Array:
        """`among` has only pages with all the words."""
        starts = None
        for offset, word in sorted(enumerate(words), key=lambda pair: pair[1].pages):
            if not among.any():
                break
            deadline.check()
            found = np.concatenate(
                [occurrences_of(self._generation, term, among) for term in numbers_of(word.matches)]
            )
            if in_title:
                found = found[fields_of(self._generation, found) == Field.TITLE]
            starts = found - offset if starts is None else _common(starts, found - offset)
            among = np.zeros_like(among)
            among[starts + offset >> POSITION_BITS] = True
        return among


def _common(some: Array, others: Array) -> Array:
    """`np.isin` would import numpy.ma, which slows a one-shot search."""
    others = np.sort(others)
    return some[others.searchsorted(some) < others.searchsorted(some, "right")]
