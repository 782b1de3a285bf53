"""A pass of `--changed`. It reads the sitemaps and feeds, and then fetches the pages that they
list for the first time, with a new date, or no longer. It follows no link, and expires nothing.

Stamps are noted only at the end of a pass, so what a killed one had left is still due.
"""

from collections import Counter, defaultdict
from random import sample

from crawler.frontier.changes import Change, SiteChanges, find_changes
from crawler.frontier.follow import FEED_DEPTH
from crawler.frontier.health import Health
from crawler.frontier.passes import CrawlPass
from crawler.frontier.rechecks import add_recheck
from crawler.frontier.refresh_notices import MIN_EVIDENCE, tell_of_listings, worthless_dates
from crawler.frontier.stamps import entries, forget_stamps
from crawler.frontier.state import CrawlState
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome, UrlRecord

MAX_FEEDS = 10
# Of doubtful changes so many are fetched, and the rest only if this share of those are real.
SAMPLE, MIN_REAL = 20, 0.25


class Refresh:
    def __init__(self, state: CrawlState) -> None:
        self._state, self._crawldb, self._stamps = state, state.crawldb, state.stamps
        self._sites: dict[str, SiteChanges] = {}
        self._samples: dict[str, list[str]] = {}  # by origin
        self._disproved: set[str] = set()  # URLs whose new dates are not believed

    def add_listings(self) -> None:
        """Sitemaps are found as in any crawl. Feeds are known from the stored pages."""
        passes = {one.seed.url: one for one in self._state.passes if one.seed.is_refresh}
        origins = {one: {one.seed.origins[-1]} for one in passes.values()}
        feeds: defaultdict[CrawlPass, Counter[tuple[str, bool]]] = defaultdict(Counter)
        for fetched in self._crawldb.scan_fetch_records():
            if not (crawl_pass := passes.get(fetched.seed)):
                continue
            if fetched.outcome is Outcome.LISTED:
                origins[crawl_pass].add(origin(fetched.url))
            elif fetched.depth <= FEED_DEPTH:
                for url in fetched.sitemaps.decode().split():
                    feeds[crawl_pass][url, fetched.private] += 1 if fetched.depth else 2
        for crawl_pass, sites in origins.items():
            # A feed that only one inner page names is of its comments.
            listings = [feed for feed, n in feeds[crawl_pass].most_common(MAX_FEEDS) if n > 1]
            for site in sorted(sites):
                before = self._crawldb.url_record(url := f"{site}/sitemap.xml")
                is_own = site == origin(crawl_pass.seed.url)
                listings.append((url, is_own or bool(before and before.trusted)))
            for url, trusted in listings:
                record = UrlRecord(url, 0, 0, "", trusted=trusted, sitemap=True)
                self._state.follower.offer(crawl_pass, record)

    def add_changes(self, state: CrawlState, ended: list[CrawlPass], health: Health) -> None:
        self._sites = find_changes(state, [one for one in ended if one.seed.is_refresh])
        for name, site in self._sites.items():
            self._samples[name] = sample(list(site.doubtful), min(SAMPLE, len(site.doubtful)))
            self._add(site.credible | {url: site.doubtful[url] for url in self._samples[name]})

    def add_doubtful(self, state: CrawlState, ended: list[CrawlPass], health: Health) -> None:
        for name, site in self._sites.items():
            asked = self._samples[name]
            rest = {url: site.doubtful[url] for url in site.doubtful if not state.passes.seen(url)}
            real = sum(not self._is_as_it_was(url) for url in asked)
            if len(asked) < MIN_EVIDENCE or real >= MIN_REAL * len(asked):
                self._add(rest)
                continue
            self._disproved.update(rest)
            notice = worthless_dates(name, len(site.doubtful), len(asked), real, len(rest))
            site.doubtful[asked[0]].crawl_pass.notices.append(notice)

    def close(self, ended: list[CrawlPass]) -> None:
        """Note the stamps of what was fetched. Full passes do so too, for the next refresh."""
        passes = {one.seed.url: one for one in ended if one.seed.is_refresh or not one.seed.trial}
        undated: Counter[str] = Counter()  # pages that changed under an old date, by seed
        for listing in self._stamps.listings():
            for url, stamp in entries(listing) if listing.seed in passes else ():
                if url in self._state.page_writer.rewritten and (before := self._stamps.get(url)):
                    undated[listing.seed] += bool(stamp) and stamp in before.stamps
                if self._is_settled(url):
                    self._stamps.note(url, stamp, in_sitemap=not listing.is_feed)
        for fetched in self._stamps.dropped():
            if fetched.seed in passes and self._is_settled(fetched.url):
                forget_stamps(self._crawldb, fetched.url)
        for url, crawl_pass in passes.items():
            if not crawl_pass.seed.is_refresh:
                crawl_pass.seed.undated_changes = undated[url]
        if refreshed := [one for one in passes.values() if one.seed.is_refresh]:
            tell_of_listings(refreshed, self._stamps.listings(), self._sites)

    def _add(self, changes: dict[str, Change]) -> None:
        for url, (crawl_pass, listed) in changes.items():
            if listed:
                self._state.follower.offer(crawl_pass, listed, listed=True)
            else:
                add_recheck(self._state, crawl_pass, url)

    def _is_as_it_was(self, url: str) -> bool:
        fetched = self._crawldb.fetch_record(url)
        return (
            bool(fetched and not fetched.failure) and url not in self._state.page_writer.rewritten
        )

    def _is_settled(self, url: str) -> bool:
        """What fails in a refresh stays due until a full pass."""
        if not (record := self._state.passes.seen(url)):
            return url in self._disproved
        if record.outcome is Outcome.FAILED:
            return not self._state.passes[record.crawl_pass].seed.is_refresh
        return record.outcome not in (Outcome.QUEUED, Outcome.IGNORED)
