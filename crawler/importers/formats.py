"""Which format a file has. One in a folder is a collection only if that is unmistakable."""

import re
from typing import NamedTuple

from crawler.importers import classic, edges, tables
from crawler.importers.fields import Choices, layout_of
from crawler.importers.records import NOT_TEXT, Bad, Skipped
from crawler.media import Kind, ending, is_text, kind_of
from orbcore.tables import delimited_rows
from orbcore.textfiles import SMART_RECORD

FORMATS = (
    "jsonl",
    "json",
    "xml",
    "table",
    "trec",
    "smart",
    "warc",
    "edges",
    "html",
    "text",
    "file",
)
WORKBOOKS = (Kind.XLSX, Kind.XLS, Kind.ODS)
TABLES = (Kind.CSV, Kind.TSV)

_JSON_LINES = ("jsonl", "ndjson", "jl", "jsonlines")
_NO_ENDING_NEEDED = re.compile(r"(.*/)?(readme|makefile|dockerfile|changelog)", re.IGNORECASE)
# Queries look just like documents, and have the same ids.
_QUERIES = re.compile(r"quer(y|ies)|\.qry|topics|qrels", re.IGNORECASE)


class Options(NamedTuple):
    format: str | None
    base_url: str
    encoding: str
    choices: Choices

    @property
    def wants_rows(self) -> bool:
        choices = self.choices
        return bool(self.format == "table" or choices.id or choices.title or choices.text)


def kind_of_file(path: str, start: bytes, named: bool) -> Kind | None:
    """Which reader would make one document of it."""
    name = "/" + path.replace("?", "_")
    if ending(name) in ("html", "htm", "xhtml"):
        return Kind.HTML
    if kind := kind_of(name, ""):
        return kind
    if start.startswith(b"%PDF-") and (named or not ending(name)):
        return Kind.PDF
    return Kind.SOURCE if _NO_ENDING_NEEDED.fullmatch(path) else None


def format_of(
    start: bytes, kind: Kind | None, path: str, options: Options, named: bool
) -> str | Bad | Skipped:
    """`start` is the file's first bytes."""
    head = start.decode(options.encoding, "ignore").lstrip("\ufeff \t\r\n").replace("\r", "\n")
    format = _guess(head, kind, path, options, named)
    if not named:
        if format not in (None, "file", "html") and _QUERIES.search(path.rpartition("/")[2]):
            return Skipped("a file of queries")
        if options.format and _may_be(options.format, format, kind, path):
            return options.format
        return format or Skipped("a file of another kind")
    if options.format == "jsonl" and head.startswith("["):
        return "json"
    if options.format:
        return options.format
    if not head:
        return Bad(0, "it is empty")
    if start.startswith((b"\xff\xfe", b"\xfe\xff")) and "\0" in head and kind in (None, *TABLES):
        return format if format in ("json", "jsonl") else Bad(0, NOT_TEXT)
    if format is None and "\0" in head:
        return Bad(0, "it is no kind of file that orbseek reads")
    return format or Bad(0, f"its format is not clear; give --format {', '.join(FORMATS)}")


def _may_be(chosen: str, guessed: str | None, kind: Kind | None, path: str) -> bool:
    """Whether a chosen format holds for this file of a folder."""
    if chosen in ("json", "xml"):
        return ending(path) == chosen
    if chosen in ("table", "file"):
        return kind in (*TABLES, *WORKBOOKS)
    return kind in (Kind.TEXT, Kind.MARKDOWN, *TABLES) or (not kind and guessed is not None)


def _guess(head: str, kind: Kind | None, path: str, options: Options, named: bool) -> str | None:
    if kind in WORKBOOKS and (named or options.wants_rows) and not is_text(head.encode()):
        return "table"
    if ending(path) in _JSON_LINES and (not kind or head.startswith("{")):  # .jl is Julia's too
        return "json" if head.startswith("[") else "jsonl"
    if kind not in (None, Kind.TEXT, *TABLES):
        return "file"
    if head.startswith("WARC/"):
        return "warc"
    if SMART_RECORD.match(head) and re.search(r"^\.[TW]\s*$", head, re.MULTILINE):
        return "smart"
    if head.startswith("<") and re.search(r"<DOCNO>|<DOC\s+id=", head, re.IGNORECASE):
        return "trec"
    if head.count("\0") <= len(head) // 20 and (named or kind in TABLES or ending(path) == "json"):
        guess = _by_syntax(head, options, named) if kind not in TABLES else None
        if guess := guess or _by_columns(head, kind, path, options, named):
            return guess
    return "file" if kind else None


def _by_syntax(head: str, options: Options, named: bool) -> str | None:
    if re.match(r"(\[\s*)?\{|\[\s*\]\s*\Z", head):
        names = tuple(dict.fromkeys(re.findall(r'"(\w+)"\s*:', head[:8192])))
        is_collection = head.startswith("[") and layout_of(names, options.choices).is_collection
        if named or is_collection:
            return "jsonl" if _is_json_lines(head) else "json"
    if not named:
        return None
    if head.lower().startswith(("<!doctype html", "<html")):
        return "html"
    if classic.TREC_TAG.match(head):
        return "trec"
    return "xml" if re.match(r"(<\?xml[^>]*>\s*)?<items>", head) else None


def _is_json_lines(head: str) -> bool:
    """Whether the first line is a whole object, and another follows."""
    first, _, rest = head.partition("\n")
    return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")


def _by_columns(
    head: str, kind: Kind | None, path: str, options: Options, named: bool
) -> str | None:
    if not (kind in TABLES or (named and (not kind or ending(path) == "txt"))):
        return None
    if options.wants_rows:
        return "table"
    top, lines = (
        tables.top_of(delimited_rows(head.splitlines(keepends=True))),
        head.splitlines()[:50],
    )
    # Prose and logs can look like a table that has no header.
    needs_header = not named or (kind not in TABLES and "\t" not in head)
    layout = tables.layout_in(top, options.choices, needs_header)
    if layout and layout.is_collection:
        return "table"
    if not named:
        return None
    if edges.has_header(lines) and not (layout and layout.texts):
        return "edges"
    if kind in TABLES and layout:
        return "table"
    if edges.looks_like(lines) or (kind in TABLES and edges.names_one_end(lines)):
        return "edges"
    return None
