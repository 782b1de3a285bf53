"""Reads and rewrites the links of one `Document`."""

import struct
from collections.abc import Iterable

from orbcore.store.documents import Document

LINK = struct.Struct("<4I")  # one of a document's `links`


def targets_of(document: Document) -> list[bytes]:
    return document.targets.split(b"\n")[:-1]


def with_links(document: Document, targets: Iterable[bytes]) -> Document:
    """The document, also linking to these ids, with no anchor text."""
    known = targets_of(document)
    every = list(dict.fromkeys([*known, *targets]))
    added = b"".join(LINK.pack(index, 0, 0, 0) for index in range(len(known), len(every)))
    return document._replace(targets=b"\n".join([*every, b""]), links=document.links + added)


def retargeted(document: Document, targets: list[bytes]) -> Document:
    """The document with new ids for its targets. Targets that get the same id are merged."""
    indexes = {target: index for index, target in enumerate(dict.fromkeys(targets))}
    links = document.links
    if len(indexes) < len(targets):
        rows = LINK.iter_unpack(links)
        links = b"".join(LINK.pack(indexes[targets[index]], *rest) for index, *rest in rows)
    return document._replace(targets=b"\n".join([*indexes, b""]), links=links)
