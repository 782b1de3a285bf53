"""CSV, TSV and workbooks that have a document in each row."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from crawler.importers.fields import Choices, Layout, layout_of
from crawler.importers.records import NOT_TEXT, Bad, Notice, Skipped
from orbcore.tables import Rows, are_whole_numbers, plain_id, spoilt_id
from orbcore.textfiles import TITLE_ROWS, is_garbled

MAX_NAME_LENGTH = 250  # of a column
ONE_DOCUMENT = Notice(
    0,
    "no column is named as an id, title or text, so it is one document; "
    "to make one of each row, give --format table",
)

# The columns of a table with no header, by their number, as in MS MARCO.
_UNNAMED = {2: ["id", "text"], 3: ["id", "title", "text"], 4: ["id", "url", "title", "text"]}
_ID = re.compile(r"\S*[\d/]\S*")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum", re.IGNORECASE)

type Top = Sequence[tuple[int, list[str]]]


def top_of(rows: Rows) -> Top:
    return list(islice(rows, 2 * TITLE_ROWS))


def layout_in(top: Top, choices: Choices, needs_header: bool = False) -> Layout | None:
    """What its columns are, if that can be told."""
    names = _header(top, choices)[1]
    if needs_header and names is _UNNAMED.get(len(names)):
        return None
    layout = layout_of(tuple(names), choices)
    has_content = layout.title or layout.texts or layout.html
    return layout if has_content and not layout.missing else None


def named_rows(rows: Rows, choices: Choices) -> Iterator[tuple[int, Any]]:
    """Any rows above the header are a title."""
    top = top_of(rows)
    start, names = _header(top, choices)
    header = top[start - 1][1] if start else None
    if (layout := layout_of(tuple(names), choices)).missing:
        yield 0, Bad(0, f"it has no column {layout.missing[0]!r}, only: {', '.join(names)}")
        return
    if not top[start:]:
        yield 0, Notice(0, "it has a header and no rows")
    id = layout.id or ""
    ids = [cell for _, row in top[start:] for cell in row[names.index(id) :][:1]] if id else []
    are_whole = are_whole_numbers(ids)
    for line, written in chain(top[start:], rows):
        cells = [cell.strip().rstrip("\0") for cell in written]
        row = dict(zip(names, chain(cells, repeat("")), strict=False))
        if is_garbled("".join(cells)):
            yield line, Bad(line, NOT_TEXT)
        elif any(cells[len(names) :]):
            advice = "put quotes around a cell that holds the delimiter"
            yield line, Bad(line, f"it has more cells than the {len(names)} columns; {advice}")
        elif _TOTAL.fullmatch(cells[0]) and not any(map(str.isalpha, "".join(cells[1:]))):
            yield line, Skipped("a row of totals")
        elif id and (fault := spoilt_id(row[id])):
            yield line, Bad(line, fault)
        elif written != header and any(cells):
            yield line, row | {id: plain_id(row[id], are_whole)} if id else row


def _header(top: Top, choices: Choices) -> tuple[int, list[str]]:
    """Where the documents start, and the names of the columns."""
    if not top:
        return 0, []
    rows = [[cell.strip() for cell in row] for _, row in top]
    filled = [len(row) - row.count("") for row in rows]
    width = max(statistics.multimode(filled))
    first = next(at for at, count in enumerate(filled) if count >= width)
    # One usual name may be a mere value further down, or a label in a title above.
    scores = [_score(row, choices) for row in rows[:TITLE_ROWS]]
    start = next((at for at, score in enumerate(scores) if score > 1), first)
    if width in _UNNAMED and not _score(rows[start], choices):
        likeness = [_likeness(row[:width]) for row in rows]
        if likeness[first] and likeness.count(2) > len(rows[first:]) / 2:
            return next(at for at, row in enumerate(rows) if any(row[1:])), _UNNAMED[width]
    return start + 1, _distinct(rows[start])


def _likeness(row: list[str]) -> int:
    """A point for an id in its first cell, and one for a text in its last."""
    return bool(_ID.fullmatch(row[0])) + (" " in row[-1] or not row[-1].isascii())


def _score(row: list[str], choices: Choices) -> int:
    if max(map(len, row)) > MAX_NAME_LENGTH:
        return 0
    layout = layout_of(tuple(row), choices)
    return sum(map(bool, (layout.id, layout.url, layout.title, layout.html, *layout.texts)))


def _distinct(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    distinct = []
    for number, name in enumerate(names, 1):
        seen[name] += 1
        distinct.append(name if name and seen[name] == 1 else f"{name or 'column'} {number}")
    return distinct
