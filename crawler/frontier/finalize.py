"""The end of a pass, when the whole picture is known. Each step may queue more requests, so the
crawl goes on until `judge` has none, and then calls `close`."""

from collections.abc import Callable
from functools import partial

from crawler.frontier.alarms import raise_alarms
from crawler.frontier.duplicates import resolve_duplicates
from crawler.frontier.expiry import Expiry
from crawler.frontier.health import Health
from crawler.frontier.passes import CrawlPass
from crawler.frontier.rechecks import add_login_probes, add_rechecks
from crawler.frontier.refresh import Refresh
from crawler.frontier.state import CrawlState
from crawler.records import Page
from crawler.settings import CrawlSettings
from orbcore.store.crawl_records import Outcome, QuarantineRecord, UrlRecord
from orbcore.store.crawldb import unpack_document
from orbcore.store.links import targets_of


class Finalizer:
    def __init__(self, state: CrawlState, settings: CrawlSettings) -> None:
        self._state, self._settings = state, settings
        self._crawldb, self._passes = state.crawldb, state.passes
        self._health = Health(state.crawldb, state.passes, state.proven_logins)
        self._refresh = Refresh(state)
        self._steps: list[Callable[[list[CrawlPass]], None]] = []  # each runs once, in this order
        if state.is_recrawl:
            self._steps.append(partial(add_rechecks, state, self._health))
        if any(crawl_pass.seed.is_refresh for crawl_pass in state.passes):
            self._refresh.add_listings()
            self._steps += [self._refresh.add_changes, self._refresh.add_doubtful]
        if state.logged_in:
            self._steps.append(partial(add_login_probes, state, self._health))

    def judge(self) -> bool:
        """Take the next steps for the passes that have ended. True if there is more to fetch."""
        state, ended = self._state, self._ended()
        if not ended:
            return False
        if self._queue_reopened_views(ended):
            return True
        while self._steps:
            self._health.survey()
            self._steps.pop(0)(ended)
            if not all(crawl_pass.has_ended for crawl_pass in ended):
                return True
        sequence = state.frontier.sequence  # it grows with each URL that is queued
        if waiting := [crawl_pass for crawl_pass in ended if crawl_pass.signatures]:
            self._health.survey()
            for crawl_pass in waiting:
                self._empty_quarantine(crawl_pass)
            self._queue_reopened_views(ended)
        if state.frontier.sequence == sequence:
            resolve_duplicates(state, {crawl_pass.number for crawl_pass in ended})
        return state.frontier.sequence > sequence

    def close(self) -> None:
        if ended := [crawl_pass for crawl_pass in self._ended() if not crawl_pass.signatures]:
            self._health.survey()
            raise_alarms(self._state, ended, self._health, self._settings.expire_after)
            self._refresh.close(ended)
            if full := [crawl_pass for crawl_pass in ended if not crawl_pass.seed.is_refresh]:
                Expiry(self._state, full, self._health, self._settings).run()
            for crawl_pass in ended:
                crawl_pass.seed.finalized = True

    def _ended(self) -> list[CrawlPass]:
        return [crawl_pass for crawl_pass in self._passes if crawl_pass.has_ended]

    def _queue_reopened_views(self, ended: list[CrawlPass]) -> bool:
        """The URLs that were refused before their shape gave a page after all."""
        state, sequence = self._state, self._state.frontier.sequence
        for url in sorted(url for crawl_pass in ended for url in crawl_pass.refused_views):
            record = self._passes.seen(url)
            if record and not state.views.refusal(record, probe=False):
                state.frontier.add_again(record)
        return state.frontier.sequence > sequence

    def _empty_quarantine(self, crawl_pass: CrawlPass) -> None:
        crawl_pass.signatures.clear()
        dropped: set[bytes] = set()  # the links that rewritten pages no longer have
        for place, held in self._crawldb.quarantined(crawl_pass.number):
            self._crawldb.delete_row("doubts", place)
            record = self._passes.seen(held.fetched.url)
            if not record or record.outcome is Outcome.QUEUED:
                continue
            old = self._crawldb.fetch_record(record.url)
            if failure := self._health.verdict(held, old):
                if old:
                    self._state.page_writer.mark_reached(record, old, failure)
                self._reject(record, held, failure)
                if old and self._health.of(record.url).is_up:
                    self._state.follower.links(record, old)
            else:
                targets = held.document and unpack_document(held.document).targets
                before = self._crawldb.document(record.url) if old else None
                self._state.receiver.accept(
                    record, Page(held.fetched, held.document, held.body, targets), old
                )
                self._state.views.learn(record, old)
                dropped.update(set(targets_of(before)) - set(targets.split()) if before else ())
        self._forget_broken(dropped)

    def _forget_broken(self, links: set[bytes]) -> None:
        """A page's old links were followed while its new text was held. One that was broken is
        no longer worth reporting, unless another page has it."""
        records = filter(None, (self._passes.seen(link.decode()) for link in links))
        broken = {one.url.encode(): one for one in records if self._was_never_a_page(one)}
        for fetched in self._crawldb.scan_fetch_records() if broken else ():
            if fetched.crawl_pass in self._passes and (page := self._crawldb.document(fetched.url)):
                for link in broken.keys() & targets_of(page):
                    record = broken.pop(link)
                    record.referrer = fetched.url
                    self._passes.record(record)
        for record in broken.values():
            self._passes.decide(record, Outcome.IGNORED, "no longer linked", record.reason)

    def _was_never_a_page(self, record: UrlRecord) -> bool:
        return record.outcome is Outcome.GONE and not self._crawldb.departure(record.url)

    def _reject(self, record: UrlRecord, held: QuarantineRecord, failure: str) -> None:
        new, title = held.fetched, held.document and unpack_document(held.document).title
        detail = f"it gives the page {title.decode()!r}" if title else new.detail or new.reason
        self._passes.decide(record, Outcome.FAILED, failure, detail)
        # A page that is new, and that stored pages now redirect to, is a login page or a notice.
        gate = self._crawldb.fetch_record(new.detail) if new.outcome is Outcome.REDIRECTED else None
        is_new = gate and gate.first_pass == record.crawl_pass
        if gate and is_new and (reached := self._passes.seen(gate.url)):
            self._crawldb.discard(gate.url)
            self._passes.decide(reached, Outcome.SKIPPED, "a gate", "stored pages redirect to it")
