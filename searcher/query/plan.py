"""A plan: the query's vector, and the conditions that a hit must meet."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from math import hypot

from indexer.analysis.stopwords import ARTICLES
from indexer.analysis.terms import is_stop
from indexer.analysis.tokens import PART, TAIL, UNACCENTED, WHOLE, WORD
from indexer.analysis.weights import is_significant
from searcher.query.analysis import REMEMBERED_WORDS, Analyser, Token, form_bits
from searcher.query.syntax import Group, Node, Not, Phrase, Prefix, Text, is_loose, ranking_leaves
from searcher.reading.terms import Term
from searcher.reading.wordlist import WordList
from searcher.settings import SearchSettings
from store.generations import Generation

MOST_COMPLETIONS = 64  # of a prefix*, the commonest this many rank
# A word's weight follows the shape of its query.
ONE_WORD, SHORT, LONG, ONLY_STOP_WORDS = range(4)
ROW = struct.Struct("7d")


@dataclass(slots=True)
class Clause:
    """One term's part in the cosine: its stored weight in a page, times one of three factors."""

    term: Term
    weight: float
    same_word: int = 0  # forms that earn `word_weight`
    word_weight: float = 0.0
    same_case: int = 0  # forms that earn `case_weight`
    case_weight: float = 0.0
    needs: int = 1  # a hit has the bits of all clauses; a stop word beside others only ranks
    size: float = 0.0  # its part in the length of the query's vector
    row: bytes = field(init=False, repr=False)  # as the compiled scorer reads it

    def __post_init__(self) -> None:
        self.row = ROW.pack(
            self.term.number, self.needs, self.weight,
            self.same_word, self.word_weight, self.same_case, self.case_weight,
        )  # fmt: skip


@dataclass(slots=True)
class Plan:
    clauses: list[Clause]
    scale: float  # turns a sum over the clauses into a cosine
    conditions: Sequence[Node] = ()
    finds_all: bool = False  # every page that meets the conditions is a hit
    unwanted: frozenset[int] = frozenset()  # pages that the searcher has ruled out


class Planner:
    def __init__(
        self, generation: Generation, analyser: Analyser, words: WordList, settings: SearchSettings
    ) -> None:
        self._analyser, self._words, self._settings = analyser, words, settings
        self._unit = generation.manifest["weight_unit"]
        built = generation.manifest["settings"]
        self._idf_in_pages = built["idf_in_pages"]
        self._cut_offs = built["least_count"], built["most_count"]
        self._kind_weights = {
            WORD: 1.0,
            UNACCENTED: settings.part_weight,
            PART: settings.part_weight,
            WHOLE: settings.identifier_weight,
            TAIL: settings.tail_weight,
        }
        self._chunk_clauses = [
            lru_cache(REMEMBERED_WORDS)(partial(self._analyse, shape)) for shape in range(4)
        ]

    def for_text(self, text: str, more: Sequence[Clause] = ()) -> Plan:
        chunks, clauses = text.split(), [*more]
        shape = LONG if len(chunks) > self._settings.short_query else int(len(chunks) > 1)
        for found in map(self._chunk_clauses[shape], chunks):
            clauses += found
        vector: dict[int, float] = {}
        for clause in clauses:
            if clause.size:
                vector[clause.term.number] = vector.get(clause.term.number, 0) + clause.size
        if not vector and self._has_only_stop_words(text):
            clauses = [*more, *(c for chunk in chunks for c in self._chunk_clauses[-1](chunk))]
        return Plan(clauses, self._unit / (hypot(*vector.values()) or 1))

    def for_tree(self, tree: Group) -> Plan:
        leaves, completions = list(ranking_leaves(tree)), []
        for prefix in (leaf for leaf in leaves if isinstance(leaf, Prefix)):
            # One IDF for all completions, or the rarest and least likely would come first.
            terms = self._words.terms_from(prefix.text, MOST_COMPLETIONS)
            idf = self._analyser.idf(terms[0].pages if terms else 0)
            completions += self._weigh(Token(prefix.text, WORD, terms, idf), SHORT)
        text = " ".join([leaf.text for leaf in leaves if not isinstance(leaf, Prefix)])
        plan = self.for_text(text, completions)
        plan.conditions = [item for item in tree.items if not is_loose(item)]
        # Required words make a hit on their own. A filter does so only with no words beside it.
        required = (leaf.text for item in plan.conditions for leaf in ranking_leaves(item))
        filtered = not all(isinstance(item, Not | Phrase | Text) for item in plan.conditions)
        plan.finds_all = any(map(self._analyser.words, required)) or (filtered and not leaves)
        return plan

    def _has_only_stop_words(self, text: str) -> bool:
        spellings = ((term.spelling for term in word.terms) for word in self._analyser.words(text))
        return self._settings.short_query > 0 and all(any(map(is_stop, own)) for own in spellings)

    def _analyse(self, shape: int, chunk: str) -> list[Clause]:
        """The clauses of what stands between two spaces."""
        clauses, tokens = [], self._analyser.chunk_tokens(chunk)
        if shape == ONE_WORD and len(tokens) == 1:  # it may well be the end of a dotted name
            tail = self._analyser.token(tokens[0].text, TAIL)
            tokens = [*tokens, replace(tail, idf=tokens[0].idf)]
        for token in tokens:
            clauses += self._weigh(token, shape)
        return clauses

    def _weigh(self, token: Token, shape: int) -> list[Clause]:
        settings, text, kind, terms = self._settings, token.text, token.kind, token.terms
        if not terms or (kind == PART and len(text) == 1):
            return []
        idf, occurrences, pages = max(token.idf, settings.least_idf), 0.0, 0
        for term in terms:
            occurrences, pages = occurrences + term.occurrences, pages + term.pages
        if self._cut_offs != (0, 0) and not is_significant(occurrences, *self._cut_offs):
            return []
        size = self._kind_weights[kind] * idf * max(occurrences / pages, 1) ** settings.burst
        weight = size * idf if self._idf_in_pages else size
        word_weight = weight * (1 + settings.same_word_bonus)
        case_weight = word_weight * (1 + settings.same_case_bonus)
        clauses, counted = [], False
        for term in terms:
            stop = is_stop(term.spelling)
            if stop and shape != ONLY_STOP_WORDS and (shape == LONG or text.lower() in ARTICLES):
                continue
            same_word, same_case = form_bits(term, text)
            same_case *= not text.islower()
            needs = not stop or shape == ONLY_STOP_WORDS
            own_size = size * (kind == WORD and not stop and not counted)
            clauses.append(
                Clause(
                    term, weight, same_word, word_weight, same_case, case_weight, needs, own_size
                )
            )
            counted = counted or own_size > 0  # once, however many languages have the word
        return clauses
