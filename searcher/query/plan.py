"""A plan: the query's vector, and the conditions that a hit must meet."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from math import hypot

from indexer.analysis.terms import is_stop
from indexer.analysis.tokens import WORD
from searcher.query.analysis import REMEMBERED_WORDS, Analyser, Token
from searcher.query.clauses import Clause, Shape, Weigher
from searcher.query.syntax import Group, Node, Not, Phrase, Prefix, Text, is_loose, ranking_leaves
from searcher.reading.wordlist import WordList
from searcher.settings import SearchSettings
from store.generations import Generation

MOST_COMPLETIONS = 64  # of a prefix*, the commonest this many rank


@dataclass(slots=True)
class Plan:
    clauses: list[Clause]
    scale: float  # turns a sum over the clauses into a cosine
    text: str = ""  # the words that rank
    conditions: Sequence[Node] = ()
    finds_all: bool = False  # every page that meets the conditions is a hit
    unwanted: frozenset[int] = frozenset()  # pages that the searcher has ruled out


class Planner:
    def __init__(
        self, generation: Generation, analyser: Analyser, words: WordList, settings: SearchSettings
    ) -> None:
        self._analyser, self._words, self._settings = analyser, words, settings
        self._unit = generation.manifest["weight_unit"]
        self._weigher = Weigher(generation, analyser, settings)
        self._of_chunk = [
            lru_cache(REMEMBERED_WORDS)(partial(self._weigher.of_chunk, shape)) for shape in Shape
        ]

    def for_text(self, text: str, more: Sequence[Clause] = ()) -> Plan:
        chunks = text.split()
        shape = Shape.LOOK_UP if len(chunks) > 1 else Shape.ONE_WORD
        if len(chunks) > self._settings.short_query:
            shape = Shape.QUESTION
        clauses, length, finds = self._vector(chunks, shape, more)
        if not finds and self._has_only_stop_words(text):
            clauses, length, finds = self._vector(chunks, Shape.ONLY_STOP_WORDS, more)
        return Plan(clauses, self._unit / (length or 1), text)

    def for_tree(self, tree: Group) -> Plan:
        leaves, completions = ranking_leaves(tree), []
        prefixes = [leaf for leaf in leaves if isinstance(leaf, Prefix)]
        for prefix in prefixes:
            # One IDF for all completions, or the rarest and least likely would come first.
            if terms := self._words.terms_from(prefix.text, MOST_COMPLETIONS):
                pages, occurrences = terms[0].pages, terms[0].occurrences
                token = Token(
                    prefix.text, WORD, terms, pages, occurrences, self._analyser.idf(pages)
                )
                completions += self._weigher.of_token(token, 1, Shape.LOOK_UP)
        text = " ".join([leaf.text for leaf in leaves if not isinstance(leaf, Prefix)])
        plan = self.for_text(text, completions)
        plan.conditions = [item for item in tree.items if not is_loose(item)]
        # Required words make a hit on their own. A filter does so only with no words beside it.
        required = (leaf.text for item in plan.conditions for leaf in ranking_leaves(item))
        filtered = not all(isinstance(item, Not | Phrase | Text) for item in plan.conditions)
        plan.finds_all = any(map(self._analyser.words, required)) or (filtered and not leaves)
        return plan

    def _vector(
        self, chunks: list[str], shape: Shape, more: Sequence[Clause]
    ) -> tuple[list[Clause], float, int]:
        """The clauses, the length of their vector, and whether any can make a hit."""
        clauses, finds = [], 0
        sizes: dict[int, float] = {}
        for found in more, *map(self._of_chunk[shape], chunks):
            for clause in found:
                number = clause.term.number
                if number in sizes:
                    clause = clause.times(self._settings.repeat_weight)
                    sizes[number] += clause.size
                else:
                    sizes[number] = clause.size
                finds |= clause.needs
                clauses.append(clause)
        return clauses, hypot(*sizes.values()), finds

    def _has_only_stop_words(self, text: str) -> bool:
        words = self._analyser.words(text)
        return self._settings.short_query > 0 and all(
            any(is_stop(term.spelling) for term in word.terms) for word in words
        )
