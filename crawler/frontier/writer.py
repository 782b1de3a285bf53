"""The stored pages: what a response does to them, with one copy kept of each duplicate."""

from crawler.frontier.passes import Passes
from crawler.records import DUPLICATE, Page
from orbcore.store.crawldb import CrawlDb, FetchRecord, Outcome, UrlRecord


class PageWriter:
    def __init__(self, crawldb: CrawlDb, passes: Passes) -> None:
        self._crawldb = crawldb
        self._passes = passes
        self.unchanged = self.removed = 0  # documents, in this run

    def stamp(self, record: UrlRecord, fetched: FetchRecord, failure: str = "") -> None:
        """Note that this lap has reached a copy, and confirmed it unless there is a `failure`."""
        seed = self._passes[record.crawl_pass].seed
        fetched.seed, fetched.crawl_pass, fetched.depth, fetched.failure = (
            seed.url,
            record.crawl_pass,
            record.depth,
            failure,
        )
        fetched.first_pass = fetched.first_pass or record.crawl_pass
        if not failure:
            fetched.misses = 0
            seed.worked |= fetched.outcome is Outcome.STORED
        self._crawldb.put_fetch_record(fetched)

    def put(self, record: UrlRecord, page: Page, old: FetchRecord | None) -> None:
        """Make the store agree with a response, and record the URL's fate."""
        crawldb, fetched, url = self._crawldb, page.fetched, record.url
        if old:
            crawldb.release(old)
            fetched.first_pass = old.first_pass
        if fetched.outcome is Outcome.STORED and fetched.fingerprint:
            if old and old.reason == DUPLICATE and old.fingerprint == fetched.fingerprint:
                fetched.outcome, fetched.reason, fetched.detail = (
                    old.outcome,
                    old.reason,
                    old.detail,
                )
            else:
                self._claim(fetched)
        if fetched.outcome is Outcome.STORED:
            self.unchanged += not crawldb.put_document(url, page.document)
            crawldb.put("bodies", url.encode(), page.body)
        elif old:  # without a Copy, a document here was imported, and stays
            self.remove(url)
        stands_for = fetched.outcome is Outcome.REDIRECTED or fetched.reason == DUPLICATE
        crawldb.put_redirect(url, fetched.detail if stands_for and not record.sitemap else "")
        if fetched.digest:
            self.stamp(record, fetched)
        self._passes.decide(record, fetched.outcome, fetched.reason, fetched.detail)

    def remove(self, url: str) -> None:
        self.removed += self._crawldb.discard(url)

    def demote(self, fetched: FetchRecord, original: str) -> None:
        """Make a page a duplicate of another. Links to it count for that one."""
        self._crawldb.discard(fetched.url)
        fetched.outcome, fetched.reason, fetched.detail = Outcome.SKIPPED, DUPLICATE, original
        self._crawldb.put_fetch_record(fetched)
        self._crawldb.put_redirect(fetched.url, original)
        record = self._crawldb.url_record(fetched.url)
        if record and record.outcome in (Outcome.STORED, Outcome.SKIPPED):
            self._passes.decide(record, fetched.outcome, fetched.reason, original)

    def original(self, fingerprint: bytes) -> str:
        return self._crawldb.get("originals", fingerprint).decode() if fingerprint else ""

    def _claim(self, fetched: FetchRecord) -> None:
        """Of two URLs for one page the plainer is stored, whichever came first."""
        holder = self.original(fetched.fingerprint)
        rival = self._crawldb.fetch_record(holder) if holder else None
        if rival and _plainness(rival) < _plainness(fetched):
            fetched.outcome, fetched.reason, fetched.detail = Outcome.SKIPPED, DUPLICATE, rival.url
            return
        if rival:
            self.demote(rival, fetched.url)
        self._crawldb.put("originals", fetched.fingerprint, fetched.url.encode())


def _plainness(fetched: FetchRecord) -> tuple[bool, bool, int, str]:
    return bool(fetched.canonical), "?" in fetched.url, len(fetched.url), fetched.url
