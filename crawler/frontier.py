"""The queues and the seen set, in LMDB. In a crawl, nothing else touches the page store.

All changes go to one open transaction, which `commit` ends between pages. So a page, the links
that it adds and its leaving the queue reach the disk together or not at all.
"""

import struct
from collections import Counter, deque
from contextlib import ExitStack
from itertools import filterfalse

import msgspec

from crawler.laps import Lap, Laps
from crawler.records import NoPage, Page
from crawler.scope import MOST_REDIRECTS, OUT_OF_SCOPE, TOO_DEEP, same_site
from crawler.urls import origin
from store.crawls import Outcome, Seed, Visit, pack_visit, unpack_visit
from store.pages import PageStore, key

RECENT_URLS = 200_000  # remembered in memory, to spare most links a look-up
READ_AHEAD = 256

_LAP = struct.Struct(">I")
_PLACE = struct.Struct(">IQ")


class Queue:
    """One lap's URLs on one origin. A URL stays in LMDB until its fate is settled."""

    def __init__(self, lap: Lap, origin: str) -> None:
        self.lap = lap
        self.origin = origin
        self.prefix = _LAP.pack(lap.seed.lap) + origin.encode() + b"\0"
        self.ahead: deque[tuple[bytes, bytes]] = deque()
        self.held: set[bytes] = set()  # the keys that are read ahead or being worked on


class Ticket(msgspec.Struct, gc=False):
    queue: Queue
    key: bytes
    visit: Visit


