"""Which seeds a run takes, and under what rules."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from crawler.policies.scope import Scope, compile_patterns, host_pattern
from crawler.seed_files import configured
from crawler.settings import SCOPES, CrawlSettings
from crawler.urls import lacks_scheme, seed_url
from orbcore.errors import CrawlError, SettingsError
from orbcore.store.crawl_records import Rules, Seed, SeedOptions
from orbcore.store.crawldb import read_seeds
from orbcore.store.pages import PageStore
from orbcore.store.removals import Removals

# These say what the site is, so they stay when a seed is named again without them. Limits do not.
_LASTING = ("include", "exclude", "scope", "hosts")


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
    for host in (*settings.ignore_nofollow, *settings.ignore_noindex):
        host_pattern(host)
    if options.scope not in (None, *SCOPES):
        raise SettingsError(f"scope is one of {', '.join(SCOPES)}, not {options.scope!r}.")
    agent = settings.user_agent
    if not (agent.strip() and agent.isascii() and agent.isprintable()):
        raise SettingsError(f"user_agent must be one line of ASCII text, not {agent!r}.")
    compile_patterns(settings.render)


def choose(
    pages: PageStore,
    urls: Sequence[str],
    settings: CrawlSettings,
    options: SeedOptions,
    changed: bool,
) -> list[Seed]:
    """The seeds to run. One whose `crawl_pass` is 0 starts afresh, and the others resume.
    With `changed`, those that have been crawled are only refreshed."""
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
    for seed in chosen.values():
        _apply(seed, settings, SeedOptions() if urls else options, bool(options.max_pages))
        if changed and seed.worked:
            seed.is_refresh, seed.trial, seed.crawl_pass = True, True, 0
    bans = Removals.read(pages.folder)  # a seed that is named now is told why it is not fetched
    seeds = [seed for seed in chosen.values() if urls or not is_wholly_banned(seed, bans)]
    if not seeds:
        raise CrawlError(
            f"There are no seeds in {pages.folder.path} or the config. "
            f"Give one: {pages.folder.command('run URL')}"
        )
    return seeds


def is_wholly_banned(seed: Seed, bans: Removals) -> bool:
    one_folder = seed.rules.scope in ("folder", "host") and not seed.rules.hosts
    return one_folder and bans.covers_all_under(Scope(seed).folder)


def _apply(seed: Seed, settings: CrawlSettings, once: SeedOptions, budget_given: bool) -> None:
    """Set a seed's rules and limits for this run. `once` has the flags that are not remembered.
    A trial is a run whose limits are tighter than usual."""
    own, lasting = seed.options, lasting_rules(seed, settings)
    rules = _with_flags(lasting, once)
    budget = once.max_pages or own.max_pages or settings.max_pages
    per_host = once.max_pages_per_host, own.max_pages_per_host, settings.max_pages_per_host
    host_budget = _first(*per_host) or 0

    same = (rules, host_budget) == (seed.rules, seed.host_budget)
    ended = seed.finalized and not replace(seed, budget=budget).unfinished
    # An ordinary run after a trial starts afresh, or it would skip the pages that the trial had.
    after_trial = seed.finalized and seed.trial and not budget_given
    if not same or ended or after_trial:
        seed.crawl_pass = 0
    if not seed.crawl_pass or budget != seed.budget:
        seed.trial = seed.worked and (
            (once.max_pages, once.max_depth, once.max_pages_per_host) != (None, None, None)
            or budget < seed.budget
            or rules.max_depth < seed.rules.max_depth
            or 0 < host_budget < (seed.host_budget or budget)
        )
    # A flag for one run may widen the scope for later ones, but never narrows it.
    scope = max(lasting.scope, rules.scope, key=SCOPES.index)
    hosts = tuple(dict.fromkeys([*lasting.hosts, *rules.hosts]))
    seed.lasting = replace(lasting, scope=scope, hosts=hosts)
    seed.rules, seed.budget, seed.host_budget = rules, budget, host_budget


def lasting_rules(seed: Seed, settings: CrawlSettings) -> Rules:
    """The rules that the config and the seed's own options give."""
    last = seed.lasting or seed.rules
    # A command that is run without the config must not shrink the scope.
    is_auto = settings.scope == "auto"
    of_config = Rules(
        settings.include,
        settings.exclude,
        settings.max_depth,
        last.scope if is_auto else settings.scope,
        last.hosts if is_auto and not settings.hosts else settings.hosts,
    )
    return _with_flags(of_config, seed.options)


def _with_flags(rules: Rules, flags: SeedOptions) -> Rules:
    def given(patterns: Iterable[str] | None) -> tuple[str, ...]:
        return tuple(filter(None, patterns or ()))  # an empty one clears those remembered

    return Rules(
        given(_first(flags.include, rules.include)),
        given([*rules.exclude, *(flags.exclude or ())]),
        _first(flags.max_depth, rules.max_depth) or 0,
        flags.scope or rules.scope,
        given(_first(flags.hosts, rules.hosts)),
    )


def _first[T](*choices: T | None) -> T | None:
    return next((choice for choice in choices if choice is not None), None)
