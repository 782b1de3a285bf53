"""The section of a page that a passage is in."""

import re
from bisect import bisect_left, bisect_right
from typing import NamedTuple

from orbcore.store.documents import TEMPLATE, WITHOUT_FLAGS, Document, Role
from orbcore.text import printable
from searcher.snippets.passages import HighlightTerm, Passage

DEFINITION = 8  # blocks; any further from a defined term is probably past its definition
_SELF_LINK = re.compile(r"^[ ¶§#]+ |[ ¶§]+$|(?<!\b\w) ?#$")  # but not the end of C#
_LAST_ABOVE = [re.compile(b"(?s).*([\x01-%c])" % max(level - 1, 1)) for level in range(9)]


class Section(NamedTuple):
    fragment: str
    trail: list[str]  # the headings above the passage, outermost first


def section_of(document: Document, passage: Passage, highlights: list[HighlightTerm]) -> Section:
    """The headings above a passage, and the fragment of the nearest that has one."""
    if not document.roles:
        return Section("", [])
    roles, offsets = (
        document.roles.translate(WITHOUT_FLAGS),
        memoryview(document.fragment_offsets).cast("I"),
    )
    text, block = document.text[: document.text.find(b"\n", passage.start)], passage.block
    fragment, level = "", Role.TERM + 1
    trail: list[str] = []
    while level > Role.H1 and (above := _LAST_ABOVE[level].match(roles, 0, block + 1)):
        level, back = roles[above.start(1)], block - above.start(1)
        if above.start(1) < back:  # count from whichever end is nearer
            text = b"\n".join(text.split(b"\n", above.end(1))[: above.end(1)])
        else:
            text = text.rsplit(b"\n", back)[0]
        block, start = above.start(1), text.rfind(b"\n") + 1
        own = slice(bisect_left(offsets, start), bisect_right(offsets, len(text)))
        if level == Role.TERM and (own.start == own.stop or back > DEFINITION):
            continue
        if document.roles[block] & TEMPLATE:
            continue
        trail.insert(0, _SELF_LINK.sub("", printable(text[start:].decode())))
        top = level == Role.H1 and Role.H1 not in roles[:block]
        if not fragment and not top and own.start < own.stop:
            fragment = _likeliest(document.fragments.split(b"\n", own.stop)[own], highlights)
    return Section(fragment, trail)


def _likeliest(names: list[bytes], highlights: list[HighlightTerm]) -> str:
    def weight(name: bytes) -> float:
        return sum(highlight.weight for highlight in highlights if highlight.start in name.lower())

    return (max(names, key=weight) if len(names) > 1 else names[0]).decode()
