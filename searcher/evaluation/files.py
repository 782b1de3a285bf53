"""What the readers of queries, judgments and runs share."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from orbcore.errors import SettingsError
from orbcore.tables import plain_id, spoilt_id
from orbcore.textfiles import is_garbled, lines_of, opened

QUERY_ID = re.compile("(q|query|topic|question)(id|no|num|number)|qid|id|num|number|no")


def lines(path: Path) -> Iterator[str]:
    with opened(path) as file:
        for number, line in enumerate(lines_of(file), 1):
            if is_garbled(line):
                raise fault(path, number, "it is not UTF-8 text. Save the file as UTF-8")
            yield line.lstrip("\ufeff")


def fault(path: Path, line: int, reason: str) -> SettingsError:
    return SettingsError(f"{path}:{line}: {reason}.")


def unpadded(id: str) -> str:
    """Files and spreadsheets disagree on whether query 7 is 007."""
    return id.lstrip("0") or "0" if id.isdecimal() else id


def id_in(path: Path, line: int, cell: str) -> str:
    if reason := spoilt_id(cell):
        raise fault(path, line, reason)
    return plain_id(cell)


def by_position[T](items: Mapping[str, T]) -> dict[str, T]:
    return {str(place): item for place, item in enumerate(items.values(), 1)}
