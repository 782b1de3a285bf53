"""What a crawl tells its operator: the scope first, and at the end what came of each seed."""

import shlex
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from crawler.frontier.follow import BANNED
from crawler.frontier.passes import CrawlPass
from crawler.frontier.state import CrawlState
from crawler.hints import Command, how_to_remove
from crawler.policies.scope import MAX_REDIRECTS, OUT_OF_SCOPE
from crawler.policies.traps import TRAP
from crawler.records import DUPLICATE, NO_ISSUER, NO_TEXT, NOINDEX, SHELL
from crawler.urls import origin
from orbcore.store.crawl_records import Outcome, Seed, UrlRecord

MAX_NAMED = 5  # seeds' scopes, and traps
FEW_PAGES = 20

_LOGIN = "The login failed, or the site wants one. Give credentials under [crawl.logins]."
_ADVICE = {
    "DNS lookup failed": "Check the host's name and your network.",
    "connection refused": "Check that the server is running, and the URL's scheme and port.",
    "TLS failed": "Check the URL's scheme. To trust a private CA, set `ca_file` or SSL_CERT_FILE.",
    NO_ISSUER: (
        "If a browser opens it, the server leaves out an intermediate certificate: add that to "
        "the server, or to `ca_file`. To trust a private CA, set `ca_file` or SSL_CERT_FILE."
    ),
    "Scrapy component failed": "Mend it, or take it out of [crawl.scrapy].",
    "timed out": "Check your network, or raise `timeout` in the config.",
    "too large": "Raise `max_body_bytes` in the config.",
    "not a page": "Give the URL of a page, a document, a sitemap or a feed.",
    "noindex": (
        "The site's owner asks search engines to leave it out. If the site is your own, list its "
        "host in `ignore_noindex`, and perhaps `ignore_nofollow`, under [crawl] in the config."
    ),
    "proxy failed": "Check `proxy` in the config, or HTTP_PROXY and HTTPS_PROXY.",
    "Crawl-delay too long": "To obey it, set `delay` in the config to as much.",
    "removed by the operator": "Lift the ban first: see orbseek remove --help",
    "disallowed by robots.txt": "The site's owner can allow this crawler there.",
    "robots.txt unavailable": "Nothing may be fetched until it answers. Try again later.",
    "login failed": "Check this origin's table under [crawl.logins].",
    "HTTP 401": _LOGIN,
    "login required": _LOGIN,
    "HTTP 403": "The site refuses this crawler, or the login failed.",
}


@dataclass
class SeedReport:
    url: str
    scope: str
    outcome: str  # "complete", "budget reached", "interrupted" or "failed"
    stored: int  # in this run
    queued: int
    error: str  # why it failed
    forgotten: bool = False  # it has never given a page, so later runs leave it out


@dataclass
class CrawlReport:
    stored: int  # new, changed or confirmed
    seconds: float
    skipped: dict[str, int]  # URLs by reason, the commonest first
    seeds: list[SeedReport]
    notices: list[str]
    interrupted: bool
    unchanged: int = 0  # of those stored
    removed: int = 0
    parsed: int = 0  # responses that had to be read


def scope_notices(passes: list[CrawlPass]) -> list[str]:
    more = [f"And {len(passes) - MAX_NAMED:,} more seeds."] if len(passes) > MAX_NAMED else []
    return [*map(_scope_notice, passes[:MAX_NAMED]), *more]


def _scope_notice(crawl_pass: CrawlPass) -> str:
    seed, rules = crawl_pass.seed, crawl_pass.seed.rules
    parts = [f"Scope: {crawl_pass.scope}"]
    if rules.include:
        parts.append(f"only {' or '.join(map(shlex.quote, rules.include))}")
    if rules.exclude:
        parts.append(f"except {' and '.join(map(shlex.quote, rules.exclude))}")
    if seed.is_refresh:
        parts.append("what its sitemaps and feeds say has changed")
    parts.append(f"up to {seed.budget:,} pages and {rules.max_depth} links deep")
    resuming = f"; resuming with {seed.stored:,} stored and {seed.queued:,} queued"
    return ", ".join(parts) + (resuming if seed.stored else "")


