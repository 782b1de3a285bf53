"""One compiled pass over a parsed page's serialisation, for its text, fragments and links.

Walking the tree from Python costs more than parsing it. The serialisation is regular, whatever
the source was: tags balance, names are lower case, every value is in double quotes, and outside
raw text "<", ">", "&" and U+00A0 are always escaped. Raw text can still be made to look like
markup, so the scan skips only to ASCII marks, which keeps its output valid UTF-8; each loop stops
at the input's end; and `scan` sizes the outputs for the worst case, as nothing checks bounds.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawler.extract import markup as m
from orbcore.jit import compiled
from orbcore.store.documents import CONTENT, NAVIGATION, NOFOLLOW, ROLE_BITS, TEMPLATE, Role

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint32]
Table = NDArray[np.int64]

LF, CR, SPACE, QUOTE, HASH, AMP, DASH, SLASH, SEMICOLON, LT, EQUALS, GT, AT = b'\n\r "#&-/;<=>@'
BANG, QUERY, TAB, DELETE, A, L, N = b"!?\t\x7faln"
CODE = int(Role.CODE)


class Scanned(NamedTuple):
    text: bytes
    roles: bytes
    names: bytes  # each ended by \n, and still escaped
    offsets: Words
    hrefs: bytes  # one for each link, without its fragment, ended by \n, and still escaped
    links: Words  # rows as in a Document, with the target's index left to fill in
    preamble: bytes  # the input, up to the end of its last base, link or meta element


def scan(html: bytes, routes: bool = False) -> Scanned:
    """With `routes`, hrefs keep their fragments."""
    size = len(html) + 1
    text, roles, names, hrefs = np.empty((4, size), np.uint8)
    offsets = np.empty(size // 6 + 1, np.uint32)  # ' id=""'
    links = np.empty((size // 7 + 1, 4), np.uint32)  # ' src=""'
    stack = np.empty((size // 2 + 2, 4), np.int64)  # "<>"
    source = np.frombuffer(html, np.uint8)
    href_stop = -1 if routes else HASH
    used = _scan(source, m.TRAITS, href_stop, stack, text, roles, names, offsets, hrefs, links)
    return Scanned(
        text[: used[0]].tobytes(),
        roles[: used[1]].tobytes(),
        names[: used[2]].tobytes(),
        offsets[: used[3]],
        hrefs[: used[4]].tobytes(),
        links[: used[5]],
        html[: used[6]],
    )


@compiled
def _find(html: Bytes, at: int, byte: int) -> int:
    while at < len(html) and html[at] != byte:
        at += 1
    return at


@compiled
def _traits(table: Table, code: int) -> int:
    slot = code & (m.SLOTS - 1)
    while table[slot, 0] != code and table[slot, 0] != 0:
        slot = (slot + 1) & (m.SLOTS - 1)
    return table[slot, 1]  # type: ignore[no-any-return]


@compiled
def _keywords(html: Bytes, start: int, end: int, table: Table, name: int, separator: int) -> int:
    """The traits of each word in an attribute's value."""
    traits = 0
    code = first = (name * m.MULTIPLIER + EQUALS) & m.HASH_BITS
    for at in range(start, end + 1):
        if at == end or html[at] == separator:
            traits |= _traits(table, code)
            code = first
        elif html[at] > SPACE:
            code = (code * m.MULTIPLIER + (html[at] | 0x20)) & m.HASH_BITS  # in lower case
    return traits


@compiled
def _copy(html: Bytes, start: int, end: int, stop: int, out: Bytes, used: int) -> int:
    """Append a value as one line, up to any `stop` byte."""
    for at in range(start, end):
        if html[at] == stop:
            break
        if html[at] >= SPACE:
            out[used] = html[at]
            used += 1
    out[used] = LF
    return used + 1


@compiled
def _raw_end(html: Bytes, at: int, name: int, length: int) -> int:
    """Where the end tag stands, for the tag whose name is at `name`."""
    while at + length + 2 < len(html):
        if html[at] == LT and html[at + 1] == SLASH and html[at + length + 2] == GT:
            same = 0
            while same < length and html[at + 2 + same] == html[name + same]:
                same += 1
            if same == length:
                return at
        at += 1
    return len(html)


