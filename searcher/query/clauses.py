"""The weight of each word of a query."""

import struct
from enum import IntEnum
from itertools import starmap
from typing import Self

from msgspec import Struct, structs

from indexer.analysis.stopwords import ARTICLES
from indexer.analysis.tokens import PART, TAIL, WHOLE, WORD
from indexer.analysis.weights import is_significant
from orbcore.store.generations import Generation
from searcher.query.analysis import Analyser, Token
from searcher.query.framing import Framing
from searcher.query.variants import Variants
from searcher.readers.terms import MATCH, STEM_MATCH, STOP_MATCH, kinds_of, match_of
from searcher.settings import SearchSettings

# As shares of `identifier_weight`: a typed identifier's tail, and one word taken for a tail.
TAIL_SHARE, ONE_WORD_SHARE = 0.4, 0.8
QUESTION_BONUS = 0.2  # as a share of `exact_bonus`: a question's endings are only grammar
# A clause's row, in numbers of eight bytes: a header, and then its matches.
COUNT, FINDING, WEIGHT, WORD_WEIGHT, CASE_WEIGHT, MATCHES = range(6)
HEADER = struct.Struct("<2q3d")
NONE, ALL = 0, STEM_MATCH | STOP_MATCH


class Shape(IntEnum):
    """The kinds of query, each of which weighs its words in its own way."""

    ONE_WORD = 0
    LOOK_UP = 1
    QUESTION = 2
    ONLY_STOP_WORDS = 3


class Clause(Struct, gc=False):
    """One word's part in the cosine: its term's stored weight in a page, times one of three
    factors."""

    matches: bytes  # its terms
    commonest: int  # a later clause with the same is a repeat
    weight: float
    word_weight: float  # where the page has the very word
    case_weight: float  # and in the typed case
    finding: int = ALL  # the kinds of match that make a hit; a stop word beside others only ranks
    size: float = 0.0  # its part in the length of the query's vector
    row: bytes = b""  # as the compiled scorer reads it

    def __post_init__(self) -> None:
        count = len(self.matches) // MATCH.size
        header = HEADER.pack(count, self.finding, self.weight, self.word_weight, self.case_weight)
        self.row = header + self.matches

    @classmethod
    def of_term(cls, term: int, weight: float) -> Self:
        return cls(match_of(term), term, weight, weight, weight)

    def times(self, factor: float) -> Clause:
        weights = self.weight * factor, self.word_weight * factor, self.case_weight * factor
        return Clause(self.matches, self.commonest, *weights, self.finding, self.size * factor)


class Weigher:
    def __init__(
        self,
        generation: Generation,
        analyser: Analyser,
        variants: Variants,
        framing: Framing,
        settings: SearchSettings,
    ) -> None:
        self._analyser, self._variants, self._settings = analyser, variants, settings
        self._framing = framing
        built = generation.manifest["settings"]
        self._idf_in_pages = built["idf_in_pages"]
        self._cut_offs = built["least_count"], built["most_count"]

    def of_chunk(self, shape: Shape, chunk: str) -> list[Clause]:
        """A chunk is what stands between two spaces of a query."""
        clauses, words = self._as_typed(shape, chunk), self._analyser.chunk_words(chunk)
        for word in words:
            clauses += self.of_variants(self._variants.of_word(word.text), [word], shape)
        clauses += self.of_variants(self._variants.of_whole(chunk), words, shape)
        if len(words) == 1 and (weight := self._framing.weight(words[0])) < 1:
            return [clause.times(weight) for clause in clauses]
        return clauses

    def of_variants(self, variants: list[Token], typed: list[Token], shape: Shape) -> list[Clause]:
        """A rare spelling weighs no more than the words that it stands for."""
        if not variants:
            return []
        idf = self._analyser.idf(sum(variant.pages for variant in variants))
        if is_known := all(word.pages for word in typed):
            idf = min(idf, sum(word.idf for word in typed))
        clauses: list[Clause] = []
        for variant in variants:
            pooled = structs.replace(variant, idf=idf)
            for clause in self.of_token(pooled, self._settings.variant_weight, shape):
                weights, size = (clause.weight,) * 3, 0 if is_known or clauses else clause.size
                clauses.append(
                    Clause(clause.matches, clause.commonest, *weights, clause.finding, size)
                )
        return clauses

    def _as_typed(self, shape: Shape, chunk: str) -> list[Clause]:
        tokens, settings = self._analyser.chunk_tokens(chunk), self._settings
        if len(tokens) == 1:
            clauses = self.of_token(tokens[0], 1, shape)
            if shape == Shape.ONE_WORD:  # `join` may well mean `os.path.join`
                tail = self._analyser.token(tokens[0].text, TAIL)
                tail.idf = tokens[0].idf
                clauses += self.of_token(tail, ONE_WORD_SHARE * settings.identifier_weight, shape)
            return clauses
        weights = {WORD: 1.0}
        if any(token.kind == WHOLE and token.pages and _is_code(token.text) for token in tokens):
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
        if not token.pages or not is_significant(token.occurrences, *self._cut_offs):
            return []
        size = weight * idf
        if shape == Shape.QUESTION:
            size *= max(token.occurrences / token.pages, 1) ** settings.burst
            bonus *= QUESTION_BONUS
        finding = ALL if shape == Shape.ONLY_STOP_WORDS else NONE if token.stop else STEM_MATCH
        matches, lower = token.matches, text.lower()
        kinds = kinds_of(matches)
        if STOP_MATCH in kinds and finding != ALL:
            if STEM_MATCH not in kinds:
                finding = NONE
            if shape == Shape.QUESTION or lower in ARTICLES:  # here it does not even rank
                kept = (match for match in MATCH.iter_unpack(matches) if match[-1] & finding)
                matches = b"".join(starmap(MATCH.pack, kept))
        weight = size * idf if self._idf_in_pages else size
        word_weight = weight * (1 + bonus)
        case_weight = word_weight * (1 + bonus) if text != lower else word_weight
        weights = weight, word_weight, case_weight
        # A word that only other indexes have still adds to the length of the query's vector.
        counts = matches or not (token.matches or token.stop)
        return [Clause(matches, token.commonest, *weights, finding, size)] if counts else []


def _is_code(identifier: str) -> bool:
    """`boundary-layer` is only two words, which a page may as well write apart."""
    return not identifier.replace("-", "").isalpha() or identifier[0] == "-"
