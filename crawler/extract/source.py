"""Compiled helpers that copy the text and attributes of HTML source as a serialiser would write
them, for `normalize`. Each returns where it stopped and how much is written; a negative place means
that the source needs the full parser."""

from html.entities import html5

from crawler.extract import markup as m
from crawler.extract.lexing import Bytes, Table, traits_of
from crawler.extract.markup import table_of
from crawler.extract.nesting_rules import GIVE_UP
from crawler.extract.vectors import WIDTH, copy_vector, run_length
from orbcore.jit import I64, U64, compiled

TAB, LF, VT, CR, SPACE, QUOTE, HASH, AMP, APOSTROPHE = b"\t\n\v\r \"#&'"
SLASH, SEMICOLON, LT, EQUALS, GT, ZERO, NINE, A, F, X, Z = b"/;<=>09afxz"
NBSP = 0xA0
MAX_ATTRIBUTES = 40
MAX_ENTITY = 32


def _entities() -> Table:
    """Each name's character. The few that stand for two get one that is refused."""
    names: dict[int, str] = {}
    for name, text in html5.items():
        code = ord(text) if len(text) == 1 else 1
        names[code] = f"{names.get(code, '')} {name}"
    return table_of(names, 8192)


ENTITIES = _entities()


@compiled
def is_space(byte: int) -> bool:
    return byte == SPACE or (TAB <= byte <= CR and byte != VT)


@compiled
def is_letter(byte: int) -> bool:
    return A <= byte | 0x20 <= Z


@compiled
def _reference(html: Bytes, at: int, entities: Table, in_value: bool) -> tuple[int, int]:
    """Where the character reference after an ampersand ends, and its character."""
    start, code = at, I64(0)
    if html[at] == HASH:
        base = 16 if html[at + 1] | 0x20 == X else 10
        first = at = at + 1 + (base == 16)
        while at < first + 8 and (ZERO <= html[at] <= NINE or is_letter(I64(html[at]))):
            digit = html[at] - ZERO if html[at] <= NINE else (html[at] | 0x20) - A + 10
            if digit >= base:
                return GIVE_UP, 0
            code, at = code * base + digit, at + 1
        return (at + 1 if html[at] == SEMICOLON else GIVE_UP), code
    has_old_name = False  # such as "&copy", which needs no semicolon
    while at < start + MAX_ENTITY and (ZERO <= html[at] <= NINE or is_letter(I64(html[at]))):
        code, at = (code * m.MULTIPLIER + html[at]) & m.HASH_BITS, at + 1
        has_old_name |= traits_of(entities, code) > 0
    found = traits_of(entities, (code * m.MULTIPLIER + SEMICOLON) & m.HASH_BITS)
    if found and html[at] == SEMICOLON:
        return at + 1, found
    return (GIVE_UP if has_old_name and not (in_value and html[at] == EQUALS) else start), AMP


@compiled
def _put_character(code: int, in_value: bool, out: Bytes, used: int) -> int:
    name = 0  # its letters, first lowest
    if code == AMP:
        name = _AMP
    elif code == LT:
        name = _LT
    elif code == GT:
        name = _GT
    elif code == NBSP:
        name = _NBSP
    elif code == QUOTE and in_value:
        name = _QUOT
    elif code < 0x80:
        name = code
    else:
        more = 1 + (code >= 0x800) + (code >= 0x10000)
        for _ in range(more):
            name, code = name << 8 | 0x80 | code & 0x3F, code >> 6
        name = name << 8 | (0xFF80 >> more) & 0xFF | code
    while name:
        out[used], name, used = name & 0xFF, name >> 8, used + 1
    return used


_AMP, _LT, _GT, _NBSP, _QUOT = (
    int.from_bytes(f"&{name};".encode(), "little") for name in ("amp", "lt", "gt", "nbsp", "quot")
)


@compiled
def copy_plain(html: Bytes, at: int, stop: int, out: Bytes, used: int) -> tuple[int, int]:
    """The bytes that are copied as they are. The source ends in NULs."""
    length = WIDTH
    while length == WIDTH:
        length = run_length(html, at, (stop, CR, QUOTE, AMP, LT, GT, 0xC2), 1)
        copy_vector(html, at, out, used)
        at, used = at + length, used + length
    return at, used


@compiled
def copy_characters(
    html: Bytes, at: int, stop: int, entities: Table, out: Bytes, used: int
) -> tuple[int, int]:
    """Text up to a "<", or a value up to its quote or, if `stop` is a space, to its end."""
    in_value = stop != LT
    while True:
        if stop != SPACE:
            at, used = copy_plain(html, at, stop, out, used)
        byte = I64(html[U64(at)])
        if stop == SPACE and (is_space(byte) or byte == GT):
            return at, used
        if byte == stop or byte == 0:
            return at, used
        at += 1
        if byte == AMP:
            at, byte = _reference(html, at, entities, in_value)
            is_control = (byte < SPACE and byte != LF and byte != TAB) or 0x80 <= byte < NBSP
            if at < 0 or is_control or 0xD800 <= byte < 0xE000 or byte > 0x10FFFF:
                return GIVE_UP, used
        elif byte == CR:
            at, byte = at + (html[at] == LF), LF
        elif byte == 0xC2:
            at, byte = at + 1, I64(html[at])
        elif byte >= 0x80:  # in a value with no quotes
            out[used], used = byte, used + 1
            continue
        used = _put_character(byte, in_value, out, used)


@compiled
def copy_attributes(
    html: Bytes, at: int, entities: Table, seen: Table, out: Bytes, used: int
) -> tuple[int, int]:
    """Up to the tag's ">", or its "/>"."""
    for count in range(MAX_ATTRIBUTES):
        while is_space(I64(html[U64(at)])):
            at += 1
        if html[at] == GT or (html[at] == SLASH and html[at + 1] == GT):
            return at, used
        out[used], start, code = SPACE, at, I64(0)
        byte = I64(html[U64(at)])
        while byte > APOSTROPHE and byte != SLASH and not LT <= byte <= GT:
            at, used = at + 1, used + 1
            out[U64(used)] = lower = byte | 0x20 if is_letter(byte) else byte
            code, byte = (code * m.MULTIPLIER + lower) & m.HASH_BITS, I64(html[U64(at)])
        for earlier in range(count):
            if seen[earlier] == code:
                return GIVE_UP, used
        if at == start or not (is_space(byte) or byte in (EQUALS, GT, SLASH)):
            return GIVE_UP, used
        seen[count] = code
        out[used + 1], out[used + 2], used = EQUALS, QUOTE, used + 3
        while is_space(I64(html[U64(at)])):
            at += 1
        if html[at] == EQUALS:
            at += 1
            while is_space(I64(html[U64(at)])):
                at += 1
            stop = I64(html[U64(at)])
            if stop in (QUOTE, APOSTROPHE):
                at, used = copy_plain(html, at + 1, stop, out, used)
            else:
                stop = I64(SPACE)
            if html[U64(at)] != stop:
                at, used = copy_characters(html, at, stop, entities, out, used)
            if at < 0 or html[at] == 0:
                return GIVE_UP, used
            at += stop != SPACE
        out[used], used = QUOTE, used + 1
    return GIVE_UP, used
