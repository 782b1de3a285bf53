"""Hands out requests and takes in results. In a crawl, only this package touches the page store.

All changes go to one open transaction, which `commit` ends between pages. So a page, the links
that it adds and its leaving the queue reach the disk together or not at all.
"""

import os
import time
from contextlib import ExitStack

import msgspec

from crawler.credentials import Credentials
from crawler.frontier import quarantine
from crawler.frontier.dates import note_dates
from crawler.frontier.follow import BANNED, Follower
from crawler.frontier.passes import CrawlPass, Passes
from crawler.frontier.queues import Frontier, FrontierEntry
from crawler.frontier.redirects import Redirects
from crawler.frontier.resuming import begin_pass, resume_pass
from crawler.frontier.secret_urls import SecretUrls
from crawler.frontier.stamps import Stamps
from crawler.frontier.views import Views
from crawler.frontier.writer import PageWriter
from crawler.policies import logins
from crawler.records import (
    DISALLOWED,
    LOGIN_REQUIRED,
    NOT_A_SITEMAP,
    PRIVATE,
    REFUSED,
    VIEW,
    WITHDRAWALS,
    FetchFailure,
    FetchRequest,
    Page,
    Reading,
    Result,
    Unchanged,
)
from crawler.urls import origin
from orbcore.secrets import without_secrets
from orbcore.store.crawl_records import (
    Departure,
    FetchRecord,
    Heartbeat,
    Outcome,
    QuarantineRecord,
    Seed,
    UrlRecord,
    pack,
)
from orbcore.store.crawldb import PASS_NUMBER, CrawlDb, unpack_document
from orbcore.store.links import targets_of
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals

HOST_BUDGET = "host's budget reached"
# When so many pages have given one same response and no other, the rest need not be asked.
ENOUGH_ALIKE = 20
COMMIT_URLS = 20_000  # newly queued; a transaction is held in memory


