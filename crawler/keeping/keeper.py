"""Hands out orders and takes in results. In a crawl, all that touches the page store is behind it.

All changes go to one open transaction, which `commit` ends between pages. So a page, the links
that it adds and its leaving the queue reach the disk together or not at all.
"""

import os
import time
from collections import defaultdict, deque
from contextlib import ExitStack

import msgspec

from crawler.keeping import doubts
from crawler.keeping.following import BANNED, Follower
from crawler.keeping.frontier import Frontier, Ticket
from crawler.keeping.laps import Lap, Laps
from crawler.keeping.shelf import Shelf
from crawler.policies import logins
from crawler.policies.scope import MOST_REDIRECTS
from crawler.records import (
    DISALLOWED,
    LOGIN_REQUIRED,
    NOT_A_LISTING,
    PRIVATE,
    REFUSED,
    NoPage,
    Order,
    Page,
    Reading,
    Result,
    Unchanged,
)
from crawler.urls import origin
from store.crawls import LAP, Copy, Doubt, Ledger, Outcome, Pulse, Seed, Visit, pack, unpack_doubt
from store.pages import PageStore
from store.removals import Removals

HOST_BUDGET = "host's budget reached"
# When so many pages have given one same response and no other, the rest need not be asked.
ENOUGH_ALIKE = 20
COMMIT_URLS = 20_000  # newly queued; a transaction is held in memory


