"""Joins a document's text and its structure into elements, nested as they were in its markup."""

from dataclasses import dataclass, field

from orbcore.store.documents import Document
from orbcore.store.structure import Attribute, Symbol, marks_of
from searcher import deadline

MAX_DEPTH = 40  # deeper elements are read as if they were not there
MAX_GAP = 200  # spaces or line breaks in a row
_UNBROKEN = {Symbol.TABLE, Symbol.ROW, Symbol.CELL, Symbol.HEADER_CELL, Symbol.PREFORMATTED}


@dataclass(slots=True)
class Block:
    """As much of a block as lies in one element."""

    role: int
    start: int
    end: int
    pieces: list[tuple[bytes, bool]] = field(default_factory=list)  # and whether each is code


@dataclass(slots=True)
class Element:
    symbol: str
    attributes: dict[str, int] = field(default_factory=dict)
    children: list[Element | Block] = field(default_factory=list)


def elements_of(document: Document, start: int, end: int) -> Element:
    """The text between two places. Most elements that began before it are left out."""
    builder = _Builder(document, start)
    for symbol, place, attributes in marks_of(document.structure):
        if place > end:
            break
        deadline.check()
        builder.add_text(place)
        if symbol == Symbol.END:
            builder.close()
        elif symbol == Symbol.GAP:
            builder.repeat_gap(attributes.get(Attribute.NUMBER, 0))
        else:
            builder.open(symbol if place >= start or symbol in _UNBROKEN else "", attributes)
    builder.add_text(end)
    return builder.root


class _Builder:
    def __init__(self, document: Document, start: int) -> None:
        self.root = Element(Symbol.GROUP)
        self._text, self._roles = document.text, document.roles
        self._start, self._at = start, start
        self._block = document.text.count(b"\n", 0, start)
        self._parents = [self.root]
        self._open: list[str] = []  # the symbols, with "" for one that is passed over
        self._in_code = 0
        self._prefix = b""  # owed before the next text

    def open(self, symbol: str, attributes: dict[str, int]) -> None:
        if symbol == Symbol.CODE:
            self._in_code += 1
        elif symbol == Symbol.SUPERSCRIPT:
            self._prefix = b"^"
        elif not symbol or len(self._parents) > MAX_DEPTH:
            symbol = ""
        else:
            element = Element(symbol, attributes)
            self._parents[-1].children.append(element)
            self._parents.append(element)
        self._open.append(symbol)

    def close(self) -> None:
        symbol = self._open.pop() if self._open else ""
        if symbol == Symbol.CODE:
            self._in_code -= 1
        elif symbol == Symbol.SUPERSCRIPT:
            self._prefix = b""
        elif symbol:
            self._parents.pop()

    def repeat_gap(self, count: int) -> None:
        gap = self._text[self._at : self._at + 1]
        if self._at > self._start and gap in (b" ", b"\r"):
            self._prefix = gap * min(count, MAX_GAP)

    def add_text(self, end: int) -> None:
        if end <= self._at:
            return
        *whole, rest = self._text[self._at : end].split(b"\n")
        for piece in whole:
            self._add_piece(piece)
            self._at, self._block = self._at + 1, self._block + 1
        self._add_piece(rest)
        self._at = end

    def _add_piece(self, piece: bytes) -> None:
        if not piece or self._block >= len(self._roles):
            return
        siblings = self._parents[-1].children
        block = siblings[-1] if siblings else None
        if not (isinstance(block, Block) and block.end == self._at):
            siblings.append(block := Block(self._roles[self._block], self._at, self._at))
        self._at = block.end = self._at + len(piece)
        if self._prefix == b"^":  # but a note's number in brackets needs no sign
            piece = piece if piece.lstrip().startswith(b"[") else b"^" + piece.lstrip()
        else:
            piece = self._prefix + piece
        block.pieces.append((piece, self._in_code > 0))
        self._prefix = b""
