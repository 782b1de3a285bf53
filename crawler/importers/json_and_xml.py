"""Rows in one JSON or XML document, as programs and Scrapy's feed exports write them."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from crawler.importers.fields import Choices, layout_of
from crawler.importers.json_lines import NOT_UTF8
from crawler.importers.records import Bad

MAX_JSON_BYTES = 1 << 30  # it is held in memory, as JSON Lines is not
MAX_WRAPPERS = 3  # objects around the rows

_BETWEEN_ROWS = re.compile(r"[\s,\[\]]*")

type Rows = Iterator[tuple[int, Any]]


def json_rows(file: BufferedReader, choices: Choices) -> Rows:
    """The rows of arrays, or objects, one after another. Those before any damage are kept."""
    if len(source := file.read(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
        yield 0, Bad(0, "it is over 1 GB; write one object to a line, as with: jq -c '.[]'")
        return
    try:
        text = source.decode("utf-8-sig")
    except UnicodeError:
        yield 0, Bad(0, NOT_UTF8)
        return
    del source
    is_array, decode = text.lstrip().startswith("["), json.JSONDecoder(strict=False).raw_decode
    line, start, end = 1, 0, 0
    while (gap := _BETWEEN_ROWS.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            yield line, Bad(line, f"it is not JSON, and the rest was not read: {error}")
            return
        if not isinstance(value, dict):
            yield line, Bad(line, "it is not an object with named fields; the rest was not read")
            return
        yield from ((line, row) for row in ([value] if is_array else _unwrapped(value, choices)))
    if is_array and not text.rstrip().endswith("]"):
        yield line, Bad(line, "the file is cut short after this row")


def _unwrapped(value: dict[str, Any], choices: Choices, depth: int = 0) -> list[Any]:
    """An object is one row, unless it holds rows: as a list, by their ids, or column by column."""
    layout, inner = layout_of(tuple(value), choices), list(value.values())
    if layout.is_named and len(inner) > 1:
        if all(isinstance(one, dict) and one.keys() == inner[0].keys() for one in inner):
            return [{name: value[name][key] for name in value} for key in inner[0]]
        has_id = layout.id or layout.url
        if has_id and all(isinstance(one, list) and len(one) == len(inner[0]) for one in inner):
            return [dict(zip(value, row, strict=True)) for row in zip(*inner, strict=True)]
    if layout.html or any(isinstance(value[name], str) for name in layout.texts):
        return [value]
    lists = [one for one in inner if isinstance(one, list) and one and isinstance(one[0], dict)]
    if lists := [
        one for one in lists if layout_of(tuple(one[0]), choices).is_named or not layout.is_named
    ]:
        return [row for rows in lists for row in rows]
    if layout.is_named:
        return [value]
    objects = [one for one in inner if isinstance(one, dict)]
    for one in objects if depth < MAX_WRAPPERS else ():
        if (rows := _unwrapped(one, choices, depth + 1)) != [one]:
            return rows
    if objects and len(objects) == len(inner):
        return [{"id": id, **row} for id, row in value.items()]
    return [value]


def xml_rows(file: BufferedReader) -> Rows:
    """Each child of the root is a row, whose fields are its attributes and children."""
    from lxml import etree

    try:
        for _, element in etree.iterparse(file, resolve_entities="internal", remove_comments=True):
            if (parent := element.getparent()) is not None and parent.getparent() is None:
                yield element.sourceline, _value(element)
                parent.remove(element)
    except etree.XMLSyntaxError as error:
        yield 0, Bad(error.lineno or 0, f"it is not XML, and the rest was not read: {error.msg}")


def _value(element: Any) -> Any:
    """Scrapy writes a list as <value> elements, and nothing as None."""
    children = list(element.iterchildren("{*}*"))
    if not children or any(text.strip() for text in element.xpath("text()")):
        text = "".join(element.itertext())
        return None if text == "None" else text
    fields = defaultdict(list)
    for child in children:
        fields[child.tag.rpartition("}")[2]].append(_value(child))
    if list(fields) == ["value"]:
        return fields["value"]
    named = {name: values if len(values) > 1 else values[0] for name, values in fields.items()}
    return {**element.attrib, **named}
