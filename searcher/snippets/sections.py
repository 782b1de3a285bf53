"""A hit's section: the text to quote, the fragment that leads there, and the headings above."""

import re
from functools import cached_property
from urllib.parse import quote

import numpy as np

from orbcore.store.documents import TEMPLATE, Role
from orbcore.store.metadata import DESCRIPTION
from orbcore.text import is_prose, printable
from searcher.readers.pages import Pages, has_route, without_fragment
from searcher.rescoring.sections import TOP
from searcher.snippets.highlights import HighlightTerm
from searcher.snippets.passages import Excerpt, Passage, PassageFinder, followed_by

MAX_EXCERPT_BYTES = 4 << 20
RUN_ON_BYTES = 2000  # past a section's end, for one that has nothing but sections in it
MAX_HEADING_BYTES = 400
PAGE = b"page="  # starts the name of the fragment where a page or a slide begins

SELF_LINK = re.compile(r"^[ ¶§#]+ |[ ¶§]+$|(?<!\b\w) ?#$")  # but not the end of C#


def with_fragment(url: str, fragment: str) -> str:
    """A route already takes the place of a fragment."""
    if not fragment or has_route(url):
        return url
    return without_fragment(url) + "#" + quote(fragment, safe="!$&'()*+,;=:@/?")


class Reading:
    """A page, as far as it has been read for one query."""

    def __init__(
        self, pages: Pages, page: int, highlights: list[HighlightTerm], answer: int | None
    ) -> None:
        """With no `answer`, its section is the one that has the best passage."""
        self._pages, self._page, self.highlights = pages, page, highlights
        self.outline, self._sections = pages.outline(page), pages.sections(page)
        self._answer = answer

    @cached_property
    def passage(self) -> Passage:
        """Its start counts from that of the page's text."""
        passage = self._answering_passage()
        if not passage.highlights:
            return self._description() or passage
        if not passage.is_label:
            return passage
        # A bare label, such as a category's name, says why the page was found but not what it is.
        opening = self._passage_in(self._main, len(self._sections), [])
        if not is_prose(opening.text.encode()) or passage.text in opening.text:
            return passage
        return followed_by(opening, passage)

    def _answering_passage(self) -> Passage:
        answer = self._answer
        if answer is None:
            return self._passage_in(TOP, len(self._sections))
        if answer > self._main:
            return self._passage_in(answer, answer + 1)
        # The top of a page takes in the section of its main heading, and the terms in that.
        levels = self._sections["level"][self._main + 1 :].tobytes()
        terms = len(levels) - len(levels.lstrip(bytes([Role.TERM])))  # there may be thousands
        passage = self._passage_in(self._main, self._main + 1 + terms)
        if passage.highlights or self._main == TOP:
            return passage
        earlier = self._passage_in(TOP, 0)
        return earlier if earlier.highlights else passage

    def _description(self) -> Passage | None:
        """Not one that the whole site shares, nor a list of names that the query is not among."""
        text = str(self.outline.metadata.get(DESCRIPTION, "")).encode()
        if not text or TEMPLATE | Role.DESCRIPTION in self.outline.roles:
            return None
        passage = PassageFinder(Excerpt(text, b"", len(text), b""), self.highlights).best()
        return passage._replace(start=0) if passage.highlights or is_prose(text) else None

    def _passage_in(
        self, first: int, following: int, highlights: list[HighlightTerm] | None = None
    ) -> Passage:
        sections, start, block, size = self._sections, 0, 0, MAX_EXCERPT_BYTES
        if first != TOP:
            start, block = int(sections["start"][first]), int(sections["block"][first])
        if following < len(sections):
            size = min(int(sections["start"][following]) - start, size)
        text = self._pages.text(self._page, start, start + size + RUN_ON_BYTES)
        clutter = self.outline.nesting[2 * block + 1 :: 2]
        excerpt = Excerpt(text, self.outline.roles[block:], size, self.outline.title, clutter)
        found = PassageFinder(excerpt, self.highlights if highlights is None else highlights).best()
        return found._replace(start=start + found.start)

    @cached_property
    def fragment(self) -> str:
        """Of the nearest heading above that has any. The top of a page needs none.
        In a file that has pages, it is the passage's page."""
        if b"\n" + PAGE in b"\n" + self.outline.fragments:
            return self._page_fragment()
        for number in reversed(self._path):
            first, count = (int(self._sections[name][number]) for name in ("fragment", "fragments"))
            if count and number != self._main:
                names = self.outline.fragments.split(b"\n", first + count)[first : first + count]
                return max(names, key=self._likeness).decode()
        return ""

    @property
    def is_at_top(self) -> bool:
        """Whether the passage is under no heading but the page's own."""
        return self._path in ([], [self._main])

    def _page_fragment(self) -> str:
        starts = np.frombuffer(self.outline.fragment_offsets, "<u4")
        passed = int(starts.searchsorted(self.passage.start, "right"))
        names = self.outline.fragments.split(b"\n", passed)[:passed]
        name = next((name for name in reversed(names) if name.startswith(PAGE)), b"")
        return "" if name == PAGE + b"1" else name.decode()

    @cached_property
    def trail(self) -> list[str]:
        """The headings above the passage, outermost first."""
        starts = self._sections["start"][self._path].tolist()
        lines = (self._pages.text(self._page, at, at + MAX_HEADING_BYTES) for at in starts)
        headings = (line.partition(b"\n")[0].decode(errors="ignore") for line in lines)
        return [SELF_LINK.sub("", printable(heading)) for heading in headings]

    @cached_property
    def _main(self) -> int:
        """The section of the heading that repeats the title, if the page starts with one."""
        if not len(self._sections):
            return TOP
        levels = self._sections["level"][:2].tolist()
        if levels[0] == Role.H1:
            return 0
        start = int(self._sections["start"][0])
        heading = self._pages.text(self._page, start, start + MAX_HEADING_BYTES).partition(b"\n")[0]
        return 0 if heading.rstrip("¶ ".encode()) in self.outline.title else TOP

    @cached_property
    def _path(self) -> list[int]:
        """The section and those that it is in, outermost first."""
        number = self._answer
        if number is None or self.passage.is_label:
            number = int(self._sections["start"].searchsorted(self.passage.start, "right")) - 1
        levels, path = self._sections["level"][: number + 1].tobytes(), []
        while number >= 0:
            path.append(number)
            number = max(map(levels[:number].rfind, range(levels[number])))
        return path[::-1]

    def _likeness(self, name: bytes) -> float:
        return sum(one.weight for one in self.highlights if one.start in name.lower())
