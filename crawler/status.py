"""The state of each seed, and of a crawl that is under way."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import islice

import msgspec

from crawler.policies.scope import Scope
from orbcore.store.crawl_records import Heartbeat, Outcome, Seed
from orbcore.store.crawldb import CrawlDb
from orbcore.store.folder import DataFolder
from orbcore.store.pages import PageStore

MAX_LISTED = 100


@dataclass
class SeedStatus:
    url: str
    scope: str
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    stored: int  # in its latest crawl
    queued: int  # for the next run to resume with
    last_success: float | None  # Unix time of its last run without an error, changed or not
    error: str  # why its last run failed


@dataclass
class Running:
    process: int
    seconds: float
    stored: int  # in this run
    queued: int


@dataclass
class Problem:
    url: str
    reason: str
    detail: str
    referrer: str


@dataclass
class CrawlStatus:
    seeds: list[SeedStatus]
    stored: int  # all documents, crawled or imported
    queued: int
    running: Running | None
    outcomes: dict[str, dict[str, int]]  # the URLs of each seed's latest crawl, then by reason
    failures: list[Problem]  # the first MAX_LISTED
    broken_links: list[Problem]


def status(pages: PageStore) -> CrawlStatus:
    """Its cost depends on the number of seeds alone."""
    with pages.transaction() as txn:
        crawldb = CrawlDb(pages, txn)
        seeds = crawldb.seeds()
        failures, broken = (_problems(crawldb, seeds, o) for o in (Outcome.FAILED, Outcome.GONE))
        running = _running(crawldb.get("meta", b"running"), pages.folder)
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        for outcome, reasons in seed.outcomes.items():
            counts[outcome].update(reasons)
    outcomes = {
        name: dict((+reasons).most_common()) for name, reasons in counts.items() if +reasons
    }
    each = [
        SeedStatus(
            seed.url,
            str(Scope(seed)),
            seed.rules.include,
            seed.rules.exclude,
            seed.stored,
            seed.queued if seed.unfinished else 0,
            seed.last_success,
            seed.error,
        )
        for seed in seeds
    ]
    queued = sum(seed.queued for seed in each)
    return CrawlStatus(each, pages.count("documents"), queued, running, outcomes, failures, broken)


def _problems(crawldb: CrawlDb, seeds: list[Seed], outcome: Outcome) -> list[Problem]:
    records = (crawldb.url_record(url) for seed in seeds for url in seed.examples.get(outcome, ()))
    current = (record for record in records if record and record.outcome is outcome)
    return [Problem(r.url, r.reason, r.detail, r.referrer) for r in islice(current, MAX_LISTED)]


def _running(packed: bytes, folder: DataFolder) -> Running | None:
    if not packed:
        return None
    heartbeat = msgspec.json.decode(packed, type=Heartbeat)
    # A killed crawl leaves its heartbeat behind. The lock tells, even in another PID namespace.
    if folder.writer() != heartbeat.process:
        return None
    return Running(
        heartbeat.process, heartbeat.updated - heartbeat.started, heartbeat.stored, heartbeat.queued
    )
