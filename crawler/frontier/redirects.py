"""Redirects that lead nowhere: to a login, through too many hops, or round in a loop."""

from collections import defaultdict, deque

from crawler.frontier.passes import Passes
from crawler.frontier.queues import Frontier
from crawler.policies import logins
from crawler.policies.scope import MAX_REDIRECTS
from crawler.records import LOGIN_REQUIRED, FetchFailure
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord
from orbcore.store.crawldb import CrawlDb


class Redirects:
    def __init__(
        self, crawldb: CrawlDb, passes: Passes, frontier: Frontier, logged_in: set[str]
    ) -> None:
        self._crawldb, self._passes, self._frontier = crawldb, passes, frontier
        self._logged_in = logged_in
        # By origin, the latest temporary redirects, which a cookie might have ended.
        self._bounced: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=64))

    def fault(
        self, record: UrlRecord, old: FetchRecord | None, to: str, status: int
    ) -> FetchFailure | None:
        should_have_access = (old and old.detail != to) or origin(record.url) in self._logged_in
        may_be_guess = record.sitemap and not old
        is_denied = logins.is_sent_to_login(record.url, status, to)
        if is_denied and should_have_access and not may_be_guess:
            return FetchFailure(
                Outcome.FAILED, LOGIN_REQUIRED, f"it redirects to {to.partition('?')[0]}"
            )
        if record.redirects >= MAX_REDIRECTS:
            return FetchFailure(
                Outcome.FAILED, "too many redirects", f"a chain may have {MAX_REDIRECTS}"
            )
        if status not in (301, 308):
            self._bounced[origin(record.url)].append(record.url)
        if self._loop(record.url, to) and (record.again or (self._passes.seen(to) or record).again):
            return FetchFailure(Outcome.FAILED, "redirect loop", to)
        return None

    def retry_if_loop(self, source: str, start: str) -> None:
        """A loop may only have been setting a cookie, so it gets one more try, and so do the
        other pages that were sent the same way."""
        if not self._loop(source, start):
            return
        for url in dict.fromkeys([start, *self._bounced.pop(origin(start), ())]):
            if (record := self._passes.seen(url)) and record.outcome is Outcome.REDIRECTED:
                record.again |= url == start
                self._crawldb.drop_quarantined(record.crawl_pass, url)
                self._frontier.add_again(record)

    def _loop(self, url: str, target: str) -> bool:
        for _ in range(MAX_REDIRECTS):
            hop = None if target == url else self._passes.seen(target)
            if not (hop and hop.outcome is Outcome.REDIRECTED):
                break
            target = hop.detail
        return target == url
