"""A plan: the query's vector, and the conditions that a hit must meet."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import hypot

from indexer.analysis.stopwords import ARTICLES
from indexer.analysis.terms import is_stop
from indexer.analysis.tokens import PART, TAIL, UNACCENTED, WHOLE, WORD
from searcher.query.analysis import Analyser, Token, form_bits
from searcher.query.syntax import Both, Either, Group, Node, Not, Phrase, Prefix, Text, is_loose
from searcher.reading.terms import Term
from searcher.reading.wordlist import WordList
from searcher.settings import SearchSettings
from store.generations import Generation

MOST_COMPLETIONS = 64  # of a prefix*, the commonest this many rank; all of them match


@dataclass(slots=True)
class Clause:
    """One term's part in the cosine: its stored weight in a page, times one of three factors."""

    term: Term
    weight: float
    same_word: int = 0  # forms that earn `word_weight`
    word_weight: float = 0.0
    same_case: int = 0  # forms that earn `case_weight`
    case_weight: float = 0.0
    finds: bool = True  # whether having it makes a page a hit; a stop word beside others only ranks


@dataclass(slots=True)
class Plan:
    clauses: dict[int, Clause]  # by term number
    scale: float  # turns a sum over the clauses into a cosine
    conditions: list[Node] = field(default_factory=list)
    finds_all: bool = False  # every page that meets the conditions is a hit
    unwanted: frozenset[int] = frozenset()  # pages that the searcher has ruled out


class Planner:
    def __init__(
        self, generation: Generation, analyser: Analyser, words: WordList, settings: SearchSettings
    ) -> None:
        self._analyser, self._words, self._settings = analyser, words, settings
        self._unit = generation.manifest["weight_unit"]
        self._idf_in_pages = generation.manifest["settings"]["idf_in_pages"]
        self._kind_weights = {
            WORD: 1.0,
            UNACCENTED: settings.part_weight,
            PART: settings.part_weight,
            WHOLE: settings.identifier_weight,
            TAIL: settings.identifier_weight * settings.part_weight,
        }

    def for_tree(self, tree: Group) -> Plan:
        conditions = [item for item in tree.items if not is_loose(item)]
        leaves = list(ranking_leaves(tree))
        tokens = self._analyser.tokens(
            " ".join(leaf.text for leaf in leaves if not isinstance(leaf, Prefix))
        )
        for prefix in (leaf for leaf in leaves if isinstance(leaf, Prefix)):
            # One IDF for all completions, or the rarest and least likely would come first.
            terms = self._words.terms_from(prefix.text, MOST_COMPLETIONS)
            idf = self._analyser.idf(max((term.pages for term in terms), default=0))
            tokens.append(Token(prefix.text, WORD, terms, idf))
        plan = self.for_tokens(tokens)
        plan.conditions = conditions
        plan.finds_all = any(not isinstance(condition, Not) for condition in conditions)
        return plan

    def for_text(self, text: str) -> Plan:
        return self.for_tokens(self._analyser.tokens(text))

    def for_tokens(self, tokens: list[Token]) -> Plan:
        settings = self._settings
        words = sum([token.kind == WORD for token in tokens])
        only_stop_words = all(
            token.terms and any(is_stop(term.spelling) for term in token.terms) for token in tokens
        )
        keep_stop_words = words <= settings.short_query or (
            only_stop_words and settings.short_query
        )
        clauses: dict[int, Clause] = {}
        vector: dict[int, float] = {}
        for text, kind, terms, idf in tokens:
            if not terms or (kind == PART and len(text) == 1):
                continue
            idf = max(idf, settings.least_idf)
            burstiness = sum([term.occurrences for term in terms]) / sum(
                [term.pages for term in terms]
            )
            weight = self._kind_weights[kind] * idf * max(burstiness, 1) ** settings.burst
            counted = False
            for term in terms:
                finds = only_stop_words or not is_stop(term.spelling)
                if is_stop(term.spelling) and not (
                    keep_stop_words and (finds or text.lower() not in ARTICLES)
                ):
                    continue
                counted = True
                clause = clauses.get(term.number) or Clause(term, 0.0, finds=finds)
                clauses[term.number] = clause
                clause.weight += weight * (idf if self._idf_in_pages else 1)
                same_word, same_case = form_bits(term, text)
                clause.same_word |= same_word
                clause.same_case |= same_case * (not text.islower())
                clause.word_weight = clause.weight * (1 + settings.same_word_bonus)
                clause.case_weight = clause.word_weight * (1 + settings.same_case_bonus)
            vector[terms[0].number] = vector.get(terms[0].number, 0) + weight * counted
        return Plan(clauses, self._unit / (hypot(*vector.values()) or 1))


def ranking_leaves(node: Node) -> Iterator[Text | Phrase | Prefix]:
    """The parts of a query that add to a score: all its words but those that exclude."""
    if isinstance(node, Text | Phrase | Prefix):
        yield node
    elif isinstance(node, Both | Either | Group):
        for item in node.items:
            yield from ranking_leaves(item)
