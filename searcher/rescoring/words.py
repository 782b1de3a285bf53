"""The words of a query that rescoring looks for."""

from array import array
from itertools import pairwise
from math import log2, sqrt
from typing import Any, NamedTuple

from msgspec import Struct

from searcher.caching import cached_method
from searcher.query.analysis import REMEMBERED_WORDS, Analyser, Token
from searcher.query.framing import Framing
from searcher.query.variants import Variants
from searcher.readers.terms import MATCH, STEM_MATCH, STOP_MATCH, numbers_of

LEAST_IDF = 0.05
HALF_WEIGHT = 0.7  # as a share of a joined word's, for a half of it that has no weight of its own
MAX_WORDS, MAX_TERMS = 30, 120  # of a longer query, the weightiest
STOP_WORD = 1 << MAX_WORDS  # the mask of one, which counts only where it ends a URL
# A word that is lighter than both is on most pages: its positions are many, and would say little.
LIGHT, LIGHT_SHARE_OF_MEAN = 0.05, 0.4
# Every page of a word is read again if it is on this few, for up to so many words of a query.
FEW_PAGES, MAX_RARE_WORDS = 8, 2


class QueryWords(NamedTuple):
    """Its distinct words, in order, without stop words. The kernels read these as they are."""

    weights: Any  # they add up to 1
    burst_weights: Any  # the same, but more for words that pages use often if at all
    naming: int  # the bits of those that may name a page alone
    gaps: Any  # how many places each comes after the one before
    terms: Any
    masks: Any  # for each term, a bit for each word that it stands for
    read: int  # the bits of the words whose positions are read
    typed: int  # how many words the query has in all
    rare_terms: Any  # of its first words or spellings that very few pages have


_FLOATS, _INTS = array("d"), array("q")
NO_WORDS = QueryWords(_FLOATS, _FLOATS, 0, _INTS, _INTS, _INTS, 0, 0, _INTS)


class _Word(Struct, gc=False):
    weight: float
    terms: tuple[int, ...]
    is_stop: bool
    burstiness: float
    is_framing: bool = False
    rare: tuple[bytes, ...] = ()  # the matches of those of its spellings that very few pages have


class WordFinder:
    def __init__(
        self, analyser: Analyser, variants: Variants, framing: Framing, all_words: float
    ) -> None:
        """`all_words` is how many the pages have together."""
        self._analyser, self._variants, self._all_words = analyser, variants, all_words
        self._framing = framing
        self._of_chunk = cached_method(self._words_in, REMEMBERED_WORDS)

    def of(self, text: str) -> QueryWords:
        typed = self._typed_words(text)
        only_stops = all(word.is_stop or not word.terms for word in typed)
        places = _places_to_read(typed, only_stops)
        words = [typed[place] for place in places]
        weights = _shares([word.weight for word in words])
        burst_weights = _shares([word.weight * word.burstiness for word in words])
        gaps = array("q", [0, *[later - earlier for earlier, later in pairwise(places)]])

        masks: dict[int, int] = {}
        rare: list[bytes] = []
        read, naming = 0, STOP_WORD
        for number, word in enumerate(words):
            bit, weight = 1 << number, weights[number]
            if weight >= LIGHT or weight >= LIGHT_SHARE_OF_MEAN / len(words):
                read |= bit
            if not word.is_framing or weight == max(weights):
                naming |= bit
            for term in word.terms[: MAX_TERMS // len(words) + 8]:
                if term >= 0:  # or only another index has it
                    masks[term] = masks.get(term, 0) | bit
            rare += word.rare
        for word in typed:
            if word.is_stop and not only_stops:
                for term in word.terms:
                    if term >= 0:
                        masks.setdefault(term, STOP_WORD)
        rare_terms = numbers_of(b"".join([*dict.fromkeys(rare)][:MAX_RARE_WORDS])) if rare else []
        return QueryWords(
            weights, burst_weights, naming, gaps, array("q", masks), array("q", masks.values()),
            read, len(typed), array("q", rare_terms),
        )  # fmt: skip

    def _typed_words(self, text: str) -> list[_Word]:
        """A pair that pages write as one word counts as both of its halves."""
        typed: list[_Word] = []
        previous = ""
        for chunk in text.split():
            typed += self._of_chunk(chunk)
            if previous and (closed := self._variants.closed(previous, chunk)):
                typed[-2:] = [self._as_half(word, closed) for word in typed[-2:]]
            previous = chunk
        return typed

    def _as_half(self, word: _Word, closed: Token) -> _Word:
        terms, rare = tuple(numbers_of(closed.matches)), word.rare + _rare([closed])
        if word.terms and not word.is_stop:
            return _Word(word.weight, word.terms + terms, False, word.burstiness, False, rare)
        weight = HALF_WEIGHT * self._weight(closed.idf, closed.occurrences)
        burstiness = _burstiness(closed.pages, closed.occurrences)
        return _Word(weight, terms, False, burstiness, False, rare)

    def _words_in(self, chunk: str) -> list[_Word]:
        words = []
        wholes = self._variants.of_whole(chunk)
        of_whole = [term for one in wholes for term in numbers_of(one.matches)]
        tokens = self._analyser.chunk_words(chunk)
        share = self._framing.weight(tokens[0]) if len(tokens) == 1 else 1
        for token in tokens:
            kind = STOP_MATCH if token.stop else STEM_MATCH
            terms = [term for term, _, _, own in MATCH.iter_unpack(token.matches) if own == kind]
            variants = self._variants.of_word(token.text)
            terms += [term for one in variants for term in numbers_of(one.matches)]
            if token.pages and not token.matches:  # another index has it, so it keeps its weight
                terms.append(token.commonest)
            pages = token.pages + sum(one.pages for one in variants)
            times = token.occurrences + sum(one.occurrences for one in variants)
            weight = share * self._weight(self._analyser.idf(pages), times)
            facts = token.stop, _burstiness(pages, times), share < 1
            rare = _rare([token, *variants, *wholes])
            words.append(_Word(weight, (*terms, *of_whole), *facts, rare))
        return words

    def _weight(self, idf: float, occurrences: float) -> float:
        """IDF alone says little where pages are long, as each has every common word."""
        rarity = log2(max(self._all_words / max(occurrences, 1), 2))
        return sqrt(max(idf, LEAST_IDF) * rarity)


def _places_to_read(typed: list[_Word], with_stop_words: bool) -> list[int]:
    """Where each distinct word that pages have first stands in the query."""
    firsts: dict[tuple[int, ...], int] = {}
    for place, word in enumerate(typed):
        if word.terms and (with_stop_words or not word.is_stop):
            firsts.setdefault(word.terms, place)
    places = list(firsts.values())
    if len(places) > MAX_WORDS:
        return sorted(sorted(places, key=lambda place: -typed[place].weight)[:MAX_WORDS])
    return places


def _shares(weights: list[float]) -> array[float]:
    total = sum(weights)
    return array("d", [weight / total for weight in weights])


def _rare(tokens: list[Token]) -> tuple[bytes, ...]:
    return tuple([token.matches for token in tokens if 0 < token.pages <= FEW_PAGES])


def _burstiness(pages: int, occurrences: float) -> float:
    """About the share of its occurrences that are repeats within a page."""
    return 1 - (pages + 1) / (max(occurrences, pages) + 2)
