"""Web pages that are already on disk: HTML and text files, and WARC archives."""

from collections.abc import Iterator
from gzip import BadGzipFile
from io import BufferedReader
from types import SimpleNamespace
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from crawler.importers.records import (
    NOT_TEXT,
    TOO_LONG,
    Bad,
    Private,
    Record,
    Redirect,
    Skipped,
    id_fault,
    plain,
)
from crawler.media import XHTML, media_type
from crawler.privacy import LOGIN, PRIVATE_ADDRESS
from crawler.records import HOW_TO_READ, Download
from crawler.urls import is_public, resolve
from orbcore.textfiles import MAX_RECORD_LENGTH, is_garbled

MAX_TITLE_LENGTH = 200  # characters of a text file's first line
_NOWHERE = "http://folder.invalid/"  # what links are resolved against, where there is no base URL


class Place(NamedTuple):
    """Where a file is. Its id is its URL, or else its path from the folder's name on."""

    path: str  # within the folder
    folder: str  # its name and a slash; empty for a file that was named alone
    base_url: str

    @property
    def url(self) -> str:
        path = quote(self.path, "/!$&'()*+,;=:@[]", errors="surrogateescape")
        return resolve(self.base_url or _NOWHERE, "./" + path)

    def id_of(self, url: str) -> str:
        if self.base_url or not url.startswith(_NOWHERE):
            return url
        id = self.folder + unquote(url.removeprefix(_NOWHERE).partition("?")[0])
        return "." if id_fault(id.encode()) else id


class Markup(NamedTuple):
    """A page of HTML that `extract` has yet to parse."""

    download: Download
    place: Place | None = None  # of a file
    # Of an item, which names itself.
    id: str = ""
    url: str = ""
    title: str = ""


def read_html(file: BufferedReader, place: Place) -> Iterator[Markup | Bad]:
    content_type = XHTML if place.path.lower().endswith(".xhtml") else "text/html"
    download = Download(place.url, {"Content-Type": content_type}, file.read(MAX_RECORD_LENGTH))
    yield Bad(0, TOO_LONG) if file.peek(1) else Markup(download, place)


def read_text(lines: Iterator[str], place: Place) -> Iterator[Record]:
    size, kept = 0, []
    for number, line in enumerate(lines, 1):
        size += len(line)
        if is_garbled(line) or size > MAX_RECORD_LENGTH:
            yield Bad(number, NOT_TEXT if is_garbled(line) else TOO_LONG)
            return
        kept.append(line)
    yield _text(place.id_of(place.url), "".join(kept))


def _text(id: str, text: str) -> Record:
    first = next((line for line in text.splitlines() if any(map(str.isalnum, line))), "")
    return plain(0, id, first.lstrip("# ")[:MAX_TITLE_LENGTH], text)


def read_warc(file: BufferedReader) -> Iterator[Record | Markup]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    def read(size: int) -> bytes:
        try:
            return file.read1(size)
        except EOFError as error:  # which warcio would take for the archive's proper end
            raise BadGzipFile(error) from error

    number = 0
    try:
        for number, entry in enumerate(ArchiveIterator(SimpleNamespace(read=read)), 1):
            yield from _private_marks(entry)
            if entry.rec_type in ("response", "resource", "conversion"):
                record = _archived(entry)
                yield Bad(0, f"record {number}: {record}") if isinstance(record, str) else record
    except ArchiveLoadFailed, AttributeError:  # the second is warcio's, for a missing header
        yield Bad(0, f"record {number + 1} is not WARC; the rest was not read")


def _target(entry: Any) -> str:
    return resolve(_NOWHERE, entry.rec_headers.get_header("WARC-Target-URI") or "data:")


def _private_marks(entry: Any) -> Iterator[Private]:
    """An archive records the credentials that were sent, and the address that answered."""
    address, sent = entry.rec_headers.get_header("WARC-IP-Address"), entry.http_headers
    if entry.rec_type == "request" and sent and sent.get_header("Authorization"):
        yield Private(_target(entry).encode(), LOGIN)
    elif entry.rec_type == "response" and address and not is_public(address):
        yield Private(_target(entry).encode(), PRIVATE_ADDRESS)


def _archived(entry: Any) -> Record | Markup | str:
    """The record, or what is wrong with it."""
    from w3lib.encoding import html_to_unicode

    url = _target(entry)
    headers = entry.http_headers or entry.rec_headers
    status = entry.http_headers.get_statuscode() if entry.http_headers else "200"
    content_type = headers.get_header("Content-Type") or ""
    kind = media_type(content_type)
    if not url or url.startswith(_NOWHERE) or url.endswith("/robots.txt"):
        return Skipped("not a web page")
    if status.startswith("3") and (
        target := resolve(url, headers.get_header("Location") or "data:")
    ):
        return Redirect(url.encode(), target.encode())
    if status != "200":
        return Skipped("an answer other than 200")
    if kind not in ("text/html", XHTML, "text/plain"):
        return Skipped("neither HTML nor text")
    body = entry.content_stream().read(MAX_RECORD_LENGTH)
    if len(body) == MAX_RECORD_LENGTH:
        return TOO_LONG
    entry.raw_stream.read()
    if getattr(entry.raw_stream, "limit", 0):
        return f"{url} is cut short"
    if kind == "text/plain":
        return _text(url, html_to_unicode(content_type, body)[1].replace("\0", ""))
    fields = {name: value for name in HOW_TO_READ if (value := headers.get_header(name))}
    if rules := [value for name, value in headers.headers if name.lower() == "x-robots-tag"]:
        fields["X-Robots-Tag"] = "; ".join(rules)
    return Markup(Download(url, fields, body))
