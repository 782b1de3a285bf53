"""Which seeds a run takes, and under what rules."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from crawler.policies.scope import compile_patterns, host_pattern
from crawler.seed_files import configured
from crawler.settings import SCOPES, CrawlSettings
from crawler.urls import lacks_scheme, seed_url
from orbcore.errors import CrawlError, SettingsError
from orbcore.store.crawldb import Rules, Seed, SeedOptions, read_seeds
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals

# Scope and patterns say what the site is, and last. Limits are often for one trial.
_LASTING = ("include", "exclude", "scope", "hosts")

T = TypeVar("T")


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


def choose(
    pages: PageStore, urls: Sequence[str], settings: CrawlSettings, options: SeedOptions
) -> list[Seed]:
    """The seeds to run. One whose `lap` is 0 starts afresh, and the others resume."""
    known = {seed.url: seed for seed in read_seeds(pages)}
    chosen = {} if urls else {url: seed for url, seed in known.items() if seed.named}
    for typed in urls or configured(settings):
        url = seed_url(typed)
        seed = chosen[url] = known.get(url) or Seed(url)
        seed.guessed = lacks_scheme(typed)
        if urls:
            kept = {
                name: getattr(seed.options, name)
                for name in _LASTING
                if getattr(options, name) is None
            }
            seed.named, seed.options = True, replace(options, **kept)
    bans = Removals.read(pages.folder)  # a seed that is named now is told why it is not fetched
    seeds = [seed for seed in chosen.values() if urls or not bans.covers(seed.url)]
    if not seeds:
        raise CrawlError(
            f"There are no seeds in {pages.folder.path} or the config. "
            f"Give one: {pages.folder.command('run URL')}"
        )
    once = SeedOptions() if urls else options
    for seed in seeds:
        own, rules = seed.options, rules_for(seed, settings, once)
        seed.budget = once.max_pages or own.max_pages or settings.max_pages
        per_host = once.max_pages_per_host, own.max_pages_per_host, settings.max_pages_per_host
        host_budget = _first(*per_host) or 0
        same = (rules, host_budget) == (seed.rules, seed.host_budget)
        if not same or (seed.finalized and not seed.unfinished):
            seed.crawl_pass = 0
        seed.rules, seed.host_budget = rules, host_budget
    return seeds


def rules_for(seed: Seed, settings: CrawlSettings, once: SeedOptions) -> Rules:
    own = seed.options
    include = _first(once.include, own.include, settings.include) or ()
    exclude = (*settings.exclude, *(own.exclude or ()), *(once.exclude or ()))
    # A command that is run without the config must not shrink the scope, and lose pages.
    silent = settings.scope == "auto"
    scope = once.scope or own.scope or (seed.rules.scope if silent else settings.scope)
    last_hosts = seed.rules.hosts if silent and not settings.hosts else settings.hosts
    return Rules(
        tuple(filter(None, include)),  # an empty one is the way to clear remembered ones
        tuple(filter(None, exclude)),
        _first(once.max_depth, own.max_depth, settings.max_depth) or 0,
        scope,
        tuple(filter(None, _first(once.hosts, own.hosts, last_hosts) or ())),
    )


def _first(*choices: T | None) -> T | None:
    return next((choice for choice in choices if choice is not None), None)
