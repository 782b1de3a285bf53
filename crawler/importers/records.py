"""What a reader yields. A `Document` is a record too: it replaces a stored one, links and all."""

import re
import struct
from collections.abc import Iterable
from typing import NamedTuple

from orbcore.store.documents import Document
from orbcore.textfiles import is_garbled

MAX_ID_LENGTH = 8000  # bytes, as for a URL
LINK = struct.Struct("<4I")  # one of a document's `links`
NOT_TEXT = "it is not UTF-8 text; save it as UTF-8, or name its encoding with --encoding"

_CONTROL = re.compile(b"[\0-\x1f\x7f]")


class Unlinked(NamedTuple):
    """A document whose record says nothing of links, so that those already stored stay."""

    document: Document


class Texts(NamedTuple):
    """Many such documents that have only a title and a text, in columns."""

    ids: list[bytes]
    titles: list[bytes]
    texts: list[bytes]


class Link(NamedTuple):
    source: bytes
    target: bytes


class Redirect(NamedTuple):
    source: bytes
    target: bytes


class Bad(NamedTuple):
    line: int  # 0 where the file has no lines to speak of
    reason: str


class Skipped(NamedTuple):
    """Something sound that is no document."""

    reason: str


Record = Document | Unlinked | Texts | Link | Redirect | Bad | Skipped


def id_fault(*ids: bytes) -> str:
    """Why one of these cannot be an id, or nothing."""
    if not all(ids):
        return "an id is missing or empty"
    if max(map(len, ids), default=0) > MAX_ID_LENGTH:
        return f"an id is longer than {MAX_ID_LENGTH:,} bytes"
    return "an id holds a control character" if _CONTROL.search(b"".join(ids)) else ""


def plain(line: int, id: str, title: str, text: str) -> Unlinked | Bad:
    if is_garbled(id + title + text):
        return Bad(line, NOT_TEXT)
    if fault := id_fault(id.encode()):
        return Bad(line, fault)
    return Unlinked(
        Document(id.encode(), title=" ".join(title.split()).encode(), text=text.encode())
    )


def targets_of(document: Document) -> list[bytes]:
    return document.targets.split(b"\n")[:-1]


def with_links(document: Document, targets: Iterable[bytes]) -> Document:
    """The document, also linking to these ids, with no anchor text."""
    known = targets_of(document)
    every = list(dict.fromkeys([*known, *targets]))
    added = b"".join(LINK.pack(index, 0, 0, 0) for index in range(len(known), len(every)))
    return document._replace(targets=b"\n".join([*every, b""]), links=document.links + added)


def retargeted(document: Document, targets: list[bytes]) -> Document:
    """The document with another name for each of its targets. Some may now be one."""
    indexes = {target: index for index, target in enumerate(dict.fromkeys(targets))}
    links = document.links
    if len(indexes) < len(targets):
        rows = LINK.iter_unpack(links)
        links = b"".join(LINK.pack(indexes[targets[index]], *rest) for index, *rest in rows)
    return document._replace(targets=b"\n".join([*indexes, b""]), links=links)
