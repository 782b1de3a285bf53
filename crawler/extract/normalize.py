"""Well-formed HTML source, rewritten as parsing and serialising it would, several times faster.

It follows the standard for the end tags that may be left out, and gives up wherever the parser
would move or reopen an element. Comments, scripts and styles are dropped. lexbor reads whatever
this gives up on, and is its oracle in the tests.
"""

import re
from typing import NamedTuple

import numpy as np

from crawler.extract import markup as m
from crawler.extract import nesting_rules as r
from crawler.extract.lexing import Bytes, Table, traits_of
from crawler.extract.markup import code_of
from crawler.extract.nesting_rules import GIVE_UP, RULES
from crawler.extract.source import (
    ENTITIES,
    MAX_ATTRIBUTES,
    copy_attributes,
    copy_characters,
    copy_plain,
    is_letter,
    is_space,
)
from crawler.extract.vectors import PADDING
from orbcore.jit import I64, U64, compiled

MAX_DEPTH = 200
MAX_DROPPED = 500  # scripts and styles
GROWTH = 7  # "<tr>" can become "<tbody><tr></tr></tbody>"
BANG, DASH, SLASH, COLON, LT, GT, QUERY = b"!-/:<>?"
HTML, HEAD, BODY = map(code_of, ("html", "head", "body"))
LINK, META, STYLE, TBODY = map(code_of, ("link", "meta", "style", "tbody"))
BEFORE_HTML, BEFORE_HEAD, IN_HEAD, AFTER_HEAD, IN_BODY = range(5)

# The source follows the start tags that it may imply, and is followed by NULs to look ahead into.
_IMPLIED = b"tbody p "
_TBODY_AT, _P_AT, _START, _END = 0, _IMPLIED.index(b"p"), len(_IMPLIED), len(PADDING)
_STANDARDS_MODE = re.compile(
    rb'\s*(?:<\?xml[^<>]*>\s*)?<!doctype html(?:>|\s+public\s+"-//W3C//DTD XHTML )', re.IGNORECASE
)


class Normalized(NamedTuple):
    html: bytes
    dropped: Table  # where each script and style starts and ends in the source; then zeros


def normalize(source: bytes) -> Normalized | None:
    html = np.frombuffer(b"".join((_IMPLIED, source, PADDING)), np.uint8)
    out = np.empty(GROWTH * len(html), np.uint8)
    stack, seen = np.empty((MAX_DEPTH + 2, 5), np.int64), np.empty(MAX_ATTRIBUTES, np.int64)
    dropped = np.zeros((MAX_DROPPED, 2), np.int64)
    is_standard = bool(_STANDARDS_MODE.match(source))
    used = _normalize(html, RULES, ENTITIES, is_standard, stack, seen, out, dropped)
    return Normalized(out[:used].tobytes(), dropped) if used >= 0 else None


@compiled
def _put_tag(html: Bytes, name: int, length: int, slashes: int, out: Bytes, used: int) -> int:
    """Its ">" is the last byte, for attributes to overwrite."""
    out[used], out[used + 1] = LT, SLASH
    used += 1 + slashes
    for step in range(length):
        out[U64(used + step)] = html[U64(name + step)] | 0x20
    out[used + length] = GT
    return used + length + 1


@compiled
def _is_name(html: Bytes, at: int, name: int, length: int) -> bool:
    for step in range(length):
        byte = I64(html[at + step])
        if not is_letter(byte) or byte | 0x20 != html[name + step] | 0x20:
            return False
    return True


@compiled
def _raw_end(html: Bytes, at: int, name: int, length: int) -> int:
    """In a script, a comment that holds a start tag hides the next end tag."""
    in_comment = False
    while html[U64(at)]:
        if html[U64(at)] == LT:
            in_comment |= html[at + 1] == BANG
            if html[at + 1] == SLASH and _is_name(html, at + 2, name, length):
                return at
            if in_comment and _is_name(html, at + 1, name, length):
                break
        at += 1
    return GIVE_UP


@compiled
def _comment_end(html: Bytes, at: int, mode: int) -> int:
    """Of a comment, or before the root, of a doctype or an XML declaration."""
    is_comment = html[at + 1] == BANG and html[at + 2] == html[at + 3] == DASH
    if not (is_comment or mode == BEFORE_HTML):
        return GIVE_UP
    while html[U64(at)]:
        at += 1
        if html[U64(at - 1)] == GT:
            if not is_comment or html[at - 2] == html[at - 3] == DASH:
                return at
            if html[at - 2] == BANG:
                break
    return GIVE_UP


