"""Finds the terms of query text, with the analysis that the pages had."""

from functools import lru_cache
from math import log2
from typing import NamedTuple

from indexer.analysis.characters import fold
from indexer.analysis.terms import analysed_as, identifier_terms, unaccented_terms, word_terms
from indexer.analysis.tokens import PART, UNACCENTED, WORD, tokens
from searcher.reading.terms import Term, Terms
from store.generations import Generation
from store.layout import LAST_FORM

REMEMBERED_WORDS = 30_000  # looking a word up costs more than scoring it on a small index


class Token(NamedTuple):
    text: str
    kind: int
    terms: list[Term]  # at most one for each language of the index; a page has only its own
    idf: float  # of them all together


class Analyser:
    def __init__(self, generation: Generation, terms: Terms) -> None:
        built = generation.manifest
        self._tokenizer, self._stemmer = (
            built["settings"]["tokenizer"],
            built["settings"]["stemmer"],
        )
        self._languages = sorted(set(map(analysed_as, built["languages"])))
        self._terms, self._pages = terms, generation.documents
        self._chunk_words = lru_cache(REMEMBERED_WORDS)(self._words_of)

    def tokens(self, text: str, languages: list[str] | None = None) -> list[Token]:
        return [self.token(*token, languages) for token in tokens(text, self._tokenizer)]

    def words(self, text: str) -> list[Token]:
        """The tokens that a phrase is made of."""
        return [word for chunk in text.split() for word in self._chunk_words(chunk)]

    def _words_of(self, chunk: str) -> list[Token]:
        return [token for token in self.tokens(chunk) if token.kind == WORD]

    def token(self, text: str, kind: int, languages: list[str] | None = None) -> Token:
        if kind > UNACCENTED:
            spellings = identifier_terms([text])
        else:
            analyse = word_terms if kind <= PART else unaccented_terms
            spellings = [
                analyse([text], code, self._stemmer)[0] for code in languages or self._languages
            ]
        found = [term for spelling in spellings if (term := self._terms.find(spelling))]
        return Token(text, kind, found, self.idf(sum([term.pages for term in found])))

    def idf(self, pages: int) -> float:
        return log2(self._pages / pages) if pages else 0.0


def form_bits(term: Term, typed: str) -> tuple[int, int]:
    """Which of a term's words are the typed one: ignoring case, and in the same case."""
    folded, same_word, same_case = fold(typed), 0, 0
    for form, word in enumerate(term.words):
        if (word.lower() if word.isascii() else fold(word)) == folded:
            bit = 1 << min(form, LAST_FORM)
            same_word |= bit
            same_case |= bit * (word == typed)
    return same_word, same_case
