"""Turns elements into nodes: drops the template, and undoes lists and tables that are layout."""

import re
from collections.abc import Iterator
from itertools import groupby, zip_longest
from operator import itemgetter

from orbcore.store.documents import (
    ASIDE,
    CONTENT,
    MAIN,
    NAVIGATION,
    ROLE_BITS,
    TEMPLATE,
    Document,
    Role,
)
from orbcore.store.metadata import FILETYPE
from orbcore.store.sections import sections_of
from orbcore.store.structure import CELL_SEPARATOR, Attribute, Symbol
from orbcore.text import printable_lines
from searcher.reading.elements import Block, Element, elements_of
from searcher.reading.nodes import (
    Code,
    Definition,
    Heading,
    List,
    Node,
    Paragraph,
    Quote,
    Span,
    Table,
    Term,
    Text,
    texts_in,
)
from searcher.snippets.outlines import SELF_LINK

MAX_COLUMNS = 100  # that a cell's span can fill
_PLAIN_CELL = Element(Symbol.CELL)  # of a row whose cells are only parted by separators
_CELLS = Symbol.CELL, Symbol.HEADER_CELL
_PARAGRAPH = re.compile(rb"\S(?:[^\n]+|\n(?![ \t\r]*\n))*+")
_LABEL = re.compile(r"[^\W\d].{0,40}(?<![.:])")
_LINE_NUMBERS = re.compile(r"\s*1\n\s*2(?:\s+\d+)*\s*")


def nodes_of(document: Document, start: int, end: int) -> list[Node]:
    if not document.roles:
        return _plain(document, start, end)
    root = elements_of(document, start, end)
    _settle_headings(_blocks(root), set(sections_of(document)["start"].tolist()))
    _drop_template(root)
    return _nodes(root)


def _is_heading(block: Block) -> bool:
    return Role.H1 <= block.role & ROLE_BITS <= Role.H6


def _settle_headings(blocks: list[Block], section_starts: set[int]) -> None:
    """One that starts no section only labels a box, as "Note" does. One that every page has, such
    as "Methods", counts as template, but is kept where the page's own text follows it."""
    for block, following in zip_longest(blocks, blocks[1:]):
        if not _is_heading(block) or block.start in section_starts:
            continue
        if is_shown(block.role):
            block.role = Role.TERM
        elif block.role & ~ROLE_BITS == MAIN | TEMPLATE and following and is_shown(following.role):
            block.role &= ~TEMPLATE


def is_shown(role: int) -> bool:
    """A menu outside the content is left out even where no template was learnt."""
    return not role & TEMPLATE and role & (CONTENT | MAIN | NAVIGATION) != NAVIGATION


def _plain(document: Document, start: int, end: int) -> list[Node]:
    """A text file's layout is its only structure, so it is kept."""
    text = document.text
    if FILETYPE in document.metadata:
        return [Code([Span(_decoded(text[start:end]))], start, end)] if text else []
    found = _PARAGRAPH.finditer(text, start, end)
    return [Paragraph([Span(_decoded(one[0]).strip())], *one.span()) for one in found]


def _blocks(element: Element) -> list[Block]:
    found = []
    for child in element.children:
        if isinstance(child, Block):
            found.append(child)
        else:
            found += _blocks(child)
    return found


def _drop_template(element: Element, is_whole: bool = False) -> None:
    """Many pages may share a table's header or a line of code, which then counts as template.
    What is left would make no sense without it, so these are kept whole."""
    if not is_whole and element.symbol in (Symbol.TABLE, Symbol.PREFORMATTED):
        blocks = _blocks(element)
        shown = sum(is_shown(block.role) for block in blocks)
        is_whole = 2 * shown >= len(blocks) and not any(map(_is_heading, blocks))
    kept: list[Element | Block] = []
    for child in element.children:
        if isinstance(child, Element):
            _drop_template(child, is_whole)
        elif not (is_shown(child.role) or (is_whole and child.role & ASIDE == TEMPLATE)):
            continue
        kept.append(child)
    element.children = kept


def _nodes(element: Element) -> list[Node]:
    match element.symbol:
        case Symbol.PREFORMATTED:
            return _code(element)
        case Symbol.BULLETS | Symbol.NUMBERS:
            return _list(element)
        case Symbol.TABLE:
            return _table(element)
    nodes = [node for child in element.children for node in _nodes_of(child)]
    if element.symbol in (Symbol.QUOTE, Symbol.DEFINITION) and nodes and not _has_heading(nodes):
        return [Quote(nodes) if element.symbol == Symbol.QUOTE else Definition(nodes)]
    return nodes


def _nodes_of(child: Element | Block) -> list[Node]:
    if isinstance(child, Element):
        return _nodes(child)
    role, spans = child.role & ROLE_BITS, _spans(child)
    if role == Role.CODE:
        return [Code([Span("".join(span.text for span in spans))], child.start, child.end)]
    if role != Role.BODY and spans and not spans[-1].is_code:
        spans[-1] = Span(SELF_LINK.sub("", spans[-1].text))
    if not any(span.text.strip() for span in spans):
        return []
    if Role.H1 <= role <= Role.H6:
        return [Heading(spans, child.start, child.end, role)]
    return [(Term if role == Role.TERM else Paragraph)(spans, child.start, child.end)]


