"""Edge lists: a source and a target on each line."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from crawler.importers.records import NOT_TEXT, Bad, Link, Record, id_fault
from orbcore.textfiles import TITLE_ROWS, cells, columns_named, is_garbled

_ARROW = re.compile(r"\s*(?:->|→)\s*")
_WEIGHT = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?|\{.*\}")  # NetworkX writes a dict
_SOURCE = re.compile("(source|src|from|citing)(node)?(id|url|page)?")
_TARGET = re.compile("(target|dst|dest|destination|to|cited)(node)?(id|url|page)?")


def read(lines: Iterable[str]) -> Iterator[Record]:
    """A header says which column is which, and what stands above it is a title."""
    rows = _rows(lines)
    top, columns = list(islice(rows, TITLE_ROWS)), []
    for place, (_, row) in enumerate(top):
        if columns := _header(row):
            top = top[place + 1 :]
            break
    for number, row in chain(top, rows):
        pair = [row[at] for at in columns if at < len(row)] if columns else _pair(row)
        if is_garbled("".join(row)):
            yield Bad(number, NOT_TEXT)
        elif len(pair) != 2:
            yield Bad(number, "it is not a source and a target")
        elif not (columns and _header(pair)):
            source, target = map(str.encode, pair)
            fault = id_fault(source, target)
            yield Bad(number, fault) if fault else Link(source, target)


def looks_like(lines: list[str]) -> bool:
    """Rows of an id and some words are more likely documents, unless a header says not."""
    rows = [row for _, row in _rows(lines)]
    pairs = filter(None, map(_pair, rows))
    edges = sum(" " not in target or "/" in source for source, target in pairs)
    return any(map(_header, rows[:TITLE_ROWS])) or edges > 0.6 * len(rows)


def _rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(lines, 1):
        if not line.lstrip().startswith(("#", "%", "sep=")):
            row = cells(line if "\t" in line else _ARROW.sub("\t", line))
            if any(row):
                yield number, row


def _pair(row: list[str]) -> list[str]:
    row = [cell for cell in row if cell]
    return row[:2] if len(row) == 2 or _WEIGHT.fullmatch(" ".join(row[2:])) else []


def _header(row: list[str]) -> list[int]:
    source, target = columns_named(row, _SOURCE, _TARGET)
    return [] if source is None or target is None else [source, target]
