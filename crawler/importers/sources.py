"""Finds the files to import, and hands each to the reader of its format."""

import codecs
import os
from collections.abc import Iterable, Iterator
from io import BufferedReader
from pathlib import Path

from crawler.extract.files.content import UnreadableError
from crawler.importers import (
    classic,
    edges,
    json_and_xml,
    json_lines,
    pages,
    tables,
    warc,
    workbooks,
)
from crawler.importers.formats import TABLES, WORKBOOKS, Options, format_of, kind_of_file
from crawler.importers.items import ItemReader
from crawler.importers.records import Bad, Place, Record, Skipped, Unparsed
from crawler.media import Kind, is_text
from orbcore.errors import SettingsError
from orbcore.tables import delimited_rows
from orbcore.textfiles import opened, truncated_lines

_HIDDEN = (".", "~$")  # the second marks a file that Office has open


def records_under(
    path: Path, options: Options, data: Path
) -> Iterator[tuple[Path, Record | Unparsed]]:
    """Each record of a file or folder, with its file. The data folder is left out."""
    if not path.is_dir():
        place = Place(path.name.removesuffix(".gz"), "", options.base_url)
        yield from ((path, record) for record in _read(path, place, options, named=True))
        return
    root, data = path.resolve(), data.resolve()
    for parent, folders, names in os.walk(path):
        if corpus := [name for name in names if name.removesuffix(".gz") == "corpus.jsonl"]:
            names, folders[:] = corpus, []  # BEIR's layout: the other files are not documents
        inside = (name for name in folders if Path(parent, name).resolve() != data)
        folders[:] = sorted(name for name in inside if not name.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(_HIDDEN)):
            if not (file.is_file() and file.resolve().is_relative_to(root)):
                yield file, Skipped("a link out of the folder, or no regular file")
                continue
            within = file.relative_to(path).as_posix().removesuffix(".gz")
            place = Place(within, root.name + "/", options.base_url)
            yield from ((file, record) for record in _read(file, place, options, named=False))


def _read(path: Path, place: Place, options: Options, named: bool) -> Iterator[Record | Unparsed]:
    try:
        with opened(path) as file:
            start = file.peek()
            kind = kind_of_file(place.path, start, named)
            format = format_of(start, kind, place.path, options, named)
            if isinstance(format, Bad | Skipped):
                yield format
                return
            if format == "file" and named and kind in TABLES and not options.format:
                yield tables.ONE_DOCUMENT
            yield from _records(format, file, place, kind, options)
    except (SettingsError, UnicodeError, UnreadableError) as error:
        yield Bad(0, str(error).replace(str(path), "it", 1).rstrip("."))


def _records(
    format: str, file: BufferedReader, place: Place, kind: Kind | None, options: Options
) -> Iterable[Record | Unparsed]:
    name = place.folder + place.path
    reader = ItemReader(options.choices, name)
    lines = truncated_lines(file, options.encoding)
    match format:
        case "jsonl" | "json" if file.peek(2)[:2] in (codecs.BOM_LE, codecs.BOM_BE):
            return [Bad(0, "it is UTF-16, and JSON must be UTF-8; save it as UTF-8")]
        case "jsonl":
            return json_lines.read(file, reader)
        case "json":
            return reader.read_all(json_and_xml.json_rows(file, options.choices))
        case "xml":
            return reader.read_all(json_and_xml.xml_rows(file))
        case "table" if kind and kind in WORKBOOKS and not is_text(file.peek()):
            whole = pages.read_file(file, place, kind, options.encoding)
            return [whole] if isinstance(whole, Bad) else workbooks.read(whole, name, options)
        case "table":
            return reader.read_all(tables.named_rows(delimited_rows(lines), options.choices))
        case "warc":
            return warc.read_warc(file)
        case "trec":
            return classic.read_trec(lines)
        case "smart":
            return classic.read_smart(lines)
        case "edges":
            return edges.read(lines)
    kind = {"html": Kind.HTML, "text": Kind.TEXT}.get(format, kind)
    return [pages.read_file(file, place, kind or Kind.TEXT, options.encoding)]