class CrawlState:
    def __init__(
        self,
        pages: PageStore,
        transaction: ExitStack,
        seeds: list[Seed],
        credentials: Credentials,
        reading: Reading,
        skip_views: bool = True,
    ) -> None:
        """An error that leaves `transaction` undoes everything since the last commit."""
        self._transaction = transaction
        self._started = time.time()
        self.bans = Removals.read(pages.folder)
        self.logged_in = set(credentials.by_origin)  # origins
        self.proven_logins: set[str] = set()  # those with a page that needs the login, and came
        self._secret_urls = SecretUrls(credentials.secret_urls)
        self._read_with = reading.selectors(), reading.reader()
        self.crawldb = CrawlDb(pages, transaction.enter_context(pages.transaction(write=True)))
        fresh = {seed.url for seed in seeds if not seed.crawl_pass}
        for seed in seeds:
            if seed.url in fresh:
                begin_pass(self.crawldb, seed)
            seed.finalized = False
        self.passes = Passes(self.crawldb, seeds)
        self.frontier = Frontier(self.crawldb, self.passes)
        self.page_writer = PageWriter(self.crawldb, self.passes)
        self.views = Views(self.crawldb, self.page_writer, skip_views)
        self.follower = Follower(
            self.crawldb, self.passes, self.frontier, self.bans,
            self.logged_in, self._secret_urls, self.views,
        )  # fmt: skip
        self.parsed = 0
        self._committed_sequence = self.frontier.sequence
        self.is_recrawl = bool(self.crawldb.count("copies"))
        self._redirects = Redirects(self.crawldb, self.passes, self.frontier, self.logged_in)
        for crawl_pass in self.passes:
            if crawl_pass.seed.is_refresh and crawl_pass.seed.stem is None:
                continue  # it starts from its sitemaps and feeds
            if crawl_pass.seed.url in fresh:
                self.frontier.add(
                    crawl_pass,
                    UrlRecord(crawl_pass.seed.url, crawl_pass.number, 0, "", trusted=True),
                )
            else:
                resume_pass(self.crawldb, self.passes, self.frontier, crawl_pass)
        self.follower.entries()
        self.stamps = Stamps(self.crawldb, self.passes)

    def request_for(self, entry: FrontierEntry) -> FetchRequest | FetchFailure | Unchanged:
        """What to fetch for an entry, or why nothing is."""
        record, queue = entry.record, entry.queue
        if entry.anonymous:
            return FetchRequest(record.url, record.trusted, anonymous=True)
        if ban := self.follower.ban(queue.crawl_pass, record):
            return FetchFailure(Outcome.IGNORED, *ban)
        if queue.is_full and not record.recheck:
            limit = f"max_pages_per_host is {queue.crawl_pass.seed.host_budget}"
            return FetchFailure(Outcome.IGNORED, HOST_BUDGET, limit)
        if without_secrets(record.url) != record.url:  # an earlier release stored it
            return FetchFailure(Outcome.REDIRECTED, "redirected", record.url, 301, None, True)
        if view := self.views.refusal(record):
            return FetchFailure(Outcome.IGNORED, *view)
        known = self.crawldb.fetch_record(record.url) if self.is_recrawl else None
        if known and (known.selectors, known.reader) != self._read_with:
            known = None
        if known and queue.crawl_pass.seed.is_refresh and self.stamps.vouch_for(record, known):
            return Unchanged(known.private, known.maybe_private, known.etag, known.modified)
        url = self._secret_urls.as_sent(record.url)
        return FetchRequest(url, record.trusted, record.sitemap, not record.depth, known=known)

    def settle(self, entry: FrontierEntry, result: Result) -> None:
        if entry.anonymous:
            if logins.is_withheld(self.crawldb.document(entry.record.url), result):
                self.proven_logins.add(entry.queue.origin)
            self.frontier.finish(entry, stored=False)
            return
        record = entry.record
        if not record.recheck:  # a better way to it may have been found meanwhile
            record = self.passes.seen(record.url) or record
            record.recheck = False
        old = self.crawldb.fetch_record(record.url)
        result = self._secret_urls.take_from(record.url, result)
        self.parsed += isinstance(result, Page)
        now_a_page = entry.record.sitemap > record.sitemap and not isinstance(result, Unchanged)
        refused = isinstance(result, FetchFailure) and result.reason == PRIVATE
        is_view = is_held = False
        if now_a_page or (refused and record.trusted > entry.record.trusted):
            self.frontier.add(entry.queue.crawl_pass, record)
        elif isinstance(result, Unchanged):
            self._confirm(record, old, result)
        elif isinstance(result, FetchFailure) and result.reason == VIEW:
            is_view = True
            self.passes.decide(record, Outcome.IGNORED, VIEW, result.detail)
            if original := self.views.skip(record):
                self.follower.stand_in(record, original)
        elif isinstance(result, Page) and self._is_banned(entry.queue.crawl_pass, result):
            self._skip(record, result, *BANNED)
        elif isinstance(result, Page) and result.dropped:
            self._skip(record, result, "dropped by a pipeline", result.dropped)
        else:
            is_held = self._receive(record, old, self._reconsider(record, old, result))
        if not (is_view or record.recheck or is_held):
            was_view = self.views.learn(record, old)
            if record.may_be_view:
                entry.queue.adjust_window(entry, was_view)
        self.frontier.finish(entry, record.outcome is Outcome.STORED, tried=not is_view)
        if self.frontier.sequence - self._committed_sequence > COMMIT_URLS:
            self.commit()

    def accept(self, record: UrlRecord, page: Page, old: FetchRecord | None) -> None:
        """Apply a response to the store, and follow its links."""
        self.page_writer.put(record, page, old)
        stored = page.fetched.outcome is Outcome.STORED
        self._follow(record, page.fetched, page.targets if stored else b"")
        for url, dates in (page.dates or {}).items():
            note_dates(self.crawldb, url, dates)

    def host_closed(self, entry: FrontierEntry, why: FetchFailure) -> None:
        """An entry's host gets no more requests in this run."""
        queue, url, seed = entry.queue, entry.record.url, entry.queue.crawl_pass.seed
        if entry.record.recheck:
            self.frontier.give_back(entry)
        elif queue.origin not in seed.origins:  # it must not keep the pass from ever ending
            self.settle(entry, why)
        elif why.reason == REFUSED and seed.guessed and url == seed.url and url[:6] == "https:":
            plain = url.replace("https", "http", 1)
            self.follower.extend(queue.crawl_pass, plain)
            self.settle(entry, FetchFailure(Outcome.REDIRECTED, why.reason, plain, private=True))
        else:
            queue.crawl_pass.halted, queue.halted = why, True
            self.frontier.give_back(entry)

    def forget(self, crawl_pass: CrawlPass) -> None:
        self.crawldb.drop_seed(crawl_pass.seed)
        self.passes.changed.discard(crawl_pass)

    def stored(self) -> int:
        """Pages stored or confirmed in this run."""
        return sum(crawl_pass.stored_now for crawl_pass in self.passes)

    def commit(self, running: bool = True) -> None:
        crawldb = self.crawldb
        for crawl_pass in self.passes.changed:
            if not crawl_pass.seed.is_refresh:
                crawldb.put_seed(crawl_pass.seed)
        self.passes.changed.clear()
        self.views.evidence.save()
        crawldb.put("meta", b"turns", b"%d" % self.frontier.sequence)
        self._committed_sequence = self.frontier.sequence
        queued = sum(crawl_pass.seed.queued for crawl_pass in self.passes)
        heartbeat = Heartbeat(os.getpid(), self._started, time.time(), self.stored(), queued)
        crawldb.put("meta", b"running", msgspec.json.encode(heartbeat) if running else b"")
        self._transaction.close()
        crawldb.txn = self._transaction.enter_context(crawldb.pages.transaction(write=True))

    def _is_banned(self, crawl_pass: CrawlPass, page: Page) -> bool:
        if not (self.bans and page.document):
            return False
        is_copy = page.fetched.fingerprint in self.bans.fingerprints
        return is_copy or self.follower.is_banned(crawl_pass, page.fetched.url)

    def _skip(self, record: UrlRecord, page: Page, reason: str, detail: str) -> None:
        """Nothing is stored of the page, but others may only be reached through it."""
        self.page_writer.remove(record.url, Departure.BANNED)
        self.passes.decide(record, Outcome.SKIPPED, reason, detail)
        safe = logins.safe_links(unpack_document(page.document), page.fetched.login)
        self.follower.links(record, page.fetched, safe)

    def _confirm(self, record: UrlRecord, fetched: FetchRecord | None, news: Unchanged) -> None:
        if not fetched:  # it was discarded while the request was under way
            if not record.recheck:
                self.frontier.add(self.passes[record.crawl_pass], record)
            return
        fetched.private, fetched.maybe_private, fetched.etag, fetched.modified = news
        self.page_writer.stamp(record, fetched)
        self.page_writer.unchanged += fetched.outcome is Outcome.STORED and not record.recheck
        self.passes.decide(record, fetched.outcome, fetched.reason, fetched.detail)
        self._follow(record, fetched)

    def _follow(
        self, record: UrlRecord, fetched: FetchRecord, targets: bytes | None = None
    ) -> None:
        if fetched.outcome is Outcome.REDIRECTED:
            self.follower.redirect(record, fetched.detail, fetched.private)
        else:
            self.follower.links(record, fetched, targets)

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
        if (
            isinstance(result, Page)
            and result.asks_password
            and (record.redirects or not record.depth)
        ):
            return FetchFailure(Outcome.FAILED, LOGIN_REQUIRED, "it asks for a password")
        if isinstance(result, FetchFailure) and record.sitemap:
            if old and result.reason != DISALLOWED:  # the pages that it listed depend on it
                return result._replace(outcome=Outcome.FAILED)
            start = self.follower.start_of(record)
            if start.sitemap and not start.referrer:  # it was only a guess
                return FetchFailure(Outcome.LISTED, NOT_A_SITEMAP, result.reason)
        return result

    def _receive(
        self, record: UrlRecord, old: FetchRecord | None, result: Page | FetchFailure
    ) -> bool:
        """True if the response is held in quarantine."""
        crawl_pass = self.passes[record.crawl_pass]
        if isinstance(result, FetchFailure):
            if result.outcome in (Outcome.FAILED, Outcome.IGNORED):  # it keeps its last good copy
                self.passes.decide(record, *result[:3])
                if old and result.outcome is Outcome.FAILED:
                    self.page_writer.stamp(record, old, result.reason)
                    self.follower.links(record, old)
                return False
            result = Page(FetchRecord(record.url, *result[:3], private=result.private))
            if result.fetched.outcome is Outcome.REDIRECTED and not (
                record.depth or record.sitemap
            ):
                # The way in is remembered, to reach the pages on a day when it leads elsewhere.
                result.fetched.leads = result.fetched.digest = f"{result.fetched.detail}\n".encode()
        fetched = result.fetched
        # A view has no stored text to protect, and may well look like the page that has.
        is_view = record.may_be_view and (
            old.outcome is Outcome.SKIPPED if old else "?" in record.url
        )
        others_wait = bool(crawl_pass.signatures)
        signature = (
            "" if is_view else quarantine.signature_of(self.crawldb, old, result, others_wait)
        )
        if is_held := bool(signature and (old or signature in crawl_pass.signatures)):
            self._hold(
                record, old, QuarantineRecord(signature, fetched, result.document, result.body)
            )
        else:
            self.accept(record, result, old)
        if fetched.outcome is Outcome.REDIRECTED:
            self._redirects.retry_if_loop(record.url, fetched.detail)
        return is_held

    def _hold(self, record: UrlRecord, old: FetchRecord | None, held: QuarantineRecord) -> None:
        crawl_pass, new = self.passes[record.crawl_pass], held.fetched
        self.crawldb.put(
            "doubts", PASS_NUMBER.pack(crawl_pass.number) + record.url.encode(), pack(held)
        )
        crawl_pass.signatures[held.signature] += 1
        self.passes.decide(record, new.outcome, new.reason, new.detail)
        if old:
            self.page_writer.stamp(record, old, quarantine.HELD)
            if _needs_old_links(crawl_pass, held):
                self.follower.links(record, old)
        if new.outcome is Outcome.REDIRECTED:
            self.follower.redirect(record, new.detail, new.private)


def _needs_old_links(crawl_pass: CrawlPass, held: QuarantineRecord) -> bool:
    """Whether to go on by the stored page's links while its response is held."""
    new, alike = held.fetched, crawl_pass.signatures[held.signature]
    if new.outcome is Outcome.GONE or new.reason in WITHDRAWALS:
        return True
    if alike == 1 and new.outcome is Outcome.STORED:  # it may simply have other links now
        site = f"{origin(new.url)}/".encode()
        return not any(link.startswith(site) for link in targets_of(unpack_document(held.document)))
    return alike < max(ENOUGH_ALIKE, crawl_pass.seed.tried - 2)
