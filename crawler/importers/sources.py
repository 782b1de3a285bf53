"""Finds the files to import, and hands each to the reader of its format."""

import codecs
import os
import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple

from crawler.importers import classic, edges, json_lines, pages
from crawler.importers.pages import Markup
from crawler.importers.records import NOT_TEXT, Bad, Record, Skipped
from orbcore.errors import SettingsError
from orbcore.textfiles import SMART_RECORD, opened, truncated_lines

FORMATS = ("jsonl", "trec", "smart", "warc", "edges", "html", "text")
_SUFFIXES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".txt", ".text", ".md", ".markdown", ".rst"), "text"),
}
# Queries look just like documents, and have the same ids.
_QUERIES = re.compile(r"quer(y|ies)|\.qry|topics", re.IGNORECASE)


class Options(NamedTuple):
    format: str | None
    base_url: str
    encoding: str


def records_under(
    path: Path, options: Options, data: Path
) -> Iterator[tuple[Path, Record | Markup]]:
    """Each record of a file or folder, with its file. The data folder is left out."""
    if not path.is_dir():
        place = pages.Place(path.name.removesuffix(".gz"), "", options.base_url)
        yield from ((path, record) for record in _read(path, place, options, named=True))
        return
    root, data = path.resolve(), data.resolve()
    for parent, folders, names in os.walk(path):
        if corpus := [name for name in names if name.removesuffix(".gz") == "corpus.jsonl"]:
            names, folders[:] = corpus, []  # BEIR's layout: the other files are not documents
        inside = (name for name in folders if Path(parent, name).resolve() != data)
        folders[:] = sorted(name for name in inside if not name.startswith("."))
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if not (file.is_file() and file.resolve().is_relative_to(root)):
                yield file, Skipped("a link out of the folder, or no regular file")
                continue
            within = file.relative_to(path).as_posix().removesuffix(".gz")
            place = pages.Place(within, root.name + "/", options.base_url)
            yield from ((file, record) for record in _read(file, place, options, named=False))


def _read(
    path: Path, place: pages.Place, options: Options, named: bool
) -> Iterator[Record | Markup]:
    try:
        with opened(path) as file:
            head = file.peek()[:8192].decode(options.encoding, "ignore")
            format = _format(head, Path(place.path), named)
            if named or format not in (None, "html"):
                format = options.format or format
            if format is None and named:
                advice = f"its format is not clear; give --format {', '.join(FORMATS)}"
                yield Bad(
                    0, NOT_TEXT if "\0" in head else advice if head.strip() else "it is empty"
                )
            elif format is None:
                yield Skipped("a file of another kind")
            elif not named and format not in ("html", "text") and _QUERIES.search(path.name):
                yield Skipped("a file of queries")
            elif format == "jsonl" and file.peek(2)[:2] in (codecs.BOM_LE, codecs.BOM_BE):
                yield Bad(0, "it is UTF-16, and JSON must be UTF-8; save it as UTF-8")
            else:
                yield from _reader(format, file, place, options.encoding)
    except (SettingsError, UnicodeError) as error:
        yield Bad(0, str(error).replace(str(path), "it", 1).rstrip("."))


def _format(head: str, path: Path, named: bool) -> str | None:
    """A file in a folder is taken for a collection only if its format is unmistakable."""
    head, by_suffix = (
        head.lstrip("\ufeff \t\r\n").replace("\r", "\n"),
        _SUFFIXES.get(path.suffix.lower()),
    )
    if by_suffix in ("html", "jsonl"):
        return by_suffix
    if head.startswith("WARC/"):
        return "warc"
    if SMART_RECORD.match(head) and re.search(r"^\.[TW]\s*$", head, re.MULTILINE):
        return "smart"
    if head.startswith("<") and re.search(r"<DOCNO>|<DOC\s+id=", head, re.IGNORECASE):
        return "trec"
    if not named or "\0" in head:
        return by_suffix
    if head.startswith("{"):
        return "jsonl"
    if head.lower().startswith(("<!doctype html", "<html")):
        return "html"
    if classic.TREC_TAG.match(head):
        return "trec"
    is_prose = path.suffix.lower() != ".txt" and by_suffix
    return "edges" if not is_prose and edges.looks_like(head.splitlines()[:50]) else by_suffix


def _reader(
    format: str, file: BufferedReader, place: pages.Place, encoding: str
) -> Iterator[Record | Markup]:
    match format:
        case "jsonl":
            return json_lines.read(file)
        case "warc":
            return pages.read_warc(file)
        case "html":
            return pages.read_html(file, place)
        case "text":
            return pages.read_text(truncated_lines(file, encoding), place)
        case "trec":
            return classic.read_trec(truncated_lines(file, encoding))
        case "smart":
            return classic.read_smart(truncated_lines(file, encoding))
    return edges.read(truncated_lines(file, encoding))
