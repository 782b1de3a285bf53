"""Prints how crawls are going, and what became of one URL."""

from typing import TYPE_CHECKING

from store.text import printable

if TYPE_CHECKING:
    from crawler.seeds import CrawlStatus, Problem
    from orbseek.tracing import Why

MOST_SHOWN = 10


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


def show_why(why: "Why") -> None:
    reason = f": {why.reason}" * (why.reason not in ("", why.outcome))
    lines = [
        ("Page", why.id),
        ("Fate", f"{why.outcome}{reason}" + f" ({why.detail})" * bool(why.detail)),
    ]
    lines += [("", why.note)] * bool(why.note)
    lines += [("" if step else "Found by", url) for step, url in enumerate(why.path)]
    if not why.path and why.outcome not in ("imported", "unknown", "removed"):
        lines.append(("Found by", "being a seed, or where sitemaps are looked for"))
    if why.copies:
        lines.append(("Index", "as a copy or version, in one hit with:"))
        lines += [("", copy) for copy in why.copies[:MOST_SHOWN]]
    elif why.indexed:
        lines.append(("Index", "yes" if why.stored else "yes, until the next build"))
    else:
        lines.append(("Index", "not until the next build" if why.stored else "no"))
    for label, text in lines:
        print(f"{label:10}{printable(text)}")


def _show_problems(heading: str, problems: list["Problem"]) -> None:
    if problems:
        more = f" (the first {MOST_SHOWN}; --json lists more)"
        print(f"{heading}{more * (len(problems) > MOST_SHOWN)}:")
    for problem in problems[:MOST_SHOWN]:
        detail = f" ({problem.detail})" * bool(problem.detail)
        print("  " + printable(f"{problem.url}: {problem.reason}{detail}"))
        if problem.referrer:
            print(f"    linked from {printable(problem.referrer)}")
