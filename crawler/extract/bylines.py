"""The dates, authors and tags that a page marks up in its body, where they are plainly its own:
microdata, microformats and `<time>`."""

import re
from collections.abc import Container, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.urls import resolve
from orbcore.dates import iso_date
from orbcore.store.metadata import AUTHOR, MODIFIED, PUBLISHED, TAGS

MAX_ELEMENTS = 60  # of each kind; a page with more is a listing or a log
MAX_ANCESTORS = 40
MAX_BYLINE_LENGTH = 150  # a date in longer text is one that the text talks about

_DATES = "time, [itemprop*=date], .published, .dt-published, .updated, .dt-updated"
_AUTHORS = "a[rel~=author], [itemprop~=author], .p-author, .author .fn"
_TAGS = "a[rel~=tag], .p-category"
_PUBLISHED = re.compile("publish|pubdate|dateposted")
_MODIFIED = re.compile("updated|modified|edited|revised")
_OTHERS = re.compile(
    r"(?<![\w-])(?:comment|related|recent|widget)|schema.org/(?:comment|review|answer)"
)


def statements(
    url: str, tree: LexborHTMLParser, known: Container[str]
) -> Iterator[tuple[str, str]]:
    """Pairs of a schema.org property and a value. Fields that are `known` need no search."""
    owner = _Owner(url)
    dates: dict[str, list[str]] = {}
    for element in () if PUBLISHED in known and MODIFIED in known else owner.own(tree.css(_DATES)):
        written = (element.attrs.get(name) for name in ("datetime", "content", "title"))
        if date := iso_date((next(filter(None, written), "") or element.text())[:100]):
            dates.setdefault(_kind_of_date(element), []).append(date)
    for name, found in sorted(dates.items()):
        if name and len({date[:10] for date in found}) == 1:
            yield name, found[0]
    for element in () if AUTHOR in known else owner.own(tree.css(_AUTHORS)):
        named = element.css_first("[itemprop~=name], .p-name, .fn") or element
        yield "author", named.attrs.get("content") or named.text()
    for element in () if TAGS in known else owner.own(tree.css(_TAGS)):
        yield "tag", element.text()


def _kind_of_date(element: LexborNode) -> str:
    marks = _marks(element)
    if _PUBLISHED.search(marks):
        return "datePublished"
    if _MODIFIED.search(marks):
        return "dateModified"
    if "datecreated" in marks:
        return "dateCreated"
    line = element.parent
    if element.tag != "time" or "itemprop" in marks or line is None:
        return ""
    before = element.prev.text()[-30:].lower() if element.prev else ""
    if _MODIFIED.search(before + _marks(line)):
        return "dateModified"
    is_in_prose = line.tag in ("p", "li", "td") and len(line.text()) > MAX_BYLINE_LENGTH
    return "" if is_in_prose or line.tag == "td" else "time"


def _marks(element: LexborNode) -> str:
    names = "class", "id", "itemprop", "itemtype", "pubdate"
    found = element.attributes
    return " ".join(f"{name} {found[name]}" for name in names if name in found).lower()


class _Owner:
    """Tells a page's own elements from those of its comments, sidebars and entries for others."""

    def __init__(self, url: str) -> None:
        self._url = url
        self._verdicts: dict[int, bool] = {}

    def own(self, elements: list[LexborNode]) -> list[LexborNode]:
        return list(filter(self._is_own, elements)) if len(elements) <= MAX_ELEMENTS else []

    def _is_own(self, element: LexborNode) -> bool:
        for _ in range(MAX_ANCESTORS):
            if (parent := element.parent) is None or parent.tag in ("body", "html", "main"):
                break
            element = parent
            if element.mem_id not in self._verdicts:
                self._verdicts[element.mem_id] = self._is_about_another(element)
            if self._verdicts[element.mem_id]:
                return False
        return True

    def _is_about_another(self, element: LexborNode) -> bool:
        marks = _marks(element)
        if element.tag in ("aside", "nav", "blockquote") or _OTHERS.search(marks):
            return True
        if (
            element.tag not in ("article", "li")
            and "hentry" not in marks
            and "h-entry" not in marks
        ):
            return False
        heading = element.css_first("h1, h2, h3, h4")
        link = heading.css_first("a[href]") if heading else None
        if link is None:
            return False
        # Only the last parts are compared: a site is often reached by another name than its own.
        target = resolve(self._url, link.attrs.get("href") or "")
        return _last_part(target) != _last_part(self._url)


def _last_part(url: str) -> str:
    return url.removesuffix("index.html").rstrip("/").rpartition("/")[2]
