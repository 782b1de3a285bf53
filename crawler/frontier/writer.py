"""The stored pages: what a response does to them, with one copy kept of each duplicate."""

from crawler.frontier.passes import Passes
from crawler.records import DUPLICATE, Page
from orbcore.store.crawldb import CrawlDb, FetchRecord, Outcome, UrlRecord


class PageWriter:
    def __init__(self, crawldb: CrawlDb, passes: Passes) -> None:
        self._crawldb = crawldb
        self._passes = passes
        self.unchanged = self.removed = 0  # documents, in this run

    def stamp(self, visit: UrlRecord, copy: FetchRecord, failure: str = "") -> None:
        """Note that this lap has reached a copy, and confirmed it unless there is a `failure`."""
        seed = self._passes[visit.crawl_pass].seed
        copy.seed, copy.crawl_pass, copy.depth, copy.failure = (
            seed.url,
            visit.crawl_pass,
            visit.depth,
            failure,
        )
        copy.first_pass = copy.first_pass or visit.crawl_pass
        if not failure:
            copy.misses = 0
            seed.worked |= copy.outcome is Outcome.STORED
        self._crawldb.put_fetch_record(copy)

    def put(self, visit: UrlRecord, page: Page, old: FetchRecord | None) -> None:
        """Make the store agree with a response, and record the URL's fate."""
        crawldb, copy, url = self._crawldb, page.copy, visit.url
        if old:
            crawldb.release(old)
            copy.first_pass = old.first_pass
        if copy.outcome is Outcome.STORED and copy.fingerprint:
            if old and old.reason == DUPLICATE and old.fingerprint == copy.fingerprint:
                copy.outcome, copy.reason, copy.detail = old.outcome, old.reason, old.detail
            else:
                self._claim(copy)
        if copy.outcome is Outcome.STORED:
            self.unchanged += not crawldb.put_document(url, page.document)
            crawldb.put("bodies", url.encode(), page.body)
        elif old:  # without a Copy, a document here was imported, and stays
            self.remove(url)
        stands_for = copy.outcome is Outcome.REDIRECTED or copy.reason == DUPLICATE
        crawldb.put_redirect(url, copy.detail if stands_for and not visit.listing else "")
        if copy.digest:
            self.stamp(visit, copy)
        self._passes.decide(visit, copy.outcome, copy.reason, copy.detail)

    def remove(self, url: str) -> None:
        self.removed += self._crawldb.discard(url)

    def demote(self, copy: FetchRecord, original: str) -> None:
        """Make a page a duplicate of another. Links to it count for that one."""
        self._crawldb.discard(copy.url)
        copy.outcome, copy.reason, copy.detail = Outcome.SKIPPED, DUPLICATE, original
        self._crawldb.put_fetch_record(copy)
        self._crawldb.put_redirect(copy.url, original)
        visit = self._crawldb.visit(copy.url)
        if visit and visit.outcome in (Outcome.STORED, Outcome.SKIPPED):
            self._passes.decide(visit, copy.outcome, copy.reason, original)

    def original(self, fingerprint: bytes) -> str:
        return self._crawldb.get("originals", fingerprint).decode() if fingerprint else ""

    def _claim(self, copy: FetchRecord) -> None:
        """Of two URLs for one page the plainer is stored, whichever came first."""
        holder = self.original(copy.fingerprint)
        rival = self._crawldb.copy(holder) if holder else None
        if rival and _plainness(rival) < _plainness(copy):
            copy.outcome, copy.reason, copy.detail = Outcome.SKIPPED, DUPLICATE, rival.url
            return
        if rival:
            self.demote(rival, copy.url)
        self._crawldb.put("originals", copy.fingerprint, copy.url.encode())


def _plainness(copy: FetchRecord) -> tuple[bool, bool, int, str]:
    return bool(copy.canonical), "?" in copy.url, len(copy.url), copy.url
