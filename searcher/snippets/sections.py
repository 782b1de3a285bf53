"""A hit's section: the text to quote, the fragment that leads there, and the headings above."""

import re
from functools import partial
from urllib.parse import quote as escape

from stringzilla import translate  # three times as fast as `bytes.lower`

from orbcore.store.documents import Role
from orbcore.text import is_prose
from searcher.caching import SizedCache
from searcher.readers.pages import Pages, has_route, without_fragment
from searcher.readers.terms import Terms
from searcher.rescoring.sections import TOP
from searcher.snippets.highlights import NO_HIGHLIGHTS, Highlighter, Highlights, weight_in
from searcher.snippets.outlines import Outline
from searcher.snippets.passages import Passage, Quoter, best_passage, followed_by, quote
from searcher.snippets.places import Excerpt

MAX_EXCERPT_BYTES = 4 << 20
RUN_ON_BYTES = 2000  # past a section's end, for one that has nothing but sections in it
REMEMBERED_BYTES = 32 << 20  # of outlines
_LOWER = bytes(range(256)).lower()
_TERM = bytes([Role.TERM])
_SAFE = "!$&'()*+,;=:@/?"
_NEEDS_ESCAPES = re.compile(rf"[^\w.~{_SAFE}-]", re.ASCII).search


def with_fragment(url: str, fragment: str) -> str:
    """A route already takes the place of a fragment."""
    if not fragment or has_route(url):
        return url
    escaped = escape(fragment, _SAFE) if _NEEDS_ESCAPES(fragment) else fragment
    return f"{without_fragment(url)}#{escaped}"


class Snippets:
    """What all the hits of a generation are read with."""

    def __init__(self, pages: Pages, terms: Terms) -> None:
        self.highlighter = Highlighter(terms)
        self.outline = SizedCache[int, Outline](partial(Outline, pages), REMEMBERED_BYTES).get
        self.quoter: Quoter = quote

    def compile(self) -> None:
        """It takes seconds the first time, so it pays only for a server."""
        from searcher.snippets.compiled import compiled_quote

        self.quoter = compiled_quote()


class Reading:
    """A page, as it is read for one query."""

    def __init__(
        self, outline: Outline, highlights: Highlights, answer: int | None, quoter: Quoter
    ) -> None:
        """With no `answer`, its section is the one that has the best passage."""
        self.outline, self.highlights, self._quoter = outline, highlights, quoter
        self.passage = self._passage(answer)  # its start counts from that of the page's text
        if answer is None or self.passage.is_label:
            answer = outline.section_at(self.passage.start)
        self._place = outline.place(answer)

    @property
    def fragment(self) -> str:
        """Of the nearest heading above that has any. The top of a page needs none.
        In a file that has pages, it is the passage's page."""
        outline = self.outline
        if outline.has_pages:
            return outline.page_fragment(self.passage.start)
        names = self._place.fragments or [b""]
        return (max(names, key=self._likeness) if len(names) > 1 else names[0]).decode()

    @property
    def is_at_top(self) -> bool:
        """Whether the passage is under no heading but the page's own."""
        return self._place.is_at_top

    @property
    def trail(self) -> list[str]:
        """The headings above the passage, outermost first."""
        return list(self._place.trail)

    def _passage(self, answer: int | None) -> Passage:
        passage = self._answering_passage(answer)
        if not passage.highlights:
            return self._description() or passage
        if not passage.is_label:
            return passage
        # A bare label, such as a category's name, says why the page was found but not what it is.
        opening = self._passage_in(self.outline.main, len(self.outline.starts), NO_HIGHLIGHTS)
        if not is_prose(opening.text.encode()) or passage.text in opening.text:
            return passage
        return followed_by(opening, passage)

    def _answering_passage(self, answer: int | None) -> Passage:
        main, highlights = self.outline.main, self.highlights
        if answer is None:
            return self._passage_in(TOP, len(self.outline.starts), highlights)
        if answer > main:
            return self._passage_in(answer, answer + 1, highlights)
        # The top of a page takes in the section of its main heading, and the terms in that.
        levels = self.outline.levels[main + 1 :]
        terms = len(levels) - len(levels.lstrip(_TERM))  # there may be thousands
        passage = self._passage_in(main, main + 1 + terms, highlights)
        if passage.highlights or main == TOP:
            return passage
        earlier = self._passage_in(TOP, 0, highlights)
        return earlier if earlier.highlights else passage

    def _description(self) -> Passage | None:
        """Not a list of names that the query is not among."""
        if not (text := self.outline.description):
            return None
        excerpt = Excerpt(text, text.lower(), len(text))
        passage = best_passage(excerpt, self.highlights, self._quoter, 0)
        return passage._replace(start=0) if passage.highlights or is_prose(text) else None

    def _passage_in(self, first: int, following: int, highlights: Highlights) -> Passage:
        outline, start, block, size = self.outline, 0, 0, MAX_EXCERPT_BYTES
        if first != TOP:
            start, block = outline.starts[first], outline.blocks[first]
        if following < len(outline.starts):
            size = min(outline.starts[following] - start, size)
        text = outline.text(start, size + RUN_ON_BYTES)
        blocks = outline.roles[block:], outline.lower_title, outline.clutter[block:]
        excerpt = Excerpt(text, translate(text, _LOWER), size, *blocks)
        return best_passage(excerpt, highlights, self._quoter, start)

    def _likeness(self, name: bytes) -> float:
        return weight_in(self.highlights, name.lower(), 0, len(name))
