"""Which seeds a run takes, and under what rules; and what `status` says of them."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import msgspec
import psutil

from crawler.scope import Scope, compile_patterns
from crawler.settings import CrawlSettings, SeedOptions
from crawler.urls import lacks_scheme, seed_url
from store.crawls import Ledger, Outcome, Pulse, Rules, Seed
from store.errors import SettingsError
from store.pages import PageStore

MOST_LISTED = 100
SILENT_SECONDS = 60  # a crawl commits twice a second, so one that is this quiet has died

T = TypeVar("T")


def check(urls: Sequence[str], settings: CrawlSettings, options: SeedOptions) -> None:
    """Refuse what cannot be used, before anything is changed."""
    for url in (*urls, *settings.seeds):
        seed_url(url)
    for source in (settings, options):
        compile_patterns((*(source.include or ()), *(source.exclude or ())))
        if source.max_pages is not None and source.max_pages < 1:
            raise SettingsError(f"max_pages must be at least 1, not {source.max_pages}.")
        if source.max_depth is not None and source.max_depth < 0:
            raise SettingsError(f"max_depth must be at least 0, not {source.max_depth}.")
    agent = settings.user_agent
    if not (agent.strip() and agent.isascii() and agent.isprintable()):
        raise SettingsError(f"user_agent must be one line of ASCII text, not {agent!r}.")


def choose(
    remembered: list[Seed], urls: Sequence[str], settings: CrawlSettings, options: SeedOptions
) -> list[Seed]:
    """The seeds to run. One whose `lap` is 0 starts afresh, and the others resume."""
    known = {seed.url: seed for seed in remembered}
    chosen = {} if urls else {seed.url: seed for seed in remembered if seed.named}
    for typed in urls or settings.seeds:
        url = seed_url(typed)
        seed = chosen[url] = known.get(url) or Seed(url)
        seed.guessed = lacks_scheme(typed)
        if urls:
            # Patterns say what the site is, and last. Limits are often set for one trial.
            seed.named = True
            seed.include = _first(options.include, seed.include)
            seed.exclude = _first(options.exclude, seed.exclude)
            seed.max_pages, seed.max_depth = options.max_pages, options.max_depth
    for seed in chosen.values():
        _apply_rules(seed, settings, SeedOptions() if urls else options)
    return list(chosen.values())


def _apply_rules(seed: Seed, settings: CrawlSettings, once: SeedOptions) -> None:
    include = _first(once.include, seed.include, settings.include) or ()
    exclude = (*settings.exclude, *(seed.exclude or ()), *(once.exclude or ()))
    rules = Rules(
        tuple(filter(None, include)),  # an empty pattern is the way to clear remembered ones
        tuple(filter(None, exclude)),
        _first(once.max_depth, seed.max_depth, settings.max_depth) or 0,
    )
    seed.budget = once.max_pages or seed.max_pages or settings.max_pages
    if rules != seed.rules or not seed.unfinished:
        seed.lap = 0
    seed.rules = rules


def _first(*choices: T | None) -> T | None:
    return next((choice for choice in choices if choice is not None), None)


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
    failures: list[Problem]  # the first MOST_LISTED
    broken_links: list[Problem]


def status(pages: PageStore) -> CrawlStatus:
    """Its cost depends on the number of seeds alone."""
    with pages.transaction() as txn:
        ledger = Ledger(pages, txn)
        seeds = ledger.seeds()
        failures, broken = (_problems(ledger, seeds, o) for o in (Outcome.FAILED, Outcome.GONE))
        running = _running(ledger.get("meta", b"running"))
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for seed in seeds:
        for outcome, reasons in seed.fates.items():
            counts[outcome].update(reasons)
    outcomes = {
        name: dict((+reasons).most_common()) for name, reasons in counts.items() if +reasons
    }
    each = [
        SeedStatus(
            seed.url,
            Scope(seed).folder,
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


def _problems(ledger: Ledger, seeds: list[Seed], outcome: Outcome) -> list[Problem]:
    visits = (ledger.visit(url) for seed in seeds for url in seed.examples.get(outcome, ()))
    still = (visit for visit in visits if visit and visit.outcome is outcome)
    return [Problem(v.url, v.reason, v.detail, v.referrer) for v in islice(still, MOST_LISTED)]


def _running(packed: bytes) -> Running | None:
    if not packed:
        return None
    pulse = msgspec.json.decode(packed, type=Pulse)
    if time.time() - pulse.updated > SILENT_SECONDS or not psutil.pid_exists(pulse.process):
        return None
    return Running(pulse.process, pulse.updated - pulse.started, pulse.stored, pulse.queued)
