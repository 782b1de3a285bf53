"""Other spellings of a query's words that the index has. They are found at query time, so pages are
indexed as they are written, and the very spelling that was typed still ranks first."""

import re
from collections.abc import Iterator
from itertools import islice

from indexer.analysis.characters import fold
from indexer.analysis.stopwords import ARTICLES
from indexer.analysis.terms import SEPARATORS
from indexer.analysis.tokens import WHOLE, WORD
from searcher.caching import cached_method
from searcher.query.analysis import REMEMBERED_WORDS, Analyser, Token
from searcher.query.british import respelt
from searcher.readers.terms import numbers_of

MIN_CLOSED_LENGTH = 3
MIN_PART_LENGTH, MAX_COMPOUNDS = 4, 24
COMPOUNDING = {"da", "de", "et", "fi", "hu", "nl", "no", "sv"}  # languages
MAIN_LANGUAGE = 0.2  # of the pages; a rarer one's compounds are not searched for others' words
# Where a word is on this few pages, it is also looked for written apart, in up to so many parts.
RARE, MAX_PARTS, MAX_OPENED_LENGTH = 20, 5, 40
MAX_CUTS = 4

_NO_SEPARATORS = str.maketrans("", "", SEPARATORS.decode())
_VERSION = re.compile(r"v?(\d[\d.]*)")


class Variants:
    def __init__(self, analyser: Analyser, languages: dict[str, int], enabled: bool) -> None:
        """`languages` has the number of pages in each."""
        self._analyser, self._terms, self._enabled = analyser, analyser.terms, enabled
        self._compounding = sorted(COMPOUNDING.intersection(analyser.codes))
        least = MAIN_LANGUAGE * sum(languages.values())
        self._main_languages = {code for code, pages in languages.items() if pages >= least}
        self.of_word = cached_method(self._of_word, REMEMBERED_WORDS)
        self.of_whole = cached_method(self._of_whole, REMEMBERED_WORDS)
        self.closed = cached_method(self._closed, REMEMBERED_WORDS)
        self.opened = cached_method(self._opened, REMEMBERED_WORDS)

    def _of_word(self, typed: str) -> list[Token]:
        """`colour` for `color`, `wi-fi` for `wifi`, and `Fahrradreparatur` for `Fahrrad`."""
        if not self._enabled:
            return []
        word, own = fold(typed), self._analyser.token(typed, WORD)
        if own.stop:
            return []
        found = [self._analyser.token(other, WORD) for other in respelt(word)]
        found += self._separated(word)
        if len(word) >= MIN_PART_LENGTH and word.isalpha():
            spoken = map(self._terms.language, numbers_of(own.matches))
            is_compounding = COMPOUNDING.issuperset(spoken)
            for language in self._compounding:
                if is_compounding or language in self._main_languages:
                    found += self._analyser.compounds(typed, language, MAX_COMPOUNDS)
        known = set(numbers_of(own.matches))
        return [token for token in found if token.pages and token.commonest not in known]

    def _of_whole(self, chunk: str) -> list[Token]:
        """`email` for `e-mail`, `dry_run` for `dry-run`, and `1.2` for `v1.2`."""
        tokens = self._analyser.chunk_tokens(chunk) if self._enabled else []
        wholes = [fold(token.text) for token in tokens if token.kind == WHOLE]
        if len(wholes) != 1 or wholes[0][0] == "-":
            return []
        closed = wholes[0].translate(_NO_SEPARATORS)
        found = [token for token in self._separated(closed) if token.text != wholes[0]]
        if len(closed) >= MIN_CLOSED_LENGTH:
            found.append(self._analyser.token(closed, WORD))
        if version := _VERSION.fullmatch(wholes[0]):
            other = version[1] if wholes[0][0] == "v" else f"v{version[1]}"
            found.append(self._analyser.token(other, WHOLE))
        return [token for token in found if token.pages and not token.stop]

    def _closed(self, first: str, second: str) -> Token | None:
        """`backup` for `back up`."""
        words = self._analyser.chunk_words(first) + self._analyser.chunk_words(second)
        if not self._enabled or len(words) != 2 or not (first[-1] + second[0]).isalnum():
            return None
        if (words[0].stop and words[1].stop) or {first.lower(), second.lower()} & ARTICLES:
            return None
        if not self._analyser.may_have(closed := words[0].text + words[1].text, words):
            return None
        token = self._analyser.token(closed, WORD)
        is_new = token.commonest not in (words[0].commonest, words[1].commonest)
        return token if token.pages and is_new and not token.stop else None

    def _opened(self, chunk: str) -> list[str]:
        """`web site` for `website`, and `020 7946 0018` for `02079460018`: ways to cut it into
        words that the index has, though perhaps never together."""
        if not (self._enabled and chunk.isalnum() and 4 <= len(chunk) <= MAX_OPENED_LENGTH):
            return []
        words = self._analyser.chunk_words(chunk)
        if len(words) != 1 or words[0].pages > RARE:
            return []
        parts = 2 if chunk.isalpha() else MAX_PARTS
        return list(map(" ".join, islice(self._cuts(chunk, parts, words), MAX_CUTS)))

    def _cuts(self, text: str, parts: int, whole: list[Token]) -> Iterator[list[str]]:
        """The longest first parts first."""
        for length in range(len(text) - 1, 1, -1) if parts > 1 else ():
            first, rest = text[:length], text[length:]
            if (len(rest) > 1 or parts > 2) and self._is_known(first, whole):
                if self._is_known(rest, whole):
                    yield [first, rest]
                elif len(first) > 2 or first.isalpha() or first[0] == "0":
                    yield from ([first, *more] for more in self._cuts(rest, parts - 1, whole))

    def _is_known(self, part: str, whole: list[Token]) -> bool:
        analyser = self._analyser
        return analyser.may_have(part, whole) and any(w.matches for w in analyser.chunk_words(part))

    def _separated(self, closed: str) -> list[Token]:
        if len(closed) < MIN_CLOSED_LENGTH:
            return []
        other = closed[:-1] if closed.endswith("s") else closed + "s"
        spellings = [closed, other] if len(closed) > 4 and closed.isalpha() else [closed]
        found = (one for spelling in spellings for one in self._terms.with_separators(spelling))
        return [self._analyser.token(identifier, WHOLE) for identifier in found]