@compiled
def _scan(
    html: Bytes,
    table: Table,
    href_stop: int,
    stack: Table,  # for each open element: its tag, its traits, the state outside it, its link
    text: Bytes,
    roles: Bytes,
    names: Bytes,
    offsets: Words,
    hrefs: Bytes,
    links: Words,
) -> tuple[int, int, int, int, int, int, int]:
    size = len(html)
    # Typed from the start: a literal zero makes Numba compile each helper twice.
    at = depth = state = raw_end = preamble = size - size
    written = blocks = name_bytes = fragments = href_bytes = link_count = block_start = at
    gap = at  # the space or line break that is owed before the block's next character
    indent = at  # in code, the white space that is owed after that, and already in place
    nowhere = at - 1

    while at < size:
        byte = int(html[at])
        at += 1

        if byte != LT or at <= raw_end:  # a character of text
            if state & m.HIDDEN:
                continue
            if byte == AMP and at > raw_end and at < size:
                letter = html[at]  # of &amp; &lt; &gt; or &nbsp;
                byte = AMP if letter == A else SPACE if letter == N else LT if letter == L else GT
                at = _find(html, at, int(SEMICOLON)) + 1
            if byte <= SPACE or byte == DELETE:
                in_code = state & ROLE_BITS == CODE
                if in_code and byte == LF:
                    gap, indent = CR, 0
                elif in_code and (gap == CR or written == block_start):
                    text[written + (written > block_start) + indent] = byte
                    indent += byte in (SPACE, TAB)
                elif gap == 0 and (byte == SPACE or TAB <= byte <= CR):
                    gap = SPACE
            elif byte == 0xC2 and at < size and (html[at] < 0xA0 or html[at] == 0xAD):
                at += 1  # a C1 control or a soft hyphen
            else:
                if written == block_start:
                    roles[blocks] = state & 0xFF
                    blocks += 1
                    written += indent
                elif gap:
                    text[written] = gap
                    written += 1 + indent
                gap = indent = 0
                text[written] = byte
                written += 1
            continue

        if at + 2 >= size:
            break
        if html[at] == BANG or html[at] == QUERY:  # a comment, doctype or instruction
            comment = html[at + 1] == DASH
            while at < size and not (
                html[at] == GT and (not comment or html[at - 1] == html[at - 2] == DASH)
            ):
                at += 1
            at += 1
            continue

        closing = html[at] == SLASH
        at += closing
        tag_start = at
        tag = 0
        while at < size and html[at] != SPACE and html[at] != GT:
            tag = (tag * m.MULTIPLIER + html[at]) & m.HASH_BITS
            at += 1
        tag_length = at - tag_start
        traits = 0 if closing else _traits(table, tag)

        href = href_end = id = id_end = name = name_end = nowhere
        while at + 1 < size and html[at] == SPACE:
            attribute = AT * m.MULTIPLIER + html[at + 1]  # which may itself be "="
            at += 2
            while at < size and html[at] != EQUALS:
                attribute = (attribute * m.MULTIPLIER + html[at]) & m.HASH_BITS
                at += 1
            value = _find(html, at, int(QUOTE)) + 1
            at = _find(html, value, int(QUOTE))
            if at >= size:
                break
            kind = _traits(table, attribute)
            if (kind & m.HREF and traits & (m.ANCHOR | m.LINK)) or (
                kind & m.SRC and traits & m.FRAME
            ):
                href, href_end = value, at
            elif kind & m.ID:
                id, id_end = value, at
            elif kind & m.NAME and traits & m.ANCHOR:
                name, name_end = value, at
            elif kind & (m.KEYWORDS | m.DECLARATIONS):
                separator = SPACE if kind & m.KEYWORDS else SEMICOLON
                traits |= kind | _keywords(html, value, at, table, attribute, separator)
            at += 1
        at = _find(html, at, int(GT)) + 1

        outer = state
        if closing:
            if depth == 0 or stack[depth - 1, 0] != tag:
                continue  # SVG's namesakes of void elements have end tags
            depth -= 1
            traits, outer, link = stack[depth, 1], stack[depth, 2], stack[depth, 3]
            if link >= 0:
                start, end = min(int(links[link, 1]), written), written
                while start < end and text[start] <= SPACE:
                    start += 1
                end -= start < end and text[end - 1] <= SPACE
                links[link, 1], links[link, 2] = start, end
        else:
            if traits & m.FINDABLE:
                traits &= ~m.HIDDEN
            if traits & m.BANNER and not state & m.SECTION:
                traits |= NAVIGATION
            if traits & m.CHOSEN:  # the innermost choice holds, and template beats content
                state &= ~m.CHOSEN
                traits &= ~CONTENT if traits & TEMPLATE else -1
            state = (state & ~ROLE_BITS if traits & ROLE_BITS else state) | traits & m.INHERITED

        if traits & (m.BLOCK | m.BREAK) and not state & m.HIDDEN:
            indent = 0
        if written > block_start and not state & m.HIDDEN:
            if traits & m.BLOCK:
                text[written] = LF
                written = block_start = written + 1
            elif traits & m.BREAK:
                gap = CR
            elif traits & m.GAP and gap == 0:
                gap = SPACE
        if closing:
            state = outer
            continue

        here = written + (gap != 0 and written > block_start)
        for start, end in ((id, id_end), (name, name_end)):
            if start < end and not state & m.HIDDEN:
                name_bytes = _copy(html, start, end, nowhere, names, name_bytes)
                offsets[fragments] = here
                fragments += 1
        link = nowhere
        if traits & m.LINK and not (traits & m.SEQUEL or traits & m.TRANSLATION == m.TRANSLATION):
            href = nowhere
        if href >= 0 and not state & m.INERT:
            href_bytes = _copy(html, href, href_end, href_stop, hrefs, href_bytes)
            link = link_count
            links[link, 1] = links[link, 2] = here
            links[link, 3] = NOFOLLOW if traits & (m.UNENDORSED | m.LINK) else 0
            link_count += 1
        if traits & m.ABOUT:
            preamble = at
        if traits & m.VOID:
            state = outer
            continue
        stack[depth, 0], stack[depth, 1] = tag, traits
        stack[depth, 2], stack[depth, 3] = outer, link
        depth += 1
        if traits & m.RAW:
            raw_end = _raw_end(html, at, tag_start, tag_length)

    if written > block_start:
        text[written] = LF
        written += 1
    return written, blocks, name_bytes, fragments, href_bytes, link_count, preamble
