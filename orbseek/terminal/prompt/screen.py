"""Draws all of the live prompt that is under its input line."""

from collections.abc import Callable
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.layout import UIContent, UIControl
from wcwidth import strip_sequences

from orbseek.terminal.lines import Line, clipped, padded, width_of, wrap
from orbseek.terminal.output import DIM, MATCH, MAX_WIDTH
from orbseek.terminal.prompt.answers import Answer, Preview
from orbseek.terminal.prompt.opening import CONTEXT

MIN_BESIDE, MIN_BELOW = 100, 17  # columns for a preview beside the hits; lines for one below
WELCOME = [
    "",
    "Type to search. Hits appear as you type, with the best section of each.",
    "",
    'Try a few words, a question, "a phrase", or paste an error message.',
]

_STYLES = {
    "1": "bold",
    "2": "dim",
    "4": "underline",
    "32": "ansigreen",
    "33": "ansiyellow",
    "36": "ansicyan",
}


class Panes(NamedTuple):
    """The room for the hits and for the preview."""

    width: int
    height: int
    preview_width: int
    preview_height: int
    is_beside: bool = False

    @classmethod
    def of(cls, columns: int, lines: int) -> Panes:
        height = max(lines - 3, 1)  # less the input, the status and the keys
        if columns >= MIN_BESIDE:
            width = min(columns * 2 // 5, 70)
            return cls(width, height, min(columns - width - 3, MAX_WIDTH), height, True)
        if lines >= MIN_BELOW:
            top = height // 5 * 2
            return cls(columns, top, columns, height - top - 1)
        return cls(columns, height, 0, 0)

    @property
    def hits(self) -> int:
        """How many fit. With no preview, each has a line of its snippet too."""
        return max(self.height // (2 if self.preview_width else 3), 1)


class Screen(UIControl):
    def __init__(self, status: Callable[[], Line], keys: str) -> None:
        self._status, self._keys = status, keys
        self.answer: Answer | None = None
        self.preview: Preview | None = None
        self.message = WELCOME  # takes the place of the hits
        self.selected = self.first = 0
        self.scrolled = 0  # lines of the preview or the message, from where it opened
        self.panes = Panes.of(80, 24)
        self.page_size = self.panes.hits

    def create_content(self, width: int, height: int) -> UIContent:
        room = max(height - 2, 0)
        body = self._message(width, room) if self.message else self._hits_and_preview()
        status = clipped(self._status(), width)
        rule = (DIM, " " + "─" * (width - width_of(status) - 1))
        lines = [[*status, rule], *(body + [[]] * room)[:room], [(DIM, self._keys_in(width))]]
        return UIContent(lambda number: _fragments(clipped(lines[number], width)), len(lines))

    def _keys_in(self, width: int) -> str:
        """The last of them, which names the help, is always shown."""
        *keys, last = self._keys.split("  ")
        while keys and len("  ".join([*keys, last])) > width:
            keys.pop()
        return "  ".join([*keys, last])

    def _message(self, width: int, height: int) -> list[Line]:
        texts = map(strip_sequences, self.message)
        lines = [line for text in texts for line, _ in wrap([("", text)], width)]
        return self._window(lines, 0, height)

    def _window(self, lines: list[Line], start: int, height: int) -> list[Line]:
        last = max(len(lines) - height, 0)
        start = min(start, last)
        self.scrolled = min(max(self.scrolled, -start), last - start)
        return lines[start + self.scrolled :][:height]

    def _hits_and_preview(self) -> list[Line]:
        panes, hits, preview = self.panes, self._hits(), self._preview()
        if not hits or not panes.preview_width:
            return hits
        if not panes.is_beside:
            hits += [[]] * (panes.height - len(hits))
            return [*hits, [(DIM, "─" * panes.width)], *preview]
        pairs = zip_longest(range(panes.height), hits, preview)
        return [
            [*padded(left or [], panes.width), (DIM, " │ "), *(right or [])]
            for _, left, right in pairs
        ]

    def _hits(self) -> list[Line]:
        if not self.answer:
            return []
        count = self.page_size
        self.first = min(max(self.first, self.selected - count + 1), self.selected)
        digits, lines = len(str(self.first + count)), []
        for place, row in enumerate(self.answer.rows[self.first : self.first + count], self.first):
            is_selected = place == self.selected
            for number, line in enumerate(row):
                label = f"{'' if number else place + 1:>{digits}} "
                pointer = (MATCH, "▌") if is_selected else ("", " ")
                lines.append([pointer, (MATCH if is_selected else DIM, label), *line])
        return lines

    def _preview(self) -> list[Line]:
        if not self.preview:
            return []
        head, lines, passage = self.preview
        height = max(self.panes.preview_height - len(head), 0)
        start = passage - CONTEXT if passage > height // 2 else 0
        return [*head, *self._window(lines, max(start, 0), height)]


def _fragments(line: Line) -> StyleAndTextTuples:
    return [(style_of(style), text) for style, text in line]


@cache
def style_of(codes: str) -> str:
    """From the codes in `output` to prompt_toolkit's names."""
    return " ".join(_STYLES[code] for code in codes.split(";") if code)
