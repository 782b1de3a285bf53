"""What a crawl tells its operator: the scope first, and at the end what came of each seed."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass

from crawler.laps import Lap
from crawler.scope import MOST_REDIRECTS
from crawler.urls import origin
from store.crawls import Outcome, Visit
from store.folder import DataFolder

_ADVICE = {
    "DNS lookup failed": "Check the host's name and your network.",
    "connection refused": "Check that the server is running, and the URL's scheme and port.",
    "TLS failed": "Check the URL's scheme. To trust a private CA, set SSL_CERT_FILE.",
    "timed out": "Check your network, or raise `timeout` in the config.",
    "too large": "Raise `max_body_bytes` in the config.",
    "not HTML": "Give the URL of an HTML page.",
    "disallowed by robots.txt": "The site's owner can allow this crawler there.",
    "robots.txt unavailable": "Nothing may be fetched until it answers. Try again later.",
    "HTTP 401": "The site wants a login, which orbseek cannot give.",
    "HTTP 403": "The site refuses this crawler.",
}


@dataclass
class SeedReport:
    url: str
    scope: str
    outcome: str  # "complete", "budget reached", "interrupted" or "failed"
    stored: int  # in this run
    queued: int
    error: str  # why it failed


@dataclass
class CrawlReport:
    stored: int
    seconds: float
    skipped: dict[str, int]  # URLs by reason, the commonest first
    seeds: list[SeedReport]
    notices: list[str]
    interrupted: bool


def scope_notice(lap: Lap) -> str:
    seed, rules = lap.seed, lap.seed.rules
    parts = [f"Scope: {lap.scope.folder}"]
    if rules.include:
        parts.append(f"only {' or '.join(map(shlex.quote, rules.include))}")
    if rules.exclude:
        parts.append(f"except {' and '.join(map(shlex.quote, rules.exclude))}")
    parts.append(f"up to {seed.budget:,} pages and {rules.max_depth} links deep")
    resuming = f"; resuming with {seed.stored:,} stored and {seed.queued:,} queued"
    return ", ".join(parts) + (resuming if seed.stored else "")


def seed_report(lap: Lap, visit: Callable[[str], Visit | None], folder: DataFolder) -> SeedReport:
    seed = lap.seed
    error = ""
    if seed.queued and seed.stored >= seed.budget:
        outcome = "budget reached"
    elif lap.halted:
        outcome, error = "failed", _explain(seed.url, lap.halted.reason, lap.halted.detail)
    elif seed.queued:
        outcome = "interrupted"
    else:
        error = "" if seed.stored else _dead_end(seed.url, visit, folder)
        outcome = "failed" if error else "complete"
    stored = seed.stored - lap.stored_before
    return SeedReport(seed.url, lap.scope.folder, outcome, stored, seed.queued, error)


def _dead_end(url: str, visit: Callable[[str], Visit | None], folder: DataFolder) -> str:
    """Why a seed gave no page; empty if it led to one that another seed took."""
    last = visit(url)
    for _ in range(MOST_REDIRECTS + 1):
        if last and last.outcome is Outcome.REDIRECTED:
            last = visit(last.detail)
    if last is None or last.outcome in (Outcome.STORED, Outcome.QUEUED):
        return ""
    if last.outcome is Outcome.IGNORED:
        command = folder.command(f"run {shlex.quote(last.url)}")
        return f"{url} redirects out of its scope, to {last.url}. To crawl that: {command}"
    where = url if last.url == url else f"{url}, redirected to {last.url}"
    return _explain(where, last.reason, last.detail)


def _explain(where: str, reason: str, detail: str) -> str:
    advice = _ADVICE.get(reason, "Check the URL in a browser.")
    return f"{where}: {reason}{f' ({detail})' if detail else ''}. {advice}"


def notices(lap: Lap, report: SeedReport, folder: DataFolder) -> list[str]:
    seed = lap.seed
    if report.outcome == "failed":
        return [report.error]
    if report.outcome == "budget reached":
        more = folder.command(f"run {shlex.quote(seed.url)} --max-pages {seed.budget * 10}")
        return [
            f"{seed.url} reached its budget of {seed.budget:,} pages, with {seed.queued:,} URLs "
            f"still queued. To go on: {more}"
        ]
    if report.outcome == "complete" and (wider := _wider(lap)):
        command = folder.command(f"run {shlex.quote(wider)}")
        return [f"Most links lead outside {lap.scope.folder}. To crawl more widely: {command}"]
    return []


def _wider(lap: Lap) -> str:
    """The narrowest folder that would hold most of the links that the scope refused."""
    site = f"{origin(lap.scope.folder)}/"
    above = {folder: n for folder, n in lap.outside.items() if folder.startswith(site)}
    outside = sum(above.values())
    if outside > lap.seed.stored:
        held = 0
        for folder in sorted(above, key=len, reverse=True):
            held += above[folder]
            if held * 2 > outside:
                return folder
    # Any site links to others. That only suggests a mistake if the seed led nowhere else.
    if lap.seed.stored == 1 and lap.seed.rules.max_depth and lap.outside:
        folder, count = lap.outside.most_common(1)[0]
        if count > 2 and count * 2 > lap.outside.total():
            return folder
    return ""
