"""Word and PowerPoint files (Office Open XML), whose text has the same elements."""

import re
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from crawler.extract.files.archives import (
    Archive,
    Element,
    attribute,
    beside,
    local_name,
    properties_in,
)
from crawler.extract.files.content import Content, joined, link, metadata_of, page, paragraph
from crawler.extract.files.lists import Item, Numbering, nested
from crawler.records import Download

MAX_STYLE_DEPTH = 20  # of styles that are based on others, perhaps in a circle

_TABLE_TAGS = {"tbl": "table", "tr": "tr"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "<br>", "cr": "<br>", "noBreakHyphen": "-"}
# Formatting, deleted text, ruby, and the second copy of a shape that is there for old programs.
_NOT_TEXT = {"pPr", "rPr", "tcPr", "spPr", "sdtPr", "del", "moveFrom", "rt", "Fallback"}
_MARGINS = ("footnotes", "endnotes", "comments", "header", "footer")
_SLIDE_FURNITURE = ("sldNum", "dt", "sldImg")
_HYPERLINK_FIELD = re.compile(r'\s*HYPERLINK\s+"([^"]+)"')
# python-docx and python-pptx leave the dates of their own templates in the files that they write.
_LIBRARY, _LIBRARY_YEAR = re.compile(r"generated \w+ python-\w+"), "2013"
_CONTENTS = -1  # in place of a heading's level: an entry in a table of contents


class Relationship(NamedTuple):
    kind: str
    target: str  # a part's name, or a URL


class Part:
    """One XML file of the package, with its relationships to others."""

    def __init__(self, archive: Archive, name: str, levels: dict[str, int] | None = None) -> None:
        self.archive, self.name = archive, name
        self.levels = levels or {}  # of headings, by their style
        self.numbering = Numbering()
        self.relationships: dict[str, Relationship] = {}
        folder, slash, file = name.rpartition("/")
        for one in archive.optional_xml(f"{folder}{slash}_rels/{file}.rels"):
            kind, target = one.get("Type", "").rpartition("/")[2], one.get("Target", "")
            if kind != "hyperlink":
                target = beside(name or "package", target)
            self.relationships[one.get("Id")] = Relationship(kind, target)
        self._boxes: list[str] = []  # text boxes and pictures, which follow their paragraph

    def related(self, kind: str) -> list[str]:
        found = (one.target for one in self.relationships.values() if one.kind == kind)
        return [name for name in dict.fromkeys(found) if name in self.archive]

    def target(self, element: Element | None) -> str:
        found = self.relationships.get(attribute(element, "id"))
        return found.target if found else ""

    def markup(self) -> str:
        return self.markup_of(self.archive.xml(self.name))

    def markup_of(self, root: Element) -> str:
        return self.inside(root) + self._take_boxes()

    def drawings(self) -> Iterator[str]:
        """The labels of its diagrams and charts."""
        for name in self.related("diagramData") + self.related("chart"):
            root = self.archive.xml(name)
            labels = [*root.iterfind(".//{*}p"), *root.iterfind(".//{*}strCache//{*}v")]
            texts = dict.fromkeys("".join(label.itertext()) for label in labels)
            yield from (paragraph(escape(text)) for text in texts)

    def inside(self, element: Element) -> str:
        return nested([self._render(child) for child in element])

    def _render(self, element: Element) -> str | Item:
        match name := local_name(element):
            case _ if name in _NOT_TEXT:
                return ""
            case "t":
                return escape(element.text or "", quote=False)
            case "r":
                return self._run(element)
            case "p":
                return self._paragraph(element)
            case "hyperlink":
                return self._link(element, self.inside(element))
            case "instrText" | "fldSimple":
                field = _HYPERLINK_FIELD.match(attribute(element, "instr") or element.text or "")
                return link(field[1] if field else "", self.inside(element))
            case "txbxContent":
                box = self.inside(element)
                self._boxes.append(box)
                return ""
            case "docPr" | "cNvPr":
                self._boxes.append(paragraph(escape(_alternative_text(element))))
                return self._link(element.find("{*}hlinkClick"), "")
            case "sp" if _placeholder(element) in _SLIDE_FURNITURE:
                return ""
            case "tc":
                columns = attribute(element.find("{*}tcPr/{*}gridSpan"), "val")
                span = f' colspan="{escape(columns)}"' if columns else ""
                return f"<td{span}>{self.inside(element)}</td>"
            case _ if tag := _TABLE_TAGS.get(name):
                return f"<{tag}>{self.inside(element)}</{tag}>"
        return _CHARACTERS.get(name) or self.inside(element)

    def _run(self, run: Element) -> str:
        markup = self.inside(run)
        for style in run.iterchildren("{*}rPr"):
            for one in style.iterchildren("{*}vanish", "{*}hlinkClick"):
                if local_name(one) == "hlinkClick":
                    return self._link(one, markup)
                if attribute(one, "val") not in ("0", "false", "off"):
                    return ""
        return markup

    def _link(self, element: Element | None, markup: str) -> str:
        found = self.relationships.get(attribute(element, "id"))
        return link(found.target if found and found.kind == "hyperlink" else "", markup)

    def _paragraph(self, element: Element) -> str | Item:
        level = 0
        for style in element.iterchildren("{*}pPr"):
            for one in style.iterchildren("{*}pStyle"):
                level = self.levels.get(attribute(one, "val"), 0)
            level = level or _outline_level(style)
        markup = self.inside(element)
        block = f"<nav>{markup}</nav>" if level == _CONTENTS else paragraph(markup, level)
        item = self.numbering.item(element, block) if block and not level else None
        block += self._take_boxes()
        return item._replace(markup=block) if item else block

    def _take_boxes(self) -> str:
        boxes, self._boxes = self._boxes, []
        return "".join(boxes)


