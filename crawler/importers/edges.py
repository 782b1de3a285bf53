"""Edge lists, both ways: a source and a target on each line.

A private page has a comment before its first link: `# private: REASON`, a tab and its id.
An id that a spreadsheet would run as a formula is written after an apostrophe.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from crawler.importers.records import NOT_TEXT, TOO_LONG, Bad, Link, Private, Record, id_fault
from crawler.privacy import LOGIN, PRIVATE_ADDRESS
from orbcore.tables import NO_VALUE, SAMPLE_LINES, are_whole_numbers, plain_id, spoilt_id
from orbcore.textfiles import (
    MAX_RECORD_LENGTH,
    TITLE_ROWS,
    cells,
    columns_named,
    delimiter_of,
    is_garbled,
)

_ARROW = re.compile(r"\s*(?:->|→)\s*")
_WEIGHT = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?|\{.*\}")  # NetworkX writes a dict
_SOURCE = re.compile("(source|src|from|citing)(node)?(id|url|page)?")
_TARGET = re.compile("(target|dst|dest|destination|to|cited)(node)?(id|url|page)?")
_MARK = re.compile(f"# private: ({LOGIN}|{PRIVATE_ADDRESS})")
# Apostrophes count too, so that an id that already begins with one comes back whole.
_FORMULA = re.compile(r"'*\s*[-=+@－＝＋＠]")


def read(lines: Iterable[str]) -> Iterator[Record]:
    """A header says which column is which, and any rows above it are a title."""
    rows = _rows(lines)
    top, columns = list(islice(rows, TITLE_ROWS)), []
    for place, (_, row) in enumerate(top):
        if columns := _header(row):
            top = [one for one in top[:place] if _MARK.fullmatch(one[1][0])] + top[place + 1 :]
            break
    full = [row for _, row in top if len(row) > 1 and not _MARK.fullmatch(row[0])]
    if not columns and top and _is_unclear_header(full or [top[0][1]]):
        yield Bad(0, "its header does not name both ends of a link; call them source and target")
        return
    are_whole = are_whole_numbers(cell for row in full for cell in _ends(row, columns))
    for number, row in chain(top, rows):
        pair = _ends(row, columns)
        if len(row[0]) > MAX_RECORD_LENGTH:
            yield Bad(number, TOO_LONG)
        elif is_garbled("".join(row)):
            yield Bad(number, NOT_TEXT)
        elif mark := _MARK.fullmatch(row[0]):
            yield from (Private(_id(cell), mark[1]) for cell in row[1:] if cell)
        elif len(pair) != 2 or pair == ["-", "-"]:
            yield Bad(number, "it is not a source and a target")
        elif not (columns and _header(pair)):
            source, target = (_id(plain_id(cell, are_whole)) for cell in pair)
            fault = id_fault(source, target) or spoilt_id(pair[0]) or spoilt_id(pair[1])
            yield Bad(number, fault) if fault else Link(source, target)


def line_of(source: bytes, target: bytes) -> bytes:
    return b"%s\t%s\n" % (_cell(source), _cell(target))


def mark_of(id: bytes, reason: str) -> bytes:
    return b"# private: %s\t%s\n" % (reason.encode(), _cell(id))


def _cell(id: bytes) -> bytes:
    if _FORMULA.match(id.decode()):
        id = b"'" + id
    # A reader would take these for a comment, or for a quoted cell.
    if id.startswith((b"#", b"%", b"sep=")) or b'"' in id:
        return b'"%s"' % id.replace(b'"', b'""')
    return id


def _id(cell: str) -> bytes:
    return (cell.removeprefix("'") if _FORMULA.match(cell) else cell).encode()


def has_header(lines: list[str]) -> bool:
    """Or a private mark, which is as sure a sign."""
    rows = [row for _, row in _rows(lines)]
    return any(map(_header, rows[:TITLE_ROWS])) or any(_MARK.fullmatch(row[0]) for row in rows)


def names_one_end(lines: list[str]) -> bool:
    return any(len(row) <= 3 and _names_an_end(row) for _, row in islice(_rows(lines), 1))


def _names_an_end(row: list[str]) -> bool:
    return columns_named(row, _SOURCE, _TARGET) != [None, None]


def looks_like(lines: list[str]) -> bool:
    """Whether most rows are two ids of one shape."""
    rows = [row for _, row in _rows(lines)]
    shapes = (set(map(_shape, _pair(row))) for row in rows)
    return sum(len(one) == 1 and one != {"words"} for one in shapes) > 0.6 * len(rows)


def _shape(id: str) -> str:
    if "/" in id:
        return "path"
    if " " in id:
        return "words"
    return "number" if id.isdecimal() else "name"


def _is_unclear_header(top: list[list[str]]) -> bool:
    """It names one end of a link only, or is names above ids of another shape."""
    first, *rest = top
    if _names_an_end(first):
        return True
    below = {_shape(id) for row in rest for id in _pair(row)}
    return below in ({"path"}, {"number"}) and below.isdisjoint(map(_shape, first))


def _rows(lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The delimiter that most of the first rows have holds for all."""
    lines = iter(lines)
    top = list(islice(lines, SAMPLE_LINES))
    marks = Counter(delimiter_of(line) for line in top if line.strip() and line[0] not in "#%")
    usual = max(marks, key=marks.__getitem__, default="")
    for number, line in enumerate(chain(top, lines), 1):
        if len(line) > MAX_RECORD_LENGTH:
            yield number, [line]
        elif mark := _MARK.match(line.lstrip('"\t,;')):
            yield number, [mark[0], *cells(line)[1:]]
        elif NO_VALUE.match(line) or not line.lstrip().startswith(("#", "%", "sep=", "```")):
            row = (
                cells(line, usual)
                if usual
                else cells(line if "\t" in line else _ARROW.sub("\t", line))
            )
            if any(row):
                yield number, row


def _ends(row: list[str], columns: list[int]) -> list[str]:
    return [row[at] for at in columns if at < len(row)] if columns else _pair(row)


def _pair(row: list[str]) -> list[str]:
    row = [cell for cell in row if cell]
    return row[:2] if len(row) == 2 or _WEIGHT.fullmatch(" ".join(row[2:])) else []


def _header(row: list[str]) -> list[int]:
    source, target = columns_named(row, _SOURCE, _TARGET)
    return [] if source is None or target is None else [source, target]
