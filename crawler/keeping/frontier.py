"""The queues, in LMDB: one for each lap on each origin, so that a slow host holds up no other."""

import struct
from collections import OrderedDict, deque

import msgspec

from crawler.keeping.laps import Lap, Laps
from crawler.urls import origin
from store.crawls import LAP, Ledger, Outcome, Visit, pack, unpack_visit

READ_AHEAD = 64

_PLACE = struct.Struct(">IQ")


class Queue:
    """A URL stays in LMDB until its fate is settled."""

    def __init__(self, lap: Lap, origin: str) -> None:
        self.lap = lap
        self.origin = origin
        self.prefix = LAP.pack(lap.number) + origin.encode() + b"\0"
        self.ahead: deque[tuple[bytes, bytes]] = deque()
        self.held: set[bytes] = set()  # the keys that are read ahead or being worked on
        self.under_way = 0
        self.stored = 0  # counted only where hosts have a budget
        self.sitemaps_sought = False
        self.halted = False  # its URLs are left for another run

    @property
    def is_full(self) -> bool:
        return 0 < self.lap.seed.host_budget <= self.stored

    def has_room(self) -> bool:
        """A full queue has room too, as its URLs are handed out to be skipped."""
        return self.is_full or not 0 < self.lap.seed.host_budget <= self.stored + self.under_way


class Ticket(msgspec.Struct, gc=False):
    queue: Queue
    key: bytes
    visit: Visit


class Frontier:
    def __init__(self, ledger: Ledger, laps: Laps) -> None:
        self._ledger = ledger
        self._laps = laps
        self._db = ledger.db["frontier"]
        self.turn = int(ledger.get("meta", b"turns") or 0)
        self._queues: dict[tuple[int, str], Queue] = {}
        self._starved: dict[Lap, dict[Queue, None]] = {lap: {} for lap in laps}  # of budget
        self.stirred: OrderedDict[Queue, None] = OrderedDict()  # they may have more to give
        for lap in laps:
            self._find_queues(lap)

    def add(self, lap: Lap, visit: Visit) -> None:
        queue = self._queue(lap, origin(visit.url))
        visit.lap = lap.number
        self._laps.decide(visit, Outcome.QUEUED)
        self.turn += 1
        place = queue.prefix + _PLACE.pack(visit.depth, self.turn)
        self._ledger.txn.put(place, pack(visit), db=self._db)
        lap.seed.queued += 1
        self.stirred[queue] = None

    def add_again(self, visit: Visit) -> None:
        if visit.outcome is not Outcome.QUEUED:
            self.add(self._laps[visit.lap], visit)

    def take(self, queue: Queue) -> Ticket | None:
        lap, ticket = queue.lap, None
        if not queue.halted and queue.has_room() and (queue.ahead or self._read_ahead(queue)):
            if not lap.has_room():
                self._starved[lap][queue] = None
                return None
            place, packed = queue.ahead.popleft()
            lap.under_way += 1
            queue.under_way += 1
            ticket = Ticket(queue, place, unpack_visit(packed))
        self._feed(lap)
        return ticket

    def give_back(self, ticket: Ticket) -> None:
        """Leave a URL for another run."""
        ticket.queue.lap.under_way -= 1
        ticket.queue.under_way -= 1
        self._feed(ticket.queue.lap)

    def finish(self, ticket: Ticket, stored: bool) -> None:
        queue, seed = ticket.queue, ticket.queue.lap.seed
        self._ledger.delete_row("frontier", ticket.key)
        queue.held.remove(ticket.key)
        seed.queued -= 1
        seed.tried += not queue.is_full
        if stored and seed.host_budget:
            queue.stored += 1
            self._ledger.put("hosts", queue.prefix, b"%d" % queue.stored)
        self.stirred[queue] = None
        self.give_back(ticket)

    def _feed(self, lap: Lap) -> None:
        if (starved := self._starved[lap]) and lap.has_room():
            self.stirred[starved.popitem()[0]] = None

    def _queue(self, lap: Lap, site: str) -> Queue:
        if (queue := self._queues.get((lap.number, site))) is None:
            queue = self._queues[lap.number, site] = Queue(lap, site)
            queue.stored = int(self._ledger.get("hosts", queue.prefix) or 0)
        return queue

    def _find_queues(self, lap: Lap) -> None:
        start = prefix = LAP.pack(lap.number)
        cursor = self._ledger.txn.cursor(self._db)
        while cursor.set_range(start) and cursor.key().startswith(prefix):
            site = cursor.key()[len(prefix) :].partition(b"\0")[0]
            self.stirred[self._queue(lap, site.decode())] = None
            start = prefix + site + b"\1"

    def _read_ahead(self, queue: Queue) -> bool:
        cursor = self._ledger.txn.cursor(self._db)
        if not cursor.set_range(queue.prefix):
            return False
        for place in cursor.iternext(values=False):
            if not place.startswith(queue.prefix) or len(queue.ahead) == READ_AHEAD:
                break
            if place not in queue.held:
                queue.held.add(place)
                queue.ahead.append((place, cursor.value()))
        return bool(queue.ahead)
