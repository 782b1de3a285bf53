"""Words that say where to look rather than what for, as in "upsert in postgres" and "zip docs"."""

from functools import cached_property
from string import digits

from orbcore.store.generations import Generation
from searcher.query.analysis import Analyser, Token
from searcher.readers.pages import Pages

FRAMING_WEIGHT = 0.2
KINDS_OF_PAGE = frozenset({"docs", "documentation", "example", "examples"})
MIN_SHORTENED_LENGTH = 5
MIN_NAMING_PAGES = 50


class Framing:
    def __init__(
        self, generation: Generation, pages: Pages, analyser: Analyser, enabled: bool
    ) -> None:
        self._generation, self._pages, self._analyser = generation, pages, analyser
        self._enabled = enabled

    def weight(self, word: Token) -> float:
        text = word.text.lower()
        if self._enabled and (text in KINDS_OF_PAGE or self._renames_site(word, text)):
            return FRAMING_WEIGHT
        return 1.0

    def is_framing(self, word: Token) -> bool:
        """A site's name is too, as the page that is meant need not say it."""
        return self.weight(word) < 1 or (
            word.pages >= MIN_NAMING_PAGES
            and any(name.commonest == word.commonest for name in self._home_words)
        )

    def _renames_site(self, word: Token, text: str) -> bool:
        """The site's own name has a low IDF, but `postgres` and `python3` do not."""
        bare = text.rstrip(digits)
        return len(bare) >= MIN_SHORTENED_LENGTH and any(
            name.text.lower().startswith(bare) and name.commonest != word.commonest
            for name in self._site_names
        )

    @cached_property
    def _site_names(self) -> list[Token]:
        """Those of `_home_words` that most pages have."""
        return [word for word in self._home_words if 2 * word.pages > self._analyser.documents]

    @cached_property
    def _home_words(self) -> list[Token]:
        """The words of the best-linked page's title."""
        if not self._generation.manifest["links"]:
            return []
        title = self._pages.title(int(self._generation["pagerank"].argmax()))
        return [word for word in self._analyser.words(title[:200]) if not word.stop]
