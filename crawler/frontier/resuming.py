"""How a run takes up each seed: with a new pass, or where the last run stopped."""

import msgspec

from crawler.frontier.passes import CrawlPass, Passes
from crawler.frontier.queues import Frontier
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome, Seed
from orbcore.store.crawldb import CrawlDb


def begin_pass(crawldb: CrawlDb, seed: Seed) -> None:
    seed.crawl_pass = int(crawldb.get("meta", b"laps") or 0) + 1
    crawldb.put("meta", b"laps", b"%d" % seed.crawl_pass)
    if packed := crawldb.get("seeds", seed.url.encode()):
        old = msgspec.json.decode(packed, type=Seed)
        crawldb.clear_pass(old.refresh_pass)
        if seed.is_refresh:  # the seed's own pass may yet be resumed
            old.refresh_pass = seed.crawl_pass
            crawldb.put_seed(old)
        else:
            crawldb.clear_pass(old.crawl_pass)
    seed.origins = seed.origins or [origin(seed.url)]
    seed.stored = seed.queued = seed.tried = seed.sitemaps = 0
    seed.outcomes, seed.examples = {}, {}


def resume_pass(
    crawldb: CrawlDb, passes: Passes, frontier: Frontier, crawl_pass: CrawlPass
) -> None:
    """What was learnt in an outage is asked again; last, so that the rest get their turn."""
    retry = list(crawl_pass.seed.examples.get(Outcome.FAILED, ())) if crawl_pass.seed.error else []
    for place, held in crawldb.quarantined(crawl_pass.number):
        if crawl_pass.seed.error:
            crawldb.delete_row("doubts", place)
            retry.append(held.fetched.url)
        else:
            crawl_pass.signatures[held.signature] += 1
    for record in filter(None, map(passes.seen, retry)):
        frontier.add_again(record, last=True)
