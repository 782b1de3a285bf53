"""Edge lists: a source and a target on each line."""

import re
from collections.abc import Iterable, Iterator

from crawler.importers.records import NOT_TEXT, Bad, Link, Record, id_fault
from store.textfiles import cells, is_garbled

_ARROW = re.compile(r"\s*(?:->|→)\s*")
_WEIGHT = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?|\{.*\}")  # NetworkX writes a dict
_SOURCE = re.compile(r"(source|src|from|citing)[ _-]?(node)?[ _-]?(id|url|page)?", re.IGNORECASE)
_TARGET = re.compile(
    r"(target|dst|dest|destination|to|cited)[ _-]?(node)?[ _-]?(id|url|page)?", re.IGNORECASE
)


def read(lines: Iterable[str]) -> Iterator[Record]:
    """A header says which column is which, and what stands above it is a title."""
    columns: tuple[int, ...] = ()
    for number, row in _rows(lines):
        if header := _header(row):
            columns = header
        elif is_garbled("".join(row)):
            yield Bad(number, NOT_TEXT)
        elif not (len(row) > max(columns) if columns else _is_edge(row)):
            yield Bad(number, "it is not a source and a target")
        else:
            source, target = (row[column].encode() for column in columns or (0, 1))
            fault = id_fault(source, target)
            yield Bad(number, fault) if fault else Link(source, target)


def looks_like(lines: list[str]) -> bool:
    """Rows of an id and some words are more likely documents, unless a header says not."""
    rows = [row for _, row in _rows(lines)]
    edges = sum(_is_edge(row) and (" " not in row[1] or "/" in row[0]) for row in rows)
    return any(map(_header, rows)) or edges > 0.6 * len(rows)


def _rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The rows, less comments, and less a title above a header."""
    top: list[tuple[int, list[str]]] | None = []
    for number, line in enumerate(lines, 1):
        if line.lstrip().startswith(("#", "%", "sep=")) and "\t" not in line.partition(" ")[0]:
            continue
        row = cells(line if "\t" in line else _ARROW.sub("\t", line))
        if top is None:
            yield from [(number, row)] * bool(row)
        elif _header(row):
            top = None
            yield number, row
        elif row:
            top.append((number, row))
            if len(top) > 5:
                yield from top
                top = None
    yield from top or ()


def _is_edge(row: list[str]) -> bool:
    return len(row) == 2 or (len(row) > 2 and bool(_WEIGHT.fullmatch(" ".join(row[2:]))))


def _header(row: list[str]) -> tuple[int, ...]:
    sources = [column for column, name in enumerate(row) if _SOURCE.fullmatch(name)]
    targets = [column for column, name in enumerate(row) if _TARGET.fullmatch(name)] * len(sources)
    return (sources[0], targets[0]) if targets else ()
