"""What `scan` finds in a page."""

import html
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint32]


class Scanned(NamedTuple):
    text: bytes
    roles: bytes
    names: bytes  # each ended by \n, and still escaped
    offsets: Words
    hrefs: bytes  # one for each link, without its fragment, ended by \n, and still escaped
    links: Words  # rows as in a Document, with the target's index left to fill in
    preamble: bytes  # the input, up to the end of its last base, link or meta element
    nesting: bytes  # as in a Document
    structure: bytes  # as in a Document
    alts: bytes  # a line for each image's alt text, still escaped
    alt_links: NDArray[np.int32]  # the link that each of those images is in, or -1
    metas: bytes  # two lines for each meta element, its name and content, still escaped
    has_bylines: bool  # some element may give its date, author or tags


def unescaped_lines(escaped: bytes) -> list[bytes]:
    if b"&" in escaped:
        escaped = html.unescape(escaped.decode()).encode()
    return escaped.split(b"\n")[:-1]
