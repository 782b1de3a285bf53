"""What a hit shows of a page whatever the query, and the sections that it may quote."""

import re
from bisect import bisect_right

from msgspec import Struct

from orbcore.store.documents import TEMPLATE, Document, Role
from orbcore.store.metadata import DESCRIPTION, Metadata, date_of
from orbcore.text import printable
from searcher.readers.pages import Landmark, Pages
from searcher.rescoring.sections import TOP
from searcher.rescoring.text import PARAGRAPH_WORDS

MAX_TITLE_LENGTH = 300
MAX_HEADING_BYTES = 400
PAGE = b"page="  # starts the name of the fragment where a page or a slide begins
SELF_LINK = re.compile(r"^[ ¶§#]+ |[ ¶§]+$|(?<!\b\w) ?#$")  # but not the end of C#
_WORD = re.compile(r"[^\W_]+")
USUAL_SIZE, SECTION_SIZE = 2000, 150  # bytes of memory for its objects, and for each section's


class Place(Struct, gc=False):
    """Where a section is in its page."""

    trail: tuple[str, ...]  # its heading, after those of the sections that it is in
    fragments: list[str]  # of the nearest of those that has any; the main heading needs none
    is_at_top: bool  # it is under no heading but the page's own


_AT_TOP = Place((), [], True)


class Outline:
    """A page without its text. One serves many searches."""

    def __init__(self, pages: Pages, page: int) -> None:
        self._pages, self._page = pages, page
        document, self._text_start, self.text_size = pages.without_text(page)
        self.url, self.lower_title = url_of(document), document.title.lower()
        self.title = printable(document.title.decode()[:MAX_TITLE_LENGTH]).strip()
        self.forbids_snippet = document.display_rules.nosnippet
        self._metadata = document.metadata
        if self.forbids_snippet:
            self._metadata.pop(DESCRIPTION, None)
        self.date = (date_of(self._metadata) or None) if pages.is_dated(page) else None
        self.roles, self.clutter = document.roles, document.nesting[1::2].encode()
        self._fragments = document.fragments
        self._fragment_offsets = memoryview(document.fragment_offsets).cast("I")
        self.has_pages = b"\n" + PAGE in b"\n" + document.fragments

        self._sections = sections = pages.sections(page)
        self.starts, self.blocks = sections["start"].copy().data, sections["block"].copy().data
        self.levels = sections["level"].tobytes()
        self._places: dict[int, Place] = {}
        self.main = 0 if self._starts_with(document.title) else TOP  # the title's own section
        kept = document.url, document.id, document.title, self.roles, self.clutter, self._fragments
        self.size = USUAL_SIZE + SECTION_SIZE * len(sections) + sum(map(len, kept))
        self.size += len(document.fragment_offsets) + len(str(self._metadata))

    @property
    def metadata(self) -> Metadata:
        """A copy, which the caller may change."""
        fields = self._metadata.items()
        return {name: value[:] if type(value) is list else value for name, value in fields}

    @property
    def description(self) -> bytes:
        """Not one that the whole site shares."""
        is_shared = TEMPLATE | Role.DESCRIPTION in self.roles
        return b"" if is_shared else str(self._metadata.get(DESCRIPTION, "")).encode()

    def text(self, start: int, size: int) -> bytes:
        """So many bytes of its text, or as many as there are."""
        end = min(start + size, self.text_size)
        return self._pages.read(self._text_start + start, self._text_start + end)

    def landmarks_around(self, position: int) -> tuple[Landmark, Landmark]:
        """Between them is a position, and the words before it that its density counts."""
        return self._pages.landmarks_around(self._page, position, PARAGRAPH_WORDS)

    def section_at(self, place: int) -> int:
        return bisect_right(self.starts, place) - 1

    def place(self, section: int) -> Place:
        if section == TOP:
            return _AT_TOP
        if section not in self._places:
            levels = range(Role.H1, self.levels[section])
            parent = max([self.levels.rfind(level, 0, section) for level in levels], default=TOP)
            outer = self.place(parent)
            heading = heading_of(self.text(self.starts[section], MAX_HEADING_BYTES))
            is_main = section == self.main
            fragments = [] if is_main else own_first(heading, self._fragments_of(section))
            self._places[section] = Place(
                (*outer.trail, heading), fragments or outer.fragments, is_main
            )
        return self._places[section]

    def page_fragment(self, place: int) -> str:
        """In a file that has pages, that of the page that has this place. The first needs none."""
        passed = bisect_right(self._fragment_offsets, place)
        names = self._fragments.split(b"\n", passed)[:passed]
        name = next((name for name in reversed(names) if name.startswith(PAGE)), b"")
        return "" if name == PAGE + b"1" else name.decode()

    def _fragments_of(self, section: int) -> list[str]:
        own = self._sections[section]
        first, count = int(own["fragment"]), int(own["fragments"])
        names = self._fragments.split(b"\n", first + count) if count else []
        return [name.decode() for name in names[first : first + count]]

    def _starts_with(self, title: bytes) -> bool:
        """Whether its first heading is the main one, or repeats the title."""
        if not self.starts:
            return False
        if self.levels[0] == Role.H1:
            return True
        line = self.text(self.starts[0], MAX_HEADING_BYTES).partition(b"\n")[0]
        return line.rstrip("¶ ".encode()) in title


def own_first(heading: str, fragments: list[str]) -> list[str]:
    """The elements around a heading have fragments too. Its own has the most of its words."""
    if len(fragments) < 2:
        return fragments
    words = set(_WORD.findall(heading.lower()))
    return sorted(fragments, key=lambda one: -len(words.intersection(_WORD.findall(one.lower()))))


def heading_of(section: bytes) -> str:
    """The first line of a section's text, without the sign that links to it."""
    return SELF_LINK.sub("", printable(section.partition(b"\n")[0].decode(errors="ignore")))


def url_of(document: Document) -> str:
    is_web_page = document.id.startswith((b"http://", b"https://"))
    return (document.url or (document.id if is_web_page else b"")).decode()