class Keeper:
    def __init__(
        self, pages: PageStore, transaction: ExitStack, seeds: list[Seed], logged_in: set[str]
    ) -> None:
        """An error that leaves `transaction` undoes everything since the last commit."""
        self._transaction = transaction
        self._started = time.time()
        self.bans = Removals.read(pages.folder)
        self.logged_in = logged_in
        self.ledger = Ledger(pages, transaction.enter_context(pages.transaction(write=True)))
        fresh = {seed.url for seed in seeds if not seed.lap}
        for seed in seeds:
            if seed.url in fresh:
                self._restart(seed)
            seed.reviewed = False
        self.laps = Laps(self.ledger, seeds)
        self.frontier = Frontier(self.ledger, self.laps)
        self.follower = Follower(self.ledger, self.laps, self.frontier, self.bans, logged_in)
        self.shelf = Shelf(self.ledger, self.laps)
        self.parsed = 0
        self._committed_turn = self.frontier.turn
        self._has_crawled = any(self.ledger.rows("copies"))
        # By origin, the latest temporary redirects, which a cookie might have ended.
        self._bounced: defaultdict[str, deque[str]] = defaultdict(lambda: deque(maxlen=64))
        for lap in self.laps:
            if lap.seed.url in fresh:
                self.frontier.add(lap, Visit(lap.seed.url, lap.number, 0, "", trusted=True))
            else:
                self._resume(lap)

    def order(self, ticket: Ticket) -> Order | NoPage:
        """What to fetch for a ticket, or why nothing is."""
        visit, queue = ticket.visit, ticket.queue
        if self.bans.covers(visit.url):
            return NoPage(Outcome.IGNORED, *BANNED)
        if queue.is_full:
            limit = f"max_pages_per_host is {queue.lap.seed.host_budget}"
            return NoPage(Outcome.IGNORED, HOST_BUDGET, limit)
        known = self.ledger.copy(visit.url) if self._has_crawled else None
        return Order(visit.url, visit.trusted, visit.listing, seed=not visit.depth, known=known)

    def settle(self, ticket: Ticket, result: Result) -> None:
        visit = self.laps.seen(ticket.visit.url) or ticket.visit  # a better way may have been found
        old = self.ledger.copy(visit.url)
        self.parsed += isinstance(result, Page)
        now_a_page = ticket.visit.listing > visit.listing and not isinstance(result, Unchanged)
        refused = isinstance(result, NoPage) and result.reason == PRIVATE
        if now_a_page or (refused and visit.trusted > ticket.visit.trusted):
            self.frontier.add(ticket.queue.lap, visit)
        elif isinstance(result, Unchanged):
            self._confirm(visit, old, result)
        else:
            self._receive(visit, old, self._reconsider(visit, old, result))
        self.frontier.finish(ticket, visit.outcome is Outcome.STORED)
        if self.frontier.turn - self._committed_turn > COMMIT_URLS:
            self.commit()

    def accept(self, visit: Visit, page: Page, old: Copy | None) -> None:
        """Believe a response."""
        self.shelf.put(visit, page, old)
        stored = page.copy.outcome is Outcome.STORED
        self._follow(visit, page.copy, page.targets if stored else b"")

    def shut_out(self, ticket: Ticket, why: NoPage) -> None:
        """A ticket's host gets no more requests in this run."""
        queue, url, seed = ticket.queue, ticket.visit.url, ticket.queue.lap.seed
        if queue.origin not in seed.origins:  # it must not keep the lap from ever ending
            self.settle(ticket, why)
        elif why.reason == REFUSED and seed.guessed and url == seed.url and url[:6] == "https:":
            plain = url.replace("https", "http", 1)
            self.follower.extend(queue.lap, plain)
            self.settle(ticket, NoPage(Outcome.REDIRECTED, why.reason, plain, private=True))
        else:
            queue.lap.halted, queue.halted = why, True
            self.frontier.give_back(ticket)

    def note_reading(self, reading: Reading) -> None:
        """Have the next build check all pages, if they may now differ in how they were read."""
        upkept_with = self.ledger.get("meta", b"upkept").partition(b" ")[0]
        if upkept_with.decode() != reading.selectors().hex():
            self.ledger.delete("meta", b"upkept")

    def forget(self, lap: Lap) -> None:
        self.ledger.drop_seed(lap.seed)
        self.laps.changed.discard(lap)

    def stored(self) -> int:
        """Pages stored or confirmed in this run."""
        return sum(lap.stored_now for lap in self.laps)

    def commit(self, running: bool = True) -> None:
        ledger = self.ledger
        for lap in self.laps.changed:
            ledger.put_seed(lap.seed)
        self.laps.changed.clear()
        ledger.put("meta", b"turns", b"%d" % self.frontier.turn)
        self._committed_turn = self.frontier.turn
        queued = sum(lap.seed.queued for lap in self.laps)
        pulse = Pulse(os.getpid(), self._started, time.time(), self.stored(), queued)
        ledger.put("meta", b"running", msgspec.json.encode(pulse) if running else b"")
        self._transaction.close()
        ledger.txn = self._transaction.enter_context(ledger.pages.transaction(write=True))

    def _restart(self, seed: Seed) -> None:
        if old := self.ledger.get("seeds", seed.url.encode()):
            self.ledger.clear_lap(msgspec.json.decode(old, type=Seed).lap)
        seed.lap = int(self.ledger.get("meta", b"laps") or 0) + 1
        self.ledger.put("meta", b"laps", b"%d" % seed.lap)
        seed.origins = seed.origins or [origin(seed.url)]
        seed.stored = seed.queued = seed.tried = seed.listings = 0
        seed.fates, seed.examples = {}, {}

    def _resume(self, lap: Lap) -> None:
        """What was learnt in an outage is asked again."""
        retry = list(lap.seed.examples.get(Outcome.FAILED, ())) if lap.seed.error else []
        for place, packed in self.ledger.rows("doubts", LAP.pack(lap.number)):
            doubt = unpack_doubt(packed)
            if lap.seed.error:
                self.ledger.delete_row("doubts", place)
                retry.append(doubt.copy.url)
            else:
                lap.signs[doubt.sign] += 1
        for visit in filter(None, map(self.laps.seen, retry)):
            self.frontier.add_again(visit)

    def _confirm(self, visit: Visit, copy: Copy | None, news: Unchanged) -> None:
        if not copy:  # it was discarded while the request was under way
            self.frontier.add(self.laps[visit.lap], visit)
            return
        copy.private, copy.etag, copy.modified = news
        self.shelf.stamp(visit, copy)
        self.shelf.unchanged += copy.outcome is Outcome.STORED
        self.laps.decide(visit, copy.outcome, copy.reason, copy.detail)
        self._follow(visit, copy)

    def _follow(self, visit: Visit, copy: Copy, targets: bytes | None = None) -> None:
        if copy.outcome is Outcome.REDIRECTED:
            self.follower.redirect(visit, copy.detail, copy.private)
        else:
            self.follower.links(visit, copy, targets)

    def _reconsider(self, visit: Visit, old: Copy | None, result: Page | NoPage) -> Page | NoPage:
        """A response, in the light of the way that led to it."""
        news = result.copy if isinstance(result, Page) else result
        if old and news.reason == NOT_A_LISTING:
            return NoPage(Outcome.FAILED, news.reason, news.detail)
        if news.outcome is Outcome.REDIRECTED:
            status = result.status if isinstance(result, NoPage) else 302
            return self._redirect_fault(visit, old, news.detail, status) or result
        if (
            isinstance(result, Page)
            and result.asks_password
            and (visit.redirects or not visit.depth)
        ):
            return NoPage(Outcome.FAILED, LOGIN_REQUIRED, "it asks for a password")
        if isinstance(result, NoPage) and visit.listing:
            if old and result.reason != DISALLOWED:  # the pages that it listed depend on it
                return result._replace(outcome=Outcome.FAILED)
            start = self.follower.start_of(visit)
            if start.listing and not start.referrer:  # it was only a guess
                return NoPage(Outcome.LISTED, NOT_A_LISTING, result.reason)
        return result

    def _redirect_fault(
        self, visit: Visit, old: Copy | None, to: str, status: int
    ) -> NoPage | None:
        expected_in = (old and old.detail != to) or origin(visit.url) in self.logged_in
        if expected_in and not visit.listing and logins.is_sent_to_login(visit.url, status, to):
            return NoPage(Outcome.FAILED, LOGIN_REQUIRED, f"it redirects to {to.partition('?')[0]}")
        if visit.redirects >= MOST_REDIRECTS:
            return NoPage(
                Outcome.FAILED, "too many redirects", f"a chain may have {MOST_REDIRECTS}"
            )
        if status not in (301, 308):
            self._bounced[origin(visit.url)].append(visit.url)
        if self._loop(visit.url, to) and (visit.again or (self.laps.seen(to) or visit).again):
            return NoPage(Outcome.FAILED, "redirect loop", to)
        return None

    def _loop(self, url: str, target: str) -> bool:
        for _ in range(MOST_REDIRECTS):
            hop = None if target == url else self.laps.seen(target)
            if not (hop and hop.outcome is Outcome.REDIRECTED):
                break
            target = hop.detail
        return target == url

    def _receive(self, visit: Visit, old: Copy | None, result: Page | NoPage) -> None:
        lap = self.laps[visit.lap]
        if isinstance(result, NoPage):
            if result.outcome in (Outcome.FAILED, Outcome.IGNORED):  # it keeps its last good copy
                self.laps.decide(visit, *result[:3])
                if old and result.outcome is Outcome.FAILED:
                    self.shelf.stamp(visit, old, result.reason)
                    self.follower.links(visit, old)
                return
            result = Page(Copy(visit.url, *result[:3], private=result.private))
            if result.copy.outcome is Outcome.REDIRECTED and not (visit.depth or visit.listing):
                # The way in is remembered, to reach the pages on a day when it leads elsewhere.
                result.copy.leads = result.copy.digest = f"{result.copy.detail}\n".encode()
        copy = result.copy
        sign = doubts.suspicion(self.ledger, old, result, bool(lap.signs))
        if sign and (old or sign in lap.signs):
            self._hold(visit, old, Doubt(sign, copy, result.document, result.body))
        else:
            if old and copy.reason == DISALLOWED:  # what lies beyond may be disallowed too
                self.follower.links(visit, old)
            self.accept(visit, result, old)
        if copy.outcome is Outcome.REDIRECTED and self._loop(visit.url, copy.detail):
            self._try_with_cookies(copy.detail)

    def _hold(self, visit: Visit, old: Copy | None, doubt: Doubt) -> None:
        lap, new = self.laps[visit.lap], doubt.copy
        self.ledger.put("doubts", LAP.pack(lap.number) + visit.url.encode(), pack(doubt))
        lap.signs[doubt.sign] += 1
        self.laps.decide(visit, new.outcome, new.reason, new.detail)
        if old:
            self.shelf.stamp(visit, old, doubts.HELD)
            hopeless = lap.signs[doubt.sign] >= max(ENOUGH_ALIKE, lap.seed.tried - 2)
            if new.outcome is Outcome.GONE or not hopeless:
                self.follower.links(visit, old)
        if new.outcome is Outcome.REDIRECTED:
            self.follower.redirect(visit, new.detail, new.private)

    def _try_with_cookies(self, start: str) -> None:
        """A loop may only have been setting a cookie, so it gets one more try, and so do the
        other pages that were sent the same way."""
        for url in dict.fromkeys([start, *self._bounced.pop(origin(start), ())]):
            if (visit := self.laps.seen(url)) and visit.outcome is Outcome.REDIRECTED:
                visit.again |= url == start
                self.ledger.delete("doubts", LAP.pack(visit.lap) + url.encode())
                self.frontier.add_again(visit)
