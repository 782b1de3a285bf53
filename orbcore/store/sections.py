"""A page's sections. Each starts at a heading and runs to the next. What comes before the first is
the page's top, which is not stored, and plain text is all top."""

import numpy as np

from orbcore.store.documents import ROLE_BITS, TEMPLATE, Document, Role
from orbcore.store.layout import SECTION, Array

MAX_LABEL_BYTES = 12  # of a minor heading with no fragment, which labels a box, as "Note" does


def find_sections(starts: Array, ends: Array, pages: Array, roles: Array, targets: Array) -> Array:
    """The sections of some pages, without their positions. The arguments describe their blocks,
    and `targets` has where their fragments point. Places and numbers count across all the pages."""
    level = roles & ROLE_BITS
    blocks = np.flatnonzero((level != Role.BODY) & (level != Role.CODE) & (roles & TEMPLATE == 0))
    first = np.searchsorted(targets, starts[blocks])
    count = np.searchsorted(targets, ends[blocks], "right") - first
    is_term, owners = level[blocks] == Role.TERM, pages[blocks]
    has_targets = np.bincount(owners, (count > 0) & ~is_term)[owners] > 0
    is_short = ends[blocks] - starts[blocks] <= MAX_LABEL_BYTES
    is_label = has_targets & is_short & (level[blocks] >= Role.H3)
    kept = (count > 0) | ~(is_term | is_label)

    blocks = blocks[kept]
    sections = np.zeros(len(blocks), SECTION)
    sections["start"], sections["block"], sections["level"] = starts[blocks], blocks, level[blocks]
    sections["fragment"], sections["fragments"] = first[kept], np.minimum(count[kept], 255)
    return sections


def sections_of(document: Document) -> Array:
    roles = np.frombuffer(document.roles, np.uint8)
    ends = np.flatnonzero(np.frombuffer(document.text, np.uint8) == ord("\n"))[: len(roles)]
    starts, targets = np.append(0, ends + 1)[:-1], np.frombuffer(document.fragment_offsets, "<u4")
    return find_sections(starts, ends, np.zeros(len(roles), int), roles, targets)
