"""Which pages the sitemaps and feeds say are new, changed or gone."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.frontier.passes import CrawlPass
from crawler.frontier.rechecks import may_recheck
from crawler.frontier.stamps import entries
from crawler.frontier.state import CrawlState
from crawler.urls import origin
from orbcore.dates import parse_date
from orbcore.store.crawl_records import FetchRecord, Outcome, UrlRecord

DAY = 86400


class Change(NamedTuple):
    crawl_pass: CrawlPass
    listed: UrlRecord | None  # None if no sitemap has the page any more


@dataclass
class SiteChanges:
    """Changes by URL. They are doubtful where most of a list's stored pages are said to change."""

    credible: dict[str, Change] = field(default_factory=dict)
    doubtful: dict[str, Change] = field(default_factory=dict)
    listed: int = 0  # entries whose pages are stored
    dated: int = 0  # of those


def find_changes(state: CrawlState, passes: list[CrawlPass]) -> dict[str, SiteChanges]:
    """By origin."""
    by_seed = {crawl_pass.seed.url: crawl_pass for crawl_pass in passes}
    sites: defaultdict[str, SiteChanges] = defaultdict(SiteChanges)
    full_passes = {seed.crawl_pass for seed in state.crawldb.seeds()}
    for listing in state.stamps.listings():
        if listing.leads and (crawl_pass := by_seed.get(listing.seed)):
            _read_listing(state, crawl_pass, listing, full_passes, sites)
    gone: defaultdict[str, dict[str, Change]] = defaultdict(dict)
    for fetched in state.stamps.dropped():
        if (crawl_pass := by_seed.get(fetched.seed)) and may_recheck(state, crawl_pass, fetched):
            gone[origin(fetched.url)][fetched.url] = Change(crawl_pass, None)
    for name, changes in gone.items():
        site = sites[name]
        (site.doubtful if len(changes) > site.listed else site.credible).update(changes)
    return sites


def _read_listing(
    state: CrawlState,
    crawl_pass: CrawlPass,
    listing: FetchRecord,
    full_passes: set[int],
    sites: defaultdict[str, SiteChanges],
) -> None:
    stored, redated = 0, {}
    for url, stamp in entries(listing):
        fetched, site = state.crawldb.fetch_record(url), sites[origin(url)]
        depth = fetched.depth if fetched else listing.depth + 1
        record = UrlRecord(url, 0, depth, listing.url, trusted=listing.private)
        if not isinstance(state.passes.taker(crawl_pass, record, vouched=False), CrawlPass):
            continue
        before = state.stamps.get(url)
        is_restamped = bool(before and stamp and stamp not in before.stamps)
        if fetched:
            stored += 1
            if fetched.outcome is Outcome.STORED:
                site.listed += 1
                site.dated += bool(stamp)
            if is_restamped or (not before and _is_since_last_crawl(stamp, crawl_pass)):
                redated[url] = Change(crawl_pass, record)
        elif (is_restamped or not before) and not _is_queued(state, url, full_passes):
            site.credible[url] = Change(crawl_pass, record)
    is_doubtful = 2 * len(redated) > stored
    for url, change in redated.items():
        if is_doubtful:
            sites[origin(url)].doubtful[url] = change
        if listing.is_feed or not is_doubtful:  # a feed is short, and may well be all news
            sites[origin(url)].credible[url] = change


def _is_since_last_crawl(stamp: str, crawl_pass: CrawlPass) -> bool:
    """For a page with no stamp to compare. A date alone may mean any hour of its day."""
    date = parse_date(stamp) if stamp else None
    return date is not None and date.timestamp() > (crawl_pass.seed.last_success or 0) - 2 * DAY


def _is_queued(state: CrawlState, url: str, full_passes: set[int]) -> bool:
    """A page that a budget has kept out of the store stays out."""
    record = state.crawldb.url_record(url)
    return bool(record and record.outcome is Outcome.QUEUED and record.crawl_pass in full_passes)
