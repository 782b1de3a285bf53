"""What one response does to the store. It confirms a page, replaces it, fails and leaves the last
good copy, or waits in quarantine until its pass ends."""

from crawler.frontier import quarantine
from crawler.frontier.dates import note_dates
from crawler.frontier.follow import Follower
from crawler.frontier.passes import CrawlPass, Passes
from crawler.frontier.queues import Frontier
from crawler.frontier.redirects import Redirects
from crawler.frontier.stamps import Stamps
from crawler.frontier.writer import PageWriter
from crawler.policies import logins
from crawler.records import (
    DISALLOWED,
    LOGIN_REQUIRED,
    NOT_A_SITEMAP,
    WITHDRAWALS,
    FetchFailure,
    Page,
    Unchanged,
)
from crawler.urls import origin
from orbcore.store.crawl_records import Departure, FetchRecord, Outcome, QuarantineRecord, UrlRecord
from orbcore.store.crawldb import CrawlDb, unpack_document
from orbcore.store.links import targets_of

# When so many pages have given one same response and no other, the rest need not be asked.
ENOUGH_ALIKE = 20


class Receiver:
    """In each method, `old` is the URL's last good response, if it has had one."""

    def __init__(
        self,
        crawldb: CrawlDb,
        passes: Passes,
        frontier: Frontier,
        follower: Follower,
        writer: PageWriter,
        stamps: Stamps,
        logged_in: set[str],
    ) -> None:
        self._crawldb, self._passes, self._frontier = crawldb, passes, frontier
        self._follower, self._writer, self._stamps = follower, writer, stamps
        self._redirects = Redirects(crawldb, passes, frontier, logged_in)

    def receive(
        self, record: UrlRecord, old: FetchRecord | None, result: Page | FetchFailure
    ) -> bool:
        """Take a new response. True if it is held in quarantine."""
        result = self._reconsider(record, old, result)
        if isinstance(result, FetchFailure):
            if result.outcome in (Outcome.FAILED, Outcome.IGNORED):
                self._keep_last_copy(record, old, result)
                return False
            result = _as_page(record, result)
        fetched = result.fetched
        if signature := self._signature(record, old, result):
            self._hold(
                record, old, QuarantineRecord(signature, fetched, result.document, result.body)
            )
        else:
            self.accept(record, result, old)
        if fetched.outcome is Outcome.REDIRECTED:
            self._redirects.retry_if_loop(record.url, fetched.detail)
        return bool(signature)

    def accept(self, record: UrlRecord, page: Page, old: FetchRecord | None) -> None:
        """Apply a response to the store, and follow its links."""
        self._writer.put(record, page, old)
        stored = page.fetched.outcome is Outcome.STORED
        self._follow(record, page.fetched, page.targets if stored else b"")
        for url, dates in (page.dates or {}).items():
            if self._is_wanted(self._passes[record.crawl_pass], url):
                note_dates(self._crawldb, url, dates)
        if page.fetched.outcome is not Outcome.REDIRECTED:
            self._stamps.page_came(record.url)

    def skip(self, record: UrlRecord, page: Page, reason: str, detail: str) -> None:
        """Nothing is stored of the page, but others may only be reached through it."""
        self._writer.remove(record.url, Departure.BANNED)
        self._passes.decide(record, Outcome.SKIPPED, reason, detail)
        safe = logins.safe_links(unpack_document(page.document), page.fetched.login)
        self._follower.links(record, page.fetched, safe)

    def confirm(self, record: UrlRecord, old: FetchRecord | None, news: Unchanged) -> None:
        if not old:  # it was discarded while the request was under way
            if not record.recheck:
                self._frontier.add(self._passes[record.crawl_pass], record)
            return
        old.private, old.maybe_private, old.etag, old.modified = news
        self._writer.mark_reached(record, old)
        self._writer.unchanged += old.outcome is Outcome.STORED and not record.recheck
        self._passes.decide(record, old.outcome, old.reason, old.detail)
        self._follow(record, old)
        self._stamps.page_came(record.url)

    def _is_wanted(self, finder: CrawlPass, url: str) -> bool:
        """For a URL in a sitemap or feed. A refresh has yet to queue the new ones."""
        if record := self._crawldb.url_record(url):
            return record.outcome is not Outcome.IGNORED
        if not finder.seed.is_refresh or self._follower.is_banned(finder, url):
            return False
        taker = self._passes.taker(finder, UrlRecord(url, 0, 1, ""), vouched=False)
        return isinstance(taker, CrawlPass)

    def _follow(
        self, record: UrlRecord, fetched: FetchRecord, targets: bytes | None = None
    ) -> None:
        if fetched.outcome is Outcome.REDIRECTED:
            self._follower.redirect(record, fetched.detail, fetched.private)
        else:
            self._follower.links(record, fetched, targets)

    def _reconsider(
        self, record: UrlRecord, old: FetchRecord | None, result: Page | FetchFailure
    ) -> Page | FetchFailure:
        """A response, in the light of the way that led to it."""
        news = result.fetched if isinstance(result, Page) else result
        if old and news.reason == NOT_A_SITEMAP:
            return FetchFailure(Outcome.FAILED, news.reason, news.detail)
        if news.outcome is Outcome.REDIRECTED:
            status = result.status if isinstance(result, FetchFailure) else 302
            return self._redirects.fault(record, old, news.detail, status) or result
        is_seed_or_redirected = record.redirects or not record.depth
        if isinstance(result, Page) and result.asks_password and is_seed_or_redirected:
            return FetchFailure(Outcome.FAILED, LOGIN_REQUIRED, "it asks for a password")
        if isinstance(result, FetchFailure) and record.sitemap:
            if old and result.reason != DISALLOWED:  # the pages that it listed depend on it
                return result._replace(outcome=Outcome.FAILED)
            start = self._follower.start_of(record)
            if start.sitemap and not start.referrer:  # it was only a guess
                return FetchFailure(Outcome.LISTED, NOT_A_SITEMAP, result.reason)
        return result

    def _keep_last_copy(
        self, record: UrlRecord, old: FetchRecord | None, failure: FetchFailure
    ) -> None:
        self._passes.decide(record, failure.outcome, failure.reason, failure.detail)
        if old and failure.outcome is Outcome.FAILED:
            self._writer.mark_reached(record, old, failure.reason)
            self._follower.links(record, old)

    def _signature(self, record: UrlRecord, old: FetchRecord | None, page: Page) -> str:
        """The signature to hold a response under, or "" if it takes effect at once."""
        # A view has no stored text to protect, and may well look like the page that has.
        if record.may_be_view and (old.outcome is Outcome.SKIPPED if old else "?" in record.url):
            return ""
        waiting = self._passes[record.crawl_pass].signatures
        signature = quarantine.signature_of(self._crawldb, old, page, others_wait=bool(waiting))
        return signature if old or signature in waiting else ""

    def _hold(self, record: UrlRecord, old: FetchRecord | None, held: QuarantineRecord) -> None:
        crawl_pass, new = self._passes[record.crawl_pass], held.fetched
        self._crawldb.put_quarantined(crawl_pass.number, record.url, held)
        crawl_pass.signatures[held.signature] += 1
        self._passes.decide(record, new.outcome, new.reason, new.detail)
        if old:
            self._writer.mark_reached(record, old, quarantine.HELD)
            if _needs_old_links(crawl_pass, held):
                self._follower.links(record, old)
        if new.outcome is Outcome.REDIRECTED:
            self._follower.redirect(record, new.detail, new.private)


def _as_page(record: UrlRecord, answer: FetchFailure) -> Page:
    """A final answer with no body, such as a redirect or a 404."""
    fetched = FetchRecord(
        record.url, answer.outcome, answer.reason, answer.detail, private=answer.private
    )
    is_seed = not (record.depth or record.sitemap)
    if is_seed and answer.outcome is Outcome.REDIRECTED:
        # The target is remembered, to reach the pages on a day when the seed leads elsewhere.
        fetched.leads = fetched.digest = f"{answer.detail}\n".encode()
    return Page(fetched)


def _needs_old_links(crawl_pass: CrawlPass, held: QuarantineRecord) -> bool:
    """Whether to go on by the stored page's links while its response is held."""
    new, alike = held.fetched, crawl_pass.signatures[held.signature]
    if new.outcome is Outcome.GONE or new.reason in WITHDRAWALS:
        return True
    if alike == 1 and new.outcome is Outcome.STORED:  # it may simply have other links now
        site = f"{origin(new.url)}/".encode()
        return not any(link.startswith(site) for link in targets_of(unpack_document(held.document)))
    return alike < max(ENOUGH_ALIKE, crawl_pass.seed.tried - 2)
