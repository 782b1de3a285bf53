"""From a page's links, a redirect or a sitemap to the queue, past every policy.

No level waits for the one above it. When a slow page turns out to be a shorter way to a URL, the
URL's depth is lowered and its links are offered again, so depths end as shortest paths.
"""

from collections import defaultdict, deque

from crawler.frontier.passes import CrawlPass, Passes
from crawler.frontier.queues import Frontier, Queue
from crawler.frontier.secret_urls import SecretUrls
from crawler.frontier.views import Views
from crawler.policies import actions, logins, traps
from crawler.policies.robots import Robots
from crawler.policies.scope import MAX_REDIRECTS, OUT_OF_SCOPE, Refusal, same_site
from crawler.records import NOT_A_SITEMAP, PRIVATE, VIEW
from crawler.seeds import is_wholly_banned
from crawler.urls import is_private, on_each_origin, origin
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord
from orbcore.store.crawldb import CrawlDb
from orbcore.store.removals import Removals

RECENT_URLS = 100_000  # remembered in memory, to spare most links a look-up
MAX_SITEMAPS = 5000  # sitemaps and feeds in a pass
FEED_DEPTH = 1  # deeper pages' feeds are mostly their own comments
BANNED = Refusal("removed by the operator", "`orbseek remove` bans it")

_NEVER_OFFERED = 1 << 32  # deeper than any depth