@compiled
def _normalize(
    html: Bytes, rules: Table, entities: Table, is_standard: bool,
    stack: Table, seen: Table, out: Bytes, dropped: Table,
) -> int:  # fmt: skip
    size = len(html) - _END
    used: int
    # Typed from the start: a literal zero makes Numba compile each helper twice.
    depth = used = mode = drops = I64(0)
    at = I64(_START)
    while at >= 0:
        if depth == 0 or stack[depth - 1, 1] & r.NO_TEXT:
            while is_space(I64(html[U64(at)])):
                at += 1
        elif html[U64(at)] != LT:
            at, used = copy_plain(html, at, I64(LT), out, used)
            if html[U64(at)] != LT:
                at, used = copy_characters(html, at, I64(LT), entities, out, used)
        if at < 0 or html[at] != LT:
            break
        if html[at + 1] == BANG or html[at + 1] == QUERY:
            at = _comment_end(html, at, mode)
            continue

        closing = html[at + 1] == SLASH
        name = at = at + 1 + closing
        tag = I64(0)
        byte = I64(html[U64(at)])
        while is_letter(byte) or (at > name and DASH <= byte <= COLON and byte != SLASH):
            tag, at = (tag * m.MULTIPLIER + (byte | 0x20)) & m.HASH_BITS, at + 1
            byte = I64(html[U64(at)])
        length, rule = at - name, traits_of(rules, tag)
        if not length or not (byte == GT or (not closing and (is_space(byte) or byte == SLASH))):
            return GIVE_UP

        kept, implied, implied_length = depth, depth, 0
        if mode != IN_BODY:
            if closing:
                if depth < 2 or stack[depth - 1, 0] != tag:
                    return GIVE_UP
                kept, mode = depth - 1, AFTER_HEAD if tag == HEAD else mode
            elif mode != IN_HEAD:
                if tag != (HTML if mode == BEFORE_HTML else HEAD if mode == BEFORE_HEAD else BODY):
                    return GIVE_UP
                mode += 1
            elif not rule & r.METADATA or (depth > 2 and tag not in (LINK, META, STYLE)):
                return GIVE_UP
            elif rule & r.NOSCRIPT:
                rule |= r.NO_TEXT
        elif not closing:
            kept = r.depth_for_start(stack, depth, tag, rule, is_standard)
            if stack[depth - 1, 1] & r.SVG:
                rule = rule & r.LEAF | r.SVG
            elif rule & r.ROW and kept > 0 and stack[kept - 1, 1] & r.TABLE:
                implied, implied_length = _TBODY_AT, len("tbody")
        elif tag in (BODY, HTML):  # whatever follows still goes into the body
            kept = GIVE_UP if stack[depth - 1, 1] & (r.NO_TEXT | r.SVG | r.OPTIONS) else depth
        elif stack[depth - 1, 0] == tag:
            kept = depth - 1
        else:
            kept = r.depth_for_end(stack, depth, tag, rule)
            if kept == depth and rule & r.P:
                implied, implied_length = _P_AT, 1
        if kept < 0 or depth >= MAX_DEPTH or drops == MAX_DROPPED:
            return GIVE_UP

        while depth > kept:
            depth -= 1
            is_named = closing and depth == kept
            if not is_named and (stack[depth, 1] & (r.FORMATTING | r.UNIQUE | r.SVG)):
                return GIVE_UP
            used = _put_tag(html, stack[depth, 2], stack[depth, 3], I64(1), out, used)
        if implied_length:
            used = _put_tag(html, implied, implied_length, I64(0), out, used)
            if closing:
                used = _put_tag(html, implied, implied_length, I64(1), out, used)
            else:
                body = I64(TBODY)
                depth = r.push(stack, depth, body, traits_of(rules, body), implied, implied_length)
        if closing:
            at += 1
            continue

        before, used = used, _put_tag(html, name, length, I64(0), out, used)
        is_empty = False
        if byte != GT:
            at, used = copy_attributes(html, at, entities, seen, out, used - 1)
            if at < 0:
                return GIVE_UP
            is_empty = html[at] == SLASH
            out[used], used, at = GT, used + 1, at + is_empty
        at += 1
        if rule & (r.RAW | r.ESCAPABLE):
            if rule & r.ESCAPABLE:
                at, used = copy_characters(html, at, I64(LT), entities, out, used)
            else:
                at = _raw_end(html, at, name, length)
            is_ended = at >= 0 and html[at] == LT and html[at + 1] == SLASH
            if not (
                is_ended and _is_name(html, at + 2, name, length) and html[at + length + 2] == GT
            ):
                return GIVE_UP
            at += length + 3
            if rule & r.DROPPED:
                dropped[drops, 0], dropped[drops, 1] = name - 1 - _START, at - _START
                used, drops = before, drops + 1
            else:
                used = _put_tag(html, name, length, I64(1), out, used)
        elif is_empty and rule & r.SVG:
            used = _put_tag(html, name, length, I64(1), out, used)
        elif not rule & r.VOID:
            depth = r.push(stack, depth, tag, rule, name, length)

    if at != size or mode != IN_BODY:
        return GIVE_UP
    for place in range(depth - 1, -1, -1):
        used = _put_tag(html, stack[place, 2], stack[place, 3], I64(1), out, used)
    return used
