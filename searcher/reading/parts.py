"""The part of a page that a fragment names: a section with its subsections, or a page of a file."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from orbcore.errors import SettingsError
from orbcore.store.documents import Document, Role
from orbcore.store.sections import sections_of
from orbcore.store.structure import Symbol, marks_of
from orbcore.text import is_prose, printable
from searcher.readers.pages import shown, without_fragment
from searcher.reading.nodes import Heading, List, Node, Text, texts_in
from searcher.reading.tree import nodes_of
from searcher.request import SearchRequest
from searcher.search import Searcher
from searcher.snippets.highlights import matches_in
from searcher.snippets.outlines import MAX_HEADING_BYTES, PAGE, heading_of, own_first, url_of
from searcher.snippets.sections import Snippet, with_fragment

MAX_LISTED = 60  # sections, in an error
MAX_LISTED_LENGTH = MAX_SLUG_LENGTH = 70
MAX_LABELS = 4


class Section(NamedTuple):
    fragment: str  # the page's own, or else one that is made from the heading
    heading: str
    level: int  # 1 to 6, or 7 for a defined term
    start: int  # in bytes of the document's text


class Part(NamedTuple):
    title: str  # the page's
    url: str  # with the fragment, if the page has that; its id if it has no URL
    nodes: list[Node]
    is_whole: bool
    passage: Text | None  # that of the query's snippet, or else where the fragment points
    place: int  # of the same, in bytes of the document's text


class UnknownFragmentError(SettingsError):
    """Its message lists the sections, one a line."""


def read(
    document: Document,
    id: str = "",
    found: Snippet | None = None,
    span: tuple[int, int] | None = None,
) -> Part:
    """The whole page, unless `id` ends in a fragment that is no part of the page's own id.
    With what a search `found` in the page, the query's words are marked. Nothing is read
    outside `span`, whose ends are where blocks start."""
    document, own = shown(document), document.id.decode()
    rest = id.removeprefix(own if id.startswith(own) else without_fragment(id))
    fragment = rest.partition("#")[2].partition(":~:")[0]  # a browser's link to a passage
    title, url = printable(document.title.decode()).strip(), printable(url_of(document) or own)
    start, end, place = 0, len(document.text), None
    if fragment and not document.display_rules.hides_text:
        places = _places(document)
        fragment = fragment if fragment in places else unquote(fragment)
        start, end = _range_of(document, fragment, places)
        url = with_fragment(url, fragment) if fragment in places else url
        place = places.get(fragment)
    is_whole = (start, end) == (0, len(document.text))
    if document.display_rules.hides_text:
        found = span = None
    if span:
        start, end = max(start, span[0]), min(end, span[1])
    if found:
        place = found.passage.start if start <= found.passage.start < end else None
    nodes = nodes_of(document, start, end)
    nodes = _without_contents(_from_headline(nodes, title)) if is_whole else nodes
    if found:
        for text in texts_in(nodes):
            text.matches = matches_in(text.text, found.words)
    passage = None if place is None else next((t for t in texts_in(nodes) if t.end > place), None)
    return Part(title, url, nodes, is_whole, passage, place or 0)


def read_found(document: Document, found: Snippet, whole: bool, reach: int | None) -> Part:
    """The section that has a search's passage, or the `whole` page."""
    id, text, place, span = document.id.decode(), document.text, found.passage.start, None
    if reach:
        start = text.rfind(b"\n", 0, max(place - reach, 0)) + 1
        span = start, text.find(b"\n", place + reach) + 1 or len(text)
    return read(document, id if whole else id_of_passage(document, found), found, span)


def found_for(searcher: Searcher, id: str, query: str, index: str | None = None) -> Snippet | None:
    """What a hit for the query would show of a page, whether or not the page is one."""
    if not query.strip():
        return None
    snapshot, page = searcher.locate(id, index)
    plan = searcher.answer(SearchRequest(query, 1)).plans[searcher.snapshots.index(snapshot)]
    return snapshot.source(plan, [page]).snippet(page)


def id_of_passage(document: Document, found: Snippet) -> str:
    """What `read` takes for the section that a hit links to, or else the one that it quotes."""
    fragment = found.fragment
    if not fragment and not found.is_at_top:
        before = [one for one in sections(document) if one.start <= found.passage.start]
        fragment = before[-1].fragment if before else ""
    return document.id.decode() + with_fragment("", fragment)


def _without_contents(nodes: list[Node]) -> list[Node]:
    """Without any list that only repeats the page's headings, as its links are gone."""

    def names(texts: Iterable[Text]) -> list[str]:
        return [text.text.lstrip("0123456789. ") for text in texts]

    headings = set(names(node for node in nodes if isinstance(node, Heading)))
    return [
        node
        for node in nodes
        if not (isinstance(node, List) and headings.issuperset(names(texts_in([node]))))
    ]