class Follower:
    def __init__(
        self,
        crawldb: CrawlDb,
        passes: Passes,
        frontier: Frontier,
        bans: Removals,
        logged_in: set[str],
        secret_urls: SecretUrls,
        views: Views,
    ) -> None:
        self._crawldb = crawldb
        self._passes = passes
        self._frontier = frontier
        self._bans = bans
        self._logged_in = logged_in
        self._secret_urls = secret_urls
        self._views = views
        # The least depth at which each was offered, by each pass's public and private pages.
        self._recent: defaultdict[tuple[int, bool], dict[bytes, int]] = defaultdict(dict)
        self._remembered = 0
        self._improved: deque[UrlRecord] = deque()

    def links(self, record: UrlRecord, fetched: FetchRecord, targets: bytes | None = None) -> None:
        """Offer all that a response leads to. `targets` spares reading its stored document."""
        if not record.recheck:
            self._links(record, fetched, targets)
            self._catch_up()

    def redirect(self, record: UrlRecord, target: str, trusted: bool) -> None:
        if record.recheck:
            return
        crawl_pass = self._passes[record.crawl_pass]
        if record.depth == 0 and not record.sitemap and same_site(record.url, target):
            self.extend(crawl_pass, target)
        self._frontier.in_links.add_redirect(record.url, target)
        hop = UrlRecord(target, crawl_pass.number, record.depth, record.url, record.redirects + 1)
        hop.trusted, hop.sitemap, hop.streak = trusted, record.sitemap, record.streak
        self.offer(crawl_pass, hop)
        self._catch_up()

    def stand_in(self, record: UrlRecord, original: str) -> None:
        """Offer the stored page that a URL with another token would only have given again."""
        found = UrlRecord(original, 0, record.depth, record.referrer, trusted=record.trusted)
        self.offer(self._passes[record.crawl_pass], found)

    def entries(self) -> None:
        """Offer the pages that were found through banned ones, as nothing else may lead there."""
        by_seed = {one.seed.url: one for one in self._passes if not one.seed.is_refresh}
        for url in (url for known in self._bans.known.values() for url in known.entries):
            fetched, before = self._crawldb.fetch_record(url), self._crawldb.url_record(url)
            if fetched and before and (crawl_pass := by_seed.get(fetched.seed)):
                depth = max(fetched.depth, 1)
                entry = UrlRecord(url, 0, depth, before.referrer, trusted=before.trusted)
                self.offer(crawl_pass, entry)

    def is_banned(self, crawl_pass: CrawlPass, url: str) -> bool:
        if not self._bans:
            return False
        return any(map(self._bans.covers, on_each_origin(url, crawl_pass.seed.origins) or [url]))

    def ban(self, crawl_pass: CrawlPass, record: UrlRecord) -> Refusal | None:
        """A seed that is banned is still fetched, for its links alone."""
        if not self.is_banned(crawl_pass, record.url):
            return None
        is_seed = not (record.depth or record.sitemap)
        return None if is_seed and not is_wholly_banned(crawl_pass.seed, self._bans) else BANNED

    def is_unsafe(self, url: str) -> bool:
        return origin(url) in self._logged_in and logins.may_act(self._secret_urls.as_sent(url))

    def extend(self, crawl_pass: CrawlPass, url: str) -> None:
        self._passes.extend(crawl_pass, origin(url))
        self._recent.clear()

    def sitemaps(self, queue: Queue, robots: Robots, trusted: bool) -> None:
        """Offer an origin's sitemaps. On the open web they would fill the budget from one host."""
        queue.sitemaps_sought = True
        crawl_pass, rules = queue.crawl_pass, queue.crawl_pass.seed.rules
        named = f"{queue.origin}/robots.txt"
        refusal = crawl_pass.scope.refusal(named, 0, sitemap=True)
        is_inside = rules.scope != "web" and not (refusal and refusal.reason == OUT_OF_SCOPE)
        if rules.max_depth and (is_inside or queue.origin in crawl_pass.seed.origins):
            for url in robots.sitemaps:
                self.offer(
                    crawl_pass, UrlRecord(url, 0, 0, named, trusted=robots.private, sitemap=True)
                )
            guess = f"{queue.origin}/sitemap.xml"
            self.offer(crawl_pass, UrlRecord(guess, 0, 0, "", trusted=trusted, sitemap=True))
            self._catch_up()

    def _links(self, record: UrlRecord, fetched: FetchRecord, targets: bytes | None) -> None:
        crawl_pass, depth = self._passes[record.crawl_pass], record.depth + 1
        if targets is None:
            document = (
                self._crawldb.document(fetched.url) if fetched.outcome is Outcome.STORED else None
            )
            targets = document.targets if document else b""
        crawl_pass.nofollow_pages += not fetched.follow
        targets = (targets if fetched.follow else b"") + fetched.leads
        if self._remembered > RECENT_URLS:
            self._recent.clear()
            self._remembered = 0
        recent = self._recent[crawl_pass.number, fetched.private]
        if fetched.outcome is Outcome.LISTED and crawl_pass.seed.url == self.start_of(record).url:
            crawl_pass.scope.widen_to(targets.decode().split())
            self._passes.register(crawl_pass)
            recent.clear()
        is_refresh = crawl_pass.seed.is_refresh  # `Refresh` chooses its pages and feeds
        fresh = [] if is_refresh else targets.splitlines()
        if fetched.outcome is not Outcome.LISTED:  # that a URL is listed is news in itself
            self._frontier.in_links.add_page(fresh)
            fresh = [one for one in fresh if recent.get(one, _NEVER_OFFERED) > depth]
        if fresh:
            self._remembered += len(fresh)
            trap = self._possible_trap(record, targets)
            self._offer_all(crawl_pass, record, fetched, fresh, trap)
        nested = fetched.outcome is Outcome.LISTED
        may_name_feeds = record.depth <= FEED_DEPTH and not is_refresh
        if record.redirects < MAX_REDIRECTS and (nested or may_name_feeds):
            for url in fetched.sitemaps.decode().split() if crawl_pass.seed.rules.max_depth else ():
                sitemap = UrlRecord(url, 0, record.depth, record.url, record.redirects + 1)
                sitemap.trusted, sitemap.sitemap = fetched.private, True
                self.offer(crawl_pass, sitemap)

    def _offer_all(
        self,
        crawl_pass: CrawlPass,
        record: UrlRecord,
        fetched: FetchRecord,
        links: list[bytes],
        trap: traps.Pattern | None,
    ) -> None:
        unendorsed = set(fetched.unendorsed.split()).intersection(links)
        suspects = set(links) if fetched.login else unendorsed
        document = self._crawldb.document(fetched.url) if suspects else None
        commands = logins.logout_links(document, suspects) if document else set()
        recent, depth = self._recent[crawl_pass.number, fetched.private], record.depth + 1
        deeper_in_trap, queued = [], crawl_pass.seed.queued
        for link in links:
            found = UrlRecord(link.decode(), 0, depth, record.url, trusted=fetched.private)
            found.is_unendorsed, refusal = link in unendorsed, None
            if link in commands:
                refusal = logins.UNSAFE if fetched.login else logins.ACTS
            if trap and not refusal and trap.continues(record.url, found.url):
                deeper_in_trap.append(found)
            else:
                self.offer(crawl_pass, found, refusal, fetched.outcome is Outcome.LISTED)
                recent[link] = depth
        # The pages of a numbered list may look alike, but each leads to other pages that are new.
        leads_to_new = trap is traps.COUNTER and crawl_pass.seed.queued > queued
        for found in deeper_in_trap:
            assert trap
            found.streak = 0 if leads_to_new else record.streak + 1
            is_over = found.streak >= trap.patience
            self.offer(crawl_pass, found, Refusal(traps.TRAP, trap.name) if is_over else None)

    def _possible_trap(self, record: UrlRecord, targets: bytes) -> traps.Pattern | None:
        """The kind of trap that a page may be in, as it only repeats its referrer."""
        trap = traps.pattern_of(record.referrer, record.url, targets) if record.referrer else None
        if not trap:
            return None
        page, before = map(self._crawldb.document, (record.url, record.referrer))
        if page and before:
            return trap if traps.says_nothing_new(trap, page, before) else None
        # Pages that ask not to be indexed have no document, and give nothing either.
        return None if page or before else trap

    def start_of(self, record: UrlRecord) -> UrlRecord:
        """The first of the redirects and sitemap indexes that led here."""
        for _ in range(record.redirects):
            before = self._crawldb.url_record(record.referrer) if record.referrer else None
            if not before or before.outcome is Outcome.STORED:
                break
            record = before
        return record

    def offer(
        self,
        finder: CrawlPass,
        record: UrlRecord,
        refusal: Refusal | None = None,
        listed: bool = False,
    ) -> None:
        """Queue a URL, or record why not. One that a sitemap or feed has `listed` is no view."""
        record.url = self._secret_urls.remember(record.url)
        known = self._crawldb.url_record(record.url)
        seen = known if known and known.crawl_pass in self._passes and not known.recheck else None
        if seen and seen.may_be_view and listed:  # if it is refused, the pass's end queues it again
            seen.may_be_view = False
            self._passes.record(seen)
        if seen and seen.outcome is not Outcome.IGNORED:
            self._improve(seen, record, finder)
            return
        if seen and seen.reason == VIEW and not listed:
            return
        vouched = record.sitemap and self.start_of(record).referrer.endswith("/robots.txt")
        taker = self._passes.taker(finder, record, vouched)
        if isinstance(taker, CrawlPass):
            taker = refusal or self._refusal(taker, record, seen, listed) or taker
        if isinstance(taker, CrawlPass):
            taker.seed.sitemaps += record.sitemap
            shapes = self._views.shapes(record)
            record.may_be_view = bool(shapes) and not listed
            # A view is judged best once the pages around it are stored.
            self._frontier.add(taker, record, last=record.may_be_view and shapes.waits)
        elif not seen and (record.referrer or not record.sitemap):  # a mere guess leaves no record
            if taker.reason == OUT_OF_SCOPE:
                finder.note_outside(record.url)
            if not (known and self._is_another_seeds(known, finder)):
                record.crawl_pass = finder.number
                self._passes.decide(record, Outcome.IGNORED, *taker)

    def _is_another_seeds(self, known: UrlRecord, finder: CrawlPass) -> bool:
        fetched = self._crawldb.fetch_record(known.url)
        return bool(fetched and fetched.seed != finder.seed.url)

    def _refusal(
        self, crawl_pass: CrawlPass, record: UrlRecord, seen: UrlRecord | None, listed: bool
    ) -> Refusal | None:
        url = record.url
        if self.ban(crawl_pass, record):
            return BANNED
        if not record.trusted and is_private(origin(url)):
            return Refusal(PRIVATE, "a public site led to it")
        if self.is_unsafe(url) or (seen and seen.reason == logins.UNSAFE.reason):
            return logins.UNSAFE
        if record.depth and not record.sitemap and not listed:
            known_to_act = seen and seen.reason == logins.ACTS.reason
            if known_to_act or actions.acts_for_anyone(url, record.is_unendorsed):
                return logins.ACTS
        if record.sitemap and crawl_pass.seed.sitemaps >= MAX_SITEMAPS:
            return Refusal("too many sitemaps", f"a seed may have {MAX_SITEMAPS:,}")
        return traps.repetition(url)

    def _improve(self, seen: UrlRecord, offer: UrlRecord, finder: CrawlPass) -> None:
        """Take what is better about another way to a URL that is already queued or settled."""
        if offer.sitemap:
            return
        gains_trust = offer.trusted and not seen.trusted
        if seen.sitemap and seen.outcome is not Outcome.STORED:
            if not finder.scope.refusal(offer.url, offer.depth) and not (
                seen.outcome is Outcome.LISTED and seen.reason != NOT_A_SITEMAP
            ):
                offer.crawl_pass, offer.outcome = seen.crawl_pass, seen.outcome
                self._passes.record(offer)
                self._frontier.add_again(offer)
        elif gains_trust and seen.reason == PRIVATE:
            self._frontier.add(self._passes[seen.crawl_pass], offer)
        elif gains_trust and seen.outcome is Outcome.QUEUED:
            offer.crawl_pass, offer.depth = seen.crawl_pass, min(offer.depth, seen.depth)
            self._passes.record(offer)
        elif offer.depth < seen.depth and seen.crawl_pass == finder.number:
            seen.depth, seen.referrer, seen.redirects = offer.depth, offer.referrer, offer.redirects
            self._passes.record(seen)
            if seen.outcome is not Outcome.QUEUED:
                self._improved.append(seen)

    def _catch_up(self) -> None:
        """Offer again the links of the URLs whose depth has been lowered."""
        while self._improved:
            record = self._improved.popleft()
            if record.outcome is Outcome.REDIRECTED:
                hop = UrlRecord(record.detail, 0, record.depth, record.url, record.redirects + 1)
                before = self._passes.seen(hop.url)
                hop.trusted = bool(before and before.trusted)
                self.offer(self._passes[record.crawl_pass], hop)
            elif fetched := self._crawldb.fetch_record(record.url):
                self._links(record, fetched, None)
