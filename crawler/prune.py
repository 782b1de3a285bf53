"""What a ban does to the page store. Nothing here fetches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.frontier.dates import forget_dates
from crawler.frontier.stamps import forget_stamps
from crawler.policies.scope import MAX_REDIRECTS
from crawler.records import DUPLICATE
from crawler.urls import on_each_origin
from orbcore.store.crawl_records import (
    Departure,
    Outcome,
    Seed,
    unpack_quarantined,
    unpack_url_record,
)
from orbcore.store.crawldb import PASS_NUMBER, CrawlDb
from orbcore.store.removals import Known, Removals

SHARED_TARGET = 3  # a page that so many URLs redirect to is a home or login page, not one of them


class Forgotten(NamedTuple):
    pages: int
    seeds: int


def find_known(crawldb: CrawlDb, bans: Removals, indexed: set[str]) -> dict[str, Known]:
    """What is known of each ban's pages. `indexed` has the ids in the kept generations."""
    redirects, seeds = dict(crawldb.redirects()), crawldb.seeds()
    ban_of = _ban_finder(bans, seeds)
    found: dict[str, str] = {}  # from an id to its ban

    def add(id: str, ban: str | None) -> None:
        if ban:
            found.setdefault(id, ban)

    for id in indexed.union(crawldb.document_ids()):
        add(id, ban_of(id))
    for id, url in crawldb.imported_urls():
        add(id, ban_of(url))
    duplicates = {
        fetched.url: fetched.detail
        for fetched in crawldb.scan_fetch_records()
        if fetched.reason == DUPLICATE
    }
    # A prefix is not followed through redirects: it may be the old home of pages that are wanted.
    sources, seed_urls = Counter(redirects.values()), {seed.url for seed in seeds}
    for source in redirects:
        if (ban := ban_of(source)) in bans.ids:
            for target in _chain(redirects, source):
                if target in seed_urls or sources[target] >= SHARED_TARGET:
                    break
                add(target, ban)
    for url, original in duplicates.items():
        add(original, ban_of(url))
    for url, original in duplicates.items():
        add(url, found.get(original))
    # An older generation may hold a page under the URL that it has since moved from.
    for source in redirects.keys() & indexed:
        for target in _chain(redirects, source):
            add(source, found.get(target))

    aliases, fingerprints, entries = (defaultdict[str, set[str]](set) for _ in range(3))
    for id, ban in found.items():
        if not bans.names_exactly(id):
            aliases[ban].add(id)
    for fetched in crawldb.scan_fetch_records():
        if ban := found.get(fetched.url) or ban_of(fetched.url):
            fingerprints[ban].update(filter(None, [fetched.fingerprint.hex()]))
        else:
            for finder in _finders(crawldb, fetched.url):
                if ban := found.get(finder) or ban_of(finder):
                    entries[ban].add(fetched.url)
    return {
        ban: Known(*(tuple(sorted(each[ban])) for each in (aliases, fingerprints, entries)))
        for ban in {*aliases, *fingerprints, *entries}
    }


def _ban_finder(bans: Removals, seeds: list[Seed]) -> Callable[[str], str | None]:
    """Which ban covers an id. The origins that a seed has redirected between count as one."""
    moved = [seed.origins for seed in seeds if len(seed.origins) > 1]

    def ban_of(id: str) -> str | None:
        spellings = (one for origins in moved for one in on_each_origin(id, origins))
        return bans.ban_of(id) or next(filter(None, map(bans.ban_of, spellings)), None)

    return ban_of


def _chain(redirects: dict[str, str], url: str) -> Iterator[str]:
    for _ in range(MAX_REDIRECTS):
        if url not in redirects:
            return
        yield (url := redirects[url])


def _finders(crawldb: CrawlDb, url: str) -> Iterator[str]:
    """The redirects that led to a URL, and the page that linked to the first of them."""
    record = crawldb.url_record(url)
    for _ in range(record.redirects + 1 if record else 0):
        if record:
            yield record.referrer
            record = crawldb.url_record(record.referrer) if record.referrer else None


def forget(crawldb: CrawlDb, bans: Removals, dry_run: bool = False) -> Forgotten:
    """Delete all that is stored of the banned pages. A seed goes only with its last page."""
    ids, seeds = crawldb.banned_documents(bans), crawldb.seeds()
    needed = {
        fetched.seed
        for fetched in crawldb.scan_fetch_records()
        if fetched.outcome is Outcome.STORED and not bans.covers(fetched.url)
    }
    banned_seeds = {
        fetched.seed
        for fetched in crawldb.scan_fetch_records()
        if not fetched.depth and bans.covers(fetched.url)
    }
    dropped = [
        seed
        for seed in seeds
        if seed.url not in needed and (seed.url in banned_seeds or bans.covers(seed.url))
    ]
    if not dry_run:
        for id in ids:
            crawldb.discard(id)
            crawldb.put_document(id, None)
            crawldb.note_departure(id, Departure.BANNED)
        _forget_records(crawldb, bans, seeds)
        for seed in dropped:
            crawldb.drop_seed(seed)
    return Forgotten(len(ids), len(dropped))


def _forget_records(crawldb: CrawlDb, bans: Removals, seeds: list[Seed]) -> None:
    for fetched in crawldb.fetch_records():
        if bans.covers(fetched.url):
            crawldb.discard(fetched.url)
    for source, _ in list(crawldb.redirects()):
        if bans.covers(source):
            crawldb.put_redirect(source, "")
    for place, value in crawldb.rows("doubts"):
        held = unpack_quarantined(value).fetched
        if bans.covers(held.url) or held.fingerprint in bans.fingerprints:
            crawldb.delete_row("doubts", place)
    for place, value in crawldb.rows("urls"):
        if bans.covers(url := unpack_url_record(value).url):
            crawldb.delete_row("urls", place)
            forget_dates(crawldb, url)
            forget_stamps(crawldb, url)
    by_pass = {seed.crawl_pass: seed for seed in seeds}
    for place, value in crawldb.rows("frontier"):
        record = unpack_url_record(value)
        if record.depth and bans.covers(record.url):
            crawldb.delete_row("frontier", place)
            if seed := by_pass.get(PASS_NUMBER.unpack_from(place)[0]):
                seed.queued -= 1
    for seed in seeds:
        crawldb.put_seed(seed)
