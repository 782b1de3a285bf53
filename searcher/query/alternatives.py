"""Other wordings of a query: with a synonym, or with a word written apart. Each is searched for
too, and a page scores by the one that suits it best."""

from collections.abc import Iterator, Sequence

from searcher.query.analysis import Analyser
from searcher.query.variants import Variants

MAX_CHUNKS_OPENED = 3  # in a longer query, only a word that no page has is tried apart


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

    def of(self, text: str) -> Iterator[tuple[str, str]]:
        """Each wording, and the phrase in it that a page must have."""
        chunks = text.split()
        stems = tuple(map(self._analyser.stems, chunks)) if self._synonyms else ()
        for length in self._lengths:
            for start in range(len(chunks) - length + 1):
                for other in self._synonyms.get(stems[start : start + length], ()):
                    yield " ".join([*chunks[:start], other, *chunks[start + length :]]), other
        for place, chunk in enumerate(chunks[:100]):
            if len(chunks) <= MAX_CHUNKS_OPENED or not self._is_known(chunk):
                for apart in self._variants.opened(chunk):
                    yield " ".join([*chunks[:place], apart, *chunks[place + 1 :]]), apart

    def _is_known(self, chunk: str) -> bool:
        words = self._analyser.chunk_words(chunk)
        return len(words) != 1 or bool(words[0].matches)