def crawl_report(crawl_state: CrawlState, command: Command, out_of_time: bool) -> CrawlReport:
    """Also writes each seed's result into it. `out_of_time` is why any that is unfinished is."""
    look_up = crawl_state.crawldb.url_record
    report = CrawlReport(
        crawl_state.stored(), seconds=0, skipped={}, seeds=[], notices=[], interrupted=False
    )
    report.unchanged = min(crawl_state.page_writer.unchanged, report.stored)
    report.removed, report.parsed = crawl_state.page_writer.removed, crawl_state.parsed
    skipped: Counter[str] = Counter()
    for crawl_pass in crawl_state.passes:
        for (outcome, reason), count in crawl_pass.this_run().items():
            if outcome not in (Outcome.STORED, Outcome.QUEUED, Outcome.LISTED):
                skipped[reason] += count
        result = _seed_report(crawl_pass, look_up, command, out_of_time)
        report.seeds.append(result)
        report.notices += [
            *_notices(crawl_pass, result, command),
            *crawl_pass.notices,
            *_findings(crawl_pass, look_up),
        ]
        crawl_state.passes.changed.add(crawl_pass)
        if result.outcome != "interrupted":
            crawl_pass.seed.error = result.error
            if not result.error:
                crawl_pass.seed.last_success = time.time()
        if result.error and not crawl_pass.seed.worked:  # a typing mistake must not fail every run
            result.forgotten = True
            crawl_state.forget(crawl_pass)
    report.notices = list(dict.fromkeys(report.notices))  # seeds on one site share its alarm
    report.skipped = dict(skipped.most_common())
    return report


def _seed_report(
    crawl_pass: CrawlPass,
    look_up: Callable[[str], UrlRecord | None],
    command: Command,
    out_of_time: bool,
) -> SeedReport:
    seed, error = crawl_pass.seed, ""
    if crawl_pass.halted and seed.unfinished:
        error = _explain(seed.url, crawl_pass.halted.reason, crawl_pass.halted.detail)
    elif not (crawl_pass.error or seed.stored or seed.queued or seed.is_refresh) and seed.finalized:
        error = _dead_end(seed, look_up, command)
    if error and seed.worked:
        error += (
            f"\nIts stored pages stay. {how_to_remove(command.folder, crawl_pass.scope.folder)}"
        )
    error = error or crawl_pass.error
    if error:
        outcome = "failed"
    elif not seed.finalized and not out_of_time:
        outcome = "interrupted"
    else:
        outcome = "budget reached" if seed.queued or not seed.finalized else "complete"
    return SeedReport(
        seed.url, str(crawl_pass.scope), outcome, crawl_pass.stored_now, seed.queued, error
    )


def _dead_end(seed: Seed, look_up: Callable[[str], UrlRecord | None], command: Command) -> str:
    """Why a seed gave no page; empty if it led to one that another seed took."""
    url, folder = seed.url, command.folder
    last = look_up(url)
    for _ in range(MAX_REDIRECTS + 1):
        if last and last.outcome is Outcome.REDIRECTED:
            last = look_up(last.detail)
    if last is None or last.outcome in (Outcome.STORED, Outcome.QUEUED):
        return ""
    if last.outcome is Outcome.LISTED:
        return f"{url} lists no page that could be stored. See: {folder.command('status')}"
    if last.reason == DUPLICATE or (last.reason == BANNED.reason and not command.names_seeds):
        return ""
    if last.reason == OUT_OF_SCOPE:
        other = command.for_other_seed(last.url, seed)
        return f"{url} redirects out of its scope, to {last.url}. To crawl that: {other}"
    where = url if last.url == url else f"{url}, redirected to {last.url}"
    return _explain(where, last.reason, last.detail)


def _explain(where: str, reason: str, detail: str) -> str:
    advice = _ADVICE.get(detail) or _ADVICE.get(reason, "Check the URL in a browser.")
    return f"{where}: {reason}{f' ({detail})' if detail else ''}. {advice}"