class Frontier:
    def __init__(self, pages: PageStore, transaction: ExitStack, seeds: list[Seed]) -> None:
        """An error that leaves `transaction` undoes everything since the last commit."""
        self._pages = pages
        self._db = pages.tables
        self._transaction = transaction
        self._begin()
        self._forgotten: set[Lap] = set()
        self._turn = int(self._txn.get(b"turns", b"0", db=self._db["meta"]))
        self._recent: set[bytes] = set()
        self._queues: dict[tuple[int, str], Queue] = {}
        self.stirred: dict[Queue, None] = {}  # queues that may have more to give than before
        self.stored = 0
        self.skipped: Counter[str] = Counter()

        fresh = {seed.url: seed for seed in seeds if not seed.lap}
        for seed in fresh.values():
            self._restart(seed)
        self.laps = Laps(seeds)
        for lap in self.laps:
            if lap.seed.url in fresh:
                self._enqueue(lap, Visit(lap.seed.url, lap.seed.lap, 0, ""))
            for site in lap.seed.origins:
                self.stirred[self._queue(lap, site)] = None

    def take(self, queue: Queue) -> Ticket | None:
        if not queue.lap.has_room() or not (queue.ahead or self._read_ahead(queue)):
            return None
        place, packed = queue.ahead.popleft()
        queue.lap.under_way += 1
        return Ticket(queue, place, unpack_visit(packed))

    def give_back(self, ticket: Ticket) -> None:
        """Leave a URL for another run."""
        ticket.queue.lap.under_way -= 1

    def settle(self, ticket: Ticket, result: Page | NoPage) -> None:
        queue, visit = ticket.queue, ticket.visit
        lap, id = queue.lap, key(visit.url.encode())
        self._txn.delete(ticket.key, db=self._db["frontier"])
        queue.held.remove(ticket.key)
        lap.under_way -= 1
        lap.seed.queued -= 1
        for site in lap.seed.origins:
            self.stirred[self._queue(lap, site)] = None
        if isinstance(result, Page):
            visit.outcome = Outcome.STORED
            self._store(lap, visit, id, result)
        else:
            visit.outcome, visit.reason, visit.detail = result[:3]
            self._drop(lap, visit, id)
        self._txn.put(id, pack_visit(visit), db=self._db["urls"])

    def visit(self, url: str) -> Visit | None:
        packed = self._txn.get(key(url.encode()), db=self._db["urls"])
        return unpack_visit(packed) if packed else None

    def move_seed(self, ticket: Ticket, url: str, why: NoPage) -> None:
        """Start from another origin, because the seed's own cannot be reached."""
        self.laps.extend(ticket.queue.lap, origin(url))
        self.settle(ticket, NoPage(Outcome.REDIRECTED, why.reason, url))

    def forget(self, lap: Lap) -> None:
        self._clear(lap.seed.lap)
        self._txn.delete(key(lap.seed.url.encode()), db=self._db["seeds"])
        self._forgotten.add(lap)

    def commit(self) -> None:
        for lap in self.laps:
            if lap not in self._forgotten:
                seed = msgspec.json.encode(lap.seed)
                self._txn.put(key(lap.seed.url.encode()), seed, db=self._db["seeds"])
        self._txn.put(b"turns", b"%d" % self._turn, db=self._db["meta"])
        self._transaction.close()
        self._begin()

    def _begin(self) -> None:
        self._txn = self._transaction.enter_context(self._pages.transaction(write=True))

    def _restart(self, seed: Seed) -> None:
        if old := self._txn.get(key(seed.url.encode()), db=self._db["seeds"]):
            self._clear(msgspec.json.decode(old, type=Seed).lap)
        seed.lap = int(self._txn.get(b"laps", b"0", db=self._db["meta"])) + 1
        self._txn.put(b"laps", b"%d" % seed.lap, db=self._db["meta"])
        seed.origins = [origin(seed.url)]
        seed.stored = seed.queued = 0

    def _clear(self, lap: int) -> None:
        prefix = _LAP.pack(lap)
        cursor = self._txn.cursor(self._db["frontier"])
        cursor.set_range(prefix)
        while cursor.key().startswith(prefix):
            cursor.delete()

    def _queue(self, lap: Lap, site: str) -> Queue:
        if (queue := self._queues.get((lap.seed.lap, site))) is None:
            queue = self._queues[lap.seed.lap, site] = Queue(lap, site)
        return queue

    def _read_ahead(self, queue: Queue) -> bool:
        """Only the shallowest level is handed out, so that every depth is a shortest path."""
        cursor = self._txn.cursor(self._db["frontier"])
        if not cursor.set_range(queue.prefix) or not cursor.key().startswith(queue.prefix):
            return False
        level = cursor.key()[:-8]
        for place in cursor.iternext(values=False):
            if not place.startswith(level) or len(queue.ahead) == READ_AHEAD:
                break
            if place not in queue.held:
                queue.held.add(place)
                queue.ahead.append((place, cursor.value()))
        return bool(queue.ahead)

    def _store(self, lap: Lap, visit: Visit, id: bytes, page: Page) -> None:
        self._pages.change(self._txn, "documents", visit.url.encode(), page.document)
        self._txn.put(id, page.body, db=self._db["bodies"])
        self._txn.delete(id, db=self._db["redirects"])
        self.stored += 1
        lap.seed.stored += 1
        lap.seed.worked = True
        if len(self._recent) > RECENT_URLS:
            self._recent.clear()
        for target in filterfalse(self._recent.__contains__, page.targets.splitlines()):
            if self._offer(lap, Visit(target.decode(), lap.seed.lap, visit.depth + 1, visit.url)):
                self._recent.add(target)

    def _drop(self, lap: Lap, visit: Visit, id: bytes) -> None:
        if visit.outcome is Outcome.REDIRECTED and visit.redirects >= MOST_REDIRECTS:
            visit.outcome, visit.reason = Outcome.FAILED, "too many redirects"
        elif visit.outcome is Outcome.REDIRECTED and self._loops(visit):
            visit.outcome, visit.reason = Outcome.FAILED, "redirect loop"
        self.skipped[visit.reason] += 1
        if visit.outcome in (Outcome.GONE, Outcome.REDIRECTED):  # a mere failure keeps its copy
            self._pages.change(self._txn, "documents", visit.url.encode(), None)
            self._txn.delete(id, db=self._db["bodies"])
        if visit.outcome is Outcome.REDIRECTED:
            target = visit.detail
            value = f"{visit.url}\n{target}".encode()
            self._pages.change(self._txn, "redirects", visit.url.encode(), value)
            if visit.depth == 0 and same_site(visit.url, target):
                self.laps.extend(lap, origin(target))
                self._recent.clear()
            hops = visit.redirects + 1
            self._offer(lap, Visit(target, lap.seed.lap, visit.depth, visit.url, hops))

    def _loops(self, visit: Visit) -> bool:
        url = visit.detail
        for _ in range(MOST_REDIRECTS):
            hop = None if url == visit.url else self.visit(url)
            if not (hop and hop.lap in self.laps and hop.outcome is Outcome.REDIRECTED):
                break
            url = hop.detail
        return url == visit.url

    def _offer(self, finder: Lap, visit: Visit) -> bool:
        """Queue a URL or record why not. False if finding it by another path could change that."""
        known = self.visit(visit.url)
        seen = known is not None and known.lap in self.laps
        if seen and known and known.outcome is not Outcome.IGNORED:
            return True
        taker = self.laps.taker(finder, visit.url, visit.depth)
        if isinstance(taker, Lap):
            self._enqueue(taker, visit)
            return True
        if not seen:
            self.skipped[taker.reason] += 1
            if taker is OUT_OF_SCOPE:
                finder.note_outside(visit.url)
        # A page that another seed stored keeps that record.
        if not seen and not (known and known.outcome is Outcome.STORED):
            visit.outcome, visit.reason, visit.detail = Outcome.IGNORED, *taker
            self._txn.put(key(visit.url.encode()), pack_visit(visit), db=self._db["urls"])
        return taker.reason != TOO_DEEP

    def _enqueue(self, lap: Lap, visit: Visit) -> None:
        queue = self._queue(lap, origin(visit.url))
        visit.lap = lap.seed.lap
        packed = pack_visit(visit)
        self._turn += 1
        place = queue.prefix + _PLACE.pack(visit.depth, self._turn)
        self._txn.put(place, packed, db=self._db["frontier"])
        self._txn.put(key(visit.url.encode()), packed, db=self._db["urls"])
        lap.seed.queued += 1
        self.stirred[queue] = None
