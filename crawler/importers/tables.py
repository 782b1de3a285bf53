"""CSV, TSV and workbooks that have a document in each row."""

import re
import statistics
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from crawler.importers.fields import Choices, Layout, layout_of
from crawler.importers.records import NOT_TEXT, Bad
from orbcore.tables import Rows
from orbcore.textfiles import TITLE_ROWS, is_garbled

MAX_NAME_LENGTH = 250  # of a column

# The columns of a table with no header, by their number, as in MS MARCO.
_UNNAMED = {2: ["id", "text"], 3: ["id", "title", "text"], 4: ["id", "url", "title", "text"]}
_ID = re.compile(r"\S*[\d/]\S*")

type Top = Sequence[tuple[int, list[str]]]


def top_of(rows: Rows) -> Top:
    return list(islice(rows, 2 * TITLE_ROWS))


def layout_in(top: Top, choices: Choices) -> Layout | None:
    """What its columns are, if that can be told."""
    layout = layout_of(tuple(_header(top, choices)[1]), choices)
    return layout if layout.is_named else None


def named_rows(rows: Rows, choices: Choices) -> Iterator[tuple[int, Any]]:
    """Any rows above the header are a title."""
    top = top_of(rows)
    start, names = _header(top, choices)
    header = top[start - 1][1] if start else None
    if top and (missing := layout_of(tuple(names), choices).missing):
        yield 0, Bad(0, f"it has no column {missing[0]!r}, only: {', '.join(names)}")
        return
    for line, row in chain(top[start:], rows):
        if is_garbled("".join(row)):
            yield line, Bad(line, NOT_TEXT)
        elif any(row[len(names) :]):
            advice = "put quotes around a cell that holds the delimiter"
            yield line, Bad(line, f"it has more cells than the {len(names)} columns; {advice}")
        elif row != header and "".join(row).strip():
            yield line, dict(zip(names, chain(row, repeat("")), strict=False))


def _header(top: Top, choices: Choices) -> tuple[int, list[str]]:
    """Where the documents start, and the names of the columns."""
    if not top:
        return 0, []
    rows = [[cell.strip() for cell in row] for _, row in top]
    filled = [len(row) - row.count("") for row in rows]
    usual = max(statistics.multimode(filled))
    wide = [at for at, count in enumerate(filled[:TITLE_ROWS]) if count >= min(usual, 2)] or [0]
    scores = {at: _score(rows[at], choices) for at in wide}
    # One name may be a mere value further down, or a label in a title above.
    first = next((at for at in wide if filled[at] >= usual), wide[0])
    best = max(wide, key=lambda at: (scores[at] > 1, at == first))
    row = [cell for cell in rows[first] if cell]
    if not scores[best] and len(row) in _UNNAMED and _ID.fullmatch(row[0]) and " " in row[-1]:
        return first, _UNNAMED[len(row)]
    return best + 1, _distinct(rows[best])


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
