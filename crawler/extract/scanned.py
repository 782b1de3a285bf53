"""What `scan` finds in a page."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.extract.lexing import HASH, Words
from crawler.extract.loops import run
from crawler.extract.markup import TRAITS
from crawler.extract.scan import scan_into
from crawler.extract.vectors import PADDING

_ESCAPES = {b"&quot;": b'"', b"&lt;": b"<", b"&gt;": b">", b"&nbsp;": b"\xc2\xa0", b"&amp;": b"&"}


class Scanned(NamedTuple):
    text: bytes
    roles: bytes
    names: bytes  # each ended by \n, and still escaped
    offsets: Words
    hrefs: bytes  # one for each link, without its fragment, ended by \n, and still escaped
    links: Words  # rows as in a Document, with the target's index left to fill in
    head: bytes  # see `crawler.extract.head`
    nesting: bytes  # as in a Document
    structure: bytes  # as in a Document
    alts: bytes  # a line for each image's alt text, still escaped
    alt_links: NDArray[np.int32]  # the link that each of those images is in, or -1
    metas: bytes  # two lines for each meta element, its name and content, still escaped
    has_bylines: bool  # some element may give its date, author or tags


def scan(html: bytes, routes: bool = False) -> Scanned:
    """With `routes`, hrefs keep their fragments. The outputs are sized for the worst case."""
    source = np.frombuffer(html + PADDING, np.uint8)
    size = len(source)
    text, roles, nesting, names, hrefs, alts, metas, head, numbers = np.empty((9, size), np.uint8)
    structure = np.empty(2 * size, np.uint8)  # "a  " makes "+2n1"
    offsets = np.empty(size // 6, np.uint32)  # ' id=""'
    alt_links = np.empty(size // 7, np.int32)  # ' alt=""'
    links = np.empty((size // 7, 4), np.uint32)  # ' src=""'
    stack = np.empty((size // 2, 5), np.int64)  # "<>"
    written, blocks, name_bytes, fragments, href_bytes, link_count, *rest = run(
        scan_into, source, len(html), TRAITS, -1 if routes else HASH, stack, numbers,
        text, roles, nesting, names, offsets, hrefs, links, alts, alt_links, metas, head, structure,
    )  # fmt: skip
    head_bytes, alt_bytes, images, meta_bytes, has_bylines, marks = rest
    return Scanned(
        text[:written].tobytes(),
        roles[:blocks].tobytes(),
        names[:name_bytes].tobytes(),
        offsets[:fragments],
        hrefs[:href_bytes].tobytes(),
        links[:link_count],
        head[:head_bytes].tobytes(),
        nesting[: 2 * blocks].tobytes(),
        structure[:marks].tobytes(),
        alts[:alt_bytes].tobytes(),
        alt_links[:images],
        metas[:meta_bytes].tobytes(),
        bool(has_bylines),
    )


def unescaped(escaped: bytes) -> bytes:
    """A serialiser writes only these few character references."""
    if b"&" in escaped:
        for escape, character in _ESCAPES.items():
            escaped = escaped.replace(escape, character)
    return escaped
