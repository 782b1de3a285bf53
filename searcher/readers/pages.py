"""The pages of a generation: their ids and their stored text."""

import math
import sys
import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from orbcore.store.documents import HEADER, TEMPLATE, Document
from orbcore.store.generations import Generation
from orbcore.store.layout import Array
from orbcore.store.removals import Removals
from orbcore.store.sections import sections_of
from orbcore.text import printable_lines
from orbcore.zstd import zstd
from searcher.caching import cached_method

USUAL_HEAD = 500  # bytes, up to the end of the title
_TITLE, _TEXT = map(Document._fields.index, ("title", "text"))
REMEMBERED_FRAMES = 2048  # 48 MB
NOT_SHOWN = b"This page's site asks search engines not to show its text."
SORTED_BYTES = 400  # longer ids are in order only up to about here


class Landmark(NamedTuple):
    start: int  # in bytes of its page's text
    block: int


_START, _END = Landmark(0, 0), Landmark(sys.maxsize, sys.maxsize)


class Pages:
    def __init__(self, generation: Generation, removals: Removals | None = None) -> None:
        self._ids, self._id_offsets = generation["ids"].data, generation["id_offsets"].data
        self._frames = generation["frames"].data
        self._frame_offsets = generation["frame_offsets"].data
        self._frame = cached_method(self._unpacked, REMEMBERED_FRAMES)
        self._frame_starts = generation["frame_starts"].data
        self._text_offsets = generation["text_offsets"].data
        self._language_names: list[str] = generation.manifest["languages"]
        self._languages = generation["languages"].data
        self._sections = generation["sections"]
        self._section_offsets = generation["section_offsets"]
        self._arrays = generation.arrays
        self.stores_sections = generation.manifest["format"] > 2
        self._leaders, self._days = generation["groups"], generation.arrays.get("days")
        self.pagerank: Callable[[int], float] = generation["pagerank"].item
        self.boost: Callable[[int], float] = generation["boost"].item
        self.removed = self._covered(Removals() if removals is None else removals)
        # Whoever keeps this open must open it again at `next_expiry`.
        now, expiries = time.time(), generation.manifest.get("expiries", ())
        self.removed[[page for when, page in expiries if when <= now]] = True
        self.next_expiry: float = next((when for when, _ in expiries if when > now), math.inf)

    def __len__(self) -> int:
        return len(self._id_offsets) - 1

    def id(self, page: int) -> str:
        return str(self._ids[self._id_offsets[page] : self._id_offsets[page + 1]], "utf-8")

    def is_dated(self, page: int) -> bool:
        """The build passes over a Last-Modified that only tells of a deployment."""
        return self._days is not None and bool(self._days[page])

    def language(self, page: int) -> str:
        return self._language_names[self._languages[page]]

    def find(self, id: str) -> int | None:
        return next(
            (page for page in self._starting(id, SORTED_BYTES) if self.id(page) == id), None
        )

    def starting(self, prefix: str) -> range:
        """The pages whose ids start so, and if it is very long, some that only nearly do."""
        return self._starting(prefix, min(len(prefix.encode()), SORTED_BYTES))

    def _starting(self, text: str, length: int) -> range:
        """The pages whose ids have the same first bytes as the text."""

        def start(page: int) -> bytes:
            return self.id(page).encode()[:length]

        wanted, pages = text.encode(errors="ignore")[:length], range(len(self))
        return pages[bisect_left(pages, wanted, key=start) : bisect_right(pages, wanted, key=start)]

    def _covered(self, removals: Removals) -> Array:
        covered = np.zeros(len(self), bool)
        found = map(self.find, removals.banned_ids.union(removals.withdrawn))
        covered[[page for page in found if page is not None]] = True
        for prefix in removals.prefixes:
            pages = self.starting(prefix)
            covered[[page for page in pages if removals.covers(self.id(page))]] = True
        return covered

    def group(self, page: int) -> list[int]:
        """A page's copies and versions, with itself; nothing if it has none."""
        return self.groups.get(page, [])

    @cached_property
    def groups(self) -> dict[int, list[int]]:
        groups: dict[int, list[int]] = {}
        members: dict[int, list[int]] = {}
        grouped = np.flatnonzero(self._leaders >= 0)
        grouped = grouped[~self.removed[grouped]]
        for page, leader in zip(grouped.tolist(), self._leaders[grouped].tolist(), strict=True):
            groups[page] = members.setdefault(leader, [])
            groups[page].append(page)
        return groups

    @cached_property
    def language_sizes(self) -> dict[str, int]:
        counts = np.bincount(np.asarray(self._languages), minlength=len(self._language_names))
        sizes = zip(self._language_names, counts.tolist(), strict=True)
        return {name: size for name, size in sizes if size}

    def sections(self, page: int) -> Array:
        """Format 2 did not store them."""
        if self.stores_sections:
            return self._sections[self._section_offsets[page] : self._section_offsets[page + 1]]
        return sections_of(self.document(page))

    def landmarks_around(self, page: int, position: int, lead: int) -> tuple[Landmark, Landmark]:
        """The last that is at least `lead` words before a position, and the first after it. The
        page's own ends stand in for missing ones. An older generation has none."""
        arrays = self._arrays
        if "landmarks" not in arrays:
            return _START, _END
        own = arrays["landmarks"][slice(*arrays["landmark_offsets"][page : page + 2])]
        headings_end = int(arrays["title_lengths"][page]) + int(arrays["headings_lengths"][page])
        positions = own["heading" if position <= headings_end else "body"]
        before, after = positions.searchsorted([position - lead, position], "right").tolist()
        return (
            Landmark(*own.item(before - 1)[:2]) if before else _START,
            Landmark(*own.item(after)[:2]) if after < len(own) else _END,
        )

    def document(self, page: int) -> Document:
        return Document.unpack(self.read(self._text_offsets[page], self._text_offsets[page + 1]))

    def title(self, page: int) -> str:
        start = self._text_offsets[page]
        head = self.read(start, min(start + USUAL_HEAD, self._text_offsets[page + 1]))
        *before, length = HEADER.unpack_from(head)[: _TITLE + 1]
        first = HEADER.size + sum(before)
        if first + length > len(head):
            head = self.read(start, start + first + length)
        return head[first : first + length].decode()

    def without_text(self, page: int) -> tuple[Document, int, int]:
        """A page less its text, so that a vast one need not be read whole. Also where that text
        starts in the stream of stored text, and its size."""
        start, end = self._text_offsets[page], self._text_offsets[page + 1]
        lengths = HEADER.unpack(self.read(start, start + HEADER.size))
        text, size = start + HEADER.size + sum(lengths[:_TEXT]), lengths[_TEXT]
        header = HEADER.pack(*lengths[:_TEXT], 0, *lengths[_TEXT + 1 :])
        parts = header, self.read(start + HEADER.size, text), self.read(text + size, end)
        return Document.unpack(b"".join(parts)), text, size

    def read(self, start: int, end: int) -> bytes:
        """A part of the stream of stored text."""
        starts = self._frame_starts
        first = bisect_right(starts, start) - 1
        if start < end <= starts[first + 1]:
            return self._frame(first)[start - starts[first] : end - starts[first]]
        frames = range(first, bisect_left(starts, end))
        return b"".join(
            [self._frame(n)[max(start - starts[n], 0) : end - starts[n]] for n in frames]
        )

    def _unpacked(self, frame: int) -> bytes:
        edges = self._frame_offsets
        return zstd.decompress(self._frames[edges[frame] : edges[frame + 1]])


def has_route(url: str) -> bool:
    """In a single-page app, a fragment such as `#/leave` names the page itself."""
    return url.partition("#")[2].startswith(("/", "!"))


def without_fragment(url: str) -> str:
    return url if has_route(url) else url.partition("#")[0]


def content(document: Document) -> list[str]:
    """A page's blocks, less the template. Plain text is one block."""
    text = document.text.decode()
    if not document.roles:
        return [text]
    blocks = zip(text.split("\n"), document.roles, strict=False)
    return [block for block, role in blocks if not role & TEMPLATE]


def shown(document: Document) -> Document:
    """A page whose site forbids a copy of it has a notice for its text."""
    hidden = document.display_rules.hides_text
    return document._replace(text=NOT_SHOWN, roles=b"") if hidden else document


def readable(document: Document) -> str:
    document = shown(document)
    return printable_lines("\n\n".join([document.title.decode(), *content(document)])).strip()
