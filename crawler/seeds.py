"""Which seeds a run takes, and under what rules; and what `status` says of them."""

import os
import re
import ssl
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TypeVar

import msgspec

from crawler.fetching.credentials import read_lines
from crawler.policies.scope import Scope, compile_patterns, host_pattern
from crawler.settings import SCOPES, CrawlSettings, SeedOptions
from crawler.urls import lacks_scheme, seed_url
from store.crawls import Ledger, Outcome, Pulse, Rules, Seed
from store.errors import SettingsError
from store.pages import PageStore

MOST_LISTED = 100
SILENT_SECONDS = 600  # a crawl commits twice a second, but not while it reviews a lap

# One word, which begins as a URL or a host does. So a heading is not taken for a host.
_ONE_SEED = re.compile(r"(?=\w+://|localhost|[^/]+[.:]\w)[^\s\"]*[^\s\",;]")

T = TypeVar("T")


def read_seeds_file(path: str | PathLike[str]) -> tuple[str, ...]:
    found = []
    for number, line in enumerate(read_lines(Path(path), "seeds"), 1):
        if line := re.sub(r"(^|\s)#.*", "", line).strip():
            try:
                seed_url(line)
                if not _ONE_SEED.fullmatch(line) or re.search(r"^[^?]*[,;]https?:", line):
                    raise SettingsError("this is not one URL.")
            except SettingsError as error:
                raise SettingsError(
                    f"{path}, line {number}: {error} Put one on each line, and # before all else."
                ) from None
            found.append(line)
    if not found:
        raise SettingsError(f"{path} holds no seeds. Put one URL on each line.")
    return tuple(found)


def configured(settings: CrawlSettings) -> tuple[str, ...]:
    return (*settings.seeds, *(read_seeds_file(settings.seeds_file) if settings.seeds_file else ()))


def check(urls: Sequence[str], settings: CrawlSettings, options: SeedOptions) -> None:
    """Refuse what cannot be used, before anything is changed."""
    for url in (*urls, *configured(settings)):
        seed_url(url)
    for source in (settings, options):
        compile_patterns((*(source.include or ()), *(source.exclude or ())))
        for host in filter(None, source.hosts or ()):
            host_pattern(host)
        for name, least in (("max_pages", 1), ("max_depth", 0), ("max_pages_per_host", 0)):
            if (value := getattr(source, name)) is not None and value < least:
                raise SettingsError(f"{name} must be at least {least}, not {value}.")
    if options.scope not in (None, *SCOPES):
        raise SettingsError(f"scope is one of {', '.join(SCOPES)}, not {options.scope!r}.")
    agent = settings.user_agent
    if not (agent.strip() and agent.isascii() and agent.isprintable()):
        raise SettingsError(f"user_agent must be one line of ASCII text, not {agent!r}.")
    compile_patterns(settings.render)
    if settings.ca_file:
        try:
            ssl.create_default_context(cafile=settings.ca_file)
        except OSError as error:
            raise SettingsError(
                f"ca_file {settings.ca_file} is not a readable PEM file: {error.strerror}."
            ) from None


def choose(
    remembered: list[Seed], urls: Sequence[str], settings: CrawlSettings, options: SeedOptions
) -> list[Seed]:
    """The seeds to run. One whose `lap` is 0 starts afresh, and the others resume."""
    known = {seed.url: seed for seed in remembered}
    chosen = {} if urls else {seed.url: seed for seed in remembered if seed.named}
    for typed in urls or configured(settings):
        url = seed_url(typed)
        seed = chosen[url] = known.get(url) or Seed(url)
        seed.guessed = lacks_scheme(typed)
        if urls:
            # Scope and patterns say what the site is, and last. Limits are often for one trial.
            seed.named = True
            for name in ("include", "exclude", "scope", "hosts"):
                setattr(seed, name, _first(getattr(options, name), getattr(seed, name)))
            seed.max_pages, seed.max_depth = options.max_pages, options.max_depth
            seed.max_pages_per_host = options.max_pages_per_host
    once = SeedOptions() if urls else options
    for seed in chosen.values():
        rules = rules_for(seed, settings, once)
        seed.budget = once.max_pages or seed.max_pages or settings.max_pages
        per_host = once.max_pages_per_host, seed.max_pages_per_host, settings.max_pages_per_host
        host_budget = _first(*per_host) or 0
        same = (rules, host_budget) == (seed.rules, seed.host_budget)
        if not same or (seed.reviewed and not seed.unfinished):
            seed.lap = 0
        seed.rules, seed.host_budget = rules, host_budget
    return list(chosen.values())


def rules_for(seed: Seed, settings: CrawlSettings, once: SeedOptions) -> Rules:
    include = _first(once.include, seed.include, settings.include) or ()
    exclude = (*settings.exclude, *(seed.exclude or ()), *(once.exclude or ()))
    # A command that is run without the config must not shrink the scope, and lose pages.
    silent = settings.scope == "auto"
    scope = once.scope or seed.scope or (seed.rules.scope if silent else settings.scope)
    last_hosts = seed.rules.hosts if silent and not settings.hosts else settings.hosts
    return Rules(
        tuple(filter(None, include)),  # an empty one is the way to clear remembered ones
        tuple(filter(None, exclude)),
        _first(once.max_depth, seed.max_depth, settings.max_depth) or 0,
        scope,
        tuple(filter(None, _first(once.hosts, seed.hosts, last_hosts) or ())),
    )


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


def _problems(ledger: Ledger, seeds: list[Seed], outcome: Outcome) -> list[Problem]:
    visits = (ledger.visit(url) for seed in seeds for url in seed.examples.get(outcome, ()))
    still = (visit for visit in visits if visit and visit.outcome is outcome)
    return [Problem(v.url, v.reason, v.detail, v.referrer) for v in islice(still, MOST_LISTED)]


def _running(packed: bytes) -> Running | None:
    if not packed:
        return None
    pulse = msgspec.json.decode(packed, type=Pulse)
    try:
        os.kill(pulse.process, 0)
    except OSError:  # it was killed, or its number is now another user's
        return None
    if time.time() - pulse.updated > SILENT_SECONDS:
        return None
    return Running(pulse.process, pulse.updated - pulse.started, pulse.stored, pulse.queued)
