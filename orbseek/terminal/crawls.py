"""Prints how a crawl went or is going, and what became of one URL."""

import sys
from typing import TYPE_CHECKING

from orbcore.text import printable
from orbseek.wording import counted

if TYPE_CHECKING:
    from crawler.report import CrawlReport
    from crawler.status import CrawlStatus, Problem
    from orbseek.api.why import Why

MAX_SHOWN = 10


def show_crawl(report: CrawlReport) -> None:
    pages, rate = counted(report.stored, "page"), report.stored / report.seconds
    print(f"Crawled {pages} in {report.seconds:.1f} s ({rate:,.0f} a second).")
    if report.unchanged:
        print(f"{report.unchanged:,} had not changed.")
    if report.removed:
        print(f"{counted(report.removed, 'page is', 'pages are')} gone.")
    if report.skipped:
        print(f"Skipped {counted(sum(report.skipped.values()), 'URL')}:")
    for reason, count in report.skipped.items():
        print(f"{count:9,}  {printable(reason)}")
    if report.interrupted:
        queued = sum(seed.queued for seed in report.seeds)
        print(f"Stopped with {counted(queued, 'URL')} queued. The same command resumes.")
    sys.stdout.flush()  # a build may follow


def show_crawl_status(status: CrawlStatus) -> None:
    if running := status.running:
        print(
            f"Crawling for {running.seconds:,.0f} s in process {running.process}: "
            f"{running.stored:,} stored, {running.queued:,} queued"
        )
    if status.outcomes:
        print("URLs of the latest crawls:")
    for outcome, reasons in status.outcomes.items():
        for reason, count in reasons.items():
            print(f"{count:9,}  {printable(_fate(outcome, reason))}")
    _show_problems("Failures", status.failures)
    _show_problems("Broken links", status.broken_links)


def show_why(why: Why) -> None:
    lines = [("Page", why.id), ("Fate", _detailed(_fate(why.outcome, why.reason), why.detail))]
    if why.note:
        lines.append(("", why.note))
    lines += [("" if step else "Found by", url) for step, url in enumerate(why.path)]
    if not why.path and why.outcome not in ("imported", "unknown", "removed"):
        lines.append(("Found by", "being a seed, or where sitemaps are looked for"))
    if why.copies:
        lines.append(("Index", "as a copy or version, in one hit with:"))
        lines += [("", copy) for copy in why.copies[:MAX_SHOWN]]
    elif why.indexed:
        lines.append(("Index", "yes" if why.stored and why.wanted else "yes, until the next build"))
    else:
        lines.append(("Index", "not until the next build" if why.stored and why.wanted else "no"))
    for label, text in lines:
        print(f"{label:10}{printable(text)}")


def _show_problems(heading: str, problems: list[Problem]) -> None:
    if len(problems) > MAX_SHOWN:
        heading += f" (the first {MAX_SHOWN}; --json lists more)"
    if problems:
        print(f"{heading}:")
    for problem in problems[:MAX_SHOWN]:
        print("  " + printable(_detailed(f"{problem.url}: {problem.reason}", problem.detail)))
        if problem.referrer:
            print(f"    linked from {printable(problem.referrer)}")


def _fate(outcome: str, reason: str) -> str:
    return outcome if reason in ("", outcome) else f"{outcome}: {reason}"


def _detailed(text: str, detail: str) -> str:
    return f"{text} ({detail})" if detail else text
