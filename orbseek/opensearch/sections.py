"""A page's text, less its site's template, cut at its headings."""

from bisect import bisect_right
from itertools import compress, pairwise
from operator import itemgetter

import msgspec

from orbcore.store.documents import ASIDE, TEMPLATE, Document, Role
from orbcore.store.layout import Array
from searcher.readers.pages import has_route
from searcher.snippets.outlines import PAGE, SELF_LINK, own_first, url_of
from searcher.snippets.sections import with_fragment

MAX_SECTIONS = 1000  # the last takes the rest; OpenSearch refuses a page of over 10,000
_IS_CONTENT = bytes(not role & TEMPLATE for role in range(256))
_IS_ASIDE = bytes(role & ASIDE == ASIDE for role in range(256))


class Section(msgspec.Struct, omit_defaults=True, gc=False):
    text: str
    heading: str = ""
    fragment: str = ""  # its own, or else that of the nearest section that it is in


def sections_of(document: Document, table: Array) -> list[Section]:
    """`table` has a row for each heading: see `SECTION` in orbcore.store.layout."""
    text = document.text.decode()
    if not document.roles:
        return [Section(text)] if text else []
    blocks, is_content = text.split("\n"), document.roles.translate(_IS_CONTENT)
    table = table[:MAX_SECTIONS]
    edges = [0, *table["block"].tolist(), len(blocks)]
    top, *parts = (list(compress(blocks[a:b], is_content[a:b])) for a, b in pairwise(edges))

    sections = [Section(_joined(top))] if top else []
    fragments = _fragments(document, table, [heading for heading, *_ in parts])
    for (heading, *body), fragment in zip(parts, fragments, strict=True):
        escaped = with_fragment("", fragment).removeprefix("#")
        sections.append(Section(_joined(body), SELF_LINK.sub("", heading), escaped))
    return sections


def asides_of(document: Document) -> str:
    """What is on the page but may not be its content, such as alt text and comments."""
    blocks = document.text.split(b"\n")
    return b"\n".join(compress(blocks, document.roles.translate(_IS_ASIDE))).decode()


def _fragments(document: Document, table: Array, headings: list[str]) -> list[str]:
    """The fragment that leads to each section."""
    names = document.fragments.decode().split("\n")
    if has_route(url_of(document)):  # its URL has a fragment already
        return [""] * len(table)
    if any(name.startswith(PAGE.decode()) for name in names):
        return _page_fragments(document, names, table)
    fragments: list[str] = []
    above = [(0, "")]  # the level and the fragment of each enclosing section
    rows = table[["level", "fragment", "fragments"]].tolist()
    for (level, first, count), heading in zip(rows, headings, strict=True):
        while above[-1][0] >= level:
            above.pop()
        is_page_heading = level == Role.H1 and not fragments  # which needs no fragment
        own = [] if is_page_heading else names[first : first + count]
        fragments.append(own_first(heading, own)[0] if own else above[-1][1])
        above.append((level, fragments[-1]))
    return fragments


def _page_fragments(document: Document, names: list[str], table: Array) -> list[str]:
    """In a file that has pages, the fragment of the page on which each section starts."""
    offsets = memoryview(document.fragment_offsets).cast("I")
    pages = [one for one in zip(offsets, names, strict=False) if one[1].startswith(PAGE.decode())]
    places = (bisect_right(pages, start, key=itemgetter(0)) for start in table["start"].tolist())
    return [pages[place - 1][1] if place else "" for place in places]


def _joined(blocks: list[str]) -> str:
    return "\n".join(blocks).replace("\r", "\n")
