"""A document's structure as an export holds it, so that it is searched as its source was."""

import struct
from itertools import chain
from typing import Annotated, Any

import msgspec

from orbcore.store.documents import Document
from orbcore.store.links import LINK, retargeted

Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 32)]


class Markup(msgspec.Struct):
    """The fields of a `Document` that point into its text."""

    blocks: list[Annotated[int, msgspec.Meta(ge=0, le=255)]]
    fragments: dict[str, Count]
    anchors: list[tuple[Count, Count, Count, Count]]
    nesting: str = ""
    structure: str = ""


def markup_of(document: Document) -> Markup | None:
    anchors = list(LINK.iter_unpack(document.links)) if document.links else []
    if not (document.roles or document.fragments or any(any(one[1:]) for one in anchors)):
        return None
    names = document.fragments.decode().split("\n")[:-1]
    offsets = [offset for (offset,) in struct.iter_unpack("<I", document.fragment_offsets)]
    fragments = dict(zip(names, offsets, strict=True))
    return Markup(list(document.roles), fragments, anchors, document.nesting, document.structure)


def marked_up(document: Document, written: Any, links: list[bytes]) -> Document:
    """Compiled code trusts these offsets, so each is checked."""
    markup = msgspec.convert(written, Markup)
    text, offsets = document.text, list(markup.fragments.values())
    names = [name.encode() for name in markup.fragments]
    edges = chain(offsets, *(anchor[1:3] for anchor in markup.anchors))
    if not (
        len(markup.blocks) in (0, text.count(b"\n") if text.endswith(b"\n") else 0)
        and offsets == sorted(offsets)
        and all(name and b"\n" not in name for name in names)
        and all(index < len(links) and start <= end for index, start, end, _ in markup.anchors)
        and all(at == len(text) or (at < len(text) and text[at] >> 6 != 2) for at in edges)
    ):
        raise ValueError('its "markup" does not fit its text and links; if you edit those, drop it')
    document = document._replace(
        roles=bytes(markup.blocks),
        fragments=b"\n".join([*names, b""]),
        fragment_offsets=struct.pack(f"<{len(offsets)}I", *offsets),
        links=b"".join(LINK.pack(*anchor) for anchor in markup.anchors),
    )
    return retargeted(document.with_nesting(markup.nesting).with_structure(markup.structure), links)
