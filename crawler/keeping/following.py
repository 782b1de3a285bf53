"""From a page's links, a redirect or a sitemap to the queue, past every policy.

No level waits for the one above it. When a slow page turns out to be a shorter way to a URL, the
URL's depth is lowered and its links are offered again, so depths end as shortest paths.
"""

from collections import defaultdict, deque

from crawler.fetching.robots import Robots
from crawler.keeping.frontier import Frontier, Queue
from crawler.keeping.laps import Lap, Laps
from crawler.policies import logins, traps
from crawler.policies.scope import MOST_REDIRECTS, OUT_OF_SCOPE, Refusal, same_site
from crawler.records import NOT_A_LISTING, PRIVATE
from crawler.urls import is_private, origin
from store.crawls import Copy, Ledger, Outcome, Visit
from store.removals import Removals

RECENT_URLS = 100_000  # remembered in memory, to spare most links a look-up
MOST_LISTINGS = 5000  # sitemaps and feeds in a lap
FEED_DEPTH = 1  # deeper pages' feeds are mostly their own comments
BANNED = Refusal("removed by the operator", "`orbseek remove` bans it")

_UNKNOWN = 1 << 32


class Follower:
    def __init__(
        self, ledger: Ledger, laps: Laps, frontier: Frontier, bans: Removals, logged_in: set[str]
    ) -> None:
        self._ledger = ledger
        self._laps = laps
        self._frontier = frontier
        self._bans = bans
        self._logged_in = logged_in
        # The least depth at which each was offered, by each lap's public and private pages.
        self._recent: defaultdict[tuple[int, bool], dict[bytes, int]] = defaultdict(dict)
        self._remembered = 0
        self._improved: deque[Visit] = deque()

    def links(self, visit: Visit, copy: Copy, targets: bytes | None = None) -> None:
        """Offer all that a response leads to. `targets` spares reading its stored document."""
        self._links(visit, copy, targets)
        self._catch_up()

    def redirect(self, visit: Visit, target: str, trusted: bool) -> None:
        lap = self._laps[visit.lap]
        if visit.depth == 0 and not visit.listing and same_site(visit.url, target):
            self.extend(lap, target)
        hop = Visit(target, lap.number, visit.depth, visit.url, visit.redirects + 1)
        hop.trusted, hop.listing, hop.streak = trusted, visit.listing, visit.streak
        self._offer(lap, hop)
        self._catch_up()

    def extend(self, lap: Lap, url: str) -> None:
        self._laps.extend(lap, origin(url))
        self._recent.clear()

    def sitemaps(self, queue: Queue, robots: Robots, trusted: bool) -> None:
        """Offer an origin's sitemaps. On the open web they would fill the budget from one host."""
        queue.sitemaps_sought = True
        lap, rules = queue.lap, queue.lap.seed.rules
        if rules.max_depth and (rules.scope != "web" or queue.origin in lap.seed.origins):
            named = f"{queue.origin}/robots.txt"
            for url in robots.sitemaps:
                self._offer(lap, Visit(url, 0, 0, named, trusted=robots.private, listing=True))
            guess = f"{queue.origin}/sitemap.xml"
            self._offer(lap, Visit(guess, 0, 0, "", trusted=trusted, listing=True))
            self._catch_up()

    def _links(self, visit: Visit, copy: Copy, targets: bytes | None) -> None:
        lap, depth = self._laps[visit.lap], visit.depth + 1
        if targets is None:
            document = self._ledger.document(copy.url) if copy.outcome is Outcome.STORED else None
            targets = document.targets if document else b""
        targets = targets * copy.follow + copy.leads
        if self._remembered > RECENT_URLS:
            self._recent.clear()
            self._remembered = 0
        recent = self._recent[lap.number, copy.private]
        if copy.outcome is Outcome.LISTED and lap.seed.url == self.start_of(visit).url:
            lap.scope.widen_to(targets.decode().split())
            recent.clear()
        fresh = [one for one in targets.splitlines() if recent.get(one, _UNKNOWN) > depth]
        if fresh:
            self._remembered += len(fresh)
            self._offer_all(lap, visit, copy, fresh, self._endless(visit, targets))
        nested = copy.outcome is Outcome.LISTED
        if visit.redirects < MOST_REDIRECTS and (nested or visit.depth <= FEED_DEPTH):
            for url in copy.listings.decode().split() if lap.seed.rules.max_depth else ():
                listing = Visit(url, 0, visit.depth, visit.url, visit.redirects + 1)
                listing.trusted, listing.listing = copy.private, True
                self._offer(lap, listing)

    def _offer_all(
        self, lap: Lap, visit: Visit, copy: Copy, links: list[bytes], way: traps.Pattern | None
    ) -> None:
        document = self._ledger.document(copy.url) if copy.login else None
        leaving = logins.logout_links(document) if document else set()
        recent, depth = self._recent[lap.number, copy.private], visit.depth + 1
        onward, queued = [], lap.seed.queued
        for link in links:
            found = Visit(link.decode(), 0, depth, visit.url, trusted=copy.private)
            if way and way.continues(visit.url, found.url):
                onward.append(found)
            else:
                self._offer(lap, found, logins.UNSAFE if link in leaving else None)
                recent[link] = depth
        # The pages of a listing may look alike, but each leads to other pages that are new.
        fruitful = way is traps.COUNTER and lap.seed.queued > queued
        for found in onward:
            assert way
            found.streak = 0 if fruitful else visit.streak + 1
            closed = found.streak >= way.patience
            self._offer(lap, found, Refusal(traps.TRAP, way.name) if closed else None)

    def _endless(self, visit: Visit, targets: bytes) -> traps.Pattern | None:
        """The way in which this page only repeats its referrer, if it does."""
        if visit.referrer and (way := traps.pattern_of(visit.referrer, visit.url, targets)):
            page, before = map(self._ledger.document, (visit.url, visit.referrer))
            # Pages that ask not to be indexed have no document, and give nothing either.
            if not (page or before) or (
                page and before and traps.says_nothing_new(way, page, before)
            ):
                return way
        return None

    def start_of(self, visit: Visit) -> Visit:
        """The first of the redirects and sitemap indexes that led here."""
        for _ in range(visit.redirects):
            before = self._ledger.visit(visit.referrer) if visit.referrer else None
            if not before or before.outcome is Outcome.STORED:
                break
            visit = before
        return visit

    def _offer(self, finder: Lap, visit: Visit, refusal: Refusal | None = None) -> None:
        """Queue a URL, or record why not."""
        known = self._ledger.visit(visit.url)
        seen = known if known and known.lap in self._laps else None
        if seen and seen.outcome is not Outcome.IGNORED:
            self._improve(seen, visit, finder)
            return
        taker = self._laps.taker(finder, visit)
        if isinstance(taker, Lap):
            taker = refusal or self._refusal(taker, visit, seen) or taker
        if isinstance(taker, Lap):
            taker.seed.listings += visit.listing
            self._frontier.add(taker, visit)
        elif not seen and (visit.referrer or not visit.listing):  # a mere guess leaves no record
            if taker.reason == OUT_OF_SCOPE:
                finder.note_outside(visit.url)
            if not (known and self._is_another_seeds(known, finder)):
                visit.lap = finder.number
                self._laps.decide(visit, Outcome.IGNORED, *taker)

    def _is_another_seeds(self, known: Visit, finder: Lap) -> bool:
        copy = self._ledger.copy(known.url)
        return bool(copy and copy.seed != finder.seed.url)

    def _refusal(self, lap: Lap, visit: Visit, seen: Visit | None) -> Refusal | None:
        url = visit.url
        if self._bans.covers(url):
            return BANNED
        if not visit.trusted and is_private(origin(url)):
            return Refusal(PRIVATE, "a public site led to it")
        known_to_act = seen and seen.reason == logins.UNSAFE.reason
        if known_to_act or (origin(url) in self._logged_in and logins.may_act(url)):
            return logins.UNSAFE
        if visit.listing and lap.seed.listings >= MOST_LISTINGS:
            return Refusal("too many sitemaps", f"a seed may have {MOST_LISTINGS:,}")
        return traps.repetition(url)

    def _improve(self, seen: Visit, offer: Visit, finder: Lap) -> None:
        """Take what is better about another way to a URL that is already queued or settled."""
        if offer.listing:
            return
        if seen.listing and seen.outcome is not Outcome.STORED:
            if not finder.scope.refusal(offer.url, offer.depth) and not (
                seen.outcome is Outcome.LISTED and seen.reason != NOT_A_LISTING
            ):
                offer.lap, offer.outcome = seen.lap, seen.outcome
                self._laps.record(offer)
                self._frontier.add_again(offer)
        elif offer.trusted > seen.trusted and seen.reason == PRIVATE:
            self._frontier.add(self._laps[seen.lap], offer)
        elif offer.trusted > seen.trusted and seen.outcome is Outcome.QUEUED:
            offer.lap, offer.depth = seen.lap, min(offer.depth, seen.depth)
            self._laps.record(offer)
        elif offer.depth < seen.depth and seen.lap == finder.number:
            seen.depth, seen.referrer, seen.redirects = offer.depth, offer.referrer, offer.redirects
            self._laps.record(seen)
            if seen.outcome is not Outcome.QUEUED:
                self._improved.append(seen)

    def _catch_up(self) -> None:
        while self._improved:
            visit = self._improved.popleft()
            if visit.outcome is Outcome.REDIRECTED:
                hop = Visit(visit.detail, 0, visit.depth, visit.url, visit.redirects + 1)
                before = self._laps.seen(hop.url)
                hop.trusted = bool(before and before.trusted)
                self._offer(self._laps[visit.lap], hop)
            elif copy := self._ledger.copy(visit.url):
                self._links(visit, copy, None)
