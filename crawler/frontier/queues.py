"""The queues, in LMDB: one for each pass on each origin, so that a slow host holds up no other.
Each is breadth first, and within a level gives the URLs with the most links to them first."""

import struct
from collections import OrderedDict, deque
from collections.abc import Iterator
from itertools import islice

import msgspec

from crawler.frontier.passes import CrawlPass, Passes
from crawler.frontier.priority import InLinks
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome, UrlRecord, pack, unpack_url_record
from orbcore.store.crawldb import PASS_NUMBER, CrawlDb

# URLs are chosen a few at a time at first, when each page tells much about the rest.
MIN_READ_AHEAD, READ_AHEAD_SHARE = 8, 0.25  # of those that were read before
MAX_CANDIDATES = 20_000
MIN_WINDOW = 6

_PLACE = struct.Struct(">IQ")  # depth, and sequence number
_SEQUENCE_BYTES = 8
_LAST = 1 << 31  # deeper than any page


class Queue:
    """A URL stays in LMDB until its fate is settled."""

    def __init__(self, crawl_pass: CrawlPass, origin: str) -> None:
        self.crawl_pass = crawl_pass
        self.origin = origin
        self.prefix = PASS_NUMBER.pack(crawl_pass.number) + origin.encode() + b"\0"
        self.ahead: deque[tuple[bytes, UrlRecord]] = deque()
        self.read = 0  # URLs, in this run
        self.held: set[bytes] = set()  # the keys that are read ahead or being worked on
        self.rechecks: deque[FrontierEntry] = deque()  # they are outside the budgets, and LMDB
        self.in_flight = 0
        # A possible view waits while so many URLs are unsettled; by whether it was queued last.
        self._windows = {False: MIN_WINDOW, True: MIN_WINDOW}
        self.stored = 0  # counted only where hosts have a budget
        self.sitemaps_sought = False
        self.halted = False  # its URLs are left for another run

    @property
    def is_full(self) -> bool:
        return 0 < self.crawl_pass.seed.host_budget <= self.stored

    def adjust_window(self, entry: FrontierEntry, was_view: bool) -> None:
        """A quick site would be asked for hundreds of views before the first was judged."""
        part = self._is_last(entry.key)
        self._windows[part] = MIN_WINDOW if was_view else self._windows[part] + 1

    def is_held_back(self, key: bytes, record: UrlRecord) -> bool:
        return record.may_be_view and self.in_flight >= self._windows[self._is_last(key)]

    def _is_last(self, key: bytes) -> bool:
        return bool(_PLACE.unpack_from(key, len(self.prefix))[0] >= _LAST)

    def has_room(self) -> bool:
        """A full queue has room too, as its URLs are handed out to be skipped."""
        return (
            self.is_full or not 0 < self.crawl_pass.seed.host_budget <= self.stored + self.in_flight
        )


class FrontierEntry(msgspec.Struct, gc=False):
    queue: Queue
    key: bytes  # empty for a recheck
    record: UrlRecord
    anonymous: bool = False  # a recheck without credentials, to see if the page needs them


