"""Prints what a crawl, a build or `status` reports."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING

from store.text import printable

if TYPE_CHECKING:
    from crawler.report import CrawlReport
    from orbseek.building import BuildReport
    from orbseek.reports import Status


def notice(text: str) -> None:
    print(printable(text), file=sys.stderr)


def show_json(report: object) -> None:
    print(json.dumps(report, default=asdict), flush=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def show_crawl(report: "CrawlReport") -> None:
    pages, rate = counted(report.stored, "page"), report.stored / report.seconds
    print(f"Crawled {pages} in {report.seconds:.1f} s ({rate:,.0f} a second).")
    if report.skipped:
        print(f"Skipped {counted(sum(report.skipped.values()), 'URL')}:")
    for reason, count in report.skipped.items():
        print(f"{count:9,}  {printable(reason)}")
    if report.interrupted:
        queued = sum(seed.queued for seed in report.seeds)
        print(f"Stopped with {counted(queued, 'URL')} queued. The same command resumes.")
    sys.stdout.flush()


def show_build(report: "BuildReport") -> None:
    print(
        f"Indexed {counted(report.documents, 'page')}, {counted(report.terms, 'term')} "
        f"and {counted(report.links, 'link')} in {report.seconds:.1f} s.",
        flush=True,
    )


def show_status(status: "Status") -> None:
    print(f"Data     {status.data}")
    print(f"Stored   {counted(status.stored, 'page')}, {counted(status.queued, 'URL')} queued")
    if status.generation:
        print(
            f"Indexed  {counted(status.indexed, 'page')} in generation {status.generation}, "
            f"{status.index_bytes / 1e6:,.1f} MB, built {status.built}"
        )
    else:
        print("Indexed  nothing yet; run: orbseek build")
    for seed in status.seeds:
        print(f"Seed     {printable(seed.url)}: {seed.stored:,} stored, {seed.queued:,} queued")
