"""The stored pages: what a response does to them, with one copy kept of each duplicate."""

from crawler.keeping.laps import Laps
from crawler.records import DUPLICATE, Page
from store.crawls import Copy, Ledger, Outcome, Visit


class Shelf:
    def __init__(self, ledger: Ledger, laps: Laps) -> None:
        self._ledger = ledger
        self._laps = laps
        self.unchanged = self.removed = 0  # documents, in this run

    def stamp(self, visit: Visit, copy: Copy, failure: str = "") -> None:
        """Note that this lap has reached a copy, and confirmed it unless there is a `failure`."""
        seed = self._laps[visit.lap].seed
        copy.seed, copy.lap, copy.depth, copy.failure = seed.url, visit.lap, visit.depth, failure
        copy.first_lap = copy.first_lap or visit.lap
        if not failure:
            copy.misses = 0
            seed.worked |= copy.outcome is Outcome.STORED
        self._ledger.put_copy(copy)

    def put(self, visit: Visit, page: Page, old: Copy | None) -> None:
        """Make the store agree with a response, and record the URL's fate."""
        ledger, copy, url = self._ledger, page.copy, visit.url
        if old:
            ledger.release(old)
            copy.first_lap = old.first_lap
        if copy.outcome is Outcome.STORED and copy.fingerprint:
            if old and old.reason == DUPLICATE and old.fingerprint == copy.fingerprint:
                copy.outcome, copy.reason, copy.detail = old.outcome, old.reason, old.detail
            else:
                self._claim(copy)
        if copy.outcome is Outcome.STORED:
            self.unchanged += not ledger.put_document(url, page.document)
            ledger.put("bodies", url.encode(), page.body)
        elif old:  # without a Copy, a document here was imported, and stays
            self.remove(url)
        stands_for = copy.outcome is Outcome.REDIRECTED or copy.reason == DUPLICATE
        ledger.put_redirect(url, copy.detail if stands_for and not visit.listing else "")
        if copy.digest:
            self.stamp(visit, copy)
        self._laps.decide(visit, copy.outcome, copy.reason, copy.detail)

    def remove(self, url: str) -> None:
        self.removed += self._ledger.discard(url)

    def demote(self, copy: Copy, original: str) -> None:
        """Make a page a duplicate of another. Links to it count for that one."""
        self._ledger.discard(copy.url)
        copy.outcome, copy.reason, copy.detail = Outcome.SKIPPED, DUPLICATE, original
        self._ledger.put_copy(copy)
        self._ledger.put_redirect(copy.url, original)
        visit = self._ledger.visit(copy.url)
        if visit and visit.outcome in (Outcome.STORED, Outcome.SKIPPED):
            self._laps.decide(visit, copy.outcome, copy.reason, original)

    def original(self, fingerprint: bytes) -> str:
        return self._ledger.get("originals", fingerprint).decode() if fingerprint else ""

    def _claim(self, copy: Copy) -> None:
        """Of two URLs for one page the plainer is stored, whichever came first."""
        holder = self.original(copy.fingerprint)
        rival = self._ledger.copy(holder) if holder else None
        if rival and _plainness(rival) < _plainness(copy):
            copy.outcome, copy.reason, copy.detail = Outcome.SKIPPED, DUPLICATE, rival.url
            return
        if rival:
            self.demote(rival, copy.url)
        self._ledger.put("originals", copy.fingerprint, copy.url.encode())


def _plainness(copy: Copy) -> tuple[bool, bool, int, str]:
    return bool(copy.canonical), "?" in copy.url, len(copy.url), copy.url
