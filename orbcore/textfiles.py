"""Reads users' text files, gzipped or not: lines, table rows and SMART records."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from orbcore.errors import SettingsError

MAX_RECORD_LENGTH = 64 << 20  # bytes
TITLE_ROWS = 10  # a table's header is among its first rows
SMART_RECORD = re.compile(r"^\.I(?:[ \t]+(.*?))?\s*$", re.MULTILINE)
_SMART_FIELD = re.compile(r"\.([ABCKNTWX])\s*")
_UNDECODED = re.compile("[\0\udc80-\udcff]")


class _Unzipped(gzip.GzipFile):
    readinto = gzip.GzipFile.readinto1  # short reads, so that what precedes any damage is read


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader[Any]]:
    """A file's bytes, unzipped. It may be a pipe: look ahead with `peek`."""
    try:
        with io.BufferedReader(io.FileIO(path), 1 << 16) as file:
            zipped = file.peek(2)[:2] == b"\x1f\x8b"
            yield io.BufferedReader(_Unzipped(fileobj=file), 1 << 16) if zipped else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SettingsError(f"{path} is a damaged or incomplete gzip file: {error}.") from error
    except OSError as error:
        raise SettingsError(f"{path} cannot be read: {error.strerror}.") from error


def truncated_lines(file: io.BufferedReader, encoding: str) -> Iterator[str]:
    """Each line, cut off just past the longest that a record may be. Bytes that do not decode
    are kept. So a reader can report one bad record, and go on with the next."""
    with io.TextIOWrapper(file, encoding, "surrogateescape") as text:
        while line := text.readline(MAX_RECORD_LENGTH + 1):
            yield line
            while line and not line.endswith("\n"):
                line = text.readline(1 << 20)


def lines_of(file: io.BufferedReader, encoding: str = "utf-8-sig") -> Iterator[str]:
    """The same for a file that is of no use in part: a line that is too long is an error."""
    for line in truncated_lines(file, encoding):
        if len(line) > MAX_RECORD_LENGTH:
            raise SettingsError(f"A line is longer than {MAX_RECORD_LENGTH >> 20} MB.")
        yield line


def read_lines(path: Path, what: str) -> list[str]:
    """A small file that a setting names. `what` says what it holds, for an error."""
    try:
        return path.read_text(encoding="utf-8-sig").splitlines()
    except OSError as error:
        raise SettingsError(f"The {what} file {path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise SettingsError(f"The {what} file {path} is not UTF-8 text. Save it as that.") from None


def is_garbled(text: str) -> bool:
    return bool(_UNDECODED.search(text))


def delimiter_of(line: str) -> str:
    """A tab, semicolon, comma or bar; or nothing, if spaces part this row's cells."""
    line = line.strip("\r\n ")
    bare = re.sub('"[^"]*"', "", line)
    words = line.split()
    # Spaces split a row whose ids hold commas, as URLs may; "a, b" and "a b,c" are not such rows.
    spaced = len(words) > 1 and all(word == word.strip(',;|"') for word in words)
    counts = {mark: bare.count(mark) for mark in ";,|"}
    mark = "\t" if "\t" in bare else max(counts, key=counts.__getitem__)
    if mark != "\t" and (not counts[mark] or (spaced and "/" in line.partition(mark)[0])):
        return ""
    return mark


def cells(line: str, delimiter: str = "") -> list[str]:
    """One row of a table, split at its own delimiter unless one is given. Empty cells stay."""
    line = line.strip("\r\n ")
    if not (mark := delimiter or delimiter_of(line)):
        return [word.strip('"') for word in line.split()]
    try:
        row = next(csv.reader([line], delimiter=mark, skipinitialspace=True))
    except csv.Error:  # a cell of over 128 KB
        return [line]
    return [cell.strip() for cell in row]


def columns_named(row: list[str], *names: re.Pattern[str]) -> list[int | None]:
    """Where each of these stands in a header. Names are matched as bare lower-case letters."""
    bare = [
        re.sub("[^a-z]", "", cell.lower()) if not re.search(r"\d", cell) else "" for cell in row
    ]
    return [
        next((at for at, cell in enumerate(bare) if name.fullmatch(cell)), None) for name in names
    ]


class SmartRecord(NamedTuple):
    line: int
    id: str
    fields: dict[str, str]  # by letter; a repeated marker continues its field


def smart_records(lines: Iterable[str]) -> Iterator[SmartRecord]:
    """The records of a SMART file, each of which starts with a line like `.I 7`."""
    start, id, letter = 0, "", "W"
    fields: dict[str, list[str]] = {}

    def record() -> SmartRecord:
        return SmartRecord(start, id, {key: "".join(text).strip() for key, text in fields.items()})

    for number, line in enumerate(lines, 1):
        if opening := SMART_RECORD.match(line):
            if start:
                yield record()
            start, id, letter, fields = number, opening[1] or "", "W", {}
        elif marker := _SMART_FIELD.fullmatch(line):
            letter = marker[1]
        else:
            fields.setdefault(letter, []).append(line)
    if start:
        yield record()
