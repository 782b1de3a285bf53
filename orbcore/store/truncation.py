"""Notices a page store that was cut short, before LMDB maps it and dies of SIGBUS.

The file's length alone cannot tell: LMDB never writes a page that one transaction both took and
freed, so a sound file often ends before its last page. It is whole if every page that is missing
is on the free list, which is read here with plain reads, in LMDB 0.9's 64-bit layout.
"""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

_MAGIC = 0xBEEFC0DE
_META = struct.Struct("=16xI20xI36xQ48xQQ")
_PAGE = struct.Struct("=10xHH2x")  # its flags, and where its node offsets end
_NODE = struct.Struct("=IHH")  # a branch's child or a leaf's size; its flags; its key's size
_BRANCH = _OVERFLOWS = 1
_MAX_DEPTH = 32


class _Meta(NamedTuple):
    magic: int
    page_size: int
    free_root: int
    last_page: int
    transaction: int


def is_whole(path: Path) -> bool:
    with path.open("rb") as file:
        descriptor = file.fileno()
        try:
            meta = _latest(descriptor)
        except struct.error, ValueError:
            return False
        present = os.fstat(descriptor).st_size // meta.page_size
        missing = meta.last_page + 1 - present
        try:
            free = _free_pages(descriptor, meta.page_size, meta.free_root)
            if missing <= 0 or sum(page >= present for page in free) == missing:
                return True
        except struct.error, ValueError, OverflowError, OSError:
            pass
        return _latest(descriptor) != meta  # a writer is at work, and reused what was being read


def _latest(descriptor: int) -> _Meta:
    first = _Meta(*_META.unpack(os.pread(descriptor, _META.size, 0)))
    second = _Meta(*_META.unpack(os.pread(descriptor, _META.size, first.page_size)))
    if not (first.magic == second.magic == _MAGIC and first.page_size == second.page_size > 0):
        raise ValueError("not an LMDB file")
    return max(first, second, key=lambda meta: meta.transaction)


def _free_pages(descriptor: int, size: int, number: int, depth: int = 0) -> Iterator[int]:
    if depth > _MAX_DEPTH:
        raise ValueError("the free list loops")
    page = os.pread(descriptor, size, number * size)
    flags, end = _PAGE.unpack_from(page)
    for node in struct.unpack_from(f"={(end - _PAGE.size) // 2}H", page, _PAGE.size):
        value, node_flags, key_size = _NODE.unpack_from(page, node)
        if flags & _BRANCH:
            yield from _free_pages(descriptor, size, value | node_flags << 32, depth + 1)
            continue
        listed = page[node + _NODE.size + key_size :]
        if node_flags & _OVERFLOWS:
            (first,) = struct.unpack_from("=Q", listed)
            listed = os.pread(descriptor, value, first * size + _PAGE.size)
        (count,) = struct.unpack_from("=Q", listed)
        yield from struct.unpack_from(f"={count}Q", listed, 8)
