"""Whether a page has anything of its own, beside the page that it may be a view of."""

import re
from collections.abc import Callable, Iterator
from urllib.parse import unquote_plus

from crawler.policies.shapes import is_paging
from orbcore.store.documents import NAVIGATION, WITHOUT_FLAGS, Document, Role
from orbcore.store.links import LINK, targets_of
from orbcore.text import is_prose

MAX_LINES, MAX_NAMES = 200_000, 10_000  # remembered for one shape
MAX_ECHOES = 3  # lines of a view that differ only in numbers, or in the words of its URL
AS_CANONICAL = 0.9  # the share of a page's text that a canonical page must have...
AS_NAMESAKE = 0.75  # ...or one with the same title and headline

_WORD = re.compile(rb"[a-z\x80-\xff]+")


class SeenLines:
    """The lines of the pages of one shape. Lists that are filtered soon have no new ones."""

    def __init__(self) -> None:
        self._lines: set[int] = set()
        self._patterns: set[int] = set()
        self._names: dict[tuple[bytes, bytes], bytes] = {}  # with the first page to have each
        self._pages: set[bytes] = set()

    def add(self, page: Document) -> None:
        if len(self._lines) < MAX_LINES and page.id not in self._pages:
            self._pages.add(page.id)
            url_words = _url_words(page)
            for line in _lines(page):
                if hash(line) not in self._lines:
                    self._lines.add(hash(line))
                    self._patterns.add(_pattern(line, url_words))

    def add_name(self, page: Document) -> None:
        if len(self._names) < MAX_NAMES:
            self._names.setdefault(_name(page), page.id)

    def has_namesake(self, page: Document) -> bool:
        return self._names.get(_name(page), page.id) != page.id

    def cover(self, page: Document, is_fetched: Callable[[str], bool]) -> bool:
        """A list's entries are not its own text if they lead to pages, and may each have a price
        or a date."""
        if page.id in self._pages:  # they may be its own lines
            return False
        targets, url_words = targets_of(page), _url_words(page)
        entries = {
            page.text[start:end]
            for target, start, end, _ in LINK.iter_unpack(page.links)
            if is_fetched(targets[target].decode())
        }
        new = {line for line in _lines(page) if hash(line) not in self._lines}
        rest = new - entries
        return len(rest) <= MAX_ECHOES + 2 * len(new & entries) and all(
            _pattern(line, url_words) in self._patterns for line in rest
        )


def is_namesake(page: Document, other: Document) -> bool:
    return _name(page) == _name(other)


def is_about(page: Document, other: Document) -> bool:
    """Whether it has the other's name, as "Tea (revision 3)" has "Tea"."""
    name = _headline(other) or other.title
    return is_namesake(page, other) or (bool(name) and name in page.title + _headline(page))


def has_same_lines(page: Document, other: Document) -> bool:
    return set(_lines(page)) <= set(_lines(other))


def differs_in_template(page: Document, twin: Document, other: Document) -> bool:
    """Whether the lines that its twin lacks are, but for their numbers, on the other page too."""
    patterns = {_pattern(line, set()) for line in _lines(other)}
    return all(_pattern(line, set()) in patterns for line in {*_lines(page)} - {*_lines(twin)})


def is_source_of(page: Document, other: Document) -> bool:
    """Whether it is the bare text of a file that the other page shows."""
    if "media_type" not in page.metadata:
        return False
    longest = max(map(len, without_menus(other).text.split(b"\n")))
    return 2 * len(page.text) >= longest and has_same_lines(page, other)


def believes_canonical(page: Document, canonical: Document) -> bool:
    """Sites name their home page, a list's first page, or the original of a translation. Such a
    link is plainly wrong, as the page has text that the canonical one lacks."""
    if page.language[:2].lower() != canonical.language[:2].lower():
        return False
    known = set(_lines(canonical))
    own = list(_lines(without_menus(page)))
    new = [line for line in own if line not in known]
    shared = 1 - sum(map(len, new)) / max(sum(map(len, own)), 1)
    has_prose = any(map(is_prose, _unlinked(page, new)))
    if is_paging(page.id.decode(), canonical.id.decode()):
        return not new
    if is_namesake(page, canonical):
        return shared >= (AS_CANONICAL if has_prose else AS_NAMESAKE)
    # A version for printing has a title of its own.
    return (
        shared >= AS_CANONICAL and _headline(page) == _headline(canonical) != b"" and not has_prose
    )


def _lines(page: Document) -> Iterator[bytes]:
    return filter(None, (b" ".join(line.split()) for line in page.text.splitlines()))


def without_menus(page: Document) -> Document:
    if not page.roles:
        return page
    blocks = zip(page.text.split(b"\n"), page.roles, strict=False)
    return page._replace(text=b"\n".join(block for block, role in blocks if not role & NAVIGATION))


def _unlinked(page: Document, lines: list[bytes]) -> list[bytes]:
    anchors = {page.text[start:end] for _, start, end, _ in LINK.iter_unpack(page.links)}
    return [line for line in lines if line not in anchors]


def _name(page: Document) -> tuple[bytes, bytes]:
    """Some sites give all their pages one title, so the headline counts too."""
    return page.title, _headline(page)


def _headline(page: Document) -> bytes:
    at = page.roles.translate(WITHOUT_FLAGS).find(Role.H1)
    return page.text.split(b"\n", at + 1)[at] if at >= 0 else b""


def _url_words(page: Document) -> set[bytes]:
    return set(_WORD.findall(unquote_plus(page.id.decode()).encode().lower()))


def _pattern(line: bytes, url_words: set[bytes]) -> int:
    return hash(tuple(word for word in _WORD.findall(line.lower()) if word not in url_words))
