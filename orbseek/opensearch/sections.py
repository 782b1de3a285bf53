"""A page's text, less its site's template, cut at its headings."""

from itertools import compress, pairwise

import msgspec

from orbcore.store.documents import ASIDE, TEMPLATE, Document, Role
from orbcore.store.layout import Array
from searcher.snippets.outlines import SELF_LINK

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
    rows = table[["block", "level", "fragment", "fragments"]][:MAX_SECTIONS].tolist()
    edges = [0, *(row[0] for row in rows), len(blocks)]
    top, *parts = (list(compress(blocks[a:b], is_content[a:b])) for a, b in pairwise(edges))

    sections = [Section(_joined(top))] if top else []
    names = document.fragments.decode().split("\n")
    above = [(0, "")]  # the level and the fragment of each enclosing section
    for (_, level, first, count), (heading, *body) in zip(rows, parts, strict=True):
        while above[-1][0] >= level:
            above.pop()
        # A link to the page's own heading needs no fragment.
        is_page_heading = level == Role.H1 and len(sections) == (1 if top else 0)
        own = [] if is_page_heading else names[first : first + count]
        # Of several fragments, prefer one that the heading spells out, such as a function's name.
        fragment = max(own, key=lambda name: name in heading, default=above[-1][1])
        above.append((level, fragment))
        sections.append(Section(_joined(body), SELF_LINK.sub("", heading), fragment))
    return sections


def asides_of(document: Document) -> str:
    """What is on the page but may not be its content, such as alt text and comments."""
    blocks = document.text.split(b"\n")
    return b"\n".join(compress(blocks, document.roles.translate(_IS_ASIDE))).decode()


def _joined(blocks: list[str]) -> str:
    return "\n".join(blocks).replace("\r", "\n")
