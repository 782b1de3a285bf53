"""One compiled pass over a parsed page's serialisation, for its text, fragments and links.

Walking the tree from Python costs more than parsing it. The serialisation is regular, whatever
the source was: tags balance, names are lower case, every value is in double quotes, and outside
raw text "<", ">", "&" and U+00A0 are always escaped. Raw text can still be made to look like
markup, so the scan skips only to ASCII marks, which keeps its output valid UTF-8; each loop stops
at the input's end; and `scanned` sizes the outputs for the worst case, as nothing checks bounds.
"""

import numpy as np
from numpy.typing import NDArray

from crawler.extract import markup as m
from crawler.extract.lexing import (
    Bytes,
    Table,
    Words,
    class_words,
    copy_line,
    copy_number,
    copy_text,
    copy_words,
    end_of_raw,
    find,
    inner_state,
    is_control,
    keywords,
    put_mark,
    traits_of,
)
from crawler.extract.vectors import copy_bytes
from orbcore.jit import I64, U64, compiled
from orbcore.store.documents import (
    MAX_DEPTH,
    NAVIGATION,
    NOFOLLOW,
    ROLE_BITS,
    TEMPLATE,
    Role,
)
from orbcore.store.structure import Attribute, Symbol

LF, CR, SPACE, QUOTE, HASH, AMP, DASH, SLASH, SEMICOLON, LT, EQUALS, GT, AT = b'\n\r "#&-/;<=>@'
BANG, QUERY, TAB, DELETE, A, L, N = b"!?\t\x7faln"
MAX_ID = 20  # bytes; a longer one is made from a heading, and does not say what its element is
H1, TERM, CODE = int(Role.H1), int(Role.TERM), int(Role.CODE)
END, GAP, NUMBER = map(ord, (Symbol.END, Symbol.GAP, Attribute.NUMBER))
HEAD = m.code_of("head")


