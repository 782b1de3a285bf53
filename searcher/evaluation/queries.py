"""Reads queries: JSON Lines, TREC topics, SMART, a table, or one on each line."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from orbcore.errors import SettingsError
from orbcore.textfiles import SMART_RECORD, TITLE_ROWS, columns_named, smart_records
from searcher.evaluation.files import QUERY_ID, by_position, fault, id_in, lines, unpadded

_TEXT = re.compile("(query|question|topic)?(text|string)|query|question|title|keywords")
_JSON = re.compile(r'^[ \t]*(?:\[\s*)?\{\s*"', re.MULTILINE)
_TOPIC = re.compile(r"<top(?:ic)?[\s>]", re.IGNORECASE)
_LABEL = re.compile(r"\s*(?:number|topic|description)\s*:", re.IGNORECASE)
_ID = re.compile(r"([A-Za-z_-]*)\d+(?:\.0)?[,;]?")
_NUMBERED = re.compile(r"([A-Za-z_-]*\d+(?:\.0)?)[:.]?\s+(.*)")

Found = Iterator[tuple[int, str, str]]  # line, id, text


def read_queries(path: Path, number_by_position: bool = False) -> dict[str, str]:
    """Each query's text by its id, in the file's order."""
    text = "".join(lines(path))
    if _JSON.search(text):
        found = _json_lines(path, text)
    elif text.lstrip().startswith("<") and _TOPIC.search(text):
        found = _topics(text)
    elif SMART_RECORD.match(text.lstrip()):
        records = smart_records(text.splitlines(keepends=True))
        found = ((at, id, f"{own.get('T', '')} {own.get('W', '')}") for at, id, own in records)
    else:
        found = _table(path, text)
    queries: dict[str, str] = {}
    seen: dict[str, str] = {}
    for line, id, words in found:
        id, words = id_in(path, line, id.strip()), " ".join(words.split())
        if not id:
            raise fault(path, line, "this query has no id")
        if seen.setdefault(unpadded(id), words) != words:
            raise fault(path, line, f"query {id} appears twice, with different text")
        queries[id] = words
    if _are_ids([*queries.values()]):
        raise SettingsError(
            f"{path} has ids but no queries. Give each line an id, a tab and the text."
        )
    if not any(queries.values()):
        raise SettingsError(f"{path} holds no queries. Give each line an id, a tab and the text.")
    return by_position(queries) if number_by_position else queries


def _are_ids(texts: list[str]) -> bool:
    """Numbers after one prefix, perhaps below a header."""
    if texts and columns_named(texts[:1], QUERY_ID) == [0]:
        texts = texts[1:]
    prefixes = {found[1] if (found := _ID.fullmatch(text)) else None for text in texts}
    return len(texts) > 1 and len(prefixes) == 1 and None not in prefixes


def _json_lines(path: Path, text: str) -> Found:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                row = json.loads(line, parse_int=str, parse_float=str)
                names = sorted(row, key=lambda name: name == "title")
                id, words = (
                    None if at is None else row[names[at]]
                    for at in columns_named(names, QUERY_ID, _TEXT)
                )
            except (ValueError, TypeError, AttributeError, RecursionError) as error:
                raise fault(path, number, f"each line must be one JSON object ({error})") from error
            if not (isinstance(id, str) and isinstance(words, str)):
                raise fault(path, number, 'a query needs an "_id" and a "text"')
            yield number, id, words


def _topics(text: str) -> Found:
    """TREC's fields are seldom closed, so each is the text up to the next tag."""
    from bs4 import BeautifulSoup, Tag

    def field(topic: Tag, *names: str) -> str:
        texts = (getattr(topic.find(name), "next_element", None) for name in names)
        found = next((one for one in texts if isinstance(one, str) and one.strip()), "")
        return _LABEL.sub("", found, count=1) if _LABEL.match(found) else found

    # An HTML parser reads all that follows <title> as its text.
    text = re.sub(r"(?i)<(/?)title>", r"<\1query>", re.sub(r"<\?xml.*?\?>", "", text))
    for topic in BeautifulSoup(text, "html.parser").find_all(["top", "topic"]):
        id = str(topic.get("number") or field(topic, "num", "number"))
        yield topic.sourceline or 0, id, field(topic, "query", "desc", "description")


def _table(path: Path, text: str) -> Found:
    try:
        tables = {mark: _rows(text, mark) for mark in "\t;,|"}
    except csv.Error as error:
        raise SettingsError(f"{path} cannot be read as a table: {error}.") from error
    for mark, rows in tables.items():
        for place, (_, header) in enumerate(rows[:TITLE_ROWS]):
            id, words = columns_named(header, QUERY_ID, _TEXT)
            if id is not None and words is not None:
                end = words + 1 if any(header[words + 1 :]) else None  # commas may lack quotes
                for line, row in rows[place + 1 :]:
                    if len(row) <= max(id, words):
                        raise fault(path, line, "it lacks an id or a text, which the header names")
                    if row != header:
                        yield line, row[id], mark.join(row[words:end]).rstrip(mark)
                return
    for mark, rows in tables.items():
        filled = [(line, [cell for cell in row if cell.strip()]) for line, row in rows]
        misfits = [line for line, row in filled if len(row) < 2 or len(row[0].split()) > 1]
        if len(misfits) < len(rows) / 2:
            if misfits:
                raise fault(path, misfits[0], "it is not an id and a text, as the other rows are")
            yield from ((line, row[0], mark.join(row[1:])) for line, row in filled)
            return
    bare = [(line, " ".join(row).strip()) for line, row in tables["\t"]]
    if all(_NUMBERED.match(one) for _, one in bare):
        yield from ((line, at[1], at[2]) for line, one in bare if (at := _NUMBERED.match(one)))
    else:
        yield from ((line, str(place), one) for place, (line, one) in enumerate(bare, 1))


def _rows(text: str, mark: str) -> list[tuple[int, list[str]]]:
    """Where quotes do not pair up as a spreadsheet's do, they are part of the queries."""

    def parse(quoting: Literal[0, 3]) -> list[tuple[int, list[str]]]:
        source = text.splitlines(keepends=True)
        reader = csv.reader(source, delimiter=mark, quoting=quoting, strict=True)
        rows = ((reader.line_num, row) for row in reader if "".join(row).strip())
        return [(line, row) for line, row in rows if not row[0].startswith(("# ", "sep="))]

    try:
        return parse(csv.QUOTE_MINIMAL)
    except csv.Error:
        return parse(csv.QUOTE_NONE)
