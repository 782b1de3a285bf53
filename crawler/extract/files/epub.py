"""EPUB books: their chapters in reading order."""

import re

from selectolax.lexbor import LexborHTMLParser

from crawler.extract.files.archives import Archive, beside, properties_in
from crawler.extract.files.content import DAMAGED, Content, UnreadableError, joined, metadata_of
from crawler.extract.html import decoded
from crawler.media import XHTML
from crawler.records import Download

_WEB = re.compile("https?://", re.IGNORECASE)


def read(download: Download) -> Content:
    archive = Archive(download.body)
    if (entry := archive.xml("META-INF/container.xml").find(".//{*}rootfile")) is None:
        raise UnreadableError(DAMAGED)
    name = entry.get("full-path", "")
    package = archive.xml(name)
    items = package.iterfind("{*}manifest/{*}item")
    parts = {item.get("id"): beside(name, item.get("href", "")) for item in items}
    spine = (parts.get(one.get("idref"), "") for one in package.iterfind("{*}spine/{*}itemref"))
    chapters = [part for part in dict.fromkeys(spine) if part in archive]
    locked = archive.optional_xml("META-INF/encryption.xml").iter("{*}CipherReference")
    if not {beside("book", one.get("URI", "")) for one in locked}.isdisjoint(chapters):
        raise UnreadableError("it is encrypted with DRM")
    found = properties_in(package.find("{*}metadata"))
    properties = {
        "created": found["date"].partition(";")[0],
        "modified": found["dcterms:modified"],
        "creator": found["creator"],
        "keywords": found["subject"],
        "description": LexborHTMLParser(found["description"]).text(separator=" "),
    }
    return Content(
        joined(_chapter(download.url, archive.read(part)) for part in chapters),
        title=found["title"].partition(";")[0],
        metadata=metadata_of(properties),
        language=found["language"],
    )


def _chapter(url: str, source: bytes) -> str:
    """Its ids and relative links go, as they lead nowhere outside the book."""
    tree = LexborHTMLParser(decoded(url, source, XHTML)[1])
    tree.strip_tags(["script"])
    for element in tree.css("[id]"):
        del element.attrs["id"]
    for element in tree.css("[href]"):
        if not _WEB.match(element.attrs["href"] or ""):
            del element.attrs["href"]
    return f"<section>{tree.body.inner_html}</section>" if tree.body else ""