@compiled
def scan_into(
    html: Bytes,  # `size` bytes, and padding
    size: int, table: Table, href_stop: int,
    stack: Table,  # for each open element: tag, traits, state outside it, link, clutter outside it
    numbers: Bytes,  # the attributes of the latest element's mark
    text: Bytes, roles: Bytes, nesting: Bytes, names: Bytes, offsets: Words, hrefs: Bytes,
    links: Words, alts: Bytes, alt_links: NDArray[np.int32], metas: Bytes, head: Bytes,
    structure: Bytes,
) -> tuple[int, ...]:  # fmt: skip
    # Typed from the start: a literal zero makes Numba compile each helper twice.
    at = depth = state = raw_end = head_bytes = size - size
    written = blocks = name_bytes = fragments = href_bytes = link_count = block_start = at
    gap = at  # the space or line break that is owed before the block's next character
    indent = at  # in code, the white space that is owed after that, and already in place
    alt_bytes = images = meta_bytes = has_bylines = at
    marks = marked = at  # the bytes of `structure`, and the place of its last mark
    repeats = at  # in code, how many more times the owed gap was written
    shared = at  # how many elements have stayed open since the last block began
    clutter = at  # the depth of the innermost element that is named as clutter
    nowhere = open_link = at - 1

    while at < size:
        byte = int(html[U64(at)])
        at += 1

        if byte != LT or at <= raw_end:  # a character of text
            if state & m.HIDDEN:
                continue
            if byte == AMP and at > raw_end and at < size:
                letter = html[at]  # of &amp; &lt; &gt; or &nbsp;
                byte = AMP if letter == A else SPACE if letter == N else LT if letter == L else GT
                at = find(html, at, I64(SEMICOLON)) + 1
            if byte <= SPACE or byte == DELETE:
                in_code = state & ROLE_BITS == CODE
                if in_code and byte == LF:
                    repeats = repeats + 1 if gap == CR else 0
                    gap, indent = CR, 0
                elif in_code and (gap == CR or written == block_start):
                    text[written + (written > block_start) + indent] = byte
                    indent += byte in (SPACE, TAB)
                elif gap == 0 and (byte == SPACE or TAB <= byte <= CR):
                    gap = SPACE
                elif in_code:
                    repeats += byte in (SPACE, TAB)
            elif byte == 0xC2 and at < size and (html[at] < 0xA0 or html[at] == 0xAD):
                at += 1  # a C1 control or a soft hyphen
            else:
                if written == block_start:
                    roles[blocks] = state & 0xFF
                    nesting[2 * blocks] = SPACE + min(shared, MAX_DEPTH)
                    nesting[2 * blocks + 1] = SPACE + min(clutter, MAX_DEPTH)
                    blocks, shared = blocks + 1, depth
                    written += indent
                elif gap:
                    if repeats:
                        marks = put_mark(I64(GAP), written - marked, structure, marks)
                        marks, marked = put_mark(I64(NUMBER), repeats, structure, marks), written
                    text[written] = gap
                    written += 1 + indent
                gap = indent = repeats = 0
                text[U64(written)] = byte
                at, written = copy_words(html, at, text, written + 1)
            continue

        if at + 2 >= size:
            break
        byte = int(html[U64(at)])
        if byte in (BANG, QUERY):  # a comment, doctype or instruction
            comment = html[at + 1] == DASH
            while at < size and not (
                html[at] == GT and (not comment or html[at - 1] == html[at - 2] == DASH)
            ):
                at += 1
            at += 1
            continue

        closing = byte == SLASH
        at += closing
        tag_start = at
        tag = I64(0)
        while at < size and html[U64(at)] != SPACE and html[U64(at)] != GT:
            tag = (tag * m.MULTIPLIER + html[U64(at)]) & m.HASH_BITS
            at += 1
        tag_length = at - tag_start
        traits = 0 if closing else traits_of(table, tag)

        href = href_end = id = id_end = name = name_end = label = label_end = nowhere
        number_bytes = I64(0)
        while at + 1 < size and html[U64(at)] == SPACE:
            attribute = AT * m.MULTIPLIER + html[U64(at + 1)]  # which may itself be "="
            at += 2
            while at < size and html[U64(at)] != EQUALS:
                attribute = (attribute * m.MULTIPLIER + html[U64(at)]) & m.HASH_BITS
                at += 1
            value = (at + 1 if html[U64(at + 1)] == QUOTE else find(html, at, I64(QUOTE))) + 1
            at = find(html, value, I64(QUOTE))
            if at >= size:
                break
            kind = traits_of(table, attribute)
            if (kind & m.HREF and traits & (m.ANCHOR | m.LINK)) or (
                kind & m.SRC and traits & m.FRAME
            ):
                href, href_end = value, at
            elif kind & m.ID:
                id, id_end = value, at
            elif kind & m.NAME and traits & m.ANCHOR:
                name, name_end = value, at
            elif kind & m.KEY and traits & m.ABOUT:
                name, name_end = (value, at) if name < 0 else (name, name_end)
            elif kind & m.LABEL:
                label, label_end = value, at
            elif kind & (m.KEYWORDS | m.DECLARATIONS):
                separator = SPACE if kind & m.KEYWORDS else SEMICOLON
                kind |= keywords(html, value, at, table, attribute, separator)
                traits = (traits & ~m.SYMBOL if kind & m.SYMBOL else traits) | kind
            elif kind & m.SYMBOL:
                number_bytes = copy_number(
                    html, value, kind >> m.SYMBOL_SHIFT, numbers, number_bytes
                )
            if traits & m.NAMED and (kind & m.CLASS or (kind & m.ID and at - value <= MAX_ID)):
                traits |= class_words(html, value, at, table)
            at += 1
        if at >= size:
            break
        at = (at if html[U64(at)] == GT else find(html, at, I64(GT))) + 1

        outer = state
        if closing:
            if depth == 0 or stack[depth - 1, 0] != tag:
                continue  # SVG's namesakes of void elements have end tags
            depth -= 1
            traits, outer, link = stack[depth, 1], stack[depth, 2], stack[depth, 3]
            shared, clutter = min(shared, depth), stack[depth, 4]
            if link >= 0:
                open_link = nowhere
                start, end = min(int(links[link, 1]), written), written
                while start < end and text[start] <= SPACE:
                    start += 1
                end -= start < end and text[end - 1] <= SPACE
                links[link, 1], links[link, 2] = start, end
        else:
            state = inner_state(state, traits, id < id_end)
            has_bylines |= traits & (m.METADATA | m.LINK) == m.METADATA

        if traits & (m.BLOCK | m.BREAK) and not state & m.HIDDEN:
            indent = 0
        if written > block_start and not state & m.HIDDEN:
            if traits & m.BLOCK:
                text[written] = LF
                written = block_start = written + 1
            elif traits & m.BREAK:
                repeats = repeats + 1 if gap == CR and state & ROLE_BITS == CODE else 0
                gap = CR
            elif traits & m.GAP and gap == 0:
                gap = SPACE
        if traits & m.SYMBOL and not (traits & m.VOID or outer & m.HIDDEN):
            symbol = I64(END) if closing else traits >> m.SYMBOL_SHIFT
            marks, marked = put_mark(symbol, written - marked, structure, marks), written
            for step in range(number_bytes):
                structure[marks + step] = numbers[step]
            marks += number_bytes
        if closing:
            state = outer
            continue

        if (
            (not depth or traits & (m.ABOUT | m.TITLE))
            and not (state & m.INERT or (state & m.FOREIGN and traits & m.TITLE))
            and (not traits & m.LINK or (depth and stack[depth - 1, 0] == HEAD))
        ):
            end = min(find(html, at, I64(LT)), size) if traits & m.TITLE else at
            head_bytes = copy_bytes(html, tag_start - 1, end, head, head_bytes)
        if traits & m.ABOUT:
            if name < name_end and label < label_end and not state & m.INERT:
                meta_bytes = copy_line(html, name, name_end, nowhere, metas, meta_bytes)
                meta_bytes = copy_text(html, label, label_end, metas, meta_bytes)
            name = name_end = label = label_end = nowhere
        here = written + (gap != 0 and written > block_start)
        for start, end in ((id, id_end), (name, name_end)):
            if start < end and not state & m.HIDDEN:
                name_bytes = copy_line(html, start, end, nowhere, names, name_bytes)
                offsets[fragments] = here
                fragments += 1
        link = nowhere
        if traits & m.LINK and not (traits & m.SEQUEL or traits & m.TRANSLATION == m.TRANSLATION):
            href = nowhere
        if href >= 0 and not state & m.INERT:
            href_bytes = copy_line(html, href, href_end, href_stop, hrefs, href_bytes)
            link = link_count
            links[link, 1] = links[link, 2] = here
            links[link, 3] = NOFOLLOW if traits & (m.UNENDORSED | m.LINK) else 0
            link_count += 1
        if (
            traits & m.IMAGE
            and label < label_end
            and not state & (m.HIDDEN | NAVIGATION | TEMPLATE)
        ):
            alt_bytes = copy_text(html, label, label_end, alts, alt_bytes)
            alt_links[images] = max(link, open_link)
            images += 1
        if traits & m.VOID:
            state = outer
            continue
        stack[depth, 0], stack[depth, 1] = tag, traits
        stack[depth, 2], stack[depth, 3], stack[depth, 4] = outer, link, clutter
        depth += 1
        if traits & m.CLUTTER:
            clutter = depth
        follows_heading = blocks and H1 <= roles[blocks - 1] & ROLE_BITS < TERM
        if (follows_heading or H1 <= state & ROLE_BITS <= TERM) and not traits & m.BLOCK:
            is_self_link = href >= 0 and html[href] == HASH
            if is_control(html, at, is_self_link, open_link >= 0):
                state |= m.HIDDEN
        open_link = max(link, open_link)
        if traits & m.RAW:
            raw_end = end_of_raw(html, at, tag_start, tag_length)

    if written > block_start:
        text[written] = LF
        written += 1
    return (
        written, blocks, name_bytes, fragments, href_bytes, link_count,
        head_bytes, alt_bytes, images, meta_bytes, has_bylines, marks,
    )  # fmt: skip
