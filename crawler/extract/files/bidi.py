"""Right-to-left text, from the order in which it is drawn to the order in which it is read.

PDFium's own order depends on the program that wrote the file, so only positions are trusted.
"""

import re
import unicodedata
from bisect import bisect
from operator import attrgetter
from typing import NamedTuple

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
WORD_GAP = 0.21  # of the font's size: less than a space, and more than the margin of a letter

_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "N", "AN": "N", "CS": ".", "ES": ".", "ET": "%"}
# Over those classes: what keeps its direction inside a line of the other.
_NUMBER = r"%?N(?:\.?N)*%?"
_LEFT_TO_RIGHT_RUN = re.compile(rf"N*L(?:[^R]*L)?(?:[ .]?{_NUMBER})?|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[^L]*R)?")
_PRESENTATION_FORMS = re.compile("[\ufb1d-\ufdff\ufe70-\ufefc]+")
_BRACKETS = str.maketrans("()[]", ")(][")


class Glyph(NamedTuple):
    text: str
    left: float
    right: float


def logical_order(glyphs: list[Glyph], size: float) -> str:
    """The text of one line."""
    drawn = _from_left_to_right(glyphs, WORD_GAP * size)
    classes = _classes(drawn)
    letters = re.sub("[^LR]", "", classes)
    # A line goes the way of the letters at both its ends, or else of most of its letters.
    ends = letters[:1] + letters[-1:]
    if ends == "RR" or (ends != "LL" and 2 * letters.count("R") >= len(letters)):
        drawn = _reversed(drawn)
    else:
        for run in _RIGHT_TO_LEFT_RUN.finditer(classes):
            drawn[run.start() : run.end()] = _reversed(drawn[run.start() : run.end()])
    text = "".join(drawn)
    if re.match(r"[^()]*\)[^()]*\(", text):  # some programs name a mirrored bracket by its shape
        text = text.translate(_BRACKETS)
    return _PRESENTATION_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)


def _from_left_to_right(glyphs: list[Glyph], gap: float) -> list[str]:
    """Each letter with its marks, and the spaces between words."""
    letters = [one for one in glyphs if not unicodedata.combining(one.text[0])]
    letters.sort(key=lambda one: one.left + one.right)
    for mark in glyphs:
        if unicodedata.combining(mark.text[0]) and letters:
            # It is drawn over its letter, or to the left of it.
            middle = (mark.left + mark.right) / 2
            place = min(bisect(letters, middle, key=attrgetter("right")), len(letters) - 1)
            text, left, right = letters[place]
            letters[place] = Glyph(text + mark.text, min(left, mark.left), right)
    drawn, edge = [], letters[0].left if letters else 0
    for letter in letters:
        if letter.left - edge > gap:
            drawn.append(" ")
        drawn.append(letter.text)
        edge = max(edge, letter.right)
    return drawn


def _reversed(drawn: list[str]) -> list[str]:
    drawn = drawn.copy()
    for run in _LEFT_TO_RIGHT_RUN.finditer(_classes(drawn)):
        drawn[run.start() : run.end()] = reversed(drawn[run.start() : run.end()])
    return drawn[::-1]


def _classes(drawn: list[str]) -> str:
    return "".join([_CLASSES.get(unicodedata.bidirectional(one[0]), " ") for one in drawn])
