"""A document's structure: where its lists, tables and code lie in its text. Only reading uses it.

It is one line of marks, in the order of the text. A mark is a symbol, then how many bytes after
the previous mark it stands (left out if none), then any attributes, each a small letter and a
number. `O5n3I)4I)6)` is a list that starts at byte 5, with two items that are numbered from 3.
"""

import re
from collections.abc import Iterator
from enum import StrEnum


class Symbol(StrEnum):
    """A capital opens an element, and `END` closes the latest. Unknown capitals mean nothing."""

    BULLETS = "U"
    NUMBERS = "O"
    ITEM = "I"
    TABLE = "T"
    ROW = "R"  # with no cells, `CELL_SEPARATOR` parts its text
    CELL = "D"
    HEADER_CELL = "H"
    QUOTE = "Q"
    DEFINITION = "F"
    PREFORMATTED = "P"
    CODE = "C"
    SUPERSCRIPT = "S"
    GROUP = "G"  # such as a table that is only there for layout
    END = ")"
    GAP = "+"  # in code, the space or line break here stands for `NUMBER` more of them


class Attribute(StrEnum):
    COLUMNS = "c"
    ROWS = "r"
    NUMBER = "n"


CELL_SEPARATOR = " | "

_MARK = re.compile(r"([A-_)+])(\d{0,10})([a-z\d]*)")
_ATTRIBUTE = re.compile(r"([a-z])(\d{1,9})")

type Mark = tuple[str, int, dict[str, int]]  # its symbol, its place in the text, its attributes


def marks_of(structure: str) -> Iterator[Mark]:
    place = 0
    for found in _MARK.finditer(structure):
        symbol, distance, rest = found.groups()
        place += int(distance or 0)
        attributes = {name: int(value) for name, value in _ATTRIBUTE.findall(rest)} if rest else {}
        yield symbol, place, attributes
