"""Reads every record of a page store. `check` runs this as a process, and reads its JSON."""

import struct
import sys
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import batched, islice
from typing import Any

import msgspec
import numpy as np
from zstandard import ZstdError

from indexer.page_hashes import page_hashes
from indexer.shard import shard_of
from orbcore.errors import DataError
from orbcore.store import crawl_records
from orbcore.store.documents import HEADER, Document
from orbcore.store.folder import DataFolder
from orbcore.store.generations import Generation
from orbcore.store.pages import RAW, PageStore, key, unsqueeze
from orbseek.api.build import pages_stamp
from orbseek.ops.check import PagesChecked
from searcher.readers.pages import Pages

BATCH = 200  # documents hashed at once


def check_pages(folder: DataFolder) -> PagesChecked:
    report, live = PagesChecked(), _intact_live(folder)
    try:
        with PageStore(folder) as store, store.transaction() as txn:
            # The transaction began after the index was opened and before the stamp is read.
            current = live if live and live.manifest.get("pages") == pages_stamp(store) else None
            if current and not current.manifest.get("as_stored", True):  # it has other selectors
                current = None
            report.documents = txn.stat(store.tables["documents"])["entries"]
            for table in store.tables:
                records = _records(store, txn, table)
                if table == "documents" and current:
                    _compare(records, current)
                deque(records, maxlen=0)
                report.records += txn.stat(store.tables[table])["entries"]
            report.compared = bool(current)
    except DataError as error:
        report.problems.append(str(error))
    return report


def _records(store: PageStore, txn: Any, table: str) -> Iterator[Any]:
    """Each value of a table, as its reader gives it."""
    db, read, damaged = store.tables[table], _READERS.get(table, bytes), store.folder.damaged_pages
    expected, count, last = txn.stat(db)["entries"], 0, b""
    for place, value in islice(txn.cursor(db), expected + 1):
        try:
            if place <= last or txn.get(place, db=db) != value:
                raise ValueError("it is out of order")
            yield _document(place, value) if table == "documents" else read(value)
        except (ValueError, struct.error, ZstdError, MemoryError) as error:
            name = place.decode(errors="replace")
            raise damaged(f"{name}, in {table}, cannot be read ({error})") from error
        count, last = count + 1, place
    if count != expected:
        raise damaged(f"{table} should hold {expected:,} records, not {count:,}")


def _unsqueezed(stored: bytes) -> bytes:
    if stored[:1] not in (b"r", b"z"):
        raise ValueError("it is neither raw nor compressed")
    return unsqueeze(stored)


def _document(place: bytes, stored: bytes) -> bytes:
    packed = _unsqueezed(stored)
    document = Document.unpack(packed)
    if HEADER.size + sum(HEADER.unpack_from(packed)) != len(packed):
        raise ValueError("its fields do not add up to its length")
    if key(document.id) != place:
        raise ValueError("it is under another's key")
    for text in document.id, document.url, document.title, document.text, document.targets:
        text.decode()
    if document.links:
        targets, _, ends, _ = np.frombuffer(document.links, "<u4").reshape(-1, 4).T
        if targets.max() >= document.targets.count(b"\n") or ends.max() > len(document.text):
            raise ValueError("a link lies outside it")
    return packed


_READERS: dict[str, Callable[[bytes], object]] = {
    "bodies": _unsqueezed,
    "redirects": bytes.decode,
    "seeds": partial(msgspec.json.decode, type=crawl_records.Seed),
    "urls": crawl_records.unpack_url_record,
    "frontier": crawl_records.unpack_url_record,
    "copies": crawl_records.unpack_fetch_record,
    "doubts": crawl_records.unpack_quarantined,
}


def _intact_live(folder: DataFolder) -> Generation | None:
    try:
        live = Generation.live(folder)
        live.verify()
    except DataError:  # that is reported on its own
        return None
    return live


def _compare(documents: Iterator[bytes], live: Generation) -> None:
    """An index that is up to date has a hash of each of its pages, which shows any change."""
    batches = batched(documents, BATCH, strict=False)
    found = np.concatenate(
        [page_hashes(shard_of([RAW + one for one in batch])) for batch in batches]
    )
    if len(altered := np.flatnonzero(~np.isin(live["page_hashes"], found))):
        first = Pages(live).id(int(altered[0]))
        raise live.folder.damaged_pages(f"{first} has been altered since it was indexed")


if __name__ == "__main__":
    sys.stdout.buffer.write(msgspec.json.encode(check_pages(DataFolder(sys.argv[1]))))
