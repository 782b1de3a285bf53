"""Files on disk that are one document each: web pages, and all that a crawl can read."""

from io import BufferedReader

from crawler.importers.records import TOO_LONG, Bad, Place, Unparsed
from crawler.media import MEDIA_TYPES, XHTML, Kind
from crawler.records import Download
from orbcore.textfiles import MAX_RECORD_LENGTH

TEXT_KINDS = (Kind.TEXT, Kind.MARKDOWN, Kind.SOURCE, Kind.CSV, Kind.TSV)


def read_file(file: BufferedReader, place: Place, kind: Kind, encoding: str) -> Unparsed | Bad:
    """Unless an encoding other than UTF-8 is given, text is decoded as a crawl decodes it."""
    body = file.read(MAX_RECORD_LENGTH)
    if file.peek(1):
        return Bad(0, TOO_LONG)
    content_type = XHTML if place.path.lower().endswith(".xhtml") else MEDIA_TYPES[kind][0]
    if kind in TEXT_KINDS and encoding != "utf-8-sig":
        body, content_type = body.decode(encoding).encode(), f"{content_type}; charset=utf-8"
    return Unparsed(Download(place.url, {"Content-Type": content_type}, body), place)
