"""The stored pages: what a response does to them, with one copy kept of each duplicate."""

from crawler.frontier.dates import with_listed_dates
from crawler.frontier.passes import Passes
from crawler.frontier.quarantine import says_otherwise
from crawler.policies import logins
from crawler.records import DUPLICATE, WITHDRAWALS, Page
from orbcore.store.crawl_records import Departure, FetchRecord, Outcome, UrlRecord
from orbcore.store.crawldb import CrawlDb, unpack_document


class PageWriter:
    def __init__(self, crawldb: CrawlDb, passes: Passes) -> None:
        self._crawldb = crawldb
        self._passes = passes
        self.unchanged = self.removed = 0  # documents, in this run
        self.rewritten: set[str] = set()  # pages whose own text is not what it was

    def mark_reached(self, record: UrlRecord, fetched: FetchRecord, failure: str = "") -> None:
        """Note that this pass has reached a page, and confirmed it unless there is a `failure`."""
        seed = self._passes[record.crawl_pass].seed
        if not failure:
            seed.worked |= fetched.outcome is Outcome.STORED
            if not record.recheck:
                fetched.misses = 0
        if seed.worked or not (failure and fetched.seed):  # a seed that is a mistake takes no page
            fetched.seed, fetched.depth = seed.url, record.depth
        fetched.crawl_pass, fetched.failure = record.crawl_pass, failure
        fetched.first_pass = fetched.first_pass or record.crawl_pass
        fetched.linked = not record.recheck
        self._crawldb.put_fetch_record(fetched)

    def put(self, record: UrlRecord, page: Page, old: FetchRecord | None) -> None:
        """Make the store agree with a response, and record the URL's fate."""
        crawldb, fetched, url = self._crawldb, page.fetched, record.url
        if old:
            crawldb.release(old)
            fetched.first_pass, fetched.misses = old.first_pass, old.misses
            fetched.leads_on = old.leads_on
        if fetched.outcome is Outcome.STORED and fetched.fingerprint:
            if old and old.reason == DUPLICATE and old.fingerprint == fetched.fingerprint:
                fetched.outcome, fetched.reason = old.outcome, old.reason
                fetched.detail = old.detail
                fetched.canonical, fetched.leads = old.canonical, old.leads
            else:
                self._claim(fetched)
        if fetched.outcome is Outcome.STORED:
            if old and old.fingerprint != fetched.fingerprint and self._is_rewritten(url, page):
                self.rewritten.add(url)
            is_changed = crawldb.put_document(url, with_listed_dates(crawldb, url, page.document))
            self.unchanged += not (is_changed or record.recheck)
            crawldb.put("bodies", url.encode(), page.body)
        elif old:  # without a record, a document here was imported, and stays
            self.remove(url, _departure(fetched))
        stands_for = fetched.outcome is Outcome.REDIRECTED or fetched.reason == DUPLICATE
        crawldb.put_redirect(url, fetched.detail if stands_for and not record.sitemap else "")
        if fetched.digest:
            self.mark_reached(record, fetched)
        self._passes.decide(record, fetched.outcome, fetched.reason, fetched.detail)

    def remove(self, url: str, why: Departure | None) -> None:
        if self._crawldb.discard(url):
            self.removed += 1
            if why:
                self._crawldb.note_departure(url, why)

    def demote(self, fetched: FetchRecord, original: str) -> None:
        """Make a page a duplicate of another. Links to it count for that one."""
        self._crawldb.discard(fetched.url)
        fetched.outcome, fetched.reason, fetched.detail = Outcome.SKIPPED, DUPLICATE, original
        self._crawldb.put_fetch_record(fetched)
        self._crawldb.put_redirect(fetched.url, original)
        record = self._crawldb.url_record(fetched.url)
        if record and record.outcome in (Outcome.STORED, Outcome.SKIPPED):
            self._passes.decide(record, fetched.outcome, fetched.reason, original)

    def fold(self, fetched: FetchRecord, original: str) -> None:
        """The same, for a page that is not quite the other. Its links are still followed."""
        if fetched.follow and (document := self._crawldb.document(fetched.url)):
            fetched.leads += logins.safe_links(document, fetched.login)
        fetched.canonical = original
        self.demote(fetched, original)

    def original(self, fingerprint: bytes) -> str:
        return self._crawldb.get("originals", fingerprint).decode() if fingerprint else ""

    def _is_rewritten(self, url: str, page: Page) -> bool:
        before = self._crawldb.document(url)
        return before is not None and says_otherwise(before, unpack_document(page.document))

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


def _departure(new: FetchRecord) -> Departure | None:
    if new.reason in WITHDRAWALS:
        return Departure.WITHDRAWN
    return {Outcome.GONE: Departure.MISSING, Outcome.REDIRECTED: Departure.MOVED}.get(new.outcome)


def _plainness(fetched: FetchRecord) -> tuple[bool, bool, int, str]:
    return bool(fetched.canonical), "?" in fetched.url, len(fetched.url), fetched.url
