"""Reads every record of a page store. `check` runs this as a process, and reads its JSON."""

import struct
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from zstandard import ZstdError

from indexer.strings.spans import Spans
from indexer.strings.table import hashes
from orbseek.building import pages_stamp
from orbseek.operating.checking import PagesChecked
from searcher.reading.pages import Pages
from store import crawls
from store.documents import HEADER, Document
from store.errors import DataError
from store.folder import DataFolder
from store.generations import Generation
from store.pages import PageStore, key, unsqueeze

BATCH = 200  # documents hashed at once


def check_pages(folder: DataFolder) -> PagesChecked:
    report = PagesChecked()
    try:
        with PageStore(folder) as store:
            report.documents = store.count("documents")
            with store.transaction() as txn:
                for table, db in store.tables.items():
                    report.records += _check_table(folder, txn, table, db)
            report.compared = _compare_with_index(store)
    except DataError as error:
        report.problems.append(str(error))
    return report


def _check_table(folder: DataFolder, txn: Any, table: str, db: Any) -> int:
    read, expected, count, last = _READERS.get(table), txn.stat(db)["entries"], 0, b""
    for place, value in islice(txn.cursor(db), expected + 1):
        try:
            if place <= last or txn.get(place, db=db) != value:
                raise ValueError("it is out of order")
            if read and isinstance(found := read(value), Document) and key(found.id) != place:
                raise ValueError("it is under another's key")
        except (ValueError, struct.error, ZstdError, MemoryError) as error:
            name = place.decode(errors="replace")
            raise folder.damaged_pages(f"{name}, in {table}, cannot be read ({error})") from error
        count, last = count + 1, place
    if count != expected:
        raise folder.damaged_pages(f"{table} should hold {expected:,} records, not {count:,}")
    return count


def _unsqueezed(stored: bytes) -> bytes:
    if stored[:1] not in (b"r", b"z"):
        raise ValueError("it is neither raw nor compressed")
    return unsqueeze(stored)


def _document(stored: bytes) -> Document:
    packed = _unsqueezed(stored)
    document = Document.unpack(packed)
    if HEADER.size + sum(HEADER.unpack_from(packed)) != len(packed):
        raise ValueError("its fields do not add up to its length")
    for text in document.id, document.url, document.title, document.text, document.targets:
        text.decode()
    targets, _, ends, _ = np.frombuffer(document.links, "<u4").reshape(-1, 4).T
    if (targets >= document.targets.count(b"\n")).any() or (ends > len(document.text)).any():
        raise ValueError("a link lies outside it")
    return document


_READERS: dict[str, Callable[[bytes], object]] = {
    "documents": _document,
    "bodies": _unsqueezed,
    "redirects": bytes.decode,
    "seeds": partial(msgspec.json.decode, type=crawls.Seed),
    "urls": crawls.unpack_visit,
    "frontier": crawls.unpack_visit,
    "copies": crawls.unpack_copy,
    "doubts": crawls.unpack_doubt,
}


def _compare_with_index(store: PageStore) -> bool:
    """An index that is up to date has a hash of each document, which shows any change to it."""
    try:
        live = Generation.live(store.folder)
        live.verify()
    except DataError:  # that is reported on its own
        return False
    if (stamp := live.manifest.get("pages")) != pages_stamp(store):
        return False
    found = np.concatenate(list(_hashes(store.packed_documents())))
    if stamp != pages_stamp(store):  # a crawl is at work
        return False
    if len(altered := np.flatnonzero(found != live["page_hashes"])):
        first = Pages(live).id(int(altered[0]))
        raise store.folder.damaged_pages(f"{first} has been altered since it was indexed")
    return True


def _hashes(documents: Iterator[bytes]) -> Iterator[Any]:
    while batch := list(islice(documents, BATCH)):
        yield hashes(Spans.of(batch))


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(check_pages(DataFolder(sys.argv[1]))))
