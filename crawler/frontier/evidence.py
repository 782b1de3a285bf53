"""What the URLs of each shape have given, and so which shapes are no longer worth a request.

A shape closes after a run of URLs that gave nothing. A few of its URLs are still fetched, as
probes, and one that gives a page opens it again. Closed shapes are kept in `meta`:

    b"views " + origin -> a JSON object, from each shape to what it kept giving,
                          and whether the site said so
"""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

import msgspec

from crawler.urls import origin
from orbcore.store.crawldb import CrawlDb

# A shape closes at PATIENCE points in a row, and later for each page that it has given.
STATED = 4  # points for a URL that the site itself marks as a view, as by noindex
INFERRED = 1  # points for one that only looks like a view
PATIENCE, PATIENCE_PER_PAGE = 20, 2
MIN_BASES = 3  # URLs with a query must be views of so many pages, or they may be records
# Of a closed shape's URLs, the 16th, the 64th and so on are fetched.
PROBES: tuple[int, ...] = tuple(4**power for power in range(2, 12))
INFERRED_PROBES = 8  # or one in so many, if its views were only inferred
MAX_SHAPES = 100_000  # in memory
MAX_REMEMBERED = 1000  # for an origin

_PREFIX = b"views "


@dataclass(slots=True)
class Evidence:
    shape: str
    pages: int = 0
    was_stored: bool = False  # one of its URLs
    points: int = 0  # since the last page
    gives: str = ""  # what the last URL gave instead
    is_stated: bool = False
    is_closed: bool = False
    is_remembered: bool = False  # an earlier run closed it
    bases: set[str] = field(default_factory=set)
    asked: int = 0  # URLs that have come up since it closed

    def is_due_a_probe(self, run: int) -> bool:
        """Call it once for each URL. Each run probes other ones."""
        self.asked += 1
        if not self.is_stated:
            return self.asked % INFERRED_PROBES == run % INFERRED_PROBES
        if self.is_remembered:
            return self.asked == 1 + run % PROBES[0]
        return self.asked in PROBES


class EvidenceTable(dict[str, Evidence]):
    def __init__(self, crawldb: CrawlDb) -> None:
        self._crawldb = crawldb
        self._saved: dict[str, bytes] = {}  # by origin
        self._has_changed = False

    def __missing__(self, shape: str) -> Evidence:
        if (site := origin(shape)) not in self._saved:
            self._load(site)
            return self[shape]
        if len(self) >= MAX_SHAPES:
            for one in [one for one in self.values() if not one.is_closed and one.pages < 2]:
                del self[one.shape]
        evidence = self[shape] = Evidence(shape)
        return evidence

    def add_page(self, one: Evidence) -> None:
        self._has_changed |= one.is_closed
        one.pages, one.points, one.is_closed = one.pages + 1, 0, False

    def add_view(self, one: Evidence, points: int, base: str | None) -> None:
        """`base` is given for a URL that may name a record."""
        one.points += points
        if base is not None and len(one.bases) < MIN_BASES:
            one.bases.add(base)
        may_be_records = base is not None and len(one.bases) < MIN_BASES
        if one.points >= PATIENCE + PATIENCE_PER_PAGE * one.pages and not may_be_records:
            self._has_changed |= not one.is_closed
            one.is_closed = True

    def save(self) -> None:
        if not self._has_changed:
            return
        self._has_changed = False
        closed: defaultdict[str, dict[str, tuple[str, bool]]] = defaultdict(dict)
        for one in self.values():
            if one.is_closed:
                closed[origin(one.shape)][one.shape] = one.gives, one.is_stated
        for site, saved in self._saved.items():
            kept = dict(islice(closed[site].items(), MAX_REMEMBERED))
            if (packed := msgspec.json.encode(kept) if kept else b"") != saved:
                self._crawldb.put("meta", _PREFIX + site.encode(), packed)
                self._saved[site] = packed

    def _load(self, site: str) -> None:
        packed = self._saved[site] = self._crawldb.get("meta", _PREFIX + site.encode())
        for shape, (gives, is_stated) in msgspec.json.decode(packed or b"{}").items():
            self[shape] = Evidence(
                shape, gives=gives, is_stated=is_stated, is_closed=True, is_remembered=True
            )
