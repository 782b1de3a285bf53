"""What PDFium finds on one page of a PDF: its lines, with their sizes and places, and its links."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from crawler.extract.files.bidi import RIGHT_TO_LEFT, Glyph, logical_order
from crawler.extract.files.hyphens import BREAK

MAX_GLYPHS = 300  # of a line that is put together from pieces

_LINE = re.compile(rf"[^\s{BREAK}](?:[^\r\n{BREAK}]*[^\s{BREAK}])?({BREAK}?)")
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_LIGATURES = {
    0xFB00 + n: text for n, text in enumerate(["ff", "fi", "fl", "ffi", "ffl", "st", "st"])
}


class Line(NamedTuple):
    text: str
    size: float  # of its font, in points
    baseline: float


def lines_of(page: Any) -> list[Line]:
    lines: list[Line] = []
    glyphs: list[Glyph] = []  # of the last line, if it has right-to-left text
    with closing(page.get_textpage()) as characters:
        text, handle = characters.get_text_range(errors="replace"), characters.raw
        # PDFium counts in UTF-16, so lines are found in a copy that has two places for each pair.
        counted = _ASTRAL.sub("??", text)
        for found, places in zip(_LINE.finditer(text), _LINE.finditer(counted), strict=True):
            first = pdfium.FPDFText_GetCharIndexFromTextIndex(handle, places.start())
            last = pdfium.FPDFText_GetCharIndexFromTextIndex(handle, places.start(1) - 1)
            size = _font_size(handle, first)
            if not lines or size != lines[-1].size:  # a large initial makes no heading
                size = min(size, _font_size(handle, last))
            words, baseline = found[0], _baseline(handle, first)
            if not RIGHT_TO_LEFT.search(words):
                glyphs = []
            else:
                # PDFium also ends a line at a vowel sign that is drawn above or below it.
                if 0 < len(glyphs) < MAX_GLYPHS and abs(lines[-1].baseline - baseline) < 0.7 * size:
                    baseline = lines.pop().baseline
                else:
                    glyphs = []
                glyphs += _glyphs(handle, first, last)
                words = logical_order(glyphs, size) + found[1]
            lines.append(
                Line(words if words.isascii() else words.translate(_LIGATURES), size, baseline)
            )
    return lines


def _font_size(handle: Any, index: int) -> float:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(handle, index, matrix)
    size: float = pdfium.FPDFText_GetFontSize(handle, index)
    return round(abs(size) * math.hypot(matrix.c, matrix.d), 1)


def _baseline(handle: Any, index: int) -> float:
    x, y = ctypes.c_double(), ctypes.c_double()
    pdfium.FPDFText_GetCharOrigin(handle, index, x, y)
    return y.value


def _glyphs(handle: Any, first: int, last: int) -> Iterator[Glyph]:
    """Without the spaces that PDFium adds, which have no width and may stand inside a word."""
    box = pdfium.FS_RECTF()
    for index in range(first, last + 1):
        pdfium.FPDFText_GetLooseCharBox(handle, index, box)
        character = chr(pdfium.FPDFText_GetUnicode(handle, index))
        if box.right > box.left or not character.isspace():
            yield Glyph(character, box.left, box.right)


def links_of(page: Any) -> Iterator[str]:
    place, link = ctypes.c_int(0), pdfium.FPDF_LINK()
    while pdfium.FPDFLink_Enumerate(page, place, ctypes.byref(link)):
        action = pdfium.FPDFLink_GetAction(link)
        if size := pdfium.FPDFAction_GetURIPath(page.pdf, action, None, 0):
            target = ctypes.create_string_buffer(size)
            pdfium.FPDFAction_GetURIPath(page.pdf, action, target, size)
            yield target.value.decode(errors="replace")