def _from_headline(nodes: list[Node], title: str) -> list[Node]:
    """Without any labels before the heading that repeats the title, such as a chapter's name."""
    for number, node in enumerate(nodes[: MAX_LABELS + 1]):
        if isinstance(node, Heading):
            is_repeat = node.text in title and any(
                text.text == node.text for text in texts_in(nodes[:number])
            )
            return nodes[number:] if is_repeat else nodes
        if any(
            is_prose(text.text.encode()) and text.text not in title for text in texts_in([node])
        ):
            break
    return nodes


def sections(document: Document) -> list[Section]:
    """In order. A page that may not be shown has none."""
    document = shown(document)
    names = document.fragments.decode().split("\n")
    found, taken = [], Counter(names)
    table = sections_of(document)[["start", "level", "fragment", "fragments"]]
    for start, level, first, count in table.tolist():
        heading = heading_of(document.text[start : start + MAX_HEADING_BYTES]).strip()
        own = [name for name in names[first : first + count] if not _is_page(name)]
        if not own:
            slug = "-".join(re.findall(r"[\w-]+", heading.lower()))[:MAX_SLUG_LENGTH] or "section"
            own = [f"{slug}-{taken[slug]}" if taken[slug] else slug]
            taken[slug] += 1
        found.append(Section(own_first(heading, own)[0], heading, level, start))
    return found


def outline(found: list[Section]) -> list[str]:
    """A line for each section, with its fragment as it can be typed."""
    levels = sorted({one.level for one in found})
    return [
        "  " * levels.index(one.level)
        + f"{with_fragment('', one.fragment)}  {one.heading[:MAX_LISTED_LENGTH]}"
        for one in found
    ]


def _is_page(fragment: str) -> bool:
    return fragment.startswith(PAGE.decode())


def _places(document: Document) -> dict[str, int]:
    offsets = np.frombuffer(document.fragment_offsets, "<u4").tolist()
    return dict(zip(document.fragments.decode().split("\n"), offsets, strict=False))


def _range_of(document: Document, fragment: str, places: dict[str, int]) -> tuple[int, int]:
    """A fragment that points into a section gives all of that section."""
    size, found = len(document.text), sections(document)
    place = places.get(fragment, next((s.start for s in found if s.fragment == fragment), None))
    if place is None and fragment.lower() != "top":
        raise UnknownFragmentError(_unknown(document, fragment, found))
    if place is not None and _is_page(fragment):
        order = [at for name, at in places.items() if _is_page(name)]
        following = [name for name in places if _is_page(name)].index(fragment) + 1
        return place, [*order, size][following]
    before = [one for one in found if place is not None and one.start <= place]
    if not before:
        return 0, size
    section, later = before[-1], found[len(before) :]
    if section.level != Role.TERM:
        return section.start, next((one.start for one in later if one.level <= section.level), size)
    heading = next((one.start for one in later if one.level != Role.TERM), size)
    end = _end_of_definition(document, section.start) or _next_term(document, section, later)
    if place is not None and place >= end:  # it is in the text that follows the definitions
        return end, next((one.start for one in later), size)
    return section.start, min(end, heading)


def _end_of_definition(document: Document, term: int) -> int | None:
    """A term may have several in a row, and they may hold other terms."""
    depth, end = 0, None
    for symbol, place, _ in marks_of(document.structure):
        if place <= term or symbol == Symbol.GAP:
            continue
        if depth:
            depth += -1 if symbol == Symbol.END else 1
            end = place
        elif end is not None and place > end:
            break
        elif symbol == Symbol.DEFINITION:
            depth = 1
    return end


def _next_term(document: Document, term: Section, later: list[Section]) -> int:
    """Where the next section starts, past any terms that share this one's text."""
    start = term.start
    for one in later:
        if document.text.count(b"\n", start, one.start) > 1:
            return one.start
        start = one.start
    return len(document.text)


def _unknown(document: Document, fragment: str, found: list[Section]) -> str:
    problem = f"{printable(document.id.decode())} has no section #{printable(fragment)}."
    if not found:
        return f"{problem} It has no sections, so leave the fragment out."
    if len(found) <= MAX_LISTED:
        return "\n".join([f"{problem} It has these:", *outline(found)])
    from rapidfuzz import process

    names = [one.fragment for one in found]
    nearest = {place for *_, place in process.extract(fragment, names, limit=MAX_LISTED // 6)}
    main = sorted(range(len(found)), key=lambda place: found[place].level)
    listed = sorted(nearest.union(main[: MAX_LISTED - len(nearest)]))
    lines = outline([found[place] for place in listed])
    return "\n".join([f"{problem} Of its {len(found):,}, these are the main and nearest:", *lines])
