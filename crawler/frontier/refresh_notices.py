"""What the operator is told of the changes that `--changed` cannot see."""

from collections import defaultdict
from collections.abc import Iterable

from crawler.frontier.changes import Changes
from crawler.frontier.passes import CrawlPass
from crawler.urls import origin
from orbcore.store.crawl_records import FetchRecord

MIN_EVIDENCE = 5  # pages, to say that a site's dates are worthless

_WAY_OUT = "A crawl without --changed finds every change."


def worthless_dates(site: str, claimed: int, asked: int, real: int, skipped: int) -> str:
    left = f" The other {skipped:,} were not fetched." if skipped else ""
    return (
        f"{site}: the dates in its sitemap or feed are worthless. They say that {claimed:,} pages "
        f"have changed or gone, but of {asked} that were fetched, {real} had.{left} {_WAY_OUT}"
    )


def tell_of_listings(
    passes: list[CrawlPass], listings: Iterable[FetchRecord], changes: Changes, owners: set[str]
) -> None:
    """Set each pass's error and notices. `owners` are the seeds that have stored pages."""
    # Why each listing failed, or "". By seed, and by origin, as seeds on one share its sitemap.
    failures: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for listing in listings:
        for owner in listing.seed, origin(listing.url):
            failures[owner][listing.url] = listing.failure
    for crawl_pass in passes:
        seed, say = crawl_pass.seed, crawl_pass.notices.append
        own = {url: why for one in (seed.url, *seed.origins) for url, why in failures[one].items()}
        listed, dated = changes.listed[seed.url], changes.dated[seed.url]
        if failed := [url for url in own if own[url]]:
            news = f"{failed[0]} could not be read ({own[failed[0]]}), so its changes must wait."
            if len(failed) == len(own):
                crawl_pass.error = crawl_pass.error or news
            else:
                say(news)
        if not (own or listed):
            say(f"{seed.url} has no sitemap or feed, so --changed sees nothing. {_WAY_OUT}")
        elif not (listed or failed) and seed.url in owners:
            say(f"{seed.url}: its sitemaps and feeds list none of its stored pages. {_WAY_OUT}")
        elif 2 * dated < listed:
            say(
                f"{seed.url}: its sitemap or feed has no dates for {listed - dated:,} of "
                f"{listed:,} pages, so --changed misses edits to them. {_WAY_OUT}"
            )
        if seed.undated_changes >= MIN_EVIDENCE:
            say(
                f"{seed.url}: the dates in its sitemap or feed are worthless for some pages. The "
                f"last full crawl found {seed.undated_changes:,} that had changed under an old "
                f"date. {_WAY_OUT}"
            )
