"""Web archives (WARC), whose responses are read as a crawl reads them."""

from collections.abc import Iterator
from gzip import BadGzipFile
from io import BufferedReader
from types import SimpleNamespace
from typing import Any

from crawler.compression import DAMAGED, MAX_ENCODINGS, decompress
from crawler.importers.records import (
    NOWHERE,
    TOO_LONG,
    Bad,
    Private,
    Record,
    Redirect,
    Skipped,
    Unparsed,
)
from crawler.media import is_text, kind_of
from crawler.privacy import LOGIN, PRIVATE_ADDRESS
from crawler.records import HOW_TO_READ, Download
from crawler.urls import is_public, resolve
from orbcore.textfiles import MAX_RECORD_LENGTH

_HEADERS = (*HOW_TO_READ, "Content-Disposition", "Last-Modified")


def read_warc(file: BufferedReader) -> Iterator[Record | Unparsed]:
    from warcio.archiveiterator import ArchiveIterator
    from warcio.exceptions import ArchiveLoadFailed

    def read(size: int) -> bytes:
        try:
            return file.read1(size)
        except EOFError as error:  # which warcio would take for the archive's proper end
            raise BadGzipFile(error) from error

    number = 0
    first_seen: dict[str, str] = {}  # the URL that had each body, by its digest
    try:
        for number, entry in enumerate(ArchiveIterator(SimpleNamespace(read=read)), 1):
            yield from _private_marks(entry)
            if entry.rec_type == "revisit":
                yield _revisit(entry, first_seen)
            elif entry.rec_type in ("response", "resource", "conversion"):
                if digest := entry.rec_headers.get_header("WARC-Payload-Digest"):
                    first_seen.setdefault(digest, _target(entry))
                record = _archived(entry)
                yield Bad(0, f"record {number}: {record}") if isinstance(record, str) else record
    except ArchiveLoadFailed, AttributeError:  # the second is warcio's, for a missing header
        yield Bad(0, f"record {number + 1} is not WARC; the rest was not read")


def _target(entry: Any) -> str:
    return resolve(NOWHERE, entry.rec_headers.get_header("WARC-Target-URI") or "data:")


def _private_marks(entry: Any) -> Iterator[Private]:
    """An archive records the credentials that were sent, and the address that answered."""
    address, sent = entry.rec_headers.get_header("WARC-IP-Address"), entry.http_headers
    if entry.rec_type == "request" and sent and sent.get_header("Authorization"):
        yield Private(_target(entry).encode(), LOGIN)
    elif entry.rec_type in ("response", "revisit") and address and not is_public(address):
        yield Private(_target(entry).encode(), PRIVATE_ADDRESS)


def _redirect(entry: Any) -> Redirect | None:
    url, http = _target(entry), entry.http_headers
    moves = url and http and http.get_statuscode().startswith("3")
    target = resolve(url, http.get_header("Location") or "data:") if moves else ""
    return Redirect(url.encode(), target.encode()) if target else None


def _revisit(entry: Any, first_seen: dict[str, str]) -> Record:
    """It has no body, as an earlier record had the same. If its URL is new, it leads there."""
    url, header = _target(entry), entry.rec_headers.get_header
    original = resolve(NOWHERE, header("WARC-Refers-To-Target-URI") or "data:")
    original = original or first_seen.get(header("WARC-Payload-Digest"), "")
    if redirect := _redirect(entry):
        return redirect
    if url and original not in ("", url):
        return Redirect(url.encode(), original.encode())
    return Skipped("a revisit, whose page is in an earlier record or archive")


def _archived(entry: Any) -> Record | Unparsed | str:
    """The record, or what is wrong with it."""
    url, headers = _target(entry), entry.http_headers or entry.rec_headers
    if not url or url.startswith(NOWHERE) or url.endswith("/robots.txt"):
        return Skipped("not a web page")
    if redirect := _redirect(entry):
        return redirect
    if entry.http_headers and entry.http_headers.get_statuscode() != "200":
        return Skipped("an answer other than 200")
    fields = {name: value for name in _HEADERS if (value := headers.get_header(name))}
    if not kind_of(url, fields.get("Content-Type", "")):
        return Skipped("a file of another kind")
    if reason := entry.rec_headers.get_header("WARC-Truncated"):
        return f"{url} was cut short when it was archived ({reason})"
    try:
        body = _body(entry)
    except DAMAGED:
        return f"{url} has a compressed body that is damaged or cut short"
    if len(body) >= MAX_RECORD_LENGTH:
        return TOO_LONG
    entry.raw_stream.read()
    if getattr(entry.raw_stream, "limit", 0):
        return f"{url} is cut short"
    if rules := [value for name, value in headers.headers if name.lower() == "x-robots-tag"]:
        fields["X-Robots-Tag"] = "; ".join(rules)
    return Unparsed(Download(url, fields, body))


def _body(entry: Any) -> bytes:
    """warcio would hand on the bytes of an encoding that it does not know."""
    from warcio.bufferedreaders import ChunkedDataReader

    header = (entry.http_headers or entry.rec_headers).get_header
    is_chunked = "chunked" in header("Transfer-Encoding", "").lower()
    stream = ChunkedDataReader(entry.raw_stream) if is_chunked else entry.raw_stream
    body: bytes = stream.read(MAX_RECORD_LENGTH)
    for encoding in header("Content-Encoding", "").lower().split(",")[::-1][:MAX_ENCODINGS]:
        try:
            body = decompress(encoding.strip().encode(), body, MAX_RECORD_LENGTH)
        except DAMAGED:
            if not is_text(body):  # some archivers decompress a body, and keep its header
                raise
    return body