def _spans(block: Block) -> list[Span]:
    """The space before a piece of code is stored as a part of it."""
    if len(block.pieces) == 1 and not block.pieces[0][1]:  # as most are
        return [Span(_decoded(block.pieces[0][0]))]
    pieces: list[tuple[bytes, bool]] = []
    for piece, is_code in block.pieces:
        if is_code and piece[:1].isspace():
            pieces.append((piece[:1], False))
            piece = piece[1:]
        pieces.append((piece, is_code))
    runs = groupby(pieces, itemgetter(1))
    return [Span(_decoded(b"".join(map(itemgetter(0), run))), is_code) for is_code, run in runs]


def _decoded(text: bytes) -> str:
    decoded = text.decode(errors="ignore")
    # The full stop keeps a line break at the end.
    return decoded if decoded.isprintable() else printable_lines(f"{decoded}.")[:-1]


def _has_heading(nodes: list[Node]) -> bool:
    return any(isinstance(node, Heading) for node in nodes)


def _code(element: Element) -> list[Node]:
    """Highlighters may make a block of each line."""
    blocks = _blocks(element)
    text = "\n".join("".join(span.text for span in _spans(block)) for block in blocks)
    if not blocks or _LINE_NUMBERS.fullmatch(text):
        return []
    return [Code([Span(text)], blocks[0].start, blocks[-1].end)]


def _list(element: Element) -> list[Node]:
    items: list[list[Node]] = []
    for child in element.children:
        nodes = _nodes_of(child)
        if items and not (isinstance(child, Element) and child.symbol == Symbol.ITEM):
            items[-1] += nodes  # a list is often put after its item, instead of in it
        elif nodes:
            items.append(nodes)
    is_numbered = element.symbol == Symbol.NUMBERS
    is_wrapper = len(items) == 1 and not isinstance(items[0][0], Paragraph) and not is_numbered
    if not items or is_wrapper or any(map(_has_heading, items)):
        return [node for item in items for node in item]
    return [List(items, element.attributes.get(Attribute.NUMBER, 1) if is_numbered else None)]


type _Cell = tuple[Element, list[Node]]


def _table(element: Element) -> list[Node]:
    """One that is no grid of short texts is read as a list of its rows, or as running text."""
    captions: list[Node] = []
    rows: list[list[_Cell]] = []
    for child in element.children:
        if isinstance(child, Element) and child.symbol == Symbol.ROW:
            rows.append(_cells(child))
        else:
            captions += _nodes_of(child)
    filled = [count for row in rows if (count := sum(bool(nodes) for _, nodes in row))]
    inside = [node for row in rows for _, nodes in row for node in nodes]
    if len(filled) < 2 or max(filled) < 2 or not all(map(_fits_a_cell, inside)):
        items = [item for row in rows if (item := [node for _, one in row for node in one])]
        is_series = len(items) > 2 and len(inside) > len(items) and not _has_heading(inside)
        return [*captions, List(items, None)] if is_series else captions + inside
    return [*captions, Table([row for row in _grid(rows) if row], _has_header(rows))]


def _has_header(rows: list[list[_Cell]]) -> bool:
    """Where no cell is marked as one, a full first row of labels is taken for it. But two
    columns of text are as likely to be names and their values."""
    is_marked = any(cell.symbol == Symbol.HEADER_CELL for row in rows for cell, _ in row)
    rows = [filled for row in rows if (filled := [cell for cell in row if cell[1]])]
    if is_marked:
        return all(cell.symbol == Symbol.HEADER_CELL for cell, _ in rows[0])
    first, second = ([text.text for _, one in row for text in texts_in(one)] for row in rows[:2])
    if len(rows[0]) < max(map(len, rows)) or not all(map(_LABEL.fullmatch, first)):
        return False
    return len(first) > 2 or any(text[:1].isdigit() for text in second)


def _cells(row: Element) -> list[_Cell]:
    cells = [one for one in row.children if isinstance(one, Element) and one.symbol in _CELLS]
    if cells:
        return [(cell, _nodes(cell)) for cell in cells]
    return [
        (_PLAIN_CELL, [Paragraph([Span(value)], text.start, text.end)])
        for text in texts_in(_nodes(row))
        for value in text.text.split(CELL_SEPARATOR)
    ]


def _fits_a_cell(node: Node) -> bool:
    if isinstance(node, Paragraph):
        return True
    return not isinstance(node, Heading | Table) and not any(
        isinstance(text, Code) and "\n" in text.text for text in texts_in([node])
    )


def _grid(rows: list[list[_Cell]]) -> Iterator[list[list[Text]]]:
    covered_until: dict[int, int] = {}  # by column: the row where a cell from above has ended
    for number, row in enumerate(rows):
        line: list[list[Text]] = []
        for cell, nodes in row:
            while covered_until.get(len(line), 0) > number:
                line.append([])
            first = len(line)
            line.append(list(texts_in(nodes)))
            if cell.attributes:
                columns = cell.attributes.get(Attribute.COLUMNS, 1)
                line += [[] for _ in range(min(columns - 1, MAX_COLUMNS - len(line)))]
                for column in range(first, min(len(line), MAX_COLUMNS)):
                    covered_until[column] = number + cell.attributes.get(Attribute.ROWS, 1)
        while line and not line[-1]:
            line.pop()
        yield line
