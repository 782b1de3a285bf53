"""Finds the terms of query text, with the analysis that the pages had."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import starmap
from math import log2

from indexer.analysis.characters import fold
from indexer.analysis.terms import STOP, Language, analysed_as
from indexer.analysis.tokens import WHOLE, WORD, tokens
from searcher.reading.terms import Term, Terms
from store.generations import Generation
from store.layout import LAST_FORM

REMEMBERED_WORDS = 30_000  # looking a word up costs more than scoring it on a small index


@dataclass(slots=True)
class Token:
    text: str
    kind: int
    terms: list[Term]  # at most one for each language of the index; a page has only its own
    pages: int  # these three are of them all together
    occurrences: float
    idf: float
    stop: bool = False  # in English, and on most of its pages: other languages' pages quote English


class Analyser:
    def __init__(self, generation: Generation, terms: Terms) -> None:
        settings = generation.manifest["settings"]
        self._tokenizer, self._terms, self._pages = (
            settings["tokenizer"],
            terms,
            generation.documents,
        )
        codes = sorted(set(map(analysed_as, generation.manifest["languages"])))
        self._languages = [Language(code, settings["stemmer"]) for code in codes]
        self.chunk_tokens = lru_cache(REMEMBERED_WORDS)(self._analyse)

    def tokens(self, text: str) -> list[Token]:
        return [token for chunk in text.split() for token in self.chunk_tokens(chunk)]

    def words(self, text: str) -> list[Token]:
        """The tokens that a phrase is made of."""
        return [token for token in self.tokens(text) if token.kind == WORD]

    def token(self, text: str, kind: int) -> Token:
        found, pages, stopped, occurrences = [], 0, 0, 0.0
        for language in self._languages[:1] if kind >= WHOLE else self._languages:
            if term := self._terms.find(language.term(text, kind)):
                found.append(term)
                pages, occurrences = pages + term.pages, occurrences + term.occurrences
                stopped += term.pages * term.spelling.startswith("en" + STOP)
        return Token(text, kind, found, pages, occurrences, self.idf(pages), 2 * stopped > pages)

    def _analyse(self, chunk: str) -> list[Token]:
        return [*starmap(self.token, tokens(chunk, self._tokenizer))]

    def idf(self, pages: int) -> float:
        return log2(self._pages / pages) if pages else 0.0


def form_bits(term: Term, typed: str) -> tuple[int, int]:
    """Which of a term's words are the typed one: ignoring case, and with its capitals, if any."""
    folded, same_word, same_case = fold(typed), 0, 0
    for form, word in enumerate(term.words):
        if (word.lower() if word.isascii() else fold(word)) == folded:
            bit = 1 << min(form, LAST_FORM)
            same_word |= bit
            same_case |= bit * (word == typed != typed.lower())
    return same_word, same_case
