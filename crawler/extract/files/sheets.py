"""Workbooks and delimited text. A row is one block, so that a snippet shows its cells together."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, time
from html import escape, unescape
from io import BytesIO, StringIO
from typing import Any

from crawler.extract.files import office, opendocument
from crawler.extract.files.archives import OLE, Archive, kind_of_archive
from crawler.extract.files.content import (
    DAMAGED,
    ENCRYPTED,
    Content,
    UnreadableError,
    joined,
    link,
    paragraph,
)
from crawler.extract.files.text import decoded
from crawler.records import Download
from orbcore.store.structure import CELL_SEPARATOR
from orbcore.tables import Rows, delimited_rows

_DEFAULT_NAME = re.compile(r"(sheet|tabelle|feuil|hoja|foglio|blad|planilha|лист) ?\d*", re.I)
_ODS_LINK = re.compile(rb'<text:a [^<>]*xlink:href="([^"]*)"')

type Sheet = tuple[str, Rows]  # its name and its rows


def read_workbook(download: Download) -> Content:
    markup = joined(block for sheet in sheets_of(download.body) for block in _blocks(*sheet))
    if download.body.startswith(OLE):
        return Content(markup, has_headline=False)
    archive = Archive(download.body)
    if "content.xml" in archive:
        content = opendocument.content_of(archive, markup + "".join(_ods_links(archive)))
    else:
        content = office.content_of(archive, markup + "".join(_xlsx_links(archive)))
    return replace(content, has_headline=False)


def read_delimited(download: Download) -> Content:
    rows = delimited_rows(StringIO(decoded(download), newline=""))
    return Content(joined(_blocks("", rows)), has_headline=False)


def sheets_of(body: bytes) -> Iterator[Sheet]:
    """Those that are not hidden. A formula gives the value that was saved with it."""
    import python_calamine as calamine

    if not (body.startswith(OLE) and kind_of_archive(body)):
        archive = Archive(body)
        opendocument.refuse_encrypted(archive)
        for name in archive.parts:
            if name.endswith((".xml", ".bin")):
                archive.reserve(name)
    try:
        with calamine.CalamineWorkbook.from_filelike(BytesIO(body)) as book:
            for one in book.sheets_metadata:
                if one.visible == calamine.SheetVisibleEnum.Visible:
                    sheet = book.get_sheet_by_name(one.name, load_merged_cells=False)
                    if sheet.start:
                        yield one.name, _rows(sheet.iter_rows())
    except calamine.PasswordError:
        raise UnreadableError(ENCRYPTED) from None
    except calamine.CalamineError as error:
        too_wide = "a sheet spans over 100 million cells; delete its stray ones"
        raise UnreadableError(too_wide if "limit" in str(error) else DAMAGED) from None


def _rows(values: Iterable[list[Any]]) -> Rows:
    for number, row in enumerate(values, 1):
        if row.count("") < len(row):
            yield number, list(map(_cell, row))


def _cell(value: object) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float):
        return f"{value:.15g}"  # as many digits as a spreadsheet shows
    if isinstance(value, datetime) and value.time() == time.min:
        return str(value.date())
    return str(value)


def _blocks(name: str, rows: Rows) -> Iterator[str]:
    if not _DEFAULT_NAME.fullmatch(name):
        yield paragraph(escape(name), 2)
    yield "<div role=table>"
    yield from (f"<p role=row>{_row(row)}</p>" for _, row in rows)
    yield "</div>"


def _row(row: list[str]) -> str:
    """Cells are marked only where the separators would not show which column each is in."""
    filled = [cell for cell in row if cell]
    text = CELL_SEPARATOR.join(filled)
    if row[: len(filled)] == filled and text.count("|") < len(filled):
        return escape(text, quote=False)
    cells, following = [], 0
    for column, cell in enumerate(row):
        if cell:
            gap = f"<i role=cell colspan={column - following}></i>" if column > following else ""
            cells.append(f"{gap}<i role=cell>{escape(cell, quote=False)}</i>")
            following = column + 1
    return CELL_SEPARATOR.join(cells)


def _xlsx_links(archive: Archive) -> Iterator[str]:
    for name in archive.parts:
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            related = office.Part(archive, name).relationships.values()
            yield from (link(one.target) for one in related if one.kind == "hyperlink")


def _ods_links(archive: Archive) -> Iterator[str]:
    """A search, as a tree of every cell would cost more than all the rest."""
    for href in _ODS_LINK.findall(archive.read("content.xml")):
        yield link(opendocument.target_of(unescape(href.decode(errors="replace"))))
