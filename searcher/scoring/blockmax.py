"""The compiled scorer. It returns what `exhaustive` does, but skips blocks that cannot matter."""

from array import array
from collections.abc import Sequence
from math import inf

import numpy as np

from orbcore.jit import prepared
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from searcher import deadline
from searcher.caching import cached_method
from searcher.query.analysis import Analyser, Token
from searcher.query.clauses import NONE, Clause
from searcher.query.plan import Plan
from searcher.query.tree import And, AnyOf, Group, Node, Not, Or, Phrase, Text, is_filter
from searcher.scoring.blocks import FINDS, FIRST_REQUIRED, FORBIDDEN, MAX_REQUIRED
from searcher.scoring.exhaustive import ExhaustiveScorer, Top
from searcher.scoring.matching import CompiledMatcher
from searcher.scoring.phrases import phrase_steps
from searcher.scoring.topk import top_k

CACHED_FILTERS = 32
# Conditions that the kernel cannot check are first tried on this many best pages for each hit
# wanted. That is enough where many pages meet them, which is when trying all pages is slow.
OVERSAMPLING = 16


class BlockMaxScorer(ExhaustiveScorer):
    def __init__(
        self, generation: Generation, matcher: CompiledMatcher, analyser: Analyser
    ) -> None:
        super().__init__(generation, matcher)
        self._analyser, self._arrays = analyser, matcher.arrays
        self._block_starts = generation["range_offsets"][:-1]
        self._filtered = cached_method(self._passing, CACHED_FILTERS)
        self._everywhere = self._filtered(())
        self._top_k = prepared(top_k, b"", b"", 0, 0.0, 0.0, *self._everywhere, self._arrays)

    def top(self, plan: Plan, k: int, among: Array | None = None) -> Top:
        if not plan.conditions:
            return self._top(plan.clauses, b"", k, plan.scale, self._only(among, *self._everywhere))
        if plan.finds_all and not plan.clauses:
            return super().top(plan, k, among)
        conditions = _Conditions(self._analyser, plan.conditions)
        # As in `cat OR site:a.org`, a hit may have no term. The kernel then finds all that do.
        may_lack_terms = plan.finds_all and not conditions.required
        clauses, packed = conditions.packed(plan.clauses, FINDS if may_lack_terms else 0)
        allowed, blocks = self._only(among, *self._filtered(conditions.filters))

        if conditions.others:
            if k * OVERSAMPLING < len(allowed):
                sample = self._top(clauses, packed, k * OVERSAMPLING, plan.scale, (allowed, blocks))
                top = self._meeting(conditions.others, sample, k)
                if len(top.pages) == k and top.scores[-1] > 0:
                    return top
            allowed, blocks = self._with_blocks(self._matcher.meeting(conditions.others, allowed))
        top = pages, scores = self._top(clauses, packed, k, plan.scale, (allowed, blocks))
        if may_lack_terms:
            complete = len(pages) == k or len(pages) == np.count_nonzero(allowed)
            if not complete or (len(scores) and scores[-1] <= 0):
                return super().top(plan, k, among)
        return top

    def _top(
        self, clauses: list[Clause], packed: bytes, k: int, scale: float, among: tuple[Array, Array]
    ) -> Top:
        rows, until = b"".join([clause.row for clause in clauses]), deadline.current()
        allowed, blocks = among
        k = k if k < len(allowed) else len(allowed)
        top = self._top_k(rows, packed, k, scale, until, allowed, blocks, self._arrays)
        if until < inf:
            deadline.check()
        return Top(*top)

    def _meeting(self, conditions: list[Node], top: Top, k: int) -> Top:
        """The first k of these hits that meet the conditions."""
        pages, scores = top
        among = np.zeros_like(self._matcher.present)
        among[pages] = True
        kept = np.flatnonzero(self._matcher.meeting(conditions, among)[pages])[:k]
        return Top(pages[kept], scores[kept])

    def _only(self, pages: Array | None, allowed: Array, blocks: Array) -> tuple[Array, Array]:
        """The masks of pages and blocks, narrowed to a few pages if any are named."""
        if pages is None:
            return allowed, blocks
        few, their_blocks = np.zeros(len(allowed), bool), np.zeros(len(blocks), bool)
        few[pages] = allowed[pages]
        their_blocks[self._block_starts.searchsorted(pages, "right") - 1] = True
        return few, their_blocks

    def _passing(self, filters: tuple[Node, ...]) -> tuple[Array, Array]:
        return self._with_blocks(self._matcher.meeting(filters, self._matcher.present))

    def _with_blocks(self, allowed: Array) -> tuple[Array, Array]:
        """A mask of pages, and the mask of the blocks that have any of them."""
        return allowed, np.logical_or.reduceat(allowed, self._block_starts)


