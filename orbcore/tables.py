"""CSV and its kin, as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from orbcore.textfiles import MAX_RECORD_LENGTH

SAMPLE_LINES = 100  # from which the delimiter is told
DELIMITERS = "\t;,|"  # of two that fit as well, the first is less likely to be mere punctuation

_DECLARED = re.compile(r'"?sep=(.)"?\s*')  # Excel's first line
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]00?")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")
NO_VALUE = re.compile(r"#(?:N/A|REF!|VALUE!|DIV/0!|NAME\?|NUM!)|NaN|N/A|n/a")

type Rows = Iterator[tuple[int, list[str]]]  # those that are not empty, each with its first line


def plain_id(cell: str, is_whole: bool = True) -> str:
    """A spreadsheet may write the id 7 as 7.0, and an East Asian keyboard as ７."""
    if is_whole and (number := _WHOLE_NUMBER.fullmatch(cell)):
        cell = number[1]
    return unicodedata.normalize("NFKC", cell) if cell.isdecimal() else cell


def are_whole_numbers(ids: Iterable[str]) -> bool:
    """Whether a column's numbers are all written so, as versions such as 1.0 and 1.1 are not."""
    return all(_WHOLE_NUMBER.fullmatch(id) for id in ids if id[:1].isdigit())


def spoilt_id(cell: str) -> str:
    """Why this is no longer the id that it was before a spreadsheet saved it, or nothing."""
    if _ROUNDED.fullmatch(cell):
        return f"the id {cell} is a rounded number; format its column as text, and save it again"
    return f"it has {cell} in place of an id" if NO_VALUE.fullmatch(cell) else ""


def delimited_rows(lines: Iterable[str]) -> Rows:
    limit = csv.field_size_limit(2 * MAX_RECORD_LENGTH)  # the module has one for the whole process
    try:
        yield from _delimited_rows(iter(lines))
    finally:
        csv.field_size_limit(limit)


def _delimited_rows(lines: Iterator[str]) -> Rows:
    sample, skipped = list(islice(lines, SAMPLE_LINES)), 0
    if sample and (declared := _DECLARED.fullmatch(sample[0])):
        delimiter, sample, skipped = declared[1], sample[1:], 1
    else:
        delimiter = max(DELIMITERS, key=lambda one: _fit(sample, one))
    for number, row in _rows(chain(sample, lines), delimiter):
        if any(row) and not (len(row) == 1 and row[0].startswith("```")):  # as Markdown fences it
            yield number + skipped, row


def _fit(sample: list[str], delimiter: str) -> float:
    """The share of rows that have the commonest width, if that is more than one cell."""
    widths = Counter(len(row) for _, row in _rows(sample, delimiter) if any(row))
    rows = widths.total()
    del widths[1]
    return max(widths.values(), default=0) / (rows or 1)


def _rows(lines: Iterable[str], delimiter: str) -> Rows:
    """A quote that does not close as a spreadsheet's does is part of its cell's text. So a stray
    one swallows no rows, and files that quote nothing keep their quotes."""
    source, taken, number = iter(lines), list[str](), 1

    def feed(again: list[str]) -> Iterator[str]:
        for line in chain(again, source):
            taken.append(line)
            yield line

    again: list[str] = []
    while True:
        try:
            reader = csv.reader(
                feed(again), delimiter=delimiter, strict=True, skipinitialspace=True
            )
            for row in reader:
                yield number, row
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # The line that showed the quote to be a stray one may start a proper row.
            again = [taken.pop()] if len(taken) > 1 else []
            for line in taken:
                yield number, _loosely(line, delimiter)
                number += 1
            taken.clear()


def _loosely(line: str, delimiter: str) -> list[str]:
    """One line's cells. Only a cell that is quoted from end to end loses its quotes."""
    mark = re.escape(delimiter)
    cell = rf'(?:^|{mark}) *+(?:"((?:[^"]|"")*+)" *(?={mark}|$)|([^{mark}]*))'
    return [
        quoted.replace('""', '"') or bare for quoted, bare in re.findall(cell, line.rstrip("\r\n"))
    ]
