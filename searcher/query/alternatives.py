"""Other wordings of a query: with a synonym, or with a word written apart. Each is searched for
too, and a page scores by the one that suits it best."""

from collections.abc import Iterator, Sequence

from searcher.query.analysis import Analyser
from searcher.query.variants import Variants

MAX_CHUNKS_OPENED = 3  # in a longer query, only a word that no page has is tried apart
WEIGHT = 0.8
# Where pages have the word as it was typed. Its halves are commoner, and name better-known pages.
KNOWN_WORD_WEIGHT = 0.4


class Alternatives:
    def __init__(
        self, analyser: Analyser, variants: Variants, synonyms: Sequence[Sequence[str]]
    ) -> None:
        self._analyser, self._variants = analyser, variants
        self._synonyms: dict[tuple[str, ...], list[str]] = {}
        for group in synonyms:
            for phrase in group:
                others = self._synonyms.setdefault(tuple(map(analyser.stems, phrase.split())), [])
                others += [other for other in group if other != phrase]
        self._lengths = sorted(set(map(len, self._synonyms)) - {0}, reverse=True)

    def of(self, text: str) -> Iterator[tuple[str, str, float]]:
        """Each wording, the phrase in it that a page must have, and its weight."""
        chunks = text.split()
        stems = tuple(map(self._analyser.stems, chunks)) if self._synonyms else ()
        for length in self._lengths:
            for start in range(len(chunks) - length + 1):
                for other in self._synonyms.get(stems[start : start + length], ()):
                    wording = [*chunks[:start], other, *chunks[start + length :]]
                    yield " ".join(wording), other, WEIGHT
        for place, chunk in enumerate(chunks[:100]):
            if len(chunks) <= MAX_CHUNKS_OPENED or not self._is_known(chunk):
                for apart in self._variants.opened(chunk):
                    wording = [*chunks[:place], apart, *chunks[place + 1 :]]
                    weight = KNOWN_WORD_WEIGHT if self._is_known(chunk) else WEIGHT
                    yield " ".join(wording), apart, weight

    def _is_known(self, chunk: str) -> bool:
        words = self._analyser.chunk_words(chunk)
        return len(words) != 1 or bool(words[0].pages)
