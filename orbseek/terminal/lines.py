"""Lines of styled text, measured in a terminal's columns."""

import re
from collections.abc import Iterator
from functools import lru_cache

from wcwidth import iter_graphemes, width

from orbseek.terminal.output import styled

type Line = list[tuple[str, str]]  # each piece's style, which is one of those in `output`, and text

_WORD = re.compile(r"\n| +|[^ \n]+")
_measured = lru_cache(4096)(width)  # each frame measures the same lines again


def columns(text: str) -> int:
    return len(text) if text.isascii() else _measured(text)


def width_of(line: Line) -> int:
    return sum(columns(text) for _, text in line)


def as_text(line: Line) -> str:
    return "".join(text for _, text in line)


def as_ansi(line: Line) -> str:
    return "".join(styled(text, style) if style else text for style, text in line)


def _start_of(text: str, room: int) -> str:
    """As much as fits."""
    if text[: room + 1].isascii():
        return text[: max(room, 0)]
    end = 0
    for grapheme in iter_graphemes(text):
        if (room := room - columns(grapheme)) < 0:
            break
        end += len(grapheme)
    return text[:end]


def clipped(line: Line, room: int) -> Line:
    if width_of(line) <= room:
        return line
    kept: Line = []
    for style, text in line:
        if columns(text) >= room:
            return [*kept, (style, _start_of(text, room - 1) + "…")]
        kept.append((style, text))
        room -= columns(text)
    return kept


def padded(line: Line, room: int) -> Line:
    line = clipped(line, room)
    return [*line, ("", " " * (room - width_of(line)))]


def wrap(pieces: Line, room: int) -> Iterator[tuple[Line, int]]:
    """Each line, and how many characters came before it. Indentation is kept."""
    line: Line = []
    used = start = passed = 0
    for word in _words(pieces):
        size, first = width_of(word), word[0][1][0]
        is_gap = first in " \n"
        if first == "\n" or (used and used + size > room and (is_gap or size <= room)):
            yield line, start
            line, used, start = [], 0, passed
            if is_gap:
                start = passed = passed + len(word[0][1])
                continue
        for style, text in word:
            at = 0
            while len(text) - at > 4 * room or used + columns(text[at:]) > room:
                part = _start_of(text[at : at + 4 * room], room - used) or (
                    "" if used else text[at]
                )
                at += len(part)
                yield [*line, (style, part)], start
                line, used, start = [], 0, passed + at
            line.append((style, text[at:]))
            used, passed = used + columns(text[at:]), passed + len(text)
    yield line, start


def _words(pieces: Line) -> Iterator[Line]:
    """Words, which may change style midway, and the gaps between them."""
    word: Line = []
    for style, text in pieces:
        for found in _WORD.finditer(text):
            if found[0][0] not in " \n":
                word.append((style, found[0]))
                continue
            if word:
                yield word
            yield [(style, found[0])]
            word = []
    if word:
        yield word
