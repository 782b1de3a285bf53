"""The seeds that the config and its files list."""

import re
from os import PathLike
from pathlib import Path

from crawler.settings import CrawlSettings
from crawler.urls import seed_url
from orbcore.errors import SettingsError
from orbcore.tables import delimited_rows
from orbcore.textfiles import TITLE_ROWS, columns_named, read_lines

# One word, which begins as a URL or a host does. So a heading is not taken for a host.
_ONE_SEED = re.compile(r"(?=\w+://|localhost|[^/]+[.:]\w)[^\s\"]*[^\s\",;]")
_SEVERAL_CELLS = re.compile(r"[^?]*(?:[,;]https?:|/[,;|])")
_URL_COLUMN = re.compile("(seed|start|page|site)?(url|link|address)s?|seeds?|website")
# A cell such as "Docs" or "Our shop", and not the rest of a URL that has a comma.
_LABEL = re.compile(r"(?!.*://)(?:[^\W\d_][^/=.%&]*|.* .*)?")


def read_seeds_file(path: str | PathLike[str]) -> tuple[str, ...]:
    found = []
    lines = [re.sub(r"(^|\s)#.*", "", line) for line in read_lines(Path(path), "seeds")]
    for number, written in _url_column(lines) or enumerate(lines, 1):
        if line := written.strip():
            try:
                seed_url(line)
                if not _ONE_SEED.fullmatch(line) or _SEVERAL_CELLS.match(line):
                    raise SettingsError("this is not one URL.")
            except SettingsError as error:
                raise SettingsError(
                    f"{path}, line {number}: {error} Put one on each line, and # before all else."
                ) from None
            found.append(line)
    if not found:
        raise SettingsError(f"{path} holds no seeds. Put one URL on each line.")
    return tuple(found)


def _url_column(lines: list[str]) -> list[tuple[int, str]]:
    """Of a table: the column that a header names, or the first if every row has labels after it.
    A comma may also be part of a URL, but seldom of every one, and before a plain word."""
    rows = list(delimited_rows(f"{line}\n" for line in lines))
    for place, (_, header) in enumerate(rows[:TITLE_ROWS]):
        (column,) = columns_named(header, _URL_COLUMN)
        if column is not None and not any("://" in cell for cell in header):
            below = [(number, row) for number, row in rows[place + 1 :] if row != header]
            if not any(header[column + 1 :]) and any(any(row[len(header) :]) for _, row in below):
                return [(number, lines[number - 1]) for number, _ in below]  # commas lack quotes
            return [(number, "".join(row[column : column + 1])) for number, row in below]
    if all(len(row) > 1 and _LABEL.fullmatch(row[1]) for _, row in rows):
        return [(number, row[0]) for number, row in rows]
    return []


def configured(settings: CrawlSettings) -> tuple[str, ...]:
    return (*settings.seeds, *(read_seeds_file(settings.seeds_file) if settings.seeds_file else ()))