class _Conditions:
    """A query's conditions, sorted into those that the kernel checks, filters, and others."""

    __slots__ = "_flags", "_steps", "_words", "filters", "others", "required"

    def __init__(self, analyser: Analyser, conditions: Sequence[Node]) -> None:
        self._words, self.required = analyser.words, 0
        self._flags: dict[bytes, int] = {}  # by a word's matches
        # As in a `PhraseQuery`, but with a word's matches in place of its clause.
        self._steps: list[tuple[bytes, int, int]] = []
        self.filters: tuple[Node, ...] = ()
        self.others: list[Node] = []
        pending = list(conditions)
        for node in pending:
            if type(node) is And:
                pending += node.items
            elif is_filter(node):
                self.filters += (node,)
            elif not self._add_flags(node):
                self.others.append(node)

    def packed(self, clauses: list[Clause], common_flags: int) -> tuple[list[Clause], bytes]:
        """The clauses, with one for each word that they lack, and the conditions for `top_k`."""
        flags, words = self._flags.copy(), [clause.matches for clause in clauses]
        numbers = [flags.pop(word, 0) | common_flags for word in words]
        if flags:
            clauses = clauses + [Clause(word, 0, 0, 0, 0, NONE) for word in flags]
            words += flags
            numbers += flags.values()
        for word, place, first in self._steps:
            numbers += words.index(word), place, first
        return clauses, array("q", numbers).tobytes()

    def _add_flags(self, node: Node) -> bool:
        """Returns False if the kernel cannot check this condition."""
        flags = self._flags
        if type(node) is Not:
            unwanted = self._choice(node.item)
            for word in unwanted:
                flags[word] = flags.get(word, 0) | FORBIDDEN
            return bool(unwanted)
        sequence = self._sequence(node)
        words = [word.matches for word in sequence] or self._choice(node)
        if not words or self.required + max(len(sequence), 1) > MAX_REQUIRED:
            return False
        for word in words:
            own = FINDS | FIRST_REQUIRED << self.required
            flags[word] = flags.get(word, 0) | own
            if sequence:
                self.required += 1
        if not sequence:  # the words of a choice share one flag
            self.required += 1
        if len(sequence) > 1:
            first = len(self._steps)
            self._steps += [(words[place], place, first) for place in phrase_steps(sequence)]
        return True

    def _sequence(self, node: Node) -> list[Token]:
        """The words of a node that asks for them one after another."""
        if type(node) is Text or (type(node) is Phrase and not node.in_title):
            return self._words(node.text)
        return []

    def _choice(self, node: Node) -> list[bytes]:
        """The matches of the words of a node that asks for any one of them."""
        if type(node) is AnyOf:
            return list(node.words)
        if type(node) is not Or and type(node) is not Group:
            return [words[0].matches] if len(words := self._sequence(node)) == 1 else []
        choices = []
        for item in node.items:
            if type(item) is not Text or len(words := self._words(item.text)) != 1:
                return []
            choices.append(words[0].matches)
        return choices
