"""A plan: the query's vector, and the conditions that a hit must meet."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import islice, pairwise
from math import hypot, inf
from operator import attrgetter

import msgspec

from orbcore.store.generations import Generation
from searcher.caching import cached_method
from searcher.query.alternatives import Alternatives
from searcher.query.analysis import REMEMBERED_WORDS, Analyser
from searcher.query.clauses import Clause, Shape, Weigher
from searcher.query.framing import Framing
from searcher.query.tree import (
    AnyOf,
    Group,
    Node,
    Not,
    Phrase,
    Prefix,
    Text,
    is_filter,
    is_loose,
    sides,
)
from searcher.query.variants import Variants
from searcher.readers.terms import STOP_MATCH, kinds_of, numbers_of
from searcher.settings import SearchSettings

MAX_COMPLETIONS = 64  # of a prefix*, the commonest this many rank
MAX_ALTERNATIVES = 6
TRACE_WEIGHT = 0.3  # of all of a pasted trace, beside its message
_WEIGHT = attrgetter("weight")
_ONE_WORD, _LOOK_UP, _QUESTION, _ONLY_STOP_WORDS = Shape  # an enum is slow to ask


class Rivals(msgspec.Struct):
    """The best scores in any index, where several are searched. Each measures its own pages
    against these, so that their scores compare."""

    first_scores: list[float]  # descending
    title_match: float = 0.0
    score: float = 0.0

    def floor(self, k: int) -> float:
        """What the first stage's k best reach."""
        return self.first_scores[k - 1] if k <= len(self.first_scores) else -inf


class Plan(msgspec.Struct):
    clauses: list[Clause]  # weightiest first, which lets top-k give up on a page soonest
    scale: float  # turns a sum over the clauses into a cosine
    text: str = ""  # the words that rank
    items: Sequence[Node] = ()  # of a query with operators
    excluded: Sequence[Node] = ()
    conditions: Sequence[Node] = ()
    finds_all: bool = False  # every page that meets the conditions is a hit
    unwanted: frozenset[int] = frozenset()  # pages that the searcher has ruled out
    alternatives: Sequence[Plan] = ()  # other wordings
    quotation: str = ""  # what a page must hold to be quoted, where that is not all of `text`
    is_alternative: bool = False
    rivals: Rivals | None = None
    both_words: Sequence[AnyOf] = ()  # the pages that meet these come before the others