def _findings(crawl_pass: CrawlPass, look_up: Callable[[str], UrlRecord | None]) -> list[str]:
    examples, found = crawl_pass.seed.examples, []
    traps: dict[tuple[str, str], UrlRecord] = {}
    for trap in filter(None, map(look_up, examples.get(TRAP, ()))):
        if trap.reason == TRAP:
            traps.setdefault((trap.detail, trap.url.rpartition("?")[0]), trap)
    for trap in list(traps.values())[:MAX_NAMED]:
        found.append(f"Stopped at a trap, {trap.detail}: {trap.url}")
    for why, count in crawl_pass.views.most_common(MAX_NAMED):
        found.append(f"Did not ask for {count:,} views of other pages: {why}.")
    found += _robots_tags(crawl_pass)
    if scans := crawl_pass.this_run()[Outcome.STORED, NO_TEXT]:
        found.append(
            f"Files with no text, as scans are, which only their names find: {scans:,}, such as "
            f"{examples[NO_TEXT][0]}. To search them, add text with an OCR program."
        )
    if shells := crawl_pass.this_run()[Outcome.STORED, SHELL]:
        found.append(
            f"Pages with next to no text until their JavaScript runs: {shells:,}, such as "
            f"{examples[SHELL][0]}. To render them in Chromium, install the browser extra and "
            "add a pattern of their URLs to `render` under [crawl] in the config."
        )
    return found


def _robots_tags(crawl_pass: CrawlPass) -> list[str]:
    """What to say when they have left a crawl nearly empty."""
    seed, noindex = crawl_pass.seed, crawl_pass.count_of(Outcome.SKIPPED, NOINDEX)
    host, found = seed.origins[-1].partition("//")[2], []
    way_out = f'If the site is your own, set ignore_{{}} = ["{host}"] under [crawl] in the config.'
    if max(seed.stored, 1) <= min(2 * crawl_pass.nofollow_pages, FEW_PAGES):
        found.append(
            f"{seed.url} gave few pages, as they say nofollow. {way_out.format('nofollow')}"
        )
    if noindex > FEW_PAGES * seed.stored:
        found.append(
            f"{seed.url} gave few pages, as {noindex:,} say noindex. {way_out.format('noindex')}"
        )
    return found


def _notices(crawl_pass: CrawlPass, report: SeedReport, command: Command) -> list[str]:
    seed = crawl_pass.seed
    if report.outcome == "failed":
        return [report.error]
    if seed.is_refresh:
        left = f"{seed.url}: {seed.queued:,} changes are left for the next run."
        return [left] if seed.queued else []
    if report.outcome == "budget reached" and not seed.finalized:
        return [
            f"{seed.url} ran out of time with {seed.queued:,} URLs queued. The next run resumes."
        ]
    if report.outcome == "budget reached":
        more = command.with_larger_budget(seed)
        return [
            f"{seed.url} reached its budget of {seed.budget:,} pages, with {seed.queued:,} URLs "
            f"still queued. To go on: {more}"
        ]
    if report.outcome == "complete" and (wider := _wider(crawl_pass)):
        other = command.for_other_seed(wider, seed)
        return [f"Most links lead outside {crawl_pass.scope.folder}. To crawl more widely: {other}"]
    return []


def _wider(crawl_pass: CrawlPass) -> str:
    """The narrowest folder that would hold most of the links that the scope refused."""
    if crawl_pass.seed.rules.scope != "folder" or crawl_pass.seed.rules.hosts:
        return ""
    site = f"{origin(crawl_pass.scope.folder)}/"
    above = {folder: n for folder, n in crawl_pass.outside.items() if folder.startswith(site)}
    outside = sum(above.values())
    if outside > crawl_pass.seed.stored:
        held = 0
        for folder in sorted(above, key=len, reverse=True):
            held += above[folder]
            if held * 2 > outside:
                return folder
    # Any site links to others. That only suggests a mistake if the seed led nowhere else.
    if crawl_pass.seed.stored == 1 and crawl_pass.seed.rules.max_depth and crawl_pass.outside:
        folder, count = crawl_pass.outside.most_common(1)[0]
        if count > 2 and count * 2 > crawl_pass.outside.total():
            return folder
    return ""
