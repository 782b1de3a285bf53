"""What a page is made of. All text is printable, apart from the line breaks that it may have."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Span(NamedTuple):
    text: str
    is_code: bool = False


@dataclass(slots=True)
class Text:
    spans: list[Span]
    start: int  # in bytes of the document's text
    end: int
    matches: Sequence[tuple[int, int]] = field(default=(), kw_only=True)  # in `text`

    @property
    def text(self) -> str:
        return "".join([span.text for span in self.spans])

    def marked(self) -> Iterator[tuple[Span, bool]]:
        """Its spans, cut where the query's words start and end, and whether each is one."""
        edges = [edge for match in self.matches for edge in match]
        start = passed = 0
        for text, is_code in self.spans:
            at, end = start, start + len(text)
            while at < end:
                while passed < len(edges) and edges[passed] <= at:
                    passed += 1
                stop = min(edges[passed], end) if passed < len(edges) else end
                yield Span(text[at - start : stop - start], is_code), passed % 2 == 1
                at = stop
            start = end


class Paragraph(Text):
    __slots__ = ()  # a spreadsheet has one for each cell


class Term(Text):
    """What the `Definition` after it defines."""


class Code(Text):
    pass


@dataclass(slots=True)
class Heading(Text):
    level: int  # 1 to 6


@dataclass(slots=True)
class Quote:
    children: list[Node]


@dataclass(slots=True)
class Definition:
    children: list[Node]


@dataclass(slots=True)
class List:
    items: list[list[Node]]
    first: int | None  # the first item's number, or None for bullets


@dataclass(slots=True)
class Table:
    """A grid. A cell that spans others is followed by empty ones, and a row may end early."""

    rows: list[list[list[Text]]]
    has_header: bool


type Node = Text | Quote | Definition | List | Table


def texts_in(nodes: Iterable[Node]) -> Iterator[Text]:
    for node in nodes:
        match node:
            case Text():
                yield node
            case Quote(children) | Definition(children):
                yield from texts_in(children)
            case List(items):
                yield from (text for item in items for text in texts_in(item))
            case Table(rows):
                yield from (text for row in rows for cell in row for text in cell)
