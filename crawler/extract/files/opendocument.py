"""OpenDocument's text documents and presentations."""

from html import escape

from crawler.extract.files.archives import Archive, Element, attribute, local_name, properties_in
from crawler.extract.files.content import (
    ENCRYPTED,
    Content,
    UnreadableError,
    link,
    metadata_of,
    page,
    paragraph,
)
from crawler.records import Download

_TAGS = {
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "covered-table-cell": "td",
    "list-item": "li",
    "table-of-content": "nav",
}
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "<br>"}
_NOT_TEXT = {"tracked-changes", "note-citation", "ruby-text", "page-number", "binary-data"}
_SLIDE_FURNITURE = ("page-number", "date-time")
_MARGINS = [f"{{*}}{one}{side}" for one in ("header", "footer") for side in ("", "-first", "-left")]


class _Renderer:
    def __init__(self, root: Element, shared: Element) -> None:
        styles = root.iterfind("{*}automatic-styles/{*}style")
        self._titles = {"Title"} | {
            attribute(one, "name")
            for one in styles
            if attribute(one, "parent-style-name") == "Title"
        }
        self._boxes: list[str] = []  # frames and notes, which follow their paragraph
        self._slides = 0
        self._numbered = {  # the list styles and levels that have numbers
            (attribute(level.getparent(), "name"), attribute(level, "level"))
            for part in (root, shared)
            for level in part.iterfind("*/{*}list-style/{*}list-level-style-number")
        }

    def inside(self, element: Element, is_text: bool = False) -> str:
        """Only what is in a paragraph is text. Elsewhere are such things as a comment's date."""
        if not is_text:
            return "".join([self._render(child, False) for child in element])
        parts = [escape(element.text or "")]
        for child in element:
            parts += self._render(child, True), escape(child.tail or "")
        return "".join(parts)

    def _render(self, element: Element, is_text: bool) -> str:
        match name := local_name(element):
            case _ if name in _NOT_TEXT:
                return ""
            case "p" | "h" | "desc":
                markup = paragraph(self.inside(element, True), self._level(element))
                boxes, self._boxes = self._boxes, []
                return markup + "".join(boxes)
            case "a":
                return link(target_of(attribute(element, "href")), self.inside(element, is_text))
            case "frame" | "note" | "annotation" | "custom-shape" | "g" if is_text:
                box = self.inside(element)
                self._boxes.append(box)
                return ""
            case "frame" if attribute(element, "class") in _SLIDE_FURNITURE:
                return ""
            case "list":
                return self._list(element)
            case "page":
                return self._slide(element)
            case _ if tag := _TAGS.get(name):
                return f"<{tag}>{self.inside(element)}</{tag}>"
        return _CHARACTERS.get(name) or self.inside(element, is_text)

    def _list(self, element: Element) -> str:
        lists = [element, *element.iterancestors("{*}list")]
        style = next(filter(None, (attribute(one, "style-name") for one in lists)), "")
        tag = "ol" if (style, str(len(lists))) in self._numbered else "ul"
        return f"<{tag}>{self.inside(element)}</{tag}>"

    def _level(self, element: Element) -> int:
        if attribute(element, "style-name") in self._titles:
            return 1
        if local_name(element) != "h":
            return 0
        level = attribute(element, "outline-level")
        return int(level) + 1 if level.isdecimal() else 2

    def _slide(self, slide: Element) -> str:
        self._slides += 1
        heading = ""
        for frame in slide:
            if attribute(frame, "class") == "title":
                lines = " ".join(self.inside(line, True) for line in frame.iter("{*}p"))
                heading = paragraph(lines, 1 if self._slides == 1 else 2)
                slide.remove(frame)
                break
        return page(self._slides, heading + self.inside(slide))


def read(download: Download) -> Content:
    archive = Archive(download.body)
    refuse_encrypted(archive)
    root = archive.xml("content.xml")
    styles = archive.optional_xml("styles.xml")
    renderer = _Renderer(root, styles)
    parts = [renderer.inside(body) for body in root.iterfind("{*}body")]
    margins = styles.iter(*_MARGINS)
    return content_of(archive, "".join([*parts, *dict.fromkeys(map(renderer.inside, margins))]))


def refuse_encrypted(archive: Archive) -> None:
    if archive.optional_xml("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise UnreadableError(ENCRYPTED)


def target_of(href: str) -> str:
    """A relative link starts inside the archive, as if that were a folder."""
    return href.removeprefix("../")


def content_of(archive: Archive, markup: str) -> Content:
    found = properties_in(archive.optional_xml("meta.xml").find("{*}meta"))
    properties = found | {
        "created": found["creation-date"],
        "modified": found["date"],
        "creator": found["initial-creator"] or found["creator"],  # the second saved it last
        "keywords": found["keyword"],
    }
    return Content(markup, title=found["title"], metadata=metadata_of(properties))
