"""`passages.quote`, compiled."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload_method

from orbcore.jit import U64, inlined, prepared
from orbcore.text import is_prose
from searcher.overloads import allow_in_loops, replace_in_loops
from searcher.snippets.highlights import (
    NO_HIGHLIGHTS,
    is_boundary,
    mark_words,
    start_of,
    weight_in,
    word_end,
)
from searcher.snippets.passages import (
    Quoter,
    append,
    cut,
    ends_sentence,
    is_trailer,
    next_prose,
    quote,
    strays,
)
from searcher.snippets.places import (
    Excerpt,
    best_place,
    block_end,
    is_new,
    lead,
    opening,
    preference,
    trimmed,
)
from searcher.snippets.scanning import find, find_byte, rfind_byte

CHUNK = 32  # bytes


def _find_byte(text: Any, wanted: Any, start: Any, end: Any) -> Any:
    for at in range(start, min(end, len(text))):
        if text[U64(at)] == wanted:
            return at
    return -1


def _find(text: Any, wanted: Any, start: Any, end: Any) -> Any:
    """It skips each chunk where the first, middle and last of the wanted bytes never all fit."""
    size = len(wanted)
    stop, middle, last = min(end, len(text)) - size + 1, size // 2, size - 1
    for chunk in range(start, stop, CHUNK):
        if size and chunk + CHUNK <= stop:
            fits: Any = np.uint8(0)
            for step in range(CHUNK):  # LLVM vectorises this
                at = chunk + step
                fits |= np.uint8(
                    (text[U64(at)] == wanted[0])
                    & (text[U64(at + middle)] == wanted[U64(middle)])
                    & (text[U64(at + last)] == wanted[U64(last)])
                )
            if not fits:
                continue
        for at in range(chunk, min(chunk + CHUNK, stop)):
            same = 0
            while same < size and text[U64(at + same)] == wanted[U64(same)]:
                same += 1
            if same == size:
                return at
    return -1


def _rfind_byte(text: Any, wanted: Any, start: Any, end: Any) -> Any:
    for at in range(min(end, len(text)) - 1, start - 1, -1):
        if text[U64(at)] == wanted:
            return at
    return -1


def _count(text: Any, wanted: Any) -> Any:
    count = 0
    for at in range(len(text)):
        count += text[U64(at)] == wanted
    return count


_overload_method: Any = overload_method
_overload_method(types.Bytes, "count", strict=False)(lambda text, wanted: _count)
replace_in_loops(find, _find, allocates=False)
replace_in_loops(find_byte, _find_byte, allocates=False)
replace_in_loops(rfind_byte, _rfind_byte, allocates=False)
allow_in_loops(is_prose, is_boundary, mark_words, start_of, word_end, allocates=False)
allow_in_loops(
    best_place, block_end, is_new, lead, opening, preference, trimmed, weight_in, allocates=False
)
allow_in_loops(append, cut, ends_sentence, is_trailer, next_prose, strays, allocates=False)
_quote = inlined(quote)


def _quote_passage(
    excerpt: Any, highlights: Any, quoted: Any, marks: Any
) -> tuple[int, int, int, int]:
    return _quote(excerpt, highlights, quoted, marks)


def compiled_quote() -> Quoter:
    return prepared(_quote_passage, Excerpt(b"", b"", 0), NO_HIGHLIGHTS, bytearray(), bytearray())
