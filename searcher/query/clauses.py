"""The weight of each term of a query."""

import struct
from dataclasses import dataclass, field, replace
from enum import IntEnum

from indexer.analysis.stopwords import ARTICLES
from indexer.analysis.terms import is_stop
from indexer.analysis.tokens import PART, TAIL, WHOLE, WORD
from indexer.analysis.weights import is_significant
from searcher.query.analysis import Analyser, Token, form_bits
from searcher.reading.terms import Term
from searcher.settings import SearchSettings
from store.generations import Generation

# As shares of `identifier_weight`: a typed identifier's tail, and one word taken for a tail.
TAIL_SHARE, ONE_WORD_SHARE = 0.4, 0.8
QUESTION_BONUS = 0.2  # as a share of `exact_bonus`: a question's endings are only grammar
ROW = struct.Struct("7d")


class Shape(IntEnum):
    ONE_WORD = 0
    LOOK_UP = 1
    QUESTION = 2
    ONLY_STOP_WORDS = 3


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

    def times(self, factor: float) -> "Clause":
        names = "weight", "word_weight", "case_weight", "size"
        return replace(self, **{name: getattr(self, name) * factor for name in names})


class Weigher:
    def __init__(
        self, generation: Generation, analyser: Analyser, settings: SearchSettings
    ) -> None:
        self._analyser, self._settings = analyser, settings
        built = generation.manifest["settings"]
        self._idf_in_pages = built["idf_in_pages"]
        self._cut_offs = built["least_count"], built["most_count"]

    def of_chunk(self, shape: Shape, chunk: str) -> list[Clause]:
        """The clauses of what stands between two spaces."""
        tokens, settings = self._analyser.chunk_tokens(chunk), self._settings
        if len(tokens) == 1:
            clauses = self.of_token(tokens[0], 1, shape)
            if shape == Shape.ONE_WORD:  # `join` may well mean `os.path.join`
                tail = replace(self._analyser.token(tokens[0].text, TAIL), idf=tokens[0].idf)
                clauses += self.of_token(tail, ONE_WORD_SHARE * settings.identifier_weight, shape)
            return clauses
        weights = {WORD: 1.0}
        if any(token.kind == WHOLE and token.terms and _is_code(token.text) for token in tokens):
            whole = settings.identifier_weight
            weights = {WHOLE: whole, TAIL: TAIL_SHARE * whole}
        return [
            clause
            for token in tokens
            if token.kind != PART or len(token.text) > 1
            for clause in self.of_token(token, weights.get(token.kind, settings.part_weight), shape)
        ]

    def of_token(self, token: Token, weight: float, shape: Shape) -> list[Clause]:
        settings, text = self._settings, token.text
        idf, bonus = max(token.idf, settings.least_idf), settings.exact_bonus
        if not token.terms or not is_significant(token.occurrences, *self._cut_offs):
            return []
        size = weight * idf
        if shape == Shape.QUESTION:
            size *= max(token.occurrences / token.pages, 1) ** settings.burst
            bonus *= QUESTION_BONUS
        weight, clauses = size * idf if self._idf_in_pages else size, []
        for term in token.terms:
            needs = shape == Shape.ONLY_STOP_WORDS or not (token.stop or is_stop(term.spelling))
            if needs or (shape != Shape.QUESTION and text.lower() not in ARTICLES):
                same_word, same_case = form_bits(term, text)
                word_weight = weight * (1 + bonus)
                case_weight = word_weight * (1 + bonus) if same_case else 0
                clauses.append(
                    Clause(
                        term, weight, same_word, word_weight, same_case, case_weight, needs, size
                    )
                )
                size = 0  # a word counts once, however many languages have it
        return clauses


def _is_code(identifier: str) -> bool:
    """`boundary-layer` is only two words, which a page may as well write apart."""
    return not identifier.replace("-", "").isalpha() or identifier[0] == "-"
