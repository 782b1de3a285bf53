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
from searcher.rescoring.sections import TOP, Answer
from searcher.snippets.highlights import NO_HIGHLIGHTS, Highlighter, Highlights, weight_in
from searcher.snippets.outlines import Outline, Place
from searcher.snippets.passages import Passage, Quoter, best_passage, followed_by, quote
from searcher.snippets.places import Excerpt

MAX_EXCERPT_BYTES = 4 << 20
LONG_SECTION_BYTES = 16 << 10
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


class Snippet:
    """What a hit shows of a page for one query."""

    def __init__(
        self, outline: Outline, words: Highlights, answer: Answer | None, quoter: Quoter
    ) -> None:
        """With no `answer`, its section is the one that has the best passage."""
        self.outline, self.words, self._quoter = outline, words, quoter
        self.passage = passage = self._passage(answer)
        if answer is None or passage.is_label:
            place = outline.place(outline.section_at(passage.start))
        else:
            place = outline.place(answer[0])
        self.is_at_top = place.is_at_top
        self.fragment = self._fragment(place)
        self.url = outline.url and with_fragment(outline.url, self.fragment)
        self.text, self.highlights, self.trail = passage.text, passage.highlights, [*place.trail]
        if outline.forbids_snippet:
            self.text, self.highlights, self.trail = "", [], []

    def _fragment(self, place: Place) -> str:
        """That of the nearest heading above that has any. The top of a page needs none.
        In a file that has pages, it names the passage's page."""
        if self.outline.has_pages:
            return self.outline.page_fragment(self.passage.start)
        if len(place.fragments) > 1:
            return max(place.fragments, key=self._likeness)
        return place.fragments[0] if place.fragments else ""

    def _passage(self, answer: Answer | None) -> Passage:
        outline = self.outline
        if answer is None:
            passage = self._passage_in(TOP, len(outline.starts), self.words)
        else:
            passage = self._answering_passage(*answer)
        if not passage.highlights:
            return self._description() or passage
        if not passage.is_label:
            return passage
        # A bare label, such as a category's name, says why the page was found but not what it is.
        opening = self._passage_in(outline.main, len(outline.starts), NO_HIGHLIGHTS)
        if not is_prose(opening.text.encode()) or passage.text in opening.text:
            return passage
        return followed_by(opening, passage)

    def _answering_passage(self, section: int, position: int) -> Passage:
        main, words = self.outline.main, self.words
        if section > main:
            return self._passage_in(section, section + 1, words, position)
        # The top of a page takes in the section of its main heading, and the terms in that.
        levels = self.outline.levels[main + 1 :]
        terms = len(levels) - len(levels.lstrip(_TERM))  # there may be thousands
        in_main, before_main = (position, 0) if section == main else (0, position)
        passage = self._passage_in(main, main + 1 + terms, words, in_main)
        if passage.highlights or main == TOP:
            return passage
        earlier = self._passage_in(TOP, 0, words, before_main)
        return earlier if earlier.highlights else passage

    def _description(self) -> Passage | None:
        """The page's own, unless that is a list of names that the query is not among."""
        if not (text := self.outline.description):
            return None
        passage = best_passage(Excerpt(text, text.lower(), len(text)), self.words, self._quoter, 0)
        passage.start = 0
        return passage if passage.highlights or is_prose(text) else None

    def _passage_in(
        self, first: int, following: int, words: Highlights, position: int = 0
    ) -> Passage:
        """The best in some sections. If they are long, only the text near a `position` is read."""
        outline = self.outline
        start, block = (0, 0) if first == TOP else (outline.starts[first], outline.blocks[first])
        end = outline.starts[following] if following < len(outline.starts) else outline.text_size
        if position and end - start > LONG_SECTION_BYTES:
            before, after = outline.landmarks_around(position)
            if before.start > start:
                start, block = before
            end = min(end, after.start)
        size = min(end - start, MAX_EXCERPT_BYTES)
        text = outline.text(start, size + RUN_ON_BYTES)
        roles, clutter = outline.roles[block:], outline.clutter[block:]
        excerpt = Excerpt(text, translate(text, _LOWER), size, roles, outline.lower_title, clutter)
        return best_passage(excerpt, words, self._quoter, start)

    def _likeness(self, fragment: str) -> float:
        name = fragment.encode().lower()
        return weight_in(self.words, name, 0, len(name))
