"""Which pages the sitemaps and feeds say are new, changed or gone."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.frontier.passes import CrawlPass
from crawler.frontier.rechecks import may_recheck
from crawler.frontier.stamps import Entry, entries, may_be_after
from crawler.frontier.state import HOST_BUDGET, CrawlState
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord


class Change(NamedTuple):
    crawl_pass: CrawlPass
    listed: UrlRecord | None  # None if no sitemap has the page any more


@dataclass
class SiteChanges:
    """One origin's changes, by URL. They are doubtful if most of a listing's pages have one."""

    credible: dict[str, Change] = field(default_factory=dict)
    doubtful: dict[str, Change] = field(default_factory=dict)


class Changes:
    def __init__(self, state: CrawlState) -> None:
        self._state, self._crawldb, self._stamps = state, state.crawldb, state.stamps
        self._full_passes: set[int] = set()
        self.sites: defaultdict[str, SiteChanges] = defaultdict(SiteChanges)  # by origin
        # By seed: the entries for its stored pages, and how many of those have a date.
        self.listed: Counter[str] = Counter()
        self.dated: Counter[str] = Counter()

    def find(self, passes: list[CrawlPass]) -> None:
        """Call it once these passes have read their listings."""
        by_seed = {crawl_pass.seed.url: crawl_pass for crawl_pass in passes}
        self._full_passes = {seed.crawl_pass for seed in self._crawldb.seeds()}
        for listing in self._stamps.listings():
            if listing.leads and passes:  # seeds share listings, whichever fetched them
                self._read(listing, by_seed.get(listing.seed, passes[0]))
        dropped: defaultdict[CrawlPass, list[str]] = defaultdict(list)
        for _, page in self._stamps.dropped():
            if (owner := by_seed.get(page.seed)) and may_recheck(self._state, owner, page):
                dropped[owner].append(page.url)
        for owner, urls in dropped.items():
            is_doubtful = len(urls) > self.listed[owner.seed.url]
            for url in urls:
                site = self.sites[origin(url)]
                (site.doubtful if is_doubtful else site.credible)[url] = Change(owner, None)

    def _read(self, listing: FetchRecord, finder: CrawlPass) -> None:
        known = 0  # entries that have been fetched before
        restamped: dict[str, Change] = {}
        for entry in entries(listing):
            url, page = entry.url, self._stamps.page_of(entry.url)
            depth = page.depth if page and page.url == url else listing.depth + 1
            record = UrlRecord(url, 0, depth, listing.url, trusted=listing.private)
            taker = self._state.passes.taker(finder, record, vouched=False)
            if not (isinstance(taker, CrawlPass) and taker.seed.is_refresh):
                continue
            known += bool(page)
            if page and page.outcome is Outcome.STORED:
                self.listed[page.seed] += 1
                self.dated[page.seed] += bool(entry.stamp)
            before = self._stamps.get(url)
            if before and not before.differs_from(entry):
                continue
            if not before and _was_crawled_since(entry, page, taker):
                self._stamps.note(entry)
            elif page or not self._is_over_budget(url):
                self._stamps.note_later(entry, page.url if page else url)
                changes = restamped if before and page else self.sites[origin(url)].credible
                changes[url] = Change(taker, record)
        is_doubtful = 2 * len(restamped) > known
        for url, change in restamped.items():
            if is_doubtful:
                self.sites[origin(url)].doubtful[url] = change
            if listing.is_feed or not is_doubtful:  # a feed is short, and may well be all news
                self.sites[origin(url)].credible[url] = change

    def _is_over_budget(self, url: str) -> bool:
        """A page that a full pass had no room for stays out of the store."""
        record = self._crawldb.url_record(url)
        if not record or record.crawl_pass not in self._full_passes:
            return False
        return record.outcome is Outcome.QUEUED or record.reason == HOST_BUDGET


def _was_crawled_since(entry: Entry, page: FetchRecord | None, crawl_pass: CrawlPass) -> bool:
    """For a URL with no stamp to compare: whether its page was stored after the entry's date."""
    if not page or page.url != entry.url:
        return False
    return not (entry.stamp and may_be_after(entry.stamp, crawl_pass.seed.last_success or 0))
