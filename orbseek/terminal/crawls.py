"""Prints how crawls are going, and what became of one URL."""

from typing import TYPE_CHECKING

from store.text import printable

if TYPE_CHECKING:
    from crawler.seeds import CrawlStatus, Problem

SHOWN_PROBLEMS = 10


def show_crawl_status(status: "CrawlStatus") -> None:
    if running := status.running:
        print(
            f"Crawling for {running.seconds:,.0f} s in process {running.process}: "
            f"{running.stored:,} stored, {running.queued:,} queued"
        )
    if status.outcomes:
        print("URLs of the latest crawls:")
    for outcome, reasons in status.outcomes.items():
        for reason, count in reasons.items():
            print(
                f"{count:9,}  {outcome}{f': {printable(reason)}' * (reason not in ('', outcome))}"
            )
    _show_problems("Failures", status.failures)
    _show_problems("Broken links", status.broken_links)


def _show_problems(heading: str, problems: list["Problem"]) -> None:
    if problems:
        more = f" (the first {SHOWN_PROBLEMS}; --json lists more)"
        print(f"{heading}{more * (len(problems) > SHOWN_PROBLEMS)}:")
    for problem in problems[:SHOWN_PROBLEMS]:
        detail = f" ({problem.detail})" * bool(problem.detail)
        print("  " + printable(f"{problem.url}: {problem.reason}{detail}"))
        if problem.referrer:
            print(f"    linked from {printable(problem.referrer)}")
