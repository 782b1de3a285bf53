"""Hands out requests and takes in results. In a crawl, only this package touches the page store.

All changes go to one open transaction, which `commit` ends between pages. So a page, the links
that it adds and its leaving the queue reach the disk together or not at all.
"""

import os
import time
from contextlib import ExitStack

import msgspec

from crawler.credentials import Credentials
from crawler.frontier.follow import BANNED, Follower
from crawler.frontier.passes import CrawlPass, Passes
from crawler.frontier.queues import Frontier, FrontierEntry
from crawler.frontier.receiver import Receiver
from crawler.frontier.resuming import begin_pass, resume_pass
from crawler.frontier.secret_urls import SecretUrls
from crawler.frontier.stamps import Stamps
from crawler.frontier.views import Views
from crawler.frontier.writer import PageWriter
from crawler.policies import logins
from crawler.records import (
    PRIVATE,
    REFUSED,
    VIEW,
    FetchFailure,
    FetchRequest,
    Page,
    Reading,
    Result,
    Unchanged,
)
from orbcore.secrets import without_secrets
from orbcore.store.crawl_records import (
    Heartbeat,
    Outcome,
    Seed,
    UrlRecord,
)
from orbcore.store.crawldb import CrawlDb
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals

HOST_BUDGET = "host's budget reached"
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
        self.stamps = Stamps(self.crawldb, self.passes)
        self.receiver = Receiver(
            self.crawldb,
            self.passes,
            self.frontier,
            self.follower,
            self.page_writer,
            self.stamps,
            self.logged_in,
        )
        self.parsed = 0
        self._committed_sequence = self.frontier.sequence
        self.is_recrawl = bool(self.crawldb.count("copies"))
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
            return FetchFailure(Outcome.REDIRECTED, "redirected", record.url, 301, private=True)
        if view := self.views.refusal(record):
            return FetchFailure(Outcome.IGNORED, *view)
        known = self.crawldb.fetch_record(record.url) if self.is_recrawl else None
        if known and (known.selectors, known.reader) != self._read_with:
            known = None
        if known and queue.crawl_pass.seed.is_refresh and self.stamps.vouch_for(record, known):
            return Unchanged(known.private, known.maybe_private, known.etag, known.modified)
        url = self._secret_urls.as_sent(record.url)
        return FetchRequest(url, record.trusted, record.sitemap, seed=not record.depth, known=known)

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
        is_refused_view = isinstance(result, FetchFailure) and result.reason == VIEW
        is_held = False
        if _must_be_repeated(entry.record, record, result):
            self.frontier.add(entry.queue.crawl_pass, record)
        elif isinstance(result, Unchanged):
            self.receiver.confirm(record, old, result)
        elif isinstance(result, FetchFailure) and is_refused_view:
            self.passes.decide(record, Outcome.IGNORED, VIEW, result.detail)
            if original := self.views.skip(record):
                self.follower.stand_in(record, original)
        elif isinstance(result, Page) and self._is_banned(entry.queue.crawl_pass, result):
            self.receiver.skip(record, result, *BANNED)
        elif isinstance(result, Page) and result.dropped:
            self.receiver.skip(record, result, "dropped by a pipeline", result.dropped)
        else:
            is_held = self.receiver.receive(record, old, result)
        if not (is_refused_view or record.recheck or is_held):
            was_view = self.views.learn(record, old)
            if record.may_be_view:
                entry.queue.adjust_window(entry, was_view)
        self.frontier.finish(entry, record.outcome is Outcome.STORED, tried=not is_refused_view)
        if self.frontier.sequence - self._committed_sequence > COMMIT_URLS:
            self.commit()

    def host_closed(self, entry: FrontierEntry, why: FetchFailure) -> None:
        """An entry's host gets no more requests in this run."""
        queue, url, seed = entry.queue, entry.record.url, entry.queue.crawl_pass.seed
        is_guessed_https = seed.guessed and url == seed.url and url.startswith("https:")
        if entry.record.recheck:
            self.frontier.give_back(entry)
        elif queue.origin not in seed.origins:  # it must not keep the pass from ever ending
            self.settle(entry, why)
        elif why.reason == REFUSED and is_guessed_https:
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


def _must_be_repeated(asked: UrlRecord, now: UrlRecord, result: Result) -> bool:
    """Whether another way to the URL, found during its request, calls for a different request."""
    if asked.sitemap and not now.sitemap and not isinstance(result, Unchanged):
        return True
    was_refused = isinstance(result, FetchFailure) and result.reason == PRIVATE
    return was_refused and now.trusted and not asked.trusted
