"""Lists in Word and PowerPoint files, which only say of each paragraph how deep it is."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from crawler.extract.files.archives import Element, attribute

MAX_LEVEL = 8  # as in those programs


class Item(NamedTuple):
    markup: str
    level: int  # from 0
    number: int | None  # None for a bullet


def nested(parts: Iterable[str | Item]) -> str:
    """The markup, with each run of items as lists within lists."""
    out: list[str] = []
    lists: list[tuple[int, str]] = []  # the level and tag of each that is open
    for part in parts:
        if isinstance(part, str) and not (part and lists):
            out.append(part)
            continue
        level, tag = -1, ""
        if isinstance(part, Item):
            level, tag = part.level, "ul" if part.number is None else "ol"
        while lists and lists[-1][0] >= level and lists[-1] != (level, tag):
            out.append(f"</li></{lists.pop()[1]}>")
        if isinstance(part, str):
            out.append(part)
        elif lists and lists[-1][0] == level:
            out.append(f"</li><li>{part.markup}")
        else:
            lists.append((level, tag))
            start = "" if part.number is None else f' start="{part.number}"'
            out.append(f"<{tag}{start}><li>{part.markup}")
    while lists:
        out.append(f"</li></{lists.pop()[1]}>")
    return "".join(out)


class Numbering:
    """Counts the items of a file's lists. Word's definitions and styles say which have numbers."""

    def __init__(self, definitions: Element | None = None, styles: Element | None = None) -> None:
        self._counts = Counter[tuple[object, int]]()
        self._starts: dict[tuple[str, int], int] = {}  # by list and level, where it has numbers
        self._styles = {
            attribute(style, "styleId"): found
            for style in _children(styles, "style")
            if (found := style.find("{*}pPr/{*}numPr")) is not None
        }
        kinds = {
            attribute(one, "abstractNumId"): one for one in _children(definitions, "abstractNum")
        }
        for one in _children(definitions, "num"):
            for level in _children(kinds.get(_value(one, "abstractNumId")), "lvl")[: MAX_LEVEL + 1]:
                if _value(level, "numFmt") not in ("bullet", "none"):
                    key = attribute(one, "numId"), _level(attribute(level, "ilvl"))
                    self._starts[key] = _number(_value(level, "start"), 1)

    def item(self, paragraph: Element, markup: str) -> Item | None:
        formatting = next(paragraph.iterchildren("{*}pPr"), None)
        if paragraph.getparent().tag.endswith("}txBody"):
            return self._on_slide(paragraph.getparent(), formatting, markup)
        if formatting is None:
            return None
        found = formatting.find("{*}numPr")
        found = self._styles.get(_value(formatting, "pStyle")) if found is None else found
        if found is None or (id := _value(found, "numId")) in ("", "0"):
            return None
        level = _level(_value(found, "ilvl"))
        return self._counted(markup, id, level, self._starts.get((id, level)))

    def _on_slide(self, body: Element, formatting: Element | None, markup: str) -> Item | None:
        """The placeholder for a slide's content has bullets unless it says otherwise."""
        level = 0 if formatting is None else _level(formatting.get("lvl", ""))
        if numbered := _children(formatting, "buAutoNum"):
            return self._counted(markup, body, level, _number(numbered[0].get("startAt", ""), 1))
        place = body.getparent().find("{*}nvSpPr/{*}nvPr/{*}ph")
        is_content = place is not None and place.get("type", "obj") == "obj"
        if _children(formatting, "buChar") or (is_content and not _children(formatting, "buNone")):
            return self._counted(markup, body, level, None)
        return None

    def _counted(self, markup: str, owner: object, level: int, start: int | None) -> Item:
        before = self._counts[owner, level]
        self._counts[owner, level] += 1
        for deeper in range(level + 1, MAX_LEVEL + 1):
            self._counts.pop((owner, deeper), None)
        return Item(markup, level, None if start is None else start + before)


def _children(element: Element | None, name: str) -> list[Element]:
    return [] if element is None else list(element.iterchildren("{*}" + name))


def _value(element: Element, name: str) -> str:
    return attribute(element.find("{*}" + name), "val")


def _number(written: str, default: int) -> int:
    return int(written) if written.isdecimal() and len(written) < 9 else default


def _level(written: str) -> int:
    return min(_number(written, 0), MAX_LEVEL)
