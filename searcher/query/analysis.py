"""Finds the terms of query text, with the analysis that the pages had."""

from collections import Counter
from collections.abc import Hashable, Sequence
from itertools import repeat, starmap
from math import log2

import msgspec

from indexer.analysis.terms import Language, analysed_as, terms_of
from indexer.analysis.tokens import TAIL, WHOLE, WORD, tokens
from orbcore.store.generations import Generation
from searcher.caching import cached_method
from searcher.readers.terms import Found, Term, Terms, match_of
from searcher.readers.wordlist import WordList

REMEMBERED_WORDS = 30_000  # looking a word up costs more than scoring it on a small index


class Token(msgspec.Struct, gc=False):
    text: str
    kind: int
    matches: bytes  # at most one term for each language of the index; a page has only its own
    commonest: int  # of those terms; negative if only other indexes of the pool have the word
    pages: int  # this and the next two count all those terms together, in the whole pool
    occurrences: float
    idf: float
    stop: bool  # in English, and on most of its pages: other languages' pages quote English
    language: str = ""  # of its commonest term, if it is a word that this index has


class Analyser:
    """The `pool` has a plain analyser for each of the indexes that are searched as one, this among
    them. A word then weighs what it would in one index of all their pages."""

    def __init__(
        self, generation: Generation, terms: Terms, words: WordList, pool: Sequence[Analyser] = ()
    ) -> None:
        settings = generation.manifest["settings"]
        self._tokenizer, self._pool = settings["tokenizer"], pool
        self.generations: list[Generation] = [one.generations[0] for one in pool] or [generation]
        self.documents = sum(one.documents for one in self.generations)
        self._found: dict[tuple[str, int], Found] = {}
        self.terms, self._words = terms, words
        self.codes = codes = sorted(set(map(analysed_as, generation.manifest["languages"])))
        self._languages = [Language.of(code, settings["stemmer"]) for code in codes]
        self._by_code = dict(zip(codes, self._languages, strict=True))
        self.chunk_tokens = cached_method(self._analyse, REMEMBERED_WORDS)
        self._spellings = cached_method(self._spell, REMEMBERED_WORDS)
        self.chunk_words = cached_method(self._words_of, REMEMBERED_WORDS)

    def tokens(self, text: str) -> list[Token]:
        return [token for chunk in text.split() for token in self.chunk_tokens(chunk)]

    def words(self, text: str) -> list[Token]:
        """The tokens that a phrase is made of."""
        return [word for chunk in text.split() for word in self.chunk_words(chunk)]

    def token(self, text: str, kind: int) -> Token:
        found = self._find(text, kind)
        if self._pool:
            found = _pooled(found, [one._find(text, kind) for one in self._pool])
        facts = found.commonest, found.pages, found.occurrences, self.idf(found.pages)
        language = self.terms.language(found.commonest) if found.matches and kind < WHOLE else ""
        return Token(text, kind, found.matches, *facts, 2 * found.stopped > found.pages, language)

    def expect(self, texts: Sequence[str]) -> None:
        """Look up the new words of many queries. A stemmer is far quicker on many in a row."""
        chunks = set(" ".join(texts).split())
        new = [one for one in chunks if one.isalpha() and (one, WORD) not in self._found]
        self._look_up(new[:REMEMBERED_WORDS], WORD)

    def may_have(self, guess: str, sources: list[Token]) -> bool:
        """Whether pages have a word that was made from others, in a language that one of those is
        commonest in. Nearly all guesses are wrong, and this spares stemming them in every one."""
        codes = {source.language for source in sources if source.language}
        if self._pool or not codes:
            return True
        languages = [self._by_code[code] for code in codes]
        return self.terms.has_any(terms_of((guess,), WORD, languages))

    def completions(self, prefix: str, most: int) -> Token:
        """The commonest terms of the words that start so. All have the first one's IDF, or the
        rarest and least likely would rank first."""
        terms = self._words.terms_from(prefix, most)
        others = (term for one in self._pool for term in one._words.terms_from(prefix, 1))
        pages = max((self.pages_with(term.spelling) for term in [*terms[:1], *others]), default=0)
        idf = self.idf(pages)
        if not terms:
            return Token(prefix, WORD, b"", _absent_term(prefix), pages, pages, idf, False)
        matches = self.terms.find([term.spelling for term in terms], prefix).matches
        occurrences = terms[0].occurrences * pages / terms[0].pages
        return Token(prefix, WORD, matches, terms[0].number, pages, occurrences, idf, False)

    def pages_with(self, spelling: str) -> int:
        """How many pages have a term, in all the pool."""
        return sum(one.terms.find([spelling], "").pages for one in self._pool or [self])

    def idf_of(self, spelling: str) -> float:
        return self.idf(self.pages_with(spelling))

    def compounds(self, word: str, language: str, most: int) -> list[Token]:
        """The commonest longer words of a language that start or end with this one."""
        stem = terms_of((word,), WORD, [self._by_code[language]])[0]
        terms = self.terms.containing(stem)
        tokens = []
        for term in sorted(terms, key=lambda term: -term.pages)[:most]:
            facts = term.number, term.pages, term.occurrences, self.idf(term.pages)
            tokens.append(Token(term.words[0], WORD, match_of(term.number), *facts, False))
        return tokens

    def stems(self, chunk: str) -> str:
        """The same for two forms of a word, whether or not any page has it."""
        language = self._by_code.get("en", self._languages[0])
        return " ".join(terms_of([word.text for word in self.chunk_words(chunk)], WORD, [language]))

    def counts(
        self, text: str, language: str, most: int | None = None, last_kind: int = TAIL
    ) -> list[tuple[Term, int]]:
        """The terms of a page's text, and how often it has each. With `most`, only that many of
        its commonest words are read."""
        code, spellings = analysed_as(language), Counter[str]()
        for chunk, count in Counter(text.split()).most_common(most):
            for spelling in self._spellings(chunk, code, last_kind):
                spellings[spelling] += count
        found = self.terms.of(self.terms.find(list(spellings), "").matches)
        return [(term, spellings[term.spelling]) for term in found]

    def idf(self, pages: int) -> float:
        return log2(max(self.documents / pages, 1)) if pages else 0.0

    def _find(self, text: str, kind: int) -> Found:
        return self._found.get((text, kind)) or self._look_up([text], kind)[0]

    def _look_up(self, words: list[str], kind: int) -> list[Found]:
        spellings = terms_of(words, kind, self._languages)
        found = [self.terms.find(spellings[n :: len(words)], word) for n, word in enumerate(words)]
        if len(self._found) > REMEMBERED_WORDS:
            self._found.clear()
        self._found.update(zip(zip(words, repeat(kind)), found, strict=True))
        return found

    def _analyse(self, chunk: str) -> list[Token]:
        return [*starmap(self.token, tokens(chunk, self._tokenizer))]

    def _spell(self, chunk: str, code: str, last_kind: int) -> list[str]:
        own, cut = [self._by_code[code]], tokens(chunk, self._tokenizer)
        return [terms_of((word,), kind, own)[0] for word, kind in cut if kind <= last_kind]

    def _words_of(self, chunk: str) -> list[Token]:
        return [token for token in self.chunk_tokens(chunk) if token.kind == WORD]


def _pooled(own: Found, pool: list[Found]) -> Found:
    pages, commonest = sum(one.pages for one in pool), own.commonest
    if pages and not own.matches:
        commonest = _absent_term(tuple(one.commonest for one in pool))
    occurrences, stopped = sum(one.occurrences for one in pool), sum(one.stopped for one in pool)
    return Found(own.matches, commonest, pages, occurrences, stopped)


def _absent_term(key: Hashable) -> int:
    """A negative number that stands for a term that this index lacks."""
    return -1 - abs(hash(key))