class Frontier:
    def __init__(self, crawldb: CrawlDb, passes: Passes) -> None:
        self._crawldb = crawldb
        self._passes = passes
        self._db = crawldb.db["frontier"]
        self.in_links = InLinks()
        self.sequence = int(crawldb.get("meta", b"turns") or 0)
        self._queues: dict[tuple[int, str], Queue] = {}
        # The queues that wait for room in their pass's budget.
        self._starved: dict[CrawlPass, dict[Queue, None]] = {one: {} for one in passes}
        self.ready: OrderedDict[Queue, None] = OrderedDict()  # they may have more to give
        for crawl_pass in passes:
            self._find_queues(crawl_pass)

    def add(self, crawl_pass: CrawlPass, record: UrlRecord, last: bool = False) -> None:
        queue = self._queue(crawl_pass, origin(record.url))
        record.crawl_pass, record.recheck = crawl_pass.number, False
        self._passes.decide(record, Outcome.QUEUED)
        self.sequence += 1
        place = queue.prefix + _PLACE.pack(record.depth + (_LAST if last else 0), self.sequence)
        self._crawldb.txn.put(place, pack(record), db=self._db)
        crawl_pass.seed.queued += 1
        self.ready[queue] = None

    def add_again(self, record: UrlRecord, last: bool = False) -> None:
        if record.outcome is not Outcome.QUEUED and not record.recheck:
            self.add(self._passes[record.crawl_pass], record, last)

    def add_recheck(self, crawl_pass: CrawlPass, record: UrlRecord, anonymous: bool) -> None:
        queue = self._queue(crawl_pass, origin(record.url))
        record.crawl_pass, record.recheck = crawl_pass.number, True
        queue.rechecks.append(FrontierEntry(queue, b"", record, anonymous))
        crawl_pass.rechecks += 1
        self.ready[queue] = None

    def take(self, queue: Queue) -> FrontierEntry | None:
        if queue.rechecks:
            return queue.rechecks.popleft()
        crawl_pass, entry = queue.crawl_pass, None
        if not queue.halted and queue.has_room() and (queue.ahead or self._read_ahead(queue)):
            if not crawl_pass.has_room():
                self._starved[crawl_pass][queue] = None
                return None
            place, record = queue.ahead[0]
            if not queue.is_held_back(place, record):
                queue.ahead.popleft()
                crawl_pass.in_flight += 1
                queue.in_flight += 1
                entry = FrontierEntry(queue, place, record)
        self._feed(crawl_pass)
        return entry

    def give_back(self, entry: FrontierEntry) -> None:
        """Leave a URL for another run."""
        crawl_pass = entry.queue.crawl_pass
        if entry.key:
            crawl_pass.in_flight -= 1
            entry.queue.in_flight -= 1
            self._feed(crawl_pass)
        else:
            crawl_pass.rechecks -= 1

    def finish(self, entry: FrontierEntry, stored: bool, tried: bool = True) -> None:
        queue, seed = entry.queue, entry.queue.crawl_pass.seed
        if not entry.key:
            self.give_back(entry)
            return
        self._crawldb.delete_row("frontier", entry.key)
        queue.held.remove(entry.key)
        seed.queued -= 1
        seed.tried += tried and not queue.is_full
        if stored and seed.host_budget:
            queue.stored += 1
            self._crawldb.put("hosts", queue.prefix, b"%d" % queue.stored)
        self.ready[queue] = None
        self.give_back(entry)

    def _feed(self, crawl_pass: CrawlPass) -> None:
        if (starved := self._starved[crawl_pass]) and crawl_pass.has_room():
            self.ready[starved.popitem()[0]] = None

    def _queue(self, crawl_pass: CrawlPass, site: str) -> Queue:
        if (queue := self._queues.get((crawl_pass.number, site))) is None:
            queue = self._queues[crawl_pass.number, site] = Queue(crawl_pass, site)
            queue.stored = int(self._crawldb.get("hosts", queue.prefix) or 0)
        return queue

    def _find_queues(self, crawl_pass: CrawlPass) -> None:
        start = prefix = PASS_NUMBER.pack(crawl_pass.number)
        cursor = self._crawldb.txn.cursor(self._db)
        while cursor.set_range(start) and cursor.key().startswith(prefix):
            site = cursor.key()[len(prefix) :].partition(b"\0")[0]
            self.ready[self._queue(crawl_pass, site.decode())] = None
            start = prefix + site + b"\1"

    def _read_ahead(self, queue: Queue) -> bool:
        rows = list(islice(self._first_level(queue), MAX_CANDIDATES))
        rows.sort(key=lambda row: -self.in_links[row[1].url])
        del rows[max(MIN_READ_AHEAD, int(queue.read * READ_AHEAD_SHARE)) :]
        queue.ahead.extend(rows)
        queue.held.update(place for place, _ in rows)
        queue.read += len(rows)
        return bool(rows)

    def _first_level(self, queue: Queue) -> Iterator[tuple[bytes, UrlRecord]]:
        """The waiting URLs of the least depth, with their keys."""
        cursor, prefix = self._crawldb.txn.cursor(self._db), queue.prefix
        for place, packed in cursor if cursor.set_range(prefix) else ():
            if not place.startswith(prefix):
                return
            if place not in queue.held:
                prefix = place[:-_SEQUENCE_BYTES]
                yield place, unpack_url_record(packed)