def read_document(download: Download) -> Content:
    archive = Archive(download.body)
    main = _main_part(archive)
    definitions = next(map(archive.xml, main.related("numbering")), None)
    styles = next(map(archive.xml, main.related("styles")), None)
    main.levels = {} if styles is None else _heading_levels(styles)
    main.numbering = Numbering(definitions, styles)
    margins = (Part(archive, name).markup() for kind in _MARGINS for name in main.related(kind))
    return content_of(archive, main.markup() + joined([*main.drawings(), *dict.fromkeys(margins)]))


def read_slides(download: Download) -> Content:
    archive = Archive(download.body)
    main = _main_part(archive)
    entries = archive.xml(main.name).iterfind("{*}sldIdLst/{*}sldId")
    slides = (Part(archive, main.target(entry)) for entry in entries)
    markup = joined(page(number, _slide(one, number)) for number, one in enumerate(slides, 1))
    return content_of(archive, markup)


def content_of(archive: Archive, markup: str) -> Content:
    names = Part(archive, "").related("core-properties")
    properties = properties_in(archive.xml(names[0]) if names else None)
    if _LIBRARY.fullmatch(properties["description"]):
        for name in "created", "modified":
            if properties[name].startswith(_LIBRARY_YEAR):
                del properties[name]
    return Content(markup, title=properties["title"], metadata=metadata_of(properties))


def _main_part(archive: Archive) -> Part:
    return Part(archive, "".join(Part(archive, "").related("officeDocument")[:1]))


def _slide(slide: Part, number: int) -> str:
    """Its title comes first, wherever it was drawn. The first slide's is that of them all."""
    root, heading = slide.archive.xml(slide.name), ""
    for shape in root.iter("{*}sp"):
        if _placeholder(shape) in ("title", "ctrTitle"):
            lines = " ".join(map(slide.inside, shape.iterfind("{*}txBody/{*}p")))
            heading = paragraph(lines, 1 if number == 1 else 2)
            shape.getparent().remove(shape)
            break
    notes = (Part(slide.archive, name).markup() for name in slide.related("notesSlide"))
    return "".join([heading, slide.markup_of(root), *slide.drawings(), *notes])


def _placeholder(shape: Element) -> str:
    found = shape.find("{*}nvSpPr/{*}nvPr/{*}ph")
    return "" if found is None else str(found.get("type", ""))


def _alternative_text(picture: Element) -> str:
    """Some programs put the name of the picture's file there."""
    text = str(picture.get("descr", ""))
    return "" if re.search(r"\.\w{3,4}\Z", text) else text


def _outline_level(formatting: Element | None) -> int:
    """Word counts from 0, and 9 is body text."""
    for outline in () if formatting is None else formatting.iterchildren("{*}outlineLvl"):
        if re.fullmatch("[0-8]", level := attribute(outline, "val")):
            return int(level) + 2
    return 0


def _heading_levels(root: Element) -> dict[str, int]:
    """A built-in style's id is in its author's language, but its name is in English."""
    styles = {attribute(style, "styleId"): style for style in root.iterfind("{*}style")}

    def level(id: str, depth: int = 0) -> int:
        if (style := styles.get(id)) is None or depth > MAX_STYLE_DEPTH:
            return 0
        name = attribute(style.find("{*}name"), "val").lower()
        if re.fullmatch("heading [1-9]", name):
            return int(name[-1]) + 1
        if name.startswith("toc "):
            return _CONTENTS
        if name in ("title", "subtitle"):
            return 1 if name == "title" else 0
        parent = attribute(style.find("{*}basedOn"), "val")
        return _outline_level(style.find("{*}pPr")) or level(parent, depth + 1)

    return {id: level(id) for id in styles}
