"""A refresh is a pass of `--changed`. It reads the sitemaps and feeds, and then fetches the pages
that they list for the first time, with a new date, or no longer. It follows no link, and expires
nothing.

`Finalizer` calls its steps in the order in which they stand here.
"""

from collections import Counter, defaultdict
from itertools import islice
from random import sample

from crawler.frontier.changes import Change, Changes
from crawler.frontier.follow import FEED_DEPTH
from crawler.frontier.passes import CrawlPass
from crawler.frontier.rechecks import add_recheck
from crawler.frontier.refresh_notices import MIN_EVIDENCE, tell_of_listings, worthless_dates
from crawler.frontier.stamps import entries, forget_stamps
from crawler.frontier.state import CrawlState
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome, UrlRecord

MAX_FEEDS = 10
SAMPLE_SIZE = 20  # of a site's doubtful changes
MIN_REAL = 0.25  # the share of the sample that must have changed, for the rest to be fetched


class Refresh:
    def __init__(self, state: CrawlState) -> None:
        self._state, self._crawldb, self._stamps = state, state.crawldb, state.stamps
        self._changes = Changes(state)
        self._samples: dict[str, list[str]] = {}  # by origin
        self._disproved: set[str] = set()  # URLs whose changes are not believed
        self._owners: set[str] = set()  # the seeds that have stored pages

    def add_listings(self) -> None:
        """Queue `/sitemap.xml`, which also has robots.txt read, and the stored pages' feeds."""
        passes = {one.seed.url: one for one in self._state.passes if one.seed.is_refresh}
        origins = {one: {one.seed.origins[-1]} for one in passes.values()}
        feeds: defaultdict[CrawlPass, Counter[tuple[str, bool]]] = defaultdict(Counter)
        for fetched in self._crawldb.scan_fetch_records():
            if not (crawl_pass := passes.get(fetched.seed)):
                continue
            if fetched.outcome is Outcome.STORED:
                self._owners.add(fetched.seed)
            if fetched.outcome is Outcome.LISTED:
                origins[crawl_pass].add(origin(fetched.url))
            elif fetched.depth <= FEED_DEPTH:
                votes = 1 if fetched.depth else 2  # the seed's own page counts double
                for url in fetched.sitemaps.decode().split():
                    feeds[crawl_pass][url, fetched.private] += votes
        for crawl_pass, sites in origins.items():
            listings = self._best_feeds(feeds[crawl_pass])
            for site in sorted(sites):
                before = self._crawldb.url_record(url := f"{site}/sitemap.xml")
                is_own = site == origin(crawl_pass.seed.url)
                listings.append((url, is_own or bool(before and before.trusted)))
            for url, trusted in listings:
                record = UrlRecord(url, 0, 0, "", trusted=trusted, sitemap=True)
                self._state.follower.offer(crawl_pass, record)

    def add_changes(self, ended: list[CrawlPass]) -> None:
        """Queue the credible changes, and a sample of the doubtful ones."""
        self._changes.find([one for one in ended if one.seed.is_refresh])
        for name, site in self._changes.sites.items():
            self._samples[name] = sample(list(site.doubtful), min(SAMPLE_SIZE, len(site.doubtful)))
            self._add(site.credible | {url: site.doubtful[url] for url in self._samples[name]})

    def add_doubtful(self, ended: list[CrawlPass]) -> None:
        """Queue the other doubtful changes, unless the sample has shown them to be false."""
        for name, site in self._changes.sites.items():
            asked = [url for url in self._samples[name] if self._is_answered(url)]
            real = sum(not self._is_as_it_was(url) for url in asked)
            seen = self._state.passes.seen
            rest = {url: change for url, change in site.doubtful.items() if not seen(url)}
            if len(asked) < MIN_EVIDENCE or real >= MIN_REAL * len(asked):
                self._add(rest)
                continue
            self._disproved.update(rest)
            notice = worthless_dates(name, len(site.doubtful), len(asked), real, len(rest))
            site.doubtful[asked[0]].crawl_pass.notices.append(notice)

    def close(self, ended: list[CrawlPass]) -> None:
        """Note the stamps of what was fetched. Full passes do so too, for the next refresh."""
        passes = {one.seed.url: one for one in ended if one.seed.is_refresh or not one.seed.trial}
        undated = self._count_undated_changes()
        for listing in self._stamps.listings():
            for entry in entries(listing) if listing.seed in passes else ():
                if self._is_settled(entry.url):
                    self._stamps.note(entry)
        for url, page in self._stamps.dropped():
            if page.seed in passes and self._is_settled(page.url):
                forget_stamps(self._crawldb, url)
        for url, crawl_pass in passes.items():
            if not crawl_pass.seed.is_refresh:
                crawl_pass.seed.undated_changes = undated[url]
        # Seeds on one origin share its requests, so only one of them learns that it is down.
        down = {site for one in self._state.passes if one.halted for site in one.seed.origins}
        told = [one for one in ended if one.seed.is_refresh and down.isdisjoint(one.seed.origins)]
        if told:
            tell_of_listings(told, self._stamps.listings(), self._changes, self._owners)

    def _best_feeds(self, votes: Counter[tuple[str, bool]]) -> list[tuple[str, bool]]:
        """A feed that only one inner page names may be of its comments, and list only that page."""

        def lists_several(url: str) -> bool:
            feed = self._crawldb.fetch_record(url)
            return feed is not None and len(list(entries(feed))) > 1

        useful = (feed for feed, n in votes.most_common() if n > 1 or lists_several(feed[0]))
        return list(islice(useful, MAX_FEEDS))

    def _add(self, changes: dict[str, Change]) -> None:
        for url, (crawl_pass, listed) in changes.items():
            if listed:
                self._state.follower.offer(crawl_pass, listed, listed=True)
            else:
                add_recheck(self._state, crawl_pass, url)

    def _count_undated_changes(self) -> Counter[str]:
        """By seed, the pages that this run found rewritten, though no listing has a new date."""
        rewritten, seeds, restamped = self._state.page_writer.rewritten, {}, set()
        for listing in self._stamps.listings() if rewritten else ():
            for entry in entries(listing):
                if (
                    entry.stamp
                    and entry.url in rewritten
                    and (before := self._stamps.get(entry.url))
                ):
                    seeds[entry.url] = listing.seed
                    if before.differs_from(entry):
                        restamped.add(entry.url)
        return Counter(seed for url, seed in seeds.items() if url not in restamped)

    def _is_as_it_was(self, url: str) -> bool:
        page = self._stamps.page_of(url)
        return bool(page and not page.failure and page.url not in self._state.page_writer.rewritten)

    def _is_answered(self, url: str) -> bool:
        record = self._state.passes.seen(url)
        return record is not None and record.outcome not in (Outcome.QUEUED, Outcome.IGNORED)

    def _is_settled(self, url: str) -> bool:
        """Whether the next refresh may leave a URL alone. One that failed in a refresh stays due,
        until it works or a full pass has tried it."""
        if not (record := self._state.passes.seen(url)):
            return url in self._disproved
        if not self._state.passes[record.crawl_pass].seed.is_refresh:
            return self._is_answered(url)
        end = self._state.passes.seen(self._crawldb.destination(url)) or record
        return self._is_answered(url) and end.outcome not in (Outcome.FAILED, Outcome.QUEUED)
