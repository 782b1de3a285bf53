"""What a reader yields. A `Document` is a record too: it replaces a stored one, links and all."""

import re
from typing import NamedTuple
from urllib.parse import quote, unquote

from crawler.records import Download
from crawler.urls import resolve
from orbcore.secrets import without_secrets
from orbcore.store.documents import Document
from orbcore.store.links import retargeted, targets_of
from orbcore.store.metadata import Metadata
from orbcore.textfiles import MAX_RECORD_LENGTH, is_garbled

MAX_ID_LENGTH = 8000  # bytes, as for a URL
NOT_TEXT = "it is not UTF-8 text; save it as UTF-8, or name its encoding with --encoding"
TOO_LONG = f"it is longer than {MAX_RECORD_LENGTH >> 20} MB"
NOWHERE = "http://folder.invalid/"  # what links are resolved against, where there is no base URL

_CONTROL = re.compile(b"[\0-\x1f\x7f]")


class Unlinked(NamedTuple):
    """A document whose record says nothing of links, so that those already stored stay."""

    document: Document


class Texts(NamedTuple):
    """Many such documents that have only a `Document`'s first fields, in columns."""

    ids: list[bytes]
    urls: list[bytes]
    titles: list[bytes]
    declarations: list[bytes]
    texts: list[bytes]


class Link(NamedTuple):
    source: bytes
    target: bytes


class Redirect(NamedTuple):
    source: bytes
    target: bytes


class Private(NamedTuple):
    """The document with this id is private."""

    id: bytes
    reason: str


class Bad(NamedTuple):
    line: int  # 0 where the file is not made of lines
    reason: str


class Skipped(NamedTuple):
    """Valid input that is not a document."""

    reason: str


class Notice(NamedTuple):
    """Something to know about input that was kept. Of those on one topic, the first is shown."""

    line: int
    text: str
    topic: str = ""


class Place(NamedTuple):
    """Where a file is. Its id is its URL, or else its path from the folder's name on."""

    path: str  # within the folder
    folder: str  # its name and a slash; empty for a file that was named alone
    base_url: str

    @property
    def url(self) -> str:
        path = quote(self.path, "/!$&'()*+,;=:@[]", errors="surrogateescape")
        return resolve(self.base_url or NOWHERE, "./" + path)

    def id_of(self, url: str) -> str:
        if self.base_url or not url.startswith(NOWHERE):
            return url
        id = self.folder + unquote(url.removeprefix(NOWHERE).partition("?")[0])
        return "." if id_fault(id.encode()) else id


class Unparsed(NamedTuple):
    """A page or file that `extract` has yet to read."""

    download: Download
    place: Place | None = None  # of a file
    # Of an item, which names itself.
    id: str = ""
    url: str = ""
    title: str = ""
    metadata: Metadata | None = None
    line: int = 0


Record = Document | Unlinked | Texts | Link | Redirect | Private | Bad | Skipped | Notice


def id_fault(*ids: bytes) -> str:
    """Why one of these cannot be an id, or nothing."""
    if not all(ids):
        return "an id is missing or empty"
    if max(map(len, ids), default=0) > MAX_ID_LENGTH:
        return f"an id is longer than {MAX_ID_LENGTH:,} bytes"
    return "an id holds a control character" if _CONTROL.search(b"".join(ids)) else ""


def own_url(id: bytes, url: bytes) -> bytes:
    """As a document keeps it."""
    return b"" if url == id else url


def plain(line: int, id: str, title: str, text: str) -> Unlinked | Bad:
    if is_garbled(id + title + text):
        return Bad(line, NOT_TEXT)
    if fault := id_fault(id.encode()):
        return Bad(line, fault)
    return Unlinked(
        Document(id.encode(), title=" ".join(title.split()).encode(), text=text.encode())
    )


def clean_record(record: Record) -> Record:
    """The record with no secret in any of its URLs."""
    match record:
        case Texts() if _may_hold_secrets(b"".join(record.ids + record.urls)):
            ids, urls = list(map(clean_id, record.ids)), map(clean_id, record.urls)
            return record._replace(ids=ids, urls=list(map(own_url, ids, urls, strict=True)))
        case Document():
            return clean_document(record)
        case Unlinked(document):
            return Unlinked(clean_document(document))
        case Link(source, target) | Redirect(source, target):
            return type(record)(clean_id(source), clean_id(target))
        case Private(id, reason):
            return Private(clean_id(id), reason)
    return record


def clean_document(document: Document) -> Document:
    if not _may_hold_secrets(document.id + document.url + document.targets):
        return document
    id, url = clean_id(document.id), clean_id(document.url)
    document = document._replace(id=id, url=own_url(id, url))
    return retargeted(document, list(map(clean_id, targets_of(document))))


def clean_id(id: bytes) -> bytes:
    return without_secrets(id.decode()).encode() if _may_hold_secrets(id) else id


def _may_hold_secrets(ids: bytes) -> bool:
    return b"://" in ids and (b"=" in ids or b"@" in ids)