class Planner:
    def __init__(
        self,
        generation: Generation,
        analyser: Analyser,
        variants: Variants,
        framing: Framing,
        settings: SearchSettings,
    ) -> None:
        self._analyser, self._variants, self._settings = analyser, variants, settings
        self._alternatives = Alternatives(analyser, variants, settings.synonyms)
        self._framing = framing
        self._spellings = cached_method(self._spellings_of, REMEMBERED_WORDS)
        self._unit = generation.manifest["weight_unit"]
        self._weigher = Weigher(generation, analyser, variants, framing, settings)
        self._of_chunk = [
            lru_cache(REMEMBERED_WORDS)(partial(self._weigher.of_chunk, shape)) for shape in Shape
        ]

    def for_text(self, text: str, more: Sequence[Clause] = ()) -> Plan:
        chunks = text.split()
        shape = _LOOK_UP if len(chunks) > 1 else _ONE_WORD
        if len(chunks) > self._settings.short_query:
            shape = _QUESTION
        clauses, length, finds = self._vector(chunks, shape, more)
        if not finds and self._has_only_stop_words(text):
            clauses, length, finds = self._vector(chunks, _ONLY_STOP_WORDS, more)
        clauses.sort(key=_WEIGHT, reverse=True)
        return Plan(clauses, self._unit / (length or 1), text)

    def for_tree(self, tree: Group) -> Plan:
        texts, completions, conditions, excluded = [], [], [], []
        required = filtered = ranked = False
        for item in tree.items:
            leaves, unwanted = sides(item)
            excluded += unwanted
            if strict := not is_loose(item):
                conditions.append(item)
                filtered = filtered or is_filter(item) or type(item) not in (Not, Phrase)
            for leaf in leaves:
                ranked = True
                required = required or (strict and bool(self._analyser.words(leaf.text)))
                if type(leaf) is Prefix:
                    token = self._analyser.completions(leaf.text, MAX_COMPLETIONS)
                    completions += self._weigher.of_token(token, 1, _LOOK_UP)
                else:
                    texts.append(leaf.text)
        plan = self.for_text(" ".join(texts), completions)
        plan.items, plan.conditions, plan.excluded = tree.items, conditions, excluded
        # Required words make a hit on their own. A filter does so only with no words beside it.
        plan.finds_all = required or (filtered and not ranked)
        return plan

    def add_trace(self, plan: Plan, trace: str) -> None:
        """Its words weigh little, and the second stage does not read them."""
        other = self.for_text(trace)
        weight = TRACE_WEIGHT * other.scale / plan.scale
        plan.clauses += [clause.times(weight) for clause in other.clauses]
        plan.clauses.sort(key=_WEIGHT, reverse=True)

    def prefer_both(self, plan: Plan) -> None:
        """If it is two ordinary words. Among more, some only describe the page that is meant."""
        if len(chunks := plan.text.split(maxsplit=2)) != 2 or not self._settings.rescore:
            return
        if plan.items and not all(
            type(item) in (Text, Not) or is_filter(item) for item in plan.items
        ):
            return
        first, second = map(self._spellings, chunks)
        if first is not None and second is not None:
            if (closed := self._variants.closed(*chunks)) and closed.matches:
                first, second = (*first, closed.matches), (*second, closed.matches)
            plan.both_words = AnyOf(first), AnyOf(second)

    def with_alternatives(self, plan: Plan, occurs: Callable[[str], bool]) -> Plan:
        """`occurs` says whether any page has a phrase."""
        wordings = (one for one in self._alternatives.of(plan.text) if occurs(one[1]))
        for text, phrase, weight in islice(wordings, MAX_ALTERNATIVES):
            other = self.for_text(text)
            other.scale *= weight
            other.conditions, other.finds_all = [*plan.conditions, Phrase(phrase)], True
            other.is_alternative = True
            plan.alternatives = [*plan.alternatives, other]
        return plan

    def _spellings_of(self, chunk: str) -> tuple[bytes, ...] | None:
        """The matches of an ordinary word and of its variants."""
        if not chunk.isalpha() or len(words := self._analyser.chunk_words(chunk)) != 1:
            return None
        word, *variants = words[0], *self._variants.of_word(chunk)
        if word.stop or not (word.pages or variants) or self._framing.is_framing(word):
            return None
        return tuple(one.matches for one in (word, *variants) if one.matches)

    def _closed_up(self, chunks: list[str], shape: Shape) -> list[Clause]:
        """The clauses of neighbours that pages write as one word, or as one number."""
        clauses, words = [], self._analyser.chunk_words
        for first, second in pairwise(chunks):
            if closed := self._variants.closed(first, second):
                clauses += self._weigher.of_variants([closed], words(first) + words(second), shape)
        if len(digits := [chunk for chunk in chunks if chunk.isdigit()]) > 2:
            typed = self._analyser.words(" ".join(digits))
            clauses += self._weigher.of_variants(words("".join(digits)), typed, shape)
        return clauses

    def _vector(
        self, chunks: list[str], shape: Shape, more: Sequence[Clause]
    ) -> tuple[list[Clause], float, int]:
        """The clauses, the length of their vector, and whether any can make a hit."""
        clauses, finds = [], 0
        sizes: dict[int, float] = {}
        for found in more, *map(self._of_chunk[shape], chunks), self._closed_up(chunks, shape):
            for clause in found:
                if clause.commonest in sizes:
                    clause = clause.times(self._settings.repeat_weight)
                    sizes[clause.commonest] += clause.size
                else:
                    sizes[clause.commonest] = clause.size
                finds |= clause.finding
                if clause.matches:  # or only other indexes have its word
                    clauses.append(clause)
            if more and found is more:  # a typed word repeats any of a prefix's completions
                completed = numbers_of(b"".join(clause.matches for clause in more))
                sizes = dict.fromkeys(completed, 0.0) | sizes
        return clauses, hypot(*sizes.values()), finds

    def _has_only_stop_words(self, text: str) -> bool:
        words = self._analyser.words(text)
        return self._settings.short_query > 0 and all(
            STOP_MATCH in kinds_of(word.matches) for word in words
        )
