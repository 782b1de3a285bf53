"""Lays a stored page out for a terminal, and finds the line of its marked passage."""

from itertools import zip_longest

from orbseek.terminal.lines import Line, padded, width_of, wrap
from orbseek.terminal.output import BOLD, CODE, DIM, HEADING, MATCH
from searcher.reading import Part
from searcher.reading.nodes import Code, Definition, Heading, List, Node, Quote, Table, Term, Text

MIN_WIDTH = 12  # that indentation leaves for text
MIN_COLUMN = 8
GUTTER = " │ "


class Layout:
    def __init__(self, part: Part, width: int) -> None:
        self.lines: list[Line] = []
        self.passage = 0  # its line
        self._part, self._width = part, width
        self._margin: Line = []
        self._marker: Line | None = None  # stands for the margin on an item's first line
        self._nodes(part.nodes)

    def _nodes(self, nodes: list[Node], spaced: bool = True) -> None:
        for number, node in enumerate(nodes):
            if number and spaced and not isinstance(node, Definition):
                self._add([])
            match node:
                case Text():
                    self._text(node)
                case Quote(children):
                    self._indented(children, "│ ", "│ ")
                case Definition(children):
                    self._indented(children, "  ", "  ")
                case List():
                    self._list(node)
                case Table():
                    self._table(node)

    def _add(self, line: Line) -> None:
        self.lines.append([*(self._marker or self._margin), *line])
        self._marker = None

    @property
    def _room(self) -> int:
        return max(self._width - width_of(self._margin), 2)

    def _text(self, text: Text) -> None:
        indent = "  " if isinstance(text, Code) and self._room > MIN_WIDTH else ""
        for line, start in wrap(_pieces(text), self._room - len(indent)):
            if text is self._part.passage and start <= max(self._part.place - text.start, 0):
                self.passage = len(self.lines)
            self._add([("", indent), *line])

    def _indented(self, nodes: list[Node], first: str, later: str, spaced: bool = True) -> None:
        outer = self._margin
        if self._room - len(later) >= MIN_WIDTH:
            self._marker = [*(self._marker or outer), (DIM, first)]
            self._margin = [*outer, (DIM, later)]
        self._nodes(nodes, spaced)
        self._margin = outer

    def _list(self, node: List) -> None:
        is_spaced = any(len(item) > 1 and not isinstance(item[1], List) for item in node.items)
        for count, item in enumerate(node.items):
            if count and is_spaced:
                self._add([])
            marker = "• " if node.first is None else f"{node.first + count}. "
            self._indented(item, marker, " " * len(marker), is_spaced)

    def _table(self, table: Table) -> None:
        """Too many columns for the room are shown as a list of rows."""
        count = max(map(len, table.rows))
        room = self._room - len(GUTTER) * (count - 1)
        widths = [1] * count
        for row in table.rows:
            for column, cell in enumerate(row):
                widths[column] = max([widths[column], *(width_of(_pieces(one)) for one in cell)])
        limits = range(room, MIN_COLUMN - 1, -1)
        limit = next((n for n in limits if sum(min(size, n) for size in widths) <= room), 0)
        if not limit:
            for row in table.rows:
                self._indented([text for cell in row for text in cell], "• ", "  ", spaced=False)
            return
        widths = [min(size, limit) for size in widths]
        for number, row in enumerate(table.rows):
            is_header = table.has_header and not number
            self._row(row, widths, BOLD if is_header else "")
            if is_header:
                self._add([(DIM, "─┼─".join("─" * size for size in widths))])

    def _row(self, row: list[list[Text]], widths: list[int], style: str) -> None:
        if any(text is self._part.passage for cell in row for text in cell):
            self.passage = len(self.lines)
        cells = [
            [line for text in cell for line, _ in wrap(_pieces(text, style), size)]
            for cell, size in zip(row, widths, strict=False)
        ]
        for parts in zip_longest(*cells):
            line: Line = []
            for part, size in zip(parts, widths, strict=False):
                line += [(DIM, GUTTER), *padded(part or [], size)]
            self._add(line[1:])


def _pieces(text: Text, style: str = "") -> Line:
    style = style or {Heading: HEADING, Term: BOLD, Code: CODE}.get(type(text), "")
    return [
        (MATCH if is_match else style or (CODE if span.is_code else ""), span.text)
        for span, is_match in text.marked()
    ]
