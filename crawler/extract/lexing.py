"""Compiled helpers that read the names and values of serialised HTML, for `scan`."""

import numpy as np
from numpy.typing import NDArray

from crawler.extract import markup as m
from crawler.extract.markup import code_of
from crawler.extract.vectors import WIDTH, copy_vector, run_length
from orbcore.jit import I64, U64, compiled, inlined
from orbcore.store.documents import ASIDE, CONTENT, NAVIGATION, ROLE_BITS, TEMPLATE

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint32]
Table = NDArray[np.int64]

LF, SPACE, BANG, HASH, SLASH, LT, EQUALS, GT, OPEN_BRACKET, CLOSE_BRACKET = b"\n !#/<=>[]"
A, Z, ZERO, NINE, AMP, DELETE, LATIN = b"az09&\x7f\xc2"
MAX_NUMBER_DIGITS = 9
CLASS = code_of("@class=")
MAX_CONTROL_BYTES = 1000  # of its markup


@compiled
def find(html: Bytes, at: int, byte: int) -> int:
    """Its place, or one in the padding."""
    while at < len(html) - WIDTH:
        length = run_length(html, at, (byte,), 0)
        at += length
        if length < WIDTH:
            break
    return at


@compiled
def copy_words(html: Bytes, at: int, out: Bytes, used: int) -> tuple[int, int]:
    """Text that needs no change: ordinary characters, with single spaces between them."""
    while True:
        spaces = I64(html[U64(at)] == SPACE)
        length = run_length(html, at + spaces, (LT, AMP, DELETE, LATIN), SPACE + 1)
        if not length:
            return at, used
        out[U64(used)] = SPACE
        copy_vector(html, at + spaces, out, used + spaces)
        at, used = at + spaces + length, used + spaces + length


@compiled
def traits_of(table: Table, code: int) -> int:
    slot = U64(code & (len(table) - 1))
    while table[slot, 0] != code and table[slot, 0] != 0:
        slot = U64((I64(slot) + 1) & (len(table) - 1))
    return table[slot, 1]  # type: ignore[no-any-return]


@compiled
def keywords(html: Bytes, start: int, end: int, table: Table, name: int, separator: int) -> int:
    """The traits of each word in an attribute's value."""
    traits = 0
    code = first = (name * m.MULTIPLIER + EQUALS) & m.HASH_BITS
    for at in range(start, end + 1):
        if at == end or html[at] == separator:
            traits |= traits_of(table, code)
            code = first
        elif html[at] > SPACE:
            code = (code * m.MULTIPLIER + (html[at] | 0x20)) & m.HASH_BITS  # in lower case
    return traits


@inlined
def inner_state(state: int, traits: int, has_id: bool) -> int:
    """What holds inside an element."""
    if traits & m.SHADOW_ROOT:
        traits &= ~(m.HIDDEN | m.INERT)
    if traits & m.BANNER and not state & m.SECTION:
        traits |= NAVIGATION
    if traits & m.CHOSEN:  # the innermost choice holds, and template beats content
        state &= ~m.CHOSEN
        traits &= ~CONTENT if traits & TEMPLATE else -1
    elif traits & m.BREADCRUMBS and not state & TEMPLATE:
        traits |= ASIDE
    if traits & m.CLOSED:
        if traits & m.POPUP or not traits & (m.BLOCK | m.PANEL):
            traits |= m.HIDDEN
        # A script needs an id to open a block, or to move one that was streamed into its place.
        elif not (traits & (m.PANEL | m.CHOSEN) or has_id or state & TEMPLATE):
            traits |= ASIDE
    return (state & ~ROLE_BITS if traits & ROLE_BITS else state) | traits & m.INHERITED


@compiled
def copy_line(html: Bytes, start: int, end: int, stop: int, out: Bytes, used: int) -> int:
    """Append a value as one line, up to any `stop` byte."""
    at = start
    while at < end and html[U64(at)] != stop:
        length = min(run_length(html, at, (max(stop, 0),), SPACE), end - at)
        copy_vector(html, at, out, used)
        at, used = at + max(length, 1), used + length  # a control character is left out
    out[used] = LF
    return used + 1


@inlined
def put_mark(symbol: int, number: int, out: Bytes, used: int) -> int:
    """Append a symbol, and its number unless that is 0."""
    out[used] = symbol
    if number < 10:
        out[used + 1] = ZERO + number
        return used + 1 + (number > 0)
    end, rest = used + 1, number
    while rest:
        end, rest = end + 1, rest // 10
    for at in range(end - 1, used, -1):
        out[at], number = ZERO + number % 10, number // 10
    return end


@compiled
def copy_number(html: Bytes, start: int, letter: int, out: Bytes, used: int) -> int:
    """Append a letter, and the digits that start an attribute's value."""
    out[used] = letter
    used += 1
    for at in range(start, start + MAX_NUMBER_DIGITS):
        if not ZERO <= html[at] <= NINE:  # as the closing quote is not
            break
        out[used] = html[at]
        used += 1
    return used


@compiled
def end_of_raw(html: Bytes, at: int, name: int, length: int) -> int:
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
def copy_text(html: Bytes, start: int, end: int, out: Bytes, used: int) -> int:
    """The same for prose, in which a line break parts words."""
    for at in range(start, end):
        out[used] = max(html[at], SPACE)
        used += 1
    out[used] = LF
    return used + 1


@compiled
def class_words(html: Bytes, start: int, end: int, table: Table) -> int:
    """The traits of the words in a class or id, such as "share" in `postShare_2`."""
    traits, code, last = 0, I64(CLASS), 0
    for at in range(start, end + 1):  # the closing quote ends the last word
        lower = html[at] | 0x20
        if code != CLASS and not A <= html[at] <= Z and A <= html[at - 1] <= Z:  # a word ends
            if not last & m.MODIFIER:
                last = traits_of(table, code)
                traits |= last
            code = CLASS
        if html[at] == SPACE:
            last = 0
        code = (code * m.MULTIPLIER + lower) & m.HASH_BITS if A <= lower <= Z else CLASS
    return traits


@compiled
def is_control(html: Bytes, at: int, is_self_link: bool, in_link: bool) -> bool:
    """Whether the element whose content starts here, by a heading, is a permalink's mark, such as
    "¶", or a link in brackets, such as "[edit]"."""
    depth = first = last = letters = 0
    has_link, end = in_link, min(at + MAX_CONTROL_BYTES, len(html) - 2)
    while at < end:
        byte = html[at]
        if byte == LT and html[at + 1] == BANG:
            at = find(html, at, I64(GT))
        elif byte == LT:
            depth += -1 if html[at + 1] == SLASH else 1
            if depth < 0:
                is_bracketed = first == OPEN_BRACKET and last == CLOSE_BRACKET and letters > 3
                return (is_self_link and first > 0 and not letters) or (is_bracketed and has_link)
            has_link |= html[at + 1] == A and html[at + 2] == SPACE
            at = find(html, at, I64(GT))
        elif byte > SPACE and not 0x80 <= byte < 0xC0:
            first, last = first or int(byte), int(byte)
            # By their first byte: Latin-1's signs, symbols, icon fonts' private use, and emoji.
            letters += not (byte == HASH or byte in (0xC2, 0xE2, 0xEE, 0xEF, 0xF0))
            if letters and first != OPEN_BRACKET:
                break
        at += 1
    return False
