"""The compiled scorer. It returns what `plain` does, but skips the ranges that cannot matter."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from orbcore.jit import prepared
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher.query.analysis import Analyser, Token
from searcher.query.clauses import NONE, Clause
from searcher.query.plan import Plan
from searcher.query.tree import And, Filter, Group, Node, Not, Or, Phrase, Text
from searcher.readers.pages import Pages
from searcher.scoring.blocks import FINDS, FIRST_REQUIRED, FORBIDDEN, MAX_REQUIRED
from searcher.scoring.conditions import Matcher
from searcher.scoring.exhaustive import ExhaustiveScorer, Top
from searcher.scoring.topk import ARRAYS, top_k

REMEMBERED_FILTERS = 32


class BlockMaxScorer(ExhaustiveScorer):
    def __init__(
        self, generation: Generation, pages: Pages, matcher: Matcher, analyser: Analyser
    ) -> None:
        super().__init__(generation, pages, matcher)
        self._analyser, self._range_starts = analyser, generation["range_offsets"][:-1]
        self._filtered = lru_cache(REMEMBERED_FILTERS)(self._passing)
        self._everywhere = self._filtered(())
        range_boosts = np.maximum.reduceat(generation["boost"], self._range_starts)
        # Memoryviews are handed over much faster than arrays, but cannot hold records.
        arrays = [range_boosts, *(np.ascontiguousarray(generation[name]) for name in ARRAYS)]
        for one in arrays:
            one.flags.writeable = False  # as those that are mapped, so that one version serves all
        self._arrays: list[Any] = [one if one.dtype.names else one.data for one in arrays]
        self._top_k = prepared(top_k, b"", b"", 0, 0.0, *self._everywhere, *self._arrays)

    def top(self, plan: Plan, k: int) -> Top:
        clauses, marks, (allowed, ranges) = plan.clauses, b"", self._everywhere
        if plan.conditions:
            conditions = _Conditions(self._analyser, plan.conditions)
            if plan.finds_all and not (conditions.required and clauses):
                return super().top(plan, k)  # a hit need have no term, so none bounds the search
            clauses, marks = conditions.marking(clauses)
            allowed, ranges = self._filtered(conditions.filters)
            if conditions.others:
                allowed = self._matcher.meeting(conditions.others, allowed)
        rows = b"".join([clause.row for clause in clauses])
        k = k if k < len(allowed) else len(allowed)
        pages, ids, scores = self._top_k(rows, marks, k, plan.scale, allowed, ranges, *self._arrays)
        return pages.tolist(), str(ids, "utf-8").split("\n")[:-1], scores.tolist()

    def _passing(self, filters: tuple[Node, ...]) -> tuple[Array, Array]:
        """Which pages pass some filters, and which ranges have any that do."""
        allowed = self._matcher.meeting(filters, self._matcher.present)
        return allowed, np.logical_or.reduceat(allowed, self._range_starts)


class _Conditions:
    """A query's conditions, sorted into what the kernel checks, filters, and all else."""

    __slots__ = "_bits", "_steps", "_words", "filters", "others", "required"

    def __init__(self, analyser: Analyser, conditions: Sequence[Node]) -> None:
        self._words, self.required = analyser.words, 0
        self._bits: dict[bytes, int] = {}  # by a word's matches
        self._steps: list[
            tuple[bytes, int, int]
        ] = []  # the words of phrases, as `has_phrases` says
        self.filters: tuple[Node, ...] = ()
        self.others: list[Node] = []
        waiting = list(conditions)
        for node in waiting:
            if type(node) is And:
                waiting += node.items
            elif type(node) is Filter or (type(node) is Not and type(node.item) is Filter):
                self.filters += (node,)
            elif not self._take(node):
                self.others.append(node)

    def marking(self, clauses: list[Clause]) -> tuple[list[Clause], bytes]:
        """The clauses, with one for each word that they lack, and their marks for the kernel."""
        bits, words = self._bits.copy(), [clause.matches for clause in clauses]
        marks = [bits.pop(word, 0) for word in words]
        if bits:
            clauses = clauses + [Clause(word, 0, 0, 0, 0, NONE) for word in bits]
            words += bits
            marks += bits.values()
        for word, place, first in self._steps:
            marks += words.index(word), place, first
        return clauses, array("q", marks).tobytes()

    def _take(self, node: Node) -> bool:
        bits = self._bits
        if type(node) is Not:
            unwanted = self._choice(node.item)
            for word in unwanted:
                bits[word.matches] = bits.get(word.matches, 0) | FORBIDDEN
            return bool(unwanted)
        sequence = self._sequence(node)
        words = sequence or self._choice(node)
        if not 0 < len(words) <= MAX_REQUIRED - self.required:
            return False
        for word in words:
            bits[word.matches] = bits.get(word.matches, 0) | FINDS | FIRST_REQUIRED << self.required
            self.required += bool(sequence)  # the words of a choice share one bit
        self.required += not sequence
        if len(sequence) > 1:  # rarest first, so that a common word's positions are seldom read
            order = sorted([(word.pages, place, word.matches) for place, word in enumerate(words)])
            first = len(self._steps)
            self._steps += [(word, place, first) for _, place, word in order]
        return True

    def _sequence(self, node: Node) -> list[Token]:
        """The words of a node that asks for them one after another."""
        if type(node) is Text or (type(node) is Phrase and not node.in_title):
            return self._words(node.text)
        return []

    def _choice(self, node: Node) -> list[Token]:
        """The words of a node that asks for any one of them."""
        if type(node) is not Or and type(node) is not Group:
            return words if len(words := self._sequence(node)) == 1 else []
        choices = []
        for item in node.items:
            if type(item) is not Text or len(words := self._words(item.text)) != 1:
                return []
            choices += words
        return choices
